//! Lines such as `EDA 5.02`, by which signals come at different rates.

use std::collections::HashMap;

use super::queue::Queue;
use super::{ModelSignal, at_line};
use crate::cells::{count, is_text};
use crate::message::{listed, quoted};
use crate::names::choice::is_meant_by;
use crate::names::units::Conversion;
use crate::names::{Channel, folded};
use crate::numbers::{DecimalMarks, Numbers};
use crate::text::layout::Layout;
use crate::{ReadOptions, Result, Role};

/// So many titles are remembered, as telling their signal takes far longer than reading a line.
const MOST_TITLES: usize = 256;

/// The signal that a title stands for.
#[derive(Clone, Copy)]
struct Target {
    signal: usize,
    conversion: Conversion,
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
    ) -> Result<()> {
        if line.trim().is_empty() {
            return Ok(());
        }
        let separator = separator_of(line, options);
        let cells = cells_in(line, separator);
        let target = self.target_of(&cells, signals, options).map_err(at_line(number))?;
        let Some(Target { signal: place, conversion }) = target else { return Ok(()) };
        let signal = &signals[place];
        if cells.len() != 1 + signal.axes {
            return Err(super::wrong_cell_count(1 + signal.axes, &cells)).map_err(at_line(number));
        }
        let mut numbers = Numbers::default();
        cells[1..].iter().for_each(|cell| numbers.push(number, cell.as_bytes()));
        if let Some(word) = numbers.first_word.filter(|_| !signal.is_optional) {
            refuse!("{}", word.as_word_in(&signal.name));
        }
        self.marks.join(numbers.marks);
        self.marks.check(separator, options)?;
        numbers.values.into_iter().for_each(|sample| queue.push(place, conversion.apply(sample)));
        Ok(())
    }

    /// The signal that a line names, unless the model does not need it.
    fn target_of(
        &mut self,
        cells: &[String],
        signals: &[ModelSignal],
        options: &ReadOptions,
    ) -> Result<Option<Target>> {
        let title = &cells[0];
        if let Some(&target) = self.targets.get(title).filter(|_| cells.len() > 1) {
            return Ok(target);
        }
        if !is_text(title) {
            refuse!("expected a signal's name first, got {}", quoted(title));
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
            if cells.len() == 1 || signal_meant_by(&name, signals, options).is_some() {
                refuse!("expected a line like 'EDA 5.02', got {}", listed(cells));
            }
        }
        if self.targets.len() < MOST_TITLES {
            self.targets.insert(title.clone(), target);
        }
        Ok(target)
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
    signals[place].has_rate.then_some((place, channel))
}

/// Commas can also be decimal marks, so the order matters.
fn separator_of(line: &str, options: &ReadOptions) -> char {
    let separates = |&mark: &char| line.contains(mark) && options.decimal != Some(mark);
    ['\t', ';', '|', ','].into_iter().find(separates).unwrap_or(' ')
}

fn cells_in(line: &str, separator: char) -> Vec<String> {
    Layout { separator, header_lines: 0 }.cells_in(line.trim_end_matches(' '))
}
