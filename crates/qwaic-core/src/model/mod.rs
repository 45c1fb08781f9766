//! Models: maps from parameters to states, with priors. Nothing here knows of data.

mod bartlett;
mod boltzmann;
mod bures;
mod catalog;
mod channels;
mod circuit;
mod factor;
mod fixed;
mod ginibre;
mod heavy_tailed;
mod laws;
mod low_rank;
mod mixture;
mod neural;
mod noisy_target;
mod product;
mod spectral;

pub use catalog::{CATALOG, Listing, family};
pub use ginibre::Ginibre;
pub(crate) use ginibre::Hedged;
pub(crate) use low_rank::LowRank;
pub use low_rank::visible_rank;

use crate::Result;
use crate::random::Rng;
use crate::state::{Hermitian, Thin};

/// A prior over states, before coordinates have been chosen for it.
pub trait Family: Send + Sync {
    /// The name that results carry, as a user would type it.
    fn name(&self) -> String;

    /// The largest rank of any state in the family.
    fn rank(&self) -> usize;

    /// Whether a posterior can have several modes, so that one start is not enough.
    fn has_many_modes(&self) -> bool;

    /// The family in coordinates that suit a posterior near `pilot` after `shots` shots.
    /// The choice changes how fast the posterior is sampled, and never what it is.
    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>>;

    /// The columns of its states, if they are [`Thin`].
    fn thin_rank(&self) -> Option<usize> {
        None
    }

    /// [`Self::model`] for a pilot of that rank.
    fn thin_model(&self, pilot: &Thin, shots: f64) -> Result<Box<dyn Model>> {
        self.model(&pilot.dense(), shots)
    }

    /// Whether its coordinates make most posteriors nearly Gaussian, so that a short warm-up will do.
    fn is_nearly_gaussian(&self) -> bool {
        false
    }

    /// The count of parameters that AIC charges for, if it is not the count of the model's own.
    fn free_parameters(&self) -> Option<usize> {
        None
    }

    /// Whether the family is known to hold every state.
    fn is_universal(&self) -> bool {
        false
    }

    /// The names of what [`Model::reported`] gives.
    fn reported(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A family in coordinates, with one thread's working memory.
///
/// Coordinates are either made for the pilot, and come with a start and scales, or are the family's
/// own, and come with draws from the prior. The sampler then finds the modes and their shapes itself.
pub trait Model: Send + Sync {
    /// Parameters whose state is close to the pilot or, if there are draws, any valid parameters.
    fn start(&self) -> Vec<f64>;

    /// A guess at each parameter's posterior standard deviation near these parameters.
    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        vec![1.0; parameters.len()]
    }

    /// Moves a mode to a safer start for chains, if modes lie far from typical draws.
    fn leave_mode(&self, _parameters: &mut [f64]) {}

    /// Parameters whose state is a draw from the prior, unless the coordinates are made for a pilot.
    fn draw(&self, _rng: &mut Rng) -> Option<Vec<f64>> {
        None
    }

    /// Sets `state` to the positive matrix W at these parameters. The state is W / Tr W.
    fn state(&mut self, parameters: &[f64], state: &mut Hermitian);

    /// Returns the normalised log prior, and sets `gradient` to that of the log prior plus Tr(slope W).
    /// It follows a call to [`Self::state`] with the same parameters, and may spend `slope`.
    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64;

    /// Only the log prior, after the same call. Both arguments may be spent.
    fn log_prior(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        self.pull_back(parameters, slope, gradient)
    }

    /// Becomes a much cheaper model with nearly the same posterior, or itself again. Returns whether there is one.
    fn roughen(&mut self, _rough: bool) -> bool {
        false
    }

    /// The columns of W's factor, and the model in terms of it, if it is [`Thin`].
    fn thin(&mut self) -> Option<(usize, &mut dyn ThinModel)> {
        None
    }

    /// Refuses parameters at which W is not positive and Hermitian, if the model cannot rule that out.
    fn check(&mut self, _parameters: &[f64]) -> Result<()> {
        Ok(())
    }

    /// The quantities that mean something to a user, such as rates of noise. It follows a call to
    /// [`Self::state`] with the same parameters.
    fn reported(&self, _parameters: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// A copy for another thread.
    fn fork(&self) -> Box<dyn Model>;
}

/// A model whose work follows its rank, and not the square of its dimension.
pub trait ThinModel {
    /// As [`Model::state`].
    fn thin_state(&mut self, parameters: &[f64], state: &mut Thin);

    /// As [`Model::pull_back`], where `slope` is the gradient in the columns and the floor of that `state`.
    fn pull_back_thin(
        &mut self,
        parameters: &[f64],
        state: &Thin,
        slope: &mut Thin,
        gradient: &mut [f64],
    ) -> f64;
}

#[cfg(test)]
mod tests;
