//! Hermitian matrices, stored as real ones.

use faer::{Mat, MatRef, Side, c64};

use super::State;
use crate::{Error, Result, simd};

/// A Hermitian matrix H, stored row by row as the real matrix Re H + Im H.
///
/// The real part is symmetric and the imaginary part antisymmetric, so nothing is lost, and
/// Tr(A B) is the plain inner product of the stored numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Hermitian {
    dim: usize,
    packed: Vec<f64>,
}

impl Hermitian {
    /// The zero matrix.
    pub fn zeros(dim: usize) -> Self {
        Self { dim, packed: vec![0.0; dim * dim] }
    }

    /// The maximally mixed state I / D.
    pub fn maximally_mixed(dim: usize) -> Self {
        let mut state = Self::zeros(dim);
        state.add_identity(1.0 / dim as f64);
        state
    }

    /// The matrix whose entries on and below the diagonal are `entry(row, column)`.
    pub fn from_lower(dim: usize, entry: impl Fn(usize, usize) -> c64) -> Self {
        let mut matrix = Self::zeros(dim);
        matrix.set_lower(entry);
        matrix
    }

    /// Sets the entries on and below the diagonal to `entry(row, column)`.
    #[inline]
    pub fn set_lower(&mut self, entry: impl Fn(usize, usize) -> c64) {
        let dim = self.dim;
        for column in 0..dim {
            for row in column + 1..dim {
                let value = entry(row, column);
                self.packed[row * dim + column] = value.re + value.im;
                self.packed[column * dim + row] = value.re - value.im;
            }
            self.packed[column * (dim + 1)] = entry(column, column).re;
        }
    }

    /// The matrix with the lower triangle of `matrix`.
    pub fn from_complex(matrix: MatRef<'_, c64>) -> Self {
        Self::from_lower(matrix.nrows(), |row, column| matrix[(row, column)])
    }

    /// |ket><ket|, not normalised.
    pub fn projector(ket: &[c64]) -> Self {
        Self::from_lower(ket.len(), |row, column| ket[row] * ket[column].conj())
    }

