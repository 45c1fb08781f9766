//! The posterior of a classical model of independent rows.

use std::sync::Mutex;

use rayon::prelude::*;

use super::diagnostics::Quantities;
use super::evidence::Evidence;
use super::likeliest::{Summit, summit};
use super::rounds::{Chain, Drawn, Job};
use super::starts::from_prior;
use super::survey::PROJECTIONS;
use super::target::{Joint, LogDensity, Target};
use super::{Diagnostics, Progress, Sampling};
use crate::random::{Purpose, Rng, normal, stream};
use crate::simd::dot;
use crate::statistics::{Convergence, Series};
use crate::{Result, invalid};

/// Rows times gradients past which no round begins, and the fewest gradients that are always allowed.
const BUDGET: (f64, f64) = (1e10, 3e5);
/// Rows times draws past which the criteria use only some draws, and the fewest that they use.
const THINNING: (usize, usize) = (20_000_000, 1000);
/// The most rows whose densities tell two modes apart.
const SIGNATURE_ROWS: usize = 256;

/// A prior and a density, joined to rows of data. Parameters are unconstrained.
pub trait RowModel: Clone + Send + Sync {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// A draw from the prior.
    fn draw(&self, rng: &mut Rng) -> Vec<f64>;

    /// As [`Joint::evaluate_at`].
    fn evaluate(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> LogDensity;

    /// Sets `logs` to the log density of each row.
    fn pointwise(&mut self, parameters: &[f64], logs: &mut [f64]);

    /// The parameters as the user means them.
    fn values(&mut self, parameters: &[f64]) -> Vec<f64>;
}

/// A classical model with its likelihood raised to `beta`.
#[derive(Debug, Clone)]
pub struct Rows<M> {
    /// The name that results carry.
    pub name: String,
    /// The model and its data.
    pub model: M,
    /// The inverse temperature.
    pub beta: f64,
}

impl<M: RowModel> Target for Rows<M> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        self.evaluate_at(1.0, parameters, gradient)
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        vec![(1.0 + self.beta * self.model.rows() as f64).sqrt().recip(); parameters.len()]
    }
}

impl<M: RowModel> Joint for Rows<M> {
    fn evaluate_at(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        let density = self.model.evaluate(power * self.beta, parameters, gradient);
        LogDensity { likelihood: self.beta * density.likelihood, ..density }
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        Some(self.model.draw(rng))
    }

    fn fork(&self) -> Self {
        self.clone()
    }
}

/// Draws from a classical model's posterior.
pub struct RowPosterior<M> {
    chains: Vec<Chain<Rows<M>>>,
    /// Copies of the model that no thread is using.
    spare: Mutex<Vec<M>>,
    /// The log likelihood of all rows.
    pub log_likelihood: Series,
    /// Each parameter, as the user means it.
    pub values: Vec<Series>,
    /// How far the draws can be trusted.
    pub diagnostics: Diagnostics,
}

impl<M: RowModel> Rows<M> {
    /// Samples the posterior by chains.
    pub fn sample(&self, sampling: Sampling, progress: &dyn Progress) -> Result<RowPosterior<M>> {
        let signature = |target: &mut Self, parameters: &[f64]| {
            let mut logs = vec![0.0; target.model.rows()];
            target.model.pointwise(parameters, &mut logs);
            logs.iter().step_by(logs.len().div_ceil(SIGNATURE_ROWS)).copied().collect()
        };
        self.with_job(sampling, progress, |job| {
            let origins = from_prior(self, self.beta * self.model.rows() as f64, sampling, signature);
            job.sample(origins.unwrap_or_else(|| Err(self.undrawable()))?)
        })
    }

    /// The posterior and the evidence at each of `betas`, in place of its own, from one run of tempering.
    pub fn temper(
        &self,
        betas: &[f64],
        sampling: Sampling,
        progress: &dyn Progress,
    ) -> Result<Vec<(RowPosterior<M>, Evidence)>> {
        let (at, rows) = (|beta: f64| Self { beta, ..self.clone() }, self.model.rows() as f64);
        let found =
            Evidence::at_each(&at(1.0), rows, betas, sampling, progress)?.ok_or_else(|| self.undrawable())?;
        let each = |((evidence, stage), &beta)| {
            Ok((self.with_job(sampling, progress, |job| job.of_stage(&at(beta), stage, 0))?, evidence))
        };
        found.into_iter().zip(betas).map(each).collect()
    }

