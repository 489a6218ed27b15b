//! What is printed: a table for a person, or JSON for a program.

use indexmap::IndexMap;
use painfeat_core::engine::wording::grouped;
use painfeat_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::{Latency, Setup, Speed};

const TITLES: [&str; 5] = ["median us", "99th us", "windows/s", "x real time", "peak MB"];

/// What came of timing one set.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Outcome {
    /// It cannot take these windows.
    Skipped {
        /// Why not.
        skipped: String,
    },
    /// It was timed.
    Timed {
        /// The number of its columns.
        columns: usize,
        /// Its speed.
        #[serde(flatten)]
        speed: Speed,
        /// That of the whole process, if the system tells.
        peak_memory_mb: Option<f64>,
    },
}

/// The figures of all sets.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    machine: Machine,
    #[serde(flatten)]
    setup: Setup,
    families: IndexMap<String, Outcome>,
}

impl Setup {
    /// Gathers `outcomes`: a JSON object with each set's [`Outcome`]. They come as text because each
    /// set needs a process of its own, so that its memory does not count for the next.
    pub fn report(&self, outcomes: &str) -> Result<Report> {
        Ok(Report {
            machine: Machine::this()?,
            setup: *self,
            families: serde_json::from_str(outcomes)?,
        })
    }
}

impl Report {
    /// It for a program.
    pub fn json(&self) -> String {
        as_json(self)
    }

    /// It as a table. `process` says whose memory was measured.
    pub fn text(&self, process: &str) -> String {
        let Setup { threads, fs, window_s, samples } = self.setup;
        let samples = grouped(samples);
        let mut lines = vec![
            format!("{}, {threads} thread(s)", self.machine.title()),
            format!("Synthetic windows of {window_s} s at {fs} Hz ({samples} samples)"),
            format!(
                "Latency is for one window on one thread. Memory is a whole {process} with a batch.\n"
            ),
            line("", TITLES.map(String::from)),
        ];
        for (name, outcome) in &self.families {
            lines.push(match outcome {
                Outcome::Skipped { skipped } => format!("{name:14}skipped: {skipped}"),
                Outcome::Timed { speed, peak_memory_mb, .. } => {
                    let cells = [
                        cell(speed.latency.latency_median_us),
                        cell(speed.latency.latency_p99_us),
                        cell(speed.windows_per_s),
                        cell(speed.real_time_factor),
                        peak_memory_mb.map_or("-".into(), cell),
                    ];
                    line(name, cells)
                }
            });
        }
        lines.join("\n")
    }
}

/// A stored model, and how long its stream took from a window's samples to each prediction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelRun {
    /// What it predicts, and from what.
    model: String,
    window_s: f64,
    /// Each signal's rate, by its name.
    fs: IndexMap<String, f64>,
    delay_s: f64,
    peak_memory_mb: Option<f64>,
    /// The seconds from one prediction to the next, when it is in use.
    #[serde(skip_serializing)]
    hop_s: f64,
    #[serde(skip_serializing)]
    latencies_s: Vec<f64>,
}

/// The figures of a stored model.
#[derive(Clone, Debug, Serialize)]
pub struct ModelReport {
    #[serde(flatten)]
    machine: Machine,
    #[serde(flatten)]
    run: ModelRun,
    #[serde(flatten)]
    latency: Latency,
    real_time_factor: f64,
}

impl ModelRun {
    /// The figures of a `run` in JSON.
    pub fn report(run: &str) -> Result<ModelReport> {
        let run: Self = serde_json::from_str(run)?;
        if run.latencies_s.is_empty() {
            return Err(Error::Unfit("no prediction was timed".into()));
        }
        let latency = Latency::of(run.latencies_s.clone());
        let real_time_factor = run.hop_s / latency.median_seconds();
        Ok(ModelReport { machine: Machine::this()?, run, latency, real_time_factor })
    }
}

impl ModelReport {
    /// It for a program.
    pub fn json(&self) -> String {
        as_json(self)
    }

    /// It for a person.
    pub fn text(&self) -> String {
        let ModelRun { model, delay_s, .. } = &self.run;
        let median = with_decimals(self.latency.latency_median_us, 1);
        let slowest = with_decimals(self.latency.latency_p99_us, 1);
        let factor = with_decimals(self.real_time_factor, 0);
        format!(
            "{}, one thread\n{model}\n\
            From a synthetic window's samples to its prediction: median {median} us, \
            99th percentile {slowest} us, {factor} x real time\n\
            A prediction first waits for {delay_s} s of later samples.",
            self.machine.title()
        )
    }
}

pub(crate) fn as_json(figures: &impl Serialize) -> String {
    serde_json::to_string_pretty(figures).expect("every key is text")
}

fn line(name: &str, cells: [String; TITLES.len()]) -> String {
    format!("{name:14}{}", cells.map(|cell| format!("{cell:>13}")).concat())
}

fn cell(number: f64) -> String {
    with_decimals(number, if number < 1000.0 { 1 } else { 0 })
}

fn with_decimals(number: f64, decimals: usize) -> String {
    grouped(format!("{number:.decimals$}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_a_line_for_each_set() {
        let outcomes = r#"{
            "hrv": {"skipped": "fs is too low"},
            "hcf": {"columns": 38, "calls": 9, "latency_median_us": 12.34, "latency_p99_us": 999.97,
                "windows_per_s": 1234567.8, "real_time_factor": 100000, "peak_memory_mb": null}
        }"#;
        let report = Setup::new(None, None, Some(2)).unwrap().report(outcomes).unwrap();
        let text = report.text("process");
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[1], "Synthetic windows of 5.5 s at 512 Hz (2,816 samples)");
        assert_eq!(lines[5], "hrv           skipped: fs is too low");
        let cells: Vec<_> = lines[6].split_whitespace().collect();
        assert_eq!(cells, ["hcf", "12.3", "1,000.0", "1,234,568", "100,000", "-"]);
        assert_eq!(lines[6].len(), lines[4].len());
    }
}
