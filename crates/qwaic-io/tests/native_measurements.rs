//! Projectors, expectation values, stabilisers, and measurements that a file defines.

mod native_support;

use native_support::{assert_refused, damaged, read, read_with, seeded, written};
use proptest::prelude::*;
use qwaic_core::c64;
use qwaic_core::experiment::{Basis, Counts, Experiment, LocalCounts, Outcome};
use qwaic_core::measurement::Design;
use qwaic_core::state::Hermitian;

const PROJECTORS: &str =
    "Projector;Counts;Time (s);Efficiency;Accidentals\nvr;10;1;0,5;1\nHL;3;2;1;0\nVR;20;3;0,5;2\n";
const EXPECTATIONS: &str = "pauli,value,shots\nZY,-0.5,200\nIY,0.9,100\nII,1,100\n";
const STABILIZERS: &str = "stabilizers,outcome,count\n+XX -ZZ,01,5\nZI IY,10,7\n";
const DEFINED: &str = r#"{
    "bases": {"C": {"kets": [[1, "1j"], [1, [0, -1]]]}, "N3": [[1, 0, 0], [0, 1, "i"], [0, "0.5+0.5i", "0.5-0.5i"]],
              "P": {"matrices": [[[0.5, "-0.25i"], ["0.25i", 0.5]], [[0.5, "0.25i"], ["-0.25i", 0.5]]]}},
    "counts": {"C N3": {"02": 5, "10": 2}, "P N3": {"11": 7}},
    "readout": {"confusion": [{"counts": [[9, 1], [2, 8]]}, [[1, 0, 0], [0, 0.9, 0.1], [0, 0, 1]]]},
    "design": "fixed"}"#;
const GENERAL: &str = r#"{"dims": [2, 2], "settings": [{"name": "a", "outcomes": [
    {"ket": [0, 0, 1, "i"], "count": 5, "exposure": 4, "efficiency": 0.5, "background": 1},
    {"product": [[0, 1], [1, "-i"]], "count": 0},
    {"matrix": [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, "-0.5i"], [0, 0, "0.5i", 1]], "count": 2}]}]}"#;

fn outcomes(experiment: &Experiment) -> Vec<&Outcome> {
    let Counts::General(counts) = &experiment.counts else { panic!("the counts are not general") };
    counts.settings().iter().flat_map(|setting| &setting.outcomes).collect()
}

fn local(experiment: &Experiment) -> &LocalCounts {
    let Counts::Local(counts) = &experiment.counts else { panic!("the counts are not local") };
    counts
}

fn rounded(value: f64) -> f64 {
    (value * 1e10).round() / 1e10
}

/// The weight of each effect in the state |1> (|0> + i|1>) / sqrt 2, which shows both order and sign.
fn responses(experiment: &Experiment) -> Vec<f64> {
    let state = Hermitian::projector(&[c64::ZERO, c64::ZERO, c64::ONE, c64::I]);
    outcomes(experiment).iter().map(|outcome| rounded(outcome.effect.matrix().dot(&state) / 2.0)).collect()
}

fn counts(experiment: &Experiment) -> Vec<(f64, f64)> {
    outcomes(experiment).iter().map(|outcome| (outcome.count, outcome.background)).collect()
}

fn effects(experiment: &Experiment) -> Vec<f64> {
    let effects = local(experiment).sites().iter().flatten().flat_map(Basis::effects);
    effects.flat_map(Hermitian::packed).copied().map(rounded).collect()
}

#[test]
fn repeated_projectors_add_their_counts_and_exposures() {
    let experiment = read(PROJECTORS).unwrap();
    assert_eq!(
        (responses(&experiment), counts(&experiment)),
        (vec![2.0, 0.0], vec![(30.0, 3.0), (3.0, 0.0)])
    );
    assert_eq!(read(written(&experiment)), Ok(experiment));

    let raw = read_with(PROJECTORS, |options| options.ignore_calibration = true).unwrap().experiment;
    assert_eq!((responses(&raw)[0], counts(&raw)[0]), (4.0, (30.0, 0.0)));
    let swapped = read_with("VL,5\nVR,1", |options| options.swap_circular = true).unwrap().experiment;
    assert_eq!(responses(&swapped), [1.0, 0.0]);
    assert_eq!(written(&swapped), "projector,counts\nVR,5\nVL,1\n");
    assert_refused(read_with(PROJECTORS, |options| options.qubits = Some(vec![0])), "--qubits");
    assert_refused(read("projector,counts\nHH,5\nHX,1"), "line 3: the projector");
}

