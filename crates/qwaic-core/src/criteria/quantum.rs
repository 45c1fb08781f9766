//! The quantum losses, the QWAIC of Yano, Maeda and Yamamoto, and QLOO.
//!
//! ```text
//! G^Q   = -Tr(rho ln sigma_B)
//! T^Q   = -mean Tr(r ln sigma_B)
//! QWAIC = T^Q + beta mean Cov[ln p, Tr(r ln sigma)]
//! QLOO  = T^Q + beta mean Cov[ln p, Tr(r Dln[sigma])]
//! ```
//!
//! Here r is a shot's snapshot, sigma_B the posterior mean, and Dln the derivative of the logarithm at
//! sigma_B. QLOO is the first-order change in -Tr(r ln sigma_B) when that shot is left out.

use rayon::prelude::*;

use super::classical::{Pointwise, Predictions};
use super::{Criterion, Estimate, Terms};
use crate::Result;
use crate::measurement::{CellMap, Measurement, Scratch};
use crate::parallel::{scan, total};
use crate::posterior::StateSample;
use crate::simd::{add_scaled, vectorized};
use crate::state::{Hermitian, MatrixDerivative, State};

/// The share of draws that may be singular to machine precision before QWAIC is undefined.
const SINGULAR_SHARE: f64 = 0.05;

/// Why a quantum loss or criterion has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Undefined {
    /// There are no snapshots.
    #[error("the design is not tomographically complete")]
    Incomplete,
    /// The logarithm of the estimate does not exist.
    #[error("the posterior mean has a zero eigenvalue, so it has no logarithm")]
    SingularMean,
    /// The logarithms of the draws do not exist.
    #[error("the model's states have zero eigenvalues, so they have no logarithm")]
    SingularDraws,
}

/// The criteria that judge the state.
#[derive(Debug, Clone)]
pub struct QuantumCriteria {
    /// T^Q.
    pub training_loss: Estimate,
    /// The paper's criterion.
    pub qwaic: Result<Criterion, Undefined>,
    /// The leave-one-out criterion.
    pub qloo: Criterion,
    /// Cells with a Pareto shape above 0.5 beyond the limit on reweighting, which keep their first-order terms.
    pub not_reweighted: usize,
}

/// The most cells to reweight, each of which costs a pass over the draws and an eigendecomposition.
pub(super) fn most_reweighted(dim: usize) -> usize {
    ((1 << 21) / (dim * dim)).min(2048)
}

/// The logarithm of the posterior mean, and its derivative.
struct MeanLog<'a> {
    sample: &'a StateSample,
    log: Hermitian,
    derivative: MatrixDerivative,
}

impl<'a> MeanLog<'a> {
    fn new(sample: &'a StateSample) -> Result<Option<Self>> {
        let eigen = sample.mean.eigen()?;
        Ok(eigen.has_full_rank().then(|| Self {
            sample,
            log: eigen.log(),
            derivative: MatrixDerivative::of_log(&eigen),
        }))
    }

    /// The effect of each block of draws on -Tr(state ln sigma_B).
    fn influence(&self, state: &Hermitian) -> Vec<f64> {
        let slope = self.derivative.along(state);
        self.sample.block_means.iter().map(|mean| -mean.dot(&slope)).collect()
    }
}

/// G^Q, the loss of the posterior mean against the true state.
pub fn generalization_loss(sample: &StateSample, truth: &Hermitian) -> Result<Result<Estimate, Undefined>> {
    let estimate = |mean: MeanLog| Estimate {
        value: -truth.dot(&mean.log),
        mcse: sample.series(mean.influence(truth)).mcse(),
    };
    Ok(MeanLog::new(sample)?.map(estimate).ok_or(Undefined::SingularMean))
}

