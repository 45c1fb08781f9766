//! Where chains begin, and in which coordinates.

use rayon::prelude::*;

use super::Sampling;
use super::mode::climb;
use super::rounds::Origin;
use super::target::{Joint, QuantumTarget};
use super::whitened::Whitening;
use crate::measurement::Measurement;
use crate::model::{Family, Model};
use crate::random::{Purpose, stream};
use crate::state::{Hermitian, State, Thin, random_state};
use crate::{Error, Result};

/// Random starts for a family whose posterior may have several modes: from random pilots, or from the prior.
const RANDOM_STARTS: (usize, usize) = (15, 48);
/// The best of the modes found from the prior, whose shapes are then measured.
const SHAPED_MODES: usize = 12;
/// A mode this many nats below the best is taken to hold no mass.
const NEGLIGIBLE: f64 = 6.0;

/// A posterior mode, in coordinates made for it.
pub(super) struct Start<'a> {
    pub(super) target: QuantumTarget<'a>,
    pub(super) parameters: Vec<f64>,
    pub(super) state: State,
    pub(super) density: f64,
}

impl<'a> Start<'a> {
    /// One climb, of at most `steps` steps, from the model's start. `precision` scales the gain that ends it.
    fn climb(model: Box<dyn Model>, measurement: &'a Measurement, precision: f64, steps: u64) -> Self {
        let mut target = QuantumTarget::new(measurement, model);
        let start = target.start();
        // The log density of a draw is uncertain by about the root of the number of parameters.
        let tolerance = 1e-3 * precision * (start.len() as f64).sqrt();
        let (parameters, density) = climb(&mut target, &start, tolerance, steps);
        Self { state: target.own_state(&parameters), target, parameters, density }
    }

    /// Climbs until fresh coordinates gain nothing. Each change of coordinates preconditions the
    /// next climb, which matters when small eigenvalues are known to many digits.
    pub(super) fn settle(
        family: &dyn Family,
        measurement: &'a Measurement,
        guess: &State,
        precision: f64,
    ) -> Result<Self> {
        let shots = measurement.cells().shots();
        let from = |guess: &State| {
            let model = match guess {
                State::Dense(guess) => family.model(guess, shots),
                State::Thin(guess) => family.thin_model(guess, shots),
            };
            Ok(Self::climb(model?, measurement, precision, 100))
        };
        let mut current: Self = from(guess)?;
        for _ in 0..30 {
            let next = from(&current.state)?;
            let gain = next.density - current.density;
            current = next;
            if gain < 0.1 * precision * (current.parameters.len() as f64).sqrt() {
                break;
            }
        }
        Ok(current)
    }
}

/// The mode that is reached from the `index`-th random state.
pub(super) fn from_random<'a>(
    family: &dyn Family,
    measurement: &'a Measurement,
    seed: u64,
    index: usize,
) -> Result<Start<'a>> {
    let (dim, rng) = (measurement.dim(), &mut stream(seed, Purpose::Start, index));
    let guess = match family.thin_rank() {
        Some(rank) => State::Thin(Thin::random(dim, rank, rng)),
        None => State::Dense(random_state(dim, dim, rng)),
    };
    Start::settle(family, measurement, &guess, 1.0)
}

/// A mode, with its log density and a point that stands for what the data could tell of it.
struct Mode<O> {
    origin: O,
    density: f64,
    signature: Vec<f64>,
}

