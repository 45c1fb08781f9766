//! Parallel sums whose rounding does not depend on the number of threads.

use rayon::prelude::*;

/// Work is cut into this many runs. Each holds its own sums, which can be as long as the data.
const RUNS: usize = 4;

/// Calls `step` for each index below `count`. Returns each run's state, and the outputs in order.
pub(crate) fn scan<A: Send, T: Send>(
    count: usize,
    start: impl Fn() -> A + Sync,
    step: impl Fn(&mut A, usize) -> T + Sync,
) -> (Vec<A>, Vec<T>) {
    let run = |index: usize| {
        let mut state = start();
        let outputs: Vec<T> =
            (index * count / RUNS..(index + 1) * count / RUNS).map(|k| step(&mut state, k)).collect();
        (state, outputs)
    };
    let (states, outputs): (Vec<A>, Vec<Vec<T>>) = (0..RUNS).into_par_iter().map(run).unzip();
    (states, outputs.into_iter().flatten().collect())
}

/// `weight` times the sum of vectors of one length.
pub(crate) fn total<'a>(vectors: impl IntoIterator<Item = &'a [f64]>, weight: f64) -> Vec<f64> {
    let mut sum = Vec::new();
    for vector in vectors {
        sum.resize(vector.len(), 0.0);
        crate::simd::add_scaled(&mut sum, weight, vector);
    }
    sum
}
