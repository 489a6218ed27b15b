//! Bag-of-words as a set, whose settings hold a codebook that was fitted earlier.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Memory, Segments, normalise};
use crate::codebook::{Codebook, Vectors};
use crate::engine::extractor::{Extractor, Worker};
use crate::engine::feature::{Columns, Family, Means};
use crate::engine::method::{Method, Sampling};
use crate::{Error, Result};

/// It has a column for each word of its codebook, so it declares none.
pub const BAG_OF_WORDS: Family =
    Family { name: "bag_of_words", takes_rate: false, ..Family::USUAL };

/// None has a default, as a codebook is good only for the segments that it was fitted on.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    segment_length: usize,
    step: usize,
    /// Whether a histogram is divided by its sum.
    normalise: bool,
    codebook: Vec<Vec<f64>>,
}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &BAG_OF_WORDS
    }

    fn gives_series(&self) -> bool {
        true
    }

    fn extractor(&self, _: Sampling, _: Columns) -> Result<Box<dyn Extractor>> {
        let segments = Segments::new(self.segment_length, self.step)?;
        if let Some(word) = self.codebook.iter().find(|word| word.len() != segments.dims()) {
            let expected = format!("of {} values, as the descriptors are", segments.dims());
            return Err(Error::parameter("the codebook's words", expected, word.len()));
        }
        let words = self.codebook.concat();
        // It serves any number of windows, so all preparation pays.
        let codebook =
            Codebook::new(Vectors::new("the codebook", &words, segments.dims())?, usize::MAX)?;
        Ok(Box::new(Histogram {
            segments,
            codebook: Arc::new(codebook),
            is_normalised: self.normalise,
        }))
    }
}

#[derive(Clone)]
struct Histogram {
    segments: Segments,
    codebook: Arc<Codebook>,
    is_normalised: bool,
}

impl Extractor for Histogram {
    fn cost(&self, samples: usize) -> usize {
        1 + self.segments.count(samples) * self.segments.lengths().start() / samples.max(1)
    }

    fn wrong_unit(&self, _: Means) -> Option<&'static str> {
        None
    }

    fn lengths(&self) -> RangeInclusive<usize> {
        self.segments.lengths()
    }

    fn width(&self, _: usize) -> usize {
        self.codebook.count()
    }

    fn names(&self, _: usize) -> Vec<String> {
        (0..self.codebook.count()).map(|word| format!("word_{word}")).collect()
    }

    fn worker(&self) -> Worker {
        let Self { segments, codebook, is_normalised } = self.clone();
        let mut memory = Memory::default();
        Box::new(move |window, row, watch| {
            row.fill(0.0);
            memory.find_words(window, segments, &codebook, watch, |matches| {
                matches.iter().for_each(|found| row[found.word] += 1.0);
            })?;
            if is_normalised {
                normalise(row);
            }
            Ok(())
        })
    }
}
