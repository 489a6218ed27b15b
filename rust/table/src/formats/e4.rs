//! Empatica E4 exports, which have one file for each signal.
//!
//! Each such file is a part. Its first line is its start time, and a signal's second line its rate.

use itertools::Itertools;
use regex::regex;

use super::{beginning, first_line_and_rest};
use crate::message::quoted;
use crate::{
    Channel, Columns, Error, Events, Intervals, Layout, ReadOptions, Recording, Request, Result,
    Signal, Start, StartTime, Text, UNNAMED, cells_of, number_of,
};

/// Each part that holds signals, with their names and their unit.
const SIGNALS: [(&str, &[&str], &str); 6] = [
    ("EDA", &["EDA"], "µS"),
    ("TEMP", &["TEMP"], "°C"),
    ("BVP", &["BVP"], ""),
    ("HR", &["HR"], "bpm"),
    ("ACC", &["ACC_x", "ACC_y", "ACC_z"], "g"),
    (UNNAMED, &[UNNAMED], ""),
];
const COUNTS_PER_G: f64 = 64.0;
/// A signal with no more values than these can repeat itself by chance.
const FEW_VALUES: usize = 16;

/// Tells an E4 signal from another table, by a start time and then a rate.
pub(super) fn is_signal(start: &str) -> bool {
    let (first, rest) = first_line_and_rest(beginning(start, 300));
    if written_time(first).is_none() || written_time(rest).is_some() {
        return false;
    }
    // A rate that no E4 has counts only if the first line holds nothing but one start time.
    let first = first.trim_matches([',', ';', ' ', '\t']);
    let times = regex!(", ?([0-9]{4})").replace_all(first, ";$1");
    let has_one_time =
        times.split([';', '\t']).map(|time| time.trim_matches(['"', ' '])).all_equal();
    usual_rate(rest).is_some()
        || (has_one_time && regex!(r#"^[\s"]*[0-9]{1,3}([.,]0*)?\W*\n"#).is_match(rest))
}

/// The rate that a text starts with, once for each of up to three columns, if an E4 has it.
fn usual_rate(text: &str) -> Option<&str> {
    let rates = regex!(
        r#"(?x) ^ [\s"]* (1|4|8|32|64) (?:[.,]0*)? "?
        (?: [,;\t\x20]+ "? (1|4|8|32|64) (?:[.,]0*)? "? )?
        (?: [,;\t\x20]+ "? (1|4|8|32|64) (?:[.,]0*)? "? )? [,;\t\x20]* \n"#
    )
    .captures(text)?;
    rates.iter().skip(1).flatten().map(|rate| rate.as_str()).all_equal_value().ok()
}

/// The part that a file's rate gives away. At 4 Hz there are two.
pub fn part_by_rate(start: &str) -> &'static str {
    match usual_rate(first_line_and_rest(start).1) {
        Some("1") => "HR",
        Some("32") => "ACC",
        Some("64") => "BVP",
        _ => UNNAMED,
    }
}

/// The Unix time or the date that a text starts with.
fn written_time(text: &str) -> Option<&str> {
    let found = regex!(
        r#"(?x) ^ [\s"]* ( [0-9]{9,10} (?:[.,][0-9]+)?
        | [0-9]{4}-[0-9]{2}-[0-9]{2} [\x20T] [0-9]{2}:[0-9]{2}:[0-9]{2} (?:\.[0-9]+)? ) \b"#
    )
    .captures(text)?;
    Some(found.get(1)?.as_str())
}

/// The Unix time that a line starts with. A date is taken to be in UTC.
fn unix_time(line: &str) -> Result<f64> {
    let seconds = written_time(line).and_then(|time| match time.split_once(',') {
        // In "1644227574,1644227574" the comma separates two starts.
        Some((first, second)) if second.len() > 8 => number_of(first),
        _ if time.contains('-') => {
            let moment = StartTime::of_local_clock(&time.replace('T', " "))?;
            Some(moment.local.and_utc().timestamp_micros() as f64 / 1e6)
        }
        _ => number_of(time),
    });
    let Some(seconds) = seconds else {
        let shown = quoted(&first_line_and_rest(line).0.chars().take(40).collect::<String>());
        refuse!("{shown} is neither Unix time nor like 2013-02-24 11:47:55");
    };
    Ok(seconds)
}

/// Reads an export that has these parts, such as `EDA`, `IBI` and `TAGS`. `open` gives a part's
/// text from its start.
pub fn read<Pieces: Iterator<Item = Result<String>>>(
    parts: &[String],
    open: impl Fn(&str) -> Result<Text<Pieces>>,
    options: &ReadOptions,
) -> Result<Recording> {
    let has = |wanted: &str| parts.iter().any(|part| part == wanted);
    let mut offered = Vec::new();
    let mut starts = Vec::new();
    for (part, names, unit) in SIGNALS.into_iter().filter(|(part, ..)| has(part)) {
        offered.extend(names.iter().map(|&name| (part, Channel::new(name, unit))));
        let start = open(part)?.start;
        if written_time(&start).is_some() {
            starts.push(unix_time(&start)?);
        }
    }
    if offered.is_empty() {
        refuse!("it holds no Empatica E4 signal, such as EDA.csv");
    }
    let wanted = if options.asks_for_intervals() || has(UNNAMED) {
        (0..offered.len()).collect()
    } else {
        options.wanted(&offered.iter().map(|(_, channel)| channel.clone()).collect_vec())?
    };

    // The clock starts with the earliest signal, whichever ones are read.
    let origin = starts.into_iter().reduce(f64::min).unwrap_or(0.0);
    let start_time = StartTime::of(Start::Unix(origin));
    let mut export =
        Export { origin, options, recording: Recording { start_time, ..Recording::default() } };
    for part in wanted.into_iter().map(|place| offered[place].0).unique() {
        let channels = offered.iter().filter(|&&(its_part, _)| its_part == part);
        let channels = channels.map(|(_, channel)| channel.clone()).collect();
        match open(part).and_then(|text| export.add_signals(text, channels)) {
            Err(Error::Malformed(reason)) => refuse!("its {part} file: {reason}"),
            other => other?,
        }
    }
    // A fault in a part that holds no signal gives only a note.
    for part in ["IBI", "TAGS"].into_iter().filter(|part| has(part)) {
        let add = if part == "IBI" { Export::add_intervals } else { Export::add_tags };
        match open(part).and_then(Text::whole).and_then(|text| add(&mut export, &text)) {
            Err(Error::Malformed(reason)) => {
                export.recording.notes.push(format!("its {part} file is left out: {reason}"));
            }
            other => other?,
        }
    }
    Ok(export.recording)
}

