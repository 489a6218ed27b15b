//! A signal with three axes, such as an acceleration, is measured by its magnitude.

use fearless_simd::prelude::*;

use crate::Result;
use crate::engine::batch::WindowSource;
use crate::engine::error::check_output;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};

/// Every three windows of a source, which must be equally long, as one window of magnitudes.
pub struct Magnitudes<'a>(pub &'a dyn WindowSource);

impl WindowSource for Magnitudes<'_> {
    fn count(&self) -> usize {
        self.0.count() / 3
    }

    fn len_of(&self, index: usize) -> usize {
        self.0.len_of(3 * index)
    }

    fn read<'a>(
        &'a self,
        index: usize,
        buffer: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let out = buffer.take(self.len_of(index), watch)?;
        let [a, b, c] = &mut <[Scratch; 3]>::default();
        let [x, y, z] = [(0, a), (1, b), (2, c)]
            .map(|(axis, scratch)| self.0.read(3 * index + axis, scratch, watch));
        write_magnitudes([x?, y?, z?], out, watch)?;
        Ok(out)
    }
}

/// Fills `out` with the magnitudes of three axes that are as long.
pub fn write_magnitudes(axes: [&[f64]; 3], out: &mut [f64], watch: &Watch) -> Result<()> {
    for (out, first) in out.chunks_mut(STRETCH).zip((0..).step_by(STRETCH)) {
        let [x, y, z] = axes.map(|axis| &axis[first..first + out.len()]);
        let done = vectorized!(simd => write_usual(simd, [x, y, z], out));
        for i in done..out.len() {
            out[i] = magnitude(x[i], y[i], z[i]);
        }
        watch.tick(out.len())?;
    }
    Ok(())
}

/// Gives how many magnitudes it has written: those of whole vectors, or none if a square is unusual.
#[inline(always)]
fn write_usual<S: Simd>(simd: S, axes: [&[f64]; 3], out: &mut [f64]) -> usize {
    let width = S::f64s::LEN;
    let [x, y, z] = axes.map(|axis| axis.chunks_exact(width));
    let mut least = S::f64s::splat(simd, f64::INFINITY);
    let mut sums = S::f64s::splat(simd, 0.0);
    for (out, ((x, y), z)) in out.chunks_exact_mut(width).zip(x.zip(y).zip(z)) {
        let x = S::f64s::from_slice(simd, x);
        let y = S::f64s::from_slice(simd, y);
        let z = S::f64s::from_slice(simd, z);
        let squares = x * x + y * y + z * z;
        (least, sums) = (least.min(squares), sums + squares);
        squares.sqrt().store_slice(out);
    }
    let are_usual = least.reduce_min() >= f64::MIN_POSITIVE && sums.reduce_sum().is_finite();
    if are_usual { out.len() - out.len() % width } else { 0 }
}

/// The length of a vector, even if its square overflows or vanishes.
#[inline]
fn magnitude(x: f64, y: f64, z: f64) -> f64 {
    let square = x * x + y * y + z * z;
    if square.is_normal() { square.sqrt() } else { x.hypot(y).hypot(z) }
}

/// Writes the magnitudes of all windows, one after another. Missing data stays missing.
pub fn write(windows: &dyn WindowSource, mut out: &mut [f64]) -> Result<()> {
    check_output(out, windows.total_len())?;
    let mut buffer = Scratch::default();
    let watch = Watch::default();
    for index in 0..windows.count() {
        let magnitudes = windows.read(index, &mut buffer, &watch)?;
        out.split_off_mut(..magnitudes.len())
            .expect("its length is checked")
            .copy_from_slice(magnitudes);
    }
    Ok(())
}
