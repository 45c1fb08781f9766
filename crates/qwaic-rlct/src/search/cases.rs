//! Moves that split a region into the points where a coefficient vanishes and those where it does not.

use super::coordinates;
use super::moves::Child;
use crate::algebra::{Polynomial, Product, factors};
use crate::budget::{Budget, Work};
use crate::newton::minimal;
use crate::node::Node;
use crate::proof::Change;
use crate::region::{Kind, Region};

/// A polynomial in the varying coordinates that can replace one of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    variable: usize,
    polynomial: Polynomial,
}

impl Case {
    fn of_variable(variable: usize) -> Self {
        Self { variable, polynomial: Polynomial::variable(variable) }
    }

    fn of(polynomial: &Polynomial, region: &Region, budget: &Budget) -> Work<Option<Self>> {
        let mut linear = polynomial.variables();
        linear.retain(|&k| polynomial.degree_in(k) == 1);
        linear.sort_by_key(|&k| (polynomial.derivative(k).degree(), std::cmp::Reverse(k)));
        for &variable in &linear {
            if coordinates::can_replace(variable, polynomial, region, budget)? {
                return Ok(Some(Self { variable, polynomial: polynomial.clone() }));
            }
        }
        // Away from zero a coordinate loses its weight and is a unit, which may be all that was lacking.
        Ok(polynomial.variables().into_iter().find(|&k| region.kinds[k] == Kind::Real).map(Self::of_variable))
    }

    pub fn apply(&self, node: &Node, budget: &Budget) -> Work<Vec<Child>> {
        let mut on = match self.polynomial.as_variable() {
            Some(_) => Child::new(Vec::new(), node.clone()),
            None => coordinates::solve(node, self.variable, &self.polynomial, budget)?,
        };
        on.node.region.set(self.variable, Kind::Zero);
        on.changes.push(Change::Keep(self.variable));
        let mut off = Child::new(vec![Change::Avoid(self.polynomial.clone())], node.clone());
        off.node.region.units.push(self.polynomial.clone());
        Ok(vec![on, off])
    }
}

/// The cases that could make a bracket a unit or a coordinate, and then those for its other leading terms.
pub fn candidates(node: &Node, budget: &Budget) -> Work<(Vec<Case>, Vec<Case>)> {
    if node.is_local() {
        return Ok(Default::default());
    }
    let region = &node.region;
    let mut found: Vec<((u64, u128, usize), Case)> = Vec::new();
    let degrees: Vec<u64> = (0..region.width()).map(|k| u64::from(region.is_zero(k))).collect();
    for generator in &node.generators {
        for (bracket, _) in generator.brackets() {
            let terms = bracket.collect_by(|k| !region.varies(k) && !region.is_constant(k));
            for term in minimal(terms.keys().cloned().collect(), budget)? {
                let coefficient = region.doubtful_part(&terms[&term], budget)?;
                if !region.is_rational(&coefficient) || region.is_unit(&coefficient, budget)? {
                    continue;
                }
                let is_urgent = term.degree() <= 1 && term.variables().all(|k| region.is_movable(k));
                let rank = (u64::from(!is_urgent), generator.order(&degrees), coefficient.len());
                for base in Product::of(coefficient)?.bases() {
                    let pieces = if base.len() > 1 { factors(base, budget)? } else { vec![base.clone()] };
                    for piece in pieces {
                        let case = match piece.as_variable() {
                            _ if region.is_unit(&piece, budget)? => None,
                            Some(variable) => Some(Case::of_variable(variable)),
                            None => Case::of(&piece, region, budget)?,
                        };
                        found.extend(case.map(|case| (rank, case)));
                    }
                }
            }
        }
    }
    found.sort_by_key(|(rank, case)| (*rank, case.polynomial.len(), case.variable));
    let (mut urgent, mut other) = (Vec::new(), Vec::new());
    let axes = node.variables().into_iter().filter(|&k| region.kinds[k] == Kind::Real);
    for (rank, case) in
        found.into_iter().map(|(rank, case)| (rank.0, case)).chain(axes.map(|k| (1, Case::of_variable(k))))
    {
        if !urgent.contains(&case) && !other.contains(&case) {
            if rank == 0 { &mut urgent } else { &mut other }.push(case);
        }
    }
    Ok((urgent, other))
}
