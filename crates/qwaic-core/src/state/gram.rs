//! The matrix A A* of a dense factor A.
//!
//! With A = X + i Y, its stored form Re + Im is the one real product (X, Y) (X - Y, X + Y)^T.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, c64};

use super::Hermitian;

#[derive(Debug, Clone)]
pub(crate) struct Gram {
    /// A.
    pub(crate) factor: Mat<c64>,
    /// The gradient in A: its real parts are for A's real parts, and so on.
    pub(crate) gradient: Mat<c64>,
    /// How many of A's columns are in use.
    pub(crate) width: usize,
    /// The two real factors, and the gradients in them.
    sides: [Mat<f64>; 2],
    slopes: [Mat<f64>; 2],
}

impl Gram {
    pub(crate) fn new(dim: usize, columns: usize) -> Self {
        Self::of(Mat::zeros(dim, columns))
    }

    pub(crate) fn of(factor: Mat<c64>) -> Self {
        let (dim, width) = factor.shape();
        let pair = || [(); 2].map(|()| Mat::zeros(dim, 2 * width));
        Self { gradient: Mat::zeros(dim, width), factor, width, sides: pair(), slopes: pair() }
    }

    /// Sets `state` to A A*.
    pub(crate) fn state(&mut self, state: &mut Hermitian) {
        let (dim, [left, right]) = (state.dim(), &mut self.sides);
        for k in 0..self.width {
            let column = self.factor.col_as_slice(k);
            fill(left.col_as_slice_mut(2 * k), column, |entry| entry.re);
            fill(left.col_as_slice_mut(2 * k + 1), column, |entry| entry.im);
            fill(right.col_as_slice_mut(2 * k), column, |entry| entry.re - entry.im);
            fill(right.col_as_slice_mut(2 * k + 1), column, |entry| entry.re + entry.im);
        }
        let transposed = MatMut::from_column_major_slice_mut(state.packed_mut(), dim, dim);
        let [left, right] = self.sides.each_ref().map(|side| side.subcols(0, 2 * self.width));
        matmul(transposed, Accum::Replace, right, left.transpose(), 1.0, Par::Seq);
    }

    /// Sets `self.gradient` to that of Tr(slope A A*), which is 2 slope A. It follows [`Self::state`].
    pub(crate) fn pull_back(&mut self, slope: &Hermitian) {
        let (stored, used) =
            (MatRef::from_row_major_slice(slope.packed(), slope.dim(), slope.dim()), 2 * self.width);
        let ([left, right], [in_left, in_right]) = (&self.sides, &mut self.slopes);
        matmul(in_left.subcols_mut(0, used), Accum::Replace, stored, right.subcols(0, used), 1.0, Par::Seq);
        matmul(
            in_right.subcols_mut(0, used),
            Accum::Replace,
            stored.transpose(),
            left.subcols(0, used),
            1.0,
            Par::Seq,
        );
        for k in 0..self.width {
            let [direct, mixed] = [&*in_left, &*in_right]
                .map(|side| side.col_as_slice(2 * k).iter().zip(side.col_as_slice(2 * k + 1)));
            for ((entry, (x, y)), (minus, plus)) in
                self.gradient.col_as_slice_mut(k).iter_mut().zip(direct).zip(mixed)
            {
                *entry = c64::new(x + plus + minus, y + plus - minus);
            }
        }
    }
}

fn fill(parts: &mut [f64], entries: &[c64], part: impl Fn(&c64) -> f64) {
    parts.iter_mut().zip(entries).for_each(|(to, from)| *to = part(from));
}
