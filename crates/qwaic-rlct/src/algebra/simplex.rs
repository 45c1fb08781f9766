//! The simplex method, in exact arithmetic.

use super::matrix::{clear, normalised};
use super::{Rational, is_positive};
use crate::budget::{Budget, Exhausted, Work};

/// An optimal tableau of: maximise sum(x) subject to A x <= b and x >= 0, where b > 0.
///
/// Columns are the unknowns, then the slacks, then the right-hand side.
#[derive(Debug)]
pub struct Simplex {
    rows: Vec<Vec<Rational>>,
    basis: Vec<usize>,
    /// The reduced costs, then the value.
    costs: Vec<Rational>,
}

impl Simplex {
    /// Solves the programme. It must be bounded.
    pub fn solve(matrix: &[Vec<Rational>], limits: &[Rational], budget: &Budget) -> Work<Self> {
        let (unknowns, slacks) = (matrix.first().map_or(0, Vec::len), limits.len());
        budget.spend(1 + slacks * (unknowns + slacks) / 4)?;
        let row = |k: usize| {
            let unit = (0..slacks).map(|j| Rational::from(u8::from(j == k)));
            matrix[k].iter().cloned().chain(unit).chain([limits[k].clone()]).collect()
        };
        let mut simplex = Self {
            rows: (0..slacks).map(row).collect(),
            basis: (unknowns..unknowns + slacks).collect(),
            costs: Vec::new(),
        };
        let columns = unknowns + slacks;
        simplex.costs = simplex.maximise(columns, |column| column < unknowns, |_| true, budget)?;
        Ok(simplex)
    }

    pub fn value(&self) -> &Rational {
        &self.costs[self.costs.len() - 1]
    }

    /// An optimum of the dual programme: one price for each limit.
    pub fn prices(&self) -> &[Rational] {
        let end = self.costs.len() - 1;
        &self.costs[end - self.rows.len()..end]
    }

    /// For each unknown and slack, whether it is positive in some optimum.
    ///
    /// By strict complementarity these are the dual constraints that are tight in every dual optimum.
    pub fn support(mut self, budget: &Budget) -> Work<Vec<bool>> {
        let columns = self.costs.len() - 1;
        let free: Vec<bool> = self.costs.iter().map(Rational::is_zero).collect();
        let mut positive = vec![false; columns];
        loop {
            for (row, &column) in self.rows.iter().zip(&self.basis) {
                positive[column] |= is_positive(&row[columns]);
            }
            let gain = self.maximise(columns, |column| !positive[column], |column| free[column], budget)?;
            if gain[columns].is_zero() {
                return Ok(positive);
            }
        }
    }

    /// Maximises the sum of the `counted` columns, by Bland's rule, which cannot cycle.
    fn maximise(
        &mut self,
        columns: usize,
        counted: impl Fn(usize) -> bool,
        may_enter: impl Fn(usize) -> bool,
        budget: &Budget,
    ) -> Work<Vec<Rational>> {
        let mut costs: Vec<Rational> = (0..=columns)
            .map(|column| -Rational::from(u8::from(column < columns && counted(column))))
            .collect();
        self.rows
            .iter()
            .zip(&self.basis)
            .try_for_each(|(row, &column)| clear(&mut costs, row, column, budget))?;
        while let Some(entering) = (0..columns).find(|&k| may_enter(k) && costs[k] < Rational::ZERO) {
            let leaving = (0..self.rows.len())
                .filter(|&k| is_positive(&self.rows[k][entering]))
                .min_by_key(|&k| (&self.rows[k][columns] / &self.rows[k][entering], self.basis[k]))
                .ok_or(Exhausted)?;
            let pivot = normalised(&self.rows[leaving], entering);
            self.rows
                .iter_mut()
                .chain([&mut costs])
                .try_for_each(|row| clear(row, &pivot, entering, budget))?;
            (self.rows[leaving], self.basis[leaving]) = (pivot, entering);
        }
        Ok(costs)
    }
}
