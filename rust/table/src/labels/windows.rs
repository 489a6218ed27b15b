//! Cuts windows within a recording's spans.

use itertools::Itertools;
use painfeat_core::processing::grid::{Cuts, Grid, Placement, Timeline, WHOLE};

use crate::message::significant;

/// The windows of some signals on one clock.
pub struct SpanGrid {
    /// When each signal has samples.
    pub signals: Vec<Timeline>,
    /// The windows' length in seconds. Without one, each span is a window.
    pub window: Option<f64>,
}

impl SpanGrid {
    /// The span from the first sample of any signal to the end of the last.
    pub fn whole(&self) -> [f64; 2] {
        let starts = self.signals.iter().map(|signal| signal.start);
        let ends = self.signals.iter().map(Timeline::end);
        [starts.fold(f64::INFINITY, f64::min), ends.fold(f64::NEG_INFINITY, f64::max)]
    }

    /// The rows within a `span`, as [`Grid::cut`] gives them, and each signal's samples in one.
    pub fn cut(
        &self,
        placement: &Placement,
        span: [f64; 2],
        from: usize,
        most: usize,
    ) -> painfeat_core::Result<(Cuts, Vec<usize>)> {
        let [start, end] = span;
        let grid = Grid::new(self.signals.clone(), self.window.unwrap_or(end - start))?;
        let cuts = match self.window {
            Some(_) => grid.cut(placement, span, from, most)?,
            None => grid.cut(&Placement::At(&[start]), WHOLE, from, most)?,
        };
        Ok((cuts, grid.lengths().to_vec()))
    }

    /// Tells of the spans that give fewer rows, or other ones, than their author may expect.
    pub fn notes_on(&self, spans: &[[f64; 2]], are_meant_to_overlap: bool) -> Vec<String> {
        let [first, last] = self.whole();
        let slack = 0.5 / self.signals.iter().map(|signal| signal.fs).fold(0.0, f64::max);
        let mut notes = Vec::new();

        let is_beyond = |[start, end]: &&[f64; 2]| *start < first - slack || *end > last + slack;
        let beyond = spans.iter().filter(is_beyond).count();
        if beyond > 0 {
            let (first, last) = (significant(first, 6), significant(last, 6));
            notes.push(format!(
                "{beyond} span(s) reach outside its {first} to {last} s; nothing is padded"
            ));
        }

        let shortest = self.window.unwrap_or(0.0) - slack;
        let short = spans.iter().filter(|[start, end]| end - start < shortest).count();
        if short > 0 {
            notes.push(format!("{short} span(s) are shorter than a window, and give no row"));
        }

        let ordered =
            spans.iter().sorted_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        let neighbours = ordered.tuple_windows();
        let overlaps = neighbours.filter(|([_, end], [start, _])| *start < end - slack).count();
        if overlaps > 0 && !are_meant_to_overlap {
            notes.push(format!(
                "{overlaps} span(s) overlap the one before, so some samples count twice"
            ));
        }
        notes
    }
}
