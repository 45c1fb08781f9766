//! The heavy-tailed prior in independent pieces: W = U Z Z* U* + t I / D, for a unitary U from the pilot.
//!
//! With Z as in [`Columns`], l_j^2 is beta-prime (D - j, 2 j + 2), and y_j has a density proportional to
//! (1 + |y_j|^2)^-(D + j + 2). The *head* is the columns that the data resolve, and the *tail* the rest.
//! The data fix T + t, with T the tail's weight, far better than either, so the parameters are
//!
//! - ln c_0 - ln(T + t) / 2, then ln(c_j / c_0) in the head and ln l_j in the tail, where c_j = l_j r_j is
//!   about the length of a column, which the data fix better than its first entry;
//! - ln(t / T);
//! - the real and imaginary parts of each y_j;
//! - ln |y_j| for the first columns of the tail, whose parts then give only a direction. That length has
//!   heavy tails, and among so many parts it would move slowly.
//!
//! The tail's weights fall as 1 / j^2, so the data see little of its far columns. The rough model gives
//! those their prior and no part in the state, which takes the cost from D^3 to D^2 times the columns kept.

use std::f64::consts::{LN_2, PI};
use std::ops::Range;

use libm::lgamma;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

use super::columns::{Columns, inner};
use super::unitary::Unitary;
use crate::model::Model;
use crate::model::laws::{log_beta, logistic, softplus, uniform_share};
use crate::simd::{add_scaled, dot};
use crate::state::{Eigen, Gram, Hermitian};

/// The eigenvectors kept beyond the head. The top of the tail leans towards them.
const NOISE_VECTORS: usize = 6;
/// The rough model keeps enough columns for the exact test to pass about four transitions in five.
const ROUGH_WIDTH: f64 = 1.4;

#[derive(Debug, Clone)]
pub(super) struct Cascade {
    dim: usize,
    unitary: Unitary,
    head: usize,
    /// The columns of the rough model, if that saves time.
    rough_width: Option<usize>,
    /// The columns whose y_j have a parameter for their length.
    polar: Range<usize>,
    start: Vec<f64>,
    scales: Vec<f64>,
    log_normalizer: f64,
    columns: Columns,
    gram: Gram,
    /// T, the head's weight and each ln l_j, at the last parameters.
    tail_weight: f64,
    head_weight: f64,
    log_sizes: Vec<f64>,
}

/// The two shapes of l_j^2.
fn shapes(dim: usize, j: usize) -> (f64, f64) {
    ((dim - j) as f64, (2 * j + 2) as f64)
}

/// Where the parts of y_j are among the parameters.
fn places(dim: usize, j: usize) -> Range<usize> {
    let start = dim + 1 + j * (2 * dim - j - 1);
    start..start + 2 * (dim - j - 1)
}

