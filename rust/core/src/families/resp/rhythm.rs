//! Sums up a window's swings, and tells breathing from noise.

use super::swings::Swing;

/// Periods are regular if they vary by no more than this share, and even if by no more than that.
const REGULAR: f64 = 0.25;
const EVEN: f64 = 0.1;
/// Breaths on a sway, or deep and shallow ones in turn, keep their pace within this share.
const PACED: f64 = 0.16;
/// So many periods without a swing are a gap.
const GAP: f64 = 1.5;
/// A pause lengthens two periods. So many are regular too if the others vary by this share.
const PERIODS_AROUND_PAUSE: usize = 8;
const REGULAR_AROUND_PAUSE: f64 = 0.2;
/// Breathing shows through noise if it has so many regular periods, and its swings make up this
/// share of the distance that the signal travels.
const LEAST_PERIODS: usize = 4;
const DIRECT: f64 = 0.9;
/// Filtered noise is smooth, but fast and irregular. So periods under these seconds must be regular.
const FAST: f64 = 3.0;
/// Periods under these seconds may be the heart's ripple.
pub(super) const RIPPLE: f64 = 1.5;
/// Few hearts have a period over these.
pub(super) const SLOWEST_HEART: f64 = 1.1;
/// In slow noise, sizes and periods differ from one to the next by this share on average, if none
/// counts for more than the second.
const NOISE_CHANGE: f64 = 0.22;
const LARGEST_CHANGE: f64 = 0.4;
/// Breathing stays under that by this much over the root of its swings, of which so many count.
const MARGIN: f64 = 0.16;
const MOST_COUNTED: usize = 64;
/// A second look gives noise a second chance, so what it finds has a stricter limit and margin.
const STEADY_CHANGE: f64 = 0.2;
const STEADY_MARGIN: f64 = 0.24;
/// Or breathing comes in sighs and pauses, so that its steps have this kurtosis. Noise has 3.
const UNEVEN: f64 = 4.0;
/// No more of the window may pass without a swing.
const LONGEST_PAUSE: f64 = 0.5;

/// What the swings that are no jolts have in common. Times are in seconds.
#[derive(Clone, Copy)]
pub(super) struct Rhythm {
    pub period: f64,
    pub rate_sd: f64,
    pub depth: f64,
    pub depth_sd: f64,
    /// The longest time without a swing.
    pause: f64,
    periods: usize,
    period_sd: f64,
    /// The SD of all periods but the longest two, as a share of their mean.
    variation_around_pause: f64,
    /// How much a size or a period differs from the last.
    change: f64,
    swings: usize,
    travelled: f64,
    has_jolt: bool,
    fills_window: bool,
}

impl Rhythm {
    /// Of the swings in a window of these `seconds`.
    pub(super) fn of(swings: &[Swing], seconds: f64) -> Self {
        let runs = swings.split(|swing| swing.is_jolt);
        let periods = runs.clone().flat_map(|run| run.windows(3).map(period_of));
        let breaths = runs.flatten();
        let [period, period_sd] = mean_and_sd(periods.clone());
        let [depth, depth_sd] = mean_and_sd(breaths.clone().map(|swing| swing.size));
        let middles = || swings.iter().map(|swing| swing.middle);
        let pauses = middles().chain([seconds]).zip([0.0].into_iter().chain(middles()));
        let pause = pauses.map(|(end, start)| end - start).fold(0.0, f64::max);
        Self {
            period,
            rate_sd: mean_and_sd(periods.clone().map(|period| 60.0 / period))[1],
            depth,
            depth_sd,
            pause,
            periods: periods.clone().count(),
            period_sd,
            variation_around_pause: variation_without_longest_two(periods),
            change: mean_change(swings),
            swings: breaths.clone().count(),
            travelled: mean_and_sd(breaths.map(|swing| swing.travelled))[0],
            has_jolt: swings.iter().any(|swing| swing.is_jolt),
            fills_window: pause <= LONGEST_PAUSE * seconds,
        }
    }

