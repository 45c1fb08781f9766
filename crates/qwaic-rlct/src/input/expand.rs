//! Expressions as rational functions of coordinates, constants and atoms.

use std::collections::HashMap;

use super::constants::Constant;
use super::{Atom, Fraction, Graph, Id, Operation};
use crate::algebra::{Interval, Polynomial, Rational};
use crate::budget::{Budget, Exhausted};
use crate::region::{Kind, Region};

/// Why an expression has no exact form.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    TooLarge,
    /// It has a pole, a kink or a branch at the point, or could not be shown to lack one.
    NotAnalytic,
    DividesByZero,
}

impl From<Exhausted> for Obstacle {
    fn from(_: Exhausted) -> Self {
        Self::TooLarge
    }
}

pub type Expansion<T = Fraction> = Result<T, Obstacle>;

/// How the argument of a sine or an exponential becomes atoms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Splitting {
    /// One for the whole argument.
    Whole,
    /// One for each of its terms, through the addition formulas.
    ByTerm,
}

/// The variables of an expansion, and the values found so far.
#[derive(Debug, Clone)]
pub struct Expander<'a> {
    pub graph: &'a Graph,
    /// The coordinates come first. An atom counts as one more coordinate.
    pub region: Region,
    pub names: Vec<String>,
    pub atoms: Vec<Atom>,
    pub(super) constants: Vec<Constant>,
    pub(super) splitting: Splitting,
    pub(super) values: HashMap<Id, Expansion>,
    /// The values that were set from outside, which no atom can change.
    pub(super) pinned: HashMap<Id, Expansion>,
    /// Whether an atom changed its meaning, which voids the values.
    pub(super) is_stale: bool,
}

impl<'a> Expander<'a> {
    pub fn new(graph: &'a Graph, region: Region, names: Vec<String>, splitting: Splitting) -> Self {
        let (atoms, constants, values, pinned) = Default::default();
        Self { graph, region, names, atoms, constants, splitting, values, pinned, is_stale: false }
    }

    /// An expander for which every coordinate is zero.
    pub fn at_the_point(graph: &'a Graph) -> Self {
        Self::new(graph, Region::default(), Vec::new(), Splitting::Whole)
    }

    /// The value of an expression, if it is plainly a rational number.
    pub fn rational(graph: &'a Graph, id: Id) -> Option<Rational> {
        const MOST_WORK: usize = 100_000;
        let varies = |part: &Id| matches!(graph.operation(*part), Operation::Coordinate(_));
        if graph.parts(&[id], |_| false).iter().any(varies) {
            return None;
        }
        Self::at_the_point(graph).value(id, &Budget::new(MOST_WORK)).ok()?.as_rational().cloned()
    }

    pub(super) fn add_variable(&mut self, kind: Kind, name: String) -> usize {
        self.names.push(name);
        self.region.add(kind)
    }

    /// Runs a job again for as long as it changes the meaning of an atom.
    pub fn settled<T>(&mut self, job: impl Fn(&mut Self) -> Expansion<T>) -> Expansion<T> {
        const MOST_PASSES: usize = 16;
        for _ in 0..MOST_PASSES {
            let outcome = job(self);
            if !std::mem::take(&mut self.is_stale) {
                return outcome;
            }
            self.values = self.pinned.clone();
        }
        Err(Obstacle::TooLarge)
    }

    /// The value of an expression. Its denominator may still vanish at the point.
    pub fn value(&mut self, id: Id, budget: &Budget) -> Expansion {
        for part in self.graph.parts(&[id], |part| self.values.contains_key(&part)) {
            if !self.values.contains_key(&part) {
                let value = self.operate(self.graph.operation(part), budget);
                self.values.insert(part, value);
            }
        }
        self.values[&id].clone()
    }

    fn operate(&mut self, operation: &Operation, budget: &Budget) -> Expansion {
        let operands =
            operation.operands().iter().map(|id| self.values[id].clone()).collect::<Expansion<Vec<_>>>()?;
        budget.spend(1 + operands.iter().map(Fraction::size).sum::<usize>())?;
        match operation {
            Operation::Number(number) => Ok(number.clone().into()),
            Operation::Pi => Ok(self.pi()),
            Operation::Coordinate(k) if self.region.kinds.get(*k) == Some(&Kind::Zero) => {
                Ok(Fraction::variable(*k))
            }
            Operation::Coordinate(_) => Ok(Fraction::default()),
            Operation::Sum(_) => self.sum(&operands.iter().collect::<Vec<_>>(), budget),
            Operation::Product(_) => {
                Ok(operands.iter().try_fold(Fraction::one(), |so_far, next| so_far.times(next, budget))?)
            }
            Operation::Power(_, ..0) if operands[0].is_zero() => Err(Obstacle::DividesByZero),
            Operation::Power(_, exponent) => Ok(operands[0].power((*exponent).into(), budget)?),
            Operation::Call(function, _) => self.call(*function, &operands[0], budget),
            Operation::AtPoint(_) => self.at_point(&operands[0], budget),
        }
    }

    pub(super) fn sum(&self, terms: &[&Fraction], budget: &Budget) -> Expansion {
        Ok(Fraction::sum(terms, |sum| self.simplified(sum, budget), budget)?)
    }

    /// Fails unless the denominator is proved not to vanish at the point.
    pub(super) fn check_denominator(&self, value: &Fraction) -> Expansion<()> {
        let is_unit = |factor: &Polynomial| self.region.sign(&self.region.restrict(factor)).is_some();
        let is_analytic = value.factors.iter().all(|(factor, power)| *power > 0 || is_unit(factor));
        if is_analytic { Ok(()) } else { Err(Obstacle::NotAnalytic) }
    }

    /// The value at the point, in the constants alone.
    pub fn at_point(&self, value: &Fraction, budget: &Budget) -> Expansion {
        self.check_denominator(value)?;
        let mut constant = Fraction::from(value.scale.clone());
        for (factor, power) in &value.factors {
            constant = constant
                .times(&Fraction::of(self.region.restrict(factor))?.power(*power, budget)?, budget)?;
        }
        let [above, below] = constant.expand(budget)?;
        let [above, below] =
            [Fraction::of(self.simplified(above, budget)?)?, Fraction::of(self.simplified(below, budget)?)?];
        Ok(above.over(&below, budget)?)
    }

    /// Encloses the value of a fraction in the constants.
    pub(super) fn enclose(&self, constant: &Fraction) -> Interval {
        constant.factors.iter().fold(Interval::from(&constant.scale), |so_far, (factor, power)| {
            let factor = self.region.enclose(factor).power(power.unsigned_abs());
            so_far * if *power > 0 { factor } else { factor.inverse() }
        })
    }

    /// Whether a fraction in the constants is positive, if it is proved not to be zero.
    pub fn sign(&self, constant: &Fraction) -> Option<bool> {
        let start = (!constant.is_zero()).then(|| constant.scale > Rational::ZERO)?;
        constant.factors.iter().try_fold(start, |so_far, (factor, power)| {
            Some(so_far == (self.region.sign(factor)? || power % 2 == 0))
        })
    }
}
