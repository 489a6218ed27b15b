//! A complex wave of any length, as one short row that is turned for each next row.
//!
//! Written out, a block's waves would not fit the first-level cache beside its samples.

use std::f64::consts::TAU;

use fearless_simd::{f64x8, prelude::*};
use realfft::num_complex::Complex;

use crate::dsp::load;
use crate::engine::simd::vectorized;

/// The samples in a row. Slices here are whole rows.
pub(super) const ROW: usize = 64;

/// What a carrier is multiplied by.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    rows: &'a [[f64; ROW]],
    /// So many rows are like the first, and need not be fetched.
    alike: usize,
}

impl<'a> Shape<'a> {
    /// A flat shape is constant but in its last row.
    pub(super) fn new(values: &'a [f64], is_flat: bool) -> Self {
        let rows = values.as_chunks().0;
        Self { rows, alike: if is_flat { rows.len() - 1 } else { 0 } }
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &'a [f64; ROW] {
        &self.rows[if index < self.alike { 0 } else { index }]
    }
}

/// A cosine, with the sine as its imaginary part.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Carrier {
    cosines: [f64; ROW],
    sines: [f64; ROW],
    cycles: f64,
    /// From one row to the next.
    turn: Complex<f64>,
}

impl Carrier {
    /// Of so many cycles a sample.
    #[inline(never)]
    pub(super) fn new(cycles: f64) -> Self {
        let (step, turn) = (Complex::cis(TAU * cycles), Complex::cis(TAU * cycles * ROW as f64));
        let mut carrier = Self { cosines: [0.0; _], sines: [0.0; _], cycles, turn };
        let mut phase = Complex::ONE;
        for (cosine, sine) in carrier.cosines.iter_mut().zip(&mut carrier.sines) {
            Complex { re: *cosine, im: *sine } = phase;
            phase *= step;
        }
        carrier
    }

    pub(super) fn squared(&self) -> Self {
        Self::new(2.0 * self.cycles)
    }

    /// The sum of the `values` times the `shape` times the carrier.
    pub(super) fn product(&self, values: &[f64], shape: Shape) -> Complex<f64> {
        let mut product = [Complex::ZERO];
        self.products(values, 0, shape, &mut product);
        product[0]
    }

    /// The same for the values from each multiple of a `step` on.
    pub(super) fn products(
        &self,
        values: &[f64],
        step: usize,
        shape: Shape,
        out: &mut [Complex<f64>],
    ) {
        vectorized!(simd => for (place, out) in out.iter_mut().enumerate() {
            let rows = &values[place * step..].as_chunks::<ROW>().0[..shape.rows.len()];
            let zero = f64x8::splat(simd, 0.0);
            let (mut re, mut im, mut phase) = (zero, zero, Complex::<f64>::ONE);
            for (index, values) in rows.iter().enumerate() {
                let (shape, mut with_cosine, mut with_sine) = (shape.row(index), zero, zero);
                for i in (0..ROW / 8).map(|part| 8 * part) {
                    let shaped = load(simd, values, i) * load(simd, shape, i);
                    with_cosine = shaped.mul_add(load(simd, &self.cosines, i), with_cosine);
                    with_sine = shaped.mul_add(load(simd, &self.sines, i), with_sine);
                }
                re = with_cosine.mul_add(phase.re, with_sine.mul_add(-phase.im, re));
                im = with_cosine.mul_add(phase.im, with_sine.mul_add(phase.re, im));
                phase *= self.turn;
            }
            *out = Complex::new(re.reduce_sum(), im.reduce_sum());
        });
    }

    /// Subtracts the `shape` times the cosine and the sine, of these two `sizes`.
    pub(super) fn subtract(&self, sizes: [f64; 2], shape: Shape, values: &mut [f64]) {
        vectorized!(simd => {
            let mut size = Complex::new(-sizes[0], sizes[1]);
            for (index, row) in values.as_chunks_mut::<ROW>().0[..shape.rows.len()].iter_mut().enumerate() {
                let shape = shape.row(index);
                for i in (0..ROW / 8).map(|part| 8 * part) {
                    let sine = load(simd, &self.sines, i) * size.im;
                    let wave = load(simd, &self.cosines, i).mul_sub(size.re, sine);
                    let rest = wave.mul_add(load(simd, shape, i), load(simd, row, i));
                    rest.store_slice(&mut row[i..i + 8]);
                }
                size *= self.turn;
            }
        });
    }
}
