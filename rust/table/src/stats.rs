//! Sums and medians. As in NumPy, a median or a mean is NaN if a value is, or if there is none.

/// A sum that carries its rounding errors along, as millions of steps must add up to a rate.
pub(crate) fn sum(values: impl IntoIterator<Item = f64>) -> f64 {
    let (mut total, mut lost) = (0.0_f64, 0.0);
    for value in values {
        let rounded = total + value;
        let added = rounded - total;
        lost += (total - (rounded - added)) + (value - added);
        total = rounded;
    }
    if total.is_finite() { total + lost } else { total }
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut count = 0_usize;
    sum(values.into_iter().inspect(|_| count += 1)) / count as f64
}

/// The share of the answers that are true.
pub(crate) fn share(answers: impl IntoIterator<Item = bool>) -> f64 {
    let mut count = 0_usize;
    answers.into_iter().inspect(|_| count += 1).filter(|&answer| answer).count() as f64
        / count as f64
}

/// The least value that is not NaN.
pub(crate) fn least(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, |least, value| if value < least { value } else { least })
}

/// For each place, the least value from there on.
pub(crate) fn least_from_each(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    for place in (1..values.len()).rev() {
        values[place - 1] = values[place - 1].min(values[place]);
    }
    values
}

/// The greatest value that is not NaN.
pub(crate) fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    -least(values.into_iter().map(|value| -value))
}

/// How far the greatest value lies above the least.
pub(crate) fn range(values: impl Iterator<Item = f64> + Clone) -> f64 {
    greatest(values.clone()) - least(values)
}

/// The first of the items for which `size` is greatest.
pub(crate) fn first_greatest<T>(
    items: impl IntoIterator<Item = T>,
    size: impl Fn(&T) -> f64,
) -> Option<T> {
    items.into_iter().reduce(|best, item| if size(&item) > size(&best) { item } else { best })
}

/// The differences between neighbours.
pub(crate) fn steps(values: &[f64]) -> impl Iterator<Item = f64> + Clone {
    values.windows(2).map(|pair| pair[1] - pair[0])
}

/// The middle value, or the mean of the two in the middle.
pub fn median(values: &[f64]) -> f64 {
    median_of(values.iter().copied())
}

pub(crate) fn median_of(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    let (upper, count) = (upper_median(&mut values), values.len());
    if count % 2 == 1 { upper } else { (greatest(values.drain(..count / 2)) + upper) / 2.0 }
}

/// The lesser of the two values in the middle. The values are reordered.
pub(crate) fn lower_median(values: &mut [f64]) -> f64 {
    nth_least(values, values.len().saturating_sub(1) / 2)
}

/// The greater of the two values in the middle. The lesser half of the values is put first.
pub(crate) fn upper_median(values: &mut [f64]) -> f64 {
    nth_least(values, values.len() / 2)
}

fn nth_least(values: &mut [f64], rank: usize) -> f64 {
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return f64::NAN;
    }
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The lower median of values that each stand for so many.
pub(crate) fn weighted_median(counted: impl IntoIterator<Item = (f64, usize)>) -> f64 {
    let total = |counted: &[(f64, usize)]| counted.iter().map(|(_, count)| count).sum::<usize>();
    let mut counted: Vec<_> = counted.into_iter().collect();
    let mut rank = total(&counted).div_ceil(2);
    let mut candidates = &mut counted[..];
    while !candidates.is_empty() {
        let middle = candidates.len() / 2;
        let (lesser, &mut (value, count), greater) =
            candidates.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
        let below = total(lesser);
        if rank <= below {
            candidates = lesser;
        } else if rank <= below + count {
            return value;
        } else {
            rank -= below + count;
            candidates = greater;
        }
    }
    f64::NAN
}
