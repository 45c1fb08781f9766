//! Sequential Monte Carlo from the prior to the posterior (Del Moral, Doucet and Jasra 2006).
//!
//! A population drawn from the prior is reweighted to a higher power of the likelihood, resampled, and
//! moved by Hamiltonian Monte Carlo. Modes thus keep their masses however far apart they end, and the
//! mean weights multiply up to the evidence. Populations are independent, and stand in for chains.

use faer::{Mat, Side};
use rand::RngExt;
use rayon::prelude::*;

use super::target::{Joint, LogDensity};
use super::{Progress, Sampling};
use crate::random::{Purpose, Rng, normal, stream};
use crate::statistics::Series;
use crate::{Error, Result};

/// Particles in a population, unless the user gives the draws.
const PARTICLES: usize = 1000;
/// The effective share of a population that each rise in the power leaves.
const KEPT_SHARE: f64 = 0.7;
/// Moves go on until the log likelihood's correlation with what it was is below this: on the way, and at a stop.
const FORGOTTEN: (f64, f64) = (0.35, 0.15);
const MOST_SWEEPS: usize = 12;
const MOST_STEPS: f64 = 64.0;
const MOST_STAGES: usize = 5000;
const ACCEPTANCE: f64 = 0.8;

/// The populations at one power of the likelihood.
pub(super) struct Stage {
    pub(super) populations: Vec<Vec<Vec<f64>>>,
    /// The log likelihood, without the power. Relatives are neighbours, so the series shows their correlation.
    pub(super) likelihoods: Series,
    /// Each population's estimate of the log evidence, and of its variance if every move forgot its start.
    pub(super) evidences: Vec<(f64, f64)>,
    /// Gradients evaluated so far.
    pub(super) gradients: u64,
}

/// The stage at each of these powers, unless the prior cannot be drawn from.
pub(super) fn temper<T: Joint>(
    target: &T,
    powers: &[f64],
    sampling: Sampling,
    progress: &dyn Progress,
) -> Result<Option<Vec<Stage>>> {
    if target.draw(&mut stream(0, Purpose::Tempering, 0)).is_none() {
        return Ok(None);
    }
    let mut order: Vec<usize> = (0..powers.len()).collect();
    order.sort_by(|&a, &b| powers[a].total_cmp(&powers[b]));
    progress.begin("tempering", (sampling.chains * 20) as u64);
    let run = |index: usize| {
        let (rng, size) =
            (stream(sampling.seed, Purpose::Tempering, index), sampling.draws.unwrap_or(PARTICLES));
        let (mut population, mut records) =
            (Population::new(target.fork(), size, rng)?, vec![None; powers.len()]);
        for &stop in &order {
            population.raise_to(powers[stop], progress)?;
            records[stop] = Some((population.particles.clone(), population.evidence, population.gradients));
        }
        Ok(records.into_iter().flatten().collect::<Vec<_>>())
    };
    let runs: Vec<_> =
        (0..sampling.chains).into_par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
    let stage = |stop: usize| {
        let records = || runs.iter().map(|run| &run[stop]);
        let likelihoods =
            records().flat_map(|record| record.0.iter().map(|particle| particle.density.likelihood));
        Stage {
            populations: records()
                .map(|record| record.0.iter().map(|particle| particle.position.clone()).collect())
                .collect(),
            likelihoods: Series::new(likelihoods.collect(), sampling.chains),
            evidences: records().map(|record| record.1).collect(),
            gradients: records().map(|record| record.2).sum(),
        }
    };
    Ok(Some((0..powers.len()).map(stage).collect()))
}

#[derive(Debug, Clone)]
struct Particle {
    position: Vec<f64>,
    gradient: Vec<f64>,
    density: LogDensity,
}

struct Population<T> {
    target: T,
    rng: Rng,
    particles: Vec<Particle>,
    power: f64,
    evidence: (f64, f64),
    gradients: u64,
    /// The step and the mean time of a trajectory, in units where the stiffest directions have sd 1.
    step: f64,
    time: f64,
}

