//! Breathing, from a belt, a thermistor or any signal that swings once in and once out.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{Columns, Cost, Family, Input, Kind, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::quality::Quality;
use crate::engine::reduce::extent;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The signal is averaged down to about this rate, and low-passed at this frequency or at this
/// share of the rate.
const RATE: f64 = 10.0;
const CUTOFF: f64 = 2.0;
const MOST_CUTOFF: f64 = 0.3;
/// The usual depth is the median range of stretches of at least these seconds, which hold a breath.
/// So does each half of a shorter window, if it has enough swings.
const STRETCH: f64 = 12.0;
/// It is at least this share of the least range among the deepest, which are one in so many. Else,
/// with the belt off for most of the window, it would be the noise's.
const LEAST_DEPTH: f64 = 0.25;
const DEEPEST: usize = 8;
/// Fewer deep swings than this are a jolt, and no breathing.
const LEAST_RUN: usize = 5;
/// With a jolt, periods under these seconds may be the heart's ripple in a belt that was taken off.
const RIPPLE: f64 = 1.5;
/// A swing is at least this share of it.
const LEAST_SWING: f64 = 0.3;

/// Breathing is smooth: the low-pass leaves this share of the squared steps. A random walk keeps half.
const SMOOTH: f64 = 0.75;
/// Or it shows through noise: in so many periods, which vary by no more than this share, the
/// swings make up this share of the distance that the signal travels.
const LEAST_PERIODS: usize = 4;
const REGULAR: f64 = 0.25;
const DIRECT: f64 = 0.9;
/// Filtered noise is smooth too, but fast and irregular. So periods under these seconds must be
/// regular.
const FAST: f64 = 3.0;
/// In slow noise, sizes and periods differ from one to the next by this share on average, if none
/// counts for more than the second.
const NOISE_CHANGE: f64 = 0.22;
const LARGEST_CHANGE: f64 = 0.4;
/// Breathing stays under that by this much over the root of its swings, of which so many count.
const MARGIN: f64 = 0.16;
const MOST_COUNTED: usize = 64;
/// Or it comes in sighs and pauses, so that its steps have this kurtosis. Noise has 3.
const UNEVEN: f64 = 4.0;
/// No more of the window may pass without a swing.
const LONGEST_PAUSE: f64 = 0.5;

family! {
    /// The rate and the depth of breathing. The unit u is the input's.
    pub const RESP = {
        name: "resp", input: Input { kind: Some(Kind::Resp), least_rate: 2.0, ..Input::ANY },
        samples: 10..=usize::MAX, seconds: 5.0..=f64::INFINITY, cost: Cost::per_sample(1),
        depends_on_rate: false, nan_reasons: &[("resp_rate", Quality::NO_BREATHS)],
    };
    struct Row {
        resp_rate: "1/min", "60 divided by the mean period: the time from the middle of a swing to that of the next in its direction";
        resp_rate_sd: "1/min", "Standard deviation of 60 divided by each period, dividing by the count less one; NaN with only one";
        resp_depth: "u", "Mean size of the swings, in and out";
        resp_depth_sd: "u", "Their standard deviation, dividing by the count less one";
    }
}

/// It has none.
#[derive(Serialize, Deserialize)]
pub struct Settings {}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &RESP
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(resp(sampling.fs, columns)?))
    }
}

/// From one turning point to the next.
#[derive(Clone, Copy)]
struct Swing {
    /// When it is half done, in seconds.
    middle: f64,
    size: f64,
    travelled: f64,
    is_jolt: bool,
}

#[derive(Default)]
struct Memory {
    means: Scratch,
    filtered: Scratch,
    ranges: Scratch,
    swings: Vec<Swing>,
}

/// An extractor of these `columns` of [`RESP`], at `fs` Hz. Noise, and a window without three whole
/// swings, give NaN.
pub fn resp(fs: f64, columns: Columns) -> Result<impl Extractor> {
    RESP.input.check_rate(fs)?;
    let step = (fs / RATE).floor().max(1.0);
    let (step, rate) = (step as usize, fs / step);
    let filter = Cascade::low_pass(1, CUTOFF.min(MOST_CUTOFF * rate), rate)?;
    Selection::new(
        &RESP,
        Some(fs),
        columns.within(&RESP)?,
        move |window, memory: &mut Memory, watch| {
            let Memory { means, filtered, ranges, swings } = memory;
            let means = means.take(window.samples.len() / step, watch)?;
            for (mean, block) in means.iter_mut().zip(window.samples.chunks_exact(step)) {
                *mean = window.mean_deviation(block);
                watch.tick(step)?;
            }
            let y = filter.zero_phase(
                &Window { samples: means, scale: 1.0, ..*window },
                filtered,
                watch,
            )?;
            let ranges = ranges.take(((y.len() as f64 / rate / STRETCH) as usize).max(2), watch)?;
            // Where the sensor is off, rounding errors would pass for breaths.
            let floor = 1e-6 * (window.max * window.scale - window.min * window.scale);
            let find = |depth: f64, swings: &mut _| {
                find_swings(y, rate, (LEAST_SWING * depth).max(floor), swings, watch)
            };
            let [mut usual, deep] = depths(y, ranges);
            find(usual.max(LEAST_DEPTH * deep), swings)?;
            if usual < LEAST_DEPTH * deep {
                if swings.iter().filter(|swing| swing.size > LEAST_DEPTH * deep).count() < LEAST_RUN
                {
                    find(usual, swings)?;
                } else {
                    usual = deep;
                }
            }
            mark_jolts(swings, usual / LEAST_DEPTH);
            let is_smooth = squared_steps(y) >= SMOOTH * squared_steps(means);
            Ok(row(swings, y, rate, is_smooth, window.scale).into_array())
        },
    )
}

