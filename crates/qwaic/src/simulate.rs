//! Simulated experiments.

use std::path::Path;

use qwaic_core::experiment::{
    Basis, Confusion, Counts, Effect, Experiment, Outcome, Readout, Setting, check_register, digits,
};
use qwaic_core::measurement::{Design, simulate_clifford, simulate_general, simulate_local};
use qwaic_core::random::{Purpose, stream};
use qwaic_core::state::{Axis, Hermitian, TargetState, qubit_ket};
use qwaic_core::{Result, invalid};
use qwaic_io::{Plan, read_plan};

const MOST_PROJECTORS: usize = 1 << 16;

/// What a simulated experiment measures.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Scheme {
    /// Each site in one of its bases: every combination, or a random one for each shot.
    Local {
        /// The bases of each site.
        sites: Vec<Vec<Basis>>,
        /// Whether the shots are for each combination, or in all.
        design: Design,
        /// The probability that a site's outcome is read as one of the others.
        readout_error: f64,
    },
    /// A uniformly random Clifford circuit for each shot.
    Clifford,
    /// Settings of any effects. Their counts are ignored.
    General(Vec<Setting>),
}

impl Scheme {
    /// `pauli`, `random-pauli`, `clifford`, `sic`, `projectors` or `minimal-projectors`.
    pub fn named(name: &str, dims: &[usize]) -> Result<Self> {
        match name.trim().to_lowercase().replace('_', "-").as_str() {
            "pauli" => Self::pauli(dims, Design::Fixed),
            "random-pauli" => Self::pauli(dims, Design::Random),
            "clifford" => Ok(Self::Clifford),
            "sic" => Self::sic(dims),
            "projectors" => Self::projectors(dims, "HVDARL"),
            "minimal-projectors" => Self::projectors(dims, "HVDR"),
            _ => Err(invalid!(
                "there is no measurement {}; use pauli, random-pauli, clifford, sic, projectors or minimal-projectors",
                qwaic_core::quoted(name)
            )),
        }
    }

    /// Products of X, Y and Z on sites of these dimensions, which must be qubits.
    pub fn pauli(dims: &[usize], design: Design) -> Result<Self> {
        Ok(Self::local(vec![Axis::ALL.map(Basis::pauli).to_vec(); qubits(dims)?], design))
    }

    /// The SIC of each site.
    pub fn sic(dims: &[usize]) -> Result<Self> {
        let sites = dims.iter().map(|&dim| Ok(vec![Basis::sic(dim)?])).collect::<Result<_>>()?;
        Ok(Self::local(sites, Design::Fixed))
    }

    /// Every product of the bases, or every setting, that a measurement file defines.
    pub fn from_file(path: &Path, dims: &[usize]) -> Result<Self> {
        Ok(match read_plan(path, dims)? {
            Plan::Local(sites) => Self::local(sites, Design::Fixed),
            Plan::General(settings) => Self::General(settings),
        })
    }

    /// These bases, read without error.
    pub fn local(sites: Vec<Vec<Basis>>, design: Design) -> Self {
        Self::Local { sites, design, readout_error: 0.0 }
    }

    /// The same, with each site's outcome misread with this probability.
    pub fn with_readout_error(self, readout_error: f64) -> Result<Self> {
        match self {
            Self::Local { sites, design, .. } if (0.0..=1.0).contains(&readout_error) => {
                Ok(Self::Local { sites, design, readout_error })
            }
            _ => Err(invalid!(
                "--readout-error is for local bases, and is a probability; give a number from 0 to 1, or leave it out"
            )),
        }
    }

    /// Every product of these polarisations, such as `HVDR`, counted one at a time at one rate.
    pub fn projectors(dims: &[usize], letters: &str) -> Result<Self> {
        let ket = |letter| {
            qubit_ket(letter)
                .map(|ket| (letter, ket.to_vec()))
                .ok_or_else(|| invalid!("use the letters H V D A R L"))
        };
        let kets: Vec<_> = letters.chars().map(ket).collect::<Result<_>>()?;
        let radices = vec![kets.len(); qubits(dims)?];
        let count = kets.len().checked_pow(radices.len() as u32).filter(|&count| count <= MOST_PROJECTORS);
        let count = count.ok_or_else(|| {
            invalid!("there would be more than {MOST_PROJECTORS} projectors; use fewer qubits")
        })?;
        let outcome = |index: usize| {
            let (name, kets): (String, Vec<_>) =
                digits(index as u64, &radices).into_iter().map(|k| kets[k].clone()).unzip();
            Ok(Outcome { name, effect: Effect::product_of_kets(1.0, &kets)?, count: 0.0, background: 0.0 })
        };
        Ok(Self::General(vec![Setting {
            name: "projectors".into(),
            outcomes: (0..count).map(outcome).collect::<Result<_>>()?,
        }]))
    }
}

/// The sites of a state that nothing else describes: qubits if they fit, and otherwise one site.
pub fn site_dims(state: &TargetState) -> Vec<usize> {
    let dim = state.density().dim();
    if dim.is_power_of_two() { vec![2; dim.ilog2() as usize] } else { vec![dim] }
}

fn qubits(dims: &[usize]) -> Result<usize> {
    check_register(dims)?;
    if dims.iter().any(|&dim| dim != 2) {
        return Err(invalid!(
            "this measurement is for qubits, and the sites have dimensions {dims:?}; use sic or --measurements"
        ));
    }
    Ok(dims.len())
}

/// Counts from a state of sites of these dimensions. `shots` are for each setting of a fixed design,
/// and in all for a random one. A readout error is left in the counts, and is not described.
pub fn simulate(
    state: &Hermitian,
    dims: &[usize],
    scheme: Scheme,
    shots: u64,
    seed: u64,
) -> Result<Experiment> {
    let rng = &mut stream(seed, Purpose::Simulation, 0);
    let (counts, design) = match scheme {
        Scheme::Local { sites, design, readout_error } => {
            let confusion = |bases: &Vec<Basis>| {
                let size = bases.first().map_or(0, |basis| basis.effects().len());
                let entry =
                    |same: bool| if same { 1.0 - readout_error } else { readout_error / (size - 1) as f64 };
                Confusion::known((0..size).map(|i| (0..size).map(|j| entry(i == j)).collect()).collect())
            };
            let readout = (readout_error != 0.0)
                .then(|| sites.iter().map(confusion).collect::<Result<_>>().map(Readout))
                .transpose()?;
            (Counts::Local(simulate_local(state, sites, readout.as_ref(), shots, design, rng)?), design)
        }
        Scheme::Clifford => (
            Counts::Stabilizer(qubits(dims).and_then(|_| simulate_clifford(state, shots, rng))?),
            Design::Random,
        ),
        Scheme::General(settings) => {
            (Counts::General(simulate_general(state, dims, settings, shots, rng)?), Design::Fixed)
        }
    };
    Ok(Experiment { counts, readout: None, design: Some(design) })
}
