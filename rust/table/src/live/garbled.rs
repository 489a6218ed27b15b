//! Counts the lines that cannot be read. A few are a noisy link, and many a wrong layout.

use super::at_line;
use crate::message::grouped;
use crate::{Error, Result};

/// While lines keep coming, fewer garbled ones than these are never an error.
const FEW: usize = 20;

#[derive(Default)]
pub(super) struct Tally {
    read: usize,
    garbled: usize,
    first_cause: String,
}

impl Tally {
    /// Counts a line, and gives what was read of it unless it is garbled.
    pub fn note<T>(&mut self, line: usize, reading: Result<T>) -> Result<Option<T>> {
        match reading.map_err(at_line(line)) {
            Ok(value) => {
                self.read += 1;
                Ok(Some(value))
            }
            Err(Error::Malformed(cause)) => self.note_garbled(cause).map(|()| None),
            Err(other) => Err(other),
        }
    }

    pub fn note_garbled(&mut self, cause: String) -> Result<()> {
        if self.garbled == 0 {
            self.first_cause = cause;
        }
        self.garbled += 1;
        if self.garbled < FEW { Ok(()) } else { self.require_mostly_read() }
    }

    /// Refuses an input of which at least half is garbled.
    pub fn require_mostly_read(&self) -> Result<()> {
        if self.garbled > 0 && self.garbled >= self.read {
            refuse!("{}", self.first_cause);
        }
        Ok(())
    }

    pub fn summary(&self) -> Option<String> {
        let (count, first) = (grouped(self.garbled), &self.first_cause);
        (self.garbled > 0)
            .then(|| format!("{count} garbled line(s) count as lost samples; the first is {first}"))
    }
}
