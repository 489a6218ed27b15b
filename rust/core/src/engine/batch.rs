//! Applies a kernel to every window of a batch, under the rules that all extractors share.

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use crate::engine::error::check_output;
use crate::engine::extractor::{Extractor, Worker};
use crate::engine::feature::Means;
use crate::engine::options::{NanPolicy, Options};
use crate::engine::parallel;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::simd;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// A thread takes windows from the queue until it holds this many samples.
const SAMPLES_PER_TURN: usize = 1 << 15;

/// A worker's memory grows with its windows, so it is kept for the next call only after small ones.
const MOST_SAMPLES_TO_KEEP: usize = 1 << 16;

/// A batch of windows, which may differ in length.
pub trait WindowSource: Sync {
    /// The number of windows.
    fn count(&self) -> usize;

    /// The number of samples in one window.
    fn len_of(&self, index: usize) -> usize;

    /// One window's samples: in place if they are contiguous `f64`, or else through `buffer`.
    fn read<'a>(
        &'a self,
        index: usize,
        buffer: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<&'a [f64]>;

    /// The number of samples in all windows.
    fn total_len(&self) -> usize {
        (0..self.count()).map(|index| self.len_of(index)).sum()
    }
}

/// Windows that are slices, vectors or arrays of `f64`.
pub struct Slices<'a, T>(pub &'a [T]);

impl<T: AsRef<[f64]> + Sync> WindowSource for Slices<'_, T> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn len_of(&self, index: usize) -> usize {
        self.0[index].as_ref().len()
    }

    fn read<'a>(&'a self, index: usize, _: &'a mut Scratch, _: &Watch) -> Result<&'a [f64]> {
        Ok(self.0[index].as_ref())
    }
}

/// Calls `kernel` with each window and its slot of the output, and with `None` for a window whose
/// missing data is to propagate. Each thread has a `State` of its own, which is given back.
///
/// A kernel sees one window at a time, so no result can depend on the batch or the threads.
pub(crate) fn for_each_window<State: Default + Send, Slot>(
    windows: &dyn WindowSource,
    lengths: &RangeInclusive<usize>,
    options: &Options,
    slots: impl Iterator<Item = Slot> + Send,
    kernel: impl Fn(Option<&Window>, Slot, &mut State, &Watch) -> Result<()> + Sync,
) -> Result<(Vec<State>, Option<Means>)> {
    simd::level_name()?;
    check_lengths(windows, lengths)?;

    // Turns leave the queue in order and a failure empties it, so every window before a failed
    // one is still seen, and the earliest failure is the same on any number of threads.
    let queue = Mutex::new(Some(slots.enumerate()));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next_turn = |turn: &mut Vec<(usize, Slot)>| {
        let mut samples = 0;
        for (index, slot) in lock().iter_mut().flatten() {
            turn.push((index, slot));
            samples += windows.len_of(index);
            if samples >= SAMPLES_PER_TURN {
                break;
            }
        }
        !turn.is_empty()
    };

    let threads = options.threads.min(windows.count());
    let outcomes = parallel::run(threads, options.interrupt, |watch| {
        let mut state = State::default();
        let mut buffer = Scratch::default();
        let mut means = None;
        let mut visit = |index, slot| {
            let samples = windows.read(index, &mut buffer, watch)?;
            let window = Window::screen(samples, watch)?;
            simd::prefetch_after_short(samples);
            if let Some(window) = window {
                means = Some(Means::of(window.rough_mean).merge(means));
            } else if options.nan_policy == NanPolicy::Raise {
                let sample = samples.iter().take_while(|x| x.is_finite()).count();
                return Err(Error::NotFinite { window: index, sample });
            }
            kernel(window.as_ref(), slot, &mut state, watch)?;
            watch.tick(samples.len())
        };
        let mut turn = Vec::new();
        while next_turn(&mut turn) {
            for (index, slot) in turn.drain(..) {
                if let Err(error) = visit(index, slot) {
                    *lock() = None;
                    return Err((index, error.at(index)));
                }
            }
        }
        Ok((state, means))
    })?;

    let failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    if let Some((_, error)) = failures.min_by_key(|(index, _)| index) {
        return Err(error.clone());
    }
    let (states, means): (_, Vec<_>) = outcomes.into_iter().flatten().unzip();
    Ok((states, means.into_iter().flatten().reduce(|a, b| a.merge(Some(b)))))
}

/// Fills `out` with one row for each window. Gives why the input is unlikely to be in the unit
/// that the family needs, if it is.
pub fn extract(
    windows: &dyn WindowSource,
    extractor: &dyn Extractor,
    options: &Options,
    out: &mut [f64],
) -> Result<Option<&'static str>> {
    extract_reusing(&mut None, windows, extractor, options, out)
}

