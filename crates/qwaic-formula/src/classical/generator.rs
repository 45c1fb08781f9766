//! Draws rows from a density.

use std::sync::Arc;

use qwaic_core::random::Rng;
use rand::RngExt;

use super::components::components;
use crate::fault::shown;
use crate::joint::Joint;
use crate::lower::Scope;
use crate::prior::at_parameters;
use crate::program::{Machine, Node, Real, Tape};
use crate::{Column, Fault, Law, ModelFile, Span};

/// One column to draw.
#[derive(Debug, Clone, Copy)]
struct Draw {
    law: Law,
    column: usize,
    /// Where its three arguments begin among the outputs.
    arguments: usize,
    /// Whether they use a column drawn before it.
    follows_others: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Generator {
    span: Span,
    width: usize,
    covariates: Joint,
    covariate_columns: Vec<usize>,
    /// The draws of each component, in an order in which their arguments are known.
    plans: Arc<[Vec<Draw>]>,
    /// From the values and the row so far to the components' weights, and then all arguments.
    machine: Machine,
}

impl Generator {
    pub(super) fn new(
        scope: &mut Scope,
        (density, span): (Node, Span),
        [values, row]: [&[Node]; 2],
        columns: &[Column],
        covariates: Joint,
    ) -> Result<Self, Fault> {
        let column_of = |name: &str| columns.iter().position(|column| column.name == name);
        let covariate_columns: Vec<usize> =
            covariates.entries.iter().filter_map(|entry| column_of(&entry.name)).collect();
        let responses: Vec<usize> =
            (0..row.len()).filter(|column| !covariate_columns.contains(column)).collect();
        let unsuitable = || {
            let message = "data cannot be drawn from this density; write it as a mixture of products of named \
                           densities of columns, and give every other column a law under [covariates]";
            Fault::new(span, message)
        };
        let nodes: Vec<Node> = responses.iter().map(|&column| row[column]).collect();
        let components = components(scope, density, &nodes).ok_or_else(unsuitable)?;
        let graph = &mut scope.graph;
        let mut outputs = graph.nodes(components.iter().map(|component| component.weight));
        let mut plans = Vec::new();
        for component in components {
            // Each draw, with the responses that its arguments use.
            let mut waiting: Vec<(Draw, Vec<usize>)> = Vec::new();
            for variate in component.variates {
                let column =
                    responses.iter().copied().find(|&column| variate.subject == Real::Plus(row[column]));
                let arguments = graph.nodes(variate.arguments);
                let column = column.filter(|_| graph.afford(graph.len() / 8)).ok_or_else(unsuitable)?;
                let needed = graph.needed(&arguments, |node| !graph.uses(node).data);
                let uses: Vec<usize> =
                    responses.iter().copied().filter(|&column| needed[row[column]]).collect();
                let draw = Draw {
                    law: variate.law,
                    column,
                    arguments: outputs.len(),
                    follows_others: !uses.is_empty(),
                };
                outputs.extend(arguments);
                waiting.push((draw, uses));
            }
            if let Some(&column) =
                responses.iter().find(|&&column| waiting.iter().all(|draw| draw.0.column != column))
            {
                let Column { name, span } = &columns[column];
                let message = format!(
                    "data cannot be drawn, since the density gives {name} no law; add one under [covariates]"
                );
                return Err(Fault::new(*span, message));
            }
            plans.push(
                in_order(waiting, row.len())
                    .filter(|plan| plan.len() == responses.len())
                    .ok_or_else(unsuitable)?,
            );
        }
        let machine = Machine::new(Tape::new(graph, &[values, row].concat(), &outputs));
        Ok(Self { span, width: row.len(), covariates, covariate_columns, plans: plans.into(), machine })
    }

    pub(super) fn draw(
        &mut self,
        file: &ModelFile,
        values: &[f64],
        rng: &mut Rng,
    ) -> Result<Vec<f64>, Fault> {
        let span = self.span;
        let fault = |problem: &str| {
            Fault::new(
                span,
                format!(
                    "data cannot be drawn{}: {problem}; change the values or the density",
                    at_parameters(file, values)
                ),
            )
        };
        let (mut row, mut covariates) = (vec![0.0; self.width], vec![0.0; self.covariate_columns.len()]);
        self.covariates.draw(rng, &mut covariates)?;
        self.covariate_columns.iter().zip(covariates).for_each(|(&column, value)| row[column] = value);
        self.machine.run(&[values, &row]);

        let weights = || self.machine.outputs().take(self.plans.len());
        let total: f64 = weights().sum();
        if !(weights().all(|weight| weight >= 0.0) && (total - 1.0).abs() < 1e-9) {
            return Err(fault(&format!(
                "weights must be positive and add up to 1, and these add up to {}",
                shown(total)
            )));
        }
        let mut left = total * rng.random::<f64>();
        let chosen = weights().position(|weight| {
            left -= weight;
            left < 0.0
        });
        for draw in &self.plans[chosen.unwrap_or(0)] {
            if draw.follows_others {
                self.machine.run(&[values, &row]);
            }
            let arguments = [0, 1, 2].map(|k| self.machine.output(draw.arguments + k));
            if let Some(rule) = draw.law.broken_rule(arguments) {
                return Err(fault(&rule));
            }
            row[draw.column] = draw.law.draw(arguments, rng).ok_or_else(|| fault("a draw overflows"))?;
        }
        Ok(row)
    }
}

/// The draws, each after those that it uses, unless they use one another.
fn in_order(mut waiting: Vec<(Draw, Vec<usize>)>, width: usize) -> Option<Vec<Draw>> {
    let (mut plan, mut drawn) = (Vec::new(), vec![false; width]);
    while !waiting.is_empty() {
        let ready = waiting.iter().position(|(_, uses)| uses.iter().all(|&column| drawn[column]))?;
        let (draw, _) = waiting.remove(ready);
        drawn[draw.column] = true;
        plan.push(draw);
    }
    Some(plan)
}
