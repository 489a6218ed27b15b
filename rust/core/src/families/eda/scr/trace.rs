//! The smoothed signal as the slope detector reads it: at 8 to 16 points a second.

use std::f64::consts::PI;
use std::ops::Range;

/// After the smoothing, more points a second than these would show nothing new.
const POINTS_PER_SECOND: f64 = 8.0;
/// A converter's step is taken to be at most this, in µS.
const COARSEST_STEP: f64 = 0.1;
/// A wave of this size in µS can be a response, so it says nothing of the noise.
const LARGEST_NOISE: f64 = 0.05;
/// Where there are few waves to judge by, two of this size in µS count along.
const USUAL_NOISE: f64 = 0.004;

/// The samples from one point to the next.
pub(super) fn stride(fs: f64) -> usize {
    ((fs / POINTS_PER_SECOND) as usize).max(1)
}

/// Some points of a signal. They are numbered from its start, and point `i` has the step to `i + 1`.
pub(super) struct Trace<'a> {
    /// The smoothed signal, in µS times `scale`.
    pub smooth: &'a [f64],
    /// The signal as it was sampled, in µS.
    pub raw: &'a [f64],
    /// Both have a point at every so many values, and begin with the point of this number.
    pub stride: usize,
    pub first: usize,
    pub scale: f64,
}

impl Trace<'_> {
    #[inline(always)]
    pub fn level(&self, point: usize) -> f64 {
        self.smooth[(point - self.first) * self.stride]
    }

    #[inline(always)]
    pub fn step(&self, point: usize) -> f64 {
        self.level(point + 1) - self.level(point)
    }

    /// The first point of the run of steps above `limit` that leads to the end of `within`.
    pub fn run_start(&self, within: Range<usize>, limit: f64) -> usize {
        let earliest = within.start;
        within.rev().find(|&point| self.step(point) <= limit).map_or(earliest, |point| point + 1)
    }

    /// Where the slope last rose through `limit`, in points, if it did `within`.
    pub fn crossing(&self, within: Range<usize>, limit: f64) -> Option<f64> {
        let earliest = within.start;
        let above = self.run_start(within, limit);
        (above > earliest).then(|| self.passing(above, limit))
    }

    /// Where the slope is `limit`, between the steps of a point and of the one before it.
    pub fn passing(&self, point: usize, limit: f64) -> f64 {
        let before = self.step(point - 1);
        let share = (limit - before) / (self.step(point) - before);
        // A step is the slope half way to the next point.
        point as f64 - 0.5 + if share > 0.0 { share.min(1.0) } else { 0.0 }
    }

    /// How much the samples at these points change, where they do.
    fn changes(&self, within: Range<usize>) -> impl DoubleEndedIterator<Item = f64> {
        let raw = |point: usize| self.raw[(point - self.first) * self.stride];
        let changes = within.map(move |point| (raw(point + 1) - raw(point)).abs());
        changes.filter(|&change| change > 0.0).map(|change| change.min(COARSEST_STEP) * self.scale)
    }

    /// The smallest of those changes. On a coarse converter, that is its step.
    pub fn resolution(&self, within: Range<usize>) -> f64 {
        self.changes(within).reduce(f64::min).unwrap_or(0.0)
    }

    /// Whether the resolution is finer than a size. The latest change mostly tells.
    pub fn resolves(&self, within: Range<usize>, size: f64) -> bool {
        let mut changes = self.changes(within).rev().peekable();
        changes.peek().is_none() || changes.any(|change| change < size)
    }

    /// The mean size of the small waves at these points, be they noise or ripple.
    pub fn noise(&self, within: Range<usize>) -> f64 {
        let mut sum = 2.0 * USUAL_NOISE * self.scale;
        let mut count = 2.0;
        let mut last_turn = within.start;
        for point in within.start + 1..within.end {
            let step = self.step(point);
            if (step > self.step(point - 1)) != (self.step(point + 1) > step) {
                let size = wave_size((step - self.step(last_turn)).abs(), point - last_turn);
                last_turn = point;
                if size < LARGEST_NOISE * self.scale {
                    sum += size;
                    count += 1.0;
                }
            }
        }
        sum / count
    }
}

/// From trough to crest, the size of a sine whose steps swing by so much in so many points.
pub(super) fn wave_size(swing: f64, points: usize) -> f64 {
    swing * points as f64 / PI
}
