//! The states that data are simulated from, and the fit of those data.

use qwaic::{
    Data, Experiment, FitOptions, FitResult, Hermitian, Noise, Result, Sampling, Silent, TargetState, c64,
};
use qwaic_core::random::{Purpose, Rng, complex_normal, normal, stream};
use qwaic_core::state::random_state;
use rand::RngExt;

pub const TARGETS: [&str; 3] = ["ghz", "w", "random"];
/// The last of these ignores the target.
pub const NOISES: [&str; 5] = ["white 0.4%", "white 10%", "local", "rank-2 admixture", "random mixed"];

/// One kind of truth at one size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Regime {
    pub target: &'static str,
    pub noise: &'static str,
    pub qubits: usize,
}

impl Regime {
    pub fn all(qubits: usize) -> impl Iterator<Item = Self> {
        let pairs = TARGETS.into_iter().flat_map(|target| NOISES.map(|noise| (target, noise)));
        pairs
            .filter(|&(target, noise)| noise != "random mixed" || target == "random")
            .map(move |(target, noise)| Self { target, noise, qubits })
    }

    /// A fresh target and truth.
    pub fn draw(self, seed: u64) -> Result<Truth> {
        let (dims, dim, mut rng) =
            (vec![2; self.qubits], 1 << self.qubits, stream(seed, Purpose::Simulation, 1));
        let target = match self.target {
            "random" => {
                TargetState::from_ket(&(0..dim).map(|_| complex_normal(&mut rng)).collect::<Vec<c64>>())?
            }
            name => qwaic::load_state(name, Some(&dims))?,
        };
        let noisy = |noise: &str| noise.parse::<Noise>()?.apply(target.density(), &dims);
        let state = match self.noise {
            "white 0.4%" => noisy("white=0.004")?,
            "white 10%" => noisy("white=0.1")?,
            "local" => {
                let [x, y, z] = [(); 3].map(|()| 0.05 * normal(&mut rng));
                let [a, b, c] = [(); 3].map(|()| rng.random_range(0.005..0.03));
                noisy(&format!("rx={x},ry={y},rz={z},damping={a},dephasing={b},depolarizing={c}"))?
            }
            "rank-2 admixture" => {
                Hermitian::weighted_sum([(0.92, target.density()), (0.08, &random_state(dim, 1, &mut rng))])
            }
            _ => random_state(dim, dim, &mut rng),
        };
        Ok(Truth { dims, target, state, seed, rng })
    }
}

pub struct Truth {
    pub dims: Vec<usize>,
    pub target: TargetState,
    pub state: Hermitian,
    pub seed: u64,
    pub rng: Rng,
}

impl Truth {
    pub fn fidelity(&self) -> f64 {
        self.target.density().dot(&self.state)
    }

    pub fn fit(&self, experiment: &Experiment, options: FitOptions) -> Result<FitResult> {
        let sampling = Sampling { seed: self.seed, ..Sampling::default() };
        let options = FitOptions { target: Some(self.target.clone()), sampling, ..options };
        Ok(qwaic::fit(&Data::new(experiment)?, &options, &Silent)?.result)
    }

    /// D(truth || estimate).
    pub fn divergence(&self, estimate: &Hermitian) -> Result<f64> {
        Ok(self.state.dot(&self.state.eigen()?.log()) - self.state.dot(&estimate.eigen()?.log()))
    }
}
