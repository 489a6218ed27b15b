//! Finds a whole column's rate and gaps: from exact times, through jitter, or from a time a packet.

use super::gaps::gaps_through_jitter;
use super::knots::Stretch;
use super::steps::{SPAN, likely_steps, packet_ends};
use super::unit::{Candidates, evident_unit, is_unix_time};
use super::{Clock, Context, Grid, RATE_TOLERANCE, Stamp, TimeUnit, stamps};
use crate::Result;
use crate::message::significant;
use crate::stats::{first_greatest, greatest, least, lower_median, mean, median_of, steps, sum};

/// The user's rate may move the last row this many seconds off a computer's clock.
const MOST_DRIFT: f64 = 1.0;
/// A step of this many usual ones is a gap.
const SHORTEST_GAP: f64 = 1.5;
/// If a larger share of the rows seems to follow a gap, the times are rounded or jittered.
const MOST_GAPS: f64 = 0.25;

/// A clock, and what is stated about it.
pub(super) struct RateSearch<'a> {
    pub clock: &'a Clock,
    pub unit: Option<TimeUnit>,
    pub fs: Option<f64>,
    pub context: &'a Context<'a>,
}

/// A grid, and the length of the column's unit.
pub(super) struct Fit {
    pub grid: Grid,
    pub unit_seconds: f64,
}

