//! What a report says of the computer.

use std::{env, fs};

use painfeat_core::Result;
use painfeat_core::engine::simd;
use serde::Serialize;

/// What the figures were measured with.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Machine {
    painfeat: &'static str,
    cpu: String,
    simd: &'static str,
}

impl Machine {
    pub(crate) fn this() -> Result<Self> {
        let name = stated_in("/proc/cpuinfo", &["model name", "Model"])
            .or_else(|| env::var("PROCESSOR_IDENTIFIER").ok())
            .filter(|name| !name.is_empty());
        let cpu = format!("{} ({})", name.as_deref().unwrap_or("unknown"), env::consts::ARCH);
        Ok(Self { painfeat: env!("CARGO_PKG_VERSION"), cpu, simd: simd::level_name()? })
    }

    pub(crate) fn title(&self) -> String {
        let Self { painfeat, cpu, simd } = self;
        format!("painfeat {painfeat} on {cpu}, SIMD {simd}")
    }
}

/// The most memory that this process has held, if Linux tells. Its parent's does not count.
pub fn peak_megabytes() -> Option<f64> {
    let peak = stated_in("/proc/self/status", &["VmHWM"])?;
    let kibibytes: f64 = peak.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// The first value of any of these `keys`, in a file whose lines are like `key: value`.
fn stated_in(path: &str, keys: &[&str]) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let mut lines = text.lines().filter_map(|line| line.split_once(':'));
    lines.find(|(key, _)| keys.contains(&key.trim())).map(|(_, value)| value.trim().into())
}
