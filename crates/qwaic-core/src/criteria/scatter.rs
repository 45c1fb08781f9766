//! Scatter beyond shot noise: how far the counts lie from every state.
//!
//! The dispersion is the deviance of the likeliest state, over its mean in counts simulated from that
//! state. The degrees of freedom would be a biased divisor, as positivity holds the fit back.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, FisherSnedecor, Normal, StudentsT};

use super::goodness::{LEAST_FREEDOM, is_saturated};
use crate::Result;
use crate::measurement::Measurement;
use crate::posterior::Pilot;
use crate::random::{Purpose, stream};

/// Simulated degrees of freedom in all, which sets the number of replicates within these bounds.
const SIMULATED_FREEDOM: usize = 600;
const REPLICATES: (usize, usize) = (2, 24);
/// Intervals widen when shot noise alone would scatter the counts this far less often than this.
const LEVEL: f64 = 0.05;

/// How far the counts scatter, in units of shot noise.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scatter {
    /// The deviance of the likeliest state.
    pub deviance: f64,
    /// Its mean under shot noise alone.
    pub expected_deviance: f64,
    /// The probability of a larger deviance under shot noise alone.
    pub p_value: f64,
    /// What the counts were divided by: the ratio of the two deviances, or 1 if chance explains it.
    pub dispersion: f64,
    /// The factor by which that widens a debiased interval, Student's quantile included.
    pub widening: f64,
}

impl Scatter {
    /// Measures it about a sharpened estimate, if the design has degrees of freedom to spare.
    pub fn new(measurement: &Measurement, likeliest: &Pilot, seed: u64) -> Result<Option<Self>> {
        if is_saturated(measurement) {
            return Ok(None);
        }
        let cells = measurement.cells();
        let spare = cells.counts().len().saturating_sub(cells.settings().len() + measurement.dim().pow(2));
        let replicates = SIMULATED_FREEDOM.div_ceil(spare + 1).clamp(REPLICATES.0, REPLICATES.1);
        let deviance = |index: usize| {
            let replicate =
                measurement.replicate(likeliest.source(), &mut stream(seed, Purpose::Scatter, index));
            Ok(likeliest.sharpened(&replicate)?.deviance)
        };
        let deviances: Vec<f64> = (0..replicates).into_par_iter().map(deviance).collect::<Result<_>>()?;
        let (deviance, expected) = (likeliest.deviance, deviances.iter().sum::<f64>() / replicates as f64);
        let law = FisherSnedecor::new(expected, expected * replicates as f64);
        let Some(law) = law.ok().filter(|_| expected >= LEAST_FREEDOM) else { return Ok(None) };
        let p_value = law.sf(deviance / expected);
        let dispersion = if p_value < LEVEL { deviance / expected } else { 1.0 };
        let mut scatter = Self { deviance, expected_deviance: expected, p_value, dispersion, widening: 1.0 };
        scatter.widening = dispersion.sqrt() * scatter.error_law().quantile / ErrorLaw::normal().quantile;
        Ok(Some(scatter))
    }

    /// The law of an estimate's error over its sd.
    pub fn error_law(&self) -> ErrorLaw {
        match StudentsT::new(0.0, 1.0, self.expected_deviance.min(1e4)) {
            Ok(law) if self.dispersion > 1.0 => {
                ErrorLaw { quantile: law.inverse_cdf(0.975), student: Some(law) }
            }
            _ => ErrorLaw::normal(),
        }
    }
}

/// The normal law, or Student's where the variance was itself measured.
#[derive(Debug, Clone, Copy)]
pub struct ErrorLaw {
    /// The half width of a 95% interval.
    pub quantile: f64,
    student: Option<StudentsT>,
}

impl ErrorLaw {
    /// For shot noise alone.
    pub fn normal() -> Self {
        Self { quantile: Normal::standard().inverse_cdf(0.975), student: None }
    }

    /// The probability of an error below this many sd.
    pub fn below(&self, score: f64) -> f64 {
        self.student.map_or_else(|| Normal::standard().cdf(score), |law| law.cdf(score))
    }
}
