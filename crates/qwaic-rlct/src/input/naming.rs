//! Subexpressions that can serve as coordinates, so that they are never expanded.

use std::collections::BTreeSet;

use super::expand::{Expander, Expansion, Obstacle};
use super::{Fraction, Id, Operation};
use crate::algebra::{Polynomial, Rational};
use crate::budget::Budget;
use crate::region::Kind;
use crate::search::linear_rank;

/// An expander in which the innermost or the outermost smooth sums are coordinates, with their definitions.
///
/// That needs their linear parts to be independent, of each other and of the coordinates used outside them.
/// `first` has already tried to expand the roots.
pub fn renamed<'a>(
    first: &Expander<'a>,
    roots: &[Id],
    innermost: bool,
    budget: &Budget,
) -> Expansion<Option<(Expander<'a>, Vec<String>)>> {
    let graph = first.graph;
    let mut second = first.clone();
    second.values.clear();
    for unit in unit_factors(first, roots, budget) {
        second.values.insert(unit, Ok(Fraction::one()));
    }

    let (mut sums, mut holds_a_sum) = (Vec::new(), BTreeSet::new());
    for id in graph.parts(roots, |id| second.values.contains_key(&id)) {
        let is_outer = graph.operation(id).operands().iter().any(|operand| holds_a_sum.contains(operand));
        let smooth = if innermost && is_outer { None } else { smooth_sum(first, id, budget)? };
        if is_outer || smooth.is_some() {
            holds_a_sum.insert(id);
        }
        sums.extend(smooth.map(|smooth| (id, smooth)));
    }
    let is_sum = |id: Id| sums.binary_search_by_key(&id, |sum| sum.0).is_ok();
    let reached = graph.parts(roots, |id| second.values.contains_key(&id) || is_sum(id));

    let is_used = |k: usize| reached.iter().any(|&id| *graph.operation(id) == Operation::Coordinate(k));
    let kept = (0..first.region.width()).filter(|&k| is_used(k) || !first.region.weights[k].is_one());
    let mut coordinates: Vec<(Polynomial, usize)> = kept.map(|k| (Polynomial::variable(k), k)).collect();
    let mut definitions = Vec::new();
    for (id, (centre, scale, bracket)) in sums
        .iter()
        .filter(|sum| reached.contains(&sum.0) && !second.values.contains_key(&sum.0))
        .collect::<Vec<_>>()
    {
        let known = coordinates.iter().find(|own| own.0 == *bracket).map(|own| own.1);
        let variable = known.unwrap_or_else(|| {
            let name = format!("v{}", definitions.len() + 1);
            definitions.push(format!("{name} = {}", bracket.text(&first.names)));
            coordinates.push((bracket.clone(), second.region.width()));
            second.add_variable(Kind::Zero, name)
        });
        let value = second.sum(&[centre, &Fraction::variable(variable).scaled(scale)], budget);
        second.values.insert(*id, value);
    }
    let all: Vec<&Polynomial> = coordinates.iter().map(|own| &own.0).collect();
    let is_valid = !definitions.is_empty() && linear_rank(&all, &first.region, budget)? == all.len();
    second.atoms.clear();
    second.pinned = second.values.clone();
    Ok(is_valid.then_some((second, definitions)))
}

/// Factors of the roots that do not vanish at the point, and that are used nowhere else.
fn unit_factors(expander: &Expander, roots: &[Id], budget: &Budget) -> Vec<Id> {
    let graph = expander.graph;
    let is_factoring = |id: Id| matches!(graph.operation(id), Operation::Product(_) | Operation::Power(..));
    let is_unit = |id: &Id| {
        let value =
            expander.values.get(id).and_then(|value| expander.at_point(value.as_ref().ok()?, budget).ok());
        value.is_some_and(|value| expander.sign(&value).is_some())
    };
    let factors = graph.parts(roots, |id| !is_factoring(id)).into_iter().filter(|&id| !is_factoring(id));
    let (units, others): (Vec<Id>, Vec<Id>) = factors.partition(is_unit);
    let inside = graph.parts(&others, |_| false);
    units.into_iter().filter(|unit| !inside.contains(unit)).collect()
}

/// A sum as its value at the point, plus a multiple of a bracket in the coordinates that has a linear part.
fn smooth_sum(
    expander: &Expander,
    id: Id,
    budget: &Budget,
) -> Expansion<Option<(Fraction, Rational, Polynomial)>> {
    let (Operation::Sum(_), Some(Ok(value))) = (expander.graph.operation(id), expander.values.get(&id))
    else {
        return Ok(None);
    };
    let centre = match expander.at_point(value, budget) {
        Err(Obstacle::NotAnalytic) => return Ok(None),
        other => other?,
    };
    let offset = expander.sum(&[value, &centre.negated()], budget)?;
    let [above, below] = offset.expand(budget)?;
    let is_smooth = below == Polynomial::one()
        && above.len() > 1
        && above.monomials().any(|term| term.degree() == 1)
        && !expander.atoms.iter().any(|atom| above.contains(atom.variable));
    let bracket = above.primitive();
    Ok(is_smooth.then(|| (centre, &above.terms()[0].1 / &bracket.terms()[0].1, bracket)))
}
