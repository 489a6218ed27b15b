//! Some sets with their settings, made ready for one signal. Work that they share is done once.

mod draft;

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::Result;
use crate::engine::extractor::{Extractor, Worker};
use crate::engine::feature::{Columns, Family, Kind, Means};
use crate::engine::method::{RecordExtractor, Sampling, Settings};
use crate::engine::quality::Quality;
use crate::engine::room::Room;
use crate::engine::short_windows::ShortWindowCheck;

/// What the sets are to measure.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    /// The windows' rate and unit.
    pub sampling: Sampling<'a>,
    /// The signal's kind, if it is known. It can call for a set's [stand-in](Family::stand_in).
    pub kind: Option<Kind>,
    /// The rate of the whole record, if the sets that can study one are to do so.
    pub record_rate: Option<f64>,
    /// Whether the windows are cut at events.
    pub is_at_events: bool,
    /// Whether to measure the columns of [`Family::nan_reasons`], even if they are not given.
    pub explains_nan: bool,
    /// Settings for every set that has them and does not state them.
    pub defaults: Settings,
    /// Settings for every set that has them, whatever it states.
    pub overrides: Settings,
}

impl Target<'_> {
    /// Bare windows at `fs` Hz.
    pub fn windows_at(fs: f64) -> Self {
        Self {
            sampling: Sampling { fs, unit: "" },
            kind: None,
            record_rate: None,
            is_at_events: false,
            explains_nan: false,
            defaults: Settings::new(),
            overrides: Settings::new(),
        }
    }
}

/// The fewest or the most samples that a set's windows may have.
pub struct Limit<'a> {
    /// The set's name.
    pub set: &'a str,
    /// The family that has the limit.
    pub family: &'static str,
    /// The number of samples.
    pub samples: usize,
}

/// The parts that measure, and which of their columns each set gives.
pub struct Plan {
    pub(crate) parts: Vec<Part>,
    sets: Vec<PlannedSet>,
}

/// One method with one choice of settings, for all the sets that use it.
pub(crate) struct Part {
    pub family: &'static Family,
    pub kernel: Kernel,
    columns: Columns,
    /// The place among its columns of each one whose NaN has a reason.
    nan_reasons: Vec<(usize, Quality)>,
}

pub(crate) enum Kernel {
    OfWindows(Box<dyn Extractor>),
    OfRecord(Box<dyn RecordExtractor>),
}

struct PlannedSet {
    name: String,
    cells: Vec<Cell>,
}

/// Where a set's column comes from.
#[derive(Clone, Copy)]
struct Cell {
    part: usize,
    /// Its place among the part's columns. `None` stands for all of a series.
    column: Option<usize>,
}

/// Where the values lie, for windows of one length.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// Each part's share of all that is measured.
    pub shares: Vec<Range<usize>>,
    /// The place there of each of the row's columns, unless the row is all that is measured.
    pub order: Option<Vec<usize>>,
    /// The number of the row's columns.
    pub width: usize,
    /// Those of them that need a long window.
    pub short_windows: ShortWindowCheck,
}

impl Part {
    /// Its extractor, unless it studies the record.
    pub(crate) fn extractor(&self) -> Option<&dyn Extractor> {
        match &self.kernel {
            Kernel::OfWindows(extractor) => Some(&**extractor),
            Kernel::OfRecord(_) => None,
        }
    }

    /// Whether this is the reason for the NaN of one of its columns.
    pub(crate) fn can_give(&self, quality: Quality) -> bool {
        self.nan_reasons.iter().any(|&(_, reason)| reason == quality)
    }

    /// The first reason that applies to its `values`.
    #[inline]
    pub(crate) fn reason_for_nan(&self, values: &[f64]) -> Option<Quality> {
        self.nan_reasons
            .iter()
            .find(|&&(column, _)| values[column].is_nan())
            .map(|&(_, reason)| reason)
    }

    fn measures_clipped(&self) -> bool {
        !self.family.despite_clipping.is_empty()
    }

    fn width(&self, samples: usize) -> usize {
        self.extractor().map_or(self.columns.indices().len(), |extractor| extractor.width(samples))
    }

    fn names(&self, samples: usize) -> Vec<String> {
        match self.extractor() {
            Some(extractor) => extractor.names(samples),
            None => self.columns.names().map(String::from).collect(),
        }
    }
}

