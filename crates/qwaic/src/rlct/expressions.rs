//! The threshold of expressions that a user has typed.

use std::collections::HashMap;

use qwaic_core::{Result, invalid, quoted};
use qwaic_formula::{Expr, parse};
use qwaic_rlct::{Id, Problem, Rational, Side, Target};

use super::result::Rlct;
use super::{RlctOptions, analyse};

/// The most bytes that the expressions may have in all.
const LONGEST_INPUT: usize = 1 << 20;

/// A function, a point and a measure. Every name but `pi` is a real variable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RlctInput {
    /// One expression f, which means |f|, or the generators of an ideal.
    pub expressions: Vec<String>,
    /// Whether the function is the sum of the squares of the expressions.
    pub ideal: bool,
    /// The point, as names with constant expressions. Other variables are 0.
    pub at: Vec<(String, String)>,
    /// Factors |x - at|^h of the measure, as names with their rational h.
    pub weights: Vec<(String, String)>,
    /// Variables that take no value below that at the point.
    pub above: Vec<String>,
    /// Variables that take no value above it.
    pub below: Vec<String>,
}

/// The real log canonical threshold of a function at a point.
///
/// ```
/// let input = qwaic::RlctInput { expressions: vec!["(a^2 - b^3)^8".into()], ..Default::default() };
/// let result = qwaic::rlct(&input, &Default::default())?;
/// assert_eq!((result.lambda.as_deref(), result.multiplicity), (Some("5/48"), Some(1)));
/// # Ok::<(), qwaic::Error>(())
/// ```
pub fn rlct(input: &RlctInput, options: &RlctOptions) -> Result<Rlct> {
    let texts = &input.expressions;
    if texts.is_empty() || (texts.len() > 1 && !input.ideal) {
        return Err(invalid!(
            "there are {} expressions; give one, in quotes, or add --ideal for the sum of the squares of several",
            texts.len()
        ));
    }
    if texts.iter().map(String::len).sum::<usize>() > LONGEST_INPUT {
        return Err(invalid!(
            "the expressions pass the limit of {LONGEST_INPUT} characters; write them as products"
        ));
    }
    let origin = |index: usize| {
        if texts.len() > 1 { format!("expression {}", index + 1) } else { "expression".into() }
    };
    let tree =
        |(index, text): (usize, &String)| parse(text).map_err(|fault| fault.locate(&origin(index), text));
    let trees: Vec<Expr> = texts.iter().enumerate().map(tree).collect::<Result<_>>()?;
    let mut names: Vec<&str> =
        trees.iter().flat_map(Expr::names).map(|(name, _)| name).filter(|&name| name != "pi").collect();
    names.sort_unstable();
    names.dedup();

    let mut problem = Problem::default();
    let variables = input.declare(&names, &mut problem)?;
    let mut roots = Vec::new();
    for (index, tree) in trees.iter().enumerate() {
        let root = problem.graph.lower(tree, &|name| variables.get(name).copied());
        roots.push(root.map_err(|fault| fault.locate(&origin(index), &texts[index]))?);
    }
    let target = if input.ideal { Target::Squares(roots) } else { Target::Absolute(roots) };
    Ok(analyse(&problem, &target, options)?.0)
}

impl RlctInput {
    fn declare<'a>(&self, names: &[&'a str], problem: &mut Problem) -> Result<HashMap<&'a str, Id>> {
        check_names("--at", self.at.iter().map(|own| &own.0), names)?;
        check_names("--weight", self.weights.iter().map(|own| &own.0), names)?;
        check_names("--above and --below", self.above.iter().chain(&self.below), names)?;
        let mut variables = HashMap::new();
        for &name in names {
            let mut given = |option: &str, list: &[(String, String)]| {
                let text = list.iter().find(|own| own.0 == name).map_or("0", |own| &own.1);
                constant(text, &format!("{option} {name}"), problem)
            };
            let (at, weight) = (given("--at", &self.at)?, given("--weight", &self.weights)?);
            let weight: Rational = problem.rational(weight).ok_or_else(|| {
                invalid!("--weight {name}: this is not a rational number; give one such as 2 or -1/2")
            })?;
            let side = match [&self.above, &self.below].map(|list| list.iter().any(|own| own == name)) {
                [true, _] => Side::Above,
                [_, true] => Side::Below,
                _ => Side::Both,
            };
            variables.insert(name, problem.add_variable(name, at, side, &weight)?);
        }
        Ok(variables)
    }
}

/// An expression without variables, kept exact.
fn constant(text: &str, origin: &str, problem: &mut Problem) -> Result<Id> {
    let id = parse(text)
        .and_then(|tree| problem.graph.lower(&tree, &|_| None))
        .map_err(|fault| fault.locate(origin, text))?;
    if problem.is_defined(id) {
        Ok(id)
    } else {
        Err(invalid!("{origin}: {} is not a real number; give one", quoted(text)))
    }
}

fn check_names<'a>(option: &str, given: impl Iterator<Item = &'a String>, names: &[&str]) -> Result<()> {
    let mut seen = Vec::new();
    for name in given {
        if !names.contains(&name.as_str()) {
            let known = quoted(&names.join(", "));
            return Err(invalid!(
                "{option}: {} is in no expression; the variables are {known}",
                quoted(name)
            ));
        }
        if seen.contains(&name) {
            return Err(invalid!("{option}: {} is given twice; give it once", quoted(name)));
        }
        seen.push(name);
    }
    Ok(())
}
