//! Products of small complex matrices that skip the zeros of triangular ones.
//!
//! General-purpose kernels pack their operands and cannot skip a triangle at these sizes, which
//! made them the larger part of a gradient.

use faer::{Mat, MatRef, c64};
use pulp::Simd;

use crate::simd::{self, Aligned, LANES};
use crate::state::Hermitian;

/// The rows of a product that are computed together.
const TILE: usize = 4;

/// A complex matrix. Each row holds its real parts and then its imaginary parts, padded with zeros.
#[derive(Debug, Clone)]
pub(super) struct Planar {
    pub(super) rows: usize,
    pub(super) columns: usize,
    width: usize,
    stride: usize,
    data: Aligned,
}

impl Planar {
    pub(super) fn zeros(rows: usize, columns: usize) -> Self {
        let width = columns.next_multiple_of(LANES);
        // An odd number of cache lines a row spreads a column over all of the cache.
        let stride = 2 * width + LANES;
        Self { rows, columns, width, stride, data: simd::zeros(rows.next_multiple_of(TILE) * stride) }
    }

    pub(super) fn from_complex(matrix: MatRef<'_, c64>) -> Self {
        let mut planar = Self::zeros(matrix.nrows(), matrix.ncols());
        for row in 0..matrix.nrows() {
            let (re, im) = planar.row_mut(row);
            for (column, entry) in matrix.row(row).iter().enumerate() {
                (re[column], im[column]) = (entry.re, entry.im);
            }
        }
        planar
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.data.copy_from_slice(&other.data);
    }

    pub(super) fn read_adjoint(&mut self, matrix: &Mat<c64>) {
        for row in 0..self.rows {
            let (re, im) = self.row_mut(row);
            for ((re, im), entry) in re.iter_mut().zip(im).zip(matrix.col_as_slice(row)) {
                (*re, *im) = (entry.re, -entry.im);
            }
        }
    }

    pub(super) fn write_adjoint(&self, matrix: &mut Mat<c64>) {
        for row in 0..self.rows {
            let (re, im) = self.row(row);
            for ((re, im), entry) in re.iter().zip(im).zip(matrix.col_as_slice_mut(row)) {
                *entry = c64::new(*re, -im);
            }
        }
    }

    /// Becomes twice this matrix.
    #[inline(always)]
    pub(super) fn read_doubled(&mut self, matrix: &Hermitian) {
        let rows = || matrix.packed().chunks_exact(matrix.dim());
        for (row, packed) in rows().enumerate() {
            let (re, im) = self.row_mut(row);
            for (mirrored, other) in re.iter_mut().zip(rows()) {
                *mirrored = other[row];
            }
            for ((re, im), here) in re.iter_mut().zip(im).zip(packed) {
                (*re, *im) = (here + *re, here - *re);
            }
        }
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> (&[f64], &[f64]) {
        let (re, im) = self.data[row * self.stride..].split_at(self.width);
        (&re[..self.columns], &im[..self.columns])
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, row: usize) -> (&mut [f64], &mut [f64]) {
        let (re, im) = self.data[row * self.stride..].split_at_mut(self.width);
        (&mut re[..self.columns], &mut im[..self.columns])
    }
}

/// The zeros that a product may skip.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Skip {
    /// The left factor, as stored, is zero below its diagonal.
    pub(super) left: bool,
    /// The right factor is zero below its diagonal.
    pub(super) right: bool,
    /// The result is not needed below its diagonal.
    pub(super) result: bool,
}

impl Skip {
    pub(super) const NONE: Self = Self { left: false, right: false, result: false };
}

/// `left right`.
pub(super) const PLAIN: u8 = 0;
/// `left* right`.
pub(super) const ADJOINT: u8 = 1;
/// The real plus the imaginary part of `left* right`, for half the work. It goes in the real parts.
pub(super) const PACKED: u8 = 2;

