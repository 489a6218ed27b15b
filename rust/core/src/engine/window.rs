//! One window that is known to be finite, with what the first look at it found.

use std::array::from_fn;

use crate::Result;
use crate::engine::corrections::WindowCorrections;
use crate::engine::reduce::{self, Extent};
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};

/// A non-empty run of finite samples.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    /// The samples.
    pub samples: &'a [f64],
    /// The smallest sample.
    pub min: f64,
    /// The largest sample.
    pub max: f64,
    /// The mean from a plain sum: a centre for more careful sums.
    pub rough_mean: f64,
    /// The power of two that brings the largest sample near 1 in size. Scaling by it is exact,
    /// and keeps squares and filter states from overflowing or vanishing.
    pub scale: f64,
    /// What a person has said of its beats, responses and artefacts.
    pub corrections: WindowCorrections<'a>,
}

impl<'a> Window<'a> {
    /// Reads the samples once. Gives `None` if there are none, or if one is NaN or infinite.
    #[inline]
    pub fn screen(samples: &'a [f64], watch: &Watch) -> Result<Option<Self>> {
        let mut whole = Extent::EMPTY;
        for stretch in samples.chunks(STRETCH) {
            let extent = reduce::extent(stretch);
            // NaN or infinity makes the sum non-finite, but so does overflow: confirm sample by
            // sample.
            if !extent.sum.is_finite() && stretch.iter().any(|x| !x.is_finite()) {
                return Ok(None);
            }
            whole = whole.merge(extent);
            watch.tick(stretch.len())?;
        }
        let Extent { min, max, sum } = whole;
        Ok((!samples.is_empty()).then(|| Self {
            samples,
            min,
            max,
            rough_mean: if sum.is_finite() {
                (sum / samples.len() as f64).clamp(min, max)
            } else {
                min.midpoint(max)
            },
            scale: scale_for(min.abs().max(max.abs())),
            corrections: WindowCorrections::default(),
        }))
    }

    /// The same for samples that can have `corrections`.
    #[inline]
    pub(crate) fn screen_with(
        samples: &'a [f64],
        corrections: WindowCorrections<'a>,
        watch: &Watch,
    ) -> Result<Option<Self>> {
        Ok(Self::screen(samples, watch)?.map(|window| Self { corrections, ..window }))
    }

    /// The scaled distance of `value` from the first sample. Filters work on these deviations:
    /// they are far better conditioned than the samples, and exactly zero in a flat window.
    #[inline(always)]
    pub fn deviation(&self) -> impl Fn(f64) -> f64 + Copy + use<> {
        let scale = self.scale;
        let origin = self.samples[0] * self.scale;
        move |value| value * scale - origin
    }

    /// The same for vectors: the factor of a sample, and what is then added.
    #[inline(always)]
    pub fn scaling(&self) -> (f64, f64) {
        (self.scale, -self.samples[0] * self.scale)
    }

    /// What a scaled value of 1 is in the samples' unit.
    #[inline(always)]
    pub fn unit(&self) -> f64 {
        reciprocal(self.scale)
    }

    /// Whether the samples lie on a line, as far as single precision can tell.
    pub fn is_straight(&self) -> bool {
        let deviation = self.deviation();
        let last = self.samples.len() - 1;
        let slope = deviation(self.samples[last]) / last.max(1) as f64;
        let limit =
            (4.0 * f64::from(f32::EPSILON)).min(1e-3 * (deviation(self.max) - deviation(self.min)));
        self.samples
            .iter()
            .enumerate()
            .all(|(i, &x)| (deviation(x) - slope * i as f64).abs() <= limit)
    }

    /// The mean [deviation](Self::deviation) of some of the samples.
    #[inline]
    pub fn mean_deviation(&self, samples: &[f64]) -> f64 {
        let deviation = self.deviation();
        let (blocks, rest) = samples.as_chunks::<4>();
        let add = |sums: [f64; 4], block: &[f64; 4]| from_fn(|i| sums[i] + deviation(block[i]));
        let sums = blocks.iter().fold([0.0; 4], add);
        let sum: f64 = sums.into_iter().chain(rest.iter().copied().map(deviation)).sum();
        sum / samples.len() as f64
    }

    /// The mean absolute value.
    pub fn mean_size(&self) -> f64 {
        let sum = reduce::scaled_sum::<true>(self.samples, self.scale);
        sum / self.samples.len() as f64 * self.unit()
    }

    /// Writes every sample's [deviation](Self::deviation) to `out`.
    pub fn write_deviations(&self, out: &mut [f64], watch: &Watch) -> Result<()> {
        let deviation = self.deviation();
        for (out, samples) in out.chunks_mut(STRETCH).zip(self.samples.chunks(STRETCH)) {
            vectorized!(_ => for (out, &sample) in out.iter_mut().zip(samples) {
                *out = deviation(sample);
            });
            watch.tick(out.len())?;
        }
        Ok(())
    }

    /// Turns [deviations](Self::deviation) back into values in the samples' unit.
    pub fn restore(&self, deviations: &[f64], out: &mut [f64], watch: &Watch) -> Result<()> {
        let first = self.samples[0];
        let unit = self.unit();
        for (out, deviations) in out.chunks_mut(STRETCH).zip(deviations.chunks(STRETCH)) {
            vectorized!(_ => for (out, &deviation) in out.iter_mut().zip(deviations) {
                *out = finite_or_nan(first + deviation * unit);
            });
            watch.tick(out.len())?;
        }
        Ok(())
    }
}

/// A value too large for `f64` cannot be computed, and such a value is NaN.
#[inline(always)]
pub(crate) fn finite_or_nan(value: f64) -> f64 {
    if value.is_finite() { value } else { f64::NAN }
}

/// The power of two that brings `magnitude` near 1.
pub(crate) fn scale_for(magnitude: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    // The bounds keep both the scale and its reciprocal normal.
    let bounded = magnitude.clamp(f64::MIN_POSITIVE, f64::MIN_POSITIVE.recip());
    reciprocal(f64::from_bits(bounded.to_bits() & EXPONENT_BITS))
}

/// Of a power of two, without the wait for a division.
#[inline(always)]
fn reciprocal(power: f64) -> f64 {
    f64::from_bits(2 * 1f64.to_bits() - power.to_bits())
}
