//! A proof as a reader sees it: the rules used, and the charts that they end in.

use crate::algebra::{Monomial, Polynomial, Rational};
use crate::bounds::Bounds;
use crate::budget::Budget;
use crate::input::Start;
use crate::newton;
use crate::node::Node;
use crate::proof::{Change, Proof, Reason, Rule};
use crate::region::Kind;

/// Longer derivations are cut here, since a proof that shares its parts can be exponentially long.
const MOST_STEPS: usize = 2000;
/// Longer formulas are cut here.
const LONGEST_FORMULA: usize = 400;

/// One rule, applied to one ideal.
#[derive(Debug, Clone)]
pub struct Derivation {
    /// How this ideal comes from that of the step above.
    pub changes: Vec<String>,
    /// Its generators.
    pub generators: Vec<String>,
    /// A short, fixed name for the rule.
    pub rule: &'static str,
    /// What the rule says here.
    pub reason: String,
    /// What it proves, on the scale of the final answer.
    pub bounds: Bounds,
    /// The charts that it ends in.
    pub charts: Vec<Chart>,
    /// The steps that it rests on.
    pub steps: Vec<Derivation>,
}

/// Coordinates u in which the function is u^k, or u^2k for a sum of squares, and the measure is |u^h| du.
#[derive(Debug, Clone)]
pub struct Chart {
    /// The old coordinates in the new ones. Changes that have no polynomial inverse are listed in order.
    pub map: Vec<String>,
    /// Each new coordinate, with its k and its h.
    pub axes: Vec<(String, u128, Rational)>,
}

/// What a step inherits from those above it.
#[derive(Clone)]
struct Context {
    changes: Vec<Change>,
    /// The power of this ideal that the original one is.
    power: u64,
}

struct Writer {
    names: Vec<String>,
    /// The number of variables that the original ideal has.
    width: usize,
    /// 2 for a sum of squares.
    scale: u64,
    steps_left: usize,
}

pub(crate) fn derive(start: &Start, proof: &Proof, scale: u64) -> Derivation {
    let mut writer =
        Writer { names: start.names.clone(), width: start.names.len(), scale, steps_left: MOST_STEPS };
    writer.proof(proof, start.definitions.clone(), &Context { changes: Vec::new(), power: 1 })
}

fn cut(mut formula: String) -> String {
    if formula.len() > LONGEST_FORMULA {
        formula.truncate(formula.floor_char_boundary(LONGEST_FORMULA));
        formula += " ...";
    }
    formula
}

impl Writer {
    /// Variables past the named ones are remainders.
    fn name_up_to(&mut self, width: usize) {
        while self.names.len() < width {
            self.names.push(format!("o{}", self.names.len() + 1 - self.width));
        }
    }

    fn proof(&mut self, proof: &Proof, changes: Vec<String>, context: &Context) -> Derivation {
        self.name_up_to(proof.node.region.width());
        let is_cut = self.steps_left == 0;
        self.steps_left = self.steps_left.saturating_sub(1);
        let mut steps: Vec<Derivation> = proof
            .reasons
            .iter()
            .filter(|_| !is_cut)
            .map(|reason| self.reason(&proof.node, reason, context))
            .collect();
        let (rule, reason) = match steps.len() {
            1 => return Derivation { changes, ..steps.remove(0) },
            0 if is_cut => ("omitted", "the derivation is too long to show"),
            0 => ("none", "no rule applied within the budget"),
            _ => ("both", "one rule bounds it from above and one from below"),
        };
        Derivation { changes, steps, ..self.step(&proof.node, rule, reason.into(), &proof.bounds, context) }
    }

    fn step(
        &self,
        node: &Node,
        rule: &'static str,
        reason: String,
        bounds: &Bounds,
        context: &Context,
    ) -> Derivation {
        let generators = node.generators.iter().map(|generator| cut(generator.text(&self.names))).collect();
        let bounds = bounds.of_power(&(Rational::from(context.power) * Rational::from(self.scale)));
        Derivation {
            changes: Vec::new(),
            generators,
            rule,
            reason,
            bounds,
            charts: Vec::new(),
            steps: Vec::new(),
        }
    }

