//! Follows the slope of the smoothed signal from point to point, and tells its responses apart.
//!
//! A response is a hump of the slope. One that starts while another still rises shows as a second
//! hump after a dip. docs/eda.md states each rule.

use super::at_least_zero;
use super::smooth::is_smoothed;
use super::trace::{Trace, stride, wave_size};
use crate::Result;
use crate::engine::error::check_rate;

/// No rule looks back by more seconds than these.
const MEMORY_SECONDS: f64 = 20.0;
/// A rise's foot is its lowest slope in this many seconds before it became steep. The
/// recovery of earlier responses is measured over as many before the foot.
const FOOT_SECONDS: f64 = 2.0;
/// The onset is where the slope has gained this share of all that it gains.
const ONSET_SHARE: f64 = 0.2;
/// A slope that leaps takes these seconds, and these points, from that share to half of its gain.
const BLUR_SECONDS: f64 = 0.145;
const BLUR_POINTS: f64 = 0.45;
/// After the smoothing, a sudden rise reaches that share this many blurs before its onset.
const BLUR_LEAD: f64 = 1.35;
/// Drift can be this many times as steep as the least slope, so a rise must be steeper still
/// if it is longer than a response's, or if its start is not seen.
const DRIFT_FACTOR: f64 = 1.5;
const LONGEST_RISE_SECONDS: f64 = 6.0;

/// A response is more than this many steps of the converter.
const FEWEST_STEPS: f64 = 1.5;
/// The noise is at least this share of such a step.
const NOISE_PER_STEP: f64 = 0.35;
/// Two humps are two responses if they lie this many seconds apart, and the dip between them is
/// this share of the lower hump, and this many times the noise.
const APART_SECONDS: f64 = 1.0;
const DIP_SHARE: f64 = 0.07;
const DIP_TO_NOISE: f64 = 2.0;
/// A response that a recovery nearly cancels must be this many times the least amplitude, and
/// this many times the noise.
const MASKED_FACTOR: f64 = 2.0;
const MASKED_TO_NOISE: f64 = 12.0;

/// What earlier responses have added to the level counts less and less as theirs, for this long.
const FADE_SECONDS: f64 = 30.0;
/// For this many seconds after a peak, the recovery has yet to gather speed.
const GATHERING_SECONDS: f64 = 2.5;
/// It then loses at least the first of these shares in a second, and never more than the second.
const SLOWEST_RECOVERY: f64 = 0.07;
const FASTEST_RECOVERY: f64 = 0.4;
/// A response that is overtaken would have risen for up to this share of its time so far.
const REMAINING_SHARE: f64 = 0.35;

/// What a rise must reach, at one rate. Sizes are in µS, and times in points.
#[derive(Clone, Copy)]
pub(super) struct Criteria {
    pub min_amplitude: f64,
    onset_step: f64,
    min_step: f64,
    /// The samples from one point to the next.
    pub stride: usize,
    seconds_per_point: f64,
    /// How far the smoothing spreads the start of a sudden rise.
    blur: f64,
    foot_points: usize,
    apart: usize,
    longest_rise: usize,
    /// How many points before the latest the rules can read.
    pub memory: usize,
}

impl Criteria {
    /// From the thresholds of [`Detector::Slope`](super::Detector::Slope).
    pub fn new(fs: f64, min_amplitude: f64, onset_slope: f64, min_slope: f64) -> Result<Self> {
        let min_amplitude = at_least_zero("min_amplitude", min_amplitude)?;
        let onset_slope = at_least_zero("onset_slope", onset_slope)?;
        let min_slope = at_least_zero("min_slope", min_slope)?;
        check_rate(fs)?;
        let stride = stride(fs);
        let points_per_second = fs / stride as f64;
        Ok(Self {
            min_amplitude,
            onset_step: onset_slope / points_per_second,
            min_step: min_slope / points_per_second,
            stride,
            seconds_per_point: points_per_second.recip(),
            blur: if is_smoothed(fs) {
                BLUR_POINTS.hypot(BLUR_SECONDS * points_per_second)
            } else {
                0.0
            },
            foot_points: (FOOT_SECONDS * points_per_second).round() as usize,
            apart: (APART_SECONDS * points_per_second).ceil() as usize,
            longest_rise: (LONGEST_RISE_SECONDS * points_per_second) as usize,
            memory: ((MEMORY_SECONDS * points_per_second) as usize).max(2),
        })
    }

    fn seconds(&self, points: usize) -> f64 {
        points as f64 * self.seconds_per_point
    }
}

/// A response, by samples from the trace's first. Its amplitude has the trace's scale.
#[derive(Clone, Copy)]
pub(super) struct Rise {
    pub onset: u64,
    pub peak: u64,
    pub amplitude: f64,
    /// The part of it that the signal shows, from trough to peak.
    pub visible: f64,
    /// Whether the next response began before this one had peaked. The peak is then that moment.
    pub is_overtaken: bool,
}

