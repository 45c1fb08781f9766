//! The criteria and the checks of fit beyond plain Pauli bases, by simulation.

use qwaic_core::criteria::{Criteria, GoodnessOfFit, generalization_loss};
use qwaic_core::experiment::{Basis, Confusion, Counts, Effect, Experiment, Outcome, Readout, Setting};
use qwaic_core::measurement::{Design, Measurement, simulate_clifford, simulate_general, simulate_local};
use qwaic_core::posterior::Monitor;
use qwaic_core::random::Rng;
use qwaic_core::state::{Hermitian, qubit_ket, random_state};
use rand_distr::{Binomial, Distribution};
use rayon::prelude::*;

use crate::penalties::scaled_penalties;
use crate::{draws, ginibre, measure, moments, noisy, paulis, prepare, rng};

fn check_penalty(
    name: &str,
    truth: &Hermitian,
    repeats: u64,
    experiment: impl Fn(&mut Rng) -> Measurement + Sync,
) {
    let trial = |seed| scaled_penalties(truth, &experiment(&mut rng(seed)), seed);
    let trials: Vec<[f64; 3]> = (0..repeats).into_par_iter().map(trial).collect();
    let [needed, qwaic, qloo] =
        [0, 1, 2].map(|k| moments(&trials.iter().map(|trial| trial[k]).collect::<Vec<_>>()));
    let error = needed.1 / (repeats as f64).sqrt();
    println!("{name}: needed {:.1} +- {error:.1}, QWAIC {:.1}, QLOO {:.1}", needed.0, qwaic.0, qloo.0);
    assert!((qloo.0 / needed.0 - 1.0).abs() < 0.1 && error < 0.035 * needed.0);
}

#[test]
#[ignore = "a long simulation, which scripts/test --long runs"]
fn qloo_has_the_penalty_that_a_qutrit_needs() {
    let mut truth = random_state(3, 1, &mut rng(0));
    truth.scale(0.9);
    truth.add_identity(0.1 / 3.0);
    let basis = |seed: u64| {
        let vectors = random_state(3, 3, &mut rng(seed)).eigen().unwrap().vectors;
        Basis::from_kets("B", &[0, 1, 2].map(|k| vectors.col_as_slice(k).to_vec())).unwrap()
    };
    let bases: Vec<Basis> = (1..=6).map(basis).collect();
    check_penalty("qutrit", &truth, 6000, |rng| {
        prepare(simulate_local(&truth, vec![bases.clone()], None, 300, Design::Fixed, rng).unwrap())
    });
}

#[test]
fn qloo_has_the_penalty_that_sics_need() {
    let (truth, sites) = (noisy("|00>+i|11>", "white=0.1"), vec![vec![Basis::sic(2).unwrap()]; 2]);
    check_penalty("SIC", &truth, 600, |rng| {
        prepare(simulate_local(&truth, sites.clone(), None, 3000, Design::Fixed, rng).unwrap())
    });
}

#[test]
#[ignore = "a long simulation, which scripts/test --long runs"]
fn qloo_has_the_penalty_that_clifford_shadows_need() {
    let truth = noisy("|00>+i|11>", "white=0.1");
    check_penalty("Clifford", &truth, 600, |rng| {
        let counts = Counts::Stabilizer(simulate_clifford(&truth, 2000, rng).unwrap());
        Measurement::new(&Experiment { design: Some(Design::Random), ..counts.into() }).unwrap()
    });
}

