//! Complex numbers and nested lists of them, as Python, MATLAB and the website write them.

use qwaic_core::{Error, Result, c64, invalid, quoted};

use super::MOST_NUMBERS;

/// A matrix for each qubit is the deepest that is needed.
const DEEPEST: usize = 3;
const IMAGINARY: [char; 4] = ['i', 'j', 'I', 'J'];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Value {
    Number(c64),
    List(Vec<Value>),
}

impl Value {
    /// A number or a list, perhaps inside `np.array(...)`. The text is in lower case.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let Some(start) = text.find('[') else { return number(text).map(Self::Number) };
        check_size(text.matches([',', '[']).count().max(text.split_whitespace().count()))?;
        let mut rest = &text[start + 1..];
        let list = Self::list(&mut rest, 1)?;
        let compact = |text: &str| text.split_whitespace().collect::<String>();
        let (before, after) = (compact(&text[..start]), compact(rest));
        let is_plain = match before.as_str() {
            "" => after.is_empty(),
            "np.array(" | "numpy.array(" | "array(" => {
                after == ")" || after.starts_with(",dtype=") && after.find(')') == Some(after.len() - 1)
            }
            _ => false,
        };
        if !is_plain {
            return Err(invalid!(
                "{} is code, which is never run; write the numbers out",
                quoted(&format!("{before}[...]{after}"))
            ));
        }
        Ok(list)
    }

    /// The list whose opening bracket came just before `rest`, which is moved past its end.
    fn list(rest: &mut &str, depth: usize) -> Result<Self> {
        if depth > DEEPEST {
            return Err(invalid!(
                "lists are nested more than {DEEPEST} deep, which is the limit; remove brackets"
            ));
        }
        let mut items = Vec::new();
        loop {
            let end = rest.find(['[', ']']).ok_or_else(|| invalid!("a list is not closed; add its \"]\""))?;
            let (between, opens) = (
                rest[..end].trim_matches(|c: char| c == ',' || c.is_whitespace()),
                rest[end..].starts_with('['),
            );
            *rest = &rest[end + 1..];
            // NumPy prints no commas.
            let words: Vec<&str> = if between.contains(',') {
                between.split(',').collect()
            } else {
                between.split_whitespace().collect()
            };
            for word in words {
                items.push(Self::Number(number(word)?));
            }
            if !opens {
                return Ok(Self::List(items));
            }
            items.push(Self::list(rest, depth + 1)?);
        }
    }

    /// Numbers, strings such as `"1j"`, and arrays of them. `serde_json` has bounded their nesting.
    pub(super) fn from_json(json: &serde_json::Value) -> Result<Self> {
        match (json.as_f64(), json.as_str(), json.as_array()) {
            (Some(real), ..) => Ok(Self::Number(real.into())),
            (_, Some(text), _) => number(text).map(Self::Number),
            (.., Some(items)) => items.iter().map(Self::from_json).collect::<Result<_>>().map(Self::List),
            _ => Err(not_a_number(&json.to_string())),
        }
    }

    /// The items of a list. A number stands for a list of itself.
    pub(super) fn items(&self) -> &[Self] {
        match self {
            Self::Number(_) => std::slice::from_ref(self),
            Self::List(items) => items,
        }
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Number(_) => 0,
            Self::List(items) => 1 + items.first().map_or(0, Self::depth),
        }
    }

    fn number(&self) -> Result<c64> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::List(_) => Err(invalid!("there is a list where a number belongs; check the brackets")),
        }
    }

    pub(super) fn amount(&self) -> Result<f64> {
        amount(self.number()?)
    }

    pub(super) fn whole(&self) -> Result<usize> {
        match self.amount()? {
            amount if amount.fract() == 0.0 => Ok(amount as usize),
            amount => Err(invalid!("{amount} is not a whole number; give one")),
        }
    }

    pub(super) fn numbers(&self) -> Result<Vec<c64>> {
        self.items().iter().map(Self::number).collect()
    }

    pub(super) fn amounts(&self) -> Result<Vec<f64>> {
        self.items().iter().map(Self::amount).collect()
    }

    pub(super) fn matrix(&self) -> Result<Vec<Vec<f64>>> {
        self.items().iter().map(Self::amounts).collect()
    }
}

pub(super) fn check_size(numbers: usize) -> Result<()> {
    if numbers > MOST_NUMBERS {
        return Err(invalid!(
            "there are more than {MOST_NUMBERS} numbers, which is the limit; add up repeated rows"
        ));
    }
    Ok(())
}

/// A number that is real and not negative.
pub(super) fn amount(number: c64) -> Result<f64> {
    if number.im != 0.0 {
        Err(invalid!("{number} is complex, which only a ket may be; check the order of the columns"))
    } else if number.re < 0.0 {
        Err(invalid!("{} is negative; give raw counts, and times and corrections of 0 or more", number.re))
    } else {
        Ok(number.re)
    }
}

fn not_a_number(text: &str) -> Error {
    invalid!("{} is not a number; write numbers such as 12, 0.707 or 0.5-0.5j", quoted(text.trim()))
}

/// Reads `1`, `0.7j`, `-i0.7`, `(1+0j)` and `0 - 0.7i`.
pub(super) fn number(text: &str) -> Result<c64> {
    let bare = text.trim();
    let bare = bare.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(bare).trim();
    // A sign starts the second term, unless it is in an exponent.
    let second = bare
        .match_indices(['+', '-'])
        .map(|(at, _)| at)
        .find(|&at| at > 0 && !bare[..at].ends_with(['e', 'E']));
    let value = match second {
        None => term(bare),
        Some(at) => {
            let (first, second) = bare.split_at(at);
            let second = second.strip_prefix('+').unwrap_or(second);
            let is_complex = !first.contains(IMAGINARY) && second.contains(IMAGINARY);
            term(first).zip(term(second)).filter(|_| is_complex).map(|(real, imaginary)| real + imaginary)
        }
    };
    value.ok_or_else(|| not_a_number(text))
}

fn term(text: &str) -> Option<c64> {
    let text = text.trim();
    let (sign, text) =
        text.strip_prefix('-').map_or((1.0, text.strip_prefix('+').unwrap_or(text)), |rest| (-1.0, rest));
    let text = text.trim_start();
    let real =
        |digits: &str| digits.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| sign * value);
    match text.strip_suffix(IMAGINARY).or(text.strip_prefix(IMAGINARY)) {
        Some("") => Some(c64::new(0.0, sign)),
        Some(digits) => real(digits.trim_matches('*')).map(|value| c64::new(0.0, value)),
        None => real(text).map(c64::from),
    }
}
