//! Enclosures of real numbers. They prove that an irrational coefficient is not zero.

use std::hash::{Hash, Hasher};
use std::ops::{Add, Mul, Neg, Sub};

use super::{Rational, to_float};

/// The numbers from `low` to `high`. Every operation rounds outwards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    low: f64,
    high: f64,
}

// No end is ever NaN.
impl Eq for Interval {}

impl Hash for Interval {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.low + 0.0).to_bits().hash(state);
    }
}

impl From<&Rational> for Interval {
    fn from(number: &Rational) -> Self {
        if number.is_zero() { Self::ZERO } else { Self::around(to_float(number)) }
    }
}

impl Interval {
    pub const ZERO: Self = Self { low: 0.0, high: 0.0 };
    pub const EVERYTHING: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// Encloses whatever rounds to `value`.
    pub fn around(value: f64) -> Self {
        Self::hull(&[value])
    }

    fn hull(ends: &[f64]) -> Self {
        if !ends.iter().all(|end| end.is_finite()) {
            return Self::EVERYTHING;
        }
        let (low, high) = ends.iter().fold((f64::MAX, f64::MIN), |(a, b), &end| (a.min(end), b.max(end)));
        Self { low: low.next_down(), high: high.next_up() }
    }

    pub fn middle(self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    /// The distance from zero.
    pub fn clearance(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// Whether the number is positive, if it is proved not to be zero.
    pub fn sign(self) -> Option<bool> {
        (self.clearance() > 0.0).then_some(self.low > 0.0)
    }

    pub fn inverse(self) -> Self {
        self.sign().map_or(Self::EVERYTHING, |_| Self::hull(&[1.0 / self.low, 1.0 / self.high]))
    }

    pub fn power(self, power: u64) -> Self {
        match power {
            0 => Self::around(1.0),
            1 => self,
            _ => (self * self).power(power / 2) * self.power(power % 2),
        }
    }

    /// The image under a monotonic function of the system's library, with room for that library's error.
    pub fn monotonic(self, function: impl Fn(f64) -> f64) -> Self {
        const LIBRARY_ERROR: f64 = 1e-14;
        let ends = [function(self.low), function(self.high)];
        Self::hull(&ends) * Self::hull(&[1.0 - LIBRARY_ERROR, 1.0 + LIBRARY_ERROR])
    }

    /// The root of a positive number.
    pub fn root(self, degree: u32) -> Self {
        (self.monotonic(f64::ln) * Self::around(degree.into()).inverse()).monotonic(f64::exp)
    }

    /// The numbers that are no larger in size.
    pub fn either_sign(self) -> Self {
        Self::hull(&[self.low, self.high, -self.low, -self.high])
    }

    /// The image under the sine or the cosine, whose slopes are at most 1.
    pub fn wave(self, function: impl Fn(f64) -> f64) -> Self {
        let width = self.high - self.low;
        Self { high: self.low, ..self }.monotonic(function) + Self::hull(&[-width, width])
    }

    /// A number that the rank of a matrix is proved to reach.
    pub fn rank(mut rows: Vec<Vec<Self>>) -> usize {
        let mut rank = 0;
        loop {
            let entries = rows.iter().enumerate().flat_map(|(j, row)| (0..row.len()).map(move |k| (j, k)));
            let clearance = |&(j, k): &(usize, usize)| rows[j][k].clearance();
            let best = entries.max_by(|a, b| clearance(a).total_cmp(&clearance(b)));
            let Some((j, k)) = best.filter(|best| clearance(best) > 0.0) else { return rank };
            let mut pivot = rows.swap_remove(j);
            let inverse = pivot.swap_remove(k).inverse();
            for row in &mut rows {
                let factor = row.swap_remove(k) * inverse;
                row.iter_mut().zip(&pivot).for_each(|(entry, &other)| *entry = *entry - factor * other);
            }
            rank += 1;
        }
    }
}

impl Add for Interval {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::hull(&[self.low + other.low, self.high + other.high])
    }
}

impl Neg for Interval {
    type Output = Self;
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Sub for Interval {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::hull(&[
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ])
    }
}
