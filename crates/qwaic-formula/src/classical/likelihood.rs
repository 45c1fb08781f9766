//! A density over many rows. What depends only on the data is computed once, what depends only on the
//! parameters once an evaluation, and the rest a block of rows at a time.

use std::sync::Arc;

use qwaic_core::{Result, invalid};

use super::ClassicalModel;
use crate::Fault;
use crate::file::at_values;
use crate::prior::{at_parameters, finite_or_impossible};
use crate::program::{BLOCK, Block, Graph, Machine, Node, Op, RowMachine, Tape};

/// The most operations on each row.
const MOST_ROW_STEPS: usize = 1 << 15;
/// The most numbers kept for all rows.
const MOST_NUMBERS: usize = 1 << 28;

#[derive(Debug, Clone)]
pub(super) struct Stages {
    of_values: Arc<Tape>,
    of_row: Arc<Tape>,
    /// From the outputs of those two to the log density.
    of_both: Arc<Tape>,
    widths: [usize; 2],
}

impl Stages {
    pub(super) fn new(graph: &Graph, [values, row]: [&[Node]; 2], log_density: Node) -> Result<Self, String> {
        let is_mixed = |node: Node| graph.uses(node).parameters && graph.uses(node).data;
        let needed = graph.needed(&[log_density], |node| !is_mixed(node));
        let edge = (0..graph.len()).filter(|&node| needed[node] && !is_mixed(node));
        let (columns, shared): (Vec<Node>, Vec<Node>) = edge
            .filter(|&node| !matches!(graph.op(node), Op::Constant(_)))
            .partition(|&node| graph.uses(node).data);
        let of_both = Tape::new(graph, &[&shared[..], &columns].concat(), &[log_density]);
        if of_both.work() > MOST_ROW_STEPS {
            return Err(format!(
                "this takes {} operations a row, and the limit is {MOST_ROW_STEPS}; use fewer terms",
                of_both.work()
            ));
        }
        let (of_values, of_row) = (Tape::new(graph, values, &shared), Tape::new(graph, row, &columns));
        Ok(Self { of_values, of_row, of_both, widths: [shared.len(), columns.len()] })
    }
}

/// A density joined to data. Evaluating it allocates nothing, and clones share the data.
#[derive(Debug, Clone)]
pub struct Likelihood {
    shared: Machine,
    mixed: RowMachine,
    /// For each block of rows, what the density needs of them and then their weights.
    blocks: Arc<[Block]>,
    width: usize,
    rows: usize,
}

/// A log density that is no number, as when the density is negative, counts as impossible.
pub(super) fn or_impossible(log_density: f64) -> f64 {
    if log_density.is_nan() { f64::NEG_INFINITY } else { log_density }
}

impl ClassicalModel {
    /// Joins the density to rows in the order of [`Self::columns`], each counted once unless there are
    /// `weights`. It is refused if some row has no density at draws from the prior.
    pub fn likelihood(&self, rows: &[Vec<f64>], weights: Option<&[f64]>) -> Result<Likelihood> {
        self.check_rows(rows, weights)?;
        let Stages { of_values, of_row, of_both, widths: [shared, width] } = self.stages.clone();
        let (mut of_row, mut blocks) = (Machine::new(of_row), Vec::new());
        for first in (0..rows.len()).step_by(BLOCK) {
            let mut block = vec![Block::ZERO; width + 1];
            for (lane, index) in (first..first + BLOCK).enumerate() {
                // The last row fills the last block, at no weight.
                of_row.run(&[&rows[index.min(rows.len() - 1)]]);
                let weight =
                    if index < rows.len() { weights.map_or(1.0, |weights| weights[index]) } else { 0.0 };
                block.iter_mut().zip(of_row.outputs().chain([weight])).for_each(|(to, from)| to[lane] = from);
            }
            blocks.extend(block);
        }
        let (shared, mixed) = (Machine::new(of_values), RowMachine::new(of_both, shared));
        let mut likelihood = Likelihood { shared, mixed, blocks: blocks.into(), width, rows: rows.len() };
        self.try_on_prior(&mut likelihood, rows).map_err(|fault| self.file.locate(&fault))?;
        Ok(likelihood)
    }

