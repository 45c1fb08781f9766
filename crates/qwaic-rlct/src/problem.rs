//! What is asked: a function near a point, and the measure there.

use std::rc::Rc;

use qwaic_core::{Result, invalid, quoted};

use crate::algebra::{Polynomial, Product, Rational};
use crate::bounds::{Bounds, Pair};
use crate::budget::Budget;
use crate::derivation::{self, Derivation};
use crate::input::{self, Expander, Graph, Id, Obstacle, Operation, Splitting, Start};
use crate::node::Node;
use crate::proof::{Proof, Reason, Rule};
use crate::region::{Kind, Region};
use crate::search;

/// The work allowed at an effort of 1.
const WORK: usize = 24_000_000;
/// The orders of the Taylor polynomials that are tried in turn.
const ORDERS: [usize; 4] = [1, 3, 6, 12];

/// The values that a variable may take, beside the one at the point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Side {
    /// Those on both sides.
    #[default]
    Both,
    /// Only greater ones.
    Above,
    /// Only smaller ones.
    Below,
}

/// The function whose threshold is sought.
#[derive(Debug, Clone)]
pub enum Target {
    /// The sum of the absolute values of some expressions.
    Absolute(Vec<Id>),
    /// The sum of their squares.
    Squares(Vec<Id>),
}

impl Target {
    pub(crate) fn roots(&self) -> &[Id] {
        let (Self::Absolute(roots) | Self::Squares(roots)) = self;
        roots
    }

    /// The power of the largest expression that the function is comparable to.
    pub(crate) fn power(&self) -> u64 {
        if matches!(self, Self::Squares(_)) { 2 } else { 1 }
    }
}

/// Variables near a point, a measure, and expressions in them.
#[derive(Debug, Clone, Default)]
pub struct Problem {
    /// The expressions.
    pub graph: Graph,
    pub(crate) region: Region,
    names: Vec<String>,
    definitions: Vec<String>,
}

/// Proved bounds on a threshold.
#[derive(Debug, Clone)]
pub struct Solution {
    /// The bounds.
    pub bounds: Bounds,
    /// What kept the expressions from the exact rules, if anything did.
    pub obstacle: Option<&'static str>,
    /// The start and the proof of each bound that has one.
    proofs: Vec<(Start, Rc<Proof>)>,
    power: u64,
}

impl Solution {
    /// The rules that prove the bounds.
    pub fn derivation(&self) -> Vec<Derivation> {
        self.proofs.iter().map(|(start, proof)| derivation::derive(start, proof, self.power)).collect()
    }

    fn narrow(&mut self, start: Start, proof: Rc<Proof>) {
        let (new, old) = (proof.bounds.of_power(&self.power.into()), &self.bounds);
        if new.lower > old.lower || new.upper < old.upper {
            if new.lower >= old.lower && new.upper <= old.upper {
                self.proofs.clear();
            }
            self.bounds =
                Bounds { lower: new.lower.max(old.lower.clone()), upper: new.upper.min(old.upper.clone()) };
            self.proofs.push((start, proof));
        }
    }
}

impl Problem {
    /// The most variables that a problem may have.
    pub const MOST_VARIABLES: usize = 256;

    /// Adds a variable with the constant `at` as its value at the point, and returns its expression.
    ///
    /// The measure has the factor |variable - at|^exponent.
    pub fn add_variable(&mut self, name: &str, at: Id, side: Side, exponent: &Rational) -> Result<Id> {
        if self.region.width() == Self::MOST_VARIABLES {
            return Err(invalid!(
                "there are more than {} variables; fix some of them at numbers",
                Self::MOST_VARIABLES
            ));
        }
        if *exponent <= Rational::NEG_ONE {
            return Err(invalid!(
                "the weight {exponent} of {} has no finite integral; give one above -1",
                quoted(name)
            ));
        }
        let variable = self.region.add(Kind::Zero);
        let mut offset = self.graph.insert(Operation::Coordinate(variable));
        self.region.weights[variable] += exponent;
        self.names.push(name.into());
        if side != Side::Both {
            // With x = u^2 both signs of u give the allowed side, and dx = 2 |u| du.
            let square = self.graph.power(offset, 2);
            offset = self.graph.scaled(square, if side == Side::Above { 1 } else { -1 });
            self.region.weights[variable] *= Rational::from(2);
            self.definitions
                .push(format!("{name} stands for the square root of its distance from the boundary"));
        } else if self.graph.as_number(at) != Some(&Rational::ZERO) {
            self.definitions.push(format!("{name} is measured from the point"));
        }
        Ok(self.graph.sum([at, offset]))
    }

