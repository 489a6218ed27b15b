//! The wording of errors and notes.

use crate::Role;

/// Lists in messages are cut short after so many names.
const MOST_LISTED: usize = 20;

/// Where the reader of a message types the settings that it names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Interface {
    /// As keywords, such as `time_unit`.
    #[default]
    Python,
    /// As options, such as `--time-unit`.
    CommandLine,
}

impl Interface {
    /// Spells a setting as its user would type it.
    pub fn setting(self, keyword: &str) -> String {
        match self {
            Self::Python => keyword.into(),
            Self::CommandLine => format!("--{}", keyword.replace('_', "-")),
        }
    }

    /// The setting that gives a column a role, ready to paste.
    pub fn column_option(self, title: &str, role: Role) -> String {
        let role = role.name();
        match self {
            Self::Python => format!("columns={{{}: '{role}'}}", quoted(title)),
            Self::CommandLine => format!("--column {}", shell_word(&format!("{title}={role}"))),
        }
    }
}

/// A text that a POSIX shell takes as one word, and does not expand.
fn shell_word(text: &str) -> String {
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "_@%+=:,./-".contains(sign);
    if text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r#"'"'"'"#))
    }
}

/// A number to so many significant digits, as C's `%g` prints it.
pub(crate) fn significant(value: f64, digits: usize) -> String {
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

/// A count with commas between its thousands.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A user's text in quotes, with what cannot be seen spelled out.
pub(crate) fn quoted(text: &str) -> String {
    let (mark, bare) = if text.contains('\'') { ('"', "\\'") } else { ('\'', "\\\"") };
    format!("{mark}{}{mark}", text.escape_debug().to_string().replace(bare, &bare[1..]))
}

/// A list of names, cut short if there are many.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(MOST_LISTED).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => format!("[{}]", shown.join(", ")),
        unshown => format!("[{}] and {} more", shown.join(", "), grouped(unshown)),
    }
}
