//! Elementary functions of a whole block, without branches, so that they compile to vector code.
//!
//! Each is good to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LOG2_E};

use pulp::Simd;

use super::Function;
use super::rows::{BLOCK, Block};

/// Adding this rounds a number to an integer, which is left in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// ln 2 and pi / 2 in parts whose small multiples are exact (Cody and Waite).
const LN_2: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];
const HALF_PI: [f64; 3] = [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
/// 1 / k! for k from 0.
const TAYLOR: [f64; 18] = {
    let (mut terms, mut k) = ([1.0; 18], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};
/// 2 atanh(s) / s in powers of s^2.
const ATANH: [f64; 11] = {
    let (mut terms, mut k) = ([0.0; 11], 0);
    while k < terms.len() {
        terms[k] = 2.0 / (2 * k + 1) as f64;
        k += 1;
    }
    terms
};

/// Sets the values of a function and its slopes, as [`Function::apply`] gives them. It returns false if the
/// function has no such form or an argument is out of range, and the library must do the work.
#[inline(always)]
pub(super) fn apply<S: Simd>(
    function: Function,
    [x, y]: [&Block; 2],
    out: &mut Block,
    slopes: &mut [Block; 2],
) -> bool {
    let [slope, other] = slopes;
    match function {
        Function::Exp => {
            let (power, rest) = exponential::<S>(&Block::of(|row| x[row].max(-700.0)));
            *out =
                Block::of(
                    |row| if x[row] < -700.0 { 0.0 } else { fused::<S>(power[row], rest[row], power[row]) },
                );
            *slope = *out;
            x.iter().fold(true, |all, &x| all & ((x.abs() <= 700.0) | (x < -746.0)))
        }
        Function::Logistic => {
            let (power, rest) = exponential::<S>(&Block::of(|row| -x[row]));
            *out = Block::of(|row| 1.0 / (1.0 + fused::<S>(power[row], rest[row], power[row])));
            *slope = Block::of(|row| out[row] * (1.0 - out[row]));
            all_within(x, -700.0, 700.0)
        }
        Function::Tanh => {
            let (power, rest) = exponential::<S>(&Block::of(|row| 2.0 * x[row].abs().min(20.0)));
            let less_one = Block::of(|row| fused::<S>(power[row], rest[row], power[row] - 1.0));
            *out = Block::of(|row| (less_one[row] / (less_one[row] + 2.0)).copysign(x[row]));
            *slope = Block::of(|row| 1.0 - out[row] * out[row]);
            all_within(x, -1e300, 1e300)
        }
        Function::Ln => {
            (*out, *slope) = (ln::<S>(x), Block::of(|row| 1.0 / x[row]));
            all_within(x, 1e-300, 1e300)
        }
        Function::Ln1p => {
            let sum = Block::of(|row| 1.0 + x[row]);
            let log = ln::<S>(&sum);
            *slope = Block::of(|row| 1.0 / sum[row]);
            *out = Block::of(|row| log[row] + (x[row] - (sum[row] - 1.0)) * slope[row]);
            all_within(&sum, 1e-300, 1e300)
        }
        Function::XLnY => {
            (*slope, *other) = (ln::<S>(y), Block::of(|row| x[row] / y[row]));
            *out = Block::of(|row| x[row] * slope[row]);
            all_within(y, 1e-300, 1e300)
        }
        Function::Sin | Function::Cos => {
            sin_cos::<S>(x, u64::from(function == Function::Cos), out, slope);
            all_within(x, -1e5, 1e5)
        }
        _ => false,
    }
}

/// a b + c, in one instruction where there is one.
#[inline(always)]
pub(super) fn fused<S: Simd>(a: f64, b: f64, c: f64) -> f64 {
    if S::IS_SCALAR { a * b + c } else { a.mul_add(b, c) }
}

#[inline(always)]
fn all_within(block: &Block, least: f64, most: f64) -> bool {
    block.iter().fold(true, |all, &x| all & (x >= least) & (x <= most))
}

/// The sum of coefficient(k) x^k over `count` terms.
#[inline(always)]
fn series<S: Simd>(x: &Block, count: usize, coefficient: impl Fn(usize) -> f64) -> Block {
    let mut sums = Block::of(|_| coefficient(count - 1));
    for k in (0..count - 1).rev() {
        sums = Block::of(|row| fused::<S>(sums[row], x[row], coefficient(k)));
    }
    sums
}

/// exp x as a power of 2 times 1 + r, and that r.
#[inline(always)]
fn exponential<S: Simd>(x: &Block) -> (Block, Block) {
    let rounded = Block::of(|row| fused::<S>(x[row], LOG2_E, ROUNDER));
    let rest = less_multiples::<S>(x, &rounded, &LN_2);
    let sums = series::<S>(&rest, 13, |k| TAYLOR[k + 1]);
    let power = Block::of(|row| f64::from_bits(rounded[row].to_bits().wrapping_add(1023) << 52));
    (power, Block::of(|row| sums[row] * rest[row]))
}

#[inline(always)]
fn less_multiples<S: Simd>(x: &Block, rounded: &Block, parts: &[f64]) -> Block {
    let mut rest = *x;
    for &part in parts {
        rest = Block::of(|row| fused::<S>(ROUNDER - rounded[row], part, rest[row]));
    }
    rest
}

#[inline(always)]
fn ln<S: Simd>(x: &Block) -> Block {
    // x = 2^e m, with m within a factor sqrt 2 of 1.
    let biased = |row: usize| x[row].to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let power = Block::of(|row| f64::from_bits(biased(row) << 52));
    let exponent = Block::of(|row| f64::from_bits(ROUNDER.to_bits() | biased(row)) - (ROUNDER + 1023.0));
    let ratio = Block::of(|row| (x[row] - power[row]) / (x[row] + power[row]));
    let sums = series::<S>(&Block::of(|row| ratio[row] * ratio[row]), ATANH.len(), |k| ATANH[k]);
    Block::of(|row| exponent[row] * LN_2[0] + fused::<S>(exponent[row], LN_2[1], ratio[row] * sums[row]))
}

/// The sine and the cosine of x plus so many quarter turns.
#[inline(always)]
fn sin_cos<S: Simd>(x: &Block, quarters: u64, sin: &mut Block, cos: &mut Block) {
    let rounded = Block::of(|row| fused::<S>(x[row], FRAC_2_PI, ROUNDER));
    let rest = less_multiples::<S>(x, &rounded, &HALF_PI);
    let square = Block::of(|row| -rest[row] * rest[row]);
    let (odd, even) =
        (series::<S>(&square, 9, |k| TAYLOR[2 * k + 1]), series::<S>(&square, 9, |k| TAYLOR[2 * k]));
    for row in 0..BLOCK {
        let (s, c, turns) = (odd[row] * rest[row], even[row], rounded[row].to_bits().wrapping_add(quarters));
        let (s, c) = if turns & 1 == 0 { (s, c) } else { (c, -s) };
        (sin[row], cos[row]) = if turns & 2 == 0 { (s, c) } else { (-s, -c) };
    }
}

#[cfg(test)]
mod tests {
    use pulp::{Arch, WithSimd};

    use super::Function::*;
    use super::*;

    struct Apply(Function, Block);

    impl WithSimd for Apply {
        type Output = Option<(Block, [Block; 2])>;

        fn with_simd<S: Simd>(self, _: S) -> Self::Output {
            let (mut out, mut slopes) = (Block::ZERO, [Block::ZERO; 2]);
            apply::<S>(self.0, [&self.1; 2], &mut out, &mut slopes).then_some((out, slopes))
        }
    }

    #[test]
    fn each_agrees_with_the_library_or_declines() {
        let functions = [Exp, Logistic, Tanh, Ln, Ln1p, XLnY, Sin, Cos];
        for (arch, function) in
            [Arch::Scalar, Arch::new()].into_iter().flat_map(|arch| functions.map(|f| (arch, f)))
        {
            for scale in [1e-9, 0.03, 1.0, 43.0] {
                let signed = Block::of(|row| (row as f64 / BLOCK as f64 - 0.478) * 31.0 * scale);
                let x = match function {
                    Ln | XLnY => Block::of(|row| signed[row].exp()),
                    Ln1p => Block::of(|row| signed[row].max(-30.0).exp_m1()),
                    _ => signed,
                };
                let (values, slopes) = arch.dispatch(Apply(function, x)).unwrap();
                for row in 0..BLOCK {
                    let (value, exact) = function.apply(x[row], x[row]);
                    assert!((values[row] - value).abs() <= 1e-15 * value.abs(), "{function:?} at {}", x[row]);
                    assert!(
                        (0..2).all(|k| (slopes[k][row] - exact[k]).abs() <= 1e-15 * exact[k].abs().max(1.0))
                    );
                }
            }
            for outside in [f64::NAN, f64::INFINITY, 1e301] {
                assert!(arch.dispatch(Apply(function, Block::of(|_| outside))).is_none());
            }
        }
    }
}
