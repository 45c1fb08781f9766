//! Random numbers. Every job owns a stream, so results never depend on the number of threads.

use faer::c64;
use rand::rngs::{ChaCha8Rng, Xoshiro256PlusPlus};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The generator behind every random choice.
pub type Rng = Xoshiro256PlusPlus;

/// What a stream is for. Streams of different purposes are independent, even with one seed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Simulated states and counts.
    Simulation,
    /// A Markov chain.
    Chain,
    /// A random start of an optimiser.
    Start,
    /// The projections that are watched for convergence.
    Projection,
    /// The weights of models.
    Weights,
    /// Counts simulated from the posterior.
    Replicate,
    /// Counts simulated from the likeliest state.
    Scatter,
    /// The multipliers of a bootstrap.
    Bootstrap,
    /// A population that is tempered.
    Tempering,
    /// The seeds of the parts of a larger job.
    Seeds,
    /// The volumes behind an estimate of a threshold.
    Volume,
}

/// The `index`-th stream of a seed for one purpose.
pub fn stream(seed: u64, purpose: Purpose, index: usize) -> Rng {
    let mut parent = ChaCha8Rng::seed_from_u64(seed);
    parent.set_stream((purpose as u64) << 48 | index as u64);
    Rng::from_rng(&mut parent)
}

/// A standard normal number.
#[inline]
pub fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// A complex number with standard normal real and imaginary parts.
pub fn complex_normal(rng: &mut Rng) -> c64 {
    c64::new(normal(rng), normal(rng))
}

/// The seed of the `index`-th part of a job.
pub fn subseed(seed: u64, index: usize) -> u64 {
    stream(seed, Purpose::Seeds, index).random()
}