/// A point, and the step from it to the next.
#[derive(Clone, Copy)]
struct Slope {
    point: usize,
    step: f64,
}

/// A stretch in which the signal keeps rising, from the latest response in it on.
#[derive(Clone, Copy)]
struct Climb {
    first: usize,
    first_level: f64,
    steepest: Slope,
    /// The lowest slope since then with its level, and the highest slope since that.
    dip: Slope,
    dip_level: f64,
    hump: Slope,
    /// Whether the dip parts two responses, if the second turns out large enough.
    is_dip_clear: bool,
    /// What the response that this one overtook had yet to rise.
    overtaken: Option<f64>,
    /// It is sought only when it is needed.
    start: Option<Start>,
}

impl Climb {
    fn new(steepest: Slope, first: usize, first_level: f64, overtaken: Option<f64>) -> Self {
        let (dip, hump) = (steepest, steepest);
        Self {
            first,
            first_level,
            steepest,
            dip,
            dip_level: 0.0,
            hump,
            is_dip_clear: false,
            overtaken,
            start: None,
        }
    }

    /// How far the dip lies below the lower of its two humps.
    fn dip_depth(&self) -> f64 {
        self.steepest.step.min(self.hump.step) - self.dip.step
    }

    /// Whether the signal had been rising for long at its steepest, or has by now.
    #[inline(always)]
    fn can_be_on_drift(&self, criteria: &Criteria, now: usize) -> bool {
        let is_late = self.steepest.point - self.first >= criteria.foot_points;
        self.overtaken.is_none() && (is_late || now - self.first > criteria.longest_rise)
    }

    /// Whether its slope has the shape of two responses.
    #[inline(always)]
    fn has_dip(&self, criteria: &Criteria) -> bool {
        let lower_hump = self.dip.step + self.dip_depth();
        self.dip_depth() > DIP_SHARE * lower_hump
            && lower_hump >= criteria.min_step
            && self.hump.point - self.steepest.point >= criteria.apart
    }
}

/// How a rise began, and what the signal would have done without it.
#[derive(Clone, Copy)]
struct Start {
    foot: usize,
    /// Where the signal leaves its earlier course, its level there, and its lowest from there on.
    base: usize,
    level: f64,
    trough: f64,
    onset: f64,
    /// The step of that course.
    course: f64,
    /// What earlier responses still add to the level, and the share of it that goes in a second.
    height: f64,
    recovery: f64,
}

