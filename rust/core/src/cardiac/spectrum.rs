//! The power of an RR series in its low and high band.

use std::f64::consts::TAU;

use super::Interval;
use crate::Result;
use crate::dsp::fft::Fft;
use crate::dsp::reduce::detrend;
use crate::scratch::{Scratch, split};
use crate::watch::Watch;

const RATE: f64 = 4.0;
const BANDS: [[f64; 2]; 2] = [[0.04, 0.15], [0.15, 0.40]];
const LEAST_SIZE: usize = 4096;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    spline: Scratch,
    series: Scratch,
    fft: Fft,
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
    for (i, value) in series.iter_mut().enumerate() {
        *value *= 0.5 - 0.5 * (TAU * i as f64 / count as f64).cos();
    }
    let size = count.next_power_of_two().max(LEAST_SIZE);
    let power = memory.fft.power(series, 0.0, size, watch)?;
    // The squares of a periodic Hann window add up to 3/8 of its length.
    let weight = 2.0 / (0.375 * count as f64 * size as f64);
    let bin = |frequency: f64| (frequency * size as f64 / RATE).ceil() as usize;
    Ok(BANDS.map(|[low, high]| weight * power[bin(low)..bin(high)].iter().sum::<f64>()))
}

/// Samples the natural cubic spline through the intervals, from the first one's end.
fn sample_spline(knots: &[Interval], out: &mut [f64], scratch: &mut [f64]) {
    let [curvatures, ratios] = split(scratch);
    let last = knots.len() - 1;
    let width = |i: usize| knots[i + 1].end - knots[i].end;
    let slope = |i: usize| (knots[i + 1].length - knots[i].length) / width(i);
    (curvatures[0], curvatures[last], ratios[0]) = (0.0, 0.0, 0.0);
    for i in 1..last {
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
        let (since, h, [here, next]) =
            (time - knots[i].end, width(i), [curvatures[i], curvatures[i + 1]]);
        let start = slope(i) - h * (2.0 * here + next) / 6.0;
        *out = knots[i].length
            + since * (start + since * (here / 2.0 + since * (next - here) / (6.0 * h)));
    }
}