impl<T: Joint> Population<T> {
    fn new(mut target: T, size: usize, mut rng: Rng) -> Result<Self> {
        let mut draw = |_| {
            let position = target.draw(&mut rng)?;
            let mut gradient = position.clone();
            let density = target.evaluate_at(0.0, &position, &mut gradient);
            let likelihood = if density.total().is_finite() { density.likelihood } else { f64::NEG_INFINITY };
            Some(Particle { position, gradient, density: LogDensity { likelihood, ..density } })
        };
        let particles: Vec<Particle> = (0..size).filter_map(&mut draw).collect();
        if !particles.iter().any(|particle| particle.density.likelihood.is_finite()) {
            return Err(Error::Numerical(
                "no draw from the prior allows the data, so tempering cannot begin".into(),
            ));
        }
        Ok(Self {
            target,
            rng,
            particles,
            power: 0.0,
            evidence: (0.0, 0.0),
            gradients: size as u64,
            step: 0.7,
            time: 1.6,
        })
    }

    fn raise_to(&mut self, goal: f64, progress: &dyn Progress) -> Result<()> {
        for _ in 0..MOST_STAGES {
            if self.power >= goal {
                return Ok(());
            }
            let rise = self.longest_rise(goal - self.power);
            self.power = if rise == goal - self.power { goal } else { self.power + rise };
            self.resample(rise);
            self.rejuvenate(if self.power == goal { FORGOTTEN.1 } else { FORGOTTEN.0 });
            progress.advance()?;
        }
        Err(Error::Numerical(format!("tempering did not reach the posterior in {MOST_STAGES} stages")))
    }

    /// The weights of a rise in the power, over their largest, and the logarithm of that.
    fn weights(&self, rise: f64) -> (impl Iterator<Item = f64>, f64) {
        let likelihoods = || self.particles.iter().map(|particle| particle.density.likelihood);
        let peak = likelihoods().fold(f64::NEG_INFINITY, f64::max);
        (likelihoods().map(move |likelihood| (rise * (likelihood - peak)).exp()), rise * peak)
    }

    fn effective_size(&self, rise: f64) -> f64 {
        let (sum, squares) = self
            .weights(rise)
            .0
            .fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
        sum * sum / squares
    }

    fn longest_rise(&self, most: f64) -> f64 {
        let possible =
            self.particles.iter().filter(|particle| particle.density.likelihood.is_finite()).count();
        let is_gentle = |rise: f64| self.effective_size(rise) >= KEPT_SHARE * possible as f64;
        if is_gentle(most) {
            return most;
        }
        let (mut low, mut high) = ((1e-3 * self.power).max(1e-30).min(most), most);
        while high > 1.1 * low {
            let middle = (low * high).sqrt();
            *(if is_gentle(middle) { &mut low } else { &mut high }) = middle;
        }
        low
    }

    /// Systematic resampling, which keeps the order.
    fn resample(&mut self, rise: f64) {
        let (size, offset) = (self.particles.len() as f64, self.rng.random::<f64>());
        let (weights, log_peak) = self.weights(rise);
        let weights: Vec<f64> = weights.collect();
        let total: f64 = weights.iter().sum();
        self.evidence.0 += log_peak + (total / size).ln();
        self.evidence.1 += self.effective_size(rise).recip() - size.recip();
        let (mut chosen, mut reached) = (Vec::with_capacity(weights.len()), offset);
        let last = weights.iter().rposition(|&weight| weight > 0.0);
        for (index, (particle, weight)) in self.particles.iter().zip(&weights).enumerate() {
            reached += size * weight / total;
            let count =
                if Some(index) == last { weights.len() } else { (reached as usize).min(weights.len()) };
            chosen.resize(count.max(chosen.len()), particle.clone());
        }
        self.particles = chosen;
    }

    /// The inverse root of the gradients' covariance, which is the mean curvature: row by row, with a
    /// column for each direction. Unlike the positions' covariance, it does not see the gaps between modes.
    fn metric(&self) -> Vec<f64> {
        let (len, size) = (self.particles[0].position.len(), self.particles.len());
        let gradients = Mat::from_fn(len, size, |j, k| self.particles[k].gradient[j]);
        let mut curvature = &gradients * gradients.transpose() / size as f64;
        // Too few particles leave directions unmeasured, which the diagonal then stands in for.
        let shrinkage = if size >= 10 * len { 1e-12 } else { (len as f64 / size as f64).powi(2).min(1.0) };
        curvature
            .diagonal_mut()
            .column_vector_mut()
            .iter_mut()
            .for_each(|entry| *entry = *entry * (1.0 + shrinkage) + 1e-12);
        match curvature.self_adjoint_eigen(Side::Lower) {
            Ok(eigen) if len > 0 => (0..len * len)
                .map(|k| eigen.U()[(k / len, k % len)] / eigen.S()[k % len].abs().max(1e-12).sqrt())
                .collect(),
            _ => vec![0.0; len * len],
        }
    }

