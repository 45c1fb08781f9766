//! Whether the default's intervals hold, and which criterion picks the best model.
//!
//! `cargo bench --bench calibration -- PART [SHARE]`, where PART is `fidelity`, `designs`, `drift` or
//! `ranks`, and SHARE scales the number of data sets. Tables go to standard output.

mod designs;
mod fidelity;
mod ranks;
mod table;
mod truths;

fn main() -> qwaic::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let share = arguments.get(1).and_then(|word| word.parse().ok()).unwrap_or(1.0);
    let repeats = |full: usize| (full as f64 * share).round() as usize;
    match arguments.first().map(String::as_str) {
        Some("fidelity") => fidelity::run(&repeats),
        Some("designs") => designs::run_designs(&repeats),
        Some("drift") => designs::run_drift(&repeats),
        Some("ranks") => ranks::run(&repeats),
        _ => Err(qwaic::Error::Input("name a part: fidelity, designs, drift or ranks".into())),
    }
}
