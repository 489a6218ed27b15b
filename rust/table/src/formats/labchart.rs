//! LabChart's text exports: blocks of rows, each below a header of its own.

use std::collections::HashMap;
use std::iter::Peekable;

use itertools::Itertools;
use memchr::memmem;
use regex::regex;

use super::{first_line_and_rest, rate_of_interval};
use crate::cells::is_number;
use crate::message::{listed, significant};
use crate::read::timestamps::parse_duration;
use crate::{
    Channel, Columns, Context, DAY, Events, Gap, Grid, Interface, Layout, ReadOptions, Recording,
    Request, Result, Signal, Start, StartTime, Text, cells_of, distinct, number_of,
};

/// How each block starts.
pub(super) const OPENING: &str = "Interval=";
const EXCELS_LAST_DAY: f64 = 100_000.0;
/// Without their dates, blocks are set this many seconds apart, so that no window spans two.
const UNKNOWN_PAUSE: f64 = 1.0;
/// In seconds.
const LONGEST_BLOCK: f64 = 1e8;
/// A block's header and first rows are looked for in so many bytes.
const LONGEST_HEADER: usize = 1 << 18;

/// Reads the blocks as one recording with gaps between them, and the comments as events.
pub(super) fn read(
    text: Text<impl Iterator<Item = Result<String>>>,
    options: &ReadOptions,
) -> Result<Recording> {
    let pieces = std::iter::once(Ok(text.start)).chain(text.rest);
    let pieces = pieces.map_ok(|lines| cut_before_blocks(with_one_comment_cell(lines)));
    let mut pieces = pieces.flatten_ok().peekable();

    let Some(block) = next_block(&mut pieces)? else { refuse!("it is empty") };
    let first = Header::of(&block.start, options.interface)?;
    let wanted = options.wanted(&first.channels)?;
    let mut columns = first.read_rows(block, &wanted, 1, options)?;
    let mut gaps = Vec::new();
    let mut missing = 0.0;
    while let Some(block) = next_block(&mut pieces)? {
        let line = columns.lines.of(columns.rows);
        let header = Header::of(&block.start, options.interface)?;
        if header.fs != first.fs || header.channels != first.channels {
            refuse!("its block at line {line} differs in rate, channels or units: export it alone");
        }
        let elapsed = (columns.rows as f64 + missing) / first.fs;
        let dates = header.start_time.zip(first.start_time);
        let pause = dates.map(|(start, origin)| start.seconds_since(origin) - elapsed);
        if columns.rows > 0 {
            columns.notes.extend(note_on_pause(pause, line));
            let samples = (pause.unwrap_or(UNKNOWN_PAUSE) * first.fs).round_ties_even().max(1.0);
            gaps.push(Gap { row: columns.rows, missing: samples });
            missing += samples;
        }
        columns.append(header.read_rows(block, &wanted, line, options)?)?;
    }

    let context = Context::of_samples(options.interface, wanted.len());
    let grid = Grid::with_gaps(first.fs, &gaps, &context)?;
    let events = vec![events_of_comments(&columns, &grid)];
    let mut notes = columns.notes;
    if !gaps.is_empty() {
        notes.push(format!("it has {} blocks, and the time between them is NaN", gaps.len() + 1));
    }
    let mut signals = Vec::new();
    for (place, values) in wanted.into_iter().zip(columns.numbers) {
        signals.push(Signal::new(first.channels[place].clone(), grid.spread(values)?, grid.fs));
    }
    Ok(Recording { signals, events, notes, start_time: first.start_time, ..Recording::default() })
}

fn note_on_pause(seconds: Option<f64>, line: usize) -> Option<String> {
    let fault = match seconds {
        None => "has no date",
        Some(..-1.0) => "is dated before the end of the one above it",
        Some(_) => return None,
    };
    Some(format!("the block at line {line} {fault}, so its times are not true"))
}

/// The cell after each row's channels, which holds its comments.
fn comments(columns: &Columns) -> impl Iterator<Item = (usize, &str)> {
    let spans = columns.texts[0].spans(columns.rows).filter(|(_, cell)| !cell.is_empty());
    spans.flat_map(|(rows, cell)| rows.map(move |row| (row, cell)))
}

fn events_of_comments(columns: &Columns, grid: &Grid) -> Events {
    let mut events = Events::default();
    for (row, cell) in comments(columns) {
        let labels = regex!(r"#(\*|[0-9]+)( |$)").split(cell).map(str::trim);
        for label in labels.filter(|label| !label.is_empty()) {
            events.onsets.push(grid.place(row) as f64 / grid.fs);
            events.labels.push(label.into());
        }
    }
    events
}

/// Takes the tabs and quotes out of comments, which would split them into several cells.
fn with_one_comment_cell(mut lines: String) -> String {
    for tab in memmem::find_iter(lines.as_bytes(), "\t#").collect_vec() {
        if regex!(r"^\t#(\*|[0-9]+) ").is_match(&lines[tab..]) {
            let (rest_of_line, _) = first_line_and_rest(&lines[tab..]);
            let comment = rest_of_line[1..].replace(['\t', '"'], " ");
            lines.replace_range(tab + 1..tab + 1 + comment.len(), &comment);
        }
    }
    lines
}

/// Cuts some lines so that each block starts a piece.
fn cut_before_blocks(mut lines: String) -> Vec<String> {
    let line_feeds = memmem::find_iter(lines.as_bytes(), &format!("\n{OPENING}")).collect_vec();
    let mut pieces = line_feeds.iter().rev().map(|end| lines.split_off(end + 1)).collect_vec();
    pieces.push(lines);
    pieces.reverse();
    pieces
}

