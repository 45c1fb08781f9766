//! From a model and its data to draws that have been checked.

mod chain;
mod diagnostics;
mod entries;
mod evidence;
mod forecast;
mod likeliest;
mod mode;
mod nuts;
mod pilot;
mod quarter;
mod rounds;
mod rows;
mod sampling;
mod starts;
mod states;
mod survey;
mod target;
mod tempering;
mod whitened;

pub use diagnostics::Diagnostics;
pub use entries::{Entries, Matrix};
pub use evidence::{Evidence, evidence};
pub use forecast::Forecast;
pub use likeliest::{Likeliest, Summit};
pub(crate) use mode::climb;
pub use pilot::Pilot;
pub use rows::{RowModel, RowPosterior, Rows};
pub use sampling::{Progress, Sampling, Silent};
pub use states::{Posterior, sample, sample_by_tempering, sample_within};
pub use survey::{Monitor, StateSample, Survey};
pub use target::{Joint, LogDensity, QuantumTarget, Target};
