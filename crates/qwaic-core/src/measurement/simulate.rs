//! Counts drawn from a known state.

use std::collections::BTreeMap;

use rand_distr::{Binomial, Distribution};

use super::build::{LocalSettings, general_effects};
use super::{Design, MAX_SHOTS, Scratch, dense};
use crate::experiment::{
    Basis, GeneralCounts, LocalCounts, Readout, Setting, StabilizerBasis, StabilizerCounts, check_register,
    digits,
};
use crate::random::Rng;
use crate::state::Hermitian;
use crate::{Result, invalid};

const MOST_SETTINGS: f64 = 1e6;
/// Outcomes whose probabilities are found together, and the most that may get counts.
const HELD_OUTCOMES: f64 = (1 << 21) as f64;
const MOST_COUNTED: f64 = (1 << 24) as f64;
/// Every shot draws its own basis.
const MOST_CLIFFORD_SHOTS: f64 = 1e7;

fn check(state: &Hermitian, dims: &[usize], shots: f64, most: f64) -> Result<()> {
    let (own, needed) = (state.dim(), check_register(dims)?);
    if own != needed {
        return Err(invalid!(
            "the state has dimension {own} but the measurement {needed}; choose one that fits it"
        ));
    }
    if !(1.0..=most).contains(&shots) {
        return Err(invalid!("{shots:e} shots in all cannot be simulated; use 1 to {most:e}"));
    }
    Ok(())
}

/// Measures every product of the sites' bases: `shots` in each for a fixed design, and `shots` in all
/// for a random one. The time does not grow with the shots.
pub fn simulate_local(
    state: &Hermitian,
    sites: Vec<Vec<Basis>>,
    readout: Option<&Readout>,
    shots: u64,
    design: Design,
    rng: &mut Rng,
) -> Result<LocalCounts> {
    let mut counts = LocalCounts::new(sites.clone())?;
    let choices: Vec<usize> = sites.iter().map(Vec::len).collect();
    let possible: f64 = choices.iter().map(|&bases| bases as f64).product();
    check(
        state,
        &counts.dims(),
        shots as f64 * if design == Design::Fixed { possible } else { 1.0 },
        MAX_SHOTS,
    )?;
    if possible > MOST_SETTINGS {
        return Err(invalid!(
            "there would be {possible:e} settings, and the limit is {MOST_SETTINGS:e}; use fewer bases"
        ));
    }
    let settings: Vec<Vec<usize>> = (0..possible as u64).map(|index| digits(index, &choices)).collect();
    let totals = match design {
        Design::Fixed => vec![shots; settings.len()],
        Design::Random => multinomial(shots, &vec![1.0; settings.len()], rng),
    };
    let (settings, totals): (Vec<_>, Vec<_>) =
        settings.into_iter().zip(totals).filter(|pair| pair.1 > 0).unzip();
    let widest =
        sites.iter().map(|bases| bases.iter().map(|basis| basis.effects().len()).max().unwrap_or(1) as f64);
    let outcomes: f64 = widest.product();
    let counted: f64 = totals.iter().map(|&total| outcomes.min(total as f64)).sum();
    if counted.max(outcomes) > MOST_COUNTED {
        return Err(invalid!(
            "the table could have over {MOST_COUNTED} rows, which is the limit; use fewer shots or sites"
        ));
    }
    let together = (HELD_OUTCOMES / outcomes).ceil() as usize;
    for (settings, totals) in settings.chunks(together).zip(totals.chunks(together)) {
        let local = LocalSettings::new(&sites, settings)?;
        let effects = match readout {
            Some(readout) => local.digits(readout)?.over(local.effects()?),
            None => local.effects()?,
        };
        let mut weights =
            vec![0.0; settings.iter().map(|setting| local.widths(setting).iter().product::<usize>()).sum()];
        effects.apply(state, &mut weights, &mut Scratch::default());
        let mut rest = weights.as_slice();
        for (setting, &total) in settings.iter().zip(totals) {
            let (widths, weights);
            widths = local.widths(setting);
            (weights, rest) = rest.split_at(widths.iter().product());
            for (outcome, count) in
                multinomial(total, weights, rng).into_iter().enumerate().filter(|cell| cell.1 > 0)
            {
                counts.add(setting, &digits(outcome as u64, &widths), count as f64)?;
            }
        }
    }
    Ok(counts)
}

