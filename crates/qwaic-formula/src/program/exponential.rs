//! The matrix exponential and its Frechet derivative, by scaling and squaring a Taylor series.

use qwaic_core::c64;

/// With the norm scaled below 1/2, the first term left out is under 1e-16.
const TERMS: usize = 14;
/// Beyond this many halvings no digit of the result would be left.
const MOST_HALVINGS: f64 = 50.0;

/// Working memory for one size of matrix. Entries are row by row.
#[derive(Debug, Clone)]
pub(super) struct Exponential {
    dim: usize,
    /// Each of these is a matrix and its change along a direction.
    argument: [Vec<c64>; 2],
    result: [Vec<c64>; 2],
    spare: [Vec<c64>; 2],
}

impl Exponential {
    pub(super) fn new(dim: usize) -> Self {
        let pair = || [vec![c64::ZERO; dim * dim], vec![c64::ZERO; dim * dim]];
        Self { dim, argument: pair(), result: pair(), spare: pair() }
    }

    /// Roughly the cost of a value, in operations of a tape.
    pub(super) fn work(dim: usize) -> usize {
        TERMS * dim.pow(3)
    }

    pub(super) fn dim(&self) -> usize {
        self.dim
    }

    /// exp(A).
    pub(super) fn value(&mut self, matrix: impl Fn(usize) -> c64) -> &[c64] {
        fill(&mut self.argument[0], matrix);
        self.run(false);
        &self.result[0]
    }

    /// The derivative of exp(A + t E) at t = 0. Its adjoint, as a map of E, is the same at A*.
    pub(super) fn derivative(
        &mut self,
        matrix: impl Fn(usize) -> c64,
        direction: impl Fn(usize) -> c64,
    ) -> &[c64] {
        fill(&mut self.argument[0], matrix);
        fill(&mut self.argument[1], direction);
        self.run(true);
        &self.result[1]
    }

    fn run(&mut self, with_change: bool) {
        let dim = self.dim;
        let row_sums = self.argument[0].chunks(dim).map(|row| row.iter().map(c64::l1_norm).sum::<f64>());
        let halvings = (2.0 * row_sums.fold(0.0, f64::max)).log2().ceil().max(0.0);
        if halvings > MOST_HALVINGS {
            return self.result.iter_mut().for_each(|matrix| matrix.fill(c64::new(f64::NAN, 0.0)));
        }
        let add_identity =
            |matrix: &mut [c64]| matrix.iter_mut().step_by(dim + 1).for_each(|entry| entry.re += 1.0);
        self.result.iter_mut().for_each(|matrix| matrix.fill(c64::ZERO));
        add_identity(&mut self.result[0]);
        for term in (1..=TERMS).rev() {
            let weight = (-halvings).exp2() / term as f64;
            product(dim, weight, &self.argument, &self.result, &mut self.spare, with_change);
            std::mem::swap(&mut self.result, &mut self.spare);
            add_identity(&mut self.result[0]);
        }
        for _ in 0..halvings as usize {
            product(dim, 1.0, &self.result, &self.result, &mut self.spare, with_change);
            std::mem::swap(&mut self.result, &mut self.spare);
        }
    }
}

fn fill(matrix: &mut [c64], entry: impl Fn(usize) -> c64) {
    matrix.iter_mut().enumerate().for_each(|(index, to)| *to = entry(index));
}

/// `weight` times the product, and its change by Leibniz's rule.
fn product(
    dim: usize,
    weight: f64,
    left: &[Vec<c64>; 2],
    right: &[Vec<c64>; 2],
    out: &mut [Vec<c64>; 2],
    with_change: bool,
) {
    out.iter_mut().for_each(|matrix| matrix.fill(c64::ZERO));
    let terms: &[(usize, usize)] = if with_change { &[(0, 0), (0, 1), (1, 0)] } else { &[(0, 0)] };
    for &(first, second) in terms {
        for (sums, factors) in out[first + second].chunks_exact_mut(dim).zip(left[first].chunks_exact(dim)) {
            for (factor, row) in factors.iter().zip(right[second].chunks_exact(dim)) {
                let factor = factor * weight;
                sums.iter_mut().zip(row).for_each(|(sum, entry)| *sum += factor * entry);
            }
        }
    }
}
