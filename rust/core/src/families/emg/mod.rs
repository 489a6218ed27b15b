//! Surface EMG, in the style of the BioVid studies' feature sets.

mod carrier;
mod entropy;
mod filter;
mod hum;
mod lines;
mod shapes;
mod spectrum;

use std::array::from_fn;
use std::f64::consts::LN_2;

use filter::Filter;
use serde::{Deserialize, Serialize};
use spectrum::Spectrum;

use crate::Result;
use crate::dsp::fft::Fft;
use crate::dsp::quantile::Quantiles;
use crate::dsp::steps::steps;
use crate::engine::error::check_rate;
use crate::engine::extractor::{Extractor, Selection};
use crate::engine::feature::{ANY_TIME, Columns, Cost, Family, Input, Kind, family};
use crate::engine::method::{Method, Sampling};
use crate::engine::reduce::{Moments, moments};
use crate::engine::room::Room;
use crate::engine::scratch::Scratch;
use crate::engine::simd::{nearest_small, vectorized};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

const PARTS: usize = 10;
const BINS: usize = 100;

family! {
    /// [`EMG`] and the two entropies whose cost is quadratic. The unit u is the input's.
    pub const EMG_ENTROPIES = {
        name: "emg_entropies", input: Input { kind: Some(Kind::Emg), ..Input::ANY },
        samples: 10..=100_000, seconds: ANY_TIME, cost: Cost::per_sample(100),
        is_variant: true, adding_setting: Some("entropies"),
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
    is_variant: false,
    ..EMG_ENTROPIES
};

/// What to compute.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whether to filter first: mains hum goes, and all but 20 Hz to 250 Hz or 0.45 of the rate.
    pub band_pass: bool,
    /// Whether to add the two entropies to the columns.
    pub entropies: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { band_pass: true, entropies: false }
    }
}

impl Method for Settings {
    fn family(&self) -> &'static Family {
        &EMG_ENTROPIES
    }

    fn choose(&self, set: &'static Family, names: Option<&[String]>) -> Result<Columns> {
        EMG_ENTROPIES.chosen_with_optional(set, names, self.entropies.then_some(EMG.features.len()))
    }

    fn extractor(&self, sampling: Sampling, columns: Columns) -> Result<Box<dyn Extractor>> {
        Ok(Box::new(emg(sampling.fs, self.band_pass, columns)?))
    }
}

#[derive(Default)]
struct Memory {
    signal: Scratch,
    fft: Fft,
    filtering: filter::Memory,
    quantiles: Quantiles,
    entropy: entropy::Memory,
}

impl Memory {
    fn reserve(&mut self, room: Room) {
        self.filtering.reserve(room);
        self.quantiles.reserve(room);
    }
}

/// An extractor of these `columns` of [`EMG_ENTROPIES`] or [`EMG`], for EMG at `fs` Hz.
pub fn emg(fs: f64, band_pass: bool, columns: Columns) -> Result<impl Extractor> {
    let columns = columns.within(&EMG_ENTROPIES)?;
    let is_quadratic = columns.indices().iter().any(|&column| column >= EMG.features.len());
    let family = if is_quadratic { &EMG_ENTROPIES } else { &EMG };
    check_rate(fs)?;
    let filter = band_pass.then(|| Filter::new(fs)).transpose()?;
    let wanted = Wanted {
        moments: columns.want(&["rms", "mavf", "mavs", "var", "sd"]),
        sizes: columns.want(&["mav"]),
        steps: columns.want(&["mavf", "mavs", "mean_loc"]),
        quartiles: columns.want(&["iqr"]),
        crossings: columns.want(&["zc"]),
        spectrum: columns.want(&["f_", "bandwidth", "spectral_"]),
        spectral_entropy: columns.want(&["spectral_"]),
        parts: columns.want(&["sd_of_"]),
        shannon: columns.want(&["shannon"]),
    };
    Selection::new(family, Some(fs), columns, move |window, memory: &mut Memory, watch| {
        let Memory { signal, fft, filtering, quantiles, entropy } = memory;
        let n = window.samples.len();
        let mut row = Row::all(f64::NAN);
        let mut x = if let Some(filter) = &filter {
            filter.band_pass(window, signal, watch)?
        } else {
            let scaled = signal.take(n, watch)?;
            scaled.iter_mut().zip(window.samples).for_each(|(out, x)| *out = x * window.scale);
            scaled
        };
        let Some(mut scaled) = Window::screen(x, watch)? else { return Ok(row.into_array()) };
        if let Some(filter) = &filter {
            let power = fft.power(x, scaled.rough_mean, n, watch)?;
            let is_suspect = filter.suspects_hum(power, n, filtering);
            row.set_spectrum(&wanted, power, n, fs);
            if is_suspect
                && let Some(cleaned) = filter.without_hum(window, filtering, fft, watch)?
            {
                x = filter.band_pass(&cleaned, signal, watch)?;
                let Some(screened) = Window::screen(x, watch)? else { return Ok([f64::NAN; _]) };
                scaled = screened;
                row.set_spectrum(&wanted, fft.power(x, scaled.rough_mean, n, watch)?, n, fs);
            }
        } else if wanted.spectrum {
            row.set_spectrum(&wanted, fft.power(x, scaled.rough_mean, n, watch)?, n, fs);
        }
        row.set_amplitudes(&wanted, &scaled, window.unit(), quantiles, watch)?;
        watch.tick(8 * x.len())?;
        if is_quadratic && scaled.min < scaled.max {
            [row.apen, row.sampen] = entropy::entropies(x, 0.2 * sample_sd(x), entropy, watch)?;
        }
        Ok(row.into_array())
    })
    .map(|selection| selection.reserving(Memory::reserve))
}

