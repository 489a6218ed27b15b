//! Follows the slope of the smoothed signal from point to point, and tells its responses apart.
//!
//! A response is a hump of the slope. One that starts while another still rises shows as a second
//! hump after a dip. docs/eda.md outlines the method.

use std::ops::Range;

use super::climb::Climb;
use super::criteria::Criteria;
use super::start::{Earlier, Start};
use super::trace::{Slope, Trace, wave_size};

/// A response is more than this many steps of the converter.
const FEWEST_STEPS: f64 = 1.5;
/// The noise is at least this share of such a step.
const NOISE_PER_STEP: f64 = 0.35;
/// A dip parts two responses if it is this many times the noise.
const DIP_TO_NOISE: f64 = 2.0;
/// A response that a recovery nearly cancels must be this many times the least amplitude, and
/// this many times the noise.
const MASKED_FACTOR: f64 = 2.0;
const MASKED_TO_NOISE: f64 = 12.0;

/// A response that is overtaken would have risen for up to this share of its time so far.
const REMAINING_SHARE: f64 = 0.35;

/// A response, by samples from the trace's first. Its amplitude has the trace's scale.
#[derive(Clone, Copy)]
pub(super) struct Rise {
    pub onset: u64,
    /// Where it has half of its steepest slope.
    pub takeoff: u64,
    pub peak: u64,
    pub amplitude: f64,
    /// The part of it that the signal shows, from trough to peak.
    pub visible: f64,
    /// Whether the next response began before this one had peaked. The peak is then that moment.
    pub is_overtaken: bool,
}

/// Finds the responses of one trace.
pub(super) struct RiseFinder {
    /// With the trace's scale.
    criteria: Criteria,
    climb: Option<Climb>,
    earlier: Option<Earlier>,
    /// No response rides on one that began before this point.
    first_trusted: usize,
}

impl RiseFinder {
    pub fn new(mut criteria: Criteria, scale: f64) -> Self {
        criteria.min_amplitude *= scale;
        criteria.onset_step *= scale;
        criteria.min_step *= scale;
        Self { criteria, climb: None, earlier: None, first_trusted: 0 }
    }

    /// Takes the step of the next point, and gives the response that is over with it.
    #[inline(always)]
    pub fn advance(&mut self, trace: &Trace, point: usize) -> Option<Rise> {
        let now = Slope { point, step: trace.step(point) };
        let level = trace.level(point);
        let Some(climb) = &mut self.climb else {
            if now.step > self.criteria.steep_step() {
                self.begin(trace, now);
            }
            return None;
        };
        if now.step <= self.criteria.onset_step {
            return self.end_at_peak(trace, point, self.criteria.onset_step);
        }
        if now.step < climb.dip.step {
            (climb.dip, climb.dip_level, climb.hump) = (now, level, now);
            climb.is_dip_clear = false;
        } else if now.step > climb.hump.step {
            climb.hump = now;
            if !climb.is_dip_clear && climb.has_dip(&self.criteria) {
                self.climb.as_mut()?.is_dip_clear = self.is_dip_clear(trace, point);
            }
        }
        let climb = self.climb.as_mut()?;
        if climb.is_dip_clear {
            return self.split(trace, point);
        }
        if now.step > climb.steepest.step {
            // A hump before it that cannot be told from it is part of the same response.
            let has_hump_before = climb.dip.point > climb.steepest.point;
            let keeps_start = has_hump_before && self.is_response_before_dip(trace, point);
            let climb = self.climb.as_mut()?;
            (climb.steepest, climb.dip, climb.hump) = (now, now, now);
            climb.start.take_if(|_| !keeps_start);
        } else if climb.is_long(&self.criteria, point) {
            // On a rising drift, a response is over once the slope is back at the drift's.
            let drift = self.start(trace, point)?.drift;
            if now.step <= drift {
                return self.end_at_peak(trace, point, drift);
            }
        }
        None
    }

    /// The first of these points at which there is anything to do.
    #[inline(always)]
    pub fn next_due(&self, trace: &Trace, points: Range<usize>) -> usize {
        match self.climb {
            Some(_) => points.start,
            None => trace.first_above(points, self.criteria.steep_step()),
        }
    }

