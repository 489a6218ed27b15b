//! Places the rows of a table of labels in a recording.

use itertools::Itertools;

use super::readings::Timeline;
use super::{Stamp, When};
use crate::Result;
use crate::message::{listed, quoted, significant};

/// When a row of a table of labels starts and ends.
pub struct StatedSpan {
    /// Anything but [`When::Lasting`].
    pub start: When,
    /// Of several events, it is the first after the start.
    pub end: When,
}

/// A stretch of a recording, in seconds from its first sample.
pub struct Span {
    /// The place of the row that it comes from.
    pub row: usize,
    /// Its start.
    pub start: f64,
    /// Its end.
    pub end: f64,
}

/// The rows' stamps, in their order.
pub(crate) fn stamps_of(rows: &[StatedSpan]) -> impl Iterator<Item = Stamp> {
    rows.iter().flat_map(|row| [&row.start, &row.end]).filter_map(|when| match when {
        When::Stamp(stamp) => Some(*stamp),
        _ => None,
    })
}

impl Timeline<'_> {
    /// The rows' spans in seconds. A row that starts at each of an event gives several.
    pub fn spans(&self, rows: &[StatedSpan]) -> Result<Vec<Span>> {
        let mut of_stamps = self.seconds_of(&stamps_of(rows).collect_vec())?.into_iter();
        let mut seconds = |when: &When| match when {
            When::Seconds(seconds) | When::Lasting(seconds) => Ok(vec![*seconds]),
            When::Stamp(_) => Ok(Vec::from_iter(of_stamps.next())),
            When::Event { label, number, offset } => self.after_events(label, *number, *offset),
        };
        let mut spans = Vec::new();
        for (row, stated) in rows.iter().enumerate() {
            let (starts, ends) = (seconds(&stated.start)?, seconds(&stated.end)?);
            for start in starts {
                let origin = if matches!(stated.end, When::Lasting(_)) { start } else { 0.0 };
                match ends.iter().map(|end| origin + end).find(|&end| end > start) {
                    Some(end) => spans.push(Span { row, start, end }),
                    // If the row is for each event, one that no end follows is simply left out.
                    None if matches!(stated.start, When::Event { number: None, .. }) => {}
                    None => refuse!(
                        "the label that starts at {} s does not end after that",
                        significant(start, 6)
                    ),
                }
            }
        }
        Ok(spans)
    }

    /// The places of the rows, except those whose dates lie wholly before or after the recording.
    pub fn rows_touching(&self, rows: &[StatedSpan]) -> Result<Vec<usize>> {
        let dated = stamps_of(rows).filter(|stamp| matches!(stamp, Stamp::Dated(_))).collect_vec();
        if self.start.is_none() || dated.is_empty() {
            // Turning them into seconds will say what is lacking.
            return Ok((0..rows.len()).collect());
        }
        let Ok(reading) = self.readings(&dated)?.into_iter().exactly_one() else {
            let timezone = self.interface.setting("timezone");
            refuse!("its clock has a zone, but the labels' has none: give {timezone}");
        };
        let mut of_dates = reading.seconds.into_iter();
        let mut seconds = |when: &When| match when {
            When::Stamp(Stamp::Dated(_)) => of_dates.next(),
            _ => None,
        };
        let touches = |row: &StatedSpan| {
            let (start, end) = (seconds(&row.start), seconds(&row.end));
            let Some(start) = start else { return true };
            let end = match row.end {
                When::Lasting(duration) => start + duration,
                _ => end.unwrap_or(start),
            };
            start < self.length && end > 0.0
        };
        Ok(rows.iter().positions(touches).collect())
    }

    /// The times so long after the event with this label and number, or else after each.
    fn after_events(&self, label: &str, number: Option<usize>, offset: f64) -> Result<Vec<f64>> {
        if self.events.is_empty() {
            refuse!(
                "the labels need the event {}, but it has no events: if a channel marks them, \
                 give {}",
                quoted(label),
                self.interface.setting("events_from")
            );
        }
        let events = self.events.iter().filter(|(_, its_label)| its_label == label);
        let times = events.map(|(time, _)| time + offset).collect_vec();
        let which = match number {
            None if !times.is_empty() => return Ok(times),
            Some(number) if (1..=times.len()).contains(&number) => {
                return Ok(vec![times[number - 1]]);
            }
            None => String::new(),
            Some(number) => format!(" #{number}"),
        };
        let labels = self.events.iter().map(|(_, label)| label).sorted().dedup();
        let held = match times.len() {
            0 => listed(labels),
            count => count.to_string(),
        };
        refuse!("the labels need the event {}{which}, but it has only {held}", quoted(label))
    }
}