/// The median range of equal stretches, one for each of the `ranges`, and that of the deepest.
fn depths(y: &[f64], ranges: &mut [f64]) -> [f64; 2] {
    let stretches = y.chunks_exact(y.len() / ranges.len()).map(extent);
    ranges
        .iter_mut()
        .zip(stretches)
        .for_each(|(range, stretch)| *range = stretch.max - stretch.min);
    let last = ranges.len() - 1;
    [last / 2, last - ranges.len() / DEEPEST]
        .map(|rank| *ranges.select_nth_unstable_by(rank, f64::total_cmp).1)
}

fn mark_jolts(swings: &mut [Swing], deep: f64) {
    for run in swings.chunk_by_mut(|a, b| (a.size > deep) == (b.size > deep)) {
        let is_jolt = run[0].size > deep && run.len() < LEAST_RUN;
        run.iter_mut().for_each(|swing| swing.is_jolt = is_jolt);
    }
}

/// A turning point is an extreme that the signal comes to, and leaves, by more than `least`.
fn find_swings(
    y: &[f64],
    rate: f64,
    least: f64,
    swings: &mut Vec<Swing>,
    watch: &Watch,
) -> Result<()> {
    swings.clear();
    let (mut low, mut high, mut is_rising, mut last_turn) = (0, 0, None, None);
    for (i, &value) in y.iter().enumerate() {
        (low, high) =
            (if value < y[low] { i } else { low }, if value > y[high] { i } else { high });
        let turns_up = is_rising != Some(true) && value > y[low] + least;
        if turns_up || is_rising != Some(false) && value < y[high] - least {
            let turn = if turns_up { low } else { high };
            if let Some(first) = last_turn {
                try_extend(swings, [swing(y, first, turn, rate)])?;
                watch.tick(turn - first)?;
            }
            // The first extreme is only where the window happens to start.
            last_turn = is_rising.map(|_| turn);
            (low, high, is_rising) = (i, i, Some(turns_up));
        }
    }
    Ok(())
}

fn swing(y: &[f64], first: usize, last: usize, rate: f64) -> Swing {
    let half = y[first].midpoint(y[last]);
    let change = y[last] - y[first];
    let i = (first..last).find(|&i| (y[i + 1] - half) * change.signum() > 0.0).unwrap_or(first);
    Swing {
        middle: (i as f64 + (half - y[i]) / (y[i + 1] - y[i])) / rate,
        size: change.abs(),
        travelled: y[first..=last].windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum(),
        is_jolt: false,
    }
}

fn row(swings: &[Swing], y: &[f64], rate: f64, is_smooth: bool, scale: f64) -> Row {
    let runs = swings.split(|swing| swing.is_jolt);
    let periods = runs.clone().flat_map(|run| run.windows(3).map(period_of));
    let breaths = runs.flatten();
    let count = periods.clone().count();
    let seconds = y.len() as f64 / rate;
    let [period, period_sd] = mean_and_sd(periods.clone());
    let [depth, depth_sd] = mean_and_sd(breaths.clone().map(|swing| swing.size));
    let [travelled, _] = mean_and_sd(breaths.clone().map(|swing| swing.travelled));
    let is_regular = period_sd <= REGULAR * period;
    let middles = || swings.iter().map(|swing| swing.middle);
    let pauses = middles().chain([seconds]).zip([0.0].into_iter().chain(middles()));
    let pause = pauses.map(|(end, start)| end - start).fold(0.0, f64::max);
    let is_breathing = is_smooth && (period >= FAST || is_regular || count == 1);
    let shows_through = count >= LEAST_PERIODS && is_regular && depth >= DIRECT * travelled;
    let is_no_noise = || {
        if swings.iter().any(|swing| swing.is_jolt) {
            period >= RIPPLE && repeats(swings)
        } else {
            repeats(swings) || kurtosis_of_steps(y) > UNEVEN
        }
    };
    if count == 0
        || pause > LONGEST_PAUSE * seconds
        || !(is_breathing || shows_through)
        || !is_no_noise()
    {
        return Row::all(f64::NAN);
    }
    Row {
        resp_rate: 60.0 / period,
        resp_rate_sd: mean_and_sd(periods.map(|period| 60.0 / period))[1],
        resp_depth: depth / scale,
        resp_depth_sd: depth_sd / scale,
    }
}

fn period_of(three: &[Swing]) -> f64 {
    three[2].middle - three[0].middle
}

/// Whether each swing is more like the last than it is in noise.
fn repeats(swings: &[Swing]) -> bool {
    let change = |a: f64, b: f64| ((a - b).abs() / a.max(b)).min(LARGEST_CHANGE);
    let (mut sum, mut changes, mut count) = (0.0, 0, 0);
    for run in swings.split(|swing| swing.is_jolt) {
        let sizes = run.windows(2).map(|two| change(two[0].size, two[1].size));
        let periods = run.windows(4).map(|four| change(period_of(four), period_of(&four[1..])));
        (changes, count) = (changes + sizes.len() + periods.len(), count + run.len());
        sum += sizes.chain(periods).sum::<f64>();
    }
    sum / (changes as f64) < NOISE_CHANGE - MARGIN / (count.min(MOST_COUNTED) as f64).sqrt()
}

fn kurtosis_of_steps(y: &[f64]) -> f64 {
    let count = (y.len() - 1) as f64;
    let mean = (y[y.len() - 1] - y[0]) / count;
    let squares = y.windows(2).map(|pair| (pair[1] - pair[0] - mean).powi(2));
    let (second, fourth) =
        squares.fold((0.0, 0.0), |(a, b), square| (a + square, b + square * square));
    count * fourth / (second * second)
}

fn mean_and_sd(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    [mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()]
}

fn squared_steps(values: &[f64]) -> f64 {
    values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum()
}
