//! Common divisors, and the factors that they reveal.
//!
//! Every divisor is checked by division. One may be missed, which only leaves a product unsplit.

use dashu_int::IBig;
use dashu_int::ops::{Abs, RemEuclid};

use super::{Line, Monomial, Polynomial, Rational, content, cost, words};
use crate::budget::{Budget, Work};

const PRIME: u64 = 2_147_483_647;

/// Factors whose product is `bracket` up to a constant: repeated ones, those that lack a variable,
/// linear ones and binomials. No variable divides `bracket`.
pub fn factors(bracket: &Polynomial, budget: &Budget) -> Work<Vec<Polynomial>> {
    let (mut found, mut open) = (Vec::new(), vec![bracket.primitive()]);
    while let Some(next) = open.pop() {
        let Some(divisor) = proper_divisor(&next, budget)? else {
            found.push(next);
            continue;
        };
        match next.over(&divisor, budget)? {
            Some(quotient) => open.extend([quotient.primitive(), divisor.primitive()]),
            None => found.push(next),
        }
    }
    Ok(found)
}

fn proper_divisor(bracket: &Polynomial, budget: &Budget) -> Work<Option<Polynomial>> {
    if bracket.degree() <= 1 {
        return Ok(None);
    }
    for variable in bracket.variables() {
        let slope = bracket.derivative(variable);
        let divisor = common_divisor(bracket, &slope, budget)?;
        if divisor.degree() > 0 {
            return Ok(Some(divisor));
        }
        // Every factor has this variable, and there is room for only one.
        if bracket.degree_in(variable) == 1 {
            return Ok(None);
        }
    }
    match Line::of(bracket, budget)? {
        Some(line) if line.along.degree() > 1 => {
            Ok(line.along.rational_roots(budget)?.first().map(|root| line.factor(root)))
        }
        Some(_) => Ok(None),
        None => Ok(budget.attempt(|budget| linear_divisor(bracket, budget))),
    }
}

/// A linear factor meets a rational line in a rational point, and is the tangent plane there.
fn linear_divisor(bracket: &Polynomial, budget: &Budget) -> Work<Option<Polynomial>> {
    const COORDINATES: [i8; 8] = [3, -7, 13, 19, -2, 31, -11, 5];
    let variables = bracket.variables();
    let Some((&free, fixed)) = variables.split_first() else { return Ok(None) };
    let mut point: Vec<(usize, Rational)> =
        fixed.iter().copied().zip(COORDINATES.into_iter().cycle().map(Rational::from)).collect();
    let at = |whole: &Polynomial, point: &[(usize, Rational)]| {
        point.iter().try_fold(whole.clone(), |so_far, (k, value)| {
            so_far.substitute(*k, &value.clone().into(), budget)
        })
    };
    let Some(line) = Line::of(&at(bracket, &point)?, budget)? else { return Ok(None) };
    for root in line.along.rational_roots(budget)? {
        point.truncate(fixed.len());
        point.push((free, root));
        let mut plane = Polynomial::ZERO;
        for (k, value) in &point {
            let offset = Polynomial::variable(*k).minus(&value.clone().into());
            plane = plane.plus(&offset.times(&at(&bracket.derivative(*k), &point)?, budget)?);
        }
        if bracket.over(&plane, budget)?.is_some() {
            return Ok(Some(plane));
        }
    }
    Ok(None)
}

/// A common divisor, almost always the greatest apart from monomials. No variable divides `a`.
pub fn common_divisor(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Work<Polynomial> {
    /// Dense images of a higher degree would cost more than they could save.
    const HIGHEST_DEGREE: u64 = 1000;
    if a.degree().max(b.degree()) > HIGHEST_DEGREE {
        return Ok(Polynomial::one());
    }
    let (a, b) = (a.primitive(), b.primitive());
    budget.spend(2 * (a.size() + b.size()))?;
    let values = [residues(&a), residues(&b)];
    let mut shared = Vec::new();
    for variable in a.variables().into_iter().filter(|&variable| b.contains(variable)) {
        let images = [image(&a, &values[0], variable), image(&b, &values[1], variable)];
        budget.spend(4 + (a.len() + b.len() + images[0].len() * images[1].len()) / 16)?;
        if share_a_root(images) {
            shared.push(variable);
        }
    }
    if shared.is_empty() {
        return Ok(Polynomial::one());
    }
    // The divisor has only the shared variables, so it divides each coefficient of the others.
    let coefficients = |whole: &Polynomial| whole.collect_by(|other| !shared.contains(&other)).into_values();
    let mut parts: Vec<Polynomial> = coefficients(&a).chain(coefficients(&b)).collect();
    parts.sort_by_key(Polynomial::len);
    let mut divisor = parts[0].primitive();
    for part in &parts[1..] {
        if part.over(&divisor, budget)?.is_none() {
            divisor = by_evaluation(&divisor, part, budget)?
                .map_or_else(Polynomial::one, |found| found.primitive());
        }
    }
    Ok(divisor)
}

fn modular_power(base: u64, exponent: u64) -> u64 {
    let square_and_multiply =
        |so_far: u64, bit| so_far * so_far % PRIME * [1, base][(exponent >> bit) as usize & 1] % PRIME;
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, square_and_multiply)
}

