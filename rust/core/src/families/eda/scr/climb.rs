//! A stretch in which the smoothed signal keeps rising, and the humps of its slope.

use super::criteria::Criteria;
use super::start::Start;
use super::trace::Slope;

/// A dip between two responses is at least this share of the lower hump.
const DIP_SHARE: f64 = 0.07;

/// A stretch in which the signal keeps rising, from the latest response in it on.
#[derive(Clone, Copy)]
pub(super) struct Climb {
    pub first: usize,
    pub first_level: f64,
    pub steepest: Slope,
    /// The lowest slope since then with its level, and the highest slope since that.
    pub dip: Slope,
    pub dip_level: f64,
    pub hump: Slope,
    /// Whether the dip parts two responses, if the second turns out large enough.
    pub is_dip_clear: bool,
    /// What the response that this one overtook had yet to rise.
    pub overtaken: Option<f64>,
    /// It is sought only when it is needed.
    pub start: Option<Start>,
}

impl Climb {
    pub fn new(steepest: Slope, first: usize, first_level: f64, overtaken: Option<f64>) -> Self {
        let (dip, hump) = (steepest, steepest);
        Self {
            first,
            first_level,
            steepest,
            dip,
            dip_level: 0.0,
            hump,
            is_dip_clear: false,
            overtaken,
            start: None,
        }
    }

    /// How far the dip lies below the lower of its two humps.
    pub fn dip_depth(&self) -> f64 {
        self.steepest.step.min(self.hump.step) - self.dip.step
    }

    /// Whether the signal had been rising for long at its steepest, or has by now.
    #[inline(always)]
    pub fn is_long(&self, criteria: &Criteria, now: usize) -> bool {
        let is_late = self.steepest.point - self.first >= criteria.foot_points;
        is_late || now - self.first > criteria.longest_rise
    }

    /// Whether its slope has the shape of two responses.
    #[inline(always)]
    pub fn has_dip(&self, criteria: &Criteria) -> bool {
        let lower_hump = self.dip.step + self.dip_depth();
        let apart = self.hump.point - self.steepest.point;
        // While the first response still slows down, it hides some of the second's gain.
        let is_near = apart <= 2 * criteria.foot_points;
        let highest = if is_near { self.hump.step.max(self.steepest.step) } else { self.hump.step };
        self.dip_depth() > DIP_SHARE * lower_hump
            && highest - self.dip.step >= criteria.min_step
            && lower_hump >= criteria.min_step
            && apart >= criteria.apart
    }
}
