//! A model file as syntax trees, before anything is compiled.

mod read;
mod strings;

use std::io::Read;
use std::path::Path;

use qwaic_core::{Error, Result, invalid};

use crate::fault::shown;
use crate::{Expr, Fault, Law, Shape, Span};

const LARGEST_FILE: usize = 1 << 20;

/// What a model file says. Every span counts the bytes of the whole file.
#[derive(Debug, Clone)]
pub struct ModelFile {
    origin: String,
    text: String,
    /// `[parameters]`, in the order of the file.
    pub parameters: Vec<Variable>,
    /// `[define]`, in the order of the file. One may use a later one, and only compiling finds a cycle.
    pub definitions: Vec<Definition>,
    /// The state or the density.
    pub body: Body,
}

/// What a model is of.
#[derive(Debug, Clone)]
pub enum Body {
    /// A quantum model.
    State {
        /// The matrix, before it is divided by its trace.
        state: Expr,
        /// The dimension of each site, if the file gives them, and where it does.
        dims: Option<(Vec<usize>, Span)>,
    },
    /// A classical model.
    Density {
        /// The density of one row.
        density: Expr,
        /// The columns of the data.
        columns: Vec<Column>,
        /// The laws of columns on which the density is conditional. Only drawing data needs them.
        covariates: Vec<Variable>,
    },
}

/// A name with a law: a parameter and its prior, or a covariate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The law of each entry, which knows its support.
    pub law: Law,
    /// As many as [`Law::arguments`]. They may use definitions and earlier variables.
    pub arguments: Vec<Expr>,
    /// A number, a vector or a matrix.
    pub shape: Shape,
    /// Where the law is written.
    pub span: Span,
}

/// A named subexpression.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// What it stands for.
    pub value: Expr,
}

/// A column of the data.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Where it is listed.
    pub span: Span,
}

impl ModelFile {
    /// Reads a file.
    pub fn open(path: &Path) -> Result<Self> {
        let (origin, mut bytes) = (path.display().to_string(), Vec::new());
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| invalid!("{origin}: cannot be read: {cause}; check the path"))?;
        Self::parse(&origin, &String::from_utf8_lossy(&bytes))
    }

    /// Reads a text. `origin` names it in messages and in results.
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        if text.len() > LARGEST_FILE {
            return Err(invalid!(
                "{origin}: a model file may have 1 MiB, and this has more; name repeated parts under [define]"
            ));
        }
        let text = text.trim_start_matches('\u{feff}');
        let (parameters, definitions, body) = read::read(text).map_err(|fault| fault.locate(origin, text))?;
        Ok(Self { origin: origin.into(), text: text.into(), parameters, definitions, body })
    }

    /// The name that results carry: the file's, without its folder and extension.
    pub fn name(&self) -> String {
        Path::new(&self.origin).file_stem().map_or(self.origin.clone(), |stem| stem.to_string_lossy().into())
    }

    /// The path or the name that it was read under.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The error for a fault in one of its trees.
    pub fn locate(&self, fault: &Fault) -> Error {
        fault.locate(&self.origin, &self.text)
    }

    /// The name of each value: `t`, or `a[0]`, `a[1]` and so on.
    pub fn names(&self) -> Vec<String> {
        self.parameters.iter().flat_map(Variable::entry_names).collect()
    }
}

impl Variable {
    /// The name of each entry, row by row.
    pub fn entry_names(&self) -> impl Iterator<Item = String> {
        let (name, Shape { columns, .. }) = (&self.name, self.shape);
        (0..self.shape.size()).map(move |index| match columns {
            _ if self.shape == Shape::NUMBER => name.clone(),
            1 => format!("{name}[{index}]"),
            _ => format!("{name}[{},{}]", index / columns, index % columns),
        })
    }

    pub(crate) fn shapes(variables: &[Self]) -> impl Iterator<Item = (&str, Shape)> {
        variables.iter().map(|variable| (variable.name.as_str(), variable.shape))
    }
}

/// ` at t = 0.3, a[0] = 1`, or nothing if there are no values.
pub(crate) fn at_values(names: impl IntoIterator<Item = String>, values: &[f64]) -> String {
    const MOST_SHOWN: usize = 24;
    let pairs = names.into_iter().zip(values).take(MOST_SHOWN);
    let pairs: Vec<String> = pairs.map(|(name, &value)| format!("{name} = {}", shown(value))).collect();
    match values.len() {
        0 => String::new(),
        1..=MOST_SHOWN => format!(" at {}", pairs.join(", ")),
        all => format!(" at {} and {} more", pairs.join(", "), all - MOST_SHOWN),
    }
}
