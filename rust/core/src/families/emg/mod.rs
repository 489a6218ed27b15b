//! Surface EMG, in the style of the BioVid studies' feature sets.

mod entropy;
mod spectrum;

use std::array::from_fn;
use std::f64::consts::LN_2;

use spectrum::Spectrum;

use crate::dsp::cascade::Cascade;
use crate::dsp::fft::Fft;
use crate::dsp::quantile::Quantiles;
use crate::engine::error::check_rate;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, Family, Input, family};
use crate::engine::reduce::moments;
use crate::engine::scratch::Scratch;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::{Error, Result};

const PARTS: usize = 10;
const BINS: usize = 100;

family! {
    /// [`EMG`] and the two entropies whose cost is quadratic. The unit u is the input's.
    pub const EMG_ENTROPIES = {
        name: "emg_entropies", input: Input { kind: Some("emg"), ..Input::ANY },
        samples: 10..=100_000, seconds: ANY_TIME, cost: Cost::per_sample(100),
    };
    struct Row {
        peak: "u", "Largest sample";
        p2p: "u", "Largest minus smallest sample";
        rms: "u", "Root of the mean square";
        mav: "u", "Mean absolute value";
        mavfd: "u", "Mean absolute difference of samples one apart";
        mavsd: "u", "Mean absolute difference of samples two apart";
        mavfd_n: "1", "mavfd divided by sd";
        mavsd_n: "1", "mavsd divided by sd";
        mean_locmax: "u", "Mean of the samples strictly above both neighbours; NaN if none is";
        mean_locmin: "u", "Mean of the samples strictly below both neighbours; NaN if none is";
        var: "u²", "Variance, dividing by the count less one";
        sd: "u", "Root of var";
        iqr: "u", "Upper minus lower quartile, each interpolated linearly";
        zc: "1", "Number of neighbouring samples with opposite signs";
        f_mode: "Hz", "Frequency of the periodogram's largest power";
        f_mean: "Hz", "Mean frequency, weighted by power";
        f_median: "Hz", "Lowest frequency at which the summed power reaches half the total";
        bandwidth: "Hz", "Distance between the outermost frequencies with half the largest power";
        f_centre: "Hz", "Midpoint of those two frequencies";
        sd_of_means: "u", "Standard deviation of the means of 10 equal parts";
        sd_of_sds: "u", "Standard deviation of the standard deviations of those parts; NaN under 20 samples";
        shannon: "bit", "Entropy of a histogram with 100 equal bins";
        spectral_entropy: "1", "Entropy of the periodogram, as a share of its largest possible value";
        apen: "1", "Approximate entropy, with templates of 2 samples and a tolerance of 0.2 sd";
        sampen: "1", "Sample entropy, with the same templates; NaN if no two of 3 samples match";
    }
}

/// The features that cost at most O(n log n). An FFT cannot be interrupted, so the length is
/// limited for Ctrl-C's sake.
pub const EMG: Family = Family {
    name: "emg",
    samples: 10..=2_000_000,
    cost: Cost::per_sample(8),
    features: EMG_ENTROPIES.features.split_at(23).0,
    ..EMG_ENTROPIES
};

#[derive(Default)]
struct Memory {
    signal: Scratch,
    fft: Fft,
    quantiles: Quantiles,
    entropy: entropy::Memory,
}

/// An extractor of these `columns` of [`EMG_ENTROPIES`] or [`EMG`], for EMG at `fs` Hz.
pub fn emg(fs: f64, band_pass: bool, columns: Columns) -> Result<impl Extractor> {
    let columns = columns.within(&EMG_ENTROPIES)?;
    let is_quadratic = columns.indices().iter().any(|&column| column >= EMG.features.len());
    let family = if is_quadratic { &EMG_ENTROPIES } else { &EMG };
    check_rate(fs)?;
    if band_pass && !(50.0..=1e7).contains(&fs) {
        return Err(Error::parameter("fs", "from 50 Hz to 10 MHz for the band-pass", fs));
    }
    let filter =
        band_pass.then(|| Cascade::band_pass(4, 20.0, (0.45 * fs).min(250.0), fs)).transpose()?;
    Selection::new(family, Some(fs), columns, move |window, memory: &mut Memory, watch| {
        let Memory { signal, fft, quantiles, entropy } = memory;
        let x = if let Some(filter) = &filter {
            filter.zero_phase(window, signal, watch)?
        } else {
            let scaled = signal.take(window.samples.len(), watch)?;
            scaled.iter_mut().zip(window.samples).for_each(|(out, x)| *out = x * window.scale);
            scaled
        };
        let Some(scaled) = Window::screen(x, watch)? else {
            return Ok([f64::NAN; EMG_ENTROPIES.features.len()]);
        };
        let mut row = describe(&scaled, window.scale.recip(), fs, fft, quantiles, watch)?;
        if is_quadratic && scaled.min < scaled.max {
            [row.apen, row.sampen] = entropy::entropies(x, 0.2 * sample_sd(x), entropy, watch)?;
        }
        Ok(row.into_array())
    })
}

