//! A compiled model of either kind.

use std::path::Path;
use std::sync::Arc;

use qwaic_core::Result;

use crate::{Body, ClassicalModel, ModelFile, Prior, QuantumModel};

/// A model file, compiled and tried on draws from its prior.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each file")]
pub enum Formula {
    /// The file has a `state`.
    Quantum(QuantumModel),
    /// The file has a `density`.
    Classical(ClassicalModel),
}

impl Formula {
    /// Reads and compiles a file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::compile(ModelFile::open(path)?)
    }

    /// The same for a text. `origin` names it in messages and in results.
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        Self::compile(ModelFile::parse(origin, text)?)
    }

    fn compile(file: ModelFile) -> Result<Self> {
        let file = Arc::new(file);
        match &file.body {
            Body::State { state, dims } => QuantumModel::new(&file, state, dims.as_ref()).map(Self::Quantum),
            Body::Density { density, columns, covariates } => {
                ClassicalModel::new(&file, density, columns, covariates).map(Self::Classical)
            }
        }
        .map_err(|fault| file.locate(&fault))
    }

    /// The prior of its parameters.
    pub fn prior(&self) -> &Prior {
        match self {
            Self::Quantum(model) => &model.prior,
            Self::Classical(model) => &model.prior,
        }
    }

    /// The trees that it was compiled from.
    pub fn file(&self) -> &ModelFile {
        self.prior().file()
    }
}