impl Cascade {
    /// `head` columns are resolved, and `noise` is the spread that the shots give equal eigenvalues.
    pub(super) fn new(eigen: &Eigen, shots: f64, head: usize, noise: f64) -> Self {
        let (dim, values) = (eigen.values.len(), &eigen.values);
        let least = values[dim - 1].max(1e-15);
        let above = |j: usize| (values[j] - least).max(noise / dim as f64);
        let rest: f64 =
            values[head..].iter().map(|value| value.max(least)).sum::<f64>() + head as f64 * least;

        let polar = head..(head + dim / 4).min(dim / 3).max(head);
        let (mut start, mut precisions, mut entries, mut log_normalizer) = (vec![], vec![], vec![], 0.0);
        for j in 0..dim {
            let (a, b) = shapes(dim, j);
            let information =
                if j < head { 4.0 * shots * above(j) * above(j).max(noise * noise) } else { 0.0 };
            let square = match j {
                0 => above(0) / rest,
                _ if j < head => above(j) / above(0),
                _ => a / b,
            };
            start.push(0.5 * square.ln());
            let on_size = if j == 0 { 4.0 * shots * rest * above(0).powi(2) } else { information };
            precisions.push(on_size + 4.0 * a * b / (a + b));
            let parts = 2 * (dim - j - 1);
            entries.extend(std::iter::repeat_n(
                if polar.contains(&j) { parts as f64 } else { information + 2.0 * b },
                parts,
            ));
            log_normalizer += LN_2 - log_beta(a, b) + lgamma(a + b) - lgamma(b + 1.0) - (a - 1.0) * PI.ln();
        }
        start.push((least / noise).ln());
        for j in 0..dim {
            let parts = 2 * (dim - j - 1);
            start.extend(std::iter::repeat_n(
                if polar.contains(&j) { (parts as f64).sqrt().recip() } else { 0.0 },
                parts,
            ));
        }
        for j in polar.clone() {
            let (count, b) = ((dim - j - 1) as f64, shapes(dim, j).1);
            start.push(0.5 * (count / (b + 1.0)).ln());
            entries.push(4.0 * count * b / (count + b));
            // The area of the sphere of directions, and the constant of the parts' own Gamma length.
            log_normalizer += LN_2 + 2.0 * count * (2.0 * count).ln() - lgamma(2.0 * count);
        }
        let precisions = precisions.into_iter().chain([2.0]).chain(entries);
        Self {
            dim,
            unitary: Unitary::new(eigen, head + NOISE_VECTORS),
            head,
            rough_width: None,
            polar,
            start,
            scales: precisions.map(|precision: f64| precision.sqrt().recip()).collect(),
            log_normalizer,
            columns: Columns::new(dim),
            gram: Gram::new(dim, dim),
            tail_weight: 0.0,
            head_weight: 0.0,
            log_sizes: vec![0.0; dim],
        }
    }

    /// Gives it a rough model, for data that see about this many columns.
    pub(super) fn rough_for(self, seen: f64) -> Self {
        // What is omitted gives the log likelihood a variance of up to D ((seen + 1) / width)^2.
        let width = ((ROUGH_WIDTH * (seen + 1.0) * (self.dim as f64).sqrt()) as usize).max(self.head + 1);
        Self { rough_width: Some(width).filter(|width| 2 * width <= self.dim), ..self }
    }

    /// Builds these columns, whose parameters are measured from `base`. Returns their weight.
    fn build(&mut self, range: Range<usize>, base: f64, parameters: &[f64]) -> f64 {
        for j in range.clone() {
            let shear = if j < self.head { self.columns.stretch(j).ln() } else { 0.0 };
            self.log_sizes[j] = base + if j > 0 { parameters[j] } else { 0.0 } - shear;
        }
        let range = self.built(range);
        self.columns.build(range.clone(), &self.log_sizes);
        range.map(|j| self.columns.z.col_as_slice(j)).map(|column| inner(column, column)).sum()
    }

    fn built(&self, range: Range<usize>) -> Range<usize> {
        range.start..range.end.min(self.columns.width)
    }

    /// The weight of the columns that are not built.
    fn omitted(&self) -> f64 {
        self.columns.remainder() * (self.dim - self.columns.width) as f64
    }

    /// The log prior of these l_j. That and, if there is one, the slope in their weight go to `gradient`.
    fn pull_back_columns(
        &mut self,
        range: Range<usize>,
        along_weight: Option<f64>,
        gradient: &mut [f64],
    ) -> f64 {
        let (dim, mut density) = (self.dim, 0.0);
        for j in range.clone() {
            let ((a, b), log) = (shapes(dim, j), 2.0 * self.log_sizes[j]);
            density += a * log - (a + b) * softplus(log);
            gradient[j] = 2.0 * (a - (a + b) * logistic(log));
        }
        let (range, Some(along_weight)) = (self.built(range), along_weight) else { return density };
        for j in range.clone() {
            let Columns { z, z_slope, .. } = &mut self.columns;
            add_scaled(
                cast_slice_mut(z_slope.col_as_slice_mut(j)),
                2.0 * along_weight,
                cast_slice(z.col_as_slice(j)),
            );
        }
        self.columns.pull_back(range, gradient);
        density
    }

