//! Fits lines of mains hum to the samples and subtracts them. Unlike a notch, that does not ring.

use std::array::from_fn;
use std::f64::consts::TAU;

use realfft::num_complex::Complex;

use super::lines::{Line, MOST_LINES};
use crate::Result;
use crate::engine::reduce::dot;
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, split};
use crate::engine::search::first_largest;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Blocks start at most these seconds apart, and are twice as long.
const HOP_SECONDS: f64 = 1.0;
/// A line's amplitude and phase follow a polynomial, of the first degree and so many more a second.
const DEGREES_PER_SECOND: f64 = 6.0;
/// So many degrees are tried beyond the last that was needed.
const LOOK_AHEAD: usize = 3;
/// The baseline is a polynomial of at most so many terms.
const BASELINE_TERMS: usize = 8;
const MOST_SWEEPS: usize = 12;

/// A line's frequency is sought in the sums of so many parts of a block, in so many steps each way.
const PARTS: usize = 32;
const STEPS: usize = 30;
const TRIED: usize = 2 * STEPS + 2;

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
    carriers: Scratch,
    rows: Scratch,
    degrees: Scratch<usize>,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        let block = room.samples.min((2.0 * HOP_SECONDS * room.fs) as usize + 2);
        self.shapes.reserve(terms_for(block, room.fs) * block);
        self.carriers.reserve(2 * block * MOST_LINES);
        self.rows.reserve(4 * block);
        self.degrees.reserve(MOST_LINES);
    }
}

/// Subtracts from `out` the hum of these `lines` that the equally long `samples` have.
pub(super) fn subtract(
    samples: &[f64],
    fs: f64,
    lines: &[Line],
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let n = samples.len();
    let hops = ((n as f64 / fs / HOP_SECONDS).ceil() as usize).max(2);
    for hop in 0..hops - 1 {
        let [start, middle, end] = [hop, hop + 1, hop + 2].map(|edge| edge * n / hops);
        let hum = fit(&samples[start..end], fs, lines, memory, watch)?;
        // Each block fades into the next.
        let (rising, falling) = hum.split_at(middle - start);
        let rise = if start == 0 { [1.0, 1.0] } else { [0.0, 1.0] };
        let fall = if end == n { [1.0, 1.0] } else { [1.0, 0.0] };
        subtract_faded(&mut out[start..middle], rising, rise);
        subtract_faded(&mut out[middle..end], falling, fall);
    }
    Ok(())
}

fn subtract_faded(out: &mut [f64], hum: &[f64], [from, to]: [f64; 2]) {
    let step = (to - from) / hum.len() as f64;
    for (i, (out, hum)) in out.iter_mut().zip(hum).enumerate() {
        *out -= (from + step * i as f64) * hum;
    }
}

/// The terms of a line's polynomial in a block of `n` samples.
fn terms_for(n: usize, fs: f64) -> usize {
    2 + (DEGREES_PER_SECOND * n as f64 / fs) as usize
}

/// The hum of one block. Its terms are nearly orthogonal, so they are fitted in turn, a few times.
fn fit<'a>(
    samples: &[f64],
    fs: f64,
    lines: &[Line],
    memory: &'a mut Memory,
    watch: &Watch,
) -> Result<&'a [f64]> {
    let n = samples.len();
    let terms = terms_for(n, fs);
    let shapes = memory.shapes.take(terms * n, watch)?;
    write_legendre(shapes, n);
    let carriers = memory.carriers.take(2 * n * lines.len(), watch)?;
    let degrees = memory.degrees.take(lines.len(), watch)?;
    let [rest, hum, cosine, sine] = split(memory.rows.take(4 * n, watch)?);
    rest.copy_from_slice(samples);
    hum.fill(0.0);
    degrees.fill(0);
    let mut block = Block { fs, rest, hum, term: [cosine, sine] };

    block.level(shapes);
    for (line, carrier) in lines.iter().zip(carriers.chunks_exact_mut(2 * n)) {
        block.tune(line, carrier);
        block.take(carrier, &shapes[..n], 0.0);
        watch.tick(n)?;
    }
    for _ in 0..MOST_SWEEPS {
        let before = product(block.rest, block.rest);
        block.level(shapes);
        let needed = block.needed_energy();
        for (carrier, highest) in carriers.chunks_exact(2 * n).zip(&mut *degrees) {
            for (degree, shape) in shapes.chunks_exact(n).enumerate() {
                if degree <= *highest {
                    block.take(carrier, shape, 0.0);
                } else if degree <= *highest + LOOK_AHEAD && block.take(carrier, shape, needed) {
                    *highest = degree;
                }
                watch.tick(n)?;
            }
        }
        if before - product(block.rest, block.rest) <= needed {
            break;
        }
    }
    Ok(block.hum)
}

