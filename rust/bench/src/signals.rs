//! Synthetic signals that look enough like real ones for every set to do its usual work.

use std::f64::consts::TAU;
use std::iter::repeat_n;

use fastrand::Rng;
use painfeat_core::engine::batch::Slices;
use painfeat_core::engine::feature::Kind;
use painfeat_core::engine::scratch::try_extend;
use painfeat_core::families::bow::{self, Segments};
use painfeat_core::{Options, Result};

/// The time constants of a skin conductance response, in seconds, and the peak that they give.
const DECAY: f64 = 2.0;
const RISE: f64 = 0.7;
const PEAK: f64 = 0.369;
/// A response has died away after these seconds.
const RESPONSE_SECONDS: f64 = 30.0;
/// The mean seconds between two responses that no stimulus causes.
const SPONTANEOUS_SECONDS: f64 = 30.0;
/// A stream gets a signal of about these seconds again and again.
const LOOP_SECONDS: f64 = 120.0;

/// Windows, one after another.
pub struct Windows {
    /// Their samples.
    pub samples: Vec<f64>,
    /// Their number, then any axes, then their length.
    pub shape: Vec<usize>,
}

impl Windows {
    fn zeros(count: usize, axes: usize, length: usize) -> Result<Self> {
        let mut samples = Vec::new();
        try_extend(&mut samples, repeat_n(0.0, count.saturating_mul(axes).saturating_mul(length)))?;
        let shape = if axes == 1 { vec![count, length] } else { vec![count, axes, length] };
        Ok(Self { samples, shape })
    }

    /// So many windows, which are these again and again.
    pub(crate) fn repeated_to(mut self, count: usize) -> Result<Self> {
        let (distinct, size) = (self.samples.len(), self.samples.len() / self.shape[0]);
        try_extend(&mut self.samples, repeat_n(0.0, count.saturating_mul(size) - distinct))?;
        for index in distinct..self.samples.len() {
            self.samples[index] = self.samples[index - distinct];
        }
        self.shape[0] = count;
        Ok(self)
    }
}

pub(crate) fn axes_of(kind: Option<Kind>) -> usize {
    if kind == Some(Kind::Acc) { 3 } else { 1 }
}

/// So many windows of a kind of signal, always the same. Without a kind they are EDA.
pub fn windows(kind: Option<Kind>, count: usize, fs: f64, length: usize) -> Result<Windows> {
    let mut windows = Windows::zeros(count, axes_of(kind), length)?;
    let (kind, rng) = (kind.unwrap_or(Kind::Eda), &mut Rng::with_seed(0));
    let noise = match kind {
        Kind::Eda => 0.002,
        Kind::Ecg | Kind::Ppg | Kind::Resp => 0.01,
        Kind::Temp => 0.02,
        Kind::Acc => 0.05,
        Kind::Emg => 1.0,
    };
    for (row, samples) in windows.samples.chunks_mut(length.max(1)).enumerate() {
        match kind {
            Kind::Eda => write_eda(samples, fs, rng),
            Kind::Ecg => write_bumps(samples, fs, Bumps { period: 0.8, width: 0.02 }, rng),
            Kind::Ppg => write_bumps(samples, fs, Bumps { period: 0.8, width: 0.1 }, rng),
            Kind::Resp => write_bumps(samples, fs, Bumps { period: 2.5, width: 0.6 }, rng),
            Kind::Temp => samples.fill(33.0),
            // Gravity lies along the third axis.
            Kind::Acc if row % 3 == 2 => samples.fill(1.0),
            Kind::Acc | Kind::Emg => {}
        }
        samples.iter_mut().for_each(|sample| *sample += noise * normal(rng));
    }
    Ok(windows)
}

/// One signal, cut into windows of these `seconds`. Where it starts again, a window is flagged.
pub fn looped(kind: Option<Kind>, is_vector: bool, fs: f64, seconds: f64) -> Result<Windows> {
    // A lone axis is not simulated.
    let kind = if is_vector { Some(Kind::Acc) } else { kind.filter(|&kind| kind != Kind::Acc) };
    let count = ((LOOP_SECONDS / seconds).round() as usize).max(4);
    let (axes, length) = (axes_of(kind), ((fs * seconds).round_ties_even() as usize).max(1));
    let whole = windows(kind, 1, fs, count.saturating_mul(length))?.samples;
    let mut cut = Windows::zeros(count, axes, length)?;
    for (row, samples) in cut.samples.chunks_mut(length).enumerate() {
        let (window, axis) = (row / axes, row % axes);
        samples.copy_from_slice(&whole[(axis * count + window) * length..][..length]);
    }
    Ok(cut)
}

