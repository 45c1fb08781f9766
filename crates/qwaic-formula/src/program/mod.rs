//! Real arithmetic as a graph, and the flat tapes that evaluate and differentiate it.

mod elementary;
mod exponential;
mod function;
mod graph;
mod logarithm;
mod machine;
mod rows;
mod tape;

pub(crate) use function::Function;
pub(crate) use graph::{Graph, MOST_NODES, MOST_WORK, Node, Op, Real, Uses};
pub(crate) use machine::Machine;
pub(crate) use rows::{BLOCK, Block, RowMachine};
pub(crate) use tape::Tape;
