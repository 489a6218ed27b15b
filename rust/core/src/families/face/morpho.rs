//! Shape measures of an image above each of 19 thresholds.
//!
//! The masks are nested, so each pixel is visited once, under the number of masks that hold it,
//! and the sums are carried from each mask into the next larger one.

use std::array::from_fn;

use super::EPS;
use super::blur::{Edge, blur, gaussian};
use super::image::Image;
use crate::Result;
use crate::engine::reduce::{Extent, extent};
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;

const MASKS: usize = 19;
const MEASURES: usize = 7;
const PER_SCALE: usize = MASKS * MEASURES;
const BLURS: [(f64, usize); 2] = [(1.0, 2), (2.5, 6)];

pub(super) const VALUES: usize = (1 + BLURS.len()) * PER_SCALE;

/// A value for each number of masks, from none to all.
type ByLevel<T> = [T; MASKS + 1];

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    blurred: Scratch,
    row: Scratch,
    masks: Masks,
}

#[derive(Default)]
struct Masks {
    /// How many masks hold each pixel, with a frame of zeros around the image.
    levels: Scratch<u8>,
    order: Scratch<u32>,
    parents: Scratch<u32>,
    /// For each row and level, the first column and one past the last.
    spans: Scratch<ByLevel<(i64, i64)>>,
    hull: Vec<(i64, i64)>,
}

/// Writes the image's measures, and then how each blur changes them.
pub(super) fn describe(
    image: Image,
    out: &mut [f64],
    memory: &mut Memory,
    watch: &Watch,
) -> Result<()> {
    let mut last = memory.masks.measure(image, watch)?;
    out[..PER_SCALE].copy_from_slice(last.as_flattened());
    let blurred = memory.blurred.take(image.pixels.len(), watch)?;
    for (out, (sigma, radius)) in out[PER_SCALE..].chunks_mut(PER_SCALE).zip(BLURS) {
        let kernel = gaussian(sigma, radius);
        blur(
            image.pixels,
            (image.width, 1),
            (&kernel, Edge::Mirror),
            blurred,
            &mut memory.row,
            watch,
        )?;
        let next = memory.masks.measure(Image { pixels: blurred, ..image }, watch)?;
        for (i, out) in out.iter_mut().enumerate() {
            *out = next.as_flattened()[i] - last.as_flattened()[i];
        }
        last = next;
    }
    Ok(())
}

/// Sums over pixels, which are squares, and over the sides and corners that they cover.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// Of 1, y, x, y², x² and x·y.
    moments: [i64; 6],
    grey: f64,
    sides: i64,
    corners: i64,
}

impl Masks {
    fn measure(&mut self, image: Image, watch: &Watch) -> Result<[[f64; MEASURES]; MASKS]> {
        let Image { height, width, pixels } = image;
        let stride = image.width + 2;
        let Extent { min, max, .. } = extent(pixels);
        let thresholds: [f64; MASKS] =
            from_fn(|k| min + k as f64 * (max - min) / MASKS as f64 + EPS);
        let per_grey = MASKS as f64 / (max - min).max(EPS);

        let levels = self.levels.take((height + 2) * stride, watch)?;
        levels.fill(0);
        let spans = self.spans.take(height, watch)?;
        let mut sums = ByLevel::<Sums>::default();
        for (y, (row, spans)) in pixels.chunks_exact(width).zip(&mut *spans).enumerate() {
            *spans = [(i64::MAX, 0); MASKS + 1];
            for (x, &grey) in row.iter().enumerate() {
                // The estimate misses only by a threshold's own EPS.
                let mut level = (((grey - min) * per_grey) as usize + 1).min(MASKS);
                while level > 0 && grey <= thresholds[level - 1] {
                    level -= 1;
                }
                levels[(y + 1) * stride + x + 1] = level as u8;
                let at_level = &mut sums[level];
                let (y, x) = (y as i64, x as i64);
                at_level.moments =
                    from_fn(|i| at_level.moments[i] + [1, y, x, y * y, x * x, x * y][i]);
                at_level.grey += grey;
                spans[level] = (spans[level].0.min(x), x + 1);
            }
        }
        for (upper, lower) in levels.windows(2).zip(levels[stride..].windows(2)) {
            let (across, down) = (upper[0].max(upper[1]), upper[0].max(lower[0]));
            sums[usize::from(across)].sides += 1;
            sums[usize::from(down)].sides += 1;
            sums[usize::from(across.max(down).max(lower[1]))].corners += 1;
        }
        let areas = sums.map(|at_level| at_level.moments[0] as usize);
        let order = self.order.take(pixels.len(), watch)?;
        let parents = self.parents.take(levels.len(), watch)?;
        let components = count_components(levels, stride, areas, order, parents);
        watch.tick(32 * pixels.len())?;

        let mut measures = [[0.0; MEASURES]; MASKS];
        let mut all = Sums::default();
        for level in (1..=MASKS).rev() {
            let at_level = sums[level];
            all = Sums {
                moments: from_fn(|i| all.moments[i] + at_level.moments[i]),
                grey: all.grey + at_level.grey,
                sides: all.sides + at_level.sides,
                corners: all.corners + at_level.corners,
            };
            for row in &mut *spans {
                // Slot 0 is in no mask, so it is free to gather the masks' span.
                let so_far = if level == MASKS { row[level] } else { row[0] };
                row[0] = (so_far.0.min(row[level].0), so_far.1.max(row[level].1));
            }
            if let area @ 1.. = all.moments[0] {
                measures[level - 1] = [
                    components[level] as f64,
                    area as f64,
                    hull_area(spans.iter().map(|row| row[0]), &mut self.hull),
                    eccentricity(all.moments),
                    (all.corners - all.sides + area) as f64,
                    (2 * all.sides - 4 * area) as f64,
                    all.grey / area as f64,
                ];
            }
        }
        Ok(measures)
    }
}

