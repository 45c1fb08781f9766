//! The mode of a target, by L-BFGS.

use std::cell::RefCell;
use std::convert::Infallible;

use basin::{CostFunction, Executor, FirstOrderState, Gradient, Lbfgs};

use super::target::{Standardized, Target, Units};

/// Climbs from `start` until a step gains less than `tolerance` nats, or for `steps` steps.
/// Returns the best parameters seen and their log density.
pub(crate) fn climb(target: &mut dyn Target, start: &[f64], tolerance: f64, steps: u64) -> (Vec<f64>, f64) {
    if start.is_empty() {
        return (Vec::new(), target.evaluate(&[], &mut []).total());
    }
    let units = Units::around(target, start);
    let origin = vec![0.0; start.len()];
    let best = RefCell::new((origin.clone(), f64::NEG_INFINITY));
    let problem = Descent { target: RefCell::new(Standardized::new(target, units.clone())), best: &best };
    let solver = Lbfgs::new().with_absolute_cost_change_tolerance(tolerance);
    // A line search that gives up near the mode is no failure, as the best point is kept.
    let Ok(_) = Executor::new(problem, solver, FirstOrderState::new(origin)).max_iter(steps).run();
    let (position, density) = best.into_inner();
    (units.parameters(&position).collect(), density)
}

struct Descent<'a> {
    target: RefCell<Standardized<'a>>,
    best: &'a RefCell<(Vec<f64>, f64)>,
}

impl CostFunction for Descent<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Infallible;

    fn cost(&self, position: &Vec<f64>) -> Result<f64, Infallible> {
        Ok(self.cost_and_gradient(position)?.0)
    }
}

impl Gradient for Descent<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, position: &Vec<f64>) -> Result<Vec<f64>, Infallible> {
        Ok(self.cost_and_gradient(position)?.1)
    }

    fn cost_and_gradient(&self, position: &Vec<f64>) -> Result<(f64, Vec<f64>), Infallible> {
        let mut gradient = Vec::new();
        Ok((self.cost_and_gradient_into(position, &mut gradient)?, gradient))
    }

    fn cost_and_gradient_into(
        &self,
        position: &Vec<f64>,
        gradient: &mut Vec<f64>,
    ) -> Result<f64, Infallible> {
        gradient.resize(position.len(), 0.0);
        let density = self.target.borrow_mut().log_density(position, gradient);
        gradient.iter_mut().for_each(|slope| *slope = -*slope);
        if !density.is_finite() {
            return Ok(f64::INFINITY);
        }
        let best = &mut *self.best.borrow_mut();
        if density > best.1 {
            best.0.copy_from_slice(position);
            best.1 = density;
        }
        Ok(-density)
    }
}
