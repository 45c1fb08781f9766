//! Moves that make a smooth function into a coordinate. They split off the regular part of an ideal.

use super::direct::linear_rank;
use super::moves::Child;
use crate::algebra::{Polynomial, Rational};
use crate::budget::{Budget, Exhausted, Work};
use crate::node::Node;
use crate::proof::Change;
use crate::region::{Kind, Region};
use crate::zeros;

#[derive(Debug, Clone)]
pub enum Coordinate {
    /// Each bracket takes the place of a variable, and nothing else changes.
    Rename { brackets: Vec<(usize, Polynomial)>, kind: Kind, is_wider: bool },
    /// A polynomial u x + p, with u a unit, takes the place of x. Neither u nor p has x.
    Solve { variable: usize, polynomial: Polynomial, is_progress: bool },
    /// The same where u has x, which becomes a remainder there. Newton's steps first make p small.
    Implicit { variable: usize, bracket: Polynomial, steps: usize },
}

impl Coordinate {
    /// Whether it turns a bracket into a variable, and no variable into a bracket, at no loss.
    pub fn is_progress(&self) -> bool {
        matches!(self, Self::Rename { is_wider: false, .. } | Self::Solve { is_progress: true, .. })
    }

    pub fn is_renaming(&self) -> bool {
        matches!(self, Self::Rename { .. })
    }

    pub fn apply(&self, node: &Node, budget: &Budget) -> Work<Child> {
        match self {
            Self::Rename { brackets, kind, is_wider } => {
                let name =
                    |factor: &Polynomial| brackets.iter().find(|own| own.1 == *factor).map(|own| own.0);
                let mut node =
                    node.map(|factor| Ok(name(factor).map_or_else(|| factor.clone(), Polynomial::variable)))?;
                brackets.iter().for_each(|(variable, _)| node.region.set(*variable, *kind));
                let changes =
                    brackets.iter().map(|(variable, bracket)| Change::Name(*variable, bracket.clone()));
                Ok(Child { changes: changes.collect(), node, is_wider: *is_wider })
            }
            Self::Solve { variable, polynomial, .. } => solve(node, *variable, polynomial, budget),
            Self::Implicit { variable, bracket, steps } => {
                solve_implicitly(node, *variable, bracket, *steps, budget)
            }
        }
    }
}

/// Whether no remainder in a polynomial can add to its slope at the points.
fn has_known_slope(polynomial: &Polynomial, region: &Region) -> bool {
    let mut remainders = polynomial.variables().into_iter().filter(|&k| region.is_remainder(k));
    remainders.all(|k| region.restrict(&polynomial.derivative(k)).is_zero())
}

/// Whether a polynomial can take the place of a variable at every point of the region.
pub fn can_replace(variable: usize, polynomial: &Polynomial, region: &Region, budget: &Budget) -> Work<bool> {
    budget.spend(polynomial.len())?;
    Ok(region.is_movable(variable)
        && (!region.is_zero(variable) || region.restrict(polynomial).is_zero())
        && has_known_slope(polynomial, region)
        && region.is_unit(&polynomial.derivative(variable), budget)?)
}

/// Makes `polynomial`, which is linear in `variable` and can replace it, the new variable.
pub fn solve(node: &Node, variable: usize, polynomial: &Polynomial, budget: &Budget) -> Work<Child> {
    let mut start = node.clone();
    if node.region.kinds[variable] == Kind::NonZero {
        start.region.units.push(Polynomial::variable(variable));
        start.region.set(variable, Kind::Real);
    }
    let change = Change::Name(variable, polynomial.clone());
    let [rest, slope] = [0, 1].map(|power| polynomial.coefficient_of(variable, power));
    Ok(Child::new(vec![change], invert(&start, variable, polynomial, &rest, &slope, budget)?))
}

/// Rewrites a node in the new variable `whole` = `slope` x + `rest`.
fn invert(
    node: &Node,
    variable: usize,
    whole: &Polynomial,
    rest: &Polynomial,
    slope: &Polynomial,
    budget: &Budget,
) -> Work<Node> {
    let new = Polynomial::variable(variable);
    // Beside a generator that is the new variable, the others are needed only where it is zero.
    let is_generator = node.has_generator(whole) && node.region.is_zero(variable);
    let above = if is_generator { rest.negated() } else { new.minus(rest) };
    node.rewrite(|factor| match factor == whole {
        true => Ok(new.clone()),
        false => factor.substitute_ratio(variable, &above, slope, budget),
    })
}

fn solve_implicitly(
    node: &Node,
    variable: usize,
    bracket: &Polynomial,
    steps: usize,
    budget: &Budget,
) -> Work<Child> {
    let (mut node, mut bracket, mut changes) = (node.clone(), bracket.clone(), Vec::new());
    let slope = node.region.restrict(&bracket.derivative(variable)).as_constant();
    let ones = vec![1; node.region.width()];
    for _ in 0..steps {
        let step = bracket.coefficient_of(variable, 0).initial_form(&ones);
        let inverse = slope.clone().map(|slope| Rational::ONE / slope).ok_or(Exhausted)?;
        let value = Polynomial::variable(variable).minus(&step.scaled(&inverse));
        node = node.map(|factor| factor.substitute(variable, &value, budget))?;
        bracket = bracket.substitute(variable, &value, budget)?;
        changes.push(Change::Put(variable, value));
    }
    let old = Polynomial::variable(node.region.add(Kind::Remainder));
    let rest = bracket.coefficient_of(variable, 0);
    let lowered = bracket.minus(&rest).map_monomials(|term| term.with(variable, term.exponent(variable) - 1));
    let slope = lowered.substitute(variable, &old, budget)?;
    changes.push(Change::Name(variable, bracket.clone()));
    Ok(Child::new(changes, invert(&node, variable, &bracket.primitive(), &rest, &slope, budget)?))
}

