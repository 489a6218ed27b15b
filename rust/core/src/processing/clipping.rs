//! Tells a peak that is cut off level from one that a coarse converter only rounds.

use std::ops::Range;

use crate::engine::search::runs;
use crate::engine::simd::vectorized;

/// A peak is cut off if at least so many samples, and this share of all, lie at its very top,
const FEWEST_AT_TOP: f64 = 5.0;
const SHARE_AT_TOP: f64 = 0.01;
/// if those are this many times as many as on each of so many levels below,
const TOP_FACTOR: usize = 5;
const LEVELS_COMPARED: usize = 5;
/// and if there are this many other levels. With fewer the converter is merely coarse.
const FEWEST_LEVELS: usize = 15;

/// A level top of EDA is smooth if it can hide no more than this many of the converter's steps,
const MOST_HIDDEN_STEPS: f64 = 6.1;
/// or if a flank leaves it by at most this many steps, and then gets that many times as steep.
const GENTLE_STEPS: f64 = 3.5;
const ROUNDED_STEEPENING: f64 = 1.79;
/// That is sought between these multiples of the depth at which its first slope was measured.
const OUTER_DEPTHS: [f64; 2] = [2.9, 7.9];
/// A change of more than this many steps is no flicker of the converter.
const FLICKER_STEPS: f64 = 1.5;

#[inline(always)]
pub(super) fn count(samples: &[f64], passes: impl Fn(f64) -> bool) -> usize {
    vectorized!(_ => samples.iter().map(|&sample| usize::from(passes(sample))).sum())
}

/// Whether the samples hold their `extreme` far longer than a smooth, quantised peak would.
#[inline]
pub(super) fn is_cut_off(samples: &[f64], extreme: f64) -> bool {
    let at_extreme = count(samples, |sample| sample == extreme);
    if (at_extreme as f64) < FEWEST_AT_TOP.max(SHARE_AT_TOP * samples.len() as f64) {
        return false;
    }
    let distance = |sample: f64| (sample - extreme).abs();
    let mut reached = 0.0;
    for level in 1..=FEWEST_LEVELS {
        // The bits of floats that are not negative have their order, and compare in whole vectors.
        let beyond = |&sample: &f64| match distance(sample) {
            away if away > reached => away.to_bits(),
            _ => u64::MAX,
        };
        let nearest = vectorized!(_ => samples.iter().map(beyond).fold(u64::MAX, u64::min));
        if nearest == u64::MAX {
            // Lost samples count as one more level.
            return level == FEWEST_LEVELS && samples.iter().any(|sample| sample.is_nan());
        }
        reached = f64::from_bits(nearest);
        if level <= LEVELS_COMPARED
            && TOP_FACTOR * count(samples, |sample| distance(sample) == reached) > at_extreme
        {
            return false;
        }
    }
    true
}

/// Whether the longest run of a `window` at its `top` is a response's peak or plateau. Clipping
/// has a corner on each side, and these are sought beyond the window too.
#[cold]
pub(super) fn is_smooth_top(record: &[f64], window: Range<usize>, top: f64) -> bool {
    let samples = &record[window.clone()];
    let Some(run) = runs(samples, |sample| sample == top).max_by_key(Range::len) else {
        return false;
    };
    let changes = samples.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let step = changes.filter(|&change| change > 0.0).fold(f64::INFINITY, f64::min);
    let (earlier, later) = record.split_at(window.start + run.start);
    let before = Flank::of(earlier.iter().rev(), top, step);
    let after = Flank::of(later.iter(), top, step);
    // A parabola with the flanks' slopes rises half as far as their tangents do.
    let held = (before.held + after.held) as f64;
    let hidden = match (before.slope, after.slope) {
        (Some(rise), Some(fall)) => 0.5 * held * rise * fall / (rise + fall),
        (Some(slope), None) | (None, Some(slope)) => 0.25 * held * slope,
        (None, None) => f64::INFINITY,
    };
    hidden <= MOST_HIDDEN_STEPS || before.is_rounded || after.is_rounded
}

/// How the signal leaves a level top on one side.
#[derive(Default)]
struct Flank {
    /// The samples that are still at the top.
    held: usize,
    /// Just below the top, in the converter's steps a sample.
    slope: Option<f64>,
    is_rounded: bool,
}

impl Flank {
    /// The `samples` run outwards from within the top.
    fn of<'a>(samples: impl Iterator<Item = &'a f64> + Clone, top: f64, step: f64) -> Self {
        let held = samples.clone().take_while(|&&sample| sample == top).count();
        let below = samples.skip(held).map(|sample| (top - sample) / step);
        let mut depths = below.take_while(|depth| depth.is_finite()).enumerate();
        let mut flank = Self { held, ..Self::default() };
        let Some((_, first)) = depths.next() else { return flank };
        let (mut deepest, mut inner) = (first.max(0.0), None);
        for (place, depth) in depths {
            // Noise of several steps cannot leave a smooth top level.
            if depth < deepest - FLICKER_STEPS {
                return Self { slope: flank.slope.or(Some(deepest)), is_rounded: false, held };
            }
            deepest = deepest.max(depth);
            let Some(((inner_place, inner_depth), slope)) = inner.zip(flank.slope) else {
                if depth >= first + FLICKER_STEPS {
                    inner = Some((place, depth));
                    flank.slope = Some((depth - first) / place as f64);
                }
                continue;
            };
            let [nearest, farthest] = OUTER_DEPTHS.map(|factor| factor * inner_depth);
            let outer_slope = (depth - inner_depth) / (place - inner_place) as f64;
            flank.is_rounded |= first <= GENTLE_STEPS
                && depth >= nearest
                && outer_slope >= ROUNDED_STEEPENING * slope;
            if depth >= farthest {
                break;
            }
        }
        flank
    }
}
