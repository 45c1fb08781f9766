//! The size of the quantum penalties, and of every Monte Carlo error.

use qwaic_core::criteria::{Criteria, Estimate, generalization_loss};
use qwaic_core::measurement::{Measurement, Scratch};
use qwaic_core::posterior::{Entries, Monitor};
use qwaic_core::state::Hermitian;
use rayon::prelude::*;

use crate::{draws, ginibre, measure, moments, noisy, rng};

/// n times the penalty that is needed, E[G^Q - T^Q], and n times those of QWAIC and QLOO.
pub(crate) fn scaled_penalties(truth: &Hermitian, measurement: &Measurement, seed: u64) -> [f64; 3] {
    let sample = ginibre(measurement, None, draws(250, seed), &Monitor::default()).survey.sample;
    let quantum = Criteria::new(measurement, &sample, 1.0).unwrap().unwrap().quantum.unwrap();
    let gap = generalization_loss(&sample, truth).unwrap().unwrap().value - quantum.training_loss.value;
    // Tr((mean snapshot - truth) ln truth) has mean zero, and carries most of the gap's noise.
    let (cells, log) = (measurement.cells(), truth.eigen().unwrap().log());
    let mut traces = cells.counts().to_vec();
    measurement.snapshots().unwrap().apply(&log, &mut traces, &mut Scratch::default());
    let needed = gap - (cells.mean(&traces) - truth.dot(&log));
    [needed, quantum.qwaic.unwrap().penalty.value, quantum.qloo.penalty.value]
        .map(|penalty| penalty * cells.shots())
}

/// The expected values come from a separate, dense implementation in NumPy.
#[test]
fn two_qubit_penalties_have_their_known_sizes() {
    let truth = noisy("ghz:2", "white=0.1");
    for (shots, qwaic, qloo) in [(100, 118.0, 84.0), (1000, 348.0, 257.0)] {
        let trial = |seed| scaled_penalties(&truth, &measure(&truth, shots, &mut rng(seed)), seed);
        let trials: Vec<[f64; 3]> = (0..1000).into_par_iter().map(trial).collect();
        let [needed, found_qwaic, found_qloo] =
            [0, 1, 2].map(|k| moments(&trials.iter().map(|trial| trial[k]).collect::<Vec<_>>()));
        let error = needed.1 / 1000f64.sqrt();
        println!(
            "{shots} shots: needed {:.1} +- {error:.1}, QWAIC {:.1}, QLOO {:.1}",
            needed.0, found_qwaic.0, found_qloo.0
        );
        assert!((found_qwaic.0 / qwaic - 1.0).abs() < 0.05 && (found_qloo.0 / qloo - 1.0).abs() < 0.05);
        assert!((found_qloo.0 - needed.0).abs() < 4.0 * error);
    }
}

#[test]
fn monte_carlo_errors_match_the_spread_over_seeds() {
    for (state, shots) in [("ghz:1", 30), ("ghz:2", 100), ("ghz:2", 1000), ("w:3", 200)] {
        let truth = noisy(state, "white=0.1");
        let measurement = measure(&truth, shots, &mut rng(1));
        let trial = |seed| {
            let monitor = Monitor { target: None, observables: vec![truth.clone()] };
            let survey = ginibre(&measurement, None, draws(500, seed), &monitor).survey;
            let Criteria { classical, quantum } =
                Criteria::new(&measurement, &survey.sample, 1.0).unwrap().unwrap();
            let (quantum, entries) = (quantum.unwrap(), Entries::of_mixture(&[(1.0, &survey)]));
            let qwaic = quantum.qwaic.unwrap();
            [
                (
                    "overlap",
                    Estimate { value: survey.observables[0].mean(), mcse: survey.observables[0].mcse() },
                ),
                ("entry", Estimate { value: entries.state.im[1][0], mcse: entries.state_mcse.im[1][0] }),
                ("T", classical.training_loss),
                ("WAIC", classical.waic.total),
                ("WAIC penalty", classical.waic.penalty),
                ("LOO", classical.loo.total),
                ("LOO penalty", classical.loo.penalty),
                ("G^Q", generalization_loss(&survey.sample, &truth).unwrap().unwrap()),
                ("T^Q", quantum.training_loss),
                ("QWAIC", qwaic.total),
                ("QWAIC penalty", qwaic.penalty),
                ("QLOO", quantum.qloo.total),
                ("QLOO penalty", quantum.qloo.penalty),
            ]
        };
        let trials: Vec<_> = (0..100).into_par_iter().map(trial).collect();
        for k in 0..trials[0].len() {
            let column = |pick: fn(Estimate) -> f64| {
                moments(&trials.iter().map(|trial| pick(trial[k].1)).collect::<Vec<_>>())
            };
            let (name, ratio) =
                (trials[0][k].0, column(|found| found.mcse).0 / column(|found| found.value).1);
            println!("{state}, {shots} shots, {name}: {ratio:.2}");
            assert!((1.0 / 1.5..1.5).contains(&ratio), "{state}, {shots} shots, {name}: {ratio}");
        }
    }
}
