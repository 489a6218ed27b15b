//! Finds where an ECG is sharpest. A complex bends far more tightly than a T wave as tall does.

use std::f64::consts::PI;
use std::iter::successors;
use std::ops::Range;

use fearless_simd::{Simd, f64x4, prelude::*};

use super::candidate::Candidate;
use super::noise;
use super::pacing::drop_pacing_spikes;
use crate::Result;
use crate::dsp::fir::correlate;
use crate::engine::reduce::extent;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// The smoothed signal is kept at about this rate.
const RATE: f64 = 125.0;
/// The smoother is cos⁶ over four periods of this frequency, which passes under 0.1 % from there on.
const STOP_BAND: f64 = 50.0;
/// Sharpness is the RMS of the second difference under a Hann window of these seconds.
const SPAN: f64 = 0.2;
/// A candidate is the sharpest place within these seconds.
const APART: f64 = 0.1;
/// Within these seconds of an end, a complex is cut.
const EDGE: f64 = 0.05;
/// A block lasts at least these seconds, so that it holds a beat even at 30 a minute.
const BLOCK: f64 = 2.0;
/// So many blocks are searched at a time, as they fit the cache.
const BLOCKS_IN_PIECE: usize = 8;
/// With so many candidates a second over half the largest, that one is just the luckiest. A beat is
/// then taken to be no more than this factor above the one a third of the way down.
const CROWDED: f64 = 3.0;
const ABOVE_CROWD: f64 = 1.2;
/// Sharpness changes slowly, so its median needs only one value in so many.
const THINNING: usize = 4;

/// So many smoothed values are summed side by side.
const TOGETHER: usize = 4;

/// What a block holds.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The sharpness and the steepness of its beats, as far as its candidates tell.
    pub beat: [f64; 2],
    /// Its median sharpness.
    pub noise: f64,
    seconds: f64,
}

/// The filters at one rate.
pub(super) struct Filters {
    /// The samples from one smoothed value to the next.
    pub step: usize,
    fs: f64,
    rate: f64,
    /// The smoother's length in samples.
    smoother: f64,
}

/// Working memory, and the results.
#[derive(Default)]
pub(super) struct Memory {
    pub candidates: Vec<Candidate>,
    pub blocks: Vec<Block>,
    /// The two filters are designed for the first window, whose length bounds theirs.
    taps: Vec<f64>,
    hann: Vec<f64>,
    smoothed: Scratch,
    squares: Scratch,
    energy: Scratch,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_events(&mut self.candidates);
        room.for_events(&mut self.blocks);
        room.for_samples(&mut self.smoothed);
        room.for_samples(&mut self.squares);
        room.for_samples(&mut self.energy);
    }
}

impl Filters {
    pub(super) fn new(fs: f64, mains: f64) -> Self {
        let step = (fs / RATE).round_ties_even().max(1.0);
        Self { step: step as usize, fs, rate: fs / step, smoother: 4.0 * fs / mains.min(STOP_BAND) }
    }

    /// The smoothed values in some seconds.
    pub(super) fn steps(&self, seconds: f64) -> usize {
        nearest_small(seconds * self.rate) as usize
    }

    pub(super) fn duration(&self, window: &Window) -> f64 {
        window.samples.len().div_ceil(self.step) as f64 / self.rate
    }

