//! Products of linear forms, through the subspaces in which their planes meet.

use std::collections::BTreeSet;

use crate::algebra::{Echelon, Monomial, Polynomial, Rational};
use crate::bounds::{Bounds, Pair};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::{Reason, Rule};

/// The threshold is the least, over those subspaces, of the codimension divided by the total power of the
/// planes that hold it. The multiplicity is the length of the longest chain of subspaces that attain it.
pub fn by_flats(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let (region, axes) = (&node.region, node.variables());
    let [generator] = &node.generators[..] else { return Ok(None) };
    let is_linear = |base: &Polynomial| base.monomials().all(|term| term.degree() == 1);
    if !generator.bases().all(is_linear) || !axes.iter().all(|&k| region.is_zero(k) && region.is_movable(k)) {
        return Ok(None);
    }
    let entry =
        |base: &Polynomial, k| base.coefficient(&Monomial::power_of(k, 1)).cloned().unwrap_or_default();
    let normals: Vec<Vec<Rational>> =
        generator.bases().map(|base| axes.iter().map(|&k| entry(base, k)).collect()).collect();

    // A subspace is known by the planes that hold it. They are found in order of codimension.
    let mut flats: Vec<(BTreeSet<usize>, Echelon)> = vec![Default::default()];
    let (mut seen, mut next) = (BTreeSet::new(), 0);
    while let Some((planes, span)) = flats.get(next).cloned() {
        next += 1;
        let mut open: Vec<usize> = (0..normals.len()).filter(|plane| !planes.contains(plane)).collect();
        while let Some(plane) = open.pop() {
            budget.spend(1 + span.rank() * axes.len() / 2)?;
            let (mut holders, mut wider) = (planes.clone(), span.clone());
            wider.insert(normals[plane].clone(), budget)?;
            holders.insert(plane);
            for other in (0..normals.len()).filter(|other| !planes.contains(other)) {
                if wider.remainder(normals[other].clone(), budget)?.iter().all(Rational::is_zero) {
                    holders.insert(other);
                }
            }
            open.retain(|other| !holders.contains(other));
            if seen.insert(holders.clone()) {
                flats.push((holders, wider));
            }
        }
    }

    let ratio = |(planes, span): &(BTreeSet<usize>, Echelon)| {
        Rational::from(span.rank())
            / Rational::from(planes.iter().map(|&plane| generator.factors()[plane].1).sum::<u64>())
    };
    let Some(threshold) = flats[1..].iter().map(ratio).min() else { return Ok(None) };
    let mut chains: Vec<(&BTreeSet<usize>, usize)> = Vec::new();
    for (planes, _) in flats[1..].iter().filter(|flat| ratio(flat) == threshold) {
        budget.spend(1 + chains.len())?;
        let below = chains.iter().filter(|(earlier, _)| earlier.is_subset(planes)).map(|chain| chain.1).max();
        chains.push((planes, below.unwrap_or(0) + 1));
    }
    let multiplicity = chains.iter().map(|chain| chain.1).max().unwrap_or(1);
    Ok(Some(Reason::new(Rule::Arrangement, Bounds::exactly(Pair::Finite(threshold, multiplicity)))))
}
