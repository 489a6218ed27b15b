//! A series of intervals: the rate of all its beats, and which intervals tell its variability.

use super::beat::{Interval, Origin, PLAUSIBLE_MS};
use super::ectopy;
use super::pace::usual_lengths;
use crate::Result;
use crate::engine::room::Room;
use crate::engine::scratch::try_extend;

/// An interval is unusual if it is this share off the usual one. A pulse's is then not normal.
const UNUSUAL: f64 = 0.3;
/// None is in a sinus arrhythmia, whose intervals are so close to a sine that they leave only this
/// share of their variance unexplained. It takes so many to tell.
const MOST_UNEXPLAINED: f64 = 0.3;
const FEWEST_FOR_SINE: f64 = 10.0;
/// An interval is extreme if it is off by this factor. Fibrillation has few of those.
const EXTREME: f64 = 1.7;
/// Timing alone cannot find the ectopic beats if so many, and this share, of the others are unusual.
/// Nor can an ECG's forms, if as many are extreme.
const FEWEST_UNUSUAL: usize = 3;
const MOST_UNUSUAL: f64 = 0.1;
/// A pulse is uneven if its RMSSD is over this share of its mean interval, or half that if
/// unusual intervals are common.
const MOST_UNEVEN: f64 = 0.2;
/// A series is patchy if more than this share of it does not count.
const PATCHY: f64 = 0.1;
/// An interval stands for so many usual ones if it is at most this share of one short of them. The
/// pause after an early beat is shorter than that.
const SHORTFALL: f64 = 0.25;
/// A pause within this share of a multiple of the usual interval has beats that were missed. Two
/// intervals that add up to the usual one as closely have a false beat between them.
const MULTIPLE: f64 = 0.2;
/// An interval has room for a beat if it is this many times a neighbour.
const ROOMY: f64 = 1.4;
/// With more than this share of pauses, and at least so many, they are the heart's.
const RARE_PAUSES: f64 = 0.15;
const FEWEST_HEARTS_PAUSES: usize = 3;
/// That is unless more than this share of them are such multiples.
const MOST_MULTIPLES: f64 = 0.75;
/// The variability needs differences of normal intervals for this share of the intervals.
const LEAST_PAIRS: f64 = 0.15;

/// Where intervals come from, which tells how far their beats can be relied on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Ecg,
    Pulse,
    Device,
}

/// Some intervals in the order of their ends, and working memory.
#[derive(Default)]
pub(super) struct Series {
    pub intervals: Vec<Interval>,
    lengths: Vec<f64>,
    usuals: Vec<f64>,
    pub normal: Vec<Interval>,
    /// The beat number of each normal interval. Rejected and missing ones keep theirs.
    pub numbers: Vec<f64>,
    /// Whether the intervals swing as smoothly as breathing makes them.
    is_smooth: bool,
}

/// How much a series tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rhythm {
    /// The rate and the variability.
    Measurable,
    /// Only the rate.
    Irregular,
    /// Not even that.
    Unknown,
}

impl Series {
    pub(super) fn reserve(&mut self, room: Room) {
        room.for_events(&mut self.intervals);
        room.for_events(&mut self.lengths);
        room.for_events(&mut self.usuals);
        room.for_events(&mut self.normal);
        room.for_events(&mut self.numbers);
    }

    /// Gives each interval its usual length and its origin.
    pub(super) fn classify(&mut self) -> Result<()> {
        let Self { intervals, lengths, usuals, .. } = self;
        let is_plausible =
            |interval: &Interval| interval.is_trusted && PLAUSIBLE_MS.contains(&interval.length);
        lengths.clear();
        let mut plausible = intervals.iter().filter(|interval| is_plausible(interval));
        plausible.try_for_each(|interval| try_extend(lengths, [interval.length]))?;
        usual_lengths(lengths, usuals)?;
        let mut usuals = usuals.iter().copied().peekable();
        let mut usual = usuals.peek().copied().unwrap_or(f64::NAN);
        for interval in &mut *intervals {
            usual = usuals.next_if(|_| is_plausible(interval)).unwrap_or(usual);
            interval.usual = usual;
        }
        self.is_smooth = is_like_a_sine(intervals);
        ectopy::classify(intervals, lengths)
    }

