//! Proofs that polynomials have, or lack, real zeros. A test that returns false has proved nothing.
//!
//! The polynomials are already restricted to the region, whose units are ignored.

use crate::algebra::{Line, Monomial, Polynomial, Rational, is_positive, is_positive_definite};
use crate::budget::{Budget, Work};
use crate::region::{Kind, Region};

fn without_unit_monomial(polynomial: &Polynomial, region: &Region) -> Polynomial {
    let unit = polynomial.monomial_content().part(|k| region.kinds[k] == Kind::NonZero);
    polynomial.map_monomials(|term| term.without(&unit))
}

/// Whether a polynomial is proved to have no zero in the region.
pub fn never_vanishes(polynomial: &Polynomial, region: &Region, budget: &Budget) -> bool {
    let never_zero = |monomial: &Monomial| !monomial.variables().any(|k| region.may_vanish(k));
    if !polynomial.monomials().any(never_zero) {
        return false;
    }
    let polynomial = without_unit_monomial(polynomial, region);
    let terms = polynomial.collect_by(|k| !region.is_constant(k));
    let signs: Vec<Option<bool>> = terms.values().map(|number| region.sign(number)).collect();
    if terms.keys().all(Monomial::is_square) && signs.iter().all(|sign| sign.is_some() && *sign == signs[0]) {
        return true;
    }
    let by_algebra = |budget: &Budget| {
        Ok(Some(match Line::of(&polynomial, budget)? {
            // An end of the line never vanishes, so where a variable is zero that term is left alone.
            Some(line) => !line.along.has_real_root(budget)?,
            None => is_definite_form(&polynomial.primitive(), never_zero, budget)?,
        }))
    };
    region.is_rational(&polynomial) && budget.attempt(by_algebra) == Some(true)
}

/// Whether a polynomial is a positive definite quadratic form in monomials, one of which is never zero.
fn is_definite_form(
    polynomial: &Polynomial,
    never_zero: impl Fn(&Monomial) -> bool,
    budget: &Budget,
) -> Work<bool> {
    let is_diagonal =
        |(monomial, coefficient): &&(Monomial, Rational)| monomial.is_square() && is_positive(coefficient);
    let (squares, mixed): (Vec<_>, Vec<_>) = polynomial.terms().iter().partition(is_diagonal);
    let roots: Vec<Monomial> =
        squares.iter().map(|term| term.0.combine(&Monomial::ONE, |a, _| a / 2)).collect();
    budget.spend(roots.len() * polynomial.len())?;
    let mut form = vec![vec![Rational::ZERO; roots.len()]; roots.len()];
    squares.iter().enumerate().for_each(|(k, term)| form[k][k] = term.1.clone());
    for (monomial, coefficient) in mixed {
        let partner = |j: usize| Some((j, roots.binary_search(&monomial.over(&roots[j])?).ok()?));
        let pairs: Vec<(usize, usize)> = (0..roots.len()).filter_map(partner).collect();
        if pairs.is_empty() {
            return Ok(false);
        }
        pairs.iter().for_each(|&(j, k)| form[j][k] += coefficient / Rational::from(pairs.len()));
    }
    Ok(roots.iter().any(never_zero) && is_positive_definite(form, budget)?)
}

/// Whether polynomials are proved to have no common zero in the region.
///
/// Buchberger's algorithm lists members of their ideal until one of them never vanishes.
pub fn have_no_common_zero(polynomials: &[Polynomial], region: &Region, budget: &Budget) -> bool {
    const MOST_WORK: usize = 40_000;
    polynomials.iter().any(|polynomial| never_vanishes(polynomial, region, budget))
        || budget.share(MOST_WORK, |budget| ideal_holds_a_unit(polynomials, region, budget)) == Ok(true)
}

fn leading(polynomial: &Polynomial) -> Option<&(Monomial, Rational)> {
    polynomial.terms().iter().max_by_key(|(monomial, _)| monomial.degree())
}

