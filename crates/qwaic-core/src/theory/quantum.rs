//! The asymptotics of a model of states.

use faer::Mat;

use super::curvature::{half_trace, hessian, rows};
use super::losses::{Losses, NEGLIGIBLE, if_finite};
use super::optimum::{Minima, Search, TIE, TOLERANCES};
use super::{Asymptotics, Domain, Outcomes, Point, StateMap};
use crate::state::{Eigen, Hermitian, MatrixDerivative};
use crate::{Result, invalid};

/// The state that makes the data.
#[derive(Debug, Clone, Copy)]
pub struct Truth<'a> {
    /// The state, which the model need not hold.
    pub state: &'a Hermitian,
    /// Values that are preferred among equal optima, such as those that gave the state.
    pub near: Option<&'a [f64]>,
}

/// A model's state at one point, and its derivative in each value.
struct Local {
    state: Hermitian,
    tangents: Vec<Hermitian>,
    /// Whether the state is the truth to rounding, so that first derivatives give the Hessians.
    is_truth: bool,
}

impl Local {
    fn new(model: &mut dyn StateMap, values: &[f64], truth: &Hermitian) -> Option<Self> {
        let state = model.state(values)?.clone();
        let mut tangents = vec![state.clone(); values.len()];
        tangents.iter_mut().enumerate().for_each(|(index, tangent)| model.tangent(index, tangent));
        let is_truth = state.packed().iter().zip(truth.packed()).all(|(a, b)| (a - b).abs() < 1e-12);
        Some(Self { state, tangents, is_truth })
    }

    fn matrix(&self, entry: impl Fn(usize, usize) -> f64) -> Mat<f64> {
        Mat::from_fn(self.tangents.len(), self.tangents.len(), |j, k| entry(j.max(k), j.min(k)))
    }

    /// I = sum q_x d_j ln p_x d_k ln p_x.
    fn information(&self, outcomes: &Outcomes, truth: &[f64]) -> Mat<f64> {
        let weights = outcomes.weights(&self.state);
        let score = |tangent: &Hermitian| {
            let changes = outcomes.weights(tangent).into_iter().zip(&weights);
            changes.map(|(change, weight)| change.0 / weight.0 - change.1 / weight.1).collect()
        };
        let scores: Vec<Vec<f64>> = self.tangents.iter().map(score).collect();
        self.matrix(|j, k| {
            (0..truth.len()).filter(|&x| truth[x] > 0.0).map(|x| truth[x] * scores[j][x] * scores[k][x]).sum()
        })
    }

    /// I^Q, and the Bogoliubov metric Tr(d_j sigma d_k log sigma), which is J^Q at the truth.
    fn quantum_information(&self, eigen: &Eigen, truth: &Hermitian) -> (Mat<f64>, Mat<f64>) {
        let derivative = MatrixDerivative::of_log(eigen);
        let scores: Vec<Hermitian> = self.tangents.iter().map(|tangent| derivative.along(tangent)).collect();
        let symmetrised = |score: &Hermitian| {
            let product = truth.to_complex() * score.to_complex();
            Hermitian::from_complex((&product + product.adjoint()).as_ref())
        };
        let weighted: Vec<Hermitian> = scores.iter().map(symmetrised).collect();
        (
            self.matrix(|j, k| 0.5 * weighted[j].dot(&scores[k])),
            self.matrix(|j, k| self.tangents[j].dot(&scores[k])),
        )
    }
}

/// The optima, matrices and coefficients of a model, and its losses at `points`.
pub fn quantum_theory(
    domain: &mut dyn Domain,
    model: &mut dyn StateMap,
    outcomes: &Outcomes,
    truth: Truth,
    points: &[Vec<f64>],
) -> Result<Asymptotics> {
    if !outcomes.has_dim(truth.state.dim()) {
        return Err(invalid!(
            "the measurement does not fit a state of dimension {}; choose one that does",
            truth.state.dim()
        ));
    }
    let (losses, mut search) = (Losses::new(outcomes, truth.state)?, Search::new(domain)?);
    let classical = search.minima(&mut |values| losses.divergence(model, values), truth.near);
    let near = classical.as_ref().map(|minima| minima.best.as_slice());
    let quantum = search.minima(&mut |values| losses.relative_entropy(model, values), near);

    let mut point = |values: &[f64]| {
        let divergence = losses.divergence(model, values).map(|loss| loss.0.max(0.0));
        let relative_entropy = losses.relative_entropy(model, values).map(|loss| loss.0.max(0.0));
        let excess =
            |loss: Option<f64>, minima: &Option<Minima>| Some((loss? - minima.as_ref()?.loss).max(0.0));
        let (k, k_q) = (excess(divergence, &classical), excess(relative_entropy, &quantum));
        Point { values: values.to_vec(), divergence, relative_entropy, k, k_q }
    };
    let result = Asymptotics {
        realizable: quantum.as_ref().is_some_and(|minima| minima.loss < TIE),
        quantum_regular: Some(false),
        optimum: classical.as_ref().map(|minima| point(&minima.best)),
        quantum_optimum: quantum.as_ref().map(|minima| point(&minima.best)),
        points: points.iter().map(|values| point(values)).collect(),
        ..Asymptotics::default()
    };
    let mut study = Study { model, losses, search, result };
    let spread = study.classical_part(outcomes, classical.as_ref());
    let metrics = study.quantum_part(quantum.as_ref());
    if let (Some(spread), Some(metrics), Some(minima)) = (spread, metrics, classical) {
        study.coefficients(&minima.best, spread, metrics);
    }
    let mut result = study.result;
    result.regular = result.classically_regular && result.quantum_regular == Some(true);
    if result.points.iter().any(|point| point.k.and(point.k_q).is_none()) {
        result
            .notes
            .push("a loss is infinite at a point whose state lacks part of the truth's support".into());
    }
    Ok(result)
}