    /// Starts to follow a climb, now that it is steep enough to be a response.
    fn begin(&mut self, trace: &Trace, now: Slope) {
        let last_peak = self.earlier.map_or(0, |earlier| earlier.peak);
        let earliest = self.criteria.oldest(now.point).max(last_peak);
        let first = trace.run_start(earliest..now.point, self.criteria.onset_step);
        self.climb = Some(Climb::new(now, first, trace.level(first), None));
    }

    /// Says that an artefact or a gap ends at a point. It hides how the responses before it and
    /// just after it recover, so later ones are not taken to ride on those.
    pub fn resume_at(&mut self, point: usize) {
        self.first_trusted = point + self.criteria.foot_points;
        if let Some(earlier) = &mut self.earlier {
            earlier.height = 0.0;
        }
    }

    /// Forgets a rise that was steepest at this sample or later.
    pub fn forget_from(&mut self, sample: u64) {
        let stride = self.criteria.stride as u64;
        self.climb.take_if(|climb| (climb.steepest.point as u64 + 1) * stride >= sample);
    }

    /// Ends the climb where its slope has sunk to `end_step`.
    #[inline(always)]
    fn end_at_peak(&mut self, trace: &Trace, point: usize, end_step: f64) -> Option<Rise> {
        let level = trace.level(point);
        // Most climbs are noise, and get no closer look.
        if !self.can_count(trace, self.climb.as_ref()?, point, level) {
            self.climb = None;
            return None;
        }
        self.end(trace, point, level, self.sample_at(trace.passing(point, end_step)))
    }

    /// Ends the climb at a `level`, which the sample `peak` has, at or after a `point`.
    pub fn end(&mut self, trace: &Trace, point: usize, level: f64, peak: u64) -> Option<Rise> {
        let start = self.start(trace, point)?;
        let climb = self.climb.take()?;
        let is_response = self.can_count(trace, &climb, point, level)
            && self.is_response(trace, &climb, &start, point, level);
        is_response.then(|| self.measure(&climb, &start, point, level, peak))
    }

    /// Whether a climb rose by the least amplitude, or came on a fall that can have masked as much.
    #[inline(always)]
    fn can_count(&self, trace: &Trace, climb: &Climb, now: usize, level: f64) -> bool {
        let least = self.criteria.min_amplitude;
        let is_on_fall = |earlier: Earlier| {
            let before = climb.first.saturating_sub(self.criteria.foot_points);
            let before = before.max(earlier.peak).max(self.criteria.oldest(now));
            trace.level(before) - climb.first_level >= 0.5 * least
        };
        climb.overtaken.is_some()
            || level - climb.first_level >= least
            || self.earlier.is_some_and(is_on_fall)
    }

    /// Gives the response before a clear dip, once the rise after the dip is large enough too.
    fn split(&mut self, trace: &Trace, now: usize) -> Option<Rise> {
        let climb = self.climb?;
        if !self.is_large(trace, trace.level(now + 1) - climb.dip_level, now) {
            return None;
        }
        let (first, remaining) = self.measure_overtaken(&climb, &climb.start?);
        self.climb =
            Some(Climb::new(climb.hump, climb.dip.point, climb.dip_level, Some(remaining)));
        Some(first)
    }

    /// The start of the current climb.
    fn start(&mut self, trace: &Trace, now: usize) -> Option<Start> {
        let climb = self.climb.as_ref()?;
        let start = climb.start.unwrap_or_else(|| {
            Start::of(
                climb.steepest,
                climb.overtaken.is_some(),
                self.earlier,
                trace,
                &self.criteria,
                now,
            )
        });
        self.climb.as_mut()?.start = Some(start);
        Some(start)
    }

    fn sample_at(&self, place: f64) -> u64 {
        (place * self.criteria.stride as f64 + 0.5) as u64
    }

    fn is_large(&self, trace: &Trace, rise: f64, now: usize) -> bool {
        rise >= self.criteria.min_amplitude
            && trace.resolves(
                self.criteria.oldest(now)..now,
                rise / FEWEST_STEPS,
                self.criteria.min_amplitude,
            )
    }

    /// Whether a size is more than the noise before a rise.
    fn exceeds_noise(&self, trace: &Trace, start: &Start, now: usize, size: f64) -> bool {
        let oldest = self.criteria.oldest(now);
        let first = start.foot.saturating_sub(self.criteria.noise_points).max(oldest);
        trace.resolves(oldest..now, size / NOISE_PER_STEP, self.criteria.min_amplitude)
            && trace.is_quieter(first..start.foot, size, self.criteria.min_amplitude)
    }

