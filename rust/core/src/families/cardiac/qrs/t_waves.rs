//! Recognises a fast heart's tall T waves, which are as sharp as its complexes.

use super::evidence::Claim;
use crate::Result;
use crate::engine::scratch::try_extend;

/// A T wave that passes for a beat follows its complex within these seconds.
const T_SECONDS: f64 = 0.3;
/// It is wider or blunter than the complexes on both sides by this factor.
const UNLIKE: f64 = 1.15;
/// If only blunter, it must be early too: at halfway it could be a beat that alternates in size.
const EARLY: f64 = 0.95;
/// It does so in at least so many beats in a row.
const LEAST_RUN: usize = 3;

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
    let suspect = &beats[i];
    let before = beats[..i].last();
    let after = beats.get(i + 1);
    let delay = suspect.time - before.map_or(0.0, |beat| beat.time);
    let sides = || before.into_iter().chain(after);
    let is_wide = sides().all(|beat| {
        suspect.width > UNLIKE * beat.width && suspect.sharpness < UNLIKE * beat.sharpness
    });
    let is_blunt = sides().all(|beat| UNLIKE * suspect.sharpness < beat.sharpness);
    let is_early = after.is_none_or(|beat| delay < EARLY * (beat.time - suspect.time));
    delay < T_SECONDS && (is_wide || is_blunt && is_early)
}
