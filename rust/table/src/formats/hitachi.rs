//! A Hitachi ETG's table, also as a spreadsheet saves it.

use std::collections::HashSet;

use itertools::Itertools;
use regex::regex;

use super::beginning;
use crate::message::{listed, quoted, significant};
use crate::{Events, Interface, Result, cells_of, number_of};

/// The title of the column of stimuli.
const MARK: &str = "Mark";
const PERIOD: &str = "Sampling Period[s]";
const FIRST_KEYS: [&str; 5] =
    ["Header", "File Version", "Patient Information", "Analyze Information", "AnalyzeMode"];

/// Tells such a table by its first lines, even if one of them is damaged.
pub(super) fn is_table(start: &str) -> bool {
    let lines = beginning(start, 2048).split('\n');
    let worded = lines.filter(|line| !line.starts_with(|first: char| first.is_ascii_digit()));
    let keys: Vec<_> = worded.filter_map(first_cell).collect();
    let is_there = |wanted: &str| keys.iter().any(|key| key.eq_ignore_ascii_case(wanted));
    FIRST_KEYS.into_iter().filter(|key| is_there(key)).count() >= 3
}

fn first_cell(line: &str) -> Option<&str> {
    let cells = line.split([',', ';', '\t']);
    cells.map(|cell| cell.trim_matches(['"', ' '])).find(|cell| !cell.is_empty())
}

/// What the marks of a table stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marks {
    /// Each block has one at its start and one at its end.
    Pairs,
    /// Each is an onset.
    Onsets,
}

/// The light that one head's probes have measured.
pub struct Light {
    /// The sampling rate in Hz.
    pub fs: f64,
    /// The samples of each measurement.
    pub intensities: Vec<Vec<f64>>,
    /// The channel of each, such as `S1_D2`.
    pub channels: Vec<String>,
    /// The nominal wavelength of each, in nm.
    pub wavelengths: Vec<f64>,
    /// The onsets, with their codes.
    pub stimuli: Events,
}

/// Reads the intensities in the files of one head's probes, and the onsets among the marks.
pub fn read(texts: &[String], marks: Option<Marks>, interface: Interface) -> Result<Light> {
    let mut probes = texts.iter().map(|text| Probe::of(text));
    let Some(mut head) = probes.next().transpose()? else { refuse!("it has no probe") };
    for probe in probes {
        head.join(probe?)?;
    }
    if head.analysis != ["Continuous"] {
        refuse!("its AnalyzeMode is {}, and not Continuous", listed(&head.analysis));
    }
    let fs = 1.0 / head.period;
    let mut stimuli = starts_of_marks(&head.codes, fs);
    if marks.is_none() && head.has_blocks {
        require_pairs(&stimuli, interface)?;
    }
    if marks.map_or(head.has_blocks, |marks| marks == Marks::Pairs) {
        stimuli = openings(stimuli);
    }
    let wavelengths = head.titles.iter().map(|title| nominal_wavelength(title, &head.nominal));
    let wavelengths = wavelengths.try_collect()?;
    let colours = head.nominal.len();
    let names = channel_names(&head.mode, head.titles.len() / colours)?;
    let channels = names.into_iter().flat_map(|name| vec![name; colours]).collect();
    let (onsets, labels) = stimuli.into_iter().map(|mark| (mark.time, mark.code)).unzip();
    let stimuli = Events { onsets, labels };
    Ok(Light { fs, intensities: head.intensities, channels, wavelengths, stimuli })
}

/// What one file holds.
struct Probe {
    analysis: Vec<String>,
    /// Its grid of optodes, such as `3x5`.
    mode: String,
    /// The seconds between samples.
    period: f64,
    /// The device's one or more wavelengths.
    nominal: Vec<f64>,
    /// Whether its marks are those of blocks.
    has_blocks: bool,
    /// The title of each column of intensities.
    titles: Vec<String>,
    intensities: Vec<Vec<f64>>,
    /// The column of marks.
    codes: Vec<f64>,
}

