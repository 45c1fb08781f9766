//! Hamiltonian Monte Carlo for a posterior that is close to a round Gaussian.
//!
//! There a quarter of a period gives an independent draw. NUTS needs two to four times that to see
//! a U-turn, and the density at every step; this needs it only at the end. The Gaussian part of the
//! motion is an exact rotation (Shahbaba, Lan, Johnson and Neal 2014), and a Metropolis test makes
//! the kernel exact for any posterior.
//!
//! The trajectories may follow a rough target. A second test then takes or leaves each whole transition
//! by what that target got wrong (Liu 2001, surrogate transitions), and the kernel is still exact.

use std::mem::swap;

use rand::RngExt;

use super::chain::{Kernel, LONGEST_STEP, Transition};
use super::target::{Standardized, Target, Units};
use crate::Result;
use crate::random::{Rng, normal};
use crate::simd::{dot, vectorized};

/// Trajectory times are spread, so that no frequency resonates, and a little over a quarter period,
/// for the sake of the slower directions.
const TIMES: std::ops::Range<f64> = 1.3..2.8;
/// Trajectories in a transition. Two make draws nearly independent, which saves work on each one.
const TRAJECTORIES: usize = 2;
const ACCEPTANCE: f64 = 0.83;
/// Steps come in pairs, kicked by these shares of a step between pairs and inside one. That gives a
/// smaller energy error than equal kicks (Blanes, Casas and Sanz-Serna 2014).
const KICKS: [f64; 2] = [0.84, 1.16];
const TUNING_TRAJECTORIES: usize = 50;
/// How far chance takes the sd of a coordinate above its scale, times the root of the draws.
const SPREAD_NOISE: f64 = 2.0;
/// The energy error that counts as a divergence, as in NUTS.
const DIVERGENCE: f64 = 1000.0;
/// A bound on the work if tuning drives the step towards zero.
const MOST_PAIRS: f64 = 128.0;

#[derive(Debug, Clone)]
struct Point {
    position: Vec<f64>,
    gradient: Vec<f64>,
    density: f64,
}

pub(super) struct QuarterTurn<'a> {
    target: Standardized<'a>,
    rng: &'a mut Rng,
    step_size: f64,
    current: Point,
    proposal: Point,
    momentum: Vec<f64>,
    /// For a rough target, the last point that passed the exact test, and its exact log density.
    checked: Option<(Point, f64)>,
}

impl<'a> QuarterTurn<'a> {
    /// A kernel fitted to draws of the posterior, its units, and the gradients that fitting took.
    pub(super) fn tuned(
        target: &'a mut dyn Target,
        draws: &[Vec<f64>],
        rough: bool,
        step_size: f64,
        rng: &'a mut Rng,
    ) -> (Self, Units, u64) {
        let units = gaussian_units(target, draws);
        let last = draws[draws.len() - 1].iter().zip(&units.centre).zip(&units.scales);
        let position: Vec<f64> = last.map(|((value, centre), scale)| (value - centre) / scale).collect();
        let (mut target, mut gradient) = (Standardized::new(target, units.clone()), position.clone());
        let current = Point { density: target.log_density(&position, &mut gradient), position, gradient };
        let mut kernel = Self {
            target,
            rng,
            step_size,
            proposal: current.clone(),
            momentum: current.position.clone(),
            current,
            checked: None,
        };

        let mut gradients = draws.len() as u64 + 1;
        for index in 0..TUNING_TRAJECTORIES {
            let (steps, error) = kernel.trajectory();
            let surplus = (-error).exp().min(1.0) - ACCEPTANCE;
            kernel.step_size =
                (kernel.step_size * (4.0 * surplus / (index + 8) as f64).exp()).min(LONGEST_STEP);
            gradients += steps;
        }
        if rough {
            let exact = kernel.target.exact_density(&kernel.current.position, &mut kernel.momentum);
            kernel.checked = Some((kernel.current.clone(), exact));
        }
        (kernel, units, gradients)
    }

    pub(super) fn step_size(&self) -> f64 {
        self.step_size
    }

