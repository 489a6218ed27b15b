//! Tells whether every other pulse was so weak that it passed for a second wave.

use std::ops::RangeInclusive;

use super::beat::Beat;
use super::parabola;
use crate::Result;
use crate::engine::reduce::median;
use crate::engine::scratch::{Scratch, split};
use crate::engine::search::{first_largest, first_smallest};
use crate::engine::watch::Watch;

/// A weak pulse rises at least this share as steeply as the one before it.
const LEAST_RISE: f64 = 0.15;
/// Unlike a second wave, it is a smaller copy of that one. It comes at this share of the interval.
/// Its time from the steepest rise to the steepest fall, and the ratio of those slopes, are these
/// shares of that one's.
const COPY: [RangeInclusive<f64>; 3] = [0.46..=0.55, 0.7..=1.1, 0.85..=1.6];

/// Whether the usual interval between the `beats` holds another pulse.
pub(super) fn is_halved(
    beats: &[Beat],
    slopes: &[f64],
    scratch: &mut Scratch,
    watch: &Watch,
) -> Result<bool> {
    let pairs = beats.windows(2).map(|pair| [pair[0].centre, pair[1].centre]);
    let rises = |&[first, last]: &[usize; 2]| {
        slopes[first.midpoint(last)] >= 0.5 * LEAST_RISE * slopes[first]
    };
    let count = pairs.clone().filter(rises).count();
    if 2 * count <= pairs.len() {
        return Ok(false);
    }
    let mut measures: [_; 4] = split(scratch.take(4 * count, watch)?);
    for (index, [first, last]) in pairs.filter(rises).enumerate() {
        let reach = (last - first) / 8;
        let from = first.midpoint(last) - reach;
        let middle = from + first_largest(&slopes[from..=from + 2 * reach]);
        let fall = |rise: usize, end: usize| rise + first_smallest(&slopes[rise..=end]);
        // The time and the slope of each pulse's steepest rise and steepest fall.
        let (start, up) = vertex(slopes, first);
        let (stop, down) = vertex(slopes, fall(first, middle));
        let (weak_start, weak_up) = vertex(slopes, middle);
        let (weak_stop, weak_down) = vertex(slopes, fall(middle, last));
        let (end, _) = vertex(slopes, last);
        let ratios = [
            weak_up / up,
            (weak_start - start) / (end - start),
            (weak_stop - weak_start) / (stop - start),
            (weak_down / weak_up) / (down / up),
        ];
        measures.iter_mut().zip(ratios).for_each(|(all, ratio)| all[index] = ratio.abs());
        watch.tick(last - first)?;
    }
    let [rise, shape @ ..] = measures.map(median);
    Ok(rise >= LEAST_RISE && COPY.iter().zip(&shape).all(|(range, ratio)| range.contains(ratio)))
}

/// The place and the value of the extreme near sample `i`, by a parabola.
fn vertex(y: &[f64], i: usize) -> (f64, f64) {
    let (before, after) = (y[i.saturating_sub(1)], y[(i + 1).min(y.len() - 1)]);
    let shift = parabola::vertex(before, y[i], after);
    let shift = if shift.abs() <= 0.5 { shift } else { 0.0 };
    (i as f64 + shift, y[i] + 0.25 * (after - before) * shift)
}
