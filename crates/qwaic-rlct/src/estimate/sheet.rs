//! Moves along the thin, curved sheets where sums cancel.
//!
//! The values of those sums serve as coordinates, in place of as many of the original ones. A move holds
//! them fixed, so it can be long however thin the sheet is.

use qwaic_core::random::Rng;
use rand::RngExt;

use super::Evaluator;

/// A sum cancels if it is below this share of its terms.
const CANCELLING: f64 = 0.1;
/// The relative step of the finite differences.
const NUDGE: f64 = 1e-7;
/// Smaller pivots are lost in the error of those differences.
const LEAST_PIVOT: f64 = 1e-5;
const MOST_SUMS: usize = 8;
const MOST_ITERATIONS: usize = 8;

/// Sums that cancel, and the coordinates that are solved for to hold them.
#[derive(Debug, Clone)]
pub struct Sheet {
    sums: Vec<usize>,
    pub pivots: Vec<usize>,
}

/// The derivatives of some sums along some axes, one row a sum. `values` are those at the point.
fn slopes(
    function: &mut dyn Evaluator,
    point: &mut [f64],
    sums: &[usize],
    axes: &[usize],
    values: &[f64],
) -> Vec<Vec<f64>> {
    let mut rows = vec![Vec::with_capacity(axes.len() + 1); sums.len()];
    for &axis in axes {
        let old = point[axis];
        point[axis] *= 1.0 + NUDGE;
        let nudged = function.sums(point);
        for ((row, &sum), value) in rows.iter_mut().zip(sums).zip(values) {
            row.push((nudged[sum][0] - value) / (point[axis] - old));
        }
        point[axis] = old;
    }
    rows
}

/// Clears one column from every row but one.
fn eliminate(rows: &mut [Vec<f64>], pivot: usize, column: usize) {
    let own = std::mem::take(&mut rows[pivot]);
    for row in rows.iter_mut().filter(|row| !row.is_empty()) {
        let factor = row[column] / own[column];
        row.iter_mut().zip(&own).for_each(|(entry, other)| *entry -= factor * other);
    }
    rows[pivot] = own;
}

impl Sheet {
    /// The sheet through a point, if there is one. Its pivots are chosen at random among the good ones.
    pub fn through(function: &mut dyn Evaluator, point: &[f64], rng: &mut Rng) -> Option<Self> {
        let all = function.sums(point).to_vec();
        let sums: Vec<usize> = (0..all.len()).filter(|&k| all[k][0].abs() < CANCELLING * all[k][1]).collect();
        if sums.is_empty() {
            return None;
        }
        let values: Vec<f64> = sums.iter().map(|&k| all[k][0]).collect();
        let axes: Vec<usize> = (0..point.len()).collect();
        let mut rows = slopes(function, &mut point.to_vec(), &sums, &axes, &values);
        for (row, &sum) in rows.iter_mut().zip(&sums) {
            row.iter_mut().zip(point).for_each(|(entry, coordinate)| *entry *= coordinate / all[sum][1]);
        }
        let mut sheet = Self { sums: Vec::new(), pivots: Vec::new() };
        while sheet.sums.len() < MOST_SUMS.min(point.len() - 1) {
            let entries = rows
                .iter()
                .enumerate()
                .flat_map(|(j, row)| row.iter().enumerate().map(move |(k, entry)| (entry.abs(), j, k)));
            let scored = entries
                .filter(|entry| entry.0 > LEAST_PIVOT)
                .map(|(size, j, k)| (size * rng.random::<f64>().powi(3), j, k));
            let Some((_, row, column)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            eliminate(&mut rows, row, column);
            rows[row].clear();
            sheet.sums.push(sums[row]);
            sheet.pivots.push(column);
        }
        (!sheet.sums.is_empty()).then_some(sheet)
    }

    /// Brings `trial` to the values that the sums have at `start`, and returns the ratio of the volume
    /// elements there and here. It fails unless the reverse move would lead back to `start`.
    pub fn follow(
        &self,
        function: &mut dyn Evaluator,
        start: &[f64],
        trial: &mut [f64],
        is_wanted: impl FnOnce(&mut dyn Evaluator, &[f64]) -> bool,
    ) -> Option<f64> {
        let at_start = function.sums(start);
        let targets: Vec<f64> = self.sums.iter().map(|&sum| at_start[sum][0]).collect();
        let undo: Vec<f64> = self.pivots.iter().map(|&axis| start[axis] / trial[axis]).collect();
        let there = self.solve(function, trial, &targets)?;
        if !is_wanted(function, trial) {
            return None;
        }
        let mut back = start.to_vec();
        self.pivots.iter().zip(undo).for_each(|(&axis, ratio)| back[axis] = trial[axis] * ratio);
        let here = self.solve(function, &mut back, &targets)?;
        let returns = self.pivots.iter().all(|&axis| (back[axis] / start[axis] - 1.0).abs() < 1e-3);
        returns.then(|| (here - there).exp())
    }

    /// Newton's method in the pivots. Returns the logarithm of the size of the Jacobian.
    fn solve(&self, function: &mut dyn Evaluator, point: &mut [f64], targets: &[f64]) -> Option<f64> {
        let (count, mut log_jacobian) = (self.sums.len(), 0.0);
        for iteration in 0..MOST_ITERATIONS {
            let all = function.sums(point);
            let values: Vec<f64> = self.sums.iter().map(|&sum| all[sum][0]).collect();
            let is_met = |(&sum, target): (&usize, &f64)| {
                (all[sum][0] - target).abs() <= 1e-3 * target.abs() + 4.0 * f64::EPSILON * all[sum][1]
            };
            if iteration > 0 && self.sums.iter().zip(targets).all(is_met) {
                return Some(log_jacobian);
            }
            let mut rows = slopes(function, point, &self.sums, &self.pivots, &values);
            rows.iter_mut()
                .zip(&values)
                .zip(targets)
                .for_each(|((row, value), target)| row.push(value - target));
            // The order of the pivots already suits the elimination.
            (0..count).for_each(|k| eliminate(&mut rows, k, k));
            log_jacobian = (0..count).map(|k| rows[k][k].abs().ln()).sum();
            (0..count).for_each(|k| point[self.pivots[k]] -= rows[k][count] / rows[k][k]);
            if !log_jacobian.is_finite() || self.pivots.iter().any(|&axis| point[axis].abs() > 1.0) {
                break;
            }
        }
        None
    }
}
