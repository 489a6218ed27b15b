//! Approximate and sample entropy, with templates of two and three samples.

use crate::Result;
use crate::engine::scratch::{Scratch, split};
use crate::engine::simd::vectorized;
use crate::engine::watch::Watch;

/// Working memory.
#[derive(Default)]
pub(super) struct Memory {
    order: Scratch<usize>,
    columns: Scratch,
}

/// Both entropies, where samples match if they differ by at most `radius`.
///
/// The templates are sorted by their first sample, so each is compared with its neighbours only.
pub(super) fn entropies(
    x: &[f64],
    radius: f64,
    memory: &mut Memory,
    watch: &Watch,
) -> Result<[f64; 2]> {
    let count = x.len() - 1;
    let order = memory.order.take(count, watch)?;
    order.iter_mut().enumerate().for_each(|(index, start)| *start = index);
    order.sort_unstable_by(|&a, &b| x[a].total_cmp(&x[b]));
    let [first, second, third, pairs, triples] = split(memory.columns.take(5 * count, watch)?);
    for (i, &start) in order.iter().enumerate() {
        // The last template has no third sample, and NaN matches nothing.
        (first[i], second[i], third[i]) =
            (x[start], x[start + 1], *x.get(start + 2).unwrap_or(&f64::NAN));
    }
    pairs.fill(0.0);
    triples.fill(0.0);

    let mut end = 0;
    for i in 0..count {
        while end < count && first[end] - first[i] <= radius {
            end += 1;
        }
        let others = i + 1..end;
        let (template_second, template_third) = (second[i], third[i]);
        let samples = second[others.clone()].iter().zip(&third[others.clone()]);
        let tallies = pairs[others.clone()].iter_mut().zip(&mut triples[others]);
        let (mut twos, mut threes) = (0u64, 0u64);
        vectorized!(_ => for ((second, third), (pairs, triples)) in samples.zip(tallies) {
            let two = (second - template_second).abs() <= radius;
            let three = two & ((third - template_third).abs() <= radius);
            (*pairs, *triples) = (*pairs + f64::from(two), *triples + f64::from(three));
            (twos, threes) = (twos + u64::from(two), threes + u64::from(three));
        });
        (pairs[i], triples[i]) = (pairs[i] + twos as f64, triples[i] + threes as f64);
        watch.tick(end - i)?;
    }

    let last = order.iter().position(|&start| start == count - 1).expect("each start is there");
    // Each template also matches itself, and the last one's logarithm of 1 adds nothing.
    let phi = |matches: &[f64], templates: f64| {
        matches.iter().map(|others| others.ln_1p()).sum::<f64>() / templates - templates.ln()
    };
    let approximate = phi(pairs, count as f64) - phi(triples, count as f64 - 1.0);
    let shorter = pairs.iter().sum::<f64>() - 2.0 * pairs[last];
    Ok([approximate, (shorter / triples.iter().sum::<f64>()).ln()])
}
