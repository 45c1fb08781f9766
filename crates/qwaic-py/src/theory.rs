//! The theory of a model file, and thresholds. Each returns its JSON and its text.

use std::path::PathBuf;

use pyo3::prelude::*;
use qwaic::{Formula, RlctInput, RlctOptions, TheoryOptions, text};
use qwaic_core::invalid;

use crate::errors::exception;
use crate::job::json;
use crate::keywords::Keywords;
use crate::simulate::scheme;

fn threshold_options(keywords: &Keywords) -> PyResult<RlctOptions> {
    let usual = RlctOptions::default();
    Ok(RlctOptions {
        estimate: keywords.get("estimate")?,
        multiplicity: keywords.get("multiplicity")?,
        derivation: keywords.or_default("derivation")?,
        effort: keywords.get("effort")?.unwrap_or(usual.effort),
        seed: keywords.get("seed")?.unwrap_or(usual.seed),
    })
}

#[pyfunction]
pub fn theory(model: PathBuf, keywords: Keywords) -> PyResult<(String, String)> {
    let model = Formula::open(&model).map_err(exception)?;
    // A classical model has no sites. Any will do for `theory` to refuse a state or a measurement.
    let dims = if let Formula::Quantum(model) = &model { Some(model.dims()) } else { None };
    let point = |name: &str, text: &String| model.file().point(name, text).map_err(exception);
    let (at_text, points): (Option<String>, Vec<String>) =
        (keywords.get("at")?, keywords.or_default("points")?);
    let options = TheoryOptions {
        at: at_text.as_ref().map(|text| point("at", text)).transpose()?,
        at_text,
        truth: keywords.state("truth", dims)?,
        measurement: scheme(&keywords, dims.unwrap_or(&[2]))?,
        points: points.iter().map(|text| point("points", text)).collect::<PyResult<_>>()?,
        rlct: threshold_options(&keywords)?,
    };
    keywords.job()?.run(move |_| {
        let result = qwaic::theory(&model, &options)?;
        Ok((json(&result)?, text::theory::render(&result)))
    })
}

#[pyfunction]
pub fn rlct(keywords: Keywords) -> PyResult<(String, String)> {
    let input = RlctInput {
        expressions: keywords.or_default("expressions")?,
        ideal: keywords.or_default("ideal")?,
        at: keywords.or_default("at")?,
        weights: keywords.or_default("weight")?,
        above: keywords.or_default("above")?,
        below: keywords.or_default("below")?,
    };
    let (sizes, options) = (keywords.get("reduced_rank")?, threshold_options(&keywords)?);
    keywords.job()?.run(move |_| {
        let result = match sizes {
            None => qwaic::rlct(&input, &options)?,
            Some(sizes) if input == (RlctInput { ideal: input.ideal, ..RlctInput::default() }) => {
                qwaic::reduced_rank_rlct(sizes, &options)?
            }
            Some(_) => return Err(invalid!("--reduced-rank sets the function and the point; give it alone")),
        };
        Ok((json(&result)?, text::rlct::render(&result)))
    })
}
