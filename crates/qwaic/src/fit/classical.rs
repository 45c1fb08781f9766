//! Classical model files, fitted to a table and compared.

use qwaic_core::criteria::{Criteria, NoQaic, PlugInCriteria};
use qwaic_core::measurement::Cells;
use qwaic_core::posterior::{Progress, RowModel, Summit};
use qwaic_core::{Result, invalid};
use qwaic_formula::{ClassicalModel, Formula};
use qwaic_io::{Source, read_rows};
use serde::{Deserialize, Serialize};

use super::candidate::{Candidate, named_summaries};
use super::record::{RecordedOptions, RecordedReading, Trace};
use super::remarks::Remarks;
use super::result::{CriterionName, FORMAT, ModelResult, all_converged};
use super::{FitOptions, ranking};
use crate::models::{Density, open_formula};

/// Parameters whose traces are kept.
const TRACED: usize = 4;

/// The result of a fit of classical models. It has the layout of a [`super::result::FitResult`], without states.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassicalResult {
    /// [`FORMAT`].
    pub format: u32,
    /// The version of qwaic.
    pub version: String,
    /// The seed that repeats this result.
    pub seed: u64,
    /// The options that do.
    pub options: RecordedOptions,
    /// The table.
    pub data: TableSummary,
    /// The criterion that ranks and weighs the models.
    pub criterion: CriterionName,
    /// Every model, best first.
    pub models: Vec<ModelResult<NoStates>>,
    /// Reasons to distrust a figure.
    pub warnings: Vec<String>,
    /// What was assumed, and why figures are undefined.
    pub notes: Vec<String>,
}

impl ClassicalResult {
    /// Whether every model of any weight converged.
    pub fn converged(&self) -> bool {
        all_converged(&self.models)
    }
}

/// A table of independent rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TableSummary {
    /// The file, if the rows came from one.
    pub file: Option<String>,
    /// The columns that were used.
    pub columns: Vec<String>,
    /// The number of rows.
    pub shots: usize,
}

/// What a classical model has in place of a state's figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoStates {}

/// Classical models of the same columns, with the options to fit them by.
#[derive(Debug, Clone)]
pub struct ClassicalFit {
    models: Vec<ClassicalModel>,
    options: FitOptions,
}

impl ClassicalFit {
    /// Loads the options' models if they are all classical model files.
    pub fn new(options: &FitOptions) -> Result<Option<Self>> {
        let classical = |name: &String| {
            Ok(if let Some(Formula::Classical(model)) = open_formula(name)? { Some(model) } else { None })
        };
        options.check_common()?;
        let models: Option<Vec<_>> = options.models.iter().map(classical).collect::<Result<_>>()?;
        let Some(models) = models.filter(|models| !models.is_empty()) else { return Ok(None) };
        let FitOptions { target, truth, observables, optimize_phases, threshold, cut, criterion, .. } =
            options;
        let quantum = criterion.is_some_and(|name| name.needs_snapshots() || name == CriterionName::Qaic);
        if target.is_some()
            || truth.is_some()
            || !observables.is_empty()
            || *optimize_phases
            || threshold.is_some()
            || cut.is_some()
            || quantum
        {
            return Err(invalid!(
                "a classical model has no state; leave out targets, observables and quantum criteria"
            ));
        }
        let sorted = |model: &ClassicalModel| std::collections::BTreeSet::from_iter(model.columns().to_vec());
        if let Some(other) = models.iter().find(|model| sorted(model) != sorted(&models[0])) {
            return Err(invalid!(
                "{} has other columns than {}, so their losses cannot be compared; fit it by itself",
                other.prior.file().origin(),
                models[0].prior.file().origin()
            ));
        }
        Ok(Some(Self { models, options: options.clone() }))
    }

    /// The columns, in the order that rows must have.
    pub fn columns(&self) -> &[String] {
        self.models[0].columns()
    }

