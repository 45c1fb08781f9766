//! The fits of a study whose truth is a classical model.

use qwaic_core::criteria::Criteria;
use qwaic_core::measurement::Cells;
use qwaic_core::posterior::{Progress, RowModel, Sampling, Summit};
use qwaic_core::random::{Purpose, stream};
use qwaic_core::theory::Density as _;
use qwaic_core::{Result, invalid};
use qwaic_formula::{ClassicalModel, Formula, Prior};

use super::{Entropies, Figures, Plan, Recorder};
use crate::fit::reordered;
use crate::models::Density;

/// Fresh rows for each training row, and the most in all. They add a variance of 2 k / 25 to an error of
/// k / n, times n. A control variate would add less, but is biased where the model's tails are the heavier.
const TEST_ROWS: (usize, usize) = (25, 1_000_000);
const MOST_ROWS: u64 = 1_000_000;

pub(super) struct Subject {
    truth: ClassicalModel,
    values: Vec<f64>,
    /// Each model, and its prior for finding modes.
    models: Vec<(ClassicalModel, Prior)>,
}

/// Rows, and the true log density of each.
struct Sample {
    rows: Vec<Vec<f64>>,
    logs: Vec<f64>,
}

fn loss(logs: &[f64]) -> f64 {
    -logs.iter().sum::<f64>() / logs.len() as f64
}

impl Subject {
    pub(super) fn new(plan: &Plan, truth: ClassicalModel) -> Result<Self> {
        if plan.noise.is_some() || plan.dims.is_some() || plan.measurement.is_some() {
            return Err(invalid!("a classical truth has no state; leave out noise, dims and measurement"));
        }
        if plan.sizes.iter().any(|&size| size > MOST_ROWS) {
            return Err(invalid!("a classical study takes at most {MOST_ROWS} rows; use smaller sizes"));
        }
        let model = |name: &String| match plan.formula(name)? {
            Some(Formula::Classical(model))
                if model.prior.dim() > 0 && model.columns().len() == truth.columns().len() =>
            {
                reordered(&[], truth.columns(), model.columns()).map_err(|error| error.at(name))?;
                model.prior.of_values().map(|modal| (model, modal))
            }
            _ => Err(invalid!(
                "{name} does not suit the truth; give a classical model file with parameters and the same columns"
            )),
        };
        let (models, values) =
            (plan.models.iter().map(model).collect::<Result<_>>()?, plan.true_values(truth.prior.file())?);
        let subject = Self { truth, values, models };
        subject.draw(100, plan.seed, 0)?;
        Ok(subject)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.models.iter().map(|(model, _)| model.prior.file().name()).collect()
    }

    fn draw(&self, count: usize, seed: u64, part: usize) -> Result<Sample> {
        let (mut truth, rng) = (self.truth.clone(), &mut stream(seed, Purpose::Simulation, part));
        let rows = truth.simulate(&self.values, count, rng)?;
        Ok(Sample { logs: rows.iter().map(|row| truth.log_density(&self.values, row).0).collect(), rows })
    }

    pub(super) fn fits(
        &self,
        plan: &Plan,
        size: u64,
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<Vec<Figures>> {
        let size = size as usize;
        let training = self.draw(size, sampling.seed, 0)?;
        let test = self.draw((TEST_ROWS.0 * size).min(TEST_ROWS.1), sampling.seed, 1)?;
        let entropies = Entropies { expected: loss(&test.logs), empirical: loss(&training.logs) };
        let (cells, mut fits) = (Cells::of_rows(size)?, Vec::new());
        for (model, modal) in &self.models {
            let join = |sample: &Sample| {
                Density::join(model, &reordered(&sample.rows, self.truth.columns(), model.columns())?, 1.0)
            };
            let (trained, mut tested) = (join(&training)?, join(&test)?.model);
            let mut modal = trained.model.under(modal);
            for ((posterior, evidence), &beta) in
                trained.temper(&plan.beta, sampling, progress)?.iter().zip(&plan.beta)
            {
                let mut recorder = Recorder::new(size as f64, entropies, posterior.diagnostics.converged);
                if let Some(criteria) = Criteria::of_rows(posterior, &cells, beta) {
                    let (bayes, gibbs) = test.errors(&mut tested, &posterior.thinned());
                    recorder.bayes(&criteria.classical, bayes, gibbs);
                }
                recorder.evidence(evidence, beta);
                for (kind, goal) in [("ml", Summit::Likelihood), ("map", Summit::Posterior)] {
                    let estimate = [posterior.summit(&modal, goal)];
                    let training_loss = entropies.empirical + training.errors(&mut modal, &estimate).1;
                    recorder.point(kind, test.errors(&mut tested, &estimate).1, training_loss);
                }
                fits.push(recorder.figures);
            }
        }
        Ok(fits)
    }
}

impl Sample {
    /// The excess over the truth's loss on these rows: of the draws' mean density, and of a draw on average.
    fn errors(&self, model: &mut Density, draws: &[Vec<f64>]) -> (f64, f64) {
        let (mut logs, mut ratios, mut gibbs) = (self.logs.clone(), vec![0.0; self.logs.len()], 0.0);
        for parameters in draws {
            model.pointwise(parameters, &mut logs);
            logs.iter_mut().zip(&self.logs).for_each(|(log, truth)| *log -= truth);
            gibbs += loss(&logs) / draws.len() as f64;
            ratios.iter_mut().zip(&logs).for_each(|(sum, log)| *sum += log.exp());
        }
        ratios.iter_mut().for_each(|sum| *sum = (*sum / draws.len() as f64).ln());
        (loss(&ratios), gibbs)
    }
}
