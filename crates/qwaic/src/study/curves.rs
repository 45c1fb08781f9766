//! Means over the repeats, and the coefficients that follow from them.

use std::collections::{BTreeMap, BTreeSet};

use qwaic_core::{Result, invalid};
use serde::{Deserialize, Serialize};

use super::{FORMAT, Figures, Plan, Repeat};

/// A smaller share of converged fits draws a warning.
const ENOUGH_CONVERGED: f64 = 0.9;

/// What a study found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StudyResult {
    /// [`FORMAT`].
    pub format: u32,
    /// The version of qwaic.
    pub version: String,
    /// What was run.
    pub plan: Plan,
    /// One for each model and beta.
    pub curves: Vec<Curve>,
    /// Reasons to distrust a figure.
    pub warnings: Vec<String>,
    /// Why figures are undefined.
    pub notes: Vec<String>,
}

/// One model at one beta.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curve {
    /// The model's name.
    pub model: String,
    /// The inverse temperature.
    pub beta: f64,
    /// One for each size.
    pub points: Vec<CurvePoint>,
    /// `lambda`, `lambda_slope`, `lambda_wbic`, `nu`, `nu_q`, `chi_q` and `r_cq`.
    pub fitted: BTreeMap<String, Option<Mean>>,
}

/// The figures at one size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// All shots, or rows.
    pub n: f64,
    /// Each figure that some repeat gave. It has no mean unless all did.
    #[serde(flatten)]
    pub figures: BTreeMap<String, Option<Mean>>,
}

impl CurvePoint {
    /// One figure, if it is defined.
    pub fn get(&self, name: &str) -> Option<Mean> {
        *self.figures.get(name)?
    }
}

/// A mean over the repeats.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mean {
    /// The mean.
    pub mean: f64,
    /// Its standard error.
    pub se: f64,
}

impl Mean {
    fn of(values: impl Iterator<Item = Option<f64>>) -> Option<Self> {
        let values: Vec<f64> = values.collect::<Option<_>>()?;
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let se =
            (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt();
        se.is_finite().then_some(Self { mean, se })
    }
}

/// One curve's fits: for each repeat, each size's.
struct Fits<'a>(Vec<Vec<&'a Figures>>);

impl Fits<'_> {
    /// For each repeat, n times a figure, averaged over the larger half of the sizes.
    fn scaled(&self, figure: impl Fn(&Figures) -> Option<f64>) -> Vec<Option<f64>> {
        let of_repeat = |sizes: &Vec<&Figures>| {
            let larger = &sizes[sizes.len() / 2..];
            larger
                .iter()
                .map(|figures| Some(figures.get("n")? * figure(figures)? / larger.len() as f64))
                .sum()
        };
        self.0.iter().map(of_repeat).collect()
    }

    /// The slope of the free energy's excess in ln n.
    fn slope(&self) -> Option<Mean> {
        let of_repeat = |sizes: &Vec<&Figures>| {
            let logs: Vec<f64> =
                sizes.iter().map(|figures| Some(figures.get("n")?.ln())).collect::<Option<_>>()?;
            let centre = logs.iter().sum::<f64>() / logs.len() as f64;
            let spread: f64 = logs.iter().map(|log| (log - centre).powi(2)).sum();
            sizes
                .iter()
                .zip(&logs)
                .map(|(figures, log)| Some(figures.get("free_energy_excess")? * (log - centre) / spread))
                .sum()
        };
        Mean::of(self.0.iter().map(of_repeat))
    }

    fn fitted(&self, beta: f64, realizable: bool) -> BTreeMap<String, Option<Mean>> {
        let named =
            |name: &'static str, factor: f64| self.scaled(move |figures| Some(factor * figures.get(name)?));
        let mean = |values: Vec<Option<f64>>| Mean::of(values.into_iter());
        // From E[G] + E[T] = 2 S + 2 (lambda - nu) / (beta n), where the two errors' noise nearly cancels.
        let lambda = self.scaled(|figures| {
            Some(
                (beta * (figures.get("bayes_error")? + figures.get("bayes_training_error")?)
                    + figures.get("waic_penalty")?)
                    / 2.0,
            )
        });
        let ratio = || {
            let (quantum, classical) = (named("quantum_gibbs_error", 1.0), named("gibbs_error", 1.0));
            let (above, below) = (mean(quantum.clone())?.mean, mean(classical.clone())?.mean);
            let residual =
                |(a, b): (Option<f64>, Option<f64>)| Some((above + a? - above / below * b?) / below);
            Mean::of(quantum.into_iter().zip(classical).map(residual))
        };
        let fitted = [
            ("lambda", mean(lambda).filter(|_| realizable)),
            ("lambda_slope", self.slope().filter(|_| realizable)),
            (
                "lambda_wbic",
                mean(self.scaled(|figures| Some(figures.get("wbic_lambda")? / figures.get("n")?))),
            ),
            ("nu", mean(named("waic_penalty", 0.5))),
            ("nu_q", mean(named("quantum_variance", 0.5))),
            ("chi_q", mean(named("qwaic_penalty", 0.5))),
            ("r_cq", ratio().filter(|_| realizable)),
        ];
        fitted.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    fn point(&self, size: usize) -> CurvePoint {
        let names: BTreeSet<&String> = self.0.iter().flat_map(|sizes| sizes[size].keys()).collect();
        let mean = |name: &String| {
            (name.clone(), Mean::of(self.0.iter().map(|sizes| sizes[size].get(name).copied())))
        };
        let mut figures: BTreeMap<_, _> = names.into_iter().map(mean).collect();
        CurvePoint { n: figures.remove("n").flatten().map_or(0.0, |n| n.mean.round()), figures }
    }
}

