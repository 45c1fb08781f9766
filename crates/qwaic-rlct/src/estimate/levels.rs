//! Subset simulation: a population follows ever lower level sets, and each level halves the volume.

use qwaic_core::random::Rng;
use rand::RngExt;

use super::Landscape;
use super::walk::{Member, Walk};

const POPULATION: usize = 128;
const MOST_LEVELS: usize = 128;
/// The arithmetic allowed to one run.
const MOST_WORK: usize = 900_000_000;

/// The volume of the set where the function is at most some height, as a share of the box.
#[derive(Debug, Clone, Copy)]
pub struct Level {
    pub log_height: f64,
    pub log_volume: f64,
}

/// The levels of one run, from the highest down to where rounding or the budget ends it.
pub fn descend(landscape: &dyn Landscape, rng: Rng) -> Vec<Level> {
    let dimension = landscape.weights().len();
    let affordable = MOST_WORK / (landscape.cost() + 10 * dimension + 50) / POPULATION;
    let moves = (8 + 4 * dimension).min(affordable / MOST_LEVELS).max(4 + dimension);
    let most_levels = if dimension == 0 || moves > affordable / 8 { 0 } else { MOST_LEVELS };
    let mut walk = Walk::new(landscape, rng);
    let drawn = (0..POPULATION.min(affordable)).map(|_| walk.draw());
    let mut members: Vec<Member> = drawn.filter(|own| own.height.log < f64::INFINITY).collect();
    let mut levels: Vec<Level> = Vec::new();
    while levels.len() < most_levels
        && members.len() >= POPULATION / 16
        && walk.evaluations() / POPULATION < affordable
    {
        members.sort_by(|a, b| a.height.log.total_cmp(&b.height.log));
        let (count, kept) = (members.len(), members.len() / 2);
        if levels.is_empty() {
            levels.push(Level { log_height: members[count - 1].height.log, log_volume: 0.0 });
        }
        let (last, level) = (levels[levels.len() - 1], members[kept].height.log);
        let spread = last.log_height - level;
        let is_blurred =
            |own: &&Member| own.height.log_with_rounding - own.height.log.max(level) > 0.02 * spread.max(1.0);
        if !(spread > 0.0 && level.is_finite()) || members.iter().filter(is_blurred).count() > count / 16 {
            break;
        }
        // The mean logarithm of the share below the first member that is dropped.
        let shrinkage: f64 = (kept + 1..=count).map(|rank| 1.0 / rank as f64).sum();
        levels.push(Level { log_height: level, log_volume: last.log_volume - shrinkage });

        members.truncate(kept);
        walk.enter(level, spread, &members);
        let slides = walk.slides_needed().min(moves);
        let offspring = |index: usize| {
            let mut member = members[index % kept].clone();
            for turn in 0..moves {
                // A member's own parent cannot guide it, or the move would not be reversible.
                let guide = |rng: &mut Rng| &members[(index + rng.random_range(1..kept)) % kept].point[..];
                if turn < slides {
                    let guides = [guide(&mut walk.rng), guide(&mut walk.rng)];
                    walk.slide(&mut member, guides);
                }
                let guides = [guide(&mut walk.rng), guide(&mut walk.rng)];
                walk.step(&mut member, guides);
            }
            member
        };
        members = (0..POPULATION).map(offspring).collect();
    }
    levels
}
