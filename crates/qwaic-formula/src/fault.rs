//! Faults that know their place in a text.

use qwaic_core::Error;

/// A range of bytes in a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// What is wrong, and with which part of a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// The part at fault.
    pub span: Span,
    /// What arrived, and how to mend it.
    pub message: String,
}

impl Fault {
    /// A fault at `span`.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    /// The error as a user reads it: `origin:line:column: message`, the line of `text`, and carets.
    pub fn locate(&self, origin: &str, text: &str) -> Error {
        /// Characters shown on either side of the start of the fault.
        const REACH: usize = 60;
        let start = text.floor_char_boundary(self.span.start);
        let end = text.floor_char_boundary(self.span.end).max(start);
        let before = text[..start].rsplit('\n').next().unwrap_or_default();
        let after = text[start..].lines().next().unwrap_or_default();
        let (line, column) = (text[..start].matches('\n').count() + 1, before.chars().count() + 1);

        let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
        let hidden = (column - 1).saturating_sub(REACH);
        let mut left = String::from(if hidden > 0 { "..." } else { "" });
        left.extend(before.chars().skip(hidden).map(printable));
        let right: String = after.chars().take(REACH).map(printable).collect();
        let cut = if after.chars().count() > REACH { "..." } else { "" };
        let indent = " ".repeat(left.chars().count());
        let carets = "^".repeat(text[start..end].chars().count().min(right.chars().count()).max(1));
        Error::Input(format!(
            "{origin}:{line}:{column}: {}\n    {left}{right}{cut}\n    {indent}{carets}",
            self.message
        ))
    }
}

/// A number in a message, to seven digits.
pub(crate) fn shown(number: f64) -> String {
    let rounded: f64 = format!("{number:.6e}").parse().unwrap_or(number);
    match rounded.abs() {
        size if size.is_nan() => "no number".into(),
        0.0 | 1e-4..1e7 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carets_stand_under_the_fault() {
        let error = Fault::new((10..13).into(), "wrong").locate("m.toml", "one\nθ = \"two\"\r\nthree");
        assert_eq!(error.to_string(), "m.toml:2:6: wrong\n    θ = \"two\"\n         ^^^");
    }

    #[test]
    fn a_long_line_is_cut_around_the_fault() {
        let text = format!("{}?{}", "a".repeat(500), "b".repeat(500));
        let shown = Fault::new((500..501).into(), "wrong").locate("f", &text).to_string();
        let lines: Vec<&str> = shown.lines().collect();
        assert_eq!(lines[1].find('?'), lines[2].find('^'));
        assert!(lines[0].starts_with("f:1:501:") && lines[1].len() < 140);
    }
}
