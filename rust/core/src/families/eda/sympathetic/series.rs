//! The series themselves, with one column for each sample at 2 Hz.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Index, Indices, Memory, SYMPATHETIC, Settings, series_len};
use crate::Result;
use crate::engine::extractor::{Extractor, Worker};
use crate::engine::feature::{Family, Means};

/// An extractor of the series that `family` summarises, one after another, for EDA at `fs` Hz.
/// The family is [`SYMPATHETIC`] or a part of it.
pub fn series(fs: f64, settings: Settings, family: &'static Family) -> Result<impl Extractor> {
    let wanted = Index::summarised_by(&family.all_columns().within(&SYMPATHETIC)?);
    let lengths = family.lengths_at(fs)?;
    let indices = Indices::new(fs, settings, wanted)?;
    Ok(Series { family, fs, lengths, indices: Arc::new(indices) })
}

struct Series {
    family: &'static Family,
    fs: f64,
    lengths: RangeInclusive<usize>,
    indices: Arc<Indices>,
}

impl Extractor for Series {
    fn cost(&self, samples: usize) -> usize {
        self.family.cost.of_each(samples, Some(self.fs))
    }

    fn wrong_unit(&self, means: Means) -> Option<&'static str> {
        (self.family.input.wrong_unit)(means)
    }

    fn lengths(&self) -> RangeInclusive<usize> {
        self.lengths.clone()
    }

    fn width(&self, samples: usize) -> usize {
        self.indices.wanted.len().saturating_mul(series_len(samples, self.fs))
    }

    fn names(&self, samples: usize) -> Vec<String> {
        let len = series_len(samples, self.fs);
        let numbered = |&index: &Index| (0..len).map(move |k| format!("{}_{k}", index.name()));
        self.indices.wanted.iter().flat_map(numbered).collect()
    }

    fn worker(&self) -> Worker {
        let indices = Arc::clone(&self.indices);
        let mut memory = Memory::default();
        Box::new(move |window, row, watch| {
            let all = indices.run(window, &mut memory, watch)?;
            for (out, &index) in row.chunks_mut(all[0].len()).zip(&indices.wanted) {
                out.copy_from_slice(all[index as usize]);
            }
            Ok(())
        })
    }
}
