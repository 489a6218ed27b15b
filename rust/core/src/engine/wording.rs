//! How numbers are written in messages and reports.

use std::fmt::Display;

/// A number to so many significant digits, as C's `%g` prints it.
pub fn significant(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let without_zeros = |number: &str| match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => number.to_owned(),
    };
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is a whole number");
    if (-4..digits as i32).contains(&exponent) {
        without_zeros(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize))
    } else {
        format!("{}e{exponent:+03}", without_zeros(mantissa))
    }
}

/// A number to six digits, as Python's messages have it.
pub(crate) fn rounded(value: f64) -> String {
    significant(value, 6)
}

/// A number that is not negative, with commas between its thousands.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let digits = text.find('.').unwrap_or(text.len());
    for place in (1..digits).rev().filter(|place| (digits - place).is_multiple_of(3)) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_pythons_do() {
        let numbers = [0.0, 250.0, 1.0 / 3.0, 1_234_567.5, 2e-5, f64::NAN];
        assert_eq!(numbers.map(rounded), ["0", "250", "0.333333", "1.23457e+06", "2e-05", "nan"]);
        assert_eq!([999.0, 1000.5, 1_234_567.0].map(grouped), ["999", "1,000.5", "1,234,567"]);
    }
}
