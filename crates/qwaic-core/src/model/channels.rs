//! A state carried through a sequence of channels, as its 4^q Pauli components.

use super::Model;
use super::laws::{draw_share, logistic, normals, uniform_share};
use crate::measurement::PauliSum;
use crate::random::{Rng, normal};
use crate::simd::dot;
use crate::state::{Channel, Hermitian, Transfer};

/// What a parameter stands for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Kind {
    /// An angle in radians, with a normal prior of this sd.
    Angle(f64),
    /// The logit of a rate, which is uniform.
    Rate,
}

impl Kind {
    /// The value, and its slope in the parameter.
    fn value(self, parameter: f64) -> (f64, f64) {
        match self {
            Self::Angle(_) => (parameter, 1.0),
            Self::Rate => (logistic(parameter), logistic(parameter) * logistic(-parameter)),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    /// A [`Channel`] on one qubit, with the parameter behind each of its numbers that is not 0.
    Local { qubit: usize, sources: [Option<usize>; 6] },
    /// CZ between all neighbours on a line.
    Entangle,
    /// White noise, with the parameter behind its rate.
    White(usize),
}

#[derive(Clone)]
pub(super) struct Channels {
    qubits: usize,
    kinds: Vec<Kind>,
    /// How many of the parameters, from the first, are reported.
    reported: usize,
    steps: Vec<Step>,
    sum: PauliSum,
    /// The components before each step and after the last, which are scaled so that they add up to W.
    stages: Vec<Vec<f64>>,
    /// The slope in the components after a step, and before it.
    slopes: [Vec<f64>; 2],
    /// For each string, the string and the sign that the CZ gates turn it into.
    entangled: Vec<(usize, f64)>,
}

impl Channels {
    pub(super) fn new(input: &Hermitian, kinds: Vec<Kind>, reported: usize, steps: Vec<Step>) -> Self {
        let (qubits, strings) = (input.dim().ilog2() as usize, Vec::from_iter(0..input.dim().pow(2)));
        let (mut sum, mut first) = (PauliSum::new(qubits, &strings), vec![0.0; strings.len()]);
        sum.traces(input, &mut first);
        first.iter_mut().for_each(|component| *component /= input.dim() as f64);
        let entangled = strings.iter().map(|&string| entangle(string, qubits)).collect();
        let (stages, slopes) = (vec![first.clone(); steps.len() + 1], [first.clone(), first]);
        Self { qubits, kinds, reported, steps, sum, stages, slopes, entangled }
    }
}

/// The image of a Pauli string under the CZ gates. Two bits hold each letter: I, X, Y, Z.
fn entangle(mut string: usize, qubits: usize) -> (usize, f64) {
    let mut sign = 1.0;
    for shift in (0..qubits - 1).map(|qubit| 2 * qubit) {
        let (a, b) = (string >> shift & 3, string >> (shift + 2) & 3);
        let flips = |letter: usize| usize::from(letter == 1 || letter == 2);
        // An X or a Y gives its neighbour a factor Z.
        string ^= (3 * flips(b) + 12 * flips(a)) << shift;
        sign *= if flips(a) * flips(b) == 1 && a != b { -1.0 } else { 1.0 };
    }
    (string, sign)
}

fn channel(kinds: &[Kind], sources: [Option<usize>; 6], parameters: &[f64]) -> Channel {
    Channel(sources.map(|source| source.map_or(0.0, |k| kinds[k].value(parameters[k]).0)))
}

/// Multiplies the components by a matrix on the letter whose place value is `run`.
fn transform(matrix: impl Fn(usize, usize) -> f64, run: usize, input: &[f64], output: &mut [f64]) {
    let matrix: Transfer = std::array::from_fn(|j| std::array::from_fn(|k| matrix(j, k)));
    for (input, output) in input.chunks_exact(4 * run).zip(output.chunks_exact_mut(4 * run)) {
        let letters: [&[f64]; 4] = std::array::from_fn(|k| &input[k * run..][..run]);
        for (row, output) in matrix.iter().zip(output.chunks_exact_mut(run)) {
            for (place, entry) in output.iter_mut().enumerate() {
                *entry = row.iter().zip(letters).map(|(weight, letter)| weight * letter[place]).sum();
            }
        }
    }
}

/// The gradient in that matrix, from the slope in its output.
fn matrix_slope(run: usize, input: &[f64], slope: &[f64]) -> Transfer {
    let mut sums = Transfer::default();
    for (input, slope) in input.chunks_exact(4 * run).zip(slope.chunks_exact(4 * run)) {
        for place in 0..run {
            let letters: [f64; 4] = std::array::from_fn(|k| input[k * run + place]);
            for (j, row) in sums.iter_mut().enumerate() {
                row.iter_mut().zip(letters).for_each(|(sum, letter)| *sum += slope[j * run + place] * letter);
            }
        }
    }
    sums
}

fn permute(images: &[(usize, f64)], input: &[f64], output: &mut [f64]) {
    images.iter().zip(input).for_each(|(&(image, sign), component)| output[image] = sign * component);
}

fn whiten(rate: f64, input: &[f64], output: &mut [f64]) {
    output.iter_mut().zip(input).for_each(|(to, from)| *to = (1.0 - rate) * from);
    output[0] = input[0];
}

impl Model for Channels {
    fn start(&self) -> Vec<f64> {
        vec![0.0; self.kinds.len()]
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        let draw = |kind: &Kind| match kind {
            Kind::Angle(sd) => sd * normal(rng),
            Kind::Rate => draw_share(rng),
        };
        Some(self.kinds.iter().map(draw).collect())
    }

    fn state(&mut self, parameters: &[f64], state: &mut Hermitian) {
        for (index, step) in self.steps.iter().enumerate() {
            let (done, rest) = self.stages.split_at_mut(index + 1);
            let (input, output) = (&done[index], &mut rest[0]);
            match *step {
                Step::Local { qubit, sources } => {
                    let matrix = channel(&self.kinds, sources, parameters).transfer();
                    transform(|j, k| matrix[j][k], 1 << (2 * (self.qubits - 1 - qubit)), input, output);
                }
                Step::Entangle => permute(&self.entangled, input, output),
                Step::White(k) => whiten(logistic(parameters[k]), input, output),
            }
        }
        self.sum.operator(&self.stages[self.steps.len()], state);
    }

    fn pull_back(&mut self, parameters: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let [after, before] = &mut self.slopes;
        self.sum.traces(slope, after);
        gradient.fill(0.0);
        for (step, input) in self.steps.iter().zip(&self.stages).rev() {
            match *step {
                Step::Local { qubit, sources } => {
                    let (channel, run) =
                        (channel(&self.kinds, sources, parameters), 1 << (2 * (self.qubits - 1 - qubit)));
                    let (matrix, slopes) =
                        (channel.transfer(), channel.pull_back(&matrix_slope(run, input, after)));
                    sources
                        .iter()
                        .zip(slopes)
                        .for_each(|(source, slope)| source.iter().for_each(|&k| gradient[k] += slope));
                    transform(|j, k| matrix[k][j], run, after, before);
                }
                Step::Entangle => permute(&self.entangled, after, before),
                Step::White(k) => {
                    gradient[k] -= dot(&after[1..], &input[1..]);
                    whiten(logistic(parameters[k]), after, before);
                }
            }
            std::mem::swap(after, before);
        }
        let prior = |((kind, &parameter), slope): ((&Kind, &f64), &mut f64)| {
            *slope *= kind.value(parameter).1;
            match *kind {
                Kind::Angle(sd) => normals(&[parameter], sd, std::slice::from_mut(slope)),
                Kind::Rate => {
                    let (density, own) = uniform_share(parameter);
                    *slope += own;
                    density
                }
            }
        };
        self.kinds.iter().zip(parameters).zip(gradient).map(prior).sum()
    }

    fn reported(&self, parameters: &[f64]) -> Vec<f64> {
        self.kinds[..self.reported].iter().zip(parameters).map(|(kind, &value)| kind.value(value).0).collect()
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }
}
