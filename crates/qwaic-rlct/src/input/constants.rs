//! Irrational constants: symbols with enclosures, and the few relations that keep them tidy.
//!
//! A relation that is missed does no harm. A coefficient then stays undecided, and bounds widen.

use std::f64::consts::PI;

use dashu_int::UBig;
use dashu_int::ops::{NthRoot, UnsignedAbs};

use super::expand::{Expander, Expansion, Obstacle};
use super::{Fraction, Function};
use crate::algebra::{Interval, Monomial, Polynomial, Rational};
use crate::budget::{Budget, Work};
use crate::region::Kind;

#[derive(Debug, Clone)]
pub struct Constant {
    variable: usize,
    /// The function and its argument. Pi has none.
    meaning: Option<(Function, Fraction)>,
    /// A power of it that is a polynomial in earlier constants.
    relation: Option<(u64, Polynomial)>,
}

impl Expander<'_> {
    fn symbol(
        &mut self,
        meaning: Option<(Function, Fraction)>,
        relation: Option<(u64, Polynomial)>,
    ) -> Fraction {
        if let Some(known) = self.constants.iter().find(|known| known.meaning == meaning) {
            return Fraction::variable(known.variable);
        }
        let (name, value) = match &meaning {
            None => ("pi".into(), Interval::around(PI)),
            Some((function, argument)) => {
                let (text, at) = (argument.text(&self.names), |x| function.at(x));
                match function {
                    Function::Root(2) => (format!("sqrt({text})"), self.enclose(argument).root(2)),
                    Function::Root(degree) => {
                        (format!("(({text})^(1/{degree}))"), self.enclose(argument).root(*degree))
                    }
                    Function::Sin => (format!("sin({text})"), self.enclose(argument).wave(at)),
                    Function::Cos => (format!("cos({text})"), self.enclose(argument).wave(at)),
                    _ => (
                        format!("{}({text})", format!("{function:?}").to_lowercase()),
                        self.enclose(argument).monotonic(at),
                    ),
                }
            }
        };
        let variable = self.add_variable(Kind::Constant(value), name);
        self.constants.push(Constant { variable, meaning, relation });
        Fraction::variable(variable)
    }

    pub(super) fn pi(&mut self) -> Fraction {
        self.symbol(None, None)
    }

    /// Lowers the powers of constants by their relations.
    pub(super) fn simplified(&self, mut polynomial: Polynomial, budget: &Budget) -> Work<Polynomial> {
        for Constant { variable, relation, .. } in self.constants.iter().rev() {
            let Some((degree, value)) =
                relation.as_ref().filter(|own| polynomial.degree_in(*variable) >= own.0)
            else {
                continue;
            };
            let mut terms = Vec::new();
            for (power, coefficient) in polynomial.collect_by(|k| k == *variable) {
                let left = Monomial::power_of(*variable, power.degree() % degree);
                let lowered = value.power(power.degree() / degree, budget)?.times_term(&left, &Rational::ONE);
                terms.extend_from_slice(lowered.times(&coefficient, budget)?.terms());
            }
            polynomial = terms.into_iter().collect();
        }
        Ok(polynomial)
    }

    /// The exponential, the logarithm or the inverse tangent of a constant in its domain.
    pub(super) fn monotonic_constant(&mut self, function: Function, argument: &Fraction) -> Fraction {
        let undone = self.constants.iter().find(|known| *argument == Fraction::variable(known.variable));
        match (function, undone.and_then(|known| known.meaning.as_ref())) {
            (Function::Exp, Some((Function::Ln, inner))) | (Function::Ln, Some((Function::Exp, inner))) => {
                inner.clone()
            }
            (Function::Exp, _) if argument.is_zero() => Fraction::one(),
            (Function::Atan, _) if argument.is_zero() => Fraction::default(),
            (Function::Atan, _) if *argument == Fraction::one() => {
                self.pi().scaled(&(Rational::ONE / Rational::from(4)))
            }
            (Function::Ln, _) if *argument == Fraction::one() => Fraction::default(),
            // exp(-c) is 1 / exp(c), so that the two cancel.
            (Function::Exp, _) if argument.scale < Rational::ZERO => {
                let mut inverse = self.symbol(Some((function, argument.negated())), None);
                inverse.factors.values_mut().for_each(|power| *power = -1);
                inverse
            }
            _ => self.symbol(Some((function, argument.clone())), None),
        }
    }

    /// The root of a positive constant. That of a rational number is taken prime by prime.
    pub(super) fn root_of_constant(
        &mut self,
        degree: u32,
        argument: &Fraction,
        budget: &Budget,
    ) -> Expansion {
        const SMALL_PRIMES: [u8; 8] = [2, 3, 5, 7, 11, 13, 17, 19];
        let function = Function::Root(degree);
        let Some(number) = argument.as_rational() else {
            let [above, below] = argument.expand(budget)?;
            let relation = (below == Polynomial::one()).then_some((degree.into(), above));
            return Ok(self.symbol(Some((function, argument.clone())), relation));
        };
        let mut root = Fraction::one();
        for (mut whole, side) in [(number.numerator().unsigned_abs(), 1), (number.denominator().clone(), -1)]
        {
            let mut pieces: Vec<(UBig, i64)> = Vec::new();
            for prime in SMALL_PRIMES.map(UBig::from) {
                pieces.extend(
                    whole.remove(&prime).filter(|&count| count > 0).map(|count| (prime, count as i64)),
                );
            }
            // A root of high degree of a small number is below 2.
            let exact = Some(degree)
                .filter(|&degree| degree <= 64)
                .map(|degree| NthRoot::nth_root(&whole, degree as usize));
            pieces.push(
                exact
                    .filter(|exact| exact.pow(degree as usize) == whole)
                    .map_or((whole, 1), |exact| (exact, degree.into())),
            );
            for (base, count) in pieces.into_iter().filter(|(base, _)| !base.is_one()) {
                let (base, count) = (Rational::from(base), side * count);
                let (times, left) = (count.div_euclid(degree.into()), count.rem_euclid(degree.into()));
                root = root.scaled(&base.pow(times as isize));
                if left > 0 {
                    let symbol = self
                        .symbol(Some((function, base.clone().into())), Some((degree.into(), base.into())));
                    root = root.times(&symbol.power(left, budget)?, budget)?;
                }
            }
        }
        Ok(root)
    }

    /// The cosine and the sine of a constant.
    pub(super) fn turn_by_constant(&mut self, angle: &Fraction, budget: &Budget) -> Expansion<[Fraction; 2]> {
        if angle.is_zero() {
            return Ok([Fraction::one(), Fraction::default()]);
        }
        if angle.scale < Rational::ZERO {
            let [cos, sin] = self.turn_by_constant(&angle.negated(), budget)?;
            return Ok([cos, sin.negated()]);
        }
        let pi = self.pi();
        if angle.factors == pi.factors {
            let part = |denominator: u8| Rational::ONE / Rational::from(denominator);
            let turns = &angle.scale - Rational::from((&angle.scale / Rational::from(2)).floor() * 2);
            if turns >= part(2) || turns != angle.scale {
                let quarter = turns >= part(2);
                let [cos, sin] = self
                    .turn_by_constant(&pi.scaled(&if quarter { turns - part(2) } else { turns }), budget)?;
                return Ok(if quarter { [sin.negated(), cos] } else { [cos, sin] });
            }
            if turns > part(4) {
                let [cos, sin] = self.turn_by_constant(&pi.scaled(&(part(2) - turns)), budget)?;
                return Ok([sin, cos]);
            }
            for (denominator, squares) in [(4, [2, 2]), (6, [3, 1])] {
                if turns == part(denominator) {
                    let [cos, sin] = squares.map(|square| {
                        self.root_of_constant(2, &(part(4) * Rational::from(square)).into(), budget)
                    });
                    return Ok([cos?, sin?]);
                }
            }
        }
        let cos = self.symbol(Some((Function::Cos, angle.clone())), None);
        let [square, _] = cos.power(2, budget).map_err(Obstacle::from)?.expand(budget)?;
        Ok([
            cos,
            self.symbol(Some((Function::Sin, angle.clone())), Some((2, Polynomial::one().minus(&square)))),
        ])
    }
}
