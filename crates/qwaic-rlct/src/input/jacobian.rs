//! The rank of the Jacobian at the point, by interval arithmetic on the expressions as they stand.
//!
//! Nothing is expanded, so this settles regular models of any complexity.

use std::f64::consts::PI;

use super::{Function, Graph, Id, Operation};
use crate::algebra::{Interval, Rational};

/// A value, and its derivative along one coordinate.
type Jet = [Interval; 2];

fn number(whole: i64) -> Interval {
    Interval::from(&Rational::from(whole))
}

/// The value and the slope of a function. They are unbounded where it may not be smooth.
fn apply(function: Function, x: Interval) -> Jet {
    let monotonic = || x.monotonic(|x| function.at(x));
    match function {
        Function::Sin => [x.wave(f64::sin), x.wave(f64::cos)],
        Function::Cos => [x.wave(f64::cos), -x.wave(f64::sin)],
        Function::Exp => [monotonic(); 2],
        Function::Ln => [monotonic(), x.inverse()],
        Function::Atan => [monotonic(), (number(1) + x * x).inverse()],
        Function::Abs => {
            let sign = x.sign().map_or(x.inverse(), |positive| number(if positive { 1 } else { -1 }));
            [x * sign, sign]
        }
        Function::Root(degree) => [x.root(degree), x.root(degree) * (x * number(degree.into())).inverse()],
        Function::CoshRoot | Function::SinhcRoot => {
            let [even, odd, odd_slope] = of_root(x);
            if function == Function::CoshRoot { [even, odd * number(2).inverse()] } else { [odd, odd_slope] }
        }
    }
}

/// cosh(sqrt x), sinh(sqrt x) / sqrt x, and the slope of the latter.
fn of_root(x: Interval) -> [Interval; 3] {
    let (even, above, root) = match x.sign().filter(|_| x.clearance() > 1e-8) {
        Some(true) => (x.root(2).monotonic(f64::cosh), x.root(2).monotonic(f64::sinh), x.root(2)),
        Some(false) => ((-x).root(2).wave(f64::cos), (-x).root(2).wave(f64::sin), (-x).root(2)),
        // While |x| < 1, each of the three is within |x| of its value at zero.
        None if (number(1) - x * x).sign() == Some(true) => {
            return [number(1), number(1), number(6).inverse()].map(|at_zero| at_zero + x.either_sign());
        }
        None => return [Interval::EVERYTHING; 3],
    };
    let odd = above * root.inverse();
    [even, odd, (even - odd) * (x * number(2)).inverse()]
}

impl Graph {
    /// A number that the rank of the Jacobian is proved to reach, if the expressions are proved smooth.
    pub(crate) fn jacobian_rank(&self, roots: &[Id], width: usize) -> Option<usize> {
        const MOST_WORK: usize = 20_000_000;
        let parts = self.parts(roots, |_| false);
        let size: usize = parts.iter().map(|&id| 1 + self.operation(id).operands().len()).sum();
        if (size + roots.len() * width) * width > MOST_WORK {
            return None;
        }
        let mut jets = vec![[Interval::ZERO; 2]; self.len()];
        let mut columns = Vec::new();
        for direction in 0..width {
            for &id in &parts {
                jets[id.0] = jet(self.operation(id), &jets, direction);
            }
            columns.push(roots.iter().map(|root| jets[root.0][1]).collect::<Vec<_>>());
        }
        columns
            .iter()
            .flatten()
            .all(|slope| slope.middle().is_finite())
            .then(|| Interval::rank(columns.clone()))
    }
}

fn jet(operation: &Operation, jets: &[Jet], direction: usize) -> Jet {
    let operands = operation.operands().iter().map(|id| jets[id.0]);
    let chained = |[value, slope]: Jet, inner: Id| [value, slope * jets[inner.0][1]];
    match *operation {
        Operation::Number(ref exact) => [exact.into(), Interval::ZERO],
        Operation::Pi => [Interval::around(PI), Interval::ZERO],
        Operation::Coordinate(k) => [Interval::ZERO, number((k == direction).into())],
        Operation::Sum(_) => operands.fold([Interval::ZERO; 2], |[a, da], [b, db]| [a + b, da + db]),
        Operation::Product(_) => {
            operands.fold([number(1), Interval::ZERO], |[a, da], [b, db]| [a * b, a * db + da * b])
        }
        Operation::Power(base, exponent) => {
            let x = jets[base.0][0];
            let power = |exponent: i32| {
                if exponent < 0 { x.inverse() } else { x }.power(exponent.unsigned_abs().into())
            };
            chained([power(exponent), power(exponent - 1) * number(exponent.into())], base)
        }
        Operation::Call(function, argument) => chained(apply(function, jets[argument.0][0]), argument),
        Operation::AtPoint(id) => [jets[id.0][0], Interval::ZERO],
    }
}
