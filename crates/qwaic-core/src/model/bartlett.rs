//! A Gaussian factor without its gauge, in coordinates that make the posterior nearly round.
//!
//! Sampling A in A A* would wander over a U(r) gauge. By Bartlett's decomposition the same matrices
//! come from a [`Factor`] with Gaussian entries below the diagonal and L_jj^2 ~ Gamma(r - j), whatever
//! its unitary. The squared norm of any set of these entries is Gamma distributed and independent of
//! their direction, which allows two changes that leave the prior on states exactly as it is.
//!
//! - Tr W does not affect the state. It is given a law that holds it as tightly as n shots hold the
//!   other directions.
//! - The data fix the total weight of the small eigenvalues far better than any one entry of their
//!   columns, so that shell would limit the step size. Those columns, the *tail*, get one parameter
//!   for their norm, and their entries give only a direction.

use std::f64::consts::{LN_2, PI};

use libm::lgamma;

use super::factor::{Factor, Form, leading_eigenvalues};
use super::{Model, ThinModel};
use crate::Result;
use crate::simd::{add_scaled, dot, vectorized};
use crate::state::{Eigen, Hermitian, Thin};

/// The parameters are those of the head and then those of the tail. The head's last diagonal
/// parameter is the logarithm of the tail's norm.
#[derive(Debug, Clone)]
pub(super) struct Bartlett {
    factor: Factor,
    head: Entries,
    tail: Option<Entries>,
    start: Vec<f64>,
    /// The factor's own parameters, and the gradient in them.
    inner: Vec<f64>,
    inner_gradient: Vec<f64>,
    /// What the tail's entries were last multiplied by.
    stretch: f64,
}

impl Bartlett {
    /// The Ginibre prior of one rank, for the pilot with this eigendecomposition.
    pub(super) fn ginibre(eigen: &Eigen, rank: usize, shots: f64) -> Result<Self> {
        Self::new(eigen, &(0..rank).map(|j| (rank - j) as f64).collect::<Vec<_>>(), shots, true)
    }

    /// The factor with L_jj^2 ~ Gamma(`shapes[j]`).
    pub(super) fn new(eigen: &Eigen, shapes: &[f64], shots: f64, with_tail: bool) -> Result<Self> {
        let (dim, rank) = (eigen.values.len(), shapes.len());
        let factor = Factor::new(eigen, rank)?;
        let inner = factor.start().to_vec();
        let (diagonal, below) = inner.split_at(rank);
        // A tail that still has structure would trade one narrow direction for several slow ones.
        let split = Some(leading_eigenvalues(eigen))
            .filter(|split| with_tail && 4 * split <= dim && split + 1 < rank);

        let (head, tail, start) = match split {
            None => (Entries::new(shapes.to_vec(), below.len(), shots), None, inner.clone()),
            Some(split) => {
                let (head_below, tail_below) = below.split_at(split * (2 * dim - split - 1));
                let weight = diagonal[split..].iter().map(|log| (2.0 * log).exp()).sum::<f64>()
                    + dot(tail_below, tail_below);
                // About what the shots know of each of the tail's entries, once its norm is 1.
                let information = 0.5 * shots * weight * weight / (dim - split) as f64;
                let tail = Entries::new(shapes[split..].to_vec(), tail_below.len(), information);
                let head =
                    Entries::new([&shapes[..split], &[tail.natural_shape]].concat(), head_below.len(), shots);
                let log_norm = 0.5 * weight.ln();
                let mut start = [&diagonal[..split], &[log_norm], head_below].concat();
                start.extend(diagonal[split..].iter().map(|log| log - log_norm));
                start.extend(tail_below.iter().map(|entry| entry / weight.sqrt()));
                (head, Some(tail), start)
            }
        };
        Ok(Self { factor, head, tail, start, inner_gradient: inner.clone(), inner, stretch: 1.0 })
    }

    fn forward(&mut self, parameters: &[f64], state: Form) {
        let (head, tail) = parameters.split_at(self.head.len());
        self.head.load(head);
        let Some(entries) = &mut self.tail else { return self.factor.state(parameters, state) };
        entries.load(tail);
        let split = self.head.shapes.len() - 1;
        let shift = head[split] - 0.5 * entries.norm.ln();
        self.stretch = shift.exp();

        let (stretch, (tail_diagonal, tail_below)) = (self.stretch, tail.split_at(entries.shapes.len()));
        let [head_diagonal, diagonal, head_below, below] = sections(&mut self.inner, &self.head, entries);
        head_diagonal.copy_from_slice(&head[..split]);
        head_below.copy_from_slice(&head[split + 1..]);
        diagonal.iter_mut().zip(tail_diagonal).for_each(|(inner, log)| *inner = log + shift);
        vectorized(|| below.iter_mut().zip(tail_below).for_each(|(inner, entry)| *inner = entry * stretch));
        self.factor.state(&self.inner, state);
    }

    fn backward(&mut self, parameters: &[f64], slope: Form, gradient: &mut [f64]) -> f64 {
        self.pull_back_state(slope, gradient);
        let ((head, tail), (head_gradient, tail_gradient)) =
            (parameters.split_at(self.head.len()), gradient.split_at_mut(self.head.len()));
        self.head.log_density(head, head_gradient)
            + self.tail.as_ref().map_or(0.0, |entries| entries.log_density(tail, tail_gradient))
    }

