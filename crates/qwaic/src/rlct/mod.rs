//! Real log canonical thresholds: proved bounds, and an estimate where they do not meet.

mod expressions;
pub mod model;
mod regression;
pub mod result;

use std::ops::RangeInclusive;

pub use expressions::{RlctInput, rlct};
use qwaic_core::{Error, Result, invalid};
use qwaic_rlct::{Bounds, Estimate, Pair, Problem, Target, to_float};
pub use regression::reduced_rank_rlct;
use result::Rlct;

/// How hard to work on a threshold, and what to report.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RlctOptions {
    /// Whether to estimate lambda. By default that is done when the bounds do not meet.
    pub estimate: Option<bool>,
    /// The multiplicity that the estimate assumes. By default it takes what is proved.
    pub multiplicity: Option<usize>,
    /// Whether to report the rules used.
    pub derivation: bool,
    /// The work allowed to the exact search, as a multiple of the usual.
    pub effort: usize,
    /// The seed of the estimate.
    pub seed: u64,
}

impl Default for RlctOptions {
    fn default() -> Self {
        Self { estimate: None, multiplicity: None, derivation: false, effort: 1, seed: 0 }
    }
}

impl RlctOptions {
    /// The most that `effort` may be.
    pub const MOST_EFFORT: usize = 100;

    /// The same, with an estimate only if one is asked for.
    fn estimating_on_request(&self) -> Self {
        Self { estimate: self.estimate.or(Some(self.multiplicity.is_some())), ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !(1..=Self::MOST_EFFORT).contains(&self.effort) {
            return Err(invalid!("the effort is {}; give 1 to {}", self.effort, Self::MOST_EFFORT));
        }
        match self.multiplicity {
            Some(given) if !(1..=Problem::MOST_VARIABLES).contains(&given) => {
                Err(invalid!("the multiplicity is {given}; give one from 1 to the number of variables"))
            }
            _ => Ok(()),
        }
    }
}

/// Bounds a threshold, and estimates it if that is wanted.
fn analyse(problem: &Problem, target: &Target, options: &RlctOptions) -> Result<(Rlct, Bounds)> {
    options.check()?;
    let solution = problem.solve(target, options.effort)?;
    let mut result = Rlct::new(&solution.bounds);
    if options.derivation {
        result.derivation = Some(solution.derivation().into_iter().map(Into::into).collect());
    }
    let bounds = solution.bounds;
    if bounds.lower == Pair::Infinite {
        result.notes.push(
            "the function is not zero at the point, so lambda is infinite and has no multiplicity".into(),
        );
    } else if bounds.upper == Pair::LEAST {
        result
            .notes
            .push("the function is zero everywhere near the point, so there is nothing to estimate".into());
    } else {
        if !result.exact {
            let reason =
                solution.obstacle.unwrap_or("no rule that was tried within the budget settles this case");
            result.notes.push(format!("the bounds do not meet: {reason}"));
        }
        add_estimate(&mut result, &bounds, options, |multiplicities| {
            problem.estimate(target, multiplicities, options.seed)
        })?;
    }
    Ok((result, bounds))
}

fn add_estimate(
    result: &mut Rlct,
    bounds: &Bounds,
    options: &RlctOptions,
    estimate: impl FnOnce(RangeInclusive<usize>) -> Result<Estimate>,
) -> Result<()> {
    if !options.estimate.unwrap_or(!result.exact || options.multiplicity.is_some()) {
        return Ok(());
    }
    let given = options.multiplicity.map(|given| [given; 2]);
    if let (Some(given), Some([least, most])) = (options.multiplicity, result.multiplicity_range)
        && !(least..=most).contains(&given)
    {
        result
            .notes
            .push(format!("the estimate assumes the multiplicity {given}, which is proved to be wrong"));
    }
    let [least, most] = given.or(result.multiplicity_range).unwrap_or([1, Problem::MOST_VARIABLES]);
    match estimate(least..=most) {
        Ok(estimate) => {
            let [lower, upper] =
                [&bounds.lower, &bounds.upper].map(|pair| pair.threshold().map_or(f64::INFINITY, to_float));
            if (lower - estimate.mean).max(estimate.mean - upper) > 4.0 * estimate.sd {
                result
                    .notes
                    .push("the estimate lies outside the proved bounds, so it has not converged".into());
            }
            result.estimate = Some(result::summary(estimate));
        }
        Err(Error::Numerical(reason)) => result.notes.push(format!("there is no estimate: {reason}")),
        Err(other) => return Err(other),
    }
    Ok(())
}
