//! One family of states, sampled and scored.

use qwaic_core::Result;
use qwaic_core::criteria::{Criteria, GoodnessOfFit, PlugInCriteria, generalization_loss};
use qwaic_core::model::Family;
use qwaic_core::posterior::{Likeliest, Posterior, Progress, evidence, sample_within};

use super::FitOptions;
use super::candidate::{Candidate, named_summaries};
use super::figures::{Component, CostlyFigures};
use super::groundwork::Groundwork;
use super::record::Trace;
use crate::Data;

/// What only a quantum model has.
pub(super) struct States {
    pub(super) posterior: Posterior,
    costly: CostlyFigures,
}

impl Candidate<States> {
    pub(super) fn fit(
        family: &dyn Family,
        data: &Data,
        ground: &Groundwork,
        options: &FitOptions,
        budget: Option<f64>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (measurement, sampling, beta) = (&ground.measurement, options.sampling, options.beta());
        let posterior = sample_within(
            budget.unwrap_or(f64::INFINITY),
            family,
            &measurement.scaled(beta),
            &ground.pilot,
            sampling,
            &options.monitor(),
            progress,
        )?;
        let (name, survey) = (family.name(), &posterior.survey);
        progress.begin(&format!("{name}, criteria"), 1);
        let (criteria, costly) = rayon::join(
            || Criteria::new(measurement, &survey.sample, beta),
            || CostlyFigures::new(survey, data, options),
        );
        let (criteria, costly) = (criteria?, costly?);
        let plug_in = match &ground.plug_in {
            Some(of_all) if family.is_universal() => Some(of_all.clone()),
            _ if options.wants_points() && criteria.is_some() => {
                Some(PlugInCriteria::new(measurement, &Likeliest::of_model(family, measurement, &posterior))?)
            }
            _ => None,
        };
        let goodness_of_fit = criteria.as_ref().map(|_| {
            GoodnessOfFit::new(&data.measurement, &survey.sample, beta / ground.dispersion(), sampling.seed)
        });
        let truth = options.truth.as_ref();
        let loss = truth.map(|truth| generalization_loss(&survey.sample, truth.density())).transpose()?;
        progress.advance()?;
        let wants_evidence = options.free_energy && criteria.is_some();
        Ok(Self {
            name,
            diagnostics: posterior.diagnostics.clone(),
            criteria,
            plug_in,
            evidence: wants_evidence
                .then(|| evidence(family, &data.measurement, beta, sampling, progress))
                .transpose()?,
            goodness_of_fit,
            generalization_loss: loss,
            parameters: named_summaries(family.reported(), &survey.parameters),
            traces: Trace::of_survey(survey),
            weight: 0.0,
            tied: false,
            set_aside: false,
            own: States { posterior, costly },
        })
    }

    pub(super) fn component(&self, weight: f64) -> Component<'_> {
        Component { weight, survey: &self.own.posterior.survey, costly: &self.own.costly }
    }
}
