//! Tells normal intervals from those around ectopic beats, by their timing.
//!
//! Each limit follows the heart's own variability. So neither a strong sinus arrhythmia, which
//! changes gradually, nor fibrillation, which has no rhythm to break, passes for ectopy.

use std::ops::Range;

use super::beat::{Interval, Origin, PLAUSIBLE_MS};
use crate::Result;
use crate::engine::reduce::median;
use crate::engine::scratch::try_extend;

/// The usual change from beat to beat is found for so many intervals at a time, with as many on each side.
const BLOCK: usize = 32;

/// A premature beat's interval is below the mean of its neighbours by this many usual changes, and
/// by this share. Below the shorter of them, it is by the second of each.
const DIP_CHANGES: [f64; 2] = [4.0, 2.5];
const DIP_SHARES: [f64; 2] = [0.1, 0.08];
/// With the pause after it, it makes at most this many normal intervals.
const MOST_COMPENSATED: f64 = 2.3;
/// In bigeminy and the like, the usual change is that from one group of beats to the next.
const GROUP_SIZES: Range<usize> = 2..5;
/// There, the interval before is this many times the premature one, and the pause that many.
const GROUPED_RATIOS: [f64; 2] = [1.2, 1.45];
/// A beat that is dropped in each group leaves a pause of this many times its neighbours.
const GROUPED_PAUSE: f64 = 1.7;
/// A run starts with a drop of this share, and ends with a rebound within so many beats.
const RUN_DROP: f64 = 0.18;
const LONGEST_RUN: usize = 20;
/// So few beats before an end are a run without one.
const UNFINISHED_RUN: usize = 3;
/// A pause is longer than its neighbours by this many usual changes, and by this share. A change
/// that is as large and stays is a leap of the rate.
const PAUSE_CHANGES: f64 = 5.0;
const PAUSE_SHARE: f64 = 0.5;
/// An interval without any neighbour must be this share off the usual one.
const LONE_SHARE: f64 = 0.3;

/// Finds the origin of each interval that its beats' shapes have left normal.
pub(super) fn classify(intervals: &mut [Interval], scratch: &mut Vec<f64>) -> Result<()> {
    for first in (0..intervals.len()).step_by(BLOCK) {
        let change = usual_change(&intervals[context(first, intervals.len())], scratch)?;
        intervals[first..]
            .iter_mut()
            .take(BLOCK)
            .for_each(|interval| interval.usual_change = change);
    }
    // The last two normal intervals, the latest first.
    let mut normal = [None; 2];
    for index in 0..intervals.len() {
        if index == 0 || !intervals[index].follows(&intervals[index - 1]) {
            normal = [None; 2];
        }
        if intervals[index].origin == Origin::Normal {
            let timing = Timing { intervals, index, normal, change: intervals[index].usual_change };
            match timing.premature_beats(scratch)? {
                0 if timing.is_pause(scratch)? => intervals[index].origin = Origin::Pause,
                0 => {
                    intervals[index].is_leap = timing.is_leap();
                    normal = [Some(intervals[index].length), normal[0]];
                }
                count => mark_ectopic(intervals, index..index + count),
            }
        }
    }
    Ok(())
}

/// Notes that these intervals end with ectopic beats.
pub(super) fn mark_ectopic(intervals: &mut [Interval], ectopic: Range<usize>) {
    intervals[ectopic.clone()].iter_mut().for_each(|interval| interval.origin = Origin::Ectopic);
    if let Some(next) = intervals.get_mut(ectopic.end).filter(|next| next.origin == Origin::Normal)
    {
        next.origin = Origin::AfterEctopic;
    }
}

/// The intervals that the block of this one is judged by. A short series is taken whole.
fn context(index: usize, count: usize) -> Range<usize> {
    let first = (index / BLOCK * BLOCK).saturating_sub(BLOCK).min(count.saturating_sub(3 * BLOCK));
    first..count.min(first + 3 * BLOCK)
}

/// The median change between normal intervals that share a beat, or 0 if none do.
fn usual_change(intervals: &[Interval], scratch: &mut Vec<f64>) -> Result<f64> {
    scratch.clear();
    for pair in intervals.windows(2) {
        if pair[0].is_normal() && pair[1].is_normal() && pair[1].follows(&pair[0]) {
            try_extend(scratch, [(pair[1].length - pair[0].length).abs()])?;
        }
    }
    Ok(if scratch.is_empty() { 0.0 } else { median(scratch) })
}

/// One interval amid its neighbours. Lengths are in ms.
struct Timing<'a> {
    intervals: &'a [Interval],
    index: usize,
    normal: [Option<f64>; 2],
    change: f64,
}

