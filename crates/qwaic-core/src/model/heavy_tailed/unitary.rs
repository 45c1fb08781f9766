//! A unitary whose first columns are a pilot's eigenvectors.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, c64};

use crate::model::factor::reflections;
use crate::state::Eigen;

#[derive(Debug, Clone)]
pub(super) enum Unitary {
    Dense(Mat<c64>),
    /// I - Z Y*, and room for Y* or Z* times a matrix.
    Reflecting {
        y: Mat<c64>,
        z: Mat<c64>,
        projected: Mat<c64>,
    },
}

impl Unitary {
    /// It has at least `count` of the eigenvectors.
    pub(super) fn new(eigen: &Eigen, count: usize) -> Self {
        let dim = eigen.values.len();
        if 6 * count > dim {
            return Self::Dense(eigen.vectors.clone());
        }
        let (y, z) = reflections(eigen.vectors.subcols(0, count));
        Self::Reflecting { y, z, projected: Mat::zeros(count, dim) }
    }

    pub(super) fn apply(&mut self, out: MatMut<'_, c64>, matrix: MatRef<'_, c64>) {
        match self {
            Self::Dense(vectors) => matmul(out, Accum::Replace, &*vectors, matrix, c64::ONE, Par::Seq),
            Self::Reflecting { y, z, projected } => reflect(out, z, y, projected, matrix),
        }
    }

    pub(super) fn undo(&mut self, out: MatMut<'_, c64>, matrix: MatRef<'_, c64>) {
        match self {
            Self::Dense(vectors) => {
                matmul(out, Accum::Replace, vectors.adjoint(), matrix, c64::ONE, Par::Seq)
            }
            Self::Reflecting { y, z, projected } => reflect(out, y, z, projected, matrix),
        }
    }
}

/// Sets `out` to (I - A B*) `matrix`.
fn reflect(
    mut out: MatMut<'_, c64>,
    a: &Mat<c64>,
    b: &Mat<c64>,
    room: &mut Mat<c64>,
    matrix: MatRef<'_, c64>,
) {
    let mut projected = room.subcols_mut(0, matrix.ncols());
    matmul(&mut projected, Accum::Replace, b.adjoint(), matrix, c64::ONE, Par::Seq);
    out.copy_from(matrix);
    matmul(out, Accum::Add, a, projected, -c64::ONE, Par::Seq);
}
