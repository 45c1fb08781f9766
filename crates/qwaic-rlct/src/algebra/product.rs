//! Polynomials kept as products, so that powers are never expanded without need.

use super::{Monomial, Polynomial};
use crate::budget::{Budget, Exhausted, Work};

/// A product of powers, up to a non-zero constant.
///
/// Each factor is a variable, or a *bracket*: a primitive polynomial that no variable divides. They are
/// distinct and in order. Zero has the one factor 0.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Product(Vec<(Polynomial, u64)>);

impl Product {
    /// See [`Polynomial::HIGHEST_DEGREE`].
    pub const HIGHEST_POWER: u64 = 1 << 30;

    pub fn new(factors: impl IntoIterator<Item = (Polynomial, u64)>) -> Work<Self> {
        let mut parts = Vec::new();
        for (factor, power) in factors.into_iter().filter(|&(_, power)| power > 0) {
            if factor.is_zero() {
                return Ok(Self(vec![(factor, 1)]));
            }
            let shared = factor.monomial_content();
            parts
                .extend(shared.powers().map(|(k, own)| (Polynomial::variable(k), own.saturating_mul(power))));
            if factor.len() > 1 {
                let bracket =
                    if shared.is_one() { factor } else { factor.map_monomials(|term| term.without(&shared)) };
                parts.push((bracket.primitive(), power));
            }
        }
        parts.sort();
        parts.dedup_by(|later, kept| {
            let alike = later.0 == kept.0;
            if alike {
                kept.1 = kept.1.saturating_add(later.1);
            }
            alike
        });
        let fits = |(factor, power): &(Polynomial, u64)| {
            *power <= Self::HIGHEST_POWER && factor.degree() <= Polynomial::HIGHEST_DEGREE
        };
        let degree = parts.iter().map(|(factor, power)| factor.degree().saturating_mul(*power));
        let small = degree.fold(0, u64::saturating_add) <= 1 << 56;
        if small && parts.iter().all(fits) { Ok(Self(parts)) } else { Err(Exhausted) }
    }

    pub fn of(polynomial: Polynomial) -> Work<Self> {
        Self::new([(polynomial, 1)])
    }

    pub fn factors(&self) -> &[(Polynomial, u64)] {
        &self.0
    }

    pub fn bases(&self) -> impl Iterator<Item = &Polynomial> {
        self.0.iter().map(|(factor, _)| factor)
    }

    pub fn is_zero(&self) -> bool {
        self.bases().any(Polynomial::is_zero)
    }

    pub fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    pub fn size(&self) -> usize {
        self.bases().map(Polynomial::size).sum()
    }

    pub fn power_of(&self, factor: &Polynomial) -> u64 {
        self.0.iter().find(|(own, _)| own == factor).map_or(0, |&(_, power)| power)
    }

    /// The product of the factors that are variables.
    pub fn monomial(&self) -> Monomial {
        let powers = self.0.iter().filter_map(|(factor, power)| Some((factor.as_variable()?, *power)));
        powers.fold(Monomial::ONE, |so_far, (variable, power)| so_far.with(variable, power))
    }

    pub fn brackets(&self) -> impl Iterator<Item = &(Polynomial, u64)> {
        self.0.iter().filter(|(factor, _)| factor.len() > 1)
    }

    /// The least weighted degree of a term.
    pub fn order(&self, weights: &[u64]) -> u128 {
        self.0.iter().map(|(factor, power)| factor.order(weights) * u128::from(*power)).sum()
    }

    pub fn divides(&self, other: &Self) -> bool {
        self.0.iter().all(|(factor, power)| *power <= other.power_of(factor))
    }

    /// The same factors to other powers, none of them higher.
    pub fn lowered(&self, mut power: impl FnMut(&Polynomial, u64) -> u64) -> Self {
        let kept = |(factor, own): &(Polynomial, u64)| {
            Some(power(factor, *own)).filter(|&power| power > 0).map(|power| (factor.clone(), power))
        };
        Self(self.0.iter().filter_map(kept).collect())
    }

    /// The factors that all products share, and what is left of each.
    pub fn split_shared(products: &[Self]) -> (Self, Vec<Self>) {
        let least =
            |factor: &Polynomial, _| products.iter().map(|other| other.power_of(factor)).min().unwrap_or(0);
        let shared = products.first().map(|first| first.lowered(least)).unwrap_or_default();
        let rest = |product: &Self| product.lowered(|factor, power| power - shared.power_of(factor));
        let rests = products.iter().map(rest).collect();
        (shared, rests)
    }

    pub fn times(&self, other: &Self) -> Work<Self> {
        Self::new(self.0.iter().chain(&other.0).cloned())
    }

    pub fn power(&self, power: u64) -> Work<Self> {
        Self::new(self.0.iter().map(|(factor, own)| (factor.clone(), own.saturating_mul(power))))
    }

    pub fn map(&self, mut map: impl FnMut(&Polynomial) -> Work<Polynomial>) -> Work<Self> {
        Self::new(self.0.iter().map(|(factor, power)| Ok((map(factor)?, *power))).collect::<Work<Vec<_>>>()?)
    }

    pub fn expand(&self, budget: &Budget) -> Work<Polynomial> {
        let step = |so_far: Polynomial, (factor, power): &(Polynomial, u64)| {
            so_far.times(&factor.power(*power, budget)?, budget)
        };
        self.0.iter().try_fold(Polynomial::one(), step)
    }

    /// Such as `x^2*(y - 1)^3`.
    pub fn text(&self, names: &[String]) -> String {
        if let [(factor, 1)] = &self.0[..] { factor.text(names) } else { self.factor_text(names) }
    }

    /// The same, fit to stand in a product.
    pub fn factor_text(&self, names: &[String]) -> String {
        let monomial = self.monomial();
        let brackets = self.brackets().map(|(bracket, power)| match power {
            1 => format!("({})", bracket.text(names)),
            _ => format!("({})^{power}", bracket.text(names)),
        });
        let first = (!monomial.is_one() || self.is_one()).then(|| monomial.text(names));
        first.into_iter().chain(brackets).collect::<Vec<_>>().join("*")
    }
}
