//! The rules that find broken contact and broken files in a window. docs/quality.md states each.

use std::ops::{Range, RangeInclusive};

use super::Sensor;
use crate::Result;
use crate::engine::feature::Kind;
use crate::engine::quality::Quality;
use crate::engine::scratch::Scratch;
use crate::engine::search::largest;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::families::eda::artefacts::{LEAST_RATE, LEVELS};

/// What skin can have, in °C.
const SKIN_TEMPERATURES: RangeInclusive<f64> = 10.0..=45.0;
/// Below the rate at which artefacts can be found, EDA jumps if it is steeper than this in µS/s.
const STEEPEST_EDA: f64 = 10.0;
/// EDA is flat if it moves by less than this in µS for that many seconds. A coarse converter can
/// rest on one value for a shorter time.
const STILL: f64 = 1e-4;
pub(super) const STILL_SECONDS: f64 = 60.0;

/// This many samples at a converter's stated limits are clipping.
const FEWEST_AT_LIMITS: usize = 3;
/// A peak is cut off if at least so many samples, and this share of all, lie at its very top,
const FEWEST_AT_TOP: f64 = 5.0;
const SHARE_AT_TOP: f64 = 0.01;
/// if those are this many times as many as on each of so many levels below,
const TOP_FACTOR: usize = 5;
const LEVELS_COMPARED: usize = 5;
/// and if there are this many other levels. With fewer the converter is merely coarse.
const FEWEST_LEVELS: usize = 15;

/// The rules for one signal.
#[derive(Debug)]
pub(super) struct Checks {
    kind: Option<Kind>,
    /// Whether it is EDA in µS.
    pub is_conductance: bool,
    possible: RangeInclusive<f64>,
    largest_step: f64,
    /// Just inside the converter's limits, so that rounding cannot hide a sample that lies at one.
    limits: Option<[f64; 2]>,
    still_samples: f64,
}

/// What one thread keeps from window to window of one record.
#[derive(Default)]
pub(super) struct Memory {
    finite: Scratch,
    /// The samples around the last flat window that are still, and whether that lasts long enough.
    still: (Range<usize>, bool),
}

impl Memory {
    /// Call it before the windows of another record.
    pub(super) fn forget_record(&mut self) {
        self.still = (0..0, false);
    }
}

/// A window to judge.
pub(super) struct Candidate<'a> {
    pub record: &'a [f64],
    pub place: Range<usize>,
    /// Its samples after repair, if it was repaired.
    pub repaired: Option<&'a [f64]>,
    /// Those or else its raw samples, unless it has a gap.
    pub screened: Option<Window<'a>>,
}

impl Checks {
    pub(super) fn new(kind: Option<Kind>, unit: &str, sensor: &Sensor) -> Self {
        let is_conductance = kind == Some(Kind::Eda) && matches!(unit, "µS" | "");
        let possible = match kind {
            _ if is_conductance => LEVELS,
            Some(Kind::Temp) if unit == "°C" => SKIN_TEMPERATURES,
            _ => f64::NEG_INFINITY..=f64::INFINITY,
        };
        let mut largest_step = f64::INFINITY;
        if is_conductance && sensor.fs < LEAST_RATE {
            largest_step = STEEPEST_EDA / sensor.fs;
        }
        if let Some([low, high]) = sensor.limits {
            // A larger step is a counter wrapping round.
            largest_step = largest_step.min((high - low) / 2.0);
        }
        let limits = sensor.limits.map(|[low, high]| {
            let margin = 1e-9 * (high - low);
            [low + margin, high - margin]
        });
        let still_samples = STILL_SECONDS * sensor.fs;
        Self { kind, is_conductance, possible, largest_step, limits, still_samples }
    }

    /// Which of gap, flat, clipped, out of range and jump a window has.
    #[inline]
    pub(super) fn faults(
        &self,
        window: &Candidate,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<Quality> {
        let raw = &window.record[window.place.clone()];
        let mut faults = Quality::OK;
        let (samples, low, high) = match window.screened {
            Some(screened) => (screened.samples, screened.min, screened.max),
            None => {
                faults |= Quality::GAP;
                let samples = memory.finite.take(raw.len(), watch)?;
                samples.iter_mut().zip(raw).for_each(|(out, &sample)| *out = finite_or_nan(sample));
                let extreme =
                    |pick: fn(f64, f64) -> f64| samples.iter().copied().fold(f64::NAN, pick);
                (&*samples, extreme(f64::min), extreme(f64::max))
            }
        };
        let is_out_of_range = low < *self.possible.start() || high > *self.possible.end();
        faults.set(Quality::OUT_OF_RANGE, is_out_of_range);

        // Skin keeps its temperature for minutes, and an arm can lie still.
        let can_rest = matches!(self.kind, Some(Kind::Temp | Kind::Acc));
        let is_flat = if self.is_conductance {
            (low == high && is_out_of_range)
                || (high - low < STILL && self.is_long_still(window, &mut memory.still, watch)?)
        } else if can_rest {
            low == high && (high == 0.0 || is_out_of_range)
        } else {
            low == high
        };
        faults.set(Quality::FLAT, is_flat);

        let is_at_limits = self.limits.is_some_and(|[floor, ceiling]| {
            (low <= floor || high >= ceiling)
                && count(samples, |x| (x <= floor) | (x >= ceiling)) >= FEWEST_AT_LIMITS
        });
        let is_top_cut = || match window.repaired {
            // A bridge would hide the corners.
            Some(_) => is_cut_off(raw, largest(raw)),
            None => is_cut_off(samples, high),
        };
        // Quiet EDA stays at its lowest level for long.
        let is_bottom_cut = || self.kind != Some(Kind::Eda) && is_cut_off(samples, low);
        faults
            .set(Quality::CLIPPED, is_at_limits || !can_rest && (is_top_cut() || is_bottom_cut()));

        faults.set(Quality::JUMP, high - low > self.largest_step && self.has_jump(samples));
        Ok(faults)
    }

    fn has_jump(&self, samples: &[f64]) -> bool {
        let steps = samples.iter().zip(&samples[1..]).map(|(before, after)| (after - before).abs());
        vectorized!(_ => steps.fold(false, |found, step| found | (step > self.largest_step)))
    }

    /// Whether the window's middle lies in a still stretch that is long, or is the whole record.
    fn is_long_still(
        &self,
        window: &Candidate,
        known: &mut (Range<usize>, bool),
        watch: &Watch,
    ) -> Result<bool> {
        let record = window.record;
        let middle = window.place.start + window.place.len() / 2;
        if !known.0.contains(&middle) {
            let enough = (self.still_samples.ceil() as usize).min(record.len());
            let is_still = |pair: &&[f64]| (pair[1] - pair[0]).abs() < STILL / 2.0;
            let before =
                record[..=middle].windows(2).rev().take(enough).take_while(is_still).count();
            let after = record[middle..].windows(2).take(enough).take_while(is_still).count();
            *known = (middle - before..middle + after + 1, before + after + 1 >= enough);
            watch.tick(before + after)?;
        }
        Ok(known.1)
    }
}

#[inline(always)]
fn count(samples: &[f64], passes: impl Fn(f64) -> bool) -> usize {
    vectorized!(_ => samples.iter().map(|&sample| usize::from(passes(sample))).sum())
}

/// Whether the samples hold their `extreme` far longer than a smooth, quantised peak would.
#[inline]
fn is_cut_off(samples: &[f64], extreme: f64) -> bool {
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
