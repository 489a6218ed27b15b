//! Where a rise begins, and the recovery of the earlier responses that it rides on.

use std::ops::Range;

use super::criteria::Criteria;
use super::trace::{Slope, Trace};

/// The onset is where the slope has gained this share of all that it gains.
const ONSET_SHARE: f64 = 0.2;
/// At this share the rise takes off. That is close to where its steepest tangent leaves the level.
const TAKEOFF_SHARE: f64 = 0.5;
/// After the smoothing, a sudden rise has the first share this many blurs before its onset.
const BLUR_LEAD: f64 = 1.35;

/// What earlier responses have added to the level counts less and less as theirs, for this long.
const FADE_SECONDS: f64 = 30.0;
/// For this many seconds after a peak, the recovery has yet to gather speed.
const GATHERING_SECONDS: f64 = 2.5;
/// The latest then loses at least the first of these shares in a second. None loses over the second.
const SLOWEST_RECOVERY: f64 = 0.07;
const FASTEST_RECOVERY: f64 = 0.4;

/// How a rise began, and what the signal would have done without it.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub foot: usize,
    /// Where the signal leaves its earlier course, its level there, and its lowest from there on.
    pub base: usize,
    pub level: f64,
    pub trough: f64,
    pub onset: f64,
    pub takeoff: f64,
    /// The step of that course.
    pub course: f64,
    /// The same if it is a rising drift, and else 0.
    pub drift: f64,
    /// What earlier responses still add to the level, and the share of it that goes in a second.
    pub height: f64,
    pub recovery: f64,
}

/// The responses so far, as they stood at the latest peak.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub peak: usize,
    pub rest_level: f64,
    pub height: f64,
    /// The part of that height that the latest of them added.
    pub latest_rise: f64,
}

impl Start {
    /// The start of a climb whose steepest slope is `top`, as it looks at the point `now`.
    pub fn of(
        top: Slope,
        is_overtaking: bool,
        earlier: Option<Earlier>,
        trace: &Trace,
        criteria: &Criteria,
        now: usize,
    ) -> Self {
        let earliest = criteria.oldest(now).max(earlier.map_or(0, |earlier| earlier.peak));
        let steepest = top.point.max(earliest);
        let foot = if is_overtaking {
            earliest
        } else {
            let steep = (0.5 * top.step).min(criteria.steepest_drift());
            let last = trace.run_start(earliest..steepest, steep);
            let first = last.saturating_sub(criteria.foot_points).max(earliest);
            trace.lowest_step(first..last + 1)
        };
        let height = earlier.map_or(0.0, |earlier| earlier.height_at(trace, criteria, foot));
        let recovery = match earlier {
            Some(earlier) if height > 0.0 => {
                earlier.recovery(trace, criteria, earliest..foot, height)
            }
            _ => 0.0,
        };
        let mut course = trace.step(foot).max(-height * recovery * criteria.seconds_per_point);
        // A signal that rises from its very start shows no course.
        if foot < criteria.foot_points && trace.step(0) > criteria.onset_step {
            course = 0.0;
        }
        let base = if is_overtaking {
            foot
        } else {
            trace.run_start(foot..steepest, course + criteria.onset_step)
        };
        let [onset, takeoff] =
            onset_and_takeoff(trace, criteria, earliest..steepest, course.max(0.0), top.step);
        let is_drift = !is_overtaking && course > criteria.onset_step;
        let drift = if is_drift { course } else { 0.0 };
        let level = trace.level(base);
        let trough = trace.lowest_level(base..steepest + 1);
        Self { foot, base, level, trough, onset, takeoff, course, drift, height, recovery }
    }

    /// The step of the rising trend that a climb up to a `level` must stand out from. It is 0 unless
    /// the climb is so small or gentle that it can be noise or ripple.
    pub fn trend(
        &self,
        top: Slope,
        trace: &Trace,
        criteria: &Criteria,
        level: f64,
        now: usize,
    ) -> f64 {
        let is_gentle = top.step - self.course < criteria.steepest_drift();
        let is_small = level - self.trough < 2.0 * criteria.min_amplitude;
        let before = self.base.saturating_sub(criteria.noise_points).max(criteria.oldest(now));
        if !(is_gentle || is_small) || before >= self.base {
            return 0.0;
        }
        ((self.level - trace.level(before)) / (self.base - before) as f64).max(0.0)
    }

    /// The rise up to a `level` at the point `end`, without drift, and with what earlier responses
    /// lost meanwhile.
    pub fn amplitude(&self, criteria: &Criteria, end: usize, level: f64) -> f64 {
        let points = end.saturating_sub(self.base);
        // As the recovery was measured: what is lost is its share of the mean height meanwhile.
        let share = self.recovery * criteria.seconds(points);
        let lost = self.height * (share / (1.0 + 0.5 * share)).min(1.0);
        level - self.level - self.drift * points as f64 + lost
    }
}

/// Where the slope leaves the step `from` for the `steepest`, which ends `within`, in points.
fn onset_and_takeoff(
    trace: &Trace,
    criteria: &Criteria,
    within: Range<usize>,
    from: f64,
    steepest: f64,
) -> [f64; 2] {
    let earliest = within.start;
    let [early_step, takeoff_step] =
        [ONSET_SHARE, TAKEOFF_SHARE].map(|share| from + share * (steepest - from));
    let later = trace.run_start(within, takeoff_step);
    let early = trace.run_start(earliest..later, early_step);
    let takeoff =
        if later > earliest { trace.passing(later, takeoff_step) } else { earliest as f64 };
    let onset = if early > earliest {
        let early = trace.passing(early, early_step);
        let spread = takeoff - early;
        // The smoothing starts a sudden rise early, and a gradual one hardly.
        let suddenness = if spread > criteria.blur { criteria.blur / spread } else { 1.0 };
        early + BLUR_LEAD * criteria.blur * suddenness.powi(2)
    } else if earliest == 0 && trace.raw_step(0) <= early_step {
        // It has spread one to the first point, where the samples are still at rest.
        takeoff
    } else {
        earliest as f64
    };
    [onset, takeoff.max(onset)]
}

impl Earlier {
    /// What they still add to the level at a point.
    fn height_at(&self, trace: &Trace, criteria: &Criteria, point: usize) -> f64 {
        let kept = (1.0 - criteria.seconds(point - self.peak) / FADE_SECONDS).max(0.0);
        (trace.level(point) - self.rest_level).min(self.height * kept).max(0.0)
    }

    /// The share of their `height` that goes in a second, at the foot that ends `within`.
    fn recovery(
        &self,
        trace: &Trace,
        criteria: &Criteria,
        within: Range<usize>,
        height: f64,
    ) -> f64 {
        let foot = within.end;
        let points = within.len().min(criteria.foot_points);
        // A fall that is no steeper than a rise's start can be noise.
        let uncertain = criteria.onset_step * points as f64;
        let lost = (trace.level(foot - points) - trace.level(foot) - uncertain).max(0.0);
        let mut recovery = lost / ((height + 0.5 * lost) * criteria.seconds(points.max(1)));
        if criteria.seconds(foot - self.peak) < GATHERING_SECONDS {
            let at_foot = -trace.step(foot) / (criteria.seconds_per_point * height);
            let latest_share = (self.latest_rise / height).min(1.0);
            recovery = recovery.max(at_foot).max(SLOWEST_RECOVERY * latest_share);
        }
        recovery.min(FASTEST_RECOVERY)
    }
}