    /// Gives `count` smoothed values, `step` samples apart from sample `first` on. Beyond its ends
    /// the signal stays level.
    pub(super) fn smooth<'a>(
        &self,
        window: &Window,
        (first, step, count): (isize, usize, usize),
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let x = window.samples;
        let taps = &memory.taps;
        let start = first - (self.smoother / 2.0) as isize;
        let len = (count.next_multiple_of(TOGETHER) - 1) * step + taps.len();
        let inputs = match usize::try_from(start).ok().and_then(|start| x.get(start..start + len)) {
            Some(inside) => inside,
            None => {
                let padded = memory.squares.take(len, watch)?;
                for (out, i) in padded.iter_mut().zip(start..) {
                    *out = x[(i.max(0) as usize).min(x.len() - 1)];
                }
                padded
            }
        };
        let out = memory.smoothed.take(count.next_multiple_of(TOGETHER), watch)?;
        vectorized!(simd => write_dots(simd, taps, inputs, step, window.scale, out));
        watch.tick(len)?;
        Ok(&out[..count])
    }

    /// Puts the two filters in the memory, unless they are there.
    pub(super) fn design(&self, memory: &mut Memory) -> Result<()> {
        if memory.hann.is_empty() {
            bell(self.smoother, 6, &mut memory.taps)?;
            let padding = memory.taps.len().next_multiple_of(4) - memory.taps.len();
            try_extend(&mut memory.taps, std::iter::repeat_n(0.0, padding))?;
            bell(SPAN * self.rate, 2, &mut memory.hann)?;
        }
        Ok(())
    }

    /// Fills the memory's candidates and blocks.
    pub(super) fn search(&self, window: &Window, memory: &mut Memory, watch: &Watch) -> Result<()> {
        self.design(memory)?;
        memory.candidates.clear();
        memory.blocks.clear();
        let count = ((self.duration(window) / BLOCK) as usize).max(1);
        for first in (0..count).step_by(BLOCKS_IN_PIECE) {
            let piece = first..count.min(first + BLOCKS_IN_PIECE);
            self.search_blocks(window, piece, count, memory, watch)?;
        }

        // The spikes go first, or they would set the size that beats are held to.
        let Memory { candidates, blocks, squares, .. } = memory;
        drop_pacing_spikes(candidates, window, self.fs, watch)?;
        for in_block in candidates.chunk_by(|a, b| a.block == b.block) {
            let block = &mut blocks[in_block[0].block];
            block.beat =
                sizes_of_beats(in_block, block.seconds, squares.take(in_block.len(), watch)?);
        }
        Ok(())
    }

    /// Searches some of the window's `count` equal blocks.
    fn search_blocks(
        &self,
        window: &Window,
        piece: Range<usize>,
        count: usize,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let total = window.samples.len().div_ceil(self.step);
        let bound = |block: usize| (block as u64 * total as u64 / count as u64) as usize;
        let start = bound(piece.start);
        let apart = self.steps(APART);
        let reach = memory.hann.len() / 2;
        let len = bound(piece.end) - start + 2 * apart;
        let first = (start as isize - (apart + reach + 1) as isize) * self.step as isize;
        self.smooth(window, (first, self.step, len + 2 * reach + 2), memory, watch)?;

        let Memory { candidates, blocks, hann, smoothed, squares, energy, .. } = memory;
        let y = &*smoothed.take(len + 2 * reach + 2, watch)?;
        let squares = squares.take(len + 2 * reach, watch)?;
        let energy = energy.take(len, watch)?;
        vectorized!(_ => for (out, (before, (here, after))) in squares.iter_mut().zip(y.iter().zip(y[1..].iter().zip(&y[2..]))) {
            *out = ((after - here) - (here - before)).powi(2);
        });
        correlate(squares, hann, energy, watch)?;

        // Where a lead is off and drifts, rounding errors would pass for complexes.
        let floor = (1e-10 * (window.max * window.scale - window.min * window.scale)).powi(2);
        let whole = self.steps(EDGE)..total - self.steps(EDGE);
        for block in piece {
            let places = bound(block) - start + apart..bound(block + 1) - start + apart;
            let maxima = places.clone().step_by(64).flat_map(|first| {
                let bits = local_maxima(&energy[first - 1..=places.end.min(first + 64)]);
                successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
                    .take(bits.count_ones() as usize)
                    .map(move |bits| first + bits.trailing_zeros() as usize)
            });
            for i in maxima {
                let here = energy[i];
                let place = i + start - apart;
                if here > floor
                    && whole.contains(&place)
                    && extent(&energy[i - apart..=i + apart]).max <= here
                {
                    let slopes = y[i..].iter().zip(&y[i + 2..]).map(|(a, b)| (b - a).powi(2));
                    let steepness = slopes.zip(&*hann).map(|(s, w)| s * w).sum::<f64>().sqrt();
                    let time = place as f64 / self.rate;
                    let sharpness = here.sqrt();
                    try_extend(candidates, [Candidate { time, block, sharpness, steepness }])?;
                }
            }
            let seconds = places.len() as f64 / self.rate;
            let thinned = energy[places].iter().step_by(THINNING);
            let count = squares.iter_mut().zip(thinned).map(|(out, value)| *out = *value).count();
            let noise = noise::median(&mut squares[..count]).sqrt();
            try_extend(blocks, [Block { beat: [0.0; 2], noise, seconds }])?;
        }
        Ok(())
    }
}