impl Plan {
    /// For `sets` by their names, each with its settings. The setting `features` picks columns.
    pub fn new(sets: &Settings, target: &Target) -> Result<Self> {
        draft::plan(sets, target)
    }

    /// Each set's names for its columns, in windows of this many samples.
    pub fn columns(&self, samples: usize) -> Vec<Vec<String>> {
        let names: Vec<_> = self.parts.iter().map(|part| part.names(samples)).collect();
        let of_cell = |cell: &Cell| match cell.column {
            Some(column) => &names[cell.part][column..=column],
            None => &names[cell.part][..],
        };
        let of_set = |set: &PlannedSet| set.cells.iter().flat_map(of_cell).cloned().collect();
        self.sets.iter().map(of_set).collect()
    }

    /// The tightest limit that windows of this many samples break, if they break any.
    pub fn broken_limit(&self, samples: usize) -> Option<Limit<'_>> {
        let cells = self.sets.iter().flat_map(|set| set.cells.iter().map(move |cell| (set, cell)));
        let limits = cells.filter_map(|(set, cell)| {
            let part = &self.parts[cell.part];
            let (fewest, most) = part.extractor()?.lengths().into_inner();
            let nearest = if samples < fewest { fewest } else { samples.min(most) };
            let limit = Limit { set: &set.name, family: part.family.name, samples: nearest };
            (nearest != samples).then_some(limit)
        });
        limits.min_by_key(|limit| Reverse(limit.samples.abs_diff(samples)))
    }

    /// Roughly what each sample of a window of this many costs.
    pub fn cost(&self, samples: usize) -> usize {
        self.extractors().map(|extractor| extractor.cost(samples)).sum()
    }

    /// Why windows with such means are unlikely to be in the unit that a set needs.
    pub fn wrong_unit(&self, means: Means) -> Option<&'static str> {
        self.extractors().find_map(|extractor| extractor.wrong_unit(means))
    }

    /// One extractor of all the columns. Those of a set that studies the record are NaN.
    pub fn into_extractor(mut self) -> Box<dyn Extractor> {
        let is_plain = self.parts.len() == 1 && self.layout(1).order.is_none();
        match self.parts.pop_if(|part| is_plain && part.extractor().is_some()) {
            Some(Part { kernel: Kernel::OfWindows(extractor), .. }) => extractor,
            _ => Box::new(Arc::new(self)),
        }
    }

    /// Whether a part has columns that hold in a clipped window.
    pub(crate) fn measures_clipped(&self) -> bool {
        self.parts.iter().any(Part::measures_clipped)
    }

    /// A clipped window lacks only its depth if every part could measure it.
    pub(crate) fn quality_of_clipped(&self, layout: &Layout, values: &[f64]) -> Quality {
        let is_measured = self.parts.iter().all(Part::measures_clipped)
            && self.reason_for_nan(layout, values).is_none();
        if is_measured { Quality::DEPTH_CLIPPED } else { Quality::CLIPPED }
    }

    /// Sets the `values` that clipping spoils to NaN.
    pub(crate) fn blank_clipped(&self, layout: &Layout, values: &mut [f64]) {
        for (part, share) in self.parts.iter().zip(&layout.shares) {
            let mut names = part.columns.names();
            for value in &mut values[share.clone()] {
                if !names.next().is_some_and(|name| part.family.despite_clipping.contains(&name)) {
                    *value = f64::NAN;
                }
            }
        }
    }

    pub(crate) fn layout(&self, samples: usize) -> Layout {
        let mut shares = Vec::new();
        let mut measured = 0;
        for part in &self.parts {
            shares.push(measured..measured + part.width(samples));
            measured += part.width(samples);
        }
        let places = self.cells().flat_map(|cell| {
            let share = shares[cell.part].clone();
            cell.column
                .map_or(share.clone(), |column| share.start + column..share.start + column + 1)
        });
        let order: Vec<_> = places.collect();
        let width = order.len();
        let is_all = order.iter().copied().eq(0..measured);
        let short_windows = self.short_window_check(samples);
        Layout { shares, order: (!is_all).then_some(order), width, short_windows }
    }

    /// Which of a row's columns need a long window. Where they lie can depend on its `samples`.
    pub fn short_window_check(&self, samples: usize) -> ShortWindowCheck {
        let mut check = ShortWindowCheck::default();
        let mut place = 0;
        for cell in self.cells() {
            let part = &self.parts[cell.part];
            match cell.column {
                Some(column) => {
                    check.add(place, part.family, part.columns.name(column));
                    place += 1;
                }
                None => place += part.width(samples),
            }
        }
        check
    }

    /// Whether any part studies the record.
    pub(crate) fn has_part_of_record(&self) -> bool {
        self.parts.iter().any(|part| part.extractor().is_none())
    }

    /// Whether any part takes the windows' samples.
    pub(crate) fn has_part_of_windows(&self) -> bool {
        self.extractors().next().is_some()
    }

    /// The first reason that applies to the `values` of all parts.
    #[inline]
    pub(crate) fn reason_for_nan(&self, layout: &Layout, values: &[f64]) -> Option<Quality> {
        let mut parts = self.parts.iter().zip(&layout.shares);
        parts.find_map(|(part, share)| part.reason_for_nan(&values[share.clone()]))
    }

    /// A worker for each part that has an extractor.
    pub(crate) fn workers(&self) -> Vec<Option<Worker>> {
        self.parts.iter().map(|part| part.extractor().map(Extractor::worker)).collect()
    }

    /// The same for a stream.
    pub(crate) fn live_workers(&self, room: Room) -> Vec<Option<Worker>> {
        self.parts.iter().map(|part| Some(part.extractor()?.live_worker(room))).collect()
    }

    /// The extractors of the parts that study the record.
    pub(crate) fn record_extractors(&self) -> impl Iterator<Item = &dyn RecordExtractor> {
        self.parts.iter().filter_map(|part| match &part.kernel {
            Kernel::OfWindows(_) => None,
            Kernel::OfRecord(extractor) => Some(&**extractor),
        })
    }

    /// The shares of those parts.
    pub(crate) fn record_shares<'a>(
        &'a self,
        layout: &'a Layout,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let parts = self.parts.iter().zip(&layout.shares);
        parts.filter(|(part, _)| part.extractor().is_none()).map(|(_, share)| share.clone())
    }

    fn extractors(&self) -> impl Iterator<Item = &dyn Extractor> {
        self.parts.iter().filter_map(Part::extractor)
    }

    fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.sets.iter().flat_map(|set| &set.cells)
    }
}

