//! The shadow text of Huang, Kueng and Preskill: the number of qubits, then lines such as `Z 1 X -1`.

use qwaic_core::{Result, invalid, quoted};

use super::shots;
use super::text::{at_line, lines, words};
use crate::{Format, ReadOptions, Reading};

/// Whether the text starts like this format. Without its first line, one qubit would look like a table.
pub(super) fn is_recognised(head: &str) -> bool {
    let mut lines = lines(head).map(|(_, line)| line);
    let Some(first) = lines.next() else { return false };
    let (shot, fewest) =
        if stated_qubits(first).is_some() { (lines.next().unwrap_or(""), 1) } else { (first, 2) };
    let mut setting = Vec::new();
    parse_shot(shot, &mut setting, &mut Vec::new()).is_ok() && setting.len() >= fewest
}

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<Reading> {
    let mut lines = lines(text).peekable();
    let stated =
        lines.next_if(|(_, line)| stated_qubits(line).is_some()).and_then(|(_, line)| stated_qubits(line));
    let &(_, first) = lines.peek().ok_or_else(shots::no_shots)?;
    let qubits = stated.unwrap_or_else(|| words(first).count().div_ceil(2));
    let mut tally = shots::tally(qubits, options)?;
    let (mut setting, mut outcome) = (Vec::new(), Vec::new());
    for (number, line) in lines {
        parse_shot(line, &mut setting, &mut outcome).map_err(at_line(number))?;
        if setting.len() != qubits {
            return Err(at_line(number)(invalid!(
                "this shot has {} qubit(s) but the first line has {qubits}; give a letter and an outcome for each",
                setting.len()
            )));
        }
        tally.add(&setting, &outcome, 1.0)?;
    }
    Reading::from_tally(Format::Huang, tally)
}

fn stated_qubits(line: &str) -> Option<usize> {
    let mut words = words(line);
    words.next()?.parse().ok().filter(|_| words.next().is_none())
}

fn parse_shot(line: &str, setting: &mut Vec<usize>, outcome: &mut Vec<usize>) -> Result<()> {
    setting.clear();
    outcome.clear();
    let mut words = words(line);
    while let Some(word) = words.next() {
        let &[letter] = word.as_bytes() else {
            return Err(invalid!("{} is not one letter; write a shot like \"Z 1 X -1\"", quoted(word)));
        };
        setting.push(shots::basis(letter.into())?);
        outcome.push(match words.next().unwrap_or("") {
            "1" | "+1" | "1.0" => 0,
            "-1" | "-1.0" => 1,
            other => {
                return Err(invalid!(
                    "the outcome {} is no eigenvalue; write 1 or -1 after each letter",
                    quoted(other)
                ));
            }
        });
    }
    Ok(())
}
