//! Dense polynomials in one variable: repeated factors and real roots.

use dashu_int::IBig;
use dashu_int::ops::Abs;

use super::{Monomial, Polynomial, Rational, content, cost, gcd, is_positive, words};
use crate::budget::{Budget, Exhausted, Work};

/// Coefficients from the constant up, the last of them not zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Univariate(Vec<Rational>);

impl Univariate {
    pub fn new(mut coefficients: Vec<Rational>) -> Self {
        while coefficients.pop_if(|last| last.is_zero()).is_some() {}
        Self(coefficients)
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    fn size(&self) -> usize {
        self.0.iter().map(|coefficient| cost(words(coefficient))).sum()
    }

    /// The multiple by a positive number that has coprime integer coefficients.
    fn primitive(&self) -> Self {
        let unit = content(&self.0);
        Self(self.0.iter().map(|coefficient| coefficient / &unit).collect())
    }

    fn derivative(&self) -> Self {
        Self(
            self.0
                .iter()
                .enumerate()
                .skip(1)
                .map(|(power, coefficient)| coefficient * Rational::from(power))
                .collect(),
        )
    }

    fn at(&self, point: &Rational) -> Rational {
        self.0.iter().rev().fold(Rational::ZERO, |sum, coefficient| sum * point + coefficient)
    }

    /// The quotient and the remainder. The divisor is not zero.
    pub fn divide(&self, divisor: &Self, budget: &Budget) -> Work<(Self, Self)> {
        let mut rest = self.0.clone();
        let mut quotient = vec![Rational::ZERO; (self.0.len() + 1).saturating_sub(divisor.0.len())];
        for shift in (0..quotient.len()).rev() {
            let factor = &rest[shift + divisor.degree()] / &divisor.0[divisor.degree()];
            if !factor.is_zero() {
                budget.spend(divisor.0.len() * cost(words(&factor)) + divisor.size())?;
                rest[shift..].iter_mut().zip(&divisor.0).for_each(|(own, other)| *own -= other * &factor);
            }
            quotient[shift] = factor;
        }
        Ok((Self::new(quotient), Self::new(rest)))
    }

    /// Euclid's remainders, with the signs of Sturm's chain. The last is the greatest common divisor.
    fn chain(&self, other: &Self, budget: &Budget) -> Work<Vec<Self>> {
        let (mut chain, mut next) = (vec![self.primitive()], other.primitive());
        while !next.0.is_empty() {
            let (_, rest) = chain[chain.len() - 1].divide(&next, budget)?;
            chain.push(next);
            next = Self(rest.0.into_iter().map(|coefficient| -coefficient).collect()).primitive();
        }
        Ok(chain)
    }

    pub fn common_divisor(&self, other: &Self, budget: &Budget) -> Work<Self> {
        self.chain(other, budget)?.pop().ok_or(Exhausted)
    }

    /// Entry k has once each root whose multiplicity is k + 1.
    pub fn square_free_parts(&self, budget: &Budget) -> Work<Vec<Self>> {
        let mut repeated = self.common_divisor(&self.derivative(), budget)?;
        let mut distinct = self.divide(&repeated, budget)?.0;
        let mut parts = Vec::new();
        while distinct.degree() > 0 {
            let staying = distinct.common_divisor(&repeated, budget)?;
            parts.push(distinct.divide(&staying, budget)?.0);
            repeated = repeated.divide(&staying, budget)?.0;
            distinct = staying;
        }
        Ok(parts)
    }

    /// Whether there is a real root, by Sturm's theorem.
    pub fn has_real_root(&self, budget: &Budget) -> Work<bool> {
        if self.degree() % 2 == 1 || self.0.is_empty() {
            return Ok(true);
        }
        let chain = self.chain(&self.derivative(), budget)?;
        let far_right = |link: &Self| is_positive(&link.0[link.degree()]);
        let far_left = |link: &Self| far_right(link) == link.degree().is_multiple_of(2);
        Ok(sign_changes(chain.iter().map(far_left)) > sign_changes(chain.iter().map(far_right)))
    }

    /// The distinct rational roots. Each is an integer over the leading coefficient, so bisection finds it.
    pub fn rational_roots(&self, budget: &Budget) -> Work<Vec<Rational>> {
        if self.degree() <= 1 {
            return Ok(self.0.get(1).map(|slope| -&self.0[0] / slope).into_iter().collect());
        }
        let chain = self.chain(&self.derivative(), budget)?;
        let whole = &chain[0];
        let lead = whole.0[whole.degree()].clone().abs();
        let reach: IBig = whole.0.iter().map(|coefficient| coefficient.numerator().abs()).sum();
        let work = chain.iter().map(Self::size).sum::<usize>() * words(&reach.clone().into());
        // Half-way between two candidates there is no root.
        let changes_below = |candidate: &IBig| -> Work<usize> {
            budget.spend(work)?;
            let point = Rational::from(candidate * 2 - 1) / (&lead * Rational::from(2));
            let values = chain.iter().map(|link| link.at(&point)).filter(|value| !value.is_zero());
            Ok(sign_changes(values.map(|value| is_positive(&value))))
        };
        let marked = |end: IBig| changes_below(&end).map(|changes| (end, changes));
        let (mut roots, mut ranges) = (Vec::new(), vec![(marked(-&reach)?, marked(reach + 1)?)]);
        while let Some((low, high)) = ranges.pop() {
            if low.1 == high.1 {
                continue;
            }
            if &high.0 - &low.0 == IBig::ONE {
                roots.extend(Some(Rational::from(low.0) / &lead).filter(|root| whole.at(root).is_zero()));
            } else {
                let middle = marked((&low.0 + &high.0) >> 1)?;
                ranges.extend([(low, middle.clone()), (middle, high)]);
            }
        }
        Ok(roots)
    }
}

fn sign_changes(signs: impl Iterator<Item = bool>) -> usize {
    signs.collect::<Vec<_>>().windows(2).filter(|pair| pair[0] != pair[1]).count()
}

/// A polynomial whose exponents lie on a line: a monomial times a polynomial in t = `above / below`.
///
/// The step is primitive and increases the monomial, so parallel lines share their t. Where no variable
/// is zero, t takes every non-zero real value.
#[derive(Debug)]
pub struct Line {
    pub above: Monomial,
    pub below: Monomial,
    /// Its constant term is not zero.
    pub along: Univariate,
}

impl Line {
    pub fn of(polynomial: &Polynomial, budget: &Budget) -> Work<Option<Self>> {
        const HIGHEST_DEGREE: u64 = 4096;
        let [(first, _), .., (last, _)] = polynomial.terms() else { return Ok(None) };
        let (rise, fall) = (last.without(first), first.without(last));
        let steps = rise.powers().chain(fall.powers()).fold(0, |so_far, (_, exponent)| gcd(so_far, exponent));
        let [above, below] = [rise, fall].map(|whole| whole.combine(&Monomial::ONE, |a, _| a / steps));
        let place = |monomial: &Monomial| {
            let count = monomial.without(first).degree() / above.degree();
            (count <= steps && monomial.times(&below.power(count)) == first.times(&above.power(count)))
                .then_some(count)
        };
        let Some(places) = polynomial.monomials().map(place).collect::<Option<Vec<u64>>>() else {
            return Ok(None);
        };
        if steps > HIGHEST_DEGREE {
            return Err(Exhausted);
        }
        budget.spend(steps as usize)?;
        let mut coefficients = vec![Rational::ZERO; steps as usize + 1];
        for (place, (_, coefficient)) in places.into_iter().zip(polynomial.terms()) {
            coefficients[place as usize] = coefficient.clone();
        }
        Ok(Some(Self { above, below, along: Univariate(coefficients) }))
    }

    /// The binomial that vanishes where t is `root`.
    pub fn factor(&self, root: &Rational) -> Polynomial {
        [(self.above.clone(), Rational::ONE), (self.below.clone(), -root)].into_iter().collect()
    }
}