    fn is_steep(&self, climb: &Climb, start: &Start, end: usize) -> bool {
        let is_long = end.saturating_sub(start.base) > self.criteria.longest_rise;
        let could_be_drift = is_long || start.base == 0;
        let least =
            if could_be_drift { self.criteria.steepest_drift() } else { self.criteria.min_step };
        climb.steepest.step - start.course >= least
    }

    fn is_response(
        &self,
        trace: &Trace,
        climb: &Climb,
        start: &Start,
        end: usize,
        level: f64,
    ) -> bool {
        let is_masked = || {
            let amplitude = start.amplitude(&self.criteria, end, level);
            start.height > 0.0
                // The smoothing alone rises just before a sudden fall.
                && (start.base.max(self.criteria.oldest(end))..end).any(|point| trace.raw_step(point) > 0.0)
                && amplitude >= MASKED_FACTOR * self.criteria.min_amplitude
                && self.exceeds_noise(trace, start, end, amplitude / MASKED_TO_NOISE)
        };
        let trend = start.trend(climb.steepest, trace, &self.criteria, level, end);
        let rise = level - start.trough - trend * (end - start.base) as f64;
        climb.overtaken.is_some()
            || self.is_steep(climb, start, end) && (self.is_large(trace, rise, end) || is_masked())
    }

    /// Whether a response lies before the climb's dip, and the hump after it is no noise.
    fn is_dip_clear(&mut self, trace: &Trace, now: usize) -> bool {
        let is_response = self.is_response_before_dip(trace, now);
        let Some(climb @ Climb { start: Some(start), .. }) = &self.climb else { return false };
        let dip_size = wave_size(climb.dip_depth(), climb.hump.point - climb.steepest.point) / 2.0;
        is_response && self.exceeds_noise(trace, start, now, dip_size / DIP_TO_NOISE)
    }

    fn is_response_before_dip(&mut self, trace: &Trace, now: usize) -> bool {
        let least = self.criteria.min_amplitude;
        if self.climb.as_ref().is_none_or(|climb| climb.dip_level - climb.first_level < least) {
            return false;
        }
        let (Some(start), Some(climb)) = (self.start(trace, now), &self.climb) else {
            return false;
        };
        let trend = if climb.overtaken.is_some() {
            0.0
        } else {
            start.trend(climb.steepest, trace, &self.criteria, climb.dip_level, now)
        };
        let rise = climb.dip_level
            - start.level
            - trend * climb.dip.point.saturating_sub(start.base) as f64;
        (climb.overtaken.is_some() || self.is_steep(climb, &start, climb.dip.point))
            && self.is_large(trace, rise, now)
    }

    /// The response that ends at a `level` at the point `end`. Later ones ride on it.
    fn measure(&mut self, climb: &Climb, start: &Start, end: usize, level: f64, peak: u64) -> Rise {
        let rest_level = start.level - start.height;
        let height = if start.base >= self.first_trusted { level - rest_level } else { 0.0 };
        self.earlier =
            Some(Earlier { peak: end, rest_level, height, latest_rise: level - start.trough });
        let whole = start.amplitude(&self.criteria, end, level);
        // The estimate of what belongs to the response before must leave this one a fair part.
        let amplitude = (whole - climb.overtaken.unwrap_or(0.0)).max(0.5 * whole);
        Rise {
            onset: self.sample_at(start.onset).min(peak),
            takeoff: self.sample_at(start.takeoff).min(peak),
            peak,
            amplitude: amplitude.max(self.criteria.min_amplitude),
            visible: level - start.trough,
            is_overtaken: false,
        }
    }

    /// The response before the dip, and the part of its amplitude that was still to come.
    fn measure_overtaken(&mut self, climb: &Climb, start: &Start) -> (Rise, f64) {
        let Slope { point, step } = climb.dip;
        let seen = self.measure(climb, start, point, climb.dip_level, self.sample_at(point as f64));
        // The further its slope had sunk, the nearer it was to its peak.
        let points_left =
            REMAINING_SHARE * point.saturating_sub(start.base) as f64 * step / climb.steepest.step;
        let remaining = step * points_left;
        (Rise { amplitude: seen.amplitude + remaining, is_overtaken: true, ..seen }, remaining)
    }
}
