//! What the tests of the native formats share.

use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use qwaic_core::Error;
use qwaic_core::experiment::Experiment;
use qwaic_io::{ReadOptions, Reading, Source, write_counts};

/// Reads content under the default options, as changed by `set`.
pub fn read_with(content: impl AsRef<[u8]>, set: impl FnOnce(&mut ReadOptions)) -> Result<Reading, String> {
    let mut options = ReadOptions::default();
    set(&mut options);
    qwaic_io::read(&Source::new("data", content.as_ref()), None, &options).map_err(|error| match error {
        Error::Input(message) => message.trim_start_matches("data: ").into(),
        other => panic!("the input was not blamed: {other}"),
    })
}

pub fn read(content: impl AsRef<[u8]>) -> Result<Experiment, String> {
    read_with(content, |_| {}).map(|reading| reading.experiment)
}

pub fn written(experiment: &Experiment) -> String {
    let mut bytes = Vec::new();
    write_counts(&mut bytes, experiment).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, String>, expected: &str) {
    let message = result.expect_err(expected);
    assert!(message.contains(expected), "{message}");
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(cases)
    }
}

/// ASCII text with a few characters replaced by `noise`.
pub fn damaged(text: &str, place: usize, cut: usize, noise: &str) -> String {
    let place = place % text.len();
    format!("{}{noise}{}", &text[..place], &text[(place + cut).min(text.len())..])
}
