//! The natural logarithm in SIMD lanes, which `f64::ln` does not use.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{Simd, f64x8, prelude::*};

use crate::engine::simd::WHOLE;

/// Right to a few units in the last place for positive, normal `values`. A smaller one gives
/// about −709.
#[inline(always)]
pub(crate) fn ln<S: Simd>(values: f64x8<S>) -> f64x8<S> {
    const ONE: u64 = 1f64.to_bits();
    // A value is a power of two times a rest between 1/√2 and √2.
    let bits = values.to_bits();
    let exponents = (bits + (ONE - FRAC_1_SQRT_2.to_bits())) >> 52;
    let rest = f64x8::from_bits(bits + ONE - (exponents << 52));
    let powers = f64x8::from_bits(exponents | WHOLE.to_bits()) - (WHOLE + 1023.0);
    // The series of 2 artanh, whose odd and even terms do not wait for each other.
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    let fourth = square * square;
    let mut even = f64x8::splat(values.simd, 2.0 / 17.0);
    let mut odd = f64x8::splat(values.simd, 2.0 / 19.0);
    for k in [13.0, 9.0, 5.0, 1.0] {
        (even, odd) = (even.mul_add(fourth, 2.0 / k), odd.mul_add(fourth, 2.0 / (k + 2.0)));
    }
    powers.mul_add(LN_2, ratio * odd.mul_add(square, even))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::simd::vectorized;

    #[test]
    fn logarithms_equal_the_standard_library_s() {
        let of = |value: f64| vectorized!(simd => ln(f64x8::splat(simd, value))[0]);
        assert_eq!((of(1.0), 0.0 * of(0.0)), (0.0, 0.0));
        for value in (-70_000..70_000).map(|step| 0.99f64.powi(step)) {
            let error = (of(value) - value.ln()).abs();
            assert!(error <= 4.0 * f64::EPSILON * value.ln().abs(), "{value}");
        }
    }
}
