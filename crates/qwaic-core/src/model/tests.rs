//! Every family's gradient, the normalisation of its prior, and its states against dense algebra.

use faer::{Mat, c64};
use proptest::prelude::*;

use super::{Model, family};
use crate::random::{Purpose, normal, stream};
use crate::state::{Hermitian, Noise, PauliString, TargetState, parse_state};
use crate::testing::{assert_close, cases, random_hermitian, random_state};

const FAMILIES: [&str; 14] = [
    "ginibre:rank=2",
    "heavy-tailed",
    "bures",
    "low-rank",
    "low-rank:rank=2",
    "product",
    "mixture:k=3",
    "noisy-target",
    "noisy-target:rates=each",
    "boltzmann",
    "boltzmann:hidden=1",
    "neural",
    "neural:hidden=3,ancillas=1",
    "circuit",
];

fn target(qubits: usize) -> TargetState {
    let rng = &mut stream(3, Purpose::Simulation, 0);
    TargetState::from_ket(&Vec::from_iter((0..1 << qubits).map(|_| crate::random::complex_normal(rng))))
        .unwrap()
}

fn model(name: &str, pilot: &Hermitian, shots: f64) -> Box<dyn Model> {
    let qubits = pilot.dim().ilog2() as usize;
    family(name, &vec![2; qubits], Some(&target(qubits))).unwrap().model(pilot, shots).unwrap()
}

fn state_at(model: &mut dyn Model, parameters: &[f64], dim: usize) -> Hermitian {
    let mut state = Hermitian::zeros(dim);
    model.state(parameters, &mut state);
    state
}

proptest! {
    #![proptest_config(cases(12))]

    /// The shots take the heavy-tailed prior through both of its coordinates.
    #[test]
    fn every_gradient_matches_finite_differences(seed: u64, qubits in 1..4usize, shots in prop::sample::select(vec![30.0, 3e3, 1e9])) {
        let (dim, rng) = (1 << qubits, &mut stream(seed, Purpose::Simulation, 0));
        for name in FAMILIES {
            let mut model = model(name, &random_state(dim, dim + 2, seed), shots);
            let mut at = model.draw(rng).unwrap_or_else(|| model.start());
            let scales = model.scales(&at);
            at.iter_mut().zip(&scales).for_each(|(value, scale)| *value += 0.3 * scale * normal(rng));
            let mut slope = random_hermitian(dim, seed);
            slope.scale(shots.sqrt() / state_at(model.as_mut(), &at, dim).trace());
            let mut evaluate = |at: &[f64]| {
                let (state, mut gradient) = (state_at(model.as_mut(), at, dim), at.to_vec());
                (slope.dot(&state) + model.pull_back(at, &mut slope.clone(), &mut gradient), gradient)
            };
            let gradient = evaluate(&at).1;
            for k in 0..at.len() {
                let mut moved = |steps: f64| {
                    let mut point = at.clone();
                    point[k] += steps * 1e-3 * scales[k];
                    evaluate(&point).0
                };
                let difference = (8.0 * (moved(1.0) - moved(-1.0)) - moved(2.0) + moved(-2.0)) / 12e-3;
                let found = gradient[k] * scales[k];
                // A prior that pins a norm by the shots is itself a difference of numbers of their size.
                let allowed = 1e-6 * (1.0 + difference.abs()) + 1e-12 * shots;
                prop_assert!((found - difference).abs() < allowed, "{name}, entry {k}: {found}, not {difference}");
            }
        }
    }
}

/// A sampler tries wild points, and then comes back.
#[test]
fn an_overflow_leaves_no_trace_in_a_model() {
    for (name, dim) in FAMILIES.map(|name| (name, 4)).into_iter().chain([
        ("heavy-tailed", 64),
        ("ginibre", 32),
        ("low-rank", 32),
    ]) {
        let mut pilot = random_state(dim, 1, 1);
        pilot.add_identity(0.01 / dim as f64);
        let mut model = model(name, &pilot, 1e4);
        let at = model.draw(&mut stream(1, Purpose::Simulation, 0)).unwrap_or_else(|| model.start());
        let mut evaluate = |at: &[f64]| {
            let (state, mut gradient) = (state_at(model.as_mut(), at, dim), at.to_vec());
            (model.pull_back(at, &mut random_hermitian(dim, 1), &mut gradient), state, gradient)
        };
        let [before, _, after] = [&at, &vec![1e200; at.len()], &at].map(|point| evaluate(point));
        assert!(before == after, "{name} on {dim}");
    }
}