/// The parts that have been read so far.
struct Export<'a> {
    /// The Unix time of the recording's time 0.
    origin: f64,
    options: &'a ReadOptions,
    recording: Recording,
}

impl Export<'_> {
    fn add_signals(
        &mut self,
        text: Text<impl Iterator<Item = Result<String>>>,
        channels: Vec<Channel>,
    ) -> Result<()> {
        let (first, rest) = first_line_and_rest(&text.start);
        let start = unix_time(first)? - self.origin;
        let (rate, _) = first_line_and_rest(beginning(rest, 200));
        let mut separator = separator_in(first);
        if channels.len() == 1 && !rate.trim().ends_with(separator) {
            // In a single column, a comma can only be the decimal mark.
            separator = ';';
        }
        let fs = number_of(&cells_of(rate, separator)[0]);
        let Some(fs) = fs.filter(|&fs| fs.is_finite() && fs > 0.0) else {
            refuse!("line 2 must give the rate, but is {}", quoted(rate));
        };
        let columns = self.columns(text, Layout { separator, header_lines: 2 }, channels.len())?;
        for (channel, mut values) in channels.into_iter().zip(columns) {
            if channel.unit == "g" {
                values.iter_mut().for_each(|value| *value /= COUNTS_PER_G);
            }
            if is_doubled(&values) {
                let note = format!("{} holds its samples twice; one copy is kept", channel.name);
                self.recording.notes.push(note);
                values.truncate(values.len() / 2);
            }
            self.recording.signals.push(Signal { start, ..Signal::new(channel, values, fs) });
        }
        Ok(())
    }

    fn add_intervals(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let (first, _) = first_line_and_rest(text);
        let start = unix_time(first)? - self.origin;
        // A doubled download repeats its first line too, or only its rows.
        let is_header = |line: &str| line == first || line.contains("IBI");
        let rows = text.split('\n').map(|line| if is_header(line) { "" } else { line }).join("\n");
        let rows = Text { start: rows, rest: std::iter::empty() };
        let layout = Layout { separator: separator_in(first), header_lines: 1 };
        let columns = self.columns(rows, layout, 2)?;
        let [mut ends, mut lengths] = columns.try_into().expect("two columns were asked for");
        if let Some(half) = repeated_half(&lengths).filter(|half| !half.iter().all_equal()) {
            self.recording.notes.push("IBI holds its intervals twice; one copy is kept".into());
            ends.truncate(half.len());
            lengths.truncate(ends.len());
        }
        ends.iter_mut().for_each(|end| *end += start);
        self.recording.intervals = Some(Intervals { ends, lengths, notes: Vec::new() });
        Ok(())
    }

    fn add_tags(&mut self, text: &str) -> Result<()> {
        let is_filled = |line: &&str| !line.trim_matches([' ', ',', ';', '\t']).is_empty();
        let times = text.lines().unique().filter(is_filled).map(unix_time);
        let mut onsets: Vec<_> = times.map_ok(|time| time - self.origin).try_collect()?;
        onsets.sort_by(f64::total_cmp);
        self.recording.events.push(Events { labels: vec!["tag".into(); onsets.len()], onsets });
        Ok(())
    }

    /// Reads the first so many columns, and keeps the notes on them.
    fn columns(
        &mut self,
        text: Text<impl Iterator<Item = Result<String>>>,
        layout: Layout,
        count: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let names = (1..=count).map(|number| number.to_string()).collect();
        let request = Request { names, numeric: (0..count).collect(), ..Request::default() };
        let Columns { numbers, notes, .. } = text.read(layout, 1, &request, self.options)?;
        self.recording.notes.extend(notes);
        Ok(numbers)
    }
}

fn separator_in(first_line: &str) -> char {
    ";\t".chars().find(|&mark| first_line.contains(mark)).unwrap_or(',')
}

/// The first half of some values, if the second is the same.
fn repeated_half(values: &[f64]) -> Option<&[f64]> {
    let (first, second) = values.split_at(values.len() / 2);
    (first == second).then_some(first)
}

/// Tells a download that holds the recording twice from a signal that is merely regular.
fn is_doubled(values: &[f64]) -> bool {
    let Some(half) = repeated_half(values) else { return false };
    let is_varied = half.iter().map(|value| value.to_bits()).unique().nth(FEW_VALUES).is_some();
    let mut periods = (1..half.len()).filter(|&period| half.len().is_multiple_of(period));
    is_varied && !periods.any(|period| half.starts_with(&half[period..]))
}
