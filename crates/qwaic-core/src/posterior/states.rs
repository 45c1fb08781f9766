//! The posterior of a family of states.

use super::evidence::Evidence;
use super::rounds::{Chain, Drawn, Job};
use super::sampling::gradient_budget;
use super::starts::starts;
use super::survey::{Monitor, Survey};
use super::target::QuantumTarget;
use super::{Diagnostics, Progress, Sampling};
use crate::Result;
use crate::measurement::Measurement;
use crate::model::{Family, Model};
use crate::state::Hermitian;

/// Draws from one model's posterior.
pub struct Posterior {
    pub(super) chains: Vec<Chain<Box<dyn Model>>>,
    /// What was recorded of the draws.
    pub survey: Survey,
    /// How far they can be trusted.
    pub diagnostics: Diagnostics,
}

impl Posterior {
    fn new(Drawn { chains, survey, diagnostics }: Drawn<QuantumTarget, Survey>) -> Self {
        let keep = |Chain { target, whitening, run }: Chain<QuantumTarget>| Chain {
            target: target.into_model(),
            whitening,
            run,
        };
        Self { chains: chains.into_iter().map(keep).collect(), survey, diagnostics }
    }

    /// The state and the calibration of one kept draw.
    pub fn draw(&mut self, chain: usize, draw: usize) -> (Hermitian, Vec<f64>) {
        let (chain, mut state) = (&mut self.chains[chain], self.survey.sample.mean.clone());
        let mut parameters = chain.parameters(draw);
        let calibration = parameters.split_off(parameters.len() - self.survey.sample.calibrations[0].len());
        chain.target.state(&parameters, &mut state);
        state.normalize();
        (state, calibration)
    }
}

/// The dimension of a dense state whose draws would be as large as this family's.
pub(super) fn draw_dim(family: &dyn Family, dim: usize) -> usize {
    family.thin_rank().map_or(dim, |rank| (8 * dim * (rank + 1)).isqrt().min(dim))
}

fn with_job<'a, R>(
    family: &dyn Family,
    measurement: &'a Measurement,
    sampling: Sampling,
    monitor: &Monitor,
    progress: &dyn Progress,
    work: impl FnOnce(Job<QuantumTarget<'a>, Survey>) -> Result<R>,
) -> Result<R> {
    let (name, dim, gaussian) =
        (family.name(), draw_dim(family, measurement.dim()), family.is_nearly_gaussian());
    sampling.check(dim)?;
    let survey = |chains: &mut [Chain<QuantumTarget<'a>>]| {
        let survey = Survey::of(chains, family.rank(), monitor, progress)?;
        let quantities = survey.convergence();
        Ok((survey, quantities))
    };
    work(Job { name, gaussian, dim, budget: gradient_budget(dim), sampling, progress, survey: &survey })
}

/// Samples a family's posterior. `pilot` is that of a [`super::Pilot`], or any state near the answer.
pub fn sample(
    family: &dyn Family,
    measurement: &Measurement,
    pilot: &Hermitian,
    sampling: Sampling,
    monitor: &Monitor,
    progress: &dyn Progress,
) -> Result<Posterior> {
    sample_within(f64::INFINITY, family, measurement, pilot, sampling, monitor, progress)
}

/// The same, but no further round begins that would take the gradients past `budget`.
pub fn sample_within(
    budget: f64,
    family: &dyn Family,
    measurement: &Measurement,
    pilot: &Hermitian,
    sampling: Sampling,
    monitor: &Monitor,
    progress: &dyn Progress,
) -> Result<Posterior> {
    with_job(family, measurement, sampling, monitor, progress, |job| {
        Job { budget: job.budget.min(budget), ..job }
            .sample(starts(family, measurement, pilot, sampling)?)
            .map(Posterior::new)
    })
}

/// The posterior with the likelihood raised to `beta`, and its evidence, from one run of tempering.
/// Only a family that can be drawn from has them.
pub fn sample_by_tempering(
    family: &dyn Family,
    measurement: &Measurement,
    beta: f64,
    sampling: Sampling,
    progress: &dyn Progress,
) -> Result<Option<(Posterior, Evidence)>> {
    let (scaled, shots) = (measurement.scaled(beta), measurement.cells().shots());
    let model = family.model(&Hermitian::maximally_mixed(measurement.dim()), shots)?;
    let target = QuantumTarget::new(measurement, model.fork());
    let Some((evidence, stage)) = Evidence::by_tempering(&target, shots, beta, sampling, progress)? else {
        return Ok(None);
    };
    with_job(family, &scaled, sampling, &Monitor::default(), progress, |job| {
        Ok(Some((Posterior::new(job.of_stage(&QuantumTarget::new(&scaled, model), stage, 0)?), evidence)))
    })
}
