//! The z-scored window that every feature reads.

use super::Edition;
use super::memory::Buffers;
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// What z-scoring takes away. The standard deviation divides by the count less one.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) mean: f64,
    pub(super) std: f64,
}

pub(super) struct Series<'a> {
    pub(super) level: Level,
    pub(super) z: Window<'a>,
    /// The mean of z, which is zero only up to rounding.
    pub(super) z_mean: f64,
    /// The differences of successive z-scores.
    pub(super) steps: &'a [f64],
    /// The running sum of z.
    pub(super) profile: &'a [f64],
    pub(super) edition: Edition,
    pub(super) watch: &'a Watch<'a>,
}

impl<'a> Series<'a> {
    /// Gives no series for a constant window.
    ///
    /// The z-scores have pycatch22's bits, as a last bit can move a sample across a threshold: sums
    /// run in order, and the division is a true one. Scaling by a power of two changes no bit.
    pub(super) fn new(
        window: &Window,
        edition: Edition,
        buffers: &'a mut Buffers,
        watch: &'a Watch,
    ) -> Result<(Level, Option<Self>)> {
        let &Window { samples, min, max, scale, .. } = window;
        if min == max {
            return Ok((Level { mean: min, std: 0.0 }, None));
        }
        let n = samples.len();
        let mean = samples.iter().map(|x| x * scale).sum::<f64>() / n as f64;
        let squares = samples.iter().map(|x| (x * scale - mean).powi(2)).sum::<f64>();
        let std = (squares / (n - 1) as f64).sqrt();
        let level = Level { mean: mean / scale, std: std / scale };

        let (z, steps) = (buffers.z.take(n, watch)?, buffers.steps.take(n - 1, watch)?);
        vectorized!(_ => {
            for (z, x) in z.iter_mut().zip(samples) {
                *z = (x * scale - mean) / std;
            }
            for ((step, before), after) in steps.iter_mut().zip(&z[..]).zip(&z[1..]) {
                *step = after - before;
            }
        });
        let profile = buffers.profile.take(n, watch)?;
        let z_mean = running_sum(z.iter(), profile) / n as f64;
        let series = Window::screen(z, watch)?.map(|z| Self {
            level,
            z,
            z_mean,
            steps,
            profile,
            edition,
            watch,
        });
        Ok((level, series))
    }

    pub(super) fn len(&self) -> usize {
        self.z.samples.len()
    }

    /// Whether the steps differ by no more than rounding, as on a ramp. Their pattern then says
    /// nothing about the signal.
    pub(super) fn steps_are_constant(&self) -> bool {
        let offset = (self.level.mean / self.level.std).abs();
        let rounding = 8.0 * f64::EPSILON * (offset + self.z.max.max(-self.z.min));
        // In a window that varies only in its last bits, those bits are the signal.
        if self.steps[0].abs() <= rounding {
            return false;
        }
        // The cheap first test fails for almost every series, so the second seldom runs.
        (self.steps[1] - self.steps[0]).abs() <= rounding && {
            let steps = extent(self.steps);
            steps.max - steps.min <= rounding
        }
    }
}

/// Fills `out` with the running sum of `values`, and gives the last.
pub(super) fn running_sum<'a>(values: impl Iterator<Item = &'a f64>, out: &mut [f64]) -> f64 {
    out.iter_mut().zip(values).fold(0.0, |sum, (out, value)| {
        *out = sum + value;
        *out
    })
}
