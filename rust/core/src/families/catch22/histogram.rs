//! The mode of the z-scores.

use super::bins::Bins;
use super::labels::Labelling;
use super::memory::Work;
use super::series::Series;
use crate::Result;

/// The mean centre of the fullest bins.
pub(super) fn mode<const BINS: usize>(series: &Series, work: &mut Work) -> Result<f64> {
    let bins = Bins::new(series.z.min, series.z.max, BINS, series.edition);
    let counts: [u32; BINS] =
        work.labels.few_counts(series.z.samples, Labelling::Bin(bins), series.watch)?;
    let most = counts.iter().max();
    let fullest = (0..counts.len()).filter(|&bin| Some(&counts[bin]) == most);
    Ok(fullest.clone().map(|bin| bins.centre(bin)).sum::<f64>() / fullest.count() as f64)
}