    /// The value of an expression, if it is plainly a rational number.
    pub fn rational(&self, id: Id) -> Option<Rational> {
        Expander::rational(&self.graph, id)
    }

    /// Whether an expression has a real value at the point, unless that is too costly to find.
    pub fn is_defined(&self, id: Id) -> bool {
        let value = Expander::at_the_point(&self.graph).value(id, &Budget::new(WORK / 8));
        !matches!(value, Err(Obstacle::DividesByZero | Obstacle::NotAnalytic))
    }

    /// Whether each expression is zero at the point, where that can be proved either way.
    pub fn vanish_at_point(&self, ids: &[Id]) -> Vec<Option<bool>> {
        let (mut expander, budget) = (self.expander(Splitting::Whole), Budget::new(WORK / 8));
        let mut direct = Expander::at_the_point(&self.graph);
        let vanishes = |&id: &Id| {
            // A quotient such as sin(x)/x has its value at the point only as a limit.
            let owner = if direct.value(id, &budget).is_ok() { &mut direct } else { &mut expander };
            let value = owner
                .settled(|owner| owner.value(id, &budget))
                .and_then(|value| owner.at_point(&value, &budget))
                .ok()?;
            if value.is_zero() { Some(true) } else { owner.sign(&value).map(|_| false) }
        };
        ids.iter().map(vanishes).collect()
    }

