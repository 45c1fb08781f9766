//! From the steps of a model file to a problem, with the edges of the prior.

use qwaic_formula::{ExactParameter, ExactState, Law, Step, Support, parse};
use qwaic_rlct::{Function, Id, Problem, Rational, Side};

use super::Obstacle;
use super::matrix::Matrix;

const NO_CLOSED_FORM: Obstacle =
    "the model uses a function, or a matrix exponential, with no closed form here";

/// The problem whose variables are the model's values, and the state in it before division by its trace.
pub fn translate(exact: &ExactState, names: &[String]) -> Result<(Problem, Matrix), Obstacle> {
    let mut problem = Problem::default();
    let mut ids: Vec<Option<Id>> = Vec::new();
    for step in &exact.steps {
        let graph = &mut problem.graph;
        let mut lower = |text: &str, [x, y]: [Option<Id>; 2]| {
            graph.lower(&parse(text).ok()?, &|name| if name == "x" { x } else { y }).ok()
        };
        ids.push(match *step {
            Step::Constant(ref text) => lower(text, [None; 2]),
            Step::Apply(text, operands) => lower(text, operands.map(|operand| ids[operand])),
            Step::Call(name, x) => ids[x].and_then(|x| graph.call_named(name, x)),
            Step::CoshRoot(x) => ids[x].map(|x| graph.call(Function::CoshRoot, x)),
            Step::SinhcRoot(x) => ids[x].map(|x| graph.call(Function::SinhcRoot, x)),
            Step::Parameter(k) => Some(declare(&exact.parameters[k], &names[k], &ids, &mut problem)?),
            Step::Opaque => None,
        });
    }
    let entries = exact.entries.iter().map(|&[re, im]| Some([ids[re]?, ids[im]?])).collect::<Option<_>>();
    Ok((problem, Matrix::new(entries.ok_or(NO_CLOSED_FORM)?)))
}

/// Adds a value as a variable. On an edge of its prior it is measured from that edge, which may move
/// with earlier values; such a shear keeps volumes.
fn declare(
    parameter: &ExactParameter,
    name: &str,
    ids: &[Option<Id>],
    problem: &mut Problem,
) -> Result<Id, Obstacle> {
    let at = ids[parameter.at].ok_or(NO_CLOSED_FORM)?;
    let argument = |k: usize| ids[parameter.arguments[k]].ok_or(NO_CLOSED_FORM);
    let [zero, one] = [0, 1].map(|number| problem.graph.number(number));
    let edges = match parameter.law.support() {
        Support::Between => vec![argument(0)?, argument(1)?],
        Support::Unit => vec![zero, one],
        Support::Positive => vec![zero],
        Support::Real | Support::Counts => Vec::new(),
    };
    let mut place = (at, Side::Both, Rational::ZERO);
    for (end, (edge, side)) in edges.into_iter().zip([Side::Above, Side::Below]).enumerate() {
        let gap = problem.graph.difference(at, edge);
        if problem.vanish_at_point(&[gap])[0]
            .ok_or("it could not be decided whether the point is on an edge of the prior")?
        {
            let exponent = match parameter.law {
                Law::Beta | Law::Gamma => problem.rational(argument(end)?).map(|shape| shape - Rational::ONE),
                Law::Uniform | Law::LogUniform | Law::HalfNormal | Law::HalfCauchy | Law::Exponential => {
                    Some(Rational::ZERO)
                }
                _ => None,
            };
            place = (edge, side, exponent.ok_or("the prior is not like a fixed rational power at its edge")?);
        }
    }
    problem.add_variable(name, place.0, place.1, &place.2).map_err(|_| "the model has too many parameters")
}
