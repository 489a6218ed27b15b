//! The text formats of devices and programs, whose headers say what their columns are.

mod acqknowledge;
mod biosppy;
pub mod e4;
pub mod hitachi;
pub mod intervals;
mod labchart;
pub mod opensignals;

use crate::message::significant;
use crate::{Channel, Interface, ReadOptions, Recording, Result, Text, number_of, read_text};

/// What wrote a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// One signal of an Empatica E4's export.
    E4,
    /// A Hitachi ETG's table of light intensities.
    Hitachi,
    /// The program of BITalino, biosignalsplux and respiBAN.
    OpenSignals,
    /// BioSPPy's simple text format.
    BioSppy,
    /// ADInstruments' LabChart.
    LabChart,
    /// BIOPAC's AcqKnowledge.
    AcqKnowledge,
    /// Anything else.
    Table,
}

impl Format {
    /// Tells a text's format by its first lines.
    pub fn of(start: &str) -> Self {
        if e4::is_signal(start) {
            Self::E4
        } else if hitachi::is_table(start) {
            Self::Hitachi
        } else if start.starts_with(opensignals::OPENING) {
            Self::OpenSignals
        } else if start.starts_with(biosppy::OPENING) {
            Self::BioSppy
        } else if start.starts_with(labchart::OPENING) {
            Self::LabChart
        } else if acqknowledge::is_export(start) {
            Self::AcqKnowledge
        } else {
            Self::Table
        }
    }

    /// The word for it, in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Reads a file's text by its format. `stem` is the file's name without its ending.
///
/// An E4's and a Hitachi's recordings span several files, so their modules read them.
pub fn read(
    text: Text<impl Iterator<Item = Result<String>>>,
    stem: &str,
    options: &ReadOptions,
) -> Result<Vec<Recording>> {
    match Format::of(&text.start) {
        Format::E4 | Format::Hitachi => refuse!("it is no plain table of samples"),
        Format::OpenSignals => Ok(vec![opensignals::read(text, options)?]),
        Format::BioSppy => biosppy::read(text, options),
        Format::LabChart => Ok(vec![labchart::read(text, options)?]),
        Format::AcqKnowledge => Ok(vec![acqknowledge::read(text, options)?]),
        Format::Table => read_table(text, stem, options),
    }
}

/// Reads a text that is no device's.
pub(crate) fn read_table(
    text: Text<impl Iterator<Item = Result<String>>>,
    stem: &str,
    options: &ReadOptions,
) -> Result<Vec<Recording>> {
    if intervals::is_list(stem, &text.start, options) {
        let signals = Some(vec!["IBI".into()]);
        return read_text(text, None, &ReadOptions { signals, ..options.clone() });
    }
    read_text(text, None, options)
}

/// The rate of a header's time between samples, such as `0.5` and `ms`.
pub fn rate_of_interval(step: &str, unit: &str, interface: Interface) -> Result<f64> {
    let stated = Channel::new("", if unit.is_empty() { "?" } else { unit });
    if let Some(step) = number_of(step).filter(|&step| step > 0.0)
        && let Some(unit) = stated.time_unit(interface)?
        && let Some(fs) = number_of(&significant(1.0 / (step * unit.seconds()), 9))
    {
        return Ok(fs);
    }
    refuse!("its time between samples, {step} {unit}, cannot be read")
}

/// The whole letters in the first so many bytes of a text.
fn beginning(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// A text's first line, and what follows it.
fn first_line_and_rest(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}
