//! The intervals between beats, as a chest strap or a watch exports them.

use crate::message::{grouped, significant};
use crate::stats::{least, least_from_each, median_of, range, share, steps, sum};
use crate::{Interface, Result, TimeUnit};

/// A heart beats once in so many seconds.
const BEAT: std::ops::RangeInclusive<f64> = 0.16..=2.5;
/// The seconds by which a packet can be late.
const LONGEST_DELAY: f64 = 10.0;
/// Too few rows follow the last so many to tell a gap from a step of a coarse clock.
const LAST_ROWS: usize = 10;
const NO_BEATS: &str = "so they are no list of beats: export one interval for each beat";

/// The valid intervals of a recording, in seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intervals {
    /// When each ends, since the first row's began.
    pub ends: Vec<f64>,
    /// How long each is.
    pub lengths: Vec<f64>,
    /// What was left out.
    pub notes: Vec<String>,
}

/// One row of the export.
#[derive(Clone, Copy)]
struct Row {
    /// In seconds. A row that has none takes the usual one.
    length: f64,
    is_known: bool,
    is_valid: bool,
    /// When it was written, in seconds.
    time: f64,
}

/// Gives the intervals in `lengths`, without those whose blocker is above 0.
///
/// Each ends where the last one did, plus its length. The rows' `times` only show gaps.
pub fn beat_intervals(
    lengths: &[f64],
    blockers: Option<&[f64]>,
    unit: &str,
    times: Option<&[f64]>,
    times_are_seconds: bool,
    interface: Interface,
) -> Result<Intervals> {
    let is_known = |length: f64| length.is_finite() && length > 0.0;
    let is_blocked = |row: usize| blockers.is_some_and(|blockers| blockers[row] > 0.0);
    let is_valid = |row: usize| is_known(lengths[row]) && !is_blocked(row);
    if !(0..lengths.len()).any(is_valid) {
        refuse!("it holds no valid intervals");
    }
    let usual = median_of(lengths.iter().copied().filter(|&length| is_known(length)));
    let scale = unit_seconds(usual, unit, interface)?;
    if lengths[0] <= 1.0 && lengths.len() > 3 && steps(lengths).all(|step| step == 1.0) {
        refuse!("its intervals only count up, {NO_BEATS}");
    }
    let beat = usual * scale;
    let clock_scale = times.filter(|_| !times_are_seconds).map_or(1.0, |t| clock_unit(t, beat));
    let rows = lengths.iter().enumerate().map(|(row, &length)| Row {
        length: if is_known(length) { length * scale } else { beat },
        is_known: is_known(length),
        is_valid: is_valid(row),
        time: times.map_or(f64::NAN, |times| times[row] * clock_scale),
    });
    let mut rows: Vec<Row> = rows.collect();
    let is_timed = rows.iter().filter(|row| row.time.is_finite()).count() > 1;
    if is_timed {
        fill_in_times(&mut rows);
        drop_rows_without_a_beat(&mut rows, beat);
    }
    let ends = match is_timed && rows.len() > 1 {
        true => ends_by_clock(&rows, beat, interface)?,
        false => ends_without_gaps(&rows),
    };
    let valid = ends.into_iter().zip(&rows).filter(|(_, row)| row.is_valid);
    let (ends, lengths): (Vec<f64>, Vec<f64>) = valid.map(|(end, row)| (end, row.length)).unzip();
    if are_resampled(&lengths) {
        refuse!("its intervals are repeated or interpolated between beats, {NO_BEATS}");
    }
    let mut notes = Vec::new();
    if rows.len() > lengths.len() {
        let left_out = grouped(rows.len() - lengths.len());
        notes.push(format!("{left_out} interval(s) are empty or marked invalid, and left out"));
    }
    Ok(Intervals { ends, lengths, notes })
}

/// The seconds in the intervals' unit, which their size tells. A stated unit must not contradict it.
fn unit_seconds(usual: f64, stated: &str, interface: Interface) -> Result<f64> {
    let (by_size, wrong_unit) = if usual > 20.0 { (1e-3, "s") } else { (1.0, "ms") };
    // That is Bluetooth's unit.
    let seconds = if stated.starts_with("1/1024") { 1.0 / 1024.0 } else { by_size };
    if !BEAT.contains(&(usual * seconds)) || stated.eq_ignore_ascii_case(wrong_unit) {
        refuse!(
            "its intervals are about {}, which is no heart's in s or in ms: if they are samples of \
             a signal, give {}",
            format!("{} {stated}", significant(usual, 6)).trim(),
            interface.setting("fs")
        );
    }
    Ok(seconds)
}

/// Takes a clock that states no unit to be in the one that puts its rows about a beat apart.
fn clock_unit(times: &[f64], beat: f64) -> f64 {
    let step = median_of(steps(times).filter(|&step| step > 0.0));
    if step.is_nan() { 1.0 } else { TimeUnit::nearest(step, beat).seconds() }
}

