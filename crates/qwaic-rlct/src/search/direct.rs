//! Bounds that cost little and need no search.

use std::rc::Rc;

use super::optional;
use crate::algebra::{Echelon, Interval, Monomial, Polynomial, Product, Rational};
use crate::bounds::{Bounds, Pair};
use crate::budget::{Budget, Work};
use crate::newton::{Entry, points};
use crate::node::Node;
use crate::proof::{Proof, Reason, Rule};
use crate::region::Region;
use crate::zeros;

pub fn quick_bounds(node: Rc<Node>, budget: &Budget) -> Proof {
    let mut proof = Proof::new(node.clone());
    for rule in
        [no_zero, from_monomials, from_all_terms, from_rank, from_order, from_leading_terms, from_sign_change]
    {
        if !proof.bounds.is_exact() {
            optional(budget, |budget| rule(&node, budget)).into_iter().for_each(|reason| proof.add(reason));
        }
    }
    proof
}

fn no_zero(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let region = &node.region;
    let mut restricted = Vec::new();
    for generator in
        node.generators.iter().filter(|own| !own.bases().any(|base| region.restrict(base).is_zero()))
    {
        let mut bases = generator.bases().map(|base| region.restrict(base));
        restricted.push(bases.try_fold(Polynomial::one(), |so_far, base| so_far.times(&base, budget))?);
    }
    let is_empty = node.generators.iter().any(Product::is_one)
        || (restricted.len() > 1 && zeros::have_no_common_zero(&restricted, region, budget));
    Ok(is_empty.then(|| Reason::new(Rule::NoZero, Bounds::exactly(Pair::Infinite))))
}

/// Whether the region is proved to have a point where every variable that may vanish does.
fn holds_its_corner(region: &Region) -> bool {
    let survives = |term: &Monomial| !term.variables().any(|k| region.may_vanish(k));
    region.has_points() && region.units.iter().all(|unit| unit.monomials().any(survives))
}

/// The ideal holds that of its monomial generators.
fn from_monomials(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let monomials: Vec<&Product> = node.generators.iter().filter(|own| node.is_monomial(own)).collect();
    let is_all = monomials.len() == node.generators.len() && holds_its_corner(&node.region);
    let entry = Entry::of(&points(monomials, |_| true, budget)?, &node.region.weights, budget)?;
    let reason = match is_all {
        true => Reason::new(Rule::Monomial, Bounds::exactly(entry.pair)),
        false => Reason::new(Rule::MonomialBound, Bounds::at_least(entry.pair)),
    };
    Ok(Some(reason.with_normal(entry.normal)))
}

/// The ideal lies in that of all its terms, at any one point of the region.
fn from_all_terms(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    let region = &node.region;
    if !region.has_points() {
        return Ok(None);
    }
    let at_corner = holds_its_corner(region);
    let vanishes =
        |k: usize| region.is_zero(k) || (region.may_vanish(k) && (at_corner || !region.constrains(k)));
    let entry = Entry::of(&points(&node.generators, vanishes, budget)?, &region.weights, budget)?;
    Ok(Some(Reason::new(Rule::NewtonBound, Bounds::at_most(entry.pair)).with_normal(entry.normal)))
}

fn is_unweighted(node: &Node) -> bool {
    node.region.weights.iter().all(Rational::is_one)
}

/// Whether the node is one point at which every factor vanishes, and near which the measure is bounded.
/// A lower bound for the plain measure then holds for this one.
fn is_plain_zero(node: &Node) -> bool {
    let region = &node.region;
    let vanishes = |term: &Monomial| term.variables().any(|k| region.is_zero(k));
    node.is_local()
        && !node.generators.iter().any(Product::is_one)
        && region.units.is_empty()
        && region.weights.iter().all(|weight| *weight >= Rational::ONE)
        && node.bases().into_iter().flat_map(Polynomial::monomials).all(vanishes)
}

/// A number that the rank of the linear parts of some polynomials is proved to reach.
pub fn linear_rank(polynomials: &[&Polynomial], region: &Region, budget: &Budget) -> Work<usize> {
    let axes: Vec<usize> = (0..region.width()).filter(|&k| region.is_zero(k)).collect();
    let row = |polynomial: &&Polynomial| -> Vec<Polynomial> {
        let is_linear = |term: &Monomial| term.part(|k| !region.is_constant(k)).degree() == 1;
        let linear = polynomial.filter(is_linear);
        axes.iter().map(|&k| linear.coefficient_of(k, 1)).collect()
    };
    budget.spend(polynomials.iter().map(|polynomial| polynomial.size() + axes.len()).sum())?;
    let rows: Vec<Vec<Polynomial>> = polynomials.iter().map(row).collect();
    let exact = rows.iter().map(|row| row.iter().map(Polynomial::as_constant).collect::<Option<Vec<_>>>());
    if let Some(exact) = exact.collect::<Option<Vec<_>>>() {
        return Ok(Echelon::of(exact, budget)?.rank());
    }
    budget.spend(rows.len() * axes.len().pow(2) / 8)?;
    Ok(Interval::rank(
        rows.iter().map(|row| row.iter().map(|entry| region.enclose(entry)).collect()).collect(),
    ))
}

