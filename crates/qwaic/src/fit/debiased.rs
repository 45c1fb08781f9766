//! The figures of the default estimate that can be freed from the prior.

use qwaic_core::c64;
use qwaic_core::criteria::ErrorLaw;
use qwaic_core::measurement::{Debiased, Debiaser, LARGEST_DENSE};
use qwaic_core::posterior::Entries;
use qwaic_core::state::{Hermitian, LocalPhases, TargetState};
use qwaic_core::statistics::{Method, Probability, Summary};
use rayon::prelude::*;

use super::FitOptions;
use super::figures::Component;
use super::groundwork::Groundwork;
use super::result::Figures;

struct Summarizer<'a> {
    debiaser: Debiaser<'a>,
    mixture: &'a [Component<'a>],
    law: ErrorLaw,
}

impl Summarizer<'_> {
    /// An estimate outside the quantity's range is moved to the edge, and keeps its width inside.
    fn summary(&self, found: &Debiased, [least, most]: [f64; 2]) -> Summary {
        let of_draws = |part: &Component| {
            let sample = &part.survey.sample;
            let effects = sample.block_means.iter().map(|mean| mean.dot(&found.sensitivity)).collect();
            (part.weight * sample.series(effects).mcse()).powi(2)
        };
        let (mean, sd) = (found.value.clamp(least, most), found.variance.sqrt());
        Summary {
            mean,
            sd,
            interval: [-1.0, 1.0].map(|side| (mean + side * self.law.quantile * sd).clamp(least, most)),
            mcse: (self.mixture.iter().map(of_draws).sum::<f64>() + found.simulation_variance).sqrt(),
            method: Method::Debiased,
        }
    }

    fn linear(&self, operator: &Hermitian, range: [f64; 2]) -> Option<Summary> {
        Some(self.summary(&self.debiaser.linear(operator)?, range))
    }

    /// Replaces a fidelity, and the confidence that it exceeds its threshold.
    fn fidelity(&self, ket: &[c64], figure: &mut Option<Summary>, exceeds: &mut Option<Probability>) {
        let Some(found) = self.linear(&Hermitian::projector(ket), [0.0, 1.0]) else { return };
        *figure = Some(found);
        if let Some(chance) = exceeds {
            let at = |shift: f64| {
                self.law.below((found.mean + shift - chance.threshold) / found.sd.max(f64::MIN_POSITIVE))
            };
            (chance.probability, chance.mcse) = (at(0.0), (at(found.mcse) - at(-found.mcse)) / 2.0);
        }
    }

    /// Each of the state's parts, if the data determine them all.
    fn entries(&self, dim: usize) -> Option<Entries> {
        let part = |index: usize| {
            let (row, column) = (index / dim, index % dim);
            let (entry, range) = match column.cmp(&row) {
                std::cmp::Ordering::Less => (c64::new(0.5, 0.0), [-0.5, 0.5]),
                std::cmp::Ordering::Equal => (c64::ONE, [0.0, 1.0]),
                std::cmp::Ordering::Greater => (c64::new(0.0, -0.5), [-0.5, 0.5]),
            };
            let place = (row.max(column), row.min(column));
            self.linear(
                &Hermitian::from_lower(dim, |j, k| if (j, k) == place { entry } else { c64::ZERO }),
                range,
            )
        };
        Some(Entries::from_summaries(&(0..dim * dim).into_par_iter().map(part).collect::<Option<Vec<_>>>()?))
    }
}

/// Replaces each of the mixture's figures that can be debiased.
pub(super) fn replace(
    figures: &mut Figures,
    mixture: &[Component],
    ground: &Groundwork,
    options: &FitOptions,
) {
    let state = figures.entries.mean();
    let Some(debiaser) = Debiaser::new(&ground.measurement, &state) else { return };
    let (summarizer, dim) = (Summarizer { debiaser, mixture, law: ground.error_law() }, state.dim());
    if let Some(ket) = options.target.as_ref().and_then(TargetState::ket) {
        summarizer.fidelity(ket, &mut figures.fidelity, &mut figures.fidelity_exceeds);
        if options.optimize_phases {
            let turned = LocalPhases::new(ket, &state).turned(&state);
            summarizer.fidelity(
                &turned,
                &mut figures.phase_optimized_fidelity,
                &mut figures.phase_optimized_fidelity_exceeds,
            );
        }
    }
    figures.observables.par_iter_mut().zip(&options.observables).for_each(|(found, string)| {
        found.summary = summarizer.linear(&string.matrix(), [-1.0, 1.0]).unwrap_or(found.summary);
    });
    if let Some(purity) = summarizer.debiaser.purity(options.sampling.seed) {
        figures.purity = summarizer.summary(&purity, [1.0 / dim as f64, 1.0]);
    }
    figures.debiased = (dim <= LARGEST_DENSE).then(|| summarizer.entries(dim)).flatten();
}
