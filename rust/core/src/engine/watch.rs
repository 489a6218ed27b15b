//! Lets the caller end a long call, even in the middle of one long window.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::engine::options::Interrupt;
use crate::{Error, Result};

/// How many samples a kernel may handle between two calls of [`Watch::tick`], if it is slow or
/// writes to fresh memory. A pass that only reads at memory speed may tick once, at its end.
pub const STRETCH: usize = 1 << 12;

/// Asking may be costly (Python must take its lock), so it is done no more often than this.
pub(crate) const ASK_EVERY: Duration = Duration::from_millis(100);

const SAMPLES_PER_LOOK: usize = 1 << 19;

/// One thread's view of whether to go on. The default never stops.
#[derive(Default)]
pub struct Watch<'a> {
    stopped: Option<&'a AtomicBool>,
    interrupt: Option<Interrupt<'a>>,
    samples: Cell<usize>,
    last_asked: Cell<Option<Instant>>,
}

impl<'a> Watch<'a> {
    /// A watch that shares `stopped` with the other threads, and sets it if `interrupt` says so.
    pub(crate) fn new(stopped: &'a AtomicBool, interrupt: Option<Interrupt<'a>>) -> Self {
        Self { stopped: Some(stopped), interrupt, ..Self::default() }
    }

    /// Reports work done on `samples` samples, and fails once the call is to end.
    #[inline]
    pub fn tick(&self, samples: usize) -> Result<()> {
        self.samples.set(self.samples.get() + samples);
        if self.samples.get() < SAMPLES_PER_LOOK {
            return Ok(());
        }
        self.samples.set(0);
        self.look()
    }

    #[cold]
    pub(crate) fn look(&self) -> Result<()> {
        let Some(stopped) = self.stopped else {
            return Ok(());
        };
        if let Some(interrupt) = self.interrupt {
            let since = self.last_asked.get().unwrap_or_else(Instant::now);
            let due = since.elapsed() >= ASK_EVERY;
            if due && !stopped.load(Ordering::Relaxed) && interrupt() {
                stopped.store(true, Ordering::Relaxed);
            }
            self.last_asked.set(Some(if due { Instant::now() } else { since }));
        }
        if stopped.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}
