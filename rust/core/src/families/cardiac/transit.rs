//! Pairs R peaks with their pulses, which a monitor can delay by more than a beat.

use std::ops::RangeInclusive;

use crate::engine::reduce::median;
use crate::{Error, Result};

/// The shortest and the longest usual time from an R peak to its pulse, in ms.
pub const TRANSIT_LIMITS: [f64; 2] = [80.0, 1000.0];

/// At most so many beats share one usual time.
const BLOCK: usize = 128;
/// A foot may be that of the last beat that is early enough, of one up to four before that, or of
/// the next.
const LAGS: [isize; 6] = [0, 1, 2, 3, 4, -1];
/// No foot comes more seconds after its beat.
const HORIZON: f64 = 2.5;
/// A change of the time from beat to beat counts up to these seconds, so that no stray foot decides.
const LARGEST_CHANGE: f64 = 0.05;
/// Another lag wins if its times are steadier by so many standard errors.
const EVIDENCE: f64 = 2.5;
/// A longer time holds a device's delay, which could as well be a beat longer. So it must win over
/// all that are within the limits, and differ from it by more than the second.
const BODILY: f64 = 0.4;
const SAME: f64 = 0.1;
/// A time lies within this share of an interval of the usual one. Half of all do so by chance, and
/// this share must.
const REACH: f64 = 0.25;
const LEAST_PAIRED: f64 = 2.0 / 3.0;

/// Refuses limits of the usual time that hold none.
pub(crate) fn check_transit_limits([shortest, longest]: [f64; 2]) -> Result<()> {
    if 0.0 <= shortest && shortest < longest {
        return Ok(());
    }
    Err(Error::Unfit(format!("expected 0 <= shortest < longest, got {shortest:?} and {longest:?}")))
}

/// As [`transit_times`], but the `limits` and the result are in ms, and the `feet` in any order.
pub fn transit_times_in_ms(beats: &[f64], feet: &[f64], limits: [f64; 2]) -> Result<Vec<f64>> {
    check_transit_limits(limits)?;
    let [shortest, longest] = limits.map(|limit| limit / 1000.0);
    let mut feet = feet.to_vec();
    feet.sort_by(f64::total_cmp);
    Ok(transit_times(beats, &feet, shortest..=longest).iter().map(|time| 1000.0 * time).collect())
}

/// The time from each of the `beats` to its pulse among the `feet`. Both lists ascend. NaN if it has
/// no pulse, or if the usual time is unknown or not within `limits`. All are in seconds.
pub fn transit_times(beats: &[f64], feet: &[f64], limits: RangeInclusive<f64>) -> Vec<f64> {
    let shortest = *limits.start();
    let horizon = HORIZON.max(*limits.end());
    let count = beats.len().div_ceil(BLOCK);
    let blocks: Vec<_> = (0..count)
        .map(|i| &beats[i * beats.len() / count..(i + 1) * beats.len() / count])
        .map(|block| (block, candidates(block, feet, shortest, horizon)))
        .collect();
    // One choice serves all blocks, so that the times never hop by a beat.
    let pairing = |overall: f64| {
        let off = |time: &f64| (time - overall).abs();
        let mut times = Vec::with_capacity(beats.len());
        for (block, candidates) in &blocks {
            let usual = candidates.iter().copied().min_by(|a, b| off(a).total_cmp(&off(b)));
            times.extend(
                block.iter().map(|beat| nearest(feet, beat + usual.unwrap_or(overall)) - beat),
            );
        }
        (median(&mut times.clone()), times)
    };
    let pairings: Vec<_> =
        candidates(beats, feet, shortest, horizon).into_iter().map(pairing).collect();
    let Some(mut times) = chosen(&pairings, &limits).cloned() else {
        return vec![f64::NAN; beats.len()];
    };
    let mut rest = &mut times[..];
    for (block, _) in &blocks {
        let (block_times, later) = rest.split_at_mut(block.len());
        drop_strays(block, feet, block_times);
        rest = later;
    }
    times
}

