//! Pauli matrices and their products.

use std::fmt;
use std::str::FromStr;

use faer::c64;

use super::Hermitian;
use crate::{Error, invalid, quoted};

/// One of a qubit's three Pauli bases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the letters are the names")]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The axes in the order of their numbers.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// The axis with this letter, in either case.
    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.letter() == letter.to_ascii_uppercase())
    }

    /// The capital letter.
    pub fn letter(self) -> char {
        ['X', 'Y', 'Z'][self as usize]
    }

    /// The Pauli matrix.
    pub fn matrix(self) -> Hermitian {
        PauliString(vec![Some(self)]).matrix()
    }

    /// The projectors X0, X1, Y0, Y1, Z0, Z1. Outcome 0 is the +1 eigenstate.
    pub fn projectors() -> Vec<Hermitian> {
        let project = |axis: Self, sign: f64| {
            let mut projector = Hermitian::maximally_mixed(2);
            projector.add_scaled(0.5 * sign, &axis.matrix());
            projector
        };
        Self::ALL.into_iter().flat_map(|axis| [project(axis, 1.0), project(axis, -1.0)]).collect()
    }
}

/// A product of Pauli matrices and identities, such as `XIZ`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PauliString(Vec<Option<Axis>>);

impl PauliString {
    /// The number of letters.
    pub fn qubits(&self) -> usize {
        self.0.len()
    }

    /// The letters, `None` standing for I.
    pub fn axes(&self) -> &[Option<Axis>] {
        &self.0
    }

    /// A bit for each qubit, qubit 0 leading, that is set where the letter is neither I nor `skipped`.
    pub(crate) fn mask_without(&self, skipped: Axis) -> usize {
        self.0.iter().fold(0, |mask, axis| 2 * mask + usize::from(axis.is_some_and(|axis| axis != skipped)))
    }

    /// The product as a matrix.
    pub fn matrix(&self) -> Hermitian {
        let (flips, signs) = (self.mask_without(Axis::Z), self.mask_without(Axis::X));
        let phase = c64::I.powu((flips & signs).count_ones());
        Hermitian::from_lower(1 << self.qubits(), |row, column| match row == column ^ flips {
            true if (column & signs).count_ones() % 2 == 0 => phase,
            true => -phase,
            false => c64::ZERO,
        })
    }
}

impl FromStr for PauliString {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal =
            || invalid!("{} is not a Pauli string; give one of I, X, Y and Z for each qubit", quoted(text));
        let read = |letter: char| match letter {
            'I' | 'i' => Ok(None),
            _ => Axis::from_letter(letter).map(Some).ok_or_else(refusal),
        };
        let axes: Vec<_> = text.trim().chars().map(read).collect::<Result<_, _>>()?;
        if axes.is_empty() { Err(refusal()) } else { Ok(Self(axes)) }
    }
}

impl fmt::Display for PauliString {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|axis| write!(out, "{}", axis.map_or('I', Axis::letter)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcome_zero_of_y_is_one_plus_i() {
        let mut expected = Hermitian::projector(&[c64::ONE, c64::I]);
        expected.normalize();
        assert_eq!(Axis::projectors()[2], expected);
    }

    #[test]
    fn the_first_letter_is_the_leftmost_factor() {
        let mut identity = Hermitian::zeros(2);
        identity.add_identity(1.0);
        let factors = [Axis::Y.matrix(), identity, Axis::Z.matrix(), Axis::X.matrix(), Axis::Y.matrix()];
        assert_eq!("yIZXY".parse::<PauliString>().unwrap().matrix(), Hermitian::kron(&factors));
    }
}
