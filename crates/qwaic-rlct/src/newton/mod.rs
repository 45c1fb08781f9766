//! Newton polyhedra: the bound that they give, and when it is the answer.

mod faces;
mod nondegenerate;
mod plane;

pub use nondegenerate::by_faces;
pub use plane::{in_the_plane, regular_fan};

use crate::algebra::{Echelon, Monomial, Product, Rational, Simplex, proportion};
use crate::bounds::Pair;
use crate::budget::{Budget, Work};

/// The monomials that no other of them divides.
pub fn minimal(mut monomials: Vec<Monomial>, budget: &Budget) -> Work<Vec<Monomial>> {
    monomials.sort();
    let mut kept: Vec<Monomial> = Vec::new();
    for monomial in monomials {
        budget.spend(1 + kept.len() / 16)?;
        if !kept.iter().any(|earlier| earlier.divides(&monomial)) {
            kept.push(monomial);
        }
    }
    Ok(kept)
}

/// Points that span the Newton polyhedron of an ideal, in the variables that `counts` accepts.
pub fn points<'a>(
    generators: impl IntoIterator<Item = &'a Product>,
    counts: impl Fn(usize) -> bool,
    budget: &Budget,
) -> Work<Vec<Monomial>> {
    let mut all = Vec::new();
    for generator in generators {
        let mut sums = vec![Monomial::ONE];
        for (factor, power) in generator.factors() {
            let own =
                minimal(factor.monomials().map(|term| term.part(&counts).power(*power)).collect(), budget)?;
            budget.spend(sums.len() * own.len() * (1 + factor.width() / 12))?;
            sums = minimal(
                sums.iter().flat_map(|sum| own.iter().map(|point| sum.times(point))).collect(),
                budget,
            )?;
        }
        all.extend(sums);
    }
    minimal(all, budget)
}

/// Where the ray along h + 1 enters a Newton polyhedron.
///
/// The threshold is min w.(h + 1) over w >= 0 with w.a >= 1 at every point a, and the multiplicity is one
/// more than the dimension of the set of best w. They are those of the ideal of the points.
#[derive(Debug, Clone)]
pub struct Entry {
    pub pair: Pair,
    /// One best w, as coprime integers, if they fit.
    pub normal: Option<Vec<u64>>,
    /// The points on the smallest face that the ray enters.
    pub face: Vec<Monomial>,
}

impl Entry {
    pub fn of(points: &[Monomial], weights: &[Rational], budget: &Budget) -> Work<Self> {
        if points.is_empty() || points.iter().any(Monomial::is_one) {
            let pair = if points.is_empty() { Pair::LEAST } else { Pair::Infinite };
            return Ok(Self { pair, normal: None, face: Vec::new() });
        }
        let used: Vec<usize> =
            (0..weights.len()).filter(|&k| points.iter().any(|point| point.exponent(k) > 0)).collect();
        budget.spend(used.len() * points.len() / 4)?;
        let row = |&k: &usize| points.iter().map(|point| point.exponent(k).into()).collect();
        let limits: Vec<Rational> = used.iter().map(|&k| weights[k].clone()).collect();
        let simplex = Simplex::solve(&used.iter().map(row).collect::<Vec<_>>(), &limits, budget)?;

        let threshold = simplex.value().clone();
        let mut prices = vec![Rational::ZERO; weights.len()];
        used.iter().zip(simplex.prices()).for_each(|(&k, price)| prices[k] = price.clone());
        let normal = proportion(&prices).map(|normal| normal.into_iter().map(i64::unsigned_abs).collect());

        let axes = used.iter().map(|&k| Monomial::power_of(k, 1));
        let tight = simplex.support(budget)?;
        let rows = points.iter().cloned().chain(axes).zip(&tight).filter(|(_, tight)| **tight);
        let rank =
            Echelon::of(rows.map(|(row, _)| used.iter().map(|&k| row.exponent(k).into()).collect()), budget)?
                .rank();
        let face =
            points.iter().zip(&tight).filter(|(_, tight)| **tight).map(|(point, _)| point.clone()).collect();
        Ok(Self { pair: Pair::Finite(threshold, used.len() - rank + 1), normal, face })
    }
}
