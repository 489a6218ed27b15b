//! Dense SIFT at four scales, as VLFeat's PHOW computes it.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_4;

use fearless_simd::{Simd, f64x8, prelude::*};

use super::blur::{Edge, blur, gaussian};
use super::image::{Image, Shape};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

const BIN_SIZES: [usize; 4] = [4, 6, 8, 10];
const STEP: usize = 3;
const ORIENTATIONS: usize = 8;
const CELLS: usize = 16;
/// A point with less contrast than this, in an image from 0 to 1, gets zeros.
const LEAST_CONTRAST: f64 = 0.005;

pub(super) const VALUES: usize = CELLS * ORIENTATIONS;
pub(super) const LEAST_SIDE: usize = 31;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    smooth: Scratch,
    planes: Scratch,
    pooled: Scratch,
    row: Scratch,
}

/// The first cell's row and column of each point at one bin size.
fn origins((height, width): Shape, bin: usize) -> impl Iterator<Item = (usize, usize)> {
    let along = move |side: usize| (3 * (10 - bin) / 2..side.saturating_sub(3 * bin)).step_by(STEP);
    along(height).flat_map(move |y| along(width).map(move |x| (y, x)))
}

/// Each point's row and column, in the order of the descriptors.
pub fn points(shape: Shape) -> impl Iterator<Item = (usize, usize)> {
    let centres =
        move |bin| origins(shape, bin).map(move |(y, x)| (y + 3 * bin / 2, x + 3 * bin / 2));
    BIN_SIZES.into_iter().flat_map(centres)
}

pub(super) fn describe(
    image: Image,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let Image { height, width, pixels } = image;
    let mut out = out.as_chunks_mut::<VALUES>().0.iter_mut();
    let smooth = memory.smooth.take(pixels.len(), watch)?;
    let planes = memory.planes.take(ORIENTATIONS * pixels.len(), watch)?;
    let pooled = memory.pooled.take(planes.len(), watch)?;
    for bin in BIN_SIZES {
        let size = bin as f64;
        let kernel = gaussian(size / 6.0, (4 * bin).div_ceil(6));
        blur(pixels, (width, 1), (&kernel, Edge::Hold), smooth, &mut memory.row, watch)?;
        orient(Image { pixels: smooth, ..image }, planes.as_chunks_mut().0, watch)?;
        let offsets = || (1..2 * bin).map(|i| i as f64 - size);
        let tent: Vec<_> = offsets().map(|d| 1.0 - d.abs() / size).collect();
        blur(planes, (width, ORIENTATIONS), (&tent, Edge::Hold), pooled, &mut memory.row, watch)?;

        // The Gaussian window, as one weight for each cell.
        let weights: [f64; 4] = from_fn(|i| {
            let window =
                |d: f64| (-0.5 * ((d - size * (i as f64 - 1.5)) / (1.5 * size)).powi(2)).exp();
            offsets().map(window).sum::<f64>() / tent.len() as f64
        });
        let cells = pooled.as_chunks::<ORIENTATIONS>().0;
        let least = LEAST_CONTRAST * (3.0 * size + 1.0).powi(2);
        for ((y, x), out) in origins((height, width), bin).zip(&mut out) {
            vectorized!(simd => {
                let cell = |i: usize, j: usize| f64x8::load_array_ref(simd, &cells[(y + i * bin) * width + x + j * bin]);
                let mut vector = [f64x8::splat(simd, 0.0); CELLS];
                for (k, part) in vector.iter_mut().enumerate() {
                    *part = cell(k / 4, k % 4) * (weights[k / 4] * weights[k % 4]);
                }
                normalise(vector, least, out);
            });
            watch.tick(VALUES)?;
        }
    }
    Ok(())
}

/// Shares each pixel's gradient, for grey values from 0 to 1, between its two nearest orientations.
fn orient(image: Image, planes: &mut [[f64; ORIENTATIONS]], watch: &Watch) -> Result<()> {
    let Image { height, width, pixels } = image;
    for (y, row) in planes.chunks_exact_mut(width).enumerate() {
        let (above, below) = (y.saturating_sub(1), (y + 1).min(height - 1));
        for (x, out) in row.iter_mut().enumerate() {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let across =
                (pixels[y * width + right] - pixels[y * width + left]) / (right - left) as f64;
            let down =
                (pixels[below * width + x] - pixels[above * width + x]) / (below - above) as f64;
            let size = (across * across + down * down).sqrt() / 255.0;
            let turn = down.atan2(across) / FRAC_PI_4 + 8.0;
            let lower = turn as usize;
            let share = turn - (turn as usize) as f64;
            *out = [0.0; ORIENTATIONS];
            (out[lower % ORIENTATIONS], out[(lower + 1) % ORIENTATIONS]) =
                (size * (1.0 - share), size * share);
        }
        watch.tick(16 * width)?;
    }
    Ok(())
}

#[inline(always)]
fn normalise<S: Simd>(mut vector: [f64x8<S>; CELLS], least_sum: f64, out: &mut [f64; VALUES]) {
    let mut sum = vector[0];
    vector[1..].iter().for_each(|&part| sum += part);
    if sum.reduce_sum() < least_sum {
        return out.fill(0.0);
    }
    for (gain, most) in [(1.0, 0.2), (512.0 / 255.0, 1.0)] {
        let mut squares = vector[0] * vector[0];
        vector[1..].iter().for_each(|&part| squares += part * part);
        let factor = gain / (squares.reduce_sum().sqrt() + 1.19e-7);
        vector.iter_mut().for_each(|part| *part = (*part * factor).min(most));
    }
    out.as_chunks_mut::<8>().0.iter_mut().zip(vector).for_each(|(out, part)| *out = part.into());
}
