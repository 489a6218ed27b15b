//! Where the growth of the profile's fluctuation with scale changes from one power law to another.

use super::Edition;
use super::memory::Work;
use super::profile::Profile;
use super::ranges::{LONGEST_ACROSS, mean_squared_range};
use super::residuals::Residuals;
use super::scales::MOST_SCALES;
use super::series::Series;
use crate::Result;

/// Sizes each segment's residuals by their range, on the running sum of z.
pub(super) fn rs_range(series: &Series, work: &mut Work) -> Result<f64> {
    let n = series.len();
    let watch = series.watch;
    let profile = Profile::new::<1>(&series.z, n, n / 2, &mut work.profile, watch)?;
    let scales = work.range_scales.up_to(n / 2);
    let slopes = work.derived.take(n / LONGEST_ACROSS, watch)?;
    break_point(series, &profile, scales, &mut |scale| mean_squared_range(&profile, scale, slopes))
}

/// Sizes the residuals by their root mean square, on the running sum of every other z.
pub(super) fn dfa(series: &Series, work: &mut Work) -> Result<f64> {
    let n = series.len();
    let watch = series.watch;
    let (len, largest_scale) = match series.edition {
        Edition::V1_0 => (n.div_ceil(2), n.div_ceil(2) / 2),
        Edition::V0_4 => (n / 2, n / 2),
    };
    let profile = Profile::new::<2>(&series.z, len, largest_scale, &mut work.profile, watch)?;
    let residuals = Residuals::new(&profile, &mut work.squares, watch)?;
    let scales = work.dfa_scales.up_to(largest_scale);
    break_point(series, &profile, scales, &mut |scale| residuals.mean_square(scale))
}

/// The share of the `scales` that lie below the break.
fn break_point(
    series: &Series,
    profile: &Profile,
    scales: &[(usize, f64)],
    squared_fluctuation: &mut dyn FnMut(usize) -> f64,
) -> Result<f64> {
    let is_old = series.edition == Edition::V0_4;
    let count = scales.len();
    let least = match series.edition {
        Edition::V1_0 if count < 16 => return Ok(f64::NAN),
        Edition::V1_0 => ((count + 2) / 4).max(8),
        Edition::V0_4 if count < 12 => return Ok(0.0),
        Edition::V0_4 => 6,
    };

    let mut points = [(0.0, 0.0); MOST_SCALES];
    for (point, &(scale, ln_scale)) in points.iter_mut().zip(scales) {
        let squared = squared_fluctuation(scale);
        // A fluctuation of zero has no logarithm.
        if profile.is_rounding(squared) {
            return Ok(least as f64 / count as f64);
        }
        *point = (ln_scale, squared);
        series.watch.tick(series.len())?;
    }
    points[..count].iter_mut().for_each(|(_, size)| *size = size.ln() / 2.0);

    let below = misfits(points[..count - least].iter());
    let above = misfits(points[least - 1..count].iter().rev());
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
fn misfits<'a>(mut points: impl Iterator<Item = &'a (f64, f64)>) -> [f64; MOST_SCALES] {
    let mut misfits = [0.0; MOST_SCALES];
    // Sums about the first point cancel little.
    let Some((first_x, first_y)) = points.next() else { return misfits };
    let (mut count, mut x_sum, mut y_sum, mut xx, mut xy, mut yy) = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    for (misfit, (x, y)) in misfits[1..].iter_mut().zip(points) {
        let (x, y) = (x - first_x, y - first_y);
        (count, x_sum, y_sum) = (count + 1.0, x_sum + x, y_sum + y);
        (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
        let (x_spread, y_spread) = (count * xx - x_sum * x_sum, count * yy - y_sum * y_sum);
        let shared = count * xy - x_sum * y_sum;
        *misfit = ((x_spread * y_spread - shared * shared) / (count * x_spread)).max(0.0);
    }
    misfits
}