/// The largest sharpness and steepness among the candidates of a block of so many `seconds`.
fn sizes_of_beats(candidates: &[Candidate], seconds: f64, scratch: &mut [f64]) -> [f64; 2] {
    let largest = |size: fn(&Candidate) -> f64| candidates.iter().map(size).fold(0.0, f64::max);
    let mut sharpness = largest(|candidate| candidate.sharpness);
    let large = candidates
        .iter()
        .map(|candidate| candidate.sharpness)
        .filter(|&size| size > 0.5 * sharpness);
    let count = scratch.iter_mut().zip(large).map(|(out, size)| *out = size).count();
    if count as f64 >= CROWDED * seconds {
        let third = scratch[..count].select_nth_unstable_by(count / 3, |a, b| b.total_cmp(a)).1;
        sharpness = sharpness.min(ABOVE_CROWD * *third);
    }
    [sharpness, largest(|candidate| candidate.steepness)]
}

/// Writes an arch of the cosine that is `length` samples wide, to a power, with a sum of 1.
fn bell(length: f64, power: i32, taps: &mut Vec<f64>) -> Result<()> {
    let reach = (length / 2.0) as usize;
    let tap = |i: usize| (PI * (i as f64 - reach as f64) / length).cos().powi(power);
    taps.clear();
    try_extend(taps, (0..2 * reach + 1).map(tap))?;
    let sum: f64 = taps.iter().sum();
    taps.iter_mut().for_each(|tap| *tap /= sum);
    Ok(())
}

/// Writes the sums of the `taps`, a multiple of four, times the values from each step on, scaled.
#[inline(always)]
fn write_dots<S: Simd>(
    simd: S,
    taps: &[f64],
    values: &[f64],
    step: usize,
    scale: f64,
    out: &mut [f64],
) {
    let taps = taps.as_chunks::<4>().0;
    // At the usual 250 and 256 Hz, fixed sizes keep the taps in registers and need no checks.
    match <&[_; 6]>::try_from(taps) {
        Ok(&taps) if step == 2 => write_any_dots(simd, &taps, values, 2, scale, out),
        _ => write_any_dots(simd, taps, values, step, scale, out),
    }
}

#[inline(always)]
fn write_any_dots<S: Simd>(
    simd: S,
    taps: &[[f64; 4]],
    values: &[f64],
    step: usize,
    scale: f64,
    out: &mut [f64],
) {
    let spans = values.windows((TOGETHER - 1) * step + 4 * taps.len()).step_by(TOGETHER * step);
    for (out, span) in out.as_chunks_mut().0.iter_mut().zip(spans) {
        let row = |i: usize| &span[i * step..].as_chunks::<4>().0[..taps.len()];
        let rows: [_; TOGETHER] = [row(0), row(1), row(2), row(3)];
        let mut sums = [f64x4::splat(simd, 0.0); TOGETHER];
        for (k, taps) in taps.iter().enumerate() {
            let taps = f64x4::load_array_ref(simd, taps);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = taps.mul_add(f64x4::load_array_ref(simd, &row[k]), *sum);
            }
        }
        // Adding neighbours twice leaves each sum in a lane of its own.
        let pairs = |a: f64x4<S>, b: f64x4<S>| a.unzip_low(b) + a.unzip_high(b);
        *out = (pairs(pairs(sums[0], sums[1]), pairs(sums[2], sums[3])) * scale).to_array();
    }
}

/// A bit for each of the values between the first and the last that is a local maximum.
fn local_maxima(values: &[f64]) -> u64 {
    let triples = values.iter().zip(&values[1..]).zip(&values[2..]);
    vectorized!(_ => triples.zip(0..64_u64).fold(0, |bits, (((before, here), after), i)| {
        bits | u64::from((here > before) & (here >= after)) << i
    }))
}
