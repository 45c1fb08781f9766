//! Real log canonical thresholds.
//!
//! Near a zero of a function F, the volume of {F < eps} scales as eps^lambda log(1/eps)^(m - 1). A
//! [`Problem`] proves a lower and an upper bound on the pair (lambda, m), and can estimate lambda.
//!
//! Expressions become polynomial generators in `input`. A `node` is such an ideal over a `region` of points.
//! The `search` settles nodes, mostly through `newton` polyhedra, or replaces them by simpler ones.

mod algebra;
mod bounds;
mod budget;
mod derivation;
mod estimate;
mod input;
mod newton;
mod node;
mod problem;
mod proof;
mod reduced_rank;
mod region;
mod search;
mod zeros;

pub use algebra::{Rational, to_float};
pub use bounds::{Bounds, Pair};
pub use derivation::{Chart, Derivation};
pub use estimate::{Estimate, Evaluator, Height, Landscape, estimate};
pub use input::{Function, Graph, Id, decimal};
pub use problem::{Problem, Side, Solution, Target};
pub use reduced_rank::ReducedRank;
