//! Digits in any script, as people type them in names and labels.

pub(crate) fn is_digit(sign: char) -> bool {
    sign.is_ascii_digit()
        || (sign.is_numeric() && regex::regex!(r"\d").is_match(sign.encode_utf8(&mut [0; 4])))
}

/// Unicode has each script's digits in a row, from 0 to 9.
pub(crate) fn value_of_digit(digit: char) -> usize {
    ('\0'..digit).rev().take_while(|&sign| is_digit(sign)).count() % 10
}

/// The whole number that a text of nothing but digits stands for.
pub(crate) fn value_of_digits(digits: &str) -> f64 {
    digits.chars().fold(0.0, |number, digit| 10.0 * number + value_of_digit(digit) as f64)
}
