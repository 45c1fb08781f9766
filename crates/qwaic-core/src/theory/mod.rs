//! What a model would learn from unlimited data: its optima, Fisher matrices and learning coefficients.
//!
//! Everything here is in the model's own parameters, its *values*, and not in a sampler's coordinates.

mod classical;
mod curvature;
mod descent;
mod losses;
mod optimum;
mod outcomes;
mod quantum;

pub use classical::classical_theory;
pub use outcomes::Outcomes;
pub use quantum::{Truth, quantum_theory};
use serde::Serialize;

use crate::Result;
use crate::random::Rng;
use crate::state::Hermitian;

/// The values that a prior allows, with unconstrained coordinates for searching them.
pub trait Domain {
    /// The coordinates of a draw from the prior.
    fn draw(&mut self, rng: &mut Rng) -> Result<Vec<f64>>;

    /// The values at these coordinates.
    fn values(&mut self, coordinates: &[f64]) -> &[f64];

    /// A gradient in the values as one in the coordinates of the last call to [`Self::values`].
    fn pull_back(&mut self, slope: &[f64]) -> &[f64];

    /// Whether the prior allows these values.
    fn contains(&mut self, values: &[f64]) -> bool;
}

/// A state as a function of values. The derivatives are at the last call to [`Self::state`].
pub trait StateMap {
    /// The state, with unit trace, unless it is not defined at these values.
    fn state(&mut self, values: &[f64]) -> Option<&Hermitian>;

    /// The gradient of Tr(slope state).
    fn pull_back(&mut self, slope: &Hermitian) -> &[f64];

    /// Sets `tangent` to the derivative of the state in one value.
    fn tangent(&mut self, index: usize, tangent: &mut Hermitian);
}

/// A classical model of one row of data.
pub trait Density {
    /// A row drawn at these values.
    fn draw(&mut self, values: &[f64], rng: &mut Rng) -> Result<Vec<f64>>;

    /// The log density of a row, and its gradient in the values.
    fn log_density(&mut self, values: &[f64], row: &[f64]) -> (f64, &[f64]);
}

/// A symmetric matrix with a row for each value.
pub type Rows = Vec<Vec<f64>>;

/// The asymptotics of one model at one truth. What is undefined is `None`, with the reason in `notes`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Asymptotics {
    /// Whether the model holds the truth.
    pub realizable: bool,
    /// Whether it is regular in the classical sense and, if it has states, in the quantum sense.
    pub regular: bool,
    /// Whether K has one minimum, inside the prior, with J positive definite.
    pub classically_regular: bool,
    /// The same for K^Q and J^Q.
    pub quantum_regular: Option<bool>,
    /// Where the Kullback-Leibler divergence of the outcomes is least.
    pub optimum: Option<Point>,
    /// Where the quantum relative entropy is least.
    pub quantum_optimum: Option<Point>,
    /// The Hessian of K at its optimum.
    #[serde(rename = "J")]
    pub j: Option<Rows>,
    /// The mean outer product of the score there.
    #[serde(rename = "I")]
    pub i: Option<Rows>,
    /// The Hessian of K^Q at its optimum.
    #[serde(rename = "JQ")]
    pub j_q: Option<Rows>,
    /// Re Tr(rho d_j log sigma d_k log sigma) there.
    #[serde(rename = "IQ")]
    pub i_q: Option<Rows>,
    /// Half the number of values.
    pub lambda: Option<f64>,
    /// Tr(I J^-1) / 2.
    pub nu: Option<f64>,
    /// Tr(J^Q J^-1) / 2.
    pub lambda_q: Option<f64>,
    /// Tr(I^Q J^-1) / 2.
    pub nu_q: Option<f64>,
    /// Tr(J^Q J^-1 I J^-1) / 2.
    pub nu_prime_q: Option<f64>,
    /// The limit of n times the mean excess of the generalization loss over its least value.
    pub learning_coefficient: Option<f64>,
    /// lambda^Q + nu'^Q - nu^Q, which equals it only where the model's states commute with the truth.
    pub paper_learning_coefficient: Option<f64>,
    /// The losses at the points that were asked for.
    pub points: Vec<Point>,
    /// Why something is undefined, and what to keep in mind.
    pub notes: Vec<String>,
}

/// The losses at one point, in nats a shot. One that is infinite, or has no meaning, is `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// The parameters.
    pub values: Vec<f64>,
    /// The Kullback-Leibler divergence from the true outcomes to the model's.
    pub divergence: Option<f64>,
    /// The quantum relative entropy from the truth to the model's state.
    pub relative_entropy: Option<f64>,
    /// The excess of the divergence over its least value.
    #[serde(rename = "K")]
    pub k: Option<f64>,
    /// The excess of the relative entropy over its least value.
    #[serde(rename = "KQ")]
    pub k_q: Option<f64>,
}

fn finite(number: f64) -> Option<f64> {
    number.is_finite().then_some(number)
}
