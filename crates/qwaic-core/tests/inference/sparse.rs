//! Thin states and sparse counts, against the dense way to the same numbers.

use qwaic_core::experiment::{Basis, Counts, Experiment};
use qwaic_core::measurement::{Design, Measurement, Scratch, Source, simulate_clifford, simulate_local};
use qwaic_core::model::family;
use qwaic_core::posterior::{QuantumTarget, Target};
use qwaic_core::random::normal;
use qwaic_core::state::{Hermitian, random_state};

use crate::{paulis, prepare, rng};

fn nearly_pure(dim: usize) -> Hermitian {
    Hermitian::weighted_sum([
        (0.9, &random_state(dim, 2, &mut rng(1))),
        (0.1, &Hermitian::maximally_mixed(dim)),
    ])
}

fn shadows(sites: Vec<Vec<Basis>>, shots: u64) -> Measurement {
    let truth = nearly_pure(sites.iter().map(|bases| bases[0].dim()).product());
    prepare(simulate_local(&truth, sites, None, shots, Design::Random, &mut rng(2)).unwrap())
}

#[test]
fn a_thin_density_equals_the_dense_one_and_has_its_gradient() {
    let mixed =
        [paulis(2), vec![vec![Basis::sic(3).unwrap()]; 2], vec![vec![Basis::sic(2).unwrap()]]].concat();
    let clifford = Counts::Stabilizer(simulate_clifford(&nearly_pure(32), 50, &mut rng(3)).unwrap());
    let clifford = Measurement::new(&Experiment { design: Some(Design::Random), ..clifford.into() }).unwrap();
    for measurement in [shadows(paulis(5), 40), shadows(paulis(7), 900), shadows(mixed, 100), clifford] {
        for (name, rank) in [("low-rank", 1), ("low-rank:rank=3", 3), ("ginibre:rank=2", 2)] {
            assert!(measurement.cost(Some(rank)) < measurement.cost(None), "{name} takes the dense way");
            let family = family(name, measurement.dims(), None).unwrap();
            let model = family.model(&nearly_pure(measurement.dim()), 1000.0).unwrap();
            let (mut dense_model, mut target) = (model.fork(), QuantumTarget::new(&measurement, model));
            let (scales, rng) = (target.scales(&target.start()), &mut rng(4));
            let mut noise = || -> Vec<f64> { scales.iter().map(|scale| scale * normal(rng)).collect() };
            let (offset, direction, start) = (noise(), noise(), target.start());
            let point = |step: f64| {
                Vec::from_iter((0..start.len()).map(|k| start[k] + offset[k] + step * direction[k]))
            };

            let (mut gradient, mut state) = (start.clone(), Hermitian::zeros(measurement.dim()));
            let [ahead, behind, here] =
                [1e-5, -1e-5, 0.0].map(|step| target.evaluate(&point(step), &mut gradient));
            dense_model.state(&point(0.0), &mut state);
            let source = Source { state: &state, calibration: &[] };
            let dense = measurement.log_likelihood(source, None, &mut Scratch::default());
            assert!((here.likelihood / dense - 1.0).abs() < 1e-12, "{name}: {here:?}, not {dense}");
            let slope: f64 = gradient.iter().zip(&direction).map(|(a, b)| a * b).sum();
            let difference = (ahead.total() - behind.total()) / 2e-5;
            assert!((slope / difference - 1.0).abs() < 1e-6, "{name}: {slope}, not {difference}");
        }
    }
}

#[test]
fn nine_qubits_list_only_the_outcomes_that_occurred() {
    let truth = qwaic_core::state::parse_state("|0+R1-L0+R>", None).unwrap();
    let counts =
        simulate_local(truth.density(), paulis(9), None, 20_000, Design::Random, &mut rng(5)).unwrap();
    let measurement = prepare(counts);
    assert!(!measurement.is_listed() && measurement.listed().is_listed());

    // A qubit that is measured in its own basis is certain, and any other is a fair coin.
    let cells = measurement.all_cells();
    let mut found = cells.counts().to_vec();
    measurement.probabilities(
        Source { state: truth.density(), calibration: &[] },
        &mut found,
        &mut Scratch::default(),
    );
    for (index, range) in cells.settings().iter().enumerate() {
        let (setting, outcome) = measurement.names(index, range.len() - 1);
        let own = || setting.chars().zip("ZXYZXYZXY".chars()).map(|(a, b)| a == b);
        assert!(own().zip(outcome.chars().zip("000111000".chars())).all(|(own, (a, b))| !own || a == b));
        assert!(
            (found[range.end - 1] * 2f64.powi(own().filter(|own| !own).count() as i32) - 1.0).abs() < 1e-10
        );
    }
    let traces = measurement.snapshot_traces(truth.density()).unwrap();
    assert!((cells.mean(&traces) - 1.0).abs() < 4.0 * cells.covariance_of_means(&traces, &traces).sqrt());
}