    /// Whether pauses are the rhythm: they are common, and mostly no beats that were missed.
    fn is_pausing(&self) -> bool {
        let counted = self.intervals.iter().filter(|interval| interval.is_counted());
        let pauses = counted.clone().filter(|interval| interval.origin == Origin::Pause);
        let count = pauses.clone().count();
        count >= FEWEST_HEARTS_PAUSES
            && count as f64 > RARE_PAUSES * counted.count() as f64
            && pauses.filter(|pause| has_missed_beats(pause)).count() as f64
                <= MOST_MULTIPLES * count as f64
    }

    /// How many intervals can hide a beat, and are so long beside their neighbours that they
    /// may, though the rhythm does not tell.
    pub(super) fn possibly_missed_beats(&self) -> usize {
        let may_hide_a_beat = |three: &&[Interval]| {
            let shorter = three[0].length.min(three[2].length);
            let middle = &three[1];
            middle.is_counted()
                && middle.can_hide_beats
                && !has_missed_beats(middle)
                && middle.length > ROOMY * shorter
        };
        self.intervals.windows(3).filter(may_hide_a_beat).count()
    }

    /// The beats a minute, of every kind, in a series of `total` intervals.
    pub(super) fn rate(&self, source: Source, total: f64) -> f64 {
        let is_pausing = self.is_pausing();
        // Where a pulse is often lost, an unusual interval is more likely a fault than a beat.
        let is_patchy = source == Source::Pulse && self.is_patchy(total);
        // A device falls silent more often than a heart does.
        let is_lost_signal = |interval: &Interval| {
            source != Source::Ecg && !is_pausing && interval.length > *PLAUSIBLE_MS.end()
        };
        let (mut beats, mut total_ms) = (0.0, 0.0);
        for (index, interval) in self.intervals.iter().enumerate() {
            if !interval.is_counted()
                || is_patchy && self.is_unusual(interval)
                || is_lost_signal(interval)
            {
                continue;
            }
            total_ms += interval.length;
            if !is_pausing && has_missed_beats(interval) {
                beats += (interval.length / interval.usual).round();
            } else if source == Source::Ecg || !self.is_split_at(index) {
                // Only an ECG shows that a beat between two normal ones is real.
                beats += 1.0;
            }
        }
        60_000.0 * beats / total_ms
    }

    fn is_unusual(&self, interval: &Interval) -> bool {
        !self.is_smooth && is_off_usual(interval)
    }

    fn is_patchy(&self, total: f64) -> bool {
        total - self.counted() > PATCHY * total
    }

    /// The share of `total` intervals that are missing or not trusted, or of a pulse and unusual.
    pub(super) fn lacking(&self, source: Source, total: f64) -> f64 {
        let is_sound = |interval: &&Interval| {
            interval.is_counted() && !(source == Source::Pulse && self.is_unusual(interval))
        };
        1.0 - self.intervals.iter().filter(is_sound).count() as f64 / total
    }

    /// Whether an interval and the next are one usual interval, amid others that are usual too.
    fn is_split_at(&self, index: usize) -> bool {
        let first = &self.intervals[index];
        let is_usual = |length: f64| (length / first.usual - 1.0).abs() <= MULTIPLE;
        let mut sides = [index.wrapping_sub(1), index + 2]
            .into_iter()
            .filter_map(|side| self.intervals.get(side));
        first.origin == Origin::Ectopic
            && self.intervals.get(index + 1).is_some_and(|second| {
                second.is_counted()
                    && second.follows(first)
                    && is_usual(first.length + second.length)
            })
            && sides.all(|side| is_usual(side.length))
    }

    /// Picks and numbers the normal intervals. Gives the number of all, the missing ones too. If
    /// the `span` that they were sought in is known, in seconds, so are those that lack at its ends.
    pub(super) fn number(&mut self, source: Source, span: Option<[f64; 2]>) -> Result<f64> {
        let keeps_unusual = source != Source::Pulse || self.is_smooth;
        let Self { intervals, normal, numbers, .. } = self;
        normal.clear();
        numbers.clear();
        // The others are a gap, which counts by its time.
        let trusted = intervals.iter().filter(|interval| interval.is_trusted);
        let (Some(first), Some(last)) = (trusted.clone().next(), trusted.clone().next_back())
        else {
            return Ok(0.0);
        };
        // A window starts and ends within an interval, and can lose a beat at its very edge.
        let lacking = |seconds: f64, usual: f64| (1000.0 * seconds / usual - 0.5).floor().max(0.0);
        let mut total = span.map_or(0.0, |[start, _]| lacking(first.start() - start, first.usual));
        let mut previous: Option<&Interval> = None;
        for interval in trusted {
            let &Interval { length, usual, .. } = interval;
            if let Some(previous) = previous.filter(|previous| !interval.follows(previous)) {
                total += (1000.0 * (interval.start() - previous.end) / usual).round().max(1.0);
            }
            if interval.is_normal() && (keeps_unusual || !is_off_usual(interval)) {
                try_extend(normal, [*interval])?;
                try_extend(numbers, [total])?;
                total += 1.0;
            } else {
                total += (length / usual + SHORTFALL).floor().max(1.0);
            }
            previous = Some(interval);
        }
        Ok(total + span.map_or(0.0, |[_, end]| lacking(end - last.end, last.usual)))
    }

