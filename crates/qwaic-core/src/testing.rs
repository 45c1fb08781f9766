//! Fixtures for the unit tests. States are complex and asymmetric, so that no mix-up cancels.

use faer::Mat;
use proptest::test_runner::{Config, RngSeed};

use crate::experiment::{Counts, LocalCounts};
use crate::measurement::Measurement;
use crate::random::{Purpose, complex_normal, normal, stream};
use crate::state::Hermitian;
use crate::statistics::Series;

/// A property test of `count` cases that are the same on every run.
pub(crate) fn cases(count: u32) -> Config {
    Config { cases: count, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

/// Checks agreement to `tolerance` times the larger of 1 and the largest expected value.
#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(1.0, |largest: f64, value| largest.max(value.abs()));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance * scale, "entry {index} is {found}, not {expected}");
    }
}

pub(crate) fn random_hermitian(dim: usize, seed: u64) -> Hermitian {
    let rng = &mut stream(seed, Purpose::Simulation, 1);
    Hermitian::from_complex(Mat::from_fn(dim, dim, |_, _| complex_normal(rng)).as_ref())
}

pub(crate) fn random_state(dim: usize, rank: usize, seed: u64) -> Hermitian {
    crate::state::random_state(dim, rank, &mut stream(seed, Purpose::Simulation, 2))
}

/// Chains of standard normal draws with this correlation between neighbours.
pub(crate) fn autoregressive(correlation: f64, chains: usize, draws: usize, seed: u64) -> Series {
    let rng = &mut stream(seed, Purpose::Simulation, 3);
    let mut value = normal(rng);
    let mut next = |_| {
        value = correlation * value + (1.0 - correlation * correlation).sqrt() * normal(rng);
        value
    };
    Series::new((0..chains * draws).map(&mut next).collect(), chains)
}

/// One qubit, measured in Z alone.
pub(crate) fn coin(heads: f64, tails: f64) -> Measurement {
    let mut counts = LocalCounts::pauli(1).unwrap();
    counts.add(&[2], &[0], heads).unwrap();
    counts.add(&[2], &[1], tails).unwrap();
    Measurement::new(&Counts::Local(counts).into()).unwrap()
}
