//! The choice of effects, likelihood and snapshots for each kind of experiment.

mod general;
mod local;
mod products;

pub(super) use general::general_effects;
pub(super) use local::LocalSettings;

use super::Measurement;
use crate::experiment::{Counts, Experiment, check_register};
use crate::{Result, invalid};

/// The most cells in all the measured settings, those without counts too.
const MOST_CELLS: f64 = (1 << 24) as f64;

impl Measurement {
    /// Prepares an experiment for fitting.
    pub fn new(experiment: &Experiment) -> Result<Self> {
        check_register(&experiment.dims())?;
        match (&experiment.counts, &experiment.readout) {
            (Counts::Local(counts), readout) => local::build(counts, readout.as_ref(), experiment.design),
            (Counts::Stabilizer(counts), None) => general::build_stabilizer(counts, experiment.design),
            (Counts::General(counts), None) => general::build(counts, experiment.design),
            (_, Some(_)) => Err(invalid!(
                "readout errors apply to local bases; for other measurements, put them in the effects"
            )),
        }
    }
}

fn check_cells(cells: f64) -> Result<()> {
    if cells > MOST_CELLS {
        return Err(invalid!(
            "the settings have {cells} outcomes between them, and the limit is {MOST_CELLS}; use fewer settings or sites"
        ));
    }
    Ok(())
}