impl RateSearch<'_> {
    pub fn run(&self) -> Result<Fit> {
        let clock = self.clock;
        let Some(&last) = clock.knots.last() else { refuse!("it holds no samples") };
        let untimed = clock.knots.iter().filter(|knot| knot.time.is_nan()).count();
        let timed = clock.knots.iter().filter(|knot| knot.time.is_finite()).count();
        if timed >= 2 && untimed >= 2 && 2 * untimed >= last.row {
            return self.of_timed_packets();
        }
        self.require_advance()?;
        let mean_step = clock.knots[0].step_to(last);
        let is_even = |step| 0.9 * mean_step < step && step < 1.1 * mean_step;
        if clock.stretches().all(|stretch| is_even(stretch.step)) {
            return self.of_exact_times(mean_step);
        }
        let median = clock.median_step();
        let usual = self.step_between_gaps(median);
        match self.fs {
            None => self.require_no_jitter(median)?,
            Some(fs) if self.is_exact(usual, fs) => {}
            Some(fs) => return self.through_jitter(fs),
        }
        self.of_exact_times(usual)
    }

    fn name(&self, row: usize) -> String {
        (self.context.name_row)(row)
    }

    fn units_at(&self, fs: f64) -> Candidates {
        Candidates { fs, stated: self.unit, first: self.clock.first() }
    }

    fn require_advance(&self) -> Result<()> {
        if let Some(knot) = self.clock.knots.iter().find(|knot| !knot.time.is_finite()) {
            refuse!("{} has no time", self.name(knot.row));
        }
        let goes_on = |stretch: &Stretch| stretch.step >= 0.0 && stretch.step.is_finite();
        if let Some(stretch) = self.clock.stretches().find(|stretch| !goes_on(stretch)) {
            refuse!("time runs backwards at {}", self.name(stretch.first_row));
        }
        if self.clock.stretches().all(|stretch| stretch.step == 0.0) {
            refuse!("its time column never advances");
        }
        Ok(())
    }

    /// The mean step without the gaps. It is NaN if time mostly stands still.
    fn step_between_gaps(&self, median: f64) -> f64 {
        let between = self.clock.stretches().filter(|stretch| stretch.step < SHORTEST_GAP * median);
        let rows: usize = between.clone().map(|stretch| stretch.rows).sum();
        sum(between.map(|stretch| stretch.step * stretch.rows as f64)) / rows as f64
    }

    fn are_too_many(&self, gaps: impl Iterator<Item = Stretch>) -> bool {
        let rows: usize = gaps.map(|stretch| stretch.rows).sum();
        rows as f64 > MOST_GAPS * (self.clock.rows() - 1) as f64
    }

    fn require_no_jitter(&self, median: f64) -> Result<()> {
        let mut gaps = self.clock.stretches().filter(|gap| gap.step >= SHORTEST_GAP * median);
        let mut odd = self.clock.stretches().find(|stretch| stretch.step <= 0.45 * median);
        if odd.is_none() && self.are_too_many(gaps.clone()) {
            odd = gaps.next();
        }
        let Some(odd) = odd else { return Ok(()) };
        refuse!(
            "its time steps are uneven: {} at {}, but mostly {}. If the times are only rounded or \
             jittered, give {}",
            significant(odd.step, 6),
            self.name(odd.first_row),
            significant(median, 6),
            self.context.interface.setting("fs")
        );
    }

    /// Tells steps that are all whole numbers of samples at the user's rate, and mostly one.
    fn is_exact(&self, usual: f64, fs: f64) -> bool {
        let is_whole = |samples: f64| {
            (samples - samples.round_ties_even().max(1.0)).abs() < 0.1 || samples > SPAN as f64
        };
        let gaps = self.clock.stretches().filter(|stretch| stretch.step / usual > SHORTEST_GAP);
        self.units_at(fs).fitting(&[usual], RATE_TOLERANCE).is_some()
            && self.clock.stretches().all(|stretch| is_whole(stretch.step / usual))
            && !self.are_too_many(gaps)
    }

    /// Goes by the user's rate, by the stated unit, or by numbers that leave no doubt.
    fn unit_seconds(&self, step: f64) -> Result<f64> {
        match (self.fs, self.unit) {
            (Some(fs), _) => self.units_at(fs).require_fitting(&[step]),
            (None, Some(unit)) => Ok(unit.seconds()),
            (None, None) => evident_unit(self.clock.first(), step, self.context.interface),
        }
    }

    /// For times in which every long step is a gap.
    fn of_exact_times(&self, usual: f64) -> Result<Fit> {
        let (clock, first) = (self.clock, self.clock.first());
        let unit_seconds = self.unit_seconds(usual)?;
        let grid = Grid::with_gaps(1.0 / (usual * unit_seconds), &clock.gaps(usual), self.context)?;
        let elapsed = |knot: &Stamp| Stamp { time: (knot.time - first) * unit_seconds, ..*knot };
        let measured =
            self.steady_rate(&grid, clock.knots.iter().map(elapsed), unit_seconds, 0.0)?;
        // Even steps from 0 can be a rounded period, added up. Other times were read off a clock.
        let steps = clock.stretches().map(|stretch| stretch.step);
        let is_read_off = greatest(steps.clone()) - least(steps) > 1e-6 * usual
            || is_unix_time(first * unit_seconds);
        let last = elapsed(&clock.knots[clock.knots.len() - 1]);
        let drifts = |fs: f64| (grid.place(last.row) as f64 / fs - last.time).abs() > MOST_DRIFT;
        let grid = match self.fs {
            Some(fs) if !(is_read_off && drifts(fs)) => grid.at_rate(fs),
            stated => grid.overruling(stated, measured),
        };
        Ok(Fit { grid, unit_seconds })
    }

    /// For packets of which only one row has a time.
    fn of_timed_packets(&self) -> Result<Fit> {
        let mut times = self.clock.every_time();
        let timed: Vec<Stamp> = stamps(&times).filter(|stamp| stamp.time.is_finite()).collect();
        if let Some(pair) = first_greatest(timed.windows(2), |pair| -pair[0].step_to(pair[1]))
            && pair[1].time <= pair[0].time
        {
            refuse!("time runs backwards at {}", self.name(pair[1].row));
        }
        let mut steps: Vec<f64> = timed.windows(2).map(|pair| pair[0].step_to(pair[1])).collect();
        let median = lower_median(&mut steps);
        let usual = mean(steps.into_iter().filter(|&step| step < SHORTEST_GAP * median));
        let unit_seconds = self.unit_seconds(usual)?;
        let fs = self.fs.unwrap_or(1.0 / (usual * unit_seconds));
        let grid = self.grid_through_jitter(&mut times, unit_seconds, fs)?;
        let elapsed = timed.iter().map(|stamp| Stamp { time: times[stamp.row], ..*stamp });
        let measured = self.steady_rate(&grid, elapsed, unit_seconds, 0.0)?;
        let drift = grid.place(timed[timed.len() - 1].row) as f64 * (1.0 / fs - 1.0 / measured);
        let grid = match self.fs {
            Some(_) if drift.abs() <= MOST_DRIFT => grid,
            stated => grid.overruling(stated, measured),
        };
        Ok(Fit { grid, unit_seconds })
    }

    /// For times that are rounded, late or shared by a packet.
    fn through_jitter(&self, fs: f64) -> Result<Fit> {
        let mut times = self.clock.every_time();
        let ends = packet_ends(&times);
        let unit_seconds = self.units_at(fs).require_fitting(&likely_steps(&times, &ends))?;
        // Rows that share a time can all be as late as their packet is long.
        let mut allowed = 0.0_f64;
        if steps(&times).any(|step| step == 0.0) {
            allowed = 2.0 * greatest(steps(&times)) * unit_seconds;
        }
        let packet_length = median_of(ends.windows(2).map(|pair| (pair[1] - pair[0]) as f64));
        if packet_length > (SPAN / 4) as f64 && ends.len() > 4 {
            allowed = allowed.max(2.0 * packet_length / fs);
        }
        let grid = self.grid_through_jitter(&mut times, unit_seconds, fs)?;
        self.steady_rate(&grid, stamps(&times), unit_seconds, allowed)?;
        Ok(Fit { grid: at_the_clocks_rate(grid, &times), unit_seconds })
    }

    /// Turns the times into seconds since the first, and finds their gaps.
    fn grid_through_jitter(&self, times: &mut [f64], unit_seconds: f64, fs: f64) -> Result<Grid> {
        let first = self.clock.first();
        times.iter_mut().for_each(|time| *time = (*time - first) * unit_seconds);
        Grid::with_gaps(fs, &gaps_through_jitter(times, fs), self.context)
    }

    /// Measures the rate, and refuses rows that lie far off it. `allowed` seconds are not far.
    fn steady_rate(
        &self,
        grid: &Grid,
        elapsed: impl DoubleEndedIterator<Item = Stamp> + Clone,
        unit_seconds: f64,
        allowed: f64,
    ) -> Result<f64> {
        let first = elapsed.clone().next().expect("time advances");
        let last = elapsed.clone().next_back().expect("time advances");
        let origin = grid.place(first.row);
        let samples_to = |stamp: Stamp| (grid.place(stamp.row) - origin) as f64;
        let (measured, duration) = (samples_to(last) / last.time, last.time);
        if !measured.is_normal() {
            refuse!("its times span {} s, which gives no rate", significant(duration, 6));
        }
        let errors = elapsed.map(|at| (at.row, (samples_to(at) / measured - at.time).abs()));
        let (row, worst) = first_greatest(errors, |&(_, error)| error).expect("time advances");
        if worst > (2.0 / measured).max(0.25).max(allowed) {
            refuse!(
                "its rate is not steady: {} is {} s off an even {} Hz",
                self.name(row),
                significant(worst, 3),
                significant(measured, 6)
            );
        }
        let precision = 2.0 * worst.max(self.clock.wobble * unit_seconds / 2.0) / duration;
        // A quartz clock is good to 1e-4, but rounding the rate must not move the last row far.
        let harmless = (0.05 / duration).clamp(1e-12, 1e-4);
        Ok(roundest(measured, precision.max(harmless)))
    }
}

