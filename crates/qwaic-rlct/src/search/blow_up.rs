//! Weighted blow-ups of coordinate subspaces.

use std::cmp::Reverse;

use super::moves::Child;
use crate::algebra::{Monomial, Polynomial, Product, Rational};
use crate::budget::{Budget, Work};
use crate::newton::{Entry, minimal, points};
use crate::node::Node;
use crate::proof::Change;
use crate::region::Kind;

/// Two or more coordinates that are zero at the points, each with its weight as the exponent.
#[derive(Debug, Clone, PartialEq)]
pub struct Centre(Monomial);

impl Centre {
    /// In the chart of x, x = ±u^w and each other y becomes u^w y. Coordinates before x stay at zero and
    /// those after it are freed, so the charts cover the exceptional divisor once.
    pub fn charts(&self, node: &Node, budget: &Budget) -> Work<Vec<Child>> {
        let weights: Vec<u64> = (0..node.region.width()).map(|k| self.0.exponent(k)).collect();
        let jacobian = self
            .0
            .powers()
            .fold(Rational::ZERO, |sum, (k, weight)| sum + &node.region.weights[k] * Rational::from(weight));
        let mut order: Vec<(usize, u64)> = self.0.powers().collect();
        order.sort_by_key(|&(_, weight)| weight);
        let mut charts = Vec::new();
        for (place, &(axis, weight)) in order.iter().enumerate() {
            for negative in [false, true].into_iter().take(if weight % 2 == 0 { 2 } else { 1 }) {
                budget.spend(2 * node.size())?;
                let term = |(monomial, number): &(Monomial, Rational)| {
                    let flips = negative && monomial.exponent(axis) % 2 == 1;
                    (
                        monomial.with(axis, monomial.weighted_degree(&weights) as u64),
                        if flips { -number } else { number.clone() },
                    )
                };
                let pull_back = |factor: &Polynomial| factor.terms().iter().map(term).collect::<Polynomial>();
                let mut chart = node.map(|factor| Ok(pull_back(factor)))?;
                chart.region.weights[axis] = jacobian.clone();
                order[place + 1..].iter().for_each(|&(later, _)| chart.region.set(later, Kind::Real));
                // The axis comes first, so that making the changes one by one is the same as all at once.
                let moved = [axis].into_iter().chain(self.0.variables().filter(|&k| k != axis));
                let changes = moved.map(|k| Change::Put(k, pull_back(&Polynomial::variable(k))));
                charts.push(Child::new(changes.collect(), chart));
            }
        }
        Ok(charts)
    }
}

/// The smallest sets of coordinates that meet every one of some monomials.
fn covers(terms: Vec<Monomial>, budget: &Budget) -> Work<Vec<Monomial>> {
    const MOST_KEPT: usize = 24;
    let supports = terms.iter().map(|term| term.combine(&Monomial::ONE, |exponent, _| exponent.min(1)));
    let mut covers = vec![Monomial::ONE];
    for support in minimal(supports.collect(), budget)? {
        let grown = |cover: &Monomial| match support.variables().any(|k| cover.exponent(k) > 0) {
            true => vec![cover.clone()],
            false => support.variables().map(|k| cover.with(k, 1)).collect(),
        };
        covers = minimal(covers.iter().flat_map(grown).collect(), budget)?;
        covers.sort_by_key(Monomial::degree);
        covers.truncate(MOST_KEPT);
    }
    Ok(covers)
}

/// Centres on which brackets vanish, the most promising first.
pub fn centres(node: &Node, budget: &Budget) -> Work<Vec<Centre>> {
    /// Higher weights make degrees that later moves cannot afford.
    const HEAVIEST: u64 = 64;
    let region = &node.region;
    let vanishing =
        |bracket: &&Polynomial| bracket.monomials().all(|term| term.variables().any(|k| region.is_zero(k)));
    let brackets: Vec<&Polynomial> = node.brackets().into_iter().filter(vanishing).collect();
    let terms = |brackets: &[&Polynomial]| {
        brackets
            .iter()
            .flat_map(|bracket| bracket.monomials())
            .map(|term| term.part(|k| region.is_zero(k)))
            .collect()
    };
    let mut plain = covers(terms(&brackets), budget)?;
    let order = |centre: &Monomial| {
        let weights: Vec<u64> = (0..region.width()).map(|k| centre.exponent(k)).collect();
        node.generators.iter().map(|generator| Product::order(generator, &weights)).sum::<u128>()
    };
    budget.spend(plain.len() * node.size() / 4)?;
    plain.sort_by_cached_key(|centre| (centre.degree(), Reverse(order(centre))));

    let entry =
        Entry::of(&points(&node.generators, |k| region.is_zero(k), budget)?, &region.weights, budget)?;
    let newton = entry.normal.filter(|normal| normal.iter().all(|&weight| weight <= HEAVIEST));
    let mut found: Vec<Monomial> =
        plain.iter().take(1).cloned().chain(newton.map(Monomial::from_iter)).collect();
    found.extend(covers(terms(&brackets[..brackets.len().min(1)]), budget)?.into_iter().take(1));
    found.extend(plain.into_iter().skip(1));
    let mut centres = Vec::new();
    for centre in found.into_iter().filter(|centre| centre.variables().count() > 1).map(Centre) {
        if !centres.contains(&centre) {
            centres.push(centre);
        }
    }
    Ok(centres)
}