fn ideal_holds_a_unit(polynomials: &[Polynomial], region: &Region, budget: &Budget) -> Work<bool> {
    let mut queue: Vec<Polynomial> =
        polynomials.iter().map(|given| without_unit_monomial(given, region)).collect();
    let mut basis: Vec<(Monomial, Polynomial)> = Vec::new();
    while let Some(next) = (0..queue.len()).min_by_key(|&k| (queue[k].degree(), queue[k].len())) {
        budget.spend(queue.len())?;
        let member = reduced(queue.swap_remove(next), &basis, region, budget)?;
        let Some((lead, scale)) = leading(&member) else { continue };
        if never_vanishes(&member, region, budget) {
            return Ok(true);
        }
        let monic = member.scaled(&(Rational::ONE / scale));
        for (other_lead, other) in basis.iter().filter(|(other, _)| lead.without(other) != *lead) {
            budget.spend(2 * (monic.size() + other.size()))?;
            let own = monic.times_term(&other_lead.without(lead), &Rational::ONE);
            queue.push(own.plus(&other.times_term(&lead.without(other_lead), &Rational::NEG_ONE)));
        }
        basis.push((lead.clone(), monic));
    }
    Ok(false)
}

fn reduced(
    mut member: Polynomial,
    basis: &[(Monomial, Polynomial)],
    region: &Region,
    budget: &Budget,
) -> Work<Polynomial> {
    loop {
        member = without_unit_monomial(&member, region);
        let step = member.terms().iter().rev().find_map(|(monomial, coefficient)| {
            basis
                .iter()
                .find_map(|(lead, other)| Some(other.times_term(&monomial.over(lead)?, &-coefficient)))
        });
        let Some(step) = step else { return Ok(member) };
        budget.spend(2 * (member.size() + step.size()))?;
        member = member.plus(&step);
    }
}

/// Terms of known sign that outweigh the rest somewhere in every orthant: near the origin, or also far off.
fn signed_vertices(polynomial: &Polynomial, region: &Region, also_far: bool) -> Vec<(Monomial, bool)> {
    let terms = polynomial.collect_by(|k| region.is_coordinate(k));
    let extremes = |k: usize| {
        let by_exponent = |term: &(&Monomial, &Polynomial)| term.0.exponent(k);
        [terms.iter().min_by_key(by_exponent), terms.iter().max_by_key(by_exponent).filter(|_| also_far)]
    };
    let vertices = (0..polynomial.width()).flat_map(extremes).flatten();
    vertices.filter_map(|(monomial, number)| Some((monomial.clone(), region.sign(number)?))).collect()
}

/// Whether two of the terms have opposite signs in some orthant.
fn disagree(terms: &[(Monomial, bool)]) -> bool {
    terms.windows(2).any(|pair| pair[0].1 != pair[1].1 || !pair[0].0.times(&pair[1].0).is_square())
}

/// Whether a polynomial is proved to take both signs in one orthant, however near the origin.
pub fn changes_sign_at_origin(polynomial: &Polynomial, region: &Region) -> bool {
    disagree(&signed_vertices(polynomial, region, false))
}

/// Whether a polynomial is proved to vanish at a point where no coordinate is zero.
pub fn vanishes_on_torus(polynomial: &Polynomial, region: &Region, budget: &Budget) -> bool {
    let vertices = signed_vertices(polynomial, region, true);
    let Some(&(ref first, sign)) = vertices.first() else { return false };
    if disagree(&vertices) {
        return true;
    }
    let by_algebra = |budget: &Budget| match Line::of(polynomial, budget)? {
        Some(line) => line.along.has_real_root(budget).map(Some),
        None => {
            let sign = if sign { Rational::ONE } else { Rational::NEG_ONE };
            dips_to_zero(&polynomial.times_term(first, &sign), budget).map(Some)
        }
    };
    region.is_rational(polynomial) && budget.attempt(by_algebra) == Some(true)
}

/// Whether a polynomial that is positive somewhere in every orthant has a zero on one of a few lines.
fn dips_to_zero(polynomial: &Polynomial, budget: &Budget) -> Work<bool> {
    const VALUES: [(i8, i8); 7] = [(1, 1), (-1, 1), (1, 2), (-2, 1), (-1, 5), (3, 1), (1, 16)];
    let variables = polynomial.variables();
    let mut state = 1_usize;
    for free in variables.iter().cycle().take(8 * variables.len()) {
        let mut slice = polynomial.clone();
        for &variable in variables.iter().filter(|&other| other != free) {
            state = state * 75 % 65_537;
            let (above, below) = VALUES[state % VALUES.len()];
            slice = slice.substitute(
                variable,
                &(Rational::from(above) / Rational::from(below)).into(),
                budget,
            )?;
        }
        let negative =
            slice.terms().iter().all(|(monomial, number)| monomial.is_square() && !is_positive(number));
        if negative || Line::of(&slice, budget)?.map_or(Ok(false), |line| line.along.has_real_root(budget))? {
            return Ok(true);
        }
    }
    Ok(false)
}
