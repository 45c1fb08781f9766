//! Chains on threads, run on or run again until they converge.

use rayon::prelude::*;

use super::chain::{self, Run, Schedule};
use super::diagnostics::{Diagnostics, ENOUGH_ESS, Quantities};
use super::sampling::{ACCEPTANCE, MOST_CHAINS};
use super::target::{Joint, Target};
use super::tempering::{self, Stage};
use super::whitened::Whitening;
use super::{Progress, Sampling};
use crate::Result;
use crate::random::{Purpose, stream};

/// The most rounds, and the most that begin afresh, each of which is twice as long as the last.
const MOST_ROUNDS: (usize, u32) = (16, 6);
/// Above this R-hat the draws so far serve only as a warm-up.
const KEPT_RHAT: f64 = 1.05;
/// Chains that are still above this R-hat after three rounds are in different modes, and will stay there.
/// Those of a nearly Gaussian family are more often held back by a thin posterior, and go on.
const APART_RHAT: f64 = 1.4;
/// The effective share of draws below which NUTS would have done better than the shortcut, for a
/// family that is nearly Gaussian and for any other.
const SLOW_MIXING: (f64, f64) = (0.1, 0.03);
/// The most parameters at which tempering is tried when chains disagree, and its draws in a chain.
const RESCUE: (usize, usize) = (16, 1000);
/// Tempering has missed a mode if the chains found a log likelihood this far above all of its own.
const MISSED: f64 = 6.0;

/// Where a chain begins. Its position is in whitened coordinates, if it has any.
pub(super) struct Origin<T> {
    pub(super) target: T,
    pub(super) whitening: Option<Whitening>,
    pub(super) position: Vec<f64>,
}

/// One chain's draws, with the coordinates that they are in.
pub(super) struct Chain<T> {
    pub(super) target: T,
    pub(super) whitening: Option<Whitening>,
    pub(super) run: Run,
}

impl<T> Chain<T> {
    pub(super) fn len(&self) -> usize {
        self.run.draws.len()
    }

    /// The target's own parameters at one draw.
    pub(super) fn parameters(&self, draw: usize) -> Vec<f64> {
        let position = self.run.draws.parameters(draw);
        self.whitening.as_ref().map_or_else(|| position.clone(), |whitening| whitening.parameters(&position))
    }
}

fn in_coordinates<R>(
    target: &mut dyn Target,
    whitening: Option<&Whitening>,
    work: impl FnOnce(&mut dyn Target) -> R,
) -> R {
    match whitening {
        Some(whitening) => work(&mut whitening.over(target)),
        None => work(target),
    }
}

/// Chains, and what was recorded of them.
pub(super) struct Drawn<T, S> {
    pub(super) chains: Vec<Chain<T>>,
    pub(super) survey: S,
    pub(super) diagnostics: Diagnostics,
}

type Surveyor<'a, T, S> = &'a (dyn Fn(&mut [Chain<T>]) -> Result<(S, Quantities)> + Sync);

/// One posterior to sample.
pub(super) struct Job<'a, T, S> {
    pub(super) name: String,
    pub(super) gaussian: bool,
    /// The dimension of a state whose draws would be as large.
    pub(super) dim: usize,
    /// No round begins that would take the gradients past this.
    pub(super) budget: f64,
    pub(super) sampling: Sampling,
    pub(super) progress: &'a dyn Progress,
    /// Records the draws, and judges the quantities that they identify.
    pub(super) survey: Surveyor<'a, T, S>,
}

