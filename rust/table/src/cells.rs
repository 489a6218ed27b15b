//! What one cell holds.

use crate::MISSING;

/// The number in a cell, which may have a decimal comma.
pub fn number_of(cell: &str) -> Option<f64> {
    fast_float2::parse(cell.replace(',', ".").replace('−', "-")).ok()
}

/// Whether a cell stands for a missing value.
pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is neither a number nor missing.
pub fn is_text(cell: &str) -> bool {
    !is_missing(cell) && number_of(cell).is_none()
}