    /// The differences of the normal intervals that share a beat, once they are numbered.
    pub(super) fn differences(&self) -> impl Iterator<Item = f64> + Clone {
        let pairs = self.normal.windows(2).zip(self.numbers.windows(2));
        let joined =
            pairs.filter(|(pair, numbers)| numbers[1] - numbers[0] == 1.0 && !pair[1].is_leap);
        joined.map(|(pair, _)| pair[1].length - pair[0].length)
    }

    /// How many intervals count for the rate.
    fn counted(&self) -> f64 {
        self.intervals.iter().filter(|interval| interval.is_counted()).count() as f64
    }

    /// What can be told of a series of `total` intervals whose RMSSD is this share of their mean.
    pub(super) fn rhythm(&self, source: Source, total: f64, unevenness: f64) -> Rhythm {
        let (counted, normal) = (self.counted(), self.normal.len() as f64);
        // In bigeminy hardly two normal intervals come in a row.
        let is_broken_up =
            counted - normal >= 2.0 && (self.differences().count() as f64) < LEAST_PAIRS * counted;
        let is_chaotic = is_common(&self.intervals, |interval| {
            let is_extreme =
                (interval.length / interval.usual).max(interval.usual / interval.length) > EXTREME;
            interval.is_normal()
                && self.is_unusual(interval)
                && (source != Source::Ecg || is_extreme)
        });
        let is_irregular = is_chaotic || self.is_pausing();
        if source == Source::Pulse {
            // The early and weak pulses of such a heart go unseen, so that its rate would read low.
            let has_many_unusual = is_common(&self.intervals, |interval| self.is_unusual(interval));
            let most_uneven = if has_many_unusual { MOST_UNEVEN / 2.0 } else { MOST_UNEVEN };
            let has_lost_some = normal < counted || self.is_patchy(total);
            if is_irregular || unevenness > most_uneven && has_lost_some && !self.is_smooth {
                return Rhythm::Unknown;
            }
        }
        if is_irregular || is_broken_up { Rhythm::Irregular } else { Rhythm::Measurable }
    }
}

/// Whether a pause is a multiple of the usual interval, and can hide the beats that it lacks.
fn has_missed_beats(interval: &Interval) -> bool {
    let multiple = interval.length / interval.usual;
    interval.origin == Origin::Pause
        && interval.can_hide_beats
        && (multiple - multiple.round()).abs() <= MULTIPLE
}

/// In a sine, the sum of a value's neighbours is a fixed multiple of it.
fn is_like_a_sine(intervals: &[Interval]) -> bool {
    let [mut count, mut middles, mut sides, mut products] = [0.0; 4];
    for three in intervals.windows(3) {
        let is_joined = three[1].follows(&three[0]) && three[2].follows(&three[1]);
        if is_joined && three.iter().all(Interval::is_counted) {
            let [before, middle, after] = [0, 1, 2].map(|i| three[i].length - three[1].usual);
            count += 1.0;
            middles += middle * middle;
            sides += (before + after).powi(2);
            products += middle * (before + after);
        }
    }
    // Bigeminy is such a sine too, but its neighbours lie on the other side.
    count >= FEWEST_FOR_SINE
        && products > -0.5 * middles
        && sides - products * products / middles <= MOST_UNEXPLAINED * middles
}

fn is_off_usual(interval: &Interval) -> bool {
    (interval.length - interval.usual).abs() > UNUSUAL * interval.usual
}

/// Whether more than a few of the intervals that count are of a kind.
fn is_common(intervals: &[Interval], is_of_kind: impl Fn(&Interval) -> bool) -> bool {
    let counted = intervals.iter().filter(|interval| interval.is_counted());
    let count = counted.clone().filter(|interval| is_of_kind(interval)).count();
    count >= FEWEST_UNUSUAL && count as f64 > MOST_UNUSUAL * counted.count() as f64
}