/// The same for a series of calls with one extractor. A call takes the `spare` worker and can leave
/// one there, as planning transforms and filling fresh memory can cost more than a window.
pub fn extract_reusing(
    spare: &mut Option<Worker>,
    windows: &dyn WindowSource,
    extractor: &dyn Extractor,
    options: &Options,
    out: &mut [f64],
) -> Result<Option<&'static str>> {
    let unused = Mutex::new(spare.take());
    let next_worker = || {
        let unused = unused.lock().unwrap_or_else(PoisonError::into_inner).take();
        unused.unwrap_or_else(|| extractor.worker())
    };
    let fill = |window: Option<&Window>, row, worker: &mut Option<Worker>, watch: &Watch| {
        let Some(window) = window else { return propagate(row) };
        worker.get_or_insert_with(next_worker)(window, row, watch)
    };
    let rows = series_slots(windows, out, |samples| extractor.width(samples))?;
    let (workers, means) = for_each_window(windows, &extractor.lengths(), options, rows, fill)?;
    if windows.total_len() <= MOST_SAMPLES_TO_KEEP {
        *spare = workers.into_iter().flatten().next();
    }
    Ok(means.and_then(|means| extractor.wrong_unit(means)))
}

/// Fills `out` with what `kernel` makes of each window: `len_of(n)` values for `n` samples.
pub(crate) fn map_series<State: Default + Send>(
    windows: &dyn WindowSource,
    lengths: &RangeInclusive<usize>,
    len_of: impl Fn(usize) -> usize + Send,
    options: &Options,
    out: &mut [f64],
    kernel: impl Fn(&Window, &mut [f64], &mut State, &Watch) -> Result<()> + Sync,
) -> Result<Option<Means>> {
    let slots = series_slots(windows, out, len_of)?;
    for_each_window(windows, lengths, options, slots, |window, out, state, watch| match window {
        Some(window) => kernel(window, out, state, watch),
        None => propagate(out),
    })
    .map(|(_, means)| means)
}

/// A window's index, and one of its events or `None` if its missing data propagates.
pub type Event<T> = (usize, Option<T>);

/// Gives the events that `kernel` adds to its empty vector for each window, in that order.
pub(crate) fn events<State: Default + Send, T: Copy + Send>(
    windows: &dyn WindowSource,
    lengths: &RangeInclusive<usize>,
    options: &Options,
    kernel: impl Fn(&Window, &mut Vec<T>, &mut State, &Watch) -> Result<()> + Sync,
) -> Result<(Vec<Event<T>>, Option<Means>)> {
    type Gathered<T, State> = (Vec<Event<T>>, Vec<T>, State);
    let gather =
        |window: Option<&Window>, index, memory: &mut Gathered<T, State>, watch: &Watch| {
            let (all, in_window, state) = memory;
            let Some(window) = window else { return try_extend(all, [(index, None)]) };
            in_window.clear();
            kernel(window, in_window, state, watch)?;
            try_extend(all, in_window.iter().map(|&event| (index, Some(event))))
        };
    let (memories, means) = for_each_window(windows, lengths, options, 0..windows.count(), gather)?;
    let mut all = Vec::new();
    for (found, ..) in memories {
        try_extend(&mut all, found)?;
    }
    all.sort_by_key(|&(window, _)| window);
    Ok((all, means))
}

/// Marks the output of a window with missing data.
pub(crate) fn propagate(out: &mut [f64]) -> Result<()> {
    out.fill(f64::NAN);
    Ok(())
}

/// Checks the windows as an extractor would, and computes nothing.
pub fn validate(
    windows: &dyn WindowSource,
    lengths: &RangeInclusive<usize>,
    options: &Options,
) -> Result<()> {
    let slots = 0..windows.count();
    for_each_window(windows, lengths, options, slots, |_, _, (): &mut (), _| Ok(()))?;
    Ok(())
}

/// Cuts `out` into one slice for each window: `len_of(n)` values for `n` samples.
pub(crate) fn series_slots<'a, T>(
    windows: &'a dyn WindowSource,
    mut out: &'a mut [T],
    len_of: impl Fn(usize) -> usize,
) -> Result<impl Iterator<Item = &'a mut [T]>> {
    let len_of = move |index| len_of(windows.len_of(index));
    check_output(out, (0..windows.count()).map(&len_of).fold(0, usize::saturating_add))?;
    Ok((0..windows.count()).map_while(move |index| out.split_off_mut(..len_of(index))))
}

fn check_lengths(windows: &dyn WindowSource, lengths: &RangeInclusive<usize>) -> Result<()> {
    let (&required, &limit) = (lengths.start(), lengths.end());
    (0..windows.count()).try_for_each(|window| match windows.len_of(window) {
        found if found < required => Err(Error::TooShort { window, found, required }),
        found if found > limit => Err(Error::TooLong { window, found, limit }),
        _ => Ok(()),
    })
}
