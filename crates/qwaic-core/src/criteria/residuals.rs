//! How far each setting lies from the fit, in a size that does not grow with the design.

use serde::{Deserialize, Serialize};

use crate::measurement::Measurement;

/// Every Pauli basis of six qubits has a residual of its own.
const MOST_RESIDUALS: usize = 729;

/// The deviance of each setting from the posterior mean, as a normal score.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Residuals {
    /// The consecutive settings that share a score. It is 1 up to 729 settings.
    pub pooled: usize,
    /// The name of the first setting behind each score.
    pub settings: Vec<String>,
    /// About standard normal if the fit is the true state, and lower for what was fitted. High is bad.
    pub scores: Vec<f64>,
}

impl Residuals {
    /// From each setting's deviance, and its mean under a state that is known.
    pub(super) fn new(measurement: &Measurement, deviances: &[f64], expected: &[f64]) -> Self {
        let pooled = deviances.len().div_ceil(MOST_RESIDUALS).max(1);
        let pools = deviances.chunks(pooled).zip(expected.chunks(pooled));
        let scores = pools.map(|(found, expected)| normal_score(found.iter().sum(), expected.iter().sum()));
        Self {
            pooled,
            settings: (0..deviances.len())
                .step_by(pooled)
                .map(|first| measurement.names(first, 0).0)
                .collect(),
            scores: scores.map(|score| (score * 100.0).round() / 100.0).collect(),
        }
    }
}

/// Wilson and Hilferty's normal score of a chi-squared variable with this mean.
fn normal_score(deviance: f64, expected: f64) -> f64 {
    let freedom = expected.max(1.0);
    let variance = 2.0 / (9.0 * freedom);
    ((deviance / freedom).cbrt() - 1.0 + variance) / variance.sqrt()
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

    use super::*;

    #[test]
    fn scores_match_the_chi_squared_tail() {
        for freedom in [1.0, 3.0, 63.0] {
            for score in [0.0, 1.0, 2.0, 3.0] {
                let deviance = ChiSquared::new(freedom).unwrap().inverse_cdf(Normal::standard().cdf(score));
                assert!((normal_score(deviance, freedom) - score).abs() < 0.06, "{freedom}, {score}");
            }
        }
    }
}
