//! Models as users name them: a built-in family, or a model file.

use std::path::Path;

use qwaic_core::model::{Family, family};
use qwaic_core::posterior::{LogDensity, RowModel, Rows};
use qwaic_core::random::Rng;
use qwaic_core::state::TargetState;
use qwaic_core::{Result, invalid, quoted};
use qwaic_formula::{ClassicalModel, Formula, Likelihood, Prior};

pub(crate) fn has_extension(text: &str, wanted: &str) -> bool {
    Path::new(text.trim()).extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// The model file that a name stands for, if it is one.
pub(crate) fn open_formula(name: &str) -> Result<Option<Formula>> {
    has_extension(name, "toml").then(|| Formula::open(Path::new(name.trim()))).transpose()
}

/// A family of states on these sites, from its model file or else from its name.
pub(crate) fn quantum_family(
    name: &str,
    formula: Option<Formula>,
    dims: &[usize],
    target: Option<&TargetState>,
) -> Result<Box<dyn Family>> {
    let dim: usize = dims.iter().product();
    match formula {
        None => family(name, dims, target).map_err(|error| error.at(format!("model {}", quoted(name)))),
        Some(Formula::Quantum(model)) if model.state.dim() == dim => Ok(Box::new(model)),
        Some(Formula::Quantum(model)) => Err(invalid!(
            "{name}: the state has dimension {}, and the data {dim}; use a model of their size",
            model.state.dim()
        )),
        Some(Formula::Classical(_)) => {
            Err(invalid!("{name} is a classical model, and cannot be set beside states; fit it by itself"))
        }
    }
}

/// A classical model file, joined to rows.
#[derive(Clone)]
pub(crate) struct Density {
    prior: Prior,
    likelihood: Likelihood,
    slope: Vec<f64>,
}

impl Density {
    /// The rows are in the order of the model's columns.
    pub(crate) fn join(model: &ClassicalModel, rows: &[Vec<f64>], beta: f64) -> Result<Rows<Self>> {
        let (prior, likelihood) = (model.prior.clone(), model.likelihood(rows, None)?);
        Ok(Rows {
            name: prior.file().name(),
            model: Self { slope: vec![0.0; prior.dim()], prior, likelihood },
            beta,
        })
    }

    /// The same rows under another prior with the same coordinates.
    pub(crate) fn under(&self, prior: &Prior) -> Self {
        Self { prior: prior.clone(), ..self.clone() }
    }
}

impl RowModel for Density {
    fn rows(&self) -> usize {
        self.likelihood.rows()
    }

    fn draw(&self, rng: &mut Rng) -> Vec<f64> {
        // Loading has drawn from this prior, so a failure is rare, and any start will do then.
        self.prior.clone().draw(rng).unwrap_or_else(|_| vec![0.0; self.prior.dim()])
    }

    fn evaluate(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        let likelihood = self.likelihood.evaluate(self.prior.set(parameters), &mut self.slope);
        self.slope.iter_mut().for_each(|slope| *slope *= power);
        LogDensity { prior: self.prior.pull_back(&self.slope, gradient), likelihood }
    }

    fn pointwise(&mut self, parameters: &[f64], logs: &mut [f64]) {
        self.likelihood.pointwise(self.prior.set(parameters), logs);
    }

    fn values(&mut self, parameters: &[f64]) -> Vec<f64> {
        self.prior.set(parameters).to_vec()
    }
}