#[test]
fn an_expectation_value_is_a_setting_with_two_outcomes() {
    let experiment = read(EXPECTATIONS).unwrap();
    assert_eq!(responses(&experiment), [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(counts(&experiment), [(50.0, 0.0), (150.0, 0.0), (95.0, 0.0), (5.0, 0.0)]);
    assert_eq!(experiment.design, Some(Design::Fixed));
    assert_eq!(read("ZY,-0.5,200\nIY,0.9,100").as_ref(), Ok(&experiment));
    assert_eq!(read(written(&experiment)), Ok(experiment));

    let second = read_with(EXPECTATIONS, |options| options.qubits = Some(vec![1])).unwrap();
    assert_eq!((Ok(second.experiment), second.numbers), (read("Y,0.9,100"), vec![1]));
    assert_refused(read("pauli,value\nX,0.5"), "--shots");
    assert_refused(read("XI,1.2,100"), "between -1 and 1");
}

#[test]
fn stabilizers_keep_their_signs() {
    let experiment = read(STABILIZERS).unwrap();
    assert_eq!(read("Generators;Outcome;Count\nzz xx;0;5\n-ZI IY;0;3\nZI IY;10;4").as_ref(), Ok(&experiment));
    assert_eq!(read(written(&experiment)), Ok(experiment));
    assert_refused(read("stabilizers,outcome\nXI ZI,00"), "line 2");
}

#[test]
fn each_site_gets_the_bases_that_it_uses() {
    let experiment = read(DEFINED).unwrap();
    let sites = local(&experiment).sites();
    assert_eq!(
        sites.iter().map(|bases| bases.iter().map(Basis::name).collect()).collect::<Vec<Vec<_>>>(),
        [&["C", "P"][..], &["N3"]]
    );
    let coherence =
        |basis: &Basis, outcome: usize, row: usize| rounded(basis.effects()[outcome].entry(row, row - 1).im);
    assert_eq!(
        [coherence(&sites[0][0], 0, 1), coherence(&sites[0][1], 0, 1), coherence(&sites[1][0], 2, 2)],
        [0.5, 0.25, -0.5]
    );

    let again = read(written(&experiment)).unwrap();
    assert!(local(&again).cells().eq(local(&experiment).cells()));
    assert_eq!((effects(&again), again.design), (effects(&experiment), Some(Design::Fixed)));
    assert!(again.readout.is_some() && again.readout == experiment.readout);
    assert_eq!(
        read_with(DEFINED, |options| options.ignore_calibration = true).unwrap().experiment.readout,
        None
    );
}

#[test]
fn a_measurement_file_names_the_bases_of_a_table() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let twelve: Vec<Vec<u8>> =
        (0..12).map(|row| (0..12).map(|column| u8::from(row == column)).collect()).collect();
    std::fs::write(&file, format!(r#"{{"bases": {{"wide": {twelve:?}}}}}"#)).unwrap();
    let read_table = |text| read_with(text, |options| options.measurements = Some(file.path().into()));
    let experiment = read_table("basis,outcome,count\nWide S,11 3,5").unwrap().experiment;
    assert_eq!(local(&experiment).cells().collect::<Vec<_>>(), [(vec![0, 0], vec![11, 3], 5.0)]);
    assert_eq!(read(written(&experiment)), Ok(experiment));
    assert_refused(read_table("basis,outcome,count\nwide,1,5\nZ,1,5"), "one dimension");
}

#[test]
fn the_built_in_sics_make_a_table() {
    let mut counts =
        LocalCounts::new(vec![vec![Basis::sic(3).unwrap()], vec![Basis::sic(2).unwrap()]]).unwrap();
    counts.add(&[0, 0], &[8, 3], 5.0).unwrap();
    let experiment = Counts::Local(counts).into();
    assert_eq!(written(&experiment), "basis,outcome,count\nS3 S,83,5\n");
    assert_eq!(effects(&read(written(&experiment)).unwrap()), effects(&experiment));
}

#[test]
fn general_settings_hold_any_effect() {
    let experiment = read(GENERAL).unwrap();
    for experiment in [&experiment, &read(written(&experiment)).unwrap()] {
        assert_eq!(responses(experiment), [2.0, 0.0, 1.5]);
        assert_eq!(counts(experiment), [(5.0, 1.0), (0.0, 0.0), (2.0, 0.0)]);
    }
    assert_refused(read(GENERAL.replace("exposure", "exposur")), "not known");
    assert_refused(read(GENERAL.replace("-0.5i", "0.5i")), "Hermitian");
    assert_refused(read(written(&read(EXPECTATIONS).unwrap()).replace("-0.5", "-0.7")), "positive");
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_file_is_read_or_refused(place: usize, cut in 0..4usize, noise in "[-+0-9]|e[0-9]{1,3}|[HXI0i,;.\"\n \\[\\]{}:\u{e9}-]{0,4}") {
        for text in [PROJECTORS, EXPECTATIONS, STABILIZERS, DEFINED, GENERAL] {
            if let Ok(experiment) = read(damaged(text, place, cut, &noise)) {
                prop_assert!(experiment.totals().iter().all(|total| total.is_finite() && *total > 0.0));
            }
        }
    }
}
