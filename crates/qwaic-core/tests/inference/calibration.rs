//! Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018): a state drawn
//! from the prior has a uniform rank among the draws of its own posterior.

use qwaic_core::measurement::{Scratch, Source};
use qwaic_core::posterior::Monitor;
use qwaic_core::state::random_state;
use qwaic_core::statistics::Series;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::{draws, ginibre, measure, rng};

const REPEATS: u64 = 1500;
const BINS: usize = 10;

/// The truth's rank among 39 draws far enough apart to be independent, in bins of 4.
fn bin(series: &Series, truth: f64) -> usize {
    series.values().iter().step_by(series.values().len() / 40).take(39).filter(|&&draw| draw < truth).count()
        / 4
}

fn check(dim: usize, rank: usize, shots: u64) {
    let probe = random_state(dim, 1, &mut rng(u64::MAX));
    let monitor = Monitor { target: None, observables: vec![probe.clone()] };
    let trial = |seed: u64| {
        let rng = &mut rng(seed);
        let truth = random_state(dim, rank, rng);
        let measurement = measure(&truth, shots, rng);
        let survey = ginibre(&measurement, Some(rank), draws(100, seed), &monitor).survey;
        let mut bins = vec![
            bin(&survey.observables[0], probe.dot(&truth)),
            bin(
                &survey.log_likelihood,
                measurement.log_likelihood(
                    Source { state: &truth, calibration: &[] },
                    None,
                    &mut Scratch::default(),
                ),
            ),
        ];
        if rank > 1 {
            bins.push(bin(&survey.purity, truth.dot(&truth)));
            bins.push(bin(&survey.spectrum[rank - 1], truth.eigenvalues().unwrap()[rank - 1]));
        }
        bins
    };
    let trials: Vec<Vec<usize>> = (0..REPEATS).into_par_iter().map(trial).collect();
    for quantity in 0..trials[0].len() {
        let mut histogram = [0.0; BINS];
        trials.iter().for_each(|bins| histogram[bins[quantity]] += 1.0);
        let expected = REPEATS as f64 / BINS as f64;
        let statistic: f64 = histogram.iter().map(|count| (count - expected).powi(2) / expected).sum();
        let p_value = ChiSquared::new(BINS as f64 - 1.0).unwrap().sf(statistic);
        println!("dimension {dim}, rank {rank}, {shots} shots, quantity {quantity}: p = {p_value:.3}");
        // About thirty histograms are tested, so this is a level of 1% overall.
        assert!(p_value > 3e-4, "quantity {quantity}: {histogram:?}");
    }
}

#[test]
fn one_qubit_at_full_rank() {
    check(2, 2, 30);
}

#[test]
fn one_qubit_at_rank_one() {
    check(2, 1, 30);
}

#[test]
fn two_qubits_at_full_rank() {
    check(4, 4, 20);
    check(4, 4, 2000);
}

#[test]
#[ignore = "a long simulation, which scripts/test --long runs"]
fn two_qubits_at_reduced_rank() {
    (1..=3).for_each(|rank| check(4, rank, 100));
}
