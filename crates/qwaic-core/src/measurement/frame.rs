//! Dual frames: the snapshots of any complete design, and what an incomplete one cannot see.
//!
//! With s the share of the shots in a cell's setting, and c the inverse of its probability in the
//! maximally mixed state, the frame operator is F = sum of s c E <E, .> on traceless matrices. The
//! mean snapshot is the weighted least-squares estimate of unit trace. F is never built.

use std::ops::Range;
use std::sync::Arc;

use super::likelihood::Likelihood;
use super::maps::Combined;
use super::rate::UnknownRate;
use super::{CellMap, Cells, Map, Scratch};
use crate::random::{Purpose, normal, stream};
use crate::simd::dot;
use crate::state::Hermitian;

const TOLERANCE: f64 = 1e-11;
const MOST_ITERATIONS: usize = 2000;
/// A direction seen this many times more weakly than the best is taken to be unseen.
const WORST_CONDITION: f64 = 1e7;

/// What a design can tell of a state.
#[derive(Clone)]
pub(super) enum Completeness {
    /// The snapshots of the cells that have counts.
    Complete(Map),
    /// A random direction among those that the design cannot see, with components of order 1.
    Blind(Hermitian),
}

impl Completeness {
    /// From effects, of all `cells`, that add up to the identity in each setting.
    pub(super) fn of(effects: Map, dim: usize, cells: &Cells, occupied: &[usize]) -> Self {
        let weights = inverse_shares(effects.as_ref(), dim, cells);
        DualFrame::new(effects, weights, dim, cells).judge(occupied)
    }

    /// From probabilities that are not linear in the state, by Gauss-Newton steps from I / D.
    pub(super) fn at_unknown_rate(
        rate: &UnknownRate,
        dim: usize,
        cells: &Cells,
        occupied: &[usize],
    ) -> Option<Self> {
        let weights = inverse_shares(rate.effects.as_ref(), dim, cells);
        let about = |state: &Hermitian| {
            Some(DualFrame::new(rate.linearized(state, cells)?, weights.clone(), dim, cells))
        };
        let mut estimate = Hermitian::maximally_mixed(dim);
        let mut frame = about(&estimate)?;
        if let Some(blind) = frame.blind_direction() {
            return Some(Self::Blind(blind));
        }
        for _ in 0..12 {
            frame.adjoint(cells.counts(), &mut estimate, &mut Scratch::default());
            estimate.normalize();
            match about(&estimate) {
                Some(next) if next.blind_direction().is_none() => frame = next,
                _ => break,
            }
        }
        Some(frame.judge(occupied))
    }
}

/// The weights c. A cell that the state cannot reach gets none.
pub(super) fn inverse_shares(effects: &dyn CellMap, dim: usize, cells: &Cells) -> Vec<f64> {
    let mut weights = vec![0.0; cells.counts().len()];
    effects.apply(&Hermitian::maximally_mixed(dim), &mut weights, &mut Scratch::default());
    for range in cells.settings() {
        let total: f64 = weights[range.clone()].iter().sum();
        weights[range.clone()]
            .iter_mut()
            .for_each(|weight| *weight = if *weight > 1e-14 * total { total / *weight } else { 0.0 });
    }
    weights
}

pub(super) struct DualFrame {
    effects: Map,
    dim: usize,
    settings: Vec<Range<usize>>,
    /// c, s c, and each cell's probability at I / D.
    weights: Vec<f64>,
    frame_weights: Vec<f64>,
    offsets: Vec<f64>,
}

impl DualFrame {
    pub(super) fn new(effects: Map, weights: Vec<f64>, dim: usize, cells: &Cells) -> Self {
        let mut offsets = weights.clone();
        effects.apply(&Hermitian::maximally_mixed(dim), &mut offsets, &mut Scratch::default());
        let frame_weights = cells.shares().zip(&weights).map(|(share, weight)| share * weight).collect();
        Self { effects, dim, settings: cells.settings().to_vec(), weights, frame_weights, offsets }
    }

    fn judge(self, occupied: &[usize]) -> Completeness {
        match (self.blind_direction(), self.weights.len()) {
            (Some(direction), _) => Completeness::Blind(direction),
            (None, len) => {
                let terms = occupied.iter().enumerate().map(|(cell, &source)| (cell, source, 1.0));
                Completeness::Complete(Arc::new(Combined::new(Arc::new(self), len, terms)))
            }
        }
    }

