//! Tells a heartbeat from noise, by how alike its beats are.

use std::ops::RangeInclusive;

use super::intervals::PLAUSIBLE_MS;
use crate::Result;
use crate::engine::reduce::{Extent, detrend, extent, median};
use crate::engine::scratch::{Scratch, split};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Beats are compared at about this rate, as means over two steps, which also damps mains hum.
const RATE: f64 = 100.0;
/// The seconds on each side of a beat: half the usual interval, within these limits.
const REACH: RangeInclusive<f64> = 0.15..=0.4;
/// Beats must account for this share of the window.
const LEAST_COVER: f64 = 0.5;

/// A complex is back within these seconds, to within this share of its height.
const COMPLEX_REACH: f64 = 0.15;
const MOST_STEP: f64 = 0.7;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    intervals: Scratch,
    shapes: Scratch,
}

/// The mean correlation of each beat with the sum of the others. Leaving a beat out of its own
/// template keeps two or three bumps of noise from resembling it.
///
/// It is NaN without two beats at a plausible interval, if most of the window has none, or if an
/// ECG's beats are steps, as those of a drifting converter are.
pub(super) fn likeness(
    window: &Window,
    fs: f64,
    is_ecg: bool,
    peaks: &[usize],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<f64> {
    let intervals = memory.intervals.take(peaks.len(), watch)?;
    let seconds = peaks.windows(2).map(|pair| (pair[1] - pair[0]) as f64 / fs);
    let plausible = seconds.filter(|interval| PLAUSIBLE_MS.contains(&(1000.0 * interval)));
    let count =
        intervals.iter_mut().zip(plausible).map(|(slot, interval)| *slot = interval).count();
    let (covered, usual) =
        (intervals[..count].iter().sum::<f64>(), median(&mut intervals[..count]));
    let n = window.samples.len();
    if count == 0 || covered + 2.0 * usual < LEAST_COVER * n as f64 / fs {
        return Ok(f64::NAN);
    }

    let step = ((fs / RATE) as usize).max(1);
    let reach = (((usual / 2.0).clamp(*REACH.start(), *REACH.end()) * fs) as usize / step).max(2);
    let [shape, template, raw] = split(memory.shapes.take(3 * (2 * reach + 1), watch)?);
    let read = |peak: usize, shape: &mut [f64]| {
        for (index, out) in shape.iter_mut().enumerate() {
            let first = (peak + index * step).saturating_sub((reach + 1) * step).min(n - 1);
            *out = window.mean_deviation(&window.samples[first..n.min(first + 2 * step)]);
        }
        watch.tick(2 * step * shape.len())
    };
    let normalise = |shape: &mut [f64]| {
        detrend(shape);
        let size = product(shape, shape).sqrt().max(f64::MIN_POSITIVE);
        shape.iter_mut().for_each(|value| *value /= size);
    };
    let add =
        |sums: &mut [f64], shape: &[f64]| sums.iter_mut().zip(shape).for_each(|(sum, x)| *sum += x);
    template.fill(0.0);
    raw.fill(0.0);
    for &peak in peaks {
        read(peak, shape)?;
        add(raw, shape);
        normalise(shape);
        add(template, shape);
    }
    let near = ((COMPLEX_REACH * fs) as usize / step).min(reach);
    let complex = &raw[reach - near..=reach + near];
    let Extent { min, max, .. } = extent(complex);
    if is_ecg && (complex[2 * near] - complex[0]).abs() > MOST_STEP * (max - min) {
        return Ok(f64::NAN);
    }

    let (whole, mut sum) = (product(template, template), 0.0);
    for &peak in peaks {
        read(peak, shape)?;
        normalise(shape);
        let (shared, own) = (product(shape, template), product(shape, shape));
        sum += (shared - own) / (whole - 2.0 * shared + own).max(1e-12).sqrt();
    }
    Ok(sum / peaks.len() as f64)
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
