//! QuCumber's training data: a file of samples and a file of bases, aligned by line.

use std::collections::HashSet;

use qwaic_core::{Result, invalid, quoted};

use super::shots;
use super::text::{at_line, lines, refill, words};
use crate::{Format, ReadOptions, Reading, Source};

/// Recognition looks at so many lines. A fault after them gets this reader's message.
const FIRST_LINES: usize = 4;

pub(super) fn is_samples(head: &str) -> bool {
    starts_with_lines(head, |line| bits(line).all(|bit| bit.is_ok()))
}

pub(super) fn is_bases(head: &str) -> bool {
    starts_with_lines(head, |line| bases(line).all(|basis| basis.is_ok()))
}

fn starts_with_lines(head: &str, suits: impl Fn(&str) -> bool) -> bool {
    lines(head).next().is_some() && lines(head).take(FIRST_LINES).all(|(_, line)| suits(line))
}

/// Whether a file of bases is the list that names each once, and not the basis of each of these samples.
pub(super) fn is_list_for(bases: &Source, samples: &Source) -> bool {
    let (text, mut seen) = (bases.text(), HashSet::new());
    lines(&text).all(|(_, line)| seen.insert(line)) && seen.len() < lines(&samples.text()).count()
}

pub(super) fn read(samples: &Source, companion: Option<&Source>, options: &ReadOptions) -> Result<Reading> {
    let companion = companion.ok_or_else(|| {
        invalid!(
            "these are samples without their bases; also give the file that has the basis of each line, such as \
             NAME_bases.txt beside NAME.txt"
        )
    })?;
    let (sample_text, basis_text, path) = (samples.text(), companion.text(), companion.path().display());
    let (sample_count, basis_count) = (lines(&sample_text).count(), lines(&basis_text).count());
    let (_, first) = lines(&sample_text).next().ok_or_else(shots::no_shots)?;
    if sample_count != basis_count {
        return Err(invalid!(
            "there are {sample_count} samples, but {path} has {basis_count} lines; give the file that has the basis \
             of every sample, not the list of bases"
        ));
    }
    let qubits = words(first).count();
    let mut tally = shots::tally(qubits, options)?;
    let (mut setting, mut outcome) = (Vec::new(), Vec::new());
    for ((sample_line, sample), (basis_line, basis)) in lines(&sample_text).zip(lines(&basis_text)) {
        refill(&mut outcome, bits(sample)).map_err(at_line(sample_line))?;
        refill(&mut setting, bases(basis)).map_err(|error| at_line(basis_line)(error).at(&path))?;
        if outcome.len() != qubits || setting.len() != qubits {
            return Err(at_line(sample_line)(invalid!(
                "there are {} bit(s) here and {} letter(s) on line {basis_line} of {path}, but the first sample has \
                 {qubits}; give one of each for every qubit",
                outcome.len(),
                setting.len()
            )));
        }
        tally.add(&setting, &outcome, 1.0)?;
    }
    Reading::from_tally(Format::QuCumber, tally)
}

fn bits(line: &str) -> impl Iterator<Item = Result<usize>> {
    words(line).map(|word| match word {
        "0" => Ok(0),
        "1" => Ok(1),
        // numpy.savetxt writes floats. Without the point, 01 would pass for one bit.
        _ => match word.parse::<f64>().ok().filter(|_| word.contains('.')) {
            Some(0.0) => Ok(0),
            Some(1.0) => Ok(1),
            _ => Err(invalid!(
                "{} is not a bit; write 0 or 1 for each qubit, with spaces between",
                quoted(word)
            )),
        },
    })
}

fn bases(line: &str) -> impl Iterator<Item = Result<usize>> {
    words(line).flat_map(str::chars).map(shots::basis)
}
