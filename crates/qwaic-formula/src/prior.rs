//! The prior of a model file, on unconstrained coordinates.

use std::sync::Arc;

use qwaic_core::random::{Purpose, Rng, stream};
use qwaic_core::theory::Domain;
use qwaic_core::{Result, invalid};

use crate::fault::shown;
use crate::file::at_values;
use crate::joint::{Joint, scope_of_laws};
use crate::lower::Value;
use crate::program::{Machine, Real, Tape, Uses};
use crate::{Fault, Law, ModelFile, Support};

/// The map from coordinates to values, with the density that it gives the coordinates.
#[derive(Debug, Clone)]
pub struct Prior {
    file: Arc<ModelFile>,
    joint: Joint,
    /// From the coordinates to their log density, and then the values.
    map: Machine,
    values: Vec<f64>,
}

impl Prior {
    pub(crate) fn new(file: &Arc<ModelFile>) -> Result<Self, Fault> {
        Self::compile(file, true)
    }

    /// The same map with the density of the values, which lacks the Jacobian. It is for finding modes, as
    /// those of the coordinates mean nothing to a user.
    pub fn of_values(&self) -> Result<Self> {
        Self::compile(&self.file, false).map_err(|fault| self.file.locate(&fault))
    }

    fn compile(file: &Arc<ModelFile>, with_jacobian: bool) -> Result<Self, Fault> {
        let joint = Joint::new(file, &file.parameters)?;
        let (mut scope, mut inputs, mut values, mut terms) =
            (scope_of_laws(file), Vec::new(), Vec::new(), Vec::new());
        for parameter in &file.parameters {
            let first = values.len();
            for arguments in scope.arguments_of(parameter)? {
                let coordinate = scope.graph.input(Uses::PARAMETERS);
                let (value, density) =
                    parameter.law.prior(&mut scope.graph, Real::Plus(coordinate), arguments);
                inputs.push(coordinate);
                values.push(value);
                match with_jacobian {
                    true => terms.extend(density),
                    false => terms.push(parameter.law.log_density(&mut scope.graph, value, arguments)),
                }
            }
            scope.bind(&parameter.name, Value::of_reals(parameter.shape, values[first..].iter().copied()));
        }
        // With the constants first, they fold into one.
        terms.sort_by_key(|term| term.known().is_none());
        let log_density = scope.graph.sum(terms);
        scope.afford(0, file.parameters.last().map(|parameter| parameter.span).unwrap_or_default())?;
        let outputs = scope.graph.nodes([log_density].into_iter().chain(values));
        let map = Machine::new(Tape::new(&scope.graph, &inputs, &outputs));
        Ok(Self { file: file.clone(), joint, map, values: vec![0.0; inputs.len()] })
    }

    /// The file that it is from.
    pub fn file(&self) -> &ModelFile {
        &self.file
    }

    /// The number of values, and of coordinates.
    pub fn dim(&self) -> usize {
        self.values.len()
    }

    /// Moves to these coordinates, and returns their values. Nothing is allocated.
    pub fn set(&mut self, coordinates: &[f64]) -> &[f64] {
        self.map.run(&[coordinates]);
        self.values.iter_mut().zip(self.map.outputs().skip(1)).for_each(|(to, from)| *to = from);
        &self.values
    }

    /// The values at the last [`Self::set`].
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The normalised log density of the coordinates of the last [`Self::set`]. `gradient` is set to that
    /// of the log density plus a function whose gradient in the values is `slope`. Where either is not
    /// finite, the density is zero and so is the gradient.
    pub fn pull_back(&mut self, slope: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.copy_from_slice(self.map.pull_back([1.0].into_iter().chain(slope.iter().copied())));
        finite_or_impossible(self.map.output(0), gradient)
    }

    /// The coordinates of a draw.
    pub fn draw(&mut self, rng: &mut Rng) -> Result<Vec<f64>> {
        self.try_draw(rng).map_err(|fault| self.file.locate(&fault))
    }

    fn try_draw(&mut self, rng: &mut Rng) -> Result<Vec<f64>, Fault> {
        let mut values = vec![0.0; self.dim()];
        self.joint.draw(rng, &mut values)?;
        self.try_coordinates(&values)
    }

    /// The coordinates of these values, which must be in the support or on its edge.
    pub fn coordinates(&mut self, values: &[f64]) -> Result<Vec<f64>> {
        self.check(values)?;
        self.try_coordinates(values).map_err(|fault| self.file.locate(&fault))
    }

