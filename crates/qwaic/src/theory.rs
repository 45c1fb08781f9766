//! The asymptotic theory of a model file.

use qwaic_core::experiment::check_qubits;
pub use qwaic_core::theory::{Asymptotics, Point};
use qwaic_core::theory::{Outcomes, Truth, classical_theory, quantum_theory};
use qwaic_core::{Result, invalid};
pub use qwaic_formula::Formula;
use qwaic_formula::{ClassicalModel, QuantumModel};
use serde::Serialize;

use crate::rlct::model::{self as threshold, Setup};
use crate::{Design, Hermitian, ModelRlct, RlctOptions, Scheme, TargetState};

/// The truth and the measurement. Values come from `model.file().point(..)`, or are listed in the file's order.
#[derive(Debug, Clone, Default)]
pub struct TheoryOptions {
    /// The true values. If there is a `truth`, they are only the first of the points.
    pub at: Option<Vec<f64>>,
    /// The text that `at` was read from, which keeps values such as `pi/4` exact for the threshold.
    pub at_text: Option<String>,
    /// The true state, which the model need not hold.
    pub truth: Option<TargetState>,
    /// What is measured, all settings equally often. The default is random Pauli bases.
    pub measurement: Option<Scheme>,
    /// More values at which to give K and K^Q.
    pub points: Vec<Vec<f64>>,
    /// How to find the threshold of K.
    pub rlct: RlctOptions,
}

/// What `qwaic theory --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Theory {
    /// The version of this layout.
    pub format: u32,
    /// The model's file.
    pub model: String,
    /// The name of each value, and of each row of the matrices.
    pub parameters: Vec<String>,
    /// The figures.
    #[serde(flatten)]
    pub asymptotics: Asymptotics,
    /// The real log canonical threshold of K, which needs no regularity.
    pub rlct: ModelRlct,
}

/// The optima, Fisher matrices and learning coefficients of a model.
pub fn theory(model: &Formula, options: &TheoryOptions) -> Result<Theory> {
    let (mut options, file) = (options.clone(), model.file());
    options.rlct.check()?;
    if options.truth.is_some() {
        options.points.splice(0..0, options.at.clone());
    } else if options.at.is_none() && !file.parameters.is_empty() {
        let example: Vec<String> =
            file.parameters.iter().map(|parameter| format!("{}=...", parameter.name)).collect();
        return Err(invalid!("there is no truth; give --at {}, or a state with --truth", example.join(",")));
    }
    let (asymptotics, rlct) = match model.clone() {
        Formula::Quantum(model) => of_states(model, options)?,
        Formula::Classical(model) => of_density(model, options)?,
    };
    Ok(Theory { format: 1, model: file.origin().into(), parameters: file.names(), asymptotics, rlct })
}

fn of_states(mut model: QuantumModel, options: TheoryOptions) -> Result<(Asymptotics, ModelRlct)> {
    options.points.iter().try_for_each(|values| model.state_at(values).map(drop))?;
    let state = match &options.truth {
        Some(truth) => truth.check_dims(model.dims()).map(|()| truth.density().clone())?,
        None => model.state_at(options.at.as_deref().unwrap_or_default())?,
    };
    let scheme = options.measurement.map_or_else(|| Scheme::pauli(model.dims(), Design::Random), Ok)?;
    let outcomes = match &scheme {
        Scheme::Local { sites, readout_error: 0.0, .. } => Outcomes::local(sites)?,
        Scheme::Local { .. } => {
            return Err(invalid!("the theory takes no readout error; put it in the effects"));
        }
        Scheme::Clifford => Outcomes::clifford(check_qubits(state.dim().ilog2() as usize)?)?,
        Scheme::General(settings) => Outcomes::general(settings, state.dim())?,
    };
    let truth = Truth { state: &state, near: options.at.as_deref() };
    let result = quantum_theory(&mut model.prior, &mut model.state, &outcomes, truth, &options.points)?;
    result
        .optimum
        .iter()
        .chain(&result.quantum_optimum)
        .try_for_each(|point| model.state.check(&point.values))?;

    let at = options.at.unwrap_or_default();
    let text = options.at_text.unwrap_or_else(|| model.prior.file().point_text(&at));
    let is_truth =
        |own: Hermitian| own.packed().iter().zip(state.packed()).all(|(a, b)| (a - b).abs() < 1e-12);
    let at = model.state_at(&at).is_ok_and(is_truth).then_some((&at[..], &text[..]));
    let setup = Setup {
        model: &model,
        outcomes: &outcomes,
        is_complete: is_complete(&scheme, &outcomes),
        truth: &state,
        at,
    };
    let rlct = threshold::of_states(&setup, &result, &options.rlct)?;
    Ok((result, rlct))
}

/// Products of bases are tested site by site, which is far cheaper.
fn is_complete(scheme: &Scheme, outcomes: &Outcomes) -> bool {
    match scheme {
        Scheme::Local { sites, .. } => {
            sites.chunks(1).all(|site| Outcomes::local(site).is_ok_and(|own| own.determine_every_state()))
        }
        Scheme::Clifford => true,
        Scheme::General(_) => outcomes.determine_every_state(),
    }
}

fn of_density(mut model: ClassicalModel, options: TheoryOptions) -> Result<(Asymptotics, ModelRlct)> {
    if options.truth.is_some() || options.measurement.is_some() {
        return Err(invalid!("a classical model has no state to measure; give only --at and --point"));
    }
    let (mut prior, truth) = (model.prior.clone(), options.at.unwrap_or_default());
    options.points.iter().chain([&truth]).try_for_each(|values| prior.check(values))?;
    let result = classical_theory(&mut prior, &mut model, &truth, &options.points)?;
    let rlct = threshold::of_density(&model, &truth, &result, &options.rlct)?;
    Ok((result, rlct))
}
