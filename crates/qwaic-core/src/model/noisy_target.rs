//! The target after noise of unknown strength. Rates and angles mean what they do in [`crate::state::Noise`].

use super::catalog::Request;
use super::channels::{Channels, Kind, Step};
use super::{Family, Model};
use crate::state::{Channel, TargetState};
use crate::{Result, invalid, quoted};

const ANGLE_SD: f64 = 0.5;
/// Each kind of noise, in the order applied, with its places in a [`Channel`].
const NOISES: [(&str, std::ops::Range<usize>); 5] =
    [("rotation", 0..3), ("damping", 3..4), ("dephasing", 4..5), ("depolarizing", 5..6), ("white", 0..0)];

#[derive(Clone)]
pub(super) struct NoisyTarget {
    name: String,
    rank: usize,
    labels: Vec<String>,
    model: Channels,
}

impl NoisyTarget {
    pub(super) fn new(request: &mut Request) -> Result<Self> {
        let (qubits, (named, target)) = (request.qubits()?, request.state()?);
        let noises = chosen(request.spec.take::<String>("noise", "a list")?)?;
        let each = match request.spec.take::<String>("rates", "global or each")?.as_deref() {
            None | Some("global") => false,
            Some("each") => true,
            Some(other) => return Err(invalid!("rates is {}; give global or each", quoted(other))),
        };
        let mut options = Vec::new();
        options.extend((noises.len() < NOISES.len()).then(|| format!("noise={}", noises.join("+"))));
        options.extend(each.then(|| "rates=each".into()));
        options.extend(named.map(|text| format!("state={text}")));
        let name = format!("noisy-target:{}", options.join(",")).trim_end_matches(':').into();

        let (mut labels, mut kinds, mut sources) = (Vec::new(), Vec::new(), vec![[None; 6]; qubits]);
        for place in NOISES.into_iter().filter(|noise| noises.contains(&noise.0)).flat_map(|noise| noise.1) {
            for (qubit, sources) in sources.iter_mut().enumerate() {
                if each || qubit == 0 {
                    let label = Channel::NAMES[place];
                    labels.push(if each { format!("{label}[{qubit}]") } else { label.into() });
                    kinds.push(if place < 3 { Kind::Angle(ANGLE_SD) } else { Kind::Rate });
                }
                sources[place] = Some(kinds.len() - 1);
            }
        }
        let mut steps: Vec<Step> =
            sources.into_iter().enumerate().map(|(qubit, sources)| Step::Local { qubit, sources }).collect();
        if noises.contains(&"white") {
            steps.push(Step::White(kinds.len()));
            kinds.push(Kind::Rate);
            labels.push("white".into());
        }
        let model = Channels::new(target.density(), kinds, labels.len(), steps);
        Ok(Self { name, rank: rank(&model, &target, &noises)?, labels, model })
    }
}

/// The kinds of noise in a list such as `damping+dephasing`, in the order applied.
fn chosen(list: Option<String>) -> Result<Vec<&'static str>> {
    let all = NOISES.map(|noise| noise.0);
    let Some(list) = list.map(|list| list.replace("ising", "izing")) else { return Ok(all.to_vec()) };
    let given: Vec<&str> = list.split('+').map(str::trim).collect();
    if let Some(unknown) = given.iter().find(|name| !all.contains(name)) {
        return Err(invalid!("there is no noise {}; join any of {} with +", quoted(unknown), all.join(", ")));
    }
    Ok(all.into_iter().filter(|name| given.contains(name)).collect())
}

/// The rank at generic rates, which is the largest.
fn rank(model: &Channels, target: &TargetState, noises: &[&str]) -> Result<usize> {
    let mut state = target.density().clone();
    if noises.iter().any(|noise| ["white", "depolarizing"].contains(noise)) {
        return Ok(state.dim());
    }
    let generic: Vec<f64> = (0..model.start().len()).map(|k| 0.5 + 0.3 * (k as f64).sin()).collect();
    model.fork().state(&generic, &mut state);
    Ok(state.eigenvalues()?.iter().filter(|&&value| value > 1e-14).count())
}

impl Family for NoisyTarget {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn rank(&self) -> usize {
        self.rank
    }

    fn has_many_modes(&self) -> bool {
        true
    }

    fn model(&self, _: &crate::state::Hermitian, _: f64) -> Result<Box<dyn Model>> {
        Ok(self.model.fork())
    }

    fn reported(&self) -> Vec<String> {
        self.labels.clone()
    }
}