/// The steadiest of the pairings, each with its median, or else the first if that is plausible.
fn chosen<'a>(
    pairings: &'a [(f64, Vec<f64>)],
    limits: &RangeInclusive<f64>,
) -> Option<&'a Vec<f64>> {
    let (usual, times) = pairings
        .iter()
        .reduce(|best, other| if is_steadier(&other.1, &best.1) { other } else { best })?;
    let is_rival = |(time, others): &(f64, Vec<f64>)| {
        limits.contains(time) && (time - usual).abs() > SAME && !is_steadier(times, others)
    };
    let is_known = *usual <= BODILY || !pairings.iter().any(is_rival);
    (is_known && limits.contains(usual)).then_some(times)
}

fn drop_strays(beats: &[f64], feet: &[f64], times: &mut [f64]) {
    let mut intervals: Vec<_> = beats.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let usual = median(&mut times.to_vec());
    let reach = REACH * median(&mut intervals).min(HORIZON);
    for (time, &beat) in times.iter_mut().zip(beats) {
        if (*time - usual).abs() > reach || nearest(beats, beat + *time - usual) != beat {
            *time = f64::NAN;
        }
    }
    let paired = times.iter().filter(|time| !time.is_nan()).count();
    let possible = around(beats, feet, [usual - reach, usual + reach]).len().min(beats.len());
    if (paired as f64) < LEAST_PAIRED * possible as f64 {
        times.fill(f64::NAN);
    }
}

/// The feet from so long after the first beat to so long after the last.
fn around<'a>(beats: &[f64], feet: &'a [f64], [from, to]: [f64; 2]) -> &'a [f64] {
    let index = |time: f64| feet.partition_point(|&foot| foot < time);
    beats
        .first()
        .zip(beats.last())
        .and_then(|(first, last)| feet.get(index(first + from)..index(last + to)))
        .unwrap_or_default()
}

/// For each lag, the median time to a foot from the beat that is so many before the last one over
/// `shortest` ago. It goes by the feet, as each has a beat, but an early beat can lack a pulse.
fn candidates(beats: &[f64], feet: &[f64], shortest: f64, horizon: f64) -> Vec<f64> {
    let feet = around(beats, feet, [0.0, horizon]);
    // Feet that follow the last beat's own would outvote those of a few beats.
    let end =
        beats.last().map_or(0, |beat| feet.partition_point(|foot| foot - beat <= shortest) + 1);
    let earlier: Vec<_> = feet
        .iter()
        .take(end)
        .map(|foot| beats.partition_point(|beat| foot - beat > shortest))
        .collect();
    let usual = |lag: isize| {
        let time = |(foot, earlier): (&f64, &usize)| {
            Some(foot - beats.get(earlier.checked_add_signed(-1 - lag)?)?)
        };
        let mut times: Vec<_> =
            feet.iter().zip(&earlier).filter_map(time).filter(|t| t.abs() <= horizon).collect();
        let middle = times.len().checked_sub(1)? / 2;
        Some(*times.select_nth_unstable_by(middle, f64::total_cmp).1)
    };
    LAGS.into_iter().filter_map(usual).collect()
}

fn nearest(ascending: &[f64], time: f64) -> f64 {
    let after = ascending.partition_point(|&listed| listed < time).min(ascending.len() - 1);
    let [before, after] = [after.saturating_sub(1), after].map(|i| ascending[i]);
    if time - before <= after - time { before } else { after }
}

/// Times to another beat's pulse vary as the intervals do.
fn is_steadier(times: &[f64], others: &[f64]) -> bool {
    // Rounding errors must not decide where the heart is as steady as a clock.
    let change = |pair: &[f64]| (pair[1] - pair[0]).abs().clamp(1e-4, LARGEST_CHANGE);
    let gains = times
        .windows(2)
        .zip(others.windows(2))
        .map(|(pair, other_pair)| change(other_pair) - change(pair));
    gains.clone().sum::<f64>() > EVIDENCE * gains.map(|gain| gain * gain).sum::<f64>().sqrt()
}