    fn undrawable(&self) -> crate::Error {
        invalid!("{} cannot be drawn from; check its prior", self.name)
    }

    fn with_job(
        &self,
        sampling: Sampling,
        progress: &dyn Progress,
        work: impl FnOnce(&Job<Self, Vec<Series>>) -> Result<Drawn<Self, Vec<Series>>>,
    ) -> Result<RowPosterior<M>> {
        let dim = self.model.draw(&mut stream(0, Purpose::Start, 0)).len().isqrt() + 1;
        sampling.check(dim)?;
        let budget = (BUDGET.0 / (100 + self.model.rows()) as f64).max(BUDGET.1);
        let survey = |chains: &mut [Chain<Self>]| Ok(survey(chains));
        let job = Job {
            name: self.name.clone(),
            gaussian: false,
            dim,
            budget,
            sampling,
            progress,
            survey: &survey,
        };
        let Drawn { chains, survey: mut values, diagnostics } = work(&job)?;
        Ok(RowPosterior {
            chains,
            spare: Mutex::default(),
            log_likelihood: values.remove(0),
            values,
            diagnostics,
        })
    }
}

/// The log likelihood and then the values. Convergence is judged on the former, and on fixed random
/// sums of the rows' log densities, as a singular model leaves some parameters free.
fn survey<M: RowModel>(chains: &mut [Chain<Rows<M>>]) -> (Vec<Series>, Quantities) {
    let (rows, rng) = (chains[0].target.model.rows(), &mut stream(0, Purpose::Projection, 0));
    let mut weights: Vec<Vec<f64>> =
        (0..PROJECTIONS).map(|_| (0..rows).map(|_| normal(rng)).collect()).collect();
    weights.push(vec![1.0; rows]);
    let record = |chain: &mut Chain<Rows<M>>| -> Vec<Vec<f64>> {
        let (mut logs, length) = (vec![0.0; rows], chain.len());
        let figures = |draw: usize| {
            let parameters = chain.parameters(draw);
            chain.target.model.pointwise(&parameters, &mut logs);
            weights
                .iter()
                .map(|weights| dot(weights, &logs))
                .chain(chain.target.model.values(&parameters))
                .collect()
        };
        (0..length).map(figures).collect()
    };
    let table: Vec<Vec<f64>> = chains.par_iter_mut().flat_map_iter(record).collect();
    let mut series: Vec<Series> = (0..table[0].len())
        .map(|k| Series::new(table.iter().map(|row| row[k]).collect(), chains.len()))
        .collect();
    let name = |k: usize| if k < PROJECTIONS { format!("projection_{k}") } else { "log_likelihood".into() };
    let quantities = (0..=PROJECTIONS).map(|k| (name(k), Convergence::of(&series[k]))).collect();
    (series.split_off(PROJECTIONS), quantities)
}

impl<M: RowModel> RowPosterior<M> {
    /// The parameters of evenly spaced draws, chain after chain: all of them, unless there are very many rows.
    pub fn thinned(&self) -> Vec<Vec<f64>> {
        let (length, rows) = (self.chains[0].len(), self.chains[0].target.model.rows());
        let wanted = ((THINNING.0 / rows).max(THINNING.1) / self.chains.len()).max(Series::SHORTEST);
        let stride = (length / wanted).max(1);
        self.chains
            .iter()
            .flat_map(|chain| (0..length).step_by(stride).map(|draw| chain.parameters(draw)))
            .collect()
    }

    /// Lends a copy of the model to one thread.
    pub fn with_model<R>(&self, work: impl FnOnce(&mut M) -> R) -> R {
        let spare = || self.spare.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let found = spare().pop();
        let mut model = found.unwrap_or_else(|| self.chains[0].target.model.clone());
        let result = work(&mut model);
        spare().push(model);
        result
    }

    /// The parameters of a point estimate, under a model with the same coordinates.
    pub fn summit(&self, model: &M, goal: Summit) -> Vec<f64> {
        let target = |own: &Rows<M>| Rows { name: String::new(), model: model.clone(), beta: own.beta };
        summit(&self.chains, &self.log_likelihood, goal, target).1
    }
}