/// A block's samples, as they are shared out.
struct Block<'a> {
    fs: f64,
    /// What is neither hum nor baseline so far.
    rest: &'a mut [f64],
    hum: &'a mut [f64],
    /// Room for a term's cosine and sine.
    term: [&'a mut [f64]; 2],
}

impl Block<'_> {
    /// Takes the baseline out of the rest.
    fn level(&mut self, shapes: &[f64]) {
        for shape in shapes.chunks_exact(self.rest.len()).take(BASELINE_TERMS) {
            let size = product(shape, self.rest) / product(shape, shape);
            vectorized!(_ => for (rest, shape) in self.rest.iter_mut().zip(shape) {
                *rest -= size * shape;
            });
        }
    }

    /// The energy that a term must take to be more than muscle.
    fn needed_energy(&mut self) -> f64 {
        let n = self.rest.len();
        let lag = ((LAG_SECONDS * self.fs).round_ties_even() as usize).clamp(1, n - 1);
        let differences = &mut self.term[0][lag..];
        for (out, (earlier, later)) in
            differences.iter_mut().zip(self.rest.iter().zip(&self.rest[lag..]))
        {
            *out = later - earlier;
        }
        let bins = MUSCLE_HZ.min(MUSCLE_SHARE_OF_RATE * self.fs) * n as f64 / self.fs;
        (NEEDED_BINS / bins).min(NEEDED_SHARE) * product(differences, differences) / 2.0
    }

    /// Writes the line's carrier: at the window's frequency, unless the block's is clearly another.
    fn tune(&mut self, line: &Line, carrier: &mut [f64]) {
        let (n, tolerance) = (self.rest.len(), line.tolerance());
        let frequency = line.frequency.clamp(line.centre - tolerance, line.centre + tolerance);
        write_carrier(carrier, frequency / self.fs);
        let part = n.div_ceil(PARTS);
        let sums: [Complex<f64>; PARTS] = from_fn(|i| {
            let [start, end] = [i, i + 1].map(|edge| n.min(edge * part));
            let rest = &self.rest[start..end];
            Complex::new(
                product(rest, &carrier[start..end]),
                -product(rest, &carrier[n..][start..end]),
            )
        });
        // The last is the window's frequency.
        let others: [f64; TRIED] = from_fn(|i| {
            let share = (i as f64 - STEPS as f64) / STEPS as f64;
            if i + 1 < TRIED { line.centre + tolerance * share } else { frequency }
        });
        let turns =
            others.map(|other| Complex::cis(TAU * (frequency - other) * part as f64 / self.fs));
        let energies = powers_of(&sums, &turns).map(|power| 2.0 * power / n as f64);
        let best = first_largest(&energies[..TRIED - 1]);
        if energies[best] - energies[TRIED - 1] > self.needed_energy() {
            write_carrier(carrier, others[best] / self.fs);
        }
    }

    /// Moves the best fit of `carrier` times `shape` from the rest to the hum, if it has this energy.
    fn take(&mut self, carrier: &[f64], shape: &[f64], least_energy: f64) -> bool {
        for (term, wave) in self.term.iter_mut().zip(carrier.chunks_exact(shape.len())) {
            vectorized!(_ => for (out, (wave, shape)) in term.iter_mut().zip(wave.iter().zip(shape)) {
                *out = wave * shape;
            });
        }
        let [cosine, sine] = &self.term;
        let (cosines, sines, mixed) =
            (product(cosine, cosine), product(sine, sine), product(cosine, sine));
        // At half the rate, the sine vanishes.
        let ridge = 1e-9 * (cosines + sines);
        let (cosines, sines) = (cosines + ridge, sines + ridge);
        let (with_cosine, with_sine) = (product(cosine, self.rest), product(sine, self.rest));
        let determinant = cosines * sines - mixed * mixed;
        let cosine_size = (sines * with_cosine - mixed * with_sine) / determinant;
        let sine_size = (cosines * with_sine - mixed * with_cosine) / determinant;
        let is_taken = cosine_size * with_cosine + sine_size * with_sine >= least_energy;
        if is_taken {
            let outputs = self.rest.iter_mut().zip(&mut *self.hum);
            vectorized!(_ => for ((rest, hum), (cosine, sine)) in outputs.zip(cosine.iter().zip(&**sine)) {
                let fitted = cosine_size * cosine + sine_size * sine;
                (*rest, *hum) = (*rest - fitted, *hum + fitted);
            });
        }
        is_taken
    }
}

