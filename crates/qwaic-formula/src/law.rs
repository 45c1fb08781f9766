//! The named distributions: as densities, as priors on unconstrained coordinates, and as generators.

use std::f64::consts::{LN_2, PI, TAU};

use qwaic_core::random::{Rng, normal};
use rand::RngExt;
use rand_distr::{Beta, Binomial, Cauchy, Exp1, Gamma, Poisson, StudentT};

use crate::program::Function::{CountGate, Exp, Gate, Ln, Ln1p, LnGamma, Logistic, Softplus, XLnY};
use crate::program::{Function, Graph, Real};

/// A family of distributions of one real number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Law {
    Uniform,
    LogUniform,
    Beta,
    Normal,
    Cauchy,
    StudentT,
    Laplace,
    HalfNormal,
    HalfCauchy,
    LogNormal,
    Exponential,
    Gamma,
    Binomial,
    Poisson,
}

/// Where a law's values lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    /// Anywhere.
    Real,
    /// Above 0.
    Positive,
    /// From 0 to 1.
    Unit,
    /// From the first argument to the second.
    Between,
    /// 0, 1, 2 and so on. Such a law cannot be a prior.
    Counts,
}

/// A law's arguments, padded with zeros.
pub(crate) type Arguments<T> = [T; 3];

/// Each law, its name, the names of its arguments and its support.
const LAWS: [(Law, &str, &[&str], Support); 14] = [
    (Law::Uniform, "uniform", &["low", "high"], Support::Between),
    (Law::LogUniform, "loguniform", &["low", "high"], Support::Between),
    (Law::Beta, "beta", &["a", "b"], Support::Unit),
    (Law::Normal, "normal", &["mean", "sd"], Support::Real),
    (Law::Cauchy, "cauchy", &["centre", "scale"], Support::Real),
    (Law::StudentT, "student_t", &["centre", "scale", "freedom"], Support::Real),
    (Law::Laplace, "laplace", &["centre", "scale"], Support::Real),
    (Law::HalfNormal, "halfnormal", &["scale"], Support::Positive),
    (Law::HalfCauchy, "halfcauchy", &["scale"], Support::Positive),
    (Law::LogNormal, "lognormal", &["log_mean", "log_sd"], Support::Positive),
    (Law::Exponential, "exponential", &["rate"], Support::Positive),
    (Law::Gamma, "gamma", &["shape", "rate"], Support::Positive),
    (Law::Binomial, "binomial", &["trials", "p"], Support::Counts),
    (Law::Poisson, "poisson", &["rate"], Support::Counts),
];

impl Law {
    /// Every law.
    pub fn all() -> impl Iterator<Item = Self> {
        LAWS.iter().map(|entry| entry.0)
    }

    /// The law of this name. Underscores make no difference.
    pub fn named(name: &str) -> Option<Self> {
        let letters = |name| str::chars(name).filter(|&letter| letter != '_');
        Self::all().find(|law| letters(law.name()).eq(letters(name)))
    }

