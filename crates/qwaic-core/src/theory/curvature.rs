//! Hessians, and what is asked of them.

use faer::{Mat, Side};

use super::Rows;
use super::losses::Slope;

pub(super) type Loss<'a> = dyn FnMut(&[f64]) -> Slope + 'a;

/// The Hessian, by Richardson's extrapolation of central differences of the exact gradient. The step
/// shrinks from a thousandth of `spreads` until two estimates agree.
pub(super) fn hessian(loss: &mut Loss, values: &[f64], spreads: &[f64]) -> Option<Mat<f64>> {
    let mut difference = |index: usize, step: f64| {
        let [above, below] = [step, -step].map(|step| {
            let mut moved = values.to_vec();
            moved[index] += step;
            loss(&moved)
        });
        Some(above?.1.iter().zip(below?.1).map(|(a, b)| (a - b) / (2.0 * step)).collect::<Vec<f64>>())
    };
    let mut columns = Vec::new();
    for (index, spread) in spreads.iter().enumerate() {
        let mut best: Option<(f64, Vec<f64>)> = None;
        for step in [1e-3, 1e-4, 1e-5, 1e-6, 1e-7].map(|share| share * spread) {
            let Some((wide, narrow)) = difference(index, step).zip(difference(index, step / 2.0)) else {
                continue;
            };
            let gap: f64 = wide.iter().zip(&narrow).map(|(a, b)| (a - b).abs()).sum();
            if best.as_ref().is_none_or(|best| gap < best.0) {
                best = Some((gap, wide.iter().zip(&narrow).map(|(a, b)| (4.0 * b - a) / 3.0).collect()));
            }
            if gap <= 1e-5 * narrow.iter().map(|entry| entry.abs()).sum::<f64>() {
                break;
            }
        }
        columns.push(best?.1);
    }
    Some(Mat::from_fn(values.len(), values.len(), |j, k| 0.5 * (columns[j][k] + columns[k][j])))
}

/// The inverse of a matrix that is positive definite beyond `tolerance`. Each value must show on the
/// scale of its prior, and none may be mimicked by the others; the units of the values play no part.
pub(super) fn inverse(matrix: &Mat<f64>, spreads: &[f64], tolerance: f64) -> Option<Mat<f64>> {
    if !spreads.iter().enumerate().all(|(k, spread)| matrix[(k, k)] * spread * spread > tolerance) {
        return None;
    }
    let (inverse, least) = pseudo_inverse(matrix, tolerance)?;
    (least > tolerance).then_some(inverse)
}

/// The inverse on the directions of clearly positive curvature, and the least eigenvalue of the matrix
/// scaled to a unit diagonal.
pub(super) fn pseudo_inverse(matrix: &Mat<f64>, tolerance: f64) -> Option<(Mat<f64>, f64)> {
    let dim = matrix.nrows();
    if dim == 0 {
        return Some((matrix.clone(), 1.0));
    }
    let unit = |k: usize| if matrix[(k, k)] > 1e-100 { matrix[(k, k)].sqrt().recip() } else { 0.0 };
    let scaled = Mat::from_fn(dim, dim, |j, k| matrix[(j, k)] * unit(j) * unit(k));
    let eigen = scaled.self_adjoint_eigen(Side::Lower).ok()?;
    let (values, vectors) = (eigen.S().column_vector(), eigen.U());
    let root = Mat::from_fn(dim, dim, |j, k| {
        if values[k] > tolerance { unit(j) * vectors[(j, k)] / values[k].sqrt() } else { 0.0 }
    });
    Some((&root * root.transpose(), values[0]))
}

/// Tr(A B) / 2.
pub(super) fn half_trace(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
    0.5 * (a * b).diagonal().column_vector().iter().sum::<f64>()
}

pub(super) fn rows(matrix: &Mat<f64>) -> Option<Rows> {
    let rows = || matrix.row_iter().map(|row| row.iter().map(|entry| entry + 0.0).collect()).collect();
    matrix.is_all_finite().then(rows)
}