impl Timing<'_> {
    fn here(&self) -> &Interval {
        &self.intervals[self.index]
    }

    /// The length of an interval, if it shares a beat with the one before it.
    fn joined(&self, index: usize) -> Option<f64> {
        let interval = self.intervals.get(index)?;
        interval.follows(&self.intervals[index.checked_sub(1)?]).then_some(interval.length)
    }

    fn previous(&self) -> Option<f64> {
        self.joined(self.index).map(|_| self.intervals[self.index - 1].length)
    }

    fn is_lone(&self) -> bool {
        self.previous().is_none() && self.joined(self.index + 1).is_none()
    }

    /// How many premature beats come in a row, from the one that ends this interval.
    fn premature_beats(&self, scratch: &mut Vec<f64>) -> Result<usize> {
        let &Interval { length, usual, .. } = self.here();
        if self.is_lone() {
            return Ok(usize::from(length < (1.0 - LONE_SHARE) * usual));
        }
        let before = self.normal[0].unwrap_or(usual);
        let after = self.joined(self.index + 1).unwrap_or(usual);
        let [least_dip, least_side] =
            [0, 1].map(|i| (DIP_CHANGES[i] * self.change).max(DIP_SHARES[i] * before));
        // A longer pause does not make up for this beat, and so says nothing of it.
        let rebound = if length + after <= MOST_COMPENSATED * before { after } else { before };
        if before.midpoint(rebound) - length > least_dip && before.min(after) - length > least_side
        {
            return Ok(1);
        }

        let previous = self.previous().unwrap_or(usual);
        if previous > GROUPED_RATIOS[0] * length
            && after > GROUPED_RATIOS[1] * length
            && previous.min(after) - length > DIP_CHANGES[0] * self.change_of_groups(scratch)?
        {
            return Ok(1);
        }

        // One long interval does not make the ordinary ones after it a run.
        let level = before.min(self.normal[1].unwrap_or(usual));
        if level - length > least_dip.max(RUN_DROP * level) {
            return Ok(self.run_length(level.midpoint(length), least_dip));
        }
        Ok(0)
    }

    /// The least median change between intervals that are one group of beats apart.
    fn change_of_groups(&self, scratch: &mut Vec<f64>) -> Result<f64> {
        let near = &self.intervals[context(self.index, self.intervals.len())];
        let mut least = self.change;
        for size in GROUP_SIZES.filter(|size| near.len() > size + 3) {
            scratch.clear();
            let changes = near.iter().zip(&near[size..]).map(|(a, b)| (b.length - a.length).abs());
            try_extend(scratch, changes)?;
            least = least.min(median(scratch));
        }
        Ok(least)
    }

    /// The beats until an interval leaps by `least_leap` to over `threshold`. Without that it is a
    /// change of rate, and 0.
    fn run_length(&self, threshold: f64, least_leap: f64) -> usize {
        for count in 1..LONGEST_RUN {
            let Some(length) = self.joined(self.index + count) else {
                return if count <= UNFINISHED_RUN { count } else { 0 };
            };
            let leap = length - self.intervals[self.index + count - 1].length;
            if length > threshold && leap > least_leap {
                return count;
            }
        }
        0
    }

    fn is_pause(&self, scratch: &mut Vec<f64>) -> Result<bool> {
        let &Interval { length, usual, .. } = self.here();
        let before = self.normal[0].unwrap_or(usual);
        let after = self.joined(self.index + 1).unwrap_or(usual);
        // Two pauses can come in a row. Three long intervals are a slower rate.
        let later = self.joined(self.index + 2).unwrap_or(usual);
        let (neighbour, share) = match self.previous() {
            Some(_) => (before.max(after.min(later)), PAUSE_SHARE),
            None if self.is_lone() => (usual, LONE_SHARE),
            // The first interval can follow an ectopic beat that is not seen.
            None => (before.max(after), DIP_SHARES[0]),
        };
        let excess = length - neighbour;
        Ok(length > *PLAUSIBLE_MS.end()
            || excess > (PAUSE_CHANGES * self.change).max(share * neighbour)
            || length > GROUPED_PAUSE * neighbour
                && excess > PAUSE_CHANGES * self.change_of_groups(scratch)?)
    }

    fn is_leap(&self) -> bool {
        let length = self.here().length;
        self.previous().is_some_and(|previous| {
            (length - previous).abs()
                > (PAUSE_CHANGES * self.change).max(PAUSE_SHARE * length.min(previous))
        })
    }
}
