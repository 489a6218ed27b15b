//! Times a set as a program in Rust calls it.

use painfeat_core::engine::batch::{Slices, WindowSource, extract};
use painfeat_core::engine::magnitude::Magnitudes;
use painfeat_core::engine::parallel::thread_count;
use painfeat_core::{Options, Result};

use crate::signals::axes_of;
use crate::{ChosenSet, Outcome, Setup, peak_megabytes};

impl Setup {
    /// Times a set that has no [reason to be skipped](Self::reason_to_skip). The memory is that of
    /// the whole process.
    pub fn measure(&self, set: &ChosenSet) -> Result<Outcome> {
        let extractor = set.extractor(self.fs)?;
        let columns = extractor.width(self.samples);
        let cost = extractor.cost(self.samples).saturating_mul(self.samples);
        let batch = self.batch(set.kind)?;
        let axes = axes_of(set.kind);
        let series: Vec<_> = batch.samples.chunks(self.samples).collect();
        let run = |series: &[&[f64]], most_threads: usize| {
            let slices = Slices(series);
            let windows: &dyn WindowSource = if axes == 1 { &slices } else { &Magnitudes(&slices) };
            let threads =
                thread_count(most_threads as isize, cost.saturating_mul(windows.count()))?;
            let mut table = vec![0.0; windows.count() * columns];
            extract(windows, &*extractor, &Options { threads, ..Options::default() }, &mut table)?;
            Result::Ok(())
        };
        // The first call also fills the caches.
        run(&series[..axes], 1)?;
        let speed = self.time(
            series.len() / axes,
            |index| run(&series[index * axes..][..axes], 1),
            |count| run(&series[..count * axes], self.threads),
        )?;
        Ok(Outcome::Timed { columns, speed, peak_memory_mb: peak_megabytes() })
    }
}
