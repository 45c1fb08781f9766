//! Classical model files: a density of the columns of one row.

mod components;
mod generator;
mod likelihood;

use std::sync::Arc;

use generator::Generator;
pub use likelihood::Likelihood;
use likelihood::Stages;
use qwaic_core::Result;
use qwaic_core::random::Rng;
use qwaic_core::theory::Density;

use crate::lower::Scope;
use crate::program::{Machine, Tape, Uses};
use crate::{Column, Expr, Fault, ModelFile, Prior, Shape, Span, Variable};

/// A prior and a density. It is a [`Density`] of single rows; for many, see [`Self::likelihood`].
#[derive(Debug, Clone)]
pub struct ClassicalModel {
    /// From coordinates to values.
    pub prior: Prior,
    file: Arc<ModelFile>,
    span: Span,
    columns: Vec<String>,
    /// From the values and one row to its log density.
    single: Machine,
    stages: Stages,
    /// A density that cannot be drawn from can still be fitted.
    generator: Result<Generator, Fault>,
}

impl ClassicalModel {
    pub(crate) fn new(
        file: &Arc<ModelFile>,
        tree: &Expr,
        columns: &[Column],
        covariates: &[Variable],
    ) -> Result<Self, Fault> {
        let mut prior = Prior::new(file)?;
        prior.trials(prior.work())?;
        let covariates = crate::joint::Joint::new(file, covariates)?;
        let mut scope = Scope::new(&file.definitions);
        let values = scope.inputs(Variable::shapes(&file.parameters), Uses::PARAMETERS);
        let row =
            scope.inputs(columns.iter().map(|column| (column.name.as_str(), Shape::NUMBER)), Uses::DATA);
        let density = scope.lower_real(tree)?;
        if density.shape != Shape::NUMBER {
            let message =
                format!("a density is a number, and this is {}; use dot(), sum() or prod()", density.shape);
            return Err(Fault::new(tree.span, message));
        }
        let density = scope.graph.node(density.entries[0].re);
        if !scope.graph.uses(density).data {
            return Err(Fault::new(
                tree.span,
                format!("the density uses no column; write it in {}", columns[0].name),
            ));
        }
        let log_density = scope.graph.careful_ln(density);
        let log_density = scope.graph.node(log_density);
        scope.afford(0, tree.span)?;
        scope.check_definitions(&file.definitions)?;
        Ok(Self {
            prior,
            file: file.clone(),
            span: tree.span,
            columns: columns.iter().map(|column| column.name.clone()).collect(),
            single: Machine::new(Tape::new(&scope.graph, &[&values[..], &row].concat(), &[log_density])),
            stages: Stages::new(&scope.graph, [&values, &row], log_density)
                .map_err(|message| Fault::new(tree.span, message))?,
            generator: Generator::new(&mut scope, (density, tree.span), [&values, &row], columns, covariates),
        })
    }

    /// The names of the columns, in the order of every row here.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Draws rows at these values, which need not be within the prior. The density must be a mixture
    /// of products of named densities, and every other column needs a law under `[covariates]`.
    pub fn simulate(&mut self, values: &[f64], rows: usize, rng: &mut Rng) -> Result<Vec<Vec<f64>>> {
        (0..rows).map(|_| self.draw(values, rng)).collect()
    }

    /// Roughly the cost of the density of one row, in steps of a tape.
    pub fn work(&self) -> usize {
        self.single.work()
    }
}

impl Density for ClassicalModel {
    fn draw(&mut self, values: &[f64], rng: &mut Rng) -> Result<Vec<f64>> {
        let generator = self.generator.as_mut().map_err(|fault| self.file.locate(fault))?;
        generator.draw(&self.file, values, rng).map_err(|fault| self.file.locate(&fault))
    }

    fn log_density(&mut self, values: &[f64], row: &[f64]) -> (f64, &[f64]) {
        self.single.run(&[values, row]);
        (likelihood::or_impossible(self.single.output(0)), &self.single.pull_back([1.0])[..values.len()])
    }
}
