//! Cuts a profile into segments, takes each one's least-squares line away, and sizes what is left.
//!
//! Each segment is read twice, for its line and for its residuals. Sums of powers would need one
//! pass, but cancel on a smooth profile.

use fearless_simd::{Simd, f64x2, f64x4, f64x8, prelude::*};

use crate::engine::simd::vectorized;

const ACROSS: usize = 4;
const ALONG: usize = 8;

/// The mean over the segments of (largest residual − smallest residual)².
pub(super) fn mean_squared_range(profile: &[f64], scale: usize) -> f64 {
    total::<true>(profile, scale) / (profile.len() / scale) as f64
}

/// The mean of the squared residuals of all segments.
pub(super) fn mean_squared_residual(profile: &[f64], scale: usize) -> f64 {
    total::<false>(profile, scale) / (profile.len() / scale * scale) as f64
}

/// What the fit of a line needs to know of a segment's length.
#[derive(Clone, Copy)]
struct Line {
    /// The first sample's time, with 0 in the middle.
    start: f64,
    per_sample: f64,
    per_squared_time: f64,
}

fn total<const RANGE: bool>(profile: &[f64], scale: usize) -> f64 {
    let (profile, len) = (&profile[..profile.len() / scale * scale], scale as f64);
    let line = Line {
        start: (1.0 - len) / 2.0,
        per_sample: len.recip(),
        per_squared_time: 12.0 / (len * (len * len - 1.0)),
    };
    // A short segment takes one SIMD lane, in a loop unrolled for its length.
    macro_rules! if_short {
        ($($scale:literal)+) => {
            match scale {
                $($scale => return vectorized!(simd => across::<_, RANGE, $scale>(simd, profile, line)),)+
                _ => {}
            }
        };
    }
    if_short!(5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24);
    vectorized!(simd => {
        let mut total = 0.0;
        // Two segments at a time, so that the CPU overlaps their chains of additions.
        let mut pairs = profile.chunks_exact(2 * scale);
        for pair in &mut pairs {
            total += along::<_, RANGE, 2>(simd, pair.split_at(scale).into(), line);
        }
        if !pairs.remainder().is_empty() {
            total += along::<_, RANGE, 1>(simd, [pairs.remainder()], line);
        }
        total
    })
}

/// The extremes of some residuals if `RANGE`, or else the sum of their squares, lane by lane.
struct Size<V, const RANGE: bool> {
    min: V,
    max: V,
    squares: V,
}

impl<V, const RANGE: bool> Size<V, RANGE> {
    #[inline(always)]
    fn of<S: Simd>(residuals: V) -> Self
    where
        V: SimdFloat<S>,
    {
        Self { min: residuals, max: residuals, squares: residuals * residuals }
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, residuals: V)
    where
        V: SimdFloat<S>,
    {
        if RANGE {
            (self.min, self.max) = (self.min.min(residuals), self.max.max(residuals));
        } else {
            self.squares = residuals.mul_add(residuals, self.squares);
        }
    }
}

#[inline(always)]
fn across<S: Simd, const RANGE: bool, const SCALE: usize>(
    simd: S,
    profile: &[f64],
    line: Line,
) -> f64 {
    let zero = f64x4::splat(simd, 0.0);
    let mut total = zero;
    for group in profile.as_chunks::<SCALE>().0.chunks(ACROSS) {
        // A segment of zeros, which adds nothing, stands in for a missing one.
        let [a, b, c, d] = [0, 1, 2, 3].map(|lane| group.get(lane).unwrap_or(&[0.0; SCALE]));
        let mut columns = [zero; SCALE];
        for pair in 0..SCALE.div_ceil(2) {
            let t = (2 * pair).min(SCALE - 2);
            let load = |segment: &[f64; SCALE]| f64x2::from_slice(simd, &segment[t..t + 2]);
            let (ab, cd) = (load(a).interleave(load(b)), load(c).interleave(load(d)));
            (columns[t], columns[t + 1]) = (ab.0.combine(cd.0), ab.1.combine(cd.1));
        }
        let time = |t: usize| t as f64 - (SCALE - 1) as f64 / 2.0;
        // Samples that mirror each other about the middle share a step of each sum.
        let (mut sum, mut moment) = (if SCALE % 2 == 1 { columns[SCALE / 2] } else { zero }, zero);
        for t in 0..SCALE / 2 {
            sum += columns[t] + columns[SCALE - 1 - t];
            moment = (columns[t] - columns[SCALE - 1 - t]).mul_add(time(t), moment);
        }
        let (fall, mean) = (moment * -line.per_squared_time, sum * line.per_sample);
        let residuals =
            |t: usize| fall.mul_add(time(t), if RANGE { columns[t] } else { columns[t] - mean });
        let mut size = Size::<_, RANGE>::of(residuals(0));
        for t in 1..SCALE {
            size.add(residuals(t));
        }
        total += if RANGE { (size.max - size.min) * (size.max - size.min) } else { size.squares };
    }
    total.reduce_sum()
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the segments are walked in step")]
fn along<S: Simd, const RANGE: bool, const K: usize>(
    simd: S,
    segments: [&[f64]; K],
    line: Line,
) -> f64 {
    let (len, zero) = (segments[0].len(), f64x8::splat(simd, 0.0));
    let first_times = f64x8::from_fn(simd, |lane| lane as f64) + line.start;
    // The last vector ends with the segment, and so overlaps the blocks before it.
    let count = (len - 1) / ALONG;
    let blocks = segments.map(|segment| &segment.as_chunks::<ALONG>().0[..count]);
    let last = segments.map(|segment| f64x8::from_slice(simd, &segment[len - ALONG..len]));
    let last_times = first_times + (len - ALONG) as f64;
    let is_new = last_times.simd_ge(line.start + (count * ALONG) as f64);

    let (mut sums, mut moments, mut times) = ([zero; K], [zero; K], first_times);
    for k in 0..K {
        sums[k] = is_new.select(last[k], zero);
        moments[k] = sums[k] * last_times;
    }
    for index in 0..count {
        for k in 0..K {
            let block = f64x8::load_array_ref(simd, &blocks[k][index]);
            (sums[k], moments[k]) = (sums[k] + block, block.mul_add(times, moments[k]));
        }
        times += ALONG as f64;
    }
    let (mut falls, mut means) = ([0.0; K], [0.0; K]);
    for k in 0..K {
        falls[k] = moments[k].reduce_sum() * -line.per_squared_time;
        means[k] = sums[k].reduce_sum() * line.per_sample;
    }

    // The mean cancels in a range, and a repeated value does not change one.
    let residuals = |k: usize, values: f64x8<S>, times: f64x8<S>| {
        times.mul_add(falls[k], if RANGE { values } else { values - means[k] })
    };
    let mut sizes: [_; K] = std::array::from_fn(|k| {
        let last = residuals(k, last[k], last_times);
        Size::<_, RANGE>::of(if RANGE { last } else { is_new.select(last, zero) })
    });
    times = first_times;
    for index in 0..count {
        for k in 0..K {
            sizes[k].add(residuals(k, f64x8::load_array_ref(simd, &blocks[k][index]), times));
        }
        times += ALONG as f64;
    }
    let mut total = 0.0;
    for size in sizes {
        total += if RANGE {
            (size.max.reduce_max() - size.min.reduce_min()).powi(2)
        } else {
            size.squares.reduce_sum()
        };
    }
    total
}