    /// Proposes the end of one trajectory. Returns its steps and its energy error.
    fn trajectory(&mut self) -> (u64, f64) {
        let Self { target, rng, current, proposal, momentum, .. } = self;
        let time = rng.random_range(TIMES);
        let steps =
            2 * (time / (2.0 * self.step_size) + rng.random::<f64>()).floor().clamp(1.0, MOST_PAIRS) as u64;
        let step = self.step_size * rng.random_range(0.85..1.15);
        let (sin, cos) = step.sin_cos();
        momentum.fill_with(|| normal(rng));
        let energy = 0.5 * dot(momentum, momentum) - current.density;
        proposal.position.copy_from_slice(&current.position);
        proposal.gradient.copy_from_slice(&current.gradient);

        let Point { position, gradient, density } = proposal;
        for index in 0..steps {
            // A kick by the force that the rotation leaves out, which is gradient + position.
            let kick = step * KICKS[index as usize % 2] * if index == 0 { 0.5 } else { 1.0 };
            let coordinates = position.iter_mut().zip(momentum.iter_mut()).zip(gradient.iter());
            vectorized(move || {
                for ((x, p), force) in coordinates {
                    let kicked = *p + kick * (force + *x);
                    (*x, *p) = (cos * *x + sin * kicked, cos * kicked - sin * *x);
                }
            });
            if index + 1 < steps {
                target.gradient(position, gradient);
            } else {
                *density = target.log_density(position, gradient);
            }
        }
        let coordinates = position.iter().zip(momentum.iter_mut()).zip(gradient.iter());
        vectorized(move || coordinates.for_each(|((x, p), force)| *p += 0.5 * KICKS[0] * step * (force + x)));

        let error = 0.5 * dot(momentum, momentum) - *density - energy;
        let error = if error.is_finite() { error } else { f64::INFINITY };
        if rng.random::<f64>() < (-error).exp() {
            swap(current, proposal);
        }
        (steps, error)
    }
}

impl Kernel for QuarterTurn<'_> {
    fn advance(&mut self) -> Result<Transition> {
        let mut transition = Transition { gradients: 0, step_size: self.step_size, diverged: false };
        for _ in 0..TRAJECTORIES {
            let (steps, error) = self.trajectory();
            transition.gradients += steps;
            transition.diverged |= error > DIVERGENCE;
        }
        if let Some((last, last_exact)) = &mut self.checked {
            let exact = self.target.exact_density(&self.current.position, &mut self.momentum);
            let gain = (exact - self.current.density) - (*last_exact - last.density);
            if self.rng.random::<f64>() < gain.exp() {
                (*last, *last_exact) = (self.current.clone(), exact);
            } else {
                self.current = last.clone();
            }
        }
        Ok(transition)
    }

    fn position(&self) -> &[f64] {
        &self.current.position
    }
}

/// The diagonal Gaussian closest to the draws in Fisher divergence. Using their gradients makes it
/// accurate from a few dozen: the variance is sd(x) / sd(gradient). A coordinate that clearly ranges
/// more widely than that is given more room, or it would be the slowest.
fn gaussian_units(target: &mut dyn Target, draws: &[Vec<f64>]) -> Units {
    let (count, origin) = (draws.len() as f64, &draws[0]);
    let (mut gradient, mut sums) = (origin.clone(), vec![[0.0; 4]; origin.len()]);
    for draw in draws {
        target.gradient(draw, &mut gradient);
        for (k, sum) in sums.iter_mut().enumerate() {
            let (x, g) = (draw[k] - origin[k], gradient[k]);
            *sum = [sum[0] + x, sum[1] + x * x, sum[2] + g, sum[3] + g * g];
        }
    }
    let mut units = Units::around(target, origin);
    for (k, sum) in sums.into_iter().enumerate() {
        let [x, xx, g, gg] = sum.map(|total| total / count);
        let variance = ((xx - x * x) / (gg - g * g)).sqrt();
        if variance.is_normal() {
            let spread = (xx - x * x).sqrt() / (1.0 + SPREAD_NOISE / count.sqrt());
            (units.centre[k], units.scales[k]) = (origin[k] + x + variance * g, variance.sqrt().max(spread));
        }
    }
    units
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::LogDensity;
    use crate::random::{Purpose, stream};
    use crate::statistics::Series;

    /// A standard normal, whose rough self is shifted and too wide.
    struct Misled(bool);

    impl Target for Misled {
        fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
            let (centre, precision) = if self.0 { (0.5, 0.6) } else { (0.0, 1.0) };
            gradient[0] = precision * (centre - parameters[0]);
            LogDensity { prior: 0.5 * gradient[0] * (parameters[0] - centre), likelihood: 0.0 }
        }

        fn roughen(&mut self, rough: bool) -> bool {
            self.0 = rough;
            true
        }

        fn scales(&self, _: &[f64]) -> Vec<f64> {
            vec![1.0]
        }
    }

    #[test]
    fn a_rough_target_leaves_the_draws_exact() {
        let (target, rng) = (&mut Misled(true), &mut stream(0, Purpose::Chain, 0));
        let (mut kernel, units, _) = QuarterTurn::tuned(target, &[vec![-1.0], vec![1.0]], true, 0.5, rng);
        let mut draw = || kernel.advance().map(|_| units.parameters(kernel.position()).sum::<f64>()).unwrap();
        let draws: Vec<f64> = (0..40_000).map(|_| draw()).collect();
        for (power, moment) in [(1, 0.0), (2, 1.0)] {
            let series = Series::new(draws.iter().map(|draw| draw.powi(power)).collect(), 1);
            assert!((series.mean() - moment).abs() < 4.0 * series.mcse() && series.mcse() < 0.02);
        }
    }
}
