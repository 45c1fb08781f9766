//! A model of one state: a hypothesis to test against the others.

use super::{Family, Model};
use crate::Result;
use crate::state::{Hermitian, TargetState};

#[derive(Debug, Clone)]
pub(super) struct Fixed {
    pub(super) name: String,
    pub(super) state: TargetState,
}

impl Family for Fixed {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn rank(&self) -> usize {
        self.state.rank()
    }

    fn has_many_modes(&self) -> bool {
        false
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.fork())
    }
}

impl Model for Fixed {
    fn start(&self) -> Vec<f64> {
        Vec::new()
    }

    fn state(&mut self, _: &[f64], state: &mut Hermitian) {
        state.packed_mut().copy_from_slice(self.state.density().packed());
    }

    fn pull_back(&mut self, _: &[f64], _: &mut Hermitian, _: &mut [f64]) -> f64 {
        0.0
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
