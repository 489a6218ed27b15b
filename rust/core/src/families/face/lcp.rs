//! Local configuration patterns: the weights that best predict a pixel from its ring.

use std::array::from_fn;
use std::f64::consts::TAU;

use fearless_simd::{f64x8, prelude::*};
use nalgebra::{SMatrix, SVector};

use super::EPS;
use super::image::Image;
use super::ring::{self, RINGS, Ring};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// A share of the samples' mean square that is added to each, so that a flat area can be solved.
const RIDGE: f64 = 1e-10;

/// A ring of P samples has P + 1 uniform patterns, by their number of ones. Each gives the P
/// magnitudes of its weights' spectrum, and its share of the pixels.
const fn values(points: usize) -> usize {
    (points + 1) * (points + 1)
}

pub(super) const VALUES: usize = values(8) + values(16);

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    ring: ring::Memory,
    sums: Scratch,
}

pub(super) fn describe(
    image: Image,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let (small, large) = out.split_at_mut(values(8));
    describe_ring::<8>(image, &RINGS[0], small, memory, watch)?;
    describe_ring::<16>(image, &RINGS[1], large, memory, watch)
}

fn describe_ring<const P: usize>(
    image: Image,
    ring: &Ring,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let sums = memory.sums.take((P + 1) * (P + 2) * P, watch)?.as_chunks_mut::<P>().0;
    sums.fill([0.0; P]);
    add(image, ring, sums, &mut memory.ring, watch)?;
    let all_pixels = (image.height - 2 * ring.radius) * (image.width - 2 * ring.radius);
    for (sums, out) in sums.chunks_exact(P + 2).zip(out.chunks_exact_mut(P + 1)) {
        let (products, targets, pixels) = (from_fn(|p| sums[p]), sums[P], sums[P + 1][0]);
        // A pattern that has too few pixels to be solved gets weights of 0.
        let weights = if pixels >= P as f64 { solve(products, targets) } else { [0.0; P] };
        out[..P].copy_from_slice(&spectrum(weights));
        out[P] = pixels / all_pixels as f64;
    }
    Ok(())
}

/// Solves the normal equations. Samples that are all 0 give weights of 0.
fn solve<const P: usize>(products: [[f64; P]; P], targets: [f64; P]) -> [f64; P] {
    let products = SMatrix::<f64, P, P>::from(products);
    let trace = products.trace();
    let ridged = products + SMatrix::identity() * (RIDGE * trace / P as f64);
    match ridged.cholesky() {
        Some(factors) if trace > 1e-200 => factors.solve(&SVector::from(targets)).into(),
        _ => [0.0; P],
    }
}

/// The magnitudes of the Fourier transform, which stay the same when the ring is turned.
fn spectrum<const P: usize>(weights: [f64; P]) -> [f64; P] {
    let turns: [_; P] = from_fn(|p| (TAU * p as f64 / P as f64).sin_cos());
    from_fn(|frequency| {
        let (mut real, mut imaginary) = (0.0, 0.0);
        for (p, weight) in weights.iter().enumerate() {
            let (sine, cosine) = turns[frequency * p % P];
            real += weight * cosine;
            imaginary -= weight * sine;
        }
        real.hypot(imaginary)
    })
}

/// Adds each pixel to its pattern's P + 2 rows of sums: the samples times each sample, the samples
/// times the centre, and a row that starts with the number of pixels.
fn add<const P: usize>(
    image: Image,
    ring: &Ring,
    sums: &mut [[f64; P]],
    memory: &mut ring::Memory,
    watch: &Watch,
) -> Result<()> {
    for y in ring.radius..image.height - ring.radius {
        let mut row = ring.row(image, y, memory, watch)?;
        let (samples, centres) = (row.samples, row.centres);
        vectorized!(simd => for (x, &pattern) in row.patterns(1.0, -EPS).iter().enumerate() {
            if ring.is_uniform(pattern) {
                let pattern_sums = &mut sums[pattern.count_ones() as usize * (P + 2)..][..P + 2];
                let around: [f64; P] = from_fn(|p| samples[p * centres.len() + x]);
                for (part, values) in around.as_chunks().0.iter().enumerate() {
                    let values = f64x8::load_array_ref(simd, values);
                    for (p, sums) in pattern_sums[..=P].iter_mut().enumerate() {
                        let sums = &mut sums.as_chunks_mut().0[part];
                        let factor = around.get(p).unwrap_or(&centres[x]);
                        values.mul_add(*factor, f64x8::load_array_ref(simd, sums)).store_array(sums);
                    }
                }
                pattern_sums[P + 1][0] += 1.0;
            }
        });
        watch.tick(P * samples.len())?;
    }
    Ok(())
}
