//! What is known of a real log canonical threshold, as `--json` writes it.
//!
//! Exact numbers are text, such as `5/48`. A function without a zero has the threshold `inf`.

use qwaic_core::statistics::{Method, Summary};
use qwaic_rlct::{Bounds, Derivation, Estimate, Pair};
use serde::{Deserialize, Serialize};

/// The exponents of Vol{F < eps} ~ eps^lambda log(1/eps)^(m - 1) near one point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rlct {
    /// Whether both lambda and m are proved.
    pub exact: bool,
    /// Lambda, if it is proved.
    pub lambda: Option<String>,
    /// m, if it is proved.
    pub multiplicity: Option<usize>,
    /// A proved lower bound on lambda.
    pub lower: String,
    /// A proved upper bound on lambda.
    pub upper: String,
    /// The least and the most that m can be, if lambda is proved and finite.
    pub multiplicity_range: Option<[usize; 2]>,
    /// Lambda from the scaling of volumes. It is no proof.
    pub estimate: Option<Summary>,
    /// A published value, which is not proved here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quoted: Option<QuotedRlct>,
    /// The rules that prove the bounds, if they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivation: Option<Vec<RlctStep>>,
    /// What the result means, and why anything is missing.
    pub notes: Vec<String>,
}

/// A threshold from the literature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QuotedRlct {
    /// Lambda.
    pub lambda: String,
    /// m.
    pub multiplicity: usize,
    /// Where it was published.
    pub source: String,
}

/// One rule, applied to one ideal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RlctStep {
    /// How this ideal comes from that of the step above.
    pub changes: Vec<String>,
    /// Its generators.
    pub generators: Vec<String>,
    /// The name of the rule.
    pub rule: String,
    /// What the rule says.
    pub reason: String,
    /// The lower bound that it proves, on the scale of the final lambda.
    pub lower: String,
    /// The upper bound.
    pub upper: String,
    /// The multiplicity, if the step proves it.
    pub multiplicity: Option<usize>,
    /// The charts that it ends in.
    pub charts: Vec<RlctChart>,
    /// The steps that it rests on.
    pub steps: Vec<RlctStep>,
}

/// Coordinates u in which the function is u^k, or u^2k for a sum of squares, and the measure |u^h| du.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RlctChart {
    /// The old coordinates in the new ones, which keep their names.
    pub map: Vec<String>,
    /// The coordinates u.
    pub variables: Vec<String>,
    /// k for each of them.
    pub k: Vec<String>,
    /// h for each of them. A weight in the measure can make it a fraction.
    pub h: Vec<String>,
}

pub(super) fn threshold_text(pair: &Pair) -> String {
    pair.threshold().map_or("inf".into(), ToString::to_string)
}

fn multiplicity_range(bounds: &Bounds) -> Option<[usize; 2]> {
    match (&bounds.lower, &bounds.upper) {
        (Pair::Finite(lower, most), Pair::Finite(upper, least)) if lower == upper => Some([*least, *most]),
        _ => None,
    }
}

fn multiplicity(bounds: &Bounds) -> Option<usize> {
    multiplicity_range(bounds).filter(|_| bounds.is_exact()).map(|range| range[0])
}

impl Rlct {
    pub(super) fn new(bounds: &Bounds) -> Self {
        let (lower, upper) = (threshold_text(&bounds.lower), threshold_text(&bounds.upper));
        Self {
            exact: bounds.is_exact(),
            lambda: (lower == upper).then(|| lower.clone()),
            multiplicity: multiplicity(bounds),
            lower,
            upper,
            multiplicity_range: multiplicity_range(bounds),
            estimate: None,
            quoted: None,
            derivation: None,
            notes: Vec::new(),
        }
    }
}

pub(super) fn summary(Estimate { mean, sd, mcse }: Estimate) -> Summary {
    Summary {
        mean,
        sd,
        interval: [(mean - 2.0 * sd).max(0.0), mean + 2.0 * sd],
        mcse,
        method: Method::Volume,
    }
}

impl From<Derivation> for RlctStep {
    fn from(step: Derivation) -> Self {
        let chart = |chart: qwaic_rlct::Chart| RlctChart {
            map: chart.map,
            variables: chart.axes.iter().map(|axis| axis.0.clone()).collect(),
            k: chart.axes.iter().map(|axis| axis.1.to_string()).collect(),
            h: chart.axes.iter().map(|axis| axis.2.to_string()).collect(),
        };
        Self {
            changes: step.changes,
            generators: step.generators,
            rule: step.rule.into(),
            reason: step.reason,
            lower: threshold_text(&step.bounds.lower),
            upper: threshold_text(&step.bounds.upper),
            multiplicity: multiplicity(&step.bounds),
            charts: step.charts.into_iter().map(chart).collect(),
            steps: step.steps.into_iter().map(Self::from).collect(),
        }
    }
}