pub(super) fn criteria(
    measurement: &Measurement,
    sample: &StateSample,
    predictions: &Predictions,
    pointwise: &Pointwise,
) -> Result<Result<QuantumCriteria, Undefined>> {
    let Some(snapshots) = measurement.snapshots() else { return Ok(Err(Undefined::Incomplete)) };
    let Some(mean) = MeanLog::new(sample)? else { return Ok(Err(Undefined::SingularMean)) };
    let (Some(mut losses), Some(inversion)) =
        (measurement.snapshot_traces(&mean.log), measurement.linear_inversion())
    else {
        return Ok(Err(Undefined::Incomplete));
    };
    let cells = measurement.cells();
    losses.iter_mut().for_each(|loss| *loss = -*loss);
    let training = Terms { cells: losses, influence: mean.influence(&inversion) };

    let penalties = Penalties { snapshots, predictions, mean_log: &pointwise.mean_log };
    let criterion = |penalty: &Terms| Criterion::new(&training, penalty, cells, sample.chains);
    let qwaic = logarithms(sample)?.map(|logs| {
        criterion(&penalties.covariance(&State::mean(&logs), |draw| logs[draw].dense().into_owned()))
    });
    let centre = mean.derivative.along(&State::mean(&sample.states));
    let mut left_out =
        penalties.covariance(&centre, |draw| mean.derivative.along_state(&sample.states[draw]));
    for (cell, penalty) in reweighted(snapshots, sample, predictions, pointwise)? {
        left_out.cells[cell] = penalty;
    }
    Ok(Ok(QuantumCriteria {
        training_loss: training.estimate(cells, sample.chains),
        qwaic: qwaic.ok_or(Undefined::SingularDraws),
        qloo: criterion(&left_out),
        not_reweighted: pointwise.heavy_omitted,
    }))
}

/// The logarithm of each state, unless they are singular.
fn logarithms(sample: &StateSample) -> Result<Option<Vec<State>>> {
    if sample.rank < sample.mean.dim() {
        return Ok(None);
    }
    let (logs, regular): (Vec<_>, Vec<bool>) =
        sample.states.par_iter().map(State::log).collect::<Result<_>>()?;
    let singular = regular.iter().filter(|&&regular| !regular).count();
    Ok((singular as f64 <= SINGULAR_SHARE * logs.len() as f64).then_some(logs))
}

struct Penalties<'a> {
    snapshots: &'a dyn CellMap,
    predictions: &'a Predictions<'a>,
    mean_log: &'a [f64],
}

impl Penalties<'_> {
    /// Cov[ln p, Tr(r O)] for each cell, given the mean of the operators O and that of each draw.
    fn covariance(&self, centre: &Hermitian, operator: impl Fn(usize) -> Hermitian + Sync) -> Terms {
        let predictions = self.predictions;
        let start = || (predictions.buffer(), predictions.zeros(), predictions.zeros());
        let (runs, influence) = scan(predictions.draws, start, |(buffer, products, sums), draw| {
            predictions.load(draw, buffer);
            let mut operator = operator(draw);
            operator.add_scaled(-1.0, centre);
            self.snapshots.apply(&operator, products, &mut buffer.scratch);
            let deviations = buffer.log.iter().zip(self.mean_log).map(|(log, mean)| log - mean);
            vectorized(|| {
                products.iter_mut().zip(deviations).for_each(|(product, deviation)| *product *= deviation)
            });
            add_scaled(sums, 1.0, products);
            predictions.beta * predictions.cells.mean(products)
        });
        Terms {
            cells: total(
                runs.iter().map(|run| &run.2[..]),
                predictions.beta / (predictions.draws - 1) as f64,
            ),
            influence,
        }
    }
}

/// For each heavy cell, the whole change in -Tr(r ln sigma_B) when one of its shots is left out.
fn reweighted(
    snapshots: &dyn CellMap,
    sample: &StateSample,
    predictions: &Predictions,
    pointwise: &Pointwise,
) -> Result<Vec<(usize, f64)>> {
    if pointwise.heavy.is_empty() {
        return Ok(Vec::new());
    }
    let mean = State::mean(&sample.states).eigen()?.log();
    let start = || (predictions.zeros(), Scratch::default());
    let (_, changes) = scan(pointwise.heavy.len(), start, |(traces, scratch), index| {
        let (cell, smoothed) = &pointwise.heavy[index];
        let mut change =
            State::weighted_sum(smoothed.weights.iter().copied().zip(&sample.states)).eigen()?.log();
        change.add_scaled(-1.0, &mean);
        snapshots.apply(&change, traces, scratch);
        Ok((*cell, -traces[*cell]))
    });
    changes.into_iter().collect()
}
