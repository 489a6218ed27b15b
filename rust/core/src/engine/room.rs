//! Reserves working memory by a window's length, so that a stream need not allocate when its first
//! artefact, ectopic beat or gap comes hours later.
//!
//! A lack of memory is passed over here. If the memory is ever needed, that step reports it.

use crate::engine::scratch::Scratch;

/// More beats, responses, breaths or artefacts than a second has.
const EVENTS_PER_SECOND: f64 = 10.0;
/// A filter pads a window by at most these seconds, and these samples.
const PADDING_SECONDS: f64 = 4.0;
const PADDING_SAMPLES: usize = 64;
/// The memory of a longer window grows as it is needed.
const MOST_SAMPLES: usize = 1 << 22;
const MOST_SECONDS: f64 = 3600.0;

/// The longest stretch of a signal that some working memory will serve.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// Its length.
    pub samples: usize,
    /// Its rate in Hz.
    pub fs: f64,
}

impl Room {
    /// For so many `samples` at `fs` Hz.
    pub fn new(samples: usize, fs: f64) -> Self {
        Self { samples: samples.min(MOST_SAMPLES).min((MOST_SECONDS * fs).ceil() as usize), fs }
    }

    /// For these `seconds`, wherever among the samples they start.
    pub fn of_seconds(seconds: f64, fs: f64) -> Self {
        Self::new((seconds * fs + 2.0) as usize, fs)
    }

    /// How long it lasts.
    pub fn seconds(self) -> f64 {
        (self.samples as f64 / self.fs).min(MOST_SECONDS)
    }

    /// The most beats, responses or the like that it is expected to have.
    pub fn events(self) -> usize {
        (EVENTS_PER_SECOND * (self.seconds() + 1.0)) as usize
    }

    /// Makes room in a list with an item for each of those.
    pub fn for_events<T>(self, list: &mut Vec<T>) {
        reserve(list, self.events());
    }

    /// Makes room for its samples, with a filter's padding.
    pub fn for_samples<T>(self, scratch: &mut Scratch<T>) {
        let padding = ((PADDING_SECONDS * self.fs) as usize).min(2 * self.samples);
        scratch.reserve(self.samples + padding + PADDING_SAMPLES);
    }
}

/// Makes room for `len` items in all, if there is memory for them.
pub fn reserve<T>(list: &mut Vec<T>, len: usize) {
    list.try_reserve_exact(len.saturating_sub(list.len())).ok();
}
