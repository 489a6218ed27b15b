//! Tells which way up a PPG is. A pulse rises faster than it falls, and its top is often narrow.

use super::beat::PLAUSIBLE_MS;
use crate::Result;
use crate::engine::reduce::{Moments, dot, moments};
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Frames of at least these seconds vote, at about this rate.
const FRAME_SECONDS: f64 = 5.0;
const RATE: f64 = 20.0;
/// A wrist's pulses have broad tops, so the signal's own skewness counts far less than its slope's.
const TOP_WEIGHT: f64 = 0.25;
/// A frame's vote counts by this power of how well it repeats, which all but silences motion.
const REPEAT_POWER: i32 = 8;
/// A wave that leans less, such as a sine, is taken as it is.
const LEAST_LEAN: f64 = 0.02;

/// A vote is close if it is within this of going the other way, which is about one clear frame's.
const CLOSE_LEAN: f64 = 0.6;

/// The weighted sum of some frames' leans, and the sum of their weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Vote {
    lean: f64,
    weight: f64,
}

impl Vote {
    pub(super) fn and(self, other: Self) -> Self {
        Self { lean: self.lean + other.lean, weight: self.weight + other.weight }
    }

    /// Whether other frames of the same samples could decide otherwise.
    pub(super) fn is_close(self) -> bool {
        (self.lean + LEAST_LEAN * self.weight).abs() < CLOSE_LEAN
    }

    pub(super) fn is_for_inverted(self) -> bool {
        self.lean < -LEAST_LEAN * self.weight
    }
}

/// The vote of a window, which is `x` after its band-pass.
pub(super) fn vote(
    x: &[f64],
    window: &Window,
    fs: f64,
    memory: &mut Scratch,
    watch: &Watch,
) -> Result<Vote> {
    let step = ((fs / RATE) as usize).max(1);
    let rate = fs / step as f64;
    let frames = ((x.len() as f64 / fs / FRAME_SECONDS) as usize).max(1);
    let mut vote = Vote::default();
    let length = x.len() / frames;
    for (frame, raw) in x.chunks_exact(length).zip(window.samples.chunks_exact(length)) {
        // Where the sensor is off, only the filter's ringing is left.
        if raw.iter().all(|&sample| sample == raw[0]) {
            continue;
        }
        let count = (frame.len() - 1) / step;
        let [values, slopes] = split(memory.take(2 * count, watch)?);
        for (i, (value, slope)) in values.iter_mut().zip(&mut *slopes).enumerate() {
            (*value, *slope) = (frame[i * step], frame[(i + 1) * step] - frame[i * step]);
        }
        let lean = (skewness(slopes) + TOP_WEIGHT * skewness(values)).clamp(-1.0, 1.0);
        let weight = repetition(slopes, rate).powi(REPEAT_POWER);
        if (lean * weight).is_finite() {
            vote = vote.and(Vote { lean: lean * weight, weight });
        }
        watch.tick(frame.len())?;
    }
    Ok(vote)
}

fn skewness(values: &[f64]) -> f64 {
    let Moments { mean, std, .. } = moments(values);
    let cubes: f64 = values.iter().map(|value| (value - mean).powi(3)).sum();
    cubes / (values.len() as f64 * std.powi(3))
}

/// The best correlation of the values with themselves one plausible interval later.
fn repetition(values: &[f64], rate: f64) -> f64 {
    let [shortest, longest] = [PLAUSIBLE_MS.start(), PLAUSIBLE_MS.end()].map(|ms| ms * rate / 1e3);
    let n = values.len();
    vectorized!(simd => {
        let whole = dot(simd, values, values);
        let (mut early, mut late, mut best) = (whole, whole, 0.0_f64);
        for lag in 1..=(longest as usize).min(n / 2) {
            (early, late) = (early - values[n - lag].powi(2), late - values[lag - 1].powi(2));
            // Where the sensor is off, one of the two is only rounding error.
            if lag as f64 >= shortest && early.min(late) > 1e-6 * whole {
                best = best.max(dot(simd, &values[lag..], &values[..n - lag]) / (early * late).sqrt());
            }
        }
        best
    })
}
