//! Whole models against finite differences, closed forms and quadrature.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qwaic_core::experiment::{Counts, LocalCounts};
use qwaic_core::measurement::Measurement;
use qwaic_core::model::{Family, Model};
use qwaic_core::posterior::{Monitor, Sampling, Silent, sample};
use qwaic_core::random::{Purpose, Rng, stream};
use qwaic_core::state::{Hermitian, random_state};
use qwaic_core::theory::{Density, StateMap};

use crate::{ClassicalModel, Formula, QuantumModel};

fn quantum(state: &str, parameters: &str) -> QuantumModel {
    match Formula::parse("m", &format!("state = \"{state}\"\n[parameters]\n{parameters}")).unwrap() {
        Formula::Quantum(model) => model,
        Formula::Classical(_) => unreachable!(),
    }
}

fn classical(text: &str) -> ClassicalModel {
    match Formula::parse("m", text).unwrap() {
        Formula::Classical(model) => model,
        Formula::Quantum(_) => unreachable!(),
    }
}

fn rng(seed: u64) -> Rng {
    stream(seed, Purpose::Simulation, 0)
}

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * (1.0 + b.abs()));
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

fn differences(at: &[f64], mut function: impl FnMut(&[f64]) -> f64) -> Vec<f64> {
    let mut moved = |index: usize, step: f64| {
        let mut point = at.to_vec();
        point[index] += step;
        function(&point)
    };
    (0..at.len()).map(|index| (moved(index, 1e-6) - moved(index, -1e-6)) / 2e-6).collect()
}

const ROTATION: &str = "exp(-i*(a[0]*pauli('XY') + a[1]*pauli('ZI') + a[2]*pauli('IX')))";

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn gradients_of_states_match_finite_differences_and_allocate_nothing(seed: u64) {
        let parameters = "s = 'gamma(3, 2)'\na = 'normal(s, s/2)[3]'\np = 'uniform(0, 1/(1 + s))'";
        for state in [
            &format!("proj({ROTATION} * ket('0R')) + p * eye(4)"),
            "exp(a[0]*X + a[1]*Y + a[2]*Z + p*I)",
            "proj(unit(ket(a[0], exp(i*a[1]), p^s))) + diag(1, 2, s^-2)",
        ] {
            let (mut model, rng) = (quantum(state, parameters), &mut rng(seed));
            let (at, dim) = (model.prior.draw(rng).unwrap(), model.state.dim());
            let (slope, mut state) = (random_state(dim, dim, rng), Hermitian::zeros(dim));
            let (mut spent, mut gradient) = (slope.clone(), vec![0.0; at.len()]);
            let mut total = |at: &[f64], gradient: &mut [f64]| {
                Model::state(&mut model, at, &mut state);
                model.pull_back(at, &mut spent, gradient) + state.dot(&slope)
            };
            let expected = differences(&at, |at| total(at, &mut gradient));
            let allocations = allocation_counter::measure(|| { total(&at, &mut gradient); });
            prop_assert_eq!(allocations.count_total, 0);
            assert_close(&gradient, &expected, 1e-6);

            let along = |index: usize| {
                model.state.tangent(index, &mut state);
                state.dot(&slope)
            };
            let forward: Vec<f64> = (0..at.len()).map(along).collect();
            assert_close(&forward, model.state.pull_back(&slope), 1e-10);
        }
    }

    #[test]
    fn blocks_of_rows_match_single_rows_and_finite_differences(seed: u64, rows in 1..80usize) {
        for text in [
            include_str!("../../../examples/models/normal-mixture.toml"),
            include_str!("../../../examples/models/sine-network.toml"),
            include_str!("../../../examples/models/reduced-rank.toml"),
            "data = ['x', 'y']\ndensity = 'cauchy(y, logistic(a*x) + tanh(a + x), sqrt(abs(a*x) + 1))'\n\
             parameters.a = 'normal(0, 1)'\ncovariates.x = 'normal(0, 1)'",
            "data = ['k', 'n']\ndensity = 'binomial(k, n, p) * poisson(n, 5/p)'\nparameters.p = 'beta(4, 4)'",
        ] {
            let (mut model, rng) = (classical(text), &mut rng(seed));
            let coordinates = model.prior.draw(rng).unwrap();
            let at = model.prior.set(&coordinates).to_vec();
            let data = model.simulate(&at, rows, rng).unwrap();
            let weights: Vec<f64> = (0..rows).map(|row| ((row + 1) % 3) as f64).collect();
            let mut likelihood = model.likelihood(&data, Some(&weights)).unwrap();
            let (mut logs, mut gradient) = (vec![0.0; rows], vec![0.0; at.len()]);
            let mut singly = |at: &[f64]| data.iter().map(|row| model.log_density(at, row).0).collect::<Vec<_>>();
            likelihood.pointwise(&at, &mut logs);
            assert_close(&logs, &singly(&at), 1e-12);
            let mut total = |at: &[f64]| singly(at).iter().zip(&weights).map(|(log, w)| log * w).sum::<f64>();
            assert_close(&[likelihood.evaluate(&at, &mut gradient)], &[total(&at)], 1e-12);
            assert_close(&gradient, &differences(&at, total), 1e-5);
        }
    }
}

