//! The only place that starts threads.
//!
//! No thread outlives a call: a global pool would deadlock in a forked child.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::engine::options::{Interrupt, Options};
use crate::engine::watch::{ASK_EVERY, Watch};
use crate::{Error, Result};

/// Starting a thread costs about as much as the cheapest kernel spends on 20,000 samples.
const SAMPLES_PER_THREAD: usize = 1 << 16;

/// The number of threads worth starting for `samples` samples in all.
///
/// `n_jobs` is as in joblib: a count, or −1 for all cores, −2 for all but one, and so on. "All"
/// is capped by `OMP_NUM_THREADS`, which joblib sets in its workers.
pub fn thread_count(n_jobs: isize, samples: usize) -> Result<usize> {
    let worthwhile = samples / SAMPLES_PER_THREAD;
    let wanted = match n_jobs {
        0 => return Err(Error::parameter("n_jobs", "a positive or negative count", 0)),
        // Counting the cores reads files, which would dominate a small call.
        _ if worthwhile <= 1 => 1,
        1.. => n_jobs.unsigned_abs(),
        _ => (all_cores() + 1).saturating_sub(n_jobs.unsigned_abs()),
    };
    Ok(wanted.min(worthwhile).max(1))
}

fn all_cores() -> usize {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    // OpenMP allows a list, with one count for each level of nesting.
    let cap = std::env::var("OMP_NUM_THREADS")
        .ok()
        .and_then(|counts| counts.split(',').next()?.trim().parse().ok());
    cap.map_or(cores, |cap: NonZeroUsize| cores.min(cap.get()))
}

/// Shares `jobs` among the threads. Each thread has a `State` of its own.
pub(crate) fn for_each<Job, State: Default>(
    options: &Options,
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    work: impl Fn(Job, &mut State, &Watch) -> Result<()> + Sync,
) -> Result<()> {
    crate::engine::simd::level_name()?;
    let threads = options.threads.min(jobs.len());
    let queue = Mutex::new(jobs);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let outcomes = run(threads, options.interrupt, |watch| {
        let mut state = State::default();
        std::iter::from_fn(next).try_for_each(|job| work(job, &mut state, watch))
    })?;
    outcomes.into_iter().collect()
}

/// Runs serial `work` that an interrupt can end.
pub(crate) fn on_this_thread<T>(
    options: &Options,
    work: impl FnOnce(&Watch) -> Result<T>,
) -> Result<T> {
    work(&Watch::new(&AtomicBool::new(false), options.interrupt))
}

/// Runs `work` on the calling thread and on up to `threads - 1` others, and gathers what each gives.
///
/// Only the calling thread asks `interrupt`, as only Python's main thread receives signals.
pub(crate) fn run<T: Send>(
    threads: usize,
    interrupt: Option<Interrupt>,
    work: impl Fn(&Watch) -> T + Sync,
) -> Result<Vec<T>> {
    let stopped = AtomicBool::new(false);
    let watch = Watch::new(&stopped, interrupt);
    let results = if threads <= 1 {
        vec![work(&watch)]
    } else {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for _ in 1..threads {
                let sender = sender.clone();
                let work = &work;
                let stopped = &stopped;
                let helper = move || sender.send(work(&Watch::new(stopped, None)));
                if thread::Builder::new().spawn_scoped(scope, helper).is_err() {
                    break; // The threads that did start share the work.
                }
            }
            drop(sender);
            let mut results = vec![work(&watch)];
            loop {
                match receiver.recv_timeout(ASK_EVERY) {
                    Ok(result) => results.push(result),
                    // The helpers learn of an interrupt through `stopped`.
                    Err(RecvTimeoutError::Timeout) => drop(watch.look()),
                    Err(RecvTimeoutError::Disconnected) => return results,
                }
            }
        })
    };
    if stopped.into_inner() { Err(Error::Interrupted) } else { Ok(results) }
}