fn ends_without_gaps(rows: &[Row]) -> Vec<f64> {
    running_sums(rows.iter().map(|row| row.length))
}

fn running_sums(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut total = 0.0;
    let add = |value| {
        total += value;
        total
    };
    values.map(add).collect()
}

/// A row without a time is as late as the last that has one, or else as the first.
fn fill_in_times(rows: &mut [Row]) {
    let ends = ends_without_gaps(rows);
    let Some(first) = rows.iter().position(|row| row.time.is_finite()) else { return };
    let mut lateness = rows[first].time - ends[first];
    for (row, end) in rows.iter_mut().zip(ends) {
        if row.time.is_finite() {
            lateness = row.time - end;
        } else {
            row.time = end + lateness;
        }
    }
}

/// Rows that come by the clock are empty where no beat fell, and then lack nothing.
fn drop_rows_without_a_beat(rows: &mut Vec<Row>, beat: f64) {
    let empty = rows.iter().filter(|row| !row.is_known).count();
    let total = sum(rows[1..].iter().map(|row| row.length));
    if range(rows.iter().map(|row| row.time)) < total - beat * empty as f64 / 2.0 {
        rows.retain(|row| row.is_known);
    }
}

/// Gives the intervals' ends with the clock's gaps, and refuses what does not add up to it.
fn ends_by_clock(rows: &[Row], beat: f64, interface: Interface) -> Result<Vec<f64>> {
    let (ends, last) = (ends_without_gaps(rows), rows.len() - 1);
    let times: Vec<f64> = rows.iter().map(|row| row.time).collect();
    let lateness: Vec<f64> = times.iter().zip(&ends).map(|(time, end)| time - end).collect();
    let tick = least(steps(&times).filter(|&step| step > 0.0)).min(1.0);
    let gaps = seconds_lost(&lateness, beat, tick);
    // Late packets can make the rows span less time than the beats, but not much less.
    let span = times[last] - times[0];
    let is_too_long = 0.0 < span && span < 0.75 * (ends[last] - ends[0]) - LONGEST_DELAY;
    // Rows that come at a steady pace have no such excuse, in either direction.
    let pace = median_of(steps(&times));
    let is_paced = share(steps(&times).map(|step| (step - pace).abs() < 0.1 * pace)) > 0.9;
    let unexplained = range(lateness.iter().zip(&gaps).map(|(lateness, lost)| lateness - lost));
    if is_too_long || (is_paced && unexplained > 2.0 * beat + 0.01 * span) {
        refuse!(
            "its intervals add up to {} s, but its rows span {} s, {NO_BEATS}. If they are samples \
             of a signal, give {}",
            significant(ends[last], 6),
            significant(span, 6),
            interface.setting("fs")
        );
    }
    Ok(ends.iter().zip(gaps).map(|(end, lost)| end + lost).collect())
}

/// The seconds in all gaps up to each row. The clock's shortest step is its `tick`.
fn seconds_lost(lateness: &[f64], beat: f64, tick: f64) -> Vec<f64> {
    // A packet can come late, but only a gap makes all later ones late.
    let lasting = least_from_each(lateness.iter().copied());
    running_sums((0..lasting.len()).map(|row| {
        let rise = lasting[row] - lasting[row.saturating_sub(1)];
        let may_be_tick = row + LAST_ROWS >= lasting.len() && rise < tick;
        if rise > 0.75 * beat && !may_be_tick { rise } else { 0.0 }
    }))
}

/// Tells intervals that are held, or joined by straight lines, between the true beats.
fn are_resampled(lengths: &[f64]) -> bool {
    let mut levels = lengths.to_vec();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    if levels.len() < 20 {
        return false;
    }
    let resolution = least(steps(&levels));
    let changes: Vec<f64> = steps(lengths).collect();
    let jumps = changes.iter().filter(|&&change| change != 0.0).map(|change| change.abs());
    if share(changes.iter().map(|&change| change == 0.0)) > 0.5
        && median_of(jumps) > 3.0 * resolution
    {
        return true;
    }
    let steep = changes.windows(2).filter(|pair| pair[1].abs() > 20.0 * resolution);
    let is_straight = |pair: &[f64]| {
        (pair[1] - pair[0]).abs() <= f64::max(1.01 * resolution, 0.005 * pair[1].abs())
    };
    let has_corners = norm(steps(&changes)) > 0.45 * norm(steps(lengths));
    has_corners && steep.clone().count() >= 20 && share(steep.map(is_straight)) > 0.3
}

fn norm(values: impl Iterator<Item = f64>) -> f64 {
    sum(values.map(|value| value * value)).sqrt()
}
