//! What the sympathetic indices share: EDA at 2 Hz, padded and high-passed.

use std::array::from_fn;
use std::ops::Range;
use std::sync::OnceLock;

use super::responses::{Responses, kept};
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
/// The numbers in the high-pass's state.
pub(super) const ORDER: usize = 2 * SECTIONS;

/// The windows that have shortcuts of their length last up to 32 s. Each length takes 0.3 MB once it
/// is seen, and longer ones gain little.
pub(super) const MOST_SAMPLES: usize = 64;

/// For each of those lengths, the two states and the samples that both passes give.
static SHORT_PASSES: [OnceLock<Responses>; MOST_SAMPLES + 1] = [const { OnceLock::new() }; _];

static PADDING: OnceLock<Padding> = OnceLock::new();

/// The input is constant in the padding, so the high-pass's state on entering it decides all.
struct Padding {
    /// The output before the window and after it.
    pads: [Responses; 2],
    /// The state that comes back from the far end.
    returned: Responses,
}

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

/// A window's [deviations](Window::deviation) at 2 Hz.
#[derive(Clone, Copy)]
pub(super) struct Slow<'a> {
    /// Less the first of them and high-passed, with [`PAD`] more at each end.
    pub(super) padded: &'a [f64],
    /// What makes the padding before the window, and that after it.
    pub(super) pads: &'a [Responses; 2],
    /// The inputs of those.
    pub(super) states: [[f64; ORDER]; 2],
}

impl Slow<'_> {
    /// Where the window lies in `padded`.
    pub(super) fn body(&self) -> Range<usize> {
        PAD..self.padded.len() - PAD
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
        let n = quarters.len().div_ceil(2);
        let padded = memory.padded.take(n + 2 * PAD, watch)?;
        let samples = &mut padded[PAD..][..n];
        let first = smoothed(0);
        for (index, out) in samples.iter_mut().enumerate() {
            *out = smoothed(2 * index) - first;
        }

        let Padding { pads, returned } = kept(&PADDING, || self.measure_padding(watch))?;
        let [before, after] = match SHORT_PASSES.get(n) {
            Some(passes) => {
                let passes = kept(passes, || self.measure_passes(n, returned, watch))?;
                let mut results = [0.0; 2 * ORDER + MOST_SAMPLES];
                passes.write(samples, &mut results[..2 * ORDER + n]);
                samples.copy_from_slice(&results[2 * ORDER..][..n]);
                from_fn(|side| results.as_chunks().0[side])
            }
            None => self.pass_both_ways(samples, returned, watch)?,
        };
        pads[0].write(&before, &mut padded[..PAD]);
        pads[1].write(&after, &mut padded[PAD + n..]);
        Ok(Slow { padded, pads, states: [before, after] })
    }

    /// High-passes a window in place. Gives the states that go into the padding before and after it.
    fn pass_both_ways(
        &self,
        samples: &mut [f64],
        returned: &Responses,
        watch: &Watch,
    ) -> Result<[[f64; ORDER]; 2]> {
        // The leading zeros stay zeros on the way forwards.
        let mut after = [0.0; ORDER];
        let level = State::steady(samples[samples.len() - 1]).to_array();
        self.high_pass(&mut after, samples.iter_mut(), watch)?;
        // A constant input is like none, with its steady state taken from the first section.
        after.iter_mut().zip(level).for_each(|(state, level)| *state -= level);
        let mut before = [0.0; ORDER];
        returned.write(&after, &mut before);
        self.high_pass(&mut before, samples.iter_mut().rev(), watch)?;
        Ok([before, after])
    }

    fn measure_passes(&self, n: usize, returned: &Responses, watch: &Watch) -> Result<Responses> {
        Responses::measure(n, 2 * ORDER + n, &mut |samples, results| {
            let (states, passed) = results.split_at_mut(2 * ORDER);
            passed.copy_from_slice(samples);
            states.copy_from_slice(self.pass_both_ways(passed, returned, watch)?.as_flattened());
            Ok(())
        })
    }

    fn measure_padding(&self, watch: &Watch) -> Result<Padding> {
        let there_and_back = |state: &[f64], pad: &mut [f64], returned: &mut [f64]| {
            self.high_pass(&mut state.to_vec(), pad.iter_mut(), watch)?;
            self.high_pass(returned, pad.iter_mut().rev(), watch)
        };
        let before = Responses::measure(ORDER, PAD, &mut |state, pad| {
            self.high_pass(&mut state.to_vec(), pad.iter_mut().rev(), watch)
        })?;
        let after = Responses::measure(ORDER, PAD, &mut |state, pad| {
            there_and_back(state, pad, &mut [0.0; ORDER])
        })?;
        let returned = Responses::measure(ORDER, ORDER, &mut |state, returned| {
            there_and_back(state, &mut [0.0; PAD], returned)
        })?;
        Ok(Padding { pads: [before, after], returned })
    }

    /// Means around each quarter of a second or, for slower input, linear interpolation.
    fn write_quarters(&self, window: &Window, quarters: &mut [f64], watch: &Watch) -> Result<()> {
        let samples = window.samples;
        let deviation = window.deviation();
        if self.fs == 4.0 {
            return window.write_deviations(quarters, watch);
        }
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
        state: &mut [f64],
        values: impl Iterator<Item = &'a mut f64>,
        watch: &Watch,
    ) -> Result<()> {
        let pairs = state.as_chunks_mut().0;
        let mut states: [State; SECTIONS] = from_fn(|index| State::from_array(pairs[index]));
        for (index, value) in values.enumerate() {
            for (section, state) in self.sections.iter().zip(&mut states) {
                *value = section.step(state, *value).high;
            }
            if index % STRETCH == 0 {
                watch.tick(STRETCH)?;
            }
        }
        pairs.copy_from_slice(&states.map(State::to_array));
        Ok(())
    }
}

fn median_of([a, b, c, d, e]: [f64; 5]) -> f64 {
    // Neither the least nor the greatest of the first four can be the median.
    let (one, other) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    e.max(one.min(other)).min(one.max(other))
}
