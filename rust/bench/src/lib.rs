//! What `painfeat bench` measures and prints.
//!
//! A [`Setup`] makes a batch of synthetic windows, times the calls that it is given, and reports
//! the figures of all sets. The caller makes the calls, so it can be Python or a program in Rust.

mod machine;
mod native;
mod report;
mod sets;
pub mod signals;
mod timing;

pub use machine::peak_megabytes;
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::engine::wording::{grouped, significant};
use painfeat_core::{Error, Result};
pub use report::{ModelReport, ModelRun, Outcome, Report};
use serde::Serialize;
pub use sets::{ChosenSet, SyntheticWords, default_sets, known_sets};
use signals::Windows;
pub use timing::{Latency, Speed};

/// The rate in Hz, unless another is asked for.
pub const DEFAULT_FS: f64 = 512.0;
/// The same for the seconds of a window.
pub const DEFAULT_WINDOW_S: f64 = 5.5;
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
    /// For windows of `window_s` seconds at `fs` Hz, and a batch on so many `threads`: by default on
    /// all cores.
    pub fn new(fs: Option<f64>, window_s: Option<f64>, threads: Option<isize>) -> Result<Self> {
        let fs = positive("--fs", fs.unwrap_or(DEFAULT_FS))?;
        let window_s = positive("--window", window_s.unwrap_or(DEFAULT_WINDOW_S))?;
        if let Some(threads) = threads.filter(|&threads| threads < 1) {
            return Err(Error::Unfit(format!("--threads must be at least 1, got {threads}")));
        }
        let threads = thread_count(threads.unwrap_or(-1), usize::MAX)?;
        let samples = fs * window_s;
        if !(1.0..=MOST_SAMPLES).contains(&samples) {
            let (most, found) = (grouped(MOST_SAMPLES), significant(samples, 6));
            let message = format!("a window must hold 1 to {most} samples, got {found}");
            return Err(Error::Unfit(message));
        }
        Ok(Self { threads, fs, window_s, samples: samples.round_ties_even() as usize })
    }

    /// The rate in Hz.
    pub fn fs(&self) -> f64 {
        self.fs
    }

    /// The threads for a batch.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The windows for a set that takes this kind of signal, or any.
    pub fn batch(&self, kind: Option<Kind>) -> Result<Windows> {
        let fitting = BATCH_SAMPLES / (signals::axes_of(kind) * self.samples);
        let distinct =
            signals::windows(kind, fitting.clamp(1, DISTINCT_WINDOWS), self.fs, self.samples)?;
        distinct.repeated_to(fitting.max(self.threads.saturating_mul(2)))
    }
}

fn positive(option: &str, value: f64) -> Result<f64> {
    if value > 0.0 {
        Ok(value)
    } else {
        Err(Error::Unfit(format!("{option} must be above 0, got {}", significant(value, 6))))
    }
}
