//! The smoothed signal as the slope detector reads it: at 8 to 16 points a second.

use std::f64::consts::FRAC_1_PI;
use std::hint::select_unpredictable as select;
use std::ops::Range;

/// After the smoothing, more points a second than these would show nothing new.
const POINTS_PER_SECOND: f64 = 8.0;
// These sizes are shares of the least amplitude of a response.

/// A converter's step is taken to be at most this.
const COARSEST_STEP: f64 = 2.0;
/// Where there are few waves to judge the noise by, two of this size count along.
const USUAL_NOISE: f64 = 0.08;

/// The samples from one point to the next.
pub(super) fn stride(fs: f64) -> usize {
    ((fs / POINTS_PER_SECOND) as usize).max(1)
}

/// A point, and the step from it to the next.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub point: usize,
    pub step: f64,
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

    /// The same before the smoothing.
    pub fn raw_step(&self, point: usize) -> f64 {
        let raw = |point: usize| self.raw[(point - self.first) * self.stride] * self.scale;
        raw(point + 1) - raw(point)
    }

    /// The first of these points whose step is above a limit, or their end.
    #[inline(always)]
    pub fn first_above(&self, within: Range<usize>, limit: f64) -> usize {
        let mut first = within.start;
        if self.stride == 1 {
            // Most of a signal is at rest, and this passes it in whole vectors.
            let levels = &self.smooth[first - self.first..=within.end - self.first];
            let (earlier, later) = (levels.as_chunks::<8>().0, levels[1..].as_chunks::<8>().0);
            let is_calm = |(earlier, later): &(&[f64; 8], &[f64; 8])| {
                (0..8).fold(true, |all, i| all & (later[i] - earlier[i] <= limit))
            };
            first += 8 * earlier.iter().zip(later).take_while(is_calm).count();
        }
        (first..within.end).find(|&point| self.step(point) > limit).unwrap_or(within.end)
    }

    /// The first of these points that has the lowest step.
    pub fn lowest_step(&self, within: Range<usize>) -> usize {
        let (mut lowest, mut lowest_step) = (within.start, f64::INFINITY);
        for point in within {
            let step = self.step(point);
            lowest = select(step < lowest_step, point, lowest);
            lowest_step = select(step < lowest_step, step, lowest_step);
        }
        lowest
    }

    pub fn lowest_level(&self, within: Range<usize>) -> f64 {
        let lower = |low, level| select(level < low, level, low);
        within.map(|point| self.level(point)).fold(f64::INFINITY, lower)
    }

    /// The first point of the run of steps above `limit` that leads to the end of `within`.
    pub fn run_start(&self, within: Range<usize>, limit: f64) -> usize {
        let earliest = within.start;
        within.rev().find(|&point| self.step(point) <= limit).map_or(earliest, |point| point + 1)
    }

    /// Where the slope is `limit`, between the steps of a point and of the one before it.
    pub fn passing(&self, point: usize, limit: f64) -> f64 {
        let before = self.step(point - 1);
        let share = (limit - before) / (self.step(point) - before);
        // A step is the slope half way to the next point.
        point as f64 - 0.5 + if share > 0.0 { share.min(1.0) } else { 0.0 }
    }

    /// Whether the converter's step is finer than a size, to judge by the changes at these points.
    pub fn resolves(&self, within: Range<usize>, size: f64, min_amplitude: f64) -> bool {
        let changes = within.rev().map(|point| self.raw_step(point).abs());
        let mut changes = changes.filter(|&change| change > 0.0).peekable();
        size > COARSEST_STEP * min_amplitude
            || changes.peek().is_none()
            || changes.any(|change| change < size)
    }

    /// Whether the small waves at these points, be they noise or ripple, are on average below a size.
    pub fn is_quieter(&self, within: Range<usize>, size: f64, min_amplitude: f64) -> bool {
        // A larger wave can be a response, and so says nothing of the noise.
        let largest = min_amplitude;
        let usual = USUAL_NOISE * min_amplitude;
        if size >= largest || within.len() < 2 {
            return size > usual;
        }
        let (mut sum, mut count) = (2.0 * usual, 2.0);
        let (mut turn, mut turn_step) = (within.start, self.step(within.start));
        let mut step = self.step(turn + 1);
        let mut is_gaining = step > turn_step;
        // Noise decides where the slope turns, so that is no branch.
        for point in within.start + 1..within.end {
            let next = self.step(point + 1);
            let turns = is_gaining != (next > step);
            let wave = wave_size((step - turn_step).abs(), point - turn);
            let is_small = turns & (wave < largest);
            sum += select(is_small, wave, 0.0);
            count += f64::from(is_small);
            (turn, turn_step) = (select(turns, point, turn), select(turns, step, turn_step));
            (is_gaining, step) = (next > step, next);
        }
        sum < size * count
    }
}

/// From trough to crest, the size of a sine whose steps swing by so much in so many points.
pub(super) fn wave_size(swing: f64, points: usize) -> f64 {
    swing * points as f64 * FRAC_1_PI
}
