//! A neural-network state: a restricted Boltzmann machine, purified (Torlai and Melko 2018).
//!
//! With spins v for the qubits and a for the ancillas, all +1 or -1, the joint amplitude is
//!
//! ```text
//! A(v, a) = exp(f_0(v) + sum over k of a_k u_k(v)) times the product over h of cosh f_h(v)
//! ```
//!
//! Each f and u is a *unit*: a complex bias plus complex weights times v. The state is A A* / Tr.

use faer::c64;

use super::catalog::Request;
use super::laws::{draw_normals, normals};
use super::{Family, Model};
use crate::Result;
use crate::random::Rng;
use crate::state::Gram;
use crate::state::Hermitian;

const WEIGHT_SD: f64 = 0.5;
const MOST_HIDDEN: usize = 64;

/// The parameters are each unit's weights and bias: f_0, which has no bias, the hidden ones, the ancillas.
#[derive(Debug, Clone)]
pub(super) struct Neural {
    qubits: usize,
    hidden: usize,
    ancillas: usize,
    gram: Gram,
    /// For each v and hidden unit, tanh f_h(v).
    tangents: Vec<c64>,
}

fn spin(index: usize, place: usize) -> f64 {
    if index >> place & 1 == 0 { 1.0 } else { -1.0 }
}

impl Neural {
    pub(super) fn new(request: &mut Request) -> Result<Self> {
        let qubits = request.qubits()?;
        let hidden = request.count("hidden", qubits, 0..=MOST_HIDDEN)?;
        let ancillas = request.count("ancillas", qubits, 0..=qubits + 2)?;
        let (gram, tangents) = (Gram::new(1 << qubits, 1 << ancillas), vec![c64::ZERO; hidden << qubits]);
        Ok(Self { qubits, hidden, ancillas, gram, tangents })
    }

    fn len(&self) -> usize {
        2 * ((1 + self.hidden + self.ancillas) * (self.qubits + 1) - 1)
    }

    /// The places of a unit's complex parameters, each with what it multiplies at `v`.
    fn inputs(&self, unit: usize, v: usize) -> impl Iterator<Item = (usize, f64)> + use<> {
        let (qubits, first) = (self.qubits, (unit * (self.qubits + 1)).saturating_sub(1));
        // The spin past the last qubit is always +1, and carries the bias.
        (0..qubits + usize::from(unit > 0)).map(move |place| (2 * (first + place), spin(v, place)))
    }

    fn unit(&self, parameters: &[f64], unit: usize, v: usize) -> c64 {
        self.inputs(unit, v).map(|(k, spin)| c64::new(parameters[k], parameters[k + 1]) * spin).sum()
    }
}

impl Family for Neural {
    fn name(&self) -> String {
        format!("neural:hidden={},ancillas={}", self.hidden, self.ancillas)
    }

    fn rank(&self) -> usize {
        1 << self.ancillas.min(self.qubits)
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.fork())
    }

    fn free_parameters(&self) -> Option<usize> {
        // The phase of an ancilla's bias drops out of the state.
        Some(self.len() - self.ancillas)
    }
}

impl Model for Neural {
    fn start(&self) -> Vec<f64> {
        vec![0.0; self.len()]
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        Some(draw_normals(self.len(), WEIGHT_SD, rng))
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        for v in 0..state.dim() {
            let mut amplitude = self.unit(parameters, 0, v).exp();
            for h in 0..self.hidden {
                let up = self.unit(parameters, 1 + h, v).exp();
                let cosh = (up + up.inv()) * 0.5;
                amplitude *= cosh;
                self.tangents[v * self.hidden + h] = up / cosh - 1.0;
            }
            self.gram.factor[(v, 0)] = amplitude;
            for k in 0..self.ancillas {
                let up = self.unit(parameters, 1 + self.hidden + k, v).exp();
                let down = up.inv();
                for a in 0..1 << k {
                    let before = self.gram.factor[(v, a)];
                    (self.gram.factor[(v, a)], self.gram.factor[(v, a + (1 << k))]) =
                        (before * up, before * down);
                }
            }
        }
        self.gram.state(state);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.gram.pull_back(slope);
        gradient.fill(0.0);
        for v in 0..slope.dim() {
            // The gradient in ln A(v, a), for each a.
            let terms = || {
                let row = self.gram.gradient.row(v).iter().zip(self.gram.factor.row(v).iter());
                row.map(|(slope, amplitude)| slope * amplitude.conj())
            };
            let total: c64 = terms().sum();
            let hidden =
                self.tangents[v * self.hidden..][..self.hidden].iter().map(|tanh| total * tanh.conj());
            let ancillas =
                (0..self.ancillas).map(|k| terms().enumerate().map(|(a, term)| term * spin(a, k)).sum());
            for (unit, along) in [total].into_iter().chain(hidden).chain(ancillas).enumerate() {
                for (k, spin) in self.inputs(unit, v) {
                    gradient[k] += spin * along.re;
                    gradient[k + 1] += spin * along.im;
                }
            }
        }
        normals(parameters, WEIGHT_SD, gradient)
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
