//! A family with its settings, ready for one rate: what a batch and a stream both run.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::Result;
use crate::engine::feature::{Columns, Family, Means};
use crate::engine::room::Room;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};

/// Fills one window's row at a time, with working memory of its own.
pub type Worker = Box<dyn FnMut(&Window, &mut [f64], &Watch) -> Result<()> + Send>;

/// Turns a window into a row of features.
pub trait Extractor: Send + Sync {
    /// Roughly what each sample of a window of this many costs, in the unit of
    /// [`Cost`](crate::engine::feature::Cost).
    fn cost(&self, samples: usize) -> usize;

    /// Why windows with such means are unlikely to be in the unit that it needs.
    fn wrong_unit(&self, means: Means) -> Option<&'static str>;

    /// How many samples a window may have.
    fn lengths(&self) -> RangeInclusive<usize>;

    /// The number of columns for a window of this many samples.
    fn width(&self, samples: usize) -> usize;

    /// Their names.
    fn names(&self, samples: usize) -> Vec<String>;

    /// A worker for one thread.
    fn worker(&self) -> Worker;

    /// One for a stream, which has room from the start for what only some windows need.
    fn live_worker(&self, _: Room) -> Worker {
        self.worker()
    }
}

/// The usual extractor: some of the `N` values that a kernel gives for a window.
pub(crate) struct Selection<Memory, const N: usize> {
    family: &'static Family,
    fs: Option<f64>,
    lengths: RangeInclusive<usize>,
    columns: Columns,
    kernel: Arc<Kernel<Memory, N>>,
    reserve: Box<Reserve<Memory>>,
}

type Kernel<Memory, const N: usize> =
    dyn Fn(&Window, &mut Memory, &Watch) -> Result<[f64; N]> + Send + Sync;

type Reserve<Memory> = dyn Fn(&mut Memory, Room) + Send + Sync;

impl<Memory: Send + 'static, const N: usize> Selection<Memory, N> {
    /// The `columns` are places in the kernel's row. `family` sets the limits and the cost, at the
    /// rate `fs` if it takes one.
    pub(crate) fn new(
        family: &'static Family,
        fs: Option<f64>,
        columns: Columns,
        kernel: impl Fn(&Window, &mut Memory, &Watch) -> Result<[f64; N]> + Send + Sync + 'static,
    ) -> Result<Self> {
        let lengths = fs.map_or(Ok(family.samples.clone()), |fs| family.lengths_at(fs))?;
        Ok(Self {
            family,
            fs,
            lengths,
            columns,
            kernel: Arc::new(kernel),
            reserve: Box::new(|_, _| ()),
        })
    }

    /// For a kernel whose need of memory depends on the samples, and not only on their number.
    pub(crate) fn reserving(
        self,
        reserve: impl Fn(&mut Memory, Room) + Send + Sync + 'static,
    ) -> Self {
        Self { reserve: Box::new(reserve), ..self }
    }

    fn worker_with(&self, mut memory: Memory) -> Worker {
        let kernel = Arc::clone(&self.kernel);
        let columns = self.columns.clone();
        let is_whole_row = columns.indices().iter().copied().eq(0..N);
        Box::new(move |window, row, watch| {
            // Read in place, as moving a long row out costs a short window a tenth of its time.
            let result = kernel(window, &mut memory, watch);
            let values = result.as_ref().map_err(Clone::clone)?;
            if is_whole_row {
                row.iter_mut().zip(values).for_each(|(cell, &value)| *cell = finite_or_nan(value));
                return Ok(());
            }
            for (cell, &column) in row.iter_mut().zip(columns.indices()) {
                *cell = finite_or_nan(values[column]);
            }
            Ok(())
        })
    }
}

impl<Memory: Default + Send + 'static, const N: usize> Extractor for Selection<Memory, N> {
    fn cost(&self, samples: usize) -> usize {
        self.family.cost.of_each(samples, self.fs)
    }

    fn wrong_unit(&self, means: Means) -> Option<&'static str> {
        (self.family.input.wrong_unit)(means)
    }

    fn lengths(&self) -> RangeInclusive<usize> {
        self.lengths.clone()
    }

    fn width(&self, _: usize) -> usize {
        self.columns.indices().len()
    }

    fn names(&self, _: usize) -> Vec<String> {
        self.columns.names().map(String::from).collect()
    }

    fn worker(&self) -> Worker {
        self.worker_with(Memory::default())
    }

    fn live_worker(&self, room: Room) -> Worker {
        let mut memory = Memory::default();
        (self.reserve)(&mut memory, room);
        self.worker_with(memory)
    }
}
