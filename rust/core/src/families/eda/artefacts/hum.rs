//! Takes mains hum out of one block at a time, by least squares, which leaves spikes and jumps sharp.

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;

use super::{LANES, largest_difference};

const MAINS_HZ: [f64; 2] = [50.0, 60.0];
/// The rates at which both stay above 30 Hz, however they alias, and the tables stay small.
const HUM_RATES: RangeInclusive<f64> = 90.0..=1e5;
/// Hum is sought in a block that is as steep as hum of this amplitude in µS.
const LEAST_AMPLITUDE: f64 = 0.07;
/// From this amplitude on, it spoils a window.
const SPOILING_AMPLITUDE: f64 = 0.1;
/// It must explain this share of the block's variance about a parabola.
const LEAST_SHARE: f64 = 0.75;
/// A harmonic that aliases to less than this cannot be told from EDA within a block.
const SLOWEST_HZ: f64 = 15.0;
/// The parabola's terms, and the most of the hum.
const SMOOTH: usize = 3;
const WAVES: usize = 8;

/// The difference of neighbouring samples above which a block can hold hum.
pub(super) fn least_difference(fs: f64) -> f64 {
    let [a, b] = MAINS_HZ.map(|hz| 2.0 * LEAST_AMPLITUDE * (PI * hz / fs).sin().abs());
    if HUM_RATES.contains(&fs) { a.min(b) } else { f64::INFINITY }
}

/// Whether a whole block can hold hum. That is steep in every cycle, and its first tenth has one.
#[inline]
pub(super) fn is_steep(block: &[f64], least_difference: f64) -> bool {
    let probe = (block.len() / 10).max(LANES + 1).min(block.len());
    largest_difference(block[0], &block[..probe]) > least_difference
}

/// One of an orthonormal set of directions, and the part of it that is hum.
struct Term {
    direction: Vec<f64>,
    hum: Vec<f64>,
}

/// The fits for 50 and 60 Hz, at one rate.
pub(super) struct Hum {
    least_difference: f64,
    fits: [Vec<Term>; 2],
}

impl Hum {
    /// For blocks of this length. No hum is sought if the [`least_difference`] is infinite.
    pub(super) fn new(fs: f64, block: usize, least_difference: f64) -> Self {
        let is_sought = least_difference.is_finite();
        let fit = |hz| if is_sought { terms(block, hz, fs) } else { Vec::new() };
        Self { least_difference, fits: MAINS_HZ.map(fit) }
    }

    /// The terms of a whole block's hum and their sizes, if it has any.
    fn fit(&self, block: &[f64]) -> Option<(&[Term], [f64; WAVES])> {
        if !is_steep(block, self.least_difference) {
            return None;
        }
        let size = |term: &Term| dot(block, block[0], &term.direction, 0.0);
        let smooth: f64 = self.fits[0][..SMOOTH].iter().map(|term| size(term).powi(2)).sum();
        let mut best = None;
        let mut most = LEAST_SHARE * (dot(block, block[0], block, block[0]) - smooth);
        for terms in self.fits.iter().map(|terms| &terms[SMOOTH..]) {
            let sizes: [f64; WAVES] = std::array::from_fn(|i| terms.get(i).map_or(0.0, size));
            let explained: f64 = sizes.iter().map(|size| size * size).sum();
            // A steep line leaves only rounding to explain.
            if explained > most && explained > 1e-9 * smooth {
                (best, most) = (Some((terms, sizes)), explained);
            }
        }
        best
    }

    /// Whether a whole block has hum.
    pub(super) fn is_in(&self, block: &[f64]) -> bool {
        self.fit(block).is_some()
    }

    /// Whether it has so much that features of its samples would measure the hum.
    pub(super) fn spoils(&self, block: &[f64]) -> bool {
        let least = 0.5 * SPOILING_AMPLITUDE.powi(2) * block.len() as f64;
        self.fit(block).is_some_and(|(_, sizes)| dot(&sizes, 0.0, &sizes, 0.0) > least)
    }

    /// If a whole `block` has hum, subtracts it from `out`, which holds its last samples.
    pub(super) fn subtract(&self, block: &[f64], out: &mut [f64]) -> bool {
        let Some((terms, sizes)) = self.fit(block) else { return false };
        let skipped = block.len() - out.len();
        for (term, size) in terms.iter().zip(sizes) {
            add_scaled(out, -size, &term.hum[skipped..]);
        }
        true
    }
}

/// A parabola; the tone, with a linear change that allows for a frequency that is a little off;
/// and two harmonics.
fn terms(n: usize, hz: f64, fs: f64) -> Vec<Term> {
    let smooth = (0..SMOOTH as i32).map(|power| (0.0, 0.0, power));
    let waves = [(hz, 0), (hz, 1), (2.0 * hz, 0), (3.0 * hz, 0)]
        .into_iter()
        .filter(|(hz, _)| (hz - fs * (hz / fs).round()).abs() >= SLOWEST_HZ)
        .flat_map(|(hz, power)| [(hz, 0.0, power), (hz, 0.5 * PI, power)]);
    let mut terms: Vec<Term> = Vec::new();
    for (hz, phase, power) in smooth.chain(waves) {
        let at = |i: usize| {
            let place = (2 * i + 1) as f64 / n as f64 - 1.0;
            place.powi(power) * (TAU * hz / fs * i as f64 - phase).cos()
        };
        let mut direction: Vec<f64> = (0..n).map(at).collect();
        let mut hum = if hz > 0.0 { direction.clone() } else { vec![0.0; n] };
        for earlier in &terms {
            let shared = dot(&direction, 0.0, &earlier.direction, 0.0);
            add_scaled(&mut direction, -shared, &earlier.direction);
            add_scaled(&mut hum, -shared, &earlier.hum);
        }
        // Aliasing can make one wave of two.
        let square = dot(&direction, 0.0, &direction, 0.0);
        if square > 1e-6 * n as f64 {
            direction.iter_mut().chain(&mut hum).for_each(|value| *value /= square.sqrt());
            terms.push(Term { direction, hum });
        }
    }
    terms
}

/// The sum of the products of two series' distances from their origins.
fn dot(a: &[f64], a_origin: f64, b: &[f64], b_origin: f64) -> f64 {
    let product = |a: f64, b: f64| (a - a_origin) * (b - b_origin);
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + product(a[i], b[i]));
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| product(a, b))).sum()
}

fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += factor * value);
}
