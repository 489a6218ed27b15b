//! All the lagged products of a real series, by an FFT made for that one job.
//!
//! The series, padded to 2m values, is read as a polynomial modulo xᵐ − i: its second half becomes
//! the imaginary part. Each stage splits every block, a remainder modulo some xᵏ − w, into the
//! remainders modulo that polynomial's factors, until single values of the spectrum are left. These
//! are squared, and the stages are run backwards. As no step needs the spectrum in order, this
//! spares a general FFT's reordering and its extra pass for real input.

use std::f64::consts::TAU;
use std::iter::repeat_n;

use fearless_simd::{Simd, f64x4, prelude::*};
use realfft::num_complex::Complex64;

use super::split_complex::{Complex, Floats, Values};
use crate::Result;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// The radices that a transform may start with. All later ones are 4.
const OPENINGS: [&[usize]; 6] = [&[], &[2], &[3], &[3, 2], &[3, 3], &[3, 3, 2]];
/// The blocks that the last stage but one splits.
const SHORTEST: usize = 16;
/// The last stage takes up to this many blocks of four values at a time.
const GROUP: usize = 8;
/// A block of this many values stays in the first-level cache through all its stages.
const CACHED: usize = 1024;

/// Plans, and working memory.
#[derive(Default)]
pub struct Correlator {
    /// The stages of each opening. A shorter transform uses the first of them.
    stages: [Vec<Stage>; OPENINGS.len()],
    values: Scratch,
}

impl Correlator {
    /// Plans ahead for so many `values` and `lags`, if there is memory for that.
    pub fn reserve(&mut self, values: usize, lags: usize) {
        let (opening, len) = shortest_transform((values + lags).div_ceil(2));
        plan(&mut self.stages[opening], OPENINGS[opening], len, &Watch::default()).ok();
        self.values.reserve(2 * len);
    }

    /// Sets `out[i]` to the sum of `values[t] * values[t + first_lag + i]`, for lags below the
    /// number of values.
    pub fn lagged_products(
        &mut self,
        values: &[f64],
        first_lag: usize,
        out: &mut [f64],
        watch: &Watch,
    ) -> Result<()> {
        // Enough zeros that no wanted lag wraps round.
        let (opening, len) = shortest_transform((values.len() + first_lag + out.len()).div_ceil(2));
        let stages = plan(&mut self.stages[opening], OPENINGS[opening], len, watch)?;
        let padded = self.values.take(2 * len, watch)?;
        padded[..values.len()].copy_from_slice(values);
        padded[values.len()..].fill(0.0);
        let (re, im) = padded.split_at_mut(len);
        correlate(stages, 0, len, Complex { re, im }, watch)?;
        let scale = (len as f64).recip();
        vectorized!(_ => for (out, product) in out.iter_mut().zip(&re[first_lag..]) {
            *out = product * scale;
        });
        Ok(())
    }
}

/// The opening and the length of the shortest transform of at least `least` complex values.
fn shortest_transform(least: usize) -> (usize, usize) {
    let lengths = OPENINGS.iter().map(|radices| {
        let mut len = SHORTEST * radices.iter().product::<usize>();
        while len < least || !len.is_multiple_of(4 * GROUP) {
            len *= 4;
        }
        len
    });
    lengths.enumerate().min_by_key(|&(_, len)| len).expect("there are openings")
}

/// Adds to `stages` until they split `len` values into single ones, and gives those that do.
fn plan<'a>(
    stages: &'a mut Vec<Stage>,
    opening: &[usize],
    len: usize,
    watch: &Watch,
) -> Result<&'a [Stage]> {
    let (mut count, mut blocks) = (0, 1);
    while blocks < len {
        if count == stages.len() {
            stages.push(Stage::after(stages, *opening.get(count).unwrap_or(&4), watch)?);
        }
        blocks *= stages[count].radix;
        count += 1;
    }
    Ok(&stages[..count])
}

/// For each block of a group, the powers 1 to 3 of the `radix`-th root of its w.
type Twiddles = [Complex<[f64; GROUP]>; 3];

/// Splits each block into `radix` parts.
struct Stage {
    radix: usize,
    twiddles: Vec<Twiddles>,
}

impl Stage {
    fn after(earlier: &[Self], radix: usize, watch: &Watch) -> Result<Self> {
        let blocks: usize = earlier.iter().map(|stage| stage.radix).product();
        let powers = |frequency: f64| {
            [1.0, 2.0, 3.0]
                .map(|power| Complex64::cis(TAU * power * frequency / (blocks * radix) as f64))
        };
        // The last digits of a block's number add their own angle, so few sines are needed.
        let run: usize = earlier.iter().rev().take(3).map(|stage| stage.radix).product();
        let within_run =
            Vec::from_iter((0..run).map(|block| powers(reversed(block, earlier) as f64)));

        let mut twiddles = Vec::new();
        try_extend(&mut twiddles, repeat_n(Twiddles::default(), blocks.div_ceil(GROUP)))?;
        for first in (0..blocks).step_by(run) {
            // The quarter is the angle of i.
            let of_first = powers(reversed(first, earlier) as f64 + 0.25);
            for (block, within) in (first..).zip(&within_run) {
                for (power, twiddle) in twiddles[block / GROUP].iter_mut().enumerate() {
                    let product = of_first[power] * within[power];
                    (twiddle.re[block % GROUP], twiddle.im[block % GROUP]) =
                        (product.re, product.im);
                }
            }
            watch.tick(run * radix)?;
        }
        Ok(Self { radix, twiddles })
    }