/// The responses so far, as they stood at the latest peak.
#[derive(Clone, Copy)]
struct Earlier {
    peak: usize,
    rest_level: f64,
    height: f64,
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
        let is_rising = now.step > self.criteria.onset_step;
        let Some(climb) = &mut self.climb else {
            if is_rising {
                self.climb = Some(Climb::new(now, point, level, None));
            }
            return None;
        };
        if !is_rising {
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
        } else if climb.can_be_on_drift(&self.criteria, point) {
            // On a rising drift, a response is over once the slope is back at the drift's.
            let drift = self.start(trace, point)?.course;
            if now.step <= drift {
                return self.end_at_peak(trace, point, drift);
            }
        }
        None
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
            let before = before.max(earlier.peak).max(self.oldest(now));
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
        let start = climb.start.unwrap_or_else(|| self.start_of(trace, climb, now));
        self.climb.as_mut()?.start = Some(start);
        Some(start)
    }

    /// The oldest point that may be read at this one.
    fn oldest(&self, now: usize) -> usize {
        now.saturating_sub(self.criteria.memory)
    }

    fn sample_at(&self, place: f64) -> u64 {
        (place * self.criteria.stride as f64 + 0.5) as u64
    }

    fn start_of(&self, trace: &Trace, climb: &Climb, now: usize) -> Start {
        let criteria = &self.criteria;
        let earliest = self.oldest(now).max(self.earlier.map_or(0, |earlier| earlier.peak));
        let steepest = climb.steepest.point.max(earliest);
        let foot = if climb.overtaken.is_some() {
            earliest
        } else {
            let steep = (0.5 * climb.steepest.step).min(DRIFT_FACTOR * criteria.min_step);
            let last = trace.run_start(earliest..steepest, steep);
            let first = last.saturating_sub(criteria.foot_points).max(earliest);
            trace.lowest_step(first..last + 1)
        };
        let (height, recovery) = self.recovery_at(trace, earliest, foot);
        let mut course = trace.step(foot).max(-height * recovery * criteria.seconds_per_point);
        // A signal that rises from its very start shows no course.
        if foot < criteria.foot_points && trace.step(0) > criteria.onset_step {
            course = 0.0;
        }
        let base = if climb.overtaken.is_some() {
            foot
        } else {
            trace.run_start(foot..steepest, course + criteria.onset_step)
        };

        let gain = climb.steepest.step - course;
        let crossing = |share: f64| trace.crossing(earliest..steepest, course + share * gain);
        let onset = match (crossing(ONSET_SHARE), crossing(0.5)) {
            (Some(early), Some(half)) => {
                // The smoothing starts a sudden rise early, and a gradual one hardly.
                let suddenness =
                    if half - early > criteria.blur { criteria.blur / (half - early) } else { 1.0 };
                early + BLUR_LEAD * criteria.blur * suddenness.powi(2)
            }
            // It also spreads one to the first point, where the samples are still at rest.
            (None, Some(half)) if earliest == 0 && trace.raw_step(0) <= ONSET_SHARE * gain => half,
            _ => earliest as f64,
        };
        let level = trace.level(base);
        let trough = trace.lowest_level(base..steepest + 1);
        Start { foot, base, level, trough, onset, course, height, recovery }
    }

    /// What earlier responses still add at a foot, and the share of it that goes in a second.
    fn recovery_at(&self, trace: &Trace, earliest: usize, foot: usize) -> (f64, f64) {
        let criteria = &self.criteria;
        let Some(earlier) = self.earlier else { return (0.0, 0.0) };
        let age = criteria.seconds(foot - earlier.peak);
        let above_rest = trace.level(foot) - earlier.rest_level;
        let height = above_rest.min(earlier.height * (1.0 - age / FADE_SECONDS).max(0.0));
        if height <= 0.0 {
            return (0.0, 0.0);
        }
        let before = foot.saturating_sub(criteria.foot_points).max(earliest);
        // A fall that is no steeper than a rise's start can be noise.
        let uncertain = criteria.onset_step * (foot - before) as f64;
        let lost = (trace.level(before) - trace.level(foot) - uncertain).max(0.0);
        let mut recovery =
            lost / ((height + 0.5 * lost) * criteria.seconds((foot - before).max(1)));
        if age < GATHERING_SECONDS {
            let at_foot = -trace.step(foot) / (criteria.seconds_per_point * height);
            recovery = recovery.max(at_foot).max(SLOWEST_RECOVERY);
        }
        (height, recovery.min(FASTEST_RECOVERY))
    }

    /// The rise up to a `level` at the point `end`, with what earlier responses lost meanwhile.
    fn amplitude(&self, start: &Start, end: usize, level: f64) -> f64 {
        let seconds = self.criteria.seconds(end - start.base);
        // As the recovery was measured: what is lost is its share of the mean height meanwhile.
        let share = start.recovery * seconds;
        level - start.level + start.height * (share / (1.0 + 0.5 * share)).min(1.0)
    }

    fn is_large(&self, trace: &Trace, rise: f64, now: usize) -> bool {
        rise >= self.criteria.min_amplitude
            && trace.resolves(self.oldest(now)..now, rise / FEWEST_STEPS)
    }

    /// Whether a size is more than the noise before a rise.
    fn exceeds_noise(&self, trace: &Trace, start: &Start, now: usize, size: f64) -> bool {
        let oldest = self.oldest(now);
        trace.resolves(oldest..now, size / NOISE_PER_STEP)
            && trace.is_quieter(oldest..start.foot, size)
    }

    fn is_steep(&self, climb: &Climb, start: &Start, end: usize) -> bool {
        let is_long = end - start.base > self.criteria.longest_rise;
        let factor = if is_long || start.base == 0 { DRIFT_FACTOR } else { 1.0 };
        climb.steepest.step - start.course >= factor * self.criteria.min_step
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
            let amplitude = self.amplitude(start, end, level);
            start.height > 0.0
                && climb.steepest.step >= self.criteria.min_step
                && amplitude >= MASKED_FACTOR * self.criteria.min_amplitude
                && self.exceeds_noise(trace, start, end, amplitude / MASKED_TO_NOISE)
        };
        climb.overtaken.is_some()
            || self.is_steep(climb, start, end)
                && (self.is_large(trace, level - start.trough, end) || is_masked())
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
        (climb.overtaken.is_some() || self.is_steep(climb, &start, climb.dip.point))
            && self.is_large(trace, climb.dip_level - start.level, now)
    }

    /// The response that ends at a `level` at the point `end`. Later ones ride on it.
    fn measure(&mut self, climb: &Climb, start: &Start, end: usize, level: f64, peak: u64) -> Rise {
        let rest_level = start.level - start.height;
        let height = if start.base >= self.first_trusted { level - rest_level } else { 0.0 };
        self.earlier = Some(Earlier { peak: end, rest_level, height });
        let whole = self.amplitude(start, end, level);
        // The estimate of what belongs to the response before must leave this one a fair part.
        let amplitude = (whole - climb.overtaken.unwrap_or(0.0)).max(0.5 * whole);
        Rise {
            onset: self.sample_at(start.onset).min(peak),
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
            REMAINING_SHARE * (point - start.base) as f64 * step / climb.steepest.step;
        let remaining = step * points_left;
        (Rise { amplitude: seen.amplitude + remaining, is_overtaken: true, ..seen }, remaining)
    }
}
