//! Counts, grouped by the setting in which they were taken.

use std::ops::Range;

use super::{Design, multinomial};
use crate::random::{Rng, normal};
use crate::{Result, invalid};

/// Beyond this many shots, rounding in the log likelihood would be felt by the sampler.
pub const MAX_SHOTS: f64 = 1e13;

/// Outcomes of the measured settings, with their counts.
#[derive(Debug, Clone, PartialEq)]
pub struct Cells {
    counts: Vec<f64>,
    settings: Vec<Range<usize>>,
    totals: Vec<f64>,
    shots: f64,
    design: Design,
}

impl Cells {
    /// Joins the counts of each setting. Without a stated `design`, it is judged from the totals,
    /// out of the `possible` settings that a random design would choose among.
    pub(super) fn new<'a>(
        settings: impl IntoIterator<Item = &'a [f64]>,
        design: Option<Design>,
        possible: f64,
    ) -> Result<Self> {
        let (mut counts, mut ranges, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for setting in settings {
            ranges.push(counts.len()..counts.len() + setting.len());
            counts.extend(setting);
            totals.push(setting.iter().sum());
        }
        let shots: f64 = totals.iter().sum();
        if shots <= 0.0 {
            return Err(invalid!(
                "there are no shots, as every count is 0; give at least one positive count"
            ));
        }
        if shots > MAX_SHOTS {
            return Err(invalid!(
                "the counts add up to more than {MAX_SHOTS:e} shots, which is the limit; check their unit"
            ));
        }
        let design = design.unwrap_or_else(|| Design::judge(&totals, possible));
        Ok(Self { counts, settings: ranges, totals, shots, design })
    }

    /// Independent rows of data, each seen once.
    pub fn of_rows(rows: usize) -> Result<Self> {
        Self::new([vec![1.0; rows].as_slice()], Some(Design::Random), 1.0)
    }

    /// The cells that have counts, and where each is among these.
    pub(super) fn occupied(&self) -> (Self, Vec<usize>) {
        let (mut places, mut settings) = (Vec::new(), Vec::new());
        for range in &self.settings {
            let start = places.len();
            places.extend(range.clone().filter(|&cell| self.counts[cell] > 0.0));
            settings.push(start..places.len());
        }
        let counts = places.iter().map(|&cell| self.counts[cell]).collect();
        (Self { counts, settings, totals: self.totals.clone(), ..*self }, places)
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        let scale = |values: &[f64]| values.iter().map(|value| value * factor).collect();
        let (counts, totals) = (scale(&self.counts), scale(&self.totals));
        Self { counts, totals, shots: self.shots * factor, settings: self.settings.clone(), ..*self }
    }

    /// Fresh counts, with as many shots in each setting, from these probabilities.
    pub(crate) fn simulated(&self, probabilities: &[f64], rng: &mut Rng) -> Self {
        let totals: Vec<f64> = self.totals.iter().map(|total| total.round().max(1.0)).collect();
        let draw = |(range, total): (&Range<usize>, &f64)| {
            multinomial(*total as u64, &probabilities[range.clone()], rng)
        };
        let counts = self.settings.iter().zip(&totals).flat_map(draw).map(|count| count as f64).collect();
        Self { counts, shots: totals.iter().sum(), totals, settings: self.settings.clone(), ..*self }
    }

    /// For each cell, its setting's share of the shots.
    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.settings
            .iter()
            .zip(&self.totals)
            .flat_map(|(range, total)| std::iter::repeat_n(total / self.shots, range.len()))
    }

    /// The count n_x of each cell.
    pub fn counts(&self) -> &[f64] {
        &self.counts
    }

    /// The cells of each setting.
    pub fn settings(&self) -> &[Range<usize>] {
        &self.settings
    }

    /// The shots n_g of each setting.
    pub fn totals(&self) -> &[f64] {
        &self.totals
    }

    /// All shots, n.
    pub fn shots(&self) -> f64 {
        self.shots
    }

    /// How the settings were chosen.
    pub fn design(&self) -> Design {
        self.design
    }

    /// The mean over shots of a value given for each cell.
    pub fn mean(&self, values: &[f64]) -> f64 {
        crate::simd::dot(&self.counts, values) / self.shots
    }

    /// The sampling covariance of two such means. Shots vary only within a setting when the design
    /// is fixed, and across settings too when it is random.
    pub fn covariance_of_means(&self, first: &[f64], second: &[f64]) -> f64 {
        let within = |cells: &Range<usize>| {
            let counts = &self.counts[cells.clone()];
            let shots: f64 = counts.iter().sum();
            let centred = |values: &'_ [f64]| crate::simd::dot(counts, &values[cells.clone()]) / shots;
            let (a, b) = (centred(first), centred(second));
            let sum: f64 = cells.clone().map(|x| self.counts[x] * (first[x] - a) * (second[x] - b)).sum();
            sum * bessel(shots)
        };
        self.strata().iter().map(within).sum::<f64>() / (self.shots * self.shots)
    }

    /// Random weights for the cells, whose sum with any values has the variance of their mean.
    pub(super) fn multipliers(&self, rng: &mut Rng) -> Vec<f64> {
        let mut weights: Vec<f64> = self.counts.iter().map(|count| count.sqrt() * normal(rng)).collect();
        for cells in self.strata() {
            let (shots, sum): (f64, f64) =
                (self.counts[cells.clone()].iter().sum(), weights[cells.clone()].iter().sum());
            let scale = bessel(shots).sqrt() / self.shots;
            cells.for_each(|x| weights[x] = scale * (weights[x] - sum * self.counts[x] / shots));
        }
        weights
    }

    /// The groups of cells among which shots are shared out at random.
    fn strata(&self) -> Vec<Range<usize>> {
        // One shot says nothing of its setting's spread, so the spread across settings stands in.
        let stratified = self.design == Design::Fixed && self.totals.iter().all(|&total| total >= 2.0);
        if stratified { self.settings.clone() } else { std::iter::once(0..self.counts.len()).collect() }
    }
}

/// The factor that makes a sum of squares about the mean of so many shots unbiased.
fn bessel(shots: f64) -> f64 {
    if shots >= 2.0 { shots / (shots - 1.0) } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_design_ignores_the_spread_between_settings() {
        let cells = |design| Cells::new([&[30.0, 70.0][..], &[50.0, 50.0]], Some(design), 2.0).unwrap();
        let values = [1.0, 0.0, 5.0, 5.0];
        let fixed = cells(Design::Fixed).covariance_of_means(&values, &values);
        assert!((fixed - 0.25 * 0.3 * 0.7 / 99.0).abs() < 1e-15);
        let random = cells(Design::Random).covariance_of_means(&values, &values);
        assert!((random - (12.65 - 2.65 * 2.65) / 199.0).abs() < 1e-15);
    }
}
