//! Rational functions, kept as products.

use std::collections::BTreeMap;

use crate::algebra::{Polynomial, Product, Rational, cost, words};
use crate::budget::{Budget, Exhausted, Work};

/// A number times whole powers of factors like those of a [`Product`]. Zero has no factors.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Fraction {
    pub scale: Rational,
    pub factors: BTreeMap<Polynomial, i64>,
}

impl From<Rational> for Fraction {
    fn from(scale: Rational) -> Self {
        Self { scale, factors: BTreeMap::new() }
    }
}

impl Fraction {
    pub fn one() -> Self {
        Rational::ONE.into()
    }

    pub fn variable(variable: usize) -> Self {
        Self { scale: Rational::ONE, factors: [(Polynomial::variable(variable), 1)].into() }
    }

    pub fn of(polynomial: Polynomial) -> Work<Self> {
        let Some((_, last)) = polynomial.terms().last().cloned() else { return Ok(Self::default()) };
        let product = Product::of(polynomial)?;
        let scale = product.bases().fold(last, |scale, base| scale / &base.terms()[base.len() - 1].1);
        Ok(Self {
            scale,
            factors: product.factors().iter().map(|(base, power)| (base.clone(), *power as i64)).collect(),
        })
    }

    pub fn is_zero(&self) -> bool {
        self.scale.is_zero()
    }

    pub fn as_rational(&self) -> Option<&Rational> {
        self.factors.is_empty().then_some(&self.scale)
    }

    pub fn size(&self) -> usize {
        cost(words(&self.scale)) + self.factors.keys().map(Polynomial::size).sum::<usize>()
    }

    pub fn scaled(&self, factor: &Rational) -> Self {
        if factor.is_zero() { Self::default() } else { Self { scale: &self.scale * factor, ..self.clone() } }
    }

    pub fn negated(&self) -> Self {
        self.scaled(&Rational::NEG_ONE)
    }

    /// The factors above the line, or below it, without the scale.
    pub fn side(&self, above: bool) -> Work<Product> {
        let own = self.factors.iter().filter(|(_, power)| (**power > 0) == above);
        Product::new(own.map(|(factor, power)| (factor.clone(), power.unsigned_abs())))
    }

    /// The numerator, with the scale, and the denominator.
    pub fn expand(&self, budget: &Budget) -> Work<[Polynomial; 2]> {
        Ok([self.side(true)?.expand(budget)?.scaled(&self.scale), self.side(false)?.expand(budget)?])
    }

    pub fn times(&self, other: &Self, budget: &Budget) -> Work<Self> {
        budget.spend(self.size() + other.size())?;
        let mut product = self.scaled(&other.scale);
        if !product.is_zero() {
            for (factor, power) in &other.factors {
                let sum = product.factors.entry(factor.clone()).or_default();
                *sum = within_limit(*sum + power)?;
            }
            product.factors.retain(|_, power| *power != 0);
        }
        Ok(product)
    }

    /// A whole power. Zero has no negative ones.
    pub fn power(&self, exponent: i64, budget: &Budget) -> Work<Self> {
        if exponent == 0 {
            return Ok(Self::one());
        }
        if self.is_zero() {
            return if exponent > 0 { Ok(Self::default()) } else { Err(Exhausted) };
        }
        let bits = if self.scale.sqr().is_one() { 0 } else { 64 * words(&self.scale) };
        budget.spend(
            self.size().saturating_add(cost(bits.saturating_mul(exponent.unsigned_abs() as usize) / 256)),
        )?;
        let raised = |(factor, power): (&Polynomial, &i64)| {
            Ok((factor.clone(), within_limit(power.saturating_mul(exponent))?))
        };
        Ok(Self {
            scale: self.scale.pow(exponent as isize),
            factors: self.factors.iter().map(raised).collect::<Work<_>>()?,
        })
    }

    pub fn over(&self, other: &Self, budget: &Budget) -> Work<Self> {
        self.times(&other.power(-1, budget)?, budget)
    }

    /// A sum, with the shared factors kept outside. `simplify` is applied to what had to be expanded.
    pub fn sum(
        terms: &[&Self],
        simplify: impl Fn(Polynomial) -> Work<Polynomial>,
        budget: &Budget,
    ) -> Work<Self> {
        let terms: Vec<&Self> = terms.iter().copied().filter(|term| !term.is_zero()).collect();
        let mut shared = Self::one();
        for (index, term) in terms.iter().enumerate() {
            budget.spend(term.size() + shared.factors.len())?;
            for (factor, power) in &mut shared.factors {
                *power = term.factors.get(factor).map_or(0, |own| *own).min(*power);
            }
            for (factor, power) in term.factors.iter().filter(|(_, power)| index == 0 || **power < 0) {
                shared.factors.entry(factor.clone()).or_insert(*power);
            }
            shared.factors.retain(|_, power| *power != 0);
        }
        let mut all = Vec::new();
        for term in terms {
            let [above, _] = term.over(&shared, budget)?.expand(budget)?;
            all.extend_from_slice(above.terms());
        }
        Self::of(simplify(all.into_iter().collect())?)?.times(&shared, budget)
    }

    /// Such as `2*x/(1 + y)`.
    pub fn text(&self, names: &[String]) -> String {
        let [above, below] = [true, false].map(|above| self.side(above).unwrap_or_default());
        let text = match (above.is_one(), self.scale.is_one()) {
            (true, _) => self.scale.to_string(),
            (false, true) if below.is_one() => above.text(names),
            (false, true) => above.factor_text(names),
            (false, false) => format!("{}*{}", self.scale, above.factor_text(names)),
        };
        if below.is_one() { text } else { format!("{text}/({})", below.text(names)) }
    }
}

fn within_limit(power: i64) -> Work<i64> {
    if power.unsigned_abs() <= Product::HIGHEST_POWER { Ok(power) } else { Err(Exhausted) }
}
