//! One quantity's draws, and the error of their mean.

use crate::simd;

/// The draws of one quantity, chain after chain. Every chain has the same length.
#[derive(Debug, Clone, PartialEq)]
pub struct Series {
    values: Vec<f64>,
    chains: usize,
}

impl Series {
    /// The fewest draws in a chain from which autocorrelations can be estimated.
    pub const SHORTEST: usize = 8;

    /// `values` must hold `chains` runs of at least [`Self::SHORTEST`] draws.
    pub fn new(values: Vec<f64>, chains: usize) -> Self {
        assert!(values.len().is_multiple_of(chains) && values.len() >= chains * Self::SHORTEST);
        Self { values, chains }
    }

    /// Every draw.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The series of a function of this quantity.
    #[must_use]
    pub fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        Self { values: self.values.iter().map(|&value| function(value)).collect(), chains: self.chains }
    }

    /// The mean of the draws.
    pub fn mean(&self) -> f64 {
        mean(&self.values)
    }

    /// The sample variance of the draws.
    pub fn variance(&self) -> f64 {
        variance(&self.values)
    }

    /// The Monte Carlo standard error of the mean.
    pub fn mcse(&self) -> f64 {
        (self.variance() / self.split().effective_size()).sqrt()
    }

    /// Each chain cut in two, so that a drift shows as a disagreement between chains.
    pub(super) fn split(&self) -> Halves {
        let length = self.values.len() / self.chains;
        let half = length / 2;
        let halves =
            self.values.chunks_exact(length).flat_map(|chain| [&chain[..half], &chain[length - half..]]);
        Halves { values: halves.flatten().copied().collect(), length: half }
    }
}

/// Half chains of one length, end to end.
#[derive(Debug, Clone)]
pub(super) struct Halves {
    pub(super) values: Vec<f64>,
    pub(super) length: usize,
}

impl Halves {
    /// The mean variance W within chains, and the estimate (N - 1) W / N + B / N of the true one.
    pub(super) fn variances(&self) -> (f64, f64) {
        let chains = self.values.chunks_exact(self.length);
        let within = mean(&chains.clone().map(variance).collect::<Vec<_>>());
        let between = variance(&chains.map(mean).collect::<Vec<_>>());
        (within, within * (1.0 - 1.0 / self.length as f64) + between)
    }

    /// The effective sample size of the mean, by Geyer's initial monotone sequence over the pooled
    /// autocorrelations (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021, section 3.2).
    pub(super) fn effective_size(&self) -> f64 {
        let (length, size) = (self.length, self.values.len() as f64);
        let (within, pooled) = self.variances();
        if pooled == 0.0 {
            return size;
        }
        let mut centred = self.values.clone();
        for chain in centred.chunks_exact_mut(length) {
            let centre = mean(chain);
            chain.iter_mut().for_each(|value| *value -= centre);
        }
        // Chains that mix need a few lags, so direct sums beat a Fourier transform.
        let correlation = |lag: usize| {
            let products =
                centred.chunks_exact(length).map(|chain| simd::dot(&chain[lag..], &chain[..length - lag]));
            1.0 - (within - products.sum::<f64>() / size) / pooled
        };
        let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
        let (mut lag, mut even, mut odd) = (0, 1.0, correlation(1));
        while even + odd > 0.0 && lag + 4 < length {
            ceiling = ceiling.min(even + odd);
            time += 2.0 * ceiling;
            lag += 2;
            (even, odd) = (correlation(lag), correlation(lag + 1));
        }
        // The last even lag averages the sums that stop before and after it.
        if even > 0.0 || even + odd >= 0.0 {
            time += even;
        }
        size / time.max(1.0 / size.log10())
    }
}

fn mean(values: &[f64]) -> f64 {
    // Summing differences keeps a constant exactly constant, and a tiny spread precise.
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::autoregressive;

    #[test]
    fn the_error_of_an_autoregressive_mean_has_its_closed_form() {
        for correlation in [-0.4, 0.0, 0.5, 0.9] {
            let series = autoregressive(correlation, 4, 50_000, 1);
            let expected = ((1.0 + correlation) / (1.0 - correlation) / 200_000.0).sqrt();
            assert!((series.mcse() / expected - 1.0).abs() < 0.05, "correlation {correlation}");
        }
    }

    #[test]
    fn a_constant_has_no_error() {
        let series = Series::new(vec![0.1; 40], 2);
        assert_eq!((series.mean(), series.mcse()), (0.1, 0.0));
    }
}
