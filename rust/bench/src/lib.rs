//! What `painfeat bench` measures and prints.
//!
//! A [`Setup`] makes a batch of synthetic windows, times the calls that it is given, and reports
//! the figures of all sets. The caller makes the calls, so it can be Python or a program in Rust.

mod machine;
mod report;
pub mod signals;
mod timing;

pub use machine::peak_megabytes;
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::wording::{grouped, significant};
use painfeat_core::{Error, Result};
pub use report::{ModelReport, ModelRun, Outcome, Report};
use serde::Serialize;
use signals::Windows;
pub use timing::{Latency, Speed};

/// In one window.
const MOST_SAMPLES: f64 = 2e6;
/// A batch holds about so many samples, which are 8 MB.
const BATCH_SAMPLES: usize = 1_000_000;
/// So many of its windows differ. The others repeat them.
const DISTINCT_WINDOWS: usize = 20;

/// The windows and the threads that each set is timed with.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Setup {
    threads: usize,
    fs: f64,
    window_s: f64,
    samples: usize,
}

impl Setup {
    /// For windows of `window_s` seconds at `fs` Hz, and a batch on so many `threads`.
    pub fn new(fs: f64, window_s: f64, threads: usize) -> Result<Self> {
        let samples = fs * window_s;
        if !(1.0..=MOST_SAMPLES).contains(&samples) {
            let (most, found) = (grouped(MOST_SAMPLES), significant(samples, 6));
            let message = format!("a window must hold 1 to {most} samples, got {found}");
            return Err(Error::Unfit(message));
        }
        Ok(Self { threads, fs, window_s, samples: samples.round_ties_even() as usize })
    }

    /// The windows for a set that takes this kind of signal, or any.
    pub fn batch(&self, kind: Option<Kind>) -> Result<Windows> {
        let fitting = BATCH_SAMPLES / (signals::axes_of(kind) * self.samples);
        let distinct =
            signals::windows(kind, fitting.clamp(1, DISTINCT_WINDOWS), self.fs, self.samples)?;
        distinct.repeated_to(fitting.max(self.threads.saturating_mul(2)))
    }
}
