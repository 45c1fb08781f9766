//! Differences between models' criteria, and the weights that follow from them.

use faer::{Col, Mat, Side};

use super::Criterion;
use crate::measurement::Cells;
use crate::random::{Purpose, normal, stream};
use crate::{Error, Result};

/// Pairs of opposite perturbations behind the weights, whose error is then below 0.005.
const PERTURBATIONS: usize = 10_000;

/// How much worse one model's criterion is than another's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Difference {
    /// The difference, in nats per shot.
    pub value: f64,
    /// Its standard error: the scatter of the paired cells, and both Monte Carlo errors.
    pub error: f64,
}

impl Difference {
    /// `criterion` minus `reference`. Most snapshot noise is shared, and cancels cell by cell.
    pub fn between(criterion: &Criterion, reference: &Criterion, cells: &Cells) -> Self {
        let paired = paired(criterion, reference);
        if paired.iter().all(|&term| term == 0.0) {
            return Self { value: 0.0, error: 0.0 };
        }
        let monte_carlo = criterion.total.mcse.powi(2) + reference.total.mcse.powi(2);
        Self {
            value: cells.mean(&paired),
            error: (cells.covariance_of_means(&paired, &paired) + monte_carlo).sqrt(),
        }
    }
}

fn paired(criterion: &Criterion, reference: &Criterion) -> Vec<f64> {
    criterion.terms.iter().zip(&reference.terms).map(|(a, b)| a - b).collect()
}

/// The mean of softmax(-n C) when the criteria C are perturbed by their joint sampling error.
///
/// For two models this is E[logistic(Delta + s Z)], with Delta their difference over all n shots, s its
/// standard error and Z standard normal. A difference within its error thus gives near-equal weights.
pub fn model_weights(criteria: &[&Criterion], cells: &Cells) -> Result<Vec<f64>> {
    let (count, shots) = (criteria.len(), cells.shots());
    if count == 1 {
        return Ok(vec![1.0]);
    }
    let differences: Vec<Vec<f64>> =
        criteria.iter().map(|criterion| paired(criterion, criteria[0])).collect();
    let covariance = Mat::from_fn(count, count, |j, k| {
        let same_draws = criteria[j].terms == criteria[k].terms;
        let monte_carlo = if same_draws { criteria[j].total.mcse.powi(2) } else { 0.0 };
        cells.covariance_of_means(&differences[j], &differences[k]) + monte_carlo
    });
    let eigen = covariance
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::Numerical("the models could not be weighed".into()))?;
    let root = Mat::from_fn(count, count, |j, k| eigen.U()[(j, k)] * eigen.S()[k].max(0.0).sqrt());
    let centre: Vec<f64> = differences.iter().map(|terms| cells.mean(terms)).collect();

    let (rng, mut weights) = (&mut stream(0, Purpose::Weights, 0), vec![0.0; count]);
    for _ in 0..PERTURBATIONS {
        let shift = &root * Col::from_fn(count, |_| normal(rng));
        for sign in [1.0, -1.0] {
            let losses: Vec<f64> = (0..count).map(|k| shots * (centre[k] + sign * shift[k])).collect();
            let least = losses.iter().copied().fold(f64::MAX, f64::min);
            let odds: Vec<f64> = losses.iter().map(|loss| (least - loss).exp()).collect();
            crate::simd::add_scaled(&mut weights, 1.0 / odds.iter().sum::<f64>(), &odds);
        }
    }
    let total: f64 = weights.iter().sum();
    Ok(weights.into_iter().map(|weight| weight / total).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::criteria::Estimate;
    use crate::testing::assert_close;

    #[test]
    fn two_models_get_the_mean_logistic_of_their_difference() {
        let measurement = crate::testing::coin(50.0, 50.0);
        let criterion = |terms: [f64; 2]| {
            let estimate = Estimate { value: (terms[0] + terms[1]) / 2.0, mcse: 0.0 };
            Criterion { total: estimate, penalty: estimate, penalty_error: 0.0, terms: terms.to_vec() }
        };
        let (better, worse, cells) = (criterion([1.0, 2.0]), criterion([1.32, 1.72]), measurement.cells());

        let difference = Difference::between(&worse, &better, cells);
        assert_close(&[difference.value, difference.error], &[0.02, 0.3 / 99f64.sqrt()], 1e-12);
        let density = |z: f64| (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        let logistic = |z: f64| 1.0 / (1.0 + (-100.0 * (difference.value + difference.error * z)).exp());
        let expected: f64 =
            (-800..800).map(|k| f64::from(k) / 100.0).map(|z| density(z) * logistic(z) / 100.0).sum();
        assert_close(&model_weights(&[&better, &worse], cells).unwrap(), &[expected, 1.0 - expected], 0.005);
        assert_close(&model_weights(&[&worse, &worse], cells).unwrap(), &[0.5, 0.5], 1e-12);
    }
}