/// For each of the `turns`, the power of the `sums` when each is turned by it from the last.
fn powers_of(sums: &[Complex<f64>; PARTS], turns: &[Complex<f64>; TRIED]) -> [f64; TRIED] {
    let (cosines, sines) = (turns.map(|turn| turn.re), turns.map(|turn| turn.im));
    let (mut real, mut imaginary) = ([0.0; TRIED], [0.0; TRIED]);
    // Each waits for its last product, so all go side by side.
    vectorized!(_ => for sum in sums.iter().rev() {
        for i in 0..TRIED {
            let turned = Complex::new(real[i], imaginary[i]) * Complex::new(cosines[i], sines[i]) + sum;
            (real[i], imaginary[i]) = (turned.re, turned.im);
        }
    });
    from_fn(|i| real[i] * real[i] + imaginary[i] * imaginary[i])
}

/// Fills `shapes` with two or more Legendre polynomials of `n` points each.
fn write_legendre(shapes: &mut [f64], n: usize) {
    for i in 0..n {
        (shapes[i], shapes[n + i]) = (1.0, (2 * i + 1) as f64 / n as f64 - 1.0);
    }
    for degree in 2..shapes.len() / n {
        let (lower, higher) = shapes.split_at_mut(degree * n);
        let [ramp, last, before] = [1, degree - 1, degree - 2].map(|row| &lower[row * n..][..n]);
        let share = (degree - 1) as f64 / degree as f64;
        vectorized!(_ => for (i, out) in higher[..n].iter_mut().enumerate() {
            *out = (1.0 + share) * ramp[i] * last[i] - share * before[i];
        });
    }
}

/// Writes a cosine and then a sine of so many cycles a sample. Each doubles by turning what it has.
fn write_carrier(carrier: &mut [f64], cycles: f64) {
    let [cosine, sine] = split(carrier);
    (cosine[0], sine[0]) = (1.0, 0.0);
    let mut done = 1;
    while done < cosine.len() {
        let turn = Complex::cis(TAU * cycles * done as f64);
        let (known_cosines, cosines) = cosine.split_at_mut(done);
        let (known_sines, sines) = sine.split_at_mut(done);
        let known = known_cosines.iter().zip(&*known_sines);
        vectorized!(_ => for ((cosine, sine), (&re, &im)) in cosines.iter_mut().zip(sines).zip(known) {
            let turned = Complex::new(re, im) * turn;
            (*cosine, *sine) = (turned.re, turned.im);
        });
        done *= 2;
    }
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, a, b))
}
