//! Finds a time column that no name gives away, by how its first values run.

use itertools::Itertools;

use super::timestamps::looks_like_a_time;
use crate::cells::{count, is_text, number_of};
use crate::names::Channel;
use crate::names::time_columns::{
    ends_like_a_clock, is_time_unit, starts_like_a_computers_clock, time_unit_in,
};
use crate::names::titles::{titles_a_counter, titles_intervals};
use crate::stats::{greatest, least, median_of, range, share, steps};
use crate::text::header::untitled;
use crate::text::layout::Preview;
use crate::{Counter, runs_like_a_clock, unix_unit};

/// Unix time in nanoseconds is below it.
const LARGEST_TIME: f64 = 1e20;

/// What a column's first values look like.
#[derive(PartialEq)]
enum Course {
    TellsTime,
    CountsRows,
    Other,
}

/// The column that runs like a clock. One that tells the time beats one that counts rows.
pub(super) fn unnamed_clock(
    preview: &Preview,
    channels: &[Channel],
    is_taken: &dyn Fn(usize) -> bool,
    fs: Option<f64>,
) -> Option<usize> {
    // pandas gives its index no title, and it shows which rows were dropped.
    let has_index = channels.first()?.name == untitled(0)
        && 2 * count(&preview.cells(0), is_text) <= preview.sample.len();
    let mut counter = has_index.then_some(0);
    if channels.len() == 1 {
        return counter;
    }
    for (place, channel) in channels.iter().enumerate() {
        let cells = preview.cells(place);
        let is_signal = titles_intervals(&channel.name) || channel.kind().is_some();
        if is_taken(place) || is_signal || cells.len() < preview.sample.len() {
            continue;
        }
        let is_numbered = channel.name == (place + 1).to_string();
        let is_bare =
            is_numbered || [&untitled(place), "x", "index"].contains(&channel.name.as_str());
        match course_of(channel, &cells, is_bare, fs) {
            Course::TellsTime => return Some(place),
            Course::CountsRows if fs.is_some() && !is_numbered => counter = counter.or(Some(place)),
            _ => {}
        }
    }
    counter
}

/// `is_bare` tells that the column's title says nothing.
fn course_of(channel: &Channel, cells: &[&str], is_bare: bool, fs: Option<f64>) -> Course {
    if cells.iter().all(|cell| looks_like_a_time(cell)) && !cells.iter().all_equal() {
        return Course::TellsTime;
    }
    let time_of = |cell: &&str| number_of(cell).filter(|time| time.abs() < LARGEST_TIME);
    let Some(mut times) = cells.iter().map(time_of).collect::<Option<Vec<_>>>() else {
        return Course::Other;
    };
    // Its unit makes it a clock, even where it is rounded or disagrees with the user.
    if is_time_unit(&channel.unit) && keeps_rising(&times) {
        return Course::TellsTime;
    }
    // A force can rise as evenly as time, so a column with a title must also fit the rate.
    let may_be_time = is_bare
        || ends_like_a_clock(&channel.name)
        || time_unit_in(&channel.name).is_some()
        || unix_unit(times[0]).is_some()
        || (fs.is_some() && (channel.unit.is_empty() || is_time_unit(&channel.unit)));
    let single_steps = share(steps(&times).map(|step| step == 1.0));
    // Its title makes it a counter, even where several of these rows follow a loss.
    if fs.is_some() && single_steps > 0.5 && titles_a_counter(&channel.name) {
        return Course::CountsRows;
    }
    if fs.is_some() && single_steps >= 0.8 {
        Counter::default().unwrap(&mut times);
    }
    let runs_evenly = runs_like_a_clock(&times, fs);
    if runs_evenly && median_of(steps(&times)) == 1.0 {
        return Course::CountsRows;
    }
    let fits = runs_evenly || fs.is_some_and(|fs| is_rounded_clock(&times, fs));
    if (may_be_time && fits) || is_jittered_clock(&channel.name, &times) {
        return Course::TellsTime;
    }
    Course::Other
}

/// Tells a clock by its name, as a few rows of it may all belong to one packet.
fn is_jittered_clock(name: &str, times: &[f64]) -> bool {
    times.is_sorted()
        && ends_like_a_clock(name)
        && (times.iter().dedup().count() > 2 || starts_like_a_computers_clock(name))
}

fn keeps_rising(times: &[f64]) -> bool {
    times.len() > 5 && times.is_sorted() && share(steps(times).map(|step| step > 0.0)) > 0.5
}

/// Tells seconds that have too few decimals for the rate, and so repeat now and then.
fn is_rounded_clock(times: &[f64], fs: f64) -> bool {
    let longest = greatest(steps(times));
    let lateness = times.iter().enumerate().map(|(row, time)| time * fs - row as f64);
    times.len() > 10
        && keeps_rising(times)
        && least(steps(times)) == 0.0
        && steps(times).all(|step| step == 0.0 || longest - step <= 1e-3 * longest)
        && range(lateness) < 2.0
}
