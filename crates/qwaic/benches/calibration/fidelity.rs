//! The default on Pauli data, beside the Ginibre posterior and bootstrapped maximum likelihood.

use qwaic::{
    Data, Design, Error, FitOptions, Hermitian, Matrix, Result, Scheme, c64, point_estimates, simulate,
};
use rayon::prelude::*;

use crate::table::{covers, header, mean, median, percent, row};
use crate::truths::{NOISES, Regime, Truth};

/// Data sets for each regime and number of shots, at 1 to 5 qubits.
const REPEATS: [usize; 5] = [24, 24, 20, 8, 4];
const BOOTSTRAPS: u64 = 20;
/// The half width of a 95% interval for a mean, and for one whose sd comes from the bootstraps.
const QUANTILES: (f64, f64) = (1.96, 2.09);

struct Trial {
    regime: Regime,
    shots: u64,
    /// Whether the default, Ginibre, linear inversion and the bootstrap hold the true fidelity.
    covered: [bool; 4],
    purity_covered: bool,
    /// The default's width over that of linear inversion.
    width: f64,
    /// D(rho || sigma) of the default and of Ginibre.
    divergences: [f64; 2],
    converged: bool,
    widened: bool,
}

fn hermitian(matrix: &Matrix) -> Hermitian {
    Hermitian::from_lower(matrix.re.len(), |row, column| {
        c64::new(matrix.re[row][column], matrix.im[row][column])
    })
}

fn trial(regime: Regime, shots: u64, seed: u64) -> Result<Trial> {
    let truth: Truth = regime.draw(seed)?;
    let measure = |state: &Hermitian, seed| {
        simulate(state, &truth.dims, Scheme::pauli(&truth.dims, Design::Fixed)?, shots, seed)
    };
    let result = truth.fit(&measure(&truth.state, seed)?, FitOptions::default())?;
    let missing = || Error::Numerical("a figure is missing".into());
    let ginibre = &result.models.iter().find(|model| model.name == "ginibre").ok_or_else(missing)?.figures;
    let (default, posterior) = result.estimate.fidelity.zip(ginibre.fidelity).ok_or_else(missing)?;
    let points = result.point_estimates.as_ref().ok_or_else(missing)?;
    let inverted = points.linear_inversion.as_ref().and_then(|point| point.fidelity).ok_or_else(missing)?;

    let (likeliest, fidelity) = (hermitian(&points.maximum_likelihood.state), truth.fidelity());
    let again = |index: u64| {
        let points = point_estimates(&Data::new(&measure(&likeliest, seed << 8 | index | 1 << 60)?)?, None)?;
        Ok(truth.target.density().dot(&hermitian(&points.maximum_likelihood.state)))
    };
    let refits: Vec<f64> = (0..BOOTSTRAPS).map(again).collect::<Result<_>>()?;
    let centre = mean(refits.iter().copied());
    let spread =
        (refits.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (BOOTSTRAPS - 1) as f64).sqrt();
    Ok(Trial {
        regime,
        shots,
        covered: [
            covers(default.interval, fidelity),
            covers(posterior.interval, fidelity),
            (inverted.value - fidelity).abs() <= QUANTILES.0 * inverted.sd,
            (truth.target.density().dot(&likeliest) - fidelity).abs() <= QUANTILES.1 * spread,
        ],
        purity_covered: covers(result.estimate.purity.interval, truth.state.dot(&truth.state)),
        width: (default.interval[1] - default.interval[0]) / (2.0 * QUANTILES.0 * inverted.sd),
        divergences: [
            truth.divergence(&result.estimate.entries.mean())?,
            truth.divergence(&ginibre.entries.mean())?,
        ],
        converged: result.converged(),
        widened: result.scatter.is_some_and(|scatter| scatter.dispersion > 1.0),
    })
}

fn divergence_ratio(trials: &[&Trial]) -> f64 {
    let [default, ginibre] = [0, 1].map(|k| mean(trials.iter().map(|trial| trial.divergences[k])));
    default / ginibre
}

pub fn run(repeats: &dyn Fn(usize) -> usize) -> Result<()> {
    let cells: Vec<(Regime, u64)> =
        (1..=5).flat_map(Regime::all).flat_map(|regime| [(regime, 100), (regime, 1000)]).collect();
    let jobs: Vec<_> = cells
        .iter()
        .enumerate()
        .flat_map(|(cell, &(regime, shots))| {
            (0..repeats(REPEATS[regime.qubits - 1]))
                .map(move |repeat| (regime, shots, (cell << 16 | repeat) as u64))
        })
        .collect();
    let trials: Vec<Trial> = jobs
        .into_iter()
        .par_bridge()
        .map(|(regime, shots, seed)| trial(regime, shots, seed))
        .collect::<Result<_>>()?;
    let select =
        |keep: &dyn Fn(&Trial) -> bool| trials.iter().filter(|trial| keep(trial)).collect::<Vec<_>>();

    header(&[
        "Data",
        "Sets",
        "Default",
        "`ginibre`",
        "Linear inversion",
        "Bootstrapped ML",
        "Width",
        "Purity",
        "D ratio",
        "Widened",
        "Converged",
    ]);
    let show = |label: &str, keep: &dyn Fn(&Trial) -> bool| {
        let chosen = select(keep);
        let share = |of: &dyn Fn(&Trial) -> bool| percent(chosen.iter().map(|trial| of(trial)));
        let rest = [
            format!("{:.2}", median(chosen.iter().map(|trial| trial.width))),
            share(&|trial| trial.purity_covered),
            format!("{:.2}", divergence_ratio(&chosen)),
            share(&|trial| trial.widened),
            share(&|trial| trial.converged),
        ];
        row(label, chosen.len(), (0..4).map(|k| share(&|trial| trial.covered[k])).chain(rest));
    };
    show("All", &|_| true);
    NOISES.into_iter().for_each(|noise| show(noise, &|trial| trial.regime.noise == noise));
    (1..=5).for_each(|qubits| show(&format!("{qubits} qubit(s)"), &|trial| trial.regime.qubits == qubits));
    [100, 1000].into_iter().for_each(|shots| show(&format!("{shots} shots"), &|trial| trial.shots == shots));
    show("random targets, 2+ qubits", &|trial| trial.regime.target == "random" && trial.regime.qubits > 1);
    for qubits in 2..=5 {
        let regime = Regime { target: "ghz", noise: "white 10%", qubits };
        show(&format!("GHZ, white 10%, 1000 shots, {qubits} qubits"), &|trial| {
            (trial.regime, trial.shots) == (regime, 1000)
        });
    }

    let ratio = |&(regime, shots): &(Regime, u64)| {
        let chosen = select(&|trial| (trial.regime, trial.shots) == (regime, shots));
        (!chosen.is_empty())
            .then(|| (divergence_ratio(&chosen), chosen.len(), format!("{regime:?}, {shots} shots")))
    };
    let mut ratios: Vec<_> = cells.iter().filter_map(ratio).collect();
    ratios.sort_by(|a, b| b.0.total_cmp(&a.0));
    header(&["Regimes of the largest D ratio", "Sets", "D ratio"]);
    ratios.iter().take(10).for_each(|(ratio, count, label)| row(label, *count, [format!("{ratio:.2}")]));
    Ok(())
}
