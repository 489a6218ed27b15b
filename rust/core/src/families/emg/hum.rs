//! Fits lines of mains hum to the samples and subtracts them. Unlike a notch, that does not ring.

use std::array::from_fn;
use std::f64::consts::TAU;

use fearless_simd::{f64x8, prelude::*};
use realfft::num_complex::Complex;

use super::carrier::{Carrier, ROW};
use super::lines::{Line, MOST_LINES};
use super::shapes::{Polynomial, Shapes};
use crate::Result;
use crate::engine::room::{Room, reserve};
use crate::engine::scratch::Scratch;
use crate::engine::search::first_largest;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Blocks start at most these seconds apart, and are twice as long.
const HOP_SECONDS: f64 = 1.0;
/// A line's amplitude and phase follow a polynomial, of the first degree and so many more a second.
const DEGREES_PER_SECOND: f64 = 6.0;
/// The terms that this gives the longest block.
const MOST_TERMS: usize = 2 + (2.0 * HOP_SECONDS * DEGREES_PER_SECOND) as usize;
/// So many degrees are tried beyond the last that was needed.
const LOOK_AHEAD: usize = 3;
const MOST_SWEEPS: usize = 12;

/// A line's frequency is sought in the sums of so many parts of a block, in so many steps each way.
const PARTS: usize = 32;
const STEPS: usize = 30;
const TRIED: usize = 2 * STEPS + 2;
/// A value for each of those frequencies, in whole vectors.
type Trials = [f64; TRIED.next_multiple_of(32)];

/// A term is needed if it takes as much as so many bins of the muscle's spectrum hold, or this
/// share of all.
const NEEDED_BINS: f64 = 2.5;
const NEEDED_SHARE: f64 = 0.25;
/// That spectrum is about so many Hz wide, and at most this share of the rate.
const MUSCLE_HZ: f64 = 100.0;
const MUSCLE_SHARE_OF_RATE: f64 = 0.3;
/// The muscle is measured by differences over these seconds, which leave out a wandering baseline.
const LAG_SECONDS: f64 = 0.005;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    shapes: Scratch,
    rest: Scratch,
    tuners: Vec<Tuner>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        let block = room.samples.min((2.0 * HOP_SECONDS * room.fs) as usize + 2);
        self.shapes.reserve(terms_for(block, room.fs) * padded(block));
        self.rest.reserve(padded(block));
        reserve(&mut self.tuners, MOST_LINES);
    }
}

/// Subtracts from `out` the hum of these `lines` that the equally long `samples` have.
pub(super) fn subtract(
    samples: &[f64],
    fs: f64,
    lines: &[Line],
    out: &mut [f64],
    Memory { shapes, rest, tuners }: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let n = samples.len();
    let hops = ((n as f64 / fs / HOP_SECONDS).ceil() as usize).max(2);
    let blocks = (0..hops - 1).map(|hop| [hop, hop + 1, hop + 2].map(|edge| edge * n / hops));
    // Blocks have two lengths at most, and those of one length share their terms.
    for len in 2 * n / hops..=(2 * n).div_ceil(hops) {
        let mut blocks = blocks.clone().filter(|[start, _, end]| end - start == len).peekable();
        if blocks.peek().is_none() {
            continue;
        }
        let room = padded(len);
        let shapes = Shapes::new(len, room, shapes.take(terms_for(len, fs) * room, watch)?);
        let energies = [None; _];
        let mut block =
            Block { fs, shapes, energies, rest: rest.take(room, watch)?, baseline: [0.0; _] };
        tuners.clear();
        tuners.extend(lines.iter().map(|line| Tuner::new(line, len, fs)));
        for [start, middle, end] in blocks {
            let hum = block.fit(&samples[start..end], tuners, watch)?;
            // Each block fades into the next.
            let (rising, falling) = hum.split_at(middle - start);
            let rise = if start == 0 { [1.0, 1.0] } else { [0.0, 1.0] };
            let fall = if end == n { [1.0, 1.0] } else { [1.0, 0.0] };
            subtract_faded(&mut out[start..middle], rising, rise);
            subtract_faded(&mut out[middle..end], falling, fall);
        }
    }
    Ok(())
}

fn subtract_faded(out: &mut [f64], hum: &[f64], [from, to]: [f64; 2]) {
    let step = (to - from) / hum.len() as f64;
    vectorized!(_ => for (i, (out, hum)) in out.iter_mut().zip(hum).enumerate() {
        *out -= (from + step * f64::from(i as i32)) * hum;
    });
}

/// The terms of a line's polynomial in a block of `n` samples.
fn terms_for(n: usize, fs: f64) -> usize {
    2 + (DEGREES_PER_SECOND * n as f64 / fs) as usize
}

