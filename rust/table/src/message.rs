//! The wording of errors and notes.

pub(crate) use painfeat_core::engine::wording::{grouped, significant};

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

    /// A setting with a text as its value, ready to paste.
    pub fn with_value(self, keyword: &str, value: &str) -> String {
        match self {
            Self::Python => format!("{keyword}={}", quoted(value)),
            Self::CommandLine => format!("{} {}", self.setting(keyword), shell_word(value)),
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

/// A text that the system's shell takes as one word, and does not expand.
fn shell_word(text: &str) -> String {
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "_@%+=:,./-".contains(sign);
    if text.chars().all(is_plain) {
        text.into()
    } else if cfg!(windows) {
        // To cmd.exe a single quote is a letter like any other.
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        format!("'{}'", text.replace('\'', r#"'"'"'"#))
    }
}

/// A user's text in quotes, as Python writes it and reads it back.
pub(crate) fn quoted(text: &str) -> String {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    // After a letter, an accent counts as visible.
    let is_visible = |sign: char| format!("a{sign}").escape_debug().count() == 2;
    let spelled = |sign: char| match (sign, u32::from(sign)) {
        _ if sign == mark => format!("\\{sign}"),
        ('\\' | '\t' | '\n' | '\r', _) => sign.escape_debug().to_string(),
        _ if sign.is_ascii_graphic() || is_visible(sign) => sign.to_string(),
        (_, code @ ..0x100) => format!("\\x{code:02x}"),
        (_, code @ ..0x1_0000) => format!("\\u{code:04x}"),
        (_, code) => format!("\\U{code:08x}"),
    };
    format!("{mark}{}{mark}", text.chars().map(spelled).collect::<String>())
}

/// A list of names, cut short if there are many.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    shortened(names.into_iter().map(|name| quoted(name.as_ref())))
}

/// The same for items that are written out already.
pub fn shortened(mut items: impl Iterator<Item = String>) -> String {
    let shown: Vec<_> = items.by_ref().take(MOST_LISTED).collect();
    match items.count() {
        0 => format!("[{}]", shown.join(", ")),
        unshown => format!("[{}] and {} more", shown.join(", "), grouped(unshown)),
    }
}
