//! The joint law of a list of variables, each of which may depend on those before it.

use std::sync::Arc;

use qwaic_core::random::Rng;

use crate::file::at_values;
use crate::law::Arguments;
use crate::lower::Scope;
use crate::program::{Machine, Tape, Uses};
use crate::{Body, Fault, Law, ModelFile, Span, Variable};

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) law: Law,
    pub(crate) span: Span,
    /// Whether it is the first entry of a variable whose arguments vary.
    follows_others: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Joint {
    pub(crate) entries: Arc<[Entry]>,
    /// From the values of all entries to the arguments of all laws.
    arguments: Machine,
}

/// A scope in which no parameter or column has a value yet.
pub(crate) fn scope_of_laws(file: &ModelFile) -> Scope<'_> {
    const REASON: &str =
        "is not known yet: a law may use only the entries above it in its own table; reorder them";
    let mut scope = Scope::new(&file.definitions);
    file.parameters.iter().for_each(|parameter| scope.withhold(&parameter.name, REASON));
    if let Body::Density { columns, .. } = &file.body {
        columns.iter().for_each(|column| scope.withhold(&column.name, REASON));
    }
    scope
}

impl Joint {
    pub(crate) fn new(file: &ModelFile, variables: &[Variable]) -> Result<Self, Fault> {
        let (mut scope, mut entries, mut inputs, mut outputs) =
            (scope_of_laws(file), Vec::new(), Vec::new(), Vec::new());
        for variable in variables {
            let arguments = scope.arguments_of(variable)?.concat();
            let varies = arguments.iter().any(|argument| argument.known().is_none());
            outputs.extend(scope.graph.nodes(arguments));
            inputs.extend(scope.inputs([(variable.name.as_str(), variable.shape)], Uses::PARAMETERS));
            let Variable { law, span, .. } = *variable;
            let entry = |(index, name)| Entry { name, law, span, follows_others: varies && index == 0 };
            entries.extend(variable.entry_names().enumerate().map(entry));
        }
        let joint = Self {
            entries: entries.into(),
            arguments: Machine::new(Tape::new(&scope.graph, &inputs, &outputs)),
        };
        scope.afford(joint.work(), variables.last().map_or(Span::default(), |variable| variable.span))?;
        Ok(joint)
    }

    /// Roughly the cost of a draw, in steps of a tape.
    pub(crate) fn work(&self) -> usize {
        self.arguments.work() * (1 + self.entries.iter().filter(|entry| entry.follows_others).count())
    }

    /// The arguments of each entry's law at these values.
    pub(crate) fn arguments(&mut self, values: &[f64]) -> Result<Vec<Arguments<f64>>, Fault> {
        self.arguments.run(&[values]);
        (0..values.len()).map(|index| self.checked_arguments(index, values)).collect()
    }

    fn checked_arguments(&self, index: usize, values: &[f64]) -> Result<Arguments<f64>, Fault> {
        let arguments = [0, 1, 2].map(|k| self.arguments.output(3 * index + k));
        match self.entries[index].law.broken_rule(arguments) {
            None => Ok(arguments),
            Some(rule) => Err(self.fault(index, &rule, values)),
        }
    }

    fn fault(&self, index: usize, problem: &str, values: &[f64]) -> Fault {
        let place = at_values(self.entries.iter().map(|entry| entry.name.clone()), &values[..index]);
        Fault::new(self.entries[index].span, format!("{problem}{place}; change the arguments"))
    }

    /// Sets `values` to a draw.
    pub(crate) fn draw(&mut self, rng: &mut Rng, values: &mut [f64]) -> Result<(), Fault> {
        for index in 0..values.len() {
            let Entry { law, follows_others, .. } = self.entries[index];
            if follows_others {
                self.arguments.run(&[values]);
            }
            let value = law.draw(self.checked_arguments(index, values)?, rng);
            values[index] =
                value.ok_or_else(|| self.fault(index, "a draw from this law overflows", values))?;
        }
        Ok(())
    }
}
