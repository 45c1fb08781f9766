//! The state of a model file, as a function of its values.

use std::sync::Arc;

use qwaic_core::experiment::MAX_DIM;
use qwaic_core::state::Hermitian;
use qwaic_core::theory::StateMap;
use qwaic_core::{Result, c64};

use crate::fault::shown;
use crate::lower::{Scope, Shape};
use crate::prior::at_parameters;
use crate::program::{Machine, Tape, Uses};
use crate::{Expr, Fault, ModelFile, Span, Variable};

/// Departures from a Hermitian or a positive matrix that rounding explains, in units of its largest entry.
const ROUNDING: f64 = 1e-9;
/// An eigenvalue below this, in the same units, does not count towards the rank.
const LEAST_EIGENVALUE: f64 = 1e-13;

/// A compiled `state`. It is a [`StateMap`], whose methods allocate nothing.
#[derive(Debug, Clone)]
pub struct StateFormula {
    file: Arc<ModelFile>,
    span: Span,
    /// To the numbers of a [`Hermitian`], trusting the lower triangle.
    packed: Machine,
    /// To the real and the imaginary part of every entry. Only checks need it.
    entries: Arc<Tape>,
    /// The last state, and the trace that it was divided by.
    state: Hermitian,
    trace: f64,
}

impl StateFormula {
    pub(super) fn new(file: &Arc<ModelFile>, tree: &Expr) -> Result<Self, Fault> {
        let mut scope = Scope::new(&file.definitions);
        let inputs = scope.inputs(Variable::shapes(&file.parameters), Uses::PARAMETERS);
        let matrix = scope.lower(tree)?;
        let dim = matrix.shape.rows;
        if matrix.shape != Shape::square(dim) || dim < 2 {
            let advice =
                if dim > 1 && matrix.shape.columns == 1 { "write proj(...) of it" } else { "write one" };
            let message = format!(
                "a state is a square matrix of 2 to {MAX_DIM} rows, and this is {}; {advice}",
                matrix.shape
            );
            return Err(Fault::new(tree.span, message));
        }
        let graph = &mut scope.graph;
        let entries = graph.nodes(matrix.entries.iter().flat_map(|entry| [entry.re, entry.im]));
        let mut packed = Vec::new();
        for (row, column) in (0..dim * dim).map(|index| (index / dim, index % dim)) {
            let entry = matrix.at(row.max(column), row.min(column));
            let number = if row == column {
                entry.re
            } else {
                graph.add(entry.re, if row > column { entry.im } else { -entry.im })
            };
            packed.push(graph.node(number));
        }
        scope.afford(0, tree.span)?;
        scope.check_definitions(&file.definitions)?;
        Ok(Self {
            file: file.clone(),
            span: tree.span,
            packed: Machine::new(Tape::new(&scope.graph, &inputs, &packed)),
            entries: Tape::new(&scope.graph, &inputs, &entries),
            state: Hermitian::zeros(dim),
            trace: 1.0,
        })
    }

    /// The number of rows.
    pub fn dim(&self) -> usize {
        self.state.dim()
    }

    /// Refuses values at which the matrix is not finite, Hermitian and positive, and names them.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        self.rank_at(&mut Machine::new(self.entries.clone()), values)
            .map(drop)
            .map_err(|fault| self.file.locate(&fault))
    }

    /// Roughly the cost of a check, in steps of a tape.
    pub fn work(&self) -> usize {
        self.entries.work() + self.dim().pow(3) / 4
    }

    /// Checks each trial, and returns the largest rank. A long-tailed prior may reach values at which the
    /// arithmetic overflows, and those are passed over so long as others remain.
    pub(super) fn largest_rank(&self, trials: &[Vec<f64>]) -> Result<usize, Fault> {
        let (machine, mut rank, mut overflow) = (&mut Machine::new(self.entries.clone()), 0, None);
        for values in trials {
            match self.rank_at(machine, values) {
                Ok(here) => rank = rank.max(here),
                Err(fault) if machine.overflowed() => overflow = overflow.or(Some(fault)),
                Err(fault) => return Err(fault),
            }
        }
        overflow.filter(|_| rank == 0).map_or(Ok(rank), Err)
    }

    fn rank_at(&self, machine: &mut Machine, values: &[f64]) -> Result<usize, Fault> {
        let refuse = |problem: &str, detail: &str| {
            Err(Fault::new(
                self.span,
                format!("the state is {problem}{}: {detail}", at_parameters(&self.file, values)),
            ))
        };
        machine.run(&[values]);
        if !machine.outputs().all(f64::is_finite) {
            return refuse("not finite", "a function is outside its domain or overflows; narrow the priors");
        }
        let (dim, size) = (self.dim(), machine.outputs().fold(0.0, |size, part| part.abs().max(size)));
        if size < f64::MIN_POSITIVE {
            return refuse("zero", "it has no trace to divide by; change the formula or the priors");
        }
        let entry = |row: usize, column: usize| {
            let first = 2 * (row * dim + column);
            c64::new(machine.output(first) / size, machine.output(first + 1) / size)
        };
        let mut places = (0..dim).flat_map(|row| (row..dim).map(move |column| (row, column)));
        if let Some((row, column)) =
            places.find(|&(j, k)| (entry(j, k) - entry(k, j).conj()).l1_norm() > ROUNDING)
        {
            let detail = format!(
                "entry [{row},{column}] is not the conjugate of entry [{column},{row}]; look for a missing dagger() or a wrong sign of i"
            );
            return refuse("not Hermitian", &detail);
        }
        let Ok(spectrum) = Hermitian::from_lower(dim, entry).eigenvalues() else {
            return refuse("beyond checking", "its eigenvalues did not converge; narrow the priors");
        };
        if spectrum[dim - 1] < -ROUNDING {
            let least = shown(spectrum[dim - 1] * size);
            return refuse(
                "not positive",
                &format!("it has the eigenvalue {least}; narrow the priors, or write it as A * dagger(A)"),
            );
        }
        Ok(spectrum.iter().filter(|&&value| value > LEAST_EIGENVALUE).count())
    }
}

impl StateMap for StateFormula {
    fn state(&mut self, values: &[f64]) -> Option<&Hermitian> {
        self.packed.run(&[values]);
        let dim = self.dim();
        self.trace = (0..dim).map(|k| self.packed.output(k * (dim + 1))).sum();
        let (scale, mut total) = (1.0 / self.trace, 0.0);
        for (to, from) in self.state.packed_mut().iter_mut().zip(self.packed.outputs()) {
            *to = from * scale;
            total += *to;
        }
        (scale > 0.0 && total.is_finite()).then_some(&self.state)
    }

    fn pull_back(&mut self, slope: &Hermitian) -> &[f64] {
        // Through the division by the trace, the slope becomes (slope - Tr(slope state) I) / trace.
        let (slope, dim, scale) = (slope.packed(), self.dim(), 1.0 / self.trace);
        let mean: f64 = slope.iter().zip(self.state.packed()).map(|(slope, entry)| slope * entry).sum();
        let mut next_diagonal = 0;
        self.packed.pull_back(slope.iter().enumerate().map(|(index, &slope)| {
            if index != next_diagonal {
                return slope * scale;
            }
            next_diagonal += dim + 1;
            (slope - mean) * scale
        }))
    }

    fn tangent(&mut self, index: usize, tangent: &mut Hermitian) {
        tangent
            .packed_mut()
            .iter_mut()
            .zip(self.packed.tangent(index))
            .for_each(|(to, from)| *to = from / self.trace);
        tangent.add_scaled(-tangent.trace(), &self.state);
    }
}
