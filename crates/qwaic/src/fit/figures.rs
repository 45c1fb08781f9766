//! Figures of merit, for one posterior or a mixture of them.

use qwaic_core::Result;
use qwaic_core::posterior::{Entries, Survey};
use qwaic_core::state::{LocalPhases, TargetState, concurrence, negativity, reduce};
use qwaic_core::statistics::{Probability, Series, Summary};
use rayon::prelude::*;

use super::FitOptions;
use super::result::{Entanglement, Figures, Observable};
use crate::Data;

/// The figures that are too costly to take of every draw, taken of the sample of states.
#[derive(Debug)]
pub(super) struct CostlyFigures {
    phase_optimized_fidelity: Option<Series>,
    concurrences: Vec<(Vec<usize>, Series)>,
    negativity: Option<(Vec<usize>, Series)>,
}

impl CostlyFigures {
    pub(super) fn new(survey: &Survey, data: &Data, options: &FitOptions) -> Result<Self> {
        let (sample, dims) = (&survey.sample, data.dims());
        let numbered = |sites: Vec<usize>| sites.into_iter().map(|site| data.numbers[site]).collect();
        let ket = options.target.as_ref().and_then(TargetState::ket).filter(|_| options.optimize_phases);
        let search = ket.map(|ket| LocalPhases::new(ket, &sample.mean));
        let pairs: Vec<Vec<usize>> = (0..dims.len())
            .flat_map(|first| (first + 1..dims.len()).map(move |second| vec![first, second]))
            .filter(|pair| pair.iter().all(|&site| dims[site] == 2))
            .collect();
        let cut = options.cut(data);
        let mut series = sample.map_each(|state| {
            let concurrences = pairs.iter().map(|pair| concurrence(&reduce(state, dims, pair)));
            let of_cut = cut.iter().map(|side| negativity(state, dims, side));
            concurrences.chain(of_cut).chain(search.iter().map(|search| Ok(search.fidelity(state)))).collect()
        })?;
        Ok(Self {
            phase_optimized_fidelity: search.and_then(|_| series.pop()),
            negativity: cut.and_then(|side| Some((numbered(side), series.pop()?))),
            concurrences: pairs.into_iter().map(numbered).zip(series).collect(),
        })
    }
}

/// One posterior in a mixture.
#[derive(Debug, Clone, Copy)]
pub(super) struct Component<'a> {
    pub(super) weight: f64,
    pub(super) survey: &'a Survey,
    pub(super) costly: &'a CostlyFigures,
}

/// One figure's weighted series in each component.
fn gather<'a>(
    mixture: &[Component<'a>],
    pick: impl Fn(Component<'a>) -> Option<&'a Series>,
) -> Option<Vec<(f64, &'a Series)>> {
    mixture.iter().map(|&part| Some((part.weight, pick(part)?))).collect()
}

fn summary<'a>(mixture: &[Component<'a>], pick: impl Fn(Component<'a>) -> &'a Series) -> Summary {
    Summary::of_mixture(&mixture.iter().map(|&part| (part.weight, pick(part))).collect::<Vec<_>>())
}

/// The figures of a mixture whose weights add up to 1.
pub(super) fn summarize(mixture: &[Component], options: &FitOptions) -> Figures {
    let first = mixture[0];
    let with_threshold = |series: Option<Vec<(f64, &Series)>>| {
        let exceeds =
            series.as_ref().zip(options.threshold).map(|(series, bar)| Probability::of_mixture(series, bar));
        (series.as_deref().map(Summary::of_mixture), exceeds)
    };
    let (fidelity, fidelity_exceeds) = with_threshold(gather(mixture, |part| part.survey.fidelity.as_ref()));
    let (phase_optimized_fidelity, phase_optimized_fidelity_exceeds) =
        with_threshold(gather(mixture, |part| part.costly.phase_optimized_fidelity.as_ref()));

    let pair = |(k, (qubits, _)): (usize, &(Vec<usize>, Series))| Entanglement {
        qubits: qubits.clone(),
        summary: summary(mixture, |part| &part.costly.concurrences[k].1),
    };
    let mut pair_concurrences: Vec<_> = first.costly.concurrences.iter().enumerate().map(pair).collect();
    let concurrence = if first.survey.spectrum.len() == 4 {
        pair_concurrences.pop().map(|pair| pair.summary)
    } else {
        None
    };
    let negativity = first
        .costly
        .negativity
        .as_ref()
        .zip(gather(mixture, |part| part.costly.negativity.as_ref().map(|cut| &cut.1)));
    let observable = |(k, name): (usize, String)| Observable {
        name,
        summary: summary(mixture, |part| &part.survey.observables[k]),
    };
    Figures {
        fidelity,
        fidelity_exceeds,
        phase_optimized_fidelity,
        phase_optimized_fidelity_exceeds,
        purity: summary(mixture, |part| &part.survey.purity),
        entropy: summary(mixture, |part| &part.survey.entropy),
        spectrum: (0..first.survey.spectrum.len())
            .into_par_iter()
            .map(|k| summary(mixture, |part| &part.survey.spectrum[k]))
            .collect(),
        concurrence,
        pair_concurrences,
        negativity: negativity.map(|((qubits, _), series)| Entanglement {
            qubits: qubits.clone(),
            summary: Summary::of_mixture(&series),
        }),
        observables: options
            .observables
            .iter()
            .map(ToString::to_string)
            .enumerate()
            .map(observable)
            .collect(),
        debiased: None,
        entries: Entries::of_mixture(
            &mixture.iter().map(|part| (part.weight, part.survey)).collect::<Vec<_>>(),
        ),
    }
}