    fn reason(&mut self, node: &Node, reason: &Reason, context: &Context) -> Derivation {
        let (rule, sentence) = describe(&reason.rule);
        let mut step = self.step(node, rule, sentence, &reason.bounds, context);
        step.charts = self.charts(node, reason, context);
        for (changes, child) in &reason.children {
            let power = if let Rule::Power(power) = reason.rule {
                context.power.saturating_mul(power)
            } else {
                context.power
            };
            let inherited = Context { changes: [&context.changes[..], changes].concat(), power };
            let changes = changes.iter().filter_map(|change| self.change(change)).collect();
            step.steps.push(self.proof(child, changes, &inherited));
        }
        step
    }

    fn change(&self, change: &Change) -> Option<String> {
        let names = &self.names;
        Some(cut(match change {
            Change::Put(k, value) if *value == Polynomial::variable(*k) => return None,
            Change::Put(k, value) => format!("{} -> {}", names[*k], value.text(names)),
            Change::Name(k, value) => format!("{} -> {}", value.text(names), names[*k]),
            Change::Keep(k) => format!("at {} = 0", names[*k]),
            Change::Avoid(value) => format!("where {} != 0", value.text(names)),
        }))
    }

    fn charts(&self, node: &Node, reason: &Reason, context: &Context) -> Vec<Chart> {
        let mut context = context.clone();
        let mut node = node.clone();
        let budget = &Budget::new(1_000_000);
        if let Rule::Plane(shifts) = &reason.rule {
            for shift in shifts {
                let Change::Put(k, value) = shift else { continue };
                let Ok(shifted) = node.map(|factor| factor.substitute(*k, value, budget)) else {
                    return Vec::new();
                };
                node = shifted;
            }
            context.changes.extend_from_slice(shifts);
        }
        let used: Vec<usize> = node.variables().into_iter().filter(|&k| node.region.may_vanish(k)).collect();
        let axis = |k: usize| (k, (0..node.region.width()).map(|other| u64::from(other == k)).collect());
        let cones: Vec<Vec<(usize, Vec<u64>)>> = match (&reason.rule, &reason.normal, &used[..]) {
            (Rule::Monomial, ..) if node.generators.len() == 1 => {
                vec![used.iter().copied().map(axis).collect()]
            }
            (Rule::Plane(_), _, &[x, y]) if let Ok(rays) = newton::regular_fan(&node, [x, y], budget) => {
                rays.windows(2).map(|pair| vec![(x, pair[0].clone()), (y, pair[1].clone())]).collect()
            }
            (_, Some(normal), _) => {
                let lightest = (0..normal.len()).filter(|&k| normal[k] > 0).min_by_key(|&k| normal[k]);
                lightest.map(|k| vec![(k, normal.clone())]).into_iter().collect()
            }
            _ => Vec::new(),
        };
        cones.iter().map(|rays| self.chart(&node, rays, &context, budget)).collect()
    }

