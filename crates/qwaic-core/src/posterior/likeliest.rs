//! The likeliest state of a model.

use rayon::prelude::*;

use super::mode::climb;
use super::rounds::Chain;
use super::target::{Joint, LogDensity, QuantumTarget, Target};
use super::{Pilot, Posterior};
use crate::measurement::{Measurement, Source};
use crate::model::{Family, Model};
use crate::state::Hermitian;
use crate::statistics::Series;

/// The gain, in nats, that ends a climb, and the most steps.
const CLIMB: (f64, u64) = (1e-6, 1000);

/// A maximum-likelihood estimate.
#[derive(Debug, Clone)]
pub struct Likeliest {
    /// The estimate.
    pub state: Hermitian,
    /// The measurement's own parameters.
    pub calibration: Vec<f64>,
    /// The count of the model's free parameters, which is at most that of a state.
    pub parameters: usize,
    /// Directions that span the model's motion there, unless there are too many.
    pub tangents: Option<Vec<Hermitian>>,
}

impl Likeliest {
    /// The most tangents that are kept.
    pub const MOST_TANGENTS: usize = 300;

    /// That of a model which holds every state, from [`Pilot::likeliest`].
    pub fn of_all(likeliest: &Pilot) -> Self {
        let dim = likeliest.state.dim();
        let unit = |k: usize| {
            let mut unit = Hermitian::zeros(dim);
            unit.packed_mut()[k] = 1.0;
            unit.add_identity(-unit.trace() / dim as f64);
            unit
        };
        Self {
            state: likeliest.state.clone(),
            calibration: likeliest.calibration.clone(),
            parameters: dim * dim - 1,
            tangents: (dim * dim <= Self::MOST_TANGENTS).then(|| (1..dim * dim).map(unit).collect()),
        }
    }

    /// That of a family whose posterior has been sampled.
    pub fn of_model(family: &dyn Family, measurement: &Measurement, posterior: &Posterior) -> Self {
        let (mut target, at) = posterior.summit(measurement, Summit::Likelihood);
        let (own, scales) = (at.len() - measurement.calibration().len(), target.scales(&at));
        let mut tangent = |k: usize| {
            let (mut moved, step) = (at.clone(), (1e-2 * scales[k]).min(1e-5));
            moved[k] = at[k] + step;
            let mut tangent = target.state(&moved).clone();
            moved[k] = at[k] - step;
            tangent.add_scaled(-1.0, target.state(&moved));
            tangent
        };
        let tangents = (own <= Self::MOST_TANGENTS).then(|| (0..own).map(&mut tangent).collect());
        Self {
            state: target.state(&at).clone(),
            calibration: at[own..].to_vec(),
            parameters: family.free_parameters().unwrap_or(own).min(measurement.dim().pow(2) - 1),
            tangents,
        }
    }

    /// The state with its calibration.
    pub fn source(&self) -> Source<'_> {
        Source { state: &self.state, calibration: &self.calibration }
    }
}

/// What a point estimate maximises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summit {
    /// The likelihood.
    Likelihood,
    /// The posterior density of the sampler's coordinates.
    Posterior,
}

/// The best of the maxima that are reached from the likeliest draw of each chain.
pub(super) fn summit<M: Sync, T: Joint>(
    chains: &[Chain<M>],
    likelihoods: &Series,
    goal: Summit,
    target: impl Fn(&M) -> T + Sync,
) -> (T, Vec<f64>) {
    let ascend = |(chain, likelihoods): (&Chain<M>, &[f64])| {
        let best = (0..chain.len()).max_by(|&a, &b| likelihoods[a].total_cmp(&likelihoods[b])).unwrap_or(0);
        let start = chain.parameters(best);
        let mut flat = Flat(target(&chain.target), start.clone());
        let climbed: &mut dyn Target = if goal == Summit::Likelihood { &mut flat } else { &mut flat.0 };
        let (parameters, density) = climb(climbed, &start, CLIMB.0, CLIMB.1);
        (flat.0, parameters, density)
    };
    let mut maxima: Vec<_> =
        chains.par_iter().zip(likelihoods.values().par_chunks(chains[0].len())).map(ascend).collect();
    maxima.sort_by(|a, b| b.2.total_cmp(&a.2));
    let (target, parameters, _) = maxima.swap_remove(0);
    (target, parameters)
}

impl Posterior {
    /// A point estimate's target and parameters.
    pub fn summit<'a>(&self, measurement: &'a Measurement, goal: Summit) -> (QuantumTarget<'a>, Vec<f64>) {
        summit(&self.chains, &self.survey.log_likelihood, goal, |model| {
            QuantumTarget::new(measurement, model.fork())
        })
    }

    /// The state at the posterior's mode under another model with the same coordinates.
    pub fn mode(&self, measurement: &Measurement, model: &dyn Model) -> Hermitian {
        let target = |_: &_| QuantumTarget::new(measurement, model.fork());
        let (mut target, at) = summit(&self.chains, &self.survey.log_likelihood, Summit::Posterior, target);
        target.state(&at).clone()
    }
}

/// A target without its prior, and room for that prior's gradient.
struct Flat<T>(T, Vec<f64>);

impl<T: Joint> Target for Flat<T> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        self.0.evaluate_at(0.0, parameters, &mut self.1);
        let density = self.0.evaluate(parameters, gradient);
        crate::simd::add_scaled(gradient, -1.0, &self.1);
        LogDensity {
            prior: if density.prior.is_finite() {
                self.0.calibration_prior(parameters, gradient)
            } else {
                density.prior
            },
            ..density
        }
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        self.0.scales(parameters)
    }
}
