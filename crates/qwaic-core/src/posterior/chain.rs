//! One chain: its warm-up, its choice of kernel, and its draws.

use super::nuts::Nuts;
use super::quarter::QuarterTurn;
use super::target::{Standardized, Target, Units};
use super::{Progress, Silent};
use crate::Result;
use crate::random::Rng;

/// On a Gaussian every step is accepted, but one near half a period only mirrors the last draw.
pub(super) const LONGEST_STEP: f64 = 0.9;
/// A round Gaussian makes NUTS turn after a time between pi and 2 pi. Twice that is not round. A target with a
/// rough self is allowed more, as only the shortcut can use that.
const ROUND_TIME: (f64, f64) = (12.0, 36.0);
/// For a posterior that may be far from Gaussian, the transitions behind each further fit of the shortcut.
const REFITS: [usize; 2] = [30, 60];
/// The shortcut is fitted to draws that hold at most this many numbers, within these bounds on their count.
const FITTED_NUMBERS: usize = 1 << 23;
const FITTED_DRAWS: (usize, usize) = (60, 250);

/// A Markov kernel on standardised parameters.
pub(super) trait Kernel {
    fn advance(&mut self) -> Result<Transition>;
    fn position(&self) -> &[f64];
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Transition {
    pub(super) gradients: u64,
    pub(super) step_size: f64,
    /// Whether the energy error blew up.
    pub(super) diverged: bool,
}

/// The length and the care of one run.
#[derive(Debug, Clone, Copy)]
pub(super) struct Schedule {
    pub(super) warmup: usize,
    /// Draws to keep.
    pub(super) draws: usize,
    /// Transitions for each kept draw.
    pub(super) thinning: usize,
    /// The mean acceptance probability that the step size of NUTS is tuned to.
    pub(super) acceptance: f64,
    /// Whether a posterior that looks round may leave NUTS after the warm-up.
    pub(super) shortcut: bool,
    /// Whether the posterior is expected to be so near a Gaussian that one short warm-up will do.
    pub(super) gaussian: bool,
}

impl Schedule {
    pub(super) fn transitions(&self) -> usize {
        self.warmup + self.draws * self.thinning
    }
}

/// A chain's kept positions. They are of order 1, so single precision keeps a millionth of a
/// standard deviation, in half the memory.
#[derive(Debug, Clone)]
pub(super) struct Draws {
    units: Units,
    positions: Vec<Box<[f32]>>,
}

impl Draws {
    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    pub(super) fn parameters(&self, draw: usize) -> Vec<f64> {
        self.units.parameters(&self.positions[draw]).collect()
    }

    fn push(&mut self, parameters: impl Iterator<Item = f64>) {
        let units = self.units.centre.iter().zip(&self.units.scales);
        self.positions.push(
            parameters.zip(units).map(|(value, (centre, scale))| ((value - centre) / scale) as f32).collect(),
        );
    }
}

#[derive(Debug, Clone)]
pub(super) struct Run {
    pub(super) draws: Draws,
    /// Divergent transitions after the warm-up.
    pub(super) divergences: u64,
    /// Gradients evaluated, warm-up included.
    pub(super) gradients: u64,
    /// The step size of the shortcut, if it was taken.
    pub(super) shortcut: Option<f64>,
}

impl Run {
    fn new(units: Units, gradients: u64) -> Self {
        Self { draws: Draws { units, positions: Vec::new() }, divergences: 0, gradients, shortcut: None }
    }

    /// Draws that were made some other way.
    pub(super) fn of(draws: &[Vec<f64>]) -> Self {
        let mut run = Self::new(Units { centre: draws[0].clone(), scales: vec![1.0; draws[0].len()] }, 0);
        draws.iter().for_each(|draw| run.draws.push(draw.iter().copied()));
        run
    }

