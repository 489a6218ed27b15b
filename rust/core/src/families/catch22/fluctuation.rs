//! Where the growth of the profile's fluctuation with scale changes from one power law to another.

use super::Edition;
use super::detrended::{mean_squared_range, mean_squared_residual};
use super::memory::Work;
use super::series::{Series, running_sum};
use crate::Result;
use crate::engine::reduce::extent;

const MOST_SCALES: usize = 50;
const SMALLEST_SCALE: f64 = 5.0;

/// How to size what a line leaves of one segment of the profile.
#[derive(Clone, Copy)]
pub(super) enum Fluctuation {
    /// By its range, on the running sum of z.
    Range,
    /// By its root mean square, on the running sum of every other z.
    Rms,
}

/// The segment lengths up to a largest one, with their logarithms.
#[derive(Default)]
pub(super) struct Scales {
    largest: usize,
    scales: Vec<(usize, f64)>,
}

impl Scales {
    fn up_to(&mut self, largest: usize) -> &[(usize, f64)] {
        if self.largest != largest {
            let ratio = largest as f64 / SMALLEST_SCALE;
            let scale =
                |i| (SMALLEST_SCALE * ratio.powf(i as f64 / (MOST_SCALES - 1) as f64)).round();
            self.scales =
                (0..MOST_SCALES).map(scale).map(|scale| (scale as usize, scale.ln())).collect();
            self.scales.dedup();
            self.largest = largest;
        }
        &self.scales
    }
}

pub(super) fn break_point(
    series: &Series,
    work: &mut Work,
    fluctuation: Fluctuation,
) -> Result<f64> {
    let (n, is_old) = (series.len(), series.edition == Edition::V0_4);
    let profile = match fluctuation {
        Fluctuation::Range => series.profile,
        Fluctuation::Rms => {
            let profile =
                work.derived.take(if is_old { n / 2 } else { n.div_ceil(2) }, series.watch)?;
            running_sum(series.z.samples.iter().step_by(2), profile);
            profile
        }
    };
    let scales =
        work.scales[fluctuation as usize].up_to(if is_old { n } else { profile.len() } / 2);
    let count = scales.len();
    let least = match series.edition {
        Edition::V1_0 if count < 16 => return Ok(f64::NAN),
        Edition::V1_0 => ((count + 2) / 4).max(8),
        Edition::V0_4 if count < 12 => return Ok(0.0),
        Edition::V0_4 => 6,
    };

    // A fluctuation that is no more than the profile's rounding is zero, and has no logarithm.
    let size = extent(profile);
    let rounding = 8.0 * f64::EPSILON * size.max.max(-size.min);
    let mut points = [(0.0, 0.0); MOST_SCALES];
    for (point, &(scale, ln_scale)) in points.iter_mut().zip(scales) {
        let squared = match fluctuation {
            Fluctuation::Range => mean_squared_range(profile, scale),
            Fluctuation::Rms => mean_squared_residual(profile, scale),
        };
        if squared <= rounding * rounding {
            return Ok(least as f64 / count as f64);
        }
        *point = (ln_scale, squared.ln() / 2.0);
        series.watch.tick(profile.len())?;
    }

    let (below, above) = (misfits(points[..count].iter()), misfits(points[..count].iter().rev()));
    // The break point b, counted from 1, belongs to both fitted lines.
    let misfit = |b: usize| match (below[b - 1], above[count - b]) {
        (below, above) if is_old => below.sqrt() + above.sqrt(),
        (below, above) => below + above,
    };
    let breaks = || least..=count - least;
    let good_enough =
        breaks().map(misfit).fold(f64::INFINITY, f64::min) * if is_old { 1.0 } else { 1.0 + 1e-9 };
    Ok(breaks().find(|&b| misfit(b) <= good_enough).unwrap_or(least) as f64 / count as f64)
}

/// At index i, the residual sum of squares of a line through the points up to i.
fn misfits<'a>(points: impl Iterator<Item = &'a (f64, f64)>) -> [f64; MOST_SCALES] {
    let mut misfits = [0.0; MOST_SCALES];
    let (mut x_mean, mut y_mean, mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for ((count, misfit), (x, y)) in (1..).zip(&mut misfits).zip(points) {
        let (dx, dy, weight) = (x - x_mean, y - y_mean, f64::from(count).recip());
        (x_mean, y_mean) = (x_mean + dx * weight, y_mean + dy * weight);
        (xx, xy, yy) = (xx + dx * (x - x_mean), xy + dx * (y - y_mean), yy + dy * (y - y_mean));
        *misfit = (yy - xy * xy / xx).max(0.0);
    }
    misfits
}