    pub(crate) fn try_coordinates(&mut self, values: &[f64]) -> Result<Vec<f64>, Fault> {
        let arguments = self.joint.arguments(values)?;
        let entries = self.joint.entries.iter().zip(values).zip(arguments);
        Ok(entries.map(|((entry, &value), arguments)| entry.law.coordinate(value, arguments)).collect())
    }

    /// Refuses values outside the support, or at which a law's arguments are not valid.
    pub fn check(&mut self, values: &[f64]) -> Result<()> {
        self.check_within(values, 4.0 * f64::EPSILON)
    }

    /// For each value, the s for which the density near it is like distance^(s - 1). It is 1 except on
    /// an edge of a beta or a gamma law.
    pub fn edge_shapes(&mut self, values: &[f64]) -> Vec<f64> {
        let arguments = self.joint.arguments(values).unwrap_or_default();
        let shape =
            |index: usize| match (self.joint.entries[index].law, values[index], arguments.get(index)) {
                (Law::Beta | Law::Gamma, 0.0, Some(&[shape, ..]))
                | (Law::Beta, 1.0, Some(&[_, shape, _])) => shape,
                _ => 1.0,
            };
        (0..values.len()).map(shape).collect()
    }

    /// `slack` is how far a value may pass a bound, as a share of its size.
    fn check_within(&mut self, values: &[f64], slack: f64) -> Result<()> {
        if values.len() != self.dim() {
            return Err(invalid!(
                "the model has {} parameters, and {} were given; give one value for each",
                self.dim(),
                values.len()
            ));
        }
        let arguments = self.joint.arguments(values).map_err(|fault| self.file.locate(&fault))?;
        for ((entry, &value), arguments) in self.joint.entries.iter().zip(values).zip(arguments) {
            let (low, high) = entry.law.bounds(arguments);
            let margin = slack * value.abs();
            if !(value.is_finite() && (low - margin..=high + margin).contains(&value)) {
                let [value, low, high] = [value, low, high].map(shown);
                let message = format!(
                    "{} = {value} is outside its prior; give a value from {low} to {high}",
                    entry.name
                );
                return Err(self.file.locate(&Fault::new(entry.span, message)));
            }
        }
        Ok(())
    }

    /// Values on which to try a model that costs `work` steps. They are always the same draws, and every
    /// second one is pushed towards the edges of the bounded laws, where faults tend to be.
    pub(crate) fn trials(&mut self, work: usize) -> Result<Vec<Vec<f64>>, Fault> {
        const BUDGET: usize = 1 << 22;
        let rng = &mut stream(0, Purpose::Start, 0);
        let trial = |index: usize| {
            let mut coordinates = self.try_draw(rng)?;
            for (coordinate, entry) in coordinates.iter_mut().zip(self.joint.entries.iter()) {
                if index % 2 == 1 && matches!(entry.law.support(), Support::Between | Support::Unit) {
                    *coordinate = (6.0 * *coordinate).clamp(-10.0, 10.0);
                }
            }
            let values = self.set(&coordinates).to_vec();
            self.joint.arguments(&values).map(|_| values)
        };
        (0..(BUDGET / work.max(1)).clamp(2, 256)).map(trial).collect()
    }

    /// Roughly the cost of a draw, in steps of a tape.
    pub(crate) fn work(&self) -> usize {
        self.joint.work() + self.map.work()
    }
}

/// The values as a message gives them.
pub(crate) fn at_parameters(file: &ModelFile, values: &[f64]) -> String {
    at_values(file.names(), values)
}

/// The log density if it and its gradient are finite, and otherwise that of an impossible point.
pub(crate) fn finite_or_impossible(log_density: f64, gradient: &mut [f64]) -> f64 {
    if (log_density + gradient.iter().sum::<f64>()).is_finite() {
        return log_density;
    }
    gradient.fill(0.0);
    f64::NEG_INFINITY
}

impl Domain for Prior {
    fn draw(&mut self, rng: &mut Rng) -> Result<Vec<f64>> {
        self.draw(rng)
    }

    fn values(&mut self, coordinates: &[f64]) -> &[f64] {
        self.set(coordinates)
    }

    fn pull_back(&mut self, slope: &[f64]) -> &[f64] {
        self.map.pull_back([0.0].into_iter().chain(slope.iter().copied()))
    }

    fn contains(&mut self, values: &[f64]) -> bool {
        self.check_within(values, 0.0).is_ok()
    }
}
