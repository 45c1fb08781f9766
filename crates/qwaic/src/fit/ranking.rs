//! The order and the weights of the models.

use qwaic_core::criteria::{Difference, model_weights};
use qwaic_core::measurement::Cells;
use qwaic_core::{Result, invalid};

use super::candidate::Candidate;
use super::result::CriterionName;

/// A model within this many standard errors of the lowest score is not told apart from it.
const TIE: f64 = 2.0;

/// Sorts and weighs the models. Returns the criterion used,
/// which is the first of `wanted`, QLOO and WAIC that they all have.
pub(super) fn rank<S>(
    candidates: &mut [Candidate<S>],
    wanted: Option<CriterionName>,
    cells: &Cells,
) -> Result<CriterionName> {
    if candidates.iter().all(|candidate| candidate.criteria.is_none()) {
        return Err(invalid!(
            "every model is ruled out, as each forbids an outcome that occurred; add a wider one, such as ginibre"
        ));
    }
    candidates.sort_by_key(|candidate| candidate.set_aside);
    let ranked = candidates.partition_point(|candidate| !candidate.set_aside);
    let candidates = &mut candidates[..ranked];
    let all_have = |name: &CriterionName| {
        candidates
            .iter()
            .all(|candidate| candidate.criteria.is_none() || candidate.criterion(*name).is_some())
    };
    let name = wanted.into_iter().chain([CriterionName::Qloo]).find(all_have).unwrap_or(CriterionName::Waic);
    let score =
        |candidate: &Candidate<S>| candidate.criterion(name).map_or(f64::MAX, |found| found.total.value);
    candidates.sort_by(|a, b| score(a).total_cmp(&score(b)));

    let scores: Vec<_> = candidates.iter().filter_map(|candidate| candidate.criterion(name)).collect();
    let weights = model_weights(&scores, cells)?;
    let mut tied: Vec<usize> = (0..scores.len()).collect();
    keep_close(&mut tied, candidates, name, cells);
    // Snapshots are so noisy that they leave a model tied which the counts themselves clearly reject.
    if name.needs_snapshots() {
        keep_close(&mut tied, candidates, CriterionName::Waic, cells);
    }
    candidates.iter_mut().zip(weights).for_each(|(candidate, weight)| candidate.weight = weight);
    tied.iter().for_each(|&place| candidates[place].tied = true);
    let complexity = |candidate: &Candidate<S>| {
        candidate
            .criterion(CriterionName::Waic)
            .filter(|_| candidate.tied)
            .map_or(f64::MAX, |waic| waic.penalty.value)
    };
    candidates.sort_by(|a, b| complexity(a).total_cmp(&complexity(b)));
    candidates[0].tied = tied.len() > 1;
    Ok(name)
}

/// Keeps the places of the models that this criterion cannot tell from the best among them.
fn keep_close<S>(places: &mut Vec<usize>, candidates: &[Candidate<S>], name: CriterionName, cells: &Cells) {
    let scores = places.iter().filter_map(|&place| candidates[place].criterion(name));
    let Some(best) = scores.min_by(|a, b| a.total.value.total_cmp(&b.total.value)) else { return };
    places.retain(|&place| {
        let difference =
            candidates[place].criterion(name).map(|score| Difference::between(score, best, cells));
        difference.is_some_and(|difference| difference.value <= TIE * difference.error)
    });
}
