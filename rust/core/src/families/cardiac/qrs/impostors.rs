//! Two kinds of wave are as sharp as a complex: a pacemaker's spike, and a fast heart's tall T wave.

use super::evidence::Claim;
use super::sharpness::Candidate;
use crate::Result;
use crate::engine::reduce::extent;
use crate::engine::scratch::try_extend;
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

/// A T wave that passes for a beat follows its complex within these seconds.
const T_SECONDS: f64 = 0.3;
/// It is wider or blunter than the complexes on both sides by this factor.
const UNLIKE: f64 = 1.15;
/// If only blunter, it must be early too: at halfway it could be a beat that alternates in size.
const EARLY: f64 = 0.95;
/// It does so in at least so many beats in a row.
const LEAST_RUN: usize = 3;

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
    let spikes = candidates[..last].iter().filter(|own| is_spike(window, own.time, fs)).count();
    if shown as f64 >= LEAST_SHOWN * spikes as f64 {
        candidates.retain(|own| !is_spike(window, own.time, fs));
    }
    Ok(())
}

fn is_pacing(own: &Candidate, next: &Candidate, window: &Window, fs: f64) -> bool {
    fs >= SPIKE_RATE
        && next.time - own.time < PACED_SECONDS
        && next.steepness > PACED_SHARE * own.steepness
        && next.width() > own.width()
        && is_spike(window, own.time, fs)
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

/// Notes which of the `beats` are T waves. These double the rate, and so are as regular as beats.
pub(super) fn find_t_waves(beats: &[Claim], are_t_waves: &mut Vec<bool>) -> Result<()> {
    are_t_waves.clear();
    try_extend(are_t_waves, (0..beats.len()).map(|i| looks_like_t_wave(beats, i)))?;
    for i in 0..beats.len() {
        let is_run_before = i >= 2 && are_t_waves[i - 2];
        let mut run = (0..LEAST_RUN).map(|k| are_t_waves.get(i + 2 * k) == Some(&true));
        are_t_waves[i] = are_t_waves[i] && (is_run_before || run.all(|looks| looks));
    }
    Ok(())
}

fn looks_like_t_wave(beats: &[Claim], i: usize) -> bool {
    let (own, before, after) = (&beats[i], beats[..i].last(), beats.get(i + 1));
    let delay = own.time - before.map_or(0.0, |beat| beat.time);
    let sides = || before.into_iter().chain(after);
    let is_wide = sides()
        .all(|beat| own.width > UNLIKE * beat.width && own.sharpness < UNLIKE * beat.sharpness);
    let is_blunt = sides().all(|beat| UNLIKE * own.sharpness < beat.sharpness);
    let is_early = after.is_none_or(|beat| delay < EARLY * (beat.time - own.time));
    delay < T_SECONDS && (is_wide || is_blunt && is_early)
}
