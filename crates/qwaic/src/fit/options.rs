//! What a fit is asked for, and the checks made before any sampling.

use qwaic_core::experiment::MAX_DIM;
use qwaic_core::measurement::MAX_SHOTS;
use qwaic_core::model::Family;
use qwaic_core::posterior::{Monitor, Sampling};
use qwaic_core::state::{PauliString, TargetState};
use qwaic_core::{Result, invalid};

use super::outlook::Outlook;
use super::result::CriterionName;
use crate::Data;
use crate::models::{open_formula, quantum_family};

const AUTO: &str = "auto";
/// From this dimension on, the heavy-tailed prior mixes too slowly to be part of the default.
pub(super) const LARGE: usize = 32;

const MOST_MODELS: usize = 32;
const MOST_OBSERVABLES: usize = 1024;

/// What to fit and what to report.
#[derive(Debug, Clone, Default)]
pub struct FitOptions {
    /// Models such as `ginibre:rank=2` or `model.toml`. None means `auto`, and several are compared.
    pub models: Vec<String>,
    /// What ranks and weighs the models. The default is QLOO if every model has it, and otherwise WAIC.
    pub criterion: Option<CriterionName>,
    /// Give the point estimates and their criteria for a single model too.
    pub point_estimates: bool,
    /// The state to take fidelities with.
    pub target: Option<TargetState>,
    /// The true state, for the quantum generalisation loss.
    pub truth: Option<TargetState>,
    /// Pauli strings whose expectation values are wanted.
    pub observables: Vec<PauliString>,
    /// Also maximise the fidelity over a phase on each qubit.
    pub optimize_phases: bool,
    /// Report the probability that the fidelity exceeds this.
    pub threshold: Option<f64>,
    /// One side of the cut for the negativity, by the source's own numbers.
    /// The default is the first half of the qubits.
    pub cut: Option<Vec<usize>>,
    /// The power that the likelihood is raised to. The default is 1.
    pub beta: Option<f64>,
    /// Also find each model's free energy, WBIC and lambda.
    pub free_energy: bool,
    /// How to sample.
    pub sampling: Sampling,
}

impl FitOptions {
    /// Refuses options that do not suit each other, or the data.
    pub fn check(&self, data: &Data) -> Result<()> {
        let (dims, sites) = (data.dims(), data.dims().len());
        self.check_common()?;
        if self.beta() * data.measurement.cells().shots() > MAX_SHOTS {
            return Err(invalid!(
                "beta times the shots is above {MAX_SHOTS:e}, which is the limit; use a smaller beta"
            ));
        }
        for (name, state) in [("target", &self.target), ("truth", &self.truth)] {
            state.iter().try_for_each(|state| state.check_dims(dims)).map_err(|error| error.at(name))?;
        }
        if (self.optimize_phases || !self.observables.is_empty()) && dims.iter().any(|&dim| dim != 2) {
            return Err(invalid!(
                "phases and Pauli observables are for qubits, and the sites have dimensions {dims:?}; leave them out"
            ));
        }
        if let Some(observable) = self.observables.iter().find(|observable| observable.qubits() != sites) {
            return Err(invalid!(
                "the observable {observable} does not have {sites} letter(s); give one for each qubit"
            ));
        }
        if self.optimize_phases && self.target.as_ref().and_then(TargetState::ket).is_none() {
            return Err(invalid!(
                "phases can be optimised only for a pure target; give a name or a ket with --target"
            ));
        }
        match self.threshold {
            Some(_) if self.target.is_none() => {
                return Err(invalid!("a threshold is for the fidelity; give a state with --target"));
            }
            Some(threshold) if !(0.0..=1.0).contains(&threshold) => {
                return Err(invalid!("the threshold is not a fidelity; give a number from 0 to 1"));
            }
            _ => {}
        }
        let sides = self.cut.as_ref().map(|cut| (cut.len(), self.cut(data).map_or(0, |sites| sites.len())));
        if sides.is_some_and(|(listed, found)| listed != found || !(1..sites).contains(&found)) {
            return Err(invalid!(
                "the cut does not split the qubits in two; list some but not all of {:?}, once each",
                data.numbers
            ));
        }
        if let Some(name) =
            self.criterion.filter(|name| name.needs_snapshots() && data.measurement.snapshots().is_none())
        {
            return Err(invalid!(
                "{} needs a tomographically complete design; rank by waic or loo",
                name.label()
            ));
        }
        let dim = data.measurement.dim();
        if self.is_auto() && dim > MAX_DIM {
            return Err(invalid!(
                "the default takes at most {} qubits; use --model low-rank:rank=1, or keep only the qubits of \
                 interest with --qubits",
                MAX_DIM.ilog2()
            ));
        }
        let families = self.families(dims, 1)?;
        families.iter().try_for_each(|family| self.sampling.check_for(family.as_ref(), dim))?;
        Outlook::new(&families, data, self).check()
    }

