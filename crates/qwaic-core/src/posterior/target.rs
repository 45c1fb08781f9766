//! The density that samplers and optimisers see.

use crate::measurement::{Measurement, Scratch, Slope, Source};
use crate::model::Model;
use crate::random::{Rng, normal};
use crate::simd::vectorized;
use crate::state::{Hermitian, State, Thin};

/// The two parts of a log posterior density.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogDensity {
    /// The normalised log prior.
    pub prior: f64,
    /// The log likelihood of all shots.
    pub likelihood: f64,
}

impl LogDensity {
    /// The log posterior density, up to the evidence.
    pub fn total(self) -> f64 {
        self.prior + self.likelihood
    }
}

/// A posterior over unconstrained parameters, with one thread's working memory.
pub trait Target {
    /// The log density. `gradient` is set to the gradient of its total. Nothing is allocated.
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> LogDensity;

    /// Only the gradient, which can be much cheaper.
    fn gradient(&mut self, parameters: &[f64], gradient: &mut [f64]) {
        self.evaluate(parameters, gradient);
    }

    /// Only the log density. `spare` is as long as a gradient.
    fn density(&mut self, parameters: &[f64], spare: &mut [f64]) -> f64 {
        self.evaluate(parameters, spare).total()
    }

    /// Becomes a much cheaper density near this one, or itself again. Returns whether there is one.
    fn roughen(&mut self, _rough: bool) -> bool {
        false
    }

    /// A guess at each parameter's posterior standard deviation near these parameters.
    fn scales(&self, parameters: &[f64]) -> Vec<f64>;
}

/// A target whose prior and likelihood can be taken apart, which is what tempering needs.
pub trait Joint: Target + Send + Sync + Sized {
    /// As [`Target::evaluate`], but the gradient is that of the prior plus `power` times the likelihood.
    fn evaluate_at(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> LogDensity;

    /// A draw from the prior, or from near it, unless the coordinates were made for a posterior.
    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>>;

    /// The part of the log prior that is really the likelihood of other data. Its gradient is added.
    fn calibration_prior(&self, _parameters: &[f64], _gradient: &mut [f64]) -> f64 {
        0.0
    }

    /// A copy for another thread.
    fn fork(&self) -> Self;
}

/// A model of the state, joined to a measurement of it. The parameters are the model's, and then
/// those of the measurement's calibration.
pub struct QuantumTarget<'a> {
    measurement: &'a Measurement,
    model: Box<dyn Model>,
    /// The number of the model's parameters.
    own: usize,
    state: Hermitian,
    slope: Hermitian,
    /// The same two for a thin model.
    thin: Option<[Thin; 2]>,
    scratch: Scratch,
}

/// One draw, with unit trace.
pub(super) struct Observed<'a> {
    pub(super) source: Source<'a>,
    pub(super) thin: Option<&'a Thin>,
    pub(super) log_likelihood: f64,
}

impl<'a> QuantumTarget<'a> {
    /// The model must have the measurement's dimension.
    pub fn new(measurement: &'a Measurement, mut model: Box<dyn Model>) -> Self {
        let (own, dim) = (model.start().len(), measurement.dim());
        let [state, slope] = [(); 2].map(|()| Hermitian::zeros(dim));
        let thin = model.thin().map(|(rank, _)| [(); 2].map(|()| Thin::zeros(dim, rank)));
        Self { measurement, model, own, state, slope, thin, scratch: Scratch::default() }
    }

    /// Parameters near the model's pilot and the likeliest calibration.
    pub fn start(&self) -> Vec<f64> {
        self.model
            .start()
            .into_iter()
            .chain(self.measurement.calibration().into_iter().map(|(value, _)| value))
            .collect()
    }

    /// The state at these parameters, with unit trace.
    pub fn state(&mut self, parameters: &[f64]) -> &Hermitian {
        if self.load_thin(parameters) {
            self.thin.iter().for_each(|[thin, _]| thin.write(&mut self.state));
        } else {
            self.model.state(&parameters[..self.own], &mut self.state);
            self.state.normalize();
        }
        &self.state
    }

