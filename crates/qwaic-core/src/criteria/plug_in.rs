//! The criteria of a model's likeliest state.
//!
//! ```text
//! AIC  = L + d / n
//! BIC  = L + d ln n / (2 n)
//! QAIC = L + (d + Tr(J^Q I^-1)) / (2 n)
//! ```
//!
//! L is that state's loss -mean ln p, and d the count of free parameters. QAIC is the QAIC_LL of the
//! paper's Remark D.12, with I the Fisher information of a shot and J^Q the Hessian of the relative
//! entropy, both at that state. The trace runs over the directions in which the model can move there.

use faer::{Mat, Side};

use super::{Criterion, Estimate};
use crate::measurement::{Cells, Debiaser, Measurement, Scratch};
use crate::posterior::Likeliest;
use crate::simd::LEAST_WEIGHT;
use crate::state::{Hermitian, MatrixDerivative};
use crate::{Error, Result};

/// An eigenvalue worth fewer shots than this is a zero that the optimiser stopped short of.
const LEAST_SHOTS: f64 = 0.1;
/// A tangent whose square is this much less than the longest's is no direction of its own.
const DEGENERATE: f64 = 1e-12;

/// Why QAIC has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoQaic {
    /// J^Q is infinite.
    #[error("the likeliest state has a zero eigenvalue, so J^Q is infinite")]
    Boundary,
    /// There is no J^Q.
    #[error("a classical model has no states")]
    Classical,
    /// I is singular.
    #[error("the design does not see every direction in which the model can move")]
    Unseen,
    /// There are too many tangents.
    #[error(
        "it needs dense matrices of the parameters, and there are more than {}",
        Likeliest::MOST_TANGENTS
    )]
    TooLarge,
}

/// The criteria that plug in one estimate.
#[derive(Debug, Clone)]
pub struct PlugInCriteria {
    /// L.
    pub loss: f64,
    /// d.
    pub parameters: usize,
    /// Akaike's criterion.
    pub aic: Criterion,
    /// Schwarz's criterion.
    pub bic: Criterion,
    /// The quantum criterion of Yano and Yamamoto.
    pub qaic: Result<Criterion, NoQaic>,
}

impl PlugInCriteria {
    /// Evaluates them.
    pub fn new(measurement: &Measurement, likeliest: &Likeliest) -> Result<Self> {
        let (cells, mut losses) = (measurement.cells(), measurement.cells().counts().to_vec());
        measurement.probabilities(likeliest.source(), &mut losses, &mut Scratch::default());
        losses.iter_mut().for_each(|p| *p = -p.max(LEAST_WEIGHT).ln());
        Ok(Self::of_losses(cells, &losses, likeliest.parameters, quantum_trace(measurement, likeliest)?))
    }

    /// From each cell's -ln p at the likeliest parameters, their count, and Tr(J^Q I^-1).
    pub fn of_losses(cells: &Cells, losses: &[f64], parameters: usize, trace: Result<f64, NoQaic>) -> Self {
        let (loss, count, shots) = (cells.mean(losses), parameters as f64, cells.shots());
        let criterion = |penalty: f64| Criterion {
            total: Estimate { value: loss + penalty / shots, mcse: 0.0 },
            penalty: Estimate { value: penalty / shots, mcse: 0.0 },
            penalty_error: 0.0,
            terms: losses.iter().map(|loss| loss + penalty / shots).collect(),
        };
        Self {
            loss,
            parameters,
            aic: criterion(count),
            bic: criterion(count * shots.ln() / 2.0),
            qaic: trace.map(|trace| criterion((count + trace) / 2.0)),
        }
    }
}

/// Tr(J^Q I^-1).
fn quantum_trace(measurement: &Measurement, likeliest: &Likeliest) -> Result<Result<f64, NoQaic>> {
    let eigen = likeliest.state.eigen()?;
    if eigen.values.iter().any(|value| value * measurement.cells().shots() < LEAST_SHOTS) {
        return Ok(Err(NoQaic::Boundary));
    }
    let Some(tangents) = &likeliest.tangents else { return Ok(Err(NoQaic::TooLarge)) };
    if tangents.is_empty() {
        return Ok(Ok(0.0));
    }
    let Some(fisher) = Debiaser::new(measurement, &likeliest.state) else { return Ok(Err(NoQaic::Unseen)) };
    let stacked = |map: &dyn Fn(&Hermitian) -> Hermitian| {
        let images: Vec<Hermitian> = tangents.iter().map(map).collect();
        Mat::from_fn(images[0].packed().len(), images.len(), |j, k| images[k].packed()[j])
    };
    let (plain, log) = (stacked(&Hermitian::clone), MatrixDerivative::of_log(&eigen));
    let basis = inverse_root(plain.transpose() * &plain)?;
    let form = |map: &dyn Fn(&Hermitian) -> Hermitian| {
        basis.transpose() * (plain.transpose() * stacked(map)) * &basis
    };
    let whitening = inverse_root(form(&|tangent| fisher.information(tangent)))?;
    if whitening.ncols() < basis.ncols() {
        return Ok(Err(NoQaic::Unseen));
    }
    let ratio = whitening.transpose() * form(&|tangent| log.along(tangent)) * &whitening;
    Ok(Ok(ratio.diagonal().column_vector().sum()))
}

/// R such that R^T M R is the identity, with one column for each direction in which M is not degenerate.
fn inverse_root(matrix: Mat<f64>) -> Result<Mat<f64>> {
    let size = matrix.nrows();
    if size == 0 {
        return Ok(matrix);
    }
    let eigen = matrix
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Numerical("QAIC has no finite matrices".into()))?;
    let kept: Vec<usize> = (0..size).filter(|&k| eigen.S()[k] > DEGENERATE * eigen.S()[size - 1]).collect();
    Ok(Mat::from_fn(size, kept.len(), |j, k| eigen.U()[(j, kept[k])] / eigen.S()[kept[k]].sqrt()))
}
