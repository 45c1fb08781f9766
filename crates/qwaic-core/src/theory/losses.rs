//! The two distances from a true state to a model, with their gradients in the model's values.

use super::{Outcomes, StateMap};
use crate::state::{Eigen, Hermitian, MatrixDerivative};

/// A probability or an eigenvalue below this is rounding error.
pub(super) const NEGLIGIBLE: f64 = 1e-14;

/// A value and its gradient, unless they are not finite.
pub(super) type Slope = Option<(f64, Vec<f64>)>;

pub(super) fn if_finite(value: f64, gradient: &[f64]) -> Slope {
    (value + gradient.iter().sum::<f64>()).is_finite().then(|| (value, gradient.to_vec()))
}

/// A true state under a measurement.
pub(super) struct Losses<'a> {
    outcomes: &'a Outcomes,
    pub(super) state: &'a Hermitian,
    pub(super) probabilities: Vec<f64>,
    entropy: f64,
}

impl<'a> Losses<'a> {
    pub(super) fn new(outcomes: &'a Outcomes, state: &'a Hermitian) -> crate::Result<Self> {
        let mut probabilities = outcomes.probabilities_of(state);
        probabilities.iter_mut().filter(|q| **q < NEGLIGIBLE).for_each(|q| *q = 0.0);
        let entropy = -state.dot(&state.eigen()?.log());
        Ok(Self { outcomes, state, probabilities, entropy })
    }

    /// The Kullback-Leibler divergence of the outcomes.
    pub(super) fn divergence(&self, model: &mut dyn StateMap, values: &[f64]) -> Slope {
        let weights = self.outcomes.weights(model.state(values)?);
        let pairs = self.probabilities.iter().zip(self.outcomes.probabilities(&weights));
        // Both add up to 1, so p - q may be added to each term. None is then negative, and none cancels.
        let term = |(&q, p): (&f64, f64)| match (p - q) / q {
            _ if q == 0.0 => p.max(0.0),
            _ if p < 0.1 * NEGLIGIBLE => f64::INFINITY,
            excess => q * (excess - excess.ln_1p()),
        };
        let value = pairs.map(term).sum();
        if_finite(value, model.pull_back(&self.outcomes.slope(&self.probabilities, &weights)))
    }

    /// Tr rho (log rho - log sigma).
    pub(super) fn relative_entropy(&self, model: &mut dyn StateMap, values: &[f64]) -> Slope {
        let mut eigen = model.state(values)?.eigen().ok()?;
        if self.state.dot(&eigen.map(|value| f64::from(value < NEGLIGIBLE))) > 100.0 * NEGLIGIBLE {
            return None;
        }
        eigen.values.iter_mut().for_each(|value| *value = value.max(NEGLIGIBLE));
        let value = -self.state.dot(&eigen.log()) - self.entropy;
        if_finite(value, model.pull_back(&self.entropy_slope(&eigen)))
    }

    /// The gradient of -Tr rho log sigma in sigma.
    pub(super) fn entropy_slope(&self, sigma: &Eigen) -> Hermitian {
        let mut slope = MatrixDerivative::of_log(sigma).along(self.state);
        slope.scale(-1.0);
        slope
    }
}
