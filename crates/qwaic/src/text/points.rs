//! Point estimates without a fit.

use super::format::plus_minus;
use crate::{PointEstimate, PointEstimates};

/// The fidelity of each estimate, or why it has none.
pub fn render(points: &PointEstimates) -> String {
    let fidelity = |point: &PointEstimate| match point.fidelity {
        Some(found) => format!("fidelity {}", plus_minus(found.value, found.sd)),
        None => "no fidelity, which needs a pure target that the settings determine".into(),
    };
    let inverted =
        points.linear_inversion.as_ref().map_or("undefined, as the design is incomplete".into(), fidelity);
    format!(
        "Linear inversion: {inverted}\nMaximum likelihood: {}\nThe JSON has the matrices.\n",
        fidelity(&points.maximum_likelihood)
    )
}
