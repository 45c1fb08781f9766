//! PennyLane's classical shadow: one array (2, shots, wires) of bits, then recipes.

use npyz::Order;
use qwaic_core::{Result, c64, invalid};

use super::shots;
use crate::{Format, ReadOptions, Reading, npy};

pub(super) fn read(bytes: &[u8], options: &ReadOptions) -> Result<Reading> {
    let file = npy::open(bytes)?;
    let &[2, count, wires] = file.shape() else {
        return Err(invalid!(
            "the array has shape {:?}, but a classical shadow has (2, shots, wires); save numpy.stack([bits, recipes])",
            file.shape()
        ));
    };
    let (count, wires) = (count as usize, wires as usize);
    if count == 0 {
        return Err(shots::no_shots());
    }
    let mut tally = shots::tally(wires, options)?;
    let (recipes, shot_step, wire_step) = match file.order() {
        Order::C => (count * wires, wires, 1),
        Order::Fortran => (1, 2, 2 * count),
    };
    let code = |entry: c64| if entry == f64::from(entry.re as u8).into() { entry.re as u8 } else { u8::MAX };
    let codes = npy::entries(file, code)?;
    let (mut setting, mut outcome) = (vec![0; wires], vec![0; wires]);
    for shot in 0..count {
        for wire in 0..wires {
            let at = shot * shot_step + wire * wire_step;
            // Recipes 0, 1 and 2 are X, Y and Z, as in the tally.
            (outcome[wire], setting[wire]) = (codes[at].into(), codes[recipes + at].into());
            if outcome[wire] > 1 || setting[wire] > 2 {
                return Err(invalid!(
                    "shot {shot}, wire {wire}: the bit is not 0 or 1, or the recipe not 0, 1 or 2; save the bits \
                     first and the recipes second"
                ));
            }
        }
        tally.add(&setting, &outcome, 1.0)?;
    }
    Reading::from_tally(Format::PennyLane, tally)
}
