//! A tensor product of one state for each site, each under the Hilbert-Schmidt prior.

use std::ops::Range;

use super::bartlett::Bartlett;
use super::{Family, Model};
use crate::Result;
use crate::state::{Hermitian, reduce};

#[derive(Debug, Clone)]
pub(super) struct Product {
    dims: Vec<usize>,
}

impl Product {
    pub(super) fn new(dims: &[usize]) -> Self {
        Self { dims: dims.to_vec() }
    }
}

impl Family for Product {
    fn name(&self) -> String {
        "product".into()
    }

    fn rank(&self) -> usize {
        self.dims.iter().product()
    }

    fn has_many_modes(&self) -> bool {
        !self.is_universal()
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        let (mut sites, mut end, mut earlier) = (Vec::new(), 0, 1);
        for (index, &dim) in self.dims.iter().enumerate() {
            sites.push(Site {
                factor: Bartlett::ginibre(&reduce(pilot, &self.dims, &[index]).eigen()?, dim, shots)?,
                places: end..end + dim * dim,
                state: Hermitian::zeros(dim),
                slope: Hermitian::zeros(dim),
                earlier: Hermitian::maximally_mixed(earlier),
            });
            (end, earlier) = (end + dim * dim, earlier * dim);
        }
        Ok(Box::new(Sites(sites)))
    }

    fn free_parameters(&self) -> Option<usize> {
        Some(self.dims.iter().map(|dim| dim * dim - 1).sum())
    }

    fn is_universal(&self) -> bool {
        self.dims.len() == 1
    }
}

#[derive(Debug, Clone)]
struct Site {
    factor: Bartlett,
    /// Where its parameters are among all.
    places: Range<usize>,
    state: Hermitian,
    slope: Hermitian,
    /// The product of the sites before it and, on the way back, the slope in that.
    earlier: Hermitian,
}

impl Site {
    /// Sets `product` to that of the sites up to this one.
    fn extend(&mut self, parameters: &[f64], product: &mut Hermitian) {
        self.factor.state(&parameters[self.places.clone()], &mut self.state);
        let dim = self.state.dim();
        product.set_lower(|j, k| self.earlier.entry(j / dim, k / dim) * self.state.entry(j % dim, k % dim));
    }

    /// From the slope in that product.
    fn pull_back(&mut self, parameters: &[f64], slope: &Hermitian, gradient: &mut [f64]) -> f64 {
        let Self { factor, places, state, slope: own, earlier } = self;
        let (dim, before) = (state.dim(), earlier.dim());
        let pairs = |size: usize| (0..size).flat_map(move |j| (0..size).map(move |k| (j, k)));
        own.set_lower(|a, b| {
            pairs(before).map(|(j, k)| slope.entry(j * dim + a, k * dim + b) * earlier.entry(k, j)).sum()
        });
        earlier.set_lower(|j, k| {
            pairs(dim).map(|(a, b)| slope.entry(j * dim + a, k * dim + b) * state.entry(b, a)).sum()
        });
        factor.pull_back(&parameters[places.clone()], own, &mut gradient[places.clone()])
    }
}

#[derive(Debug, Clone)]
struct Sites(Vec<Site>);

impl Model for Sites {
    fn start(&self) -> Vec<f64> {
        self.0.iter().flat_map(|site| site.factor.start()).collect()
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        self.0.iter().flat_map(|site| site.factor.scales(&parameters[site.places.clone()])).collect()
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        self.0[0].earlier.packed_mut().fill(1.0);
        for index in 0..self.0.len() {
            let (done, rest) = self.0.split_at_mut(index + 1);
            done[index].extend(parameters, rest.first_mut().map_or(&mut *state, |next| &mut next.earlier));
        }
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let (mut slope, mut density) = (&*slope, 0.0);
        for site in self.0.iter_mut().rev() {
            density += site.pull_back(parameters, slope, gradient);
            slope = &site.earlier;
        }
        density
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
