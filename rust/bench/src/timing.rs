//! Times a set: its latency on one window, and its throughput on a batch.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::{DISTINCT_WINDOWS, Setup};

/// Each of the two is timed for these seconds.
const TIMING_SECONDS: f64 = 1.0;
/// A batch is cut short so that it fits in that time so often, for a median to be taken.
const FEWEST_BATCHES: f64 = 4.0;

/// How long a call takes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Latency {
    /// How many were timed.
    pub calls: usize,
    /// Their median, in µs.
    pub latency_median_us: f64,
    /// Their 99th percentile, in µs.
    pub latency_p99_us: f64,
}

impl Latency {
    /// From the seconds that each call took. There must be at least one.
    pub(crate) fn of(mut seconds: Vec<f64>) -> Self {
        seconds.sort_unstable_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * (seconds.len() - 1) as f64;
            let [below, above] = [place.floor(), place.ceil()].map(|index| seconds[index as usize]);
            1e6 * (below + place.fract() * (above - below))
        };
        Self {
            calls: seconds.len(),
            latency_median_us: quantile(0.5),
            latency_p99_us: quantile(0.99),
        }
    }

    pub(crate) fn median_seconds(&self) -> f64 {
        self.latency_median_us / 1e6
    }
}

/// How fast a set is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speed {
    /// For one window on one thread.
    #[serde(flatten)]
    pub latency: Latency,
    /// For a batch on all the threads.
    pub windows_per_s: f64,
    /// The seconds of signal that those cover, without overlap.
    pub real_time_factor: f64,
}

impl Speed {
    /// It as a JSON object.
    pub fn json(&self) -> String {
        crate::report::as_json(self)
    }
}

impl Setup {
    /// Times a set on a [batch](Self::batch) of so many `windows`. `one` measures the window of an
    /// index on one thread, and `many` a number of windows on all.
    pub fn time<E>(
        &self,
        windows: usize,
        one: impl FnMut(usize) -> Result<(), E>,
        many: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Speed, E> {
        let origin = Instant::now();
        self.time_by(&|| origin.elapsed().as_secs_f64(), windows, one, many)
    }

    fn time_by<E>(
        &self,
        clock: &impl Fn() -> f64,
        windows: usize,
        mut one: impl FnMut(usize) -> Result<(), E>,
        mut many: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Speed, E> {
        let distinct = windows.clamp(1, DISTINCT_WINDOWS);
        let latency = time_calls(clock, |turn| one(turn % distinct))?;
        let for_each_thread = TIMING_SECONDS / FEWEST_BATCHES / latency.median_seconds();
        let count =
            ((self.threads as f64 * for_each_thread) as usize).max(self.threads).min(windows);
        let windows_per_s = count as f64 / time_calls(clock, |_| many(count))?.median_seconds();
        Ok(Speed { latency, windows_per_s, real_time_factor: windows_per_s * self.window_s })
    }
}

/// Repeats a `call`, which is given its number, until the time is up.
fn time_calls<E>(
    clock: &impl Fn() -> f64,
    mut call: impl FnMut(usize) -> Result<(), E>,
) -> Result<Latency, E> {
    let mut seconds = Vec::new();
    let deadline = clock() + TIMING_SECONDS;
    loop {
        let start = clock();
        call(seconds.len())?;
        let end = clock();
        seconds.push(end - start);
        if end >= deadline {
            return Ok(Latency::of(seconds));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-6, "{found} is not {expected}");
    }

    /// Each 10 s window takes 2 ms, so one thread keeps up with 5,000 live signals.
    #[test]
    fn it_reports_a_known_cost() {
        let now = Cell::new(0.0);
        let spend = |windows: usize| {
            now.set(now.get() + 0.002 * windows as f64);
            Ok::<_, ()>(())
        };
        let setup = Setup::new(Some(40.0), Some(10.0), Some(2)).unwrap();
        let speed =
            setup.time_by(&|| now.get(), 2500, |_| spend(1), |count| spend(count.div_ceil(2)));
        let Speed { latency, windows_per_s, real_time_factor } = speed.unwrap();
        assert_close(latency.latency_median_us, 2000.0);
        assert_close(latency.latency_p99_us, 2000.0);
        assert!((windows_per_s / 1000.0 - 1.0).abs() < 0.01);
        assert!((real_time_factor / 10_000.0 - 1.0).abs() < 0.01);
    }

    #[test]
    fn quantiles_are_interpolated() {
        let latency = Latency::of(vec![4.0, 1.0, 2.0, 3.0]);
        assert_close(latency.latency_median_us, 2.5e6);
        assert_close(latency.latency_p99_us, 3.97e6);
    }
}