/// The changes of coordinates that a node allows, the best first.
pub fn candidates(node: &Node, budget: &Budget) -> Work<Vec<Coordinate>> {
    if let Some(all) = all_at_once(node, budget)? {
        return Ok(vec![all]);
    }
    let (region, bases) = (&node.region, node.bases());
    let mut found: Vec<(usize, Coordinate)> = Vec::new();
    for bracket in node.brackets() {
        budget.spend(node.size())?;
        let others = || bases.iter().filter(move |&&base| base != bracket);
        let is_private = |&k: &usize| {
            region.is_movable(k) && !region.constrains(k) && !others().any(|base| base.contains(k))
        };
        let private: Vec<usize> = bracket.variables().into_iter().filter(is_private).collect();
        if !node.has_remainder() {
            found.extend(renaming(bracket, &private, region, budget).map(|rename| (0, rename)));
        }
        let is_generator = node.has_generator(bracket);
        for variable in bracket.variables() {
            let degree = bracket.degree_in(variable);
            let is_factor = bases.iter().any(|base| base.as_variable() == Some(variable));
            let spread: u64 = others().map(|base| base.degree_in(variable)).sum();
            let price =
                bracket.len().saturating_mul(1 + spread as usize) + bracket.derivative(variable).len();
            if can_replace(variable, bracket, region, budget)? {
                if degree == 1 {
                    let is_progress = !is_factor || is_generator;
                    found.push((
                        price,
                        Coordinate::Solve { variable, polynomial: bracket.clone(), is_progress },
                    ));
                } else if region.is_zero(variable) {
                    let implicit = |steps| Coordinate::Implicit { variable, bracket: bracket.clone(), steps };
                    found.extend([0, 3].map(|steps| (price.saturating_mul(4 + steps), implicit(steps))));
                }
            } else if (2..=8).contains(&degree) && region.is_zero(variable) && !is_factor {
                // Completing the square, or the cube: the last derivative that still has the variable.
                let polynomial =
                    (1..degree).fold(bracket.clone(), |so_far, _| so_far.derivative(variable)).primitive();
                if polynomial.monomial_content().is_one()
                    && can_replace(variable, &polynomial, region, budget)?
                {
                    found.push((price, Coordinate::Solve { variable, polynomial, is_progress: false }));
                }
            }
        }
    }
    found.sort_by_key(|(price, _)| *price);
    Ok(found.into_iter().map(|(_, coordinate)| coordinate).collect())
}

/// At one point, factors with independent linear parts are coordinates all together.
fn all_at_once(node: &Node, budget: &Budget) -> Work<Option<Coordinate>> {
    let (region, mut bases) = (&node.region, node.bases());
    let vanishes = |base: &&Polynomial| region.restrict(base).is_zero() && has_known_slope(base, region);
    if !node.is_local() || !bases.iter().all(vanishes) {
        return Ok(None);
    }
    let axes = node.variables().into_iter().filter(|&k| region.is_zero(k));
    let (free, weighted): (Vec<usize>, Vec<usize>) = axes.partition(|&k| region.is_movable(k));
    let weighted: Vec<Polynomial> = weighted.into_iter().map(Polynomial::variable).collect();
    let kept: Vec<&Polynomial> = weighted.iter().filter(|axis| !bases.contains(axis)).collect();
    bases.extend(kept);
    if bases.len() > free.len() + weighted.len() || linear_rank(&bases, region, budget)? < bases.len() {
        return Ok(None);
    }
    let names = free.into_iter().filter(|&k| !bases.contains(&&Polynomial::variable(k)));
    let brackets = names.zip(node.brackets().into_iter().cloned()).collect();
    Ok(Some(Coordinate::Rename { brackets, kind: Kind::Zero, is_wider: false }))
}

/// A bracket is a coordinate if, wherever it vanishes, it has a slope in variables that nothing else has.
fn renaming(bracket: &Polynomial, private: &[usize], region: &Region, budget: &Budget) -> Option<Coordinate> {
    let at_points = region.restrict(bracket);
    let slopes = private.iter().map(|&k| region.restrict(&bracket.derivative(k)));
    let singular: Vec<Polynomial> = slopes.chain([at_points.clone()]).filter(|own| !own.is_zero()).collect();
    let variable = *private.first()?;
    if !zeros::have_no_common_zero(&singular, region, budget) {
        return None;
    }
    let (kind, vanishes) = if at_points.is_zero() {
        (Kind::Zero, true)
    } else {
        let is_own = at_points.variables().iter().all(|&k| private.contains(&k) || region.is_constant(k));
        (Kind::Real, is_own && zeros::vanishes_on_torus(&at_points, region, budget))
    };
    Some(Coordinate::Rename { brackets: vec![(variable, bracket.clone())], kind, is_wider: !vanishes })
}
