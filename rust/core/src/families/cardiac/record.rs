//! What only a whole recording tells: which way up a PPG is, and all of its beats.

use std::collections::VecDeque;
use std::ops::Range;

use super::polarity::Vote;
use super::pulse::{self, Msptd};
use super::{Beat, HRV, Heart, Memory, Wave};
use crate::Result;
use crate::engine::corrections::WindowCorrections;
use crate::engine::options::Options;
use crate::engine::parallel;
use crate::engine::room::Room;
use crate::engine::scratch::try_extend;
use crate::engine::search::runs;
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// Fewer seconds than these wait for more before their vote is final.
const VOTING_SECONDS: f64 = 5.0;

/// An R peak or a pulse of a recording. Its times are in seconds from the first sample.
#[derive(Clone, Copy, Debug)]
pub struct RecordBeat {
    /// Its peak.
    pub peak: f64,
    /// What intervals run between: an R peak, or a pulse's foot.
    pub mark: f64,
    /// A pulse's height.
    pub amplitude: f64,
    /// In ms since the last beat. It is NaN after a gap, and unless both beats are trusted.
    pub interval: f64,
    /// Whether it is like its neighbours, in a stretch that is no noise.
    pub is_trusted: bool,
    /// Whether it is premature or, in an ECG, of another form than the normal beats.
    pub is_ectopic: bool,
}

/// The stretches between gaps that are long enough to hold a beat.
fn stretches(samples: &[f64], fs: f64) -> Result<impl Iterator<Item = Range<usize>>> {
    let fewest = *HRV.lengths_at(fs)?.start();
    Ok(runs(samples, f64::is_finite).filter(move |stretch| stretch.len() >= fewest))
}

/// Finds and judges the beats of each stretch between gaps.
pub(crate) fn beats_of_record(
    samples: &[f64],
    fs: f64,
    wave: Wave,
    corrections: WindowCorrections,
    options: &Options,
) -> Result<Vec<RecordBeat>> {
    let heart = Heart::new(fs, wave)?;
    let mut parts: Vec<_> = stretches(samples, fs)?.map(|stretch| (stretch, Vec::new())).collect();
    parallel::for_each(
        options,
        parts.iter_mut(),
        |(stretch, found), memory: &mut Memory, watch| {
            let corrections = corrections.after(stretch.start);
            let window = Window::screen_with(&samples[stretch.clone()], corrections, watch)?;
            let Some(window) = window else { return Ok(()) };
            heart.find(&window, memory, watch)?;
            heart.judge_each(&window, memory, watch)?;
            let start = stretch.start as f64 / fs;
            let mut last_trusted: Option<&Beat> = None;
            for beat in &memory.beats {
                let mark = beat.transit_mark(fs);
                let is_trusted =
                    beat.is_trusted && !corrections.reject_any(beat.peak..beat.peak + 1);
                let last = last_trusted
                    .filter(|last| is_trusted && !corrections.reject_any(last.peak..beat.peak));
                let interval = last.map_or(f64::NAN, |last| mark - last.transit_mark(fs));
                last_trusted = is_trusted.then_some(beat);
                let beat = RecordBeat {
                    peak: start + beat.peak as f64 / fs,
                    mark: start + mark / fs,
                    amplitude: beat.pulse.amplitude,
                    interval: 1000.0 * interval / fs,
                    is_trusted,
                    is_ectopic: beat.is_ectopic,
                };
                try_extend(found, [beat])?;
            }
            Ok(())
        },
    )?;
    let mut all = Vec::new();
    parts.into_iter().try_for_each(|(_, found)| try_extend(&mut all, found))?;
    Ok(all)
}

/// Tells which way up one recording of a PPG after another is.
pub(crate) struct Voter {
    fs: f64,
    detector: Msptd,
    memory: pulse::Memory,
}

impl Voter {
    pub(crate) fn new(fs: f64) -> Result<Self> {
        Ok(Self { fs, detector: Msptd::new(fs, None)?, memory: pulse::Memory::default() })
    }

    pub(crate) fn reserve(&mut self, room: Room) {
        self.memory.reserve_for_votes(room);
    }

    /// Whether the pulses of a recording point downwards.
    pub(crate) fn is_inverted(&mut self, samples: &[f64], watch: &Watch) -> Result<bool> {
        Ok(self.vote(samples, watch)?.is_for_inverted())
    }

    fn vote(&mut self, samples: &[f64], watch: &Watch) -> Result<Vote> {
        let mut sum = Vote::default();
        for stretch in stretches(samples, self.fs)? {
            if let Some(window) = Window::screen(&samples[stretch], watch)? {
                sum = sum.and(self.detector.vote(&window, &mut self.memory, watch)?);
            }
        }
        Ok(sum)
    }
}

/// Tells which way up a live PPG is. It keeps its votes, so that it mostly filters only new samples.
pub(crate) struct LivePolarity {
    voter: Voter,
    /// Each final vote, with the number of the sample after those that it is of.
    votes: VecDeque<(u64, Vote)>,
    voted_until: u64,
}

impl LivePolarity {
    /// It is judged by these seconds before a window, and all that came since.
    pub(crate) const SECONDS: f64 = 300.0;

    /// For a stream that holds as many samples as the `room` has.
    pub(crate) fn new(room: Room) -> Result<Self> {
        let mut voter = Voter::new(room.fs)?;
        voter.reserve(room);
        let votes = VecDeque::with_capacity((room.seconds() / VOTING_SECONDS) as usize + 2);
        Ok(Self { voter, votes, voted_until: 0 })
    }

    /// Judges by the `recent` samples, of which the first has the number `oldest`.
    pub(crate) fn is_inverted(
        &mut self,
        recent: &[f64],
        oldest: u64,
        watch: &Watch,
    ) -> Result<bool> {
        let fs = self.voter.fs;
        while self.votes.pop_front_if(|(end, _)| *end <= oldest).is_some() {}
        let new = &recent[self.voted_until.saturating_sub(oldest) as usize..];
        let latest = self.voter.vote(new, watch)?;
        let sum = self.votes.iter().fold(latest, |sum, &(_, vote)| sum.and(vote));
        if new.len() as f64 >= VOTING_SECONDS * fs {
            self.voted_until = oldest + recent.len() as u64;
            self.votes.push_back((self.voted_until, latest));
        }
        // A close vote is taken again over all the samples at once, as a recording's is.
        let vote = if sum.is_close() && new.len() < recent.len() {
            self.voter.vote(recent, watch)?
        } else {
            sum
        };
        Ok(vote.is_for_inverted())
    }
}
