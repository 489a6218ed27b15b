//! What the sympathetic indices share: EDA at 2 Hz, padded and high-passed.

use std::array::from_fn;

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
    padded: Scratch,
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

    /// The high-passed [deviations](Window::deviation) at 2 Hz, with [`PAD`] more at each end.
    pub(super) fn run<'a>(
        &self,
        window: &Window,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let quarters = memory.quarters.take(quarters(window.samples.len(), self.fs), watch)?;
        self.write_quarters(window, quarters, watch)?;

        let last = quarters.len() - 1;
        let smoothed = |k: usize| {
            let mut five: [f64; 5] = from_fn(|i| quarters[(k + i).saturating_sub(2).min(last)]);
            if self.median { *five.select_nth_unstable_by(2, f64::total_cmp).1 } else { five[2] }
        };
        let (n, first) = (quarters.len().div_ceil(2), smoothed(0));
        let padded = memory.padded.take(n + 2 * PAD, watch)?;
        padded[..PAD].fill(0.0);
        for (index, out) in padded[PAD..][..n].iter_mut().enumerate() {
            *out = smoothed(2 * index) - first;
        }
        let end = padded[PAD + n - 1];
        padded[PAD + n..].fill(end);

        // The leading zeros stay zeros on the way forwards.
        self.high_pass(padded[PAD..].iter_mut(), watch)?;
        self.high_pass(padded.iter_mut().rev(), watch)?;
        Ok(padded)
    }

    /// Means around each quarter of a second or, for slower input, linear interpolation.
    fn write_quarters(&self, window: &Window, quarters: &mut [f64], watch: &Watch) -> Result<()> {
        let (samples, deviation) = (window.samples, window.deviation());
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
