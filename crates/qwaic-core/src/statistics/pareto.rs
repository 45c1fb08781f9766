//! Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024, JMLR 25, 72).

/// Importance weights whose largest values were replaced by the quantiles of a fitted tail.
#[derive(Debug, Clone, PartialEq)]
pub struct SmoothedWeights {
    /// The weights, which add up to 1.
    pub weights: Vec<f64>,
    /// The shape k of the tail. The raw weights have infinite variance above 0.5, and smoothing is
    /// unreliable above 0.7. There is none if the tail has too few distinct values to fit.
    pub shape: Option<f64>,
}

impl SmoothedWeights {
    /// Smooths positive `ratios` from nearly independent draws.
    pub fn new(ratios: &[f64]) -> Self {
        let size = ratios.len();
        let mut order: Vec<usize> = (0..size).collect();
        let longest = (size as f64 / 5.0).min(3.0 * (size as f64).sqrt()).ceil() as usize;
        let by_ratio = |a: &usize, b: &usize| ratios[*a].total_cmp(&ratios[*b]);
        let (_, &mut last_of_body, tail) = order.select_nth_unstable_by(size - longest - 1, by_ratio);
        tail.sort_unstable_by(by_ratio);
        let cutoff = ratios[last_of_body];
        let tail = &tail[tail.partition_point(|&draw| ratios[draw] <= cutoff)..];

        let mut weights = ratios.to_vec();
        let excesses: Vec<f64> = tail.iter().map(|&draw| ratios[draw] - cutoff).collect();
        let fit = fit_generalized_pareto(&excesses);
        if let Some((shape, scale)) = fit {
            for (rank, &draw) in tail.iter().enumerate() {
                let depth = -(-(rank as f64 + 0.5) / tail.len() as f64).ln_1p();
                let excess = if shape == 0.0 { depth } else { (shape * depth).exp_m1() / shape };
                weights[draw] = cutoff + (scale * excess).min(excesses[tail.len() - 1]);
            }
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self { weights, shape: fit.map(|(shape, _)| shape) }
    }
}

/// The shape and scale of sorted `excesses`, by Zhang and Stephens' posterior mean over a grid
/// (Technometrics 51, 316). The shape is shrunk towards 0.5 with the weight of ten draws.
fn fit_generalized_pareto(excesses: &[f64]) -> Option<(f64, f64)> {
    if excesses.len() < 5 {
        return None;
    }
    let count = excesses.len() as f64;
    let (quartile, largest) = (excesses[(count / 4.0 + 0.5) as usize - 1], excesses[excesses.len() - 1]);
    let shape_at = |rate: f64| excesses.iter().map(|excess| (rate * excess).ln_1p()).sum::<f64>() / count;
    let points = 30 + count.sqrt() as usize;
    let grid: Vec<(f64, f64)> = (0..points)
        .map(|j| {
            let rate = ((points as f64 / (j as f64 + 0.5)).sqrt() - 1.0) / (3.0 * quartile) - 1.0 / largest;
            let shape = shape_at(rate);
            (rate, count * ((rate / shape).ln() - shape - 1.0))
        })
        .collect();
    let peak = grid.iter().map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
    let moment =
        |power: i32| grid.iter().map(|(rate, log)| rate.powi(power) * (log - peak).exp()).sum::<f64>();
    let rate = moment(1) / moment(0);
    let shape = shape_at(rate);
    let scale = shape / rate;
    (scale.is_finite() && scale > 0.0).then_some(((count * shape + 5.0) / (count + 10.0), scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_of_a_pareto_law_is_recovered() {
        for shape in [0.1, 0.5, 0.9] {
            let ratios: Vec<f64> =
                (0..40_000).map(|k| ((f64::from(k) + 0.5) / 40_000.0).powf(-shape)).collect();
            let smoothed = SmoothedWeights::new(&ratios);
            assert!((smoothed.shape.unwrap() - shape).abs() < 0.02);
            assert!((smoothed.weights.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn equal_ratios_have_no_tail() {
        assert_eq!(SmoothedWeights::new(&[3.0; 8]), SmoothedWeights { weights: vec![0.125; 8], shape: None });
    }
}
