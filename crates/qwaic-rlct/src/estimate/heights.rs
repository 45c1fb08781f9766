//! The function of a problem, in floating point.

use super::{Evaluator, Height, Landscape};
use crate::algebra::{Monomial, Polynomial, to_float};
use crate::input::{Atom, Fraction, Graph, Id, Operation};
use crate::problem::{Problem, Target};
use crate::region::Kind;

fn weights(problem: &Problem) -> Vec<f64> {
    problem.region.weights.iter().map(to_float).collect()
}

/// The height of the largest of some functions, raised to a power. One that is undefined spoils it.
fn highest(heights: impl Iterator<Item = Height>, power: f64) -> Height {
    let higher = |a: f64, b: f64| if b.is_nan() { f64::INFINITY } else { a.max(b * power) };
    heights.fold(Height { log: f64::NEG_INFINITY, log_with_rounding: f64::NEG_INFINITY }, |so_far, next| {
        Height {
            log: higher(so_far.log, next.log),
            log_with_rounding: higher(so_far.log_with_rounding, next.log_with_rounding),
        }
    })
}

/// Coefficients, each with the variables and exponents of its monomial.
struct Terms(Vec<(f64, Vec<(usize, i32)>)>);

impl Terms {
    fn of(polynomial: &Polynomial) -> Self {
        let powers =
            |monomial: &Monomial| monomial.powers().map(|(k, exponent)| (k, exponent as i32)).collect();
        Self(
            polynomial
                .terms()
                .iter()
                .map(|(monomial, number)| (to_float(number), powers(monomial)))
                .collect(),
        )
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|(_, powers)| 2 + 2 * powers.len()).sum::<usize>() + 20
    }

    /// The value, and the sum of the sizes of the terms.
    fn at(&self, values: &[f64]) -> (f64, f64) {
        self.0.iter().fold((0.0, 0.0), |(sum, size), (number, powers)| {
            let power = |&(k, exponent): &(usize, i32)| {
                if exponent == 1 { values[k] } else { values[k].powi(exponent) }
            };
            let term = number * powers.iter().map(power).product::<f64>();
            (sum + term, size + term.abs())
        })
    }
}

type Powers = Vec<(Terms, i32)>;

/// The generators after expansion about the point. What cancels there has cancelled exactly, and powers
/// are taken on logarithms, so the function can be followed far deeper than as it was written.
pub struct Expanded {
    weights: Vec<f64>,
    /// The constants in their places among the variables.
    values: Vec<f64>,
    /// Each atom with the scale and the factors of its argument.
    atoms: Vec<(Atom, f64, Powers)>,
    bases: Vec<Terms>,
    /// The places in `bases` of the factors of each generator, with their powers.
    generators: Vec<Vec<(usize, f64)>>,
    power: f64,
}

impl Expanded {
    /// Absent if there is no expansion, or it would be far slower than the expressions.
    pub fn of(problem: &Problem, target: &Target) -> Option<Self> {
        let (expander, generators) = problem.expansion(target)?;
        let region = &expander.region;
        let is_unit = |base: &Polynomial| region.sign(&region.restrict(base)).is_some();
        let mut bases: Vec<&Polynomial> =
            generators.iter().flat_map(|own| own.bases()).filter(|base| !is_unit(base)).collect();
        bases.sort();
        bases.dedup();
        let placed =
            |(base, power): &(Polynomial, u64)| Some((bases.binary_search(&base).ok()?, *power as f64));
        let factors = |argument: &Fraction| {
            argument.factors.iter().map(|(base, power)| (Terms::of(base), *power as i32)).collect()
        };
        let value = |kind: &Kind| if let Kind::Constant(value) = kind { value.middle() } else { 0.0 };
        let expanded = Self {
            weights: weights(problem),
            values: region.kinds.iter().map(value).collect(),
            atoms: expander
                .atoms
                .iter()
                .map(|atom| (atom.clone(), to_float(&atom.argument.scale), factors(&atom.argument)))
                .collect(),
            generators: generators
                .iter()
                .map(|own| own.factors().iter().filter_map(placed).collect())
                .collect(),
            bases: bases.iter().map(|base| Terms::of(base)).collect(),
            power: target.power() as f64,
        };
        (expanded.cost() <= 4 * AsWritten::of(problem, target).cost().max(500)).then_some(expanded)
    }
}

