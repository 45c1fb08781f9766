//! The built-in families, by the names that users type.

use super::boltzmann::Boltzmann;
use super::bures::Bures;
use super::circuit::Circuit;
use super::fixed::Fixed;
use super::heavy_tailed::HeavyTailed;
use super::low_rank::LowRank;
use super::mixture::Mixture;
use super::neural::Neural;
use super::noisy_target::NoisyTarget;
use super::product::Product;
use super::{Family, Ginibre};
use crate::experiment::MAX_DIM;
use crate::spec::Spec;
use crate::state::{TargetState, parse_state};
use crate::{Result, invalid, quoted};

/// One built-in family, as `qwaic models` lists it.
#[derive(Debug, Clone, Copy, serde::Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// Its name.
    pub name: &'static str,
    /// Its options, with their defaults.
    pub options: &'static str,
    /// Its states.
    pub states: &'static str,
    /// Its prior.
    pub prior: &'static str,
    #[serde(skip)]
    build: fn(&mut Request) -> Result<Box<dyn Family>>,
}

/// Every built-in family.
pub const CATALOG: [Listing; 11] = [
    Listing {
        name: "ginibre",
        options: "rank=D",
        states: "A A* / Tr for a D by rank matrix A",
        prior: "Gaussian entries of A; at full rank, the Hilbert-Schmidt measure",
        build: |request| Ok(Box::new(Ginibre::new(request.dim(), request.spec.take("rank", WHOLE)?)?)),
    },
    Listing {
        name: "heavy-tailed",
        options: "",
        states: "Any state, with a few large eigenvalues over a white floor preferred",
        prior: "complex matrix-F, and a uniform share of white noise",
        build: |request| Ok(Box::new(HeavyTailed::new(request.dim()))),
    },
    Listing {
        name: "bures",
        options: "",
        states: "Any state",
        prior: "the Bures measure",
        build: |request| Ok(Box::new(Bures::new(request.dim()))),
    },
    Listing {
        name: "low-rank",
        options: "rank=1",
        states: "A state of that rank, mixed with white noise",
        prior: "Ginibre, and a uniform share of white noise",
        build: |request| {
            Ok(Box::new(LowRank::new(request.dim(), request.count("rank", 1, 1..=request.dim())?)))
        },
    },
    Listing {
        name: "product",
        options: "",
        states: "A tensor product of one mixed state for each site",
        prior: "Hilbert-Schmidt on each site",
        build: |request| Ok(Box::new(Product::new(request.dims))),
    },
    Listing {
        name: "mixture",
        options: "k=2",
        states: "A mixture of k pure states, which need not be orthogonal",
        prior: "Haar kets, and uniform weights",
        build: |request| {
            let most = MOST_PARAMETERS / (2 * request.dim() + 1);
            Ok(Box::new(Mixture::new(request.dim(), request.count("k", 2, 1..=most)?)))
        },
    },
    Listing {
        name: "noisy-target",
        options: "noise=rotation+damping+dephasing+depolarizing+white, rates=global (or each), state=TARGET",
        states: "The target after the listed noise, at one rate for all qubits or one for each",
        prior: "uniform rates, and normal angles of sd 0.5",
        build: |request| Ok(Box::new(NoisyTarget::new(request)?)),
    },
    Listing {
        name: "boltzmann",
        options: "k=2, hidden=0",
        states: "exp(H) / Tr for a k-local H, with the hidden qubits traced out",
        prior: "standard normal couplings",
        build: |request| Ok(Box::new(Boltzmann::new(request)?)),
    },
    Listing {
        name: "neural",
        options: "hidden=QUBITS, ancillas=QUBITS",
        states: "A restricted Boltzmann machine, purified by ancillas that are traced out",
        prior: "complex weights whose parts are normal with sd 0.5",
        build: |request| Ok(Box::new(Neural::new(request)?)),
    },
    Listing {
        name: "circuit",
        options: "layers=2",
        states: "Rotations of |0...0>, then layers of CZ between neighbours, rotations and depolarizing noise",
        prior: "normal angles of sd pi/2, and one uniform rate",
        build: |request| Ok(Box::new(Circuit::new(request.qubits()?, request.count("layers", 2, 0..=32)?))),
    },
    Listing {
        name: "fixed",
        options: "state=TARGET",
        states: "One state, as a hypothesis to test",
        prior: "none",
        build: |request| {
            let (named, state) = request.state()?;
            Ok(Box::new(Fixed {
                name: named.map_or("fixed".into(), |text| format!("fixed:state={text}")),
                state,
            }))
        },
    },
];

const WHOLE: &str = "a whole number";
/// The most parameters of a family whose posterior's shape is found as a dense matrix.
pub(super) const MOST_PARAMETERS: usize = 1500;

/// The family that a user names as `name` or `name:key=value,...`, on sites of these dimensions.
pub fn family(text: &str, dims: &[usize], target: Option<&TargetState>) -> Result<Box<dyn Family>> {
    let mut request = Request { spec: Spec::parse(text)?, dims, target };
    let name = request.spec.name().replace('_', "-");
    let listing = CATALOG.iter().find(|listing| listing.name == name).ok_or_else(|| {
        invalid!(
            "there is no model {}; use auto or one of {}",
            quoted(request.spec.name()),
            CATALOG.map(|listing| listing.name).join(", ")
        )
    })?;
    let too_large = || {
        invalid!(
            "beyond {} qubits only low-rank and ginibre can be fitted, with a rank of at most {}; use \
             --model low-rank:rank=1, or keep only the qubits of interest with --qubits",
            MAX_DIM.ilog2(),
            dims.iter().product::<usize>() / 8
        )
    };
    let large = request.dim() > MAX_DIM;
    if large && !["ginibre", "low-rank"].contains(&listing.name) {
        return Err(too_large());
    }
    let family = (listing.build)(&mut request)?;
    if large && family.thin_rank().is_none() {
        return Err(too_large());
    }
    request.spec.finish()?;
    Ok(family)
}

/// A user's options for a family, and what they apply to.
pub(super) struct Request<'a> {
    pub(super) spec: Spec,
    pub(super) dims: &'a [usize],
    target: Option<&'a TargetState>,
}

impl Request<'_> {
    fn dim(&self) -> usize {
        self.dims.iter().product()
    }

    /// The number of sites, which must be qubits.
    pub(super) fn qubits(&self) -> Result<usize> {
        if self.dims.iter().any(|&dim| dim != 2) {
            return Err(invalid!(
                "this model is for qubits, and the sites have dimensions {:?}; use another",
                self.dims
            ));
        }
        Ok(self.dims.len())
    }

    /// An option that counts something.
    pub(super) fn count(
        &mut self,
        key: &'static str,
        default: usize,
        range: std::ops::RangeInclusive<usize>,
    ) -> Result<usize> {
        let (least, most) = (*range.start(), *range.end());
        match self.spec.take(key, WHOLE)? {
            None => Ok(default.clamp(least, most)),
            Some(count) if range.contains(&count) => Ok(count),
            Some(count) => Err(invalid!("{key} is {count}; on these sites, give one from {least} to {most}")),
        }
    }

    /// The `state` option with its text, or else the target.
    pub(super) fn state(&mut self) -> Result<(Option<String>, TargetState)> {
        match (self.spec.take::<String>("state", "a state")?, self.target) {
            (Some(text), _) => parse_state(&text, Some(self.dims)).map(|state| (Some(text), state)),
            (None, Some(target)) => Ok((None, target.clone())),
            (None, None) => Err(invalid!(
                "this model needs a state; give --target, or write {}:state=ghz",
                self.spec.name()
            )),
        }
    }
}
