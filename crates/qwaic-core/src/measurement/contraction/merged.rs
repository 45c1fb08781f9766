//! The trailing sites of a product, applied together as one small matrix.
//!
//! Their indices change fastest, so they cannot be mapped slab by slab. Once they are done, every
//! other site works on contiguous whole vectors and needs no shuffle.

use faer::{Mat, MatRef};
use pulp::Simd;

use super::site::{SiteMap, slabs};
use crate::simd::{self, Aligned, LANES};

/// Sites are merged while their joint matrix has no more columns and rows than this.
const MOST_COLUMNS: usize = 16;
const MOST_ROWS: usize = 256;

/// A matrix that acts on each of many consecutive runs of numbers, each padded to whole vectors.
#[derive(Debug, Clone)]
pub(super) struct Merged {
    /// The number of runs: one for each input index of the leading sites.
    pub(super) runs: usize,
    forward: Columns,
    backward: Columns,
}

impl Merged {
    /// Merges the trailing sites, with the factors of all of them, and returns the leading ones.
    pub(super) fn split(sites: &[SiteMap]) -> (Vec<SiteMap>, Self) {
        let columns = |sites: &[SiteMap]| sites.iter().map(|site| site.columns).product::<usize>();
        let rows = |sites: &[SiteMap]| sites.iter().map(|site| site.rows).product::<usize>();
        let first = (0..sites.len())
            .find(|&k| columns(&sites[k..]) <= MOST_COLUMNS && rows(&sites[k..]) <= MOST_ROWS)
            .unwrap_or(sites.len() - 1);
        let (leading, trailing) = sites.split_at(first);
        let factor = Mat::<f64>::full(1, 1, sites.iter().map(|site| site.factor).product());
        let joint = trailing.iter().fold(factor, |joint, site| {
            joint.kron(MatRef::from_row_major_slice(&site.entries, site.rows, site.columns))
        });
        let (forward, backward) = (Columns::new(joint.as_ref()), Columns::new(joint.transpose()));
        (leading.to_vec(), Self { runs: columns(leading), forward, backward })
    }

    /// The length of an input run, without and with its padding.
    pub(super) fn input_run(&self) -> (usize, usize) {
        (self.forward.count, self.backward.padded)
    }

    /// The length of an output run, without and with its padding.
    pub(super) fn output_run(&self) -> (usize, usize) {
        (self.backward.count, self.forward.padded)
    }

    #[inline(always)]
    pub(super) fn expand<S: Simd>(&self, simd: S, input: &[f64], output: &mut [f64]) {
        self.forward.apply(simd, self.backward.padded, input, output);
    }

    /// The transpose of [`Self::expand`].
    #[inline(always)]
    pub(super) fn contract<S: Simd>(&self, simd: S, input: &[f64], output: &mut [f64]) {
        self.backward.apply(simd, self.forward.padded, input, output);
    }
}

/// A matrix as, for each vector of rows, the columns that are not zero there.
#[derive(Debug, Clone)]
struct Columns {
    count: usize,
    padded: usize,
    /// Where each group of [`LANES`] rows starts and ends in `indices` and `entries`.
    bounds: Vec<usize>,
    indices: Vec<usize>,
    entries: Aligned,
}

impl Columns {
    fn new(matrix: MatRef<'_, f64>) -> Self {
        let (rows, count) = matrix.shape();
        let (mut bounds, mut indices, mut entries) = (vec![0], Vec::new(), simd::zeros(0));
        for top in (0..rows).step_by(LANES) {
            for column in 0..count {
                let lanes: [f64; LANES] =
                    std::array::from_fn(|k| if top + k < rows { matrix[(top + k, column)] } else { 0.0 });
                if lanes != [0.0; LANES] {
                    indices.push(column);
                    entries.extend_from_slice(&lanes);
                }
            }
            bounds.push(indices.len());
        }
        Self { count, padded: rows.next_multiple_of(LANES), bounds, indices, entries }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, stride: usize, input: &[f64], output: &mut [f64]) {
        /// Enough independent sums to keep the multipliers busy.
        const TOGETHER: usize = 8;
        let mut inputs = input.chunks_exact(TOGETHER * stride);
        let mut outputs = output.chunks_exact_mut(TOGETHER * self.padded);
        for (input, output) in inputs.by_ref().zip(outputs.by_ref()) {
            self.apply_to::<S, TOGETHER>(simd, stride, input, output);
        }
        let outputs = outputs.into_remainder().chunks_exact_mut(self.padded);
        for (input, output) in inputs.remainder().chunks_exact(stride).zip(outputs) {
            self.apply_to::<S, 1>(simd, stride, input, output);
        }
    }

    #[inline(always)]
    fn apply_to<S: Simd, const RUNS: usize>(
        &self,
        simd: S,
        stride: usize,
        input: &[f64],
        output: &mut [f64],
    ) {
        let parts = LANES / S::F64_LANES;
        let runs = slabs::<_, RUNS>(input, stride);
        let (output, entries) = (S::as_mut_simd_f64s(output).0, S::as_simd_f64s(&self.entries).0);
        for (group, bounds) in self.bounds.windows(2).enumerate() {
            for part in 0..parts {
                let mut sums = [simd.splat_f64s(0.0); RUNS];
                let columns = entries[bounds[0] * parts..bounds[1] * parts].chunks_exact(parts);
                for (&index, column) in self.indices[bounds[0]..bounds[1]].iter().zip(columns) {
                    for (sum, run) in sums.iter_mut().zip(runs) {
                        *sum = simd.mul_add_e_f64s(simd.splat_f64s(run[index]), column[part], *sum);
                    }
                }
                for (run, sum) in sums.into_iter().enumerate() {
                    output[run * (self.padded / S::F64_LANES) + group * parts + part] = sum;
                }
            }
        }
    }
}
