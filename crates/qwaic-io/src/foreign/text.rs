//! Lines and words, for the formats that are plain text.

use qwaic_core::{Error, Result};

/// The trimmed lines that are neither empty nor comments, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    (1..)
        .zip(text.split(end).map(str::trim))
        .filter(|(_, line)| !line.starts_with('#') && words(line).next().is_some())
}

/// What spaces, tabs, commas or semicolons separate.
pub(super) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty())
}

/// Adds the line's number to an error.
pub(super) fn at_line(number: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("line {number}"))
}

/// Refills a buffer, so that a file of many shots needs no allocation for each.
pub(super) fn refill(buffer: &mut Vec<usize>, mut values: impl Iterator<Item = Result<usize>>) -> Result<()> {
    buffer.clear();
    values.try_for_each(|value| value.map(|value| buffer.push(value)))
}
