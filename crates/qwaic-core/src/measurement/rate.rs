//! Settings counted at an unknown rate, perhaps over a known background.
//!
//! A count is Poisson with mean mu = N Tr(E W) + b, and each setting's rate N takes its likeliest
//! value. Without a background that is exactly the multinomial law of Tr(E W) over its sum. With
//! one, it differs from integrating N out by a term that does not grow with the shots.

use std::ops::Range;
use std::sync::Arc;

use super::likelihood::Likelihood;
use super::{CellMap, Cells, Map, Scratch, Slope, Source};
use crate::simd::{self, LEAST_WEIGHT};
use crate::state::Hermitian;

#[derive(Clone)]
pub(super) struct UnknownRate {
    pub(super) effects: Map,
    pub(super) backgrounds: Vec<f64>,
}

impl UnknownRate {
    /// Turns one setting's weights into expected counts, and returns its rate.
    fn expect(&self, weights: &mut [f64], cells: &Cells, setting: usize) -> f64 {
        let range = cells.settings()[setting].clone();
        let (counts, backgrounds) = (&cells.counts()[range.clone()], &self.backgrounds[range]);
        weights.iter_mut().for_each(|weight| *weight = weight.max(LEAST_WEIGHT));
        let total: f64 = weights.iter().sum();
        let mut rate = cells.totals()[setting] / total;
        if backgrounds.iter().any(|&background| background > 0.0) {
            // Newton's method on 1 / sum(n w / mu) = 1 / sum(w), which is nearly linear in the rate.
            let least = 1e-12 * rate;
            for _ in 0..50 {
                let (mut first, mut second) = (0.0, 0.0);
                for ((count, weight), background) in counts.iter().zip(&*weights).zip(backgrounds) {
                    let share = weight / (rate * weight + background);
                    (first, second) = (first + count * share, second + count * share * share);
                }
                let previous = rate;
                rate = (rate + first * (first / total - 1.0) / second).max(least);
                if (rate - previous).abs() <= 1e-13 * rate {
                    break;
                }
            }
        }
        weights
            .iter_mut()
            .zip(backgrounds)
            .for_each(|(weight, background)| *weight = rate * *weight + background);
        rate
    }
}

impl Likelihood for UnknownRate {
    fn recounted(&self, _: &Cells) -> Arc<dyn Likelihood> {
        Arc::new(self.clone())
    }

    fn linearized(&self, state: &Hermitian, cells: &Cells) -> Option<Map> {
        let mut shares = vec![0.0; cells.counts().len()];
        self.effects.apply(state, &mut shares, &mut Scratch::default());
        let (mut gains, mut probabilities) = (Vec::new(), Vec::new());
        for (range, shots) in cells.settings().iter().zip(cells.totals()) {
            let (shares, backgrounds) = (&mut shares[range.clone()], &self.backgrounds[range.clone()]);
            let (total, background) = (shares.iter().sum::<f64>(), backgrounds.iter().sum::<f64>());
            (total > 0.0).then_some(())?;
            let signal = (1.0 - background / shots).max(1e-3);
            gains.push(signal / total);
            for (share, own) in shares.iter_mut().zip(backgrounds) {
                *share /= total;
                probabilities.push(signal * *share + (1.0 - signal) * own / background.max(LEAST_WEIGHT));
            }
        }
        Some(Arc::new(Linearized {
            effects: self.effects.clone(),
            settings: cells.settings().to_vec(),
            gains,
            shares,
            probabilities,
        }))
    }

    fn probabilities(&self, source: Source, cells: &Cells, values: &mut [f64], scratch: &mut Scratch) {
        self.effects.apply(source.state, values, scratch);
        for (setting, range) in cells.settings().iter().enumerate() {
            let expected = &mut values[range.clone()];
            self.expect(expected, cells, setting);
            let total: f64 = expected.iter().sum();
            expected.iter_mut().for_each(|value| *value /= total);
        }
    }

    fn evaluate(&self, source: Source, cells: &Cells, slope: Option<Slope>, scratch: &mut Scratch) -> f64 {
        scratch.lend(cells.counts().len(), |values, scratch| {
            self.effects.apply(source.state, values, scratch);
            let mut score = 0.0;
            for (setting, (range, shots)) in cells.settings().iter().zip(cells.totals()).enumerate() {
                let values = &mut values[range.clone()];
                let rate = self.expect(values, cells, setting);
                values.iter_mut().for_each(|value| *value /= shots);
                score += shots * (1.0 - values.iter().sum::<f64>());
                score += simd::score(&cells.counts()[range.clone()], values);
                values.iter_mut().for_each(|value| *value = rate * (*value / shots - 1.0));
            }
            if let Some(slope) = slope {
                self.effects.adjoint(values, slope.state, scratch);
            }
            score
        })
    }
}

/// Effects that add up to the identity in each setting, and give the true probabilities to first
/// order about one state. Their dual frame is the delta method's estimate.
struct Linearized {
    effects: Map,
    settings: Vec<Range<usize>>,
    gains: Vec<f64>,
    /// Each cell's share of its setting's signal at that state, and its probability there.
    shares: Vec<f64>,
    probabilities: Vec<f64>,
}

impl CellMap for Linearized {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        self.effects.apply(operator, values, scratch);
        let trace = operator.trace();
        for (range, gain) in self.settings.iter().zip(&self.gains) {
            let total: f64 = values[range.clone()].iter().sum();
            range.clone().for_each(|x| {
                values[x] = gain * (values[x] - self.shares[x] * total) + self.probabilities[x] * trace
            });
        }
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        scratch.lend(values.len(), |inner, scratch| {
            for (range, gain) in self.settings.iter().zip(&self.gains) {
                let mean = simd::dot(&values[range.clone()], &self.shares[range.clone()]);
                range.clone().for_each(|x| inner[x] = gain * (values[x] - mean));
            }
            self.effects.adjoint(inner, operator, scratch);
        });
        operator.add_identity(simd::dot(values, &self.probabilities));
    }
}