    /// The log prior. `gradient` is right only if `along_identity`, the slope's mean eigenvalue, is given.
    fn differentiate(
        &mut self,
        parameters: &[f64],
        along_identity: Option<f64>,
        gradient: &mut [f64],
    ) -> f64 {
        let (dim, head) = (self.dim, self.head);
        let (floor, weight) = (self.tail_weight * parameters[dim].exp(), self.tail_weight + self.head_weight);
        let (mut density, along_logit) = uniform_share((floor / weight).ln());
        let (along_floor, along_weight) =
            (along_logit + floor * along_identity.unwrap_or(0.0), -along_logit / weight);
        density += self.pull_back_columns(0..head, along_identity.and(Some(along_weight)), gradient);
        let along_base: f64 = gradient[..head].iter().sum();
        gradient[dim] = along_floor + 0.5 * along_base * logistic(parameters[dim]);
        let along_tail = along_weight + (along_floor + 0.5 * along_base) / self.tail_weight;
        density += self.pull_back_columns(head..dim, along_identity.and(Some(along_tail)), gradient);

        if along_identity.is_some() {
            self.columns.finish();
        }
        for j in 0..dim {
            let (power, stretch) = (-2.0 * (dim + j + 2) as f64, self.columns.stretch(j));
            density += power * stretch.ln();
            let pull = (power - if j < head { gradient[j] } else { 0.0 }) / (stretch * stretch);
            let ((entries, slopes), own) = (self.columns.direction(j), &mut gradient[places(dim, j)]);
            if j < self.columns.width {
                own.copy_from_slice(cast_slice(slopes))
            } else {
                own.fill(0.0)
            }
            add_scaled(own, pull, cast_slice(entries));
            if self.polar.contains(&j) {
                let (parts, length) = (&parameters[places(dim, j)], dim * dim + 1 + j - head);
                let (count, norm, along) =
                    (parts.len() as f64, dot(parts, parts), dot(own, cast_slice(entries)));
                density += count * (parameters[length] + 0.5 * norm.ln() - norm);
                let (factor, radial) =
                    (parameters[length].exp() / norm.sqrt(), (count - along) / norm - 2.0 * count);
                own.iter_mut().zip(parts).for_each(|(slope, part)| *slope = factor * *slope + radial * part);
                gradient[length] = along + count;
            }
        }
        gradient[0] = along_base;
        density + self.log_normalizer
    }
}

impl Model for Cascade {
    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn scales(&self, _: &[f64]) -> Vec<f64> {
        self.scales.clone()
    }

    /// At a mode the tail is aimed at the noise in the counts. Aimed at random, that much of it would misfit.
    fn leave_mode(&self, parameters: &mut [f64]) {
        let dim = self.dim;
        parameters[dim] += 1.0;
        parameters[places(dim, self.polar.start).start..places(dim, self.polar.end).start].fill(0.0);
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        let (dim, head, columns) = (state.dim(), self.head, &mut self.columns);
        for j in 0..dim {
            let (parts, entries) = (&parameters[places(dim, j)], cast_slice_mut(columns.direction_mut(j)));
            entries.copy_from_slice(parts);
            if self.polar.contains(&j) {
                let factor = parameters[dim * dim + 1 + j - head].exp() / dot(parts, parts).sqrt();
                entries.iter_mut().for_each(|entry| *entry *= factor);
            }
        }
        columns.prepare();
        self.tail_weight = self.build(head..dim, 0.0, parameters) + self.omitted();
        let base = parameters[0] + 0.5 * (self.tail_weight.ln() + softplus(parameters[dim]));
        self.head_weight = self.build(0..head, base, parameters);

        let used = ..self.columns.width;
        let (factor, z) = (self.gram.factor.get_mut(.., used), self.columns.z.get(.., used));
        self.unitary.apply(factor, z);
        self.gram.state(state);
        state.add_identity((self.tail_weight * parameters[dim].exp() + self.omitted()) / dim as f64);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.gram.pull_back(slope);
        let used = ..self.columns.width;
        let (inner, outer) = (self.columns.z_slope.get_mut(.., used), self.gram.gradient.get(.., used));
        self.unitary.undo(inner, outer);
        self.differentiate(parameters, Some(slope.trace() / slope.dim() as f64), gradient)
    }

    fn log_prior(&mut self, parameters: &[f64], _: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.differentiate(parameters, None, gradient)
    }

    fn roughen(&mut self, rough: bool) -> bool {
        self.columns.width = self.rough_width.filter(|_| rough).unwrap_or(self.dim);
        self.gram.width = self.columns.width;
        self.rough_width.is_some()
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
