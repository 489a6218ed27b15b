//! Recognises a pacemaker's spikes, which are as sharp as a complex.

use super::candidate::Candidate;
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::search::{first_largest, first_smallest};
use crate::engine::watch::Watch;
use crate::engine::window::Window;

/// A spike is over within these seconds of its top, which takes this rate in Hz to see.
const SPIKE_SECONDS: f64 = 0.003;
const SPIKE_RATE: f64 = 200.0;
/// It stands out by this many times the range of all else within these seconds.
const SPIKE_HEIGHT: f64 = 3.0;
const SPIKE_SURROUNDINGS: f64 = 0.05;
/// The complex that it paces follows within these seconds, with at least this share of its steepness.
const PACED_SECONDS: f64 = 0.26;
const PACED_SHARE: f64 = 0.1;
/// A very tall spike hides its complex. Unless this share of the spikes show theirs, all stay, so
/// that the mark does not hop between the two.
const LEAST_SHOWN: f64 = 0.95;

/// Takes out the spikes that pace the atria.
pub(super) fn drop_pacing_spikes(
    candidates: &mut Vec<Candidate>,
    window: &Window,
    fs: f64,
    watch: &Watch,
) -> Result<()> {
    let mut shown = 0;
    for pair in candidates.windows(2) {
        shown += usize::from(is_pacing(&pair[0], &pair[1], window, fs));
        watch.tick(32)?;
    }
    if shown == 0 {
        return Ok(());
    }
    // The last one's complex can lie beyond the end.
    let last = candidates.len() - 1;
    let spikes =
        candidates[..last].iter().filter(|candidate| is_spike(window, candidate.time, fs)).count();
    if shown as f64 >= LEAST_SHOWN * spikes as f64 {
        candidates.retain(|candidate| !is_spike(window, candidate.time, fs));
    }
    Ok(())
}

fn is_pacing(candidate: &Candidate, next: &Candidate, window: &Window, fs: f64) -> bool {
    fs >= SPIKE_RATE
        && next.time - candidate.time < PACED_SECONDS
        && next.steepness > PACED_SHARE * candidate.steepness
        && next.width() > candidate.width()
        && is_spike(window, candidate.time, fs)
}

fn is_spike(window: &Window, time: f64, fs: f64) -> bool {
    let [centre, reach] = [time, SPIKE_SURROUNDINGS].map(|s| (s * fs).round_ties_even() as usize);
    let x = &window.samples[centre.saturating_sub(reach)..window.samples.len().min(centre + reach)];
    let gap = (SPIKE_SECONDS * fs).ceil() as usize;
    [first_largest(x), first_smallest(x)].into_iter().any(|top| {
        if top < gap || top + gap >= x.len() {
            return false;
        }
        let (before, after) = (extent(&x[..=top - gap]), extent(&x[top + gap..]));
        let [low, high, top] = [before.min.min(after.min), before.max.max(after.max), x[top]]
            .map(|v| v * window.scale);
        (top - high).max(low - top) > SPIKE_HEIGHT * (high - low)
    })
}