    /// The twiddles of one block, in every lane.
    #[inline(always)]
    fn of_block<S: Simd, V: Floats<S>>(&self, simd: S, block: usize) -> [Complex<V>; 3] {
        let [a, b, c] = &self.twiddles[block / GROUP];
        let at = block % GROUP;
        [a.splat(simd, at), b.splat(simd, at), c.splat(simd, at)]
    }

    /// Splits, or joins, each block of `len` in `values`. The first has the number `first`.
    fn run<const SPLIT: bool>(&self, first: usize, len: usize, values: Values) {
        vectorized!(simd => self.run_with::<_, SPLIT>(simd, first, len, values));
    }

    #[inline(always)]
    fn run_with<S: Simd, const SPLIT: bool>(
        &self,
        simd: S,
        first: usize,
        len: usize,
        values: Values,
    ) {
        match (self.radix, len) {
            (2, _) => self.butterflies::<S, S::f64s, 2, SPLIT>(simd, first, len, values),
            (3, _) => self.butterflies::<S, S::f64s, 3, SPLIT>(simd, first, len, values),
            (_, SHORTEST) => {
                self.butterflies::<S, f64x4<S>, 4, SPLIT>(simd, first, SHORTEST, values)
            }
            _ => self.butterflies::<S, S::f64s, 4, SPLIT>(simd, first, len, values),
        }
    }

    #[inline(always)]
    fn butterflies<S: Simd, V: Floats<S>, const RADIX: usize, const SPLIT: bool>(
        &self,
        simd: S,
        first: usize,
        len: usize,
        values: Values,
    ) {
        let part = len / RADIX;
        let lanes = V::LEN;
        for (block, mut values) in (first..).zip(values.blocks(len)) {
            let twiddles = self.of_block::<S, V>(simd, block);
            let mut parts: [Values; RADIX] =
                std::array::from_fn(|_| values.split_off(part).expect("the parts fit"));
            let mut at = 0;
            while at + lanes <= part {
                let mut x = [twiddles[0]; RADIX];
                for k in 0..RADIX {
                    x[k] = parts[k].load(simd, at);
                }
                x = if SPLIT { dft(twiddled(x, twiddles)) } else { twiddled(dft(x), twiddles) };
                for k in 0..RADIX {
                    parts[k].store(at, x[k]);
                }
                at += lanes;
            }
        }
    }
}

/// The lowest frequency in a block that these `stages` leave: its number with the digits reversed.
fn reversed(mut block: usize, stages: &[Stage]) -> usize {
    let mut frequency = 0;
    for Stage { radix, .. } in stages.iter().rev() {
        (block, frequency) = (block / radix, frequency * radix + block % radix);
    }
    frequency
}

/// Replaces each block of `len` in `values` with its lagged products, conjugated and times `len`.
fn correlate(
    stages: &[Stage],
    first: usize,
    len: usize,
    mut values: Values,
    watch: &Watch,
) -> Result<()> {
    let (stage, later) = (&stages[0], &stages[1..]);
    if later.is_empty() {
        vectorized!(simd => correlate_fours(simd, &stage.twiddles[first / GROUP..], values));
        return Ok(());
    }
    let total = values.re.len();
    let part = len / stage.radix;
    stage.run::<true>(first, len, values.reborrow());
    watch.tick(total)?;
    let together = if total <= CACHED { total } else { part };
    for (first, parts) in (first * stage.radix..).zip(values.reborrow().blocks(together)) {
        correlate(later, first, part, parts, watch)?;
    }
    stage.run::<false>(first, len, values);
    watch.tick(total)
}

/// The last stage, the squares and that stage backwards, with a block of four in each lane.
#[inline(always)]
fn correlate_fours<S: Simd>(simd: S, twiddles: &[Twiddles], values: Values) {
    let lanes = S::f64s::LEN;
    for ([a, b, c], values) in twiddles.iter().zip(values.blocks(4 * GROUP)) {
        for (index, mut values) in values.blocks(4 * lanes).enumerate() {
            let at = index * lanes;
            let twiddles = [a.load(simd, at), b.load(simd, at), c.load(simd, at)];
            let mut x = dft(twiddled(values.load_transposed(simd), twiddles));
            for x in &mut x {
                // Adding −0 changes nothing, so the compiler leaves those additions out.
                *x =
                    Complex { re: x.re.mul_add(x.re, x.im * x.im), im: S::f64s::splat(simd, -0.0) };
            }
            values.store_transposed::<S>(twiddled(dft(x), twiddles));
        }
    }
}

#[inline(always)]
fn twiddled<S: Simd, V: Floats<S>, const RADIX: usize>(
    mut x: [Complex<V>; RADIX],
    twiddles: [Complex<V>; 3],
) -> [Complex<V>; RADIX] {
    for k in 1..RADIX {
        x[k] = x[k].times(twiddles[k - 1]);
    }
    x
}

/// The Fourier transform of 2, 3 or 4 values, with a positive exponent.
#[inline(always)]
fn dft<S: Simd, V: Floats<S>, const RADIX: usize>(
    mut x: [Complex<V>; RADIX],
) -> [Complex<V>; RADIX] {
    match &mut x[..] {
        [a, b] => (*a, *b) = a.plus_minus(*b),
        [a, b, c] => {
            let (sum, difference) = b.plus_minus(*c);
            let middle = a.plus_minus(sum.scaled(0.5)).1;
            (*b, *c) = middle.plus_minus_i(difference.scaled(0.75f64.sqrt()));
            *a = a.plus_minus(sum).0;
        }
        [a, b, c, d] => {
            let (even, odd) = (a.plus_minus(*c), b.plus_minus(*d));
            ((*a, *c), (*b, *d)) = (even.0.plus_minus(odd.0), even.1.plus_minus_i(odd.1));
        }
        _ => unreachable!("no stage has another radix"),
    }
    x
}