    pub(crate) fn expander(&self, splitting: Splitting) -> Expander<'_> {
        Expander::new(&self.graph, self.region.clone(), self.names.clone(), splitting)
    }

    /// The generators of the target, unless they cost too much or do not exist.
    pub(crate) fn expansion(&self, target: &Target) -> Option<(Expander<'_>, Vec<Product>)> {
        let mut expander = self.expander(Splitting::Whole);
        let generators = expander.generators(target.roots(), &Budget::new(WORK / 4)).ok()?;
        Some((expander, generators))
    }

    /// Proves bounds on the threshold of a function at the point. The work allowed is in proportion to `effort`.
    pub fn solve(&self, target: &Target, effort: usize) -> Result<Solution> {
        let (budget, roots) = (&Budget::new(WORK.saturating_mul(effort)), target.roots());
        let mut solution =
            Solution { bounds: Bounds::WIDEST, obstacle: None, proofs: Vec::new(), power: target.power() };
        let by_rank = self.bound_by_rank(roots);
        if let Some((start, proof)) = by_rank.clone().filter(|(_, proof)| proof.bounds.is_exact()) {
            solution.narrow(start, proof);
            return Ok(solution);
        }
        let expand = |expander: &mut Expander| {
            budget.share(budget.left() / 4, |budget| expander.generators(roots, budget))
        };

        let mut plain = self.expander(Splitting::Whole);
        let generators = expand(&mut plain);
        if generators == Err(Obstacle::DividesByZero) {
            return Err(invalid!("an expression divides by zero; remove that division"));
        }
        let mut routes = Vec::new();
        for innermost in [false, true] {
            let renamed =
                budget.attempt(|budget| Ok(input::renamed(&plain, roots, innermost, budget).ok().flatten()));
            if let Some((mut expander, definitions)) = renamed.filter(|_| routes.is_empty()) {
                routes.push((expand(&mut expander), expander, definitions));
            }
        }
        let has_long_arguments =
            plain.atoms.iter().any(|atom| atom.argument.factors.keys().any(|factor| factor.len() > 1));
        routes.push((generators.clone(), plain, Vec::new()));
        if has_long_arguments {
            let mut by_term = self.expander(Splitting::ByTerm);
            routes.push((expand(&mut by_term), by_term, Vec::new()));
        }
        let mut routes: Vec<_> = routes
            .into_iter()
            .filter_map(|(own, expander, named)| Some((own.ok()?, expander, named)))
            .collect();

        for order in ORDERS {
            let mut left = routes.len();
            routes.retain(|(generators, expander, named)| {
                let prepare = |budget: &Budget| input::start(expander, generators, order, budget);
                let start = (!solution.bounds.is_exact())
                    .then(|| budget.share(budget.left() / 3, prepare).ok())
                    .flatten();
                let Some(mut start) = start else { return false };
                start.definitions.splice(0..0, self.definitions.iter().chain(named).cloned());
                let is_truncated = start.node.has_remainder();
                let share = budget.left() / (left * if is_truncated { 4 } else { 1 });
                let proof = budget.share(share, |budget| search::prove(start.node.clone(), budget));
                solution.narrow(start, proof);
                left -= 1;
                is_truncated
            });
        }
        if solution.proofs.is_empty() {
            self.bound_roughly(roots, generators.err().unwrap_or(Obstacle::TooLarge), &mut solution)?;
        }
        by_rank.into_iter().for_each(|(start, proof)| solution.narrow(start, proof));
        Ok(solution)
    }

    /// What the Jacobian alone proves, under the plain measure.
    fn bound_by_rank(&self, roots: &[Id]) -> Option<(Start, Rc<Proof>)> {
        let width = self.region.width();
        let is_plain = self.region.weights.iter().all(Rational::is_one);
        let rank = is_plain.then(|| self.graph.jacobian_rank(roots, width))?.filter(|&rank| rank > 0)?;
        let mut bounds = Bounds::at_least(Pair::Finite(rank.into(), 1));
        if roots.iter().all(|&root| self.graph.is_change(root)) {
            bounds.upper = Pair::Finite(width.min(roots.len()).into(), 1);
        }
        let mut node = Node::default();
        for _ in 0..rank {
            let variable = Polynomial::variable(node.region.add(Kind::Zero));
            node.generators.push(Product::of(variable).ok()?);
        }
        let mut proof = Proof::new(Rc::new(node.clone()));
        proof.add(Reason::new(Rule::Rank(rank), bounds));
        let definitions = vec!["g for the generators whose gradients are independent".into()];
        Some((
            Start { node, names: (1..=rank).map(|k| format!("g{k}")).collect(), definitions },
            Rc::new(proof),
        ))
    }

    /// What the value at the point alone proves.
    fn bound_roughly(&self, roots: &[Id], obstacle: Obstacle, solution: &mut Solution) -> Result<()> {
        if !roots.iter().all(|&root| self.is_defined(root)) {
            return Err(invalid!(
                "an expression has no real value at the point; choose a point inside its domain"
            ));
        }
        let vanishes = self.vanish_at_point(roots);
        solution.obstacle = Some(match obstacle {
            Obstacle::TooLarge => "the expressions are too large to expand",
            _ => "the expressions could not be shown to be analytic at the point",
        });
        let is_polynomial =
            self.graph.parts(roots, |_| false).iter().all(|&id| {
                !matches!(self.graph.operation(id), Operation::Call(..) | Operation::Power(_, ..0))
            });
        if vanishes.contains(&Some(false)) {
            (solution.bounds, solution.obstacle) = (Bounds::exactly(Pair::Infinite), None);
        } else if is_polynomial && vanishes.iter().all(|own| *own == Some(true)) {
            let total = self.region.weights.iter().fold(Rational::ZERO, |sum, weight| sum + weight);
            solution.bounds.upper = Pair::Finite(total / Rational::from(solution.power), 1);
        }
        Ok(())
    }
}
