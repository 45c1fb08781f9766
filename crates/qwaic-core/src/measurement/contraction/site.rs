//! The map of one site, applied to long runs of numbers at once.

use pulp::Simd;

/// The Pauli projectors X0, X1, Y0, Y1, Z0, Z1 in terms of I, X, Y, Z, times 2.
#[rustfmt::skip]
const PAULI: [f64; 24] = [
    1.0, 1.0, 0.0, 0.0,    1.0, -1.0, 0.0, 0.0,
    1.0, 0.0, 1.0, 0.0,    1.0, 0.0, -1.0, 0.0,
    1.0, 0.0, 0.0, 1.0,    1.0, 0.0, 0.0, -1.0,
];

/// A real matrix that acts on one site's index. It is `factor` times `entries`, row by row, and the
/// methods leave `factor` to their caller.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct SiteMap {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) factor: f64,
    pub(super) entries: Vec<f64>,
    /// Whether `entries` is [`PAULI`], which needs only additions.
    pauli: bool,
}

impl SiteMap {
    pub(super) fn new(columns: usize, entries: Vec<f64>) -> Self {
        let rows = entries.len() / columns;
        let pauli = columns == 4 && entries.iter().map(|entry| 2.0 * entry).eq(PAULI);
        let (factor, entries) = if pauli { (0.5, PAULI.to_vec()) } else { (1.0, entries) };
        Self { rows, columns, factor, entries, pauli }
    }

    /// Maps `columns` slabs of `len` vectors in `input` to `rows` slabs in `output`.
    #[inline(always)]
    pub(super) fn expand<S: Simd>(&self, simd: S, len: usize, input: &[S::f64s], output: &mut [S::f64s]) {
        match (self.rows, self.columns) {
            _ if self.pauli => {
                let (input, output) = (slabs::<_, 4>(input, len), slabs_mut::<_, 6>(output, len));
                for k in 0..len {
                    let (identity, axes) = (input[0][k], [input[1][k], input[2][k], input[3][k]]);
                    for (axis, component) in axes.into_iter().enumerate() {
                        output[2 * axis][k] = simd.add_f64s(identity, component);
                        output[2 * axis + 1][k] = simd.sub_f64s(identity, component);
                    }
                }
            }
            (4, 4) => combine_fixed::<S, 4, 4>(simd, &self.entries, (4, 1), len, input, output),
            (6, 4) => combine_fixed::<S, 6, 4>(simd, &self.entries, (4, 1), len, input, output),
            (_, columns) => combine(simd, &self.entries, (columns, 1), len, input, output),
        }
    }

    /// The transpose of [`Self::expand`].
    #[inline(always)]
    pub(super) fn contract<S: Simd>(&self, simd: S, len: usize, input: &[S::f64s], output: &mut [S::f64s]) {
        match (self.rows, self.columns) {
            _ if self.pauli => {
                let (input, output) = (slabs::<_, 6>(input, len), slabs_mut::<_, 4>(output, len));
                for k in 0..len {
                    let mut sums = [input[0][k]; 3];
                    for axis in 0..3 {
                        let (up, down) = (input[2 * axis][k], input[2 * axis + 1][k]);
                        (sums[axis], output[axis + 1][k]) =
                            (simd.add_f64s(up, down), simd.sub_f64s(up, down));
                    }
                    output[0][k] = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), sums[2]);
                }
            }
            (4, 4) => combine_fixed::<S, 4, 4>(simd, &self.entries, (1, 4), len, input, output),
            (6, 4) => combine_fixed::<S, 4, 6>(simd, &self.entries, (1, 4), len, input, output),
            (_, columns) => combine(simd, &self.entries, (1, columns), len, input, output),
        }
    }
}

/// Output slab j is the sum over k of `entries[j * strides.0 + k * strides.1]` times input slab k.
#[inline(always)]
fn combine<S: Simd>(
    simd: S,
    entries: &[f64],
    strides: (usize, usize),
    len: usize,
    input: &[S::f64s],
    output: &mut [S::f64s],
) {
    for (j, sums) in output.chunks_exact_mut(len).enumerate() {
        sums.fill(simd.splat_f64s(0.0));
        for (k, terms) in input.chunks_exact(len).enumerate() {
            let entry = entries[j * strides.0 + k * strides.1];
            if entry != 0.0 {
                for (sum, term) in sums.iter_mut().zip(terms) {
                    *sum = simd.mul_add_e_f64s(simd.splat_f64s(entry), *term, *sum);
                }
            }
        }
    }
}

/// [`combine`] for a qubit, whose whole matrix stays in registers.
#[inline(always)]
fn combine_fixed<S: Simd, const OUT: usize, const IN: usize>(
    simd: S,
    entries: &[f64],
    strides: (usize, usize),
    len: usize,
    input: &[S::f64s],
    output: &mut [S::f64s],
) {
    let entries = &entries[..OUT * IN];
    let (input, output) = (slabs::<_, IN>(input, len), slabs_mut::<_, OUT>(output, len));
    let mut matrix = [[simd.splat_f64s(0.0); IN]; OUT];
    for (j, row) in matrix.iter_mut().enumerate() {
        for (k, entry) in row.iter_mut().enumerate() {
            *entry = simd.splat_f64s(entries[j * strides.0 + k * strides.1]);
        }
    }
    for position in 0..len {
        let mut terms = matrix[0];
        for k in 0..IN {
            terms[k] = input[k][position];
        }
        for j in 0..OUT {
            let mut sum = simd.mul_f64s(matrix[j][0], terms[0]);
            for k in 1..IN {
                sum = simd.mul_add_e_f64s(matrix[j][k], terms[k], sum);
            }
            output[j][position] = sum;
        }
    }
}

/// The first `N` slabs. The compiler sees that each has length `len`, and drops the bounds checks.
#[inline(always)]
pub(super) fn slabs<T, const N: usize>(mut whole: &[T], len: usize) -> [&[T]; N] {
    let mut slabs: [&[T]; N] = [&[]; N];
    for slab in &mut slabs {
        (*slab, whole) = whole.split_at(len);
    }
    slabs
}

#[inline(always)]
fn slabs_mut<T, const N: usize>(mut whole: &mut [T], len: usize) -> [&mut [T]; N] {
    let mut slabs: [&mut [T]; N] = [(); N].map(|()| Default::default());
    for slab in &mut slabs {
        (*slab, whole) = whole.split_at_mut(len);
    }
    slabs
}
