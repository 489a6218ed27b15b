//! Patterns such as `*_{subject}`, which choose the subject in a path.

use itertools::Itertools;
use regex::{Captures, Regex, RegexBuilder, escape, regex};

use crate::message::quoted;
use crate::{Error, Result};

pub(super) const SUBJECT: &str = "{subject}";

pub(super) struct Pattern {
    expression: Regex,
    /// How many of a path's last parts it is for.
    depth: usize,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        // Windows has a backslash between folders. Only within brackets is it an escape.
        let slashed = regex!(r"\[[^\]/]+\]|\\").replace_all(pattern, |found: &Captures| {
            if &found[0] == "\\" { "/" } else { &found[0] }.to_owned()
        });
        let expression = expression_of(&slashed).map_err(|fault| {
            Error::Malformed(format!("{} is no pattern: {fault}", quoted(pattern)))
        })?;
        Ok(Self { expression, depth: slashed.matches('/').count() + 1 })
    }

    /// The subject in a path's last parts, if they fit.
    pub fn subject_in(&self, parts: &[String]) -> Option<String> {
        let path = parts[parts.len().saturating_sub(self.depth)..].join("/");
        let found = self.expression.captures(&path)?;
        Some(found.iter().skip(1).flatten().map(|piece| piece.as_str()).join("_"))
    }
}

fn expression_of(pattern: &str) -> std::result::Result<Regex, String> {
    let wildcards = regex!(r"\{subject\}|\{[^{}/,]*,[^{}/]*\}|\*|\?|\[[^\]/]+\]");
    let (mut expression, mut end) = (String::from("^"), 0);
    for wildcard in wildcards.find_iter(pattern) {
        expression += &escape(&pattern[end..wildcard.start()]);
        end = wildcard.end();
        let inside = || &pattern[wildcard.start() + 1..end - 1];
        expression += &match wildcard.as_str() {
            SUBJECT => "([^/]+?)".into(),
            "*" => "[^/]*".into(),
            "?" => "[^/]".into(),
            class if class.starts_with('[') => class_of_signs(inside())?,
            _ => format!("(?:{})", inside().split(',').map(escape).join("|")),
        };
    }
    expression += &escape(&pattern[end..]);
    RegexBuilder::new(&(expression + "$")).build().map_err(|_| "it is too long".into())
}

/// Translates what stands between brackets, such as `!a-z_` or `\d`.
fn class_of_signs(inside: &str) -> std::result::Result<String, String> {
    let negated = inside.strip_prefix(['!', '^']);
    let members = negated.unwrap_or(inside);
    let mut class = String::from(if negated.is_some() { "[^" } else { "[" });
    // The expression gives brackets, `&&` and `--` a meaning within a class, but a pattern does not.
    let translated = |member: &str| match member.strip_prefix('\\') {
        Some("") => Err("unterminated character set".to_owned()),
        Some("d" | "D" | "s" | "S" | "w" | "W" | "t") => Ok(member.to_owned()),
        Some(sign) if sign.starts_with(|sign: char| sign.is_ascii_alphanumeric()) => {
            Err(format!("bad escape {member}"))
        }
        sign => Ok(escape(sign.unwrap_or(member))),
    };
    if members.is_empty() {
        return Err("unterminated character set".into());
    }
    for range in regex!(r"(?s)(\\?.)(?:-(\\?.))?").captures_iter(members) {
        let mut member = translated(&range[1])?;
        if let Some(last) = range.get(2) {
            member = format!("{member}-{}", translated(last.as_str())?);
            Regex::new(&format!("[{member}]"))
                .map_err(|_| format!("bad character range {}", &range[0]))?;
        }
        class += &member;
    }
    Ok(class + "]")
}
