//! The usual step of times that may be rounded, late or shared by a packet.

use super::unit::{Candidates, ROUGH_TOLERANCE};
use crate::stats::{mean, median_of, steps, upper_median};

/// A clock's rounding and jitter even out over this many rows, unless its packets are long.
pub(super) const SPAN: usize = 64;

/// The step over stretches in which jitter evens out, without those that have a gap.
pub(super) fn usual_step(times: &[f64]) -> f64 {
    let span = (times.len().saturating_sub(1) / 4).clamp(1, 4 * SPAN);
    let mut steps: Vec<f64> =
        times.windows(span + 1).map(|times| (times[span] - times[0]) / span as f64).collect();
    let median = upper_median(&mut steps);
    mean(steps.into_iter().filter(|step| (step - median).abs() <= 0.02 * median))
}

/// The rows after which time moves on further than on average. If rows come in packets, those are
/// the packets' last.
pub(super) fn packet_ends(times: &[f64]) -> Vec<usize> {
    let mean_step = mean(steps(times));
    steps(times).enumerate().filter(|&(_, step)| step > mean_step).map(|(row, _)| row).collect()
}

/// Several measures of the step, of which one is right whatever disturbs the times.
pub(super) fn likely_steps(times: &[f64], packet_ends: &[usize]) -> Vec<f64> {
    let mut likely = vec![usual_step(times), median_of(steps(times)), mean(steps(times))];
    if packet_ends.len() > 1 {
        // The first and the last packet can be cut short, and so only those between count.
        // A packet has the time of its last row, or of its first.
        for side in [0, 1] {
            likely.push(median_of(packet_ends.windows(2).map(|ends| {
                (times[ends[1] + side] - times[ends[0] + side]) / (ends[1] - ends[0]) as f64
            })));
        }
    }
    likely
}

/// Tells from a few rows a column that rises evenly, and at the user's rate if there is one.
pub fn runs_like_a_clock(times: &[f64], fs: Option<f64>) -> bool {
    if times.len() < 5 || !steps(times).all(|step| step > 0.0) {
        return false;
    }
    let usual = median_of(steps(times));
    let (even, uneven): (Vec<f64>, Vec<f64>) =
        steps(times).partition(|step| (step - usual).abs() <= 0.55 * usual);
    match fs {
        _ if uneven.len() > 1 => false,
        Some(fs) => {
            // Only the steps count here. A clock whose size contradicts them is refused later.
            let units = Candidates { fs, stated: None, first: 0.0 };
            units.fitting(&[mean(even)], ROUGH_TOLERANCE).is_some()
        }
        None => even.iter().all(|step| (step - usual).abs() <= 0.1 * usual),
    }
}
