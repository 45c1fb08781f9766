//! Rank-normalised R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and
//! Buerkner 2021, Bayesian Analysis 16, 667).

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc_inv;

use super::Series;
use super::series::Halves;

/// How well chains agree on a quantity, and how many independent draws they are worth.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// The larger of the split R-hats of the ranks and of the folded ranks. It tends to 1.
    pub rhat: f64,
    /// The effective sample size of the ranks.
    pub bulk_ess: f64,
    /// The smaller of the effective sample sizes of the 5% and 95% quantiles.
    pub tail_ess: f64,
}

impl Convergence {
    /// Stands for the infinite R-hat of chains that never move.
    const STUCK: f64 = 1e6;

    /// The diagnostics of one quantity.
    pub fn of(series: &Series) -> Self {
        let halves = series.split();
        let size = halves.values.len();
        let scores: Vec<f64> = (1..=size).map(|rank| normal_score(rank as f64, size)).collect();
        let ranked = rank_normalized(&halves, &scores);
        let median = quantile(&mut halves.values.clone(), 0.5);
        let distances = halves.values.iter().map(|value| (value - median).abs()).collect();
        let folded = rank_normalized(&Halves { values: distances, length: halves.length }, &scores);

        let mut values = series.values().to_vec();
        let mut tail = |level: f64| {
            let bound = quantile(&mut values, level);
            series.map(|value| f64::from(value <= bound)).split().effective_size()
        };
        Self {
            rhat: rhat(&ranked).max(rhat(&folded)),
            bulk_ess: ranked.effective_size(),
            tail_ess: tail(0.05).min(tail(0.95)),
        }
    }
}

fn rhat(halves: &Halves) -> f64 {
    let (within, pooled) = halves.variances();
    if pooled == 0.0 { 1.0 } else { (pooled / within).sqrt().min(Convergence::STUCK) }
}

/// Blom's normal score of a rank counted from 1.
fn normal_score(rank: f64, size: usize) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * (rank - 0.375) / (size as f64 + 0.25))
}

/// Each draw's normal score. Ties share their mean rank.
fn rank_normalized(halves: &Halves, scores: &[f64]) -> Halves {
    let mut order: Vec<(f64, usize)> = halves.values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut values, mut before) = (vec![0.0; order.len()], 0);
    for tie in order.chunk_by(|a, b| a.0 == b.0) {
        let score = match tie.len() {
            1 => scores[before],
            count => normal_score(before as f64 + (count + 1) as f64 / 2.0, order.len()),
        };
        tie.iter().for_each(|&(_, index)| values[index] = score);
        before += tie.len();
    }
    Halves { values, length: halves.length }
}

/// A quantile, interpolated between order statistics. It reorders `values`.
fn quantile(values: &mut [f64], level: f64) -> f64 {
    let position = level * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    // Both neighbours of a median must be equally far from it, to tie when they are folded.
    if position.fract() == 0.5 { low.midpoint(high) } else { low + position.fract() * (high - low) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{autoregressive, cases};

    fn with_first_chain(change: impl Fn(f64) -> f64) -> Convergence {
        let mut values = autoregressive(0.0, 4, 1000, 3).values().to_vec();
        values[..1000].iter_mut().for_each(|value| *value = change(*value));
        Convergence::of(&Series::new(values, 4))
    }

    #[test]
    fn a_chain_that_differs_in_place_or_in_spread_is_caught() {
        let healthy = with_first_chain(|value| value);
        assert!(healthy.rhat < 1.01 && healthy.bulk_ess > 3000.0 && healthy.tail_ess > 3000.0);
        assert!(with_first_chain(|value| value + 1.0).rhat > 1.05);
        assert!(with_first_chain(|value| value * 3.0).rhat > 1.05);
    }

    #[test]
    fn chains_that_never_move_give_finite_figures() {
        let stuck = Convergence::of(&Series::new((0..40).map(|k| f64::from(k / 20)).collect(), 2));
        assert!(stuck.rhat.is_finite() && stuck.rhat > 2.0 && stuck.bulk_ess < 10.0);
        assert_eq!(Convergence::of(&Series::new(vec![1.0; 40], 2)).rhat, 1.0);
    }

    proptest! {
        #![proptest_config(cases(30))]

        #[test]
        fn sample_sizes_ignore_a_monotone_change(correlation in -0.5..0.95, draws in 8..300usize, seed: u64) {
            let series = autoregressive(correlation, 3, draws, seed);
            let (plain, warped) = (Convergence::of(&series), Convergence::of(&series.map(f64::exp)));
            prop_assert_eq!((plain.bulk_ess, plain.tail_ess), (warped.bulk_ess, warped.tail_ess));
        }
    }
}
