//! The Bures prior. Against the flat measure its density is det^(-1/2) over the product of
//! l_j + l_k for all pairs of eigenvalues (Hall 1998; normalised by Sommers and Zyczkowski 2003).

use std::f64::consts::{LN_2, PI};

use libm::lgamma;

use super::bartlett::Bartlett;
use super::spectral::{Reweighting, Spectral};
use super::{Family, Model};
use crate::Result;
use crate::state::Hermitian;

#[derive(Debug, Clone)]
pub(super) struct Bures {
    dim: usize,
    log_normalizer: f64,
}

impl Bures {
    pub(super) fn new(dim: usize) -> Self {
        let size = dim as f64;
        let bures = size * (size - 1.0) * LN_2 + lgamma(size * size / 2.0) - size / 2.0 * PI.ln();
        let factor = lgamma(size * (size - 0.5)) - Self::shapes(dim).into_iter().map(lgamma).sum::<f64>();
        Self { dim, log_normalizer: bures - factor }
    }

    /// Those of the factor whose density is det^(-1/2).
    fn shapes(dim: usize) -> Vec<f64> {
        (0..dim).map(|j| (dim - j) as f64 - 0.5).collect()
    }
}

impl Family for Bures {
    fn name(&self) -> String {
        "bures".into()
    }

    fn rank(&self) -> usize {
        self.dim
    }

    fn has_many_modes(&self) -> bool {
        false
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        let factor = Bartlett::new(&pilot.eigen()?, &Self::shapes(self.dim), shots, true)?;
        Ok(Box::new(Spectral::new(factor, self.clone(), self.dim)))
    }

    fn is_universal(&self) -> bool {
        true
    }
}

impl Reweighting for Bures {
    fn log_ratio(&self, spectrum: &[f64], _: &[f64], slopes: &mut [f64], _: &mut [f64]) -> f64 {
        let mut ratio = self.log_normalizer;
        slopes.fill(0.0);
        for (j, k) in (0..self.dim).flat_map(|j| (0..j).map(move |k| (j, k))) {
            let sum = spectrum[j] + spectrum[k];
            ratio -= sum.ln();
            slopes[j] -= 1.0 / sum;
            slopes[k] -= 1.0 / sum;
        }
        ratio
    }
}
