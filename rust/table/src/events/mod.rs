//! Events from what marks them: digital codes, a trigger's voltage, a light sensor, or words.

mod codes;
mod excursions;
mod marks;

pub use codes::changes_rarely;
pub use marks::{as_channel, events_of_marks};

/// Moments with labels, in the order of their times.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Events {
    /// The seconds since the first sample.
    pub onsets: Vec<f64>,
    /// One for each onset.
    pub labels: Vec<String>,
}

/// Gives an event wherever a channel leaves its resting level, in either direction.
///
/// A digital code is its event's label, and an analogue event has the channel's name.
pub fn events_of_channel(name: &str, values: &[f64], fs: f64) -> Events {
    let known = values.iter().filter(|value| value.is_finite()).count();
    if known == 0 {
        return Events::default();
    }
    if known == values.len() {
        return events_at(onsets(name, values, fs), fs);
    }
    // A column of marks is often empty between them, which counts as 0. Other gaps are skipped.
    let known_pairs = values.windows(2).filter(|pair| pair.iter().all(|x| x.is_finite())).count();
    if 2 * known < values.len() && (known_pairs as f64) < 0.9 * known as f64 {
        let filled: Vec<f64> =
            values.iter().map(|&x| if x.is_finite() { x } else { 0.0 }).collect();
        return events_at(onsets(name, &filled, fs), fs);
    }
    let joined: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let mut found = onsets(name, &joined, fs);
    // The onsets count only known values, so the gaps before each are added again.
    let (mut samples, mut passed) = ((0..values.len()).filter(|&at| values[at].is_finite()), 0);
    for (onset, _) in &mut found {
        let sample = samples.nth(*onset - passed).expect("an onset is a known value");
        (passed, *onset) = (*onset + 1, sample);
    }
    events_at(found, fs)
}

/// The sample and the label of each event in a channel without gaps.
fn onsets(name: &str, values: &[f64], fs: f64) -> Vec<(usize, String)> {
    codes::onsets(values, fs).unwrap_or_else(|| {
        excursions::onsets(values, fs).into_iter().map(|at| (at, name.to_owned())).collect()
    })
}

fn events_at(samples: impl IntoIterator<Item = (usize, String)>, fs: f64) -> Events {
    let (onsets, labels) = samples.into_iter().map(|(at, label)| (at as f64 / fs, label)).unzip();
    Events { onsets, labels }
}
