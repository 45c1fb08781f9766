//! A function with the zeros and the orders of K, found without expanding a logarithm.
//!
//! Near the truth, K is comparable to the sum of (p - q)^2 over the outcomes, plus the sum of p itself over
//! those whose true probability q is zero. Under a complete measurement, the entries of the state can stand
//! for the first sum.

use qwaic_core::state::Hermitian;
use qwaic_rlct::{Graph, Id, Problem, Target};

use super::matrix::Matrix;
use super::translate::translate;
use super::{DOUBTFUL, Obstacle, Setup};

/// The most matrix entries that the outcomes written out may have in all.
const MOST_ENTRIES: usize = 1 << 17;

pub struct Ideal {
    pub problem: Problem,
    /// Comparable to K.
    pub divergence: Target,
    /// The state, before division by its trace.
    pub state: Matrix,
    /// Comparable, together, to the distance of the state from the truth.
    pub gaps: Vec<Id>,
    /// The sum of the effects that the truth never gives.
    pub impossible: Hermitian,
}

/// The change of `above / below` from the point, times a unit.
fn gap(above: Id, below: Id, graph: &mut Graph) -> Id {
    let [true_above, true_below] = [above, below].map(|part| graph.at_point(part));
    let [left, right] = [[above, true_below], [true_above, below]].map(|factors| graph.product(factors));
    let gap = graph.difference(left, right);
    graph.change(gap)
}

/// The sum of the squares of `gaps`, and of `others` themselves.
pub fn squares_plus(gaps: &[Id], others: &[Id], graph: &mut Graph) -> Target {
    if others.is_empty() {
        return Target::Squares(gaps.to_vec());
    }
    Target::Absolute(gaps.iter().map(|&gap| graph.power(gap, 2)).chain(others.iter().copied()).collect())
}

impl Ideal {
    pub fn of(setup: &Setup, at: &str) -> Result<Self, Obstacle> {
        let file = setup.model.prior.file();
        let exact = file.exact_state(at).ok_or("the model could not be read without rounding")?;
        let (mut problem, state) = translate(&exact, &file.names())?;
        let graph = &mut problem.graph;
        let trace = state.trace(graph);
        let gaps: Vec<Id> = state.free_parts().into_iter().map(|part| gap(part, trace, graph)).collect();

        let mut entries_left = MOST_ENTRIES;
        let mut weight = |effect: &Hermitian, graph: &mut Graph| {
            entries_left = entries_left
                .checked_sub(state.dim.pow(2))
                .ok_or("there are too many outcomes to write out")?;
            let exact = Matrix::of_binary_fractions(effect, graph)
                .ok_or("an effect that matters is known only as rounded numbers")?;
            Ok(exact.dot(&state, graph))
        };
        let (mut seen, mut rare) = (if setup.is_complete { gaps.clone() } else { Vec::new() }, Vec::new());
        for (effects, total) in setup.outcomes.settings() {
            for effect in effects {
                if effect.dot(setup.truth) < DOUBTFUL * effect.trace() {
                    rare.push((effect, weight(effect, graph)?));
                }
                if !setup.is_complete {
                    seen.push(gap(weight(effect, graph)?, weight(total, graph)?, graph));
                }
            }
        }

        let (mut never, mut impossible) = (Vec::new(), Hermitian::zeros(state.dim));
        let weights: Vec<Id> = rare.iter().map(|own| own.1).collect();
        for ((effect, weight), vanishes) in rare.into_iter().zip(problem.vanish_at_point(&weights)) {
            if vanishes.ok_or("it could not be decided whether an outcome has probability zero")? {
                never.push(weight);
                impossible.add_scaled(1.0, effect);
            }
        }
        let divergence = squares_plus(&seen, &never, &mut problem.graph);
        Ok(Self { problem, divergence, state, gaps, impossible })
    }
}
