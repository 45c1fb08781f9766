//! The likelihood of counts that are all multiplied by one factor.

use std::sync::Arc;

use super::likelihood::Likelihood;
use super::{Cells, Map, Scratch, Slope, Source};

/// A likelihood raised to a power. It keeps the real counts, from which rates are profiled.
pub(super) struct Scaled {
    pub(super) inner: Arc<dyn Likelihood>,
    pub(super) cells: Cells,
    pub(super) factor: f64,
}

impl Likelihood for Scaled {
    fn probabilities(&self, source: Source, _: &Cells, values: &mut [f64], scratch: &mut Scratch) {
        self.inner.probabilities(source, &self.cells, values, scratch);
    }

    fn occupied_probabilities(
        &self,
        source: Source,
        _: &Cells,
        occupied: &[usize],
        values: &mut [f64],
        scratch: &mut Scratch,
    ) {
        self.inner.occupied_probabilities(source, &self.cells, occupied, values, scratch);
    }

    fn evaluate(&self, source: Source, _: &Cells, mut slope: Option<Slope>, scratch: &mut Scratch) -> f64 {
        let value = self.inner.evaluate(source, &self.cells, slope.as_mut().map(Slope::reborrow), scratch);
        slope.into_iter().for_each(|slope| slope.scale(self.factor));
        self.factor * value
    }

    fn slope(&self, source: Source, _: &Cells, mut slope: Slope, scratch: &mut Scratch) {
        self.inner.slope(source, &self.cells, slope.reborrow(), scratch);
        slope.scale(self.factor);
    }

    fn recounted(&self, cells: &Cells) -> Arc<dyn Likelihood> {
        self.inner.recounted(cells)
    }

    fn linearized(&self, state: &crate::state::Hermitian, _: &Cells) -> Option<Map> {
        self.inner.linearized(state, &self.cells)
    }

    fn calibration(&self) -> Vec<(f64, f64)> {
        self.inner.calibration()
    }

    fn calibration_prior(&self, calibration: &[f64], gradient: &mut [f64]) -> f64 {
        self.inner.calibration_prior(calibration, gradient)
    }

    fn calibration_variance(&self, state: &crate::state::Hermitian, weights: &[f64]) -> f64 {
        self.inner.calibration_variance(state, weights)
    }
}
