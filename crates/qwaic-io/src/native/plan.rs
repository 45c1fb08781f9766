//! What a measurement file describes, for a simulation to carry out.

use std::path::Path;

use qwaic_core::experiment::{Basis, Setting};
use qwaic_core::{Result, invalid};

use super::bases::Catalogue;
use super::json::Json;
use super::settings;
use crate::{ReadOptions, Source};

/// Measurements that have no counts yet.
#[derive(Debug, Clone, PartialEq)]
pub enum Plan {
    /// The bases of each site.
    Local(Vec<Vec<Basis>>),
    /// Settings of any effects.
    General(Vec<Setting>),
}

/// Reads the bases or the general settings of a JSON file, for sites of these dimensions.
pub fn read_plan(path: &Path, dims: &[usize]) -> Result<Plan> {
    let plan = |document: Json| match document.has("settings") {
        true => settings::parse(&document, dims, Some(0.0), &ReadOptions::default()).map(Plan::General),
        false if document.has("bases") || document.has("sites") => {
            Catalogue::defined_for(&document, dims).map(Plan::Local)
        }
        false => Err(invalid!("nothing is defined; give \"bases\", \"sites\" or \"settings\"")),
    };
    Json::parse(&Source::open(path)?.text()).and_then(plan).map_err(|error| error.at(path.display()))
}
