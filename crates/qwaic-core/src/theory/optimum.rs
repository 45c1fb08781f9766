//! The global minima of a loss, from many starts, and whether they are regular.

use faer::Mat;

use super::Domain;
use super::curvature::{Loss, hessian, inverse, pseudo_inverse};
use super::descent::descend;
use crate::random::{Purpose, stream};
use crate::{Result, invalid};

const STARTS: usize = 48;
const MOST_VALUES: usize = 64;
/// Losses closer than this are equal.
pub(super) const TIE: f64 = 1e-11;
/// The least curvature that counts, for a matrix from exact derivatives and for one from differences.
pub(super) const TOLERANCES: (f64, f64) = (1e-12, 1e-7);

/// A prior's domain, with starts and the interquartile range of each value.
pub(super) struct Search<'a> {
    domain: &'a mut dyn Domain,
    starts: Vec<Vec<f64>>,
    pub(super) spreads: Vec<f64>,
}

pub(super) struct Minima {
    pub(super) loss: f64,
    pub(super) best: Vec<f64>,
    /// Other points with the same loss.
    others: Vec<Vec<f64>>,
}

/// What a model is like around its minima.
pub(super) struct Verdict {
    pub(super) regular: bool,
    /// The inverse Hessian, if every minimum is inside the prior and has one.
    pub(super) inverse: Option<Mat<f64>>,
    pub(super) reason: Option<&'static str>,
}

impl<'a> Search<'a> {
    pub(super) fn new(domain: &'a mut dyn Domain) -> Result<Self> {
        let rng = &mut stream(0, Purpose::Start, 0);
        let starts: Vec<Vec<f64>> = (0..STARTS).map(|_| domain.draw(rng)).collect::<Result<_>>()?;
        let count = starts[0].len();
        if count > MOST_VALUES {
            return Err(invalid!(
                "the model has {count} parameters, and the limit here is {MOST_VALUES}; use fewer"
            ));
        }
        let values: Vec<Vec<f64>> = starts.iter().map(|start| domain.values(start).to_vec()).collect();
        let spread = |index: usize| {
            let mut drawn: Vec<f64> = values.iter().map(|values| values[index]).collect();
            drawn.sort_by(f64::total_cmp);
            (drawn[3 * STARTS / 4] - drawn[STARTS / 4]).max(1e-100)
        };
        Ok(Self { domain, starts, spreads: (0..count).map(spread).collect() })
    }

    /// The minima, unless the loss is nowhere finite. A `hint` that ties for the least is the best.
    pub(super) fn minima(&mut self, loss: &mut Loss, hint: Option<&[f64]>) -> Option<Minima> {
        const MOST_POLISHED: usize = 8;
        let mut ends: Vec<(f64, Vec<f64>)> = Vec::new();
        for start in &self.starts {
            ends.extend(descend(self.domain, loss, start));
        }
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut found: Vec<(f64, Vec<f64>)> = Vec::new();
        for (_, end) in ends.iter().take_while(|end| end.0 < ends[0].0 + 1e-6) {
            if found.len() < MOST_POLISHED && found.iter().all(|other| self.differ(&other.1, end)) {
                found.extend(self.polish(loss, end));
            }
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Close to a minimum the loss ties long before the values agree, so the slope must vanish too.
        let hinted = hint.and_then(|hint| Some((loss(hint)?, hint.to_vec())));
        if let Some(((value, _), hint)) = hinted.filter(|((value, gradient), _)| {
            found.first().is_none_or(|best| {
                *value < best.0 + TIE && self.steepness(gradient) < 1e-9 || *value < best.0
            })
        }) {
            found.insert(0, (value, hint));
        }
        let (least, best) = found.first()?.clone();
        found.retain(|other| other.0 < least + TIE && self.differ(&other.1, &best));
        Some(Minima { loss: least.max(0.0), best, others: found.into_iter().map(|other| other.1).collect() })
    }

    pub(super) fn differ(&self, first: &[f64], second: &[f64]) -> bool {
        first.iter().zip(second).zip(&self.spreads).any(|((a, b), spread)| (a - b).abs() > 1e-4 * spread)
    }

    fn steepness(&self, gradient: &[f64]) -> f64 {
        gradient.iter().zip(&self.spreads).map(|(slope, spread)| (slope * spread).abs()).sum()
    }

    /// Newton's steps, for as long as they flatten the slope, which is known far better than the loss.
    fn polish(&mut self, loss: &mut Loss, start: &[f64]) -> Option<(f64, Vec<f64>)> {
        let (mut values, (mut value, mut gradient)) = (start.to_vec(), loss(start)?);
        for _ in 0..40 {
            let curvature = hessian(loss, &values, &self.spreads);
            let Some((inverse, _)) = curvature.and_then(|h| pseudo_inverse(&h, TOLERANCES.1)) else { break };
            let step =
                |j: usize| gradient.iter().enumerate().map(|(k, slope)| inverse[(j, k)] * slope).sum::<f64>();
            let better = [1.0, 0.5, 0.1].into_iter().find_map(|share| {
                let moved: Vec<f64> =
                    values.iter().enumerate().map(|(j, value)| value - share * step(j)).collect();
                let next = self.domain.contains(&moved).then(|| loss(&moved))??;
                let flatter = self.steepness(&next.1) < 0.95 * self.steepness(&gradient);
                (flatter && next.0 < value + 1e-14).then_some((moved, next))
            });
            let Some(better) = better else { break };
            (values, (value, gradient)) = better;
        }
        Some((value, values))
    }

    fn is_inside(&mut self, values: &[f64]) -> bool {
        (0..2 * values.len()).all(|side| {
            let mut moved = values.to_vec();
            moved[side / 2] += [1e-6, -1e-6][side % 2] * self.spreads[side / 2];
            self.domain.contains(&moved)
        })
    }

    /// `curvature` is the Hessian at the best minimum, good to `tolerance`.
    pub(super) fn judge(
        &mut self,
        loss: &mut Loss,
        minima: &Minima,
        curvature: Option<&Mat<f64>>,
        tolerance: f64,
    ) -> Verdict {
        let singular = |reason| Verdict { regular: false, inverse: None, reason: Some(reason) };
        let Some(curvature) = curvature else { return singular("has no second derivative at its minimum") };
        let Some(own) = inverse(curvature, &self.spreads, tolerance) else {
            return singular("has a Hessian that is not positive definite");
        };
        if !self.is_inside(&minima.best) {
            return singular("has its minimum on the edge of the prior");
        }
        for other in &minima.others {
            let curved =
                hessian(loss, other, &self.spreads).and_then(|h| inverse(&h, &self.spreads, TOLERANCES.1));
            if curved.is_none() || !self.is_inside(other) {
                return singular("has another minimum, which is degenerate or on the edge of the prior");
            }
        }
        let reason = (!minima.others.is_empty())
            .then_some("has several separate minima; the figures are for one of them");
        Verdict { regular: reason.is_none(), inverse: Some(own), reason }
    }
}