    fn check_rows(&self, rows: &[Vec<f64>], weights: Option<&[f64]>) -> Result<()> {
        let most = MOST_NUMBERS / (self.stages.widths[1] + 1);
        if !(1..=most).contains(&rows.len()) {
            return Err(invalid!("the data have {} rows; give 1 to {most}", rows.len()));
        }
        let is_whole =
            |row: &Vec<f64>| row.len() == self.columns.len() && row.iter().all(|entry| entry.is_finite());
        if let Some(index) = rows.iter().position(|row| !is_whole(row)) {
            return Err(invalid!(
                "row {} is not usable; give a finite number for each of {}",
                index + 1,
                self.columns.join(", ")
            ));
        }
        let fits = |weights: &[f64]| {
            weights.len() == rows.len() && weights.iter().all(|w| (0.0..f64::INFINITY).contains(w))
        };
        if !weights.is_none_or(fits) {
            return Err(invalid!("the weights are not usable; give each row one finite number of 0 or more"));
        }
        Ok(())
    }

    /// The density must be defined at every trial, and positive on all rows at one of them.
    fn try_on_prior(&self, likelihood: &mut Likelihood, rows: &[Vec<f64>]) -> Result<(), Fault> {
        let fault = |problem: &str, index: usize, values: &[f64], advice: &str| {
            let (row, values) =
                (at_values(self.columns.clone(), &rows[index]), at_parameters(&self.file, values));
            Fault::new(
                self.span,
                format!("the density is {problem}{values}, for row {}{row}; {advice}", index + 1),
            )
        };
        let work = self.prior.work() + self.stages.of_values.work() + rows.len() * self.stages.of_both.work();
        let (mut impossible, mut any_possible) = (None, false);
        for values in self.prior.clone().trials(work)? {
            let (mut undefined, mut zero) = (None, None);
            likelihood.each_block(&values, |first, logs, weights| {
                let find = |test: fn(f64) -> bool| {
                    (0..BLOCK).find(|&k| weights[k] > 0.0 && test(logs[k])).map(|k| first + k)
                };
                undefined = undefined.or(find(f64::is_nan));
                zero = zero.or(find(|log| !log.is_finite()));
            });
            if let Some(index) =
                undefined.filter(|_| !likelihood.shared.overflowed() && values.iter().all(|v| v.is_normal()))
            {
                return Err(fault(
                    "negative or undefined",
                    index,
                    &values,
                    "narrow the priors, or check the row",
                ));
            }
            any_possible |= zero.is_none();
            impossible = impossible.or(zero.map(|index| (index, values)));
        }
        match impossible.filter(|_| !any_possible) {
            None => Ok(()),
            Some((index, values)) => Err(fault(
                "zero or infinite",
                index,
                &values,
                "no draw from the prior did better, so check the row",
            )),
        }
    }
}

impl Likelihood {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    fn begin(&mut self, values: &[f64]) {
        self.shared.run(&[values]);
        self.mixed.begin(self.shared.outputs());
    }

    /// Visits the first row, the log densities and the weights of each block.
    fn each_block(&mut self, values: &[f64], mut visit: impl FnMut(usize, &Block, &Block)) {
        self.begin(values);
        for (index, block) in self.blocks.chunks_exact(self.width + 1).enumerate() {
            visit(index * BLOCK, self.mixed.run(&block[..self.width]), &block[self.width]);
        }
    }

    /// Sets `logs` to the log density of each row, without its weight.
    pub fn pointwise(&mut self, values: &[f64], logs: &mut [f64]) {
        self.each_block(values, |first, block, _| {
            logs[first..].iter_mut().zip(block.iter()).for_each(|(to, &from)| *to = or_impossible(from));
        });
    }

    /// The weighted sum of the log densities. `gradient` is set to its gradient in the values. Where
    /// either is not finite, the sum is minus infinity and the gradient zero.
    pub fn evaluate(&mut self, values: &[f64], gradient: &mut [f64]) -> f64 {
        self.begin(values);
        let total = self.mixed.total(&self.blocks, self.width);
        gradient.copy_from_slice(self.shared.pull_back(self.mixed.gradient()));
        finite_or_impossible(total, gradient)
    }
}
