//! The expression language of qwaic, and the model files written in it.
//!
//! A file is parsed into trees ([`ModelFile`]), lowered to a graph of real operations, and laid out
//! as tapes that give values and gradients without allocating.
//!
//! A model's *values* are its parameters as the file means them, vectors and matrices flattened row
//! by row. Its *coordinates* are the unconstrained numbers that samplers move; [`Prior`] maps them
//! to values. Every compiled type holds its own working memory, so each thread takes a clone.

mod classical;
mod exact;
mod fault;
mod file;
mod formula;
mod joint;
mod law;
mod lower;
mod point;
mod prior;
mod program;
mod quantum;
pub mod syntax;
#[cfg(test)]
mod tests;

pub use classical::{ClassicalModel, Likelihood};
pub use exact::{ExactParameter, ExactState, Step};
pub use fault::{Fault, Span};
pub use file::{Body, Column, Definition, ModelFile, Variable};
pub use formula::Formula;
pub use law::{Law, Support};
pub use lower::Shape;
pub use point::assignments;
pub use prior::Prior;
pub use quantum::{QuantumModel, StateFormula};
pub use syntax::{Expr, ExprKind, parse};
