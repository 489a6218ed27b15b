//! Tells which way up a PPG is. A pulse rises faster than it falls, and its top is often narrow.
//! An undershoot makes the fall the steeper, but the pulse still starts upwards from a rest.

use super::beat::PLAUSIBLE_MS;
use crate::Result;
use crate::engine::reduce::{dot, extent, moments};
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Frames of at least these seconds vote, at about this rate.
const FRAME_SECONDS: f64 = 5.0;
const RATE: f64 = 20.0;
/// A frame has four series, each under twice that long and that fast.
pub(super) const MOST_FRAME_VALUES: usize = (4.0 * 2.0 * FRAME_SECONDS * 2.0 * RATE) as usize;
/// A wrist's pulses have broad tops, so the signal's own skewness counts far less than its slope's.
const TOP_WEIGHT: f64 = 0.25;
/// A frame's vote counts by this power of how well it repeats, which all but silences motion.
const REPEAT_POWER: i32 = 8;
/// A wave that leans less, such as a sine, is taken as it is.
const LEAST_LEAN: f64 = 0.02;

/// A slope is sudden against the activity that ended these seconds before it, which fades with this
/// time constant. This share of the mean activity is added, so that noise at rest is not sudden.
const ONSET_DELAY: f64 = 0.09;
const ONSET_MEMORY: f64 = 0.05;
const ONSET_FLOOR: f64 = 0.1;
/// A wrist's pulses upside down are much like undershoots. These weights were fitted to tell them
/// apart: what the skewness of the values, of their slopes and of their bends adds to the onsets'.
const SHAPE_WEIGHTS: [f64; 3] = [-0.35, -1.0, 0.8];
/// That overrules the lean if it is over this, and by the second more for one clear frame's weight.
const CLEAR_ONSET: f64 = 0.52;
const ONSET_MARGIN: f64 = 0.33;

/// A vote is close if it is within this of going the other way, which is about one clear frame's.
const CLOSE_LEAN: f64 = 0.6;

/// The weighted sums of some frames' leans and of their onsets', and the sum of their weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Vote {
    lean: f64,
    onset: f64,
    weight: f64,
}

impl Vote {
    pub(super) fn and(self, other: Self) -> Self {
        Self {
            lean: self.lean + other.lean,
            onset: self.onset + other.onset,
            weight: self.weight + other.weight,
        }
    }

    /// Whether other frames of the same samples could decide otherwise.
    pub(super) fn is_close(self) -> bool {
        let moved = |by: f64| Self { lean: self.lean + by, onset: self.onset + by, ..self };
        moved(CLOSE_LEAN).is_for_inverted() != moved(-CLOSE_LEAN).is_for_inverted()
    }

    pub(super) fn is_for_inverted(self) -> bool {
        if self.onset.abs() > CLEAR_ONSET * self.weight + ONSET_MARGIN {
            return self.onset < 0.0;
        }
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
        let [values, slopes, bends, onsets] = split(memory.take(4 * count, watch)?);
        for (i, (value, slope)) in values.iter_mut().zip(&mut *slopes).enumerate() {
            (*value, *slope) = (frame[i * step], frame[(i + 1) * step] - frame[i * step]);
        }
        write_onsets(slopes, rate, bends, onsets);
        let skews = [&*values, slopes, bends].map(skewness);
        let [top, steepness, _] = skews;
        let lean = (steepness + TOP_WEIGHT * top).clamp(-1.0, 1.0);
        let shape: f64 = skews.iter().zip(SHAPE_WEIGHTS).map(|(skew, weight)| skew * weight).sum();
        // Only a true rest makes this large, so it counts the more the larger it is.
        let suddenness = skewness_about(onsets, 0.0);
        let onset = suddenness * suddenness.abs().midpoint(1.0) + shape;
        let weight = repetition(slopes, rate).powi(REPEAT_POWER);
        if (lean * onset * weight).is_finite() {
            vote = vote.and(Vote { lean: lean * weight, onset: onset * weight, weight });
        }
        watch.tick(frame.len())?;
    }
    Ok(vote)
}

/// Writes the slopes' differences, and each slope over the activity of both just before it.
fn write_onsets(slopes: &[f64], rate: f64, bends: &mut [f64], onsets: &mut [f64]) {
    for (i, bend) in bends.iter_mut().enumerate() {
        *bend = slopes[i] - slopes[i.saturating_sub(1)];
    }
    let [per_slope, per_bend] = [slopes, bends].map(|values| 0.5 / moments(values).std.powi(2));
    let delay = ((ONSET_DELAY * rate).round() as usize).max(1);
    let kept = (-1.0 / (ONSET_MEMORY * rate)).exp();
    let mut activity = 1.0;
    for (i, onset) in onsets.iter_mut().enumerate() {
        if let Some(past) = i.checked_sub(delay) {
            let latest = per_slope * slopes[past].powi(2) + per_bend * bends[past].powi(2);
            activity = kept * activity + (1.0 - kept) * latest;
        }
        *onset = activity + ONSET_FLOOR;
    }
    vectorized!(_ => for (onset, slope) in onsets.iter_mut().zip(slopes) {
        *onset = slope / onset.sqrt();
    });
}

fn skewness(values: &[f64]) -> f64 {
    skewness_about(values, extent(values).sum / values.len() as f64)
}

fn skewness_about(values: &[f64], centre: f64) -> f64 {
    let (mut squares, mut cubes) = (0.0, 0.0);
    for value in values {
        squares += (value - centre).powi(2);
        cubes += (value - centre).powi(3);
    }
    cubes / squares / (squares / values.len() as f64).sqrt()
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
