//! The theory of a model, as tables.

use std::fmt::{self, Write};

use super::format::{columns, fixed};
use super::rlct;
use crate::{Point, Theory};

/// What `qwaic theory` prints.
pub fn render(theory: &Theory) -> String {
    let (tables, threshold) =
        (fmt::from_fn(|out| write_tables(out, theory)), rlct::render(&theory.rlct.threshold));
    format!("{tables}\nThe real log canonical threshold of K:\n{threshold}")
}

/// Five digits, and nothing of what is only rounding.
fn figure(value: f64) -> String {
    match value.abs() {
        ..1e-12 => "0".into(),
        size @ 1e-4..1e6 => fixed(value, (4.0 - (size * 1.000_005).log10().floor()).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}

fn write_tables(out: &mut dyn Write, theory: &Theory) -> fmt::Result {
    let (found, names) = (&theory.asymptotics, &theory.parameters);
    let word = |regular: bool| if regular { "regular" } else { "singular" };
    let quantum =
        found.quantum_regular.map(|regular| format!(", quantum {}", word(regular))).unwrap_or_default();
    let place = if found.realizable { "in" } else { "outside" };
    writeln!(
        out,
        "{}: classically {}{quantum}; the truth is {place} the model",
        theory.model,
        word(found.classically_regular)
    )?;

    let mut table = |rows: Vec<Vec<String>>| {
        if rows.is_empty() { Ok(()) } else { writeln!(out, "\n{}", columns(rows, 1)) }
    };
    let row = |head: &str, cells: Vec<String>| [vec![head.to_owned()], cells].concat();
    let coefficients = [
        ("lambda", found.lambda),
        ("nu", found.nu),
        ("lambda^Q", found.lambda_q),
        ("nu^Q", found.nu_q),
        ("nu'^Q", found.nu_prime_q),
        ("learning coefficient", found.learning_coefficient),
        ("by the paper's formula", found.paper_learning_coefficient),
    ];
    table(
        coefficients.into_iter().filter_map(|(name, value)| Some(row(name, vec![figure(value?)]))).collect(),
    )?;
    for (name, matrix) in [("J", &found.j), ("I", &found.i), ("J^Q", &found.j_q), ("I^Q", &found.i_q)] {
        if let Some(matrix) = matrix.as_ref().filter(|matrix| !matrix.is_empty()) {
            let rows = names
                .iter()
                .zip(matrix)
                .map(|(name, cells)| row(name, cells.iter().copied().map(figure).collect()));
            table([row(name, names.clone())].into_iter().chain(rows).collect())?;
        }
    }
    let losses = if found.quantum_regular.is_some() { 4 } else { 2 };
    let line = |(name, point): (&str, &Point)| {
        let shown = [point.k, point.divergence, point.k_q, point.relative_entropy]
            .map(|loss| loss.map_or("inf".into(), figure));
        row(name, point.values.iter().copied().map(figure).chain(shown.into_iter().take(losses)).collect())
    };
    let heads = ["K", "divergence", "K^Q", "relative entropy"].map(String::from);
    let optima = [("optimum", &found.optimum), ("quantum optimum", &found.quantum_optimum)];
    let points = optima.into_iter().filter_map(|(name, point)| Some((name, point.as_ref()?)));
    let points = points.chain(found.points.iter().map(|point| ("point", point))).map(line);
    table([row("", [names, &heads[..losses]].concat())].into_iter().chain(points).collect())?;
    found
        .notes
        .iter()
        .enumerate()
        .try_for_each(|(index, note)| writeln!(out, "{}note: {note}", if index == 0 { "\n" } else { "" }))
}
