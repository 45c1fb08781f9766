//! Kets as physicists type them, such as `(|00> + i|11>) / sqrt(2)`.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use faer::c64;

use crate::experiment::check_register_qubits;
use crate::{Error, Result, invalid, quoted};

const DEEPEST_NESTING: usize = 32;
const LONGEST_TEXT: usize = 1 << 16;

/// The amplitudes of a ket expression, not normalised. If `dims` has a site that is not a qubit,
/// every ket must give a digit for each site.
pub(super) fn parse_ket(text: &str, dims: &[usize]) -> Result<Vec<c64>> {
    if text.len() > LONGEST_TEXT {
        return Err(invalid!("the ket is longer than {LONGEST_TEXT} bytes; save it as a .npy file"));
    }
    let mut parser =
        Parser { text, rest: text, depth: 0, qudits: dims.iter().any(|&dim| dim != 2).then_some(dims) };
    let amplitudes = parser.sum()?;
    if parser.peek().is_some() {
        return Err(parser.expected("+, - or the end"));
    }
    Ok(amplitudes)
}

/// A qubit's ket by its label: a bit, a sign, or a polarisation.
pub fn qubit_ket(label: char) -> Option<[c64; 2]> {
    let diagonal = |second: c64| [FRAC_1_SQRT_2.into(), second * FRAC_1_SQRT_2];
    match label.to_ascii_uppercase() {
        '0' | 'H' => Some([c64::ONE, c64::ZERO]),
        '1' | 'V' => Some([c64::ZERO, c64::ONE]),
        '+' | 'D' => Some(diagonal(c64::ONE)),
        '-' | 'A' => Some(diagonal(-c64::ONE)),
        'R' => Some(diagonal(c64::I)),
        'L' => Some(diagonal(-c64::I)),
        _ => None,
    }
}

/// Every value is a vector of amplitudes. A number is one of length 1, so that every product is a
/// tensor product.
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
    qudits: Option<&'a [usize]>,
}

impl Parser<'_> {
    fn sum(&mut self) -> Result<Vec<c64>> {
        let mut sum: Vec<c64> = Vec::new();
        loop {
            let sign = if self.eat("-") || self.eat("\u{2212}") {
                -1.0
            } else if self.eat("+") || sum.is_empty() {
                1.0
            } else {
                return Ok(sum);
            };
            let term = self.product()?;
            if !sum.is_empty() && sum.len() != term.len() {
                return Err(invalid!(
                    "the terms of {} differ in size; give each one label for every qubit",
                    quoted(self.text)
                ));
            }
            sum.resize(term.len(), c64::ZERO);
            sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term * sign);
        }
    }

    fn product(&mut self) -> Result<Vec<c64>> {
        let mut product = self.factor()?;
        loop {
            let next = if self.eat("/") {
                vec![self.number()?.inv()]
            } else if self.eat("*")
                || self.peek().is_some_and(|next| next.is_alphanumeric() || "|(.".contains(next))
            {
                self.factor()?
            } else {
                return Ok(product);
            };
            product = tensor(&product, &next)?;
        }
    }

    fn factor(&mut self) -> Result<Vec<c64>> {
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(invalid!("the ket nests more than {DEEPEST_NESTING} deep; multiply it out"));
        }
        let value = if self.eat("|") {
            self.labels()?
        } else if self.eat("(") {
            let inner = self.sum()?;
            self.eat(")").then_some(inner).ok_or_else(|| self.expected("a closing parenthesis"))?
        } else {
            vec![self.scalar()?]
        };
        self.depth -= 1;
        Ok(value)
    }

    fn scalar(&mut self) -> Result<c64> {
        type Function = fn(c64) -> c64;
        let functions: [(&str, Function); 5] =
            [("sqrt", c64::sqrt), ("exp", c64::exp), ("e^", c64::exp), ("cos", c64::cos), ("sin", c64::sin)];
        if let Some((_, function)) = functions.into_iter().find(|(name, _)| self.eat(name)) {
            return Ok(function(self.number()?));
        }
        if let Some((_, value)) =
            [("pi", PI.into()), ("i", c64::I), ("j", c64::I)].into_iter().find(|(name, _)| self.eat(name))
        {
            return Ok(value);
        }
        let numeric = self
            .rest
            .find(|next: char| !next.is_ascii_digit() && !".eE+-".contains(next))
            .unwrap_or(self.rest.len());
        let longest =
            (1..=numeric.min(40)).rev().find_map(|end| Some((end, self.rest[..end].parse::<f64>().ok()?)));
        let (end, value) = longest.ok_or_else(|| self.expected("a number or a ket such as |01>"))?;
        self.rest = &self.rest[end..];
        Ok(value.into())
    }

    fn number(&mut self) -> Result<c64> {
        match self.factor()?[..] {
            [number] => Ok(number),
            _ => Err(self.expected("a number in place of the ket before it")),
        }
    }

    fn labels(&mut self) -> Result<Vec<c64>> {
        let (mut ket, mut site) = (vec![c64::ONE], 0);
        while site < self.qudits.map_or(1, <[usize]>::len) || !(self.eat(">") || self.eat("\u{27e9}")) {
            let (next, dim) = (self.peek(), self.qudits.map_or(Some(&2), |dims| dims.get(site)).copied());
            let label = match dim {
                Some(2) => next.and_then(qubit_ket).map(Vec::from).ok_or("one of 0 1 + - H V D A R L, or >"),
                Some(dim) => {
                    let level = next
                        .and_then(|digit| digit.to_digit(36))
                        .map(|level| level as usize)
                        .filter(|&level| level < dim);
                    level
                        .map(|level| (0..dim).map(|k| f64::from(k == level).into()).collect())
                        .ok_or("a level that this site has")
                }
                None => Err(">, as every site has its label"),
            };
            ket = tensor(&ket, &label.map_err(|what| self.expected(what))?)?;
            (self.rest, site) = (&self.rest[1..], site + 1);
            self.eat(",");
        }
        Ok(ket)
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let position = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        invalid!("cannot read the ket {} at character {position}; write {what}", quoted(self.text))
    }
}

