//! A quantum Boltzmann machine: exp(H) / Tr with the hidden qubits traced out, where H is a sum of all
//! Pauli strings of weight at most k, with standard normal couplings.

use super::catalog::{MOST_PARAMETERS, Request};
use super::laws::{draw_normals, normals};
use super::{Family, Model};
use crate::experiment::{MAX_DIM, digits};
use crate::measurement::PauliSum;
use crate::random::Rng;
use crate::state::{Eigen, Hermitian, MatrixDerivative, reduce};
use crate::{Result, invalid};

#[derive(Clone)]
pub(super) struct Boltzmann {
    qubits: usize,
    hidden: usize,
    locality: usize,
    /// The strings, as numbers whose digits in base 4 stand for I, X, Y and Z.
    strings: Vec<usize>,
    sum: PauliSum,
    /// H, and on the way back the slope in exp(H).
    whole: Hermitian,
    /// The eigendecomposition of H - ln Tr exp(H), if H is finite.
    eigen: Option<Eigen>,
}

impl Boltzmann {
    pub(super) fn new(request: &mut Request) -> Result<Self> {
        let qubits = request.qubits()?;
        let hidden = request.count("hidden", 0, 0..=(MAX_DIM.ilog2() as usize).saturating_sub(qubits))?;
        let (sites, locality) = (qubits + hidden, request.count("k", 2, 1..=qubits + hidden)?);
        let weight = |string: &usize| ((string | string >> 1) & (usize::MAX / 3)).count_ones() as usize;
        let mut strings: Vec<usize> =
            (1..1 << (2 * sites)).filter(|string| weight(string) <= locality).collect();
        if strings.len() > MOST_PARAMETERS {
            return Err(invalid!(
                "there would be {} couplings, and the limit is {MOST_PARAMETERS}; use a smaller k",
                strings.len()
            ));
        }
        strings.sort_by_key(weight);
        let (sum, whole) = (PauliSum::new(sites, &strings), Hermitian::zeros(1 << sites));
        Ok(Self { qubits, hidden, locality, strings, sum, whole, eigen: None })
    }
}

impl Family for Boltzmann {
    fn name(&self) -> String {
        let hidden = if self.hidden > 0 { format!(",hidden={}", self.hidden) } else { String::new() };
        format!("boltzmann:k={}{hidden}", self.locality)
    }

    fn rank(&self) -> usize {
        1 << self.qubits
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.fork())
    }

    /// The couplings, unless hidden qubits leave them unidentified.
    fn reported(&self) -> Vec<String> {
        let letters = |&string: &usize| {
            digits(string as u64, &vec![4; self.qubits])
                .into_iter()
                .map(|digit| ['I', 'X', 'Y', 'Z'][digit])
                .collect()
        };
        self.strings.iter().filter(|_| self.hidden == 0).map(letters).collect()
    }
}

impl Model for Boltzmann {
    fn start(&self) -> Vec<f64> {
        vec![0.0; self.strings.len()]
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        Some(draw_normals(self.strings.len(), 1.0, rng))
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        self.sum.operator(parameters, &mut self.whole);
        self.eigen = self.whole.dot(&self.whole).is_finite().then(|| self.whole.eigen().ok()).flatten();
        let Some(eigen) = &mut self.eigen else { return state.packed_mut().fill(f64::NAN) };
        let peak = eigen.values[0];
        let log_trace = peak + eigen.values.iter().map(|value| (value - peak).exp()).sum::<f64>().ln();
        eigen.values.iter_mut().for_each(|value| *value -= log_trace);
        *state = reduce(&eigen.map(f64::exp), &[1 << self.qubits, 1 << self.hidden], &[0]);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let Some(eigen) = &self.eigen else { return f64::NEG_INFINITY };
        let (hidden, last) = (self.hidden, (1 << self.hidden) - 1);
        self.whole.set_lower(|j, k| slope.entry(j >> hidden, k >> hidden) * f64::from(j & last == k & last));
        let mut along = MatrixDerivative::of_exp(eigen).along(&self.whole);
        along.add_scaled(-along.trace(), &eigen.map(f64::exp));
        self.sum.traces(&along, gradient);
        normals(parameters, 1.0, gradient)
    }

    fn reported(&self, parameters: &[f64]) -> Vec<f64> {
        if self.hidden == 0 { parameters.to_vec() } else { Vec::new() }
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