impl Landscape for Expanded {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn cost(&self) -> usize {
        let arguments = self.atoms.iter().flat_map(|atom| &atom.2).map(|factor| &factor.0);
        self.bases.iter().chain(arguments).map(Terms::cost).sum::<usize>()
            + self.generators.iter().map(Vec::len).sum::<usize>()
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(ExpandedEvaluator {
            form: self,
            values: self.values.clone(),
            sums: Vec::new(),
            heights: Vec::new(),
        })
    }
}

struct ExpandedEvaluator<'a> {
    form: &'a Expanded,
    values: Vec<f64>,
    sums: Vec<[f64; 2]>,
    heights: Vec<Height>,
}

impl Evaluator for ExpandedEvaluator<'_> {
    fn sums(&mut self, point: &[f64]) -> &[[f64; 2]] {
        self.values[..point.len()].copy_from_slice(point);
        for (atom, scale, factors) in &self.form.atoms {
            let argument: f64 =
                factors.iter().map(|(base, power)| base.at(&self.values).0.powi(*power)).product();
            self.values[atom.variable] = atom.shape.at(scale * argument);
        }
        self.sums.clear();
        self.sums.extend(self.form.bases.iter().map(|base| <[f64; 2]>::from(base.at(&self.values))));
        &self.sums
    }

    fn height(&mut self, point: &[f64]) -> Height {
        self.sums(point);
        self.heights.clear();
        self.heights
            .extend(self.sums.iter().map(|&[value, size]| Height::of(value, 4.0 * f64::EPSILON * size)));
        let product = |factors: &Vec<(usize, f64)>| Height {
            log: factors.iter().map(|&(base, power)| power * self.heights[base].log).sum(),
            log_with_rounding: factors
                .iter()
                .map(|&(base, power)| power * self.heights[base].log_with_rounding)
                .sum(),
        };
        highest(self.form.generators.iter().map(product), self.form.power)
    }
}

/// The expressions as they were written.
pub struct AsWritten<'a> {
    weights: Vec<f64>,
    graph: &'a Graph,
    target: &'a Target,
    parts: Vec<Id>,
    sums: Vec<Id>,
}

impl<'a> AsWritten<'a> {
    pub fn of(problem: &'a Problem, target: &'a Target) -> Self {
        let parts = problem.graph.parts(target.roots(), |_| false);
        let sums = parts
            .iter()
            .copied()
            .filter(|&id| matches!(problem.graph.operation(id), Operation::Sum(_)))
            .collect();
        Self { weights: weights(problem), graph: &problem.graph, target, parts, sums }
    }

    pub fn has_nested_sums(&self) -> bool {
        let terms: Vec<Id> =
            self.sums.iter().flat_map(|&sum| self.graph.operation(sum).operands()).copied().collect();
        self.graph.parts(&terms, |_| false).iter().any(|part| self.sums.binary_search(part).is_ok())
    }
}

impl Landscape for AsWritten<'_> {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn cost(&self) -> usize {
        self.parts.iter().map(|&id| 8 + 3 * self.graph.operation(id).operands().len()).sum()
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        let mut at_point = vec![[0.0; 2]; self.graph.len()];
        self.graph.evaluate(&self.parts, &[], &[], &mut at_point);
        Box::new(WrittenEvaluator { form: self, values: at_point.clone(), at_point, sums: Vec::new() })
    }
}

struct WrittenEvaluator<'a> {
    form: &'a AsWritten<'a>,
    at_point: Vec<[f64; 2]>,
    values: Vec<[f64; 2]>,
    sums: Vec<[f64; 2]>,
}

impl Evaluator for WrittenEvaluator<'_> {
    fn sums(&mut self, point: &[f64]) -> &[[f64; 2]] {
        let AsWritten { graph, parts, sums, .. } = self.form;
        graph.evaluate(parts, point, &self.at_point, &mut self.values);
        let size =
            |sum: Id| graph.operation(sum).operands().iter().map(|term| self.values[term.0][0].abs()).sum();
        self.sums.clear();
        self.sums.extend(sums.iter().map(|&sum| [self.values[sum.0][0], size(sum)]));
        &self.sums
    }

    fn height(&mut self, point: &[f64]) -> Height {
        let AsWritten { graph, parts, target, .. } = self.form;
        graph.evaluate(parts, point, &self.at_point, &mut self.values);
        let heights =
            target.roots().iter().map(|root| Height::of(self.values[root.0][0], self.values[root.0][1]));
        highest(heights, target.power() as f64)
    }
}
