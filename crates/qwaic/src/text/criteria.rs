//! The criteria of draws that were sampled elsewhere.

use super::format::{columns, concise};
use crate::{DrawCriteria, DrawScores};

/// A table of them, and the notes.
pub fn render(result: &DrawCriteria) -> String {
    let DrawScores { qloo, qwaic, waic, loo } = result.scores;
    let scores = [("QLOO", qloo), ("QWAIC", qwaic), ("WAIC", Some(waic)), ("LOO", Some(loo))];
    let losses = [
        ("T", Some(result.training_loss)),
        ("T^Q", result.quantum_training_loss),
        ("G^Q", result.quantum_generalization_loss),
    ];
    let mut rows = vec![["", "value", "penalty"].map(String::from).to_vec()];
    rows.extend(scores.into_iter().filter_map(|(name, score)| {
        score.map(|own| {
            vec![name.into(), concise(own.value, own.mcse), concise(own.penalty, own.penalty_mcse)]
        })
    }));
    rows.extend(
        losses
            .into_iter()
            .filter_map(|(name, loss)| loss.map(|own| vec![name.into(), concise(own.value, own.mcse)])),
    );
    let notes: String = result.notes.iter().map(|note| format!("note: {note}\n")).collect();
    format!(
        "Criteria in nats per shot, lower is better, with Monte Carlo errors\n{}\n{notes}",
        columns(rows, 1)
    )
}
