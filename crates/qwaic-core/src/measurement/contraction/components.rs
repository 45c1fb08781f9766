//! The components of an operator in a product basis, found in real arithmetic.
//!
//! Each site has an orthogonal basis of Hermitian matrices; for a qubit it is I, X, Y, Z. A basis
//! matrix is either real and symmetric or i times a real antisymmetric one. A product with y of the
//! second kind is i^y times a real matrix, whose symmetry picks Re H or Im H out of the stored
//! Re H + Im H. So one real contraction and a sign give every component.

use std::mem::swap;

use faer::c64;
use pulp::Simd;

use super::merged::Merged;
use super::site::SiteMap;
use crate::simd::{self, Aligned};
use crate::state::Hermitian;

/// The identity, the symmetric and antisymmetric pairs, and the traceless diagonals (Gell-Mann).
pub(super) fn site_basis(dim: usize) -> Vec<Hermitian> {
    let diagonal = |entry: &dyn Fn(usize) -> f64| {
        Hermitian::from_lower(dim, |row, column| if row == column { entry(row).into() } else { c64::ZERO })
    };
    let mut basis = vec![diagonal(&|_| 1.0)];
    for pair in (0..dim).flat_map(|row| (0..row).map(move |column| (row, column))) {
        for value in [c64::ONE, c64::I] {
            basis.push(Hermitian::from_lower(
                dim,
                |row, column| if (row, column) == pair { value } else { c64::ZERO },
            ));
        }
    }
    for last in 1..dim {
        basis.push(diagonal(&|k| if k == last { -(last as f64) } else { f64::from(k < last) }));
    }
    basis
}

/// The map from an operator H to Tr(B H) for every product B of site basis matrices.
#[derive(Debug, Clone)]
pub(super) struct Components {
    leading: Vec<SiteMap>,
    merged: Merged,
    /// For each input of the site maps, the stored entry of H that goes there.
    sources: Vec<u32>,
    signs: Aligned,
}

impl Components {
    pub(super) fn new(dims: &[usize]) -> Self {
        let total: usize = dims.iter().product();
        let (mut sites, mut sources, mut imaginary) = (Vec::new(), vec![0], vec![0]);
        let mut place = total;
        for &dim in dims {
            let basis = site_basis(dim);
            sites.push(SiteMap::new(
                dim * dim,
                basis.iter().flat_map(|matrix| matrix.packed().to_vec()).collect(),
            ));
            place /= dim;
            let entries: Vec<usize> = (0..dim * dim).map(|k| (k / dim * total + k % dim) * place).collect();
            let kinds: Vec<usize> = basis.iter().map(|matrix| usize::from(is_imaginary(matrix))).collect();
            sources = outer_sum(&sources, &entries);
            imaginary = outer_sum(&imaginary, &kinds);
        }
        let (leading, merged) = Merged::split(&sites);
        let (run, padded) = merged.input_run();
        let mut signs = simd::zeros(padded * merged.runs);
        for (k, count) in imaginary.into_iter().enumerate() {
            signs[k / run * padded + k % run] = if count % 4 < 2 { 1.0 } else { -1.0 };
        }
        Self { leading, merged, sources: sources.into_iter().map(|source| source as u32).collect(), signs }
    }

    /// The length of the components, laid out as the input of any tree over the same sites. The
    /// methods need as much scratch space again.
    pub(super) fn len(&self) -> usize {
        self.signs.len()
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(
        &self,
        simd: S,
        operator: &Hermitian,
        components: &mut [f64],
        scratch: &mut [f64],
    ) {
        let (mut from, mut to) = (components, &mut scratch[..self.len()]);
        if self.leading.len().is_multiple_of(2) {
            // Each step moves the numbers to the other buffer, and they must end in `components`.
            swap(&mut from, &mut to);
        }
        let ((run, padded), packed) = (self.merged.input_run(), operator.packed());
        for (entries, sources) in from.chunks_exact_mut(padded).zip(self.sources.chunks_exact(run)) {
            entries.iter_mut().zip(sources).for_each(|(entry, &source)| *entry = packed[source as usize]);
        }
        self.merged.expand(simd, from, to);
        self.sweep::<S, false>(simd, &mut to, &mut from);
        self.sign(simd, to);
    }

    /// The transpose of [`Self::apply`]. It spends `components`.
    #[inline(always)]
    pub(super) fn adjoint<S: Simd>(
        &self,
        simd: S,
        components: &mut [f64],
        operator: &mut Hermitian,
        scratch: &mut [f64],
    ) {
        let (mut from, mut to) = (components, &mut scratch[..self.len()]);
        self.sign(simd, from);
        self.sweep::<S, true>(simd, &mut from, &mut to);
        self.merged.contract(simd, from, to);
        let ((run, padded), packed) = (self.merged.input_run(), operator.packed_mut());
        for (entries, sources) in to.chunks_exact(padded).zip(self.sources.chunks_exact(run)) {
            entries.iter().zip(sources).for_each(|(&entry, &source)| packed[source as usize] = entry);
        }
    }

    /// Applies every leading site to `values`, trading it with `spare` at each.
    #[inline(always)]
    fn sweep<'a, S: Simd, const TRANSPOSE: bool>(
        &self,
        simd: S,
        values: &mut &'a mut [f64],
        spare: &mut &'a mut [f64],
    ) {
        let mut node = self.len() / S::F64_LANES;
        for site in &self.leading {
            let len = node / site.columns;
            let outputs = S::as_mut_simd_f64s(spare).0.chunks_exact_mut(node);
            for (input, output) in S::as_simd_f64s(values).0.chunks_exact(node).zip(outputs) {
                if TRANSPOSE {
                    site.contract(simd, len, input, output)
                } else {
                    site.expand(simd, len, input, output)
                }
            }
            swap(values, spare);
            node = len;
        }
    }

    #[inline(always)]
    fn sign<S: Simd>(&self, simd: S, components: &mut [f64]) {
        for (component, sign) in
            S::as_mut_simd_f64s(components).0.iter_mut().zip(S::as_simd_f64s(&self.signs).0)
        {
            *component = simd.mul_f64s(*component, *sign);
        }
    }
}

fn is_imaginary(matrix: &Hermitian) -> bool {
    (0..matrix.dim()).any(|row| (0..row).any(|column| matrix.entry(row, column).im != 0.0))
}

fn outer_sum(slow: &[usize], fast: &[usize]) -> Vec<usize> {
    slow.iter().flat_map(|a| fast.iter().map(move |b| a + b)).collect()
}