fn tensor(left: &[c64], right: &[c64]) -> Result<Vec<c64>> {
    check_register_qubits((left.len() * right.len()).next_power_of_two().ilog2().max(1) as usize)?;
    Ok(left.iter().flat_map(|a| right.iter().map(move |b| a * b)).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::cases;

    #[track_caller]
    fn check(text: &str, expected: &[(f64, f64)]) {
        let found = parse_ket(text, &[]).unwrap();
        assert_eq!(found.len(), expected.len());
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - c64::new(b.0, b.1)).norm() < 1e-15),
            "{found:?}"
        );
    }

    #[test]
    fn the_usual_ways_of_writing_a_ket() {
        check("|01>-i|10>", &[(0.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.0, 0.0)]);
        check("-0.5j * |0> + (1+2i)|1>", &[(0.0, -0.5), (1.0, 2.0)]);
        check("(|H> + exp(i*pi/2) |V\u{27e9}) / sqrt(4)", &[(0.5, 0.0), (0.0, 0.5)]);
        check("sqrt2 |1>|R>", &[(0.0, 0.0), (0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]);
        check("1e-1|0>+2e^(i pi)|1>", &[(0.1, 0.0), (-2.0, 0.0)]);
    }

    #[test]
    fn mistakes_are_located() {
        let refusal = |text: &str| parse_ket(text, &[]).unwrap_err().to_string();
        assert!(refusal("|0>+|2>").contains("character 6"));
        assert!(refusal("|00>+|1>").contains("differ in size"));
        assert!(refusal("|0").contains("character 3"));
        assert!(refusal("1/|0>").contains("a number"));
        assert!(refusal(&"(".repeat(1000)).contains("deep"));
        assert!(refusal(&"sqrt".repeat(1000)).contains("deep"));
        assert!(refusal(&format!("|{}>", "0".repeat(40))).contains("limit"));
    }

    proptest! {
        #![proptest_config(cases(300))]

        #[test]
        fn a_printed_ket_reads_back(amplitudes in prop::collection::vec((-9.0..9.0f64, -9.0..9.0f64), 8)) {
            let terms: Vec<_> = amplitudes.iter().enumerate().map(|(k, (re, im))| format!("({re}{im:+e}i)|{k:03b}>")).collect();
            check(&terms.join(" + "), &amplitudes);
        }

        #[test]
        fn any_text_gives_a_ket_or_an_input_error(text in "[|>01+()*/ .eipsqrt\u{27e9}\u{e9}-]{0,24}") {
            match parse_ket(&text, &[]) {
                Ok(ket) => prop_assert!(ket.len().is_power_of_two()),
                Err(error) => prop_assert!(matches!(error, Error::Input(_))),
            }
        }
    }
}
