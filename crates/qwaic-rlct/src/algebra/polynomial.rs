//! Sparse polynomials in many variables.

use std::collections::BTreeMap;

use super::{Monomial, Rational, content, cost, is_positive, words};
use crate::budget::{Budget, Exhausted, Work};

/// Terms in increasing order of monomial, none of them zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial(Vec<(Monomial, Rational)>);

impl FromIterator<(Monomial, Rational)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, Rational)>>(terms: I) -> Self {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|later, kept| {
            let alike = later.0 == kept.0;
            if alike {
                kept.1 += &later.1;
            }
            alike
        });
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        Self(terms)
    }
}

impl From<Rational> for Polynomial {
    fn from(constant: Rational) -> Self {
        Self::term(Monomial::ONE, constant)
    }
}

impl From<Monomial> for Polynomial {
    fn from(monomial: Monomial) -> Self {
        Self::term(monomial, Rational::ONE)
    }
}

impl Polynomial {
    pub const ZERO: Self = Self(Vec::new());
    /// With [`super::Product::HIGHEST_POWER`], this keeps every exponent far inside 64 bits.
    pub const HIGHEST_DEGREE: u64 = 1 << 24;

    pub fn one() -> Self {
        Rational::ONE.into()
    }

    pub fn term(monomial: Monomial, coefficient: Rational) -> Self {
        [(monomial, coefficient)].into_iter().collect()
    }

    pub fn variable(variable: usize) -> Self {
        Monomial::power_of(variable, 1).into()
    }

    pub fn terms(&self) -> &[(Monomial, Rational)] {
        &self.0
    }

    pub fn monomials(&self) -> impl Iterator<Item = &Monomial> {
        self.0.iter().map(|(monomial, _)| monomial)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn coefficient(&self, monomial: &Monomial) -> Option<&Rational> {
        self.0.binary_search_by(|term| term.0.cmp(monomial)).ok().map(|index| &self.0[index].1)
    }

    pub fn as_constant(&self) -> Option<Rational> {
        match &self.0[..] {
            [] => Some(Rational::ZERO),
            [(monomial, constant)] if monomial.is_one() => Some(constant.clone()),
            _ => None,
        }
    }

    /// The variable of which this is a multiple by a number.
    pub fn as_variable(&self) -> Option<usize> {
        match &self.0[..] {
            [(monomial, _)] if monomial.degree() == 1 => Some(monomial.width() - 1),
            _ => None,
        }
    }

    pub fn width(&self) -> usize {
        self.monomials().map(Monomial::width).max().unwrap_or(0)
    }

    pub fn contains(&self, variable: usize) -> bool {
        self.monomials().any(|monomial| monomial.exponent(variable) > 0)
    }

    pub fn variables(&self) -> Vec<usize> {
        (0..self.width()).filter(|&variable| self.contains(variable)).collect()
    }

    pub fn degree(&self) -> u64 {
        self.monomials().map(Monomial::degree).max().unwrap_or(0)
    }

    pub fn degree_in(&self, variable: usize) -> u64 {
        self.monomials().map(|monomial| monomial.exponent(variable)).max().unwrap_or(0)
    }

    /// The work of one pass over the terms.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(monomial, number)| cost(words(number)) + monomial.width() / 12).sum()
    }

    pub fn filter(&self, keep: impl Fn(&Monomial) -> bool) -> Self {
        Self(self.0.iter().filter(|(monomial, _)| keep(monomial)).cloned().collect())
    }

    pub fn map_monomials(&self, map: impl Fn(&Monomial) -> Monomial) -> Self {
        self.0.iter().map(|(monomial, coefficient)| (map(monomial), coefficient.clone())).collect()
    }

    /// The terms of least weighted degree.
    pub fn initial_form(&self, weights: &[u64]) -> Self {
        let least = self.order(weights);
        self.filter(|monomial| monomial.weighted_degree(weights) == least)
    }

    /// The least weighted degree of a term.
    pub fn order(&self, weights: &[u64]) -> u128 {
        self.monomials().map(|monomial| monomial.weighted_degree(weights)).min().unwrap_or(0)
    }

    /// The largest monomial that divides every term.
    pub fn monomial_content(&self) -> Monomial {
        let first = self.monomials().next().cloned().unwrap_or_default();
        let least = |variable| self.monomials().map(|term| term.exponent(variable)).min().unwrap_or(0);
        (0..first.width()).map(|k| if first.exponent(k) > 0 { least(k) } else { 0 }).collect()
    }

    /// The multiple with coprime integer coefficients, the last of them positive.
    pub fn primitive(&self) -> Self {
        let unit = content(self.0.iter().map(|term| &term.1));
        let unit = if self.0.last().is_none_or(|last| is_positive(&last.1)) { unit } else { -unit };
        if unit.is_one() { self.clone() } else { self.scaled(&(Rational::ONE / unit)) }
    }

    /// This as a polynomial in the variables that `outer` accepts, with coefficients in the others.
    pub fn collect_by(&self, outer: impl Fn(usize) -> bool) -> BTreeMap<Monomial, Self> {
        let mut groups: BTreeMap<Monomial, Self> = BTreeMap::new();
        for (monomial, coefficient) in &self.0 {
            let key = monomial.part(&outer);
            let rest = monomial.without(&key);
            groups.entry(key).or_default().0.push((rest, coefficient.clone()));
        }
        groups
    }