#[test]
#[ignore = "a long simulation, which scripts/test --long runs"]
fn qloo_tracks_the_loss_between_models_of_sixteen_projectors() {
    let truth = noisy("|00>+i|11>", "white=0.06,damping=0.03");
    let ket = |k: usize| qubit_ket(['H', 'V', 'D', 'R'][k]).unwrap().to_vec();
    let effect = |k: usize| Effect::product_of_kets(1.0, &[ket(k / 4), ket(k % 4)]).unwrap();
    let outcomes =
        (0..16).map(|k| Outcome { name: String::new(), effect: effect(k), count: 0.0, background: 0.0 });
    let setting = Setting { name: String::new(), outcomes: outcomes.collect() };
    let trial = |seed| {
        let counts = simulate_general(&truth, &[2, 2], vec![setting.clone()], 4000, &mut rng(seed)).unwrap();
        let measurement = Measurement::new(&Counts::General(counts).into()).unwrap();
        let [full, reduced] = [4, 3].map(|rank| {
            let sample =
                ginibre(&measurement, Some(rank), draws(250, seed), &Monitor::default()).survey.sample;
            let qloo =
                Criteria::new(&measurement, &sample, 1.0).unwrap().unwrap().quantum.unwrap().qloo.total.value;
            (qloo, generalization_loss(&sample, &truth).unwrap().unwrap().value)
        });
        [reduced.0 - full.0, reduced.1 - full.1, (reduced.0 - full.0) - (reduced.1 - full.1)]
            .map(|gap| 4000.0 * gap)
    };
    let trials: Vec<[f64; 3]> = (0..400).into_par_iter().map(trial).collect();
    let [qloo, loss, gap] =
        [0, 1, 2].map(|k| moments(&trials.iter().map(|trial| trial[k]).collect::<Vec<_>>()));
    println!(
        "16 projectors, rank 3 minus rank 4: QLOO {:.1}, G^Q {:.1}, gap {:.1} +- {:.1}",
        qloo.0,
        loss.0,
        gap.0,
        gap.1 / 20.0
    );
    assert!(gap.0.abs() < 3.0 * gap.1 / 20.0);
}

/// With few calibration shots, the error in the flip rates is most of the error in the state.
#[test]
fn intervals_carry_the_uncertainty_of_a_calibration() {
    let (truth, rates) = (noisy("|0>+0.3i|1>", "white=0.3"), [0.05, 0.1]);
    let real = Readout(vec![
        Confusion::known(vec![vec![1.0 - rates[0], rates[0]], vec![rates[1], 1.0 - rates[1]]]).unwrap(),
    ]);
    let monitor = Monitor { target: None, observables: vec![truth.clone()] };
    let trial = |seed| {
        let rng = &mut rng(seed);
        let counts = simulate_local(&truth, paulis(1), Some(&real), 5000, Design::Fixed, rng).unwrap();
        let [up, down] = rates.map(|rate| Binomial::new(300, rate).unwrap().sample(rng) as f64);
        let rows = vec![vec![300.0 - up, up], vec![down, 300.0 - down]];
        let plugged_in = Confusion::known(
            rows.iter().map(|row| row.iter().map(|count| count / 300.0).collect()).collect(),
        );
        [Confusion::calibrated(rows), plugged_in].map(|confusion| {
            let experiment = Experiment {
                readout: Some(Readout(vec![confusion.unwrap()])),
                ..Counts::Local(counts.clone()).into()
            };
            let measurement = Measurement::new(&experiment).unwrap();
            let overlap = &ginibre(&measurement, None, draws(200, seed), &monitor).survey.observables[0];
            (overlap.mean() - truth.dot(&truth)) / overlap.variance().sqrt()
        })
    };
    let trials: Vec<[f64; 2]> = (0..400).into_par_iter().map(trial).collect();
    let [carried, ignored] =
        [0, 1].map(|k| moments(&trials.iter().map(|trial| trial[k]).collect::<Vec<_>>()));
    println!("errors in sd: {carried:.2?} with the calibration's uncertainty, {ignored:.2?} without");
    assert!(carried.0.abs() < 0.3 && (0.85..1.15).contains(&carried.1) && ignored.1 > 1.8);
}

#[test]
fn a_right_model_passes_the_check_of_fit_and_a_wrong_one_fails() {
    let truth = noisy("|00>+i|11>", "white=0.3");
    let trial = |seed, rank| {
        let measurement = measure(&truth, 1000, &mut rng(seed));
        GoodnessOfFit::new(
            &measurement,
            &ginibre(&measurement, Some(rank), draws(100, seed), &Monitor::default()).survey.sample,
            1.0,
            seed,
        )
    };
    let right: Vec<GoodnessOfFit> = (0..300).into_par_iter().map(|seed| trial(seed, 4)).collect();
    let column = |pick: fn(&GoodnessOfFit) -> f64| moments(&right.iter().map(pick).collect::<Vec<_>>()).0;
    // 27 free frequencies and 15 parameters leave 12 degrees of freedom.
    assert!(
        (column(|fit| fit.deviance) - 12.0).abs() < 1.0
            && (column(|fit| fit.expected_deviance) - 12.0).abs() < 0.5
    );
    assert!(
        (column(|fit| fit.p_value) - 0.5).abs() < 0.05 && column(|fit| f64::from(fit.p_value < 0.05)) <= 0.05
    );
    assert!(trial(0, 1).p_value < 1e-6);
}
