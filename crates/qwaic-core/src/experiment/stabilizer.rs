//! Joint eigenbases of commuting Pauli strings. A Clifford circuit followed by a measurement in Z
//! measures one, and a uniformly random circuit a uniformly random one.

use std::collections::BTreeMap;
use std::fmt;

use faer::c64;
use rand::RngExt;

use super::{check_count, check_qubits};
use crate::random::Rng;
use crate::state::{Axis, PauliString};
use crate::{Result, invalid, quoted};

/// The operator i^phase X^x Z^z. Qubit 0 is the leading bit of each mask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pauli {
    x: usize,
    z: usize,
    phase: u32,
}

impl Pauli {
    /// The Hermitian string with these masks and a plus sign.
    fn hermitian(x: usize, z: usize) -> Self {
        Self { x, z, phase: (x & z).count_ones() % 4 }
    }

    fn is_negative(self) -> bool {
        self != Self::hermitian(self.x, self.z)
    }

    fn commutes(self, other: Self) -> bool {
        ((self.x & other.z) ^ (self.z & other.x)).count_ones().is_multiple_of(2)
    }

    fn times(self, other: Self) -> Self {
        let phase = (self.phase + other.phase + 2 * (self.z & other.x).count_ones()) % 4;
        Self { x: self.x ^ other.x, z: self.z ^ other.z, phase }
    }

    fn bits(self) -> usize {
        self.x << 16 | self.z
    }

    /// (ket + sign P ket) / 2.
    fn project(self, ket: &[c64], negative: bool) -> Vec<c64> {
        let turns = |index: usize| self.phase + 2 * ((index & self.z).count_ones() + u32::from(negative));
        let image =
            |index: usize| ket[index] * [c64::ONE, c64::I, -c64::ONE, -c64::I][turns(index) as usize % 4];
        (0..ket.len()).map(|index| (ket[index] + image(index ^ self.x)) * 0.5).collect()
    }
}

/// Brings generators to reduced row echelon form, and drops those that depend on the others. Each
/// keeps its eigenvalue as a bit, which is set for -1.
fn reduce(mut rows: Vec<(Pauli, bool)>) -> Vec<(Pauli, bool)> {
    for done in 0..rows.len() {
        rows[done..].sort_by_key(|row| std::cmp::Reverse(row.0.bits()));
        let (pivot, bit) = rows[done];
        let Some(leading) = pivot.bits().checked_ilog2() else { break };
        for (index, row) in rows.iter_mut().enumerate() {
            if index != done && row.0.bits() >> leading & 1 == 1 {
                *row = (row.0.times(pivot), row.1 ^ bit);
            }
        }
    }
    let unsigned =
        |(pauli, bit): (Pauli, bool)| (Pauli::hermitian(pauli.x, pauli.z), bit ^ pauli.is_negative());
    rows.into_iter().filter(|row| row.0.bits() != 0).map(unsigned).collect()
}

/// A basis, by generators in a form that is unique to it. Bit k of an outcome is 1 where generator k
/// is -1, and generator 0 has the leading bit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StabilizerBasis(Vec<Pauli>);

impl StabilizerBasis {
    /// A uniformly random basis: each generator is uniform among those that may follow the last.
    pub fn random(qubits: usize, rng: &mut Rng) -> Self {
        let mut rows: Vec<(Pauli, bool)> = Vec::new();
        while rows.len() < qubits {
            let next = Pauli::hermitian(rng.random_range(0..1 << qubits), rng.random_range(0..1 << qubits));
            if rows.iter().all(|row| row.0.commutes(next)) {
                rows.push((next, false));
                rows = reduce(rows);
            }
        }
        Self(rows.into_iter().map(|row| row.0).collect())
    }

    /// The number of bases of so many qubits.
    pub fn count(qubits: usize) -> f64 {
        (1..=qubits).map(|k| f64::from((1 << k) + 1)).product()
    }

