//! Features of a signal that arrives piece by piece.

use crate::engine::error::check_rate;
use crate::engine::extractor::{Extractor, Worker};
use crate::engine::feature::{Family, Means};
use crate::engine::options::Options;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::engine::{parallel, simd};
use crate::{Error, Result};

/// One extractor's share of a row.
struct Part {
    family: &'static Family,
    width: usize,
    worker: Worker,
}

/// Cuts a live signal into sliding windows, and gives each one's features as soon as it is whole.
///
/// A row has the bits that the batch function gives for that window, however the samples arrive.
/// Memory is two windows and the kernels' scratch. Once that has grown, a push allocates nothing.
pub struct Stream {
    parts: Vec<Part>,
    names: Vec<String>,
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
    /// The extractors must be made for that rate.
    pub fn new(fs: f64, window: f64, hop: f64, extractors: &[&dyn Extractor]) -> Result<Self> {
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
        if extractors.is_empty() {
            return Err(Error::parameter("features", "at least one set", 0));
        }
        for extractor in extractors {
            let (family, (fewest, most)) = (extractor.family(), extractor.lengths().into_inner());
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
        let part = |extractor: &&dyn Extractor| Part {
            family: extractor.family(),
            width: extractor.width(length),
            worker: extractor.worker(),
        };
        let names: Vec<_> = extractors.iter().flat_map(|own| own.names(length)).collect();
        Ok(Self {
            parts: extractors.iter().map(part).collect(),
            row: vec![0.0; names.len()],
            names,
            length,
            step,
            recent,
            samples_seen: 0,
            windows_done: 0,
            first_mean: None,
        })
    }

    /// The columns' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The samples in a window.
    pub fn length(&self) -> usize {
        self.length
    }

    /// How many samples have been taken in.
    pub fn samples_seen(&self) -> u64 {
        self.samples_seen
    }

    /// Why the first window without a gap is unlikely to be in the unit that a family needs.
    pub fn wrong_unit(&self) -> Option<&'static str> {
        let means = Means::of(self.first_mean?);
        self.parts.iter().find_map(|part| (part.family.input.wrong_unit)(means))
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
        for Part { width, worker, .. } in &mut self.parts {
            worker(&window, rest.split_off_mut(..*width).expect("the row holds each part"), watch)?;
        }
        watch.tick(self.length)
    }
}
