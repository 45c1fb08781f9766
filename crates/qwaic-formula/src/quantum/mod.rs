//! Quantum model files, as families that the samplers take.

mod state;

use std::sync::Arc;

use qwaic_core::model::{Family, Model};
use qwaic_core::random::Rng;
use qwaic_core::state::Hermitian;
use qwaic_core::theory::StateMap;
use qwaic_core::{Result, invalid};
pub use state::StateFormula;

use crate::{Expr, Fault, ModelFile, Prior, Span};

/// A prior and a state. It is its own [`Model`], whose parameters are the prior's coordinates.
#[derive(Debug, Clone)]
pub struct QuantumModel {
    /// From coordinates to values.
    pub prior: Prior,
    /// From values to the state.
    pub state: StateFormula,
    dims: Vec<usize>,
    rank: usize,
    /// Coordinates that give a state.
    start: Vec<f64>,
    /// Whether the last coordinates gave a state.
    is_defined: bool,
}

impl QuantumModel {
    pub(crate) fn new(
        file: &Arc<ModelFile>,
        tree: &Expr,
        dims: Option<&(Vec<usize>, Span)>,
    ) -> Result<Self, Fault> {
        let (mut prior, mut state) = (Prior::new(file)?, StateFormula::new(file, tree)?);
        let dim = state.dim();
        let dims = match dims {
            Some((dims, _)) if dims.iter().product::<usize>() == dim => dims.clone(),
            Some((_, span)) => {
                return Err(Fault::new(
                    *span,
                    format!("the state has {dim} rows; give dimensions with that product"),
                ));
            }
            None if dim.is_power_of_two() => vec![2; dim.ilog2() as usize],
            None => vec![dim],
        };
        let trials = prior.trials(prior.work() + state.work())?;
        let rank = state.largest_rank(&trials)?;
        let start = prior.try_coordinates(
            trials.iter().find(|values| state.state(values).is_some()).unwrap_or(&trials[0]),
        )?;
        Ok(Self { prior, state, dims, rank, start, is_defined: false })
    }

    /// The dimension of each site: the file's `dims`, or else qubits if they fit, or else one site.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The state at these values. It refuses values outside the prior, and a matrix that is no state.
    pub fn state_at(&mut self, values: &[f64]) -> Result<Hermitian> {
        self.prior.check(values)?;
        self.state.check(values)?;
        let state = self.state.state(values).cloned();
        state.ok_or_else(|| {
            invalid!("{}: the trace of the state overflows; scale it down", self.prior.file().origin())
        })
    }
}

impl Family for QuantumModel {
    fn name(&self) -> String {
        self.prior.file().name()
    }

    fn rank(&self) -> usize {
        self.rank
    }

    fn has_many_modes(&self) -> bool {
        self.prior.dim() > 0
    }

    fn model(&self, pilot: &Hermitian, _shots: f64) -> Result<Box<dyn Model>> {
        if pilot.dim() != self.state.dim() {
            return Err(invalid!(
                "{}: the state has dimension {}, and the data {}; use a model of their size",
                self.prior.file().origin(),
                self.state.dim(),
                pilot.dim()
            ));
        }
        Ok(self.fork())
    }

    fn reported(&self) -> Vec<String> {
        self.prior.file().names()
    }
}

impl Model for QuantumModel {
    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        // A law that fails only now and then is reported by the check of the draws.
        Some(self.prior.clone().draw(rng).unwrap_or_else(|_| self.start()))
    }

    fn state(&mut self, coordinates: &[f64], state: &mut Hermitian) {
        let found = self.state.state(self.prior.set(coordinates));
        self.is_defined = found.is_some();
        match found {
            Some(found) => state.packed_mut().copy_from_slice(found.packed()),
            None => {
                // Any state will do, since the prior is zero here.
                state.packed_mut().fill(0.0);
                state.add_identity(1.0 / state.dim() as f64);
            }
        }
    }

    fn pull_back(&mut self, _coordinates: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        if !self.is_defined {
            gradient.fill(0.0);
            return f64::NEG_INFINITY;
        }
        self.prior.pull_back(self.state.pull_back(slope), gradient)
    }

    fn check(&mut self, coordinates: &[f64]) -> Result<()> {
        let values = self.prior.set(coordinates).to_vec();
        self.state.check(&values)
    }

    fn reported(&self, _coordinates: &[f64]) -> Vec<f64> {
        self.prior.values().to_vec()
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
