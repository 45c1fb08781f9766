//! Sums of Pauli strings, by the same contraction that measures in Pauli bases.

use std::sync::Arc;

use super::contraction::Contraction;
use super::{CellMap, Scratch};
use crate::state::{Axis, Hermitian};

/// A list of Pauli strings, with one thread's working memory.
#[derive(Clone)]
pub(crate) struct PauliSum {
    map: Arc<Contraction>,
    scratch: Scratch,
}

impl PauliSum {
    /// Each string is a number whose digits in base 4 stand for I, X, Y and Z, qubit 0 leading.
    pub(crate) fn new(qubits: usize, strings: &[usize]) -> Self {
        let identity = Hermitian::from_lower(2, |row, column| f64::from(row == column).into());
        let letters: Vec<Hermitian> = [identity].into_iter().chain(Axis::ALL.map(Axis::matrix)).collect();
        Self { map: Arc::new(Contraction::new(&vec![letters; qubits], strings)), scratch: Scratch::default() }
    }

    /// Sets `traces` to Tr(P operator) for each string P.
    pub(crate) fn traces(&mut self, operator: &Hermitian, traces: &mut [f64]) {
        self.map.apply(operator, traces, &mut self.scratch);
    }

    /// Sets `operator` to the sum of the strings with these coefficients.
    pub(crate) fn operator(&mut self, coefficients: &[f64], operator: &mut Hermitian) {
        self.map.adjoint(coefficients, operator, &mut self.scratch);
    }
}
