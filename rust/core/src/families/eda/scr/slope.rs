//! Our detector on a whole record: the rises of the smoothed signal, and their recoveries.

use super::Response;
use super::criteria::Criteria;
use super::rises::{Rise, RiseFinder};
use super::smooth::Smoother;
use super::trace::Trace;
use crate::Result;
use crate::engine::scratch::{Scratch, try_extend};
use crate::engine::search::first_at_most;
use crate::engine::watch::Watch;
use crate::engine::window::Window;
use crate::families::eda::artefacts::Span;

/// The share of its amplitude that a response has lost at its offset.
const RECOVERED: f64 = 0.9;

pub(in crate::families::eda) struct SlopeFinder {
    smoother: Smoother,
    pub(super) criteria: Criteria,
}

impl SlopeFinder {
    pub(super) fn new(fs: f64, criteria: Criteria) -> Result<Self> {
        Ok(Self { smoother: Smoother::new(fs)?, criteria })
    }

    /// Fills the empty `found` with the window's responses. `raw` has its samples as the converter
    /// gave them, and the `artefacts` have been bridged.
    pub(in crate::families::eda) fn find(
        &self,
        window: &Window,
        raw: &[f64],
        artefacts: &[Span],
        scratch: &mut Scratch,
        found: &mut Vec<Response>,
        watch: &Watch,
    ) -> Result<()> {
        let smooth = self.smoother.apply(window, scratch, watch)?;
        let stride = self.criteria.stride;
        let trace = Trace { smooth, raw, stride, first: 0, scale: window.scale };
        let last = smooth.len() - 1;
        let last_point = last / stride;

        let mut finder = RiseFinder::new(self.criteria, window.scale);
        let mut next = 0;
        let ends = artefacts.iter().map(|span| (span.end / stride).min(last_point));
        for end in ends.chain([last_point]) {
            if next > 0 {
                finder.resume_at(next);
            }
            let mut point = finder.next_due(&trace, next..end);
            while point < end {
                if let Some(rise) = finder.advance(&trace, point) {
                    try_extend(found, [without_recovery(rise, last)])?;
                }
                point = finder.next_due(&trace, point + 1..end);
            }
            watch.tick(end - next)?;
            next = end;
        }
        let unfinished = finder.end(&trace, last_point, smooth[last], last as u64);
        try_extend(found, unfinished.map(|rise| without_recovery(rise, last)))?;

        let mut next_onset = None;
        for response in found.iter_mut().rev() {
            add_recovery(response, smooth, next_onset);
            response.amplitude /= window.scale;
            response.visible /= window.scale;
            next_onset = Some(response.onset);
        }
        Ok(())
    }
}

fn without_recovery(rise: Rise, last: usize) -> Response {
    Response {
        onset: rise.onset as usize,
        takeoff: rise.takeoff as usize,
        peak: rise.peak as usize,
        half_recovery: last,
        offset: last,
        amplitude: rise.amplitude,
        visible: rise.visible,
        cut_start: rise.onset == 0,
        cut_end: true,
        is_overtaken: rise.is_overtaken,
    }
}

/// A recovery lasts until the next onset at most.
fn add_recovery(response: &mut Response, smooth: &[f64], next_onset: Option<usize>) {
    let end = next_onset.unwrap_or(smooth.len() - 1);
    response.peak = response.peak.min(end);
    response.takeoff = response.takeoff.min(end);
    let &mut Response { peak, amplitude, .. } = response;
    let has_lost =
        |share: f64| first_at_most(&smooth[..=end], peak + 1, smooth[peak] - share * amplitude);
    let recovered = has_lost(RECOVERED);
    response.half_recovery = has_lost(0.5).unwrap_or(end);
    response.offset = recovered.unwrap_or(end);
    response.cut_end = recovered.is_none() && next_onset.is_none();
}
