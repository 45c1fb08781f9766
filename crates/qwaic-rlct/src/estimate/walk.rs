//! Metropolis moves inside one level set.
//!
//! Level sets near a singularity are thin, and spread over many orders of magnitude. So moves multiply
//! coordinates, their sizes are learnt decade by decade, and some follow the differences between members.

use qwaic_core::random::{Rng, normal};
use rand::RngExt;

use super::sheet::Sheet;
use super::{Evaluator, Height, Landscape};

/// Half the side of the box around the point. Other zeros inside it can disturb the estimate.
const RADIUS: f64 = 0.1;
/// Relative steps run from about 1 down to the last digit.
const DECADES: usize = 16;

#[derive(Debug, Clone)]
pub struct Member {
    pub point: Vec<f64>,
    pub height: Height,
}

/// How often steps of each size along one coordinate have been of use.
#[derive(Clone)]
struct Sizes {
    tried: [f64; DECADES],
    useful: [f64; DECADES],
    odds: [f64; DECADES],
}

impl Sizes {
    const FRESH: Self = Self { tried: [0.0; DECADES], useful: [0.0; DECADES], odds: [1.0; DECADES] };

    /// Sets the odds for the next level. They stay fixed within it, so that each move is reversible.
    fn learn(&mut self) {
        let rate = |decade: usize| self.useful[decade] / (self.tried[decade] + 1.0);
        // Level sets get thinner, so a size that worked speaks for the next smaller one too.
        let odds = |decade: usize| 0.005 + rate(decade).max(rate(decade.saturating_sub(1)) / 3.0);
        self.odds = std::array::from_fn(odds);
        self.tried.iter_mut().chain(&mut self.useful).for_each(|count| *count *= 0.5);
    }

    fn draw(&self, rng: &mut Rng) -> usize {
        let mut mark = rng.random::<f64>() * self.odds.iter().sum::<f64>();
        let passed = |odds: &f64| {
            mark -= odds;
            mark < 0.0
        };
        self.odds.iter().position(passed).unwrap_or(0)
    }
}

/// A function that counts its calls.
struct Counted<'a>(Box<dyn Evaluator + 'a>, usize);

impl Evaluator for Counted<'_> {
    fn height(&mut self, point: &[f64]) -> Height {
        self.1 += 1;
        self.0.height(point)
    }

    fn sums(&mut self, point: &[f64]) -> &[[f64; 2]] {
        self.1 += 1;
        self.0.sums(point)
    }
}

pub struct Walk<'a> {
    function: Counted<'a>,
    weights: &'a [f64],
    sizes: Vec<Sizes>,
    sheets: Vec<Sheet>,
    /// Recent moves along sheets: those tried, and those accepted.
    slides: [f64; 2],
    trial: Vec<f64>,
    level: f64,
    /// The change of log height that counts as a real move.
    noticeable: f64,
    pub rng: Rng,
}

impl<'a> Walk<'a> {
    pub fn new(landscape: &'a dyn Landscape, rng: Rng) -> Self {
        let (function, weights) = (Counted(landscape.evaluator(), 0), landscape.weights());
        let sizes = vec![Sizes::FRESH; weights.len()];
        Self {
            function,
            weights,
            sizes,
            sheets: Vec::new(),
            slides: [0.0; 2],
            trial: Vec::new(),
            level: 0.0,
            noticeable: 0.0,
            rng,
        }
    }

    /// A draw from the measure on the box.
    pub fn draw(&mut self) -> Member {
        let rng = &mut self.rng;
        let coordinate =
            |weight: &f64| (RADIUS * (1.0 - rng.random::<f64>()).powf(1.0 / weight)).copysign(normal(rng));
        let point: Vec<f64> = self.weights.iter().map(coordinate).collect();
        Member { height: self.function.height(&point), point }
    }

    /// Prepares for a level that lies `spread` below the last, and that holds `members`.
    pub fn enter(&mut self, level: f64, spread: f64, members: &[Member]) {
        const SHEETS: usize = 16;
        (self.level, self.noticeable) = (level, spread / 4.0);
        self.sizes.iter_mut().for_each(Sizes::learn);
        self.slides = self.slides.map(|count| count / 2.0);
        let guides = members.iter().step_by(members.len().div_ceil(SHEETS));
        self.sheets = guides
            .filter_map(|guide| Sheet::through(&mut self.function, &guide.point, &mut self.rng))
            .collect();
    }

    pub fn evaluations(&self) -> usize {
        self.function.1
    }

    /// The moves along sheets that a member needs, for about one to succeed for each coordinate.
    pub fn slides_needed(&self) -> usize {
        let [tried, accepted] = self.slides;
        if self.sheets.is_empty() {
            0
        } else {
            (self.weights.len() as f64 * (tried + 1.0) / (accepted + 1.0)) as usize
        }
    }