/// Generators with independent linear parts are coordinates, and each adds 1 to the threshold.
fn from_rank(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    if !is_plain_zero(node) {
        return Ok(None);
    }
    let simple = node.generators.iter().filter_map(|generator| match generator.factors() {
        [(base, 1)] => Some(base),
        _ => None,
    });
    let rank = linear_rank(&simple.collect::<Vec<_>>(), &node.region, budget)?;
    let pair = Pair::Finite(rank.into(), 1);
    let bounds = if rank == node.generators.len() && is_unweighted(node) {
        Bounds::exactly(pair)
    } else {
        Bounds::at_least(pair)
    };
    Ok(Some(Reason::new(Rule::Rank(rank), bounds)))
}

/// A function of order k is like x^k along some direction, and at most like |x|^k along all.
fn from_order(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    if !is_plain_zero(node) {
        return Ok(None);
    }
    budget.spend(node.size())?;
    let region = &node.region;
    let degrees: Vec<u64> = (0..region.width()).map(|k| u64::from(region.is_zero(k))).collect();
    let has_its_order = |base: &Polynomial| {
        let form = base.initial_form(&degrees).collect_by(|k| region.is_zero(k));
        form.values().any(|number| region.sign(number).is_some())
    };
    let known = node.generators.iter().filter(|generator| generator.bases().all(has_its_order));
    let order = |generator: &Product| Rational::from(generator.order(&degrees));
    let lower = known.map(order).min().map_or(Pair::LEAST, |order| Pair::Finite(Rational::ONE / order, 1));
    let used = node.variables().into_iter().filter(|&k| region.is_zero(k));
    let used = used.fold(Rational::ZERO, |sum, k| sum + &region.weights[k]);
    let upper =
        node.generators.iter().map(order).min().map_or(Pair::LEAST, |order| Pair::Finite(&used / order, 1));
    Ok(Some(Reason::new(Rule::OrderBound, Bounds { lower, upper })))
}

/// The real threshold is at least the complex one, which can only fall when a scaling takes each generator
/// to its leading term (Demailly and Kollar). That says nothing of the multiplicity.
fn from_leading_terms(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    if !is_unweighted(node)
        || !is_plain_zero(node)
        || !node.bases().iter().all(|base| node.region.is_rational(base))
    {
        return Ok(None);
    }
    let (used, mut best) = (node.variables(), Pair::LEAST);
    // Ties in degree go to the term that is lowest in each variable in turn, which favours mixed terms.
    for first in 0..used.len().min(3) {
        budget.spend(node.size() * (1 + used.len() / 8))?;
        let rank = |term: &&Monomial| {
            (
                term.degree(),
                used[first..].iter().chain(&used[..first]).map(|&k| term.exponent(k)).collect::<Vec<_>>(),
            )
        };
        let leading =
            |base: &Polynomial| Ok(base.monomials().min_by_key(rank).cloned().unwrap_or_default().into());
        let terms = node.map(leading)?.generators;
        if let Pair::Finite(threshold, _) =
            Entry::of(&points(&terms, |_| true, budget)?, &node.region.weights, budget)?.pair
        {
            best = best.max(Pair::Finite(threshold, used.len()));
        }
    }
    Ok(Some(Reason::new(Rule::LeadingTerms, Bounds::at_least(best))))
}

/// A common factor that changes sign has a hypersurface of zeros, so the threshold is at most 1 / its power.
fn from_sign_change(node: &Node, budget: &Budget) -> Work<Option<Reason>> {
    if !is_plain_zero(node) {
        return Ok(None);
    }
    budget.spend(node.size())?;
    let (shared, _) = Product::split_shared(&node.generators);
    let changing =
        shared.brackets().filter(|(bracket, _)| zeros::changes_sign_at_origin(bracket, &node.region));
    let power = changing.map(|(_, power)| Rational::from(*power)).max();
    Ok(power
        .map(|power| Reason::new(Rule::SignChange, Bounds::at_most(Pair::Finite(Rational::ONE / power, 1)))))
}
