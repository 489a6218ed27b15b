//! Tells a heartbeat from noise, by how alike its beats are.

use std::ops::Range;

use crate::Result;
use crate::engine::reduce::{Extent, detrend, dot, extent};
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

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    shapes: Scratch,
    odd: Scratch,
    correlations: Scratch,
}

/// The stretches of a signal around its beats.
pub(super) struct Shapes<'a> {
    pub signal: Window<'a>,
    pub fs: f64,
    /// The seconds on each side of a beat.
    pub reach: f64,
    pub is_ecg: bool,
}

impl Shapes<'_> {
    /// The correlation of each beat with the sum of the others. Leaving a beat out of its own
    /// template keeps two or three bumps of noise from resembling it.
    ///
    /// All are NaN if an ECG's beats are steps, as those of a drifting converter are.
    pub(super) fn correlations<'a>(
        &self,
        centres: impl ExactSizeIterator<Item = usize> + Clone,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<&'a [f64]> {
        let step = ((self.fs / RATE) as usize).max(1);
        let reach = ((self.reach * self.fs) as usize / step).max(2);
        let len = 2 * reach + 1;
        let [shape, template, raw] = split(memory.shapes.take(3 * len, watch)?);
        let out = memory.correlations.take(centres.len(), watch)?;
        template.fill(0.0);
        raw.fill(0.0);
        for centre in centres.clone() {
            self.read(centre, step, shape, watch)?;
            add(raw, shape);
            normalise(shape);
            add(template, shape);
        }
        let near = |seconds: f64| ((seconds * self.fs) as usize / step).min(reach);
        let mut complexes = COMPLEX_REACHES.map(near).into_iter().map(|n| &raw[reach - n..=reach + n]);
        if self.is_ecg && complexes.all(is_step) {
            out.fill(f64::NAN);
            return Ok(out);
        }

        let (odd, mut owners) = (memory.odd.take(REMEMBERED * len, watch)?, [0; REMEMBERED]);
        let place = |count: usize| -> Range<usize> { count * len..(count + 1) * len };
        let (whole, mut odd_count) = (product(template, template), 0);
        for (index, centre) in centres.enumerate() {
            self.read(centre, step, shape, watch)?;
            normalise(shape);
            let (shared, own) = (product(shape, template), product(shape, shape));
            out[index] = (shared - own) / (whole - 2.0 * shared + own).max(1e-12).sqrt();
            if self.is_ecg && out[index] < ODD {
                for (slot, &owner) in owners.iter().enumerate().take(odd_count) {
                    let twin = product(shape, &odd[place(slot)]);
                    if twin >= TWIN {
                        (out[index], out[owner]) = (out[index].max(twin), out[owner].max(twin));
                    }
                }
                odd[place(odd_count % REMEMBERED)].copy_from_slice(shape);
                owners[odd_count % REMEMBERED] = index;
                odd_count += 1;
            }
        }
        Ok(out)
    }

    fn read(&self, centre: usize, step: usize, shape: &mut [f64], watch: &Watch) -> Result<()> {
        let (x, reach) = (self.signal.samples, shape.len() / 2);
        // Each value shares one step with the one before it.
        let mean_from = |index: usize| {
            let first = (centre + index * step).saturating_sub((reach + 1) * step).min(x.len() - 1);
            self.signal.mean_deviation(&x[first..x.len().min(first + step)])
        };
        let mut before = mean_from(0);
        for (index, out) in shape.iter_mut().enumerate() {
            let after = mean_from(index + 1);
            (*out, before) = (before + after, after);
        }
        watch.tick(step * shape.len())
    }
}

fn is_step(complex: &[f64]) -> bool {
    let Extent { min, max, .. } = extent(complex);
    (complex[complex.len() - 1] - complex[0]).abs() > MOST_STEP * (max - min)
}

fn normalise(shape: &mut [f64]) {
    detrend(shape);
    let factor = product(shape, shape).sqrt().max(f64::MIN_POSITIVE).recip();
    shape.iter_mut().for_each(|value| *value *= factor);
}

fn add(sums: &mut [f64], shape: &[f64]) {
    sums.iter_mut().zip(shape).for_each(|(sum, x)| *sum += x);
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    vectorized!(simd => dot(simd, a, b))
}
