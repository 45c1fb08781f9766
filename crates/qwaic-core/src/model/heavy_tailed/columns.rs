//! A factor Z of the matrix-F, built from independent pieces.
//!
//! Take the first column of F's Cholesky factor as (l, s y), with s^2 = 1 + l^2. What remains of F is
//! R F' R, where R^2 = I + y y* and F' is a smaller matrix-F that is independent of l and y. So column j of Z
//! is R_0 ... R_(j-1) applied to (l_j, s_j y_j). With the y_j as the columns of a strictly lower Y, and
//! V = diag(l) + Y diag(s), all of them at once are
//!
//! ```text
//! Z = V + Y X,   M X = strictly upper part of Y* V,   M = diag(1 + r) - strictly upper part of Y* Y
//! ```
//!
//! where r_j^2 = 1 + |y_j|^2. This is the compact form of a product of rank-one updates (Schreiber and
//! Van Loan 1989). A name that ends in `_slope` is the gradient in that matrix.

use std::ops::{Range, RangeTo};

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::traits::Conjugate;
use faer::{Accum, Mat, MatMut, MatRef, Par, c64};

/// Below this dimension, skipping a triangle's zeros costs more than it saves.
const LEAST_TRIANGLE: usize = 32;
/// Columns that share one triangular solve.
const PANEL: usize = 24;
const FULL: BlockStructure = BlockStructure::Rectangular;
const LOWER: BlockStructure = BlockStructure::TriangularLower;
const UPPER: BlockStructure = BlockStructure::TriangularUpper;

#[derive(Debug, Clone)]
pub(super) struct Columns {
    y: Mat<c64>,
    m: Mat<c64>,
    x: Mat<c64>,
    pub(super) z: Mat<c64>,
    pub(super) z_slope: Mat<c64>,
    y_slope: Mat<c64>,
    m_slope: Mat<c64>,
    /// The gradient in the right side of the system for X.
    right_slope: Mat<c64>,
    /// l and s.
    sizes: Vec<(f64, f64)>,
    /// The columns that are built. What the others would leave of F is replaced by its mean.
    pub(super) width: usize,
}

impl Columns {
    pub(super) fn new(dim: usize) -> Self {
        let [y, m, x, z, z_slope, y_slope, m_slope, right_slope] = [(); 8].map(|()| Mat::zeros(dim, dim));
        Self { y, m, x, z, z_slope, y_slope, m_slope, right_slope, sizes: vec![(0.0, 1.0); dim], width: dim }
    }

    /// The mean of that remainder is this multiple of the identity. Each R_j turns it into more of y_j.
    pub(super) fn remainder(&self) -> f64 {
        (self.y.nrows() - self.width) as f64 / (2 * self.width + 1) as f64
    }

    /// y_j, to be set before [`Self::prepare`].
    pub(super) fn direction_mut(&mut self, j: usize) -> &mut [c64] {
        &mut self.y.col_as_slice_mut(j)[j + 1..]
    }

    /// y_j and the gradient in it, after [`Self::finish`].
    pub(super) fn direction(&self, j: usize) -> (&[c64], &[c64]) {
        (&self.y.col_as_slice(j)[j + 1..], &self.y_slope.col_as_slice(j)[j + 1..])
    }

    /// r_j.
    pub(super) fn stretch(&self, j: usize) -> f64 {
        self.m[(j, j)].re - 1.0
    }

    /// Does what depends on Y alone.
    pub(super) fn prepare(&mut self) {
        let (width, y) = (self.width, self.y.subcols(0, self.width));
        product(
            (self.m.get_mut(..width, ..width), UPPER),
            Accum::Replace,
            (y.adjoint(), UPPER),
            (y, LOWER),
            -1.0,
        );
        for j in 0..self.y.ncols() {
            let direction = &self.y.col_as_slice(j)[j + 1..];
            self.m[(j, j)] = (1.0 + (1.0 + inner(direction, direction)).sqrt()).into();
        }
    }

    /// Builds these columns of Z, given each ln l_j.
    pub(super) fn build(&mut self, columns: Range<usize>, log_sizes: &[f64]) {
        let remainder = self.remainder();
        let Self { y, m, x, z, sizes, .. } = self;
        for j in columns.clone() {
            let l = log_sizes[j].exp();
            let s = (1.0 + remainder + l * l).sqrt();
            sizes[j] = (l, s);
            // The solve works in place, and would keep for ever what one overflow left here.
            x.col_as_slice_mut(j)[j..].fill(c64::ZERO);
            let right = x.col_as_slice_mut(j).iter_mut().zip(y.row(j).iter()).zip(&m.col_as_slice(j)[..j]);
            right.for_each(|((entry, y), m)| *entry = y.conj() * l - m * s);
            z.col_as_slice_mut(j).iter_mut().zip(y.col_as_slice(j)).for_each(|(entry, y)| *entry = y * s);
            z[(j, j)] = l.into();
        }
        for (columns, earlier) in panels(columns) {
            let mut x = x.get_mut(earlier, columns.clone());
            solve_upper_triangular_in_place(m.get(earlier, earlier), x.as_mut(), Par::Seq);
            matmul(z.get_mut(.., columns), Accum::Add, y.get(.., earlier), x, c64::ONE, Par::Seq);
        }
    }