/// Measures qubits in a uniformly random stabiliser basis for each shot.
pub fn simulate_clifford(state: &Hermitian, shots: u64, rng: &mut Rng) -> Result<StabilizerCounts> {
    let qubits = state.dim().ilog2() as usize;
    check(state, &vec![2; qubits], shots as f64, MOST_CLIFFORD_SHOTS)?;
    let (mut counts, mut totals) = (StabilizerCounts::new(qubits)?, BTreeMap::new());
    for _ in 0..shots {
        *totals.entry(StabilizerBasis::random(qubits, rng)).or_insert(0) += 1;
        counts.check_bases(totals.len())?;
    }
    let (mut weights, scratch) = (vec![0.0; state.dim()], &mut Scratch::default());
    for (basis, total) in totals {
        let kets = basis.kets();
        dense::from_kets(state.dim(), &kets.iter().map(Vec::as_slice).collect::<Vec<_>>())?.apply(
            state,
            &mut weights,
            scratch,
        );
        for (outcome, count) in
            multinomial(total, &weights, rng).into_iter().enumerate().filter(|cell| cell.1 > 0)
        {
            counts.add_outcome(basis.clone(), outcome, count as f64)?;
        }
    }
    Ok(counts)
}

/// Gives each setting `shots` counts from the state, and its backgrounds on top.
pub fn simulate_general(
    state: &Hermitian,
    dims: &[usize],
    settings: Vec<Setting>,
    shots: u64,
    rng: &mut Rng,
) -> Result<GeneralCounts> {
    check(state, dims, shots as f64 * settings.len() as f64, MAX_SHOTS)?;
    let (mut counts, mut checked) = (GeneralCounts::new(dims.to_vec())?, GeneralCounts::new(dims.to_vec())?);
    for mut setting in settings {
        checked.push(setting.clone())?;
        let mut weights = vec![0.0; setting.outcomes.len()];
        let effects: Vec<_> = setting.outcomes.iter().map(|outcome| &outcome.effect).collect();
        general_effects(dims, &effects)?.apply(state, &mut weights, &mut Scratch::default());
        for (outcome, count) in setting.outcomes.iter_mut().zip(multinomial(shots, &weights, rng)) {
            outcome.count = count as f64
                + rand_distr::Poisson::new(outcome.background).map_or(0.0, |law| law.sample(rng));
        }
        counts.push(setting)?;
    }
    Ok(counts)
}

/// Shares `shots` in proportion to `weights`, as one binomial draw for each of them.
pub(crate) fn multinomial(mut shots: u64, weights: &[f64], rng: &mut Rng) -> Vec<u64> {
    let mut counts = vec![0; weights.len()];
    let running = weights.iter().scan(0.0, |sum, weight| {
        *sum += weight.max(0.0);
        Some(*sum)
    });
    let running: Vec<f64> = running.collect();
    for cell in (0..weights.len()).rev().filter(|&cell| weights[cell] > 0.0) {
        if shots == 0 {
            break;
        }
        let share = (weights[cell] / running[cell]).min(1.0);
        counts[cell] = Binomial::new(shots, share).map_or(0, |law| law.sample(rng));
        shots -= counts[cell];
    }
    counts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::random::{Purpose, stream};
    use crate::state::parse_state;
    use crate::testing::cases;

    #[test]
    fn certain_outcomes_show_the_order_and_the_signs() {
        let (state, sites) =
            (parse_state("|1R->", None).unwrap(), LocalCounts::pauli(3).unwrap().sites().to_vec());
        let counts = simulate_local(
            state.density(),
            sites,
            None,
            50,
            Design::Fixed,
            &mut stream(0, Purpose::Simulation, 0),
        )
        .unwrap();
        assert!(counts.cells().any(|cell| cell == (vec![2, 1, 0], vec![1, 0, 1], 50.0)));
    }

    proptest! {
        #![proptest_config(cases(50))]

        #[test]
        fn a_multinomial_keeps_every_shot(shots in 0..1u64 << 40, weights in prop::collection::vec(-0.5..1.0, 1..9), seed: u64) {
            let weights = [&weights[..], &[1e-3]].concat();
            let counts = multinomial(shots, &weights, &mut stream(seed, Purpose::Simulation, 0));
            prop_assert_eq!(counts.iter().sum::<u64>(), shots);
            prop_assert!(counts.iter().zip(&weights).all(|(&count, &weight)| weight > 0.0 || count == 0));
        }
    }
}
