//! Where the growth of the profile's fluctuation with scale changes from one power law to another.

use fearless_simd::{Simd, f64x8, prelude::*};

use super::Edition;
use super::memory::Work;
use super::profile::Profile;
use super::ranges::mean_squared_ranges;
use super::residuals::Residuals;
use super::scales::{ByScale, Scale};
use super::series::Series;
use crate::Result;
use crate::dsp::logarithm::ln;
use crate::engine::search::{first_at_most, smallest};
use crate::engine::simd::vectorized;

const LANES: usize = 8;

/// Sizes each segment's residuals by their range, on the running sum of z.
pub(super) fn rs_range(series: &Series, work: &mut Work) -> Result<f64> {
    let (n, watch) = (series.len(), series.watch);
    let scales = work.range_scales.up_to(n / 2, n);
    break_point(scales, series.edition, |sizes| {
        let profile = Profile::new::<1>(&series.z, n, n / 2, &mut work.profile, watch)?;
        mean_squared_ranges(&profile, scales, sizes, &mut work.derived, watch)?;
        Ok(profile)
    })
}

/// Sizes the residuals by their root mean square, on the running sum of every other z.
pub(super) fn dfa(series: &Series, work: &mut Work) -> Result<f64> {
    let (n, watch) = (series.len(), series.watch);
    let (len, largest) = match series.edition {
        Edition::V1_0 => (n.div_ceil(2), n.div_ceil(2) / 2),
        Edition::V0_4 => (n / 2, n / 2),
    };
    let scales = work.dfa_scales.up_to(largest, len);
    break_point(scales, series.edition, |sizes| {
        let profile = Profile::new::<2>(&series.z, len, largest, &mut work.profile, watch)?;
        let residuals = Residuals::new(&profile, &mut work.squares, watch)?;
        for (size, scale) in sizes.iter_mut().zip(scales) {
            *size = residuals.mean_square(scale);
            watch.tick(n)?;
        }
        Ok(profile)
    })
}

/// The share of the `scales` that lie below the break. `measure` writes their squared fluctuations.
fn break_point<'a>(
    scales: &[Scale],
    edition: Edition,
    measure: impl FnOnce(&mut [f64]) -> Result<Profile<'a>>,
) -> Result<f64> {
    let count = scales.len();
    let least = match edition {
        Edition::V1_0 if count < 16 => return Ok(f64::NAN),
        Edition::V1_0 => ((count + 2) / 4).max(8),
        Edition::V0_4 if count < 12 => return Ok(0.0),
        Edition::V0_4 => 6,
    };
    let mut sizes: ByScale = [1.0; _];
    let profile = measure(&mut sizes[..count])?;
    // A fluctuation of zero has no logarithm.
    if profile.is_rounding(smallest(&sizes[..count])) {
        return Ok(least as f64 / count as f64);
    }
    let breaks = count + 1 - 2 * least;
    let misfits = &misfits(scales, &sizes, least, edition)[..breaks];
    let good_enough = smallest(misfits) * if edition == Edition::V0_4 { 1.0 } else { 1.0 + 1e-9 };
    Ok((least + first_at_most(misfits, 0, good_enough).unwrap_or(0)) as f64 / count as f64)
}

/// The misfit of two lines through the logarithms of the `scales` and the `sizes`, for each break
/// that leaves the `least` points to the first, and more to the second. Both lines have the break.
pub(super) fn misfits(
    scales: &[Scale],
    sizes: &ByScale,
    least: usize,
    edition: Edition,
) -> ByScale {
    let count = scales.len();
    let (mut logarithms, mut misfits): (ByScale, ByScale) = ([0.0; _], [0.0; _]);
    vectorized!(simd => {
        let blocks = logarithms.as_chunks_mut().0.iter_mut().zip(sizes.as_chunks().0);
        for (out, sizes) in blocks.take(count.div_ceil(LANES)) {
            ln(f64x8::load_array_ref(simd, sizes)).store_array(out);
        }
        // Taking away the line through both ends changes no misfit, and then little cancels.
        let slope = (logarithms[count - 1] - logarithms[0]) / scales[count - 1].logarithm;
        let mut totals = [0.0; 5];
        let mut before: [ByScale; 5] = [[0.0; _]; _];
        for (index, (scale, y)) in scales.iter().zip(&logarithms).enumerate() {
            let (x, y) = (scale.logarithm, y - logarithms[0] - slope * scale.logarithm);
            for (k, term) in [x, y, x * x, x * y, y * y].into_iter().enumerate() {
                (before[k][index], totals[k]) = (totals[k], totals[k] + term);
            }
        }
        let blocks = misfits.as_chunks_mut().0.iter_mut();
        for (index, out) in blocks.take((count + 1 - 2 * least).div_ceil(LANES)).enumerate() {
            let at = least + index * LANES;
            let counts = f64x8::from_fn(simd, |lane| lane as f64) + at as f64;
            let (mut up_to, mut from) = ([counts; 5], [counts; 5]);
            for k in 0..5 {
                up_to[k] = f64x8::from_slice(simd, &before[k][at..][..LANES]);
                from[k] = -f64x8::from_slice(simd, &before[k][at - 1..][..LANES]) + totals[k];
            }
            let below = misfit(counts, up_to);
            let above = misfit(-counts + (count + 1) as f64, from);
            match edition {
                Edition::V1_0 => below + above,
                Edition::V0_4 => below.sqrt() + above.sqrt(),
            }
            .store_array(out);
        }
    });
    misfits
}

/// The residual sum of squares of a line through `count` points that have these sums.
#[inline(always)]
fn misfit<S: Simd>(count: f64x8<S>, [x, y, xx, xy, yy]: [f64x8<S>; 5]) -> f64x8<S> {
    let (x_spread, y_spread) = (count * xx - x * x, count * yy - y * y);
    let shared = count * xy - x * y;
    ((x_spread * y_spread - shared * shared) / (count * x_spread)).max(0.0)
}