    /// The sum of weighted matrices of one size.
    pub fn weighted_sum<'a>(terms: impl IntoIterator<Item = (f64, &'a Self)>) -> Self {
        let mut terms = terms.into_iter().peekable();
        let mut sum = Self::zeros(terms.peek().map_or(0, |(_, matrix)| matrix.dim));
        terms.for_each(|(weight, matrix)| sum.add_scaled(weight, matrix));
        sum
    }

    /// The tensor product, the first factor being the slowest index.
    pub fn kron(factors: &[Self]) -> Self {
        let product =
            factors.iter().fold(Mat::<c64>::ones(1, 1), |product, factor| product.kron(factor.to_complex()));
        Self::from_complex(product.as_ref())
    }

    /// The mean of matrices of one size.
    pub fn mean(matrices: &[Self]) -> Self {
        Self::weighted_sum(matrices.iter().map(|matrix| (1.0 / matrices.len() as f64, matrix)))
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// One entry.
    #[inline]
    pub fn entry(&self, row: usize, column: usize) -> c64 {
        let (here, mirrored) = (self.packed[row * self.dim + column], self.packed[column * self.dim + row]);
        c64::new(0.5 * (here + mirrored), 0.5 * (here - mirrored))
    }

    /// The same matrix with complex entries.
    pub fn to_complex(&self) -> Mat<c64> {
        Mat::from_fn(self.dim, self.dim, |row, column| self.entry(row, column))
    }

    /// The stored numbers, Re H + Im H row by row.
    pub fn packed(&self) -> &[f64] {
        &self.packed
    }

    /// The stored numbers. Any values make a Hermitian matrix.
    pub fn packed_mut(&mut self) -> &mut [f64] {
        &mut self.packed
    }

    /// The D^2 free real numbers, row by row: Re H on and below the diagonal, and Im H above it.
    pub fn parts(&self) -> Vec<f64> {
        /// Rows that are mirrored together, so that each cache line is read once.
        const TILE: usize = 8;
        let (dim, mut parts) = (self.dim, self.packed.clone());
        for (tile, rows) in parts.chunks_mut(TILE * dim).enumerate() {
            for (column, other) in self.packed.chunks_exact(dim).enumerate() {
                for (k, mirrored) in other[tile * TILE..].iter().take(TILE).enumerate() {
                    let part = &mut rows[k * dim + column];
                    *part = 0.5 * if column <= tile * TILE + k { *part + mirrored } else { *part - mirrored };
                }
            }
        }
        parts
    }

    /// Tr H.
    pub fn trace(&self) -> f64 {
        self.packed.iter().step_by(self.dim + 1).sum()
    }

    /// Tr(H other).
    pub fn dot(&self, other: &Self) -> f64 {
        simd::dot(&self.packed, &other.packed)
    }

    /// H += weight other.
    pub fn add_scaled(&mut self, weight: f64, other: &Self) {
        simd::add_scaled(&mut self.packed, weight, &other.packed);
    }

    /// H += weight I.
    pub fn add_identity(&mut self, weight: f64) {
        self.packed.iter_mut().step_by(self.dim + 1).for_each(|entry| *entry += weight);
    }

    /// H *= factor.
    pub fn scale(&mut self, factor: f64) {
        simd::vectorized(move || self.packed.iter_mut().for_each(|entry| *entry *= factor));
    }

    /// Divides by the trace.
    pub fn normalize(&mut self) {
        self.scale(1.0 / self.trace());
    }

    /// The eigenvalues, largest first.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        let mut values = self.to_complex().self_adjoint_eigenvalues(Side::Lower).map_err(no_spectrum)?;
        values.reverse();
        Ok(values)
    }

    /// The eigenvalues and eigenvectors, largest first.
    pub fn eigen(&self) -> Result<Eigen> {
        let eigen = self.to_complex().self_adjoint_eigen(Side::Lower).map_err(no_spectrum)?;
        Ok(Eigen {
            values: eigen.S().column_vector().iter().rev().map(|value| value.re).collect(),
            vectors: eigen.U().reverse_cols().to_owned(),
        })
    }
}

fn no_spectrum(_: faer::linalg::evd::EvdError) -> Error {
    Error::Numerical("an eigendecomposition did not converge".into())
}

/// The eigendecomposition of a Hermitian matrix.
#[derive(Debug, Clone)]
pub struct Eigen {
    /// The eigenvalues, largest first.
    pub values: Vec<f64>,
    /// The eigenvectors, as columns in the same order. Those of a thin state stop at its floor.
    pub vectors: Mat<c64>,
}

/// Eigenvalues of a state below this are rounding error.
pub const EIGENVALUE_RESOLUTION: f64 = 1e-15;

impl Eigen {
    /// The matrix with `function` applied to each eigenvalue.
    pub fn map(&self, function: impl Fn(f64) -> f64) -> Hermitian {
        let mapped: Vec<f64> = self.values.iter().map(|&value| function(value)).collect();
        let dim = mapped.len();
        let scaled = Mat::from_fn(dim, dim, |row, column| self.vectors[(row, column)] * mapped[column]);
        Hermitian::from_complex((scaled * self.vectors.adjoint()).as_ref())
    }

    /// Whether every eigenvalue of a state stands clear of rounding error.
    pub fn has_full_rank(&self) -> bool {
        self.values.iter().all(|&value| value > EIGENVALUE_RESOLUTION)
    }

    /// The logarithm of a state, with eigenvalues raised to [`EIGENVALUE_RESOLUTION`].
    pub fn log(&self) -> Hermitian {
        self.map(|value| value.max(EIGENVALUE_RESOLUTION).ln())
    }
}

