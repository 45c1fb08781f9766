//! The models' criteria and parameters, as tables.

use crate::{ClassicalResult, CriterionName, Figures, FitResult, ModelResult, NoStates};

use super::format::{Titled, concise, fixed, interval, plus_minus};

/// The most parameters of one model that are printed. The JSON has them all.
const LISTED: usize = 48;

/// Ranked models of either kind.
pub(crate) struct Ranked<'a, F> {
    pub models: &'a [ModelResult<F>],
    pub criterion: CriterionName,
    pub shots: f64,
    /// The criteria that a lone model shows even if they are undefined.
    expected: &'a [CriterionName],
}

impl<'a> Ranked<'a, Figures> {
    pub(crate) fn of_fit(result: &'a FitResult) -> Self {
        let expected = &CriterionName::ALL[..if result.point_estimates.is_some() { 7 } else { 4 }];
        Self { models: &result.models, criterion: result.criterion, shots: effective_shots(result), expected }
    }
}

impl<'a> Ranked<'a, NoStates> {
    pub(crate) fn of_classical(result: &'a ClassicalResult) -> Self {
        Self {
            models: &result.models,
            criterion: result.criterion,
            shots: result.data.shots as f64,
            expected: &[],
        }
    }
}

impl<F> Ranked<'_, F> {
    pub(crate) fn tables(&self) -> Vec<Titled> {
        let table = if self.models.len() > 1 { differences(self) } else { values(self) };
        [table]
            .into_iter()
            .chain(evidence(self.models))
            .chain(self.models.iter().filter_map(parameters))
            .collect()
    }
}

/// The criteria that were computed, the one that ranks first.
fn shown<F>(result: &Ranked<F>) -> Vec<CriterionName> {
    let others = CriterionName::ALL.into_iter().filter(|&name| name != result.criterion);
    let computed = |name: &CriterionName| {
        (result.models.len() == 1 && result.expected.contains(name))
            || result.models.iter().any(|model| model.criteria.get(*name).is_some())
    };
    [result.criterion].into_iter().chain(others.filter(computed)).collect()
}

fn evidence<F>(models: &[ModelResult<F>]) -> Option<Titled> {
    let several = models.len() > 1;
    let row = |model: &ModelResult<F>| {
        let (energy, wbic, lambda, nu) = (model.free_energy?, model.wbic?, model.lambda?, model.nu?);
        let mut row = vec![format!("  {}", model.name)];
        row.extend(
            [
                (energy.value, energy.mcse),
                (wbic.value, wbic.mcse),
                (lambda.value, lambda.se),
                (nu.value, nu.se),
            ]
            .map(|found| with_error(Some(found))),
        );
        row.extend(several.then(|| match energy.log_bayes_factor_mcse {
            0.0 => fixed(energy.log_bayes_factor, 0),
            error => concise(energy.log_bayes_factor, error),
        }));
        Some(row)
    };
    let header =
        ["", "free energy", "WBIC", "lambda", "nu"].into_iter().chain(several.then_some("ln Bayes factor"));
    let rows: Vec<_> =
        [header.map(String::from).collect()].into_iter().chain(models.iter().filter_map(row)).collect();
    let title = "Evidence in nats over all shots, lower is better, and the learning coefficients".into();
    (rows.len() > 1).then_some(Titled { title, has_header: true, rows, first_number: 1 })
}

fn with_error(found: Option<(f64, f64)>) -> String {
    match found {
        None => "undefined".into(),
        Some((value, 0.0)) => fixed(value, 6),
        Some((value, error)) => concise(value, error),
    }
}

fn quantum_loss<F>(model: &ModelResult<F>) -> Option<(f64, f64)> {
    model.quantum_generalization_loss.zip(model.quantum_generalization_loss_mcse)
}

/// The criteria of a single model.
fn values<F>(result: &Ranked<F>) -> Titled {
    let model = &result.models[0];
    let mut entries = vec![(String::new(), format!("  {}", model.name))];
    entries.extend(shown(result).into_iter().map(|name| {
        (name.label().into(), with_error(model.criteria.get(name).map(|found| (found.value, found.mcse))))
    }));
    entries.extend(quantum_loss(model).map(|loss| ("G^Q".into(), with_error(Some(loss)))));
    let (header, row) = entries.into_iter().unzip();
    let title = "Criteria in nats per shot, lower is better, with Monte Carlo errors".into();
    Titled { title, has_header: true, rows: vec![header, row], first_number: 1 }
}

/// The shots that the criteria were computed from, which scatter makes fewer.
fn effective_shots(result: &FitResult) -> f64 {
    result.data.shots / result.scatter.map_or(1.0, |scatter| scatter.dispersion)
}

/// Each model against the first. Differences are over all shots, where one nat is a factor of e in the odds.
fn differences<F>(result: &Ranked<F>) -> Titled {
    let shots = result.shots;
    let (names, with_truth) =
        (shown(result), result.models.iter().any(|model| quantum_loss(model).is_some()));
    let mut header = ["", "", "weight", "parameters"].map(String::from).to_vec();
    header.extend(names.iter().map(|name| name.label().to_owned()));
    header.extend(with_truth.then(|| "G^Q".into()));
    let mut rows = vec![header];
    for (place, model) in result.models.iter().enumerate() {
        let verdict = match (model.ruled_out, model.tied, place) {
            (true, ..) => "ruled out",
            (_, true, _) => "tie",
            (_, _, 0) => "best",
            _ => "worse",
        };
        let effective = model.effective_parameters.map_or(String::new(), |count| fixed(count, 1));
        let mut row = vec![format!("  {}", model.name), verdict.into(), fixed(model.weight, 2), effective];
        row.extend(names.iter().map(|&name| match model.criteria.get(name) {
            None => "-".into(),
            Some(found) if found.difference_se * shots < 0.01 => fixed(found.difference * shots, 0),
            Some(found) => concise(found.difference * shots, found.difference_se * shots),
        }));
        row.extend(with_truth.then(|| with_error(quantum_loss(model))));
        rows.push(row);
    }
    let title = format!(
        "Models by {}, the simpler first among ties, with their effective parameters. Each criterion is\n\
         in nats over all shots, less the first model's, with the standard error of the last digits",
        result.criterion.label(),
    );
    Titled { title, has_header: true, rows, first_number: 2 }
}

fn parameters<F>(model: &ModelResult<F>) -> Option<Titled> {
    let row = |found: &crate::Observable| {
        vec![
            format!("  {}", found.name),
            plus_minus(found.summary.mean, found.summary.sd),
            interval(&found.summary),
        ]
    };
    let mut rows: Vec<_> = model.parameters.iter().take(LISTED).map(row).collect();
    rows.extend((model.parameters.len() > LISTED).then(|| vec!["  ...".into()]));
    let title = format!("Parameters of {}", model.name);
    (!rows.is_empty()).then_some(Titled { title, has_header: false, rows, first_number: usize::MAX })
}