/// The 8-connected components of each mask, by joining pixels from the highest level down.
fn count_components(
    levels: &[u8],
    stride: usize,
    areas: ByLevel<usize>,
    order: &mut [u32],
    parents: &mut [u32],
) -> ByLevel<usize> {
    let mut next: ByLevel<usize> = from_fn(|level| areas[level + 1..].iter().sum());
    for (pixel, &level) in (0..).zip(levels).filter(|&(_, &level)| level > 0) {
        order[next[usize::from(level)]] = pixel;
        next[usize::from(level)] += 1;
    }
    const ABSENT: u32 = u32::MAX;
    parents.fill(ABSENT);
    let mut counts = [0; MASKS + 1];
    let mut count = 0;
    let stride = stride as u32;
    for level in (1..=MASKS).rev() {
        for &pixel in &order[next[level] - areas[level]..next[level]] {
            let (above, below) = (pixel - stride, pixel + stride);
            let mut root = pixel;
            parents[pixel as usize] = pixel;
            count += 1;
            for mut other in
                [above - 1, above, above + 1, pixel - 1, pixel + 1, below - 1, below, below + 1]
            {
                if parents[other as usize] == ABSENT || parents[other as usize] == root {
                    continue;
                }
                while parents[other as usize] != other {
                    parents[other as usize] = parents[parents[other as usize] as usize];
                    other = parents[other as usize];
                }
                if other != root {
                    let (first, second) = (root.min(other), root.max(other));
                    parents[second as usize] = first;
                    root = first;
                    count -= 1;
                }
            }
        }
        counts[level] = count;
    }
    counts
}

/// The area of the convex hull of each row's span of pixels.
fn hull_area(spans: impl Iterator<Item = (i64, i64)> + Clone, hull: &mut Vec<(i64, i64)>) -> f64 {
    // The area between column 0 and the right outline, then the same for the left one, mirrored.
    let twice = [1, -1].map(|side| {
        hull.clear();
        for (y, (first, end)) in (0..).zip(spans.clone()).filter(|(_, (first, end))| first < end) {
            for corner in [y, y + 1].map(|y| (y, if side > 0 { end } else { -first })) {
                while let [.., a, b] = hull[..]
                    && (b.0 - a.0) * (corner.1 - a.1) >= (b.1 - a.1) * (corner.0 - a.0)
                {
                    hull.pop();
                }
                hull.push(corner);
            }
        }
        hull.windows(2).map(|edge| (edge[1].0 - edge[0].0) * (edge[0].1 + edge[1].1)).sum::<i64>()
    });
    (twice[0] + twice[1]) as f64 / 2.0
}

/// Of the ellipse with the mask's covariance. Integers keep a round mask at exactly 0.
fn eccentricity(moments: [i64; 6]) -> f64 {
    let [n, y, x, yy, xx, xy] = moments.map(i128::from);
    let (down, across, both) = (n * yy - y * y, n * xx - x * x, n * xy - x * y);
    let spread = ((down - across) as f64).hypot(2.0 * both as f64);
    (2.0 * spread / ((down + across) as f64 + (n * n) as f64 / 6.0 + spread)).sqrt()
}