/// Sets `out` to one `KIND` of product, or adds that to it.
#[inline(always)]
pub(super) fn multiply<S: Simd, const KIND: u8, const ADD: bool>(
    simd: S,
    out: &mut Planar,
    left: &Planar,
    right: &Planar,
    skip: Skip,
) {
    let lanes = S::F64_LANES;
    let (out_stride, out_width) = (out.stride / lanes, out.width / lanes);
    let (right_stride, right_width) = (right.stride / lanes, right.width / lanes);
    let results = S::as_mut_simd_f64s(&mut out.data).0;
    let rights = S::as_simd_f64s(&right.data).0;

    for top in (0..out.rows).step_by(TILE) {
        let first = if skip.left && KIND == PLAIN { top } else { 0 };
        let last = if skip.left && KIND != PLAIN { right.rows.min(top + TILE) } else { right.rows };
        for vector in if skip.result { top / lanes } else { 0 }..out.columns.div_ceil(lanes) {
            let last = if skip.right { last.min((vector + 1) * lanes) } else { last };
            let results = &mut results[top * out_stride + vector..];
            let mut sums = [(simd.splat_f64s(0.0), simd.splat_f64s(0.0)); TILE];
            if ADD {
                for (row, sum) in sums.iter_mut().enumerate() {
                    sum.0 = results[row * out_stride];
                    if KIND != PACKED {
                        sum.1 = results[row * out_stride + out_width];
                    }
                }
            }
            let terms = last.saturating_sub(first);
            // Iterators of one known length leave no bounds check in the loop.
            let rights = rights[first * right_stride..].chunks_exact(right_stride).take(terms);
            let lefts = Lefts::<KIND>::new(left, top, first, terms);
            for (k, right) in (0..terms).zip(rights) {
                let (re, im) = (right[vector], right[vector + right_width]);
                let (re, im) =
                    if KIND == PACKED { (simd.add_f64s(re, im), simd.sub_f64s(im, re)) } else { (re, im) };
                let entries = lefts.column(k);
                for (sum, (a, b)) in sums.iter_mut().zip(entries) {
                    let (a, b) = (simd.splat_f64s(a), simd.splat_f64s(b));
                    let (first, second) = (simd.mul_add_e_f64s(a, re, sum.0), sum.1);
                    *sum = match KIND {
                        PLAIN => (
                            simd.negate_mul_add_e_f64s(b, im, first),
                            simd.mul_add_e_f64s(b, re, simd.mul_add_e_f64s(a, im, second)),
                        ),
                        ADJOINT => (
                            simd.mul_add_e_f64s(b, im, first),
                            simd.negate_mul_add_e_f64s(b, re, simd.mul_add_e_f64s(a, im, second)),
                        ),
                        _ => (first, simd.mul_add_e_f64s(b, im, second)),
                    };
                }
            }
            for (row, sum) in sums.into_iter().enumerate() {
                if KIND == PACKED {
                    results[row * out_stride] = simd.add_f64s(sum.0, sum.1);
                } else {
                    (results[row * out_stride], results[row * out_stride + out_width]) = sum;
                }
            }
        }
    }
}

/// The rows of the left factor that one tile of the result needs.
struct Lefts<'a, const KIND: u8> {
    matrix: &'a Planar,
    top: usize,
    first: usize,
    rows: [(&'a [f64], &'a [f64]); TILE],
}

impl<'a, const KIND: u8> Lefts<'a, KIND> {
    #[inline(always)]
    fn new(matrix: &'a Planar, top: usize, first: usize, terms: usize) -> Self {
        let mut rows = [(&[][..], &[][..]); TILE];
        if KIND == PLAIN {
            for (k, row) in rows.iter_mut().enumerate() {
                let stored = &matrix.data[(top + k) * matrix.stride + first..];
                *row = (&stored[..terms], &stored[matrix.width..][..terms]);
            }
        }
        Self { matrix, top, first, rows }
    }

    /// The stored real and imaginary parts that multiply term `k` of the sum.
    #[inline(always)]
    fn column(&self, k: usize) -> [(f64, f64); TILE] {
        let mut entries = [(0.0, 0.0); TILE];
        if KIND != PLAIN {
            let stored = &self.matrix.data[(self.first + k) * self.matrix.stride + self.top..]
                [..self.matrix.width + TILE];
            let (re, im) = (&stored[..TILE], &stored[self.matrix.width..][..TILE]);
            for row in 0..TILE {
                entries[row] = (re[row], im[row]);
            }
        } else {
            for (entry, (re, im)) in entries.iter_mut().zip(self.rows) {
                *entry = (re[k], im[k]);
            }
        }
        entries
    }
}
