//! The elementary functions, each with its derivatives.

use std::f64::consts::FRAC_2_SQRT_PI;

use statrs::function::gamma::digamma;

/// A real function of x, or of x and y.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Power,
    Exp,
    Expm1,
    Ln,
    Ln1p,
    Sqrt,
    Abs,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    LnGamma,
    Logistic,
    Softplus,
    Min,
    Max,
    /// cosh(sqrt x), which is cos(sqrt -x) below zero.
    CoshRoot,
    /// sinh(sqrt x) / sqrt x, continued in the same way.
    SinhcRoot,
    /// x ln y, and 0 where x is.
    XLnY,
    /// The logarithm of the indicator of x >= 0.
    Gate,
    /// The logarithm of the indicator of x = 0, 1, 2, ...
    CountGate,
    /// The larger of x and y, kept finite. It has no slope, being only a shift that cancels.
    Shift,
}

impl Function {
    /// The number of its arguments.
    #[inline(always)]
    pub(super) fn arity(self) -> usize {
        use Function::{Add, Atan2, Divide, Max, Min, Multiply, Power, Shift, Subtract, XLnY};
        if matches!(self, Add | Subtract | Multiply | Divide | Power | Atan2 | Min | Max | XLnY | Shift) {
            2
        } else {
            1
        }
    }

    /// The value, and its derivatives in x and in y. A function of x alone ignores y.
    #[inline(always)]
    pub(crate) fn apply(self, x: f64, y: f64) -> (f64, [f64; 2]) {
        match self {
            Self::Add => (x + y, [1.0, 1.0]),
            Self::Subtract => (x - y, [1.0, -1.0]),
            Self::Multiply => (x * y, [y, x]),
            Self::Divide => (x / y, [1.0 / y, -x / y / y]),
            Self::Negate => (-x, [-1.0, 0.0]),
            Self::Exp => {
                let value = x.exp();
                (value, [value, 0.0])
            }
            Self::Ln => (x.ln(), [1.0 / x, 0.0]),
            Self::Sqrt => (x.sqrt(), [0.5 / x.sqrt(), 0.0]),
            Self::Abs => (x.abs(), [if x == 0.0 { 0.0 } else { x.signum() }, 0.0]),
            Self::Gate => (if x >= 0.0 { 0.0 } else { f64::NEG_INFINITY }, [0.0; 2]),
            Self::Shift => (x.max(y).max(-1e300), [0.0; 2]),
            _ => self.apply_rare(x, y),
        }
    }

