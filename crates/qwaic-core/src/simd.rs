//! Vector kernels, written once for every instruction set and chosen at run time.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
use std::sync::LazyLock;

use aligned_vec::{AVec, ConstAlign};
use pulp::bytemuck::cast;
use pulp::{Arch, Simd, WithSimd};

/// Numbers in the widest vector. Buffers are padded to a multiple of it, so no kernel has a tail.
pub(crate) const LANES: usize = 8;

/// The widest instruction set that this processor has, unless `QWAIC_NO_AVX512` is set to hold it back.
#[inline]
pub(crate) fn arch() -> Arch {
    static CHOSEN: LazyLock<Arch> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        if std::env::var_os("QWAIC_NO_AVX512").is_some() {
            return pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3);
        }
        Arch::new()
    });
    *CHOSEN
}

/// Numbers that start on a cache line.
pub(crate) type Aligned = AVec<f64, ConstAlign<64>>;

pub(crate) fn zeros(len: usize) -> Aligned {
    AVec::from_iter(64, std::iter::repeat_n(0.0, len))
}

/// The least weight of a cell. It keeps impossible outcomes and padding finite.
pub(crate) const LEAST_WEIGHT: f64 = 1e-100;

/// Vectors that go through the logarithm side by side, to hide its long chain of dependent steps.
const BATCH: usize = 5;

/// The natural logarithms and the reciprocals of weights, for one division each.
///
/// With x = 2^e m and m within a factor sqrt 2 of 1, ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)).
#[inline(always)]
fn ln_and_reciprocal<S: Simd, const N: usize>(
    simd: S,
    weights: [S::f64s; N],
) -> ([S::f64s; N], [S::f64s; N]) {
    /// 2 atanh(s) / s as a polynomial in s^2, highest power first (a Chebyshev fit, good to 1e-15).
    const SERIES: [f64; 7] = [
        0.1662181715290249,
        0.18140193802862467,
        0.22222862280108818,
        0.2857142413832416,
        0.40000000011206505,
        0.6666666666666208,
        2.0,
    ];
    const EXPONENT: u64 = 0x7ff << 52;
    const ONE: u64 = 1f64.to_bits();
    /// A number whose high word counts in ones, so that or-ing an integer into it converts it.
    const CARRIER: f64 = (1u64 << 20) as f64;

    let one = simd.splat_f64s(1.0);
    let (mut ln, mut reciprocal, mut s, mut square) = ([one; N], [one; N], [one; N], [one; N]);
    for k in 0..N {
        let x = simd.max_f64s(weights[k], simd.splat_f64s(LEAST_WEIGHT));
        if S::IS_SCALAR {
            // Without fused multiply-add the polynomial is slower than the library.
            (ln[k], reciprocal[k]) = (simd.splat_f64s(simd.reduce_sum_f64s(x).ln()), simd.div_f64s(one, x));
            continue;
        }
        let centred = simd.add_u64s(cast(x), simd.splat_u64s(ONE - FRAC_1_SQRT_2.to_bits()));
        let power = simd.and_u64s(centred, simd.splat_u64s(EXPONENT));
        let shifted = simd.wrapping_dyn_shr_u32s(cast(power), simd.splat_u32s(20));
        let carried = simd.or_f64s(cast(shifted), simd.splat_f64s(CARRIER));
        ln[k] = simd.sub_f64s(carried, simd.splat_f64s(CARRIER + 1023.0));

        let (above, below) = (simd.add_f64s(x, cast(power)), simd.sub_f64s(x, cast(power)));
        let both = simd.div_f64s(one, simd.mul_f64s(x, above));
        reciprocal[k] = simd.mul_f64s(both, above);
        s[k] = simd.mul_f64s(simd.mul_f64s(below, x), both);
        square[k] = simd.mul_f64s(s[k], s[k]);
    }
    if !S::IS_SCALAR {
        let mut series = [simd.splat_f64s(SERIES[0]); N];
        for &coefficient in &SERIES[1..] {
            for k in 0..N {
                series[k] = simd.mul_add_e_f64s(series[k], square[k], simd.splat_f64s(coefficient));
            }
        }
        for k in 0..N {
            ln[k] = simd.mul_add_e_f64s(ln[k], simd.splat_f64s(LN_2), simd.mul_f64s(series[k], s[k]));
        }
    }
    (ln, reciprocal)
}

/// Replaces each weight by its logarithm.
pub(crate) fn ln_in_place(weights: &mut [f64]) {
    struct Ln<'a>(&'a mut [f64]);
    impl WithSimd for Ln<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let (body, tail) = self.0.split_at_mut(self.0.len() - self.0.len() % (BATCH * S::F64_LANES));
            for batch in S::as_mut_simd_f64s(body).0.as_chunks_mut::<BATCH>().0 {
                *batch = ln_and_reciprocal(simd, *batch).0;
            }
            tail.iter_mut().for_each(|weight| *weight = weight.max(LEAST_WEIGHT).ln());
        }
    }
    arch().dispatch(Ln(weights));
}

