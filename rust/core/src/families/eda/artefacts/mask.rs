//! A live signal's marks as one flag for each sample.

use std::ops::Range;

use super::LiveMarker;
use crate::Result;
use crate::engine::scratch::try_extend;

/// Gives each sample's mark, in order, as soon as no later sample can change it.
pub struct LiveMask {
    marker: LiveMarker,
    /// The marks that can still change, and the number of their first sample.
    open: Vec<bool>,
    first: u64,
}

impl LiveMask {
    /// For EDA at `fs` Hz.
    pub fn new(fs: f64) -> Result<Self> {
        Ok(Self { marker: LiveMarker::new(fs)?, open: Vec::new(), first: 0 })
    }

    /// Takes the next samples, and gives the marks that are now final. A lost sample is marked.
    pub fn push(&mut self, samples: &[f64]) -> Result<Vec<bool>> {
        let Self { marker, open, first } = self;
        try_extend(open, samples.iter().map(|_| false))?;
        marker.push_all(samples, |span| mark(open, *first, span));
        Ok(self.take_settled())
    }

    /// Gives the marks of the last samples, as the signal ends here.
    pub fn flush(&mut self) -> Vec<bool> {
        if let Some(span) = self.marker.restart(self.marker.samples_seen()) {
            mark(&mut self.open, self.first, span);
        }
        self.take_settled()
    }

    fn take_settled(&mut self) -> Vec<bool> {
        let settled = self.marker.settled();
        let still_open = self.open.split_off((settled - self.first) as usize);
        self.first = settled;
        std::mem::replace(&mut self.open, still_open)
    }
}

/// Marks a `span` of samples among those that start with the one of the number `first`.
fn mark(marks: &mut [bool], first: u64, span: Range<u64>) {
    let [start, end] = [span.start, span.end].map(|sample| sample.saturating_sub(first) as usize);
    marks[start..end].fill(true);
}
