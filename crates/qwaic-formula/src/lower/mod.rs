//! From syntax trees to a graph of real operations: names are resolved and matrices taken apart.

mod builtins;
mod exponential;
mod operators;
mod value;

use std::collections::HashMap;

pub(crate) use builtins::{is_reserved, name_of};
use operators::{Outcome, check_real, common_shape, whole_number};
use qwaic_core::quoted;
use value::Complex;
pub use value::Shape;
pub(crate) use value::Value;

use crate::file::{Definition, Variable};
use crate::law::{Arguments, Law};
use crate::program::{Function, Graph, MOST_NODES, MOST_WORK, Node, Real, Uses};
use crate::syntax::{Expr, ExprKind, Factor, Sign};
use crate::{Fault, Span};

/// One number with a named law, as a density met it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Variate {
    pub(crate) law: Law,
    pub(crate) subject: Real,
    pub(crate) arguments: Arguments<Real>,
}

/// A graph, and the names that stand for parts of it.
pub(crate) struct Scope<'a> {
    pub(crate) graph: Graph,
    /// The nodes that are named densities, from which data can be drawn.
    pub(crate) densities: HashMap<Node, Vec<Variate>>,
    values: HashMap<&'a str, Value>,
    definitions: HashMap<&'a str, &'a Definition>,
    /// Names that the file has and this scope may not use yet, with the reason.
    withheld: HashMap<&'a str, &'static str>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(definitions: &'a [Definition]) -> Self {
        Self {
            graph: Graph::default(),
            densities: HashMap::new(),
            values: HashMap::new(),
            definitions: definitions
                .iter()
                .map(|definition| (definition.name.as_str(), definition))
                .collect(),
            withheld: HashMap::new(),
        }
    }

    pub(crate) fn bind(&mut self, name: &'a str, value: Value) {
        self.values.insert(name, value);
    }

    /// Makes each variable an input of the graph, and returns the nodes of all their entries.
    pub(crate) fn inputs(
        &mut self,
        variables: impl IntoIterator<Item = (&'a str, Shape)>,
        uses: Uses,
    ) -> Vec<Node> {
        let mut all = Vec::new();
        for (name, shape) in variables {
            let nodes: Vec<Node> = (0..shape.size()).map(|_| self.graph.input(uses)).collect();
            self.bind(name, Value::of_reals(shape, nodes.iter().copied().map(Real::Plus)));
            all.extend(nodes);
        }
        all
    }

    /// Lowers the definitions that nothing has used, to find their faults too.
    pub(crate) fn check_definitions(&mut self, definitions: &[Definition]) -> Result<(), Fault> {
        definitions.iter().try_for_each(|definition| {
            self.lower(&Expr { kind: ExprKind::Name(definition.name.clone()), span: definition.value.span })
                .map(drop)
        })
    }

    /// `reason` follows the name in the message for a use of it before [`Self::bind`].
    pub(crate) fn withhold(&mut self, name: &'a str, reason: &'static str) {
        self.withheld.insert(name, reason);
    }

    /// The value of an expression.
    pub(crate) fn lower(&mut self, tree: &Expr) -> Result<Value, Fault> {
        self.define_names_in(tree, &mut Vec::new())?;
        self.value(tree)
    }

    /// The same for one that must be real.
    pub(crate) fn lower_real(&mut self, tree: &Expr) -> Result<Value, Fault> {
        let value = self.lower(tree)?;
        check_real(&value).map_err(|message| Fault::new(tree.span, message))?;
        Ok(value)
    }

    /// The arguments of the law of each entry of a variable.
    pub(crate) fn arguments_of(&mut self, variable: &Variable) -> Result<Vec<Arguments<Real>>, Fault> {
        let mut values = Vec::new();
        for tree in &variable.arguments {
            let value = self.lower_real(tree)?;
            if !value.is_number() && value.shape != variable.shape {
                let message = format!(
                    "this is {}, and {} is {}; give a number, or put the size after the law, as in normal(m, 1)[3]",
                    value.shape, variable.name, variable.shape
                );
                return Err(Fault::new(tree.span, message));
            }
            values.push(value);
        }
        (0..variable.shape.size())
            .map(|index| law_arguments(variable.law, &values, index))
            .collect::<Outcome<_>>()
            .map_err(|message| Fault::new(variable.span, message))
    }

    /// Fails if the graph has passed its limits, after which its arithmetic is void.
    pub(crate) fn afford(&mut self, work: usize, span: Span) -> Result<(), Fault> {
        if self.graph.afford(work) {
            return Ok(());
        }
        let message = format!(
            "the model grows too large here: the limits are {MOST_NODES} operations, and {MOST_WORK} before \
             constants are folded; use smaller matrices or fewer products"
        );
        Err(Fault::new(span, message))
    }

    /// Each definition is lowered once, before the expression that uses it. A chain of them therefore
    /// neither multiplies the work nor adds up the depths of their trees.
    fn define_names_in(&mut self, tree: &Expr, path: &mut Vec<&'a str>) -> Result<(), Fault> {
        for (name, span) in tree.names() {
            let Some(&definition) = self.definitions.get(name).filter(|_| !self.values.contains_key(name))
            else {
                continue;
            };
            if let Some(first) = path.iter().position(|&open| open == name) {
                let cycle = &path[first..];
                let rest = if cycle.len() > 6 { " -> ..." } else { "" };
                let cycle = cycle[..cycle.len().min(6)].join(" -> ");
                let message =
                    format!("{name} is defined through itself ({cycle}{rest} -> {name}); break the cycle");
                return Err(Fault::new(span, message));
            }
            path.push(&definition.name);
            self.define_names_in(&definition.value, path)?;
            path.pop();
            let value = self.value(&definition.value)?;
            self.bind(&definition.name, value);
        }
        Ok(())
    }

    fn value(&mut self, tree: &Expr) -> Result<Value, Fault> {
        let outcome = match &tree.kind {
            ExprKind::Number(digits) => Ok(self.graph.literal(digits).into()),
            ExprKind::Name(name) => self.named(name),
            ExprKind::Text(_) => Err("quoted letters belong in pauli() or ket(); remove the quotes".into()),
            ExprKind::Negate(inner) => Ok(self.value(inner)?.map(Complex::negated)),
            ExprKind::Sum(terms) => Ok(self.chain(terms, |sum, sign, term, graph| match sign {
                Sign::Plus => operators::add(sum, term, graph),
                Sign::Minus => operators::add(sum, &term.map(Complex::negated), graph),
            })?),
            ExprKind::Product(factors) => {
                Ok(self.chain(factors, |product, join, factor, graph| match join {
                    Factor::Times => operators::multiply(product, factor, graph),
                    Factor::Over => operators::divide(product, factor, graph),
                })?)
            }
            ExprKind::Power(base, exponent) => {
                operators::power(&self.value(base)?, &self.value(exponent)?, &mut self.graph)
            }
            ExprKind::Call(name, arguments) => self.call(name, arguments)?,
            ExprKind::List(items) => operators::stack(&self.each(items)?),
            ExprKind::Index(whole, indices) => {
                let whole = self.value(whole)?;
                let indices: Outcome<Vec<usize>> = self.each(indices)?.iter().map(whole_number).collect();
                indices.and_then(|indices| operators::index(&whole, &indices))
            }
        };
        self.checked(outcome, tree.span)
    }

    fn checked(&mut self, outcome: Outcome, span: Span) -> Result<Value, Fault> {
        self.afford(outcome.as_ref().map_or(0, |value| value.entries.len()), span)?;
        let value = outcome.map_err(|message| Fault::new(span, message))?;
        let mut constants =
            value.entries.iter().flat_map(|entry| [entry.re, entry.im]).filter_map(Real::known);
        match constants.find(|number| !number.is_finite()) {
            None => Ok(value),
            Some(number) if number.is_nan() => {
                Err(Fault::new(span, "this has no real value; keep each function within its domain"))
            }
            Some(_) => {
                Err(Fault::new(span, "this is infinite, or beyond the limit of 1.8e308; make it smaller"))
            }
        }
    }

    fn each(&mut self, trees: &[Expr]) -> Result<Vec<Value>, Fault> {
        trees.iter().map(|tree| self.value(tree)).collect()
    }

    /// A fault in joining two operands points at the second.
    fn chain<Join: Copy>(
        &mut self,
        operands: &[(Join, Expr)],
        join: impl Fn(&Value, Join, &Value, &mut Graph) -> Outcome,
    ) -> Result<Value, Fault> {
        let mut result = self.value(&operands[0].1)?;
        for (how, tree) in &operands[1..] {
            let outcome = join(&result, *how, &self.value(tree)?, &mut self.graph);
            result = self.checked(outcome, tree.span)?;
        }
        Ok(result)
    }

    fn named(&self, name: &str) -> Outcome {
        if let Some(value) = self.values.get(name).cloned().or_else(|| builtins::constant(name)) {
            return Ok(value);
        }
        if let Some(reason) = self.withheld.get(name) {
            return Err(format!("{name} {reason}"));
        }
        if is_reserved(name) {
            return Err(format!("{name} is a function; write {name}(...)"));
        }
        let known = self.values.keys().chain(self.definitions.keys()).copied().chain(["pi"]);
        let advice = suggestion(name, known).unwrap_or("add it under [parameters] or [define]".into());
        Err(format!("there is no name {}; {advice}", quoted(name)))
    }

    /// The outer fault is in an argument, and the inner one in the call.
    fn call(&mut self, name: &str, arguments: &[Expr]) -> Result<Outcome, Fault> {
        if let ("pauli" | "ket", [Expr { kind: ExprKind::Text(letters), .. }]) = (name, arguments) {
            return Ok(builtins::call_with_letters(name, letters, &mut self.graph));
        }
        if name == "pauli" {
            return Ok(Err("pauli takes letters in quotes; write pauli('XZ')".into()));
        }
        if builtins::functions().any(|function| function == name) {
            let arguments = self.each(arguments)?;
            return Ok(builtins::call(name, &arguments, &mut self.graph));
        }
        if let Some(law) = Law::named(name) {
            let arguments = self.each(arguments)?;
            return Ok(self.density(law, &arguments));
        }
        let advice = match self.named(name) {
            Ok(_) => Some("write a product with *".into()),
            Err(_) => suggestion(name, builtins::functions().chain(Law::all().map(Law::name))),
        };
        let advice = advice.as_deref().unwrap_or("docs/model-files.md lists the functions");
        Ok(Err(format!("there is no function {}; {advice}", quoted(name))))
    }

    /// A vector has the joint density of independent entries. A number has one density for each entry of
    /// the other arguments, which are then the components of a mixture.
    fn density(&mut self, law: Law, values: &[Value]) -> Outcome {
        let (name, needed) = (law.name(), law.arguments());
        if values.len() != needed.len() + 1 {
            return Err(format!(
                "as a density, {name} takes its point first; write {name}(x, {})",
                needed.join(", ")
            ));
        }
        values.iter().try_for_each(check_real)?;
        let shape = common_shape(values)?;
        let variate = |index: usize| {
            let arguments = law_arguments(law, &values[1..], index)?;
            Ok(Variate { law, subject: values[0].spread(index).re, arguments })
        };
        let variates: Vec<Variate> = (0..shape.size()).map(variate).collect::<Outcome<_>>()?;
        let mut joint = |variates: &[Variate]| {
            let graph = &mut self.graph;
            let logs: Vec<Real> =
                variates.iter().map(|v| law.log_density(graph, v.subject, v.arguments)).collect();
            let log = graph.sum(logs);
            let density = graph.unary(Function::Exp, log);
            if let Real::Plus(node) = density {
                self.densities.insert(node, variates.to_vec());
            }
            density
        };
        Ok(if values[0].is_number() {
            Value::of_reals(shape, variates.chunks(1).map(joint))
        } else {
            joint(&variates).into()
        })
    }
}

