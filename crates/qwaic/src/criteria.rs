//! The criteria of posterior draws that were sampled elsewhere.

use qwaic_core::criteria::{Criteria, Criterion, Estimate, Undefined, generalization_loss};
use qwaic_core::measurement::{Scratch, Source};
use qwaic_core::posterior::StateSample;
use qwaic_core::state::{Hermitian, State, TargetState};
use qwaic_core::statistics::{Convergence, Series};
use qwaic_core::{Result, invalid};
use rayon::prelude::*;
use serde::Serialize;

use crate::fit::check_beta;
use crate::{Data, FORMAT};

/// The R-hat above which chains are said to disagree.
const UNMIXED: f64 = 1.05;
/// The share of LOO's penalty that may rest on unreliable weights without a warning.
const UNRELIABLE_SHARE: f64 = 0.05;

/// What is known of the draws.
#[derive(Debug, Clone)]
pub struct DrawOptions {
    /// The chains that they are split into, all of one length.
    pub chains: usize,
    /// The power that the likelihood was raised to when they were sampled.
    pub beta: f64,
    /// The true state, for the quantum generalisation loss.
    pub truth: Option<TargetState>,
}

impl Default for DrawOptions {
    fn default() -> Self {
        Self { chains: 1, beta: 1.0, truth: None }
    }
}

/// The losses and criteria of some draws, in nats per shot. What is undefined is `None`, with the reason in `notes`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DrawCriteria {
    /// [`FORMAT`].
    pub format: u32,
    /// All shots.
    pub shots: f64,
    /// T.
    pub training_loss: Estimate,
    /// T^Q.
    pub quantum_training_loss: Option<Estimate>,
    /// G^Q, if the true state was given.
    pub quantum_generalization_loss: Option<Estimate>,
    /// The information criteria.
    #[serde(flatten)]
    pub scores: DrawScores,
    /// The largest Pareto shape of the leave-one-out weights, if any shot was influential.
    pub max_pareto_k: Option<f64>,
    /// How well the chains agree on the log likelihood.
    pub convergence: Convergence,
    /// Reasons to distrust a figure.
    pub warnings: Vec<String>,
    /// What was assumed, and why figures are undefined.
    pub notes: Vec<String>,
}

/// The information criteria that need only draws.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "see CriterionName")]
pub struct DrawScores {
    pub qloo: Option<Score>,
    pub qwaic: Option<Score>,
    pub waic: Score,
    pub loo: Score,
}

/// A training loss plus a penalty.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The criterion.
    pub value: f64,
    /// Its Monte Carlo error.
    pub mcse: f64,
    /// The penalty.
    pub penalty: f64,
    /// Its Monte Carlo error.
    pub penalty_mcse: f64,
}

impl Score {
    fn of(Criterion { total, penalty, .. }: &Criterion) -> Self {
        Self { value: total.value, mcse: total.mcse, penalty: penalty.value, penalty_mcse: penalty.mcse }
    }
}

/// Scores draws from a posterior of these data, given chain after chain. Every draw is used.
pub fn criteria(data: &Data, states: Vec<TargetState>, options: &DrawOptions) -> Result<DrawCriteria> {
    check_beta(options.beta)?;
    options
        .truth
        .iter()
        .try_for_each(|truth| truth.check_dims(data.dims()))
        .map_err(|error| error.at("truth"))?;
    let (measurement, sample) = (&data.measurement, sample_of(data, states, options.chains)?);
    let Criteria { classical, quantum } =
        Criteria::new(measurement, &sample, options.beta)?.ok_or_else(|| {
            invalid!(
                "every draw forbids an outcome that occurred; check the order of the qubits in the states"
            )
        })?;

    let mut notes = data.notes.clone();
    if !sample.calibrations[0].is_empty() {
        notes
            .push("The readout errors are held at the values that their calibration makes likeliest.".into());
    }
    let mut explain = |what: &str, reason: Undefined| notes.push(format!("There is no {what}, as {reason}."));
    let quantum = quantum.map_err(|reason| explain("quantum criterion", reason)).ok();
    let qwaic = quantum.as_ref().and_then(|quantum| {
        quantum.qwaic.as_ref().map(Score::of).map_err(|&reason| explain("QWAIC", reason)).ok()
    });
    let loss =
        options.truth.as_ref().map(|truth| generalization_loss(&sample, truth.density())).transpose()?;
    let loss = loss.and_then(|loss| loss.map_err(|reason| explain("generalisation loss", reason)).ok());

    let likelihood = |scratch: &mut _, (state, calibration): (&State, &Vec<f64>)| {
        measurement.log_likelihood(Source { state: &state.dense(), calibration }, None, scratch)
    };
    let likelihoods =
        sample.states.par_iter().zip(&sample.calibrations).map_init(Scratch::default, likelihood);
    let (convergence, mut warnings) = (Convergence::of(&sample.series(likelihoods.collect())), Vec::new());
    if convergence.rhat > UNMIXED {
        warnings.push(format!("R-hat of the log likelihood is {:.2}; sample for longer.", convergence.rhat));
    }
    if classical.unreliable_share > UNRELIABLE_SHARE {
        warnings.push("Some shots sway the draws too much for LOO to leave them out reliably.".into());
    }
    Ok(DrawCriteria {
        format: FORMAT,
        shots: measurement.cells().shots(),
        training_loss: classical.training_loss,
        quantum_training_loss: quantum.as_ref().map(|quantum| quantum.training_loss),
        quantum_generalization_loss: loss,
        scores: DrawScores {
            qloo: quantum.map(|quantum| Score::of(&quantum.qloo)),
            qwaic,
            waic: Score::of(&classical.waic),
            loo: Score::of(&classical.loo),
        },
        max_pareto_k: classical.max_pareto_k,
        convergence,
        warnings,
        notes,
    })
}

fn sample_of(data: &Data, states: Vec<TargetState>, chains: usize) -> Result<StateSample> {
    let count = states.len();
    if chains == 0 || !count.is_multiple_of(chains) || count / chains < Series::SHORTEST {
        return Err(invalid!(
            "there are {count} states in {chains} chain(s); give chains of one length, with {} draws at least",
            Series::SHORTEST
        ));
    }
    states.iter().try_for_each(|state| state.check_dims(data.dims())).map_err(|error| error.at("states"))?;
    let rank = states.iter().map(TargetState::rank).max().unwrap_or_default();
    let states: Vec<Hermitian> = states.into_iter().map(|state| state.density().clone()).collect();
    let mean = Hermitian::mean(&states);
    let states: Vec<State> = states.into_iter().map(State::Dense).collect();
    let calibration: Vec<f64> =
        data.measurement.calibration().into_iter().map(|(likeliest, _)| likeliest).collect();
    Ok(StateSample {
        calibrations: vec![calibration; count],
        block_means: states.clone(),
        mean,
        states,
        chains,
        rank,
    })
}
