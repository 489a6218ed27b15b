//! The samples and gaps that wait to be taken.

use std::collections::VecDeque;

use super::ModelSignal;

/// A long gap is given out in pieces of so many samples, to bound the memory.
const GAP_PIECE: usize = 1 << 16;

/// Named lines tell the time only by their order, which blocks of so many seconds keep.
const BLOCK_SECONDS: f64 = 0.5;

enum Block {
    /// Of each signal.
    Samples(Vec<Vec<f64>>),
    /// The same, to which no more are added.
    Full(Vec<Vec<f64>>),
    /// So many rows are missing.
    Gap(usize),
}

pub(super) struct Queue {
    blocks: VecDeque<Block>,
    axes: Vec<usize>,
    /// Each signal's values in a full block.
    block_lengths: Vec<f64>,
    /// Whether each signal has had a sample.
    pub is_seen: Vec<bool>,
}

impl Queue {
    pub fn new(signals: &[ModelSignal]) -> Self {
        let axes = signals.iter().map(|signal| signal.axes).collect();
        let length = |signal: &ModelSignal| {
            BLOCK_SECONDS * signal.fs.unwrap_or_default() * signal.axes as f64
        };
        let block_lengths = signals.iter().map(length).collect();
        Self { blocks: VecDeque::new(), axes, block_lengths, is_seen: vec![false; signals.len()] }
    }

    /// Adds a sample of the signal at a place, or of its next axis.
    pub fn push(&mut self, signal: usize, sample: f64) {
        self.is_seen[signal] = true;
        if let Some(Block::Samples(samples)) = self.blocks.back_mut() {
            samples[signal].push(sample);
        } else {
            self.blocks.push_back(Block::Samples(vec![Vec::new(); self.axes.len()]));
            self.push(signal, sample);
        }
    }

    /// Lets the next sample start another block, if a signal has filled this one.
    pub fn end_block_if_full(&mut self, signal: usize) {
        if let Some(Block::Samples(samples)) = self.blocks.back_mut()
            && samples[signal].len() as f64 >= self.block_lengths[signal]
        {
            let full = Block::Full(std::mem::take(samples));
            self.blocks.pop_back();
            self.blocks.push_back(full);
        }
    }

    pub fn push_gap(&mut self, rows: usize) {
        self.blocks.extend((rows > 0).then_some(Block::Gap(rows)));
    }

    pub fn take(&mut self) -> Option<Vec<Vec<f64>>> {
        let rows = match self.blocks.pop_front()? {
            Block::Samples(samples) | Block::Full(samples) => return Some(samples),
            Block::Gap(rows) => rows,
        };
        if rows > GAP_PIECE {
            self.blocks.push_front(Block::Gap(rows - GAP_PIECE));
        }
        let missing =
            |(axes, &is_seen)| vec![f64::NAN; if is_seen { axes * rows.min(GAP_PIECE) } else { 0 }];
        Some(self.axes.iter().zip(&self.is_seen).map(missing).collect())
    }
}
