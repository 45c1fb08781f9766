//! A graph of real operations in which constants are folded, zeros dropped and repeats shared.

use std::collections::{BTreeMap, HashMap};

use qwaic_core::c64;

use super::Function;
use super::exponential::Exponential;

/// The most operations that a graph may keep.
pub(crate) const MOST_NODES: usize = 1 << 19;
/// The most operations that building it may take, those that fold away too.
pub(crate) const MOST_WORK: usize = 1 << 24;

/// A place in a graph. Operands always come before their results.
pub(crate) type Node = usize;

/// A real number. Signs and constants stay out of the graph, where they would hide repeats.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Real {
    Known(f64),
    Plus(Node),
    Minus(Node),
}

impl Real {
    pub(crate) const ZERO: Self = Self::Known(0.0);
    pub(crate) const ONE: Self = Self::Known(1.0);

    pub(crate) fn known(self) -> Option<f64> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    fn is_negated(self) -> bool {
        matches!(self, Self::Minus(_) | Self::Known(..0.0))
    }

    fn negated_if(self, negate: bool) -> Self {
        if negate { -self } else { self }
    }

    fn unsigned(self) -> Self {
        self.negated_if(self.is_negated())
    }
}

impl std::ops::Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(0.0 - value),
            Self::Plus(node) => Self::Minus(node),
            Self::Minus(node) => Self::Plus(node),
        }
    }
}

/// Which kinds of input a node depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Uses {
    pub(crate) parameters: bool,
    pub(crate) data: bool,
}

impl Uses {
    pub(crate) const PARAMETERS: Self = Self { parameters: true, data: false };
    pub(crate) const DATA: Self = Self { parameters: false, data: true };
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of a number.
    Constant(u64),
    Input,
    /// A function of one argument has it twice.
    Apply(Function, [Node; 2]),
    /// The exponential of a square matrix, given as real and imaginary parts in turn, row by row.
    Exponential(Box<[Node]>),
    /// One of the numbers of an exponential, in the same order.
    Part(Node, usize),
}

