//! Generators whose largest is as large as an expression, found before anything is expanded.

use super::expand::{Expander, Expansion, Obstacle};
use super::{Function, Id, Operation};
use crate::algebra::{Polynomial, Product, Rational};
use crate::budget::Budget;

/// Recursion stops here, and what lies deeper is expanded as it stands.
const DEEPEST: usize = 24;

impl Expander<'_> {
    /// Generators whose largest is within constant factors of the largest of some expressions.
    pub fn generators(&mut self, roots: &[Id], budget: &Budget) -> Expansion<Vec<Product>> {
        self.settled(|this| this.of_each(roots, 0, budget))
    }

    fn of_each(&mut self, ids: &[Id], depth: usize, budget: &Budget) -> Expansion<Vec<Product>> {
        let lists = ids.iter().map(|&id| self.magnitude(id, depth, budget));
        Ok(lists.collect::<Expansion<Vec<_>>>()?.concat())
    }

    fn magnitude(&mut self, id: Id, depth: usize, budget: &Budget) -> Expansion<Vec<Product>> {
        budget.spend(1)?;
        let by_parts = if depth < DEEPEST { self.by_parts(id, depth + 1, budget) } else { Ok(None) };
        match by_parts {
            Ok(Some(generators)) => Ok(generators),
            Ok(None) | Err(Obstacle::NotAnalytic) => {
                let value = self.value(id, budget)?;
                self.check_denominator(&value)?;
                Ok(vec![if value.is_zero() { Product::of(Polynomial::ZERO)? } else { value.side(true)? }])
            }
            Err(other) => Err(other),
        }
    }

    fn by_parts(&mut self, id: Id, depth: usize, budget: &Budget) -> Expansion<Option<Vec<Product>>> {
        const MOST_GENERATORS: usize = 256;
        Ok(Some(match self.graph.operation(id) {
            Operation::Call(Function::Abs, inner) => self.magnitude(*inner, depth, budget)?,
            Operation::Power(base, exponent @ 1..) => {
                let powers =
                    self.magnitude(*base, depth, budget)?.into_iter().map(|own| own.power(*exponent as u64));
                powers.collect::<Result<_, _>>()?
            }
            Operation::Sum(terms) if self.plain_sign(id, depth, budget).is_some() => {
                self.of_each(terms, depth, budget)?
            }
            Operation::Product(factors) => {
                let mut products = vec![Product::default()];
                for &factor in factors {
                    let own = self.magnitude(factor, depth, budget)?;
                    if products.len() * own.len() > MOST_GENERATORS.max(own.len()) {
                        return Ok(None);
                    }
                    budget.spend(own.len() * products.iter().map(Product::size).sum::<usize>())?;
                    let crossed =
                        products.iter().flat_map(|product| own.iter().map(|next| product.times(next)));
                    products = crossed.collect::<Result<_, _>>()?;
                }
                products
            }
            _ => return Ok(None),
        }))
    }

    /// Whether an expression is never negative, or never positive, if its form shows that.
    fn plain_sign(&self, id: Id, depth: usize, budget: &Budget) -> Option<bool> {
        budget.spend(1).ok().filter(|()| depth < 2 * DEEPEST)?;
        let sign = |operand: &Id| self.plain_sign(*operand, depth + 1, budget);
        match self.graph.operation(id) {
            Operation::Number(number) => Some(*number >= Rational::ZERO),
            Operation::Pi | Operation::Call(Function::Abs | Function::Exp | Function::Root(_), _) => {
                Some(true)
            }
            Operation::Power(_, exponent) if exponent % 2 == 0 => Some(true),
            Operation::Power(base, _) => sign(base),
            Operation::Product(factors) => {
                factors.iter().try_fold(true, |so_far, factor| Some(so_far == sign(factor)?))
            }
            Operation::Sum(terms) => {
                sign(&terms[0]).filter(|&first| terms[1..].iter().all(|term| sign(term) == Some(first)))
            }
            _ => None,
        }
    }
}