    /// Those columns of a table or a workbook.
    pub fn read(&self, source: &Source) -> Result<Vec<Vec<f64>>> {
        read_rows(source, self.columns())
    }

    /// Samples each model's posterior and ranks the models.
    pub fn fit(&self, rows: &[Vec<f64>], progress: &dyn Progress) -> Result<ClassicalResult> {
        if rows.is_empty() || rows.iter().any(|row| row.len() != self.columns().len()) {
            return Err(invalid!("the data need one row at least, each with {}", self.columns().join(", ")));
        }
        let (cells, options) = (Cells::of_rows(rows.len())?, &self.options);
        let each = |model| {
            self.candidate(
                model,
                &reordered(rows, self.columns(), ClassicalModel::columns(model))?,
                &cells,
                progress,
            )
        };
        let mut candidates: Vec<_> = self.models.iter().map(each).collect::<Result<_>>()?;
        let criterion = ranking::rank(&mut candidates, options.criterion, &cells)?;
        let Remarks { warnings, notes } = Remarks::of_classical(&candidates, options);
        Ok(ClassicalResult {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            seed: options.sampling.seed,
            options: RecordedOptions::new(options, &RecordedReading::default()),
            data: TableSummary { file: None, columns: self.columns().to_vec(), shots: rows.len() },
            criterion,
            models: candidates
                .iter()
                .map(|candidate| candidate.report(&candidates, &cells, NoStates {}))
                .collect(),
            warnings,
            notes,
        })
    }

    fn candidate(
        &self,
        model: &ClassicalModel,
        rows: &[Vec<f64>],
        cells: &Cells,
        progress: &dyn Progress,
    ) -> Result<Candidate<()>> {
        let (sampling, beta, names) =
            (self.options.sampling, self.options.beta(), model.prior.file().names());
        if names.is_empty() {
            return Err(invalid!(
                "{} has no parameters to fit; give it one under [parameters]",
                model.prior.file().origin()
            ));
        }
        let mut joined = Density::join(model, rows, beta)?;
        let posterior = joined.sample(sampling, progress)?;
        let mut losses = vec![0.0; rows.len()];
        let likeliest = posterior.summit(&joined.model, Summit::Likelihood);
        joined.model.pointwise(&likeliest, &mut losses);
        losses.iter_mut().for_each(|loss| *loss = -*loss);
        let traced = [("log_likelihood", &posterior.log_likelihood)]
            .into_iter()
            .chain(names.iter().map(String::as_str).zip(&posterior.values));
        Ok(Candidate {
            diagnostics: posterior.diagnostics.clone(),
            criteria: Criteria::of_rows(&posterior, cells, beta),
            plug_in: Some(PlugInCriteria::of_losses(cells, &losses, names.len(), Err(NoQaic::Classical))),
            evidence: self
                .options
                .free_energy
                .then(|| joined.temper(&[beta], sampling, progress))
                .transpose()?
                .map(|found| found[0].1),
            goodness_of_fit: None,
            generalization_loss: None,
            traces: traced
                .take(1 + TRACED)
                .map(|(name, series)| Trace::new(name, series, sampling.chains))
                .collect(),
            parameters: named_summaries(names, &posterior.values),
            name: joined.name,
            weight: 0.0,
            tied: false,
            set_aside: false,
            own: (),
        })
    }
}

/// Rows with the columns `from`, as rows with the columns `to`.
pub(crate) fn reordered(rows: &[Vec<f64>], from: &[String], to: &[String]) -> Result<Vec<Vec<f64>>> {
    let place = |name| {
        from.iter()
            .position(|column| column == name)
            .ok_or_else(|| invalid!("there is no column {name}; use {}", from.join(", ")))
    };
    let places: Vec<usize> = to.iter().map(place).collect::<Result<_>>()?;
    Ok(rows.iter().map(|row| places.iter().map(|&place| row[place]).collect()).collect())
}
