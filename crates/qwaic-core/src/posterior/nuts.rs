//! The No-U-Turn sampler, which warms every chain up and samples any posterior that is not round.

use std::collections::HashMap;

use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind, LogpError,
    Settings,
};

use super::chain::{Kernel, LONGEST_STEP, Transition};
use super::target::Standardized;
use crate::random::{Rng, normal};
use crate::{Error, Result};

pub(super) struct Nuts<'a, 'b> {
    chain: <DiagNutsSettings as Settings>::Chain<CpuMath<&'a mut Standardized<'b>>>,
    position: Box<[f64]>,
}

impl<'a, 'b> Nuts<'a, 'b> {
    /// A chain at a random position, which tunes itself for its first `warmup` transitions.
    pub(super) fn new(
        target: &'a mut Standardized<'b>,
        warmup: usize,
        acceptance: f64,
        rng: &mut Rng,
    ) -> Result<Self> {
        let mut settings = DiagNutsSettings {
            num_tune: warmup as u64,
            // This integrator follows the Gaussian part of a posterior exactly.
            trajectory_kind: KineticEnergyKind::ExactNormal,
            ..DiagNutsSettings::default()
        };
        let step_size = &mut settings.adapt_options.step_size_settings;
        step_size.target_accept = acceptance;
        step_size.adapt_options.dual_average.max_step_size = LONGEST_STEP;

        // The first metric comes from the gradient here, so no coordinate may start near its mode.
        let position: Box<[f64]> = (0..target.len()).map(|_| normal(rng).signum()).collect();
        let mut chain = settings.new_chain(0, CpuMath::new(target), rng).map_err(failure)?;
        chain.set_position(&position).map_err(failure)?;
        Ok(Self { chain, position })
    }
}

impl Kernel for Nuts<'_, '_> {
    fn advance(&mut self) -> Result<Transition> {
        let (position, report) = self.chain.draw().map_err(failure)?;
        self.position = position;
        Ok(Transition {
            gradients: report.num_gradients,
            step_size: report.step_size,
            diverged: report.diverging,
        })
    }

    fn position(&self) -> &[f64] {
        &self.position
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Numerical(format!("the sampler failed: {cause}"))
}

/// A density never fails. Where it is not finite, the sampler counts a divergence.
#[derive(Debug, thiserror::Error)]
pub(super) enum Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        match *self {}
    }
}

impl HasDims for &mut Standardized<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.len() as u64)])
    }
}

impl CpuLogpFunc for &mut Standardized<'_> {
    type LogpError = Never;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.len()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Never> {
        Ok(self.log_density(position, gradient))
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
