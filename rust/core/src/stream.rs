//! Features of a signal that arrives piece by piece.

use std::mem;

use crate::batch::{Kernel, Means, Options, finite_or_nan};
use crate::catch22::{self, CATCH22, CATCH24};
use crate::eda::{self, Detector, UnitDoubt};
use crate::error::check_rate;
use crate::feature::Family;
use crate::watch::Watch;
use crate::window::Window;
use crate::{Error, Result, cardiac, emg, parallel, simd};

/// A family of features with its settings. Each gives all of its columns.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the family of that name")]
pub enum Set {
    Hcf(Detector),
    Sympathetic,
    EdaSymp,
    Catch22(catch22::Settings),
    Catch24(catch22::Settings),
    Hrv { mains: f64 },
    Emg { entropies: bool },
}

type Fill = Box<dyn FnMut(&Window, &mut [f64], &Watch) -> Result<()> + Send>;

/// A family's kernel, with working memory of its own.
pub(crate) struct Live {
    family: &'static Family,
    fill: Fill,
}

impl Live {
    pub(crate) fn new<State: Default + Send + 'static, const N: usize>(
        family: &'static Family,
        kernel: impl Kernel<State, N>,
    ) -> Self {
        let mut state = State::default();
        let fill = move |window: &Window, row: &mut [f64], watch: &Watch| {
            let values = kernel(window, &mut state, watch)?;
            row.iter_mut().zip(values).for_each(|(cell, value)| *cell = finite_or_nan(value));
            Ok(())
        };
        Self { family, fill: Box::new(fill) }
    }

    fn of(set: Set, fs: f64) -> Result<Self> {
        match set {
            Set::Hcf(detector) => eda::live_hcf(fs, detector),
            Set::Sympathetic => eda::sympathetic::live(fs),
            Set::EdaSymp => Ok(eda::sympathetic::live_edasymp(fs)),
            Set::Catch22(settings) => Ok(catch22::live(&CATCH22, settings)),
            Set::Catch24(settings) => Ok(catch22::live(&CATCH24, settings)),
            Set::Hrv { mains } => cardiac::live(fs, mains),
            Set::Emg { entropies } => emg::live(fs, entropies),
        }
    }
}

/// Cuts a live signal into sliding windows, and gives each one's features as soon as it is whole.
///
/// A row has the bits that the batch function gives for that window, however the samples arrive.
/// Memory is two windows and the kernels' scratch. Once that has grown, a push allocates nothing.
pub struct Stream {
    extractors: Vec<Live>,
    length: usize,
    /// The samples from one window's start to the next, which need not be whole.
    step: f64,
    /// The last samples that were pushed.
    recent: Vec<f64>,
    samples_seen: u64,
    windows_done: u64,
    row: Vec<f64>,
    first_mean: Option<f64>,
}

impl Stream {
    /// A stream at `fs` Hz of windows that last `window` seconds and start every `hop` seconds.
    pub fn new(fs: f64, window: f64, hop: f64, sets: &[Set]) -> Result<Self> {
        simd::level_name()?;
        check_rate(fs)?;
        let (length, step) = ((window * fs + 0.5).floor(), hop * fs);
        if !(step >= 1.0 - 1e-9 && step.is_finite()) {
            return Err(Error::parameter(
                "hop",
                format!("at least one sample, {:?} s", fs.recip()),
                hop,
            ));
        }
        let extractors = sets.iter().map(|&set| Live::of(set, fs)).collect::<Result<Vec<_>>>()?;
        if extractors.is_empty() {
            return Err(Error::parameter("features", "at least one set", sets));
        }
        for Live { family, .. } in &extractors {
            let (fewest, most) = family.lengths_at(fs)?.into_inner();
            if !(fewest as f64..=most as f64).contains(&length) {
                let (bound, samples) =
                    if length > most as f64 { ("most", most) } else { ("least", fewest) };
                let seconds = samples as f64 / fs;
                let expected = format!("at {bound} {seconds:?} s for {} at this rate", family.name);
                return Err(Error::parameter("window", expected, window));
            }
        }

        let (length, mut recent) = (length as usize, Vec::new());
        let len = length.saturating_mul(2);
        recent.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { len })?;
        let row = vec![0.0; extractors.iter().map(|live| live.family.features.len()).sum()];
        Ok(Self {
            extractors,
            length,
            step,
            recent,
            samples_seen: 0,
            windows_done: 0,
            row,
            first_mean: None,
        })
    }

    /// The columns' names, in order.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.extractors.iter().flat_map(|live| live.family.features).map(|feature| feature.name)
    }

    /// How many samples have been taken in.
    pub fn samples_seen(&self) -> u64 {
        self.samples_seen
    }

    /// Why the first window without a gap is unlikely to be EDA in µS.
    pub fn unit_doubt(&self) -> Option<UnitDoubt> {
        self.first_mean.map(Means::of).and_then(UnitDoubt::from_means)
    }

    /// Takes the next samples, and calls `emit` with the first sample and the row of each window
    /// that they complete. A window that holds NaN or infinity has a row of NaN.
    ///
    /// After an error the stream goes on from [`samples_seen`](Self::samples_seen), without the
    /// window that failed.
    pub fn push(
        &mut self,
        mut samples: &[f64],
        options: &Options,
        mut emit: impl FnMut(u64, &[f64]),
    ) -> Result<()> {
        parallel::on_this_thread(options, |watch| {
            loop {
                let first = (self.step * self.windows_done as f64 + 0.5).floor() as u64;
                let lacking = first.saturating_add(self.length as u64) - self.samples_seen;
                let taken;
                (taken, samples) = samples.split_at(lacking.min(samples.len() as u64) as usize);
                self.remember(taken);
                if (taken.len() as u64) < lacking {
                    return Ok(());
                }
                self.windows_done += 1;
                self.fill_row(watch).map_err(|error| error.at(self.windows_done as usize - 1))?;
                emit(first, &self.row);
            }
        })
    }

    fn remember(&mut self, samples: &[f64]) {
        self.samples_seen += samples.len() as u64;
        let samples = &samples[samples.len().saturating_sub(self.length)..];
        if self.recent.len() + samples.len() > 2 * self.length {
            self.recent.drain(..self.recent.len() + samples.len() - self.length);
        }
        self.recent.extend_from_slice(samples);
    }

    fn fill_row(&mut self, watch: &Watch) -> Result<()> {
        let Some(window) = Window::screen(&self.recent[self.recent.len() - self.length..], watch)?
        else {
            self.row.fill(f64::NAN);
            return Ok(());
        };
        self.first_mean.get_or_insert(window.rough_mean);
        let mut rest = &mut self.row[..];
        for Live { family, fill } in &mut self.extractors {
            let own;
            (own, rest) = mem::take(&mut rest).split_at_mut(family.features.len());
            fill(&window, own, watch)?;
        }
        watch.tick(self.length)
    }
}
