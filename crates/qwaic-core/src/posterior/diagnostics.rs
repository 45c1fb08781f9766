//! Whether chains agree, and how many independent draws they are worth.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::statistics::Convergence;

/// The share of divergent transitions above which the step size is too large.
const TOLERATED_DIVERGENCES: f64 = 0.001;
pub(super) const ENOUGH_ESS: f64 = 400.0;
/// The largest R-hat when the sampler chooses the number of draws, and when the user does.
const RHAT_LIMITS: (f64, f64) = (1.01, 1.05);

/// The figures of each monitored quantity.
pub(super) type Quantities = BTreeMap<String, Convergence>;

/// How far the draws can be trusted. Each figure is the worst over the monitored quantities.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// Whether the draws meet the limits on R-hat and, unless their number was fixed, on ESS.
    pub converged: bool,
    /// The least bulk effective sample size.
    pub min_ess: f64,
    /// The least tail effective sample size.
    pub min_tail_ess: f64,
    /// The largest rank-normalised split R-hat.
    pub max_rhat: f64,
    /// Divergent transitions among those behind the kept draws.
    pub divergences: u64,
    /// Gradients evaluated by the sampler, in every round and warm-up.
    pub gradients: u64,
    /// The number of chains.
    pub chains: usize,
    /// Kept draws in each chain.
    pub draws: usize,
    /// Transitions for each kept draw.
    pub thinning: usize,
    /// The figures of each monitored quantity.
    pub quantities: BTreeMap<String, Convergence>,
}

impl Diagnostics {
    /// `runs` holds the divergences of each chain.
    pub(super) fn new(
        quantities: Quantities,
        runs: &[u64],
        [draws, thinning]: [usize; 2],
        gradients: u64,
        fixed_length: bool,
    ) -> Self {
        let least =
            |figure: fn(&Convergence) -> f64| quantities.values().map(figure).fold(f64::MAX, f64::min);
        let max_rhat = -least(|quantity| -quantity.rhat);
        let diagnostics = Self {
            converged: max_rhat <= RHAT_LIMITS.1,
            min_ess: least(|quantity| quantity.bulk_ess),
            min_tail_ess: least(|quantity| quantity.tail_ess),
            max_rhat,
            divergences: runs.iter().sum(),
            gradients,
            chains: runs.len(),
            draws,
            thinning,
            quantities,
        };
        Self {
            converged: if fixed_length { diagnostics.converged } else { diagnostics.mixed_well() },
            ..diagnostics
        }
    }

    /// Whether so many transitions diverged that part of the posterior may have been missed.
    pub fn diverged(&self) -> bool {
        self.divergences as f64 > TOLERATED_DIVERGENCES * (self.chains * self.draws * self.thinning) as f64
    }

    pub(super) fn slower_than(&self, share: f64) -> bool {
        self.min_ess.min(self.min_tail_ess) < share * (self.chains * self.draws) as f64
    }

    /// Whether R-hat and both effective sample sizes meet the limits that end sampling.
    pub fn mixed_well(&self) -> bool {
        self.max_rhat <= RHAT_LIMITS.0 && self.min_ess.min(self.min_tail_ess) >= ENOUGH_ESS
    }
}