    fn rejuvenate(&mut self, forgotten: f64) {
        for particle in &mut self.particles {
            particle.density =
                self.target.evaluate_at(self.power, &particle.position, &mut particle.gradient);
        }
        let size = self.particles.len();
        self.gradients += size as u64;
        let likelihoods = |particles: &[Particle]| {
            particles.iter().map(|particle| particle.density.likelihood).collect::<Vec<_>>()
        };
        let (before, root) = (likelihoods(&self.particles), self.metric());
        let (mut proposal, mut momentum) = (self.particles[0].clone(), self.particles[0].position.clone());
        for sweep in 1..=MOST_SWEEPS {
            let accepted: f64 =
                (0..size).map(|index| self.travel(index, &root, &mut proposal, &mut momentum)).sum();
            self.step = (self.step * (2.0 * (accepted / size as f64 - ACCEPTANCE)).exp()).min(1.2);
            if correlation(&before, &likelihoods(&self.particles)) < forgotten {
                self.time = (self.time * if sweep <= 2 { 0.8 } else { 1.0 }).max(1.6);
                return;
            }
            // Soft directions of a singular posterior need longer than the metric says.
            self.time = (self.time * if sweep > 3 { 1.4 } else { 1.0 }).min(MOST_STEPS * self.step);
        }
    }

    /// One trajectory of one particle. Returns the probability that it was accepted.
    fn travel(&mut self, index: usize, root: &[f64], proposal: &mut Particle, momentum: &mut [f64]) -> f64 {
        let (current, len) = (&mut self.particles[index], momentum.len().max(1));
        let steps =
            (self.time * self.rng.random_range(0.6..1.4) / self.step).round().clamp(1.0, MOST_STEPS) as u64;
        // Curvature varies along a singular ridge, so some steps are much shorter than the rest.
        let step = self.step
            * if self.rng.random::<f64>() < 0.15 {
                self.rng.random_range(0.1..0.7)
            } else {
                self.rng.random_range(0.8..1.2)
            };
        momentum.fill_with(|| normal(&mut self.rng));
        let energy = |density: LogDensity, momentum: &[f64]| {
            0.5 * momentum.iter().map(|p| p * p).sum::<f64>()
                - density.prior
                - self.power * density.likelihood
        };
        let kick = |size: f64, gradient: &[f64], momentum: &mut [f64]| {
            for (row, force) in root.chunks_exact(len).zip(gradient) {
                momentum.iter_mut().zip(row).for_each(|(p, entry)| *p += size * force * entry);
            }
        };
        let start = energy(current.density, momentum);
        proposal.position.copy_from_slice(&current.position);
        kick(0.5 * step, &current.gradient, momentum);
        for left in (0..steps).rev() {
            for (row, position) in root.chunks_exact(len).zip(&mut proposal.position) {
                *position += step * row.iter().zip(&*momentum).map(|(entry, p)| entry * p).sum::<f64>();
            }
            proposal.density =
                self.target.evaluate_at(self.power, &proposal.position, &mut proposal.gradient);
            self.gradients += 1;
            if !proposal.density.total().is_finite() {
                return 0.0;
            }
            kick(if left == 0 { 0.5 * step } else { step }, &proposal.gradient, momentum);
        }
        let gain = start - energy(proposal.density, momentum);
        let acceptance = if gain.is_nan() { 0.0 } else { gain.min(0.0).exp() };
        if self.rng.random::<f64>() < acceptance {
            std::mem::swap(current, proposal);
        }
        acceptance
    }
}

/// Pearson's correlation, or 0 where one side does not vary.
fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let centred = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    let (a, b, dot) = (centred(first), centred(second), crate::simd::dot);
    Some(dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()).filter(|ratio| ratio.is_finite()).unwrap_or(0.0)
}