    /// The unit ket of every outcome.
    pub fn kets(&self) -> Vec<Vec<c64>> {
        let (qubits, dim) = (self.0.len(), 1usize << self.0.len());
        let ket = |outcome: usize| {
            let negative = |k: usize| outcome >> (qubits - 1 - k) & 1 == 1;
            // Generators without X fix the bits at their pivots of a string that the ket overlaps.
            let diagonal = self.0.iter().enumerate().filter(|(k, pauli)| pauli.x == 0 && negative(*k));
            let mut ket = vec![c64::ZERO; dim];
            ket[diagonal.map(|(_, pauli)| 1 << pauli.z.ilog2()).sum::<usize>()] = c64::ONE;
            let flipping = self.0.iter().enumerate().filter(|(_, pauli)| pauli.x != 0);
            let ket = flipping.fold(ket, |ket, (k, pauli)| pauli.project(&ket, negative(k)));
            let norm = ket.iter().map(c64::norm_sqr).sum::<f64>().sqrt();
            ket.into_iter().map(|amplitude| amplitude / norm).collect()
        };
        (0..dim).map(ket).collect()
    }
}

/// The generators, with spaces between them.
impl fmt::Display for StabilizerBasis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter =
            |pauli: &Pauli, bit: usize| ['I', 'Z', 'X', 'Y'][2 * (pauli.x >> bit & 1) + (pauli.z >> bit & 1)];
        let word = |pauli: &Pauli| (0..self.0.len()).rev().map(|bit| letter(pauli, bit)).collect::<String>();
        out.write_str(&self.0.iter().map(word).collect::<Vec<_>>().join(" "))
    }
}

/// A tally of outcomes in stabiliser bases.
#[derive(Debug, Clone, PartialEq)]
pub struct StabilizerCounts {
    qubits: usize,
    bases: BTreeMap<StabilizerBasis, BTreeMap<usize, f64>>,
}

impl StabilizerCounts {
    /// The most amplitudes in the kets of all the bases.
    const MOST_AMPLITUDES: usize = 1 << 25;

    /// An empty tally.
    pub fn new(qubits: usize) -> Result<Self> {
        Ok(Self { qubits: check_qubits(qubits)?, bases: BTreeMap::new() })
    }

    /// Adds a count. `generators` are q independent, commuting Pauli strings with optional signs, such
    /// as `+XX -ZZ`. `outcome[k]` is 0 where generator k, with its sign, gave +1.
    pub fn add(&mut self, generators: &str, outcome: &[usize], count: f64) -> Result<()> {
        let (qubits, words) = (self.qubits, generators.split_whitespace());
        if words.clone().count() != qubits || outcome.len() != qubits || outcome.iter().any(|&bit| bit > 1) {
            return Err(invalid!(
                "{} does not suit {qubits} qubit(s); give that many generators and that many bits",
                quoted(generators)
            ));
        }
        let mut rows: Vec<(Pauli, bool)> = Vec::new();
        for (word, &bit) in words.zip(outcome) {
            let string: PauliString =
                word.strip_prefix(['+', '-']).unwrap_or(word).replace('_', "I").parse()?;
            if string.qubits() != qubits {
                return Err(invalid!(
                    "the generator {} does not have {qubits} letter(s); give one for each qubit",
                    quoted(word)
                ));
            }
            rows.push((
                Pauli::hermitian(string.mask_without(Axis::Z), string.mask_without(Axis::X)),
                (bit == 1) != word.starts_with('-'),
            ));
        }
        let commute = rows.iter().all(|a| rows.iter().all(|b| a.0.commutes(b.0)));
        let rows = reduce(rows);
        if !commute || rows.len() < qubits {
            return Err(invalid!(
                "{} is not a basis; give generators that commute and are independent",
                quoted(generators)
            ));
        }
        let outcome = rows.iter().fold(0, |bits, row| 2 * bits + usize::from(row.1));
        self.add_outcome(StabilizerBasis(rows.into_iter().map(|row| row.0).collect()), outcome, count)
    }

    pub(crate) fn add_outcome(&mut self, basis: StabilizerBasis, outcome: usize, count: f64) -> Result<()> {
        if check_count(count)? > 0.0 {
            *self.bases.entry(basis).or_default().entry(outcome).or_default() += count;
        }
        self.check_bases(self.bases.len())
    }

