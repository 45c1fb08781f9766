//! Scalings that leave an ideal unchanged, and so leave fewer points to examine.

use super::moves::{Child, Step};
use crate::algebra::{Echelon, Polynomial, Rational, proportion};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::{Change, Rule};
use crate::region::Kind;

/// A basis of the weights on `free` that make every bracket and every unit homogeneous.
fn gradings(node: &Node, free: &[usize], budget: &Budget) -> Work<Vec<Vec<i64>>> {
    let mut echelon = Echelon::default();
    for bracket in node.brackets().into_iter().chain(&node.region.units) {
        for pair in bracket.terms().windows(2) {
            let gap =
                |&k: &usize| Rational::from(pair[0].0.exponent(k)) - Rational::from(pair[1].0.exponent(k));
            if echelon.rank() < free.len() {
                echelon.insert(free.iter().map(gap).collect(), budget)?;
            }
        }
    }
    Ok(echelon.kernel(free.len()).iter().filter_map(|weights| proportion(weights)).collect())
}

/// Pins down a coordinate that a scaling can carry to 0, or to 1 or -1.
pub fn reduce(node: &Node, budget: &Budget) -> Work<Option<Step>> {
    if node.is_local() || node.has_remainder() {
        return Ok(None);
    }
    let (region, used) = (&node.region, node.variables());
    let of_kind = |kind: Kind| (0..region.width()).filter(move |&k| region.kinds[k] == kind);
    let in_play = |k: &usize| used.contains(k) || region.constrains(*k);

    // Each orbit has a point with the shrinking coordinates at zero as its limit, and a limit is the worst.
    let loose = of_kind(Kind::Real).filter(|&k| !region.constrains(k));
    let free: Vec<usize> = of_kind(Kind::Zero).chain(loose).filter(in_play).collect();
    for weights in gradings(node, &free, budget)? {
        let moved = || free.iter().zip(&weights).filter(|&(&k, &weight)| weight != 0 && !region.is_zero(k));
        if moved().count() > 0 && (moved().all(|own| *own.1 > 0) || moved().all(|own| *own.1 < 0)) {
            let mut child = Child::new(moved().map(|(&k, _)| Change::Keep(k)).collect(), node.clone());
            moved().for_each(|(&k, _)| child.node.region.set(k, Kind::Zero));
            return Ok(Some(Step::cover(Rule::Grading, vec![child])));
        }
    }

    let free: Vec<usize> =
        [Kind::Zero, Kind::Real, Kind::NonZero].into_iter().flat_map(of_kind).filter(in_play).collect();
    let gradings = gradings(node, &free, budget)?;
    let scaled = gradings.iter().flat_map(|weights| free.iter().zip(weights));
    let scaled = scaled.filter(|&(&k, &weight)| weight != 0 && region.kinds[k] == Kind::NonZero);
    let Some((&variable, weight)) = scaled.min_by_key(|(_, weight)| *weight % 2 == 0) else {
        return Ok(None);
    };
    let signs = if weight % 2 == 0 { &[1, -1][..] } else { &[1] };
    let child = |&sign: &i8| {
        let value = Polynomial::from(Rational::from(sign));
        let pinned = node.rewrite(|factor| factor.substitute(variable, &value, budget))?;
        Ok(Child::new(vec![Change::Put(variable, value)], pinned))
    };
    Ok(Some(Step::cover(Rule::Grading, signs.iter().map(child).collect::<Work<_>>()?)))
}
