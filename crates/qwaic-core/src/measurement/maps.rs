//! Cell maps made from other cell maps.

use super::{CellMap, Map, Scratch};
use crate::state::Hermitian;

/// Cells that are weighted sums of the cells of another map.
pub(super) struct Combined {
    inner: Map,
    inner_len: usize,
    /// The cell, the inner cell and the weight of each term.
    terms: Vec<(u32, u32, f64)>,
}

impl Combined {
    pub(super) fn new(
        inner: Map,
        inner_len: usize,
        terms: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Self {
        let terms = terms.into_iter().map(|(cell, source, weight)| (cell as u32, source as u32, weight));
        Self { inner, inner_len, terms: terms.collect() }
    }
}

impl CellMap for Combined {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        scratch.lend(self.inner_len, |inner, scratch| {
            self.inner.apply(operator, inner, scratch);
            values.fill(0.0);
            self.terms
                .iter()
                .for_each(|&(cell, source, weight)| values[cell as usize] += weight * inner[source as usize]);
        });
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        scratch.lend(self.inner_len, |inner, scratch| {
            inner.fill(0.0);
            self.terms
                .iter()
                .for_each(|&(cell, source, weight)| inner[source as usize] += weight * values[cell as usize]);
            self.inner.adjoint(inner, operator, scratch);
        });
    }
}

/// The snapshots (D + 1) P - I of projectors P drawn from a 2-design, such as the stabiliser states.
pub(super) struct Inverted(pub(super) Map);

impl CellMap for Inverted {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        self.0.apply(operator, values, scratch);
        let (gain, trace) = ((operator.dim() + 1) as f64, operator.trace());
        values.iter_mut().for_each(|value| *value = gain * *value - trace);
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        self.0.adjoint(values, operator, scratch);
        operator.scale((operator.dim() + 1) as f64);
        operator.add_identity(-values.iter().sum::<f64>());
    }
}
