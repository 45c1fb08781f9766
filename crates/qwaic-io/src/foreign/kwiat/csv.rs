//! The rows of `tomo_input` as a table without a header, as MATLAB saves a complex matrix.

use qwaic_core::{Result, c64, invalid};

use super::matrix::shapes_of_width;
use super::value::{check_size, number};
use crate::foreign::text::{at_line, lines};

/// A line with fewer numbers is a title. The shortest row has five, of which one may be mistyped.
const FEWEST_NUMBERS: usize = 4;

/// Only the imaginary unit tells these rows from any other table of numbers.
pub(super) fn is_recognised(head: &str) -> bool {
    lines(head).any(|(_, line)| {
        let cells = cells(line);
        line.contains(['i', 'j', 'I', 'J'])
            && shapes_of_width(cells.len()).next().is_some()
            && cells.iter().all(|cell| is_number(cell))
    })
}

/// A lone `I` is a Pauli letter in other tables.
fn is_number(cell: &str) -> bool {
    cell.contains(|character: char| character.is_ascii_digit()) && number(cell).is_ok()
}

pub(super) fn parse(text: &str, notes: &mut Vec<String>) -> Result<Vec<Vec<c64>>> {
    check_size(text.matches([',', ';', '\t', ' ']).count())?;
    let (mut rows, mut has_title, mut has_points, mut has_commas) = (Vec::new(), false, false, false);
    for (line_number, line) in lines(text) {
        let cells = cells(line);
        if rows.is_empty() && cells.iter().filter(|cell| is_number(cell)).count() < FEWEST_NUMBERS {
            has_title = true;
            continue;
        }
        has_points |= line.contains('.');
        has_commas |= line.contains(',') && line.contains([';', '\t']);
        if has_points && has_commas {
            return Err(at_line(line_number)(invalid!(
                "the numbers have both points and commas; use one decimal mark, and no thousands separator"
            )));
        }
        rows.push(
            cells.iter().map(|cell| number(cell)).collect::<Result<_>>().map_err(at_line(line_number))?,
        );
    }
    if has_title {
        notes.push(
            "The text above the numbers was skipped: the columns are time, singles, coincidences and kets."
                .into(),
        );
    }
    Ok(rows)
}

/// The cells up to the last that is filled, with decimal points.
fn cells(line: &str) -> Vec<String> {
    let is_padding = |character: char| character.is_whitespace() || character == '"';
    let clean = |cell: &str| cell.trim_matches(is_padding).replace(',', ".");
    match [';', '\t', '|', ','].into_iter().find(|&separator| line.contains(separator)) {
        Some(separator) => line.trim_end_matches([separator, ' ']).split(separator).map(clean).collect(),
        None => line.split_whitespace().map(clean).collect(),
    }
}