impl<T: Joint, S> Job<'_, T, S> {
    /// Runs chains. If they end in different modes of a small model, tempering weighs those modes.
    pub(super) fn sample(&self, origins: Vec<Origin<T>>) -> Result<Drawn<T, S>> {
        let (target, small) = (origins[0].target.fork(), origins[0].position.len() <= RESCUE.0);
        let mut drawn = self.by_rounds(origins)?;
        if drawn.diagnostics.converged || !small {
            return Ok(drawn);
        }
        let sampling = Sampling { draws: self.sampling.draws.or(Some(RESCUE.1)), ..self.sampling };
        let Some(mut stages) = tempering::temper(&target, &[1.0], sampling, self.progress)? else {
            return Ok(drawn);
        };
        let last = |chain: &mut Chain<T>| {
            let parameters = chain.parameters(chain.len() - 1);
            chain.target.evaluate(&parameters, &mut parameters.clone()).likelihood
        };
        let highest = drawn.chains.iter_mut().map(last).fold(f64::MIN, f64::max);
        if stages[0].likelihoods.values().iter().all(|likelihood| likelihood + MISSED < highest) {
            return Ok(drawn);
        }
        let tempered = self.of_stage(&target, stages.remove(0), drawn.diagnostics.gradients)?;
        Ok(if tempered.diagnostics.max_rhat < drawn.diagnostics.max_rhat { tempered } else { drawn })
    }

    /// Treats each population of a stage of tempering as a chain.
    pub(super) fn of_stage(&self, target: &T, stage: Stage, spent: u64) -> Result<Drawn<T, S>> {
        let chain = |particles: &Vec<Vec<f64>>| Chain {
            target: target.fork(),
            whitening: None,
            run: Run::of(particles),
        };
        let mut chains: Vec<_> = stage.populations.iter().map(chain).collect();
        let ((survey, quantities), shape) = ((self.survey)(&mut chains)?, [chains[0].len(), 1]);
        let fixed = self.sampling.draws.is_some();
        let diagnostics =
            Diagnostics::new(quantities, &vec![0; chains.len()], shape, spent + stage.gradients, fixed);
        Ok(Drawn { chains, survey, diagnostics })
    }

    fn begin(&self, round: usize, transitions: usize, draws: usize) {
        let stage =
            if round == 0 { self.name.clone() } else { format!("{}, round {}", self.name, round + 1) };
        self.progress.begin(&stage, (self.sampling.chains * (transitions + draws / 8)) as u64);
    }

    fn rng(&self, round: usize, chain: usize) -> crate::random::Rng {
        stream(self.sampling.seed, Purpose::Chain, round * MOST_CHAINS + chain)
    }

    fn afresh(&self, origins: Vec<Origin<T>>, schedule: Schedule, round: usize) -> Result<Vec<Chain<T>>> {
        self.begin(round, schedule.transitions(), schedule.draws);
        let run = |(index, Origin { mut target, whitening, position }): (usize, Origin<T>)| {
            let run = in_coordinates(&mut target, whitening.as_ref(), |target| {
                chain::run(target, &position, schedule, &mut self.rng(round, index), self.progress)
            })?;
            Ok(Chain { target, whitening, run })
        };
        origins.into_par_iter().with_max_len(1).enumerate().map(run).collect()
    }

    /// Chains that mix but are too short go on. Any other round that fails is discarded, since its start
    /// may be the cause. The next begins where it ended, with a longer warm-up, twice the draws, and
    /// smaller steps if any diverged.
    fn by_rounds(&self, origins: Vec<Origin<T>>) -> Result<Drawn<T, S>> {
        let Self { gaussian, dim, sampling, .. } = *self;
        let mut schedule = sampling.schedule(dim, 0, 0, true, gaussian);
        let mut chains = self.afresh(origins, schedule, 0)?;
        let (mut round, mut restarts, mut care, mut discarded) = (0, 0, 0, 0);
        loop {
            let spent: u64 = chains.iter().map(|chain| chain.run.gradients).sum();
            let divergences: Vec<u64> = chains.iter().map(|chain| chain.run.divergences).collect();
            let ((survey, quantities), shape) =
                ((self.survey)(&mut chains)?, [schedule.draws, schedule.thinning]);
            let diagnostics = Diagnostics::new(
                quantities,
                &divergences,
                shape,
                discarded + spent,
                sampling.draws.is_some(),
            );

            let shortcuts = chains.iter().filter(|chain| chain.run.shortcut.is_some()).count();
            // A posterior that is far from Gaussian may have been met with a poor fit, which the draws now mend.
            let slow = if gaussian {
                diagnostics.slower_than(SLOW_MIXING.0)
            } else {
                round > 0 && diagnostics.slower_than(SLOW_MIXING.1)
            };
            let shortcut_failed = shortcuts > 0 && (diagnostics.diverged() || slow);
            let take_care = shortcuts == 0 && diagnostics.diverged() && care + 1 < ACCEPTANCE.len();
            let go_on = shortcut_failed || take_care || (sampling.draws.is_none() && !diagnostics.converged);
            // The first round's short warm-up says little of how long the chains must be.
            let growth = if round == 0 || sampling.draws.is_some() {
                2.0
            } else {
                (ENOUGH_ESS / diagnostics.min_ess).max(2.0)
            };
            let affordable = diagnostics.gradients as f64 + growth * spent as f64 <= self.budget;
            let apart = !gaussian && round > 1 && diagnostics.max_rhat > APART_RHAT;
            round += 1;
            if !go_on || !affordable || apart || round == MOST_ROUNDS.0 || restarts + 1 == MOST_ROUNDS.1 {
                return Ok(Drawn { chains, survey, diagnostics });
            }

            let keep = diagnostics.max_rhat <= KEPT_RHAT;
            let shortfall = 1.2 * ENOUGH_ESS / diagnostics.min_ess.min(diagnostics.min_tail_ess);
            let mut wanted =
                (schedule.draws as f64 * if keep { shortfall.clamp(1.4, 2.5) } else { 1.0 }) as usize;
            if shortcuts == chains.len() && !shortcut_failed {
                drop(survey);
                while keep && wanted > sampling.affordable(dim) {
                    chains.iter_mut().for_each(|chain| chain.run.halve());
                    (wanted, schedule.draws) = (wanted.div_ceil(2), schedule.draws.div_ceil(2));
                    schedule.thinning *= 2;
                }
                self.begin(
                    round,
                    (wanted - if keep { schedule.draws } else { 0 }) * schedule.thinning,
                    wanted,
                );
                schedule.draws = wanted;
                chains.par_iter_mut().with_max_len(1).enumerate().try_for_each(|(index, chain)| {
                    in_coordinates(&mut chain.target, chain.whitening.as_ref(), |target| {
                        chain.run.resume(target, keep, schedule, &mut self.rng(round, index), self.progress)
                    })
                })?;
                continue;
            }
            (restarts, care, discarded) =
                (restarts + 1, care + usize::from(take_care), diagnostics.gradients);
            let last = |Chain { target, whitening, run }: Chain<T>| Origin {
                target,
                whitening,
                position: run.draws.parameters(schedule.draws - 1),
            };
            let origins = chains.into_iter().map(last).collect();
            schedule = sampling.schedule(dim, restarts, care, shortcuts > 0 && !shortcut_failed, gaussian);
            chains = self.afresh(origins, schedule, round)?;
        }
    }
}
