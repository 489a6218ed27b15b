//! Lines such as `EDA 5.02`, by which signals come at different rates.

use std::collections::HashMap;

use itertools::Itertools;

use super::garbled::Tally;
use super::queue::Queue;
use super::{ModelSignal, at_line};
use crate::cells::{count, is_text};
use crate::message::{listed, quoted};
use crate::names::choice::is_meant_by;
use crate::names::units::Conversion;
use crate::names::{Channel, folded};
use crate::numbers::{DecimalMarks, Numbers};
use crate::text::layout::Layout;
use crate::{Error, ReadOptions, Result, Role};

/// So many titles are remembered, as telling their signal takes far longer than reading a line.
const MOST_TITLES: usize = 256;

/// The signal that a title stands for.
#[derive(Clone, Copy)]
struct Target {
    signal: usize,
    conversion: Conversion,
}

/// What a line starts with.
enum Title {
    Of(Target),
    /// The name of a signal that the model does not need.
    Unneeded,
    /// No name, though its signal may be evident.
    Garbled(Option<Target>),
}

#[derive(Default)]
pub(super) struct NamedLines {
    /// Each title that has come. Those that the model does not need have no target.
    targets: HashMap<String, Option<Target>>,
    /// The first title of each signal that has come, by the signal's place.
    first_titles: HashMap<usize, String>,
    marks: DecimalMarks,
}

impl NamedLines {
    /// The name that a line starts with and the number of its samples, if nothing else follows.
    pub fn name_in(line: &str, options: &ReadOptions) -> Option<(String, usize)> {
        let mut cells = cells_in(line, separator_of(line, options));
        let is_named = cells.len() > 1 && is_text(&cells[0]) && count(&cells, is_text) == 1;
        is_named.then(|| (cells.swap_remove(0), cells.len()))
    }

    pub fn add(
        &mut self,
        line: &str,
        number: usize,
        signals: &[ModelSignal],
        options: &ReadOptions,
        queue: &mut Queue,
        tally: &mut Tally,
    ) -> Result<()> {
        let separator = separator_of(line, options);
        let cells = cells_in(line, separator);
        let (target, reading) =
            match self.target_of(&cells, signals, options).map_err(at_line(number))? {
                Title::Unneeded => return Ok(()),
                Title::Of(target) => {
                    let signal = &signals[target.signal];
                    (Some(target), self.samples_in(&cells, number, separator, signal, options))
                }
                Title::Garbled(target) => {
                    let cause = format!("expected a line like 'EDA 5.02', got {}", listed(&cells));
                    (target, Err(Error::Malformed(cause)))
                }
            };
        let samples = tally.note(number, reading)?;
        if let Some(Target { signal, conversion }) = target {
            let samples = samples.unwrap_or_else(|| vec![f64::NAN; signals[signal].axes]);
            samples.into_iter().for_each(|sample| queue.push(signal, conversion.apply(sample)));
            queue.end_block_if_full(signal);
        }
        Ok(())
    }

    /// The numbers after a line's name. One that is refused leaves no trace.
    fn samples_in(
        &mut self,
        cells: &[String],
        number: usize,
        separator: char,
        signal: &ModelSignal,
        options: &ReadOptions,
    ) -> Result<Vec<f64>> {
        if cells.len() != 1 + signal.axes {
            return Err(super::wrong_cell_count(1 + signal.axes, cells));
        }
        let mut numbers = Numbers { marks: self.marks.clone(), ..Numbers::default() };
        cells[1..].iter().for_each(|cell| numbers.push(number, cell.as_bytes()));
        if let Some(word) = numbers.first_word.filter(|_| !signal.is_optional) {
            refuse!("{}", word.as_word_in(&signal.name));
        }
        numbers.marks.check(separator, options)?;
        self.marks = numbers.marks;
        Ok(numbers.values)
    }

    /// What a line starts with.
    fn target_of(
        &mut self,
        cells: &[String],
        signals: &[ModelSignal],
        options: &ReadOptions,
    ) -> Result<Title> {
        let title = &cells[0];
        if let Some(&target) = self.targets.get(title).filter(|_| cells.len() > 1) {
            return Ok(target.map_or(Title::Unneeded, Title::Of));
        }
        let mut target = None;
        if let Some((signal, channel)) = signal_meant_by(title, signals, options) {
            let first = self.first_titles.entry(signal).or_insert_with(|| title.clone());
            if folded(first) != folded(title) {
                let name = &signals[signal].name;
                refuse!("{} and {} both name {name}: send one", quoted(first), quoted(title));
            }
            target =
                Some(Target { signal, conversion: signals[signal].conversion_from(&channel)? });
        } else {
            // This follows the name in "EDA=5", "EDA: 5", or "EDA 5,02" when it is split at its comma.
            let name = regex::regex!(r"[\s:=]+[-+.0-9]*$").replace(title, "");
            let name = name.replace(is_noise, "");
            if let Some((signal, _)) = signal_meant_by(&name, signals, options) {
                return Ok(Title::Garbled(Some(Target {
                    signal,
                    conversion: Conversion::Unchanged,
                })));
            }
            if cells.len() == 1 || !is_text(title) || title.contains(is_noise) {
                // It can only be told whose line it was if all have been one signal's.
                let only = self.targets.values().exactly_one().ok();
                return Ok(Title::Garbled(only.copied().flatten()));
            }
        }
        if self.targets.len() < MOST_TITLES {
            self.targets.insert(title.clone(), target);
        }
        Ok(target.map_or(Title::Unneeded, Title::Of))
    }
}

/// The place of the signal that a title means, and the title's name and unit.
pub(super) fn signal_meant_by(
    title: &str,
    signals: &[ModelSignal],
    options: &ReadOptions,
) -> Option<(usize, Channel)> {
    let mut channel = Channel::of_title(title);
    match options.role_of(&channel) {
        Some(Role::Signal(kind)) => channel.name = kind.name().to_uppercase(),
        Some(_) => return None,
        None => {}
    }
    let exact = signals.iter().position(|signal| signal.name == channel.name);
    let place = exact
        .or_else(|| signals.iter().position(|signal| is_meant_by(&channel.name, &signal.name)))?;
    signals[place].fs.is_some().then_some((place, channel))
}

/// Whether it is what a noisy link makes of a byte, and no name has.
fn is_noise(character: char) -> bool {
    character.is_control() || character == char::REPLACEMENT_CHARACTER
}

/// Commas can also be decimal marks, so the order matters.
fn separator_of(line: &str, options: &ReadOptions) -> char {
    let separates = |&mark: &char| line.contains(mark) && options.decimal != Some(mark);
    ['\t', ';', '|', ','].into_iter().find(separates).unwrap_or(' ')
}

fn cells_in(line: &str, separator: char) -> Vec<String> {
    Layout { separator, header_lines: 0 }.cells_in(line.trim_end_matches(' '))
}
