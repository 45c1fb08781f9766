//! K near a point in floating point, for models that have no ideal.

use qwaic_core::Result;
use qwaic_core::random::{Purpose, stream};
use qwaic_core::theory::{Domain, StateMap};
use qwaic_formula::{ClassicalModel, Prior};
use qwaic_rlct::{Evaluator, Height, Landscape};

use super::Setup;

/// The rounding error of a probability or a log density of ordinary size.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A loss as a function of the offset from a point, inside the prior. Each thread takes a clone.
#[derive(Clone)]
struct Around<Loss> {
    prior: Prior,
    centre: Vec<f64>,
    values: Vec<f64>,
    weights: Vec<f64>,
    cost: usize,
    loss: Loss,
}

/// `loss` gives a value and its rounding error, where the model is defined.
fn around<'a>(
    prior: &Prior,
    centre: &[f64],
    cost: usize,
    loss: impl FnMut(&[f64]) -> Option<[f64; 2]> + Clone + Sync + 'a,
) -> Box<dyn Landscape + 'a> {
    let (mut prior, centre) = (prior.clone(), centre.to_vec());
    let weights = prior.edge_shapes(&centre);
    Box::new(Around { prior, values: centre.clone(), centre, weights, cost, loss })
}

impl<Loss: FnMut(&[f64]) -> Option<[f64; 2]> + Clone + Sync> Landscape for Around<Loss> {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn cost(&self) -> usize {
        self.cost
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(self.clone())
    }
}

impl<Loss: FnMut(&[f64]) -> Option<[f64; 2]>> Evaluator for Around<Loss> {
    fn height(&mut self, offset: &[f64]) -> Height {
        self.values
            .iter_mut()
            .zip(&self.centre)
            .zip(offset)
            .for_each(|((value, centre), offset)| *value = centre + offset);
        let loss = self.prior.contains(&self.values).then(|| (self.loss)(&self.values)).flatten();
        let [value, error] = loss.unwrap_or([f64::INFINITY; 2]);
        Height::of(value, error)
    }
}

/// The square of a gap, with the error that its own error gives it.
fn square(gap: f64, error: f64) -> [f64; 2] {
    [gap * gap, error * (2.0 * gap.abs() + error)]
}

fn total(terms: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    terms.fold([0.0; 2], |[a, e], [b, f]| [a + b, e + f])
}

/// Absent if the model has no state at the centre.
pub fn of_states<'a>(setup: &Setup<'a>, centre: &[f64]) -> Option<Box<dyn Landscape + 'a>> {
    let (mut state, outcomes) = (setup.model.state.clone(), setup.outcomes);
    let (truth, best) =
        (outcomes.probabilities_of(setup.truth), outcomes.probabilities_of(state.state(centre)?));
    let is_realized = truth.iter().zip(&best).all(|(q, p)| (q - p).abs() < 1e-6);
    let cost = 400 + 4 * state.work() + truth.len() * (20 + setup.truth.dim().pow(2));
    let loss = move |values: &[f64]| {
        let probabilities = outcomes.probabilities_of(state.state(values)?);
        let term = |((p, best), q): ((f64, &f64), &f64)| match is_realized {
            true if *best < ROUNDING => [p.abs(), ROUNDING],
            true => square(p - best, ROUNDING * best),
            false if *q < ROUNDING => [0.0; 2],
            false => [-q * ((p - best) / best).ln_1p(), ROUNDING * q],
        };
        Some(total(probabilities.into_iter().zip(&best).zip(&truth).map(term)))
    };
    Some(around(&setup.model.prior, centre, cost, loss))
}

/// The mean squared log ratio over a few drawn rows has the zeros and the orders of K. Absent if no draw
/// from the prior allows those rows.
pub fn of_density(model: &ClassicalModel, centre: &[f64], seed: u64) -> Result<Option<Box<dyn Landscape>>> {
    let rows =
        model.clone().simulate(centre, 24 + 4 * centre.len(), &mut stream(seed, Purpose::Simulation, 0))?;
    let Ok(mut likelihood) = model.likelihood(&rows, None) else { return Ok(None) };
    let mut truth = vec![0.0; rows.len()];
    likelihood.pointwise(centre, &mut truth);
    let mut logs = truth.clone();
    let loss = move |values: &[f64]| {
        likelihood.pointwise(values, &mut logs);
        Some(total(
            logs.iter().zip(&truth).map(|(log, truth)| square(log - truth, ROUNDING * (1.0 + truth.abs()))),
        ))
    };
    Ok(Some(around(&model.prior, centre, 1000 + rows.len() * (8 + model.work() / 4), loss)))
}
