//! From values to places along an axis, and the round values to mark.

use crate::text::format::fixed;

/// The share of the range that is left free at each end.
const PADDING: f64 = 0.06;

/// A range that holds some values. Its ends are exponents of ten if it is logarithmic.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    logarithmic: bool,
}

impl Scale {
    /// Values that the scale cannot show are ignored.
    pub(super) fn holding(values: impl Iterator<Item = f64>, logarithmic: bool) -> Self {
        let shown = values.map(|value| if logarithmic { value.log10() } else { value });
        let ends = shown.filter(|value| value.abs() < 1e100).map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let is_constant = high - low <= 1e-11 * high.abs().max(1.0);
        let padding = if is_constant { 0.1 * high.abs().max(1.0) } else { PADDING * (high - low) };
        Self { low: low - padding, high: high + padding, logarithmic }
    }

    /// Where a value lies between two coordinates. What is out of range is put at the edge.
    pub(super) fn place(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        let value = if self.logarithmic { value.log10() } else { value };
        let share = (value - self.low) / (self.high - self.low);
        from + (to - from) * if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// At most `most` round values with their labels, no closer than `least_step`.
    pub(super) fn ticks(&self, most: usize, least_step: f64) -> Vec<(f64, String)> {
        if !self.logarithmic {
            return linear_ticks(self.low, self.high, most, least_step);
        }
        let decades = self.low.floor() as i32..=self.high.ceil() as i32;
        let within = |multiples: &[f64], stride: i32| -> Vec<(f64, String)> {
            let powers = decades.clone().filter(|power| power % stride == 0);
            powers
                .flat_map(|power| multiples.iter().map(move |&multiple| power_tick(multiple, power)))
                .filter(|(value, _)| (self.low..=self.high).contains(&value.log10()))
                .collect()
        };
        let fine = within(&[1.0, 2.0, 5.0], 1);
        if fine.len() < 3 {
            return linear_ticks(10f64.powf(self.low), 10f64.powf(self.high), most, least_step);
        }
        let coarser = (1..700).map(|stride| within(&[1.0], stride));
        [fine, within(&[1.0, 3.0], 1)]
            .into_iter()
            .chain(coarser)
            .find(|ticks| ticks.len() <= most)
            .unwrap_or_default()
    }

    /// The most ticks whose labels fit side by side in this width.
    pub(super) fn ticks_across(&self, width: f64, least_step: f64) -> Vec<(f64, String)> {
        let fit = |ticks: &Vec<(f64, String)>| {
            let needed = super::widest(ticks.iter().map(|tick| &tick.1)) + super::FONT;
            let places: Vec<f64> = ticks.iter().map(|tick| self.place(tick.0, [0.0, width])).collect();
            places.windows(2).all(|pair| pair[1] - pair[0] >= needed)
        };
        (1..=8).rev().map(|most| self.ticks(most, least_step)).find(fit).unwrap_or_default()
    }
}

fn power_tick(multiple: f64, power: i32) -> (f64, String) {
    let value = multiple * 10f64.powi(power);
    let is_short = (-3..5).contains(&power);
    (value, if is_short { fixed(value, (-power).max(0) as usize) } else { format!("{multiple}e{power}") })
}

fn linear_ticks(low: f64, high: f64, most: usize, least_step: f64) -> Vec<(f64, String)> {
    let needed = ((high - low) / most as f64).max(least_step).max(1e-15);
    let unit = 10f64.powf(needed.log10().floor());
    let step = unit * [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * unit >= needed).unwrap_or(10.0);
    let (first, places) = ((low / step).ceil(), (-(step.log10() + 1e-9).floor()).max(0.0) as usize);
    let values = (0..most).map(|index| (first + index as f64) * step).take_while(|&value| value <= high);
    values.map(|value| (value, signed(value, places))).collect()
}

/// A number with a true minus sign.
pub(super) fn signed(value: f64, places: usize) -> String {
    fixed(value, places).replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64], logarithmic: bool) -> Vec<String> {
        let ticks = Scale::holding(values.iter().copied(), logarithmic).ticks(6, 0.0);
        ticks.into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_and_in_range() {
        assert_eq!(labels(&[-0.11, 0.32], false), ["−0.1", "0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&[1e-5, 0.9], true), ["1e-5", "1e-4", "0.001", "0.01", "0.1", "1"]);
        assert_eq!(labels(&[100.0, 1000.0], true), ["100", "200", "500", "1000"]);
    }

    #[test]
    fn awkward_values_still_have_a_place() {
        for values in [&[][..], &[1.0], &[0.0, -1.0], &[f64::NAN, f64::INFINITY], &[-f64::MAX, f64::MAX]] {
            for logarithmic in [false, true] {
                let scale = Scale::holding(values.iter().copied(), logarithmic);
                assert!(values.iter().all(|&value| (0.0..=1.0).contains(&scale.place(value, [0.0, 1.0]))));
                assert!(!labels(values, logarithmic).is_empty(), "{values:?}");
            }
        }
    }
}
