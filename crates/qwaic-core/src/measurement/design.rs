//! Whether the experimenter or chance decided how often each setting was measured.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::{Error, invalid, quoted};

/// How the settings were chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Design {
    /// Each setting got a number of shots that was decided beforehand.
    Fixed,
    /// Each shot drew its setting uniformly.
    Random,
}

impl Design {
    /// Random if the positive `totals` look like one uniform multinomial draw over `possible`
    /// settings, by Pearson's test on both sides.
    pub(super) fn judge(totals: &[f64], possible: f64) -> Self {
        /// Totals more even than this share of random designs were planned.
        const TOO_EVEN: f64 = 1e-3;
        /// Smaller, as the statistic has a long upper tail when most settings are empty.
        const TOO_UNEVEN: f64 = 1e-5;
        /// An empty setting was planned if chance would leave one less often than this.
        const GAP: f64 = 0.01;

        let shots: f64 = totals.iter().sum();
        // With few shots among many settings, chance too gives each measured one a single shot.
        let sparse = totals[0] == 1.0 && shots < possible - 1.0;
        let equal = totals.iter().all(|&total| total == totals[0]) && !sparse;
        if equal || totals.iter().any(|total| total.fract() != 0.0) {
            return Self::Fixed;
        }
        let expected = shots / possible;
        // Pearson's test would let one missing setting pass, and the snapshots would take it to have shown nothing.
        if (totals.len() as f64) < possible && possible * (-expected).exp() < GAP {
            return Self::Fixed;
        }
        let measured: f64 = totals.iter().map(|total| (total - expected).powi(2) / expected).sum();
        let statistic = measured + (possible - totals.len() as f64) * expected;
        let below = ChiSquared::new(possible - 1.0).map_or(0.0, |law| law.cdf(statistic));
        if (TOO_EVEN..=1.0 - TOO_UNEVEN).contains(&below) { Self::Random } else { Self::Fixed }
    }
}

impl FromStr for Design {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "fixed" => Ok(Self::Fixed),
            "random" => Ok(Self::Random),
            _ => Err(invalid!("{} is not a design; use fixed or random", quoted(text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{Purpose, stream};

    #[test]
    fn planned_totals_are_fixed() {
        assert_eq!(Design::judge(&[100.0; 9], 9.0), Design::Fixed);
        assert_eq!(Design::judge(&[1.0; 9], 9.0), Design::Fixed);
        assert_eq!(Design::judge(&[5.0; 2], 3.0), Design::Fixed);
        assert_eq!(Design::judge(&[1000.0, 1000.0, 999.0], 3.0), Design::Fixed);
        assert_eq!(Design::judge(&[1000.0, 500.0, 2000.0], 3.0), Design::Fixed);
        assert_eq!(Design::judge(&[50.0, 49.0, 52.0, 50.0], 729.0), Design::Fixed);
        assert_eq!(Design::judge(&[18.0, 22.0, 19.0, 20.0, 23.0, 17.0, 21.0, 20.0], 9.0), Design::Fixed);
    }

    #[test]
    fn uniform_draws_are_random() {
        for (possible, shots) in [(9, 9000), (27, 200), (729, 20), (729, 1000), (6561, 300)] {
            let random = (0..200).filter(|&seed| {
                let (rng, mut totals) = (&mut stream(seed, Purpose::Simulation, 0), vec![0.0; possible]);
                (0..shots).for_each(|_| totals[rng.random_range(0..possible)] += 1.0);
                totals.retain(|&total| total > 0.0);
                Design::judge(&totals, possible as f64) == Design::Random
            });
            assert!(random.count() >= 196, "{shots} shots in {possible} bases");
        }
    }
}
