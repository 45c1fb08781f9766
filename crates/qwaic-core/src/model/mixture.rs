//! A mixture of k pure states, with Haar kets and weights that are uniform on the simplex.
//!
//! Each component has the parameter ln g, with g exponential, and then a complex vector z. It adds
//! g z z* / |z|^2 to W. The length of z means nothing, and gets a law that keeps it away from zero.

use std::f64::consts::PI;

use faer::c64;
use libm::lgamma;
use rand::RngExt;
use rand_distr::Exp1;

use super::laws::draw_normals;
use super::{Family, Model};
use crate::Result;
use crate::random::Rng;
use crate::simd::dot;
use crate::state::Gram;
use crate::state::Hermitian;

#[derive(Debug, Clone)]
pub(super) struct Mixture {
    dim: usize,
    components: usize,
    gram: Gram,
}

impl Mixture {
    pub(super) fn new(dim: usize, components: usize) -> Self {
        Self { dim, components, gram: Gram::new(dim, components) }
    }

    fn width(&self) -> usize {
        2 * self.dim + 1
    }
}

impl Family for Mixture {
    fn name(&self) -> String {
        format!("mixture:k={}", self.components)
    }

    fn rank(&self) -> usize {
        self.components.min(self.dim)
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.fork())
    }

    fn free_parameters(&self) -> Option<usize> {
        Some(self.components * (2 * self.dim - 1) - 1)
    }
}

impl Model for Mixture {
    fn start(&self) -> Vec<f64> {
        vec![(self.width() as f64).sqrt().recip(); self.components * self.width()]
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        let component = |_| {
            let log_weight = rng.sample::<f64, _>(Exp1).ln();
            [vec![log_weight], draw_normals(2 * self.dim, (0.5 / self.dim as f64).sqrt(), rng)].concat()
        };
        Some((0..self.components).flat_map(component).collect())
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        for (k, own) in parameters.chunks_exact(self.width()).enumerate() {
            let stretch = (own[0].exp() / dot(&own[1..], &own[1..])).sqrt();
            for (entry, &[re, im]) in
                self.gram.factor.col_as_slice_mut(k).iter_mut().zip(own[1..].as_chunks().0)
            {
                *entry = c64::new(re, im) * stretch;
            }
        }
        self.gram.state(state);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.gram.pull_back(slope);
        // |z|^2 is Gamma(shape) with mean 1.
        let (dim, shape, mut density) = (self.dim as f64, 3.0 * self.dim as f64 + 6.0, 0.0);
        let log_normalizer = lgamma(dim) - dim * PI.ln() + shape * shape.ln() - lgamma(shape);
        let components = parameters.chunks_exact(self.width()).zip(gradient.chunks_exact_mut(self.width()));
        for (k, (own, gradient)) in components.enumerate() {
            let (weight, norm, slopes) =
                (own[0].exp(), dot(&own[1..], &own[1..]), self.gram.gradient.col_as_slice(k));
            let along: f64 =
                slopes.iter().zip(self.gram.factor.col_as_slice(k)).map(|(a, b)| (a.conj() * b).re).sum();
            density += own[0] - weight + log_normalizer + (shape - dim) * norm.ln() - shape * norm;
            gradient[0] = 0.5 * along + 1.0 - weight;
            let (stretch, radial) =
                ((weight / norm).sqrt(), (2.0 * (shape - dim) - along) / norm - 2.0 * shape);
            let parts = slopes.iter().flat_map(|slope| [slope.re, slope.im]).zip(&own[1..]);
            gradient[1..]
                .iter_mut()
                .zip(parts)
                .for_each(|(to, (slope, z))| *to = stretch * slope + radial * z);
        }
        density
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
