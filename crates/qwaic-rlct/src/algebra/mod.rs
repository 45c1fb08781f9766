//! Exact algebra over the rationals. Nothing here knows of thresholds.

mod divisor;
mod interval;
mod matrix;
mod monomial;
mod polynomial;
mod product;
mod simplex;
mod univariate;

use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig as Rational;
pub use divisor::{common_divisor, factors};
pub use interval::Interval;
pub use matrix::{Echelon, is_positive_definite};
pub use monomial::Monomial;
pub use polynomial::Polynomial;
pub use product::Product;
pub use simplex::Simplex;
pub use univariate::{Line, Univariate};

/// The nearest float.
pub fn to_float(number: &Rational) -> f64 {
    number.to_f64().value()
}

pub fn is_positive(number: &Rational) -> bool {
    *number.numerator() > IBig::ZERO
}

/// The machine words that a number fills, which set the cost of working with it.
pub fn words(number: &Rational) -> usize {
    1 + (number.numerator().bit_len() + number.denominator().bit_len()) / 64
}

/// The cost of one operation, with its reduction to lowest terms, on numbers of so many words.
pub fn cost(words: usize) -> usize {
    if words <= 1 { 1 } else { words.saturating_mul(3 + words / 16) }
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The positive number that divides these into coprime integers; 1 if all are zero.
pub fn content<'a>(numbers: impl IntoIterator<Item = &'a Rational>) -> Rational {
    let (mut above, mut below) = (UBig::ZERO, UBig::ONE);
    for number in numbers.into_iter().filter(|number| !number.is_zero()) {
        if !above.is_one() {
            above = above.gcd(number.numerator().unsigned_abs());
        }
        if !number.is_int() {
            below = &below / (&below).gcd(number.denominator()) * number.denominator();
        }
    }
    Rational::from_parts(above.max(UBig::ONE).into(), below)
}

/// The coprime integers in the same proportion, if they fit.
pub fn proportion(numbers: &[Rational]) -> Option<Vec<i64>> {
    let unit = content(numbers);
    numbers.iter().map(|number| i64::try_from((number / &unit).numerator()).ok()).collect()
}
