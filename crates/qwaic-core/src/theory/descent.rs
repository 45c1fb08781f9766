//! One descent of a loss in a domain's coordinates.

use super::Domain;
use super::curvature::Loss;
use crate::posterior::{LogDensity, Target, climb};

/// The least loss seen and its values, unless the start has no finite loss.
pub(super) fn descend(domain: &mut dyn Domain, loss: &mut Loss, start: &[f64]) -> Option<(f64, Vec<f64>)> {
    loss(domain.values(start))?;
    let (coordinates, height) = climb(&mut Negated { domain, loss }, start, 1e-14, 200);
    Some((-height, domain.values(&coordinates).to_vec()))
}

/// A loss as a log likelihood under a flat prior.
struct Negated<'a, 'b> {
    domain: &'a mut dyn Domain,
    loss: &'a mut Loss<'b>,
}

impl Target for Negated<'_, '_> {
    fn evaluate(&mut self, coordinates: &[f64], gradient: &mut [f64]) -> LogDensity {
        let Some((value, slope)) = (self.loss)(self.domain.values(coordinates)) else {
            gradient.fill(0.0);
            return LogDensity { prior: 0.0, likelihood: f64::NEG_INFINITY };
        };
        gradient.iter_mut().zip(self.domain.pull_back(&slope)).for_each(|(to, from)| *to = -from);
        LogDensity { prior: 0.0, likelihood: -value }
    }

    fn scales(&self, coordinates: &[f64]) -> Vec<f64> {
        vec![1.0; coordinates.len()]
    }
}
