//! Times the sampler on model files, and on the same models written in Rust in the same coordinates.
//!
//! Run it with `cargo run --release -p qwaic-formula --example speed`.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::time::Instant;

use qwaic_core::experiment::{Counts, LocalCounts};
use qwaic_core::measurement::{Design, Measurement, simulate_local};
use qwaic_core::model::{Family, Model};
use qwaic_core::posterior::{Monitor, Sampling, Silent, sample};
use qwaic_core::random::{Purpose, Rng, normal, stream};
use qwaic_core::state::Hermitian;
use qwaic_core::{Result, c64};
use qwaic_formula::Formula;

#[derive(Clone, Copy)]
enum Written {
    /// examples/models/noisy-angle.toml.
    Angle,
    /// A A* for a Gaussian matrix with this many rows.
    Gaussian(usize),
}

impl Written {
    fn text(self) -> String {
        match self {
            Self::Angle => include_str!("../../../examples/models/noisy-angle.toml").into(),
            Self::Gaussian(dim) => format!(
                "state = '(A + i*B) * dagger(A + i*B)'\n[parameters]\nA = 'normal(0, 1)[{dim}, {dim}]'\nB = 'normal(0, 1)[{dim}, {dim}]'"
            ),
        }
    }
}

impl Family for Written {
    fn name(&self) -> String {
        match self {
            Self::Angle => "noisy angle".into(),
            Self::Gaussian(dim) => format!("Gaussian {dim} by {dim}"),
        }
    }

    fn rank(&self) -> usize {
        if let Self::Gaussian(dim) = *self { dim } else { 2 }
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.fork())
    }
}

impl Model for Written {
    fn start(&self) -> Vec<f64> {
        vec![0.5; if let Self::Gaussian(dim) = self { 2 * dim * dim } else { 1 }]
    }

    fn draw(&self, rng: &mut Rng) -> Option<Vec<f64>> {
        Some(self.start().iter().map(|_| normal(rng)).collect())
    }

    fn state(&mut self, u: &[f64], state: &mut Hermitian) {
        let (Self::Gaussian(dim), packed) = (*self, state.packed_mut()) else {
            let ((sin, cos), length) = ((PI / (1.0 + (-u[0]).exp())).sin_cos(), (PI / 32.0).cos().powi(2));
            let (x, z) = (0.5 * length * sin, 0.5 * length * cos);
            return state.packed_mut().copy_from_slice(&[0.5 + z, x, x, 0.5 - z]);
        };
        let factor = |j: usize, k: usize| c64::new(u[j * dim + k], u[(dim + j) * dim + k]);
        for j in 0..dim {
            for k in 0..=j {
                let entry: c64 = (0..dim).map(|l| factor(j, l) * factor(k, l).conj()).sum();
                (packed[j * dim + k], packed[k * dim + j]) = (entry.re + entry.im, entry.re - entry.im);
            }
        }
    }

    fn pull_back(&mut self, u: &[f64], slope: &mut Hermitian, gradient: &mut [f64]) -> f64 {
        let Self::Gaussian(dim) = *self else {
            let (share, s) = (1.0 / (1.0 + (-u[0]).exp()), slope.packed());
            let ((sin, cos), length) = ((PI * share).sin_cos(), (PI / 32.0).cos().powi(2));
            let along = length * (cos * (s[1] + s[2]) - sin * (s[0] - s[3]));
            gradient[0] = along * FRAC_PI_2 * share * (1.0 - share) + 1.0 - 2.0 * share;
            return (share * (1.0 - share)).ln();
        };
        for j in 0..dim {
            for k in 0..dim {
                let term = |l: usize| slope.entry(j, l) * c64::new(u[l * dim + k], u[(dim + l) * dim + k]);
                let (entry, re, im) = ((0..dim).map(term).sum::<c64>(), j * dim + k, (dim + j) * dim + k);
                (gradient[re], gradient[im]) = (2.0 * entry.re - u[re], 2.0 * entry.im - u[im]);
            }
        }
        -0.5 * u.iter().map(|u| u * u + TAU.ln()).sum::<f64>()
    }

    fn fork(&self) -> Box<dyn Model> {
        Box::new(*self)
    }
}

fn main() -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("the first pool");
    for (mut written, draws) in [
        (Written::Angle, 10_000),
        (Written::Gaussian(2), 1000),
        (Written::Gaussian(4), 300),
        (Written::Gaussian(8), 100),
    ] {
        let Formula::Quantum(formula) = Formula::parse("formula", &written.text())? else { unreachable!() };
        let (rng, mut truth) = (&mut stream(0, Purpose::Simulation, 0), Hermitian::zeros(written.rank()));
        let at = written.draw(rng).expect("a draw");
        written.state(&at, &mut truth);
        truth.normalize();
        let sites = LocalCounts::pauli(formula.dims().len())?.sites().to_vec();
        let counts = simulate_local(&truth, sites, None, 3000, Design::Random, rng)?;
        let measurement = Measurement::new(&Counts::Local(counts).into())?;
        // The least time of three, and the least for each gradient.
        let mut best = [[f64::INFINITY; 2]; 2];
        for seed in 0..3 {
            for (best, family) in best.iter_mut().zip([&formula as &dyn Family, &written]) {
                let (start, sampling) =
                    (Instant::now(), Sampling { draws: Some(draws), seed, ..Sampling::default() });
                let posterior = sample(family, &measurement, &truth, sampling, &Monitor::default(), &Silent)?;
                let seconds = start.elapsed().as_secs_f64();
                *best = [best[0].min(seconds), best[1].min(seconds / posterior.diagnostics.gradients as f64)];
            }
        }
        let [[file, file_step], [rust, rust_step]] = best;
        let (name, ratio, step_ratio) = (written.name(), file / rust, file_step / rust_step);
        println!(
            "{name}: file {file:.3} s, Rust {rust:.3} s, ratio {ratio:.2}, for each gradient {step_ratio:.2}"
        );
    }
    Ok(())
}
