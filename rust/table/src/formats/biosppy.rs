//! BioSPPy's simple text format, which states its rate and labels in comments.

use std::collections::HashMap;

use super::beginning;
use crate::message::quoted;
use crate::{ReadOptions, Recording, Result, Text, UNNAMED, number_of, read_text};

pub(super) const OPENING: &str = "# Simple Text Format";

pub(super) fn read(
    text: Text<impl Iterator<Item = Result<String>>>,
    options: &ReadOptions,
) -> Result<Vec<Recording>> {
    let comments = beginning(&text.start, 4096).lines().filter_map(|line| line.strip_prefix("# "));
    let settings: HashMap<_, _> = comments.filter_map(|line| line.rsplit_once(":= ")).collect();
    let fs = positive(&settings, "Sampling Rate (Hz)")?.or(options.fs);
    let labels = settings.get("Labels").unwrap_or(&UNNAMED);
    let titles: Vec<_> = labels.split_whitespace().map(String::from).collect();
    let (mut unit, mut limits) = (settings.get("Units").unwrap_or(&"").to_string(), None);
    if unit.is_empty()
        && let Some(bits) = positive(&settings, "Resolution")?
    {
        (unit, limits) = ("counts".into(), Some((0.0, bits.exp2() - 1.0)));
    }

    let options = ReadOptions { fs, time: Some(String::new()), ..options.clone() };
    let mut recordings = read_text(text, Some(&titles), &options)?;
    for signal in recordings.iter_mut().flat_map(|recording| &mut recording.signals) {
        signal.channel.unit.clone_from(&unit);
        signal.limits = limits;
    }
    Ok(recordings)
}

/// The number that a setting has, if it is there.
fn positive(settings: &HashMap<&str, &str>, key: &str) -> Result<Option<f64>> {
    let Some(written) = settings.get(key) else { return Ok(None) };
    match number_of(written.trim()) {
        Some(number) if number.is_finite() && number > 0.0 => Ok(Some(number)),
        _ => refuse!("its {key} must be a positive number, but is {}", quoted(written)),
    }
}
