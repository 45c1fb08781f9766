//! One pass over every draw, which records all that later steps need.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Progress;
use super::rounds::Chain;
use super::target::{Observed, QuantumTarget};
use crate::experiment::MAX_DIM;
use crate::measurement::Source;
use crate::parallel::total;
use crate::random::{Purpose, normal, stream};
use crate::state::{Hermitian, State, TargetState, Thin};
use crate::statistics::{Convergence, Series};
use crate::{Error, Result};

/// Fixed random projections of the state that are watched for convergence.
pub(super) const PROJECTIONS: usize = 3;

/// What to record of every draw, besides its likelihood, purity and spectrum.
#[derive(Debug, Clone, Default)]
pub struct Monitor {
    /// The state to take fidelities with.
    pub target: Option<TargetState>,
    /// Operators whose expectation values are wanted.
    pub observables: Vec<Hermitian>,
}

/// Evenly spaced states from every chain, for work too costly to do on every draw.
#[derive(Debug, Clone)]
pub struct StateSample {
    /// The states, chain after chain.
    pub states: Vec<State>,
    /// The calibration that was drawn with each.
    pub calibrations: Vec<Vec<f64>>,
    /// For each of them, the mean of all the draws that it stands for.
    pub block_means: Vec<State>,
    /// The mean of every draw: the Bayesian estimate sigma_B.
    pub mean: Hermitian,
    /// The number of chains.
    pub chains: usize,
    /// The largest rank that the model allows a state.
    pub rank: usize,
}

impl StateSample {
    /// States a chain, out of `draws`. A larger state averages over more directions, so that fewer
    /// give the same relative error; the count still grows with the draws.
    pub(super) fn size(dim: usize, chains: usize, draws: usize) -> usize {
        let fewest = (4000 / dim).max(250).div_ceil(chains).max(Series::SHORTEST);
        if dim <= 4 { draws } else { (draws / dim.min(16)).max(fewest).min(draws) }
    }

    /// One value for each state, as a series.
    pub fn series(&self, values: Vec<f64>) -> Series {
        Series::new(values, self.chains)
    }

    /// The series of a figure of merit.
    pub fn map(&self, figure: impl Fn(&Hermitian) -> Result<f64> + Sync + Send) -> Result<Series> {
        Ok(self.map_each(|state| Ok(vec![figure(state)?]))?.swap_remove(0))
    }

    /// Those of several. They take down to a quarter of the states, if there are over 1,000 or they are very large.
    pub fn map_each(
        &self,
        figures: impl Fn(&Hermitian) -> Result<Vec<f64>> + Sync + Send,
    ) -> Result<Vec<Series>> {
        let (length, excess) = (self.states.len() / self.chains, self.mean.dim() / MAX_DIM);
        let stride = (self.states.len() / 1000).max(excess).min(length / Series::SHORTEST).clamp(1, 4);
        let chosen: Vec<&State> =
            self.states.chunks(length).flat_map(|chain| chain.iter().step_by(stride)).collect();
        let rows: Vec<_> =
            chosen.into_par_iter().map(|state| figures(&state.dense())).collect::<Result<_>>()?;
        Ok((0..rows[0].len()).map(|k| self.series(rows.iter().map(|row| row[k]).collect())).collect())
    }
}

/// The record of a posterior's draws.
#[derive(Debug, Clone)]
pub struct Survey {
    /// The log likelihood of all shots.
    pub log_likelihood: Series,
    /// Tr sigma^2.
    pub purity: Series,
    /// The fidelity with the monitored target.
    pub fidelity: Option<Series>,
    /// The eigenvalues, largest first.
    pub spectrum: Vec<Series>,
    /// The von Neumann entropy, in nats.
    pub entropy: Series,
    /// The expectation value of each monitored observable.
    pub observables: Vec<Series>,
    /// What the model reports of its parameters.
    pub parameters: Vec<Series>,
    /// The variance of each of the state's [`Hermitian::parts`].
    pub variances: Vec<f64>,
    /// Some of the states themselves.
    pub sample: StateSample,
    projections: Vec<Series>,
}

/// One chain's share of a survey.
struct ChainSurvey {
    /// A row of figures for each draw.
    rows: Vec<f64>,
    states: Vec<State>,
    calibrations: Vec<Vec<f64>>,
    block_means: Vec<State>,
    sum: Hermitian,
    /// Sums of the squared parts, measured from a common state to keep their precision.
    squares: Vec<f64>,
}

