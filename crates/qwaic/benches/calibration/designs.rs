//! The default on other designs, and on a state that drifts from one basis to the next.

use qwaic::{
    Confusion, Counts, Design, Error, Experiment, FitOptions, Hermitian, LocalCounts, Noise, Readout, Result,
    Scheme, simulate,
};
use qwaic_core::experiment::digits;
use qwaic_core::measurement::simulate_local;
use qwaic_core::random::{Rng, normal};
use rand::RngExt;
use rayon::prelude::*;

use crate::table::{covers, header, mean, median, percent, row};
use crate::truths::{Regime, Truth};

const CALIBRATION_SHOTS: usize = 500;

/// Every Pauli basis, each with its own state and shots.
fn by_basis(
    truth: &mut Truth,
    mut plan: impl FnMut(&Hermitian, &mut Rng) -> Result<(Hermitian, u64)>,
) -> Result<Experiment> {
    let mut counts = LocalCounts::pauli(truth.dims.len())?;
    for index in 0..3u64.pow(truth.dims.len() as u32) {
        let setting = digits(index, &vec![3; truth.dims.len()]);
        let sites = counts.sites().iter().zip(&setting).map(|(bases, &k)| vec![bases[k].clone()]).collect();
        let (state, shots) = plan(&truth.state, &mut truth.rng)?;
        for (_, outcome, count) in
            simulate_local(&state, sites, None, shots, Design::Fixed, &mut truth.rng)?.cells()
        {
            counts.add(&setting, &outcome, count)?;
        }
    }
    Ok(Experiment { design: Some(Design::Fixed), ..Counts::Local(counts).into() })
}

/// Flips of 1% to 6%, which the fit knows only from a short calibration.
fn misread(truth: &mut Truth) -> Result<Experiment> {
    let (mut real, mut calibrated, rng) = (Vec::new(), Vec::new(), &mut truth.rng);
    for _ in &truth.dims {
        let [up, down] = [(); 2].map(|()| rng.random_range(0.01..0.06));
        real.push(Confusion::known(vec![vec![1.0 - up, up], vec![down, 1.0 - down]])?);
        let [up, down] =
            [up, down].map(|rate| (0..CALIBRATION_SHOTS).filter(|_| rng.random_bool(rate)).count() as f64);
        let all = CALIBRATION_SHOTS as f64;
        calibrated.push(Confusion::calibrated(vec![vec![all - up, up], vec![down, all - down]])?);
    }
    let sites = LocalCounts::pauli(truth.dims.len())?.sites().to_vec();
    let counts = simulate_local(&truth.state, sites, Some(&Readout(real)), 1000, Design::Fixed, rng)?;
    Ok(Experiment { readout: Some(Readout(calibrated)), ..Counts::Local(counts).into() })
}

fn scheme(truth: &Truth, scheme: Result<Scheme>, shots: u64) -> Result<Experiment> {
    simulate(&truth.state, &truth.dims, scheme?, shots, truth.seed)
}

struct Trial {
    error: f64,
    sd: f64,
    covered: bool,
    purity_covered: bool,
    dispersion: f64,
    converged: bool,
}

/// `make` may replace the truth's state by what the data were drawn from on average.
fn trials(
    qubits: usize,
    repeats: usize,
    make: &(dyn Fn(&mut Truth) -> Result<Experiment> + Sync),
) -> Result<Vec<Trial>> {
    let regimes: Vec<Regime> = Regime::all(qubits).collect();
    let trial = |index: usize| {
        let mut truth = regimes[index % regimes.len()].draw((qubits << 32 | index) as u64)?;
        let experiment = make(&mut truth)?;
        let result = truth.fit(&experiment, FitOptions::default())?;
        let fidelity =
            result.estimate.fidelity.ok_or_else(|| Error::Numerical("there is no fidelity".into()))?;
        Ok(Trial {
            error: fidelity.mean - truth.fidelity(),
            sd: fidelity.sd,
            covered: covers(fidelity.interval, truth.fidelity()),
            purity_covered: covers(result.estimate.purity.interval, truth.state.dot(&truth.state)),
            dispersion: result.scatter.map_or(1.0, |scatter| scatter.dispersion),
            converged: result.converged(),
        })
    };
    (0..repeats * regimes.len()).into_par_iter().map(trial).collect()
}

fn show(label: &str, trials: &[Trial]) {
    let share = |of: fn(&Trial) -> bool| percent(trials.iter().map(of));
    let root_mean_square = |of: fn(&Trial) -> f64| mean(trials.iter().map(|trial| of(trial).powi(2))).sqrt();
    let cells = [
        share(|trial| trial.covered),
        share(|trial| trial.purity_covered),
        format!("{:.2}", root_mean_square(|trial| trial.sd) / root_mean_square(|trial| trial.error)),
        format!("{:.1}", median(trials.iter().map(|trial| trial.dispersion))),
        share(|trial| trial.converged),
    ];
    row(label, trials.len(), cells);
}

const COLUMNS: [&str; 7] = ["Data", "Sets", "Fidelity", "Purity", "sd / error", "Dispersion", "Converged"];

pub fn run_designs(repeats: &dyn Fn(usize) -> usize) -> Result<()> {
    type Make = fn(&mut Truth) -> Result<Experiment>;
    let designs: [(&str, &[usize], Make); 6] = [
        ("30 to 3,000 shots a basis", &[2, 3], |truth| {
            by_basis(truth, |state, rng| Ok((state.clone(), (30.0 * 100f64.powf(rng.random())) as u64)))
        }),
        ("SIC, 10,000 shots", &[1, 2, 3], |truth| scheme(truth, Scheme::sic(&truth.dims), 10_000)),
        ("36 projectors, 10,000 counts", &[2], |truth| {
            scheme(truth, Scheme::projectors(&truth.dims, "HVDARL"), 10_000)
        }),
        ("Calibrated readout", &[1, 2, 3], misread),
        ("Random Pauli, 2,000 shots", &[2, 3], |truth| {
            scheme(truth, Scheme::pauli(&truth.dims, Design::Random), 2000)
        }),
        ("Random Clifford, 1,000 shots", &[2], |truth| scheme(truth, Ok(Scheme::Clifford), 1000)),
    ];
    header(&COLUMNS);
    for (label, sizes, make) in designs {
        let each = |&qubits: &usize| trials(qubits, repeats(18 / sizes.len()), &make);
        let found: Vec<Vec<Trial>> = sizes.iter().map(each).collect::<Result<_>>()?;
        show(&format!("{label}, qubits {sizes:?}"), &found.into_iter().flatten().collect::<Vec<_>>());
    }
    Ok(())
}

pub fn run_drift(repeats: &dyn Fn(usize) -> usize) -> Result<()> {
    header(&COLUMNS);
    for (qubits, angle) in [(2, 0.06), (2, 0.12), (3, 0.07), (3, 0.15), (4, 0.08), (4, 0.17)] {
        let drifting = |truth: &mut Truth| {
            let (dims, mut seen) = (truth.dims.clone(), Vec::new());
            let experiment = by_basis(truth, |state, rng| {
                let [x, y, z] = [(); 3].map(|()| angle * normal(rng));
                let turned = format!("rx={x},ry={y},rz={z}").parse::<Noise>()?.apply(state, &dims)?;
                seen.push(turned.clone());
                Ok((turned, 3000))
            });
            truth.state = Hermitian::mean(&seen);
            experiment
        };
        show(
            &format!("{qubits} qubits, angles of sd {angle}"),
            &trials(qubits, repeats(if qubits < 4 { 6 } else { 3 }), &drifting)?,
        );
    }
    Ok(())
}