    /// The monomial map in which each ray gives the powers of one new coordinate.
    fn chart(&self, node: &Node, rays: &[(usize, Vec<u64>)], context: &Context, budget: &Budget) -> Chart {
        let image = |k: usize| {
            let own =
                if rays.iter().any(|ray| ray.0 == k) { Monomial::ONE } else { Monomial::power_of(k, 1) };
            rays.iter().fold(own, |so_far, (axis, ray)| so_far.with(*axis, ray.get(k).copied().unwrap_or(0)))
        };
        let toric = |term: &Monomial| {
            term.powers().fold(Monomial::ONE, |so_far, (k, exponent)| so_far.times(&image(k).power(exponent)))
        };
        let composed = |k: usize| {
            context.changes.iter().try_fold(Polynomial::variable(k), |so_far, change| match change {
                Change::Put(variable, value) => so_far.substitute(*variable, value, budget).ok(),
                Change::Name(variable, value) => {
                    let slope = value.derivative(*variable).as_constant().filter(|slope| !slope.is_zero())?;
                    let old = Polynomial::variable(*variable).minus(&value.coefficient_of(*variable, 0));
                    so_far.substitute(*variable, &old.scaled(&(Rational::ONE / slope)), budget).ok()
                }
                Change::Keep(_) | Change::Avoid(_) => Some(so_far),
            })
        };
        let variables = (0..self.width).filter(|&k| !matches!(node.region.kinds[k], Kind::Constant(_)));
        let whole: Option<Vec<Change>> =
            variables.clone().map(|k| Some(Change::Put(k, composed(k)?.map_monomials(toric)))).collect();
        let changes = whole.unwrap_or_else(|| {
            context
                .changes
                .iter()
                .cloned()
                .chain(variables.map(|k| Change::Put(k, image(k).into())))
                .collect()
        });
        let axis = |(k, ray): &(usize, Vec<u64>)| {
            let order = node.generators.iter().map(|generator| generator.order(ray)).min().unwrap_or(0);
            let weight = ray
                .iter()
                .zip(&node.region.weights)
                .fold(Rational::NEG_ONE, |sum, (&own, weight)| sum + weight * Rational::from(own));
            (self.names[*k].clone(), order.saturating_mul(context.power.into()), weight)
        };
        Chart {
            map: changes.iter().filter_map(|change| self.change(change)).collect(),
            axes: rays.iter().map(axis).collect(),
        }
    }
}

fn describe(rule: &Rule) -> (&'static str, String) {
    let (name, sentence) = match rule {
        Rule::NoZero => ("no-zero", "the generators have no common zero here"),
        Rule::Monomial => ("monomial", "the generators are monomials, so their Newton polyhedron decides"),
        Rule::NewtonBound => ("newton-bound", "the Newton polyhedron of all terms is an upper bound"),
        Rule::MonomialBound => ("monomial-bound", "the generators that are monomials give a lower bound"),
        Rule::OrderBound => ("order-bound", "the order of vanishing bounds it"),
        Rule::LeadingTerms => ("leading-terms", "the leading terms of the generators give a lower bound"),
        Rule::SignChange => ("sign-change", "a factor changes sign, which gives an upper bound"),
        Rule::Rank(rank) => return ("rank", format!("the Jacobian has rank at least {rank}")),
        Rule::Nondegenerate => {
            ("nondegenerate", "no compact face of the Newton polyhedron has a real zero off the axes")
        }
        Rule::SmoothFaces => {
            ("smooth-faces", "the real zeros of each compact face of the Newton polyhedron are smooth")
        }
        Rule::Plane(_) => {
            ("two-variables", "in adapted coordinates, the Newton polygon and its real roots decide")
        }
        Rule::Arrangement => {
            ("arrangement", "the factors are linear, so the subspaces where they meet decide")
        }
        Rule::Power(power) => {
            return ("power", format!("the generators are powers; take the root of degree {power}"));
        }
        Rule::Sum => ("sum", "the generators fall into groups with disjoint variables, whose thresholds add"),
        Rule::Product => ("product", "the factors have disjoint variables, so the least threshold counts"),
        Rule::Factor => ("factor", "the generators factor"),
        Rule::Straighten => ("straighten", "a change of coordinates shortens the generators"),
        Rule::Grading => ("scaling", "a scaling keeps the ideal, so one point of each orbit is enough"),
        Rule::Coordinate => ("coordinate", "a smooth function becomes a coordinate"),
        Rule::Cases => ("cases", "a coefficient vanishes or it does not; the least threshold counts"),
        Rule::BlowUp => ("blow-up", "blow up; the least threshold over the charts counts"),
    };
    (name, sentence.into())
}