    /// Its name in a model file.
    pub fn name(self) -> &'static str {
        LAWS[self as usize].1
    }

    /// The names of its arguments.
    pub fn arguments(self) -> &'static [&'static str] {
        LAWS[self as usize].2
    }

    /// Where its values lie.
    pub fn support(self) -> Support {
        LAWS[self as usize].3
    }

    /// The rule that these arguments break, if they break one.
    pub(crate) fn broken_rule(self, [a, b, c]: Arguments<f64>) -> Option<String> {
        let (holds, rule) = match self {
            _ if !(a + b + c).is_finite() => (false, "finite arguments"),
            Self::Uniform => (a < b && (b - a).is_finite(), "low < high"),
            Self::LogUniform => (0.0 < a && a < b, "0 < low < high"),
            Self::Beta | Self::Gamma => (a > 0.0 && b > 0.0, "positive arguments"),
            Self::Normal | Self::Cauchy | Self::Laplace | Self::LogNormal => {
                (b > 0.0, "a positive second argument")
            }
            Self::StudentT => (b > 0.0 && c > 0.0, "scale > 0 and freedom > 0"),
            Self::HalfNormal | Self::HalfCauchy | Self::Exponential => (a > 0.0, "a positive argument"),
            Self::Binomial => {
                (a >= 0.0 && a.fract() == 0.0 && (0.0..=1.0).contains(&b), "whole trials and 0 <= p <= 1")
            }
            Self::Poisson => (a >= 0.0, "rate >= 0"),
        };
        (!holds).then(|| {
            let given: Vec<String> =
                [a, b, c][..self.arguments().len()].iter().map(|&x| crate::fault::shown(x)).collect();
            format!(
                "{}({}) needs {rule}, and got {}",
                self.name(),
                self.arguments().join(", "),
                given.join(", ")
            )
        })
    }

    /// The ends of the support.
    pub(crate) fn bounds(self, [a, b, _]: Arguments<f64>) -> (f64, f64) {
        match self.support() {
            Support::Real => (f64::NEG_INFINITY, f64::INFINITY),
            Support::Positive | Support::Counts => (0.0, f64::INFINITY),
            Support::Unit => (0.0, 1.0),
            Support::Between => (a, b),
        }
    }

    /// A draw, unless the arguments are beyond what the generators take.
    pub(crate) fn draw(self, [a, b, c]: Arguments<f64>, rng: &mut Rng) -> Option<f64> {
        const MOST_TRIALS: f64 = 1e15;
        let value = match self {
            Self::Uniform => a + (b - a) * rng.random::<f64>(),
            Self::LogUniform => (a.ln() + (b.ln() - a.ln()) * rng.random::<f64>()).exp(),
            Self::Beta => rng.sample(Beta::new(a, b).ok()?),
            Self::Normal => a + b * normal(rng),
            Self::Cauchy => rng.sample(Cauchy::new(a, b).ok()?),
            Self::StudentT => a + b * rng.sample(StudentT::new(c.max(f64::MIN_POSITIVE)).ok()?),
            Self::Laplace => a + b * (rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1)),
            Self::HalfNormal => a * normal(rng).abs(),
            Self::HalfCauchy => rng.sample(Cauchy::new(0.0, a).ok()?).abs(),
            Self::LogNormal => (a + b * normal(rng)).exp(),
            Self::Exponential => rng.sample::<f64, _>(Exp1) / a,
            Self::Gamma => rng.sample(Gamma::new(a, 1.0).ok()?) / b,
            Self::Binomial if a > MOST_TRIALS => return None,
            Self::Binomial => rng.sample(Binomial::new(a as u64, b).ok()?) as f64,
            Self::Poisson if a == 0.0 => 0.0,
            Self::Poisson => rng.sample(Poisson::new(a).ok()?),
        };
        value.is_finite().then_some(value)
    }

    /// The normalised log density at `x`.
    pub(crate) fn log_density(self, graph: &mut Graph, x: Real, [a, b, c]: Arguments<Real>) -> Real {
        let g = &Terms::new(graph);
        let half =
            |law: Self| g.sum([g.of(Gate, x), Real::Known(LN_2), law.placed(g, x, [Real::ZERO, a, c])]);
        let between = || g.sum([g.of(Gate, g.minus(x, a)), g.of(Gate, g.minus(b, x))]);
        let less_one = |shape: Real| g.minus(shape, Real::ONE);
        let ln_factorial = |count: Real| g.of(LnGamma, g.sum([count, Real::ONE]));
        match self {
            Self::Uniform => g.minus(between(), g.of(Ln, g.minus(b, a))),
            Self::LogUniform => g.sum([between(), -g.of(Ln, x), -g.of(Ln, g.of(Ln, g.over(b, a)))]),
            Self::Beta => {
                let rest = g.minus(Real::ONE, x);
                let powers = g.sum([g.x_ln_y(less_one(a), x), g.x_ln_y(less_one(b), rest)]);
                g.sum([g.of(Gate, x), g.of(Gate, rest), powers, -g.ln_beta(a, b)])
            }
            Self::Normal | Self::Cauchy | Self::StudentT | Self::Laplace => self.placed(g, x, [a, b, c]),
            Self::HalfNormal => half(Self::Normal),
            Self::HalfCauchy => half(Self::Cauchy),
            Self::LogNormal => g.minus(Self::Normal.placed(g, g.of(Ln, x), [a, b, c]), g.of(Ln, x)),
            Self::Exponential => g.sum([g.of(Gate, x), g.of(Ln, a), -g.times(a, x)]),
            Self::Gamma => {
                let constant = g.minus(g.times(a, g.of(Ln, b)), g.of(LnGamma, a));
                g.sum([g.of(Gate, x), constant, g.x_ln_y(less_one(a), x), -g.times(b, x)])
            }
            Self::Binomial => {
                let misses = g.minus(a, x);
                let ways = g.sum([ln_factorial(a), -ln_factorial(x), -ln_factorial(misses)]);
                let possible = g.sum([g.of(CountGate, x), g.of(Gate, misses)]);
                g.sum([possible, ways, g.x_ln_y(x, b), g.x_ln_y(misses, g.minus(Real::ONE, b))])
            }
            Self::Poisson => g.sum([g.of(CountGate, x), -ln_factorial(x), g.x_ln_y(x, a), -a]),
        }
    }

    /// The log density of a law on the whole line, with its centre and scale.
    fn placed(self, g: &Terms, x: Real, [centre, scale, freedom]: Arguments<Real>) -> Real {
        let (constant, kernel) = self.standard(g, g.over(g.minus(x, centre), scale), freedom);
        g.sum([constant, -g.of(Ln, scale), kernel])
    }

    /// The same at centre 0 and scale 1: the part that is free of `z`, and the rest.
    fn standard(self, g: &Terms, z: Real, freedom: Real) -> (Real, Real) {
        let (half, square) = (Real::Known(0.5), g.times(z, z));
        match self {
            Self::Cauchy | Self::HalfCauchy => (Real::Known(-PI.ln()), -g.of(Ln1p, square)),
            Self::Laplace => (Real::Known(-LN_2), -g.of(Function::Abs, z)),
            Self::StudentT => (
                -g.sum([g.times(half, g.of(Ln, freedom)), g.ln_beta(half, g.times(half, freedom))]),
                -g.times(g.times(half, g.sum([freedom, Real::ONE])), g.of(Ln1p, g.over(square, freedom))),
            ),
            _ => (Real::Known(-0.5 * TAU.ln()), -g.times(half, square)),
        }
    }

    /// The value at the unconstrained coordinate `u`, and the normalised log density of `u` as terms of a sum.
    ///
    /// The density is written in `u`, Jacobian included, so it stays exact where the value rounds to a bound.
    pub(crate) fn prior(self, graph: &mut Graph, u: Real, [a, b, c]: Arguments<Real>) -> (Real, [Real; 2]) {
        let g = &Terms::new(graph);
        let between = |low: Real, high: Real| g.sum([low, g.times(g.minus(high, low), g.of(Logistic, u))]);
        let ln_share = || g.minus(u, g.of(Softplus, u));
        let ln_rest = || -g.of(Softplus, u);
        let gamma = |shape: Real, rate: Real| {
            (g.over(g.of(Exp, u), rate), [-g.of(LnGamma, shape), g.minus(g.times(shape, u), g.of(Exp, u))])
        };
        match self {
            Self::Uniform => (between(a, b), [ln_share(), ln_rest()]),
            Self::LogUniform => (g.of(Exp, between(g.of(Ln, a), g.of(Ln, b))), [ln_share(), ln_rest()]),
            Self::Beta => (
                g.of(Logistic, u),
                [-g.ln_beta(a, b), g.sum([g.times(a, ln_share()), g.times(b, ln_rest())])],
            ),
            Self::HalfNormal | Self::HalfCauchy => {
                let (constant, kernel) = self.standard(g, g.of(Exp, u), c);
                (g.times(a, g.of(Exp, u)), [g.sum([constant, Real::Known(LN_2)]), g.sum([kernel, u])])
            }
            Self::Exponential => gamma(Real::ONE, a),
            Self::Gamma => gamma(a, b),
            _ => {
                let placed = g.sum([a, g.times(b, u)]);
                (
                    if self == Self::LogNormal { g.of(Exp, placed) } else { placed },
                    self.standard(g, u, c).into(),
                )
            }
        }
    }

    /// The inverse of [`Self::prior`]. A value on a bound gets the nearest coordinate that tells them apart.
    pub(crate) fn coordinate(self, x: f64, [a, b, _]: Arguments<f64>) -> f64 {
        let logit = |below: f64, above: f64| (below.max(0.0) / above.max(0.0)).ln().clamp(-700.0, 36.0);
        let ln = |ratio: f64| ratio.ln().max(-700.0);
        match self {
            Self::Uniform => logit(x - a, b - x),
            Self::LogUniform => logit(x.ln() - a.ln(), b.ln() - x.ln()),
            Self::Beta => logit(x, 1.0 - x),
            Self::HalfNormal | Self::HalfCauchy => ln(x / a),
            Self::Exponential => ln(x * a),
            Self::Gamma => ln(x * b),
            Self::LogNormal => (ln(x) - a) / b,
            _ => (x - a) / b,
        }
    }
}

/// A graph behind a shared reference, so that formulas can be written with nested calls.
struct Terms<'a>(std::cell::RefCell<&'a mut Graph>);

impl<'a> Terms<'a> {
    fn new(graph: &'a mut Graph) -> Self {
        Self(graph.into())
    }

    fn of(&self, function: Function, x: Real) -> Real {
        self.0.borrow_mut().unary(function, x)
    }

    fn sum<const N: usize>(&self, terms: [Real; N]) -> Real {
        self.0.borrow_mut().sum(terms)
    }

    fn minus(&self, x: Real, y: Real) -> Real {
        self.sum([x, -y])
    }

    fn times(&self, x: Real, y: Real) -> Real {
        self.0.borrow_mut().multiply(x, y)
    }

    fn over(&self, x: Real, y: Real) -> Real {
        self.0.borrow_mut().divide(x, y)
    }

    fn x_ln_y(&self, x: Real, y: Real) -> Real {
        self.0.borrow_mut().binary(XLnY, x, y)
    }

    fn ln_beta(&self, a: Real, b: Real) -> Real {
        self.sum([self.of(LnGamma, a), self.of(LnGamma, b), -self.of(LnGamma, self.sum([a, b]))])
    }
}
