//! The search for a proof: rules that settle a node, and moves that replace it by others.

mod arrangement;
mod blow_up;
mod cases;
mod coordinates;
mod direct;
mod grading;
mod moves;
mod separate;
mod straighten;

use std::collections::HashMap;
use std::rc::Rc;

pub use direct::linear_rank;
use moves::{Join, Move, Step};
pub use separate::factored;

use crate::algebra::Rational;
use crate::bounds::{Bounds, Pair};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::{Proof, Reason};

/// How far one round of the search goes.
#[derive(Debug, Clone, Copy)]
struct Reach {
    /// Branching moves in a row.
    depth: usize,
    /// Moves tried at each node.
    width: usize,
    /// Moves of any kind in a row, which bounds the stack.
    length: usize,
}

/// The depth and the width of each round.
const ROUNDS: [(usize, usize); 9] =
    [(1, 1), (1, 4), (4, 1), (2, 4), (24, 1), (4, 3), (8, 2), (6, 6), (32, 4)];
const LONGEST_PATH: usize = 120;
/// Past this the search forgets its visits, which bounds the memory at any effort.
const MOST_STORED: usize = 600_000;

/// The best bounds on a node that the budget allows.
pub fn prove(node: Node, budget: &Budget) -> Rc<Proof> {
    let mut search = Search::default();
    let mut best = Rc::new(Proof::new(Rc::new(node.clone())));
    for (index, (depth, width)) in ROUNDS.into_iter().enumerate() {
        let reach = Reach { depth, width, length: LONGEST_PATH };
        let share = if index + 1 < ROUNDS.len() { budget.left() / 2 } else { budget.left() };
        let proof = budget.share(share, |budget| search.solve(node.clone(), &Pair::Infinite, reach, budget));
        if proof.bounds.lower >= best.bounds.lower && proof.bounds.upper <= best.bounds.upper {
            best = proof;
        }
        if best.bounds.is_exact() {
            break;
        }
    }
    best
}

/// What earlier visits learnt of a node.
#[derive(Debug, Clone)]
struct Visit {
    proof: Rc<Proof>,
    /// Absent until the node has needed more than its quick bounds.
    moves: Option<Rc<Vec<Move>>>,
    /// The depth, the width and the goal of the last search from it.
    searched: Option<(usize, usize, Pair)>,
}

#[derive(Debug, Default)]
struct Search {
    visits: HashMap<Rc<Node>, Visit>,
    /// The total size of the nodes in `visits`.
    stored: usize,
}

impl Search {
    /// Narrows the bounds on a node until they meet, or the lower one reaches `goal`.
    fn solve(&mut self, node: Node, goal: &Pair, reach: Reach, budget: &Budget) -> Rc<Proof> {
        let Ok(tidy) = node.clone().tidied(budget) else { return Rc::new(Proof::new(Rc::new(node))) };
        if self.stored > MOST_STORED {
            *self = Self::default();
        }
        let mut visit = self.visits.get(&tidy).cloned().unwrap_or_else(|| {
            self.stored += tidy.size();
            let proof = Rc::new(direct::quick_bounds(Rc::new(tidy), budget));
            Visit { proof, moves: None, searched: None }
        });
        let is_done = |proof: &Proof| proof.bounds.is_exact() || proof.bounds.lower >= *goal;
        let is_repeat = visit.searched.as_ref().is_some_and(|(depth, width, earlier)| {
            *depth >= reach.depth && *width >= reach.width && earlier >= goal
        });
        if !is_done(&visit.proof) && !is_repeat && reach.length > 0 {
            let mut proof = Proof::clone(&visit.proof);
            visit.moves = visit.moves.or_else(|| moves::plan(&mut proof, budget).ok().map(Rc::new));
            // Entered now, so that a path that comes back to this node stops.
            visit.searched = Some((reach.depth, reach.width, goal.clone()));
            self.visits.insert(proof.node.clone(), visit.clone());
            let open = visit.moves.iter().flat_map(|moves| moves.iter());
            for candidate in
                open.filter(|candidate| reach.depth > 0 || !candidate.branches()).take(reach.width)
            {
                if is_done(&proof) {
                    break;
                }
                let depth = reach.depth - usize::from(candidate.branches());
                let onward = Reach { depth, length: reach.length - 1, ..reach };
                let goal = goal.min(&proof.bounds.upper).clone();
                if let Ok(step) = candidate.apply(&proof.node, budget) {
                    proof.add(self.follow(step, &proof.bounds.lower, goal, onward, budget));
                }
            }
            visit.proof = Rc::new(proof);
        }
        let proof = visit.proof.clone();
        self.visits.insert(proof.node.clone(), visit);
        proof
    }

    /// Solves the children of a move, and joins their bounds. `known` is the lower bound to beat.
    fn follow(&mut self, step: Step, known: &Pair, mut goal: Pair, reach: Reach, budget: &Budget) -> Reason {
        let start = if step.join == Join::Sum { Pair::LEAST } else { Pair::Infinite };
        let mut reason = Reason::new(step.rule, Bounds::exactly(start));
        let count = step.children.len();
        for (index, child) in step.children.into_iter().enumerate() {
            let own_goal = step.join.goal(&goal, &reason.bounds.lower);
            let proof = self.solve(child.node, &own_goal, reach, budget);
            let own = if child.is_wider {
                Bounds::at_least(proof.bounds.lower.clone())
            } else {
                proof.bounds.clone()
            };
            reason.bounds = step.join.bounds(&reason.bounds, &own);
            reason.children.push((child.changes, proof));
            if step.join == Join::Least {
                goal = goal.min(reason.bounds.upper.clone());
                if index + 1 < count && reason.bounds.lower <= *known && !own.is_exact() && own.lower < goal {
                    reason.bounds.lower = Pair::LEAST;
                    break;
                }
            }
        }
        reason
    }
}

impl Join {
    fn bounds(self, so_far: &Bounds, child: &Bounds) -> Bounds {
        match self {
            Self::Least => so_far.join(child, |a, b| a.min(b).clone()),
            Self::Sum => so_far.join(child, Pair::of_sum),
            Self::Product => so_far.join(child, Pair::of_product),
            Self::Power(power) => child.of_power(&power.into()),
        }
    }

    /// A lower bound on the next child that makes more work on it needless. It only steers the search.
    fn goal(self, goal: &Pair, so_far: &Pair) -> Pair {
        match (self, goal, so_far) {
            (Self::Power(power), ..) => goal.of_power(&(Rational::ONE / Rational::from(power))),
            (Self::Sum, _, Pair::Infinite) => Pair::LEAST,
            (Self::Sum, Pair::Finite(a, m), Pair::Finite(b, n)) => {
                Pair::Finite(a - b, (m + 1).saturating_sub(*n))
            }
            (Self::Product, Pair::Finite(a, m), Pair::Finite(b, n)) if a == b => {
                Pair::Finite(a.clone(), m.saturating_sub(*n))
            }
            (Self::Product, _, Pair::Finite(b, _)) if so_far < goal => Pair::Finite(b.clone(), 0),
            _ => goal.clone(),
        }
    }
}

/// Gives up a job for lack of budget without giving up the node.
fn optional<T: Default>(budget: &Budget, job: impl FnOnce(&Budget) -> Work<T>) -> T {
    budget.share(budget.left() / 3, job).unwrap_or_default()
}
