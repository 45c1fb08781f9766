//! An ideal over a region, and the rewritings that keep the size of its largest generator.

use crate::algebra::{Monomial, Polynomial, Product, Rational, is_positive};
use crate::budget::{Budget, Work};
use crate::region::{Kind, Region};

/// Its pair is the least, over the points of the region, of the local pair of max |generator|.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Node {
    pub generators: Vec<Product>,
    pub region: Region,
}

impl Node {
    pub fn size(&self) -> usize {
        self.generators.iter().map(Product::size).sum::<usize>() + self.region.width() / 4 + 1
    }

    /// The distinct factors of all generators.
    pub fn bases(&self) -> Vec<&Polynomial> {
        let mut bases: Vec<&Polynomial> = self.generators.iter().flat_map(Product::bases).collect();
        bases.sort_by_key(|&base| (base.len(), base));
        bases.dedup();
        bases
    }

    /// The distinct brackets, the shortest first.
    pub fn brackets(&self) -> Vec<&Polynomial> {
        self.bases().into_iter().filter(|base| base.len() > 1).collect()
    }

    /// The variables that occur in a generator.
    pub fn variables(&self) -> Vec<usize> {
        let mut occurs = vec![false; self.region.width()];
        let terms = self.generators.iter().flat_map(Product::bases).flat_map(Polynomial::monomials);
        terms.flat_map(Monomial::variables).for_each(|k| occurs[k] = true);
        (0..occurs.len()).filter(|&k| occurs[k]).collect()
    }

    pub fn has_remainder(&self) -> bool {
        self.variables().into_iter().any(|k| self.region.is_remainder(k))
    }

    /// Whether the generators are examined at the origin alone.
    pub fn is_local(&self) -> bool {
        !self.variables().into_iter().any(|k| self.region.varies(k))
    }

    /// Whether a generator is a product of coordinates.
    pub fn is_monomial(&self, generator: &Product) -> bool {
        generator.bases().all(|base| base.as_variable().is_some_and(|k| self.region.is_coordinate(k)))
    }

    /// Whether a generator is this one factor.
    pub fn has_generator(&self, base: &Polynomial) -> bool {
        self.generators.iter().any(|generator| matches!(generator.factors(), [(own, 1)] if own == base))
    }

    pub fn with(&self, generators: Vec<Product>) -> Self {
        Self { generators, region: self.region.clone() }
    }

    pub fn map(&self, mut map: impl FnMut(&Polynomial) -> Work<Polynomial>) -> Work<Self> {
        Ok(self.with(self.generators.iter().map(|generator| generator.map(&mut map)).collect::<Work<_>>()?))
    }

    /// Applies a substitution to the generators and to the units of the region.
    pub fn rewrite(&self, mut map: impl FnMut(&Polynomial) -> Work<Polynomial>) -> Work<Self> {
        let mut node = self.map(&mut map)?;
        node.region.units = self.region.units.iter().map(map).collect::<Work<_>>()?;
        Ok(node)
    }

    /// An equivalent node without unit factors, idle terms or idle generators.
    ///
    /// Where there is no zero, the one generator is 1. The zero ideal has none.
    pub fn tidied(mut self, budget: &Budget) -> Work<Self> {
        if !self.tidy_units()? {
            return Ok(self.with(vec![Product::default()]));
        }
        loop {
            budget.spend(2 * self.size())?;
            self.strip_units(budget)?;
            if self.generators.iter().any(Product::is_one) {
                return Ok(self.with(vec![Product::default()]));
            }
            self.drop_multiples(budget)?;
            if !(self.split_squares()? || self.drop_idle_terms(budget)? || self.cancel_terms(budget)?) {
                break;
            }
        }
        // Variables that are gone must not tell equal nodes apart.
        let used = self.variables();
        if !self.has_remainder() {
            for k in (0..self.region.width()).filter(|k| !used.contains(k)) {
                if self.region.is_coordinate(k) && !self.region.constrains(k) {
                    (self.region.kinds[k], self.region.weights[k]) = (Kind::Zero, Rational::ONE);
                }
            }
        }
        Ok(self)
    }

    /// Restricts and factors the units. Returns whether the region may still have points.
    fn tidy_units(&mut self) -> Work<bool> {
        let restricted = self.region.units.iter().map(|unit| (self.region.restrict(unit), 1));
        let all = Product::new(restricted)?;
        for k in all.monomial().variables() {
            if self.region.is_coordinate(k) {
                self.region.set(k, Kind::NonZero);
            }
        }
        self.region.units = all.brackets().map(|(unit, _)| unit.clone()).collect();
        Ok(!all.is_zero())
    }

    fn strip_units(&mut self, budget: &Budget) -> Work<()> {
        self.generators.retain(|generator| !generator.is_zero());
        let mut units = Vec::new();
        for base in self.bases() {
            if self.region.is_unit(base, budget)? {
                units.push(base.clone());
            }
        }
        if !units.is_empty() {
            let kept = |factor: &Polynomial, power| if units.contains(factor) { 0 } else { power };
            self.generators = self.generators.iter().map(|generator| generator.lowered(kept)).collect();
        }
        Ok(())
    }

