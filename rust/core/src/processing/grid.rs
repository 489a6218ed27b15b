//! Where windows lie: sliding or at events, in one signal or in several on one clock.

use crate::engine::error::check_rate;
use crate::engine::scratch::try_extend;
use crate::engine::wording::rounded;
use crate::{Error, Result};

/// The span of times that holds every window.
pub const WHOLE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
/// From here on, a float does not count single samples.
const MOST_SAMPLES: f64 = (1u64 << 53) as f64;

/// When a signal has samples.
#[derive(Clone, Copy, Debug)]
pub struct Timeline {
    /// The time of the first, in seconds.
    pub start: f64,
    /// The rate in Hz.
    pub fs: f64,
    /// Their number.
    pub samples: usize,
}

/// How windows follow each other.
#[derive(Clone, Copy, Debug)]
pub enum Placement<'a> {
    /// At regular times from the start of the span. Each starts at the sample nearest to its time,
    /// so a hop that is not a whole number of samples does not drift.
    Sliding {
        /// The seconds from one start to the next; by default the window's.
        hop: Option<f64>,
    },
    /// One at each of these times in seconds.
    At(&'a [f64]),
}

/// Some rows. Each has a window of at least one signal, and nothing is ever padded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// Each row's place among those that were asked for.
    pub index: Vec<usize>,
    /// The time at which the window of the fastest signal that has one starts.
    pub start_s: Vec<f64>,
    /// The time at which it ends.
    pub end_s: Vec<f64>,
    /// For each signal, the first sample of each row's window, if it covers that.
    pub firsts: Vec<Vec<Option<usize>>>,
    /// The index to go on from, if there can be more rows.
    pub next: Option<usize>,
}

/// Windows of one length in seconds, for some signals.
#[derive(Clone, Debug)]
pub struct Grid {
    timelines: Vec<Timeline>,
    window: f64,
    lengths: Vec<usize>,
}

/// The sliding windows of one signal, in samples.
struct Slide {
    /// The index of its first. A signal that starts late misses some.
    first_index: usize,
    origin: f64,
    step: f64,
    end: f64,
}

/// Rounds a place in samples. Halves go up, as going to even would space windows unevenly.
pub(super) fn nearest_sample(place: f64) -> f64 {
    (place + 0.5).floor()
}

/// The samples in a window of these `seconds`.
pub(super) fn length_of(seconds: f64, fs: f64) -> Result<usize> {
    check_rate(fs)?;
    let samples = nearest_sample(seconds * fs);
    if !(1.0..MOST_SAMPLES).contains(&samples) {
        let [seconds, fs, samples] = [seconds, fs, samples].map(rounded);
        return Err(Error::Unfit(format!(
            "a window of {seconds} s at {fs} Hz holds {samples} samples"
        )));
    }
    Ok(samples as usize)
}

/// The samples in a `hop` of seconds, which need not be whole.
pub(super) fn step_of(hop: f64, fs: f64) -> Result<f64> {
    if hop * fs >= 1.0 - 1e-9 {
        return Ok((hop * fs).min(MOST_SAMPLES));
    }
    let least = rounded(fs.recip());
    let hop = rounded(hop);
    Err(Error::Unfit(format!("hop must be at least one sample, {least} s, got {hop}")))
}

impl Timeline {
    /// The time of the sample after its last.
    pub fn end(&self) -> f64 {
        self.time_of(self.samples)
    }

    pub(super) fn time_of(&self, sample: usize) -> f64 {
        self.start + sample as f64 / self.fs
    }

    /// The first of `length` samples from about this `time`, if the signal has them all.
    pub(super) fn window_at(&self, time: f64, length: usize) -> Option<usize> {
        let first = nearest_sample((time - self.start) * self.fs);
        (first >= 0.0 && first + length as f64 <= self.samples as f64).then_some(first as usize)
    }

    fn slide(&self, hop: f64, [start, end]: [f64; 2]) -> Result<Slide> {
        let step = step_of(hop, self.fs)?;
        // A signal that starts less than a sample late is in time.
        let late = (self.start - self.fs.recip() - start) / hop + 1e-9;
        let missed = if self.start > start { (late.floor() + 1.0).max(0.0) } else { 0.0 };
        Ok(Slide {
            first_index: missed as usize,
            origin: ((start + missed * hop - self.start) * self.fs).max(0.0),
            step,
            end: nearest_sample(((end - self.start) * self.fs).min(self.samples as f64)),
        })
    }
}

