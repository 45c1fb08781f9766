//! One way of measuring one site.

use faer::c64;

use super::Effect;
use crate::state::{Axis, Hermitian};
use crate::{Result, invalid, quoted};

/// How far effects may be from adding up to the identity. It allows for three printed decimals.
const ROUNDING: f64 = 5e-3;
const MOST_OUTCOMES: usize = 1024;

/// A named list of effects that add up to the identity: an orthonormal basis, or any POVM.
#[derive(Debug, Clone, PartialEq)]
pub struct Basis {
    name: String,
    effects: Vec<Hermitian>,
}

impl Basis {
    /// The eigenbasis of a Pauli matrix. Outcome 0 is +1.
    pub fn pauli(axis: Axis) -> Self {
        Self { name: axis.letter().into(), effects: Axis::projectors()[2 * axis as usize..][..2].to_vec() }
    }

    /// The symmetric informationally complete POVM of a qubit or a qutrit, called `S`.
    ///
    /// For a qubit the kets are (1, 0) and (1, sqrt 2 w^k) for k = 0, 1, 2, with w = exp(2 pi i / 3).
    /// For a qutrit, outcome 3 j + k has 1 at place j and -w^k at the next place, cyclically.
    pub fn sic(dim: usize) -> Result<Self> {
        let root = |k: usize| c64::cis(std::f64::consts::TAU * k as f64 / 3.0);
        let kets: Vec<Vec<c64>> = match dim {
            2 => [vec![c64::ONE, c64::ZERO]]
                .into_iter()
                .chain((0..3).map(|k| vec![c64::ONE, root(k) * 2f64.sqrt()]))
                .collect(),
            3 => (0..9)
                .map(|x| {
                    (0..3).map(|place| [c64::ONE, -root(x), c64::ZERO][(place + 3 - x / 3) % 3]).collect()
                })
                .collect(),
            _ => {
                return Err(invalid!(
                    "there is no built-in SIC of dimension {dim}; give its kets in a measurement file"
                ));
            }
        };
        Self::from_kets("S", &kets)
    }

    /// Projectors on kets of any length, weighted equally.
    pub fn from_kets(name: &str, kets: &[Vec<c64>]) -> Result<Self> {
        let effect = |ket: &Vec<c64>| {
            let mut projector = Effect::unit_projector(ket)?;
            projector.scale(ket.len() as f64 / kets.len() as f64);
            Ok(projector)
        };
        let place = |error: crate::Error| error.at(format!("basis {}", quoted(name)));
        Self::from_effects(name, kets.iter().map(effect).collect::<Result<_>>().map_err(place)?)
    }

    /// Positive matrices that add up to the identity. Rounding in them is taken out.
    pub fn from_effects(name: &str, effects: Vec<Hermitian>) -> Result<Self> {
        let place = |error: crate::Error| error.at(format!("basis {}", quoted(name)));
        let dim = effects.first().map_or(0, Hermitian::dim);
        if dim < 2 || effects.len() > MOST_OUTCOMES || effects.iter().any(|effect| effect.dim() != dim) {
            return Err(place(invalid!("give 1 to {MOST_OUTCOMES} effects of one dimension, 2 or more")));
        }
        let effects: Vec<_> = effects.iter().map(Effect::positive).collect::<Result<_>>().map_err(place)?;
        let sum = Hermitian::weighted_sum(effects.iter().map(|effect| (1.0, effect))).eigen()?;
        if sum.values.iter().any(|value| (value - 1.0).abs() > ROUNDING) {
            return Err(place(invalid!(
                "the effects do not add up to the identity, as their sum has eigenvalues from {:.3} to {:.3}; give an \
                 orthogonal basis or a whole POVM",
                sum.values[dim - 1],
                sum.values[0]
            )));
        }
        let root = sum.map(|value| value.sqrt().recip()).to_complex();
        let exact = effects
            .iter()
            .map(|effect| Hermitian::from_complex((&root * effect.to_complex() * &root).as_ref()));
        Ok(Self { name: name.into(), effects: exact.collect() })
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The effect of each outcome.
    pub fn effects(&self) -> &[Hermitian] {
        &self.effects
    }

    /// The dimension of the site.
    pub fn dim(&self) -> usize {
        self.effects[0].dim()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn the_built_in_sics_are_symmetric() {
        for dim in [2, 3] {
            let (sic, d) = (Basis::sic(dim).unwrap(), dim as f64);
            for (j, a) in sic.effects().iter().enumerate() {
                for (k, b) in sic.effects().iter().enumerate() {
                    assert_close(&[a.dot(b) * d * d], &[if j == k { 1.0 } else { 1.0 / (d + 1.0) }], 1e-12);
                }
            }
        }
    }

    #[test]
    fn rounding_is_removed_and_a_real_gap_is_refused() {
        let kets = |second: f64| [vec![0.924.into(), 0.383.into()], vec![0.382.into(), second.into()]];
        let basis = Basis::from_kets("T", &kets(-0.924)).unwrap();
        let sum = Hermitian::weighted_sum(basis.effects().iter().map(|effect| (0.5, effect)));
        assert_close(sum.packed(), Hermitian::maximally_mixed(2).packed(), 1e-14);
        assert!(Basis::from_kets("T", &kets(0.924)).unwrap_err().to_string().contains("identity"));
    }
}
