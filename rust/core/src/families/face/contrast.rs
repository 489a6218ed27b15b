//! Contrast enhancement by layered differences (Lee, Lee and Kim 2013).

use std::array::from_fn;
use std::ops::RangeInclusive;

use super::EPS;
use super::image::Image;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::nearest_small;
use crate::engine::watch::Watch;

pub(super) const LEVELS: usize = 256;
pub(super) const GREYS: RangeInclusive<f64> = 0.0..=255.0;
pub(super) const LEAST_SIDE: usize = 5;
const STEPS: usize = LEVELS - 1;
const ALPHA: f64 = 2.5;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory(Scratch<u32>);

/// Writes each pixel's new grey level.
pub(super) fn enhance(
    image: Image,
    out: &mut [u8],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let mut levels = [0.0; LEVELS];
    table(image, &mut levels, memory, watch)?;
    let levels = levels.map(|level| (level + 0.5) as u8);
    for (out, &grey) in out.iter_mut().zip(image.pixels) {
        *out = levels[nearest_small(grey) as usize];
    }
    Ok(())
}

/// Writes what each grey level becomes, before rounding.
pub(super) fn table(
    image: Image,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    // Neighbouring pixels by their difference, which is their layer, and their lower value.
    let pairs = memory.0.take(LEVELS * LEVELS, watch)?;
    pairs.fill(0);
    let mut count = |(&a, &b): (&f64, &f64)| {
        let [a, b] = [a, b].map(|value| nearest_small(value) as usize);
        pairs[a.abs_diff(b) * LEVELS + a.min(b)] += 1;
    };
    image
        .pixels
        .chunks_exact(image.width)
        .for_each(|row| row.iter().zip(&row[1..]).for_each(&mut count));
    image.pixels.iter().zip(&image.pixels[image.width..]).for_each(&mut count);

    let mut steps = [0.0; STEPS];
    for (layer, counts) in pairs.chunks_exact(LEVELS).enumerate().skip(1) {
        let mut below = [0.0; LEVELS + 1];
        for (k, &count) in counts.iter().enumerate() {
            below[k + 1] = below[k] + if count > 0 { f64::from(count).ln_1p() } else { 0.0 };
        }
        let spanning = |j: usize| (j + 1).saturating_sub(layer)..j.min(STEPS - layer) + 1;
        let demand: [f64; STEPS] = from_fn(|j| below[spanning(j).end] - below[spanning(j).start]);
        let least = demand.into_iter().fold(f64::INFINITY, f64::min);
        let layer_steps: [f64; STEPS] = from_fn(|j| (demand[j] - least) / spanning(j).len() as f64);
        let total: f64 = layer_steps.iter().sum();
        if total > EPS {
            // Dividing by the heaviest layer's weight would cancel in the end.
            let weight = below[LEVELS].powf(ALPHA) / total;
            steps
                .iter_mut()
                .zip(layer_steps)
                .for_each(|(step, layer_step)| *step += weight * layer_step);
        }
    }

    if steps.iter().all(|&step| step == 0.0) {
        steps.fill(1.0);
    }
    out[0] = 0.0;
    (0..STEPS).for_each(|j| out[j + 1] = out[j] + steps[j]);
    let top = out[STEPS];
    out.iter_mut().for_each(|level| *level = *level / top * STEPS as f64);
    watch.tick(4 * image.pixels.len())
}
