//! A segment's shape: the one-level db3 approximation of its z-scores, scaled to unit length.

use std::ops::RangeInclusive;

use crate::engine::reduce::{dot, moments_about};
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// The db3 low-pass, reversed so that it runs along the samples.
const DB3: [f64; 6] = [
    0.33267055295008263,
    0.8068915093110925,
    0.45987750211849154,
    -0.13501102001025458,
    -0.08544127388202666,
    0.03522629188570953,
];
/// The mirrored samples that the filter reaches before and after a segment.
const BEFORE: usize = 4;
const AFTER: usize = 5;
/// A spread, or an approximation, smaller than this share of what it came from has no shape.
const FLAT: f64 = 1e-12;

/// Sliding segments of a series.
#[derive(Clone, Copy, Debug)]
pub struct Segments {
    length: usize,
    step: usize,
}

impl Segments {
    /// Segments of `length` samples that start at 0, `step`, 2 × `step` and so on.
    pub fn new(length: usize, step: usize) -> Result<Self> {
        if length < DB3.len() {
            return Err(Error::parameter(
                "segment_length",
                format!("at least {}", DB3.len()),
                length,
            ));
        }
        if step == 0 {
            return Err(Error::parameter("step", "at least 1", step));
        }
        Ok(Self { length, step })
    }

    /// The number of values in a descriptor.
    pub fn dims(&self) -> usize {
        self.length.saturating_add(5) / 2
    }

    /// The number of segments in a series of `len` samples.
    pub fn count(&self, len: usize) -> usize {
        len.checked_sub(self.length).map_or(0, |spare| spare / self.step + 1)
    }

    pub(super) fn lengths(&self) -> RangeInclusive<usize> {
        self.length..=usize::MAX
    }

    /// Fills `out` with the descriptors of the segments with these indices.
    pub(super) fn describe(
        &self,
        series: &Window,
        indices: impl Iterator<Item = usize>,
        out: &mut [f64],
        scratch: &mut Scratch,
        watch: &Watch,
    ) -> Result<()> {
        let padded = scratch.take(BEFORE + self.length + AFTER, watch)?;
        for (out, index) in out.chunks_exact_mut(self.dims()).zip(indices) {
            let segment = &series.samples[index * self.step..][..self.length];
            if let Some(segment) = Window::screen(segment, watch)? {
                describe_one(&segment, padded, out);
            }
        }
        Ok(())
    }
}

fn describe_one(segment: &Window, padded: &mut [f64], out: &mut [f64]) {
    let &Window { samples, min, max, rough_mean, scale, .. } = segment;
    let level = moments_about(samples, rough_mean, scale);
    let end = BEFORE + samples.len();
    vectorized!(simd => {
        // Dividing by the standard deviation would cancel in the end, so it is left out.
        for (centred, sample) in padded[BEFORE..].iter_mut().zip(samples) {
            *centred = (sample * scale - rough_mean * scale) - level.mean;
        }
        (0..BEFORE).for_each(|i| padded[BEFORE - 1 - i] = padded[BEFORE + i]);
        (0..AFTER).for_each(|i| padded[end + i] = padded[end - 1 - i]);
        let pairs = padded.as_chunks::<2>().0;
        for (out, [a, b, c]) in out.iter_mut().zip(pairs.array_windows()) {
            *out = (a[0] * DB3[0] + a[1] * DB3[1]) + (b[0] * DB3[2] + b[1] * DB3[3]) + (c[0] * DB3[4] + c[1] * DB3[5]);
        }
        let length = dot(simd, out, out).sqrt();
        if level.std <= FLAT * (max.max(-min) * scale) || length < FLAT * level.std {
            out.fill(0.0);
        } else {
            let to_unit = length.recip();
            out.iter_mut().for_each(|value| *value *= to_unit);
        }
    });
}
