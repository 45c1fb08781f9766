//! The free energy, and what the posterior at beta = 1 / ln n says of it (Watanabe 2013).
//!
//! ```text
//! F      = -ln of the prior mean of exp(beta l)
//! WBIC   = -E[l]          at beta = 1 / ln n
//! lambda = beta^2 Var[l]  at beta = 1 / ln n
//! ```
//!
//! Here l is the log likelihood of all n shots. A prior that can be drawn from is tempered, which weighs
//! every mode. Any other is sampled on a ladder of powers, and dF / d beta = -E[l] is integrated.

use super::target::{Joint, QuantumTarget};
use super::tempering::{Stage, temper};
use super::{Monitor, Pilot, Progress, Sampling, sample};
use crate::Result;
use crate::criteria::Estimate;
use crate::measurement::Measurement;
use crate::model::Family;
use crate::random::subseed;
use crate::state::Hermitian;
use crate::statistics::{Convergence, Series};

/// The ladder's step in ln beta.
const RUNG: f64 = 0.7;
/// It ends where the sd of beta l is below this, and the rest follows from the mean and the variance.
const NEARLY_PRIOR: f64 = 0.2;
const MOST_RUNGS: usize = 80;
const AGREEING_RHAT: f64 = 1.05;

/// What tempering finds, in nats over all shots.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Evidence {
    /// F.
    pub free_energy: Estimate,
    /// The widely applicable Bayesian information criterion.
    pub wbic: Estimate,
    /// The estimate of the real log canonical threshold.
    pub lambda: Estimate,
    /// How much that estimate changes when beta is doubled.
    pub lambda_drift: f64,
    /// Whether the chains agreed at every temperature.
    pub converged: bool,
}

/// 1 / ln n, and twice that.
fn watanabe_powers(shots: f64) -> [f64; 2] {
    [1.0, 2.0].map(|factor| factor / shots.ln().max(1.0))
}

impl Evidence {
    /// `likelihoods` are the draws of l at [`watanabe_powers`].
    fn new(free_energy: Estimate, shots: f64, likelihoods: [&Series; 2], converged: bool) -> Self {
        let [lambda, doubled] = [0, 1].map(|k| {
            let (mean, beta) = (likelihoods[k].mean(), watanabe_powers(shots)[k]);
            let squares = likelihoods[k].map(|value| (beta * (value - mean)).powi(2));
            Estimate { value: squares.mean(), mcse: squares.mcse() }
        });
        let wbic = Estimate { value: -likelihoods[0].mean(), mcse: likelihoods[0].mcse() };
        Self { free_energy, wbic, lambda, lambda_drift: doubled.value - lambda.value, converged }
    }

    /// The evidence and the stage at `beta`, if the prior can be drawn from.
    pub(super) fn by_tempering<T: Joint>(
        target: &T,
        shots: f64,
        beta: f64,
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<Option<(Self, Stage)>> {
        Ok(Self::at_each(target, shots, &[beta], sampling, progress)?.and_then(|mut found| found.pop()))
    }

    /// The same at several values of beta, from one run.
    pub(super) fn at_each<T: Joint>(
        target: &T,
        shots: f64,
        betas: &[f64],
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<Option<Vec<(Self, Stage)>>> {
        let powers = [&watanabe_powers(shots), betas].concat();
        let Some(mut stages) = temper(target, &powers, sampling, progress)? else { return Ok(None) };
        let agrees = |stage: &Stage| Convergence::of(&stage.likelihoods).rhat <= AGREEING_RHAT;
        let (wanted, likelihoods) = (stages.split_off(2), [&stages[0].likelihoods, &stages[1].likelihoods]);
        let with_evidence = |stage: Stage| {
            let converged = stages.iter().chain([&stage]).all(agrees);
            (Self::new(free_energy(&stage.evidences), shots, likelihoods, converged), stage)
        };
        Ok(Some(wanted.into_iter().map(with_evidence).collect()))
    }
}

/// F from each population's log evidence and its variance under ideal moves.
fn free_energy(evidences: &[(f64, f64)]) -> Estimate {
    let (count, logs) = (evidences.len() as f64, || evidences.iter().map(|evidence| evidence.0));
    let peak = logs().fold(f64::MIN, f64::max);
    let log_mean = peak + (logs().map(|log| (log - peak).exp()).sum::<f64>() / count).ln();
    // So few populations may agree by chance, and the variance of ideal moves is a floor.
    let between = logs().map(|log| (log - log_mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
    let within = evidences.iter().map(|evidence| evidence.1).sum::<f64>() / count;
    Estimate { value: -log_mean, mcse: (between.max(within) / count).sqrt() }
}

/// The evidence for a family of states, with the likelihood raised to `beta`.
pub fn evidence(
    family: &dyn Family,
    measurement: &Measurement,
    beta: f64,
    sampling: Sampling,
    progress: &dyn Progress,
) -> Result<Evidence> {
    let shots = measurement.cells().shots();
    let target =
        QuantumTarget::new(measurement, family.model(&Hermitian::maximally_mixed(measurement.dim()), shots)?);
    if let Some((evidence, _)) = Evidence::by_tempering(&target, shots, beta, sampling, progress)? {
        return Ok(evidence);
    }
    let (mut converged, mut runs) = (true, 0..);
    let mut draws_at = |power: f64| -> Result<Series> {
        let (scaled, seed) = (measurement.scaled(power), subseed(sampling.seed, runs.next().unwrap_or(0)));
        let pilot = Pilot::new(&scaled)?.state;
        let posterior =
            sample(family, &scaled, &pilot, Sampling { seed, ..sampling }, &Monitor::default(), progress)?;
        converged &= posterior.diagnostics.max_rhat <= AGREEING_RHAT;
        Ok(posterior.survey.log_likelihood.map(|value| value / power))
    };
    let mut rungs: Vec<(f64, Series)> = Vec::new();
    while rungs.len() < MOST_RUNGS
        && rungs.last().is_none_or(|(power, draws)| power * draws.variance().sqrt() > NEARLY_PRIOR)
    {
        let power = beta * (-RUNG * rungs.len() as f64).exp();
        rungs.push((power, draws_at(power)?));
    }
    let [warm, cool] = watanabe_powers(shots).map(draws_at);
    Ok(Evidence::new(integrate(&rungs), shots, [&warm?, &cool?], converged))
}

/// F from draws of l at falling powers. In u = ln beta the integrand is g = beta (E[l] - c), which levels
/// off for c near the largest l, and g' = g + beta^2 Var[l] corrects the trapezoid rule at its ends.
fn integrate(rungs: &[(f64, Series)]) -> Estimate {
    let ((beta, top), last) = (&rungs[0], rungs.len() - 1);
    let reference = top.mean() + beta * top.variance();
    let height = |k: usize| rungs[k].0 * (rungs[k].1.mean() - reference);
    let spread = |k: usize| rungs[k].0.powi(2) * rungs[k].1.variance();
    // Below the last rung, E[l] is linear in beta.
    let weight = |k: usize| RUNG / 2.0 * (f64::from(k > 0) + f64::from(k < last)) + f64::from(k == last);
    let sum: f64 = (0..=last).map(|k| weight(k) * height(k)).sum();
    let ends = RUNG * RUNG / 12.0 * (height(last) + spread(last) - height(0) - spread(0));
    Estimate {
        value: -(beta * reference + sum + ends - spread(last) / 2.0),
        mcse: (0..=last).map(|k| (weight(k) * rungs[k].0 * rungs[k].1.mcse()).powi(2)).sum::<f64>().sqrt(),
    }
}