impl Op {
    pub(crate) fn operands(&self) -> &[Node] {
        match self {
            Self::Constant(_) | Self::Input => &[],
            Self::Apply(_, operands) => operands,
            Self::Exponential(operands) => operands,
            Self::Part(whole, _) => std::slice::from_ref(whole),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<(Op, Uses)>,
    seen: HashMap<Op, Node>,
    work: usize,
    /// In a graph that rounds nothing, the inputs that stand for decimals, with their digits.
    literals: Option<BTreeMap<Node, String>>,
}

/// Whether `function` takes `x` and `y` to `value` with no rounding. It may say no when it does.
fn is_unrounded(function: Function, [x, y, value]: [f64; 3]) -> bool {
    // Sums and products of such numbers have room in a float.
    let is_short = |number: f64| (number * 1024.0).fract() == 0.0 && number.abs() <= 32768.0;
    [x, y, value].into_iter().all(is_short)
        && match function {
            Function::Add | Function::Subtract | Function::Multiply | Function::Abs => true,
            Function::Divide => value * y == x,
            Function::Sqrt => value * value == x,
            Function::Power => x.fract() == 0.0 && y.fract() == 0.0 && y >= 0.0,
            Function::Sin | Function::Cos | Function::Exp => x == 0.0,
            _ => false,
        }
}

impl Graph {
    /// A graph that folds constants only where that rounds nothing.
    pub(crate) fn exact() -> Self {
        Self { literals: Some(BTreeMap::new()), ..Self::default() }
    }

    /// The number that an unsigned decimal writes.
    pub(crate) fn literal(&mut self, digits: &str) -> Real {
        let significant =
            if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
        let is_whole = significant.len() < 16 && significant.bytes().all(|digit| digit.is_ascii_digit());
        let Some(literals) = self.literals.as_mut().filter(|_| !is_whole) else {
            return Real::Known(digits.parse().unwrap_or(f64::NAN));
        };
        literals.insert(self.nodes.len(), digits.into());
        Real::Plus(self.input(Uses::default()))
    }

    pub(crate) fn literal_at(&self, node: Node) -> Option<&str> {
        self.literals.as_ref()?.get(&node).map(String::as_str)
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn op(&self, node: Node) -> &Op {
        &self.nodes[node].0
    }

    pub(crate) fn uses(&self, node: Node) -> Uses {
        self.nodes[node].1
    }

    /// A node as an operand of further arithmetic.
    pub(crate) fn real(&self, node: Node) -> Real {
        match *self.op(node) {
            Op::Constant(bits) => Real::Known(f64::from_bits(bits)),
            _ => Real::Plus(node),
        }
    }

    /// Counts work against the limits. Once they are passed all arithmetic gives zero at no cost, and
    /// the builder must report it.
    pub(crate) fn afford(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        self.work <= MOST_WORK && self.nodes.len() <= MOST_NODES
    }

    pub(crate) fn input(&mut self, uses: Uses) -> Node {
        self.nodes.push((Op::Input, uses));
        self.nodes.len() - 1
    }

    fn share(&mut self, op: Op) -> Node {
        *self.seen.entry(op).or_insert_with_key(|op| {
            let any = |test: fn(Uses) -> bool| op.operands().iter().any(|&node| test(self.nodes[node].1));
            let uses = Uses { parameters: any(|uses| uses.parameters), data: any(|uses| uses.data) };
            self.nodes.push((op.clone(), uses));
            self.nodes.len() - 1
        })
    }

    /// The node that holds a number.
    pub(crate) fn node(&mut self, real: Real) -> Node {
        match real {
            Real::Known(value) => self.share(Op::Constant(value.to_bits())),
            Real::Plus(node) => node,
            Real::Minus(node) => self.share(Op::Apply(Function::Negate, [node; 2])),
        }
    }

    pub(crate) fn nodes(&mut self, reals: impl IntoIterator<Item = Real>) -> Vec<Node> {
        reals.into_iter().map(|real| self.node(real)).collect()
    }

    /// Marks the nodes that `outputs` need, looking no further back than a node that `stops`.
    pub(crate) fn needed(&self, outputs: &[Node], stops: impl Fn(Node) -> bool) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        outputs.iter().for_each(|&node| needed[node] = true);
        for node in (0..self.len()).rev() {
            if needed[node] && !stops(node) {
                self.op(node).operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        needed
    }

    pub(crate) fn unary(&mut self, function: Function, x: Real) -> Real {
        match (function, x) {
            (Function::Negate, _) => -x,
            (Function::Cos | Function::Abs, Real::Minus(_)) => self.unary(function, -x),
            (Function::Sin, Real::Minus(_)) => -self.unary(function, -x),
            (Function::Ln, Real::Plus(node)) => match *self.op(node) {
                Op::Apply(Function::Exp, [exponent, _]) => self.real(exponent),
                _ => self.binary(function, x, x),
            },
            _ => self.binary(function, x, x),
        }
    }

    pub(crate) fn binary(&mut self, function: Function, x: Real, y: Real) -> Real {
        if !self.afford(1) {
            return Real::ZERO;
        }
        if let (Real::Known(x), Real::Known(y)) = (x, y) {
            let value = function.apply(x, y).0;
            if self.literals.is_none() || is_unrounded(function, [x, y, value]) {
                return Real::Known(value);
            }
        }
        let mut operands = [self.node(x), self.node(y)];
        let swapped = operands[0] > operands[1]
            && matches!(function, Function::Add | Function::Subtract | Function::Multiply);
        if swapped {
            operands.reverse();
        }
        Real::Plus(self.share(Op::Apply(function, operands)))
            .negated_if(swapped && function == Function::Subtract)
    }

    pub(crate) fn add(&mut self, x: Real, y: Real) -> Real {
        match (x, y) {
            (Real::Known(0.0), other) | (other, Real::Known(0.0)) => other,
            _ if x == -y && x.known().is_none() => Real::ZERO,
            _ => {
                let function =
                    if x.is_negated() == y.is_negated() { Function::Add } else { Function::Subtract };
                self.binary(function, x.unsigned(), y.unsigned()).negated_if(x.is_negated())
            }
        }
    }

    pub(crate) fn subtract(&mut self, x: Real, y: Real) -> Real {
        self.add(x, -y)
    }

    pub(crate) fn sum(&mut self, terms: impl IntoIterator<Item = Real>) -> Real {
        terms.into_iter().fold(Real::ZERO, |sum, term| self.add(sum, term))
    }

    pub(crate) fn multiply(&mut self, x: Real, y: Real) -> Real {
        let product = match (x.unsigned(), y.unsigned()) {
            (Real::Known(0.0), _) | (_, Real::Known(0.0)) => Real::ZERO,
            (Real::Known(1.0), other) | (other, Real::Known(1.0)) => other,
            (x, y) => self.binary(Function::Multiply, x, y),
        };
        product.negated_if(x.is_negated() != y.is_negated())
    }

    /// One reciprocal serves every entry of a matrix and every row of data.
    pub(crate) fn divide(&mut self, x: Real, y: Real) -> Real {
        if x.known().is_some() && y.known().is_some() {
            return self.binary(Function::Divide, x, y);
        }
        let reciprocal = self.binary(Function::Divide, Real::ONE, y.unsigned());
        self.multiply(x, reciprocal.negated_if(y.is_negated()))
    }

    /// The exponential of a `dim` by `dim` matrix, in the order of [`Op::Exponential`].
    pub(crate) fn exponential(&mut self, dim: usize, parts: &[Real]) -> Vec<Real> {
        if !self.afford(Exponential::work(dim)) {
            return vec![Real::ZERO; parts.len()];
        }
        let known = parts.iter().map(|part| part.known()).collect::<Option<Vec<f64>>>();
        if let Some(known) = known.filter(|_| self.literals.is_none()) {
            let mut exponential = Exponential::new(dim);
            let value = exponential.value(|entry| c64::new(known[2 * entry], known[2 * entry + 1]));
            return value.iter().flat_map(|entry| [entry.re, entry.im]).map(Real::Known).collect();
        }
        let operands = self.nodes(parts.iter().copied());
        let whole = self.share(Op::Exponential(operands.into()));
        (0..parts.len()).map(|index| Real::Plus(self.share(Op::Part(whole, index)))).collect()
    }
}
