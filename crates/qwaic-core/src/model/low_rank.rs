//! A state of low rank in white noise: (1 - w) A A* / Tr + w I / D, with A Gaussian and w uniform.

use super::bartlett::Bartlett;
use super::laws::{logistic, logit, uniform_share};
use super::{Family, Model, ThinModel};
use crate::Result;
use crate::state::{Eigen, Hermitian, Thin};

/// The least share of white noise, and of the rest, in a start.
const LEAST_SHARE: f64 = 1e-12;

/// In spreads, the least eigenvalue of a likeliest state that noise does not reach, and the least gap below it.
const CLEAR: (f64, f64) = (1.3, 0.3);

/// The spread that Pauli shots give equal eigenvalues, which is less in a nearly pure state.
pub(super) fn eigenvalue_spread(dim: usize, shots: f64) -> f64 {
    ((dim as f64).powf(1.3) / shots.max(1.0)).sqrt()
}

/// The eigenvalues of a likeliest state that stand clear of the noise, from one to as many as a thin state has.
/// The count never parts close ones, which would leave the posterior a choice among them.
pub fn visible_rank(likeliest: &Hermitian, shots: f64) -> Result<usize> {
    let (values, dim) = (likeliest.eigenvalues()?, likeliest.dim());
    let spread = eigenvalue_spread(dim, shots);
    let clear = |&rank: &usize| {
        let last = values[rank - 1];
        last - values[dim / 2] > CLEAR.0 * spread && last - values[rank] > CLEAR.1 * spread
    };
    Ok((1..dim).take_while(|&rank| Thin::suits(dim, rank)).filter(clear).last().unwrap_or(1))
}

#[derive(Debug, Clone)]
pub(crate) struct LowRank {
    dim: usize,
    rank: usize,
}

impl LowRank {
    pub(crate) fn new(dim: usize, rank: usize) -> Self {
        Self { dim, rank }
    }

    fn near(&self, eigen: Eigen, shots: f64) -> Result<Box<dyn Model>> {
        let dim = self.dim as f64;
        let floor = match &eigen.values[self.rank..] {
            [] => eigen.values[self.dim - 1] / 2.0,
            rest => rest.iter().sum::<f64>() / rest.len() as f64,
        };
        let white = (dim * floor).clamp(LEAST_SHARE, 1.0 - 1.0 / (4.0 + shots).sqrt());
        let mut signal = eigen;
        for (k, value) in signal.values.iter_mut().enumerate() {
            *value = if k < self.rank { (*value - floor).max(LEAST_SHARE) } else { 0.0 };
        }
        let total: f64 = signal.values.iter().sum();
        signal.values.iter_mut().for_each(|value| *value /= total);
        let factor = Bartlett::ginibre(&signal, self.rank, shots * (1.0 - white).powi(2))?;
        Ok(Box::new(Floored { factor, start: logit(white), shots, trace: 1.0 }))
    }
}

impl Family for LowRank {
    fn name(&self) -> String {
        format!("low-rank:rank={}", self.rank)
    }

    #[expect(clippy::misnamed_getters, reason = "the noise gives every state full rank")]
    fn rank(&self) -> usize {
        self.dim
    }

    fn has_many_modes(&self) -> bool {
        !self.is_universal()
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        self.near(pilot.eigen()?, shots)
    }

    fn thin_rank(&self) -> Option<usize> {
        Some(self.rank).filter(|&rank| Thin::suits(self.dim, rank))
    }

    fn thin_model(&self, pilot: &Thin, shots: f64) -> Result<Box<dyn Model>> {
        self.near(pilot.eigen()?, shots)
    }

    fn free_parameters(&self) -> Option<usize> {
        Some((self.rank * (2 * self.dim - self.rank)).min(self.dim * self.dim - 1))
    }

    fn is_universal(&self) -> bool {
        self.rank + 1 >= self.dim
    }

    fn reported(&self) -> Vec<String> {
        vec!["white".into()]
    }
}

/// W + Tr W exp(b) I / D. The parameters are b, which is the logit of w, and then those of W.
#[derive(Debug, Clone)]
struct Floored {
    factor: Bartlett,
    start: f64,
    shots: f64,
    trace: f64,
}

impl Floored {
    /// The log prior of b and the gradient in Tr W, from that in the weight of the noise.
    fn pull_back_floor(&self, parameters: &[f64], along_noise: f64, gradient: &mut [f64]) -> (f64, f64) {
        let (along_trace, (density, own)) = (along_noise * parameters[0].exp(), uniform_share(parameters[0]));
        gradient[0] = own + along_trace * self.trace;
        (density, along_trace)
    }
}

impl ThinModel for Floored {
    fn thin_state(&mut self, parameters: &[f64], state: &mut Thin) {
        self.factor.thin_state(&parameters[1..], state);
        self.trace = state.trace();
        state.floor = self.trace * parameters[0].exp() / state.dim() as f64;
    }

    fn pull_back_thin(
        &mut self,
        parameters: &[f64],
        state: &Thin,
        slope: &mut Thin,
        gradient: &mut [f64],
    ) -> f64 {
        let (density, along_trace) =
            self.pull_back_floor(parameters, slope.floor / state.dim() as f64, gradient);
        faer::zip!(&mut slope.columns, &state.columns)
            .for_each(|faer::unzip!(slope, entry)| *slope += entry * (2.0 * along_trace));
        density + self.factor.pull_back_thin(&parameters[1..], state, slope, &mut gradient[1..])
    }
}

impl Model for Floored {
    fn start(&self) -> Vec<f64> {
        [vec![self.start], self.factor.start()].concat()
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        let white = logistic(parameters[0]);
        let precision = 1.0 + self.shots * white * (1.0 - white).powi(2);
        [vec![precision.sqrt().recip()], self.factor.scales(&parameters[1..])].concat()
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        self.factor.state(&parameters[1..], state);
        self.trace = state.trace();
        state.add_identity(self.trace * parameters[0].exp() / state.dim() as f64);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let (density, along_trace) =
            self.pull_back_floor(parameters, slope.trace() / slope.dim() as f64, gradient);
        slope.add_identity(along_trace);
        density + self.factor.pull_back(&parameters[1..], slope, &mut gradient[1..])
    }

    fn thin(&mut self) -> Option<(usize, &mut dyn ThinModel)> {
        Some((self.factor.thin()?.0, self))
    }

    fn reported(&self, parameters: &[f64]) -> Vec<f64> {
        vec![logistic(parameters[0])]
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visible_rank_ends_at_a_gap_above_the_noise() {
        let rank = |leading: &[f64]| {
            let entry = |row: usize| leading.get(row).copied().unwrap_or(1e-4);
            let state =
                Hermitian::from_lower(128, |row, column| (f64::from(row == column) * entry(row)).into());
            // The spread is then 0.01.
            visible_rank(&state, 1e4 * 128f64.powf(1.3)).unwrap()
        };
        assert_eq!([rank(&[]), rank(&[0.9, 0.01]), rank(&[0.8, 0.1, 0.02])], [1, 1, 3]);
        assert_eq!(rank(&[0.8, 0.1, 0.014, 0.012]), 2);
    }
}
