//! Simpler generators for an ideal at one point, free of irrational constants where that can be proved.
//!
//! Each step compares sizes point by point, so it holds even if the variables are not independent.

use std::collections::BTreeSet;

use crate::algebra::{Echelon, Interval, Monomial, Polynomial, Product, Rational};
use crate::budget::{Budget, Work};
use crate::newton::minimal;
use crate::node::Node;
use crate::region::Region;
use crate::search::factored;

pub fn simplify(node: Node, budget: &Budget) -> Work<Node> {
    let region = node.region.clone();
    let tidy = |node: Node| Ok(Node { generators: node.tidied(budget)?.generators, region: region.clone() });
    let mut node = tidy(node)?;
    for step in [to_monomials, factored, to_monomials, to_rationals] {
        if let Some(simpler) = budget.attempt(|budget| step(&node, budget)) {
            node = tidy(simpler)?;
        }
    }
    Ok(node)
}

/// The common factor of the generators, and the expansions of the rest.
fn expanded(node: &Node, budget: &Budget) -> Work<(Product, Vec<Polynomial>)> {
    let (shared, rests) = Product::split_shared(&node.generators);
    Ok((shared, rests.iter().map(|rest| rest.expand(budget)).collect::<Work<_>>()?))
}

/// Whether the coefficients of some monomials, as they are at the point, have full column rank.
fn has_full_rank(
    polynomials: &[Polynomial],
    columns: &[Monomial],
    region: &Region,
    budget: &Budget,
) -> Work<bool> {
    budget.spend(
        polynomials.iter().map(Polynomial::size).sum::<usize>()
            + polynomials.len() * columns.len().pow(2) / 8,
    )?;
    let row = |polynomial: &Polynomial| {
        let terms = polynomial.collect_by(|k| region.is_zero(k));
        columns
            .iter()
            .map(|column| terms.get(column).map_or(Interval::ZERO, |number| region.enclose(number)))
            .collect()
    };
    Ok(Interval::rank(polynomials.iter().map(row).collect()) == columns.len())
}

fn replaced(node: &Node, shared: &Product, rests: impl Iterator<Item = Polynomial>) -> Work<Option<Node>> {
    Ok(Some(node.with(rests.map(|rest| shared.times(&Product::of(rest)?)).collect::<Work<_>>()?)))
}

/// By Nakayama's lemma, generators that span their least monomials generate the same ideal as those.
fn to_monomials(node: &Node, budget: &Budget) -> Work<Option<Node>> {
    let (shared, rests) = expanded(node, budget)?;
    let terms =
        rests.iter().flat_map(Polynomial::monomials).map(|term| term.part(|k| node.region.is_zero(k)));
    let least = minimal(terms.collect(), budget)?;
    if least.len() > rests.len() || !has_full_rank(&rests, &least, &node.region, budget)? {
        return Ok(None);
    }
    replaced(node, &shared, least.into_iter().map(Polynomial::from))
}

/// Generators may be invertible combinations of rational polynomials, as in a rotated frame.
fn to_rationals(node: &Node, budget: &Budget) -> Work<Option<Node>> {
    let region = &node.region;
    if node.has_remainder() || node.bases().iter().all(|base| region.is_rational(base)) {
        return Ok(None);
    }
    let (shared, rests) = expanded(node, budget)?;
    let parts: Vec<Polynomial> =
        rests.iter().flat_map(|rest| rest.collect_by(|k| region.is_constant(k)).into_values()).collect();
    let columns: BTreeSet<&Monomial> = parts.iter().flat_map(Polynomial::monomials).collect();
    let (mut span, mut basis) = (Echelon::default(), Vec::new());
    for part in &parts {
        let row: Vec<Rational> =
            columns.iter().map(|column| part.coefficient(column).cloned().unwrap_or_default()).collect();
        if span.insert(row, budget)? {
            basis.push(part.clone());
        }
        if basis.len() > rests.len() {
            return Ok(None);
        }
    }
    let columns: Vec<&Monomial> = columns.into_iter().collect();
    let pivots: Vec<Monomial> = span.pivots().map(|column| columns[column].clone()).collect();
    if has_full_rank(&rests, &pivots, region, budget)? {
        replaced(node, &shared, basis.into_iter())
    } else {
        Ok(None)
    }
}