impl Probe {
    fn of(text: &str) -> Result<Self> {
        let Some(version) = regex!(r#"(?i)File Version[" ]*[,;\t]"#).find(text) else {
            refuse!("it has no 'File Version' line");
        };
        let separator = version.as_str().chars().last().expect("it ends with the separator");
        let rows = (1..).zip(text.lines().map(|line| cells_of(line, separator)));
        let mut rows = rows.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));

        let header = Header::of(rows.by_ref().map(|(_, cells)| cells))?;
        let (analysis, mode) = (header.setting("AnalyzeMode")?, header.setting("Mode")?.concat());
        let (nominal, titles) = (header.setting("Wave[nm]")?, header.setting("Wave Length")?);
        let period = header.setting(PERIOD)?.concat();
        let period = number(&period, separator, || PERIOD.into())?;
        if !(period.is_finite() && period > 0.0) {
            refuse!("its {PERIOD} is {}", significant(period, 6));
        }
        let nominal = nominal.iter().map(|cell| number(cell, separator, || "Wave[nm]".into()));
        let nominal: Vec<_> = nominal.try_collect()?;
        if nominal.is_empty() {
            refuse!("its 'Wave[nm]' line has no wavelength");
        }

        let wanted = titles.iter().map(String::as_str).chain([MARK]).collect_vec();
        let mut intensities = columns(rows, &wanted, separator)?;
        let codes = intensities.pop().expect("the marks were asked for");
        let has_blocks = header.has_blocks();
        Ok(Self { analysis, mode, period, nominal, has_blocks, titles, intensities, codes })
    }

    /// Adds the measurements of another probe on the same head.
    fn join(&mut self, other: Self) -> Result<()> {
        if other.mode != self.mode || other.period != self.period || other.codes != self.codes {
            refuse!("the probes differ in Mode, rate, length or marks: read each alone");
        }
        self.titles.extend(other.titles);
        self.intensities.extend(other.intensities);
        Ok(())
    }
}

/// The rows above the line `Data`, none of which is empty.
struct Header(Vec<Vec<String>>);

impl Header {
    fn of(rows: impl Iterator<Item = Vec<String>>) -> Result<Self> {
        let mut above = Vec::new();
        for cells in rows {
            if cells[0].eq_ignore_ascii_case("Data") {
                return Ok(Self(above));
            }
            above.push(cells);
        }
        refuse!("it has no 'Data' line")
    }

    /// The filled cells after a key.
    fn setting(&self, key: &str) -> Result<Vec<String>> {
        let Some(cells) = self.0.iter().find(|cells| cells[0].eq_ignore_ascii_case(key)) else {
            refuse!("it has no {} line", quoted(key));
        };
        Ok(cells[1..].iter().filter(|cell| !cell.is_empty()).cloned().collect())
    }

    fn has_blocks(&self) -> bool {
        let pairs = self.0.iter().filter_map(|cells| cells.first_chunk());
        let mut types = pairs.filter(|[key, _]| key.eq_ignore_ascii_case("StimType"));
        types.any(|[_, value]| value.eq_ignore_ascii_case("BLOCK"))
    }
}

/// Reads the columns with some titles. The rows come with their lines, and the titles first.
fn columns(
    rows: impl Iterator<Item = (usize, Vec<String>)>,
    wanted: &[&str],
    separator: char,
) -> Result<Vec<Vec<f64>>> {
    let mut rows = rows.peekable();
    let (Some((titles_line, titles)), Some(_)) = (rows.next(), rows.peek()) else {
        refuse!("it has no samples after its 'Data' line");
    };
    let place_of = |name: &&str| titles.iter().position(|title| title.eq_ignore_ascii_case(name));
    let missing = wanted.iter().filter(|name| place_of(name).is_none()).collect_vec();
    match missing[..] {
        [] => {}
        [name] => refuse!("line {titles_line} has no column {}", quoted(name)),
        [name, ..] => refuse!(
            "line {titles_line} has no column {}; of a Hitachi export, only the MES file of \
             intensities is read",
            quoted(name)
        ),
    }
    let places = wanted.iter().filter_map(place_of).collect_vec();
    if !places.iter().all_unique() {
        refuse!("each channel must be measured once at each wavelength");
    }
    let mut columns = vec![Vec::new(); wanted.len()];
    for (line, cells) in rows {
        for ((column, &place), name) in columns.iter_mut().zip(&places).zip(wanted) {
            let cell = cells.get(place).map_or("", String::as_str);
            column.push(number(cell, separator, || format!("line {line}, {name}"))?);
        }
    }
    Ok(columns)
}

