//! The time and the memory that a fit should take, and whether this machine has the memory.

use qwaic_core::model::Family;
use qwaic_core::posterior::{Forecast, Progress};
use qwaic_core::{Result, invalid};
use sysinfo::System;

use super::FitOptions;
use crate::Data;

/// A fit that should end within this many seconds is not announced.
const SHORT: f64 = 20.0;
/// Any machine has this many bytes.
const SMALL: f64 = 2e8;

pub(super) struct Outlook {
    seconds: f64,
    bytes: f64,
}

impl Outlook {
    pub(super) fn new(families: &[Box<dyn Family>], data: &Data, options: &FitOptions) -> Self {
        let forecast = |family| Forecast::new(family, &data.measurement, options.sampling);
        let forecasts: Vec<Forecast> = families.iter().map(Box::as_ref).map(forecast).collect();
        let cores = rayon::current_num_threads().min(options.sampling.chains) as f64;
        let working = forecasts.iter().map(|part| part.working_bytes).fold(0.0, f64::max);
        Self {
            seconds: forecasts.iter().map(|part| part.seconds).sum::<f64>() / cores,
            bytes: working + forecasts.iter().map(|part| part.kept_bytes).sum::<f64>(),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.check_against((self.bytes > SMALL).then(memory).flatten())
    }

    fn check_against(&self, memory: Option<f64>) -> Result<()> {
        match memory {
            Some(memory) if self.bytes > memory => Err(invalid!(
                "the fit needs about {:.1} GB of memory, and this machine has {:.1} GB; use fewer models or --draws, \
                 a model such as low-rank:rank=1, or fewer --qubits",
                self.bytes / 1e9,
                memory / 1e9
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn announce(&self, progress: &dyn Progress) {
        let time = match self.seconds {
            ..SHORT => return,
            ..100.0 => format!("{:.0} seconds", (self.seconds / 10.0).round() * 10.0),
            ..6000.0 => format!("{:.0} minutes", self.seconds / 60.0),
            _ => format!("{:.0} hours", self.seconds / 3600.0),
        };
        progress.announce(&format!("This fit should take roughly {time} and {:.1} GB.", self.bytes / 1e9));
    }
}

/// The bytes of this machine, or of its container, if the system tells.
fn memory() -> Option<f64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let bytes =
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory());
    (bytes > 0).then_some(bytes as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Design, Hermitian, Sampling, Scheme, simulate};

    #[test]
    fn draws_that_outgrow_the_memory_are_refused() {
        let (dims, state) = ([2; 6], Hermitian::maximally_mixed(64));
        let counts = simulate(&state, &dims, Scheme::pauli(&dims, Design::Random).unwrap(), 10, 0).unwrap();
        let data = Data::new(&counts).unwrap();
        let check = |draws| {
            let options =
                FitOptions { sampling: Sampling { draws, ..Sampling::default() }, ..FitOptions::default() };
            Outlook::new(&options.families(&dims, 1).unwrap(), &data, &options).check_against(Some(1e9))
        };
        assert!(check(None).is_ok() && memory().is_some());
        // Ginibre keeps 4 chains of 20,000 draws of 4,096 single-precision numbers: 1.3 GB.
        assert!(check(Some(20_000)).unwrap_err().to_string().contains("this machine has 1.0 GB"));
    }
}
