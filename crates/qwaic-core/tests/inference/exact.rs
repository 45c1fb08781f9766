//! Posteriors that are known in closed form or by quadrature.

use qwaic_core::criteria::Criteria;
use qwaic_core::experiment::LocalCounts;
use qwaic_core::measurement::Measurement;
use qwaic_core::model::Ginibre;
use qwaic_core::posterior::{Monitor, Sampling, Silent, sample};
use qwaic_core::state::{Axis, random_state};

use crate::{draws, ginibre, measure, noisy, rng};

fn one_qubit(table: [[f64; 2]; 3]) -> Measurement {
    let mut counts = LocalCounts::pauli(1).unwrap();
    for (axis, outcomes) in table.into_iter().enumerate() {
        (0..2).for_each(|outcome| counts.add(&[axis], &[outcome], outcomes[outcome]).unwrap());
    }
    crate::prepare(counts)
}

/// The posterior mean of a function of the Bloch vector. The full-rank prior is uniform on the
/// ball, and that of rank 1 on the sphere.
fn bloch_mean<const N: usize>(
    table: [[f64; 2]; 3],
    rank: usize,
    function: impl Fn([f64; 3]) -> [f64; N],
) -> [f64; N] {
    let nodes = |count: usize| (0..count).map(move |k| (k as f64 + 0.5) / count as f64);
    let radii: Vec<f64> = if rank == 1 { vec![1.0] } else { nodes(200).collect() };
    let (mut sums, mut evidence) = ([0.0; N], 0.0);
    for (&radius, height) in radii.iter().flat_map(|radius| nodes(200).map(move |z| (radius, 2.0 * z - 1.0)))
    {
        for angle in nodes(60).map(|turn| turn * std::f64::consts::TAU) {
            let ring = (1.0 - height * height).sqrt();
            let bloch = [ring * angle.cos(), ring * angle.sin(), height].map(|part| part * radius);
            let factors =
                bloch.iter().zip(table).map(|(r, [up, down])| (1.0 + r).powf(up) * (1.0 - r).powf(down));
            let weight = radius * radius * factors.product::<f64>();
            evidence += weight;
            sums.iter_mut().zip(function(bloch)).for_each(|(sum, value)| *sum += weight * value);
        }
    }
    sums.map(|sum| sum / evidence)
}

#[test]
fn one_qubit_matches_quadrature() {
    let table = [[14.0, 6.0], [3.0, 27.0], [9.0, 1.0]];
    let (measurement, monitor) =
        (one_qubit(table), Monitor { target: None, observables: Axis::ALL.map(Axis::matrix).to_vec() });
    for rank in [1, 2] {
        let survey = ginibre(&measurement, Some(rank), draws(20_000, 1), &monitor).survey;
        let exact = bloch_mean(table, rank, |[x, y, z]| [x, y, z, x * x, y * y, z * z]);
        for (axis, series) in survey.observables.iter().enumerate() {
            for (series, exact) in [(series.clone(), exact[axis]), (series.map(|r| r * r), exact[3 + axis])] {
                assert!((series.mean() - exact).abs() < 4.0 * series.mcse(), "rank {rank}, axis {axis}");
                assert!(series.mcse() < 0.0015);
            }
        }
    }
}

/// With a single shot against the rest, the first-order expansion is 6% short, so the draws are reweighted.
#[test]
fn qloo_matches_refitting_without_each_shot() {
    let table = [[10.0, 10.0], [12.0, 8.0], [19.0, 1.0]];
    let mut exact = 0.0;
    for (axis, outcome) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let mut others = table;
        others[axis][outcome] -= 1.0;
        let bloch = bloch_mean(others, 2, |bloch| bloch);
        let radius = bloch.iter().map(|part| part * part).sum::<f64>().sqrt();
        // ln sigma = ln((1 - r^2) / 4) / 2 + atanh(r) (unit Bloch vector . Pauli), and the snapshot is (I +- 3 P) / 2.
        let along = 3.0 * (1.0 - 2.0 * outcome as f64) * radius.atanh() * bloch[axis] / radius;
        exact -= table[axis][outcome] / 60.0 * (((1.0 - radius * radius) / 4.0).ln() / 2.0 + along);
    }
    let measurement = one_qubit(table);
    let survey = ginibre(&measurement, None, draws(20_000, 1), &Monitor::default()).survey;
    let qloo = Criteria::new(&measurement, &survey.sample, 1.0).unwrap().unwrap().quantum.unwrap().qloo;
    assert!((qloo.total.value - exact).abs() < 0.05 * qloo.penalty.value, "{:?} against {exact}", qloo.total);
}

/// One shot cannot change the law of the spectrum under a unitarily invariant prior, whose mean
/// purity is (D + r) / (D r + 1). The pilots force coordinates that do not suit it.
#[test]
fn coordinates_do_not_change_the_prior() {
    for (qubits, rank, leading) in [(2, 4, 1), (3, 5, 2), (3, 2, 8), (4, 16, 1)] {
        let dim = 1 << qubits;
        let mut counts = LocalCounts::pauli(qubits).unwrap();
        counts.add(&vec![1; qubits], &vec![1; qubits], 1.0).unwrap();
        let measurement = crate::prepare(counts);
        let mut pilot = random_state(dim, leading, &mut rng(1));
        pilot.add_identity(0.2 / dim as f64);
        pilot.normalize();
        let family = Ginibre::new(dim, Some(rank)).unwrap();
        let purity = sample(&family, &measurement, &pilot, draws(4000, 1), &Monitor::default(), &Silent)
            .unwrap()
            .survey
            .purity;
        let exact = (dim + rank) as f64 / (dim * rank + 1) as f64;
        assert!((purity.mean() - exact).abs() < 4.0 * purity.mcse(), "{qubits} qubits, rank {rank}");
        assert!(purity.mcse() < 0.003 * exact);
    }
}

#[test]
fn the_work_does_not_grow_with_the_shots() {
    for (state, noise) in [("ghz:3", "white=0.1"), ("w:3", "white=0"), ("w:3", "rx=0.3,damping=0.02")] {
        let truth = noisy(state, noise);
        let [million, billion] = [1_000_000, 1_000_000_000].map(|shots| {
            let measurement = measure(&truth, shots / 27, &mut rng(1));
            let posterior = ginibre(&measurement, None, Sampling::default(), &Monitor::default());
            assert!(posterior.diagnostics.converged, "{state}, {noise}, {shots} shots");
            let error =
                posterior.survey.sample.mean.packed().iter().zip(truth.packed()).map(|(a, b)| (a - b).abs());
            assert!(error.fold(0.0, f64::max) < 10.0 / (shots as f64).sqrt());
            posterior.diagnostics.gradients
        });
        assert!(billion < 2 * million, "{state}, {noise}: {billion} gradients against {million}");
    }
}

/// Without Y, a pure state and its conjugate fit equally well.
#[test]
fn chains_in_different_modes_are_not_called_converged() {
    let measurement = one_qubit([[600.0, 400.0], [0.0, 0.0], [700.0, 300.0]]);
    let diagnostics = ginibre(&measurement, Some(1), draws(500, 1), &Monitor::default()).diagnostics;
    assert!(!diagnostics.converged && diagnostics.max_rhat > 1.3);
}
