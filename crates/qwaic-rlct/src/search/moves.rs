//! The ways to replace a node by simpler ones, and the order in which to try them.

use super::blow_up::{self, Centre};
use super::cases::{self, Case};
use super::coordinates::{self, Coordinate};
use super::{arrangement, grading, optional, separate, straighten};
use crate::budget::{Budget, Work};
use crate::newton;
use crate::node::Node;
use crate::proof::{Change, Proof, Rule};

/// How the pairs of children make that of their parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    Least,
    Sum,
    Product,
    Power(u64),
}

#[derive(Debug, Clone)]
pub struct Child {
    pub changes: Vec<Change>,
    pub node: Node,
    /// Whether it may have points that its parent lacks, so that only its lower bound counts.
    pub is_wider: bool,
}

impl Child {
    pub fn new(changes: Vec<Change>, node: Node) -> Self {
        Self { changes, node, is_wider: false }
    }
}

/// A move that has been made.
#[derive(Debug, Clone)]
pub struct Step {
    pub rule: Rule,
    pub join: Join,
    pub children: Vec<Child>,
}

impl Step {
    /// Children that cover their parent.
    pub fn cover(rule: Rule, children: Vec<Child>) -> Self {
        Self { rule, join: Join::Least, children }
    }
}

/// Moves are made only when the search reaches them, since most never are.
#[derive(Debug, Clone)]
pub enum Move {
    /// One that can only simplify.
    Made(Step),
    Coordinate(Coordinate),
    Case(Case),
    BlowUp(Centre),
}

impl Move {
    /// Whether it counts against the depth of the search.
    pub fn branches(&self) -> bool {
        match self {
            Self::Made(_) => false,
            Self::Coordinate(coordinate) => !coordinate.is_progress(),
            Self::Case(_) | Self::BlowUp(_) => true,
        }
    }

    pub fn apply(&self, node: &Node, budget: &Budget) -> Work<Step> {
        budget.spend(node.size())?;
        Ok(match self {
            Self::Made(step) => step.clone(),
            Self::Coordinate(coordinate) => {
                Step::cover(Rule::Coordinate, vec![coordinate.apply(node, budget)?])
            }
            Self::Case(case) => Step::cover(Rule::Cases, case.apply(node, budget)?),
            Self::BlowUp(centre) => Step::cover(Rule::BlowUp, centre.charts(node, budget)?),
        })
    }
}

/// Tries the rules that may settle a node, and lists the moves from it, the most promising first.
pub fn plan(proof: &mut Proof, budget: &Budget) -> Work<Vec<Move>> {
    let node = &*proof.node.clone();
    budget.spend(4 * node.size())?;
    let simpler = separate::root(node)
        .or_else(|| separate::sum(node))
        .or_else(|| separate::product(node))
        .or_else(|| {
            let factored = optional(budget, |budget| separate::factored(node, budget))?;
            Some(Step::cover(Rule::Factor, vec![Child::new(Vec::new(), factored)]))
        })
        .or_else(|| optional(budget, |budget| grading::reduce(node, budget)));
    if let Some(step) = simpler {
        return Ok(vec![Move::Made(step)]);
    }
    let mut moves = Vec::new();
    if node.is_local() && node.region.has_points() {
        for rule in [newton::in_the_plane, arrangement::by_flats, newton::by_faces] {
            optional(budget, |budget| rule(node, budget)).into_iter().for_each(|reason| proof.add(reason));
            if proof.bounds.is_exact() {
                return Ok(moves);
            }
        }
    }
    let (sure, speculative): (Vec<_>, Vec<_>) =
        optional(budget, |budget| coordinates::candidates(node, budget))
            .into_iter()
            .partition(Coordinate::is_progress);
    let (cheap, costly): (Vec<_>, Vec<_>) = sure.into_iter().take(2).partition(Coordinate::is_renaming);
    if let Some(renaming) = cheap.into_iter().next() {
        return Ok(vec![Move::Coordinate(renaming)]);
    }
    if node.is_local() {
        moves.extend(straighten::shorten(node, budget).map(Move::Made));
    }
    moves.extend(costly.into_iter().take(1).map(Move::Coordinate));

    let (urgent, other) = optional(budget, |budget| cases::candidates(node, budget));
    moves.extend(urgent.into_iter().take(2).map(Move::Case));
    let mut lists = [
        optional(budget, |budget| blow_up::centres(node, budget))
            .into_iter()
            .map(Move::BlowUp)
            .collect::<Vec<_>>(),
        speculative.into_iter().map(Move::Coordinate).collect(),
        other.into_iter().map(Move::Case).collect(),
    ]
    .map(Vec::into_iter);
    for _ in 0..4 {
        moves.extend(lists.iter_mut().filter_map(Iterator::next));
    }
    Ok(moves)
}
