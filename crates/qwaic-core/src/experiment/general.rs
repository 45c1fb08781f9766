//! Counts of any effects.

use faer::c64;

use super::{check_count, check_dims};
use crate::state::Hermitian;
use crate::{Result, invalid, quoted};

/// How negative an eigenvalue of an effect may be through rounding, relative to its largest.
const ROUNDING: f64 = 5e-3;
/// The most numbers that the effects of an experiment may hold.
const MOST_NUMBERS: usize = 1 << 26;

/// A positive operator. Its size carries the cell's exposure and efficiency.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// |ket><ket|, not normalised.
    Ket(Vec<c64>),
    /// Any positive matrix.
    Matrix(Hermitian),
    /// A weighted sum of products of one operator for each site. These keep the fast contraction.
    Products(Vec<(f64, Vec<Hermitian>)>),
}

impl Effect {
    /// `weight` times the product of the projectors on one ket for each site, of any length.
    pub fn product_of_kets(weight: f64, kets: &[Vec<c64>]) -> Result<Self> {
        Ok(Self::Products(vec![(
            weight,
            kets.iter().map(|ket| Self::unit_projector(ket)).collect::<Result<_>>()?,
        )]))
    }

    /// The projector on a ket of any length.
    pub fn unit_projector(ket: &[c64]) -> Result<Hermitian> {
        check_dims(&[ket.len()])?;
        let mut projector = Hermitian::projector(ket);
        if !projector.trace().is_normal() {
            return Err(invalid!("a ket is zero or not finite; check its amplitudes"));
        }
        projector.normalize();
        Ok(projector)
    }

    /// A matrix that is positive up to rounding, made exactly so.
    pub(super) fn positive(matrix: &Hermitian) -> Result<Hermitian> {
        if !matrix.packed().iter().all(|entry| entry.abs() < 1e100) {
            return Err(invalid!("an effect has an entry that is not finite; check its numbers"));
        }
        let eigen = matrix.eigen()?;
        match eigen.values[matrix.dim() - 1] {
            least if least >= -1e-15 * eigen.values[0] => Ok(matrix.clone()),
            least if least >= -ROUNDING * eigen.values[0] => Ok(eigen.map(|value| value.max(0.0))),
            least => {
                Err(invalid!("an effect has the eigenvalue {least:.3}; give a positive semidefinite matrix"))
            }
        }
    }

    /// The whole matrix.
    pub fn matrix(&self) -> Hermitian {
        match self {
            Self::Ket(ket) => Hermitian::projector(ket),
            Self::Matrix(matrix) => matrix.clone(),
            Self::Products(terms) => {
                let products: Vec<_> = terms.iter().map(|(_, factors)| Hermitian::kron(factors)).collect();
                Hermitian::weighted_sum(terms.iter().map(|term| term.0).zip(&products))
            }
        }
    }

    fn trace(&self) -> f64 {
        match self {
            Self::Ket(ket) => ket.iter().map(c64::norm_sqr).sum(),
            Self::Matrix(matrix) => matrix.trace(),
            Self::Products(terms) => terms
                .iter()
                .map(|(weight, factors)| weight * factors.iter().map(Hermitian::trace).product::<f64>())
                .sum(),
        }
    }

    /// The numbers that it holds, if it fits sites of these dimensions.
    fn size_on(&self, dims: &[usize]) -> Option<usize> {
        let dim: usize = dims.iter().product();
        match self {
            Self::Ket(ket) => (ket.len() == dim).then_some(2 * dim),
            Self::Matrix(matrix) => (matrix.dim() == dim).then_some(dim * dim),
            Self::Products(terms) => {
                let fits = terms
                    .iter()
                    .all(|(_, factors)| factors.iter().map(Hermitian::dim).eq(dims.iter().copied()));
                fits.then(|| terms.len() * dims.iter().map(|dim| dim * dim + 4).sum::<usize>())
            }
        }
    }
}

/// One cell: something that was counted.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// What the user calls it.
    pub name: String,
    /// Its expected count is proportional to Tr(effect state), plus the background.
    pub effect: Effect,
    /// How often it happened.
    pub count: f64,
    /// The expected count that does not come from the state, such as accidental coincidences.
    pub background: f64,
}

/// Cells that share one rate. It is unknown unless their effects add up to the identity, so only
/// their ratios tell of the state. Projectors measured one at a time form a single setting.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// What the user calls it.
    pub name: String,
    /// Every cell, those that counted nothing too.
    pub outcomes: Vec<Outcome>,
}

impl Setting {
    /// All its counts.
    pub fn total(&self) -> f64 {
        self.outcomes.iter().map(|outcome| outcome.count).sum()
    }
}

/// Settings of any effects.
#[derive(Debug, Clone, PartialEq)]
pub struct GeneralCounts {
    dims: Vec<usize>,
    settings: Vec<Setting>,
    numbers: usize,
}

impl GeneralCounts {
    /// No settings yet, on sites of these dimensions.
    pub fn new(dims: Vec<usize>) -> Result<Self> {
        check_dims(&dims)?;
        Ok(Self { dims, settings: Vec::new(), numbers: 0 })
    }

    /// Adds a setting. One without counts was not measured, and is left out.
    pub fn push(&mut self, mut setting: Setting) -> Result<()> {
        for outcome in &mut setting.outcomes {
            self.admit(outcome).map_err(|error| error.at(format!("outcome {}", quoted(&outcome.name))))?;
        }
        let (total, background) =
            (setting.total(), setting.outcomes.iter().map(|outcome| outcome.background).sum::<f64>());
        if total > 0.0 && background - total > 5.0 * background.sqrt() {
            return Err(invalid!(
                "setting {}: the backgrounds add up to {background:.0}, far above the {total:.0} counts; give raw \
                 counts, and backgrounds as expected counts",
                quoted(&setting.name)
            ));
        }
        if total > 0.0 {
            self.settings.push(setting);
        }
        Ok(())
    }

    fn admit(&mut self, outcome: &mut Outcome) -> Result<()> {
        let dims = &self.dims;
        let misfit = || {
            invalid!("the effect does not fit sites of dimensions {dims:?}; give every effect the same size")
        };
        self.numbers += outcome.effect.size_on(dims).ok_or_else(misfit)?;
        if self.numbers > MOST_NUMBERS {
            return Err(invalid!(
                "the effects hold more than {MOST_NUMBERS} numbers, which is the limit; use fewer"
            ));
        }
        if let Effect::Matrix(matrix) = &mut outcome.effect {
            *matrix = Effect::positive(matrix)?;
        }
        let (count, trace) = (check_count(outcome.count)?, outcome.effect.trace());
        if !(trace == 0.0 || (1e-40..1e40).contains(&trace)) || !(0.0..1e40).contains(&outcome.background) {
            return Err(invalid!(
                "its exposure, efficiency or background is negative or out of range; check those numbers"
            ));
        }
        if count > 0.0 && trace == 0.0 && outcome.background == 0.0 {
            return Err(invalid!("it has counts but no exposure or efficiency; give it a positive one"));
        }
        Ok(())
    }

    /// The dimension of each site.
    pub fn dims(&self) -> &[usize] {
        &self.dims
    }

    /// The settings that have counts.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }
}