/// Large states take reflections, panels and a rough model, which small ones never reach.
#[test]
fn a_large_heavy_tailed_gradient_matches_finite_differences() {
    let (dim, rng) = (64, &mut stream(1, Purpose::Simulation, 0));
    let mut pilot = random_state(dim, 1, 1);
    pilot.add_identity(0.002);
    pilot.normalize();
    let mut model = model("heavy-tailed", &pilot, 1e5);
    let scales = model.scales(&model.start());
    let mut noise = || -> Vec<f64> { scales.iter().map(|scale| scale * normal(rng)).collect() };
    let at: Vec<f64> = model.start().iter().zip(noise()).map(|(start, step)| start + step).collect();
    let mut slope = random_hermitian(dim, 2);
    slope.scale(300.0 / state_at(model.as_mut(), &at, dim).trace());
    for rough in [true, false, true] {
        assert!(model.roughen(rough));
        let direction = noise();
        let mut evaluate = |step: f64| {
            let point: Vec<f64> = at.iter().zip(&direction).map(|(at, along)| at + step * along).collect();
            let (state, mut gradient) = (state_at(model.as_mut(), &point, dim), at.clone());
            let alone = model.log_prior(&point, &mut slope.clone(), &mut gradient);
            let prior = model.pull_back(&point, &mut slope.clone(), &mut gradient);
            assert_eq!(alone, prior);
            (slope.dot(&state) + prior, crate::simd::dot(&gradient, &direction))
        };
        assert_close(&[evaluate(0.0).1], &[(evaluate(1e-5).0 - evaluate(-1e-5).0) / 2e-5], 1e-6);
    }
}

/// By importance sampling from logistic laws, refitted to the weighted draws of the round before.
#[test]
fn every_prior_integrates_to_one() {
    let names = ["heavy-tailed", "bures", "low-rank", "product", "mixture:k=1", "noisy-target", "boltzmann"];
    for (name, dim) in names.map(|name| (name, 2)).into_iter().chain([("bures", 3), ("heavy-tailed", 3)]) {
        let pilot = random_state(dim, dim, 1);
        let model = family(name, &[dim], Some(&target(1))).unwrap().model(&pilot, 0.0).unwrap();
        let (mean, error) = integrate(model, dim);
        assert!(
            error < 0.02 && (mean - 1.0).abs() < 4.0 * error,
            "{name} on {dim}: {mean} with error {error}"
        );
    }
}

fn integrate(mut model: Box<dyn Model>, dim: usize) -> (f64, f64) {
    let rng = &mut stream(1, Purpose::Simulation, 0);
    let mut laws: Vec<(f64, f64)> =
        model.start().into_iter().map(|centre| (centre.clamp(-1.0, 1.0), 0.5)).collect();
    let mut estimate = (0.0, 0.0);
    for count in [5000, 10_000, 20_000, 100_000] {
        let (mut total, mut squares, mut moments) = (0.0, 0.0, vec![(0.0, 0.0); laws.len()]);
        for _ in 0..count {
            let logits: Vec<f64> = laws.iter().map(|_| super::laws::draw_share(rng)).collect();
            let point: Vec<f64> =
                laws.iter().zip(&logits).map(|(law, logit)| law.0 + law.1 * logit).collect();
            let proposal: f64 =
                laws.iter().zip(&logits).map(|(law, &x)| super::laws::uniform_share(x).0 - law.1.ln()).sum();
            state_at(model.as_mut(), &point, dim);
            let weight =
                (model.pull_back(&point, &mut Hermitian::zeros(dim), &mut point.clone()) - proposal).exp();
            (total, squares) = (total + weight, squares + weight * weight);
            moments
                .iter_mut()
                .zip(&point)
                .for_each(|(sums, x)| *sums = (sums.0 + weight * x, sums.1 + weight * x * x));
        }
        let refit = |&(first, second): &(f64, f64)| {
            (first / total, 0.65 * (second / total - (first / total).powi(2)).sqrt())
        };
        laws = moments.iter().map(refit).collect();
        let count = f64::from(count);
        estimate = (total / count, (squares - total * total / count).sqrt() / count);
    }
    estimate
}

