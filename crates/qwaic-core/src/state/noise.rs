//! Noise channels for simulation.

use std::str::FromStr;

use faer::c64;

use super::{Channel, Hermitian, Transfer};
use crate::spec::Spec;
use crate::{Error, Result, invalid};

/// Noise on a register of qubits: the same rotation, damping, dephasing and depolarising on each, in
/// that order, and then white noise.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Noise {
    local: Channel,
    /// The whole state is replaced by I / D with this probability.
    white: f64,
}

type Block = [[c64; 2]; 2];

impl Noise {
    /// A state of sites of these dimensions, after the noise.
    pub fn apply(&self, state: &Hermitian, dims: &[usize]) -> Result<Hermitian> {
        let is_local = self.local != Channel::default();
        if is_local && dims.iter().any(|&dim| dim != 2) {
            return Err(invalid!("local noise is defined for qubits; use white noise on other sites"));
        }
        let (dim, mut matrix, transfer) = (state.dim(), state.to_complex(), self.local.transfer());
        for bit in (0..dims.len()).filter(|_| is_local).map(|qubit| 1 << qubit) {
            let zeros = || (0..dim).filter(move |index| index & bit == 0);
            for (row, column) in zeros().flat_map(|row| zeros().map(move |column| (row, column))) {
                let at = |j: usize, k: usize| (row + j * bit, column + k * bit);
                let block = on_qubit(&transfer, [0, 1].map(|j| [0, 1].map(|k| matrix[at(j, k)])));
                for (j, k) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    matrix[at(j, k)] = block[j][k];
                }
            }
        }
        let mut noisy = Hermitian::from_complex(matrix.as_ref());
        noisy.scale(1.0 - self.white);
        noisy.add_identity(self.white / dim as f64);
        Ok(noisy)
    }
}

fn on_qubit(transfer: &Transfer, [[a, b], [c, d]]: Block) -> Block {
    let before = [a + d, b + c, c64::I * (b - c), a - d];
    let [i, x, y, z] =
        transfer.map(|row| row.iter().zip(before).map(|(weight, part)| part * weight / 2.0).sum::<c64>());
    [[i + z, x - c64::I * y], [x + c64::I * y, i - z]]
}

impl FromStr for Noise {
    type Err = Error;

    /// Reads a list such as `white=0.1,damping=0.02`.
    fn from_str(text: &str) -> Result<Self> {
        let mut spec = Spec::with_options("noise", text)?;
        let mut number = |key: &'static str, kind: &str, range: std::ops::RangeInclusive<f64>| {
            let value = spec.take(key, kind)?.unwrap_or(0.0);
            if range.contains(&value) {
                Ok(value)
            } else {
                Err(invalid!("{key} is out of range; give {kind}"))
            }
        };
        let [white, depolarizing, dephasing, damping] = ["white", "depolarizing", "dephasing", "damping"]
            .map(|key| number(key, "a number from 0 to 1", 0.0..=1.0));
        let [x, y, z] =
            ["rx", "ry", "rz"].map(|key| number(key, "an angle from -7 to 7 radians", -7.0..=7.0));
        spec.finish()?;
        Ok(Self { local: Channel([x?, y?, z?, damping?, dephasing?, depolarizing?]), white: white? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::state::{Axis, parse_state};
    use crate::testing::{assert_close, cases, random_state};

    fn bloch(state: &str, noise: &str) -> [f64; 3] {
        let noisy =
            noise.parse::<Noise>().unwrap().apply(parse_state(state, None).unwrap().density(), &[2]).unwrap();
        Axis::ALL.map(|axis| axis.matrix().dot(&noisy))
    }

    #[test]
    fn each_channel_moves_the_bloch_vector_as_the_textbook_says() {
        let (sin, cos) = 0.3f64.sin_cos();
        assert_close(&bloch("|+>", "damping=0.19"), &[0.9, 0.0, 0.19], 1e-14);
        assert_close(&bloch("|R>", "dephasing=0.2"), &[0.0, 0.8, 0.0], 1e-14);
        assert_close(&bloch("|1>", "Depolarising=0.2, white=0.5"), &[0.0, 0.0, -0.4], 1e-14);
        assert_close(&bloch("|0>", "rx=0.3"), &[0.0, -sin, cos], 1e-14);
        assert_close(&bloch("|0>", "ry=0.3"), &[sin, 0.0, cos], 1e-14);
        assert_close(&bloch("|+>", "rz=0.3"), &[cos, sin, 0.0], 1e-14);
    }

    #[test]
    fn bad_lists_are_refused() {
        for list in ["white=1.5", "white=nan", "white", "pink=0.1", "white=0.1,white=0.2", "rx=inf"] {
            assert!(list.parse::<Noise>().is_err(), "{list}");
        }
    }

    proptest! {
        #![proptest_config(cases(20))]

        #[test]
        fn local_noise_acts_on_each_factor(seed: u64) {
            let noise: Noise = "rx=0.2,rz=-1,damping=0.1,dephasing=0.2,depolarizing=0.05".parse().unwrap();
            let factors = [random_state(2, 2, seed), random_state(4, 2, !seed)];
            let apart = Hermitian::kron(&factors.each_ref().map(|factor| noise.apply(factor, &vec![2; factor.dim() / 2]).unwrap()));
            assert_close(noise.apply(&Hermitian::kron(&factors), &[2; 3]).unwrap().packed(), apart.packed(), 1e-14);
        }
    }
}