struct Study<'a> {
    model: &'a mut dyn StateMap,
    losses: Losses<'a>,
    search: Search<'a>,
    result: Asymptotics,
}

impl Study<'_> {
    /// Returns J^-1 and I, if the posterior is normal in the limit.
    fn classical_part(&mut self, outcomes: &Outcomes, minima: Option<&Minima>) -> Option<[Mat<f64>; 2]> {
        let Self { model, losses, search, result } = self;
        let Some(minima) = minima else {
            result.notes.push(
                "K is infinite at every point tried, since the model forbids an outcome of the truth".into(),
            );
            return None;
        };
        let local = Local::new(*model, &minima.best, losses.state)?;
        let i = local.information(outcomes, &losses.probabilities);
        let loss = &mut |values: &[f64]| losses.divergence(*model, values);
        // An impossible outcome adds to J and not to I.
        let (j, tolerance) = if local.is_truth && !losses.probabilities.contains(&0.0) && i.is_all_finite() {
            (Some(i.clone()), TOLERANCES.0)
        } else {
            (hessian(loss, &minima.best, &search.spreads), TOLERANCES.1)
        };
        let verdict = search.judge(loss, minima, j.as_ref(), tolerance);
        (result.classically_regular, result.j, result.i) =
            (verdict.regular, j.as_ref().and_then(rows), rows(&i));
        result.notes.extend(verdict.reason.map(|reason| format!("classically singular: K {reason}")));
        let Some(inverse) = verdict.inverse.filter(|_| i.is_all_finite()) else {
            result.notes.push(
                "lambda, nu and the coefficients need a normal posterior, so the matrices do not give them"
                    .into(),
            );
            return None;
        };
        (result.lambda, result.nu) = (Some(0.5 * minima.best.len() as f64), Some(half_trace(&i, &inverse)));
        Some([inverse, i])
    }

    /// Returns J^Q and I^Q, if they exist.
    fn quantum_part(&mut self, minima: Option<&Minima>) -> Option<[Mat<f64>; 2]> {
        let Self { model, losses, search, result } = self;
        let local = minima.and_then(|minima| Local::new(*model, &minima.best, losses.state));
        let eigen = local.as_ref().and_then(|local| local.state.eigen().ok());
        let eigen = eigen.filter(|eigen| eigen.values.iter().all(|&value| value > NEGLIGIBLE));
        let (Some(minima), Some(local), Some(eigen)) = (minima, local, eigen) else {
            let note = "J^Q, I^Q and the quantum coefficients need log sigma, and the best state is not of full rank; add some white noise to the model and the truth";
            result.notes.push(note.into());
            return None;
        };
        let (i_q, metric) = local.quantum_information(&eigen, losses.state);
        let loss = &mut |values: &[f64]| losses.relative_entropy(*model, values);
        let (j_q, tolerance) = if local.is_truth && metric.is_all_finite() {
            (Some(metric), TOLERANCES.0)
        } else {
            (hessian(loss, &minima.best, &search.spreads), TOLERANCES.1)
        };
        let verdict = search.judge(loss, minima, j_q.as_ref(), tolerance);
        (result.quantum_regular, result.j_q, result.i_q) =
            (Some(verdict.regular), j_q.as_ref().and_then(rows), rows(&i_q));
        result.notes.extend(verdict.reason.map(|reason| format!("quantum singular: K^Q {reason}")));
        Some([j_q.filter(|_| i_q.is_all_finite())?, i_q])
    }

    /// The posterior mean state is sigma at the estimate plus Tr(J^-1 d^2 sigma) / 2n. The first part costs
    /// nu'^Q / n, and the second its product with the slope of the loss in sigma, which at the truth is 0.
    fn coefficients(&mut self, optimum: &[f64], [inverse, i]: [Mat<f64>; 2], [j_q, i_q]: [Mat<f64>; 2]) {
        let Self { model, losses, search, result } = self;
        if result.quantum_optimum.as_ref().is_none_or(|other| search.differ(&other.values, optimum)) {
            let note = "the two optima differ, so the quantum loss tends to its value at the classical one and the quantum coefficients are undefined";
            return result.notes.push(note.into());
        }
        let (lambda_q, nu_q) = (half_trace(&j_q, &inverse), half_trace(&i_q, &inverse));
        let nu_prime_q = half_trace(&j_q, &(&inverse * &i * &inverse));
        let mut bending = || {
            let slope = losses.entropy_slope(&model.state(optimum)?.eigen().ok()?);
            let linear =
                &mut |values: &[f64]| if_finite(model.state(values)?.dot(&slope), model.pull_back(&slope));
            Some(half_trace(&hessian(linear, optimum, &search.spreads)?, &inverse))
        };
        let ours =
            if result.realizable { Some(nu_prime_q) } else { bending().map(|bending| nu_prime_q + bending) };
        let papers = lambda_q + nu_prime_q - nu_q;
        if ours.is_some_and(|ours| (ours - papers).abs() > 1e-6 * (1.0 + ours.abs())) {
            let note = "the paper's coefficient, lambda^Q + nu'^Q - nu^Q, differs from the true one because the model's states do not commute";
            result.notes.push(note.into());
        }
        (result.lambda_q, result.nu_q, result.nu_prime_q) = (Some(lambda_q), Some(nu_q), Some(nu_prime_q));
        (result.learning_coefficient, result.paper_learning_coefficient) = (ours, Some(papers));
    }
}
