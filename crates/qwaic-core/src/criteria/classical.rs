//! The training loss T, WAIC and leave-one-out cross-validation.
//!
//! ```text
//! T    = -mean ln E[p]
//! WAIC = T + beta mean Var[ln p]
//! LOO  = mean ln (E[p^-beta] / E[p^(1 - beta)])
//! ```
//!
//! Here p is p(x | setting, theta), E is over the posterior with the likelihood raised to beta, and the
//! mean is over shots. LOO leaves out one shot, never a whole cell, so every shot of a cell has the same term.

use rayon::prelude::*;

use super::{Criterion, Estimate, Terms};
use crate::measurement::{Cells, Scratch};
use crate::parallel::{scan, total};
use crate::simd::{LEAST_WEIGHT, add_scaled, dot, ln_in_place, vectorized};
use crate::statistics::SmoothedWeights;

/// Below this posterior variance of ln p, the tail of 1 / p is far too light to need smoothing.
const INFLUENTIAL_VARIANCE: f64 = 0.1;
/// Above this Pareto shape, a first-order expansion in the shot fails.
const HEAVY_SHAPE: f64 = 0.5;
/// Above this Pareto shape, importance sampling fails too.
const UNRELIABLE_SHAPE: f64 = 0.7;
/// A probability below this is rounding error.
const IMPOSSIBLE: f64 = 1e-15;
/// The most probabilities held at once while smoothing.
const HELD: usize = 1 << 22;

/// The criteria that judge predictions of outcomes.
#[derive(Debug, Clone)]
pub struct ClassicalCriteria {
    /// T.
    pub training_loss: Estimate,
    /// Watanabe's criterion.
    pub waic: Criterion,
    /// Leave-one-out cross-validation by Pareto smoothed importance sampling.
    pub loo: Criterion,
    /// The largest Pareto shape k, if any shot had enough influence for one to be fitted.
    pub max_pareto_k: Option<f64>,
    /// The share of LOO's penalty that comes from cells whose k is above 0.7.
    pub unreliable_share: f64,
}

/// Every cell's probability under each draw.
pub(super) struct Predictions<'a> {
    pub(super) cells: &'a Cells,
    pub(super) draws: usize,
    pub(super) chains: usize,
    pub(super) beta: f64,
    /// For each cell, the logarithm of the unit that its probabilities are given in.
    pub(super) log_units: Option<&'a [f64]>,
    pub(super) predict: &'a (dyn Fn(usize, &mut [f64], &mut Scratch) + Sync),
}

/// What the quantum criteria reuse.
pub(super) struct Pointwise {
    /// E[ln p] for each cell.
    pub(super) mean_log: Vec<f64>,
    /// Influential cells, heaviest tail first, each with the weights that leave out one of its shots.
    pub(super) heavy: Vec<(usize, SmoothedWeights)>,
    /// Cells beyond those kept whose Pareto shape is above 0.5.
    pub(super) heavy_omitted: usize,
}

/// One draw's probabilities and their logarithms.
pub(super) struct Predicted {
    p: Vec<f64>,
    pub(super) log: Vec<f64>,
    pub(super) scratch: Scratch,
}

