//! Descriptors that give each pixel a code, and count the codes in patches.

use std::array::from_fn;
use std::sync::LazyLock;

use super::image::{Area, Image};
use super::ring::{self, RINGS};
use super::{Bank, EPS, lpq};
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// RICLBP's distances: to a pixel's neighbours, and between the two pixels of a pair.
const PAIR_SCALES: [(usize, usize); 3] = [(1, 2), (2, 4), (4, 8)];
const PAIR_BINS: usize = 136;

/// By two 4-bit codes: their bin, which they share with their image under a half turn.
static PAIR_LABELS: LazyLock<[u16; 256]> = LazyLock::new(|| {
    let turn = |code: usize| (code << 2 | code >> 2) & 15;
    let least = |pair: usize| pair.min(16 * turn(pair % 16) + turn(pair / 16));
    from_fn(|pair| (0..least(pair)).filter(|&other| least(other) == other).count() as u16)
});

/// Pixels that are counted together, as areas that do not overlap.
pub(super) type Patch = Vec<Area>;

/// A way to give pixels codes, at one or more scales.
#[derive(Clone)]
pub enum Coder {
    /// Local binary patterns on two rings.
    Lbp,
    /// Local ternary patterns with this threshold: an upper and a lower histogram for each ring.
    Ltp(f64),
    /// Rotation-invariant co-occurrences of adjacent patterns.
    Riclbp,
    /// The signs of filters, with one scale for each bank.
    Banks(Vec<Bank>),
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    ring: ring::Memory,
    codes: Scratch<u16>,
    brighter: Scratch<u8>,
    padded: Scratch,
    counts: Scratch<u32>,
}

impl Coder {
    /// Local phase quantisation, in windows of 3 and 5 pixels.
    pub fn lpq() -> Self {
        Self::Banks(lpq::BANKS.to_vec())
    }

    /// Each scale's number of bins.
    pub(super) fn bins(&self) -> impl Iterator<Item = usize> {
        let bins: Vec<_> = match self {
            Self::Lbp => RINGS.iter().map(|ring| ring.bins()).collect(),
            Self::Ltp(_) => RINGS.iter().flat_map(|ring| [ring.bins(); 2]).collect(),
            Self::Riclbp => vec![PAIR_BINS; PAIR_SCALES.len()],
            Self::Banks(banks) => banks.iter().map(|bank| 1 << bank.count).collect(),
        };
        bins.into_iter()
    }

    pub(super) fn least_side(&self) -> usize {
        match self {
            Self::Lbp | Self::Ltp(_) => 5,
            Self::Riclbp => 25,
            Self::Banks(banks) => banks.iter().map(|bank| bank.side).fold(5, usize::max),
        }
    }

    /// Writes each patch's histograms, one for each scale. Each adds up to 1, or to 0 if no pixel
    /// of the patch has a code at that scale.
    pub(super) fn histograms(
        &self,
        image: Image,
        patches: &[Patch],
        out: &mut [f64],
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<()> {
        let Image { height, width, .. } = image;
        let total = self.bins().sum::<usize>();
        let mut offset = 0;
        for (scale, bins) in self.bins().enumerate() {
            let (border, maps) = self.encode(image, scale, memory, watch)?;
            let codes = memory.codes.take(maps * height * width, watch)?;
            let counts = memory.counts.take(bins, watch)?;
            for (patch, out) in patches.iter().zip(out.chunks_exact_mut(total)) {
                counts.fill(0);
                let mut pixels = 0;
                for (rows, columns) in patch {
                    let rows = rows.start.max(border)..rows.end.min(height - border);
                    let columns = columns.start.max(border)..columns.end.min(width - border);
                    for map in codes.chunks_exact(height * width).filter(|_| !columns.is_empty()) {
                        for y in rows.clone() {
                            map[y * width..][columns.clone()]
                                .iter()
                                .for_each(|&code| counts[usize::from(code)] += 1);
                        }
                    }
                    pixels += maps * rows.len() * columns.len();
                }
                for (out, &count) in out[offset..].iter_mut().zip(&*counts) {
                    *out = f64::from(count) / pixels.max(1) as f64;
                }
                watch.tick(pixels + bins)?;
            }
            offset += bins;
        }
        Ok(())
    }

    /// Writes one scale's maps of codes. Gives the border that has none, and the number of maps.
    fn encode(
        &self,
        image: Image,
        scale: usize,
        memory: &mut Memory,
        watch: &Watch,
    ) -> Result<(usize, usize)> {
        let (ring, sign, least) = match self {
            Self::Lbp => (&RINGS[scale], 1.0, -EPS),
            Self::Ltp(threshold) => (&RINGS[scale / 2], [1.0, -1.0][scale % 2], threshold - EPS),
            Self::Riclbp => return encode_pairs(image, PAIR_SCALES[scale], memory, watch),
            Self::Banks(banks) => {
                let codes = memory.codes.take(image.pixels.len(), watch)?;
                banks[scale].encode(image, codes, &mut memory.padded, watch)?;
                return Ok((banks[scale].border(), 1));
            }
        };
        let codes = memory.codes.take(image.pixels.len(), watch)?;
        for y in ring.radius..image.height - ring.radius {
            let mut row = ring.row(image, y, &mut memory.ring, watch)?;
            let out = &mut codes[y * image.width + ring.radius..];
            out.iter_mut()
                .zip(row.patterns(sign, least))
                .for_each(|(out, &pattern)| *out = ring.label(pattern));
        }
        Ok((ring.radius, 1))
    }
}

/// RICLBP's map for each of four directions.
fn encode_pairs(
    image: Image,
    (near, far): (usize, usize),
    memory: &mut Memory,
    watch: &Watch,
) -> Result<(usize, usize)> {
    let Image { height, width, pixels } = image;
    let border = near + far;
    let offsets = |distance: usize| {
        let t = distance as isize;
        let q = (distance as f64 / 2f64.sqrt()).ceil() as isize;
        let width = width as isize;
        [(0, t), (q, q), (t, 0), (q, -q), (0, -t), (-q, -q), (-t, 0), (-q, q)]
            .map(|(y, x)| y * width + x)
    };
    // Rows run on into each other here, which spoils only the border.
    let inner = |border: usize| border * (width + 1)..height * width - border * (width + 1);

    let brighter = memory.brighter.take(pixels.len(), watch)?;
    brighter.fill(0);
    for (k, offset) in offsets(near).into_iter().enumerate() {
        let pairs = pixels[inner(near)]
            .iter()
            .zip(&pixels[inner(near).start.wrapping_add_signed(offset)..]);
        vectorized!(_ => for (bits, (centre, other)) in brighter[inner(near)].iter_mut().zip(pairs) {
            *bits |= u8::from(other > centre) << k;
        });
    }

    let codes = memory.codes.take(4 * pixels.len(), watch)?;
    let labels = &*PAIR_LABELS;
    for (j, (map, offset)) in codes.chunks_exact_mut(pixels.len()).zip(offsets(far)).enumerate() {
        let four: [u8; 256] = from_fn(|bits| {
            let bit = |k: usize| (bits >> ((j + k) % 8) & 1) as u8;
            8 * bit(6) + 4 * bit(0) + 2 * bit(2) + bit(4)
        });
        let pairs = brighter[inner(border)]
            .iter()
            .zip(&brighter[inner(border).start.wrapping_add_signed(offset)..]);
        for (out, (&a, &b)) in map[inner(border)].iter_mut().zip(pairs) {
            *out = labels[usize::from(four[usize::from(a)] << 4 | four[usize::from(b)])];
        }
        watch.tick(3 * pixels.len())?;
    }
    Ok((border, 4))
}