    fn drop_multiples(&mut self, budget: &Budget) -> Work<()> {
        budget.spend(self.generators.len().pow(2) / 4)?;
        self.generators.sort();
        self.generators.dedup();
        let all = std::mem::take(&mut self.generators);
        let is_idle = |own: &Product| all.iter().any(|other| other.divides(own) && other != own);
        self.generators = all.iter().filter(|own| !is_idle(own)).cloned().collect();
        Ok(())
    }

    /// A sum of squares of monomials is as large as the largest of them.
    fn split_squares(&mut self) -> Work<bool> {
        let is_square =
            |(monomial, number): &(Monomial, Rational)| monomial.is_square() && is_positive(number);
        for (index, generator) in self.generators.iter().enumerate() {
            if let [(sum, power)] = generator.brackets().collect::<Vec<_>>()[..]
                && sum.terms().iter().all(is_square)
                && self.region.is_rational(sum)
            {
                let part = |term: &Monomial| {
                    Product::new([(generator.monomial().into(), 1), (term.clone().into(), *power)])
                };
                let parts = sum.monomials().map(part).collect::<Work<Vec<_>>>()?;
                self.generators.splice(index..=index, parts);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes the terms that a monomial generator already outweighs.
    fn drop_idle_terms(&mut self, budget: &Budget) -> Work<bool> {
        let monomials = self.generators.iter().filter(|generator| self.is_monomial(generator));
        let monomials: Vec<Monomial> = monomials.map(Product::monomial).collect();
        if monomials.is_empty() {
            return Ok(false);
        }
        let mut changed = false;
        for generator in self.generators.iter_mut().filter(|generator| generator.brackets().next().is_some())
        {
            budget.spend(generator.size() * (1 + monomials.len() / 8))?;
            let outer = generator.monomial();
            let needed: Vec<Monomial> = monomials.iter().map(|monomial| monomial.without(&outer)).collect();
            let pruned = generator.factors().iter().map(|(factor, power)| {
                let is_idle = |term: &Monomial| {
                    needed
                        .iter()
                        .any(|need| need.powers().all(|(k, exponent)| term.exponent(k) * power >= exponent))
                };
                (factor.filter(|term| factor.len() == 1 || !is_idle(term)), *power)
            });
            let pruned = Product::new(pruned)?;
            changed |= pruned != *generator;
            *generator = pruned;
        }
        Ok(changed)
    }

    /// Subtracts a multiple of one generator from another where that leaves fewer terms.
    fn cancel_terms(&mut self, budget: &Budget) -> Work<bool> {
        let search = |budget: &Budget| {
            for (index, target) in self.generators.iter().enumerate() {
                for other in self.generators.iter().filter(|other| *other != target) {
                    if let Some(shorter) = shortened(target, other, budget)? {
                        return Ok(Some((index, shorter)));
                    }
                }
            }
            Ok(None)
        };
        let Some((index, shorter)) = budget.attempt(search) else { return Ok(false) };
        self.generators[index] = shorter;
        Ok(true)
    }
}

/// `target` less a multiple of `other`, if each has one bracket of its own and the difference is shorter.
fn shortened(target: &Product, other: &Product, budget: &Budget) -> Work<Option<Product>> {
    /// Anchors are tried at each end of the other bracket only, to keep the cost near a product's.
    const ANCHORS: usize = 2;
    budget.spend(1)?;
    let own_bracket = |own: &'_ Product, rest: &Product| {
        let mut apart = own.brackets().filter(|(factor, power)| rest.power_of(factor) < *power);
        apart
            .next()
            .filter(|(_, power)| *power == 1 && apart.next().is_none())
            .map(|(factor, _)| factor.clone())
    };
    let (Some(long), Some(tool)) = (own_bracket(target, other), own_bracket(other, target)) else {
        return Ok(None);
    };
    let tool = tool.times_term(&other.monomial().without(&target.monomial()), &Rational::ONE);
    let anchors =
        tool.terms().iter().take(ANCHORS).chain(tool.terms().iter().skip(ANCHORS).rev().take(ANCHORS));
    for (anchor, scale) in anchors.filter(|_| tool.len() < 2 * long.len()) {
        budget.spend(1 + long.len() / 4)?;
        for (step, factor) in
            long.terms().iter().filter_map(|(term, own)| Some((term.over(anchor)?, own / scale)))
        {
            budget.spend(2 * tool.size())?;
            let gain = |(term, number): &(Monomial, Rational)| match long.coefficient(&term.times(&step)) {
                Some(own) => isize::from(*own == number * &factor),
                None => -1,
            };
            if tool.terms().iter().map(gain).sum::<isize>() > 0 {
                let shorter = long.minus(&tool.times_term(&step, &factor));
                return target
                    .map(|own| Ok(if *own == long { shorter.clone() } else { own.clone() }))
                    .map(Some);
            }
        }
    }
    Ok(None)
}