/// The arguments of one entry. If all are fixed they are checked here.
fn law_arguments(law: Law, values: &[Value], index: usize) -> Outcome<Arguments<Real>> {
    let arguments = [0, 1, 2].map(|k| values.get(k).map_or(Real::ZERO, |value| value.spread(index).re));
    if let [Some(a), Some(b), Some(c)] = arguments.map(Real::known)
        && let Some(rule) = law.broken_rule([a, b, c])
    {
        return Err(format!("{rule}; change the arguments"));
    }
    Ok(arguments)
}

/// "did you mean ...?", if a known name differs only in case or by one slip.
pub(crate) fn suggestion<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<String> {
    let typed = name.to_lowercase().into_bytes();
    let is_near = |candidate: &&str| {
        let meant = candidate.to_lowercase().into_bytes();
        let start = typed.iter().zip(&meant).take_while(|(a, b)| a == b).count();
        let end =
            typed[start..].iter().rev().zip(meant[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        match (&typed[start..typed.len() - end], &meant[start..meant.len() - end]) {
            ([], []) => true,
            ([a, b], [c, d]) => (a, b) == (d, c),
            (typed_part, meant_part) => typed.len() > 2 && typed_part.len().max(meant_part.len()) == 1,
        }
    };
    known.filter(is_near).min().map(|meant| format!("did you mean {meant}?"))
}

/// The shape that follows a law, as in `normal(0, 1)[2, 3]`.
pub(crate) fn declared_shape(sizes: &[Expr], scope: &mut Scope) -> Result<Shape, Fault> {
    let mut size = |tree: &Expr| match whole_number(&scope.lower(tree)?) {
        Ok(size @ 1..) => Ok(size),
        _ => Err(Fault::new(tree.span, "a size is a fixed whole number; give 1 or more")),
    };
    match sizes {
        [] => Ok(Shape::NUMBER),
        [rows] => Ok(Shape::vector(size(rows)?)),
        [rows, columns] => Ok(Shape { rows: size(rows)?, columns: size(columns)? }),
        [_, _, third, ..] => {
            Err(Fault::new(third.span, "a parameter is a vector or a matrix; give one size or two"))
        }
    }
}
