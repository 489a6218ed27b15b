//! Tells a heartbeat from noise, by how alike its beats are.

use crate::Result;
use crate::engine::reduce::{Extent, dot, extent};
use crate::engine::room::Room;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Beats are compared at about this rate, as means over two steps, which also damps mains hum.
const RATE: f64 = 100.0;

/// A complex is back after one of these times in seconds, to within this share of its height. By the
/// second, an early T wave can have started.
const COMPLEX_REACHES: [f64; 2] = [0.06, 0.15];
const MOST_STEP: f64 = 0.7;

/// A beat that is less like the rest than this may be ectopic. Then one of so many others like it
/// correlates with it this well, as noise does not.
const ODD: f64 = 0.8;
const REMEMBERED: usize = 8;
const TWIN: f64 = 0.9;

/// Beats that hardly stand out must bend as a sine of this many times their rate does, and no more
/// than this share of them may be odd.
const LEAST_HARMONIC: f64 = 2.0;
const MOST_ODD: f64 = 0.02;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    shapes: Scratch,
    sums: Scratch,
    correlations: Scratch,
}

impl Memory {
    pub(super) fn reserve(&mut self, room: Room) {
        // A stretch reaches at most a second to each side, at under twice the rate.
        let longest = 4 * RATE as usize + 1;
        self.sums.reserve(3 * longest);
        // The stretches are shorter where beats are many, so only a few hold each sample.
        self.shapes.reserve((4.0 * 2.0 * RATE * room.seconds()) as usize + longest);
        self.correlations.reserve(room.events());
    }
}

/// How alike the stretches of a signal around its beats are.
pub(super) struct Shapes<'a> {
    pub signal: Window<'a>,
    pub fs: f64,
    /// The seconds on each side of a beat.
    pub reach: f64,
    pub is_ecg: bool,
    /// The usual seconds between an ECG's beats, if they hardly stand out.
    pub faint_interval: Option<f64>,
}

impl Shapes<'_> {
    /// The correlation of each beat with the sum of the others. Leaving a beat out of its own
    /// template keeps two or three bumps of noise from resembling it.
    ///
    /// All are NaN if an ECG's beats are steps, as those of a drifting converter are, or if
    /// they are faint and either smooth or unlike.
    pub(super) fn correlations<'a>(
        &self,
        centres: impl ExactSizeIterator<Item = usize>,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let stretches = Stretches::new(self.signal, self.fs, self.reach);
        let Stretches { step, reach, .. } = stretches;
        let len = stretches.len();
        let [template, raw, ramp] = split(memory.sums.take(3 * len, watch)?);
        let shapes = memory.shapes.take(centres.len() * len, watch)?;
        let out = memory.correlations.take(centres.len(), watch)?;
        template.fill(0.0);
        raw.fill(0.0);
        let ramp_size = (len as f64 * ((len * len) as f64 - 1.0) / 12.0).sqrt();
        ramp.iter_mut()
            .zip(0..)
            .for_each(|(out, i)| *out = (f64::from(i) - reach as f64) / ramp_size);
        for (centre, shape) in centres.zip(shapes.chunks_exact_mut(len)) {
            stretches.read(centre, shape, watch)?;
            add(raw, shape);
            normalise(shape, ramp);
            add(template, shape);
        }
        let near = |seconds: f64| ((seconds * self.fs) as usize / step).min(reach);
        let mut complexes =
            COMPLEX_REACHES.map(near).into_iter().map(|n| &raw[reach - n..=reach + n]);
        if self.is_ecg && complexes.all(is_step) {
            out.fill(f64::NAN);
            return Ok(out);
        }

        let whole = product(template, template);
        let mut odd = [0; REMEMBERED];
        let mut odd_count = 0;
        for (index, shape) in shapes.chunks_exact(len).enumerate() {
            let (shared, energy) = (product(shape, template), product(shape, shape));
            out[index] = (shared - energy) / (whole - 2.0 * shared + energy).max(1e-12).sqrt();
            if self.is_ecg && self.faint_interval.is_none() && out[index] < ODD {
                for &other in odd.iter().take(odd_count) {
                    let twin = product(shape, &shapes[other * len..][..len]);
                    if twin >= TWIN {
                        (out[index], out[other]) = (out[index].max(twin), out[other].max(twin));
                    }
                }
                odd[odd_count % REMEMBERED] = index;
                odd_count += 1;
            }
            watch.tick(len)?;
        }
        if let Some(interval) = self.faint_interval {
            let harmonic = cycles_per_step(template) * interval * self.fs / step as f64;
            let odd = out.iter().filter(|&&correlation| correlation < ODD).count();
            if harmonic < LEAST_HARMONIC || odd as f64 > MOST_ODD * out.len() as f64 {
                out.fill(f64::NAN);
            }
        }
        Ok(out)
    }
}

