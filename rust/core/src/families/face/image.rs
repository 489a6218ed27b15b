//! Images, their regions, and the way from a batch of rows to them.

use std::ops::{Range, RangeInclusive};
use std::sync::{Mutex, PoisonError};

use crate::engine::batch::WindowSource;
use crate::engine::options::{NanPolicy, Options};
use crate::engine::parallel;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

/// A larger image would keep Ctrl-C waiting.
const MOST_PIXELS: usize = 1 << 21;

/// An image's height and width.
pub type Shape = (usize, usize);
/// Rows and columns of an image.
pub(super) type Area = (Range<usize>, Range<usize>);

/// Refuses a shape that a descriptor cannot take.
pub(super) fn check_shape((height, width): Shape, least_side: usize) -> Result<()> {
    if height.min(width) < least_side || height.saturating_mul(width) > MOST_PIXELS {
        let expected = format!("at least {least_side} pixels each way and {MOST_PIXELS} in all");
        return Err(Error::parameter("a grey frame's height and width", expected, (height, width)));
    }
    Ok(())
}

/// The parts of an image that are each described on their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regions {
    /// The whole image alone.
    Whole,
    /// The whole image, and then its quadrants row by row.
    Five,
}

impl Regions {
    /// The regions' names, in their order.
    pub const NAMES: [&str; 5] = ["whole", "top_left", "top_right", "bottom_left", "bottom_right"];

    /// Each region's rows and columns.
    pub fn areas(self, (height, width): Shape) -> Vec<(Range<usize>, Range<usize>)> {
        let mut areas = vec![(0..height, 0..width)];
        if self == Self::Five {
            for rows in [0..height / 2, height / 2..height] {
                areas.extend([(rows.clone(), 0..width / 2), (rows, width / 2..width)]);
            }
        }
        areas
    }
}

/// Finite pixels, row after row.
#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub(super) pixels: &'a [f64],
    pub(super) height: usize,
    pub(super) width: usize,
}

impl<'a> Image<'a> {
    /// `len` pixels of row `y`, from column `x`.
    #[inline(always)]
    pub(super) fn run(&self, y: usize, x: usize, len: usize) -> &'a [f64] {
        &self.pixels[y * self.width + x..][..len]
    }

    /// An area as an image of its own. Only one that is narrower than the image is copied.
    pub(super) fn crop(
        self,
        (rows, columns): &Area,
        scratch: &'a mut Scratch,
        watch: &Watch,
    ) -> Result<Self> {
        let (height, width) = (rows.len(), columns.len());
        if width == self.width {
            return Ok(Self { pixels: self.run(rows.start, 0, height * width), height, width });
        }
        let pixels = scratch.take(height * width, watch)?;
        for (out, y) in pixels.chunks_exact_mut(width).zip(rows.clone()) {
            out.copy_from_slice(self.run(y, columns.start, width));
        }
        Ok(Self { pixels, height, width })
    }
}

/// Images that are read row by row, so that an array of any strides is never copied whole.
pub(super) struct Images<'a> {
    rows: &'a dyn WindowSource,
    height: usize,
    width: usize,
}

impl<'a> Images<'a> {
    /// The shape must have passed [`check_shape`].
    pub(super) fn new(rows: &'a dyn WindowSource, (height, width): Shape) -> Result<Self> {
        let are_whole = rows.count().is_multiple_of(height)
            && (0..rows.count()).all(|row| rows.len_of(row) == width);
        if !are_whole {
            return Err(Error::Unfit(format!("the rows make no images of {height} × {width}")));
        }
        Ok(Self { rows, height, width })
    }

    pub(super) fn count(&self) -> usize {
        self.rows.count() / self.height
    }

    /// Calls `kernel` with each image and its slot of the output, and with `None` for an image
    /// whose missing data is to propagate. A value outside `greys` is an error.
    ///
    /// A thread takes one image at a time, as even a small one can take milliseconds.
    pub(super) fn for_each<Memory: Default, Slot>(
        &self,
        greys: RangeInclusive<f64>,
        options: &Options,
        slots: impl ExactSizeIterator<Item = Slot> + Send,
        kernel: impl Fn(Option<Image>, Slot, &mut Memory, &Watch) -> Result<()> + Sync,
    ) -> Result<()> {
        // Images start in order, so the earliest failure is the same on any number of threads.
        let failures = Mutex::new(Vec::new());
        let failures = || failures.lock().unwrap_or_else(PoisonError::into_inner);
        let jobs = slots.enumerate();
        parallel::for_each(
            options,
            jobs,
            |(index, slot), state: &mut (Buffers, Memory), watch| {
                let (buffers, memory) = state;
                if failures().iter().all(|&(failed, _)| failed > index)
                    && let Err(error) = self
                        .read(index, &greys, options.nan_policy, buffers, watch)
                        .and_then(|image| kernel(image, slot, memory, watch))
                {
                    failures().push((index, error));
                }
                Ok(())
            },
        )?;
        let earliest = failures().drain(..).min_by_key(|&(index, _)| index);
        earliest.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn read<'b>(
        &self,
        index: usize,
        greys: &RangeInclusive<f64>,
        nan_policy: NanPolicy,
        buffers: &'b mut Buffers,
        watch: &Watch,
    ) -> Result<Option<Image<'b>>> {
        let &Self { rows, height, width } = self;
        let pixels = buffers.image.take(height * width, watch)?;
        for (out, row) in pixels.chunks_exact_mut(width).zip(index * height..) {
            out.copy_from_slice(rows.read(row, &mut buffers.row, watch)?);
        }
        match Window::screen(pixels, watch)? {
            Some(Window { min, max, .. }) if greys.contains(&min) && greys.contains(&max) => {
                Ok(Some(Image { pixels, height, width }))
            }
            Some(Window { min, max, .. }) => {
                let expected = format!("from {} to {}", greys.start(), greys.end());
                Err(Error::parameter("grey values", expected, [min, max]))
            }
            None if nan_policy == NanPolicy::Propagate => Ok(None),
            None => {
                let sample = pixels.iter().take_while(|pixel| pixel.is_finite()).count();
                Err(Error::NotFinite { window: index, sample })
            }
        }
    }
}

#[derive(Default)]
struct Buffers {
    image: Scratch,
    row: Scratch,
}
