//! How far the step lengths in a two-dimensional delay embedding are from exponential.

use super::Edition;
use super::bins::Bins;
use super::correlation::first_lag_at_most;
use super::memory::Work;
use super::series::Series;
use crate::Result;
use crate::engine::reduce::moments_about;
use crate::engine::simd::vectorized;
use crate::engine::window::Window;

pub(super) fn embedding_dist(series: &Series, work: &mut Work) -> Result<f64> {
    let steps = series.steps()?;
    let watch = series.watch;
    let delay = first_lag_at_most(series, work, 0.0, series.len() / 10)?;
    let lengths = work.derived.take(steps.len() - delay, watch)?;
    vectorized!(_ => for ((length, a), b) in lengths.iter_mut().zip(steps).zip(&steps[delay..]) {
        *length = (a * a + b * b).sqrt();
    });
    let Some(lengths) = Window::screen(lengths, watch)? else { return Ok(f64::NAN) };
    let count = lengths.samples.len() as f64;
    let range = lengths.max - lengths.min;
    let mean = lengths.rough_mean;

    let bin_count = match series.edition {
        Edition::V1_0 => {
            let negligible = 1e-12 * lengths.max;
            if range <= negligible || series.steps_are_constant()? {
                return Ok(f64::NAN);
            }
            let hazen = [0.25, 0.75].map(|level| count * level - 0.5);
            let [lower, upper] = work.quantiles.at(&lengths, hazen, watch)?;
            let sturges = 1.0 + count.log2();
            let freedman_diaconis = range / (2.0 * (upper - lower) / count.cbrt());
            if upper - lower > negligible { sturges.max(freedman_diaconis) } else { sturges }
                .min(count)
        }
        Edition::V0_4 => {
            let std =
                moments_about(lengths.samples, mean, 1.0).std * (count / (count - 1.0)).sqrt();
            if std < 0.001 {
                return Ok(0.0);
            }
            range / (3.5 * std / count.cbrt())
        }
    };
    let bins = Bins::new(lengths.min, lengths.max, bin_count.ceil() as usize, series.edition);
    let counts = work.labels.counts(lengths.samples, bins, watch)?;
    Ok(total_misfit(counts, bins, count, mean, series.edition) / counts.len() as f64)
}

/// Sums how far each bin's count, out of `total`, is from the exponential density with this `mean`.
fn total_misfit(counts: &[u32], bins: Bins, total: f64, mean: f64, edition: Edition) -> f64 {
    /// The density falls by the same factor from bin to bin, so this many share one `exp`.
    const SHARED: usize = 32;
    let density = |bin: usize| (-bins.centre(bin) / mean).exp() / mean;
    let misfit = |bin: usize, found: u32, density: f64| {
        let width = match edition {
            Edition::V1_0 => bins.edge(bin + 1) - bins.edge(bin),
            Edition::V0_4 => 1.0,
        };
        (f64::from(found) / (total * width) - density).abs()
    };
    // The last bin is a little wider than the others.
    let last = counts.len() - 1;
    let fall = (-bins.width / mean).exp();
    let mut sum = misfit(last, counts[last], density(last));
    for (first, counts) in (0..).step_by(SHARED).zip(counts[..last].chunks(SHARED)) {
        let mut density = density(first);
        for (bin, &found) in (first..).zip(counts) {
            sum += if found == 0 { density } else { misfit(bin, found, density) };
            density *= fall;
        }
    }
    sum
}
