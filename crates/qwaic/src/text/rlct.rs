//! A threshold, with its derivation.

use std::fmt::{self, Write};

use super::format::plus_minus;
use crate::{Rlct, RlctStep};

/// What `qwaic rlct` prints.
pub fn render(result: &Rlct) -> String {
    fmt::from_fn(|out| write(out, result)).to_string()
}

fn bounds(lower: &str, upper: &str, multiplicity: Option<usize>) -> String {
    match (lower, upper, multiplicity) {
        (.., Some(multiplicity)) => format!("lambda = {lower}, multiplicity {multiplicity}"),
        _ if lower == upper => format!("lambda = {lower}"),
        (_, "inf", _) => format!("lambda >= {lower}"),
        ("0", ..) => format!("lambda <= {upper}"),
        _ => format!("{lower} <= lambda <= {upper}"),
    }
}

fn write(out: &mut dyn Write, result: &Rlct) -> fmt::Result {
    if let Some(quoted) = &result.quoted {
        let value = bounds(&quoted.lambda, &quoted.lambda, Some(quoted.multiplicity));
        writeln!(out, "{value} (quoted from {})", quoted.source)?;
    }
    let proved = bounds(&result.lower, &result.upper, result.multiplicity);
    match result.multiplicity_range {
        _ if result.exact => writeln!(out, "{proved} (exact)")?,
        Some([least, most]) => writeln!(out, "{proved} (proved), multiplicity from {least} to {most}")?,
        None if (&*result.lower, &*result.upper) == ("0", "inf") => {
            writeln!(out, "no bound on lambda is proved")?
        }
        None => writeln!(out, "{proved} (proved bounds)")?,
    }
    if let Some(estimate) = &result.estimate {
        writeln!(
            out,
            "lambda is about {} (an estimate from volumes)",
            plus_minus(estimate.mean, estimate.sd)
        )?;
    }
    for step in result.derivation.iter().flatten() {
        writeln!(out)?;
        write_step(out, step, "")?;
    }
    result.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
}

fn write_step(out: &mut dyn Write, step: &RlctStep, indent: &str) -> fmt::Result {
    if !step.changes.is_empty() {
        writeln!(out, "{indent}with {}:", step.changes.join("; "))?;
    }
    writeln!(
        out,
        "{indent}<{}>: {}",
        step.generators.join(", "),
        bounds(&step.lower, &step.upper, step.multiplicity)
    )?;
    writeln!(out, "{indent}  {}: {}", step.rule, step.reason)?;
    for chart in &step.charts {
        let map = if chart.map.is_empty() { "as it is".into() } else { chart.map.join(", ") };
        let [variables, k, h] = [&chart.variables, &chart.k, &chart.h].map(|list| list.join(", "));
        writeln!(out, "{indent}  chart {map}: along ({variables}), k = ({k}), h = ({h})")?;
    }
    step.steps.iter().try_for_each(|inner| write_step(out, inner, &format!("{indent}    ")))
}
