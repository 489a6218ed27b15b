//! Finds the lines of mains hum in a spectrum: 50 or 60 Hz and their harmonics, aliased or not.

use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

const MAINS: [f64; 2] = [50.0, 60.0];
const HARMONICS: u8 = 9;
pub(super) const MOST_LINES: usize = MAINS.len() * HARMONICS as usize;
/// The mains are at most so many Hz off.
const DRIFT: f64 = 0.6;
/// A line's frequency is known to this share of a bin.
const PRECISION: f64 = 0.4;
/// Peaks within so many bins are one line.
const SAME_LINE: f64 = 1.5;

/// A line is held against the bins within so many Hz on each side, within these counts, but none
/// farther than the last.
const NEAR_HZ: f64 = 8.0;
const NEIGHBOURS: [f64; 2] = [12.0, 128.0];
const FAR_HZ: f64 = 50.0;
const FEWEST_NEIGHBOURS: usize = 4;
/// The level of so many neighbours is so uncertain that a line must be twice as tall.
const NEIGHBOURS_FOR_DOUBLE_HEIGHT: f64 = 12.0;

/// How many times the neighbours' mean power a line needs: a fundamental, a harmonic with no other
/// sign of hum, and one of the mains that were found.
const FUNDAMENTAL_HEIGHT: f64 = 9.0;
const LONE_HEIGHT: f64 = 13.0;
const EXPECTED_HEIGHT: f64 = 5.0;

/// One harmonic of the mains. Frequencies are in Hz, as the samples show them.
#[derive(Clone, Copy)]
pub(super) struct Line {
    mains: usize,
    harmonic: u8,
    /// Where it lies if the mains are not off.
    pub(super) centre: f64,
    /// Where it was found.
    pub(super) frequency: f64,
}

impl Line {
    /// How far it can lie from its centre.
    pub(super) fn tolerance(&self) -> f64 {
        DRIFT * f64::from(self.harmonic)
    }

    fn offset(&self) -> f64 {
        (self.frequency - self.centre).abs()
    }
}

/// A window's periodogram, from frequency zero.
pub(super) struct Search<'a> {
    pub(super) power: &'a [f64],
    pub(super) seconds: f64,
    pub(super) fs: f64,
    /// The band of the muscle, in Hz.
    pub(super) band: &'a RangeInclusive<f64>,
}

impl Search<'_> {
    /// Adds the lines that `lines` lacks, and tells whether there were any.
    pub(super) fn add_lines(&self, lines: &mut Vec<Line>) -> bool {
        let known = lines.len();
        for harmonic in 1..=HARMONICS {
            let mut both = [0, 1].map(|mains| self.new_line(mains, harmonic, &lines[..known]));
            // A very short window shows one peak for 50 and 60 Hz, and the nearer takes it.
            if matches!(both, [Some(fifty), Some(sixty)] if sixty.offset() < fifty.offset()) {
                both.reverse();
            }
            for line in both.into_iter().flatten() {
                let bins_to = |other: &Line| (line.frequency - other.frequency) * self.seconds;
                if lines[known..].iter().all(|other| bins_to(other).abs() > SAME_LINE) {
                    lines.push(line);
                }
            }
        }
        lines.len() > known
    }

    fn new_line(&self, mains: usize, harmonic: u8, known: &[Line]) -> Option<Line> {
        let nominal = MAINS[mains] * f64::from(harmonic);
        let is_sought = harmonic == 1 || nominal <= *self.band.end() || !known.is_empty();
        if !is_sought || known.iter().any(|line| (line.mains, line.harmonic) == (mains, harmonic)) {
            return None;
        }
        // Aliases can lie anywhere, so they get no benefit of the doubt.
        let is_expected = nominal <= self.fs / 2.0 && known.iter().any(|line| line.mains == mains);
        let height = match harmonic {
            _ if is_expected => EXPECTED_HEIGHT,
            1 => FUNDAMENTAL_HEIGHT,
            _ => LONE_HEIGHT,
        };
        let centre = (nominal - self.fs * (nominal / self.fs).round()).abs();
        let mut line = Line { mains, harmonic, centre, frequency: centre };
        line.frequency = self.peak_near(&line, height)?;
        (line.offset() <= line.tolerance() + PRECISION / self.seconds).then_some(line)
    }

    /// The frequency of the tallest peak where the line can lie, if it has this `height`.
    fn peak_near(&self, line: &Line, height: f64) -> Option<f64> {
        let Self { power, seconds, .. } = *self;
        let first = (((line.centre - line.tolerance()) * seconds).ceil() as usize).max(2) - 1;
        let last = (((line.centre + line.tolerance()) * seconds) as usize + 1).min(power.len() - 1);
        // A line between two bins is shared by them.
        let pairs = (first..last).map(|bin| (bin, power[bin] + power[bin + 1]));
        let (peak, top) = pairs.reduce(|best, pair| if pair.1 > best.1 { pair } else { best })?;

        let neighbours = self.neighbours(line, first, last);
        let count = neighbours[0].len() + neighbours[1].len();
        // The more bins are searched, the taller is the tallest by chance.
        let by_chance = ((last - first) as f64).ln();
        let needed = (height + by_chance) * (1.0 + NEIGHBOURS_FOR_DOUBLE_HEIGHT / count as f64);
        // The median power of noise is ln 2 of its mean.
        let highest_median = top * LN_2 / needed;
        let count_lower = |side: &[f64]| side.iter().filter(|&&bin| bin < highest_median).count();
        let lower = count_lower(neighbours[0]) + count_lower(neighbours[1]);
        if count < FEWEST_NEIGHBOURS || 2 * lower <= count {
            return None;
        }
        let [below, above] = [power[peak].sqrt(), power[peak + 1].sqrt()];
        Some((peak as f64 + above / (below + above)) / seconds)
    }

    /// The power on each side of the bins from `first` to `last`.
    fn neighbours(&self, line: &Line, first: usize, last: usize) -> [&[f64]; 2] {
        let Self { power, seconds, band, .. } = *self;
        let near = (NEAR_HZ * seconds).clamp(NEIGHBOURS[0], NEIGHBOURS[1]);
        let reach = near.min(FAR_HZ * seconds) as usize;
        let (mut start, mut end) =
            (first.saturating_sub(reach).max(1), power.len().min(last + 1 + reach));
        // Any muscle stands out from what a filter has emptied.
        if band.contains(&line.centre) {
            start = start.max((band.start() * seconds).ceil() as usize);
            end = end.min((band.end() * seconds) as usize + 1);
        }
        [start..first, last + 1..end].map(|bins| power.get(bins).unwrap_or_default())
    }
}
