//! Complex numbers whose real and imaginary parts lie apart, so that SIMD needs no shuffles.

use fearless_simd::{Simd, prelude::*};

/// A vector of `f64`, of any width.
pub(super) trait Floats<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Floats<S> for V {}

#[derive(Clone, Copy, Default)]
pub(super) struct Complex<T> {
    pub(super) re: T,
    pub(super) im: T,
}

impl<V> Complex<V> {
    /// The sum and the difference.
    #[inline(always)]
    pub(super) fn plus_minus<S: Simd>(self, other: Self) -> (Self, Self)
    where
        V: Floats<S>,
    {
        (
            Self { re: self.re + other.re, im: self.im + other.im },
            Self { re: self.re - other.re, im: self.im - other.im },
        )
    }

    /// The sum with, and the difference from, i × `other`.
    #[inline(always)]
    pub(super) fn plus_minus_i<S: Simd>(self, other: Self) -> (Self, Self)
    where
        V: Floats<S>,
    {
        (
            Self { re: self.re - other.im, im: self.im + other.re },
            Self { re: self.re + other.im, im: self.im - other.re },
        )
    }

    #[inline(always)]
    pub(super) fn times<S: Simd>(self, other: Self) -> Self
    where
        V: Floats<S>,
    {
        Self {
            re: self.re.mul_sub(other.re, self.im * other.im),
            im: self.re.mul_add(other.im, self.im * other.re),
        }
    }

    #[inline(always)]
    pub(super) fn scaled<S: Simd>(self, factor: f64) -> Self
    where
        V: Floats<S>,
    {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

impl<const N: usize> Complex<[f64; N]> {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, at: usize) -> Complex<S::f64s> {
        Complex {
            re: S::f64s::from_slice(simd, &self.re[at..at + S::f64s::LEN]),
            im: S::f64s::from_slice(simd, &self.im[at..at + S::f64s::LEN]),
        }
    }

    /// One of the numbers, in every lane.
    #[inline(always)]
    pub(super) fn splat<S: Simd, V: Floats<S>>(&self, simd: S, index: usize) -> Complex<V> {
        Complex { re: V::splat(simd, self.re[index]), im: V::splat(simd, self.im[index]) }
    }
}

/// A slice of complex numbers.
pub(super) type Values<'a> = Complex<&'a mut [f64]>;

impl<'a> Values<'a> {
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Values<'_> {
        Complex { re: self.re, im: self.im }
    }

    /// Takes the first `len` numbers away.
    #[inline(always)]
    pub(super) fn split_off(&mut self, len: usize) -> Option<Self> {
        Some(Complex { re: self.re.split_off_mut(..len)?, im: self.im.split_off_mut(..len)? })
    }

    #[inline(always)]
    pub(super) fn blocks(mut self, len: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || self.split_off(len))
    }

    #[inline(always)]
    pub(super) fn load<S: Simd, V: Floats<S>>(&self, simd: S, at: usize) -> Complex<V> {
        Complex {
            re: V::from_slice(simd, &self.re[at..at + V::LEN]),
            im: V::from_slice(simd, &self.im[at..at + V::LEN]),
        }
    }

    #[inline(always)]
    pub(super) fn store<S: Simd, V: Floats<S>>(&mut self, at: usize, vector: Complex<V>) {
        vector.re.store_slice(&mut self.re[at..at + V::LEN]);
        vector.im.store_slice(&mut self.im[at..at + V::LEN]);
    }

    /// The columns of the first numbers, read as a row of four for each lane.
    #[inline(always)]
    pub(super) fn load_transposed<S: Simd>(&self, simd: S) -> [Complex<S::f64s>; 4] {
        let (re, im) = (load_columns(simd, self.re), load_columns(simd, self.im));
        [0, 1, 2, 3].map(|k| Complex { re: re[k], im: im[k] })
    }

    #[inline(always)]
    pub(super) fn store_transposed<S: Simd>(&mut self, columns: [Complex<S::f64s>; 4]) {
        store_columns::<S>(columns.map(|column| column.re), self.re);
        store_columns::<S>(columns.map(|column| column.im), self.im);
    }
}

#[inline(always)]
fn load_columns<S: Simd>(simd: S, rows: &[f64]) -> [S::f64s; 4] {
    let lanes = S::f64s::LEN;
    let mut parts = [S::f64s::splat(simd, 0.0); 4];
    for (k, part) in parts.iter_mut().enumerate() {
        *part = S::f64s::from_slice(simd, &rows[lanes * k..][..lanes]);
    }
    let (upper, lower) = (parts[0].deinterleave(parts[1]), parts[2].deinterleave(parts[3]));
    let ((a, c), (b, d)) = (upper.0.deinterleave(lower.0), upper.1.deinterleave(lower.1));
    [a, b, c, d]
}

#[inline(always)]
fn store_columns<S: Simd>([a, b, c, d]: [S::f64s; 4], rows: &mut [f64]) {
    let lanes = S::f64s::LEN;
    let (ac, bd) = (a.interleave(c), b.interleave(d));
    let (upper, lower) = (ac.0.interleave(bd.0), ac.1.interleave(bd.1));
    for (k, part) in [upper.0, upper.1, lower.0, lower.1].into_iter().enumerate() {
        part.store_slice(&mut rows[lanes * k..][..lanes]);
    }
}
