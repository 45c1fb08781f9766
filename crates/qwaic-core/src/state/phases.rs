//! The fidelity with a ket, maximised over a rotation about Z of each qubit.

use std::f64::consts::TAU;

use faer::c64;
use rand::RngExt;

use super::Hermitian;
use crate::random::{Purpose, stream};

/// Random starts for the mean state, whose best maxima then start the search in each draw.
const STARTS: usize = 24;
const KEPT_MAXIMA: usize = 3;

/// A search for the phases phi that maximise <t|U* state U|t>, where U multiplies |1> of qubit k by
/// exp(i phi_k).
#[derive(Debug, Clone)]
pub struct LocalPhases {
    qubits: usize,
    /// The indices at which the target is not zero.
    support: Vec<usize>,
    /// The target's amplitudes there, turned to each start.
    starts: Vec<Vec<c64>>,
}

impl LocalPhases {
    /// Prepares the search for states near `typical`.
    pub fn new(target: &[c64], typical: &Hermitian) -> Self {
        let qubits = target.len().ilog2() as usize;
        let support: Vec<usize> = (0..target.len()).filter(|&index| target[index] != c64::ZERO).collect();
        let mut search = Self { qubits, support, starts: Vec::new() };
        let rng = &mut stream(0, Purpose::Start, 0);
        let block = search.block(typical);
        let mut maxima: Vec<(f64, Vec<c64>)> = (0..STARTS)
            .map(|_| {
                let mut ket: Vec<c64> = search.support.iter().map(|&index| target[index]).collect();
                (0..qubits)
                    .for_each(|qubit| search.turn(&mut ket, qubit, c64::cis(rng.random_range(0.0..TAU))));
                (search.ascend(&block, &mut ket), ket)
            })
            .collect();
        maxima.sort_by(|a, b| b.0.total_cmp(&a.0));
        maxima.dedup_by(|a, b| (a.0 - b.0).abs() < 1e-6);
        search.starts = maxima.into_iter().take(KEPT_MAXIMA).map(|(_, ket)| ket).collect();
        // The target itself is a start too, so the result is never below the plain fidelity.
        search.starts.push(search.support.iter().map(|&index| target[index]).collect());
        search
    }

    /// The largest fidelity found for a state.
    pub fn fidelity(&self, state: &Hermitian) -> f64 {
        let block = self.block(state);
        self.starts.iter().map(|start| self.ascend(&block, &mut start.clone())).fold(0.0, f64::max).min(1.0)
    }

    /// The target with the phases that suit a state best.
    pub fn turned(&self, state: &Hermitian) -> Vec<c64> {
        let (block, mut best) = (self.block(state), (f64::NEG_INFINITY, vec![c64::ZERO; state.dim()]));
        for mut ket in self.starts.clone() {
            let fidelity = self.ascend(&block, &mut ket);
            if fidelity > best.0 {
                best.0 = fidelity;
                self.support.iter().zip(ket).for_each(|(&index, amplitude)| best.1[index] = amplitude);
            }
        }
        best.1
    }

    /// The state's entries on the support, row by row.
    fn block(&self, state: &Hermitian) -> Vec<c64> {
        self.support
            .iter()
            .flat_map(|&row| self.support.iter().map(move |&column| state.entry(row, column)))
            .collect()
    }

    fn turn(&self, ket: &mut [c64], qubit: usize, phase: c64) {
        let turned = ket.iter_mut().zip(&self.support).filter(|(_, index)| *index >> qubit & 1 == 1);
        turned.for_each(|(amplitude, _)| *amplitude *= phase);
    }

    /// Coordinate ascent. In one phase the fidelity is a + 2 Re(c exp(i phi)), so each step is exact.
    fn ascend(&self, block: &[c64], ket: &mut [c64]) -> f64 {
        let form = |ket: &[c64], rows: &dyn Fn(usize) -> bool, columns: &dyn Fn(usize) -> bool| -> c64 {
            let masked: Vec<c64> = ket
                .iter()
                .zip(&self.support)
                .map(|(&a, &index)| if columns(index) { a } else { c64::ZERO })
                .collect();
            let lines =
                block.chunks_exact(ket.len()).zip(ket).zip(&self.support).filter(|(_, index)| rows(**index));
            lines
                .map(|((line, a), _)| a.conj() * line.iter().zip(&masked).map(|(m, b)| m * b).sum::<c64>())
                .sum()
        };
        for _ in 0..200 {
            let mut gain = 0.0;
            for qubit in 0..self.qubits {
                let cross = form(ket, &|index| index >> qubit & 1 == 0, &|index| index >> qubit & 1 == 1);
                gain += cross.norm() - cross.re;
                self.turn(ket, qubit, c64::cis(-cross.arg()));
            }
            if gain < 1e-11 {
                break;
            }
        }
        form(ket, &|_| true, &|_| true).re
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::complex_normal;
    use crate::state::{TargetState, parse_state};
    use crate::testing::{cases, random_state};

    proptest! {
        #![proptest_config(cases(30))]

        #[test]
        fn a_ghz_target_gives_populations_plus_coherence(seed: u64) {
            let (target, state) = (parse_state("ghz:3", None).unwrap(), random_state(8, 3, seed));
            let expected = (state.entry(0, 0).re + state.entry(7, 7).re) / 2.0 + state.entry(0, 7).norm();
            prop_assert!((LocalPhases::new(target.ket().unwrap(), &state).fidelity(&state) - expected).abs() < 1e-9);
        }

        #[test]
        fn local_phases_on_any_ket_are_undone(phases: [u8; 3], seed: u64) {
            let rng = &mut stream(seed, Purpose::Simulation, 0);
            let target = TargetState::from_ket(&[(); 8].map(|()| complex_normal(rng))).unwrap();
            let ket = target.ket().unwrap();
            let angle = |index: usize| (0..3).map(|k| f64::from(phases[k]) * (index >> k & 1) as f64).sum::<f64>();
            let state = Hermitian::projector(&(0..8).map(|k| ket[k] * c64::cis(angle(k))).collect::<Vec<_>>());
            prop_assert!(LocalPhases::new(ket, &state).fidelity(&state) > 1.0 - 1e-7);
        }
    }
}
