//! Functions of an expression, as rational functions of atoms that vanish at the point.

use super::atoms::{Atom, Shape};
use super::expand::{Expander, Expansion, Obstacle, Splitting};
use super::{Fraction, Function};
use crate::algebra::{Polynomial, Rational, content};
use crate::budget::Budget;
use crate::region::Kind;

/// The highest multiple of an atom's argument that is written in that atom.
const HIGHEST_MULTIPLE: i64 = 24;

impl Expander<'_> {
    pub(super) fn call(&mut self, function: Function, argument: &Fraction, budget: &Budget) -> Expansion {
        let centre = self.at_point(argument, budget)?;
        let offset = self.sum(&[argument, &centre.negated()], budget)?;
        let one = Fraction::one();
        match (function, self.sign(&centre)) {
            (Function::Sin | Function::Cos, _) => {
                let mut turn = self.turn_by_constant(&centre, budget)?;
                for (atom, multiple) in self.multiples(Shape::HalfTangent, &offset, budget)? {
                    let step = self.turn_by_atom(&atom, multiple > 0, budget)?;
                    for _ in 0..multiple.abs() {
                        turn = self.compose(&turn, &step, budget)?;
                    }
                }
                Ok(turn[usize::from(function == Function::Sin)].clone())
            }
            (Function::Exp, _) => {
                let mut value = self.monotonic_constant(function, &centre);
                for (atom, multiple) in self.multiples(Shape::ExpLessOne, &offset, budget)? {
                    value =
                        value.times(&self.sum(&[&one, &atom], budget)?.power(multiple, budget)?, budget)?;
                }
                Ok(value)
            }
            (Function::Atan, _) => {
                let below = self.sum(&[&one, &argument.times(&centre, budget)?], budget)?;
                let parts = [
                    self.monotonic_constant(function, &centre),
                    self.atom(Shape::Atan, offset.over(&below, budget)?),
                ];
                self.sum(&parts.each_ref(), budget)
            }
            (Function::Ln, Some(true)) => {
                let parts = [
                    self.monotonic_constant(function, &centre),
                    self.atom(Shape::LnOfOnePlus, offset.over(&centre, budget)?),
                ];
                self.sum(&parts.each_ref(), budget)
            }
            (Function::Root(degree), Some(true)) => {
                let atom = self.atom(Shape::RootLessOne(degree), offset.over(&centre, budget)?);
                Ok(self
                    .root_of_constant(degree, &centre, budget)?
                    .times(&self.sum(&[&one, &atom], budget)?, budget)?)
            }
            (Function::Abs, Some(positive)) => {
                Ok(if positive { argument.clone() } else { argument.negated() })
            }
            (Function::Abs | Function::Root(_), _) if argument.is_zero() => Ok(Fraction::default()),
            (Function::CoshRoot | Function::SinhcRoot, _) => {
                self.of_root(function, argument, &centre, budget)
            }
            (Function::Ln | Function::Root(_) | Function::Abs, _) => Err(Obstacle::NotAnalytic),
        }
    }

    /// Both functions are even in the root, so either sign of it serves.
    fn of_root(
        &mut self,
        function: Function,
        square: &Fraction,
        centre: &Fraction,
        budget: &Budget,
    ) -> Expansion {
        let (is_positive, root) = if square.is_zero() {
            return Ok(Fraction::one());
        } else if square.factors.values().all(|power| power % 2 == 0) {
            let is_positive = square.scale > Rational::ZERO;
            let size = Fraction::from(if is_positive { square.scale.clone() } else { -&square.scale });
            let factors = square.factors.iter().map(|(factor, power)| (factor.clone(), power / 2)).collect();
            (
                is_positive,
                self.root_of_constant(2, &size, budget)?
                    .times(&Fraction { scale: Rational::ONE, factors }, budget)?,
            )
        } else if centre.is_zero() {
            let atom = self.atom(Shape::OfRootLessOne(function), square.clone());
            return self.sum(&[&Fraction::one(), &atom], budget);
        } else {
            let is_positive = self.sign(centre).ok_or(Obstacle::NotAnalytic)?;
            (
                is_positive,
                self.call(
                    Function::Root(2),
                    &if is_positive { square.clone() } else { square.negated() },
                    budget,
                )?,
            )
        };
        let is_even = function == Function::CoshRoot;
        let value = if is_positive {
            let rising = self.call(Function::Exp, &root, budget)?;
            let falling = rising.power(-1, budget)?;
            self.sum(&[&rising, &if is_even { falling } else { falling.negated() }], budget)?
                .scaled(&(Rational::ONE / Rational::from(2)))
        } else {
            self.call(if is_even { Function::Cos } else { Function::Sin }, &root, budget)?
        };
        Ok(if is_even { value } else { value.over(&root, budget)? })
    }

    fn atom(&mut self, shape: Shape, argument: Fraction) -> Fraction {
        if argument.is_zero() {
            return argument;
        }
        let known = self
            .atoms
            .iter()
            .find(|atom| atom.shape == shape && atom.argument == argument)
            .map(|atom| atom.variable);
        Fraction::variable(known.unwrap_or_else(|| {
            let variable = self.add_variable(Kind::Zero, format!("w{}", self.atoms.len() + 1));
            self.atoms.push(Atom { variable, shape, argument });
            variable
        }))
    }

    /// Atoms, each with a whole multiple of its argument, such that the multiples add up to `offset`.
    fn multiples(
        &mut self,
        shape: Shape,
        offset: &Fraction,
        budget: &Budget,
    ) -> Expansion<Vec<(Fraction, i64)>> {
        let mut pieces = vec![offset.clone()];
        if self.splitting == Splitting::ByTerm && offset.side(false)?.is_one() {
            let term = |(monomial, number): &(_, Rational)| {
                Fraction::of(Polynomial::term(Clone::clone(monomial), number.clone()))
            };
            pieces = offset.expand(budget)?[0].terms().iter().map(term).collect::<Result<_, _>>()?;
        }
        pieces.retain(|piece| !piece.is_zero());
        Ok(pieces.into_iter().map(|piece| self.multiple(shape, piece)).collect())
    }

    fn multiple(&mut self, shape: Shape, piece: Fraction) -> (Fraction, i64) {
        for atom in
            self.atoms.iter_mut().filter(|atom| atom.shape == shape && atom.argument.factors == piece.factors)
        {
            let unit = content([&atom.argument.scale, &piece.scale]);
            let multiple = |scale: &Rational| {
                i64::try_from((scale / &unit).numerator()).ok().filter(|own| own.abs() <= HIGHEST_MULTIPLE)
            };
            if let (Some(old), Some(new)) = (multiple(&atom.argument.scale), multiple(&piece.scale)) {
                self.is_stale |= old != 1;
                atom.argument.scale = unit;
                return (Fraction::variable(atom.variable), new);
            }
        }
        let sign = if piece.scale > Rational::ZERO { 1 } else { -1 };
        (self.atom(shape, piece.scaled(&sign.into())), sign)
    }

    /// The cosine and the sine of the angle, or of minus the angle, whose half has this tangent.
    fn turn_by_atom(&self, tangent: &Fraction, forwards: bool, budget: &Budget) -> Expansion<[Fraction; 2]> {
        let (one, square) = (Fraction::one(), tangent.power(2, budget)?);
        let below = self.sum(&[&one, &square], budget)?;
        let sin = tangent.scaled(&if forwards { 2 } else { -2 }.into()).over(&below, budget)?;
        Ok([self.sum(&[&one, &square.negated()], budget)?.over(&below, budget)?, sin])
    }

    fn compose(
        &self,
        [a, b]: &[Fraction; 2],
        [c, d]: &[Fraction; 2],
        budget: &Budget,
    ) -> Expansion<[Fraction; 2]> {
        Ok([
            self.sum(&[&a.times(c, budget)?, &b.times(d, budget)?.negated()], budget)?,
            self.sum(&[&a.times(d, budget)?, &b.times(c, budget)?], budget)?,
        ])
    }
}
