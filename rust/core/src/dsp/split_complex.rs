//! Complex numbers whose real and imaginary parts lie apart, so that SIMD needs no shuffles.

use fearless_simd::{Simd, f64x4, prelude::*};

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

impl Complex<[f64; 4]> {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> Complex<f64x4<S>> {
        Complex {
            re: f64x4::load_array_ref(simd, &self.re),
            im: f64x4::load_array_ref(simd, &self.im),
        }
    }

    /// One of the four numbers, in every lane.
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

    /// The columns of the first 16 numbers, read as four rows.
    #[inline(always)]
    pub(super) fn load_transposed<S: Simd>(&self, simd: S) -> [Complex<f64x4<S>>; 4] {
        let (re, im) = (load_columns(simd, self.re), load_columns(simd, self.im));
        [0, 1, 2, 3].map(|k| Complex { re: re[k], im: im[k] })
    }

    #[inline(always)]
    pub(super) fn store_transposed<S: Simd>(&mut self, columns: [Complex<f64x4<S>>; 4]) {
        store_columns(columns.map(|column| column.re), self.re);
        store_columns(columns.map(|column| column.im), self.im);
    }
}

#[inline(always)]
fn load_columns<S: Simd>(simd: S, rows: &[f64]) -> [f64x4<S>; 4] {
    let rows = &rows[..16];
    let mut columns = [f64x4::splat(simd, 0.0); 4];
    for (k, column) in columns.iter_mut().enumerate() {
        *column = f64x4::from_fn(simd, |row| rows[4 * row + k]);
    }
    columns
}

#[inline(always)]
fn store_columns<S: Simd>([a, b, c, d]: [f64x4<S>; 4], rows: &mut [f64]) {
    let (ac, bd) = (a.interleave(c), b.interleave(d));
    let (upper, lower) = (ac.0.interleave(bd.0), ac.1.interleave(bd.1));
    for (k, row) in [upper.0, upper.1, lower.0, lower.1].into_iter().enumerate() {
        row.store_slice(&mut rows[4 * k..][..4]);
    }
}
