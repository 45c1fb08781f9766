//! Thresholds against closed forms, against invariances, and against the estimate from volumes.

mod closed_forms;
mod invariance;
mod volumes;

use std::collections::BTreeMap;

use qwaic_rlct::{Bounds, Pair, Problem, Rational, Side, Target};

/// One expression f for |f|, or `<g, h>` for g^2 + h^2. A variable `p...` cannot be negative.
fn problem(text: &str) -> (Problem, Target) {
    let ideal = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let trees: Vec<_> =
        ideal.unwrap_or(text).split(',').map(|part| qwaic_formula::parse(part).unwrap()).collect();
    let (mut problem, mut variables) = (Problem::default(), BTreeMap::new());
    for (name, _) in trees.iter().flat_map(|tree| tree.names()).filter(|(name, _)| *name != "pi") {
        let (origin, side) =
            (problem.graph.number(0), if name.starts_with('p') { Side::Above } else { Side::Both });
        variables
            .entry(name)
            .or_insert_with(|| problem.add_variable(name, origin, side, &Rational::ZERO).unwrap());
    }
    let roots = trees
        .iter()
        .map(|tree| problem.graph.lower(tree, &|name| variables.get(name).copied()).unwrap())
        .collect();
    (problem, if ideal.is_some() { Target::Squares(roots) } else { Target::Absolute(roots) })
}

fn bounds(text: &str) -> Bounds {
    let (problem, target) = problem(text);
    problem.solve(&target, 1).unwrap().bounds
}

fn pair(threshold: &str, multiplicity: usize) -> Pair {
    Pair::Finite(threshold.parse().unwrap(), multiplicity)
}

#[track_caller]
fn assert_exact(text: &str, truth: Pair) {
    assert_eq!(bounds(text), Bounds { lower: truth.clone(), upper: truth }, "{text}");
}

#[track_caller]
fn assert_all_exact(cases: &[(&str, &str, usize)]) {
    cases
        .iter()
        .for_each(|&(text, threshold, multiplicity)| assert_exact(text, pair(threshold, multiplicity)));
}
