//! Feeds arbitrary text to the expression parser and to the compiler of model files. Neither may panic,
//! and a model that loads may give no NaN.
//!
//! Run it with `cargo fuzz run --sanitizer none models`. The files of examples/models are seeds.

#![no_main]

use libfuzzer_sys::fuzz_target;
use qwaic_core::model::Model;
use qwaic_core::random::{Purpose, stream};
use qwaic_core::state::Hermitian;
use qwaic_formula::{Formula, parse};

fuzz_target!(|text: &str| {
    let _ = parse(text).map_err(|fault| fault.locate("text", text));
    let _ = Formula::parse("text", &format!("state = '''{text}'''\n[parameters]\nt = 'normal(0, 1)'"));
    let Ok(formula) = Formula::parse("text", text) else { return };
    let _ = formula.file().point("point", text.lines().next().unwrap_or_default().trim_start_matches('#'));
    let rng = &mut stream(0, Purpose::Start, 0);
    let Ok(coordinates) = formula.prior().clone().draw(rng) else { return };
    let mut gradient = vec![0.0; coordinates.len()];
    let density = match formula {
        Formula::Quantum(mut model) => {
            let mut state = Hermitian::zeros(model.state.dim());
            Model::state(&mut model, &coordinates, &mut state);
            assert!(state.packed().iter().all(|entry| entry.is_finite()));
            model.pull_back(&coordinates, &mut state, &mut gradient)
        }
        Formula::Classical(mut model) => {
            let values = model.prior.set(&coordinates).to_vec();
            let rows = model.simulate(&values, 3, rng).unwrap_or(vec![vec![1.0; model.columns().len()]]);
            let Ok(mut likelihood) = model.likelihood(&rows, None) else { return };
            likelihood.evaluate(&values, &mut gradient)
        }
    };
    assert!(!density.is_nan() && gradient.iter().all(|slope| slope.is_finite()));
});