    /// One plain move, guided by two other points of the level set.
    pub fn step(&mut self, member: &mut Member, guides: [&[f64]; 2]) {
        self.trial.clone_from(&member.point);
        match self.rng.random::<f64>() {
            ..0.55 => {
                let axis = self.rng.random_range(0..self.trial.len());
                let (decade, before) = (self.sizes[axis].draw(&mut self.rng), member.height.log);
                self.scale_one(axis, decade);
                let is_useful = self.settle(member, self.log_stretch(member, &[]))
                    && (decade == 0 || (member.height.log - before).abs() > self.noticeable);
                self.sizes[axis].tried[decade] += 1.0;
                self.sizes[axis].useful[decade] += f64::from(is_useful);
            }
            ..0.9 => {
                self.scale_many(guides);
                self.settle(member, self.log_stretch(member, &[]));
            }
            _ => {
                let share = self.share();
                self.trial
                    .iter_mut()
                    .zip(guides[0])
                    .zip(guides[1])
                    .for_each(|((own, a), b)| *own += share * (a - b));
                self.settle(member, 0.0);
            }
        }
    }

    /// One move along one of the sheets of the level, which must have some.
    pub fn slide(&mut self, member: &mut Member, guides: [&[f64]; 2]) {
        self.slides[0] += 1.0;
        self.trial.clone_from(&member.point);
        let chosen = self.rng.random_range(0..self.sheets.len());
        if self.rng.random::<f64>() < 0.4 {
            let free: Vec<usize> =
                (0..self.trial.len()).filter(|k| !self.sheets[chosen].pivots.contains(k)).collect();
            let axis = free[self.rng.random_range(0..free.len())];
            self.scale_one(axis, 0);
        } else {
            self.scale_many(guides);
        }
        let (sheet, level) = (&self.sheets[chosen], self.level);
        if (0..self.trial.len()).any(|k| self.trial[k].abs() > RADIUS && !sheet.pivots.contains(&k)) {
            return;
        }
        let stretch = self.log_stretch(member, &sheet.pivots);
        let is_inside = |function: &mut dyn Evaluator, point: &[f64]| {
            is_in_box(point) && function.height(point).log < level
        };
        if let Some(ratio) = sheet.follow(&mut self.function, &member.point, &mut self.trial, is_inside) {
            self.slides[1] += f64::from(self.settle(member, stretch + ratio.ln()));
        }
    }

    fn share(&mut self) -> f64 {
        10_f64.powf(-3.0 * self.rng.random::<f64>().powi(2))
    }

    fn scale_one(&mut self, axis: usize, decade: usize) {
        let factor =
            (normal(&mut self.rng) * 10_f64.powf(0.5 - decade as f64 - self.rng.random::<f64>())).exp();
        self.trial[axis] *= if decade == 0 && self.rng.random::<f64>() < 0.3 { -factor } else { factor };
    }

    /// Scales a random group of coordinates, or all by the ratios between the guides. On a set that some
    /// scaling keeps, those ratios follow it.
    fn scale_many(&mut self, [a, b]: [&[f64]; 2]) {
        if self.rng.random::<f64>() < 0.6 {
            let share = self.share();
            self.trial.iter_mut().zip(a).zip(b).for_each(|((own, a), b)| *own *= (a / b).abs().powf(share));
            return;
        }
        let rng = &mut self.rng;
        let factor = (normal(rng) * 10_f64.powf(0.3 - 1.3 * rng.random::<f64>())).exp();
        let (share, other_factor) =
            (0.3 + rng.random::<f64>(), if rng.random() { 1.0 / factor } else { 1.0 });
        self.trial
            .iter_mut()
            .for_each(|own| *own *= if rng.random::<f64>() < share { factor } else { other_factor });
    }

    /// The log Jacobian of a move that multiplied the coordinates, apart from some that are solved for.
    fn log_stretch(&self, member: &Member, solved: &[usize]) -> f64 {
        let ratios =
            (0..self.trial.len()).filter(|k| !solved.contains(k)).map(|k| self.trial[k] / member.point[k]);
        ratios.product::<f64>().abs().ln()
    }

    /// Accepts or rejects the trial point.
    fn settle(&mut self, member: &mut Member, log_jacobian: f64) -> bool {
        let weighted =
            self.trial.iter().zip(&member.point).zip(self.weights).filter(|(_, weight)| **weight != 1.0);
        let log_odds: f64 =
            weighted.map(|((new, old), weight)| (weight - 1.0) * (new / old).abs().ln()).sum();
        if is_in_box(&self.trial) && self.rng.random::<f64>() < (log_odds + log_jacobian).exp() {
            let height = self.function.height(&self.trial);
            if height.log < self.level {
                std::mem::swap(&mut member.point, &mut self.trial);
                member.height = height;
                return true;
            }
        }
        false
    }
}

fn is_in_box(point: &[f64]) -> bool {
    point.iter().all(|coordinate| coordinate.abs() <= RADIUS)
}
