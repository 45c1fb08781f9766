//! The families' priors against direct simulation, and their recovery of states drawn from them.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, c64};
use qwaic_core::measurement::Measurement;
use qwaic_core::model::family;
use qwaic_core::posterior::{Monitor, Pilot, Posterior, Sampling, Silent, sample};
use qwaic_core::random::{Rng, complex_normal};
use qwaic_core::state::{Hermitian, TargetState, parse_state, random_state};
use rand::RngExt;
use rayon::prelude::*;

use crate::{draws, measure, moments, rng};

fn gaussian(rows: usize, columns: usize, rng: &mut Rng) -> Mat<c64> {
    Mat::from_fn(rows, columns, |_, _| complex_normal(rng))
}

fn state_of(factor: Mat<c64>) -> Hermitian {
    let mut state = Hermitian::from_complex((&factor * factor.adjoint()).as_ref());
    state.normalize();
    state
}

fn whitened(state: &Hermitian, rng: &mut Rng) -> Hermitian {
    let white = rng.random::<f64>();
    Hermitian::weighted_sum([(1.0 - white, state), (white, &Hermitian::maximally_mixed(state.dim()))])
}

fn ghz(qubits: usize) -> TargetState {
    parse_state("ghz", Some(&vec![2; qubits])).unwrap()
}

/// A draw of the prior by its textbook construction, or else by the model's own draws.
fn prior_draw(name: &str, qubits: usize, rng: &mut Rng) -> Hermitian {
    let dim = 1 << qubits;
    match name {
        "heavy-tailed" => {
            let scale = gaussian(dim, dim + 1, rng);
            let covariance = (&scale * scale.adjoint()).partial_piv_lu().inverse();
            whitened(&state_of(covariance.llt(faer::Side::Lower).unwrap().L() * gaussian(dim, dim, rng)), rng)
        }
        "bures" => {
            let qr = gaussian(dim, dim, rng).qr();
            let haar = Mat::from_fn(dim, dim, |j, k| {
                qr.compute_Q()[(j, k)] * qr.R()[(k, k)] / qr.R()[(k, k)].norm()
            });
            state_of((haar + Mat::<c64>::identity(dim, dim)) * gaussian(dim, dim, rng))
        }
        "low-rank:rank=2" => whitened(&random_state(dim, 2, rng), rng),
        "product" => Hermitian::kron(&(0..qubits).map(|_| random_state(2, 2, rng)).collect::<Vec<_>>()),
        "mixture:k=2" => {
            let weight = rng.random::<f64>();
            Hermitian::weighted_sum([
                (weight, &random_state(dim, 1, rng)),
                (1.0 - weight, &random_state(dim, 1, rng)),
            ])
        }
        _ => {
            let mut state = Hermitian::maximally_mixed(dim);
            let mut model =
                family(name, &vec![2; qubits], Some(&ghz(qubits))).unwrap().model(&state, 1.0).unwrap();
            let parameters = model.draw(rng).unwrap();
            model.state(&parameters, &mut state);
            state.normalize();
            state
        }
    }
}

fn posterior(
    name: &str,
    measurement: &Measurement,
    sampling: Sampling,
    observables: Vec<Hermitian>,
) -> Posterior {
    let family = family(name, measurement.dims(), Some(&ghz(measurement.dims().len()))).unwrap();
    let (pilot, monitor) = (Pilot::new(measurement).unwrap().state, Monitor { target: None, observables });
    sample(family.as_ref(), measurement, &pilot, sampling, &monitor, &Silent).unwrap()
}

#[test]
fn without_information_the_sampler_gives_the_prior() {
    let cases = [
        ("heavy-tailed", 1),
        ("heavy-tailed", 3),
        ("bures", 2),
        ("low-rank:rank=2", 2),
        ("product", 2),
        ("mixture:k=2", 2),
    ];
    cases.into_par_iter().for_each(|(name, qubits)| {
        let (dim, rng) = (1 << qubits, &mut rng(1));
        let measurement = measure(&Hermitian::maximally_mixed(dim), 1, rng).scaled(1e-9);
        let survey = posterior(name, &measurement, draws(2000, 1), Vec::new()).survey;
        let spectra: Vec<Vec<f64>> =
            (0..10_000).map(|_| prior_draw(name, qubits, rng).eigenvalues().unwrap()).collect();
        for k in [0, 1] {
            let (mean, sd) = moments(&spectra.iter().map(|spectrum| spectrum[k]).collect::<Vec<_>>());
            let (found, error) = (survey.spectrum[k].mean(), survey.spectrum[k].mcse().hypot(sd / 100.0));
            assert!(
                (found - mean).abs() < 4.0 * error && error < 0.01,
                "{name}, eigenvalue {k}: {found}, not {mean}"
            );
        }
    });
}

/// Over draws of the prior, the truth lies in the central half of its posterior half of the time. Squared errors
/// would be too heavy-tailed to test where a posterior has minor modes.
fn recovers(name: &str, shots: u64, repeats: u64) {
    let trial = |seed: u64| {
        let rng = &mut rng(seed);
        let (truth, probes) =
            (prior_draw(name, 2, rng), Vec::from_iter((0..6).map(|_| random_state(4, 1, rng))));
        let survey = posterior(name, &measure(&truth, shots, rng), draws(100, seed), probes.clone()).survey;
        let score = |(probe, series): (&Hermitian, &qwaic_core::statistics::Series)| {
            assert!(series.variance() < 1.0 / shots as f64, "{name} learns too little");
            let value = probe.dot(&truth);
            let below = series.values().iter().filter(|&&draw| draw < value).count();
            f64::from((0.25..0.75).contains(&(below as f64 / series.values().len() as f64)))
        };
        probes.iter().zip(&survey.observables).map(score).sum::<f64>() / probes.len() as f64
    };
    let (mean, sd) = moments(&(0..repeats).into_par_iter().map(trial).collect::<Vec<_>>());
    let error = sd / (repeats as f64).sqrt();
    println!("{name}, {shots} shots: the central half holds {mean:.2} with error {error:.2}");
    assert!((mean - 0.5).abs() < 4.0 * error && error < 0.06, "{name}: {mean} with error {error}");
}

#[test]
fn the_families_of_all_states_recover_their_own_draws() {
    for shots in [100, 1_000_000] {
        ["heavy-tailed", "bures", "low-rank:rank=2", "product"]
            .into_iter()
            .for_each(|name| recovers(name, shots, 60));
    }
}

#[test]
fn the_singular_families_recover_their_own_draws() {
    ["mixture:k=2", "noisy-target", "boltzmann", "circuit"]
        .into_iter()
        .for_each(|name| recovers(name, 100, 60));
}

#[test]
#[ignore = "a long simulation, which scripts/test --long runs"]
fn the_families_with_hidden_units_recover_their_own_draws() {
    ["boltzmann:hidden=1", "neural"].into_iter().for_each(|name| recovers(name, 100, 60));
}