    fn load_thin(&mut self, parameters: &[f64]) -> bool {
        let Some(((_, model), [thin, _])) = self.model.thin().zip(self.thin.as_mut()) else { return false };
        model.thin_state(&parameters[..self.own], thin);
        thin.normalize();
        true
    }

    /// The same state, in the model's own form.
    pub(super) fn own_state(&mut self, parameters: &[f64]) -> State {
        match (self.load_thin(parameters), &self.thin) {
            (true, Some([thin, _])) => State::Thin(thin.clone()),
            _ => State::Dense(self.state(parameters).clone()),
        }
    }

    pub(super) fn observe<'b>(&'b mut self, parameters: &'b [f64]) -> Observed<'b> {
        self.state(parameters);
        let source = Source { state: &self.state, calibration: &parameters[self.own..] };
        let (thin, scratch) = (self.thin.as_ref().map(|[thin, _]| thin), &mut self.scratch);
        let log_likelihood = thin
            .and_then(|thin| self.measurement.thin_log_likelihood(thin, None, scratch))
            .unwrap_or_else(|| self.measurement.log_likelihood(source, None, scratch));
        Observed { source, thin, log_likelihood }
    }

    /// The density and its gradient, if the model is thin and the measurement is faster that way.
    fn evaluate_thin(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> Option<LogDensity> {
        let [state, slope] = self.thin.as_mut()?;
        let (_, model) = self.model.thin().filter(|thin| self.measurement.prefers_thin(thin.0))?;
        model.thin_state(parameters, state);
        let likelihood = self.measurement.thin_log_likelihood(state, Some(slope), &mut self.scratch)?;
        slope.columns *= power;
        slope.floor *= power;
        Some(LogDensity { prior: model.pull_back_thin(parameters, state, slope, gradient), likelihood })
    }

    /// What the model reports of the parameters whose state was last asked for.
    pub(super) fn reported(&self, parameters: &[f64]) -> Vec<f64> {
        self.model.reported(&parameters[..self.own])
    }

    /// Refuses parameters at which the model gives no state.
    pub(super) fn check(&mut self, parameters: &[f64]) -> crate::Result<()> {
        self.model.check(&parameters[..self.own])
    }

    pub(super) fn into_model(self) -> Box<dyn Model> {
        self.model
    }

    /// The log prior, and what `likelihood` returns.
    fn with_gradient<T>(
        &mut self,
        parameters: &[f64],
        gradient: &mut [f64],
        likelihood: impl FnOnce(&Measurement, Source, Slope, &mut Scratch) -> T,
    ) -> (f64, T) {
        let ((own, calibration), (gradient, rest)) =
            (parameters.split_at(self.own), gradient.split_at_mut(self.own));
        self.model.state(own, &mut self.state);
        let (source, slope) =
            (Source { state: &self.state, calibration }, Slope { state: &mut self.slope, calibration: rest });
        let value = likelihood(self.measurement, source, slope, &mut self.scratch);
        let prior = self.model.pull_back(own, &mut self.slope, gradient);
        (prior + self.measurement.calibration_prior(calibration, rest), value)
    }
}

impl Joint for QuantumTarget<'_> {
    fn evaluate_at(&mut self, power: f64, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        if let Some(density) = self.evaluate_thin(power, parameters, gradient) {
            return density;
        }
        let (prior, likelihood) =
            self.with_gradient(parameters, gradient, |data, source, mut slope, scratch| {
                let likelihood = data.log_likelihood(source, Some(slope.reborrow()), scratch);
                slope.scale(power);
                likelihood
            });
        LogDensity { prior, likelihood }
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        let mut parameters = self.model.draw(rng)?;
        parameters
            .extend(self.measurement.calibration().into_iter().map(|(mean, sd)| mean + sd * normal(rng)));
        Some(parameters).filter(|parameters| !parameters.is_empty())
    }

    fn calibration_prior(&self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        self.measurement.calibration_prior(&parameters[self.own..], &mut gradient[self.own..])
    }

