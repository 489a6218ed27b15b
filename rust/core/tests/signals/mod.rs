//! Synthetic signals of every kind, which are calm at first and then have all that can go wrong.

use std::f64::consts::TAU;

use fastrand::Rng;
use painfeat_core::engine::feature::Kind;

/// What a signal has for a while.
#[derive(Clone, Copy, PartialEq)]
enum Episode {
    Calm,
    /// A fast heart, quick breaths, many responses, or steps.
    Aroused,
    Spikes,
    Hum,
    /// Ectopic beats, and a pause.
    Irregular,
    Noise,
    Gaps,
    Clipped,
    Flat,
    /// The electrodes lose most of their contact for a few seconds.
    Drop,
    Inverted,
}

const EPISODES: [Episode; 14] = {
    use Episode::*;
    [
        Spikes, Aroused, Irregular, Calm, Hum, Noise, Gaps, Calm, Drop, Clipped, Flat, Inverted,
        Inverted, Aroused,
    ]
};

/// How a signal's time is divided.
#[derive(Clone, Copy)]
pub struct Course {
    /// The seconds before the first episode.
    pub calm: f64,
    /// Those of each episode. After the last they start again.
    pub episode: f64,
}

impl Course {
    /// When each episode has come once.
    pub fn seconds(self) -> f64 {
        self.calm + self.episode * EPISODES.len() as f64
    }

    fn at(self, time: f64) -> Episode {
        if time < self.calm {
            return Episode::Calm;
        }
        EPISODES[((time - self.calm) / self.episode) as usize % EPISODES.len()]
    }

    /// The times of the heart's beats, which an ECG, a PPG and the steps share.
    fn beats(self) -> Vec<f64> {
        let mut beats = vec![-1.0];
        while let Some(&last) = beats.last().filter(|&&last| last < self.seconds() + 1.0) {
            let interval = match (self.at(last), beats.len() % 23) {
                (Episode::Aroused, _) => 0.36,
                (Episode::Irregular, 5) => 0.5,
                (Episode::Irregular, 6) => 1.3,
                (Episode::Irregular, 15) => 3.4,
                _ => 0.9 + 0.03 * (0.7 * last).sin(),
            };
            beats.push(last + interval);
        }
        beats
    }

    /// A signal of this kind at `fs` Hz.
    pub fn signal(self, kind: Kind, fs: f64) -> Vec<f64> {
        let (beats, mut rng) = (self.beats(), Rng::with_seed(kind as u64));
        let level = match kind {
            Kind::Eda => 5.0,
            Kind::Temp => 33.0,
            Kind::Acc => 1.0,
            _ => 0.0,
        };
        let sample = |number: usize| {
            let time = number as f64 / fs;
            let episode = self.at(time);
            let since_beat = time - beats[beats.partition_point(|&beat| beat <= time) - 1];
            let noise = rng.f64() - 0.5;
            let wave = wave(kind, episode, time, since_beat, noise) + 0.004 * noise;
            let is_due = |period: f64, seconds: f64| time % period < seconds.max(fs.recip());
            match episode {
                Episode::Spikes if is_due(11.0, 0.0) => level + 4.0,
                Episode::Hum => level + wave + mains(time),
                Episode::Noise => level + wave + 2.0 * noise,
                Episode::Gaps if is_due(17.0, 0.5) => f64::NAN,
                Episode::Clipped => level + wave.min(0.2),
                Episode::Flat => level,
                Episode::Drop if is_due(29.0, 2.0) => 0.3 * (level + wave),
                Episode::Inverted => level - wave,
                _ => level + wave,
            }
        };
        (0..(self.seconds() * fs) as usize).map(sample).collect()
    }
}

fn wave(kind: Kind, episode: Episode, time: f64, since_beat: f64, noise: f64) -> f64 {
    let is_aroused = episode == Episode::Aroused;
    let bump = |at: f64, width: f64| (-((since_beat - at) / width).powi(2)).exp();
    match kind {
        Kind::Eda => {
            let response = |after: f64| (-after / 2.0).exp() - (-after / 0.7).exp();
            let period = if is_aroused { 3.0 } else { 19.0 };
            (0..5).map(|earlier| response(time % period + period * f64::from(earlier))).sum()
        }
        Kind::Ecg => bump(0.05, 0.015) + 0.2 * bump(0.25, 0.04),
        Kind::Ppg if is_aroused => bump(0.2, 0.07),
        Kind::Ppg => bump(0.27, 0.07) + 0.6 * bump(0.4, 0.14),
        Kind::Resp => (TAU * time * if is_aroused { 0.9 } else { 0.25 }).sin(),
        Kind::Temp => 0.3 * (time / 50.0).sin(),
        // The steps keep time with the heart.
        Kind::Acc if is_aroused => bump(0.18, 0.08),
        Kind::Acc => 0.01 * noise,
        Kind::Emg => 0.2 * noise,
    }
}

fn mains(time: f64) -> f64 {
    0.3 * (TAU * 50.0 * time).sin() + 0.05 * (TAU * 100.0 * time).sin()
}
