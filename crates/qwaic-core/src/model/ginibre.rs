//! The Ginibre prior: A A* / Tr for a D by r matrix A of complex Gaussians.

use super::bartlett::Bartlett;
use super::{Family, Model};
use crate::state::{Hermitian, Thin};
use crate::{Result, invalid};

/// The Ginibre prior of one rank. At full rank it is the Hilbert-Schmidt measure.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ginibre {
    dim: usize,
    rank: usize,
}

impl Ginibre {
    /// The prior on `dim` dimensions, of full rank unless a `rank` is given.
    pub fn new(dim: usize, rank: Option<usize>) -> Result<Self> {
        let rank = rank.unwrap_or(dim);
        if !(1..=dim).contains(&rank) {
            return Err(invalid!(
                "a state of dimension {dim} cannot have rank {rank}; use a rank from 1 to {dim}"
            ));
        }
        Ok(Self { dim, rank })
    }
}

impl Family for Ginibre {
    fn name(&self) -> String {
        if self.rank == self.dim { "ginibre".into() } else { format!("ginibre:rank={}", self.rank) }
    }

    fn rank(&self) -> usize {
        self.rank
    }

    fn has_many_modes(&self) -> bool {
        self.rank < self.dim
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        Ok(Box::new(Bartlett::ginibre(&pilot.eigen()?, self.rank, shots)?))
    }

    fn thin_rank(&self) -> Option<usize> {
        Some(self.rank).filter(|&rank| Thin::suits(self.dim, rank))
    }

    fn thin_model(&self, pilot: &Thin, shots: f64) -> Result<Box<dyn Model>> {
        Ok(Box::new(Bartlett::ginibre(&pilot.eigen()?, self.rank, shots)?))
    }

    fn is_nearly_gaussian(&self) -> bool {
        true
    }

    fn free_parameters(&self) -> Option<usize> {
        Some(self.rank * (2 * self.dim - self.rank) - 1)
    }

    fn is_universal(&self) -> bool {
        self.rank == self.dim
    }
}

/// The full-rank prior det(W)^a, whose mode, unlike Ginibre's, is the same in every frame. It lies near
/// the Ginibre posterior's mean for a = D, and near the likeliest state for a small a.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hedged(pub(crate) f64);

impl Family for Hedged {
    fn name(&self) -> String {
        "hedged".into()
    }

    fn rank(&self) -> usize {
        usize::MAX
    }

    fn has_many_modes(&self) -> bool {
        false
    }

    fn model(&self, pilot: &Hermitian, shots: f64) -> Result<Box<dyn Model>> {
        Ok(Box::new(Bartlett::new(&pilot.eigen()?, &vec![self.0; pilot.dim()], shots, false)?))
    }
}