/// The work that the chosen columns need.
struct Wanted {
    moments: bool,
    sizes: bool,
    steps: bool,
    quartiles: bool,
    crossings: bool,
    spectrum: bool,
    spectral_entropy: bool,
    parts: bool,
    shannon: bool,
}

impl Row {
    /// Of samples that are in units of `unit`.
    fn set_amplitudes(
        &mut self,
        wanted: &Wanted,
        window: &Window,
        unit: f64,
        quantiles: &mut Quantiles,
        watch: &Watch,
    ) -> Result<()> {
        let x = window.samples;
        let n = window.samples.len();
        (self.peak, self.p2p) = (window.max * unit, (window.max - window.min) * unit);
        let whole = if wanted.moments { moments(x) } else { Moments::default() };
        let sd = whole.std * correction(n);
        self.rms = whole.mean.hypot(whole.std) * unit;
        (self.sd, self.var) = (sd * unit, (sd * unit).powi(2));
        if wanted.sizes {
            self.mav = window.mean_size() * unit;
        }
        if wanted.steps {
            let steps = steps(window);
            let window_unit = window.unit();
            let [mavfd, mavsd] = [steps.diff1, steps.diff2].map(|mean| mean * window_unit);
            (self.mavfd, self.mavsd) = (mavfd * unit, mavsd * unit);
            (self.mavfd_n, self.mavsd_n) = (mavfd / sd, mavsd / sd);
            [self.mean_locmax, self.mean_locmin] = [steps.local_max, steps.local_min]
                .map(|mean| mean.map_or(f64::NAN, |mean| mean * window_unit * unit));
        }
        if wanted.quartiles {
            self.iqr = quantiles.interquartile_range(window, watch)? * unit;
        }
        if wanted.crossings {
            let crosses = |&(&a, &b): &(&f64, &f64)| (a < 0.0) & (b > 0.0) | (a > 0.0) & (b < 0.0);
            self.zc = vectorized!(_ => x[1..].iter().zip(x).filter(crosses).count()) as f64;
        }
        if wanted.parts {
            let parts: [&[f64]; PARTS] = from_fn(|k| &x[k * n / PARTS..(k + 1) * n / PARTS]);
            let part_moments = parts.map(moments);
            self.sd_of_means = sample_sd(&part_moments.map(|part| part.mean)) * unit;
            if n >= 2 * PARTS {
                let sds: [f64; PARTS] =
                    from_fn(|k| part_moments[k].std * correction(parts[k].len()));
                self.sd_of_sds = sample_sd(&sds) * unit;
            }
        }
        if wanted.shannon {
            self.shannon = shannon(window);
        }
        Ok(())
    }

    /// From the `power` of `n` samples at `fs` Hz.
    fn set_spectrum(&mut self, wanted: &Wanted, power: &mut [f64], n: usize, fs: f64) {
        if !wanted.spectrum {
            return;
        }
        let (power, hertz) = (spectrum::one_sided(power, n), fs / n as f64);
        let spectrum = Spectrum::of(power);
        self.f_mode = spectrum.mode * hertz;
        self.f_mean = spectrum.mean * hertz;
        self.f_median = spectrum.median * hertz;
        self.bandwidth = (spectrum.edges[1] - spectrum.edges[0]) * hertz;
        self.f_centre = spectrum.edges[0].midpoint(spectrum.edges[1]) * hertz;
        if wanted.spectral_entropy {
            self.spectral_entropy = spectrum::entropy(power) / (power.len() as f64).ln();
        }
    }
}

/// Turns a standard deviation that divides by the count into one that divides by one less.
fn correction(count: usize) -> f64 {
    (count as f64 / (count as f64 - 1.0)).sqrt()
}

fn sample_sd(values: &[f64]) -> f64 {
    moments(values).std * correction(values.len())
}

fn shannon(window: &Window) -> f64 {
    let mut counts = [0u32; BINS];
    let range = window.max - window.min;
    if range == 0.0 {
        return f64::NAN;
    }
    vectorized!(_ => for samples in window.samples.chunks(64) {
        let mut bins = [0; 64];
        for (bin, x) in bins.iter_mut().zip(samples) {
            // Multiplying first keeps whole numbers on a bin's edge exact.
            *bin = nearest_small(((x - window.min) * BINS as f64 / range).floor());
        }
        bins[..samples.len()].iter().for_each(|&bin| counts[(bin as usize).min(BINS - 1)] += 1);
    });
    spectrum::entropy(&counts.map(f64::from)) / LN_2
}
