//! Point estimates over all states, from a cautious one to the likeliest.

use rayon::prelude::*;

use super::starts::{Start, from_random};
use super::target::Observed;
use crate::Result;
use crate::criteria::deviance_from;
use crate::experiment::MAX_DIM;
use crate::measurement::{Measurement, Source};
use crate::model::{Hedged, LowRank};
use crate::state::{Hermitian, State};

/// Random starts for the pilot of a register that is too large for a dense one.
const THIN_STARTS: usize = 4;

/// A quick full-rank estimate near the posterior mean, from which models choose their coordinates.
#[derive(Debug, Clone)]
pub struct Pilot {
    /// The estimate.
    pub state: Hermitian,
    /// The measurement's own parameters.
    pub calibration: Vec<f64>,
    /// The deviance of the counts from it.
    pub deviance: f64,
    /// Their log likelihood.
    pub log_likelihood: f64,
}

impl Pilot {
    /// Finds the mode under a prior that keeps the state away from the boundary. Beyond [`MAX_DIM`] it is that
    /// of a pure state in white noise, and it cannot be sharpened.
    pub fn new(measurement: &Measurement) -> Result<Self> {
        let dim = measurement.dim();
        if dim > MAX_DIM {
            let start = |index| from_random(&LowRank::new(dim, 1), measurement, 0, index);
            let mut modes: Vec<Start> = (0..THIN_STARTS).into_par_iter().map(start).collect::<Result<_>>()?;
            modes.sort_by(|a, b| b.density.total_cmp(&a.density));
            return Ok(Self::at(modes.swap_remove(0), measurement));
        }
        Self::under(Hedged(dim as f64), measurement, &Hermitian::maximally_mixed(dim), 1.0)
    }

    /// Moves on to nearly the likeliest state. The prior then costs a deviance of at most about 1.
    pub fn sharpened(&self, measurement: &Measurement) -> Result<Self> {
        if measurement.dim() > MAX_DIM {
            return Ok(self.clone());
        }
        Self::under(Hedged(0.5 / measurement.dim() as f64), measurement, &self.state, 1.0)
    }

    /// Moves on from a sharpened estimate to the likeliest state, to about a hundredth of a nat.
    pub fn likeliest(&self, measurement: &Measurement) -> Result<Self> {
        let dim = measurement.dim() as f64;
        Self::under(Hedged(1e-4 / dim), measurement, &self.state, 0.01 / dim)
    }

    /// The state with its calibration.
    pub fn source(&self) -> Source<'_> {
        Source { state: &self.state, calibration: &self.calibration }
    }

    fn under(prior: Hedged, measurement: &Measurement, guess: &Hermitian, precision: f64) -> Result<Self> {
        Ok(Self::at(
            Start::settle(&prior, measurement, &State::Dense(guess.clone()), precision)?,
            measurement,
        ))
    }

    fn at(mut mode: Start, measurement: &Measurement) -> Self {
        let Observed { source, log_likelihood, .. } = mode.target.observe(&mode.parameters);
        let (deviance, calibration) = (deviance_from(measurement, source), source.calibration.to_vec());
        Self { deviance, calibration, log_likelihood, state: source.state.clone() }
    }
}
