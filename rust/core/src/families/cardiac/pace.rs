//! The usual interval around each beat, in a window whose rate may change.

use crate::Result;
use crate::engine::reduce::median;
use crate::engine::scratch::try_extend;

/// The local median is of so many intervals. A run under half as long is no change of rate.
const NEIGHBOURS: usize = 41;
/// It takes the place of the window's if it is over this share off, and three quarters of them are
/// within this share of the one before. In bigeminy or noise they are not, and their median is no rate.
const CHANGE: f64 = 0.15;

/// Fills `usual` with one length for each of `lengths`, and tells whether they differ.
pub(super) fn usual_lengths(lengths: &[f64], usual: &mut Vec<f64>) -> Result<bool> {
    usual.clear();
    try_extend(usual, lengths.iter().copied())?;
    let overall = median(usual);
    let n = lengths.len();
    usual.fill(overall);
    if n <= NEIGHBOURS {
        return Ok(false);
    }
    // Counts tell where the median is off, so that a steady heart costs none.
    let marks = |i: usize| {
        let (length, before) = (lengths[i], lengths[i.saturating_sub(1)]);
        let is_even = (length - before).abs() <= CHANGE * before;
        let is_short = length < (1.0 - CHANGE) * overall;
        let is_long = length > (1.0 + CHANGE) * overall;
        [is_short, is_long, is_even].map(usize::from)
    };
    let mut counts = [0; 3];
    let mut changes = false;
    for last in 0..n {
        counts.iter_mut().zip(marks(last)).for_each(|(count, mark)| *count += mark);
        let Some(first) = (last + 1).checked_sub(NEIGHBOURS) else { continue };
        let [short, long, even] = counts;
        if 2 * short.max(long) > NEIGHBOURS && 4 * even > 3 * NEIGHBOURS {
            let mut neighbours = [0.0; NEIGHBOURS];
            neighbours.copy_from_slice(&lengths[first..=last]);
            let middle = first + NEIGHBOURS / 2;
            let start = if first == 0 { 0 } else { middle };
            let end = if last + 1 == n { last } else { middle };
            usual[start..=end].fill(median(&mut neighbours));
            changes = true;
        }
        counts.iter_mut().zip(marks(first)).for_each(|(count, mark)| *count -= mark);
    }
    Ok(changes)
}
