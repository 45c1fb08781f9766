//! What a user asks of the sampler, and the length of each round that follows from it.

use super::chain::Schedule;
use crate::model::Family;
use crate::statistics::Series;
use crate::{Result, invalid};

/// Warm-up transitions in the first round, which starts from a mode, and in a second on NUTS alone.
const WARMUPS: (usize, usize) = (60, 300);
/// Draws in the first round, over all chains, and the fewest in one chain.
const FIRST_ROUND: (usize, usize) = (2000, 100);
/// The acceptance probability aimed at, and what it is raised to when transitions diverge.
pub(super) const ACCEPTANCE: [f64; 3] = [0.8, 0.92, 0.99];
/// The draws of the first round fit in this many bytes, and later ones are thinned to fit in that many.
const DRAW_BUDGET: (usize, usize) = (250 << 20, 420 << 20);
/// The most bytes of draws that a user may ask for.
const DRAW_LIMIT: f64 = (4u64 << 30) as f64;
pub(super) const MOST_CHAINS: usize = 256;
const MOST_DRAWS: usize = 1_000_000;

/// How to sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sampling {
    /// The number of chains.
    pub chains: usize,
    /// Kept draws in each chain. Without it, sampling goes on until the diagnostics are good.
    pub draws: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { chains: 4, draws: None, seed: 0 }
    }
}

impl Sampling {
    /// Refuses a run that is too short to diagnose, or too long to hold, on `dim` dimensions.
    pub fn check(&self, dim: usize) -> Result<()> {
        let chains = self.chains;
        if !(1..=MOST_CHAINS).contains(&chains) {
            return Err(invalid!("{chains} chains cannot be run; use 1 to {MOST_CHAINS}"));
        }
        let draws = self.draws.unwrap_or(FIRST_ROUND.1);
        if !(Series::SHORTEST..=MOST_DRAWS).contains(&draws) {
            return Err(invalid!(
                "{draws} draws a chain cannot be kept; use {} to {MOST_DRAWS}",
                Series::SHORTEST
            ));
        }
        let bytes = (chains * draws) as f64 * draw_bytes(dim) as f64;
        if bytes > DRAW_LIMIT {
            let (needed, limit) = (bytes / f64::from(1 << 30), DRAW_LIMIT / f64::from(1 << 30));
            return Err(invalid!(
                "{chains} chains of {draws} draws need {needed:.1} GiB, and the limit is {limit} GiB; use fewer"
            ));
        }
        Ok(())
    }

    /// The same for the draws of one family on `dim` dimensions.
    pub fn check_for(&self, family: &dyn Family, dim: usize) -> Result<()> {
        self.check(super::states::draw_dim(family, dim))
    }

    pub(super) fn schedule(
        &self,
        dim: usize,
        round: u32,
        care: usize,
        shortcut: bool,
        gaussian: bool,
    ) -> Schedule {
        let (affordable, first) = (self.affordable(dim), self.first_draws(dim));
        let wanted = first << round;
        let (draws, thinning) = match self.draws {
            Some(draws) => (draws, 1),
            None => {
                let draws = wanted.min(affordable.max(first));
                (draws, wanted.div_ceil(draws))
            }
        };
        let warmup = if shortcut { WARMUPS.0 << round } else { WARMUPS.1 << (round - 1) };
        Schedule { warmup, draws, thinning, acceptance: ACCEPTANCE[care], shortcut, gaussian }
    }

    pub(super) fn first_draws(&self, dim: usize) -> usize {
        (FIRST_ROUND.0.min(DRAW_BUDGET.0 / draw_bytes(dim)) / self.chains).max(FIRST_ROUND.1)
    }

    /// The draws in a chain that the memory budget holds.
    pub(super) fn affordable(&self, dim: usize) -> usize {
        (DRAW_BUDGET.1 / draw_bytes(dim) / self.chains).max(FIRST_ROUND.1)
    }
}

/// No round begins that would take the gradients past this: a few minutes' work up to 6 qubits.
pub(super) fn gradient_budget(dim: usize) -> f64 {
    (1e11 / (2000.0 + (dim as f64).powi(3))).max(1e6)
}

/// A draw's parameters, and the figures recorded of it.
pub(super) fn draw_bytes(dim: usize) -> usize {
    4 * dim * dim + 16 * (dim + 16)
}

/// Told how a long job is going. It is called from every thread.
pub trait Progress: Sync {
    /// A stage of this many steps begins.
    fn begin(&self, stage: &str, steps: u64);

    /// One step is done. An error stops the job.
    fn advance(&self) -> Result<()>;

    /// A long job says what it expects to take, before it begins.
    fn announce(&self, _forecast: &str) {}

    /// No step is done, but an error still stops the job.
    fn poll(&self) -> Result<()> {
        Ok(())
    }
}

/// Progress that nobody watches.
#[derive(Debug, Clone, Copy)]
pub struct Silent;

impl Progress for Silent {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self) -> Result<()> {
        Ok(())
    }
}
