//! A measurement without counts: every outcome that a shot could have.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::experiment::{Basis, Setting, StabilizerBasis, digits};
use crate::random::{Purpose, stream};
use crate::state::Hermitian;
use crate::{Result, invalid};

/// The most numbers in all the effects, which are dense.
const MOST_NUMBERS: f64 = (1 << 24) as f64;

/// Settings that are equally likely, and their effects.
#[derive(Debug, Clone)]
pub struct Outcomes {
    effects: Vec<Hermitian>,
    /// Each setting's effects, and their sum.
    settings: Vec<(Range<usize>, Hermitian)>,
}

fn check_size(outcomes: f64, dim: usize) -> Result<()> {
    if outcomes * (dim * dim) as f64 > MOST_NUMBERS {
        return Err(invalid!(
            "{outcomes} outcomes in dimension {dim} are too many to sum over; use at most 5 qubits, or 4 with Clifford circuits"
        ));
    }
    Ok(())
}

impl Outcomes {
    fn new(groups: impl Iterator<Item = Vec<Hermitian>>) -> Self {
        let (mut effects, mut settings) = (Vec::new(), Vec::new());
        for group in groups {
            let sum = Hermitian::weighted_sum(group.iter().map(|effect| (1.0, effect)));
            settings.push((effects.len()..effects.len() + group.len(), sum));
            effects.extend(group);
        }
        Self { effects, settings }
    }

    /// Every product of the sites' bases.
    pub fn local(sites: &[Vec<Basis>]) -> Result<Self> {
        let count = |bases: &Vec<Basis>| bases.iter().map(|basis| basis.effects().len() as f64).sum::<f64>();
        let dim = sites.iter().map(|bases| bases.first().map_or(0, Basis::dim)).product();
        check_size(sites.iter().map(count).product(), dim)?;
        let all = |radices: Vec<usize>| {
            (0..radices.iter().product::<usize>()).map(move |k| digits(k as u64, &radices))
        };
        Ok(Self::new(all(sites.iter().map(Vec::len).collect()).map(|setting| {
            let bases: Vec<&[Hermitian]> =
                sites.iter().zip(setting).map(|(bases, k)| bases[k].effects()).collect();
            let product = |outcome: Vec<usize>| {
                Hermitian::kron(
                    &bases.iter().zip(outcome).map(|(basis, k)| basis[k].clone()).collect::<Vec<_>>(),
                )
            };
            all(bases.iter().map(|basis| basis.len()).collect()).map(product).collect()
        })))
    }

    /// Every stabiliser basis.
    pub fn clifford(qubits: usize) -> Result<Self> {
        let count = StabilizerBasis::count(qubits);
        check_size(count * f64::from(1 << qubits), 1 << qubits)?;
        let (mut bases, rng) = (BTreeSet::new(), &mut stream(0, Purpose::Simulation, 0));
        while (bases.len() as f64) < count.round() {
            bases.insert(StabilizerBasis::random(qubits, rng));
        }
        Ok(Self::new(
            bases.iter().map(|basis| basis.kets().iter().map(|ket| Hermitian::projector(ket)).collect()),
        ))
    }

    /// Settings of any effects in this dimension. Counts and backgrounds are ignored.
    pub fn general(settings: &[Setting], dim: usize) -> Result<Self> {
        check_size(settings.iter().map(|setting| setting.outcomes.len() as f64).sum(), dim)?;
        Ok(Self::new(
            settings.iter().map(|setting| setting.outcomes.iter().map(|x| x.effect.matrix()).collect()),
        ))
    }

    /// The effects of each setting, and their sum.
    pub fn settings(&self) -> impl Iterator<Item = (&[Hermitian], &Hermitian)> {
        self.settings.iter().map(|(range, sum)| (&self.effects[range.clone()], sum))
    }

    /// The probability of each outcome in a state, that of its setting included.
    pub fn probabilities_of(&self, state: &Hermitian) -> Vec<f64> {
        self.probabilities(&self.weights(state))
    }

    /// Whether every setting adds up to a multiple of the identity, and the effects span all matrices.
    pub fn determine_every_state(&self) -> bool {
        const ROUNDING: f64 = 1e-9;
        let Some(dim) = self.effects.first().map(Hermitian::dim) else { return false };
        let is_scalar = |sum: &Hermitian| sum.dot(sum) * dim as f64 <= sum.trace().powi(2) * (1.0 + 1e-14);
        let mut basis: Vec<Hermitian> = Vec::new();
        for effect in &self.effects {
            if basis.len() == dim * dim {
                break;
            }
            let mut rest = effect.clone();
            basis.iter().for_each(|unit| rest.add_scaled(-unit.dot(&rest), unit));
            let square = rest.dot(&rest);
            if square > ROUNDING * effect.dot(effect) {
                rest.scale(1.0 / square.sqrt());
                basis.push(rest);
            }
        }
        basis.len() == dim * dim && self.settings.iter().all(|(_, sum)| is_scalar(sum))
    }

    pub(super) fn has_dim(&self, dim: usize) -> bool {
        !self.effects.is_empty() && self.effects.iter().all(|effect| effect.dim() == dim)
    }

    /// Tr(E_x H) for each outcome, with the same for the sum of its setting.
    pub(super) fn weights(&self, operator: &Hermitian) -> Vec<(f64, f64)> {
        let of_setting = |(range, sum): &(Range<usize>, Hermitian)| {
            let total = sum.dot(operator);
            self.effects[range.clone()].iter().map(move |effect| (effect.dot(operator), total))
        };
        self.settings.iter().flat_map(of_setting).collect()
    }

    /// The probability of each outcome, that of its setting included.
    pub(super) fn probabilities(&self, weights: &[(f64, f64)]) -> Vec<f64> {
        weights.iter().map(|(own, total)| own / total / self.settings.len() as f64).collect()
    }

    /// The gradient in the state of -sum q_x ln p_x.
    pub(super) fn slope(&self, truth: &[f64], weights: &[(f64, f64)]) -> Hermitian {
        let mut slope = Hermitian::zeros(self.effects[0].dim());
        for (range, sum) in &self.settings {
            slope.add_scaled(truth[range.clone()].iter().sum::<f64>() / weights[range.start].1, sum);
            for x in range.clone().filter(|&x| truth[x] > 0.0) {
                slope.add_scaled(-truth[x] / weights[x].0, &self.effects[x]);
            }
        }
        slope
    }
}
