//! Working memory that a thread keeps from one window to the next.

use crate::engine::watch::{STRETCH, Watch};
use crate::{Error, Result};

const CACHE_LINE: usize = 64;
/// A small buffer reserves more than is asked, as some sizes vary with the data. A warm stream
/// then has no need to allocate.
const GENEROUS_BELOW: usize = 1 << 13;

/// A buffer that only grows, and reports a lack of memory instead of aborting.
#[derive(Default)]
pub struct Scratch<T = f64>(Vec<T>);

impl<T> Scratch<T> {
    /// Makes room to [`take`](Self::take) so many values later, if there is memory for them.
    pub fn reserve(&mut self, len: usize) {
        let padded = len.saturating_add(CACHE_LINE / size_of::<T>());
        self.0.try_reserve_exact(padded.saturating_sub(self.0.len())).ok();
    }
}

impl<T: Copy + Default> Scratch<T> {
    /// `len` values of unspecified content, aligned so that no vector straddles a cache line.
    #[inline]
    pub fn take(&mut self, len: usize, watch: &Watch) -> Result<&mut [T]> {
        let slack = CACHE_LINE / size_of::<T>();
        if self.0.len() < len.saturating_add(slack) {
            self.grow(len, watch)?;
        }
        let start = self.0.as_ptr().align_offset(CACHE_LINE).min(slack);
        Ok(&mut self.0[start..start + len])
    }

    #[cold]
    fn grow(&mut self, len: usize, watch: &Watch) -> Result<()> {
        let padded = len.saturating_add(CACHE_LINE / size_of::<T>());
        let room = if padded < GENEROUS_BELOW { (2 * padded).max(1024) } else { padded };
        let wanted = if self.0.capacity() < padded { room } else { padded };
        self.0.try_reserve_exact(wanted - self.0.len()).map_err(|_| Error::OutOfMemory { len })?;
        while self.0.len() < padded {
            self.0.resize(padded.min(self.0.len() + STRETCH), T::default());
            watch.tick(STRETCH)?;
        }
        Ok(())
    }
}

/// Cuts `values` into `N` equal parts.
pub fn split<const N: usize>(mut values: &mut [f64]) -> [&mut [f64]; N] {
    let len = values.len() / N;
    std::array::from_fn(|_| values.split_off_mut(..len).expect("N parts fit"))
}

/// Extends a vector whose size the input decides, and reports a lack of memory instead of aborting.
pub fn try_extend<T>(
    vector: &mut Vec<T>,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Result<()> {
    let items = items.into_iter();
    let len = vector.len() + items.len();
    vector.try_reserve(items.len()).map_err(|_| Error::OutOfMemory { len })?;
    vector.extend(items);
    Ok(())
}
