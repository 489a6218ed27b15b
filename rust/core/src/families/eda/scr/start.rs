//! Where a rise begins, and the recovery of the earlier responses that it rides on.

use std::ops::Range;

use super::climb::Climb;
use super::criteria::Criteria;
use super::trace::Trace;

/// The onset is where the slope has gained this share of all that it gains.
const ONSET_SHARE: f64 = 0.2;
/// After the smoothing, a sudden rise reaches that share this many blurs before its onset.
const BLUR_LEAD: f64 = 1.35;

/// What earlier responses have added to the level counts less and less as theirs, for this long.
const FADE_SECONDS: f64 = 30.0;
/// For this many seconds after a peak, the recovery has yet to gather speed.
const GATHERING_SECONDS: f64 = 2.5;
/// It then loses at least the first of these shares in a second, and never more than the second.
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
    /// The step of that course.
    pub course: f64,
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
}

impl Start {
    /// The start of a climb, as it looks at the point `now`.
    pub fn of(
        climb: &Climb,
        earlier: Option<Earlier>,
        trace: &Trace,
        criteria: &Criteria,
        now: usize,
    ) -> Self {
        let earliest = criteria.oldest(now).max(earlier.map_or(0, |earlier| earlier.peak));
        let steepest = climb.steepest.point.max(earliest);
        let foot = if climb.overtaken.is_some() {
            earliest
        } else {
            let steep = (0.5 * climb.steepest.step).min(criteria.steepest_drift());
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
        let base = if climb.overtaken.is_some() {
            foot
        } else {
            trace.run_start(foot..steepest, course + criteria.onset_step)
        };
        let gain = climb.steepest.step - course;
        let onset = onset(trace, criteria, earliest..steepest, course, gain);
        let level = trace.level(base);
        let trough = trace.lowest_level(base..steepest + 1);
        Self { foot, base, level, trough, onset, course, height, recovery }
    }

    /// The rise up to a `level` at the point `end`, with what earlier responses lost meanwhile.
    pub fn amplitude(&self, criteria: &Criteria, end: usize, level: f64) -> f64 {
        // As the recovery was measured: what is lost is its share of the mean height meanwhile.
        let share = self.recovery * criteria.seconds(end.saturating_sub(self.base));
        level - self.level + self.height * (share / (1.0 + 0.5 * share)).min(1.0)
    }
}

/// Where the slope leaves its `course` to make its `gain` at the end of `within`, in points.
fn onset(trace: &Trace, criteria: &Criteria, within: Range<usize>, course: f64, gain: f64) -> f64 {
    let crossing = |share: f64| trace.crossing(within.clone(), course + share * gain);
    match (crossing(ONSET_SHARE), crossing(0.5)) {
        (Some(early), Some(half)) => {
            // The smoothing starts a sudden rise early, and a gradual one hardly.
            let blur = criteria.blur;
            let suddenness = if half - early > blur { blur / (half - early) } else { 1.0 };
            early + BLUR_LEAD * blur * suddenness.powi(2)
        }
        // It can also spread one to the first point, where the samples are still at rest.
        (None, Some(half)) if within.start == 0 && trace.raw_step(0) <= ONSET_SHARE * gain => half,
        _ => within.start as f64,
    }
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
            recovery = recovery.max(at_foot).max(SLOWEST_RECOVERY);
        }
        recovery.min(FASTEST_RECOVERY)
    }
}
