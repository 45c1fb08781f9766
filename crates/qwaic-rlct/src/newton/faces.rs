//! The compact faces of a Newton polyhedron, by the double description method.

use std::collections::BTreeSet;

use crate::algebra::{Monomial, gcd};
use crate::budget::{Budget, Exhausted, Work};

/// A set of constraints: one bit for each point, then one for each axis.
type Set = u128;

/// A compact face.
#[derive(Debug)]
pub struct Face {
    /// Weights, positive on every variable that occurs, that are least on this face alone.
    pub normal: Vec<u64>,
    pub points: Vec<Monomial>,
}

/// An extreme ray of the cone of (w, level) with w >= 0 and w.a >= level at every point a.
#[derive(Debug, Clone)]
pub struct Facet {
    pub normal: Vec<i64>,
    level: i64,
    tight: Set,
}

impl Facet {
    fn excess(&self, point: &Monomial) -> Option<i64> {
        let step = |sum: i64, (k, exponent): (usize, u64)| {
            sum.checked_add(self.normal[k].checked_mul(exponent.try_into().ok()?)?)
        };
        point.powers().try_fold(self.level.checked_neg()?, step)
    }

    /// The ray between two that lie on opposite sides of a constraint, by these amounts.
    fn between(&self, above: i64, other: &Self, below: i64) -> Option<Self> {
        let mix = |own: i64, theirs: i64| theirs.checked_mul(above)?.checked_sub(own.checked_mul(below)?);
        let normal: Vec<i64> =
            self.normal.iter().zip(&other.normal).map(|(&a, &b)| mix(a, b)).collect::<Option<_>>()?;
        let level = mix(self.level, other.level)?;
        let unit =
            normal.iter().fold(level.unsigned_abs(), |so_far, entry| gcd(so_far, entry.unsigned_abs()));
        let unit = i64::try_from(unit).ok()?;
        Some(Self {
            normal: normal.iter().map(|entry| entry / unit).collect(),
            level: level / unit,
            tight: self.tight & other.tight,
        })
    }
}

/// The facets of the polyhedron of some points in the variables `axes`.
pub fn facets(points: &[Monomial], axes: &[usize], width: usize, budget: &Budget) -> Work<Vec<Facet>> {
    if points.is_empty() || points.len() + axes.len() > Set::BITS as usize {
        return Err(Exhausted);
    }
    let axis_bit = |index: usize| -> Set { 1 << (points.len() + index) };
    let all_axes = (0..axes.len()).fold(0, |set, index| set | axis_bit(index));
    let mut rays = vec![Facet { normal: vec![0; width], level: -1, tight: all_axes }];
    for (index, &axis) in axes.iter().enumerate() {
        let normal = (0..width).map(|k| i64::from(k == axis)).collect();
        rays.push(Facet {
            normal,
            level: points[0].exponent(axis) as i64,
            tight: (all_axes ^ axis_bit(index)) | 1,
        });
    }
    for (index, point) in points.iter().enumerate().skip(1) {
        let excess: Vec<i64> =
            rays.iter().map(|ray| ray.excess(point)).collect::<Option<_>>().ok_or(Exhausted)?;
        let mut next = Vec::new();
        for (ray, &above) in rays.iter().zip(&excess).filter(|(_, above)| **above >= 0) {
            next.push(Facet { tight: ray.tight | Set::from(above == 0) << index, ..ray.clone() });
            budget.spend(1 + rays.len() / 32)?;
            for (other, &below) in rays.iter().zip(&excess).filter(|(_, below)| above > 0 && **below < 0) {
                let shared = ray.tight & other.tight;
                if shared.count_ones() as usize + 1 < axes.len() {
                    continue;
                }
                budget.spend(1 + rays.len() / 32)?;
                if rays.iter().filter(|third| third.tight & shared == shared).count() == 2 {
                    let new = ray.between(above, other, below).ok_or(Exhausted)?;
                    next.push(Facet { tight: new.tight | 1 << index, ..new });
                }
            }
        }
        rays = next;
    }
    rays.retain(|ray| ray.tight & !all_axes != 0);
    Ok(rays)
}

/// The compact faces of every dimension, those with few points first.
pub fn compact_faces(points: &[Monomial], axes: &[usize], width: usize, budget: &Budget) -> Work<Vec<Face>> {
    let facets = facets(points, axes, width, budget)?;
    let on_points = Set::MAX >> (Set::BITS as usize - points.len());
    let mut sets: BTreeSet<Set> = BTreeSet::new();
    for facet in &facets {
        budget.spend(1 + sets.len())?;
        let own = facet.tight & on_points;
        let cuts: Vec<Set> = sets.iter().map(|set| set & own).filter(|&cut| cut != 0).collect();
        sets.extend(cuts.into_iter().chain([own]));
    }
    let mut faces = Vec::new();
    for set in sets {
        budget.spend(2 + facets.len() / 4)?;
        let mut normal = vec![0_u64; width];
        for facet in facets.iter().filter(|facet| facet.tight & set == set) {
            for (sum, entry) in normal.iter_mut().zip(&facet.normal) {
                *sum = sum.checked_add(entry.unsigned_abs()).ok_or(Exhausted)?;
            }
        }
        if axes.iter().all(|&axis| normal[axis] > 0) {
            let on_face = points.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1);
            faces.push(Face { normal, points: on_face.map(|(_, point)| point.clone()).collect() });
        }
    }
    faces.sort_by_key(|face| face.points.len());
    Ok(faces)
}
