//! Cuts a text into numbers, names, quoted letters and signs.

use qwaic_core::quoted;

use crate::{Fault, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Number(&'a str),
    Name(&'a str),
    Text(&'a str),
    /// An operator, a bracket or a comma. `**` arrives as `^`.
    Symbol(char),
    End,
}

/// The tokens of `text`, the last being [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Span)>, Fault> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let fault = |message: String| Fault::new((start..start + first.len_utf8()).into(), message);
        let (token, len) = match first {
            _ if first.is_ascii_digit() || first == '.' && digits(&rest[1..]) > 0 => {
                let len = number_length(rest);
                (Token::Number(&rest[..len]), len)
            }
            _ if starts_name(first) => {
                let len = rest.find(|letter| !continues_name(letter)).unwrap_or(rest.len());
                (Token::Name(&rest[..len]), len)
            }
            '"' | '\'' => {
                let inside = rest[1..]
                    .find(first)
                    .ok_or_else(|| fault(format!("this quote is not closed; add {first}")))?;
                (Token::Text(&rest[1..=inside]), inside + 2)
            }
            '*' if rest.starts_with("**") => (Token::Symbol('^'), 2),
            '+' | '-' | '*' | '/' | '^' | '(' | ')' | '[' | ']' | ',' => (Token::Symbol(first), 1),
            _ => {
                return Err(fault(format!(
                    "{} has no meaning in an expression; the operators are + - * / and ^",
                    quoted(&first.to_string())
                )));
            }
        };
        found.push((token, (start..start + len).into()));
        rest = rest[len..].trim_start();
    }
    let end = text.trim_end().len();
    found.push((Token::End, (end..end).into()));
    Ok(found)
}

fn starts_name(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

fn continues_name(letter: char) -> bool {
    starts_name(letter) || letter.is_ascii_digit()
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn number_length(text: &str) -> usize {
    let mut len = digits(text);
    if text[len..].starts_with('.') {
        len += 1 + digits(&text[len + 1..]);
    }
    if let Some(exponent) = text[len..].strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if digits(unsigned) > 0 {
            return text.len() - unsigned.len() + digits(unsigned);
        }
    }
    len
}
