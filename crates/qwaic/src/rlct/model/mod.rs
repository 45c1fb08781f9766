//! The threshold of a model's Kullback-Leibler divergence K at its true parameters.

mod assumption;
mod ideal;
mod landscape;
mod matrix;
mod translate;

use qwaic_core::Result;
use qwaic_core::state::Hermitian;
use qwaic_core::theory::{Asymptotics, Outcomes};
use qwaic_formula::{ClassicalModel, QuantumModel};
use qwaic_rlct::{Bounds, Landscape};
use serde::{Deserialize, Serialize};

use super::result::Rlct;
use super::{RlctOptions, add_estimate, analyse};

const LOCAL: &str =
    "lambda is local to this point; the model's is the least over all minima of K, so it may be smaller";

/// A probability or an eigenvalue below this may be zero.
const DOUBTFUL: f64 = 1e-9;

/// Why there is no ideal.
type Obstacle = &'static str;

/// The threshold of K near one point of a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelRlct {
    /// The threshold.
    #[serde(flatten)]
    pub threshold: Rlct,
    /// Whether it is for one point only, and so bounds the whole model's from above. It always is.
    pub local: bool,
    /// Whether K and K^Q vanish to the same orders there, which is the paper's Assumption S2.
    pub k_equals_k_q: Option<bool>,
}

impl ModelRlct {
    fn new(mut threshold: Rlct, (k_equals_k_q, reason): (Option<bool>, &str)) -> Self {
        threshold.notes.extend([LOCAL.into(), reason.into()]);
        Self { threshold, local: true, k_equals_k_q }
    }
}

/// A quantum model under a measurement.
pub(crate) struct Setup<'a> {
    pub model: &'a QuantumModel,
    pub outcomes: &'a Outcomes,
    /// Whether the outcomes' probabilities determine every state.
    pub is_complete: bool,
    pub truth: &'a Hermitian,
    /// Values that give the truth, with the text that they were read from.
    pub at: Option<(&'a [f64], &'a str)>,
}

pub(crate) fn of_states(setup: &Setup, found: &Asymptotics, options: &RlctOptions) -> Result<ModelRlct> {
    let ideal = match setup.at {
        Some((_, text)) => ideal::Ideal::of(setup, text),
        None if found.realizable => {
            Err("an exact value needs the exact true parameters; give them with --at")
        }
        None => Err("the exact rules need a truth inside the model"),
    };
    let analysed = ideal.and_then(|ideal| {
        let outcome = analyse(&ideal.problem, &ideal.divergence, options);
        Ok((outcome.map_err(|_| "the state could not be shown to be analytic at the point")?, ideal))
    });
    let obstacle = match analysed {
        Ok(((threshold, bounds), ideal)) => {
            return Ok(ModelRlct::new(
                threshold,
                assumption::judge(setup, Some((ideal, &bounds)), options.effort),
            ));
        }
        Err(obstacle) => obstacle,
    };
    let centre = setup.at.map(|at| at.0).or(found.optimum.as_ref().map(|optimum| &optimum.values[..]));
    let landscape = centre.and_then(|centre| landscape::of_states(setup, centre));
    let threshold = estimated(obstacle, landscape.as_deref(), found, options)?;
    let verdict = match setup.at.is_some() || found.realizable {
        true => assumption::judge(setup, None, options.effort),
        false => (None, "whether k = k^Q is decided only for a truth inside the model"),
    };
    Ok(ModelRlct::new(threshold, verdict))
}

pub(crate) fn of_density(
    model: &ClassicalModel,
    at: &[f64],
    found: &Asymptotics,
    options: &RlctOptions,
) -> Result<ModelRlct> {
    let landscape = landscape::of_density(model, at, options.seed)?;
    let threshold =
        estimated("the exact rules are for models of states", landscape.as_deref(), found, options)?;
    Ok(ModelRlct::new(threshold, (None, "a classical model has no K^Q")))
}

/// The result where nothing is proved. A regular model needs no estimate unless one is asked for.
fn estimated(
    obstacle: Obstacle,
    landscape: Option<&dyn Landscape>,
    found: &Asymptotics,
    options: &RlctOptions,
) -> Result<Rlct> {
    let mut result = Rlct::new(&Bounds::WIDEST);
    result.notes.push(format!("no threshold is proved: {obstacle}"));
    let options = if found.classically_regular { options.estimating_on_request() } else { options.clone() };
    if let Some(landscape) = landscape {
        let estimate = |multiplicities| qwaic_rlct::estimate(landscape, multiplicities, options.seed);
        add_estimate(&mut result, &Bounds::WIDEST, &options, estimate)?;
    }
    Ok(result)
}