/// So many `words` for segments of this length: the descriptors of segments of EDA at 32 Hz.
pub(crate) fn codebook(words: usize, segment_length: usize) -> Result<Windows> {
    let segments = Segments::new(segment_length, 4)?;
    let length = segment_length.saturating_add(128);
    let count = words.div_ceil(segments.count(length));
    let eda = windows(None, count, 32.0, length)?.samples;
    let series: Vec<_> = eda.chunks(length).collect();
    let mut found = Windows::zeros(count * segments.count(length), 1, segments.dims())?;
    bow::descriptors(&Slices(&series), segments, &Options::default(), &mut found.samples)?;
    found.samples.truncate(words * segments.dims());
    found.shape[0] = words;
    Ok(found)
}

/// A train of beats or breaths, in seconds.
struct Bumps {
    period: f64,
    width: f64,
}

fn write_bumps(samples: &mut [f64], fs: f64, Bumps { period, width }: Bumps, rng: &mut Rng) {
    let start = period * rng.f64();
    for (index, sample) in samples.iter_mut().enumerate() {
        let from_top = (start + index as f64 / fs) % period - period / 2.0;
        *sample = (-(from_top / width).powi(2)).exp();
    }
}

/// A drifting level in µS with spontaneous responses. Half of the time, its start evokes one too.
fn write_eda(samples: &mut [f64], fs: f64, rng: &mut Rng) {
    let (level, drift) = (5.0 * (0.05 * normal(rng)).exp(), 0.005 * normal(rng));
    for (index, sample) in samples.iter_mut().enumerate() {
        *sample = level + drift * index as f64 / fs;
    }
    if rng.bool() {
        add_response(samples, fs, 1.0 + 1.5 * rng.f64(), 0.3 * (0.4 * normal(rng)).exp());
    }
    let pause = |rng: &mut Rng| -SPONTANEOUS_SECONDS * (1.0 - rng.f64()).ln();
    let mut onset = pause(rng) - RESPONSE_SECONDS;
    while onset * fs < samples.len() as f64 {
        add_response(samples, fs, onset, 0.12 * (0.6 * normal(rng)).exp());
        onset += pause(rng).max(fs.recip());
    }
}

fn add_response(samples: &mut [f64], fs: f64, onset: f64, amplitude: f64) {
    let [first, end] = [onset, onset + RESPONSE_SECONDS].map(|time| (time * fs).ceil() as usize);
    for (index, sample) in samples.iter_mut().enumerate().take(end).skip(first) {
        let elapsed = index as f64 / fs - onset;
        *sample += amplitude / PEAK * ((-elapsed / DECAY).exp() - (-elapsed / RISE).exp());
    }
}

/// A standard normal number, by Box and Muller's method.
fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

#[cfg(test)]
mod tests {
    use painfeat_core::{Processor, Recipe, Sensor};

    use super::*;

    /// A flagged window is not measured, so it would seem too cheap.
    #[test]
    fn every_kind_passes_the_quality_checks() {
        for set in ["hcf", "hrv", "ppg", "resp", "temperature", "emg"] {
            let recipe = format!(r#"{{"window": 30, "signals": [{{"sets": {{"{set}": {{}}}}}}]}}"#);
            let recipe = Recipe::from_json(&recipe).unwrap();
            let kind = painfeat_core::families::set_named(set).unwrap().family.input.kind;
            let signal = looped(kind, false, 256.0, 30.0).unwrap().samples;
            let processor = Processor::new(&recipe, 0, &Sensor::at(256.0)).unwrap();
            let rows = processor.run(&signal, &Options::default()).unwrap();
            assert_eq!(rows.len(), 4);
            assert!(
                rows.quality.iter().all(|quality| quality.is_empty()),
                "{set}: {:?}",
                rows.quality
            );
        }
    }

    #[test]
    fn gravity_lies_along_the_third_axis_of_each_window() {
        let Windows { samples, shape } = looped(None, true, 32.0, 30.0).unwrap();
        assert_eq!(shape, [4, 3, 960]);
        let means = samples.chunks(960).map(|axis| (axis.iter().sum::<f64>() / 960.0).round());
        assert_eq!(means.collect::<Vec<_>>(), [0.0, 0.0, 1.0].repeat(4));
    }
}