/// Reads a signal around its beats, at about [`RATE`].
pub(super) struct Stretches<'a> {
    signal: Window<'a>,
    /// The samples from one value to the next, and the values on each side of a beat.
    step: usize,
    reach: usize,
}

impl<'a> Stretches<'a> {
    /// They have so many `seconds` on each side.
    pub(super) fn new(signal: Window<'a>, fs: f64, seconds: f64) -> Self {
        let (step, reach) = Self::step_and_reach(fs, seconds);
        Self { signal, step, reach }
    }

    fn step_and_reach(fs: f64, seconds: f64) -> (usize, usize) {
        let step = ((fs / RATE) as usize).max(1);
        (step, ((seconds * fs) as usize / step).max(2))
    }

    /// The length that they will have.
    pub(super) fn len_at(fs: f64, seconds: f64) -> usize {
        let (_, reach) = Self::step_and_reach(fs, seconds);
        2 * reach + 1
    }

    pub(super) fn len(&self) -> usize {
        2 * self.reach + 1
    }

    /// Beyond its ends the signal stays level.
    pub(super) fn read(&self, centre: usize, shape: &mut [f64], watch: &Watch) -> Result<()> {
        let step = self.step;
        let x = self.signal.samples;
        let deviation = self.signal.deviation();
        let first = centre as isize - ((shape.len() / 2 + 1) * step) as isize;
        let inside =
            usize::try_from(first).ok().and_then(|i| x.get(i..i + (shape.len() + 1) * step));
        match inside {
            // That of the usual 200 to 300 Hz. A fixed step lets the loop run in vectors.
            Some(x) if step == 2 => vectorized!(_ => add_fours(shape, x.as_chunks().0, deviation)),
            Some(x) => add_pairs(
                shape,
                x.chunks_exact(step).map(|samples| samples.iter().copied().map(deviation).sum()),
            ),
            None => add_pairs(
                shape,
                (first..).step_by(step).map(|start| {
                    let level = |i: isize| deviation(x[(i.max(0) as usize).min(x.len() - 1)]);
                    (start..start + step as isize).map(level).sum()
                }),
            ),
        }
        watch.tick(step * shape.len())
    }
}

/// The frequency of a sine that bends as much for its slope.
fn cycles_per_step(shape: &[f64]) -> f64 {
    let slopes: f64 = shape.windows(2).map(|y| (y[1] - y[0]).powi(2)).sum();
    let bends: f64 = shape.windows(3).map(|y| (y[2] - 2.0 * y[1] + y[0]).powi(2)).sum();
    (bends / slopes).sqrt() / std::f64::consts::TAU
}

fn is_step(complex: &[f64]) -> bool {
    let Extent { min, max, .. } = extent(complex);
    (complex[complex.len() - 1] - complex[0]).abs() > MOST_STEP * (max - min)
}

/// As `add_pairs` does, for values that are sums of two samples.
#[inline(always)]
fn add_fours(out: &mut [f64], pairs: &[[f64; 2]], deviation: impl Fn(f64) -> f64) {
    for (out, (before, after)) in out.iter_mut().zip(pairs.iter().zip(&pairs[1..])) {
        *out = (deviation(before[0]) + deviation(before[1]))
            + (deviation(after[0]) + deviation(after[1]));
    }
}

fn add_pairs(out: &mut [f64], mut values: impl Iterator<Item = f64>) {
    let mut before = values.next().unwrap_or_default();
    out.iter_mut().zip(values).for_each(|(out, after)| (*out, before) = (before + after, after));
}

/// Takes the line out, with the help of a `ramp` of size 1, and brings the rest to that size.
fn normalise(shape: &mut [f64], ramp: &[f64]) {
    let mean = extent(shape).sum / shape.len() as f64;
    let slope = product(shape, ramp);
    vectorized!(simd => {
        shape.iter_mut().zip(ramp).for_each(|(value, away)| *value -= mean + slope * away);
        let factor = dot(simd, shape, shape).sqrt().max(f64::MIN_POSITIVE).recip();
        shape.iter_mut().for_each(|value| *value *= factor);
    });
}

fn add(sums: &mut [f64], shape: &[f64]) {
    sums.iter_mut().zip(shape).for_each(|(sum, x)| *sum += x);
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, a, b))
}