    fn fork(&self) -> Self {
        Self::new(self.measurement, self.model.fork())
    }
}

impl Target for QuantumTarget<'_> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> LogDensity {
        if let Some(density) = self.evaluate_thin(1.0, parameters, gradient) {
            return density;
        }
        let (prior, likelihood) = self.with_gradient(parameters, gradient, |data, source, slope, scratch| {
            data.log_likelihood(source, Some(slope), scratch)
        });
        LogDensity { prior, likelihood }
    }

    fn gradient(&mut self, parameters: &[f64], gradient: &mut [f64]) {
        if self.evaluate_thin(1.0, parameters, gradient).is_none() {
            self.with_gradient(parameters, gradient, Measurement::slope);
        }
    }

    fn density(&mut self, parameters: &[f64], spare: &mut [f64]) -> f64 {
        let ((own, calibration), (spare, rest)) =
            (parameters.split_at(self.own), spare.split_at_mut(self.own));
        self.model.state(own, &mut self.state);
        self.measurement.log_likelihood(Source { state: &self.state, calibration }, None, &mut self.scratch)
            + self.model.log_prior(own, &mut self.slope, spare)
            + self.measurement.calibration_prior(calibration, rest)
    }

    fn roughen(&mut self, rough: bool) -> bool {
        self.model.roughen(rough)
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        let calibration = self.measurement.calibration().into_iter().map(|(_, scale)| scale);
        self.model.scales(&parameters[..self.own]).into_iter().chain(calibration).collect()
    }
}

/// A target in units of its scales, measured from a centre, so that every coordinate is of order 1.
pub(super) struct Standardized<'a> {
    target: &'a mut dyn Target,
    units: Units,
    parameters: Vec<f64>,
}

/// The change of coordinates of a [`Standardized`] target.
#[derive(Debug, Clone)]
pub(super) struct Units {
    pub(super) centre: Vec<f64>,
    pub(super) scales: Vec<f64>,
}

impl Units {
    pub(super) fn around(target: &dyn Target, centre: &[f64]) -> Self {
        Self { centre: centre.to_vec(), scales: target.scales(centre) }
    }

    /// The parameters at a standardised position.
    #[inline(always)]
    pub(super) fn parameters<T: Copy + Into<f64>>(&self, position: &[T]) -> impl Iterator<Item = f64> {
        self.centre
            .iter()
            .zip(&self.scales)
            .zip(position)
            .map(|((centre, scale), &unit)| centre + scale * unit.into())
    }
}

impl<'a> Standardized<'a> {
    pub(super) fn new(target: &'a mut dyn Target, units: Units) -> Self {
        Self { target, parameters: units.centre.clone(), units }
    }

    pub(super) fn len(&self) -> usize {
        self.parameters.len()
    }

    pub(super) fn log_density(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.in_own_units(position, gradient, |target, at, gradient| target.evaluate(at, gradient).total())
    }

    pub(super) fn gradient(&mut self, position: &[f64], gradient: &mut [f64]) {
        self.in_own_units(position, gradient, |target, at, gradient| target.gradient(at, gradient));
    }

    /// The log density of a rough target's exact self.
    pub(super) fn exact_density(&mut self, position: &[f64], spare: &mut [f64]) -> f64 {
        self.target.roughen(false);
        let density = self.in_own_units(position, spare, |target, at, spare| target.density(at, spare));
        self.target.roughen(true);
        density
    }

    fn in_own_units<T>(
        &mut self,
        position: &[f64],
        gradient: &mut [f64],
        evaluate: impl FnOnce(&mut dyn Target, &[f64], &mut [f64]) -> T,
    ) -> T {
        let (units, parameters) = (&self.units, self.parameters.as_mut_slice());
        vectorized(|| {
            parameters.iter_mut().zip(units.parameters(position)).for_each(|(to, from)| *to = from)
        });
        let value = evaluate(self.target, parameters, gradient);
        vectorized(|| gradient.iter_mut().zip(&units.scales).for_each(|(slope, scale)| *slope *= scale));
        value
    }
}
