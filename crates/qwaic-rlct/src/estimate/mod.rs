//! The threshold from the scaling of volumes. Nothing here is proved, and nothing uses the search.

mod heights;
mod levels;
mod sheet;
mod walk;

use std::ops::RangeInclusive;

use qwaic_core::random::{Purpose, stream};
use qwaic_core::{Error, Result};
use rayon::prelude::*;

use crate::problem::{Problem, Target};

/// Independent runs, whose scatter gives the Monte Carlo error.
const RUNS: usize = 8;
/// Fewer levels than this leave no slope worth reporting.
const FEWEST_LEVELS: usize = 8;

/// The logarithm of a function at one point.
#[derive(Debug, Clone, Copy)]
pub struct Height {
    /// The logarithm. It is infinite, or not a number, where the function is undefined.
    pub log: f64,
    /// The logarithm of a bound on the function that allows for rounding.
    pub log_with_rounding: f64,
}

impl Height {
    /// That of a value with a bound on its rounding error.
    pub fn of(value: f64, error: f64) -> Self {
        Self {
            log: value.abs().ln(),
            log_with_rounding: (value.abs() + error + f64::MIN_POSITIVE / f64::EPSILON).ln(),
        }
    }
}

/// A function that vanishes at the origin, with the measure prod |x_k|^(weight_k - 1) dx.
pub trait Landscape: Sync {
    /// One weight for each coordinate.
    fn weights(&self) -> &[f64];
    /// Roughly, the arithmetic operations in one evaluation.
    fn cost(&self) -> usize;
    /// The function, with any working memory of its own.
    fn evaluator(&self) -> Box<dyn Evaluator + '_>;
}

/// A function of a point.
pub trait Evaluator {
    /// Its height.
    fn height(&mut self, point: &[f64]) -> Height;
    /// Sums inside it that may cancel, each as its value and the total size of its terms.
    fn sums(&mut self, _point: &[f64]) -> &[[f64; 2]] {
        &[]
    }
}

/// An estimate of a threshold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub mean: f64,
    /// Its standard error: Monte Carlo error, the drift of the slope, and any doubt about the multiplicity.
    pub sd: f64,
    /// The Monte Carlo part alone.
    pub mcse: f64,
}

/// Fits log V = lambda log eps + (m - 1) log log(1/eps) + c to the deeper half of the levels.
///
/// `multiplicities` are the values of m that are possible.
pub fn estimate(
    landscape: &dyn Landscape,
    multiplicities: RangeInclusive<usize>,
    seed: u64,
) -> Result<Estimate> {
    let run = |index| levels::descend(landscape, stream(seed, Purpose::Volume, index));
    let runs: Vec<Vec<levels::Level>> = (0..RUNS).into_par_iter().map(run).collect();
    if runs.iter().any(|levels| levels.len() <= FEWEST_LEVELS) {
        return Err(Error::Numerical(
            "the function is undefined, constant or lost in rounding near the point, so its volumes cannot be followed".into(),
        ));
    }
    // The slope between two shares of the depth, and its error. A ratio of sums gives a stuck run no weight.
    let slopes = |from: f64, to: f64, multiplicity: f64| -> (f64, f64) {
        let drops = |levels: &Vec<levels::Level>| {
            let [high, low] = [from, to].map(|share| levels[(share * (levels.len() - 1) as f64) as usize]);
            let logs =
                ((levels[0].log_height - low.log_height) / (levels[0].log_height - high.log_height)).ln();
            (high.log_volume - low.log_volume + (multiplicity - 1.0) * logs, high.log_height - low.log_height)
        };
        let (volumes, heights): (Vec<f64>, Vec<f64>) = runs.iter().map(drops).unzip();
        let total: f64 = heights.iter().sum();
        let slope = volumes.iter().sum::<f64>() / total;
        let scatter: f64 =
            volumes.iter().zip(&heights).map(|(volume, height)| (volume - slope * height).powi(2)).sum();
        (slope, (scatter * RUNS as f64 / (RUNS - 1) as f64).sqrt() / total)
    };
    let (least, most) = (*multiplicities.start() as f64, *multiplicities.end() as f64);
    // High multiplicities are rare, so the guess stays near the least and the error covers the rest.
    let guess = (least + 0.5).min(most);
    let (mean, mcse) = slopes(0.5, 1.0, guess);
    let doubt = slopes(0.5, 1.0, (guess + 1.0).min(most)).0 - slopes(0.5, 1.0, least).0;
    let drift = mean - slopes(0.25, 0.5, guess).0;
    let sd = (mcse.powi(2) + drift.powi(2) + (doubt / 2.0).powi(2)).sqrt();
    if mean > 0.0 && sd.is_finite() {
        Ok(Estimate { mean, sd, mcse })
    } else {
        Err(Error::Numerical("the volumes near the point follow no power law".into()))
    }
}

impl Problem {
    /// Estimates the threshold of a function that vanishes at the point. See [`estimate`].
    pub fn estimate(
        &self,
        target: &Target,
        multiplicities: RangeInclusive<usize>,
        seed: u64,
    ) -> Result<Estimate> {
        let as_written = heights::AsWritten::of(self, target);
        let depth = |form: &dyn Landscape| levels::descend(form, stream(seed, Purpose::Volume, RUNS)).len();
        // Expansion removes cancellation at the point, but adds it where a sum inside another is small.
        match heights::Expanded::of(self, target) {
            Some(expanded) if !as_written.has_nested_sums() || depth(&expanded) > depth(&as_written) => {
                estimate(&expanded, multiplicities, seed)
            }
            _ => estimate(&as_written, multiplicities, seed),
        }
    }
}