#[test]
fn a_noisy_target_is_what_the_simulator_makes() {
    let mut model = model("noisy-target", &Hermitian::maximally_mixed(8), 1.0);
    let parameters = model.draw(&mut stream(1, Purpose::Simulation, 0)).unwrap();
    let state = state_at(model.as_mut(), &parameters, 8);
    let names = family("noisy-target", &[2; 3], Some(&target(3))).unwrap().reported();
    let list: Vec<String> = names
        .iter()
        .zip(model.reported(&parameters))
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let expected = list.join(",").parse::<Noise>().unwrap().apply(target(3).density(), &[2; 3]).unwrap();
    assert_close(state.packed(), expected.packed(), 1e-14);
}

#[test]
fn a_circuit_is_its_product_of_unitaries() {
    let mut model = model("circuit:layers=2", &Hermitian::maximally_mixed(8), 1.0);
    let mut parameters = model.draw(&mut stream(1, Purpose::Simulation, 0)).unwrap();
    parameters[0] = -60.0;
    let mut ket = Mat::from_fn(8, 1, |row, _| c64::from(f64::from(row == 0)));
    for (layer, angles) in parameters[1..].chunks(9).enumerate() {
        let sign = |row: usize| if layer > 0 && (row & row >> 1).count_ones() == 1 { -1.0 } else { 1.0 };
        let turn = |v: &[f64]| {
            let angle = v.iter().map(|part| part * part).sum::<f64>().sqrt();
            let (cos, [x, y, z]) =
                ((angle / 2.0).cos(), [0, 1, 2].map(|k| v[k] / angle * (angle / 2.0).sin()));
            faer::mat![[c64::new(cos, -z), c64::new(-y, -x)], [c64::new(y, -x), c64::new(cos, z)]]
        };
        let unitary = angles.chunks(3).fold(Mat::<c64>::ones(1, 1), |product, v| product.kron(turn(v)));
        ket = unitary * Mat::from_fn(8, 1, |row, _| ket[(row, 0)] * sign(row));
    }
    let expected = Hermitian::projector(ket.col_as_slice(0));
    assert_close(state_at(model.as_mut(), &parameters, 8).packed(), expected.packed(), 1e-13);
}

#[test]
fn a_boltzmann_machine_has_its_couplings_in_its_logarithm() {
    let mut model = model("boltzmann", &Hermitian::maximally_mixed(8), 1.0);
    let couplings: Vec<f64> =
        model.draw(&mut stream(1, Purpose::Simulation, 0)).unwrap().iter().map(|x| x / 3.0).collect();
    let log = state_at(model.as_mut(), &couplings, 8).eigen().unwrap().log();
    let component = |name: &str| name.parse::<PauliString>().unwrap().matrix().dot(&log) / 8.0;
    let names = family("boltzmann", &[2; 3], None).unwrap().reported();
    assert_close(&names.iter().map(|name| component(name)).collect::<Vec<_>>(), &couplings, 1e-10);
    assert_close(&[component("XYZ"), names.len() as f64], &[0.0, 36.0], 1e-10);
}

#[test]
fn a_neural_state_with_one_strong_unit_is_ghz() {
    // Two hidden units that fix the parities of neighbours: cosh(i pi/4 (v_j - v_k)) vanishes if they differ.
    let mut model = model("neural:hidden=2,ancillas=0", &Hermitian::maximally_mixed(8), 1.0);
    let mut parameters = model.start();
    for (place, sign) in [(3, 1.0), (4, -1.0), (8, 1.0), (9, -1.0)] {
        parameters[2 * place + 1] = sign * std::f64::consts::FRAC_PI_4;
    }
    let mut state = state_at(model.as_mut(), &parameters, 8);
    state.normalize();
    assert_close(state.packed(), parse_state("ghz:3", None).unwrap().density().packed(), 1e-14);
}

#[test]
fn bad_options_are_refused() {
    for text in
        ["low-rank:rank=5", "mixture:k=0", "noisy-target", "neural:layers=2", "circuit:layers=99", "rbm"]
    {
        assert!(family(text, &[2, 2], None).is_err(), "{text}");
    }
    assert!(family("noisy-target:noise=pink,state=ghz", &[2, 2], None).is_err());
    assert!(family("boltzmann", &[3], None).is_err());
    assert!(family("boltzmann:k=8", &[2; 8], None).is_err());
}
