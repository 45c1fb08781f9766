//! What a fit will take, roughly, before it begins.

use super::sampling::draw_bytes;
use super::states::draw_dim;
use super::{Sampling, StateSample};
use crate::measurement::Measurement;
use crate::model::Family;

/// Gradients for each draw of the first round, later rounds included, for a family that is
/// nearly Gaussian or thin, and for any other.
const GRADIENTS: (f64, f64) = (20.0, 70.0);
/// Gradients before the first draw, from one start and from many.
const SETUP: (f64, f64) = (5000.0, 12_000.0);
/// Nanoseconds, over the cube of the dimension, for a dense model's gradient and for what is done to each kept state.
const CUBIC: (f64, f64) = (0.07, 1.0);

/// The time and the memory of one model's posterior and criteria. The time may be off by a factor of three.
#[derive(Debug, Clone, Copy)]
pub struct Forecast {
    /// On one core.
    pub seconds: f64,
    /// What stays in memory until the fit ends.
    pub kept_bytes: f64,
    /// What is needed besides, while this model is fitted.
    pub working_bytes: f64,
}

impl Forecast {
    /// That of one family.
    pub fn new(family: &dyn Family, measurement: &Measurement, sampling: Sampling) -> Self {
        let (dim, thin) = (measurement.dim(), family.thin_rank());
        let (size, easy) = (draw_dim(family, dim), family.is_nearly_gaussian() || thin.is_some());
        let first = sampling.draws.unwrap_or(sampling.first_draws(size));
        let held =
            sampling.draws.unwrap_or(if easy { first } else { sampling.affordable(size).min(4 * first) });
        let [draws, held, states] = [first, held, StateSample::size(dim, sampling.chains, first)]
            .map(|each| (sampling.chains * each) as f64);
        let (square, cube) = ((dim as f64).powi(2), (dim as f64).powi(3));

        let gradient = measurement.cost(thin)
            + match thin {
                Some(rank) if measurement.prefers_thin(rank) => (50 * rank * dim) as f64,
                Some(rank) => (10 + rank) as f64 * square,
                None => CUBIC.0 * cube + 10.0 * square,
            };
        let setup = if family.has_many_modes() { SETUP.1 } else { SETUP.0 };
        let gradients = setup + draws * if easy { GRADIENTS.0 } else { GRADIENTS.1 };
        let sampling_time = gradients * gradient + draws * 20.0 * square;
        let criteria_time =
            states * (CUBIC.1 * cube * thin.map_or(1.0, |_| 0.5) + 8.0 * measurement.cost(thin));
        let cells =
            measurement.all_cells().counts().len().max(measurement.listed().all_cells().counts().len());
        let dense_states = thin.map_or(8.0 * square * states, |_| 0.0);
        Self {
            seconds: 1e-9 * (sampling_time + criteria_time),
            kept_bytes: held * draw_bytes(size) as f64 + 2.0 * dense_states + 300.0 * square,
            working_bytes: dense_states + 150.0 * cells as f64 + 600.0 * square,
        }
    }
}
