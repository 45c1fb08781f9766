//! The mathematics of qwaic. Nothing here reads a file or prints.
//!
//! A [`measurement`] and a [`model`] define a [`posterior`], whose draws feed the [`criteria`].
//! Site 0 is always the leftmost letter, the leftmost digit and the leftmost tensor factor.

pub mod criteria;
mod error;
pub mod experiment;
pub mod measurement;
pub mod model;
mod parallel;
pub mod posterior;
pub mod random;
mod simd;
mod spec;
pub mod state;
pub mod statistics;
#[cfg(test)]
mod testing;
pub mod theory;

pub use error::{Error, Result, quoted};
pub use faer::c64;
