//! Two variables, completely: shift the coordinates until the Newton polygon tells the truth.
//!
//! Let the diagonal enter the polygon at (d, d). The threshold is 1/d unless it enters inside a compact
//! edge whose polynomial has a real root of multiplicity above d. Such a root is unique, so it is
//! rational, and a shift along its branch removes it.

use super::faces::facets;
use super::{Entry, points};
use crate::algebra::{Line, Monomial, Polynomial, Product, Rational, Univariate};
use crate::bounds::{Bounds, Pair};
use crate::budget::{Budget, Exhausted, Work};
use crate::node::Node;
use crate::proof::{Change, Reason, Rule};

/// The pair at the origin of an ideal in two unweighted variables with rational coefficients.
///
/// The shifts end if the factors are square-free and coprime. Otherwise the budget may end them.
pub fn in_the_plane(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let region = &node.region;
    let variables = node.variables();
    if variables.len() != 2 || !variables.iter().all(|&k| region.is_zero(k) && region.is_movable(k)) {
        return Ok(None);
    }
    let (mut function, root) = single_function(&node.generators, budget)?;
    let mut shifts = Vec::new();
    loop {
        let entry = Entry::of(&points([&function], |_| true, budget)?, &region.weights, budget)?;
        let (Pair::Finite(threshold, multiplicity), Some(normal)) = (&entry.pair, &entry.normal) else {
            return Ok(None);
        };
        let on_compact_edge = *multiplicity == 1 && variables.iter().all(|&k| normal[k] > 0);
        let branch = if on_compact_edge { heaviest_branch(&function, normal, budget)? } else { None };
        let pair = match branch {
            Some(branch)
                if threshold * Rational::from(branch.multiplicity) > Rational::ONE && !branch.is_smooth =>
            {
                let (variable, value) = branch.shift(budget)?;
                function = function.map(|factor| factor.substitute(variable, &value, budget))?;
                shifts.push(Change::Put(variable, value));
                continue;
            }
            Some(branch) => {
                entry.pair.of_product(&Pair::Finite(Rational::ONE / Rational::from(branch.multiplicity), 1))
            }
            None => entry.pair.clone(),
        };
        let bounds = Bounds::exactly(pair.of_power(&(Rational::ONE / Rational::from(root))));
        return Ok(Some(Reason::new(Rule::Plane(shifts), bounds).with_normal(entry.normal)));
    }
}

/// One function, and the power of the largest generator to which it is comparable.
fn single_function(generators: &[Product], budget: &Budget) -> Work<(Product, u64)> {
    if let [only] = generators {
        return Ok((only.clone(), 1));
    }
    let (shared, rests) = Product::split_shared(generators);
    let mut sum = Polynomial::ZERO;
    for rest in rests {
        sum = sum.plus(&rest.power(2)?.expand(budget)?);
    }
    Ok((shared.power(2)?.times(&Product::of(sum)?)?, 2))
}

/// Real roots of an edge polynomial that have one multiplicity.
struct Branch {
    line: Line,
    multiplicity: u64,
    /// Whether they are simple roots of one factor, so that the zeros there are one smooth curve.
    is_smooth: bool,
}

impl Branch {
    /// The substitution y -> y + c x^p that moves the branch onto an axis.
    fn shift(&self, budget: &Budget) -> Work<(usize, Polynomial)> {
        let root = self.line.along.rational_roots(budget)?.pop().ok_or(Exhausted)?;
        let (above, below) = (&self.line.above, &self.line.below);
        let (alone, other, scale): (&Monomial, _, _) = match (above.degree(), below.degree()) {
            (1, _) => (above, below, root),
            (_, 1) => (below, above, Rational::ONE / root),
            _ => return Err(Exhausted),
        };
        Ok((alone.width() - 1, Polynomial::from(alone.clone()).plus(&Polynomial::term(other.clone(), scale))))
    }
}

/// The real roots of the highest multiplicity on an edge, found without expanding the powers.
fn heaviest_branch(function: &Product, normal: &[u64], budget: &Budget) -> Work<Option<Branch>> {
    let mut branches: Vec<Branch> = Vec::new();
    for (factor, power) in function.brackets() {
        let Some(line) = Line::of(&factor.initial_form(normal), budget)? else { continue };
        let branch = |along: Univariate, multiplicity, is_smooth| Branch {
            line: Line { above: line.above.clone(), below: line.below.clone(), along },
            multiplicity,
            is_smooth,
        };
        for (repeats, mut part) in (1..).zip(line.along.square_free_parts(budget)?) {
            for index in 0..branches.len() {
                let earlier = &mut branches[index];
                let shared = part.common_divisor(&earlier.line.along, budget)?;
                if shared.degree() > 0 {
                    part = part.divide(&shared, budget)?.0;
                    earlier.line.along = earlier.line.along.divide(&shared, budget)?.0;
                    let multiplicity = earlier.multiplicity + repeats * power;
                    branches.push(branch(shared, multiplicity, false));
                }
            }
            branches.push(branch(part, repeats * power, repeats == 1));
        }
    }
    branches.sort_by_key(|branch| branch.multiplicity);
    while let Some(branch) = branches.pop() {
        if branch.line.along.has_real_root(budget)? {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}

/// Rays from one axis to the other that include the normals of the Newton polygon. Neighbours have
/// determinant 1, so each pair is one chart of a smooth toric surface.
pub fn regular_fan(node: &Node, [x, y]: [usize; 2], budget: &Budget) -> Work<Vec<Vec<u64>>> {
    const MOST_RAYS: usize = 32;
    let width = node.region.width();
    let mut rays = vec![[1_i64, 0], [0, 1]];
    for facet in facets(&points(&node.generators, |_| true, budget)?, &[x, y], width, budget)? {
        let turn = |[a, b]: [i64; 2]| {
            i128::from(a) * i128::from(facet.normal[y]) - i128::from(b) * i128::from(facet.normal[x])
        };
        // The mediant of two neighbours is a neighbour of both, and mediants reach every ray.
        while let Some(next) =
            rays.iter().position(|&ray| turn(ray) <= 0).filter(|&next| turn(rays[next]) < 0)
        {
            if rays.len() == MOST_RAYS {
                return Err(Exhausted);
            }
            rays.insert(next, [0, 1].map(|k| rays[next - 1][k] + rays[next][k]));
        }
    }
    let spread = |[a, b]: [i64; 2]| {
        (0..width).map(|k| (a * i64::from(k == x) + b * i64::from(k == y)) as u64).collect()
    };
    Ok(rays.into_iter().map(spread).collect())
}