    /// Kept out of line so that the loops over the common functions stay small.
    #[inline(never)]
    fn apply_rare(self, x: f64, y: f64) -> (f64, [f64; 2]) {
        let unary = |value: f64, slope: f64| (value, [slope, 0.0]);
        let from_value = |value: f64, slope: fn(f64) -> f64| (value, [slope(value), 0.0]);
        match self {
            Self::Power => {
                let value = x.powf(y);
                (value, [y * x.powf(y - 1.0), if x > 0.0 { value * x.ln() } else { 0.0 }])
            }
            Self::Expm1 => from_value(x.exp_m1(), |value| value + 1.0),
            Self::Ln1p => unary(x.ln_1p(), 1.0 / (1.0 + x)),
            Self::Sin => unary(x.sin(), x.cos()),
            Self::Cos => unary(x.cos(), -x.sin()),
            Self::Tan => from_value(x.tan(), |value| 1.0 + value * value),
            Self::Asin => unary(x.asin(), 1.0 / (1.0 - x * x).sqrt()),
            Self::Acos => unary(x.acos(), -1.0 / (1.0 - x * x).sqrt()),
            Self::Atan => unary(x.atan(), 1.0 / (1.0 + x * x)),
            Self::Atan2 => (x.atan2(y), [y / (x * x + y * y), -x / (x * x + y * y)]),
            Self::Sinh => unary(x.sinh(), x.cosh()),
            Self::Cosh => unary(x.cosh(), x.sinh()),
            Self::Tanh => from_value(x.tanh(), |value| 1.0 - value * value),
            Self::Asinh => unary(x.asinh(), 1.0 / x.hypot(1.0)),
            Self::Acosh => unary(x.acosh(), 1.0 / (x * x - 1.0).sqrt()),
            Self::Atanh => unary(x.atanh(), 1.0 / (1.0 - x * x)),
            Self::Erf => unary(libm::erf(x), FRAC_2_SQRT_PI * (-x * x).exp()),
            Self::LnGamma => unary(libm::lgamma(x), digamma(x)),
            Self::Logistic => from_value(1.0 / (1.0 + (-x).exp()), |value| value * (1.0 - value)),
            Self::Softplus => {
                let tail = (-x.abs()).exp();
                unary(x.max(0.0) + tail.ln_1p(), if x > 0.0 { 1.0 } else { tail } / (1.0 + tail))
            }
            Self::Min if x <= y || x.is_nan() => (x, [1.0, 0.0]),
            Self::Max if x >= y || x.is_nan() => (x, [1.0, 0.0]),
            Self::Min | Self::Max => (y, [0.0, 1.0]),
            Self::CoshRoot => {
                let (cosh, sinhc) = hyperbolic_of_root(x);
                unary(cosh, 0.5 * sinhc)
            }
            Self::SinhcRoot => {
                let (cosh, sinhc) = hyperbolic_of_root(x);
                // Near zero the closed form of the slope cancels to nothing.
                let series = 1.0 / 6.0 + x * (1.0 / 60.0 + x * (1.0 / 1680.0 + x / 90720.0));
                unary(sinhc, if x.abs() < 0.02 { series } else { 0.5 * (cosh - sinhc) / x })
            }
            Self::XLnY if x == 0.0 => (0.0, [y.ln(), 0.0]),
            Self::XLnY => (x * y.ln(), [y.ln(), x / y]),
            Self::CountGate => Self::Gate.apply(if x.fract() == 0.0 { x } else { -1.0 }, 0.0),
            Self::Add
            | Self::Subtract
            | Self::Multiply
            | Self::Divide
            | Self::Negate
            | Self::Exp
            | Self::Ln
            | Self::Sqrt
            | Self::Abs
            | Self::Gate
            | Self::Shift => self.apply(x, y),
        }
    }
}

/// cosh(sqrt x) and sinh(sqrt x) / sqrt x.
fn hyperbolic_of_root(x: f64) -> (f64, f64) {
    let root = x.abs().sqrt();
    match x {
        0.0 => (1.0, 1.0),
        ..0.0 => (root.cos(), root.sin() / root),
        _ => (root.cosh(), root.sinh() / root),
    }
}

/// One term of the chain rule. What nothing depends on has no effect, however steep it is.
#[inline(always)]
pub(super) fn chained(weight: f64, slope: f64) -> f64 {
    if weight == 0.0 { 0.0 } else { weight * slope }
}

#[cfg(test)]
mod tests {
    use super::Function::*;

    #[test]
    fn slopes_match_finite_differences() {
        let functions = [
            Add, Subtract, Multiply, Divide, Negate, Power, Exp, Expm1, Ln, Ln1p, Sqrt, Abs, Sin, Cos, Tan,
            Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, LnGamma, Logistic, Softplus,
            Min, Max, CoshRoot, SinhcRoot, XLnY,
        ];
        for function in functions {
            let points = [(0.3, 1.7), (-0.6, 0.4), (2.5, 0.8), (0.015, 2.2)];
            let defined = points.into_iter().filter(|&(x, y)| function.apply(x, y).0.is_finite());
            assert!(defined.clone().count() > 0);
            assert_eq!(function.arity() == 2, defined.clone().any(|(x, y)| function.apply(x, y).1[1] != 0.0));
            for (x, y) in defined {
                for (slope, (dx, dy)) in function.apply(x, y).1.into_iter().zip([(1e-6, 0.0), (0.0, 1e-6)]) {
                    let difference =
                        (function.apply(x + dx, y + dy).0 - function.apply(x - dx, y - dy).0) / 2e-6;
                    assert!(
                        (slope - difference).abs() < 1e-7 * (1.0 + slope.abs()),
                        "{function:?} at {x}, {y}"
                    );
                }
            }
        }
    }
}