impl StudyResult {
    pub(super) fn new(
        plan: &Plan,
        names: &[String],
        has_states: bool,
        mut repeats: Vec<Repeat>,
    ) -> Result<Self> {
        let width = names.len() * plan.beta.len();
        repeats.retain(|repeat| repeat.index < plan.repeats && repeat.fits.len() == width * plan.sizes.len());
        repeats.sort_by_key(|repeat| repeat.index);
        repeats.dedup_by_key(|repeat| repeat.index);
        if repeats.len() < plan.repeats {
            return Err(invalid!(
                "only {} of the {} repeats are whole; run the study to its end",
                repeats.len(),
                plan.repeats
            ));
        }
        let version = env!("CARGO_PKG_VERSION").into();
        let mut result = Self {
            format: FORMAT,
            version,
            plan: plan.clone(),
            curves: Vec::new(),
            warnings: Vec::new(),
            notes: Vec::new(),
        };
        for (place, (model, &beta)) in
            names.iter().flat_map(|name| plan.beta.iter().map(move |beta| (name, beta))).enumerate()
        {
            let fits = Fits(
                repeats.iter().map(|repeat| repeat.fits[place..].iter().step_by(width).collect()).collect(),
            );
            // A model that holds the truth fits every data set at least as well as the truth does.
            let realizable =
                Mean::of(fits.scaled(|figures| figures.get("ml_training_error").copied()).into_iter())
                    .is_none_or(|error| error.mean < 1e-3 + 2.0 * error.se);
            let points = (0..plan.sizes.len()).map(|size| fits.point(size)).collect();
            let curve = Curve { model: model.clone(), beta, points, fitted: fits.fitted(beta, realizable) };
            result.remark(&curve, realizable, has_states);
            result.curves.push(curve);
        }
        Ok(result)
    }

    fn remark(&mut self, curve: &Curve, realizable: bool, has_states: bool) {
        let label = self.label(curve);
        let least = curve
            .points
            .iter()
            .filter_map(|point| point.get("converged"))
            .map(|share| share.mean)
            .fold(1.0, f64::min);
        if least < ENOUGH_CONVERGED {
            self.warnings.push(format!(
                "{label}: at one size only {:.0}% of the fits converged; raise draws.",
                100.0 * least
            ));
        }
        let mut note = |text: &str| self.notes.push(format!("{label}: {text}"));
        if !realizable {
            note(
                "it does not hold the truth, so lambda, its slope and r_cq, which are measured from the truth's entropy, are undefined.",
            );
        }
        let partial: BTreeSet<&str> = curve
            .points
            .iter()
            .flat_map(|point| &point.figures)
            .filter(|figure| figure.1.is_none())
            .map(|figure| figure.0.as_str())
            .collect();
        if !partial.is_empty() {
            note(&format!(
                "{} had no finite value in some repeats, and so no mean.",
                Vec::from_iter(partial).join(", ")
            ));
        }
        let lacks = |point: &CurvePoint| !point.figures.contains_key("ml_error");
        if curve.points.iter().any(lacks) {
            note("a point estimate forbids data that the truth allows, so its error is infinite.");
        }
        if curve.fitted["lambda_wbic"].is_none() {
            note("there is no free energy; a built-in family needs free_energy = true.");
        } else if curve.points.len() < 2 {
            note("a slope needs two sizes.");
        }
        if has_states && curve.fitted["chi_q"].is_none() {
            note("nu_q, chi_q and r_cq need states of full rank and a complete measurement.");
        }
    }

    /// A curve's model, and its beta if the study has any but 1.
    pub fn label(&self, curve: &Curve) -> String {
        if self.plan.beta == [1.0] {
            curve.model.clone()
        } else {
            format!("{}, beta {}", curve.model, curve.beta)
        }
    }
}