/// A block's series end in zeros, so that whole rows can be read from any of its parts.
fn padded(n: usize) -> usize {
    (n + PARTS + ROW).next_multiple_of(ROW)
}

/// A carrier times each shape.
#[derive(Clone, Copy)]
struct Terms {
    carrier: Carrier,
    /// The sum of each one's complex square, once it is needed.
    squares: [Option<Complex<f64>>; MOST_TERMS],
}

impl Terms {
    fn new(cycles: f64) -> Self {
        Self { carrier: Carrier::new(cycles), squares: [None; _] }
    }
}

/// A line in blocks of one length.
struct Tuner {
    /// In cycles a sample. After the steps comes the window's.
    frequencies: Trials,
    /// The cosine and the sine of how far each turns in one of a block's parts.
    turns: [Trials; 2],
    /// At the window's frequency.
    usual: Terms,
    /// At this block's, if that is clearly another.
    retuned: Option<Terms>,
    /// The highest degree that this block has needed.
    degree: usize,
}

impl Tuner {
    fn new(line: &Line, len: usize, fs: f64) -> Self {
        let tolerance = line.tolerance();
        let usual = line.frequency.clamp(line.centre - tolerance, line.centre + tolerance);
        let (mut frequencies, mut turns): (Trials, [Trials; 2]) = ([0.0; _], [[0.0; _]; 2]);
        for (i, cycles) in frequencies[..TRIED].iter_mut().enumerate() {
            let share = (i as f64 - STEPS as f64) / STEPS as f64;
            *cycles = if i + 1 < TRIED { line.centre + tolerance * share } else { usual } / fs;
            (turns[1][i], turns[0][i]) = (TAU * *cycles * len.div_ceil(PARTS) as f64).sin_cos();
        }
        Self { frequencies, turns, usual: Terms::new(usual / fs), retuned: None, degree: 0 }
    }

    fn terms(&mut self) -> &mut Terms {
        self.retuned.as_mut().unwrap_or(&mut self.usual)
    }
}

/// A block's samples, as they are shared out.
struct Block<'a> {
    fs: f64,
    shapes: Shapes<'a>,
    /// Each shape's, once it is needed.
    energies: [Option<f64>; MOST_TERMS],
    /// What is neither hum nor baseline so far.
    rest: &'a mut [f64],
    baseline: Polynomial,
}

impl Block<'_> {
    /// The hum of some `samples`. Its terms are nearly orthogonal, so they are fitted in turn, a few
    /// times.
    fn fit(&mut self, samples: &[f64], tuners: &mut [Tuner], watch: &Watch) -> Result<&[f64]> {
        let n = samples.len();
        self.rest[..n].copy_from_slice(samples);
        self.rest[n..].fill(0.0);
        self.baseline.fill(0.0);

        self.level();
        for tuner in &mut *tuners {
            self.start(tuner);
            watch.tick(n)?;
        }
        for _ in 0..MOST_SWEEPS {
            let before = energy(self.rest, None);
            self.level();
            let needed = self.needed_energy();
            for tuner in &mut *tuners {
                for degree in 0..self.shapes.count {
                    if degree <= tuner.degree {
                        self.take(tuner.terms(), degree, 0.0);
                    } else if degree <= tuner.degree + LOOK_AHEAD
                        && self.take(tuner.terms(), degree, needed)
                    {
                        tuner.degree = degree;
                    }
                    watch.tick(n)?;
                }
            }
            if before - energy(self.rest, None) <= needed {
                break;
            }
        }
        vectorized!(_ => for (rest, sample) in self.rest.iter_mut().zip(samples) {
            *rest = sample - *rest;
        });
        self.shapes.subtract(&self.baseline, self.rest);
        Ok(&self.rest[..n])
    }

    /// Takes the baseline out of the rest.
    #[inline(never)]
    fn level(&mut self) {
        let more = self.shapes.baseline(self.rest);
        self.shapes.subtract(&more, self.rest);
        self.baseline = from_fn(|power| self.baseline[power] + more[power]);
    }

    /// The energy that a term must take to be more than muscle.
    fn needed_energy(&self) -> f64 {
        let n = self.shapes.len;
        let lag = ((LAG_SECONDS * self.fs).round_ties_even() as usize).clamp(1, n - 1);
        let bins = MUSCLE_HZ.min(MUSCLE_SHARE_OF_RATE * self.fs) * n as f64 / self.fs;
        (NEEDED_BINS / bins).min(NEEDED_SHARE) * energy(&self.rest[..n], Some(lag)) / 2.0
    }

    /// Takes a steady line at the window's frequency, unless the block's is clearly another.
    fn start(&mut self, tuner: &mut Tuner) {
        let n = self.shapes.len;
        let (part, mut sums) = (n.div_ceil(PARTS), [Complex::ZERO; PARTS]);
        tuner.usual.carrier.products(self.rest, part, self.shapes.ones(part), &mut sums);
        let powers = powers_of(&sums, &tuner.turns);
        let best = first_largest(&powers[..TRIED - 1]);
        let gain = 2.0 * (powers[best] - powers[TRIED - 1]) / n as f64;
        (tuner.retuned, tuner.degree) = (None, 0);
        if gain > self.needed_energy() {
            tuner.retuned = Some(Terms::new(tuner.frequencies[best]));
            self.take(tuner.terms(), 0, 0.0);
        } else {
            let turn = Complex::new(tuner.turns[0][TRIED - 1], tuner.turns[1][TRIED - 1]);
            let product = sums.iter().rev().fold(Complex::ZERO, |later, sum| later * turn + sum);
            self.take_if(&mut tuner.usual, 0, product, 0.0);
        }
    }

    /// Takes the best fit of one of the `terms` out of the rest, if it has this energy.
    fn take(&mut self, terms: &mut Terms, degree: usize, least_energy: f64) -> bool {
        let product = terms.carrier.product(self.rest, self.shapes.get(degree));
        self.take_if(terms, degree, product, least_energy)
    }

    /// The same if the term's `product` with the rest is known.
    fn take_if(
        &mut self,
        terms: &mut Terms,
        degree: usize,
        product: Complex<f64>,
        least_energy: f64,
    ) -> bool {
        let (Terms { carrier, squares }, shapes) = (terms, &self.shapes);
        let energy =
            *self.energies[degree].get_or_insert_with(|| energy(shapes.values(degree), None));
        let square = *squares[degree].get_or_insert_with(|| {
            carrier.squared().product(shapes.values(degree), shapes.get(degree))
        });
        // At half the rate, the sine vanishes.
        let ridge = 1e-9 * energy;
        let (cosines, sines) =
            ((energy + square.re) / 2.0 + ridge, (energy - square.re) / 2.0 + ridge);
        let mixed = square.im / 2.0;
        let Complex { re: with_cosine, im: with_sine } = product;
        let determinant = cosines * sines - mixed * mixed;
        let cosine_size = (sines * with_cosine - mixed * with_sine) / determinant;
        let sine_size = (cosines * with_sine - mixed * with_cosine) / determinant;
        let is_taken = cosine_size * with_cosine + sine_size * with_sine >= least_energy;
        if is_taken {
            carrier.subtract([cosine_size, sine_size], shapes.get(degree), self.rest);
        }
        is_taken
    }
}

