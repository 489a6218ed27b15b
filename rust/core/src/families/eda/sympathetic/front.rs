//! What the sympathetic indices share: EDA at 2 Hz, padded and high-passed.

use std::array::from_fn;
use std::ops::Range;

use super::responses::{self, Responses};
use crate::Result;
use crate::dsp::butterworth::{Butterworth, State};
use crate::engine::scratch::Scratch;
use crate::engine::watch::{STRETCH, Watch};
use crate::engine::window::Window;

/// The rate of every series, in Hz.
pub const RATE: f64 = 2.0;

/// The copies of the end value at each end.
pub(super) const PAD: usize = 512;

const CUTOFF_HZ: f64 = 0.01;
const SECTIONS: usize = 4;

static HIGH_PASSED: Responses = Responses::new();

/// The samples at 2 Hz that `n` samples at `fs` give.
pub fn series_len(n: usize, fs: f64) -> usize {
    quarters(n, fs).div_ceil(2)
}

fn quarters(n: usize, fs: f64) -> usize {
    (4.0 * n as f64 / fs) as usize
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    quarters: Scratch,
    samples: Scratch,
    padded: Scratch,
}

/// A window's [deviations](Window::deviation) at 2 Hz.
#[derive(Clone, Copy)]
pub(super) struct Slow<'a> {
    /// Less the first of them.
    pub(super) samples: &'a [f64],
    /// High-passed, with [`PAD`] more at each end.
    pub(super) padded: &'a [f64],
}

impl Slow<'_> {
    /// Where the window lies in `padded`.
    pub(super) fn body(&self) -> Range<usize> {
        PAD..PAD + self.samples.len()
    }
}

/// The front end at one rate.
pub(super) struct Front {
    fs: f64,
    median: bool,
    sections: [Butterworth; SECTIONS],
}

impl Front {
    pub(super) fn new(fs: f64, median: bool) -> Self {
        let section = |index| Butterworth::section(CUTOFF_HZ, RATE, index, SECTIONS);
        Self { fs, median, sections: from_fn(|index| section(index).expect("the rates are valid")) }
    }

    pub(super) fn run<'a>(
        &self,
        window: &Window,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Slow<'a>> {
        let quarters = memory.quarters.take(quarters(window.samples.len(), self.fs), watch)?;
        self.write_quarters(window, quarters, watch)?;

        let last = quarters.len() - 1;
        let smoothed = |k: usize| {
            let five = from_fn(|i| quarters[(k + i).saturating_sub(2).min(last)]);
            if self.median { median_of(five) } else { five[2] }
        };
        let samples = memory.samples.take(quarters.len().div_ceil(2), watch)?;
        let first = smoothed(0);
        for (index, out) in samples.iter_mut().enumerate() {
            *out = smoothed(2 * index) - first;
        }

        let padded = memory.padded.take(samples.len() + 2 * PAD, watch)?;
        if samples.len() <= responses::MOST_SAMPLES {
            HIGH_PASSED
                .apply(samples, padded, &mut |unit, out| self.pad_and_filter(unit, out, watch))?;
        } else {
            self.pad_and_filter(samples, padded, watch)?;
        }
        Ok(Slow { samples, padded })
    }

    /// Makes [`Slow::padded`] from [`Slow::samples`].
    pub(super) fn pad_and_filter(
        &self,
        samples: &[f64],
        padded: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        let n = samples.len();
        padded[..PAD].fill(0.0);
        padded[PAD..][..n].copy_from_slice(samples);
        padded[PAD + n..].fill(samples[n - 1]);
        // The leading zeros stay zeros on the way forwards.
        self.high_pass(padded[PAD..].iter_mut(), watch)?;
        self.high_pass(padded.iter_mut().rev(), watch)
    }

    /// Means around each quarter of a second or, for slower input, linear interpolation.
    fn write_quarters(&self, window: &Window, quarters: &mut [f64], watch: &Watch) -> Result<()> {
        let samples = window.samples;
        let deviation = window.deviation();
        let mut start = 0;
        for (k, out) in quarters.iter_mut().enumerate() {
            if self.fs < 4.0 {
                let place = k as f64 * self.fs / 4.0;
                let at = |index: usize| deviation(samples[index.min(samples.len() - 1)]);
                let (before, after) = (at(place as usize), at(place as usize + 1));
                *out = before + place.fract() * (after - before);
                continue;
            }
            let end = ((k as f64 + 0.5) * self.fs / 4.0).ceil() as usize;
            *out = window.mean_deviation(&samples[start..end]);
            watch.tick(end - start)?;
            start = end;
        }
        Ok(())
    }

    fn high_pass<'a>(
        &self,
        values: impl Iterator<Item = &'a mut f64>,
        watch: &Watch,
    ) -> Result<()> {
        let mut states = [State::default(); SECTIONS];
        for (index, value) in values.enumerate() {
            for (section, state) in self.sections.iter().zip(&mut states) {
                *value = section.step(state, *value).high;
            }
            if index % STRETCH == 0 {
                watch.tick(STRETCH)?;
            }
        }
        Ok(())
    }
}

fn median_of([a, b, c, d, e]: [f64; 5]) -> f64 {
    // Neither the least nor the greatest of the first four can be the median.
    let (one, other) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    e.max(one.min(other)).min(one.max(other))
}
