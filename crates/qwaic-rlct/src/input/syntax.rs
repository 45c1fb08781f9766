//! From the syntax tree of the expression language to a graph.

use dashu_int::IBig;
use qwaic_core::quoted;
use qwaic_formula::syntax::{Factor, Sign};
use qwaic_formula::{Expr, ExprKind, Fault};

use super::{Expander, Function, Graph, Id};
use crate::algebra::{Product, Rational};

const FUNCTIONS: &str = "sin, cos, tan, exp, log, sqrt, abs, and their hyperbolic and inverse forms";

/// The exact value of an unsigned decimal such as `1.5e-3`, unless it has over 1000 digits or places.
pub fn decimal(text: &str) -> Option<Rational> {
    const MOST_DIGITS: usize = 1000;
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent =
        exponent.parse::<isize>().ok().filter(|exponent| exponent.unsigned_abs() <= MOST_DIGITS)?;
    let digits: IBig = (digits.len() <= MOST_DIGITS).then(|| format!("{whole}{places}"))?.parse().ok()?;
    Some(Rational::from(10).pow(exponent - places.len() as isize) * digits)
}

impl Graph {
    /// Adds a scalar expression. `named` gives the expression that each name other than `pi` stands for.
    pub fn lower(&mut self, tree: &Expr, named: &dyn Fn(&str) -> Option<Id>) -> Result<Id, Fault> {
        let fault = |message: String| Fault::new(tree.span, message);
        let mut operands = Vec::new();
        for child in tree.children() {
            operands.push(self.lower(child, named)?);
        }
        Ok(match &tree.kind {
            ExprKind::Number(text) => self.number(decimal(text).ok_or_else(|| {
                fault("this number has over 1000 digits or an exponent past 1000; write a shorter one".into())
            })?),
            ExprKind::Name(name) if name == "pi" => self.pi(),
            ExprKind::Name(name) => named(name).ok_or_else(|| {
                fault(format!("{} is not a number; give a constant, such as pi/4", quoted(name)))
            })?,
            ExprKind::Negate(_) => self.scaled(operands[0], -1),
            ExprKind::Sum(terms) => {
                let signed = |(term, &id): (&(Sign, Expr), _)| {
                    self.scaled(id, if term.0 == Sign::Minus { -1 } else { 1 })
                };
                let terms: Vec<Id> = terms.iter().zip(&operands).map(signed).collect();
                self.sum(terms)
            }
            ExprKind::Product(factors) => {
                let raised = |(factor, &id): (&(Factor, Expr), _)| {
                    self.power(id, if factor.0 == Factor::Over { -1 } else { 1 })
                };
                let factors: Vec<Id> = factors.iter().zip(&operands).map(raised).collect();
                self.product(factors)
            }
            ExprKind::Power(..) => self.any_power(operands[0], operands[1]).ok_or_else(|| {
                fault(format!(
                    "this exponent is past the limit of {}; use a smaller one",
                    Product::HIGHEST_POWER
                ))
            })?,
            ExprKind::Call(name, _) => operands
                .first()
                .filter(|_| operands.len() == 1)
                .and_then(|&argument| self.call_named(name, argument))
                .ok_or_else(|| {
                    fault(format!("{} is no function of one number; use {FUNCTIONS}", quoted(name)))
                })?,
            ExprKind::Text(_) | ExprKind::List(_) | ExprKind::Index(..) => {
                return Err(fault(
                    "this is not a single number; give each entry as an expression of its own".into(),
                ));
            }
        })
    }

    /// `base ^ exponent`, unless the exponent is a rational number that is too large.
    pub fn any_power(&mut self, base: Id, exponent: Id) -> Option<Id> {
        let Some(ratio) = Expander::rational(self, exponent) else {
            let logarithm = self.call(Function::Ln, base);
            let product = self.product([exponent, logarithm]);
            return Some(self.call(Function::Exp, product));
        };
        let power = i32::try_from(ratio.numerator())
            .ok()
            .filter(|power| u64::from(power.unsigned_abs()) <= Product::HIGHEST_POWER)?;
        let degree = u32::try_from(ratio.denominator()).ok()?;
        let root = if degree == 1 { base } else { self.call(Function::Root(degree), base) };
        Some(self.power(root, power))
    }

    /// A function of the expression language, if it can be written in the basic ones.
    pub fn call_named(&mut self, name: &str, x: Id) -> Option<Id> {
        let definition = match name {
            "sin" => return Some(self.call(Function::Sin, x)),
            "cos" => return Some(self.call(Function::Cos, x)),
            "exp" => return Some(self.call(Function::Exp, x)),
            "ln" | "log" => return Some(self.call(Function::Ln, x)),
            "atan" | "arctan" => return Some(self.call(Function::Atan, x)),
            "abs" => return Some(self.call(Function::Abs, x)),
            "sqrt" => return Some(self.call(Function::Root(2), x)),
            "tan" => "sin(x) / cos(x)",
            "expm1" => "exp(x) - 1",
            "log1p" => "ln(1 + x)",
            "sinh" => "(exp(x) - exp(-x)) / 2",
            "cosh" => "(exp(x) + exp(-x)) / 2",
            "tanh" => "(exp(2*x) - 1) / (exp(2*x) + 1)",
            "asin" | "arcsin" => "atan(x / sqrt(1 - x^2))",
            "acos" | "arccos" => "pi/2 - asin(x)",
            "asinh" => "ln(x + sqrt(x^2 + 1))",
            "acosh" => "ln(x + sqrt(x^2 - 1))",
            "atanh" => "ln((1 + x) / (1 - x)) / 2",
            "logistic" => "1 / (1 + exp(-x))",
            "softplus" => "ln(1 + exp(x))",
            _ => return None,
        };
        self.lower(&qwaic_formula::parse(definition).ok()?, &|_| Some(x)).ok()
    }
}