impl Survey {
    pub(super) fn of(
        chains: &mut [Chain<QuantumTarget<'_>>],
        rank: usize,
        monitor: &Monitor,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let first = &mut chains[0];
        let parameters = first.parameters(0);
        let origin = first.target.state(&parameters).clone();
        let (dim, draws, count) = (origin.dim(), first.len(), chains.len());
        let rng = &mut stream(0, Purpose::Projection, 0);
        let mut operators = vec![Hermitian::zeros(dim); PROJECTIONS];
        operators.iter_mut().flat_map(Hermitian::packed_mut).for_each(|entry| *entry = normal(rng));
        operators.extend_from_slice(&monitor.observables);
        let recorder = Recorder {
            origin: origin.parts(),
            operators,
            target: monitor.target.as_ref(),
            rank,
            blocks: StateSample::size(dim, count, draws),
        };
        let surveys: Vec<ChainSurvey> = chains
            .par_iter_mut()
            .with_max_len(1)
            .map(|chain| recorder.record(chain, progress))
            .collect::<Result<_>>()?;

        let size = (count * draws) as f64;
        let mean = Hermitian::weighted_sum(surveys.iter().map(|survey| (1.0 / size, &survey.sum)));
        let squares = total(surveys.iter().map(|survey| survey.squares.as_slice()), 1.0 / size);
        let variance =
            |((square, mean), origin): ((f64, f64), &f64)| (square - (mean - origin).powi(2)).max(0.0);
        let variances = squares.into_iter().zip(mean.parts()).zip(&recorder.origin).map(variance).collect();

        let width = surveys[0].rows.len() / draws;
        let mut columns = (0..width).map(|column| {
            let values = surveys.iter().flat_map(|survey| survey.rows[column..].iter().step_by(width));
            Series::new(values.copied().collect(), count)
        });
        let mut take = |count: usize| columns.by_ref().take(count).collect::<Vec<_>>();
        let [log_likelihood, purity, entropy] = std::array::from_fn(|_| take(1).remove(0));
        let (spectrum, projections, observables) =
            (take(dim), take(PROJECTIONS), take(monitor.observables.len()));
        let (fidelity, parameters) = (take(monitor.target.iter().len()).pop(), take(width));

        let (mut states, mut calibrations, mut block_means) = (Vec::new(), Vec::new(), Vec::new());
        for survey in surveys {
            states.extend(survey.states);
            calibrations.extend(survey.calibrations);
            block_means.extend(survey.block_means);
        }
        let sample = StateSample { states, calibrations, block_means, mean, chains: count, rank };
        Ok(Self {
            log_likelihood,
            purity,
            fidelity,
            spectrum,
            entropy,
            observables,
            parameters,
            variances,
            sample,
            projections,
        })
    }

    /// The diagnostics of the identified quantities. Parameters are never judged, as a singular
    /// model leaves some of them free.
    pub(super) fn convergence(&self) -> BTreeMap<String, Convergence> {
        let named = [
            ("log_likelihood", Some(&self.log_likelihood)),
            ("purity", Some(&self.purity)),
            ("fidelity", self.fidelity.as_ref()),
            ("largest_eigenvalue", self.spectrum.first()),
            ("least_eigenvalue", self.spectrum.iter().take(self.sample.rank).next_back()),
        ];
        let mut watched: Vec<_> =
            named.into_iter().filter_map(|(name, series)| Some((name.to_owned(), series?))).collect();
        watched.extend(
            self.projections.iter().enumerate().map(|(k, series)| (format!("projection_{k}"), series)),
        );
        watched.into_par_iter().map(|(name, series)| (name, Convergence::of(series))).collect()
    }
}

struct Recorder<'a> {
    origin: Vec<f64>,
    operators: Vec<Hermitian>,
    target: Option<&'a TargetState>,
    rank: usize,
    blocks: usize,
}

impl Recorder<'_> {
    fn record(&self, chain: &mut Chain<QuantumTarget<'_>>, progress: &dyn Progress) -> Result<ChainSurvey> {
        let (dim, draws) = (self.origin.len().isqrt(), chain.len());
        let mut survey = ChainSurvey {
            rows: Vec::new(),
            states: Vec::new(),
            calibrations: Vec::new(),
            block_means: Vec::new(),
            sum: Hermitian::zeros(dim),
            squares: vec![0.0; dim * dim],
        };
        for block in 0..self.blocks {
            let members = block * draws / self.blocks..(block + 1) * draws / self.blocks;
            let (mut sum, mut thins) = (Hermitian::zeros(dim), Vec::new());
            for draw in members.clone() {
                let parameters = chain.parameters(draw);
                let observed = chain.target.observe(&parameters);
                self.add_row(&observed, &mut survey.rows)?;
                let Source { state, calibration } = observed.source;
                thins.extend(observed.thin.cloned());
                sum.add_scaled(1.0, state);
                for ((square, part), origin) in survey.squares.iter_mut().zip(state.parts()).zip(&self.origin)
                {
                    *square += (part - origin).powi(2);
                }
                if draw == members.start {
                    survey.states.push(
                        observed.thin.cloned().map_or_else(|| State::Dense(state.clone()), State::Thin),
                    );
                    survey.calibrations.push(calibration.to_vec());
                }
                survey.rows.extend(chain.target.reported(&parameters));
                if draw % 8 == 7 {
                    chain.target.check(&parameters)?;
                    progress.advance()?;
                }
            }
            survey.sum.add_scaled(1.0, &sum);
            let share = 1.0 / members.len() as f64;
            survey.block_means.push(if thins.is_empty() {
                sum.scale(share);
                State::Dense(sum)
            } else {
                State::Thin(Thin::weighted_sum(&thins.iter().map(|thin| (share, thin)).collect::<Vec<_>>()))
            });
        }
        Ok(survey)
    }

    fn add_row(&self, observed: &Observed, rows: &mut Vec<f64>) -> Result<()> {
        let (state, likelihood) = (observed.source.state, observed.log_likelihood);
        if !(likelihood + state.trace()).is_finite() {
            return Err(Error::Numerical("a chain left the range in which states can be computed".into()));
        }
        // What the rank fixes is recorded exactly, so that rounding error is not taken for a signal.
        let mut spectrum = match observed.thin {
            _ if self.rank == 1 => vec![1.0],
            Some(thin) => thin.eigen()?.values,
            None => state.eigenvalues()?,
        };
        spectrum.truncate(self.rank);
        spectrum.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
        let purity = spectrum.iter().map(|value| value * value).sum::<f64>().min(1.0);
        let entropy =
            spectrum.iter().filter(|&&value| value > 0.0).map(|value| -value * value.ln()).sum::<f64>();
        spectrum.resize(state.dim(), 0.0);
        rows.extend([likelihood, purity, entropy.abs()]);
        rows.extend(spectrum);
        rows.extend(self.operators.iter().map(|operator| operator.dot(state)));
        rows.extend(self.target.map(|target| target.fidelity(state)).transpose()?);
        Ok(())
    }
}
