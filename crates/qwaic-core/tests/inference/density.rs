//! The log density: its gradient, its normalisation and its memory.

use qwaic_core::measurement::Measurement;
use qwaic_core::model::{Family, Ginibre};
use qwaic_core::posterior::{QuantumTarget, Target};
use qwaic_core::random::normal;
use qwaic_core::state::{Hermitian, random_state};

use crate::{measure, moments, rng};

/// Qubits, the pilot's large eigenvalues and the rank. Between them they take every kind of
/// coordinates: dense or reflected frames, with a tail or without.
const SHAPES: [(u32, usize, usize); 9] =
    [(1, 2, 2), (1, 1, 1), (2, 1, 4), (2, 4, 2), (3, 2, 5), (3, 8, 8), (4, 2, 16), (5, 1, 32), (5, 3, 1)];

fn problem(qubits: u32, leading: usize) -> (Hermitian, Measurement) {
    let (dim, rng) = (1 << qubits, &mut rng(qubits.into()));
    let mut state = random_state(dim, leading, rng);
    state.add_identity(0.03 / dim as f64);
    state.normalize();
    let measurement = measure(&state, 20, rng);
    (state, measurement)
}

fn target_at<'a>(
    pilot: &Hermitian,
    measurement: &'a Measurement,
    rank: usize,
    shots: f64,
) -> (QuantumTarget<'a>, Vec<f64>) {
    let model = Ginibre::new(pilot.dim(), Some(rank)).unwrap().model(pilot, shots).unwrap();
    let start = model.start();
    (QuantumTarget::new(measurement, model), start)
}

#[test]
fn gradients_match_finite_differences() {
    for (qubits, leading, rank) in SHAPES {
        let (pilot, measurement) = problem(qubits, leading);
        let (mut target, mut at) = target_at(&pilot, &measurement, rank, 200.0);
        let (scales, rng) = (target.scales(&at), &mut rng(0));
        at.iter_mut().zip(&scales).for_each(|(value, scale)| *value += scale * normal(rng));
        let (mut gradient, mut alone, mut unused) = (at.clone(), at.clone(), at.clone());
        target.evaluate(&at, &mut gradient);
        target.gradient(&at, &mut alone);

        for k in 0..at.len() {
            let mut moved = |steps: f64| {
                let mut point = at.clone();
                point[k] += steps * 1e-4 * scales[k];
                target.evaluate(&point, &mut unused).total()
            };
            let difference = (8.0 * (moved(1.0) - moved(-1.0)) - moved(2.0) + moved(-2.0)) / 12e-4;
            for found in [gradient[k] * scales[k], alone[k] * scales[k]] {
                assert!(
                    (found - difference).abs() < 1e-6 * (1.0 + difference.abs()),
                    "{qubits} qubits, rank {rank}, entry {k}"
                );
            }
        }
    }
}

#[test]
fn a_gradient_allocates_nothing() {
    for (qubits, leading, rank) in SHAPES {
        let (pilot, measurement) = problem(qubits, leading);
        let (mut target, at) = target_at(&pilot, &measurement, rank, 200.0);
        let mut gradient = at.clone();
        target.evaluate(&at, &mut gradient);
        let allocations = allocation_counter::measure(|| {
            target.evaluate(&at, &mut gradient);
            target.gradient(&at, &mut gradient);
        });
        assert_eq!(allocations.count_total, 0);
    }
}

/// By importance sampling from a product of logistic laws.
#[test]
fn the_prior_integrates_to_one() {
    for (qubits, leading, rank) in [(1, 2, 2), (1, 1, 1), (2, 4, 2), (2, 1, 3)] {
        let (pilot, measurement) = problem(qubits, leading);
        let (mut target, start) = target_at(&pilot, &measurement, rank, 0.0);
        let (rng, mut gradient) = (&mut rng(1), start.clone());
        let logarithms: Vec<bool> = start.iter().map(|&value| value.abs() > 1e-9).collect();
        let mut ratio = |_| {
            let (mut point, mut proposal) = (Vec::new(), 0.0);
            for &logarithm in &logarithms {
                let (centre, width) = if logarithm { (-0.9, 0.3) } else { (0.0, 0.16) };
                let uniform: f64 = rand::RngExt::random(rng);
                point.push(centre + width * (uniform / (1.0 - uniform)).ln());
                proposal += (uniform * (1.0 - uniform) / width).ln();
            }
            (target.evaluate(&point, &mut gradient).prior - proposal).exp()
        };
        let (mean, sd) = moments(&(0..1_000_000).map(&mut ratio).collect::<Vec<_>>());
        assert!(sd / 1e3 < 0.02 && (mean - 1.0).abs() < 4.0 * sd / 1e3, "rank {rank}: {mean} with sd {sd}");
    }
}
