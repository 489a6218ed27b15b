//! The sums behind the local configuration pattern, which predicts each pixel from its ring.

use std::array::from_fn;

use fearless_simd::{f64x8, prelude::*};

use super::ring::{Memory, RINGS, Ring};
use super::{EPS, Image};
use crate::Result;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// For a ring of P samples there are P + 1 uniform patterns, by their number of ones. Each has
/// P + 2 rows of P sums: the samples times each sample, times the centre, and a row of its count.
const fn values(points: usize) -> usize {
    (points + 1) * (points + 2) * points
}

pub(super) const VALUES: usize = values(8) + values(16);

pub(super) fn sums(
    image: Image,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    out.fill(0.0);
    let (small, large) = out.split_at_mut(values(8));
    add::<8>(image, &RINGS[0], small.as_chunks_mut().0, memory, watch)?;
    add::<16>(image, &RINGS[1], large.as_chunks_mut().0, memory, watch)
}

fn add<const P: usize>(
    image: Image,
    ring: &Ring,
    sums: &mut [[f64; P]],
    memory: &mut Memory,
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
