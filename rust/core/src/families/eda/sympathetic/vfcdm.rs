//! The 0.08 to 0.24 Hz part of EDA, by variable-frequency complex demodulation.

use std::f64::consts::PI;
use std::ops::Range;

use super::carrier::HalfSteps;
use super::front::{MOST_SAMPLES, Slow};
use super::padding::{self, FAR, FarOutputs, Transforms};
use crate::dsp::fir;
use crate::dsp::hilbert::Hilbert;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::{Error, Result};

// In Hz, which at 2 Hz is also the share of the Nyquist rate.
const CENTRES: [f64; 2] = [0.12, 0.20];
const HALF_WIDTH: f64 = 0.04;

const MOST_TAPS: usize = 1025;

/// The variable stage runs on multiples of so many samples.
const STRIDE: usize = fir::WIDEST_BLOCK;

/// For each band, its filters' ways through the padding.
static SHORTCUTS: [Shortcuts; 2] = [const {
    Shortcuts { wide: FarOutputs::new(), shifted: Transforms::new(), slowest: FarOutputs::new() }
}; 2];

struct Shortcuts {
    wide: FarOutputs,
    shifted: Transforms,
    slowest: FarOutputs,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    series: Scratch,
    hilbert: Hilbert,
}

/// The filters.
pub(super) struct Vfcdm {
    bands: [Band; 2],
    /// The low-pass of the variable stage, if there is one.
    narrow: Option<Vec<f64>>,
}

/// Demodulating at a fixed frequency and back again is a band-pass.
struct Band {
    /// In Hz.
    edges: [f64; 2],
    /// The fixed stage.
    wide: Vec<f64>,
    /// The variable stage while its carrier rests at the lower edge, as in most of the padding.
    slowest: Vec<f64>,
    shortcuts: Option<&'static Shortcuts>,
}

impl Vfcdm {
    pub(super) fn new(taps: usize, stages: usize) -> Result<Self> {
        if taps.is_multiple_of(2) || !(3..=MOST_TAPS).contains(&taps) {
            return Err(Error::parameter("taps", format!("odd, from 3 to {MOST_TAPS}"), taps));
        }
        if !(1..=2).contains(&stages) {
            return Err(Error::parameter("stages", "1 or 2", stages));
        }
        let [wide, narrow] = [HALF_WIDTH, HALF_WIDTH / 2.0].map(|width| fir::low_pass(taps, width));
        let bands = [0, 1].map(|index| {
            let edges = [CENTRES[index] - HALF_WIDTH, CENTRES[index] + HALF_WIDTH];
            Band {
                edges,
                wide: band_pass(&wide, CENTRES[index]),
                slowest: band_pass(&narrow, edges[0]),
                shortcuts: (taps == padding::TAPS).then_some(&SHORTCUTS[index]),
            }
        });
        Ok(Self { bands, narrow: (stages == 2).then_some(narrow) })
    }

    /// The sum of the two bands, and its Hilbert transform, without the padding.
    pub(super) fn analytic<'a>(
        &self,
        slow: Slow,
        Memory { series, hilbert }: &'a mut Memory,
        watch: &Watch,
    ) -> Result<[&'a [f64]; 2]> {
        let n = slow.padded.len();
        let room = (n + self.bands[0].wide.len()).next_multiple_of(8) + 8;
        let [input, sum, other, shifted, half_re, half_im, cosines, sines] =
            split(series.take(8 * room, watch)?);
        let (sum, other, shifted) = (&mut sum[..n], &mut other[..n], &mut shifted[..n]);
        let mut stage = Stage { slow, input, watch };

        for (band, part) in self.bands.iter().zip([&mut *sum, &mut *other]) {
            stage.fixed(band, part)?;
            if let Some(narrow) = &self.narrow {
                match band.shortcuts.filter(|_| slow.body().len() <= MOST_SAMPLES) {
                    Some(short) => {
                        short.shifted.write(&band.wide, slow, shifted, hilbert, watch)?
                    }
                    None => hilbert.run(part, shifted, watch)?,
                }
                let steps = HalfSteps::follow(band.edges, [part, shifted], [half_re, half_im]);
                if let Some(shortcuts) = band.shortcuts {
                    shortcuts.slowest.write(&band.slowest, slow, part, watch)?;
                }
                let mut done = 0;
                while let Some(run) = band.next_run(&steps, done, n) {
                    let carrier = steps.carrier(around(&run, narrow, n), [cosines, sines]);
                    done = run.end;
                    stage.variable(narrow, carrier, run, part, shifted)?;
                }
            }
        }
        vectorized!(_ => sum.iter_mut().zip(&*other).for_each(|(sum, value)| *sum += value));
        hilbert.run_part(sum, slow.body(), shifted, watch)?;
        Ok([&sum[slow.body()], &shifted[slow.body()]])
    }
}

