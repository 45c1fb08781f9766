//! Effects without product structure.

use std::sync::Arc;

use faer::linalg::matmul::matmul;
use faer::{Accum, ColMut, ColRef, Mat, MatMut, Par, c64};
use pulp::bytemuck::cast_slice_mut;

use super::kets::KetMap;
use super::{CellMap, Map, Scratch};
use crate::simd::{add_scaled, dot};
use crate::state::Hermitian;
use crate::{Result, invalid};

/// Whole matrices cost a quarter of the arithmetic of kets, so they are used while they fit the cache.
const CACHED_NUMBERS: usize = 1 << 21;
const MOST_NUMBERS: usize = 1 << 27;
/// Kets that are multiplied together.
const BLOCK: usize = 128;

/// Projectors on kets of `dim` amplitudes, not normalised.
pub(super) fn from_kets(dim: usize, kets: &[&[c64]]) -> Result<Map> {
    if kets.len() * dim * dim <= CACHED_NUMBERS {
        return from_matrices(dim, kets.iter().map(|ket| Hermitian::projector(ket)));
    }
    Ok(Arc::new(Kets::new(dim, kets)))
}

pub(super) fn from_matrices(dim: usize, effects: impl ExactSizeIterator<Item = Hermitian>) -> Result<Map> {
    let (count, most) = (effects.len(), MOST_NUMBERS / (dim * dim));
    if count > most {
        return Err(invalid!(
            "{count} effects of dimension {dim} must be held whole, and the limit is {most}; use fewer settings, or fewer bases on each site"
        ));
    }
    Ok(Arc::new(Matrices(effects.flat_map(|effect| effect.packed().to_vec()).collect())))
}

/// The stored numbers of each effect, end to end.
struct Matrices(Vec<f64>);

impl CellMap for Matrices {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], _: &mut Scratch) {
        let packed = operator.packed();
        values
            .iter_mut()
            .zip(self.0.chunks_exact(packed.len()))
            .for_each(|(value, effect)| *value = dot(effect, packed));
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, _: &mut Scratch) {
        let packed = operator.packed_mut();
        packed.fill(0.0);
        values
            .iter()
            .zip(self.0.chunks_exact(packed.len()))
            .for_each(|(&value, effect)| add_scaled(packed, value, effect));
    }
}

/// One ket in each column, and their squared norms.
pub(super) struct Kets(Mat<c64>, Vec<f64>);

impl Kets {
    pub(super) fn new(dim: usize, kets: &[&[c64]]) -> Self {
        let norms = kets.iter().map(|ket| ket.iter().map(c64::norm_sqr).sum()).collect();
        Self(Mat::from_fn(dim, kets.len(), |row, cell| kets[cell][row]), norms)
    }

    /// Lends a square matrix and a block of columns.
    fn lend(&self, scratch: &mut Scratch, work: impl FnOnce(MatMut<'_, c64>, &mut [c64])) {
        let dim = self.0.nrows();
        scratch.lend(2 * dim * (dim + BLOCK), |numbers, _| {
            let (square, block) = cast_slice_mut(numbers).split_at_mut(dim * dim);
            work(MatMut::from_column_major_slice_mut(square, dim, dim), block);
        });
    }
}

impl CellMap for Kets {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        let dim = operator.dim();
        self.lend(scratch, |mut square, block| {
            (0..dim * dim).for_each(|k| square[(k % dim, k / dim)] = operator.entry(k % dim, k / dim));
            for (index, values) in values.chunks_mut(BLOCK).enumerate() {
                let images =
                    MatMut::from_column_major_slice_mut(&mut block[..dim * values.len()], dim, values.len());
                matmul(
                    images,
                    Accum::Replace,
                    &square,
                    self.0.subcols(index * BLOCK, values.len()),
                    c64::ONE,
                    Par::Seq,
                );
                for (k, (value, image)) in values.iter_mut().zip(block.chunks_exact(dim)).enumerate() {
                    let ket = self.0.col_as_slice(index * BLOCK + k);
                    *value = dot(pulp::bytemuck::cast_slice(ket), pulp::bytemuck::cast_slice(image));
                }
            }
        });
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        let dim = operator.dim();
        self.lend(scratch, |mut square, block| {
            square.fill(c64::ZERO);
            for (index, values) in values.chunks(BLOCK).enumerate() {
                for (k, (value, scaled)) in values.iter().zip(block.chunks_exact_mut(dim)).enumerate() {
                    scaled
                        .iter_mut()
                        .zip(self.0.col_as_slice(index * BLOCK + k))
                        .for_each(|(to, from)| *to = from * value);
                }
                let scaled =
                    MatMut::from_column_major_slice_mut(&mut block[..dim * values.len()], dim, values.len());
                let kets = self.0.subcols(index * BLOCK, values.len());
                matmul(square.as_mut(), Accum::Add, scaled, kets.adjoint(), c64::ONE, Par::Seq);
            }
            for (k, packed) in operator.packed_mut().iter_mut().enumerate() {
                *packed = square[(k / dim, k % dim)].re + square[(k / dim, k % dim)].im;
            }
        });
    }
}

impl KetMap for Kets {
    fn amplitudes(&self, ket: &[c64], amplitudes: &mut [c64], _: &mut Scratch) {
        let (amplitudes, ket) = (ColMut::from_slice_mut(amplitudes), ColRef::from_slice(ket));
        matmul(amplitudes, Accum::Replace, self.0.adjoint(), ket, c64::ONE, Par::Seq);
    }

    fn combine(&self, weights: &[c64], ket: &mut [c64], _: &mut Scratch) {
        matmul(
            ColMut::from_slice_mut(ket),
            Accum::Replace,
            &self.0,
            ColRef::from_slice(weights),
            c64::ONE,
            Par::Seq,
        );
    }

    fn norms(&self) -> &[f64] {
        &self.1
    }

    fn cost(&self) -> f64 {
        (self.0.nrows() * self.0.ncols()) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, complex_normal, stream};
    use crate::testing::{assert_close, random_hermitian};

    #[test]
    fn kets_match_their_matrices() {
        let (rng, scratch) = (&mut stream(0, Purpose::Simulation, 0), &mut Scratch::default());
        let kets = Kets(Mat::from_fn(6, 300, |_, _| complex_normal(rng)), Vec::new());
        let matrices =
            from_matrices(6, (0..300).map(|k| Hermitian::projector(kets.0.col_as_slice(k)))).unwrap();
        let [found, expected] = [&kets as &dyn CellMap, matrices.as_ref()].map(|map| {
            let (mut operator, mut values) = (random_hermitian(6, 1), vec![0.0; 300]);
            map.apply(&operator, &mut values, scratch);
            map.adjoint(&values, &mut operator, scratch);
            (values, operator)
        });
        assert_close(&found.0, &expected.0, 1e-13);
        assert_close(found.1.packed(), expected.1.packed(), 1e-13);
    }
}