    /// Refuses more bases than their kets leave room for.
    pub(crate) fn check_bases(&self, bases: usize) -> Result<()> {
        let most = Self::MOST_AMPLITUDES >> (2 * self.qubits);
        if bases > most {
            return Err(invalid!(
                "there are more than {most} different bases, the limit for {} qubits; use fewer shots",
                self.qubits
            ));
        }
        Ok(())
    }

    /// The number of qubits.
    pub fn qubits(&self) -> usize {
        self.qubits
    }

    /// Each basis, with its positive counts by outcome.
    pub fn settings(&self) -> impl Iterator<Item = (&StabilizerBasis, &BTreeMap<usize, f64>)> {
        self.bases.iter()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use statrs::distribution::{ChiSquared, ContinuousCDF};

    use super::*;
    use crate::random::{Purpose, stream};
    use crate::state::Hermitian;
    use crate::testing::{assert_close, cases};

    /// There are 3, 15 and 135 bases, which hold the 6, 60 and 1,080 stabiliser states.
    #[test]
    fn random_bases_are_uniform() {
        for (qubits, bases) in [(1, 3), (2, 15), (3, 135)] {
            let (rng, mut seen) = (&mut stream(0, Purpose::Simulation, 0), BTreeMap::new());
            (0..1000 * bases)
                .for_each(|_| *seen.entry(StabilizerBasis::random(qubits, rng)).or_insert(0.0) += 1.0);
            assert_eq!((seen.len(), StabilizerBasis::count(qubits)), (bases, bases as f64));
            let statistic = seen.values().map(|count: &f64| (count - 1000.0).powi(2) / 1000.0).sum();
            assert!(ChiSquared::new(bases as f64 - 1.0).unwrap().sf(statistic) > 0.003);

            // Their states are a 3-design: the mean of |<0|ket>|^6 is that of the Haar measure.
            let (dim, kets) = ((1 << qubits) as f64, seen.keys().flat_map(StabilizerBasis::kets));
            let moment = kets.map(|ket| ket[0].norm_sqr().powi(3)).sum::<f64>() / (bases as f64 * dim);
            assert_close(&[moment], &[6.0 / (dim * (dim + 1.0) * (dim + 2.0))], 1e-13);
        }
    }

    #[test]
    fn generators_that_are_no_basis_are_refused() {
        for generators in ["XI ZI", "XX XX", "XX", "XXX ZZI", "XX ZQ"] {
            assert!(StabilizerCounts::new(2).unwrap().add(generators, &[0, 0], 1.0).is_err(), "{generators}");
        }
    }

    proptest! {
        #![proptest_config(cases(100))]

        #[test]
        fn a_recorded_ket_has_the_stated_eigenvalues(qubits in 1..5usize, signs: u8, bits: u8, seed: u64) {
            let mut rows = StabilizerBasis::random(qubits, &mut stream(seed, Purpose::Simulation, 0)).0;
            // Other generators of the same basis.
            (1..qubits).for_each(|k| rows[k] = rows[k].times(rows[k - 1]));
            let words: Vec<String> = StabilizerBasis(rows).to_string().split(' ').map(String::from).collect();
            let signed: Vec<String> = (0..qubits).map(|k| format!("{}{}", ["+", "-"][usize::from(signs >> k & 1)], words[k])).collect();
            let outcome: Vec<usize> = (0..qubits).map(|k| usize::from(bits >> k & 1)).collect();

            let mut counts = StabilizerCounts::new(qubits).unwrap();
            counts.add(&signed.join(" "), &outcome, 1.0).unwrap();
            let (basis, outcomes) = counts.settings().next().unwrap();
            let state = Hermitian::projector(&basis.kets()[*outcomes.keys().next().unwrap()]);
            for (k, word) in words.iter().enumerate() {
                let expected = 1.0 - 2.0 * f64::from((signs ^ bits) >> k & 1);
                assert_close(&[word.parse::<PauliString>().unwrap().matrix().dot(&state)], &[expected], 1e-13);
            }
        }
    }
}
