//! Codes from the signs of a bank of filters, for LPQ and BSIF.

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::EPS;
use super::image::Image;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;
use crate::{Error, Result};

const LANES: usize = 8;
/// The filters whose sums fit the registers together.
const GROUP: usize = 4;
const MOST_FILTERS: usize = 12;

/// Square filters that are correlated with an image. Filter i gives bit i.
#[derive(Clone)]
pub struct Bank {
    pub(super) side: usize,
    pub(super) count: usize,
    /// Whether the image repeats beyond its borders. If not, codes end where the filters do.
    pub(super) wraps: bool,
    /// For each group of filters, their weights at each position.
    groups: Vec<Vec<[f64; GROUP]>>,
}

impl Bank {
    /// `weights` holds the filters one after another, row by row.
    pub fn new(weights: &[f64], side: usize, wraps: bool) -> Result<Self> {
        let area = side.saturating_mul(side);
        let count = weights.len().checked_div(area).unwrap_or(0);
        let is_sound = (1..=MOST_FILTERS).contains(&count) && count * area == weights.len();
        if !is_sound || side.is_multiple_of(2) || !weights.iter().all(|weight| weight.abs() < 1e100)
        {
            let expected = format!("1 to {MOST_FILTERS} finite squares with an odd side");
            return Err(Error::parameter("filters", expected, (count, side, side)));
        }
        let group = |filters: &[f64]| {
            let at = |position| {
                std::array::from_fn(|i| filters.get(i * area + position).copied().unwrap_or(0.0))
            };
            (0..area).map(at).collect()
        };
        Ok(Self { side, count, wraps, groups: weights.chunks(GROUP * area).map(group).collect() })
    }

    /// The pixels at each edge that get no code.
    pub(super) fn border(&self) -> usize {
        if self.wraps { 0 } else { self.side / 2 }
    }

    /// Writes the code of each pixel within the border to its place in `codes`.
    pub(super) fn encode(
        &self,
        image: Image,
        codes: &mut [u16],
        scratch: &mut Scratch,
        watch: &Watch,
    ) -> Result<()> {
        let Image { height, width, .. } = image;
        let reach = self.side / 2;
        let stride = width + 2 * reach + LANES;
        let padded = scratch.take((height + 2 * reach) * stride, watch)?;
        for (y, row) in padded.chunks_exact_mut(stride).enumerate() {
            let source = image.run((y + height - reach) % height, 0, width);
            row[reach..][..width].copy_from_slice(source);
            for x in (0..reach).chain(reach + width..stride) {
                row[x] = source[(x + width - reach) % width];
            }
        }

        let border = self.border();
        for y in border..height - border {
            let row = &mut codes[y * width..][border..width - border];
            vectorized!(simd => for (block, out) in row.chunks_mut(LANES).enumerate() {
                let mut code = u64x8::splat(simd, 0);
                let mut bit = 1;
                for group in &self.groups {
                    let mut sums = [f64x8::splat(simd, 0.0); GROUP];
                    for (down, weights) in group.chunks_exact(self.side).enumerate() {
                        let pixels = &padded[(y + down) * stride + border + block * LANES..];
                        for (weights, pixels) in weights.iter().zip(pixels.windows(LANES)) {
                            let pixels = f64x8::from_slice(simd, pixels);
                            for (sum, &weight) in sums.iter_mut().zip(weights) {
                                *sum = pixels.mul_add(weight, *sum);
                            }
                        }
                    }
                    for sum in sums {
                        code = sum.simd_gt(EPS).select(code | bit, code);
                        bit <<= 1;
                    }
                }
                out.iter_mut().zip(code.to_array()).for_each(|(out, code)| *out = code as u16);
            });
            watch.tick(width * self.side * self.side)?;
        }
        Ok(())
    }
}
