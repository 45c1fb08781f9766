//! Posterior summaries of the state's entries, for one model or a mixture.

use faer::c64;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Survey;
use crate::state::{Hermitian, State};
use crate::statistics::{Method, Summary, weighted_interval};

/// Batches, over all chains, whose means give the Monte Carlo error of an entry.
const BATCHES: usize = 32;

/// One number for the real and one for the imaginary part of each entry, row by row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    /// For the real parts.
    pub re: Vec<Vec<f64>>,
    /// For the imaginary parts.
    pub im: Vec<Vec<f64>>,
}

impl Matrix {
    /// The entries of a Hermitian matrix.
    pub fn of(matrix: &Hermitian) -> Self {
        let parts = matrix.parts();
        Self::from_parts(&parts, |index| -parts[index])
    }

    /// From numbers laid out as [`Hermitian::parts`]. Below the diagonal an imaginary part is the
    /// negative of its mirror image, and `mirrored` gives its number from that one's index.
    fn from_parts(parts: &[f64], mirrored: impl Fn(usize) -> f64) -> Self {
        let dim = parts.len().isqrt();
        let table = |entry: &dyn Fn(usize, usize) -> f64| {
            (0..dim).map(|j| (0..dim).map(|k| entry(j, k)).collect()).collect()
        };
        let im = |j: usize, k: usize| match j.cmp(&k) {
            std::cmp::Ordering::Less => parts[j * dim + k],
            std::cmp::Ordering::Equal => 0.0,
            std::cmp::Ordering::Greater => mirrored(k * dim + j),
        };
        Self { re: table(&|j, k| parts[j.max(k) * dim + j.min(k)]), im: table(&im) }
    }

    fn from_spreads(spreads: &[f64]) -> Self {
        Self::from_parts(spreads, |index| spreads[index])
    }
}

/// The estimated state, with the uncertainty of every entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    /// The posterior mean.
    pub state: Matrix,
    /// The posterior standard deviations.
    pub state_sd: Matrix,
    /// The lower and the upper ends of the 95% intervals.
    pub state_interval: [Matrix; 2],
    /// The Monte Carlo standard errors of `state`.
    pub state_mcse: Matrix,
}

impl Entries {
    /// From a summary of each of the [`Hermitian::parts`].
    pub fn from_summaries(summaries: &[Summary]) -> Self {
        let all = |field: fn(&Summary) -> f64| summaries.iter().map(field).collect::<Vec<_>>();
        let (mean, low, high) =
            (all(|part| part.mean), all(|part| part.interval[0]), all(|part| part.interval[1]));
        Self {
            state: Matrix::from_parts(&mean, |index| -mean[index]),
            state_sd: Matrix::from_spreads(&all(|part| part.sd)),
            state_interval: [
                Matrix::from_parts(&low, |index| -high[index]),
                Matrix::from_parts(&high, |index| -low[index]),
            ],
            state_mcse: Matrix::from_spreads(&all(|part| part.mcse)),
        }
    }

    /// The posterior mean, as a matrix to compute with.
    pub fn mean(&self) -> Hermitian {
        let Matrix { re, im } = &self.state;
        Hermitian::from_lower(re.len(), |row, column| c64::new(re[row][column], im[row][column]))
    }

    /// The entries under a mixture of posteriors, whose weights add up to 1.
    pub fn of_mixture(parts: &[(f64, &Survey)]) -> Self {
        let mean =
            Hermitian::weighted_sum(parts.iter().map(|(weight, survey)| (*weight, &survey.sample.mean)))
                .parts();
        let (mut variances, mut errors) = (vec![0.0; mean.len()], vec![0.0; mean.len()]);
        let mut draws: Vec<(&State, f64)> = Vec::new();
        for &(weight, survey) in parts {
            let (sample, own) = (&survey.sample, survey.sample.mean.parts());
            for k in 0..mean.len() {
                variances[k] += weight * (survey.variances[k] + (own[k] - mean[k]).powi(2));
            }
            let (blocks, batches) = (&sample.block_means, BATCHES.min(sample.block_means.len()));
            for batch in 0..batches {
                let members = &blocks[batch * blocks.len() / batches..(batch + 1) * blocks.len() / batches];
                let batch_mean = State::mean(members).parts();
                for k in 0..mean.len() {
                    errors[k] +=
                        (weight * (batch_mean[k] - own[k])).powi(2) / (batches * (batches - 1)) as f64;
                }
            }
            draws.extend(sample.states.iter().map(|state| (state, weight / sample.states.len() as f64)));
        }
        let dim = mean.len().isqrt();
        let summary = |k: usize, draws: &mut [(f64, f64)]| Summary {
            mean: mean[k],
            sd: variances[k].sqrt(),
            interval: weighted_interval(draws),
            mcse: errors[k].sqrt(),
            method: Method::Posterior,
        };
        let of_row = |row: usize| {
            let mut columns = vec![Vec::with_capacity(draws.len()); dim];
            for &(state, weight) in &draws {
                for (column, draws) in columns.iter_mut().enumerate() {
                    let entry = state.entry(row, column);
                    draws.push((if column <= row { entry.re } else { entry.im }, weight));
                }
            }
            columns
                .into_iter()
                .enumerate()
                .map(move |(column, mut draws)| summary(row * dim + column, &mut draws))
        };
        Self::from_summaries(&(0..dim).into_par_iter().flat_map_iter(of_row).collect::<Vec<_>>())
    }
}
