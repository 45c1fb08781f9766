//! Any effects, and stabiliser bases.

use std::collections::HashMap;
use std::sync::Arc;

use faer::c64;

use super::check_cells;
use super::products::product_effects;
use crate::experiment::{Effect, GeneralCounts, StabilizerBasis, StabilizerCounts};
use crate::measurement::frame::Completeness;
use crate::measurement::likelihood::{Effects, Likelihood, Normalized};
use crate::measurement::maps::{Combined, Inverted};
use crate::measurement::rate::UnknownRate;
use crate::measurement::{Cells, Design, Map, Measurement, Routes, Scratch, dense};
use crate::random::{Purpose, stream};
use crate::state::{Hermitian, Thin, random_state};
use crate::{Result, invalid};

/// The cheapest map of these effects.
pub(in crate::measurement) fn general_effects(dims: &[usize], effects: &[&Effect]) -> Result<Map> {
    let dim = dims.iter().product();
    let kets =
        effects.iter().map(|effect| if let Effect::Ket(ket) = effect { Some(ket.as_slice()) } else { None });
    if let Some(kets) = kets.collect::<Option<Vec<_>>>() {
        return dense::from_kets(dim, &kets);
    }
    let sums =
        effects.iter().map(|effect| if let Effect::Products(terms) = effect { Some(terms) } else { None });
    let Some(sums) = sums.collect::<Option<Vec<_>>>() else {
        return dense::from_matrices(dim, effects.iter().map(|effect| effect.matrix()));
    };

    // Equal factors and equal products are contracted once.
    let (mut sites, mut known) = (vec![Vec::new(); dims.len()], vec![HashMap::new(); dims.len()]);
    let (mut products, mut choices, mut terms) = (HashMap::new(), Vec::new(), Vec::new());
    for (cell, (weight, factors)) in
        sums.iter().enumerate().flat_map(|(cell, terms)| terms.iter().map(move |term| (cell, term)))
    {
        let place = |(site, factor): (usize, &Hermitian)| {
            *known[site]
                .entry(factor.packed().iter().map(|entry| (entry + 0.0).to_bits()).collect::<Vec<_>>())
                .or_insert_with(|| {
                    sites[site].push(factor.clone());
                    sites[site].len() as u32 - 1
                })
        };
        let product = *products
            .entry(factors.iter().enumerate().map(place).collect::<Vec<u32>>())
            .or_insert_with_key(|choice| {
                choices.extend(choice);
                choices.len() / dims.len() - 1
            });
        terms.push((cell, product, *weight));
    }
    if terms.is_empty() {
        return Err(dark());
    }
    Ok(Arc::new(Combined::new(product_effects(&sites, &choices)?.into_map(), products.len(), terms)))
}

fn dark() -> crate::Error {
    invalid!("a setting has no exposure or efficiency in any of its outcomes; give it a positive one")
}

pub(super) fn build(counts: &GeneralCounts, design: Option<Design>) -> Result<Measurement> {
    let (dims, settings) = (counts.dims().to_vec(), counts.settings());
    let tables: Vec<Vec<f64>> = settings
        .iter()
        .map(|setting| setting.outcomes.iter().map(|outcome| outcome.count).collect())
        .collect();
    let all_cells = Cells::new(tables.iter().map(Vec::as_slice), design, settings.len() as f64)?;
    let (cells, occupied) = all_cells.occupied();
    let outcomes: Vec<_> = settings.iter().flat_map(|setting| &setting.outcomes).collect();
    let effects =
        general_effects(&dims, &outcomes.iter().map(|outcome| &outcome.effect).collect::<Vec<_>>())?;

    // Effects that add up to the identity in a random state do so in every state.
    let (dim, mut weights) = (dims.iter().product(), all_cells.counts().to_vec());
    effects.apply(
        &random_state(dim, 1, &mut stream(0, Purpose::Projection, 2)),
        &mut weights,
        &mut Scratch::default(),
    );
    let of_products = outcomes.iter().all(|outcome| matches!(outcome.effect, Effect::Products(_)));
    let cost = outcomes.len() as f64 * if of_products { 10.0 } else { 0.3 * (dim * dim) as f64 };
    let whole = all_cells
        .settings()
        .iter()
        .all(|range| (weights[range.clone()].iter().sum::<f64>() - 1.0).abs() < 1e-13);
    let (likelihood, completeness): (Arc<dyn Likelihood>, _) = if whole
        && outcomes.iter().all(|outcome| outcome.background == 0.0)
    {
        let counted =
            general_effects(&dims, &occupied.iter().map(|&cell| &outcomes[cell].effect).collect::<Vec<_>>())?;
        let completeness = Completeness::of(effects.clone(), dim, &all_cells, &occupied);
        (Arc::new(Normalized::new(effects, Effects::Other(counted), cells.counts())), completeness)
    } else {
        let rate =
            UnknownRate { effects, backgrounds: outcomes.iter().map(|outcome| outcome.background).collect() };
        let completeness =
            Completeness::at_unknown_rate(&rate, dim, &all_cells, &occupied).ok_or_else(dark)?;
        (Arc::new(rate), completeness)
    };
    let labels: Vec<(String, Vec<String>)> = settings
        .iter()
        .map(|setting| {
            (setting.name.clone(), setting.outcomes.iter().map(|outcome| outcome.name.clone()).collect())
        })
        .collect();
    let names = Arc::new(move |setting: usize, outcome: usize| {
        (labels[setting].0.clone(), labels[setting].1[outcome].clone())
    });
    let routes = Routes::dense(cost);
    Ok(Measurement { dims, cells, all_cells, occupied, likelihood, completeness, names, routes })
}

pub(super) fn build_stabilizer(counts: &StabilizerCounts, design: Option<Design>) -> Result<Measurement> {
    let (qubits, dim) = (counts.qubits(), 1 << counts.qubits());
    let bases: Vec<StabilizerBasis> = counts.settings().map(|(basis, _)| basis.clone()).collect();
    check_cells((bases.len() * dim) as f64)?;
    let tables: Vec<Vec<f64>> = counts
        .settings()
        .map(|(_, outcomes)| (0..dim).map(|k| outcomes.get(&k).copied().unwrap_or(0.0)).collect())
        .collect();
    let all_cells = Cells::new(tables.iter().map(Vec::as_slice), design, StabilizerBasis::count(qubits))?;
    let (cells, occupied) = all_cells.occupied();

    let kets: Vec<Vec<c64>> = bases.iter().flat_map(StabilizerBasis::kets).collect();
    let effects = dense::from_kets(dim, &kets.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
    let counted_kets: Vec<&[c64]> = occupied.iter().map(|&cell| kets[cell].as_slice()).collect();
    let counted = dense::from_kets(dim, &counted_kets)?;
    let routes = Routes::with_kets(
        Effects::Other(counted.clone()).cost(occupied.len(), dim),
        Thin::suits(dim, 1).then(|| dense::Kets::new(dim, &counted_kets)),
    );
    let completeness = match cells.design() {
        Design::Random => Completeness::Complete(Arc::new(Inverted(counted.clone()))),
        Design::Fixed => Completeness::of(effects.clone(), dim, &all_cells, &occupied),
    };
    let likelihood = Arc::new(Normalized::new(effects, Effects::Other(counted), cells.counts()));
    let names = Arc::new(move |setting: usize, outcome: usize| {
        (bases[setting].to_string(), format!("{outcome:0qubits$b}"))
    });
    Ok(Measurement {
        dims: vec![2; qubits],
        cells,
        all_cells,
        occupied,
        likelihood,
        completeness,
        names,
        routes,
    })
}
