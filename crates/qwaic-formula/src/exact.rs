//! A quantum model as a list of real operations in which no constant has been rounded.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use crate::joint::scope_of_laws;
use crate::program::{Function, Graph, Node, Op, Real, Uses};
use crate::{Body, Law, ModelFile};

/// One operation. Its operands are the places of earlier ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// A constant expression, such as `0.1`, `-pi` or `sqrt(1/2)`.
    Constant(String),
    /// A value of the model, by its place among the values.
    Parameter(usize),
    /// An expression in `x` and `y`, which stand for the two operands.
    Apply(&'static str, [usize; 2]),
    /// A function of the language, by its name.
    Call(&'static str, usize),
    /// cosh(sqrt x), continued below zero.
    CoshRoot(usize),
    /// sinh(sqrt x) / sqrt x, continued in the same way.
    SinhcRoot(usize),
    /// Something with no closed form, such as the exponential of a general matrix.
    Opaque,
}

/// One value of a model.
#[derive(Debug, Clone)]
pub struct ExactParameter {
    /// Its prior.
    pub law: Law,
    /// The steps of that law's arguments, which come before the parameter's own.
    pub arguments: [usize; 3],
    /// The step of its value at the point.
    pub at: usize,
}

/// A state and a point, as steps.
#[derive(Debug, Clone)]
pub struct ExactState {
    /// Every step.
    pub steps: Vec<Step>,
    /// The values, in the file's order.
    pub parameters: Vec<ExactParameter>,
    /// The steps of the real and the imaginary part of each entry, row by row, before division by the trace.
    pub entries: Vec<[usize; 2]>,
}

impl ModelFile {
    /// The state about the point `name=expression,...`. Absent if there is no state, or if the file or
    /// the point makes sense only after rounding.
    pub fn exact_state(&self, at: &str) -> Option<ExactState> {
        let Body::State { state, .. } = &self.body else { return None };
        let (graph, values) = self.read_point(at, Graph::exact()).ok()?;
        let mut scope = scope_of_laws(self);
        scope.graph = graph;
        let mut values = scope.graph.nodes(values).into_iter();
        let (mut parameters, mut inputs) = (Vec::new(), Vec::new());
        for variable in &self.parameters {
            for arguments in scope.arguments_of(variable).ok()? {
                let arguments = arguments.map(|argument| scope.graph.node(argument));
                parameters.push(ExactParameter { law: variable.law, arguments, at: values.next()? });
            }
            inputs.extend(scope.inputs([(variable.name.as_str(), variable.shape)], Uses::PARAMETERS));
        }
        let matrix = scope.lower(state).ok()?;
        let graph = &mut scope.graph;
        let entries = matrix
            .entries
            .iter()
            .map(|entry| [entry.re, entry.im].map(|part: Real| graph.node(part)))
            .collect();
        Some(ExactState {
            steps: (0..graph.len()).map(|node| step(graph, node, &inputs)).collect(),
            parameters,
            entries,
        })
    }
}

fn step(graph: &Graph, node: Node, inputs: &[Node]) -> Step {
    match *graph.op(node) {
        Op::Constant(bits) => Step::Constant(constant(f64::from_bits(bits))),
        Op::Input => match graph.literal_at(node) {
            Some(digits) => Step::Constant(digits.into()),
            None => inputs.binary_search(&node).map_or(Step::Opaque, Step::Parameter),
        },
        Op::Apply(function, operands) => match function {
            Function::Add => Step::Apply("x + y", operands),
            Function::Subtract => Step::Apply("x - y", operands),
            Function::Multiply if operands[0] == operands[1] => Step::Apply("x^2", operands),
            Function::Multiply => Step::Apply("x * y", operands),
            Function::Divide => Step::Apply("x / y", operands),
            Function::Negate => Step::Apply("-x", operands),
            Function::Power => Step::Apply("x^y", operands),
            Function::CoshRoot => Step::CoshRoot(operands[0]),
            Function::SinhcRoot => Step::SinhcRoot(operands[0]),
            _ => crate::lower::name_of(function).map_or(Step::Opaque, |name| Step::Call(name, operands[0])),
        },
        Op::Exponential(_) | Op::Part(..) => Step::Opaque,
    }
}

/// An exact graph folds only short binary fractions. The language itself brings in two other numbers.
fn constant(number: f64) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    match number.abs() {
        PI => format!("{sign}pi"),
        size if (size - FRAC_1_SQRT_2).abs() < 1e-15 => format!("{sign}sqrt(1/2)"),
        size => format!("{sign}{size:.24}"),
    }
}
