//! Expressions inside TOML values, with their spans moved to the file.

use toml::Spanned;
use toml::de::DeValue;

use crate::{Expr, Fault, Span, parse};

/// The expression in a string or a plain number.
pub(super) fn expression(value: &Spanned<DeValue>, file: &str) -> Result<Expr, Fault> {
    let span = value.span();
    let written = file.get(span.clone()).unwrap_or_default();
    let text = match value.get_ref() {
        DeValue::String(text) => text.as_ref(),
        DeValue::Integer(number) if number.radix() == 10 => number.as_str(),
        DeValue::Float(number) => number.as_str(),
        other => {
            let message =
                format!("an expression is needed, and this is a TOML {}; put it in quotes", other.type_str());
            return Err(Fault::new(span.into(), message));
        }
    };
    let places = places(text, written);
    let moved = |inner: Span| {
        let start = places[inner.start];
        let end = if inner.end > inner.start { places[inner.end - 1] + 1 } else { start };
        Span { start: span.start + start, end: span.start + end }
    };
    let mut tree = parse(text).map_err(|fault| Fault { span: moved(fault.span), ..fault })?;
    tree.relocate(&moved);
    Ok(tree)
}

/// Where each byte of a string, and its end, stand in the string as it was `written`. Quotes, escapes
/// and joined lines only add to what was written, so the visible bytes are found in order.
fn places(text: &str, written: &str) -> Vec<usize> {
    let written = written.as_bytes();
    let mut next = match written {
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
        [b'"' | b'\'', ..] => 1,
        _ => 0,
    };
    // A \u escape hides a byte. From there on, nothing is sought, and faults point at the escape.
    let mut lost = false;
    let mut places = Vec::with_capacity(text.len() + 1);
    for byte in text.bytes() {
        let sought = !byte.is_ascii_whitespace() && !lost;
        let skipped = sought.then(|| written.iter().skip(next).position(|&other| other == byte)).flatten();
        lost |= sought && skipped.is_none();
        places.push(next + skipped.unwrap_or(0));
        next += skipped.map_or(0, |skipped| skipped + 1);
    }
    places.push(next);
    places
}