impl Band {
    /// The outputs, of `n`, that no shortcut gives.
    fn middle(&self, n: usize) -> Range<usize> {
        if self.shortcuts.is_some() { FAR..n - FAR } else { 0..n }
    }

    /// The next outputs after those that are `done` for which [`Self::slowest`] will not do.
    fn next_run(&self, steps: &HalfSteps, done: usize, n: usize) -> Option<Range<usize>> {
        let (middle, reach) = (self.middle(n), self.slowest.len() / 2);
        let first_among = |outputs: Range<usize>| {
            let in_middle = outputs.start.max(middle.start);
            let faster = steps.first_faster(around(&outputs, &self.slowest, n));
            let reached = faster.map(|sample| sample.saturating_sub(reach).max(outputs.start));
            let first =
                reached.into_iter().chain((in_middle < middle.end).then_some(in_middle)).min();
            first.filter(|&first| first < outputs.end)
        };
        let start = first_among(done..n)?;
        let mut ends = (start + STRIDE..n).step_by(STRIDE);
        let end = ends.find(|&end| !middle.contains(&end) && first_among(end..end + 1).is_none());
        Some(start.min(n - STRIDE)..end.unwrap_or(n))
    }
}

/// The filter that demodulates at a `centre` in Hz, low-passes, and modulates again.
#[inline(never)]
fn band_pass(low_pass: &[f64], centre: f64) -> Vec<f64> {
    let carrier = |index: usize| (PI * centre * index.abs_diff(low_pass.len() / 2) as f64).cos();
    low_pass.iter().enumerate().map(|(index, tap)| 2.0 * tap * carrier(index)).collect()
}

/// The samples, of `n`, that these `outputs` of a filter depend on.
fn around(outputs: &Range<usize>, taps: &[f64], n: usize) -> Range<usize> {
    outputs.start.saturating_sub(taps.len() / 2)..n.min(outputs.end + taps.len() / 2)
}

/// Filters one signal.
struct Stage<'a> {
    slow: Slow<'a>,
    /// Room for a filter's input.
    input: &'a mut [f64],
    watch: &'a Watch<'a>,
}

impl Stage<'_> {
    fn fixed(&mut self, band: &Band, out: &mut [f64]) -> Result<()> {
        if let Some(shortcuts) = band.shortcuts {
            shortcuts.wide.write(&band.wide, self.slow, out, self.watch)?;
        }
        let middle = band.middle(out.len());
        self.filter(&band.wide, None, middle.clone(), &mut out[middle])
    }

    /// Writes a `run` of `out`, given the `carrier` [around] it.
    fn variable(
        &mut self,
        narrow: &[f64],
        carrier: [&mut [f64]; 2],
        run: Range<usize>,
        out: &mut [f64],
        room: &mut [f64],
    ) -> Result<()> {
        let lead = run.start - around(&run, narrow, out.len()).start;
        let (out, envelope) = (&mut out[run.clone()], &mut room[..run.len()]);
        out.fill(0.0);
        // Re{2·exp(jθ)·(h ∗ (signal·exp(−jθ)))} is this sum over the cosine and the sine.
        for wave in carrier {
            self.filter(narrow, Some(wave), run.clone(), envelope)?;
            vectorized!(_ => for ((out, envelope), wave) in out.iter_mut().zip(&*envelope).zip(&wave[lead..]) {
                *out += 2.0 * envelope * wave;
            });
        }
        Ok(())
    }

    /// Writes some `outputs` of a filter, for the signal times any `wave` [around] them.
    fn filter(
        &mut self,
        taps: &[f64],
        wave: Option<&[f64]>,
        outputs: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        let samples = around(&outputs, taps, self.slow.padded.len());
        let input = &mut self.input[..outputs.len() + taps.len() - 1];
        let (before, rest) = input.split_at_mut(samples.start + taps.len() / 2 - outputs.start);
        let (within, after) = rest.split_at_mut(samples.len());
        before.fill(0.0);
        after.fill(0.0);
        let signal = &self.slow.padded[samples];
        match wave {
            None => within.copy_from_slice(signal),
            Some(wave) => {
                vectorized!(_ => for ((out, value), wave) in within.iter_mut().zip(signal).zip(wave) {
                    *out = value * wave;
                })
            }
        }
        fir::correlate(input, taps, out, self.watch)
    }
}