    /// From these columns of `z_slope`, adds the gradient in each ln l_j to `gradient[j]`.
    pub(super) fn pull_back(&mut self, columns: Range<usize>, gradient: &mut [f64]) {
        let Self { y, m, z_slope, right_slope, sizes, .. } = self;
        for (columns, earlier) in panels(columns.clone()) {
            let (mut right, z_slope) =
                (right_slope.get_mut(earlier, columns.clone()), z_slope.get(.., columns.clone()));
            matmul(&mut right, Accum::Replace, y.get(.., earlier).adjoint(), z_slope, c64::ONE, Par::Seq);
            solve_lower_triangular_in_place(m.get(earlier, earlier).adjoint(), right, Par::Seq);
        }
        for j in columns {
            let (right, unused) = right_slope.col_as_slice_mut(j).split_at_mut(j);
            unused.fill(c64::ZERO);
            let along_l =
                z_slope[(j, j)].re + right.iter().zip(y.row(j).iter()).map(|(a, b)| (a * b).re).sum::<f64>();
            let along_s =
                inner(z_slope.col_as_slice(j), y.col_as_slice(j)) - inner(right, &m.col_as_slice(j)[..j]);
            let (l, s) = sizes[j];
            gradient[j] += l * (along_l + along_s * l / s);
        }
    }

    /// Finds the gradient in Y, once every column has been pulled back.
    pub(super) fn finish(&mut self) {
        let Self { y, m, x, z_slope, y_slope, m_slope, right_slope, sizes, width, .. } = self;
        let (used, x) = (..*width, x.get(..*width, ..*width).adjoint());
        product(
            (y_slope.get_mut(.., used), LOWER),
            Accum::Replace,
            (z_slope.get(.., used), FULL),
            (x, LOWER),
            1.0,
        );
        product(
            (m_slope.get_mut(used, used), UPPER),
            Accum::Replace,
            (right_slope.get(used, used), UPPER),
            (x, LOWER),
            -1.0,
        );
        // From here `m_slope` is the gradient in Y* Y plus its adjoint.
        for (j, &(l, s)) in sizes[used].iter().enumerate() {
            m_slope[(j, j)] = (m_slope[(j, j)].re / (m[(j, j)].re - 1.0)).into();
            for (i, right) in right_slope.col_as_slice(j)[..j].iter().enumerate() {
                let entry = right * s - m_slope[(i, j)];
                (m_slope[(i, j)], m_slope[(j, i)]) = (entry, entry.conj());
                y_slope[(j, i)] += right.conj() * l;
            }
            let direct = y_slope.col_as_slice_mut(j).iter_mut().zip(z_slope.col_as_slice(j));
            direct.for_each(|(entry, slope)| *entry += slope * s);
        }
        product(
            (y_slope.get_mut(.., used), LOWER),
            Accum::Add,
            (y.get(.., used), LOWER),
            (m_slope.get(used, used), FULL),
            1.0,
        );
    }
}

/// Runs of columns, each with the rows of X that are not zero in it.
fn panels(columns: Range<usize>) -> impl Iterator<Item = (Range<usize>, RangeTo<usize>)> {
    let panel = move |start: usize| start..columns.end.min(start + PANEL);
    (columns.start..columns.end)
        .step_by(PANEL)
        .map(panel)
        .filter(|run| run.end > 1)
        .map(|run| (run.clone(), ..run.end - 1))
}

/// A product whose factors are zero outside their shapes, and of which only the result's is needed.
fn product(
    (result, shape): (MatMut<'_, c64>, BlockStructure),
    accumulate: Accum,
    left: (MatRef<'_, impl Conjugate<Canonical = c64>>, BlockStructure),
    right: (MatRef<'_, impl Conjugate<Canonical = c64>>, BlockStructure),
    factor: f64,
) {
    let side = result.nrows();
    if side < LEAST_TRIANGLE || result.ncols() != side || left.0.ncols() != side {
        return matmul(result, accumulate, left.0, right.0, factor.into(), Par::Seq);
    }
    triangular::matmul(result, shape, accumulate, left.0, left.1, right.0, right.1, factor.into(), Par::Seq);
}

/// The real part of the inner product.
pub(super) fn inner(left: &[c64], right: &[c64]) -> f64 {
    crate::simd::dot(pulp::bytemuck::cast_slice(left), pulp::bytemuck::cast_slice(right))
}
