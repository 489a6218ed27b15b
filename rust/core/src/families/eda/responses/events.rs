//! The response to each stimulus.

use std::iter::repeat_n;

use super::AnnotatedRecord;
use crate::engine::batch::{self, WindowSource};
use crate::engine::method::Stimulus;
use crate::engine::options::Options;
use crate::engine::scratch::try_extend;
use crate::engine::watch::Watch;
use crate::engine::window::{Window, finite_or_nan};
use crate::families::eda::artefacts::{RecordRepairer, Rules, Span, touches};
use crate::families::eda::scr::{self, Finder};
use crate::families::eda::{Detector, EDA, SAMPLES};
use crate::{Error, Result};

/// The earliest and the latest time from a stimulus to its response's onset, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Latency(f64, f64);

impl Latency {
    /// Checks the two times.
    pub fn new(earliest: f64, latest: f64) -> Result<Self> {
        if !(earliest >= 0.0 && earliest < latest && latest.is_finite()) {
            let expected = "two times in seconds, with 0 <= earliest < latest";
            return Err(Error::parameter("latency", expected, (earliest, latest)));
        }
        Ok(Self(earliest, latest))
    }
}

/// The amplitude in µS; then the latency, the rise time and the half recovery time, in seconds.
///
/// Without a response the amplitude is 0 and the times are NaN. All are NaN if an artefact or an
/// end of the record could hide one or cuts its rise, or if all that came belong to a later stimulus.
pub type EventScore = [f64; 4];

pub(super) const HIDDEN: EventScore = [f64::NAN; 4];
/// To say that no response came, the signal must be clean for this long on both sides as well.
const MARGIN_SECONDS: f64 = 1.0;

/// One stimulus in one window.
#[derive(Clone, Copy, Debug)]
pub struct ScoredStimulus {
    /// The window's index.
    pub window: usize,
    /// When it came, in seconds.
    pub stimulus: f64,
    /// The response to it. A window whose missing data propagates gives NaN.
    pub score: EventScore,
}

/// Scores each of the `stimuli` in each window. They are in seconds, on a clock by which the windows
/// begin at `start`. It also gives why the input is unlikely to be in µS, if it is.
pub fn event_responses(
    windows: &dyn WindowSource,
    fs: f64,
    detector: Detector,
    stimuli: &[f64],
    start: f64,
    latency: Latency,
    options: &Options,
) -> Result<(Vec<ScoredStimulus>, Option<&'static str>)> {
    let rules = Rules::new(fs)?;
    let finder = Finder::new(detector, fs)?;
    let times: Vec<_> = stimuli.iter().map(|time| time - start).collect();
    let from_start = Stimulus::each_of(&times);
    let fill = |window: &Window,
                out: &mut [f64],
                (repairer, memory): &mut (RecordRepairer, scr::Memory),
                watch: &Watch| {
        let repaired = repairer.repair(Some(&rules), window, watch)?;
        finder.find(&repaired, memory, watch)?;
        let record = AnnotatedRecord::of(fs, &repaired, memory);
        for (row, &stimulus) in out.as_chunks_mut().0.iter_mut().zip(&from_start) {
            *row = score(&record, stimulus, latency);
        }
        watch.tick(stimuli.len())
    };
    let mut scores = Vec::new();
    try_extend(&mut scores, repeat_n(HIDDEN, windows.count().saturating_mul(stimuli.len())))?;
    let (width, out) = (|_| HIDDEN.len() * stimuli.len(), scores.as_flattened_mut());
    let means = batch::map_series(windows, &SAMPLES, width, options, out, fill)?;
    let labelled = scores.iter().enumerate().map(|(index, &score)| ScoredStimulus {
        window: index / stimuli.len(),
        stimulus: stimuli[index % stimuli.len()],
        score,
    });
    let mut rows = Vec::new();
    try_extend(&mut rows, labelled)?;
    Ok((rows, means.and_then(EDA.wrong_unit)))
}

/// Scores the largest response that starts within the latency window, and before the next one's.
pub(super) fn score(
    record: &AnnotatedRecord,
    Stimulus { time: stimulus, next }: Stimulus,
    Latency(earliest, latest): Latency,
) -> EventScore {
    let &AnnotatedRecord { fs, spans, responses, .. } = record;
    // The margin keeps a time that lies on a sample from missing it by rounding.
    let [first, next_first] = [stimulus, next].map(|time| ((time + earliest) * fs - 1e-6).ceil());
    let last = ((stimulus + latest) * fs + 1e-6).floor();
    let n = record.samples.len();
    if !(first >= 0.0 && last < n as f64) {
        return HIDDEN;
    }
    let mut within = first as usize..last as usize + 1;
    let candidates = record.following(&within, next_first as usize);
    if !record.following(&within, usize::MAX).is_empty() {
        // The later stimulus's response could hold this one's too, so 0 would be a guess.
        if candidates.is_empty() {
            return HIDDEN;
        }
        within.end = within.end.min(next_first as usize);
    }
    let margin = (MARGIN_SECONDS * fs) as usize;
    if record.has_rejected_rise(&within) || record.corrections.reject_any(within.clone()) {
        return HIDDEN;
    }
    let by_size =
        |&a: &usize, &b: &usize| responses[a].amplitude.total_cmp(&responses[b].amplitude);
    let Some(index) = candidates.max_by(by_size) else {
        let around = within.start.saturating_sub(margin)..within.end.saturating_add(margin);
        return if touches(spans, around) { HIDDEN } else { [0.0, f64::NAN, f64::NAN, f64::NAN] };
    };

    let scr = &responses[index];
    if scr.cut_start || scr.peak == n - 1 || record.cuts_rise(scr) {
        return HIDDEN;
    }
    let could_hide_more = |span: &Span| {
        let sides = record.samples.get(span.end).zip(span.start.checked_sub(1));
        span.len() > 2 * margin
            || sides.is_none_or(|(after, before)| after - record.samples[before] > scr.amplitude)
    };
    let later = &spans[spans.partition_point(|span| span.end <= within.start)..];
    if later.iter().take_while(|span| span.start < within.end).any(could_hide_more) {
        return HIDDEN;
    }
    let next_onset = responses.get(index + 1).map_or(n - 1, |next| next.onset);
    // A rise that is no response still ends the recovery.
    let recovery = scr.peak..scr.half_recovery + 1;
    let recovers = scr.half_recovery < next_onset
        && !record.removed_onsets.iter().any(|onset| recovery.contains(onset))
        && !touches(spans, recovery.clone())
        && !record.corrections.reject_any(recovery);
    [
        finite_or_nan(scr.amplitude),
        scr.onset.max(within.start) as f64 / fs - stimulus,
        if scr.is_overtaken { f64::NAN } else { (scr.peak - scr.onset) as f64 / fs },
        if recovers { (scr.half_recovery - scr.peak) as f64 / fs } else { f64::NAN },
    ]
}
