//! Gaussian elimination over the rationals.

use super::{Rational, cost, is_positive, words};
use crate::budget::{Budget, Work};

/// Subtracts the multiple of `pivot` that clears `column`, where `pivot` has a 1.
pub(super) fn clear(row: &mut [Rational], pivot: &[Rational], column: usize, budget: &Budget) -> Work<()> {
    let factor = row[column].clone();
    if factor.is_zero() {
        return Ok(());
    }
    let filled = pivot.iter().filter(|entry| !entry.is_zero()).count();
    budget.spend(1 + row.len() / 16 + filled * cost(words(&factor)))?;
    for (entry, other) in row.iter_mut().zip(pivot).filter(|(_, other)| !other.is_zero()) {
        *entry -= other * &factor;
    }
    Ok(())
}

pub(super) fn normalised(row: &[Rational], column: usize) -> Vec<Rational> {
    row.iter().map(|entry| entry / &row[column]).collect()
}

/// A row space in reduced echelon form: each row with its pivot column.
#[derive(Debug, Clone, Default)]
pub struct Echelon(Vec<(usize, Vec<Rational>)>);

impl Echelon {
    pub fn of(rows: impl IntoIterator<Item = Vec<Rational>>, budget: &Budget) -> Work<Self> {
        let mut echelon = Self::default();
        for row in rows {
            echelon.insert(row, budget)?;
        }
        Ok(echelon)
    }

    pub fn rank(&self) -> usize {
        self.0.len()
    }

    pub fn pivots(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(column, _)| *column)
    }

    /// What is left of a row outside the space.
    pub fn remainder(&self, mut row: Vec<Rational>, budget: &Budget) -> Work<Vec<Rational>> {
        budget.spend(1 + row.len() / 8)?;
        self.0.iter().try_for_each(|(column, pivot)| clear(&mut row, pivot, *column, budget))?;
        Ok(row)
    }

    /// Adds a row, and says whether it was independent of the others.
    pub fn insert(&mut self, row: Vec<Rational>, budget: &Budget) -> Work<bool> {
        let row = self.remainder(row, budget)?;
        let Some(column) = row.iter().position(|entry| !entry.is_zero()) else { return Ok(false) };
        let pivot = normalised(&row, column);
        self.0.iter_mut().try_for_each(|(_, other)| clear(other, &pivot, column, budget))?;
        self.0.push((column, pivot));
        Ok(true)
    }

    /// A basis of the vectors that every row annihilates. Each has a 1 in a column without a pivot.
    pub fn kernel(&self, columns: usize) -> Vec<Vec<Rational>> {
        let vector = |free: usize| {
            let mut vector = vec![Rational::ZERO; columns];
            vector[free] = Rational::ONE;
            self.0.iter().for_each(|(column, row)| vector[*column] = -&row[free]);
            vector
        };
        (0..columns).filter(|free| self.pivots().all(|column| column != *free)).map(vector).collect()
    }
}

/// Whether a symmetric matrix is positive definite.
pub fn is_positive_definite(mut rows: Vec<Vec<Rational>>, budget: &Budget) -> Work<bool> {
    for column in 0..rows.len() {
        if !is_positive(&rows[column][column]) {
            return Ok(false);
        }
        let pivot = normalised(&rows[column], column);
        rows[column + 1..].iter_mut().try_for_each(|row| clear(row, &pivot, column, budget))?;
    }
    Ok(true)
}