/// The sum of n ln w over counts n and weights w. Each weight becomes the slope n / w.
pub(crate) fn score(counts: &[f64], weights: &mut [f64]) -> f64 {
    struct Score<'a>(&'a [f64], &'a mut [f64]);
    impl WithSimd for Score<'_> {
        type Output = f64;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let whole = self.1.len() - self.1.len() % S::F64_LANES;
            let mut sum = score_vectors::<S, true>(simd, self.0, self.1);
            for (count, weight) in self.0[whole..].iter().zip(&mut self.1[whole..]) {
                sum += count * weight.max(LEAST_WEIGHT).ln();
                *weight = count / weight.max(LEAST_WEIGHT);
            }
            sum
        }
    }
    arch().dispatch(Score(counts, weights))
}

/// [`score`] of the whole vectors in two slices of one length. Without `SLOPE` the weights stay.
#[inline(always)]
pub(crate) fn score_vectors<S: Simd, const SLOPE: bool>(simd: S, counts: &[f64], weights: &mut [f64]) -> f64 {
    #[inline(always)]
    fn add<S: Simd, const SLOPE: bool, const N: usize>(
        simd: S,
        sum: &mut S::f64s,
        counts: &[S::f64s; N],
        weights: &mut [S::f64s; N],
    ) {
        let (ln, reciprocal) = ln_and_reciprocal(simd, *weights);
        for k in 0..N {
            *sum = simd.mul_add_e_f64s(counts[k], ln[k], *sum);
            if SLOPE {
                weights[k] = simd.mul_f64s(counts[k], reciprocal[k]);
            }
        }
    }
    let (counts, last_counts) = S::as_simd_f64s(counts).0.as_chunks::<BATCH>();
    let (weights, last_weights) = S::as_mut_simd_f64s(weights).0.as_chunks_mut::<BATCH>();
    let mut sum = simd.splat_f64s(0.0);
    for (counts, weights) in counts.iter().zip(weights) {
        add::<S, SLOPE, BATCH>(simd, &mut sum, counts, weights);
    }
    for (count, weight) in last_counts.iter().zip(last_weights) {
        add::<S, SLOPE, 1>(simd, &mut sum, &[*count], std::array::from_mut(weight));
    }
    simd.reduce_sum_f64s(sum)
}

/// The inner product of two slices of one length.
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);
    impl WithSimd for Dot<'_> {
        type Output = f64;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            let ((left, left_tail), (right, right_tail)) = (S::as_simd_f64s(self.0), S::as_simd_f64s(self.1));
            let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
            let mut sums = [simd.splat_f64s(0.0); 4];
            for (left, right) in left.iter().zip(right) {
                for k in 0..4 {
                    sums[k] = simd.mul_add_e_f64s(left[k], right[k], sums[k]);
                }
            }
            let mut sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
            for (left, right) in left_rest.iter().zip(right_rest) {
                sum = simd.mul_add_e_f64s(*left, *right, sum);
            }
            simd.reduce_sum_f64s(sum) + left_tail.iter().zip(right_tail).map(|(a, b)| a * b).sum::<f64>()
        }
    }
    debug_assert_eq!(left.len(), right.len());
    arch().dispatch(Dot(left, right))
}

/// `sums += weight * terms`.
pub(crate) fn add_scaled(sums: &mut [f64], weight: f64, terms: &[f64]) {
    vectorized(move || sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term));
}

/// Runs plain loops compiled for the widest vectors that this processor has.
#[inline(always)]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    arch().dispatch(work)
}

/// Every instruction set that this processor can run, the scalar one first.
#[cfg(test)]
pub(crate) fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    struct FirstLane(f64);
    impl WithSimd for FirstLane {
        type Output = (f64, f64);
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
            let ([ln], [reciprocal]) = ln_and_reciprocal(simd, [simd.splat_f64s(self.0)]);
            (simd.reduce_max_f64s(ln), simd.reduce_max_f64s(reciprocal))
        }
    }

    proptest! {
        #![proptest_config(crate::testing::cases(4000))]

        #[test]
        fn logarithm_matches_the_library(power in prop_oneof![-230.0..100.0f64, -1.0..1.0f64]) {
            let x = power.exp();
            for arch in instruction_sets() {
                let (ln, reciprocal) = arch.dispatch(FirstLane(x));
                prop_assert!((ln - x.ln()).abs() <= 2e-15 * x.ln().abs(), "{ln} for {x} on {arch:?}");
                prop_assert!((reciprocal * x - 1.0).abs() < 1e-15);
            }
        }
    }
}
