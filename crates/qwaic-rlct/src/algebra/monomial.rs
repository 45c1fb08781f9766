//! Products of powers of variables.

/// Exponents by variable, without trailing zeros, so that variables can be added at any time.
/// The order is lexicographic.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial(Vec<u64>);

impl FromIterator<u64> for Monomial {
    fn from_iter<I: IntoIterator<Item = u64>>(exponents: I) -> Self {
        let mut exponents: Vec<u64> = exponents.into_iter().collect();
        exponents.truncate(exponents.iter().rposition(|&exponent| exponent > 0).map_or(0, |last| last + 1));
        Self(exponents)
    }
}

impl Monomial {
    pub const ONE: Self = Self(Vec::new());

    pub fn power_of(variable: usize, exponent: u64) -> Self {
        Self::ONE.with(variable, exponent)
    }

    pub fn is_one(&self) -> bool {
        self.0.is_empty()
    }

    /// One more than the last variable that occurs.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn exponent(&self, variable: usize) -> u64 {
        self.0.get(variable).copied().unwrap_or(0)
    }

    /// The variables that occur, with their exponents.
    pub fn powers(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        self.0.iter().copied().enumerate().filter(|&(_, exponent)| exponent > 0)
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> + '_ {
        self.powers().map(|(variable, _)| variable)
    }

    pub fn degree(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn weighted_degree(&self, weights: &[u64]) -> u128 {
        self.0.iter().zip(weights).map(|(&exponent, &weight)| u128::from(exponent) * u128::from(weight)).sum()
    }

    pub fn is_square(&self) -> bool {
        self.0.iter().all(|exponent| exponent % 2 == 0)
    }

    pub fn with(&self, variable: usize, exponent: u64) -> Self {
        let choose = |other| if other == variable { exponent } else { self.exponent(other) };
        (0..self.width().max(variable + 1)).map(choose).collect()
    }

    /// The part in the variables that `keep` accepts.
    pub fn part(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = |(variable, &exponent)| if exponent > 0 && keep(variable) { exponent } else { 0 };
        self.0.iter().enumerate().map(kept).collect()
    }

    pub fn combine(&self, other: &Self, rule: impl Fn(u64, u64) -> u64) -> Self {
        (0..self.width().max(other.width())).map(|k| rule(self.exponent(k), other.exponent(k))).collect()
    }

    pub fn times(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    pub fn power(&self, power: u64) -> Self {
        self.0.iter().map(|exponent| exponent * power).collect()
    }

    pub fn divides(&self, other: &Self) -> bool {
        self.width() <= other.width() && self.0.iter().zip(&other.0).all(|(a, b)| a <= b)
    }

    /// This with whatever it shares with `other` divided out.
    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    pub fn over(&self, other: &Self) -> Option<Self> {
        other.divides(self).then(|| self.without(other))
    }

    /// Such as `x^2*y`.
    pub fn text(&self, names: &[String]) -> String {
        let factor = |(variable, exponent): (usize, u64)| match exponent {
            1 => names[variable].clone(),
            _ => format!("{}^{exponent}", names[variable]),
        };
        if self.is_one() { "1".into() } else { self.powers().map(factor).collect::<Vec<_>>().join("*") }
    }
}
