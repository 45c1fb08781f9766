//! The tree of rules behind a pair of bounds.

use std::rc::Rc;

use crate::algebra::Polynomial;
use crate::bounds::Bounds;
use crate::node::Node;

/// One step from a node to a child. A new coordinate keeps the name of the one that it replaces.
#[derive(Debug, Clone)]
pub enum Change {
    /// The old variable equals this polynomial in the new ones.
    Put(usize, Polynomial),
    /// The new variable equals this polynomial in the old ones.
    Name(usize, Polynomial),
    /// Only the points where this variable is zero are kept.
    Keep(usize),
    /// The zeros of this polynomial are left out.
    Avoid(Polynomial),
}

/// Why bounds hold. The derivation has a sentence for each.
#[derive(Debug, Clone)]
pub enum Rule {
    NoZero,
    Monomial,
    NewtonBound,
    MonomialBound,
    OrderBound,
    LeadingTerms,
    SignChange,
    Rank(usize),
    Nondegenerate,
    SmoothFaces,
    /// The shifts that adapt the coordinates.
    Plane(Vec<Change>),
    Arrangement,
    Power(u64),
    Sum,
    Product,
    Factor,
    Straighten,
    Grading,
    Coordinate,
    Cases,
    BlowUp,
}

/// One application of a rule.
#[derive(Debug, Clone)]
pub struct Reason {
    pub rule: Rule,
    pub bounds: Bounds,
    /// The weights of the divisor that attains a Newton bound.
    pub normal: Option<Vec<u64>>,
    pub children: Vec<(Vec<Change>, Rc<Proof>)>,
}

impl Reason {
    pub fn new(rule: Rule, bounds: Bounds) -> Self {
        Self { rule, bounds, normal: None, children: Vec::new() }
    }

    pub fn with_normal(self, normal: Option<Vec<u64>>) -> Self {
        Self { normal, ..self }
    }
}

/// The best bounds known for a node, with the reasons that give them.
#[derive(Debug, Clone)]
pub struct Proof {
    pub node: Rc<Node>,
    pub bounds: Bounds,
    pub reasons: Vec<Reason>,
}

impl Proof {
    pub fn new(node: Rc<Node>) -> Self {
        Self { node, bounds: Bounds::WIDEST, reasons: Vec::new() }
    }

    /// Keeps a reason if it narrows the bounds, and drops those that it makes needless.
    pub fn add(&mut self, reason: Reason) {
        let new = &reason.bounds;
        if new.lower <= self.bounds.lower && new.upper >= self.bounds.upper {
            return;
        }
        self.bounds.lower = self.bounds.lower.clone().max(new.lower.clone());
        self.bounds.upper = self.bounds.upper.clone().min(new.upper.clone());
        let best = &self.bounds;
        self.reasons.retain(|old| {
            (old.bounds.lower == best.lower && new.lower < best.lower)
                || (old.bounds.upper == best.upper && new.upper > best.upper)
        });
        self.reasons.push(reason);
    }
}