/// The text of the next block. It must be read to its end before another is asked for.
fn next_block(
    pieces: &mut Peekable<impl Iterator<Item = Result<String>>>,
) -> Result<Option<Text<impl Iterator<Item = Result<String>>>>> {
    let Some(mut start) = pieces.next().transpose()? else { return Ok(None) };
    let goes_on =
        |piece: &Result<String>| !matches!(piece, Ok(lines) if lines.starts_with(OPENING));
    let mut rest = std::iter::from_fn(move || pieces.next_if(goes_on));
    while start.len() < LONGEST_HEADER
        && let Some(lines) = rest.next()
    {
        start.push_str(&lines?);
    }
    Ok(Some(Text { start, rest }))
}

/// The cells that follow each key in a header.
struct Settings(HashMap<String, Vec<String>>);

impl Settings {
    fn of(header: &str) -> Self {
        let lines = header.lines().map(|line| cells_of(line, '\t'));
        Self(lines.map(|mut cells| (cells.remove(0), cells)).collect())
    }

    fn cells(&self, key: &str) -> &[String] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    fn titles(&self) -> &[String] {
        let cells = self.cells("ChannelTitle=");
        &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
    }

    /// A channel that has no unit, or a star, has that of its range.
    fn channels(&self) -> Vec<Channel> {
        let unit_at = |place: usize| match self.cells("UnitName=").get(place) {
            Some(unit) if unit != "*" => Some(unit.as_str()),
            _ => Some(self.cells("Range=").get(place)?.split_once(' ')?.1),
        };
        let names = distinct(self.titles()).into_iter().enumerate();
        names.map(|(place, name)| Channel::new(name, unit_at(place).unwrap_or_default())).collect()
    }

    /// Takes the day from Excel's number, as the written date after it can be in any order.
    fn start_time(&self) -> Option<StartTime> {
        let cells = self.cells("ExcelDateTime=");
        let days =
            number_of(cells.first()?).filter(|&days| 0.0 < days && days < EXCELS_LAST_DAY)?;
        // A spreadsheet rounds the number, so the written time of day is more exact.
        let written = cells.get(1).and_then(|date| seconds_since_midnight(date));
        StartTime::of(Start::Excel(days.trunc() * DAY))?.plus(written.unwrap_or(days.fract() * DAY))
    }
}

fn seconds_since_midnight(date: &str) -> Option<f64> {
    // In "3/15/2023 1:05:00 PM" the last word is no time, so Excel's number has to do.
    let (_, time) = date.rsplit_once(' ').filter(|(_, time)| time.matches(':').count() == 2)?;
    Some(parse_duration(time)?.as_seconds_f64())
}

/// What a block's header and first rows say.
struct Header {
    fs: f64,
    channels: Vec<Channel>,
    /// The number of columns, for time and date, before the channels.
    time_columns: usize,
    start_time: Option<StartTime>,
    lines: usize,
}

impl Header {
    fn of(start: &str, interface: Interface) -> Result<Self> {
        let header = regex!(r"^([\w ]+=.*\n)+").find(start).map_or("", |found| found.as_str());
        let settings = Settings::of(header);
        let ([interval, ..], [_, ..]) = (settings.cells(OPENING), settings.cells("ChannelTitle="))
        else {
            refuse!(
                "its LabChart header lacks the interval or the channel titles: export it with the \
                 block header, and with tabs between cells"
            );
        };
        let (step, unit) = interval.split(' ').next_tuple().unwrap_or((interval.as_str(), ""));
        let fs = rate_of_interval(step, unit, interface)?;
        let channels = settings.channels();

        let (first, rest) = first_line_and_rest(&start[header.len()..]);
        let [first, second] = [first, first_line_and_rest(rest).0].map(cells_before_comments);
        let Some(time_columns @ 0..=2) = first.len().checked_sub(channels.len()) else {
            let titles = listed(settings.titles());
            refuse!("its header has the channels {titles}, but its rows {} cells", first.len());
        };
        // An export can start in the middle of a block.
        let mut into_block = 0.0;
        if time_columns == 1
            && let (Some(time), Some(next)) = (number_of(&first[0]), number_of(&second[0]))
        {
            if ((next - time) * fs - 1.0).abs() > 0.5 {
                let (fs, step) = (significant(fs, 6), significant(next - time, 6));
                refuse!("its header says {fs} Hz, but its rows are {step} s apart");
            }
            let format = settings.cells("TimeFormat=").first();
            if format.is_some_and(|name| name == "StartOfBlock") && time.abs() < LONGEST_BLOCK {
                into_block = time;
            }
        }
        let start_time = settings.start_time().and_then(|start| start.plus(into_block));
        Ok(Self { fs, channels, time_columns, start_time, lines: header.lines().count() })
    }

    /// Reads the wanted channels of its block, and the comments.
    fn read_rows(
        &self,
        block: Text<impl Iterator<Item = Result<String>>>,
        wanted: &[usize],
        first_line: usize,
        options: &ReadOptions,
    ) -> Result<Columns> {
        let mut request = Request::of_channels(self.time_columns, &self.channels, wanted);
        request.textual.push(request.names.len());
        request.names.push("comments".into());
        let layout = Layout { separator: '\t', header_lines: self.lines };
        let columns = block.read(layout, first_line, &request, options)?;
        // The first row was short, so the columns may have shifted.
        if let Some((row, _)) = comments(&columns).find(|(_, cell)| is_number(cell)) {
            refuse!(
                "line {} has more values than its block's first row: fill the empty cells with NaN",
                columns.lines.of(row)
            );
        }
        Ok(columns)
    }
}

fn cells_before_comments(row: &str) -> Vec<String> {
    cells_of(row.split_once("\t#").map_or(row, |(cells, _)| cells).trim_end(), '\t')
}