    /// Draws from a kernel that works in these units, until the schedule has its draws.
    fn fill(
        &mut self,
        kernel: &mut dyn Kernel,
        units: &Units,
        schedule: Schedule,
        progress: &dyn Progress,
    ) -> Result<()> {
        while self.draws.len() < schedule.draws {
            for _ in 0..schedule.thinning {
                let transition = kernel.advance()?;
                self.gradients += transition.gradients;
                self.divergences += u64::from(transition.diverged);
                progress.advance()?;
            }
            self.draws.push(units.parameters(kernel.position()));
        }
        Ok(())
    }

    /// Goes on by the shortcut, fitted afresh to the latest draws. Those are dropped unless `keep` is set.
    pub(super) fn resume(
        &mut self,
        target: &mut dyn Target,
        keep: bool,
        schedule: Schedule,
        rng: &mut Rng,
        progress: &dyn Progress,
    ) -> Result<()> {
        let most =
            (FITTED_NUMBERS / self.draws.units.centre.len().max(1)).clamp(FITTED_DRAWS.0, FITTED_DRAWS.1);
        let (count, stride) = (self.draws.len(), (self.draws.len() / most).max(1));
        let mut latest: Vec<_> =
            (0..count).rev().step_by(stride).take(most).map(|draw| self.draws.parameters(draw)).collect();
        latest.reverse();
        let (rough, step_size) = (target.roughen(true), self.shortcut.unwrap_or(LONGEST_STEP));
        let (mut kernel, units, tuning) = QuarterTurn::tuned(target, &latest, rough, step_size, rng);
        drop(latest);
        if !keep {
            *self = Self::new(units.clone(), self.gradients);
        }
        (self.gradients, self.shortcut) = (self.gradients + tuning, Some(kernel.step_size()));
        let filled = self.fill(&mut kernel, &units, schedule, progress);
        target.roughen(false);
        filled
    }

    /// Drops every other draw, counting back from the last.
    pub(super) fn halve(&mut self) {
        let mut keep = self.draws.len().is_multiple_of(2);
        self.draws.positions.retain(|_| {
            keep = !keep;
            keep
        });
    }
}

/// Warms up from a random point near `centre`, and then draws.
pub(super) fn run(
    target: &mut dyn Target,
    centre: &[f64],
    schedule: Schedule,
    rng: &mut Rng,
    progress: &dyn Progress,
) -> Result<Run> {
    let mut run = Run::new(Units::around(target, centre), 0);
    // A posterior that does not look round gets a second look, as a poor start may be the cause.
    let looks = if schedule.shortcut && !schedule.gaussian { 2 } else { 1 };
    for look in 1..=looks {
        let (units, warmup) = (run.draws.units.clone(), schedule.warmup * look);
        // A look that may have to make the draws itself cannot be rough.
        let round_time = if target.roughen(look < looks) { ROUND_TIME.1 } else { ROUND_TIME.0 };
        let mut standardized = Standardized::new(target, units.clone());
        let mut nuts = Nuts::new(&mut standardized, warmup, schedule.acceptance, rng)?;
        let (mut time, mut step_size) = (0.0, 0.0);
        for index in 0..warmup {
            let transition = nuts.advance()?;
            run.gradients += transition.gradients;
            step_size = transition.step_size;
            if schedule.shortcut && index >= warmup / 3 {
                run.draws.push(units.parameters(nuts.position()));
                time += transition.gradients as f64 * step_size;
            }
            progress.advance()?;
        }
        if schedule.shortcut && time <= round_time * run.draws.len() as f64 {
            run.shortcut = Some(step_size);
            break;
        }
        run.draws.positions.clear();
        if look == looks {
            run.fill(&mut nuts, &units, schedule, progress)?;
            return Ok(run);
        }
        run.draws.units.centre = units.parameters(nuts.position()).collect();
    }
    for draws in REFITS.into_iter().filter(|_| !schedule.gaussian) {
        run.resume(target, false, Schedule { draws, thinning: 1, ..schedule }, rng, &Silent)?;
    }
    run.resume(target, false, schedule, rng, progress)?;
    Ok(run)
}