/// The value of each term modulo the prime, at a fixed point of no special kind.
fn residues(whole: &Polynomial) -> Vec<u64> {
    let coordinate =
        |variable: usize| (variable as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23) % PRIME;
    let value = |(monomial, coefficient): &(Monomial, Rational)| {
        let start = u64::try_from(coefficient.numerator().rem_euclid(IBig::from(PRIME))).unwrap_or(0);
        monomial
            .powers()
            .fold(start, |so_far, (k, exponent)| so_far * modular_power(coordinate(k), exponent) % PRIME)
    };
    whole.terms().iter().map(value).collect()
}

/// The polynomial along one axis through that point, without its root at zero.
fn image(whole: &Polynomial, values: &[u64], variable: usize) -> Vec<u64> {
    let mut image = vec![0; whole.degree_in(variable) as usize + 1];
    for (monomial, value) in whole.monomials().zip(values) {
        let entry = &mut image[monomial.exponent(variable) as usize];
        *entry = (*entry + value) % PRIME;
    }
    image.into_iter().skip_while(|&entry| entry == 0).collect()
}

/// Euclid's algorithm modulo the prime, without division.
fn share_a_root([mut a, mut b]: [Vec<u64>; 2]) -> bool {
    loop {
        for side in [&mut a, &mut b] {
            while side.pop_if(|last| *last == 0).is_some() {}
        }
        if a.len() < b.len() {
            std::mem::swap(&mut a, &mut b);
        }
        let (Some(&top), Some(&scale)) = (a.last(), b.last()) else { return a.len() > 1 };
        let shift = a.len() - b.len();
        for (power, entry) in a.iter_mut().enumerate() {
            let other = power.checked_sub(shift).map_or(0, |power| b[power]);
            *entry = (*entry * scale + (PRIME - top) * other) % PRIME;
        }
    }
}

/// The heuristic of Char, Geddes and Gonnet for integer polynomials: put a large integer for a variable,
/// and read the divisor from the digits of the divisor of the values.
fn by_evaluation(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Work<Option<Polynomial>> {
    budget.spend(a.size() + b.size())?;
    let number = content(a.terms().iter().chain(b.terms()).map(|term| &term.1));
    if a.degree() == 0 || b.degree() == 0 {
        return Ok(Some(number.into()));
    }
    let (a, b, variable) = (a.primitive(), b.primitive(), a.width().max(b.width()) - 1);
    let height = |whole: &Polynomial| whole.terms().iter().map(|term| term.1.numerator().abs()).max();
    let mut base: IBig = height(&a).min(height(&b)).unwrap_or_default() * 2 + 101;
    for _ in 0..4 {
        let point = Polynomial::from(Rational::from(base.clone()));
        let values = [a.substitute(variable, &point, budget)?, b.substitute(variable, &point, budget)?];
        if !values.iter().any(Polynomial::is_zero)
            && let Some(value) = by_evaluation(&values[0], &values[1], budget)?
        {
            let divisor = digits(&value, variable, &base, budget)?.primitive();
            if a.over(&divisor, budget)?.is_some() && b.over(&divisor, budget)?.is_some() {
                return Ok(Some(divisor.scaled(&number)));
            }
        }
        base = base * 37 + 12;
    }
    Ok(None)
}

/// Writes each coefficient in balanced digits, with `variable` standing for the base.
fn digits(value: &Polynomial, variable: usize, base: &IBig, budget: &Budget) -> Work<Polynomial> {
    let (mut terms, half): (_, IBig) = (Vec::new(), base / 2);
    for (monomial, coefficient) in value.terms() {
        let (mut rest, mut place) = (coefficient.numerator().clone(), 0);
        while !rest.is_zero() {
            budget.spend(1 + cost(words(coefficient)) / 8)?;
            let shifted: IBig = &rest + &half;
            let digit: IBig = IBig::from(shifted.rem_euclid(base)) - &half;
            rest = (rest - &digit) / base;
            terms.push((monomial.with(variable, place), digit.into()));
            place += 1;
        }
    }
    Ok(terms.into_iter().collect())
}
