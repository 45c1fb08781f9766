//! The asymptotics of a classical model that holds the truth. Expectations are means over drawn rows.

use faer::Mat;

use super::curvature::rows;
use super::losses::if_finite;
use super::optimum::{Search, TOLERANCES};
use super::{Asymptotics, Density, Domain, Point, finite};
use crate::Result;
use crate::random::{Purpose, stream};

const ROWS: usize = 200_000;
/// Other values that match the true density on this many rows are taken to match it everywhere.
const MATCHED_ROWS: usize = 128;

/// The Fisher matrix and the coefficients at the true values, and the losses at `points`.
pub fn classical_theory(
    domain: &mut dyn Domain,
    model: &mut dyn Density,
    truth: &[f64],
    points: &[Vec<f64>],
) -> Result<Asymptotics> {
    let (mut search, rng, dim) = (Search::new(domain)?, &mut stream(0, Purpose::Simulation, 0), truth.len());
    let (mut fisher, mut fourth, mut matched) = (Mat::<f64>::zeros(dim, dim), vec![0.0; dim], Vec::new());
    let (mut divergences, mut squares) = (vec![0.0; points.len()], vec![0.0; points.len()]);
    for _ in 0..ROWS {
        let row = model.draw(truth, rng)?;
        let (log, score) = model.log_density(truth, &row);
        for k in 0..dim {
            fisher
                .col_as_slice_mut(k)
                .iter_mut()
                .zip(score)
                .for_each(|(sum, other)| *sum += score[k] * other / ROWS as f64);
            fourth[k] += score[k].powi(4) / ROWS as f64;
        }
        for ((sum, square), point) in divergences.iter_mut().zip(&mut squares).zip(points) {
            let ratio = log - model.log_density(point, &row).0;
            (*sum, *square) = (*sum + ratio / ROWS as f64, *square + ratio * ratio / ROWS as f64);
        }
        if matched.len() < MATCHED_ROWS {
            matched.push((row, log));
        }
    }
    // Half the mean squared log ratio has the zeros of K, and its Hessian there.
    let mismatch = &mut |values: &[f64]| {
        let (mut loss, mut gradient) = (0.0, vec![0.0; dim]);
        for (row, true_log) in &matched {
            let (log, score) = model.log_density(values, row);
            let weight = (log - true_log) / MATCHED_ROWS as f64;
            loss += 0.5 * weight * (log - true_log);
            gradient.iter_mut().zip(score).for_each(|(sum, score)| *sum += weight * score);
        }
        if_finite(loss, &gradient)
    };
    let minima = search.minima(mismatch, Some(truth));
    let curvature = Some(&fisher).filter(|fisher| fisher.is_all_finite());
    let verdict = minima.map(|minima| search.judge(mismatch, &minima, curvature, TOLERANCES.0));
    let regular = verdict.as_ref().is_some_and(|verdict| verdict.regular);
    let lambda = verdict.as_ref().and_then(|verdict| verdict.inverse.as_ref()).map(|_| 0.5 * dim as f64);

    let error = |k: usize| ((fourth[k] / fisher[(k, k)].powi(2) - 1.0) / ROWS as f64).sqrt();
    let mut notes = vec![format!(
        "J, I and K are means over {ROWS} drawn rows; J = I supposes that the support of the density is fixed"
    )];
    let worst = (0..dim).map(error).fold(0.0, f64::max);
    notes.extend((worst > 0.0).then(|| format!("the diagonal of J is good to about {:.1}%", 100.0 * worst)));
    for (place, (mean, square)) in divergences.iter().zip(&squares).enumerate() {
        let error = finite(((square - mean * mean) / ROWS as f64).sqrt());
        notes.extend(
            error.map(|error| format!("K at point {} has the standard error {error:.1e}", place + 1)),
        );
    }
    notes.push("a classical model has no states, and so no quantum figures".into());
    notes.extend(
        verdict.and_then(|verdict| verdict.reason).map(|reason| format!("classically singular: K {reason}")),
    );
    notes.extend(
        lambda
            .is_none()
            .then(|| "lambda and nu need a normal posterior, so the matrices do not give them".into()),
    );
    let point = |values: &[f64], divergence: f64| {
        let k = finite(divergence).map(|k| k.max(0.0));
        Point { values: values.to_vec(), divergence: k, k, ..Point::default() }
    };
    Ok(Asymptotics {
        realizable: true,
        regular,
        classically_regular: regular,
        optimum: Some(point(truth, 0.0)),
        j: rows(&fisher),
        i: rows(&fisher),
        lambda,
        nu: lambda,
        learning_coefficient: lambda,
        points: points
            .iter()
            .zip(divergences)
            .map(|(values, divergence)| point(values, divergence))
            .collect(),
        notes,
        ..Asymptotics::default()
    })
}
