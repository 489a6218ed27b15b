//! Working memory and plans, which outlast a window and, if they are small, a call.

use std::cell::Cell;
use std::num::Wrapping;

use super::flags::Flags;
use super::labels::Labels;
use super::middle::Nodes;
use super::profile;
use super::scales::Scales;
use super::series::Buffers;
use super::spline::Spline;
use crate::dsp::decimate::Decimator;
use crate::dsp::fft::Fft;
use crate::dsp::lagged::Lagged;
use crate::dsp::negacyclic::Correlator;
use crate::dsp::quantile::Quantiles;
use crate::engine::scratch::Scratch;

/// Planning costs as much as a window, so a thread that calls with one window at a time keeps its
/// memory. Up to this length that is a few megabytes.
const KEEP_UP_TO_SAMPLES: usize = 1 << 15;
/// Beyond this length, a feature gives its memory back before the next one starts.
const FRUGAL_ABOVE_SAMPLES: usize = 1 << 19;

thread_local! {
    static SPARE: Cell<Option<Box<Memory>>> = const { Cell::new(None) };
}

/// The two features of the periodogram, which are computed together.
#[derive(Clone, Copy)]
pub(super) struct SpectrumSummary {
    pub(super) low_freq_power: f64,
    pub(super) median_freq: f64,
}

/// Working memory for the timing of outliers.
#[derive(Default)]
pub(super) struct OutlierMemory {
    /// The highest level that the size of each z-score reaches, once `has_heights`.
    pub(super) all_heights: Scratch<u32>,
    pub(super) has_heights: bool,
    pub(super) positions: Scratch<u32>,
    pub(super) heights: Scratch<u32>,
    pub(super) sorted: Scratch<u32>,
    pub(super) ends: Scratch<u32>,
    pub(super) neighbours: Scratch<Nodes>,
    pub(super) middles: Scratch<Nodes>,
}

/// What the features work with.
#[derive(Default)]
pub(super) struct Work {
    /// The centred z-scores, once `autocorrelation_started`.
    pub(super) autocorrelation: Lagged,
    pub(super) autocorrelation_started: bool,
    pub(super) spectrum: Option<SpectrumSummary>,
    /// These two hold a derived series for the length of one feature.
    pub(super) derived: Scratch,
    pub(super) derived_lagged: Lagged,
    pub(super) correlator: Correlator,
    pub(super) fft: Fft,
    pub(super) flags: Flags,
    pub(super) quantiles: Quantiles,
    pub(super) decimator: Decimator,
    pub(super) labels: Labels,
    pub(super) outliers: OutlierMemory,
    pub(super) spline: Spline,
    pub(super) profile: profile::Memory,
    pub(super) squares: Scratch<Wrapping<i128>>,
    pub(super) range_scales: Scales,
    pub(super) dfa_scales: Scales,
}

impl Work {
    /// Frees all but the results that features share.
    pub(super) fn release(&mut self) {
        let Self { autocorrelation, autocorrelation_started, spectrum, .. } = std::mem::take(self);
        *self = Self { autocorrelation, autocorrelation_started, spectrum, ..Self::default() };
    }
}

#[derive(Default)]
struct Memory {
    buffers: Buffers,
    work: Work,
    longest: usize,
}

/// One thread's memory, taken from its last call if that left any.
#[derive(Default)]
pub(super) struct Kept {
    memory: Option<Box<Memory>>,
    /// Whether it serves a stream, which must not allocate.
    pub(super) is_live: bool,
}

impl Kept {
    /// Whether to [release](Work::release) the memory after each feature of `len` samples.
    pub(super) fn is_frugal(&self, len: usize) -> bool {
        len > FRUGAL_ABOVE_SAMPLES && !self.is_live
    }

    /// Forgets the last window.
    pub(super) fn start(&mut self, len: usize) -> (&mut Buffers, &mut Work) {
        // A thread that is ending has no spare any more, but a C program's exit handler runs then.
        let spare = || SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let memory = self.memory.get_or_insert_with(spare);
        memory.longest = memory.longest.max(len);
        memory.work.autocorrelation_started = false;
        memory.work.spectrum = None;
        memory.work.outliers.has_heights = false;
        (&mut memory.buffers, &mut memory.work)
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Some(memory) =
            self.memory.take().filter(|memory| memory.longest <= KEEP_UP_TO_SAMPLES)
        {
            SPARE.try_with(|spare| spare.set(Some(memory))).ok();
        }
    }
}