    pub(super) fn is_regular(&self) -> bool {
        self.period_sd <= REGULAR * self.period
    }

    pub(super) fn is_even(&self) -> bool {
        self.period_sd <= EVEN * self.period
    }

    pub(super) fn has_no_gap(&self) -> bool {
        self.pause < GAP * self.period
    }

    pub(super) fn keeps_pace(&self) -> bool {
        self.periods >= LEAST_PERIODS && self.period_sd <= PACED * self.period && self.has_no_gap()
    }

    /// Whether the swings are slow and carry no ripple, so that a lower cutoff would find the same.
    pub(super) fn is_slow_and_direct(&self) -> bool {
        self.period >= FAST && self.is_direct()
    }

    /// Whether the signal `y`, which has this rhythm, is neither fast nor slow noise.
    pub(super) fn is_breathing(&self, y: &[f64], is_smooth: bool) -> bool {
        let repeats = self.changes_less(NOISE_CHANGE, MARGIN);
        let is_paused = self.periods >= PERIODS_AROUND_PAUSE
            && self.variation_around_pause <= REGULAR_AROUND_PAUSE
            && repeats;
        let is_paced = self.period >= FAST || self.is_regular() || self.periods == 1 || is_paused;
        let shows_through = self.periods >= LEAST_PERIODS && self.is_regular() && self.is_direct();
        self.is_worn()
            && (is_smooth && is_paced || shows_through)
            && (repeats || !self.has_jolt && kurtosis_of_steps(y) > UNEVEN)
    }

    /// The stricter test, for a second look at a window.
    pub(super) fn is_steady(&self) -> bool {
        self.is_worn() && self.is_regular() && self.changes_less(STEADY_CHANGE, STEADY_MARGIN)
    }

    fn changes_less(&self, limit: f64, margin: f64) -> bool {
        self.change < limit - margin / (self.swings.min(MOST_COUNTED) as f64).sqrt()
    }

    fn is_direct(&self) -> bool {
        self.depth >= DIRECT * self.travelled
    }

    /// A belt that is taken off gives a jolt, and then nothing or the heart's ripple.
    pub(super) fn is_worn(&self) -> bool {
        self.periods > 0 && self.fills_window && (!self.has_jolt || self.period >= RIPPLE)
    }
}

pub(super) fn period_of(three: &[Swing]) -> f64 {
    three[2].middle - three[0].middle
}

fn mean_change(swings: &[Swing]) -> f64 {
    let change = |a: f64, b: f64| ((a - b).abs() / a.max(b)).min(LARGEST_CHANGE);
    let (mut sum, mut count) = (0.0, 0);
    for run in swings.split(|swing| swing.is_jolt) {
        let sizes = run.windows(2).map(|two| change(two[0].size, two[1].size));
        let periods = run.windows(4).map(|four| change(period_of(four), period_of(&four[1..])));
        count += sizes.len() + periods.len();
        sum += sizes.chain(periods).sum::<f64>();
    }
    sum / count as f64
}

fn variation_without_longest_two(periods: impl Iterator<Item = f64>) -> f64 {
    let (mut longest, mut second) = (0.0_f64, 0.0_f64);
    let (mut count, mut sum, mut squares) = (-2.0, 0.0, 0.0);
    for period in periods {
        let shorter = period.min(second);
        (longest, second) = (longest.max(period), second.max(period.min(longest)));
        (count, sum, squares) = (count + 1.0, sum + shorter, squares + shorter * shorter);
    }
    let mean = sum / count;
    ((squares - sum * mean).max(0.0) / (count - 1.0)).sqrt() / mean
}

fn kurtosis_of_steps(y: &[f64]) -> f64 {
    let count = (y.len() - 1) as f64;
    let mean = (y[y.len() - 1] - y[0]) / count;
    let squares = y.windows(2).map(|pair| (pair[1] - pair[0] - mean).powi(2));
    let (second, fourth) =
        squares.fold((0.0, 0.0), |(a, b), square| (a + square, b + square * square));
    count * fourth / (second * second)
}

pub(super) fn mean_and_sd(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    [mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()]
}
