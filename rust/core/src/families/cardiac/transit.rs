//! Pairs R peaks with their pulses, which a monitor can delay by more than a beat.

use std::ops::RangeInclusive;

use crate::engine::reduce::median;
use crate::engine::room::{Room, reserve};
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

/// The time in ms from each of the `beats` to its pulse among the `feet`, or NaN. Both lists are in
/// seconds, and the feet in any order. The `limits` of the usual time are in ms.
pub fn transit_times_in_ms(beats: &[f64], feet: &[f64], limits: [f64; 2]) -> Result<Vec<f64>> {
    check_transit_limits(limits)?;
    let [shortest, longest] = limits.map(|limit| limit / 1000.0);
    let mut feet = feet.to_vec();
    feet.sort_by(f64::total_cmp);
    let mut pairer = Pairer::default();
    let times = pairer.transit_times(beats, &feet, shortest..=longest);
    Ok(times.iter().map(|time| 1000.0 * time).collect())
}

/// Pairs one list of beats after another with their pulses.
#[derive(Default)]
pub(crate) struct Pairer {
    /// Each block's [`candidates`].
    of_blocks: Vec<Candidates>,
    /// One for each of the candidates of all beats.
    pairings: [Pairing; LAGS.len()],
    scratch: Lists,
}

/// For each of the [`LAGS`], the usual time if any foot has one.
type Candidates = [Option<f64>; LAGS.len()];

/// Each beat's time to a foot, and their median.
#[derive(Default)]
struct Pairing {
    times: Vec<f64>,
    usual: f64,
}

#[derive(Default)]
struct Lists {
    earlier: Vec<usize>,
    values: Vec<f64>,
}

impl Lists {
    fn median(&mut self, values: impl IntoIterator<Item = f64>) -> f64 {
        self.values.clear();
        self.values.extend(values);
        median(&mut self.values)
    }
}

impl Pairer {
    pub(crate) fn reserve(&mut self, room: Room) {
        reserve(&mut self.of_blocks, room.events().div_ceil(BLOCK));
        self.pairings.iter_mut().for_each(|pairing| room.for_events(&mut pairing.times));
        room.for_events(&mut self.scratch.earlier);
        room.for_events(&mut self.scratch.values);
    }

    /// The time from each of the `beats` to its pulse among the `feet`. Both lists ascend. NaN if it
    /// has no pulse, or if the usual time is unknown or not within `limits`. All are in seconds.
    pub(crate) fn transit_times(
        &mut self,
        beats: &[f64],
        feet: &[f64],
        limits: RangeInclusive<f64>,
    ) -> &[f64] {
        let Self { of_blocks, pairings, scratch } = self;
        let shortest = *limits.start();
        let horizon = HORIZON.max(*limits.end());
        let count = beats.len().div_ceil(BLOCK);
        let blocks = || (0..count).map(|i| i * beats.len() / count..(i + 1) * beats.len() / count);
        of_blocks.clear();
        of_blocks.extend(
            blocks().map(|block| candidates(&beats[block], feet, shortest, horizon, scratch)),
        );

        // One choice serves all blocks, so that the times never hop by a beat.
        let choices = candidates(beats, feet, shortest, horizon, scratch).into_iter().flatten();
        let tried = choices.clone().count();
        for (overall, Pairing { times, usual }) in choices.zip(&mut *pairings) {
            let off = |time: &f64| (time - overall).abs();
            times.clear();
            for (block, candidates) in blocks().zip(&*of_blocks) {
                let closest = candidates.iter().flatten().min_by(|a, b| off(a).total_cmp(&off(b)));
                let in_block = closest.copied().unwrap_or(overall);
                times.extend(beats[block].iter().map(|beat| nearest(feet, beat + in_block) - beat));
            }
            *usual = scratch.median(times.iter().copied());
        }
        let Some(best) = chosen(&pairings[..tried], &limits) else {
            scratch.values.clear();
            scratch.values.resize(beats.len(), f64::NAN);
            return &scratch.values;
        };
        let times = &mut pairings[best].times;
        for block in blocks() {
            drop_strays(&beats[block.clone()], feet, &mut times[block], scratch);
        }
        times
    }
}

/// The place of the steadiest of the pairings, or else of the first if that is plausible.
fn chosen(pairings: &[Pairing], limits: &RangeInclusive<f64>) -> Option<usize> {
    let best = (0..pairings.len()).reduce(|best, other| {
        if is_steadier(&pairings[other].times, &pairings[best].times) { other } else { best }
    })?;
    let Pairing { times, usual } = &pairings[best];
    let is_rival = |other: &Pairing| {
        limits.contains(&other.usual)
            && (other.usual - usual).abs() > SAME
            && !is_steadier(times, &other.times)
    };
    let is_known = *usual <= BODILY || !pairings.iter().any(is_rival);
    (is_known && limits.contains(usual)).then_some(best)
}

fn drop_strays(beats: &[f64], feet: &[f64], times: &mut [f64], scratch: &mut Lists) {
    let intervals = beats.windows(2).map(|pair| pair[1] - pair[0]);
    let usual = scratch.median(times.iter().copied());
    let reach = REACH * scratch.median(intervals).min(HORIZON);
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
fn candidates(
    beats: &[f64],
    feet: &[f64],
    shortest: f64,
    horizon: f64,
    scratch: &mut Lists,
) -> Candidates {
    let feet = around(beats, feet, [0.0, horizon]);
    // Feet that follow the last beat's own would outvote those of a few beats.
    let end =
        beats.last().map_or(0, |beat| feet.partition_point(|foot| foot - beat <= shortest) + 1);
    let Lists { earlier, values: times } = scratch;
    earlier.clear();
    earlier.extend(
        feet.iter().take(end).map(|foot| beats.partition_point(|beat| foot - beat > shortest)),
    );
    LAGS.map(|lag| {
        let time = |(foot, earlier): (&f64, &usize)| {
            Some(foot - beats.get(earlier.checked_add_signed(-1 - lag)?)?)
        };
        times.clear();
        times.extend(feet.iter().zip(&*earlier).filter_map(time).filter(|t| t.abs() <= horizon));
        let middle = times.len().checked_sub(1)? / 2;
        Some(*times.select_nth_unstable_by(middle, f64::total_cmp).1)
    })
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