    fn pull_back_state(&mut self, slope: Form, gradient: &mut [f64]) {
        let Some(entries) = &self.tail else { return self.factor.pull_back(slope, gradient) };
        self.factor.pull_back(slope, &mut self.inner_gradient);
        let [head_diagonal, diagonal, head_below, below] =
            sections(&mut self.inner_gradient, &self.head, entries);
        let stretched = &self.inner[self.inner.len() - below.len()..];
        let along_norm = diagonal.iter().sum::<f64>() + dot(below, stretched);

        let (head, tail) = gradient.split_at_mut(self.head.len());
        let split = head_diagonal.len();
        head[..split].copy_from_slice(head_diagonal);
        head[split] = along_norm;
        head[split + 1..].copy_from_slice(head_below);
        let (tail_diagonal, tail_below) = tail.split_at_mut(diagonal.len());
        let radial = along_norm / entries.norm;
        for ((out, inner), square) in tail_diagonal.iter_mut().zip(&*diagonal).zip(&entries.squares) {
            *out = inner - radial * square;
        }
        let (stretch, radial) = (self.stretch, radial / self.stretch);
        let terms = below.iter().zip(stretched).map(|(inner, entry)| stretch * inner - radial * entry);
        vectorized(|| tail_below.iter_mut().zip(terms).for_each(|(out, term)| *out = term));
    }
}

impl Model for Bartlett {
    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        let (head, tail) = parameters.split_at(self.head.len());
        self.head.scales(head).chain(self.tail.iter().flat_map(|entries| entries.scales(tail))).collect()
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        self.forward(parameters, Form::Dense(state));
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.backward(parameters, Form::Dense(slope), gradient)
    }

    fn thin(&mut self) -> Option<(usize, &mut dyn ThinModel)> {
        Some((self.factor.thin_rank()?, self))
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}

impl ThinModel for Bartlett {
    fn thin_state(&mut self, parameters: &[f64], state: &mut Thin) {
        self.forward(parameters, Form::Thin(state));
    }

    fn pull_back_thin(
        &mut self,
        parameters: &[f64],
        _: &Thin,
        slope: &mut Thin,
        gradient: &mut [f64],
    ) -> f64 {
        self.backward(parameters, Form::Thin(slope), gradient)
    }
}

/// A factor's parameters as the diagonal of the head and of the tail, and what is below each.
fn sections<'a>(inner: &'a mut [f64], head: &Entries, tail: &Entries) -> [&'a mut [f64]; 4] {
    let split = head.shapes.len() - 1;
    let (diagonal, below) = inner.split_at_mut(split + tail.shapes.len());
    let ((a, b), (c, d)) = (diagonal.split_at_mut(split), below.split_at_mut(head.reals));
    [a, b, c, d]
}

/// Logarithms of roots of Gamma variables, and then the parts of complex Gaussians.
///
/// Their squared norm would be Gamma(N). It is made Gamma(N + `information`) with mean 1 instead.
#[derive(Debug, Clone)]
struct Entries {
    shapes: Vec<f64>,
    reals: usize,
    natural_shape: f64,
    information: f64,
    log_normalizer: f64,
    /// The Gamma variables and the squared norm, at the last parameters.
    squares: Vec<f64>,
    norm: f64,
}

impl Entries {
    fn new(shapes: Vec<f64>, reals: usize, information: f64) -> Self {
        let natural_shape = shapes.iter().sum::<f64>() + reals as f64 / 2.0;
        let shape = natural_shape + information;
        let entries =
            shapes.iter().map(|&shape| LN_2 - lgamma(shape)).sum::<f64>() - reals as f64 / 2.0 * PI.ln();
        let log_normalizer = entries + lgamma(natural_shape) - lgamma(shape) + shape * (shape.ln() - 1.0);
        Self { squares: shapes.clone(), shapes, reals, natural_shape, information, log_normalizer, norm: 1.0 }
    }

    fn len(&self) -> usize {
        self.shapes.len() + self.reals
    }

    fn scales(&self, parameters: &[f64]) -> impl Iterator<Item = f64> {
        // Each entry is known about as well as the norm, and a logarithm no worse than its prior says.
        let precision = 4.0 * (self.natural_shape + self.information);
        let diagonal = parameters
            .iter()
            .zip(&self.shapes)
            .map(move |(log, shape)| (precision * (2.0 * log).exp()).max(4.0 * shape));
        diagonal.chain(std::iter::repeat_n(precision, self.reals)).map(|precision| precision.sqrt().recip())
    }

    fn load(&mut self, parameters: &[f64]) {
        let (logarithms, reals) = parameters.split_at(self.shapes.len());
        self.squares.iter_mut().zip(logarithms).for_each(|(square, log)| *square = (2.0 * log).exp());
        self.norm = self.squares.iter().sum::<f64>() + dot(reals, reals);
    }

    /// The log density at the parameters last loaded. Its gradient is added to `gradient`.
    fn log_density(&self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let (logarithms, reals) = parameters.split_at(self.shapes.len());
        let (diagonal_gradient, real_gradient) = gradient.split_at_mut(self.shapes.len());
        let rate = self.natural_shape + self.information;
        let slope = 2.0 * (self.information / self.norm - rate);
        let mut density = self.log_normalizer + self.information * self.norm.ln() - rate * (self.norm - 1.0);
        for (k, sum) in diagonal_gradient.iter_mut().enumerate() {
            *sum += 2.0 * self.shapes[k] + slope * self.squares[k];
            density += 2.0 * self.shapes[k] * logarithms[k];
        }
        add_scaled(real_gradient, slope, reals);
        density
    }
}
