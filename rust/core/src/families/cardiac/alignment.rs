//! Times each pulse by its whole slope. A foot rests on two samples, and jitters with their noise.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::{f64x8, prelude::*};

use super::beat::Beat;
use crate::Result;
use crate::engine::reduce::{dot, median};
use crate::engine::search::first_largest;
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::Watch;

/// At most so many pulses in a row share a template, and fewer than the second have none.
const BLOCK: usize = 64;
const FEWEST: usize = 3;
/// The slope is read this often in the usual interval, or in a second if that is shorter.
const POINTS_PER_INTERVAL: f64 = 30.0;
/// The template has so many points, of which so many lie before the foot. It stops short of the
/// neighbours' upstrokes, which would pull the intervals towards their mean.
const POINTS: usize = 24;
const BEFORE_FOOT: usize = 10;
/// It is slid by up to so many points each way.
const REACH: usize = 3;
/// One more shift than that needs fills a vector.
const SHIFTS: usize = 2 * REACH + 2;

/// A pulse's slope, with room for the template to slide.
type Stretch = [f64; POINTS + SHIFTS];

static TAPER: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| from_fn(|i| (PI * (i + 1) as f64 / (POINTS + 1) as f64).sin().powi(2)));

/// Moves each pulse's mark from its foot to where the template's foot lies when it fits best.
pub(super) fn align(pulses: &mut [Beat], slopes: &[f64], fs: f64, watch: &Watch) -> Result<()> {
    let count = pulses.len();
    if count < FEWEST {
        return Ok(());
    }
    let blocks = count.div_ceil(BLOCK);
    for i in 0..blocks {
        align_block(&mut pulses[i * count / blocks..(i + 1) * count / blocks], slopes, fs);
        watch.tick(BLOCK * POINTS)?;
    }
    Ok(())
}

fn align_block(pulses: &mut [Beat], slopes: &[f64], fs: f64) {
    let mut intervals = [0.0; BLOCK];
    for (interval, pair) in intervals.iter_mut().zip(pulses.windows(2)) {
        *interval = (pair[1].peak - pair[0].peak) as f64;
    }
    let spacing = median(&mut intervals[..pulses.len() - 1]).min(fs) / POINTS_PER_INTERVAL;
    let taper = &*TAPER;

    let mut stretches: [Stretch; BLOCK] = [[0.0; _]; _];
    let mut template = [0.0; POINTS];
    for (stretch, pulse) in stretches.iter_mut().zip(&*pulses) {
        let first = pulse.mark - (BEFORE_FOOT + REACH) as f64 * spacing;
        *stretch = read(slopes, first, spacing);
        // All pulses count alike, so that no jolt of the arm becomes the template.
        let shape = &stretch[REACH..][..POINTS];
        let weight = vectorized!(simd => dot(simd, shape, shape)).sqrt().recip();
        if weight.is_finite() {
            template.iter_mut().zip(shape).for_each(|(sum, slope)| *sum += weight * slope);
        }
    }
    template.iter_mut().zip(taper).for_each(|(value, weight)| *value *= weight);

    for (stretch, pulse) in stretches.iter().zip(pulses) {
        let shift = best_shift(&correlations(stretch, &template, taper));
        if shift.is_finite() {
            pulse.mark += shift * spacing;
        }
    }
}

/// Interpolates the slopes from the place `first` on. Beyond their ends they stay level.
fn read(slopes: &[f64], first: f64, spacing: f64) -> Stretch {
    let start = (first as usize).min(slopes.len() - 2);
    let (slopes, first) = (&slopes[start..], first - start as f64);
    let last = (slopes.len() - 1) as f64;
    vectorized!(_ => {
        let (mut indices, mut stretch) = ([0; POINTS + SHIFTS], [0.0; POINTS + SHIFTS]);
        for i in 0..POINTS + SHIFTS {
            let place = (first + i as f64 * spacing).max(0.0).min(last);
            let before = place.floor().min(last - 1.0);
            (indices[i], stretch[i]) = (nearest_small(before), place - before);
        }
        for (value, index) in stretch.iter_mut().zip(indices) {
            let pair = &slopes[index as usize..][..2];
            *value = pair[0] + *value * (pair[1] - pair[0]);
        }
        stretch
    })
}

/// With the tapered `template` at each shift, up to a common factor.
fn correlations(
    stretch: &Stretch,
    template: &[f64; POINTS],
    taper: &[f64; POINTS],
) -> [f64; SHIFTS] {
    vectorized!(simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut shared, mut energy) = (zero, zero);
        for point in 0..POINTS {
            let slopes = f64x8::from_slice(simd, &stretch[point..][..SHIFTS]);
            shared += slopes * template[point];
            energy += slopes * slopes * taper[point];
        }
        (shared / (energy.sqrt() + f64::MIN_POSITIVE)).into()
    })
}

/// The top of the parabola through the best inner correlation and its neighbours, in points.
fn best_shift(correlations: &[f64; SHIFTS]) -> f64 {
    let best = 1 + first_largest(&correlations[1..2 * REACH]);
    let [before, top, after] = [best - 1, best, best + 1].map(|i| correlations[i]);
    let bend = (2.0 * top - before - after).max(f64::MIN_POSITIVE);
    best as f64 - REACH as f64 + (0.5 * (after - before) / bend).clamp(-1.0, 1.0)
}
