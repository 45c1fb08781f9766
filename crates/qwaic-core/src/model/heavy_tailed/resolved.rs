//! The heavy-tailed prior as a reweighting of the flat measure.
//!
//! Write the state as e F + f I. Its floor f = w / D lies below its least eigenvalue l, and the density of
//! the state, ln e and f is proportional to (1 - w) e^(D (D + 1)) det(state + (e - f) I)^-(2 D + 1).
//! The parameters are the logit of f / l, and ln e.

use libm::lgamma;

use crate::model::laws::{logistic, uniform_share};
use crate::model::spectral::Reweighting;

#[derive(Debug, Clone)]
pub(super) struct Resolved {
    log_normalizer: f64,
    start: [f64; 2],
    least: f64,
    dim: f64,
}

impl Resolved {
    /// Starts at the likeliest parameters, on a grid, for this spectrum.
    pub(super) fn new(spectrum: &[f64]) -> Self {
        let (dim, spectrum): (f64, Vec<f64>) =
            (spectrum.len() as f64, spectrum.iter().map(|value| value.max(1e-18)).collect());
        let gammas =
            (0..spectrum.len()).map(|j| dim - j as f64).map(|m| lgamma(dim + 1.0 + m) - lgamma(1.0 + m));
        let log_normalizer = gammas.sum::<f64>() - lgamma(dim * dim) + dim.ln();
        let mut law = Self { log_normalizer, start: [0.0; 2], least: spectrum[spectrum.len() - 1], dim };

        let (mut slopes, mut best) = (spectrum.clone(), f64::NEG_INFINITY);
        for (share, scale) in (-4..24).flat_map(|share| (0..70).map(move |scale| (share, scale))) {
            let own = [f64::from(share), -0.5 * f64::from(scale)];
            let density = law.log_ratio(&spectrum, &own, &mut slopes, &mut [0.0; 2]);
            if density > best {
                (best, law.start) = (density, own);
            }
        }
        law
    }

    /// How far the floor is free to move, which is about its distance from the least eigenvalue.
    pub(super) fn room(&self) -> f64 {
        self.least * logistic(-self.start[0].max(0.0))
    }
}

impl Reweighting for Resolved {
    fn own(&self) -> Vec<(f64, f64)> {
        vec![(self.start[0], 1.0), (self.start[1], 1.5 / self.dim)]
    }

    fn log_ratio(&self, spectrum: &[f64], own: &[f64], slopes: &mut [f64], gradient: &mut [f64]) -> f64 {
        let (dim, last) = (self.dim, spectrum.len() - 1);
        let (least, share, scale) = (spectrum[last], logistic(own[0]), own[1].exp());
        let (gap, (logit_density, logit_slope)) = (least * logistic(-own[0]), uniform_share(own[0]));
        let (mut ratio, mut signal) = (self.log_normalizer + dim * (dim + 1.0) * own[1], 0.0);
        for (slope, value) in slopes.iter_mut().zip(spectrum) {
            let above = value - least + gap;
            ratio -= (2.0 * dim + 1.0) * (above + scale).ln();
            *slope = -(2.0 * dim + 1.0) / (above + scale);
            signal += above;
        }
        let along_identity: f64 = slopes.iter().sum();
        let along_floor = -along_identity - dim / signal;
        slopes[last] += along_floor * share + 1.0 / least;
        gradient[0] = along_floor * share * gap + logit_slope;
        gradient[1] = dim * (dim + 1.0) + along_identity * scale;
        ratio + signal.ln() + least.ln() + logit_density
    }
}
