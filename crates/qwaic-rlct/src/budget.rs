//! A count of work. It stands in for a clock, so that results repeat.

use std::cell::Cell;

/// The budget ran out, or a number outgrew its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Exhausted;

/// The result of work that may be abandoned.
pub type Work<T> = Result<T, Exhausted>;

/// The work that is left. One unit is about one operation on a small term.
#[derive(Debug)]
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new(units: usize) -> Self {
        Self(Cell::new(units))
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    /// Pays for work before it is done. Work that is refused costs nothing.
    pub fn spend(&self, units: usize) -> Work<()> {
        self.0.set(self.left().checked_sub(units).ok_or(Exhausted)?);
        Ok(())
    }

    /// Runs a job that may use no more than `limit` of what is left.
    pub fn share<T>(&self, limit: usize, job: impl FnOnce(&Self) -> T) -> T {
        let granted = limit.min(self.left());
        let part = Self::new(granted);
        let outcome = job(&part);
        self.0.set(self.left() - (granted - part.left()));
        outcome
    }

    /// Runs a job that can be done without, on an eighth of what is left.
    pub fn attempt<T>(&self, job: impl FnOnce(&Self) -> Work<Option<T>>) -> Option<T> {
        self.share(self.left() / 8, job).ok().flatten()
    }
}
