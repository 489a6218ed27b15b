//! The power of an RR series in its low and high band.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use super::beat::Interval;
use crate::Result;
use crate::dsp::cascade::Cascade;
use crate::dsp::fft::Fft;
use crate::engine::reduce::detrend;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, split};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

const RATE: f64 = 4.0;
const BANDS: [[f64; 2]; 2] = [[0.04, 0.15], [0.15, 0.40]];
/// Across more seconds than this a spline swings far out, and would pass for slow variability.
const LONGEST_BRIDGE: f64 = 3.0;
/// A sudden edge would leak into LF. So what is faster than this frequency fades over these seconds
/// on each side of a gap, and the rest runs on across it.
const SLOW: f64 = 0.03;
const FADE: f64 = 6.0;
const LEAST_SIZE: usize = 4096;

static SLOW_FILTER: LazyLock<Cascade> =
    LazyLock::new(|| Cascade::low_pass(1, SLOW, RATE).expect("the cut-off is below half the rate"));

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    spline: Scratch,
    series: Scratch,
    slow: Scratch,
    fft: Fft,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        let count = (room.seconds() * RATE).ceil() as usize;
        self.spline.reserve(2 * room.events());
        self.series.reserve(count);
        Room::new(count, RATE).for_samples(&mut self.slow);
        LazyLock::force(&SLOW_FILTER);
        // The normal intervals of a window can span less than all of it.
        self.fft.reserve(transform_size(count / 2));
        self.fft.reserve(transform_size(count));
    }
}

/// LF and HF in ms², by a Hann periodogram of the intervals' spline.
pub(super) fn band_powers(
    knots: &[Interval],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<[f64; 2]> {
    let count = ((knots[knots.len() - 1].end - knots[0].end) * RATE - 1e-9).ceil() as usize;
    let series = memory.series.take(count, watch)?;
    sample_spline(knots, series, memory.spline.take(2 * knots.len(), watch)?);
    detrend(series);
    let mut gaps = knots.windows(2).filter(|pair| is_gap(pair)).peekable();
    let mut slow: &[f64] = &[];
    if gaps.peek().is_some()
        && let Some(window) = Window::screen(series, watch)?
    {
        let window = Window { scale: 1.0, ..window };
        slow = SLOW_FILTER.zero_phase(&window, &mut memory.slow, watch)?;
    }
    // A long gap is left out of the taper, so it neither adds power nor dilutes it.
    let origin = series[0];
    let mut last_known = f64::NEG_INFINITY;
    let mut squares = 0.0;
    for (i, value) in series.iter_mut().enumerate() {
        let time = knots[0].end + i as f64 / RATE;
        last_known = gaps.next_if(|gap| gap[1].end <= time).map_or(last_known, |gap| gap[1].end);
        let away = gaps.peek().map_or(FADE, |gap| gap[0].end - time).min(time - last_known);
        let mut known = 1.0;
        if away < FADE {
            known = 0.5 - 0.5 * (PI * away.max(0.0) / FADE).cos();
            *value = known * *value + (1.0 - known) * (origin + slow[i]);
        }
        let taper = 0.5 - 0.5 * (TAU * i as f64 / count as f64).cos();
        (*value, squares) = (*value * taper, squares + (known * taper).powi(2));
    }
    let size = transform_size(count);
    let power = memory.fft.power(series, 0.0, size, watch)?;
    let weight = 2.0 / (squares * size as f64);
    let bin = |frequency: f64| (frequency * size as f64 / RATE).ceil() as usize;
    Ok(BANDS.map(|[low, high]| weight * power[bin(low)..bin(high)].iter().sum::<f64>()))
}

fn transform_size(count: usize) -> usize {
    count.next_power_of_two().max(LEAST_SIZE)
}

fn is_gap(pair: &[Interval]) -> bool {
    pair[1].end - pair[0].end > LONGEST_BRIDGE
}

/// Samples a natural cubic spline for each run of intervals, with lines across the gaps, from the
/// first one's end.
fn sample_spline(knots: &[Interval], out: &mut [f64], scratch: &mut [f64]) {
    let [curvatures, ratios] = split(scratch);
    let last = knots.len() - 1;
    let width = |i: usize| knots[i + 1].end - knots[i].end;
    let slope = |i: usize| (knots[i + 1].length - knots[i].length) / width(i);
    (curvatures[0], curvatures[last], ratios[0]) = (0.0, 0.0, 0.0);
    for i in 1..last {
        if knots[i - 1..=i + 1].windows(2).any(is_gap) {
            (curvatures[i], ratios[i]) = (0.0, 0.0);
            continue;
        }
        let pivot = 2.0 * (width(i - 1) + width(i)) - width(i - 1) * ratios[i - 1];
        ratios[i] = width(i) / pivot;
        curvatures[i] =
            (6.0 * (slope(i) - slope(i - 1)) - width(i - 1) * curvatures[i - 1]) / pivot;
    }
    for i in (1..last).rev() {
        curvatures[i] -= ratios[i] * curvatures[i + 1];
    }

    let mut i = 0;
    for (index, out) in out.iter_mut().enumerate() {
        let time = knots[0].end + index as f64 / RATE;
        while i + 1 < last && time >= knots[i + 1].end {
            i += 1;
        }
        let since = time - knots[i].end;
        let h = width(i);
        let [here, next] = [curvatures[i], curvatures[i + 1]];
        let start = slope(i) - h * (2.0 * here + next) / 6.0;
        *out = knots[i].length
            + since * (start + since * (here / 2.0 + since * (next - here) / (6.0 * h)));
    }
}