/// A start for each chain at the modes that are found from draws of the prior, if there are draws.
/// In whitened coordinates the modes' densities are Laplace's estimates of their masses.
pub(super) fn from_prior<T: Joint>(
    target: &T,
    shots: f64,
    sampling: Sampling,
    signature: impl Fn(&mut T, &[f64]) -> Vec<f64> + Sync,
) -> Option<Result<Vec<Origin<T>>>> {
    let draw = |index: usize| target.draw(&mut stream(sampling.seed, Purpose::Start, index));
    let origin = vec![0.0; draw(0)?.len()];
    let ascend = |target: &mut T, whitening: Whitening| {
        let (position, density) =
            climb(&mut whitening.over(target), &origin, 1e-4 * (origin.len() as f64).sqrt(), 400);
        (whitening, position, density)
    };
    let mode = |target: &mut T, (whitening, position, density): (Whitening, Vec<f64>, f64)| Mode {
        signature: signature(target, &whitening.parameters(&position)),
        origin: (whitening, position),
        density,
    };
    let rough = |index: usize| {
        let mut target = target.fork();
        let top = ascend(&mut target, Whitening::even(draw(index)?, (1.0 + shots).sqrt().recip()));
        top.2.is_finite().then(|| mode(&mut target, top))
    };
    let mut found: Vec<_> = (0..RANDOM_STARTS.1).into_par_iter().filter_map(rough).collect();
    found.sort_by(|a, b| b.density.total_cmp(&a.density));
    // The best few are often one mode many times over. Widths are still unknown, so the margin is doubled.
    let close = found.partition_point(|mode| mode.density >= found[0].density - 2.0 * NEGLIGIBLE);
    found.truncate(close.max(SHAPED_MODES));
    let shaped = scattered(&found, SHAPED_MODES / 2, SHAPED_MODES);
    let refine = |rough: &Mode<(Whitening, Vec<f64>)>| {
        let (mut target, mut top) =
            (target.fork(), (rough.origin.0.clone(), rough.origin.1.clone(), rough.density));
        for _ in 0..2 {
            let Some(next) = top.0.refined(&mut target, &top.1) else { break };
            top = ascend(&mut target, next);
        }
        let Mode { origin: (whitening, position), density, signature } = mode(&mut target, top);
        Mode { origin: Origin { target, whitening: Some(whitening), position }, density, signature }
    };
    Some(spread(shaped.into_par_iter().map(refine).collect(), sampling.chains))
}

/// A start for each chain of a family of states.
pub(super) fn starts<'a>(
    family: &dyn Family,
    measurement: &'a Measurement,
    pilot: &Hermitian,
    sampling: Sampling,
) -> Result<Vec<Origin<QuantumTarget<'a>>>> {
    let shots = measurement.cells().shots();
    let model = family.model(pilot, shots)?;
    let state = |target: &mut QuantumTarget, parameters: &[f64]| target.state(parameters).packed().to_vec();
    if let Some(origins) = from_prior(&QuantumTarget::new(measurement, model.fork()), shots, sampling, state)
    {
        return origins;
    }
    let from_pilot = |index: usize| match index {
        0 => Start::settle(family, measurement, &State::Dense(pilot.clone()), 1.0),
        _ => from_random(family, measurement, sampling.seed, index),
    };
    let found = if family.has_many_modes() {
        (0..=RANDOM_STARTS.0).into_par_iter().map(from_pilot).collect::<Result<_>>()?
    } else {
        let mut mode = Start::climb(model.fork(), measurement, 1.0, 100);
        model.leave_mode(&mut mode.parameters);
        vec![mode]
    };
    let mode = |Start { target, parameters, state, density }| Mode {
        origin: Origin { target, whitening: None, position: parameters },
        density,
        signature: state.dense().packed().to_vec(),
    };
    spread(found.into_iter().map(mode).collect(), sampling.chains)
}

/// Where there are several good modes, the chains are spread over them, so that R-hat shows the disagreement.
fn spread<T: Joint>(mut modes: Vec<Mode<Origin<T>>>, chains: usize) -> Result<Vec<Origin<T>>> {
    modes.sort_by(|a, b| b.density.total_cmp(&a.density));
    let best = modes
        .first()
        .ok_or_else(|| Error::Numerical("the posterior has no finite density at any start".into()))?
        .density;
    modes.truncate(modes.partition_point(|mode| mode.density >= best - NEGLIGIBLE).max(1));

    let copy = |Mode { origin, .. }: &Mode<Origin<T>>| Origin {
        target: origin.target.fork(),
        whitening: origin.whitening.clone(),
        position: origin.position.clone(),
    };
    Ok(scattered(&modes, 1, chains).into_iter().map(copy).collect())
}

/// The `first` few modes, and then the one farthest from those chosen, until there are `count`.
fn scattered<O>(modes: &[Mode<O>], first: usize, count: usize) -> Vec<&Mode<O>> {
    let distance = |a: &Mode<O>, b: &Mode<O>| {
        a.signature.iter().zip(&b.signature).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
    };
    let mut chosen: Vec<_> = modes.iter().take(first).collect();
    for _ in chosen.len()..count {
        let isolation =
            |mode: &Mode<O>| chosen.iter().map(|other| distance(mode, other)).fold(f64::MAX, f64::min);
        chosen.extend(modes.iter().max_by(|a, b| isolation(a).total_cmp(&isolation(b))));
    }
    chosen
}
