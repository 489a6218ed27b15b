//! A signal with three axes, such as an acceleration, is measured by its magnitude.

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
        let (x, y, z) = (x?, y?, z?);
        for (out, first) in out.chunks_mut(STRETCH).zip((0..).step_by(STRETCH)) {
            let axes = || x[first..].iter().zip(&y[first..]).zip(&z[first..]);
            let mut all_are_safe = true;
            vectorized!(_ => for (out, ((x, y), z)) in out.iter_mut().zip(axes()) {
                let square = x * x + y * y + z * z;
                all_are_safe &= (f64::MIN_POSITIVE..f64::INFINITY).contains(&square);
                *out = square.sqrt();
            });
            if !all_are_safe {
                out.iter_mut()
                    .zip(axes())
                    .for_each(|(out, ((&x, &y), &z))| *out = magnitude(x, y, z));
            }
            watch.tick(out.len())?;
        }
        Ok(out)
    }
}

/// The length of a vector, even if its square overflows or vanishes.
#[inline]
pub(crate) fn magnitude(x: f64, y: f64, z: f64) -> f64 {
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
