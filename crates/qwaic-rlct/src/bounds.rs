//! Thresholds with their multiplicities, and proved bounds on them.

use std::cmp::Ordering;

use crate::algebra::Rational;

/// The exponents of Vol{F < eps} ~ eps^threshold log(1/eps)^(multiplicity - 1).
///
/// The pair with the larger volume is the smaller: a lower threshold, or on a tie a higher multiplicity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pair {
    /// The threshold and its multiplicity.
    Finite(Rational, usize),
    /// F has no zero.
    Infinite,
}

impl Ord for Pair {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Finite(a, m), Self::Finite(b, n)) => a.cmp(b).then(n.cmp(m)),
            _ => (*self == Self::Infinite).cmp(&(*other == Self::Infinite)),
        }
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Pair {
    /// The pair of the zero function, which no other is below.
    pub const LEAST: Self = Self::Finite(Rational::ZERO, 1);

    /// The threshold, if it is finite.
    pub fn threshold(&self) -> Option<&Rational> {
        match self {
            Self::Finite(threshold, _) => Some(threshold),
            Self::Infinite => None,
        }
    }

    /// The pair of F^power.
    pub(crate) fn of_power(&self, power: &Rational) -> Self {
        match self {
            Self::Finite(threshold, multiplicity) => Self::Finite(threshold / power, *multiplicity),
            Self::Infinite => Self::Infinite,
        }
    }

    /// The pair of F(x) + G(y).
    pub(crate) fn of_sum(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Finite(a, m), Self::Finite(b, n)) => Self::Finite(a + b, m + n - 1),
            _ => Self::Infinite,
        }
    }

    /// The pair of F(x) G(y).
    pub(crate) fn of_product(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Finite(a, m), Self::Finite(b, n)) if a == b && !a.is_zero() => {
                Self::Finite(a.clone(), m + n)
            }
            _ => self.min(other).clone(),
        }
    }
}

/// Two pairs that are proved to enclose the true one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bounds {
    /// The true pair is not below this.
    pub lower: Pair,
    /// The true pair is not above this.
    pub upper: Pair,
}

impl Bounds {
    /// What holds without proof.
    pub const WIDEST: Self = Self { lower: Pair::LEAST, upper: Pair::Infinite };

    pub(crate) fn exactly(pair: Pair) -> Self {
        Self { lower: pair.clone(), upper: pair }
    }

    pub(crate) fn at_least(lower: Pair) -> Self {
        Self { lower, ..Self::WIDEST }
    }

    pub(crate) fn at_most(upper: Pair) -> Self {
        Self { upper, ..Self::WIDEST }
    }

    /// Whether the bounds meet, in both threshold and multiplicity.
    pub fn is_exact(&self) -> bool {
        self.lower == self.upper
    }

    /// Joins bounds by a rule that increases with each of its pairs.
    pub(crate) fn join(&self, other: &Self, rule: impl Fn(&Pair, &Pair) -> Pair) -> Self {
        Self { lower: rule(&self.lower, &other.lower), upper: rule(&self.upper, &other.upper) }
    }

    pub(crate) fn of_power(&self, power: &Rational) -> Self {
        Self { lower: self.lower.of_power(power), upper: self.upper.of_power(power) }
    }
}