    /// What is left of a random matrix when all that the design sees is taken out, if anything is.
    fn blind_direction(&self) -> Option<Hermitian> {
        let (rng, mut probe) = (&mut stream(0, Purpose::Projection, 1), Hermitian::zeros(self.dim));
        probe.packed_mut().fill_with(|| normal(rng));
        let Solution { mut solution, residual, gain } = self.solve(&probe, &mut Scratch::default());
        if norm(&residual) > 1e-6 * norm(&probe) {
            return Some(residual);
        }
        // The solution is dominated by the most weakly seen directions.
        let size = norm(&solution);
        solution.scale(1.0 / size);
        (gain * size > WORST_CONDITION * norm(&probe)).then_some(solution)
    }

    pub(super) fn frame(&self, operator: &Hermitian, image: &mut Hermitian, scratch: &mut Scratch) {
        scratch.lend(self.weights.len(), |values, scratch| {
            self.effects.apply(operator, values, scratch);
            values.iter_mut().zip(&self.frame_weights).for_each(|(value, weight)| *value *= weight);
            self.effects.adjoint(values, image, scratch);
        });
        remove_trace(image);
    }

    /// c Tr(E operator) for each cell.
    pub(super) fn weighted_traces(&self, operator: &Hermitian, scratch: &mut Scratch) -> Vec<f64> {
        let mut traces = self.weights.clone();
        self.effects.apply(operator, &mut traces, scratch);
        traces.iter_mut().zip(&self.weights).for_each(|(trace, weight)| *trace *= weight);
        traces
    }

    fn solve(&self, operator: &Hermitian, scratch: &mut Scratch) -> Solution {
        self.solve_to(operator, (TOLERANCE, MOST_ITERATIONS), scratch)
    }

    /// F^-1 of the traceless part, by conjugate residuals, which also converge when F is singular.
    pub(super) fn solve_to(
        &self,
        operator: &Hermitian,
        (tolerance, iterations): (f64, usize),
        scratch: &mut Scratch,
    ) -> Solution {
        let mut residual = operator.clone();
        remove_trace(&mut residual);
        let goal = tolerance * norm(operator);
        let [mut solution, mut image, mut direction, mut direction_image] =
            [(); 4].map(|()| Hermitian::zeros(self.dim));
        let (mut gain, mut previous) = (1e-3f64, f64::INFINITY);
        for _ in 0..iterations {
            let size = norm(&residual);
            self.frame(&residual, &mut image, scratch);
            let overlap = residual.dot(&image);
            if size <= goal || norm(&image) <= 1e-8 * gain * size || overlap <= 0.0 {
                break;
            }
            gain = gain.max(norm(&image) / size);
            for (vector, newest) in [(&mut direction, &residual), (&mut direction_image, &image)] {
                vector.scale(overlap / previous);
                vector.add_scaled(1.0, newest);
            }
            let step = overlap / direction_image.dot(&direction_image);
            solution.add_scaled(step, &direction);
            residual.add_scaled(-step, &direction_image);
            previous = overlap;
        }
        Solution { solution, residual, gain }
    }
}

pub(super) struct Solution {
    pub(super) solution: Hermitian,
    pub(super) residual: Hermitian,
    /// A lower bound on the norm of F.
    gain: f64,
}

pub(super) fn norm(operator: &Hermitian) -> f64 {
    operator.dot(operator).sqrt()
}

pub(super) fn remove_trace(operator: &mut Hermitian) {
    operator.add_identity(-operator.trace() / operator.dim() as f64);
}

impl CellMap for DualFrame {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        values.copy_from_slice(&self.weighted_traces(&self.solve(operator, scratch).solution, scratch));
        for range in &self.settings {
            let shift = operator.trace() / self.dim as f64
                - dot(&values[range.clone()], &self.offsets[range.clone()]);
            values[range.clone()].iter_mut().for_each(|value| *value += shift);
        }
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        let mut centred = Vec::with_capacity(values.len());
        for range in &self.settings {
            let total: f64 = values[range.clone()].iter().sum();
            centred.extend(range.clone().map(|x| self.weights[x] * (values[x] - self.offsets[x] * total)));
        }
        self.effects.adjoint(&centred, operator, scratch);
        *operator = self.solve(operator, scratch).solution;
        operator.add_identity(values.iter().sum::<f64>() / self.dim as f64);
    }
}
