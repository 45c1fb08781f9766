//! What the formats of single Pauli shots share.

use qwaic_core::state::Axis;
use qwaic_core::{Error, Result, invalid, quoted};

use crate::ReadOptions;
use crate::tally::{Register, Tally};

/// The widest register, of which `--qubits` may keep a few.
pub(super) const MOST_BITS: usize = 4096;

pub(super) fn check_width(bits: usize) -> Result<usize> {
    if !(1..=MOST_BITS).contains(&bits) {
        return Err(invalid!("a shot has {bits} bits; give from 1 to {MOST_BITS}, which is the limit"));
    }
    Ok(bits)
}

/// A tally of qubits that are numbered from the left.
pub(super) fn tally(qubits: usize, options: &ReadOptions) -> Result<Tally> {
    Tally::pauli(Register::left_to_right(check_width(qubits)?, qubits), options)
}

/// The number that a Pauli tally gives to the basis with this letter.
pub(super) fn basis(letter: char) -> Result<usize> {
    let unknown = || invalid!("{} is not a basis; write X, Y or Z", quoted(&letter.to_string()));
    Axis::from_letter(letter).map(|axis| axis as usize).ok_or_else(unknown)
}

pub(super) fn no_shots() -> Error {
    invalid!("the file holds no shots; check that it was saved after the measurement")
}
