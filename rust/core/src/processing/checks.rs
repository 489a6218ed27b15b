//! The rules that find broken contact and broken files in a window. docs/quality.md states each.

use std::ops::{Range, RangeInclusive};

use super::Sensor;
use super::clipping::{count, is_cut_off, is_smooth_top};
use crate::Result;
use crate::engine::feature::Kind;
use crate::engine::quality::Quality;
use crate::engine::room::Room;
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
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_samples(&mut self.finite);
    }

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
        let is_eda = self.kind == Some(Kind::Eda);
        let is_top_cut = || {
            // A bridge would hide the corners.
            let (samples, top) =
                if window.repaired.is_some() { (raw, largest(raw)) } else { (samples, high) };
            is_cut_off(samples, top)
                && !(is_eda && is_smooth_top(window.record, window.place.clone(), top))
        };
        // Quiet EDA stays at its lowest level for long.
        let is_bottom_cut = || !is_eda && is_cut_off(samples, low);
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