/// Only where commas do not separate the cells can one be the decimal mark.
fn number(cell: &str, separator: char, place: impl Fn() -> String) -> Result<f64> {
    match number_of(cell) {
        Some(number) if separator != ',' || !cell.contains(',') => Ok(number),
        _ => refuse!("{} holds {}, which is not a number", place(), quoted(cell)),
    }
}

/// A title holds the measured wavelength, as in `CH1(700.1)`, which is near a nominal one.
fn nominal_wavelength(title: &str, nominal: &[f64]) -> Result<f64> {
    let written = title.split_once('(').map(|(_, rest)| rest.trim_end_matches(')').trim());
    let nearest = written.and_then(number_of).and_then(|measured| {
        let distance = |wavelength: &f64| (wavelength - measured).abs();
        nominal.iter().copied().min_by(|one, other| distance(one).total_cmp(&distance(other)))
    });
    let Some(nearest) = nearest else { refuse!("its column {} has no wavelength", quoted(title)) };
    Ok(nearest)
}

/// Names the channels of one or more probes, each a grid of sources and detectors in turn.
fn channel_names(mode: &str, count: usize) -> Result<Vec<String>> {
    let grid = regex!("^([2-9])x([1-9][0-9]?)").captures(mode);
    let sides = grid.map(|grid| grid.extract().1.map(|side| side.parse().unwrap_or(0)));
    let [height, width]: [usize; 2] = sides.unwrap_or_default();
    let optodes = (0..height).cartesian_product(0..width);
    let (sources, detectors): (Vec<_>, Vec<_>) =
        optodes.partition(|(row, column)| (row + column) % 2 == 0);
    // Channels lie between neighbours, and are numbered by where they lie, row by row.
    let mut pairs = Vec::new();
    for (source, &(row, column)) in (1..).zip(&sources) {
        for (detector, &(other_row, other_column)) in (1..).zip(&detectors) {
            if row.abs_diff(other_row) + column.abs_diff(other_column) == 1 {
                pairs.push(((row + other_row, column + other_column), source, detector));
            }
        }
    }
    pairs.sort_unstable();
    if pairs.is_empty() || !count.is_multiple_of(pairs.len()) {
        refuse!("its Mode is {}, which is no grid of probes with {count} channels", quoted(mode));
    }
    let channels = (0..count / pairs.len()).cartesian_product(pairs);
    let names = channels.map(|(probe, (_, source, detector))| {
        format!("S{}_D{}", source + probe * sources.len(), detector + probe * detectors.len())
    });
    Ok(names.collect())
}

/// Where a code starts in the column of marks.
struct Mark {
    time: f64,
    code: String,
}

fn starts_of_marks(codes: &[f64], fs: f64) -> Vec<Mark> {
    let steps = [0.0].iter().chain(codes).tuple_windows().enumerate();
    let starts = steps.filter(|&(_, (before, code))| *code > 0.0 && code != before);
    let mark = |sample: usize, code| Mark { time: sample as f64 / fs, code: significant(code, 6) };
    starts.map(|(sample, (_, &code))| mark(sample, code)).collect()
}

fn require_pairs(marks: &[Mark], interface: Interface) -> Result<()> {
    let is_pair = |pair: &[Mark]| matches!(pair, [start, end] if start.code == end.code);
    if let Some([Mark { time, code }, ..]) = marks.chunks(2).find(|pair| !is_pair(pair)) {
        refuse!(
            "its StimType is BLOCK, which marks both ends of a block, but mark {code} at {} s is \
             not followed by its like. Give fnirs.read marks='pairs' or marks='onsets'; elsewhere, \
             {} {MARK} takes every mark",
            significant(*time, 6),
            interface.setting("events_from")
        );
    }
    Ok(())
}

/// Every other mark of each code. The last block may have lost its end.
fn openings(mut marks: Vec<Mark>) -> Vec<Mark> {
    let mut open = HashSet::new();
    marks.retain(|mark| !open.remove(&mark.code) && open.insert(mark.code.clone()));
    marks
}
