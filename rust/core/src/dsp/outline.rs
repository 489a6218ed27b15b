//! The few numbers that show a window to be free of gaps, clipping and jumps.

use crate::engine::reduce::{Extent, extent};
use crate::engine::simd::vectorized;

/// What one look at a window shows.
#[derive(Debug, PartialEq)]
pub struct Outline {
    /// The lowest sample.
    pub min: f64,
    /// The highest sample.
    pub max: f64,
    /// How many equal the lowest.
    pub at_min: usize,
    /// How many equal the highest.
    pub at_max: usize,
    /// Whether two neighbours differ by more than the largest step.
    pub has_jump: bool,
}

/// The outline of some samples, unless there are none or their sum is not finite.
pub fn outline(samples: &[f64], largest_step: f64) -> Option<Outline> {
    let (later, Extent { min, max, sum }) = (samples.get(1..)?, extent(samples));
    sum.is_finite().then(|| {
        vectorized!(_ => {
            let count = |level: f64| samples.iter().map(|&x| usize::from(x == level)).sum();
            let steps = samples.iter().zip(later).map(|(before, after)| (after - before).abs());
            let has_jump = max - min > largest_step
                && steps.fold(false, |found, step| found | (step > largest_step));
            Outline { min, max, at_min: count(min), at_max: count(max), has_jump }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_answers() {
        let samples = [1.0, 3.0, 3.0, 0.5, 3.0];
        let expected = Outline { min: 0.5, max: 3.0, at_min: 1, at_max: 3, has_jump: false };
        assert_eq!(outline(&samples, 2.5), Some(expected));
        assert!(outline(&samples, 2.4).is_some_and(|own| own.has_jump));
        assert_eq!(outline(&[1.0, f64::NAN], 1.0), None);
        assert_eq!(outline(&[], 1.0), None);
    }
}
