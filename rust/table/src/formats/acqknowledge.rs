//! AcqKnowledge's text export, whose header has the names, the units and the rate.

use itertools::Itertools;
use regex::{Captures, regex};

use super::{beginning, rate_of_interval};
use crate::cells::{count, is_filled};
use crate::message::{grouped, quoted};
use crate::{
    Channel, Interface, Layout, ReadOptions, Recording, Request, Result, Signal, Text, cells_of,
    distinct,
};

/// How an export starts: the time between samples, its unit, and the number of channels.
fn opening(start: &str) -> Option<Captures<'_>> {
    regex!(
        r"(?xi) ^ (?:.*\n){0,5}
        (?<step> [0-9.,]+ (?:e[-+]?[0-9]+)? ) \x20 (?<unit> (?-i:\w+) ) /sample [\x20\t,;]* \n
        (?<channels> [0-9]{1,4} ) \x20 channels? [\x20\t,;]* \n"
    )
    .captures(beginning(start, 1000))
}

pub(super) fn is_export(start: &str) -> bool {
    // Most texts are spared the slower pattern.
    beginning(start, 1000).to_ascii_lowercase().contains("/sample") && opening(start).is_some()
}

struct Header {
    fs: f64,
    channels: Vec<Channel>,
    /// The number of columns before the channels.
    time_columns: usize,
    layout: Layout,
    /// The samples of its longest channel, if it tells.
    samples: Option<usize>,
}

impl Header {
    fn of(start: &str, interface: Interface) -> Result<Self> {
        let Some(opening) = opening(start) else { refuse!("it has no AcqKnowledge header") };
        let fs = rate_of_interval(&opening["step"], &opening["unit"], interface)?;
        let stated: usize = opening["channels"].parse().expect("it has up to four digits");

        // Each channel has a line for its name and one for its unit. Then come the columns'
        // titles, and either each channel's number of samples or the first row.
        let lines = start[opening[0].len()..].splitn(2 * stated + 3, '\n').collect_vec();
        let Some((described, &[titles, below_titles, _])) = lines.split_at_checked(2 * stated)
        else {
            refuse!("its AcqKnowledge header ends before its {stated} channels do");
        };
        let described = described.iter().map(|line| line.trim_matches([' ', '\t', ',', ';', '"']));
        let (names, units): (Vec<_>, Vec<_>) =
            described.map(String::from).tuples::<(_, _)>().unzip();
        let channels = distinct(&names).into_iter().zip(units);

        let separator = "\t;,".chars().find(|&mark| titles.contains(mark)).unwrap_or('\t');
        let columns = count(&cells_of(titles, separator), is_filled);
        let Some(time_columns @ (0 | 1)) = columns.checked_sub(stated) else {
            refuse!("it has {stated} channels, but the titles {}", quoted(titles.trim()));
        };
        let lengths = lengths(&cells_of(below_titles, separator), time_columns, stated);
        let down_to_titles = opening[0].lines().count() + 2 * stated + 1;
        let header_lines = down_to_titles + usize::from(lengths.is_some());
        Ok(Self {
            fs,
            channels: channels.map(|(name, unit)| Channel { name, unit }).collect(),
            time_columns,
            layout: Layout { separator, header_lines },
            samples: lengths.into_iter().flatten().max(),
        })
    }
}

/// Each channel's number of samples, unless these cells are already the first row.
fn lengths(cells: &[String], time_columns: usize, channels: usize) -> Option<Vec<usize>> {
    let (times, lengths) = cells.split_at(time_columns);
    if count(times, is_filled) > 0 {
        return None;
    }
    let length = |cell: &String| {
        let digits = cell.strip_suffix(" samples").unwrap_or(cell);
        digits.parse().ok().filter(|_| !digits.starts_with('+'))
    };
    lengths.iter().take(channels).map(length).collect()
}

pub(super) fn read(
    text: Text<impl Iterator<Item = Result<String>>>,
    options: &ReadOptions,
) -> Result<Recording> {
    let header = Header::of(&text.start, options.interface)?;
    let wanted = options.wanted(&header.channels)?;
    let request = Request::of_channels(header.time_columns, &header.channels, &wanted);
    let columns = text.read(header.layout, 1, &request, options)?;
    let mut notes = columns.notes;
    if let Some(samples) = header.samples.filter(|&samples| samples != columns.rows) {
        let (held, announced) = (grouped(columns.rows), grouped(samples));
        notes.push(format!("it holds {held} of its {announced} samples"));
    }
    let signals = wanted.into_iter().zip(columns.numbers);
    let signals = signals
        .map(|(place, values)| Signal::new(header.channels[place].clone(), values, header.fs));
    Ok(Recording { signals: signals.collect(), notes, ..Recording::default() })
}