    /// The checks that classical models need too.
    pub(super) fn check_common(&self) -> Result<()> {
        if self.models.len() > MOST_MODELS || self.observables.len() > MOST_OBSERVABLES {
            return Err(invalid!(
                "a fit takes at most {MOST_MODELS} models and {MOST_OBSERVABLES} observables; ask for fewer"
            ));
        }
        check_beta(self.beta())
    }

    pub(super) fn beta(&self) -> f64 {
        self.beta.unwrap_or(1.0)
    }

    /// Whether the estimate is debiased, and widened for scatter.
    pub(super) fn is_auto(&self) -> bool {
        self.models.is_empty() || self.models.iter().any(|name| is_auto(name))
    }

    /// Whether the models are those of `auto` alone.
    pub(super) fn is_default(&self) -> bool {
        self.models.iter().all(|name| is_auto(name))
    }

    /// Whether the likeliest states are wanted.
    pub(super) fn wants_points(&self) -> bool {
        let plug_in = self.criterion.is_some_and(CriterionName::is_plug_in);
        self.point_estimates || plug_in || self.is_auto() || self.models.len() > 1
    }

    pub(super) fn monitor(&self) -> Monitor {
        Monitor {
            target: self.target.clone(),
            observables: self.observables.iter().map(PauliString::matrix).collect(),
        }
    }

    /// `rank` is the one that the default gives a large state.
    pub(super) fn families(&self, dims: &[usize], rank: usize) -> Result<Vec<Box<dyn Family>>> {
        let parse = |name: &str| quantum_family(name, open_formula(name)?, dims, self.target.as_ref());
        let mut families: Vec<_> = self
            .models
            .iter()
            .filter(|name| !is_auto(name))
            .map(|name| parse(name))
            .collect::<Result<_>>()?;
        let second = match dims.iter().product() {
            // Every state of one qubit is a pure one in white noise, so heavy tails have nothing to add.
            2 => None,
            LARGE.. => Some(format!("low-rank:rank={rank}")),
            _ => Some("heavy-tailed".into()),
        };
        for name in ["ginibre"].into_iter().chain(second.as_deref()).filter(|_| self.is_auto()) {
            if families.iter().all(|family| family.name() != name) {
                families.push(parse(name)?);
            }
        }
        Ok(families)
    }

    /// The sites on one side of the cut, if there is more than one site.
    pub(super) fn cut(&self, data: &Data) -> Option<Vec<usize>> {
        let sites = data.numbers.len();
        let inside = |site: &usize| {
            self.cut.as_ref().map_or(*site < sites / 2, |cut| cut.contains(&data.numbers[*site]))
        };
        (sites > 1).then(|| (0..sites).filter(inside).collect())
    }
}

fn is_auto(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case(AUTO)
}

pub(crate) fn check_beta(beta: f64) -> Result<()> {
    if (1e-9..=1e6).contains(&beta) {
        Ok(())
    } else {
        Err(invalid!("beta is out of range; give a number from 1e-9 to 1e6"))
    }
}
