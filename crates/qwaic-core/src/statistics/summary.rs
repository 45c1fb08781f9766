//! Estimates with their uncertainty.

use serde::{Deserialize, Serialize};

use super::Series;

/// The share of the posterior that an interval leaves out on each side.
const TAIL: f64 = 0.025;

/// Where an estimate and its interval come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// The posterior mean and the central credible interval.
    Posterior,
    /// An estimate that does not depend on the prior, and its confidence interval.
    Debiased,
    /// The scaling of volumes, for a threshold. The interval is the mean give or take two sds.
    Volume,
}

/// An estimate of one number.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The estimate.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The 95% interval.
    pub interval: [f64; 2],
    /// The Monte Carlo standard error of `mean`.
    pub mcse: f64,
    /// Where these come from.
    pub method: Method,
}

impl Summary {
    /// The summary of a mixture of posteriors, whose weights add up to 1.
    pub fn of_mixture(parts: &[(f64, &Series)]) -> Self {
        let sum = |term: &dyn Fn(f64, &Series) -> f64| {
            parts.iter().map(|&(weight, series)| term(weight, series)).sum::<f64>()
        };
        let mut draws: Vec<(f64, f64)> = parts
            .iter()
            .flat_map(|&(weight, series)| {
                series.values().iter().map(move |&value| (value, weight / series.values().len() as f64))
            })
            .collect();
        let interval = weighted_interval(&mut draws);
        // Rounding in the weights must not carry a mean past the draws, such as a fidelity past 1.
        let (least, most) =
            draws.iter().fold((f64::MAX, f64::MIN), |(a, b), draw| (a.min(draw.0), b.max(draw.0)));
        let mean = sum(&|weight, series| weight * series.mean()).clamp(least, most);
        Self {
            mean,
            sd: sum(&|weight, series| weight * (series.variance() + (series.mean() - mean).powi(2))).sqrt(),
            interval,
            mcse: sum(&|weight, series| (weight * series.mcse()).powi(2)).sqrt(),
            method: Method::Posterior,
        }
    }
}

/// The posterior probability that a quantity exceeds a threshold.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Probability {
    /// The value to exceed.
    pub threshold: f64,
    /// The share of draws above it.
    pub probability: f64,
    /// The Monte Carlo standard error. It is at least one effective draw's share.
    pub mcse: f64,
}

impl Probability {
    /// The probability under a mixture of posteriors.
    pub fn of_mixture(parts: &[(f64, &Series)], threshold: f64) -> Self {
        let (mut probability, mut variance) = (0.0, 0.0);
        for &(weight, series) in parts {
            let above = series.map(|value| f64::from(value > threshold));
            probability += weight * above.mean();
            variance += (weight * above.mcse().max(1.0 / series.split().effective_size())).powi(2);
        }
        Self { threshold, probability: probability.clamp(0.0, 1.0), mcse: variance.sqrt() }
    }
}

/// The central 95% interval of (value, weight) pairs whose weights add up to 1. It reorders them.
pub(crate) fn weighted_interval(draws: &mut [(f64, f64)]) -> [f64; 2] {
    [weighted_quantile(draws, TAIL), weighted_quantile(draws, 1.0 - TAIL)]
}

/// The least value with more than `level` of the weight at or below it, found by selection.
fn weighted_quantile(mut draws: &mut [(f64, f64)], mut level: f64) -> f64 {
    loop {
        let weight: f64 = draws.iter().map(|draw| draw.1).sum();
        // With equal weights the first guess is right. Otherwise it still shortens the search.
        let guess = ((level / weight * draws.len() as f64) as usize).min(draws.len() - 1);
        let (below, pivot, above) = draws.select_nth_unstable_by(guess, |a, b| a.0.total_cmp(&b.0));
        let weight_below: f64 = below.iter().map(|draw| draw.1).sum();
        if level < weight_below && !below.is_empty() {
            draws = below;
        } else if level < weight_below + pivot.1 || above.is_empty() {
            return pivot.0;
        } else {
            level -= weight_below + pivot.1;
            draws = above;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_close, autoregressive, cases};

    #[test]
    fn a_mixture_of_normals_has_its_closed_form() {
        let (near, far) =
            (autoregressive(0.0, 4, 50_000, 1), autoregressive(0.0, 2, 40_000, 2).map(|x| x + 20.0));
        let parts = [(0.95, &near), (0.05, &far)];
        let summary = Summary::of_mixture(&parts);
        assert_close(&[summary.mean, summary.sd], &[1.0, 20f64.sqrt()], 0.003);
        assert_close(&summary.interval, &[-1.9379, 20.0], 0.002);
        assert_close(&[Probability::of_mixture(&parts, 0.0).probability], &[0.525], 0.005);
    }

    #[test]
    fn a_probability_that_no_draw_contradicts_keeps_an_error() {
        let certain = Probability::of_mixture(&[(1.0, &autoregressive(0.0, 4, 250, 1))], -10.0);
        assert_eq!(certain.probability, 1.0);
        assert!((0.0005..0.002).contains(&certain.mcse));
    }

    proptest! {
        #![proptest_config(cases(200))]

        #[test]
        fn selection_agrees_with_sorting(mut draws in prop::collection::vec((-5.0..5.0, 0.0..1.0), 1..60), level in 0.0..1.0) {
            let level = level * draws.iter().map(|draw: &(f64, f64)| draw.1).sum::<f64>();
            let found = weighted_quantile(&mut draws, level);
            draws.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            prop_assert_eq!(found, draws.iter().find(|draw| { below += draw.1; below > level }).unwrap().0);
        }
    }
}