#[test]
fn exponentials_match_an_eigendecomposition() {
    for hamiltonian in [
        "t*X - 2*Y + Z + t*I",
        "t*pauli('XY') + pauli('ZI') - 3*pauli('IX')",
        "pauli('XY') + pauli('ZI') + pauli('IX')",
    ] {
        let at = |state: String| quantum(&state, "t = 'uniform(0, 1)'").state_at(&[0.7]).unwrap();
        let mut matrix = at(format!("{hamiltonian} + 9 * ({hamiltonian})^0"));
        // The shift by 9 drops out of the normalised exponential, but the trace must be put back.
        matrix.scale(if matrix.dim() == 2 { 2.0 * 9.7 } else { 4.0 * 9.0 });
        let mut expected = matrix.eigen().unwrap().map(f64::exp);
        expected.normalize();
        assert_close(at(format!("exp({hamiltonian})")).packed(), expected.packed(), 1e-12);
    }
}

#[test]
fn each_law_is_one_distribution_as_a_prior_a_density_and_a_generator() {
    for law in [
        "uniform(-1, 3)",
        "loguniform(0.1, 5)",
        "beta(2, 3.5)",
        "normal(1, 2)",
        "cauchy(1, 2)",
        "student_t(1, 2, 5)",
        "laplace(1, 2)",
        "halfnormal(2)",
        "halfcauchy(2)",
        "lognormal(1, 0.5)",
        "exponential(3)",
        "gamma(2.5, 3)",
    ] {
        let density = law.replacen('(', "(x, ", 1);
        let mut model = classical(&format!("data = ['x']\ndensity = '{density}'\nparameters.t = '{law}'"));
        for u in [-1.3, 0.4] {
            let stretch = differences(&[u], |u| model.prior.set(u)[0])[0];
            let value = model.prior.set(&[u]).to_vec();
            let log_prior = model.prior.pull_back(&[0.0], &mut [0.0]);
            assert_close(&[log_prior], &[model.log_density(&value, &value).0 + stretch.ln()], 1e-7);
            assert_close(&model.prior.coordinates(&value).unwrap(), &[u], 1e-10);
        }
        // The midpoint rule in w, with u = 0.5 + sinh w to reach the long tails.
        let mut mass = |side: f64| {
            let term = |k: u32| {
                let w = side * (f64::from(k) + 0.5) * 2e-3;
                model.prior.set(&[0.5 + w.sinh()]);
                model.prior.pull_back(&[0.0], &mut [0.0]).exp() * w.cosh() * 2e-3
            };
            (0..10_000).map(term).sum::<f64>()
        };
        let (below, above, rng) = (mass(-1.0), mass(1.0), &mut rng(0));
        assert_close(&[below + above], &[1.0], 1e-5);
        let share = (0..10_000).filter(|_| model.prior.draw(rng).unwrap()[0] < 0.5).count() as f64 / 1e4;
        assert!((share - below).abs() < 4.0 * (below * above / 1e4).sqrt(), "{law}: {share} and {below}");
    }
}

#[test]
fn densities_do_not_underflow() {
    let mut mixture = classical(include_str!("../../../examples/models/normal-mixture.toml"));
    let expected = 0.25f64.ln() - 0.5 * 98.0 * 98.0 - 0.5 * std::f64::consts::TAU.ln();
    assert_close(&[mixture.log_density(&[0.25, 2.0], &[100.0]).0], &[expected], 1e-14);
    let mut counts = classical("data = ['k']\ndensity = 'binomial(k, 5000, 0.5) * poisson(k, 2000)'");
    assert_close(&[counts.log_density(&[], &[0.0]).0], &[5000.0 * 0.5f64.ln() - 2000.0], 1e-12);
    assert_eq!(counts.log_density(&[], &[0.5]).0, f64::NEG_INFINITY);
}

#[test]
fn a_mixture_is_drawn_by_its_weights() {
    let mut mixture = classical(include_str!("../../../examples/models/normal-mixture.toml"));
    let rows = mixture.simulate(&[0.25, 20.0], 10_000, &mut rng(0)).unwrap();
    let share = rows.iter().filter(|row| row[0] > 10.0).count() as f64 / 1e4;
    assert!((share - 0.25).abs() < 4.0 * (0.25 * 0.75 / 1e4f64).sqrt());
}

#[test]
fn the_rank_is_that_of_the_draws() {
    let rank = |state: &str| quantum(state, "t = 'normal(0, 1)'").rank();
    assert_eq!([rank("proj(ket(1, t, i))"), rank("kron(I, proj(ket(1, t)))")], [1, 2]);
}

#[test]
fn a_sampled_coin_has_its_beta_posterior() {
    let mut counts = LocalCounts::pauli(1).unwrap();
    counts.add(&[2], &[0], 7.0).unwrap();
    counts.add(&[2], &[1], 2.0).unwrap();
    let measurement = Measurement::new(&Counts::Local(counts).into()).unwrap();
    // A uniform angle gives its squared cosine the law beta(1/2, 1/2).
    let coin = quantum("diag(cos(t)^2, sin(t)^2)", "t = 'uniform(0, pi/2)'");
    let (pilot, sampling) =
        (Hermitian::maximally_mixed(2), Sampling { draws: Some(2000), ..Sampling::default() });
    let posterior = sample(&coin, &measurement, &pilot, sampling, &Monitor::default(), &Silent).unwrap();
    let heads = posterior.survey.sample.map(|state| Ok(state.entry(0, 0).re)).unwrap();
    assert!((heads.mean() - 0.75).abs() < 4.0 * heads.mcse(), "{}", heads.mean());
}
