//! From the weights Tr(E_x W) to a likelihood.

use std::sync::{Arc, OnceLock};

use super::contraction::Contraction;
use super::{CellMap, Cells, Map, Scratch, Slope, Source};
use crate::simd::{self, Aligned};
use crate::state::Hermitian;

/// A law for the counts of each setting. `cells` are all of them, those without counts too.
pub(super) trait Likelihood: Send + Sync {
    fn probabilities(&self, source: Source, cells: &Cells, values: &mut [f64], scratch: &mut Scratch);

    fn evaluate(&self, source: Source, cells: &Cells, slope: Option<Slope>, scratch: &mut Scratch) -> f64;

    fn occupied_probabilities(
        &self,
        source: Source,
        cells: &Cells,
        occupied: &[usize],
        values: &mut [f64],
        scratch: &mut Scratch,
    ) {
        scratch.lend(cells.counts().len(), |all, scratch| {
            self.probabilities(source, cells, all, scratch);
            values.iter_mut().zip(occupied).for_each(|(value, &cell)| *value = all[cell]);
        });
    }

    fn slope(&self, source: Source, cells: &Cells, slope: Slope, scratch: &mut Scratch) {
        self.evaluate(source, cells, Some(slope), scratch);
    }

    /// The law of other counts in the same cells, all of which then count as occupied.
    fn recounted(&self, cells: &Cells) -> Arc<dyn Likelihood>;

    /// Effects that add up to the identity in each setting, and give the probabilities to first order
    /// about `state` at the calibration's mean. There are none if a setting would be dark there.
    fn linearized(&self, state: &Hermitian, cells: &Cells) -> Option<Map>;

    /// The variance that the calibration leaves in the sum of the probabilities with these weights.
    fn calibration_variance(&self, _state: &Hermitian, _weights: &[f64]) -> f64 {
        0.0
    }

    fn calibration(&self) -> Vec<(f64, f64)> {
        Vec::new()
    }

    fn calibration_prior(&self, _calibration: &[f64], _gradient: &mut [f64]) -> f64 {
        0.0
    }
}

/// The effects of some cells.
#[derive(Clone)]
pub(super) enum Effects {
    /// Single products, whose likelihood is computed inside the contraction.
    Products(Arc<Contraction>),
    Other(Map),
}

impl Effects {
    pub(super) fn into_map(self) -> Map {
        match self {
            Self::Products(contraction) => contraction,
            Self::Other(map) => map,
        }
    }

    /// About how many nanoseconds a gradient takes, for so many cells of this dimension.
    pub(super) fn cost(&self, cells: usize, dim: usize) -> f64 {
        match self {
            Self::Products(contraction) => contraction.cost(),
            Self::Other(_) => 0.3 * (cells * dim * dim) as f64,
        }
    }

    fn map(&self) -> &dyn CellMap {
        match self {
            Self::Products(contraction) => contraction.as_ref(),
            Self::Other(map) => map.as_ref(),
        }
    }
}

/// Settings whose effects add up to the identity. Then p = Tr(E W) / Tr W, and empty cells cost nothing.
pub(super) struct Normalized {
    all: Map,
    occupied: Effects,
    /// The positive counts, and the same as a contraction reads them. A thin state never needs those.
    counts: Vec<f64>,
    arranged: OnceLock<Aligned>,
}

impl Normalized {
    pub(super) fn new(all: Map, occupied: Effects, counts: &[f64]) -> Self {
        Self { all, occupied, counts: counts.to_vec(), arranged: OnceLock::new() }
    }

    fn arranged(&self, contraction: &Contraction) -> &Aligned {
        self.arranged.get_or_init(|| contraction.arrange(&self.counts))
    }
}

/// Accounts for the division by Tr W in a score and in its gradient.
pub(super) fn divide_by_trace(score: f64, source: Source, cells: &Cells, slope: Option<Slope>) -> f64 {
    let (shots, trace) = (cells.shots(), source.state.trace());
    if let Some(slope) = slope {
        slope.state.add_identity(-shots / trace);
    }
    normalized_score(score, shots, trace)
}

/// Near the floor of the weights a smaller W would seem ever likelier, and the vector logarithm needs
/// their squares. So a W outside this range has no likelihood.
pub(super) fn normalized_score(score: f64, shots: f64, trace: f64) -> f64 {
    let usable = 1e20 * simd::LEAST_WEIGHT..1e150;
    if usable.contains(&trace) { score - shots * trace.ln() } else { f64::NEG_INFINITY }
}

impl Likelihood for Normalized {
    fn recounted(&self, cells: &Cells) -> Arc<dyn Likelihood> {
        Arc::new(Self::new(self.all.clone(), Effects::Other(self.all.clone()), cells.counts()))
    }

    fn linearized(&self, _: &Hermitian, _: &Cells) -> Option<Map> {
        Some(self.all.clone())
    }

    fn probabilities(&self, source: Source, _: &Cells, values: &mut [f64], scratch: &mut Scratch) {
        self.all.apply(source.state, values, scratch);
    }

    fn occupied_probabilities(
        &self,
        source: Source,
        _: &Cells,
        _: &[usize],
        values: &mut [f64],
        scratch: &mut Scratch,
    ) {
        self.occupied.map().apply(source.state, values, scratch);
    }

    fn evaluate(
        &self,
        source: Source,
        cells: &Cells,
        mut slope: Option<Slope>,
        scratch: &mut Scratch,
    ) -> f64 {
        let gradient = slope.as_mut().map(|slope| &mut *slope.state);
        let score = match &self.occupied {
            Effects::Products(contraction) => {
                contraction.score(self.arranged(contraction), source.state, gradient, scratch)
            }
            Effects::Other(map) => scratch.lend(self.counts.len(), |weights, scratch| {
                map.apply(source.state, weights, scratch);
                let score = simd::score(&self.counts, weights);
                if let Some(gradient) = gradient {
                    map.adjoint(weights, gradient, scratch);
                }
                score
            }),
        };
        divide_by_trace(score, source, cells, slope)
    }

    fn slope(&self, source: Source, cells: &Cells, slope: Slope, scratch: &mut Scratch) {
        if let Effects::Products(contraction) = &self.occupied {
            contraction.slope(self.arranged(contraction), source.state, slope.state, scratch);
            divide_by_trace(0.0, source, cells, Some(slope));
        } else {
            self.evaluate(source, cells, Some(slope), scratch);
        }
    }
}
