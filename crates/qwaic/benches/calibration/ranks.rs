//! How often each criterion picks a rank whose estimate is nearly the best on offer.

use qwaic::{CriterionName, Design, FitOptions, Hermitian, ModelResult, Result, Scheme, simulate};
use qwaic_core::state::random_state;
use rayon::prelude::*;

use crate::table::{header, percent, row};
use crate::truths::Regime;

const RANKS: [usize; 4] = [1, 2, 3, 5];
const REPEATS: usize = 60;
/// A model is good if its D(rho || sigma_B) is within this factor of the least.
const GOOD: f64 = 1.5;

/// For each criterion, whether its lowest score is a good model. The last is whether the result's first is.
fn trial(rank: usize, seed: u64) -> Result<Vec<bool>> {
    let mut truth = Regime { target: "ghz", noise: "white 10%", qubits: 3 }.draw(seed)?;
    let (signal, white) = (random_state(8, rank, &mut truth.rng), Hermitian::maximally_mixed(8));
    truth.state = Hermitian::weighted_sum([(0.94, &signal), (0.06, &white)]);
    let experiment =
        simulate(&truth.state, &truth.dims, Scheme::pauli(&truth.dims, Design::Fixed)?, 1000, seed)?;
    let models = RANKS.map(|rank| format!("low-rank:rank={rank}")).to_vec();
    let result = truth.fit(&experiment, FitOptions { models, ..FitOptions::default() })?;

    let divergence = |model: &ModelResult| truth.divergence(&model.figures.entries.mean());
    let divergences: Vec<f64> = result.models.iter().map(divergence).collect::<Result<_>>()?;
    let least = divergences.iter().copied().fold(f64::MAX, f64::min);
    let lowest = |name: CriterionName| {
        let score = |k: &usize| result.models[*k].criteria.get(name).map_or(f64::MAX, |found| found.value);
        (0..RANKS.len()).min_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or(0)
    };
    Ok(CriterionName::ALL
        .map(lowest)
        .into_iter()
        .chain([0])
        .map(|k| divergences[k] <= GOOD * least)
        .collect())
}

pub fn run(repeats: &dyn Fn(usize) -> usize) -> Result<()> {
    let names = CriterionName::ALL.map(CriterionName::label);
    header(&[&["True rank", "Sets"], &names[..], &["Default"]].concat());
    let show = |label: &str, trials: &[Vec<bool>]| {
        row(label, trials.len(), (0..=names.len()).map(|k| percent(trials.iter().map(|trial| trial[k]))));
    };
    let mut all = Vec::new();
    for rank in 1..=3 {
        let each =
            (0..repeats(REPEATS)).into_par_iter().map(|repeat| trial(rank, (rank << 16 | repeat) as u64));
        let trials: Vec<_> = each.collect::<Result<_>>()?;
        show(&rank.to_string(), &trials);
        all.extend(trials);
    }
    show("All", &all);
    Ok(())
}
