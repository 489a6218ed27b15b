//! Reads tables of samples as people save them, from files and from standard input, and writes
//! tables of features.
//!
//! `text` finds a table's layout, `names` tells what its titles say, `read` gives each column a
//! role and makes recordings, and `live` does so for lines that come one by one. `formats`
//! reads the texts of devices, whose headers say what their columns are. `subjects` tells whose
//! recording a path is, and `labels` where a label lies in a recording. `like_tables` takes a
//! folder's small tables on to their rows.

/// Returns an [`Error::Malformed`] with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Malformed(format!($($message)*)))
    };
}

mod cells;
mod clock;
mod columns;
mod digits;
mod even_rows;
mod events;
pub mod formats;
mod intervals;
mod labels;
mod like_tables;
mod live;
mod message;
mod names;
mod numbers;
mod options;
mod plain_file;
mod read;
mod short_decimal;
mod split;
mod stats;
mod subjects;
mod text;
mod write;

pub use cells::cells_of;
use cells::number_of;
use clock::runs_like_a_clock;
pub use clock::{
    Arrivals, Clock, Context, Counter, DAY, Gap, GapFinder, Grid, LONGEST_BARE_STEP, LiveClock,
    Placed, Start, TimeUnit, Timing, even_rate, unix_unit,
};
pub use columns::{Columns, LineNumbers, Request, Runs};
pub use events::{Events, changes_rarely, events_of_channel};
use events::{as_channel, events_of_marks};
pub use intervals::{Intervals, beat_intervals};
pub use labels::cells::{Meaning, parse_label_time};
pub use labels::readings::{Timeline, Zone};
pub use labels::spans::{Span, StatedSpan};
pub use labels::windows::SpanGrid;
pub use labels::{Stamp, When};
pub use like_tables::{MeasuredSignal, MeasuredTable, Precedent};
pub use live::{LineReader, ModelSignal};
pub use message::{Interface, shortened};
pub use names::Channel;
pub use names::choice::{
    EVERY_AXIS, distinct, is_meant_by, rejoined, resolve, resolve_all, split_names,
};
pub use names::kinds::{WORDS_BY_KIND, kind_of};
pub use names::time_columns::time_unit_of;
pub use names::titles::{may_title_people, titles_marks, titles_subjects};
pub use names::units::{CELSIUS, Conversion, MICROSIEMENS, standard_spelling};
pub use options::{EmptyRows, ReadOptions, Role, comparable_title, names_intervals};
pub use plain_file::read_plain_file;
pub use read::{Recording, Signal, StartTime, Table, read_text};
use stats::median;
pub use subjects::Study;
pub use subjects::order::in_time_order;
pub use subjects::question::some_of;
pub use subjects::spelling::{
    loose_name, match_by_part, match_names, refuse_two_spellings, telling_words,
};
pub use text::header::UNNAMED;
pub use text::layout::{Layout, MOST_COLUMNS, Preview, SAMPLED_ROWS, has_rows_of_numbers};
pub use text::records::{Content, RecordCells, Records, read_records};
pub use text::rows::Text;
pub use write::{Cells, write_rows};

/// The result of a fallible call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a table cannot be read or written.
#[derive(Debug)]
pub enum Error {
    /// The input cannot be read, for this reason.
    Malformed(String),
    /// No channel, or more than one, goes by a name.
    NotFound(String),
    /// What gives the text or the rows has failed.
    Source(Box<dyn std::error::Error + Send + Sync>),
    /// There is no room for the result.
    OutOfMemory,
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
