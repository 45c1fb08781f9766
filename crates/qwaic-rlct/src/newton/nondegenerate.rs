//! Ideals that a toric map resolves, which their compact faces reveal.

use super::faces::{Face, compact_faces};
use super::{Entry, points};
use crate::algebra::{Polynomial, Product, Rational};
use crate::bounds::{Bounds, Pair};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::{Reason, Rule};
use crate::region::Region;
use crate::zeros::{have_no_common_zero, never_vanishes, vanishes_on_torus};

/// The pair at a single point, if the ideal is nondegenerate or has one generator with smooth faces.
pub fn by_faces(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let region = &node.region;
    let points = points(&node.generators, |k| region.is_zero(k), budget)?;
    let entry = Entry::of(&points, &region.weights, budget)?;
    if entry.pair == Pair::Infinite {
        return Ok(None);
    }
    let axes: Vec<usize> = node.variables().into_iter().filter(|&k| region.is_zero(k)).collect();
    let torus = region.torus();
    let (mut bounds, mut rule) = (Bounds::exactly(entry.pair.clone()), Rule::Nondegenerate);
    for face in compact_faces(&points, &axes, region.width(), budget)? {
        budget.spend(node.size())?;
        let [generator] = &node.generators[..] else {
            if !have_no_common_zero(&face_ideal(node, &face, &torus, budget)?, &torus, budget) {
                return Ok(None);
            }
            continue;
        };
        let Some(sheets) = smooth_sheets(generator, &face, &torus, budget) else { return Ok(None) };
        // The divisors that attain the Newton value all meet over the faces inside the one that the ray enters.
        let meets_them = face.points.iter().all(|point| entry.face.contains(point));
        for (form, power) in sheets {
            let sheet = Pair::Finite(Rational::ONE / Rational::from(power), 1);
            let pair = if meets_them { sheet.of_product(&entry.pair) } else { sheet };
            if pair < bounds.upper && vanishes_on_torus(&form, &torus, budget) {
                bounds.upper = pair.clone();
            }
            (bounds.lower, rule) = (bounds.lower.min(pair), Rule::SmoothFaces);
        }
    }
    Ok(Some(Reason::new(rule, bounds).with_normal(entry.normal)))
}

/// A remainder vanishes at the point, so its terms drop out of the face.
fn face_form(factor: &Polynomial, face: &Face, torus: &Region) -> Polynomial {
    torus.restrict(&factor.initial_form(&face.normal))
}

/// Polynomials with the same zeros as the parts of the generators that lie on a face.
fn face_ideal(node: &Node, face: &Face, torus: &Region, budget: &Budget) -> Work<Vec<Polynomial>> {
    let level = face.points[0].weighted_degree(&face.normal);
    let mut forms = Vec::new();
    for generator in node.generators.iter().filter(|generator| generator.order(&face.normal) == level) {
        let mut factors = generator.bases().map(|factor| face_form(factor, face, torus));
        forms.push(factors.try_fold(Polynomial::one(), |so_far, form| so_far.times(&form, budget))?);
    }
    Ok(forms)
}

/// The factors that may vanish over a face, with their powers, if their zeros are smooth and disjoint.
fn smooth_sheets(
    generator: &Product,
    face: &Face,
    torus: &Region,
    budget: &Budget,
) -> Option<Vec<(Polynomial, u64)>> {
    let mut sheets: Vec<(Polynomial, u64)> = Vec::new();
    for (factor, power) in generator.factors() {
        let form = face_form(factor, face, torus);
        if never_vanishes(&form, torus, budget) {
            continue;
        }
        let slopes =
            form.variables().into_iter().filter(|&k| torus.is_coordinate(k)).map(|k| form.derivative(k));
        let singular: Vec<Polynomial> = slopes.chain([form.clone()]).collect();
        let apart = |(other, _): &(Polynomial, u64)| {
            have_no_common_zero(&[other.clone(), form.clone()], torus, budget)
        };
        if !have_no_common_zero(&singular, torus, budget) || !sheets.iter().all(apart) {
            return None;
        }
        sheets.push((form, *power));
    }
    Some(sheets)
}