impl Slide {
    fn window_at(&self, index: usize, length: usize) -> Option<usize> {
        let first =
            nearest_sample(self.origin + self.step * index.checked_sub(self.first_index)? as f64);
        (first + length as f64 <= self.end).then_some(first as usize)
    }
}

impl Grid {
    /// For windows of these seconds.
    pub fn new(timelines: Vec<Timeline>, window: f64) -> Result<Self> {
        let lengths = timelines.iter().map(|timeline| length_of(window, timeline.fs));
        Ok(Self { lengths: lengths.collect::<Result<_>>()?, timelines, window })
    }

    /// The samples in each signal's windows.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// The rows within a `span` of seconds: at `most` so many, `from` this index on.
    pub fn cut(
        &self,
        placement: &Placement,
        span: [f64; 2],
        from: usize,
        most: usize,
    ) -> Result<Cuts> {
        let signals = || self.timelines.iter().zip(self.lengths.iter().copied());
        let mut slides = Vec::new();
        if let Placement::Sliding { hop } = placement {
            let earliest =
                signals().map(|(timeline, _)| timeline.start).fold(f64::INFINITY, f64::min);
            let hop = hop.unwrap_or(self.window);
            let span = [span[0].max(earliest), span[1]];
            slides =
                signals().map(|(timeline, _)| timeline.slide(hop, span)).collect::<Result<_>>()?;
        }

        let count = self.timelines.len();
        let mut cuts =
            Cuts { firsts: vec![Vec::new(); count], next: Some(from), ..Cuts::default() };
        let mut firsts = vec![None; count];
        while let Some(index) = cuts.next.filter(|_| cuts.index.len() < most) {
            cuts.next = index.checked_add(1);
            if let Placement::At(times) = placement {
                let Some(&time) = times.get(index) else { return Ok(Cuts { next: None, ..cuts }) };
                for (first, (timeline, length)) in firsts.iter_mut().zip(signals()) {
                    let found = timeline.window_at(time, length);
                    *first = found.filter(|&first| self.lies_in(span, timeline, first));
                }
            } else {
                for (first, (slide, &length)) in
                    firsts.iter_mut().zip(slides.iter().zip(&self.lengths))
                {
                    *first = slide.window_at(index, length);
                }
                if firsts.iter().all(Option::is_none) {
                    let beginnings = slides.iter().map(|slide| slide.first_index);
                    cuts.next = beginnings.filter(|&beginning| beginning > index).min();
                }
            }
            if let Some([start, end]) = self.times_of(&firsts) {
                try_extend(&mut cuts.index, [index])?;
                try_extend(&mut cuts.start_s, [start])?;
                try_extend(&mut cuts.end_s, [end])?;
                for (column, &first) in cuts.firsts.iter_mut().zip(&firsts) {
                    try_extend(column, [first])?;
                }
            }
        }
        Ok(cuts)
    }

    fn lies_in(&self, [start, end]: [f64; 2], timeline: &Timeline, first: usize) -> bool {
        let time = timeline.time_of(first);
        let slack = 0.5 / timeline.fs;
        time >= start - slack && time + self.window <= end + slack
    }

    /// The start and the end of a row whose signals have these windows, if that makes a row.
    #[inline]
    fn times_of(&self, firsts: &[Option<usize>]) -> Option<[f64; 2]> {
        let signals = || self.timelines.iter().zip(&self.lengths).zip(firsts);
        let covering =
            signals().filter_map(|((timeline, length), first)| Some((timeline, length, (*first)?)));
        let (fastest, length, first) = covering.min_by(|a, b| b.0.fs.total_cmp(&a.0.fs))?;
        let [start, end] = [first, first + length].map(|sample| fastest.time_of(sample));
        // At a span's end, rounding can let a window fit one signal and not another that is there.
        let is_lopsided = signals().any(|((timeline, _), first)| {
            first.is_none() && start >= timeline.start && end <= timeline.end()
        });
        (!is_lopsided).then_some([start, end])
    }
}
