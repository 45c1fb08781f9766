//! The posterior and the criteria, against truths that do not come from this code.

mod calibration;
mod density;
mod exact;
mod families;
mod measurements;
mod penalties;
mod sparse;

use qwaic_core::experiment::{Counts, LocalCounts};
use qwaic_core::measurement::{Design, Measurement, simulate_local};
use qwaic_core::model::Ginibre;
use qwaic_core::posterior::{Monitor, Pilot, Posterior, Sampling, Silent, sample};
use qwaic_core::random::{Purpose, Rng, stream};
use qwaic_core::state::{Hermitian, Noise, parse_state};

fn rng(seed: u64) -> Rng {
    stream(seed, Purpose::Simulation, 0)
}

fn noisy(state: &str, noise: &str) -> Hermitian {
    let state = parse_state(state, None).unwrap();
    noise
        .parse::<Noise>()
        .unwrap()
        .apply(state.density(), &vec![2; state.density().dim().ilog2() as usize])
        .unwrap()
}

fn paulis(qubits: usize) -> Vec<Vec<qwaic_core::experiment::Basis>> {
    LocalCounts::pauli(qubits).unwrap().sites().to_vec()
}

fn prepare(counts: LocalCounts) -> Measurement {
    Measurement::new(&Counts::Local(counts).into()).unwrap()
}

fn measure(state: &Hermitian, shots: u64, rng: &mut Rng) -> Measurement {
    prepare(
        simulate_local(state, paulis(state.dim().ilog2() as usize), None, shots, Design::Fixed, rng).unwrap(),
    )
}

fn ginibre(
    measurement: &Measurement,
    rank: Option<usize>,
    sampling: Sampling,
    monitor: &Monitor,
) -> Posterior {
    let family = Ginibre::new(measurement.dim(), rank).unwrap();
    sample(&family, measurement, &Pilot::new(measurement).unwrap().state, sampling, monitor, &Silent).unwrap()
}

fn draws(draws: usize, seed: u64) -> Sampling {
    Sampling { chains: 4, draws: Some(draws), seed }
}

/// The mean and the standard deviation.
fn moments(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt())
}
