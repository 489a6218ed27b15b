//! Finds the swings of a breathing signal, in and out.

use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::watch::Watch;

/// The usual depth is the median range of stretches of at least these seconds, which hold a breath.
/// So does each half of a shorter window, if it has enough swings.
const STRETCH: f64 = 12.0;
/// It is at least this share of the least range among the deepest, which are one in so many. Else,
/// with the belt off for most of the window, it would be the noise's.
const LEAST_DEPTH: f64 = 0.25;
const DEEPEST: usize = 8;
/// Fewer deep swings than this are a jolt, and no breathing.
const LEAST_RUN: usize = 5;
/// A swing is at least this share of the usual depth.
const LEAST_SWING: f64 = 0.3;
/// A swing is full if it has this share of the size of those that it is compared with.
pub(super) const FULL: f64 = 0.7;
/// With so few swings, a full one at an edge counts too, if it turns these seconds inside.
const FEW_SWINGS: usize = 4;
const INSIDE: f64 = 0.5;

/// From one turning point to the next.
#[derive(Clone, Copy)]
pub(super) struct Swing {
    first: usize,
    last: usize,
    /// When it is half done, in seconds. Of several such times, the steepest counts.
    pub middle: f64,
    pub size: f64,
    pub travelled: f64,
    pub is_jolt: bool,
}

/// A window after a low-pass.
#[derive(Clone, Copy)]
pub(super) struct Trace<'a> {
    pub y: &'a [f64],
    pub rate: f64,
    /// Smaller swings are rounding errors, which would pass for breaths where the sensor is off.
    pub floor: f64,
}

impl Trace<'_> {
    pub(super) fn seconds(self) -> f64 {
        self.y.len() as f64 / self.rate
    }

    /// Finds the swings that are large enough beside the usual depth, and gives that.
    pub(super) fn find_swings(
        self,
        swings: &mut Vec<Swing>,
        ranges: &mut Scratch,
        watch: &Watch,
    ) -> Result<f64> {
        let ranges = ranges.take(((self.seconds() / STRETCH) as usize).max(2), watch)?;
        let [mut usual, deep] = depths(self.y, ranges);
        self.find_swings_over(LEAST_SWING * usual.max(LEAST_DEPTH * deep), swings, watch)?;
        if usual < LEAST_DEPTH * deep {
            if swings.iter().filter(|swing| swing.size > LEAST_DEPTH * deep).count() < LEAST_RUN {
                self.find_swings_over(LEAST_SWING * usual, swings, watch)?;
            } else {
                usual = deep;
            }
        }
        Ok(usual)
    }

    /// A turning point is an extreme that the signal comes to, and leaves, by more than `least`.
    pub(super) fn find_swings_over(
        self,
        least: f64,
        swings: &mut Vec<Swing>,
        watch: &Watch,
    ) -> Result<()> {
        let (y, least) = (self.y, least.max(self.floor));
        swings.clear();
        // The first extreme may be only where the window happens to start.
        let Some((opening, mut sign, left_at)) = first_extreme(y, least) else { return Ok(()) };
        let (mut extreme, mut farthest, mut last_turn) = (left_at, sign * y[left_at], None);
        for (i, &value) in y.iter().enumerate().skip(left_at) {
            if sign * value > farthest {
                (extreme, farthest) = (i, sign * value);
            } else if sign * value < farthest - least {
                if let Some(first) = last_turn.replace(extreme) {
                    try_extend(swings, [self.swing(first, extreme)])?;
                    watch.tick(extreme - first)?;
                }
                sign = -sign;
                (extreme, farthest) = (i, sign * value);
            }
        }
        if (1..=FEW_SWINGS).contains(&swings.len()) {
            self.add_edge_swings(opening, extreme, swings);
        }
        Ok(())
    }

    /// Slow breathing has no swing to spare for confirming the first and the last turning point.
    fn add_edge_swings(self, opening: usize, closing: usize, swings: &mut Vec<Swing>) {
        let inside = INSIDE * self.rate..=(self.y.len() - 1) as f64 - INSIDE * self.rate;
        let (first, last) = (swings[0], swings[swings.len() - 1]);
        let (before, after) = (self.swing(opening, first.first), self.swing(last.last, closing));
        if inside.contains(&(opening as f64)) && before.size >= FULL * first.size {
            swings.insert(0, before);
        }
        if inside.contains(&(closing as f64)) && after.size >= FULL * last.size {
            swings.push(after);
        }
    }

    fn swing(self, first: usize, last: usize) -> Swing {
        let Self { y, rate, .. } = self;
        let half = y[first].midpoint(y[last]);
        let sign = (y[last] - y[first]).signum();
        let (mut middle, mut steepest, mut travelled) = (first as f64, 0.0, 0.0);
        for (i, pair) in (first..).zip(y[first..=last].windows(2)) {
            let step = pair[1] - pair[0];
            travelled += step.abs();
            if (pair[0] > half) != (pair[1] > half) && sign * step > steepest {
                (middle, steepest) = (i as f64 + (half - pair[0]) / step, sign * step);
            }
        }
        Swing {
            first,
            last,
            middle: middle / rate,
            size: (y[last] - y[first]).abs(),
            travelled,
            is_jolt: false,
        }
    }
}

/// The first extreme that the signal leaves by more than `least`, the sign of that move, and where
/// it has got so far.
fn first_extreme(y: &[f64], least: f64) -> Option<(usize, f64, usize)> {
    let (mut low, mut high) = (0, 0);
    for (i, &value) in y.iter().enumerate() {
        if value > y[low] + least {
            return Some((low, 1.0, i));
        }
        if value < y[high] - least {
            return Some((high, -1.0, i));
        }
        low = if value < y[low] { i } else { low };
        high = if value > y[high] { i } else { high };
    }
    None
}

/// The median range of equal stretches, one for each of the `ranges`, and that of the deepest.
fn depths(y: &[f64], ranges: &mut [f64]) -> [f64; 2] {
    let stretches = y.chunks_exact(y.len() / ranges.len()).map(extent);
    ranges
        .iter_mut()
        .zip(stretches)
        .for_each(|(range, stretch)| *range = stretch.max - stretch.min);
    let last = ranges.len() - 1;
    [last / 2, last - ranges.len() / DEEPEST]
        .map(|rank| *ranges.select_nth_unstable_by(rank, f64::total_cmp).1)
}

pub(super) fn mark_jolts(swings: &mut [Swing], usual_depth: f64) {
    let deep = usual_depth / LEAST_DEPTH;
    for run in swings.chunk_by_mut(|a, b| (a.size > deep) == (b.size > deep)) {
        let is_jolt = run[0].size > deep && run.len() < LEAST_RUN;
        run.iter_mut().for_each(|swing| swing.is_jolt = is_jolt);
    }
}

/// The lower and the upper quartile of the sizes of one or more swings.
pub(super) fn size_quartiles(
    swings: &[Swing],
    sizes: &mut Scratch,
    watch: &Watch,
) -> Result<[f64; 2]> {
    let sizes = sizes.take(swings.len(), watch)?;
    sizes.iter_mut().zip(swings).for_each(|(size, swing)| *size = swing.size);
    let quarter = swings.len() / 4;
    Ok([quarter, swings.len() - 1 - quarter]
        .map(|rank| *sizes.select_nth_unstable_by(rank, f64::total_cmp).1))
}
