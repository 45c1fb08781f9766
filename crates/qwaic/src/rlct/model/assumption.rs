//! Whether K and K^Q vanish to the same orders: k = k^Q, the paper's Assumption S2.
//!
//! Let L be the squared distance of the state from the truth, plus its weight on the truth's kernel. Up to
//! constants K <= L <= K^Q, and K^Q <= L too if the state commutes with the projector on that kernel.

use qwaic_core::state::Hermitian;
use qwaic_rlct::{Bounds, Graph, Id, Pair, Rational, Target};

use super::ideal::{Ideal, squares_plus};
use super::matrix::Matrix;
use super::{DOUBTFUL, Setup};

type Verdict = (Option<bool>, &'static str);

const UNDECIDED: Verdict = (None, "whether k = k^Q could not be decided");
/// The kernel of a larger state costs too much to write out.
const LARGEST_DIM: usize = 8;

fn rank(matrix: &Hermitian) -> usize {
    matrix.eigen().map_or(0, |eigen| eigen.values.iter().filter(|&&value| value > DOUBTFUL).count())
}

/// `exact` is the ideal of K with its bounds, if there is one.
pub fn judge(setup: &Setup, exact: Option<(Ideal, &Bounds)>, effort: usize) -> Verdict {
    if setup.is_complete && rank(setup.truth) == setup.truth.dim() {
        return (
            Some(true),
            "k = k^Q (Assumption S2) holds, since the truth has full rank and the measurement is complete",
        );
    }
    exact.and_then(|(ideal, bounds)| compare(setup, ideal, bounds, effort)).unwrap_or(UNDECIDED)
}

/// A positive multiple of the projector on the kernel of a matrix of this rank, and a number that is zero
/// if the rank is no higher. This is the recursion of Faddeev and LeVerrier.
fn kernel(matrix: &Matrix, rank: usize, graph: &mut Graph) -> (Matrix, Id) {
    let mut projector = Matrix::identity(matrix.dim, graph);
    for k in 1..=rank {
        let product = matrix.times(&projector, graph);
        let trace = product.trace(graph);
        projector = product.taken_from(graph.scaled(trace, Rational::ONE / Rational::from(k)), graph);
    }
    let excess = matrix.dot(&projector, graph);
    (projector, excess)
}

fn compare(setup: &Setup, ideal: Ideal, bounds: &Bounds, effort: usize) -> Option<Verdict> {
    let Ideal { mut problem, state, gaps, mut impossible, .. } = ideal;
    if state.dim > LARGEST_DIM {
        return None;
    }
    let graph = &mut problem.graph;
    let truth = state.map(|part| graph.at_point(part));
    let (projector, excess) = kernel(&truth, rank(setup.truth), graph);
    let leak = projector.dot(&state, graph);
    let coherences = projector.times(&state, graph).times(&truth, graph).parts().collect();
    let between = squares_plus(&gaps, &[leak], graph);
    problem.vanish_at_point(&[excess])[0].filter(|&vanishes| vanishes)?;

    let solve = |target: &Target| problem.solve(target, effort).ok().map(|solution| solution.bounds);
    if solve(&between)?.lower > bounds.upper {
        return Some((
            Some(false),
            "k = k^Q (Assumption S2) fails: K vanishes faster than K^Q, and the posterior follows K",
        ));
    }
    let is_zero =
        |parts: Vec<Id>| solve(&Target::Absolute(parts)).is_some_and(|own| own.upper == Pair::LEAST);
    impossible.add_scaled(1.0, setup.truth);
    let sees_kernel = rank(&impossible) == state.dim;
    (setup.is_complete && (is_zero(vec![leak]) || (sees_kernel && is_zero(coherences)))).then_some((
        Some(true),
        "k = k^Q (Assumption S2) holds, since the model keeps the truth's kernel apart and K sees all weight on it",
    ))
}
