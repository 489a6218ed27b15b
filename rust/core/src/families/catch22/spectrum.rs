//! The two features of the periodogram.

use std::f64::consts::TAU;

use super::Edition;
use super::memory::{SpectrumSummary, Work};
use super::series::Series;
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::simd::vectorized;

pub(super) fn summary(series: &Series, work: &mut Work) -> Result<SpectrumSummary> {
    if let Some(summary) = work.spectrum {
        return Ok(summary);
    }
    let size = series.len().next_power_of_two();
    // The mean of z is rounding error, but with a large offset it is big enough to change the
    // result.
    let centre = if series.edition == Edition::V0_4 { series.z.rough_mean } else { 0.0 };
    // Neither edition counts frequency 0, so index i holds frequency i + 1.
    let power = &mut work.fft.power(series.z.samples, centre, size, series.watch)?[1..];
    let (low_count, half) = match series.edition {
        Edition::V1_0 => {
            let floor = 1e-12 * extent(power).max;
            vectorized!(_ => for power in power.iter_mut() {
                *power = if *power > floor { *power } else { floor };
            });
            (size / 10, extent(power).sum / 2.0)
        }
        Edition::V0_4 => {
            power[size / 2 - 1] /= 2.0;
            ((size / 2 + 1) / 5 - 1, (extent(power).sum / 2.0).next_up())
        }
    };
    let mut so_far = 0.0;
    let below_half = power.iter().take_while(|&power| {
        so_far += power;
        so_far < half
    });
    Ok(*work.spectrum.insert(SpectrumSummary {
        median_freq: TAU * (below_half.count() + 1) as f64 / size as f64,
        low_freq_power: 2.0 * extent(&power[..low_count]).sum / (series.len() as f64 * size as f64),
    }))
}
