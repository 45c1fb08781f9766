//! One model, fitted and scored.

use qwaic_core::Result;
use qwaic_core::criteria::{
    Criteria, Criterion, Difference, Estimate, GoodnessOfFit, PlugInCriteria, Undefined,
};
use qwaic_core::measurement::Cells;
use qwaic_core::posterior::{Diagnostics, Evidence};
use qwaic_core::statistics::{Series, Summary};

use super::record::Trace;
use super::result::{
    Coefficient, CriteriaResult, CriterionName, CriterionResult, FreeEnergy, ModelResult, Observable,
};

/// The scores of a quantum or a classical model, and `S`, which only one of those has.
pub(super) struct Candidate<S> {
    pub(super) name: String,
    pub(super) diagnostics: Diagnostics,
    /// A model that is ruled out has none.
    pub(super) criteria: Option<Criteria>,
    pub(super) plug_in: Option<PlugInCriteria>,
    pub(super) evidence: Option<Evidence>,
    pub(super) goodness_of_fit: Option<GoodnessOfFit>,
    pub(super) generalization_loss: Option<Result<Estimate, Undefined>>,
    pub(super) parameters: Vec<Observable>,
    pub(super) traces: Vec<Trace>,
    pub(super) weight: f64,
    pub(super) tied: bool,
    /// Whether it takes no part in the ranking, as its chains disagree.
    pub(super) set_aside: bool,
    pub(super) own: S,
}

pub(super) fn named_summaries(names: Vec<String>, series: &[Series]) -> Vec<Observable> {
    let summary = |(name, series)| Observable { name, summary: Summary::of_mixture(&[(1.0, series)]) };
    names.into_iter().zip(series).map(summary).collect()
}

impl<S> Candidate<S> {
    pub(super) fn criterion(&self, name: CriterionName) -> Option<&Criterion> {
        let Criteria { classical, quantum } = self.criteria.as_ref()?;
        let quantum = quantum.as_ref().ok();
        match name {
            CriterionName::Qloo => quantum.map(|quantum| &quantum.qloo),
            CriterionName::Qwaic => quantum.and_then(|quantum| quantum.qwaic.as_ref().ok()),
            CriterionName::Waic => Some(&classical.waic),
            CriterionName::Loo => Some(&classical.loo),
            CriterionName::Aic => self.plug_in.as_ref().map(|found| &found.aic),
            CriterionName::Bic => self.plug_in.as_ref().map(|found| &found.bic),
            CriterionName::Qaic => self.plug_in.as_ref()?.qaic.as_ref().ok(),
        }
    }

    fn free_energy(&self, ranked: &[Self]) -> Option<FreeEnergy> {
        let (own, first) =
            (self.evidence?.free_energy, ranked.iter().find_map(|other| other.evidence)?.free_energy);
        Some(FreeEnergy {
            value: own.value,
            mcse: own.mcse,
            log_bayes_factor: first.value - own.value,
            log_bayes_factor_mcse: if own == first { 0.0 } else { own.mcse.hypot(first.mcse) },
        })
    }

    /// This model's part of the result. `ranked` holds every model, best first.
    pub(super) fn report<F>(&self, ranked: &[Self], cells: &Cells, figures: F) -> ModelResult<F> {
        let [qloo, qwaic, waic, loo, aic, bic, qaic] = CriterionName::ALL.map(|name| {
            let own = self.criterion(name)?;
            let difference =
                Difference::between(own, ranked.iter().find_map(|other| other.criterion(name))?, cells);
            Some(CriterionResult {
                value: own.total.value,
                mcse: own.total.mcse,
                penalty: own.penalty.value,
                penalty_mcse: own.penalty.mcse,
                difference: difference.value,
                difference_se: difference.error,
            })
        });
        let classical = self.criteria.as_ref().map(|criteria| &criteria.classical);
        let quantum = self
            .criteria
            .as_ref()
            .and_then(|criteria| criteria.quantum.as_ref().ok())
            .map(|quantum| quantum.training_loss);
        let (generalization, shots) = (self.generalization_loss.and_then(Result::ok), cells.shots());
        let coefficient = |Estimate { value, mcse }, error: f64, factor: f64| Coefficient {
            value: factor * value,
            mcse: factor * mcse,
            se: factor * mcse.hypot(error),
        };
        ModelResult {
            name: self.name.clone(),
            weight: self.weight,
            ruled_out: classical.is_none(),
            tied: self.tied,
            effective_parameters: waic.map(|waic| waic.penalty * shots),
            effective_parameters_mcse: waic.map(|waic| waic.penalty_mcse * shots),
            free_parameters: self.plug_in.as_ref().map(|found| found.parameters),
            parameters: self.parameters.clone(),
            training_loss: classical.map(|classical| classical.training_loss.value),
            training_loss_mcse: classical.map(|classical| classical.training_loss.mcse),
            quantum_training_loss: quantum.map(|loss| loss.value),
            quantum_training_loss_mcse: quantum.map(|loss| loss.mcse),
            quantum_generalization_loss: generalization.map(|loss| loss.value),
            quantum_generalization_loss_mcse: generalization.map(|loss| loss.mcse),
            criteria: CriteriaResult { qloo, qwaic, waic, loo, aic, bic, qaic },
            free_energy: self.free_energy(ranked),
            wbic: self.evidence.map(|evidence| evidence.wbic),
            lambda: self.evidence.map(|evidence| coefficient(evidence.lambda, evidence.lambda_drift, 1.0)),
            nu: classical.map(|classical| {
                coefficient(classical.waic.penalty, classical.waic.penalty_error, shots / 2.0)
            }),
            max_pareto_k: classical.and_then(|classical| classical.max_pareto_k),
            goodness_of_fit: self.goodness_of_fit.clone(),
            diagnostics: self.diagnostics.clone(),
            traces: self.traces.clone(),
            figures,
        }
    }
}
