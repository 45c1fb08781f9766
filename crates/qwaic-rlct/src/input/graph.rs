//! Real expressions with exact constants.

use std::collections::{BTreeSet, HashMap};
use std::f64::consts::PI;

use crate::algebra::{Rational, to_float};

/// An expression in a [`Graph`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(crate) usize);

/// The functions of one argument that the others are written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Function {
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The exponential.
    Exp,
    /// The natural logarithm.
    Ln,
    /// The inverse tangent.
    Atan,
    /// The absolute value.
    Abs,
    /// The root of this degree, of a number that is not negative.
    Root(u32),
    /// cosh(sqrt x), which is cos(sqrt -x) below zero.
    CoshRoot,
    /// sinh(sqrt x) / sqrt x, continued in the same way.
    SinhcRoot,
}

impl Function {
    pub(crate) fn at(self, x: f64) -> f64 {
        let root = x.abs().sqrt();
        match self {
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Exp => x.exp(),
            Self::Ln => x.ln(),
            Self::Atan => x.atan(),
            Self::Abs => x.abs(),
            Self::Root(degree) => x.powf(1.0 / f64::from(degree)),
            Self::CoshRoot | Self::SinhcRoot if x == 0.0 => 1.0,
            Self::CoshRoot if x < 0.0 => root.cos(),
            Self::CoshRoot => root.cosh(),
            Self::SinhcRoot if x < 0.0 => root.sin() / root,
            Self::SinhcRoot => root.sinh() / root,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Number(Rational),
    Pi,
    /// A coordinate that is zero at the point under study.
    Coordinate(usize),
    Sum(Vec<Id>),
    Product(Vec<Id>),
    Power(Id, i32),
    Call(Function, Id),
    /// The value at the point.
    AtPoint(Id),
}

impl Operation {
    pub(crate) fn operands(&self) -> &[Id] {
        match self {
            Self::Number(_) | Self::Pi | Self::Coordinate(_) => &[],
            Self::Sum(operands) | Self::Product(operands) => operands,
            Self::Power(operand, _) | Self::Call(_, operand) | Self::AtPoint(operand) => {
                std::slice::from_ref(operand)
            }
        }
    }
}

/// Expressions in which repeats are shared. Operands come before their results.
#[derive(Debug, Clone, Default)]
pub struct Graph {
    operations: Vec<Operation>,
    seen: HashMap<Operation, Id>,
    changes: BTreeSet<Id>,
}

impl Graph {
    pub(crate) fn len(&self) -> usize {
        self.operations.len()
    }

    pub(crate) fn operation(&self, id: Id) -> &Operation {
        &self.operations[id.0]
    }

    pub(crate) fn insert(&mut self, operation: Operation) -> Id {
        *self.seen.entry(operation).or_insert_with_key(|operation| {
            self.operations.push(operation.clone());
            Id(self.operations.len() - 1)
        })
    }

    /// What some expressions are made of, in order. Nothing is sought inside one that `is_leaf`.
    pub(crate) fn parts(&self, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Vec<Id> {
        let (mut found, mut open) = (BTreeSet::new(), roots.to_vec());
        while let Some(id) = open.pop() {
            if found.insert(id) && !is_leaf(id) {
                open.extend(self.operation(id).operands());
            }
        }
        found.into_iter().collect()
    }

    pub(crate) fn as_number(&self, id: Id) -> Option<&Rational> {
        if let Operation::Number(number) = self.operation(id) { Some(number) } else { None }
    }

    /// An exact number.
    pub fn number(&mut self, number: impl Into<Rational>) -> Id {
        self.insert(Operation::Number(number.into()))
    }

    /// The number pi.
    pub fn pi(&mut self) -> Id {
        self.insert(Operation::Pi)
    }

    /// A sum.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = Id>) -> Id {
        let terms: Vec<Id> =
            terms.into_iter().filter(|&id| self.as_number(id) != Some(&Rational::ZERO)).collect();
        match terms[..] {
            [] => self.number(0),
            [only] => only,
            _ => self.insert(Operation::Sum(terms)),
        }
    }

    /// A product.
    pub fn product(&mut self, factors: impl IntoIterator<Item = Id>) -> Id {
        let factors: Vec<Id> =
            factors.into_iter().filter(|&id| self.as_number(id) != Some(&Rational::ONE)).collect();
        match factors[..] {
            [] => self.number(1),
            [only] => only,
            _ => self.insert(Operation::Product(factors)),
        }
    }

    /// An expression times a number.
    pub fn scaled(&mut self, id: Id, factor: impl Into<Rational>) -> Id {
        let factor = self.number(factor);
        self.product([factor, id])
    }

    /// `a - b`.
    pub fn difference(&mut self, a: Id, b: Id) -> Id {
        let negated = self.scaled(b, -1);
        self.sum([a, negated])
    }

    /// `a / b`.
    pub fn quotient(&mut self, a: Id, b: Id) -> Id {
        let inverse = self.power(b, -1);
        self.product([a, inverse])
    }

    /// A whole power.
    pub fn power(&mut self, base: Id, exponent: i32) -> Id {
        if exponent == 1 { base } else { self.insert(Operation::Power(base, exponent)) }
    }

    /// A function of an expression.
    pub fn call(&mut self, function: Function, argument: Id) -> Id {
        self.insert(Operation::Call(function, argument))
    }

    /// The value of an expression at the point under study.
    pub fn at_point(&mut self, id: Id) -> Id {
        self.insert(Operation::AtPoint(id))
    }

    /// How far an expression has moved from its value at the point.
    pub fn change(&mut self, id: Id) -> Id {
        let start = self.at_point(id);
        let change = self.difference(id, start);
        self.changes.insert(change);
        change
    }

    /// Whether an expression was made by [`Self::change`], and so is zero at the point.
    pub(crate) fn is_change(&self, id: Id) -> bool {
        self.changes.contains(&id)
    }

    /// Evaluates `parts` in floating point into `values`, each with a bound on its rounding error.
    /// `at_point` holds the same at the point, or is empty if that is where this is.
    pub(crate) fn evaluate(
        &self,
        parts: &[Id],
        coordinates: &[f64],
        at_point: &[[f64; 2]],
        values: &mut [[f64; 2]],
    ) {
        for &id in parts {
            let of = |operand: &Id| values[operand.0];
            let through = |[x, error]: [f64; 2], function: &dyn Fn(f64) -> f64| {
                let value = function(x);
                [value, (function(x + error) - value).abs().max((function(x - error) - value).abs())]
            };
            let [value, error] = match self.operation(id) {
                Operation::Number(_) | Operation::AtPoint(_) if !at_point.is_empty() => at_point[id.0],
                Operation::Number(number) => [to_float(number), 0.0],
                Operation::Pi => [PI, 0.0],
                Operation::Coordinate(k) => [coordinates.get(*k).copied().unwrap_or(0.0), 0.0],
                Operation::Sum(terms) => terms.iter().map(of).fold([0.0; 2], |[a, e], [b, f]| [a + b, e + f]),
                Operation::Product(factors) => factors
                    .iter()
                    .map(of)
                    .fold([1.0, 0.0], |[a, e], [b, f]| [a * b, e * (b.abs() + f) + f * a.abs()]),
                Operation::Power(base, exponent) => {
                    let ([x, error], power) = (of(base), f64::from(*exponent));
                    // To first order, unless the base is mostly error.
                    let value = x.powi(*exponent);
                    if error * power.abs() < x.abs() {
                        [value, (value * power * error / x).abs()]
                    } else {
                        through([x, error], &|x| x.powi(*exponent))
                    }
                }
                Operation::Call(function, argument) => through(of(argument), &|x| function.at(x)),
                Operation::AtPoint(operand) => of(operand),
            };
            values[id.0] = [value, error + value.abs() * f64::EPSILON];
        }
    }
}