impl Predictions<'_> {
    pub(super) fn buffer(&self) -> Predicted {
        Predicted { p: self.zeros(), log: self.zeros(), scratch: Scratch::default() }
    }

    pub(super) fn zeros(&self) -> Vec<f64> {
        vec![0.0; self.cells.counts().len()]
    }

    pub(super) fn load(&self, draw: usize, buffer: &mut Predicted) {
        let Predicted { p, log, scratch } = buffer;
        (self.predict)(draw, p, scratch);
        vectorized(|| {
            p.iter_mut().zip(log.iter_mut()).for_each(|(p, log)| (*p, *log) = (p.max(LEAST_WEIGHT), *p))
        });
        ln_in_place(log);
    }

    /// The criteria, and the weights of at most `most_heavy` cells, if no cell is impossible.
    pub(super) fn criteria(&self, most_heavy: usize) -> Option<(ClassicalCriteria, Pointwise)> {
        let ([mean, mean_inverse, mean_rest, mean_log], beta) = (self.means(), self.beta);
        mean.iter().all(|&p| p > IMPOSSIBLE).then_some(())?;
        let (counts, shots) = (self.cells.counts(), self.cells.shots());
        let shares_over =
            |means: &[f64]| counts.iter().zip(means).map(|(n, mean)| n / shots / mean).collect::<Vec<_>>();
        let [forward, backward, sideways] =
            [&mean, &mean_inverse, &mean_rest].map(|means| shares_over(means));
        let start = || (self.buffer(), self.zeros());
        let (runs, influences) = scan(self.draws, start, |(buffer, squares), draw| {
            self.load(draw, buffer);
            let (p, log) = (&mut buffer.p[..], &mut buffer.log[..]);
            let fit = dot(&forward, p);
            let rest = if beta == 1.0 {
                0.0
            } else {
                sideways.iter().zip(&*p).map(|(share, p)| share * p * self.ratio(*p)).sum()
            };
            vectorized(|| {
                p.iter_mut().for_each(|p| *p = self.ratio(*p));
                log.iter_mut().zip(&mean_log).for_each(|(log, mean)| *log = (*log - mean).powi(2));
            });
            add_scaled(squares, 1.0, log);
            [-fit, beta * self.cells.mean(log), fit + dot(&backward, p) - rest]
        });
        let terms = |cells: Vec<f64>, k: usize| Terms {
            cells,
            influence: influences.iter().map(|row| row[k]).collect(),
        };
        let loss = |x: usize| -mean[x].ln() - self.log_units.map_or(0.0, |units| units[x]);
        let training = terms((0..mean.len()).map(loss).collect(), 0);
        let variance = terms(total(runs.iter().map(|run| &run.1[..]), beta / (self.draws - 1) as f64), 1);
        let mut left_out =
            terms((0..mean.len()).map(|x| (mean[x] * mean_inverse[x] / mean_rest[x]).ln()).collect(), 2);
        drop(runs);

        let influential: Vec<usize> =
            (0..counts.len()).filter(|&x| beta * variance.cells[x] > INFLUENTIAL_VARIANCE).collect();
        let (mut heavy, mut heavy_count) = (Vec::new(), 0);
        let (mut max_pareto_k, mut unreliable) = (None::<f64>, 0.0);
        for batch in influential.chunks((HELD / self.draws).max(1)) {
            for (&cell, (predictive, smoothed)) in batch.iter().zip(self.smooth(batch)) {
                left_out.cells[cell] = (mean[cell] / predictive).ln();
                let Some(shape) = smoothed.shape else { continue };
                max_pareto_k = Some(max_pareto_k.map_or(shape, |largest| largest.max(shape)));
                if shape > UNRELIABLE_SHAPE {
                    unreliable += counts[cell] / shots * left_out.cells[cell];
                }
                heavy_count += usize::from(shape > HEAVY_SHAPE);
                heavy.push((shape, cell, smoothed));
            }
            heavy.sort_by(|a, b| b.0.total_cmp(&a.0));
            heavy.truncate(most_heavy);
        }

        let loo = Criterion::new(&training, &left_out, self.cells, self.chains);
        let criteria = ClassicalCriteria {
            training_loss: training.estimate(self.cells, self.chains),
            waic: Criterion::new(&training, &variance, self.cells, self.chains),
            unreliable_share: if unreliable > 0.0 { unreliable / loo.penalty.value } else { 0.0 },
            loo,
            max_pareto_k,
        };
        let heavy_omitted = heavy_count.saturating_sub(heavy.len());
        let heavy: Vec<_> = heavy.into_iter().map(|(_, cell, smoothed)| (cell, smoothed)).collect();
        Some((criteria, Pointwise { mean_log, heavy_omitted, heavy }))
    }

    /// The weight that takes one shot of this probability out of the posterior.
    #[inline(always)]
    fn ratio(&self, p: f64) -> f64 {
        if self.beta == 1.0 { p.recip() } else { p.powf(-self.beta).min(1.0 / LEAST_WEIGHT) }
    }

    /// E[p], E[p^-beta], E[p^(1 - beta)] and E[ln p] for each cell.
    fn means(&self) -> [Vec<f64>; 4] {
        let start = || (self.buffer(), [(); 4].map(|()| self.zeros()));
        let (runs, _) = scan(self.draws, start, |(buffer, [plain, inverse, rest, log]), draw| {
            self.load(draw, buffer);
            add_scaled(plain, 1.0, &buffer.p);
            add_scaled(log, 1.0, &buffer.log);
            let sums = inverse.iter_mut().zip(rest.iter_mut()).zip(&buffer.p);
            vectorized(move || {
                for ((inverse, rest), &p) in sums {
                    let ratio = self.ratio(p);
                    (*inverse, *rest) = (*inverse + ratio, *rest + p * ratio);
                }
            });
        });
        [0, 1, 2, 3].map(|k| total(runs.iter().map(|run| &run.1[k][..]), 1.0 / self.draws as f64))
    }

    /// For each of these cells, its probability with one shot left out, and the weights that give it.
    fn smooth(&self, cells: &[usize]) -> Vec<(f64, SmoothedWeights)> {
        let (_, rows) = scan(
            self.draws,
            || self.buffer(),
            |buffer, draw| {
                self.load(draw, buffer);
                cells.iter().map(|&cell| buffer.p[cell]).collect::<Vec<_>>()
            },
        );
        let smooth = |column: usize| {
            let smoothed =
                SmoothedWeights::new(&rows.iter().map(|row| self.ratio(row[column])).collect::<Vec<_>>());
            (rows.iter().zip(&smoothed.weights).map(|(row, weight)| row[column] * weight).sum(), smoothed)
        };
        (0..cells.len()).into_par_iter().map(smooth).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand_distr::{Beta, Distribution};
    use statrs::function::gamma::digamma;

    use super::*;
    use crate::random::{Purpose, stream};

    /// A coin under a flat prior, where every term has a closed form.
    #[test]
    fn a_beta_posterior_has_its_exact_criteria() {
        for (heads, tails) in [(40.0, 25.0), (3.0, 60.0)] {
            let measurement = crate::testing::coin(heads, tails);
            let law = Beta::new(heads + 1.0, tails + 1.0).unwrap();
            let coins: Vec<f64> = law.sample_iter(stream(1, Purpose::Simulation, 0)).take(100_000).collect();
            let predict = |draw: usize, p: &mut [f64], _: &mut Scratch| {
                p.copy_from_slice(&[coins[draw], 1.0 - coins[draw]])
            };
            let predictions = Predictions {
                cells: measurement.cells(),
                draws: coins.len(),
                chains: 4,
                beta: 1.0,
                log_units: None,
                predict: &predict,
            };
            let (found, _) = predictions.criteria(0).unwrap();

            let n = heads + tails;
            let mean = |term: &dyn Fn(f64) -> f64| (heads * term(heads) + tails * term(tails)) / n;
            let trigamma = |x: f64| (digamma(x + 1e-4) - digamma(x - 1e-4)) / 2e-4;
            for (estimate, exact) in [
                (found.training_loss, mean(&|k| -((k + 1.0) / (n + 2.0)).ln())),
                (found.waic.penalty, mean(&|k| trigamma(k + 1.0) - trigamma(n + 2.0))),
                (found.loo.total, mean(&|k| -(k / (n + 1.0)).ln())),
            ] {
                assert!((estimate.value - exact).abs() < 4.0 * estimate.mcse, "{estimate:?} against {exact}");
                assert!(estimate.mcse < 2e-4);
            }
            assert_eq!(found.max_pareto_k.is_some(), heads < 10.0);
        }
    }
}
