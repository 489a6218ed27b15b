//! Sums up a time column, which is as long as a signal and mostly says the same again.

/// A step that differs from the one before by more than this share is irregular.
const REGULAR: f64 = 0.1;
/// Even the most regular clock keeps one time in so many.
const THINNING: usize = 256;

/// The rows between which the `times` run evenly, and the most by which such steps differ.
///
/// The first and the last row are among them, and both ends of each irregular step.
pub fn knots(times: &[f64]) -> (Vec<i64>, f64) {
    let mut rows = Vec::new();
    let mut wobble = 0.0_f64;
    rows.extend(times.first().map(|_| 0));
    for (three, row) in times.windows(3).zip(1..) {
        let step = three[1] - three[0];
        let change = (three[2] - three[1]) - (three[1] - three[0]);
        let is_regular = change.abs() <= REGULAR * step && step.is_finite();
        if is_regular && change.abs() > wobble {
            wobble = change.abs();
        }
        if !is_regular || row % THINNING == 0 {
            rows.push(row as i64);
        }
    }
    rows.extend((times.len() > 1).then(|| times.len() as i64 - 1));
    (rows, wobble)
}