impl Layout {
    /// Lets `measure` fill the parts' shares, and puts the row's columns in their order.
    #[inline]
    pub(crate) fn fill<T>(
        &self,
        row: &mut [f64],
        buffer: &mut Vec<f64>,
        measure: impl FnOnce(&mut [f64]) -> T,
    ) -> T {
        let Some(order) = &self.order else { return measure(row) };
        buffer.resize(self.shares.last().map_or(0, |share| share.end), f64::NAN);
        let outcome = measure(buffer);
        row.iter_mut().zip(order).for_each(|(cell, &place)| *cell = buffer[place]);
        outcome
    }
}

impl Extractor for Arc<Plan> {
    fn cost(&self, samples: usize) -> usize {
        Plan::cost(self, samples)
    }

    fn wrong_unit(&self, means: Means) -> Option<&'static str> {
        Plan::wrong_unit(self, means)
    }

    fn lengths(&self) -> RangeInclusive<usize> {
        self.extractors().map(Extractor::lengths).fold(0..=usize::MAX, |common, lengths| {
            *common.start().max(lengths.start())..=*common.end().min(lengths.end())
        })
    }

    fn width(&self, samples: usize) -> usize {
        let width =
            |cell: &Cell| cell.column.map_or_else(|| self.parts[cell.part].width(samples), |_| 1);
        self.cells().map(width).fold(0, usize::saturating_add)
    }

    fn names(&self, samples: usize) -> Vec<String> {
        self.columns(samples).concat()
    }

    fn worker(&self) -> Worker {
        let plan = Arc::clone(self);
        let mut workers = self.workers();
        let mut buffer = Vec::new();
        let mut length = 0;
        let mut layout = Layout::default();
        Box::new(move |window, row, watch| {
            if length != window.samples.len() {
                length = window.samples.len();
                layout = plan.layout(length);
            }
            layout.fill(row, &mut buffer, |values| {
                for (worker, share) in workers.iter_mut().zip(&layout.shares) {
                    match worker {
                        Some(worker) => worker(window, &mut values[share.clone()], watch)?,
                        None => values[share.clone()].fill(f64::NAN),
                    }
                }
                Ok(())
            })
        })
    }
}