    /// The coefficient of one power of a variable.
    pub fn coefficient_of(&self, variable: usize, exponent: u64) -> Self {
        self.filter(|term| term.exponent(variable) == exponent).map_monomials(|term| term.with(variable, 0))
    }

    pub fn derivative(&self, variable: usize) -> Self {
        let lowered = |(monomial, coefficient): &(Monomial, Rational)| {
            let exponent = monomial.exponent(variable);
            (exponent > 0)
                .then(|| (monomial.with(variable, exponent - 1), coefficient * Rational::from(exponent)))
        };
        self.0.iter().filter_map(lowered).collect()
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        self.times_term(&Monomial::ONE, factor)
    }

    pub fn negated(&self) -> Self {
        self.scaled(&Rational::NEG_ONE)
    }

    pub fn times_term(&self, monomial: &Monomial, factor: &Rational) -> Self {
        self.0.iter().map(|(own, coefficient)| (own.times(monomial), coefficient * factor)).collect()
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }

    pub fn times(&self, other: &Self, budget: &Budget) -> Work<Self> {
        /// All products are held at once, so this bounds the memory.
        const MOST_WORK: usize = 2_000_000;
        let work = (self.size() * other.len()).saturating_add(other.size() * self.len());
        if work > MOST_WORK || self.degree() + other.degree() > Self::HIGHEST_DEGREE {
            return Err(Exhausted);
        }
        // Sorting the products costs more the more there are.
        budget.spend(1 + work * (1 + (work + 1).ilog2() as usize / 10))?;
        let row = |(a, x): &(Monomial, Rational)| other.times_term(a, x).0;
        Ok(self.0.iter().flat_map(row).collect())
    }

    pub fn power(&self, power: u64, budget: &Budget) -> Work<Self> {
        match power {
            0 => Ok(Self::one()),
            1 => Ok(self.clone()),
            // Squaring a long sum costs more than multiplying by the short one again and again.
            _ if self.len() > 1 => (1..power).try_fold(self.clone(), |so_far, _| so_far.times(self, budget)),
            _ => {
                let half = self.power(power / 2, budget)?;
                half.times(&half, budget)?.times(&self.power(power % 2, budget)?, budget)
            }
        }
    }

    pub fn substitute(&self, variable: usize, value: &Self, budget: &Budget) -> Work<Self> {
        self.substitute_ratio(variable, value, &Self::one(), budget)
    }

    /// Puts `above / below` for a variable, and multiplies by `below` to the degree in that variable.
    pub fn substitute_ratio(
        &self,
        variable: usize,
        above: &Self,
        below: &Self,
        budget: &Budget,
    ) -> Work<Self> {
        budget.spend(self.size())?;
        let (mut sum, mut scale, mut reached) = (Self::ZERO, Self::one(), self.degree_in(variable));
        if reached == 0 {
            return Ok(self.clone());
        }
        // Horner's rule, in steps as long as the gaps between exponents.
        for (power, coefficient) in self.collect_by(|other| other == variable).iter().rev() {
            let gap = reached - power.degree();
            scale = scale.times(&below.power(gap, budget)?, budget)?;
            sum = sum.times(&above.power(gap, budget)?, budget)?.plus(&coefficient.times(&scale, budget)?);
            reached = power.degree();
        }
        sum.times(&above.power(reached, budget)?, budget)
    }

    /// The quotient, if the division leaves nothing.
    pub fn over(&self, divisor: &Self, budget: &Budget) -> Work<Option<Self>> {
        let Some(((lead, scale), tail)) = divisor.0.split_last() else { return Ok(None) };
        if self.0.first().is_some_and(|first| {
            !divisor.0[0].0.divides(&first.0) || !lead.divides(&self.0[self.len() - 1].0)
        }) {
            return Ok(None);
        }
        budget.spend(self.size())?;
        let room = self.degree().saturating_sub(divisor.degree());
        let mut rest: BTreeMap<Monomial, Rational> = self.0.iter().cloned().collect();
        let mut quotient = Vec::new();
        while let Some((monomial, coefficient)) = rest.pop_last() {
            if coefficient.is_zero() {
                continue;
            }
            let Some(step) = monomial.over(lead).filter(|step| step.degree() <= room) else {
                return Ok(None);
            };
            let factor = coefficient / scale;
            budget.spend(2 * divisor.len() * cost(words(&factor)))?;
            for (monomial, coefficient) in tail {
                *rest.entry(monomial.times(&step)).or_default() -= coefficient * &factor;
            }
            quotient.push((step, factor));
        }
        Ok(Some(quotient.into_iter().collect()))
    }

    /// Such as `x^2 - 3/2*y`, in the expression language.
    pub fn text(&self, names: &[String]) -> String {
        let mut text = String::new();
        for (monomial, coefficient) in self.0.iter().rev() {
            let positive = is_positive(coefficient);
            let magnitude = if positive { coefficient.clone() } else { -coefficient };
            text += [["-", ""], [" - ", " + "]][usize::from(!text.is_empty())][usize::from(positive)];
            text += &match (monomial.is_one(), magnitude.is_one()) {
                (true, _) => magnitude.to_string(),
                (false, true) => monomial.text(names),
                (false, false) => format!("{magnitude}*{}", monomial.text(names)),
            };
        }
        if text.is_empty() { "0".into() } else { text }
    }
}
