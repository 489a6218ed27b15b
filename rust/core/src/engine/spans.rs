//! Stretches of samples. In a list they ascend, and none touches the next.

use std::iter::once;
use std::ops::Range;

use crate::Result;
use crate::engine::scratch::try_extend;

/// Some samples in a row.
pub type Span = Range<usize>;

/// The parts of the `spans` that lie `within` some samples.
pub(crate) fn overlaps(spans: &[Span], within: Span) -> impl Iterator<Item = Span> + Clone {
    let later = &spans[spans.partition_point(|span| span.end <= within.start)..];
    let cut = move |span: &Span| span.start.max(within.start)..span.end.min(within.end);
    later.iter().map(cut).take_while(|span| !span.is_empty())
}

/// Replaces `out` with the parts of the `spans` that lie in a `stretch`, counted from its start.
pub(crate) fn cut_out(spans: &[Span], stretch: Span, out: &mut Vec<Span>) -> Result<()> {
    let first = stretch.start;
    let moved = |span: Span| span.start - first..span.end - first;
    out.clear();
    overlaps(spans, stretch).try_for_each(|span| try_extend(out, [moved(span)]))
}

/// Whether any of some samples is marked.
pub(crate) fn touches(spans: &[Span], samples: Span) -> bool {
    overlaps(spans, samples).next().is_some()
}

/// Sorts spans, and makes one of those that overlap or touch.
pub(crate) fn join<T: Ord + Copy>(spans: &mut Vec<Range<T>>) {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
}

/// What some `spans`, which lie `within` some samples, leave of those.
pub(crate) fn gaps(spans: impl Iterator<Item = Span>, within: Span) -> impl Iterator<Item = Span> {
    let mut start = within.start;
    let before_each = spans
        .chain(once(within.end..within.end))
        .map(move |span| std::mem::replace(&mut start, span.end)..span.start);
    before_each.filter(|gap| !gap.is_empty())
}
