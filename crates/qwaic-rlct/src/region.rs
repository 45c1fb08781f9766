//! The set of points at which an ideal is examined, and the measure there.

use crate::algebra::{Interval, Monomial, Polynomial, Rational};
use crate::budget::{Budget, Work};
use crate::zeros;

/// What a variable stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A coordinate that is zero at the points.
    Zero,
    /// A coordinate that takes every real value.
    Real,
    /// A coordinate that takes every real value but zero.
    NonZero,
    /// One real number, such as cos(1).
    Constant(Interval),
    /// An analytic function of all coordinates, of which nothing is known but that it is zero at the points.
    Remainder,
}

/// The points whose coordinates fit their kinds, and at which no unit vanishes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Region {
    pub kinds: Vec<Kind>,
    /// h + 1 for each variable, where the measure is |x^h| dx.
    pub weights: Vec<Rational>,
    /// Polynomials that are not zero at the points, without the variables that are.
    pub units: Vec<Polynomial>,
}

impl Region {
    /// Adds a variable, and returns its number.
    pub fn add(&mut self, kind: Kind) -> usize {
        self.kinds.push(kind);
        self.weights.push(Rational::ONE);
        self.kinds.len() - 1
    }

    pub fn width(&self) -> usize {
        self.kinds.len()
    }

    pub fn set(&mut self, variable: usize, kind: Kind) {
        self.kinds[variable] = kind;
        if kind == Kind::NonZero {
            self.weights[variable] = Rational::ONE;
        }
    }

    /// The same constants, with every coordinate free and not zero.
    pub fn torus(&self) -> Self {
        let mut torus = Self { units: Vec::new(), ..self.clone() };
        (0..self.width()).filter(|&k| self.is_coordinate(k)).for_each(|k| torus.set(k, Kind::NonZero));
        torus
    }

    pub fn is_coordinate(&self, variable: usize) -> bool {
        self.may_vanish(variable) || self.kinds[variable] == Kind::NonZero
    }

    /// Whether a variable is a coordinate that is zero at some of the points.
    pub fn may_vanish(&self, variable: usize) -> bool {
        matches!(self.kinds[variable], Kind::Zero | Kind::Real)
    }

    pub fn is_zero(&self, variable: usize) -> bool {
        self.kinds[variable] == Kind::Zero
    }

    pub fn varies(&self, variable: usize) -> bool {
        matches!(self.kinds[variable], Kind::Real | Kind::NonZero)
    }

    pub fn is_constant(&self, variable: usize) -> bool {
        matches!(self.kinds[variable], Kind::Constant(_))
    }

    pub fn is_remainder(&self, variable: usize) -> bool {
        self.kinds[variable] == Kind::Remainder
    }

    /// Whether a coordinate carries no weight, so that it can be shifted.
    pub fn is_movable(&self, variable: usize) -> bool {
        self.is_coordinate(variable) && self.weights[variable].is_one()
    }

    pub fn constrains(&self, variable: usize) -> bool {
        self.units.iter().any(|unit| unit.contains(variable))
    }

    /// Whether a polynomial has coordinates only.
    pub fn is_rational(&self, polynomial: &Polynomial) -> bool {
        polynomial.monomials().flat_map(Monomial::variables).all(|k| self.is_coordinate(k))
    }

    /// Whether there surely are points. A unit with irrational coefficients might be zero in disguise.
    pub fn has_points(&self) -> bool {
        self.units.iter().all(|unit| self.is_rational(unit))
    }

    /// A polynomial as it is at the points.
    pub fn restrict(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.filter(|term| !term.variables().any(|k| self.is_zero(k) || self.is_remainder(k)))
    }

    /// Encloses a polynomial in the constants. Other variables count as zero.
    pub fn enclose(&self, polynomial: &Polynomial) -> Interval {
        let term = |(monomial, coefficient): &(Monomial, Rational)| {
            monomial.powers().try_fold(Interval::from(coefficient), |so_far, (k, exponent)| {
                match self.kinds[k] {
                    Kind::Constant(value) => Some(so_far * value.power(exponent)),
                    _ => None,
                }
            })
        };
        polynomial.terms().iter().filter_map(term).fold(Interval::ZERO, |sum, term| sum + term)
    }

    /// Whether a polynomial in the constants is positive, if it is proved not to be zero.
    pub fn sign(&self, number: &Polynomial) -> Option<bool> {
        match number.as_constant() {
            Some(exact) => (!exact.is_zero()).then(|| exact > Rational::ZERO),
            None => self.enclose(number).sign(),
        }
    }

    /// What is left of a polynomial at the points, once the known units are divided out.
    pub fn doubtful_part(&self, polynomial: &Polynomial, budget: &Budget) -> Work<Polynomial> {
        budget.spend(1 + polynomial.len() / 4)?;
        let mut rest = self.restrict(polynomial);
        for unit in &self.units {
            while rest.len() > 1
                && unit.len() > 1
                && let Some(quotient) = rest.over(unit, budget)?
            {
                rest = quotient;
            }
        }
        Ok(rest)
    }

    /// Whether a polynomial is proved to vanish at none of the points.
    pub fn is_unit(&self, polynomial: &Polynomial, budget: &Budget) -> Work<bool> {
        let rest = self.doubtful_part(polynomial, budget)?;
        Ok(!rest.is_zero() && zeros::never_vanishes(&rest, self, budget))
    }
}
