//! A greedy search for coordinates in which the generators have fewer terms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::moves::{Child, Step};
use crate::algebra::{Monomial, Polynomial, Rational};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::{Change, Rule};

/// The substitution x -> x + c m, where the monomial m lacks x.
type Shear = (usize, Monomial, Rational);

fn length(node: &Node) -> usize {
    node.brackets().into_iter().map(Polynomial::len).sum()
}

/// Applies shears for as long as one shortens the generators. The node is one point.
pub fn shorten(node: &Node, budget: &Budget) -> Option<Step> {
    let mut child = Child::new(Vec::new(), node.clone());
    budget.share(budget.left() / 2, |budget| {
        while let Ok(Some((change, shorter))) = best_shear(&child.node, budget) {
            child.changes.push(change);
            child.node = shorter;
        }
    });
    (!child.changes.is_empty()).then(|| Step::cover(Rule::Straighten, vec![child]))
}

fn best_shear(node: &Node, budget: &Budget) -> Work<Option<(Change, Node)>> {
    const MOST_TRIED: usize = 12;
    let mut best: Option<(Change, Node)> = None;
    let mut shortest = length(node);
    for (tried, (variable, monomial, scale)) in shears(node, budget)?.into_iter().take(MOST_TRIED).enumerate()
    {
        if best.is_some() && tried >= MOST_TRIED / 4 {
            break;
        }
        let value = Polynomial::variable(variable).plus(&Polynomial::term(monomial, scale));
        let sheared = node.map(|factor| factor.substitute(variable, &value, budget))?;
        if length(&sheared) < shortest {
            shortest = length(&sheared);
            best = Some((Change::Put(variable, value), sheared));
        }
    }
    Ok(best)
}

/// The shears that cancel a term to first order, those that cancel most first.
fn shears(node: &Node, budget: &Budget) -> Work<Vec<Shear>> {
    /// The terms that were there before a shear keep the highest powers of its variable.
    const MOST_SOURCES: usize = 6;
    let region = &node.region;
    let mut votes: BTreeMap<Shear, usize> = BTreeMap::new();
    for bracket in node.brackets() {
        for variable in bracket.variables().into_iter().filter(|&k| region.is_movable(k)) {
            let slope = bracket.derivative(variable);
            let mut sources: Vec<&(Monomial, Rational)> = slope.terms().iter().collect();
            sources.sort_by_key(|(source, _)| (source.degree() - source.exponent(variable), source.degree()));
            let mut highest = sources.split_off(sources.len().min(MOST_SOURCES));
            highest.sort_by_key(|(source, _)| (Reverse(source.exponent(variable)), source.degree()));
            for (source, scale) in sources.into_iter().chain(highest.into_iter().take(MOST_SOURCES)) {
                budget.spend(1 + bracket.size() / 4)?;
                for (target, number) in
                    bracket.terms().iter().filter(|own| own.0.exponent(variable) == source.exponent(variable))
                {
                    let step = target
                        .over(source)
                        .filter(|step| !step.is_one() && step.variables().all(|k| region.is_zero(k)));
                    if let Some(step) = step {
                        budget.spend(2)?;
                        *votes.entry((variable, step, -number / scale)).or_default() += 1;
                    }
                }
            }
        }
    }
    let mut ranked: Vec<(Shear, usize)> = votes.into_iter().collect();
    ranked.sort_by_key(|(shear, votes)| (Reverse(*votes), shear.1.degree()));
    Ok(ranked.into_iter().map(|(shear, _)| shear).collect())
}
