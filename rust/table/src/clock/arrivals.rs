//! Finds the rate and the gaps of samples that a computer stamped as they arrived.
//!
//! Unlike a user's rate, the one that a device states may be far off, or only a guess. So it is
//! fitted, in turn with the gaps.

use super::gaps::gaps_through_jitter;
use super::{Context, Gap, Grid, Stamp};
use crate::Result;
use crate::message::significant;
use crate::stats::{first_greatest, least, mean, median, median_of, steps, sum};

/// Delays even out over this many seconds, or this many packets if that is longer.
const CATCH_UP_SECONDS: f64 = 5.0;
const CATCH_UP_PACKETS: usize = 32;

/// Where samples lie on the clock of the computer that received them.
pub struct Arrivals {
    /// Their rate and gaps.
    pub grid: Grid,
    /// The first sample's time.
    pub start: f64,
}

impl Arrivals {
    /// Fits times in seconds. The device need not keep its `stated` rate.
    pub fn fit(times: &[f64], stated: f64, context: &Context) -> Result<Self> {
        context.require_every_time(times)?;
        let Some(&first) = times.first() else { refuse!("it holds no samples") };
        let mut packets = packets(times, stated, context)?;
        if packets.len() < 2 {
            return Ok(Self { grid: Grid::even(stated), start: first });
        }
        // Losses make a stream look slower than it is, and never faster.
        let span = (packets.len() / 4).clamp(1, 2 * CATCH_UP_PACKETS);
        let mut fs = median_rate(&packets, span).map_or(stated, |rate| rate.max(stated));
        let mut gaps = gaps_through_jitter(times, fs);
        // If most packets seem to follow a gap, the device really is slower.
        if gaps.len() > (packets.len() / 3).max(2) {
            fs = median_rate(&packets, 1).unwrap_or(stated);
            gaps = gaps_through_jitter(times, fs);
        }
        // A gap's length is only right once the rate is.
        fs = fitted_rate(&packets, &gaps).unwrap_or(fs);
        gaps = gaps_through_jitter(times, fs);
        fs = fitted_rate(&packets, &gaps).unwrap_or(fs);

        let grid = Grid::with_gaps(fs, &gaps, context)?;
        packets.iter_mut().for_each(|packet| packet.row = grid.place(packet.row));
        fs = fitted_rate(&packets, &[]).unwrap_or(fs);
        if (fs / stated - 1.0).abs() * packets[packets.len() - 1].time < 0.01 {
            fs = stated;
        }
        require_steady(&packets, fs)?;
        let start = first + mean(packets.iter().map(|&packet| lateness(packet, fs)));
        Ok(Self { grid: grid.at_rate(fs), start })
    }
}

/// Each packet's last row, with the seconds since the first row. Only its time is true, as the
/// others waited for it.
fn packets(times: &[f64], stated: f64, context: &Context) -> Result<Vec<Stamp>> {
    let last = times.len() - 1;
    if times[last] <= times[0] {
        return match first_greatest(steps(times).zip(1..), |&(step, _)| -step) {
            Some((step, row)) if step < -1.0 => {
                refuse!("time runs backwards at {}", (context.name_row)(row))
            }
            _ => Ok(Vec::new()),
        };
    }
    let shortest_pause = 0.5 * mean(steps(times)).min(1.0 / stated);
    let is_end = |row: usize| times[row + 1] - times[row] > shortest_pause;
    // The last packet can be cut short, so it only counts if it is one row.
    let ends = (0..=last).filter(|&row| is_end(row.min(last - 1)));
    Ok(ends.map(|row| Stamp { row, time: times[row] - times[0] }).collect())
}

fn lateness(packet: Stamp, fs: f64) -> f64 {
    packet.time - packet.row as f64 / fs
}

/// The median rate over so many packets, unless time mostly stands still.
fn median_rate(packets: &[Stamp], span: usize) -> Option<f64> {
    let step = median_of(packets.windows(span + 1).map(|some| some[0].step_to(some[span])));
    (step > 0.0).then(|| 1.0 / step)
}

/// Fits one rate to the stretches between the gaps, by least squares.
fn fitted_rate(packets: &[Stamp], gaps: &[Gap]) -> Option<f64> {
    let before_last = &packets[..packets.len() - 1];
    let borders = gaps.iter().map(|gap| before_last.partition_point(|end| end.row < gap.row));
    let (mut variance, mut covariance, mut start) = (0.0, 0.0, 0);
    for end in borders.chain([packets.len()]) {
        // Each stretch is centred on its mean, so that the gaps between them do not count.
        let stretch = packets[start..end].iter();
        let mean_row = mean(stretch.clone().map(|packet| packet.row as f64));
        let mean_time = mean(stretch.clone().map(|packet| packet.time));
        let samples = |packet: &Stamp| packet.row as f64 - mean_row;
        variance += sum(stretch.clone().map(|packet| samples(packet).powi(2)));
        covariance += sum(stretch.map(|packet| samples(packet) * (packet.time - mean_time)));
        start = end;
    }
    (covariance > 0.0).then(|| variance / covariance)
}

/// The number of packets over which delays even out.
fn catch_up_span(packets: &[Stamp]) -> usize {
    let lag = (packets.len() / 4).clamp(1, 8 * CATCH_UP_PACKETS);
    let lag_seconds = median_of(packets.windows(lag + 1).map(|some| some[lag].time - some[0].time));
    let packet_seconds = (lag_seconds / lag as f64).max(1e-6);
    CATCH_UP_PACKETS.max((CATCH_UP_SECONDS / packet_seconds).round_ties_even() as usize)
}

/// Refuses a stream in which even the most punctual packets of a stretch lie off the grid.
fn require_steady(packets: &[Stamp], fs: f64) -> Result<()> {
    let span = catch_up_span(packets);
    let stretches = (packets.len() / span).max(1);
    let floor = |stretch: usize| {
        let end = if stretch + 1 == stretches { packets.len() } else { (stretch + 1) * span };
        least(packets[stretch * span..end].iter().map(|&packet| lateness(packet, fs)))
    };
    let floors: Vec<f64> = (0..stretches).map(floor).collect();
    let usual = median(&floors);
    let errors = floors.iter().map(|floor| (floor - usual).abs()).enumerate();
    let (stretch, worst) = first_greatest(errors, |&(_, error)| error).expect("there is a stretch");
    if worst > f64::max(2.0 / fs, 0.25) {
        refuse!(
            "its rate is not steady: at {} s it is {} s off an even {} Hz",
            significant(packets[stretch * span].time, 6),
            significant(worst, 3),
            significant(fs, 6)
        );
    }
    Ok(())
}
