//! States of low rank in white noise, which are never written out unless that is asked for.

use std::borrow::Cow;

use faer::{Mat, c64};

use super::{EIGENVALUE_RESOLUTION, Eigen, Gram, Hermitian};
use crate::random::{Rng, complex_normal};
use crate::{Error, Result};

/// The matrix A A* + floor I, for an A of few columns.
#[derive(Debug, Clone)]
pub struct Thin {
    /// A.
    pub columns: Mat<c64>,
    /// The least eigenvalue.
    pub floor: f64,
}

impl Thin {
    /// Whether a factor of this rank is worth keeping apart from its matrix.
    pub fn suits(dim: usize, rank: usize) -> bool {
        dim >= 32 && 8 * rank <= dim
    }

    pub(crate) fn zeros(dim: usize, rank: usize) -> Self {
        Self { columns: Mat::zeros(dim, rank), floor: 0.0 }
    }

    /// A random state that is half white noise.
    pub(crate) fn random(dim: usize, rank: usize, rng: &mut Rng) -> Self {
        let columns = Mat::from_fn(dim, rank, |_, _| complex_normal(rng));
        let mut state = Self { floor: columns.squared_norm_l2() / dim as f64, columns };
        state.normalize();
        state
    }

    pub(crate) fn dim(&self) -> usize {
        self.columns.nrows()
    }

    pub(crate) fn trace(&self) -> f64 {
        self.columns.squared_norm_l2() + self.floor * self.dim() as f64
    }

    pub(crate) fn normalize(&mut self) {
        let trace = self.trace();
        self.columns /= trace.sqrt();
        self.floor /= trace;
    }

    /// The sum of matrices with weights that are not negative.
    pub(crate) fn weighted_sum(terms: &[(f64, &Self)]) -> Self {
        let columns: Vec<_> = terms
            .iter()
            .flat_map(|(weight, term)| term.columns.col_iter().map(|column| (weight.sqrt(), column)))
            .collect();
        Self {
            columns: Mat::from_fn(terms[0].1.dim(), columns.len(), |row, k| columns[k].1[row] * columns[k].0),
            floor: terms.iter().map(|(weight, term)| weight * term.floor).sum(),
        }
    }

    pub(crate) fn write(&self, dense: &mut Hermitian) {
        Gram::of(self.columns.clone()).state(dense);
        dense.add_identity(self.floor);
    }

    pub(crate) fn dense(&self) -> Hermitian {
        let mut dense = Hermitian::zeros(self.dim());
        self.write(&mut dense);
        dense
    }

    /// Every eigenvalue, and the eigenvectors of A's span alone.
    pub(crate) fn eigen(&self) -> Result<Eigen> {
        let svd = self
            .columns
            .thin_svd()
            .map_err(|_| Error::Numerical("a factor has no singular values".into()))?;
        let mut values: Vec<f64> =
            svd.S().column_vector().iter().map(|root| root.re * root.re + self.floor).collect();
        values.resize(self.dim(), self.floor);
        Ok(Eigen { values, vectors: svd.U().to_owned() })
    }
}

/// A Hermitian matrix in the form that its model gave it.
#[derive(Debug, Clone)]
pub enum State {
    /// Every entry.
    Dense(Hermitian),
    /// A factor and a floor.
    Thin(Thin),
}

impl State {
    /// Every entry.
    pub fn dense(&self) -> Cow<'_, Hermitian> {
        match self {
            Self::Dense(dense) => Cow::Borrowed(dense),
            Self::Thin(thin) => Cow::Owned(thin.dense()),
        }
    }

    /// One entry.
    #[inline]
    pub fn entry(&self, row: usize, column: usize) -> c64 {
        match self {
            Self::Dense(dense) => dense.entry(row, column),
            Self::Thin(Thin { columns, floor }) => {
                let product: c64 = columns.col_iter().map(|own| own[row] * own[column].conj()).sum();
                product + if row == column { *floor } else { 0.0 }
            }
        }
    }

    /// Tr(self other).
    pub fn dot(&self, other: &Hermitian) -> f64 {
        other.dot(&self.dense())
    }

    /// The logarithm of a state, and whether the state has full rank.
    pub(crate) fn log(&self) -> Result<(Self, bool)> {
        match self {
            Self::Dense(dense) => {
                dense.eigen().map(|eigen| (Self::Dense(eigen.log()), eigen.has_full_rank()))
            }
            Self::Thin(thin) => {
                let (Eigen { values, vectors }, floor) =
                    (thin.eigen()?, thin.floor.max(EIGENVALUE_RESOLUTION));
                let root = |k: usize| (values[k] / floor).ln().max(0.0).sqrt();
                let columns = Mat::from_fn(thin.dim(), vectors.ncols(), |row, k| vectors[(row, k)] * root(k));
                Ok((Self::Thin(Thin { columns, floor: floor.ln() }), thin.floor > EIGENVALUE_RESOLUTION))
            }
        }
    }

    /// The sum of at least one matrix, with weights that are not negative.
    pub(crate) fn weighted_sum<'a>(terms: impl IntoIterator<Item = (f64, &'a Self)>) -> Hermitian {
        let (mut dense, mut thin) = (Vec::new(), Vec::new());
        for (weight, term) in terms {
            match term {
                Self::Dense(term) => dense.push((weight, term)),
                Self::Thin(term) => thin.push((weight, term)),
            }
        }
        let rest = (!thin.is_empty()).then(|| Thin::weighted_sum(&thin).dense());
        Hermitian::weighted_sum(dense.into_iter().chain(rest.iter().map(|sum| (1.0, sum))))
    }

    pub(crate) fn mean(states: &[Self]) -> Hermitian {
        Self::weighted_sum(states.iter().map(|state| (1.0 / states.len() as f64, state)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::{Purpose, stream};
    use crate::state::MatrixDerivative;
    use crate::testing::{assert_close, cases, random_state};

    proptest! {
        #![proptest_config(cases(20))]

        #[test]
        fn a_thin_state_behaves_as_its_matrix(dim in 4..12usize, rank in 1..4usize, seed: u64) {
            let thin = Thin::random(dim, rank, &mut stream(seed, Purpose::Simulation, 0));
            let mut dense = Hermitian::from_complex((&thin.columns * thin.columns.adjoint()).as_ref());
            dense.add_identity(thin.floor);
            assert_close(&[dense.trace()], &[1.0], 1e-14);
            assert_close(&thin.eigen().unwrap().values, &dense.eigenvalues().unwrap(), 1e-13);

            let derivative = MatrixDerivative::of_log(&random_state(dim, 2 * dim, seed).eigen().unwrap());
            let [found, expected] = [State::Thin(thin), State::Dense(dense)].map(|state| {
                let entries = Hermitian::from_lower(dim, |row, column| state.entry(row, column));
                let log = state.log().unwrap().0;
                let sum = State::weighted_sum([(0.3, &state), (2.0, &log)]);
                [entries.packed(), sum.packed(), derivative.along_state(&state).packed()].concat()
            });
            assert_close(&found, &expected, 1e-11);
        }
    }
}
