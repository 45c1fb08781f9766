//! A layered circuit with noise.
//!
//! Every qubit of |0...0> is rotated. Each layer then applies CZ between neighbours on a line, rotates
//! every qubit, and depolarises it. A rotation is a vector of three normal angles, and one uniform rate
//! serves all the noise.

use std::f64::consts::FRAC_PI_2;

use super::channels::{Channels, Kind, Step};
use super::{Family, Model};
use crate::Result;
use crate::state::Hermitian;

#[derive(Debug, Clone)]
pub(super) struct Circuit {
    qubits: usize,
    layers: usize,
}

impl Circuit {
    pub(super) fn new(qubits: usize, layers: usize) -> Self {
        Self { qubits, layers }
    }
}

impl Family for Circuit {
    fn name(&self) -> String {
        format!("circuit:layers={}", self.layers)
    }

    fn rank(&self) -> usize {
        1 << self.qubits
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        let (mut kinds, mut steps) = (vec![Kind::Rate], Vec::new());
        for layer in 0..=self.layers {
            steps.extend((layer > 0).then_some(Step::Entangle));
            // Without any layer, the first rotations carry the noise.
            let rate = (layer > 0 || self.layers == 0).then_some(0);
            for qubit in 0..self.qubits {
                let [x, y, z] = [0, 1, 2].map(|axis| Some(kinds.len() + axis));
                kinds.extend([Kind::Angle(FRAC_PI_2); 3]);
                steps.push(Step::Local { qubit, sources: [x, y, z, None, None, rate] });
            }
        }
        let zeros = Hermitian::from_lower(self.rank(), |row, _| f64::from(row == 0).into());
        Ok(Box::new(Channels::new(&zeros, kinds, 1, steps)))
    }

    fn reported(&self) -> Vec<String> {
        vec!["depolarizing".into()]
    }
}