/// Every feature but the two entropies, of samples that are in units of `unit`.
fn describe(
    window: &Window,
    unit: f64,
    fs: f64,
    fft: &mut Fft,
    quantiles: &mut Quantiles,
    watch: &Watch,
) -> Result<Row> {
    let (x, n) = (window.samples, window.samples.len());
    let (whole, sd) = (moments(x), sample_sd(x));
    let [mavfd, mavsd] = [1, 2].map(|lag| mean(x[lag..].iter().zip(x).map(|(a, b)| (a - b).abs())));
    let [mean_locmax, mean_locmin] = [1.0, -1.0].map(|sign| {
        let is_peak = |three: &[f64]| {
            (sign * three[1] > sign * three[0]) & (sign * three[1] > sign * three[2])
        };
        // Without a branch, as noise would foil its prediction.
        let add = |(sum, count), three: &[f64]| {
            let weight = f64::from(is_peak(three));
            (sum + weight * three[1], count + weight)
        };
        let (sum, count) = x.windows(3).fold((0.0, 0.0), add);
        sum / count * unit
    });
    let [lower, upper] = quantiles.at(window, [0.25, 0.75].map(|q| q * (n - 1) as f64), watch)?;
    let parts: [&[f64]; PARTS] = from_fn(|k| &x[k * n / PARTS..(k + 1) * n / PARTS]);
    let (spectrum, hertz) = (Spectrum::of(fft.power(x, whole.mean, n, watch)?, n), fs / n as f64);
    watch.tick(8 * n)?;
    Ok(Row {
        peak: window.max * unit,
        p2p: (window.max - window.min) * unit,
        rms: whole.mean.hypot(whole.std) * unit,
        mav: mean(x.iter().map(|x| x.abs())) * unit,
        mavfd: mavfd * unit,
        mavsd: mavsd * unit,
        mavfd_n: mavfd / sd,
        mavsd_n: mavsd / sd,
        mean_locmax,
        mean_locmin,
        var: (sd * unit).powi(2),
        sd: sd * unit,
        iqr: (upper - lower) * unit,
        zc: x[1..].iter().zip(x).filter(|&(a, b)| (a.min(*b) < 0.0) & (a.max(*b) > 0.0)).count()
            as f64,
        f_mode: spectrum.mode * hertz,
        f_mean: spectrum.mean * hertz,
        f_median: spectrum.median * hertz,
        bandwidth: (spectrum.edges[1] - spectrum.edges[0]) * hertz,
        f_centre: spectrum.edges[0].midpoint(spectrum.edges[1]) * hertz,
        sd_of_means: sample_sd(&parts.map(|part| moments(part).mean)) * unit,
        sd_of_sds: if n >= 2 * PARTS { sample_sd(&parts.map(sample_sd)) * unit } else { f64::NAN },
        shannon: shannon(window),
        spectral_entropy: spectrum.entropy,
        apen: f64::NAN,
        sampen: f64::NAN,
    })
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn sample_sd(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    moments(values).std * (count / (count - 1.0)).sqrt()
}

fn shannon(window: &Window) -> f64 {
    let (mut counts, range) = ([0u32; BINS], window.max - window.min);
    if range == 0.0 {
        return f64::NAN;
    }
    for x in window.samples {
        // Multiplying first keeps whole numbers on a bin's edge exact.
        counts[(((x - window.min) * BINS as f64 / range) as usize).min(BINS - 1)] += 1;
    }
    spectrum::entropy(counts.into_iter().map(f64::from), window.samples.len() as f64) / LN_2
}