/// The Frechet derivative of a function f of a Hermitian matrix.
///
/// In the eigenbasis, entry (j, k) is multiplied by (f(a_j) - f(a_k)) / (a_j - a_k)
/// (Daleckii and Krein). The map is self-adjoint.
#[derive(Debug, Clone)]
pub struct MatrixDerivative {
    vectors: Mat<c64>,
    kernel: Mat<f64>,
}

impl MatrixDerivative {
    /// That of the logarithm, at the positive definite matrix with this eigendecomposition.
    pub fn of_log(eigen: &Eigen) -> Self {
        Self::new(eigen, |small, _, gap| if gap > 0.0 { (gap / small).ln_1p() / gap } else { 1.0 / small })
    }

    /// That of the exponential.
    pub fn of_exp(eigen: &Eigen) -> Self {
        Self::new(eigen, |_, large, gap| large.exp() * if gap > 0.0 { -(-gap).exp_m1() / gap } else { 1.0 })
    }

    /// `quotient` takes the smaller eigenvalue, the larger, and their difference.
    fn new(eigen: &Eigen, quotient: impl Fn(f64, f64, f64) -> f64) -> Self {
        let dim = eigen.values.len();
        let kernel = Mat::from_fn(dim, dim, |j, k| {
            let (small, large) = (eigen.values[j.max(k)], eigen.values[j.min(k)]);
            quotient(small, large, large - small)
        });
        Self { vectors: eigen.vectors.clone(), kernel }
    }

    /// The derivative along `direction`.
    pub fn along(&self, direction: &Hermitian) -> Hermitian {
        self.of_rotated(self.vectors.adjoint() * direction.to_complex() * &self.vectors)
    }

    /// The same, for half the work if the state is thin.
    pub fn along_state(&self, direction: &State) -> Hermitian {
        let State::Thin(thin) = direction else { return self.along(&direction.dense()) };
        let columns = self.vectors.adjoint() * &thin.columns;
        let mut rotated = &columns * columns.adjoint();
        rotated.diagonal_mut().column_vector_mut().iter_mut().for_each(|entry| *entry += thin.floor);
        self.of_rotated(rotated)
    }

    fn of_rotated(&self, mut rotated: Mat<c64>) -> Hermitian {
        faer::zip!(&mut rotated, &self.kernel).for_each(|faer::unzip!(entry, factor)| *entry *= *factor);
        Hermitian::from_complex((&self.vectors * rotated * self.vectors.adjoint()).as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, cases, random_hermitian, random_state};
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(cases(40))]

        #[test]
        fn dot_is_the_trace_of_the_product(dim in 1..9usize, seed: u64) {
            let (a, b) = (random_hermitian(dim, seed), random_hermitian(dim, !seed));
            let product = a.to_complex() * b.to_complex();
            let trace: f64 = (0..dim).map(|k| product[(k, k)].re).sum();
            prop_assert!((a.dot(&b) - trace).abs() < 1e-12);
        }

        #[test]
        fn log_derivative_matches_finite_differences(dim in 1..7usize, seed: u64) {
            let mut state = random_state(dim, dim, seed);
            state.add_identity(0.01);
            let direction = random_hermitian(dim, !seed);
            let log_at = |step: f64| {
                let mut moved = state.clone();
                moved.add_scaled(step, &direction);
                moved.eigen().unwrap().log()
            };
            let mut difference = log_at(1e-7);
            difference.add_scaled(-1.0, &log_at(-1e-7));
            difference.scale(0.5e7);
            let derivative = MatrixDerivative::of_log(&state.eigen().unwrap()).along(&direction);
            assert_close(derivative.packed(), difference.packed(), 1e-5);
        }
    }

    #[test]
    fn log_derivative_at_a_degenerate_state_is_a_scaling() {
        let direction = random_hermitian(4, 1);
        let mut derivative =
            MatrixDerivative::of_log(&Hermitian::maximally_mixed(4).eigen().unwrap()).along(&direction);
        derivative.scale(0.25);
        assert_close(derivative.packed(), direction.packed(), 1e-13);
    }
}
