//! A unitarily invariant prior, as a Bartlett factor reweighted by a function of the spectrum.

use super::Model;
use super::bartlett::Bartlett;
use crate::simd::dot;
use crate::state::Hermitian;

/// The logarithm of the ratio of two densities on states. It may have parameters of its own.
pub(super) trait Reweighting: Clone + Send + Sync + 'static {
    /// A start and a scale for each of its parameters.
    fn own(&self) -> Vec<(f64, f64)> {
        Vec::new()
    }

    /// The value at a spectrum of unit sum, largest first. `slopes` and `gradient` are set to its
    /// gradient in the spectrum and in `own`.
    fn log_ratio(&self, spectrum: &[f64], own: &[f64], slopes: &mut [f64], gradient: &mut [f64]) -> f64;
}

/// The parameters are those of the factor and then those of the reweighting.
#[derive(Debug, Clone)]
pub(super) struct Spectral<R> {
    factor: Bartlett,
    reweighting: R,
    split: usize,
    state: Hermitian,
}

impl<R: Reweighting> Spectral<R> {
    pub(super) fn new(factor: Bartlett, reweighting: R, dim: usize) -> Self {
        Self { split: factor.start().len(), factor, reweighting, state: Hermitian::zeros(dim) }
    }
}

impl<R: Reweighting> Model for Spectral<R> {
    fn start(&self) -> Vec<f64> {
        self.factor.start().into_iter().chain(self.reweighting.own().into_iter().map(|own| own.0)).collect()
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        let own = self.reweighting.own().into_iter().map(|own| own.1);
        self.factor.scales(&parameters[..self.split]).into_iter().chain(own).collect()
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        self.factor.state(&parameters[..self.split], state);
        self.state.packed_mut().copy_from_slice(state.packed());
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let (trace, (factor, own)) = (self.state.trace(), parameters.split_at(self.split));
        let Some(mut eigen) = trace.is_normal().then(|| self.state.eigen().ok()).flatten() else {
            return f64::NEG_INFINITY;
        };
        let spectrum: Vec<f64> = eigen.values.iter().map(|value| (value / trace).max(1e-18)).collect();
        let ratio =
            self.reweighting.log_ratio(&spectrum, own, &mut eigen.values, &mut gradient[self.split..]);
        let along_trace = dot(&eigen.values, &spectrum);
        slope.add_scaled(1.0 / trace, &eigen.map(|slope| slope - along_trace));
        ratio + self.factor.pull_back(factor, slope, &mut gradient[..self.split])
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