/// The sum of the squares of some `values`, or of their changes over a `lag`.
fn energy(values: &[f64], lag: Option<usize>) -> f64 {
    let (later, share) = (&values[lag.unwrap_or(0)..], f64::from(lag.is_some()));
    let (blocks, rest) = later.as_chunks::<32>();
    let bulk = vectorized!(simd => {
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (later, earlier) in blocks.iter().zip(values.as_chunks::<32>().0) {
            for (sum, (later, earlier)) in sums.iter_mut().zip(later.as_chunks().0.iter().zip(earlier.as_chunks().0)) {
                let change = f64x8::load_array_ref(simd, earlier).mul_sub(share, f64x8::load_array_ref(simd, later));
                *sum = change.mul_add(change, *sum);
            }
        }
        (sums[0] + sums[1] + sums[2] + sums[3]).reduce_sum()
    });
    let earlier = &values[later.len() - rest.len()..];
    rest.iter()
        .zip(earlier)
        .fold(bulk, |sum, (later, earlier)| sum + (later - share * earlier).powi(2))
}

/// For each of some turns, the power of the `sums` when each is turned by it from the last.
fn powers_of(sums: &[Complex<f64>; PARTS], [cosines, sines]: &[Trials; 2]) -> Trials {
    // Each waits for its last product, so several go side by side.
    const SIDE_BY_SIDE: usize = 4;
    let mut powers: Trials = [0.0; _];
    vectorized!(simd => for (group, powers) in powers.as_chunks_mut().0.chunks_mut(SIDE_BY_SIDE).enumerate() {
        let mut totals = [[f64x8::splat(simd, 0.0); 2]; SIDE_BY_SIDE];
        for sum in sums.iter().rev() {
            for (index, [re, im]) in totals.iter_mut().enumerate() {
                let part = group * SIDE_BY_SIDE + index;
                let cosine = f64x8::load_array_ref(simd, &cosines.as_chunks().0[part]);
                let sine = f64x8::load_array_ref(simd, &sines.as_chunks().0[part]);
                (*re, *im) = (re.mul_sub(cosine, im.mul_sub(sine, sum.re)), re.mul_add(sine, im.mul_add(cosine, sum.im)));
            }
        }
        for (powers, [re, im]) in powers.iter_mut().zip(totals) {
            (re * re + im * im).store_array(powers);
        }
    });
    powers
}
