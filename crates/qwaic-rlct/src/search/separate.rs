//! Moves that take an ideal apart: roots, disjoint variables and factors.

use super::moves::{Child, Join, Step};
use crate::algebra::{Polynomial, Product, common_divisor, factors, gcd};
use crate::budget::{Budget, Work};
use crate::node::Node;
use crate::proof::Rule;

/// Takes the root of generators that are all powers.
pub fn root(node: &Node) -> Option<Step> {
    let powers = node.generators.iter().flat_map(Product::factors);
    let power = Some(powers.fold(0, |so_far, (_, power)| gcd(so_far, *power))).filter(|&power| power > 1)?;
    let roots = node.generators.iter().map(|generator| generator.lowered(|_, own| own / power)).collect();
    let children = vec![Child::new(Vec::new(), node.with(roots))];
    Some(Step { rule: Rule::Power(power), join: Join::Power(power), children })
}

/// Sorts items into the smallest groups that share no coordinate, and that no unit links.
fn groups<T>(node: &Node, items: impl IntoIterator<Item = (T, Vec<usize>)>) -> Vec<Vec<T>> {
    let links = node.region.units.iter().map(|unit| (None, unit.variables()));
    let mut groups: Vec<(Vec<T>, Vec<usize>)> = Vec::new();
    for (item, mut variables) in
        items.into_iter().map(|(item, variables)| (Some(item), variables)).chain(links)
    {
        variables.retain(|&k| !node.region.is_constant(k));
        let mut merged = (Vec::from_iter(item), variables.clone());
        for (members, more) in groups.extract_if(.., |group| group.1.iter().any(|k| variables.contains(k))) {
            merged.0.extend(members);
            merged.1.extend(more);
        }
        merged.1.sort_unstable();
        merged.1.dedup();
        groups.push(merged);
    }
    groups.into_iter().map(|group| group.0).filter(|members| !members.is_empty()).collect()
}

fn variables_of(generators: &[Product]) -> Vec<usize> {
    generators.iter().flat_map(Product::bases).flat_map(Polynomial::variables).collect()
}

/// Plain parts come first, so that their bounds set the goal for the rest.
fn parts(node: &Node, rule: Rule, join: Join, mut ideals: Vec<Vec<Product>>) -> Option<Step> {
    ideals.sort_by_cached_key(|ideal| {
        ideal.iter().flat_map(Product::brackets).map(|own| own.0.len()).sum::<usize>()
    });
    let children: Vec<Child> =
        ideals.into_iter().map(|ideal| Child::new(Vec::new(), node.with(ideal))).collect();
    (children.len() > 1).then_some(Step { rule, join, children })
}

/// Splits generators that fall into groups with disjoint variables.
pub fn sum(node: &Node) -> Option<Step> {
    if node.has_remainder() {
        // A remainder may depend on every coordinate. Beside a generator x, it may as well be taken at x = 0.
        let is_apart = |own: &Product| {
            let axis = own.monomial();
            let is_free = |k| {
                node.generators
                    .iter()
                    .all(|other| other == own || !other.bases().any(|base| base.contains(k)))
            };
            node.is_monomial(own)
                && axis.degree() == 1
                && axis.variables().all(|k| node.region.is_zero(k) && is_free(k))
        };
        let (axes, rest): (Vec<_>, Vec<_>) = node.generators.iter().cloned().partition(is_apart);
        return if axes.is_empty() { None } else { parts(node, Rule::Sum, Join::Sum, vec![axes, rest]) };
    }
    let items = node.generators.iter().map(|own| (own.clone(), variables_of(std::slice::from_ref(own))));
    parts(node, Rule::Sum, Join::Sum, groups(node, items))
}

/// Splits off the common factors whose variables occur nowhere else.
pub fn product(node: &Node) -> Option<Step> {
    if node.has_remainder() {
        return None;
    }
    let (shared, rests) = Product::split_shared(&node.generators);
    let factors = shared.bases().map(|base| (Some(base), base.variables()));
    let rest = (rests.len() > 1).then(|| (None, variables_of(&rests)));
    let ideal = |members: Vec<Option<&Polynomial>>| {
        let is_member = |factor: &Polynomial| members.contains(&Some(factor));
        let dropped = |factor: &Polynomial| if is_member(factor) { 0 } else { shared.power_of(factor) };
        let wholes =
            if members.contains(&None) { &node.generators[..] } else { std::slice::from_ref(&shared) };
        wholes.iter().map(|whole| whole.lowered(|factor, power| power - dropped(factor))).collect()
    };
    parts(
        node,
        Rule::Product,
        Join::Product,
        groups(node, factors.chain(rest)).into_iter().map(ideal).collect(),
    )
}

/// Splits each bracket into the factors that it shows, alone or beside another bracket.
pub fn factored(node: &Node, budget: &Budget) -> Work<Option<Node>> {
    /// Pairs of more brackets than this seldom repay their cost.
    const MOST_COMPARED: usize = 8;
    let brackets = node.brackets();
    let mut splits: Vec<(&Polynomial, Vec<Polynomial>)> = Vec::new();
    for &bracket in &brackets {
        let pieces = budget.share(budget.left() / 2, |budget| factors(bracket, budget));
        splits.extend(pieces.ok().filter(|pieces| pieces.len() > 1).map(|pieces| (bracket, pieces)));
    }
    if splits.is_empty() && brackets.len() <= MOST_COMPARED {
        for (index, &first) in brackets.iter().enumerate() {
            for &second in &brackets[index + 1..] {
                let divisor = common_divisor(first, second, budget)?;
                for whole in [first, second]
                    .into_iter()
                    .filter(|whole| (1..whole.degree()).contains(&divisor.degree()))
                {
                    splits.extend(
                        whole.over(&divisor, budget)?.map(|rest| (whole, vec![divisor.clone(), rest])),
                    );
                }
            }
        }
    }
    if splits.is_empty() {
        return Ok(None);
    }
    let pieces = |(factor, power): &(Polynomial, u64)| {
        let pieces = splits
            .iter()
            .find(|split| split.0 == factor)
            .map_or(std::slice::from_ref(factor), |split| &split.1);
        pieces.iter().map(|piece| (piece.clone(), *power)).collect::<Vec<_>>()
    };
    let generators =
        node.generators.iter().map(|generator| Product::new(generator.factors().iter().flat_map(pieces)));
    Ok(Some(node.with(generators.collect::<Work<_>>()?)))
}
