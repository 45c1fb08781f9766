//! From an analytic expression to the nodes that the search can examine.

mod atoms;
mod constants;
mod descent;
mod expand;
mod fraction;
mod graph;
mod jacobian;
mod magnitude;
mod naming;
mod syntax;
mod transcendental;

pub(crate) use atoms::{Atom, Start, start};
pub(crate) use expand::{Expander, Obstacle, Splitting};
pub(crate) use fraction::Fraction;
pub(crate) use graph::Operation;
pub use graph::{Function, Graph, Id};
pub(crate) use naming::renamed;
pub use syntax::decimal;