/// Follows a device that runs a little off its stated rate, as labels go by the computer.
fn at_the_clocks_rate(grid: Grid, elapsed: &[f64]) -> Grid {
    let (stated, rows) = (grid.fs, elapsed.len());
    let compared = (rows / 4 + 1).min(1 << 14);
    let (early, late) = (0..compared, rows - compared..rows);
    let place = |row| grid.place(row) as f64;
    let lateness = |row: usize| elapsed[row] - place(row) / stated;
    let seconds_between = (mean(late.clone().map(place)) - mean(early.clone().map(place))) / stated;
    let drift = (median_of(late.map(lateness)) - median_of(early.map(lateness))) / seconds_between;
    let duration = elapsed[rows - 1];
    if drift.abs() * duration <= MOST_DRIFT {
        return grid;
    }
    grid.overruling(Some(stated), roundest(stated / (1.0 + drift), 0.05 / duration))
}

/// Rounds a rate to the fewest decimals that change it by no more than this share.
pub(super) fn roundest(rate: f64, tolerance: f64) -> f64 {
    // Higher powers of ten are not exact.
    let scales = (0..=22).map(|decimals| 10_f64.powi(decimals));
    let mut rounded = scales.map(|scale| (rate * scale).round_ties_even() / scale);
    rounded.find(|rounded| (rounded - rate).abs() <= tolerance * rate).unwrap_or(rate)
}
