//! The logarithm of sums and products of exponentials, without forming any that could underflow.

use std::collections::HashMap;

use super::{Function, Graph, Node, Op, Real};

/// The number `factor` exp(`shift`). Unlike a logarithm it can be zero or negative, as a weight may be.
#[derive(Debug, Clone, Copy)]
struct Scaled {
    factor: Real,
    shift: Real,
}

impl Graph {
    /// The natural logarithm of a node.
    pub(crate) fn careful_ln(&mut self, root: Node) -> Real {
        let needed = self.needed(&[root], |node| !self.passes_scale(node));
        let mut scaled: HashMap<Node, Scaled> = HashMap::new();
        for node in (0..=root).filter(|&node| needed[node]) {
            let form = match *self.op(node) {
                Op::Apply(Function::Exp, [exponent, _]) => {
                    Scaled { factor: Real::ONE, shift: self.real(exponent) }
                }
                Op::Apply(function, operands)
                    if self.passes_scale(node)
                        && operands.iter().any(|node| scaled[node].shift != Real::ZERO) =>
                {
                    self.combine(function, operands.map(|operand| scaled[&operand]), self.real(operands[1]))
                }
                _ => Scaled { factor: self.real(node), shift: Real::ZERO },
            };
            scaled.insert(node, form);
        }
        let ln_factor = self.unary(Function::Ln, scaled[&root].factor);
        self.add(ln_factor, scaled[&root].shift)
    }

    fn passes_scale(&self, node: Node) -> bool {
        use Function::{Add, Divide, Multiply, Negate, Power, Sqrt, Subtract};
        matches!(self.op(node), Op::Apply(Add | Subtract | Multiply | Divide | Negate | Power | Sqrt, _))
    }

    fn combine(&mut self, function: Function, [x, y]: [Scaled; 2], plain_y: Real) -> Scaled {
        let (factor, shift) = match function {
            Function::Negate => (-x.factor, x.shift),
            Function::Multiply => (self.multiply(x.factor, y.factor), self.add(x.shift, y.shift)),
            Function::Divide => (self.divide(x.factor, y.factor), self.subtract(x.shift, y.shift)),
            Function::Sqrt => (self.unary(function, x.factor), self.multiply(x.shift, Real::Known(0.5))),
            Function::Power => (self.binary(function, x.factor, plain_y), self.multiply(x.shift, plain_y)),
            _ => {
                let shift = self.binary(Function::Shift, x.shift, y.shift);
                let [x, y] = [x, y].map(|term| {
                    let gap = self.subtract(term.shift, shift);
                    let size = self.unary(Function::Exp, gap);
                    self.multiply(term.factor, size)
                });
                (self.add(x, if function == Function::Add { y } else { -y }), shift)
            }
        };
        Scaled { factor, shift }
    }
}
