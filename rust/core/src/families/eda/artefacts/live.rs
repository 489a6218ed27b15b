//! The same marks, for a signal that arrives piece by piece.

use std::ops::Range;

use super::rules::{Judge, Rules, tolerance};
use super::{largest_difference, summary};
use crate::{Error, Result};

/// Marks artefacts as [`eda_artefacts`](super::eda_artefacts) does, and allocates nothing.
pub struct LiveMarker {
    rules: Rules,
    judge: Judge,
    /// The samples of the block that is not whole yet, and the one before them.
    block: Vec<f64>,
    before: Option<f64>,
    /// The first sample since the signal began or came back, and the next one to come.
    first: u64,
    next: u64,
}

impl LiveMarker {
    /// A marker at `fs` Hz.
    pub fn new(fs: f64) -> Result<Self> {
        if fs > 1e5 {
            return Err(Error::parameter("fs", "at most 100 kHz", fs));
        }
        let rules = Rules::new(fs)?;
        let block = Vec::with_capacity(rules.block);
        Ok(Self { rules, judge: Judge::default(), block, before: None, first: 0, next: 0 })
    }

    /// Takes a finite sample, and gives the samples to mark if there are new ones.
    #[inline]
    pub fn push(&mut self, sample: f64) -> Option<Range<u64>> {
        self.next += 1;
        self.block.push(sample);
        if self.block.len() < self.rules.block {
            return None;
        }
        let before = self.before.replace(sample).unwrap_or(self.block[0]);
        let (level, jump) = summary(&self.rules, before, &self.block);
        self.block.clear();
        let first = self.judge.next(&self.rules, level, jump)?;
        Some(self.first + first * self.rules.block as u64..self.next)
    }

    /// Ends the signal, and gives its last samples if they are to be marked. It starts afresh
    /// with the sample whose number is `next`.
    pub fn restart(&mut self, next: u64) -> Option<Range<u64>> {
        let rest = self.block.first().and_then(|&first| {
            let jump = largest_difference(self.before.unwrap_or(first), &self.block);
            let start = self.next - self.block.len() as u64;
            self.judge.marks_rest(&self.rules, jump).then_some(start..self.next)
        });
        self.block.clear();
        (self.judge, self.before, self.first, self.next) = (Judge::default(), None, next, next);
        rest
    }

    pub(in crate::families::eda) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Whether a rise `from` one level `to` another only regains what the latest fault lost.
    pub(in crate::families::eda) fn is_comeback(&self, from: f64, to: f64) -> bool {
        let (before, tolerance) = (self.judge.level_before(), tolerance(from));
        from < before - tolerance && to <= before + tolerance
    }

    /// The number of the next sample.
    pub fn samples_seen(&self) -> u64 {
        self.next
    }

    /// The samples before this one can no longer be marked.
    pub fn settled(&self) -> u64 {
        let open = self.block.len() as u64 + self.rules.reach() * self.rules.block as u64;
        self.next.saturating_sub(open).max(self.first)
    }
}
