//! The laws of single parameters that several families use.

use std::f64::consts::TAU;

use libm::lgamma;
use rand::RngExt;

use crate::random::{Rng, normal};
use crate::simd::{add_scaled, dot};

/// ln(1 + exp(x)).
pub(super) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// The share whose logit this is.
pub(super) fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

pub(super) fn logit(share: f64) -> f64 {
    (share / (1.0 - share)).ln()
}

pub(super) fn log_beta(a: f64, b: f64) -> f64 {
    lgamma(a) + lgamma(b) - lgamma(a + b)
}

/// The log density of the logit of a uniform share, and its slope.
pub(super) fn uniform_share(logit: f64) -> (f64, f64) {
    (logit - 2.0 * softplus(logit), 1.0 - 2.0 * logistic(logit))
}

/// The logit of a uniform share.
pub(super) fn draw_share(rng: &mut Rng) -> f64 {
    logit(rng.random_range(f64::EPSILON..1.0))
}

/// The log density of centred normal values. Its gradient is added to `gradient`.
pub(super) fn normals(values: &[f64], sd: f64, gradient: &mut [f64]) -> f64 {
    let variance = sd * sd;
    add_scaled(gradient, -1.0 / variance, values);
    -0.5 * (dot(values, values) / variance + values.len() as f64 * (TAU * variance).ln())
}

pub(super) fn draw_normals(count: usize, sd: f64, rng: &mut Rng) -> Vec<f64> {
    (0..count).map(|_| sd * normal(rng)).collect()
}
