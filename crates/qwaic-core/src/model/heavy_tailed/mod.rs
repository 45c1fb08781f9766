//! The heavy-tailed prior: (1 - w) F / Tr F + w I / D, with w uniform and F a complex matrix-F, whose
//! density is proportional to det(I + F)^-(2 D + 1).
//!
//! F's eigenvalues fall off as a power of their place, so a few may stand far above the rest. The prior
//! has two sets of coordinates. Where the small eigenvalues are lost in the noise, those of [`Cascade`]
//! make the prior round. Where all are known well, those of [`Resolved`] make the likelihood round.

mod cascade;
mod columns;
mod resolved;
mod unitary;

use self::cascade::Cascade;
use self::resolved::Resolved;
use super::bartlett::Bartlett;
use super::low_rank::eigenvalue_spread;
use super::spectral::Spectral;
use super::{Family, Model};
use crate::Result;
use crate::state::Hermitian;

/// The room for the white floor, in standard errors of an eigenvalue, beyond which it is a thin ridge
/// in the cascade's coordinates.
const RIDGE: f64 = 0.1;
/// An eigenvalue is resolved if it is this many times the noise above the least.
const RESOLVED: f64 = 4.0;
/// One that a gap parts from the bulk needs only this many times the spread, as the pilot shrinks it.
const VISIBLE: f64 = 0.33;
/// Neighbours in the bulk of equal eigenvalues differ by less than this factor.
const GAP: f64 = 1.6;

#[derive(Debug, Clone)]
pub(super) struct HeavyTailed {
    dim: usize,
}

impl HeavyTailed {
    pub(super) fn new(dim: usize) -> Self {
        Self { dim }
    }
}

impl Family for HeavyTailed {
    fn name(&self) -> String {
        "heavy-tailed".into()
    }

    fn rank(&self) -> usize {
        self.dim
    }

    fn has_many_modes(&self) -> bool {
        false
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        let (eigen, dim) = (pilot.eigen()?, self.dim);
        let least = eigen.values[dim - 1].max(1e-15);
        let above = |level: f64| eigen.values.iter().take_while(|&&value| value > level).count();
        let spread = eigenvalue_spread(dim, shots);
        let noise = spread.min(least);
        let mut head = above(least + RESOLVED * noise);
        if 2 * head < dim {
            // Most eigenvalues are equal within the noise, so F's scale is small and unknown, and a
            // funnel in the other coordinates. The top of that bulk must stay out of the head.
            let has_gap = |&count: &usize| eigen.values[count - 1] > GAP * eigen.values[count];
            let visible = head.min(above(least + VISIBLE * spread));
            head = (1..=visible).rfind(has_gap).unwrap_or(0).max(above(least + RESOLVED * spread));
        } else {
            let resolved = Resolved::new(&eigen.values);
            if resolved.room() * shots.sqrt() > RIDGE {
                return Ok(Box::new(Spectral::new(Bartlett::ginibre(&eigen, dim, shots)?, resolved, dim)));
            }
        }
        // The rest of the head may be the pilot's own noise.
        let seen = 0.25 * head.max(1) as f64 + 0.75 * above(least + spread).clamp(1, head.max(1)) as f64;
        Ok(Box::new(Cascade::new(&eigen, shots, head.max(1), noise).rough_for(seen)))
    }

    fn is_universal(&self) -> bool {
        true
    }
}
