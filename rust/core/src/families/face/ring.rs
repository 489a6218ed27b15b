//! Samples on a circle around each pixel, and the patterns of their differences from it.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use super::image::Image;
use crate::Result;
use crate::engine::scratch::Scratch;
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// 8 samples at a distance of 1, and 16 at 2.
pub(super) static RINGS: LazyLock<[Ring; 2]> =
    LazyLock::new(|| [Ring::new(8, 1), Ring::new(16, 2)]);

pub(super) struct Ring {
    pub(super) radius: usize,
    /// For each sample, four pixels (down and right of the square around the centre) and weights.
    taps: Vec<[(usize, usize, f64); 4]>,
    /// By pattern: its rank among the uniform ones, or else their number.
    labels: Vec<u8>,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    samples: Scratch,
    patterns: Scratch<u64>,
}

/// One row's samples, ring position after ring position, with their centres.
pub(super) struct Row<'a> {
    pub(super) samples: &'a [f64],
    pub(super) centres: &'a [f64],
    patterns: &'a mut [u64],
}

impl Ring {
    fn new(points: usize, radius: usize) -> Self {
        let split = |offset: f64| {
            let place = radius as f64
                + if (offset - offset.round()).abs() < 1e-6 { offset.round() } else { offset };
            [(place.floor() as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
        };
        let taps = (0..points).map(|p| {
            let (sine, cosine) = (TAU * p as f64 / points as f64).sin_cos();
            let (ys, xs) = (split(-(radius as f64) * sine), split(radius as f64 * cosine));
            std::array::from_fn(|i| (ys[i / 2].0, xs[i % 2].0, ys[i / 2].1 * xs[i % 2].1))
        });
        let mut ring = Self { radius, taps: taps.collect(), labels: Vec::new() };
        let mut ranks = 0..;
        let other = ring.bins() - 1;
        let label = |pattern| if ring.is_uniform(pattern) { ranks.next().unwrap_or(other) } else { other } as u8;
        ring.labels = (0..1 << points).map(label).collect();
        ring
    }

    pub(super) fn points(&self) -> usize {
        self.taps.len()
    }

    /// The number of labels.
    pub(super) fn bins(&self) -> usize {
        self.points() * (self.points() - 1) + 3
    }

    /// Whether the bits change at most twice around the circle.
    #[inline]
    pub(super) fn is_uniform(&self, pattern: u64) -> bool {
        let turned = pattern >> 1 | (pattern & 1) << (self.points() - 1);
        (pattern ^ turned).count_ones() <= 2
    }

    #[inline]
    pub(super) fn label(&self, pattern: u64) -> u16 {
        self.labels[pattern as usize].into()
    }

    /// Samples the ring around the pixels of row `y` that it fits around.
    pub(super) fn row<'a>(
        &self,
        image: Image<'a>,
        y: usize,
        memory: &'a mut Memory,
        watch: &Watch,
    ) -> Result<Row<'a>> {
        let len = image.width - 2 * self.radius;
        let samples = memory.samples.take(len * self.points(), watch)?;
        vectorized!(_ => for (out, taps) in samples.chunks_exact_mut(len).zip(&self.taps) {
            let [a, b, c, d] = taps.map(|(down, right, _)| image.run(y - self.radius + down, right, len));
            for i in 0..len {
                out[i] = (taps[0].2 * a[i] + taps[1].2 * b[i]) + (taps[2].2 * c[i] + taps[3].2 * d[i]);
            }
        });
        watch.tick(samples.len())?;
        Ok(Row {
            samples,
            centres: image.run(y, self.radius, len),
            patterns: memory.patterns.take(len, watch)?,
        })
    }
}

impl Row<'_> {
    /// Sets bit p where `sign` times the difference of sample p from the centre reaches `least`.
    pub(super) fn patterns(&mut self, sign: f64, least: f64) -> &[u64] {
        self.patterns.fill(0);
        vectorized!(_ => for (p, samples) in self.samples.chunks_exact(self.centres.len()).enumerate() {
            for ((pattern, sample), centre) in self.patterns.iter_mut().zip(samples).zip(self.centres) {
                *pattern |= if sign * (sample - centre) >= least { 1 << p } else { 0 };
            }
        });
        self.patterns
    }
}
