//! Recursive descent, with a bound on the depth.

use qwaic_core::quoted;

use super::tokens::{Token, tokens};
use super::{Expr, ExprKind, Factor, Sign};
use crate::{Fault, Span};

/// How deeply brackets, signs and powers may nest.
pub const DEEPEST_NESTING: usize = 64;

/// The tree of one expression. Spans count the bytes of `text`.
pub fn parse(text: &str) -> Result<Expr, Fault> {
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, depth: 0 };
    let tree = parser.sum()?;
    match parser.peek() {
        Token::End => Ok(tree),
        Token::Symbol(')' | ']') => Err(Fault::new(parser.span(), "this bracket closes nothing; remove it")),
        _ => Err(parser.unexpected("an operator")),
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn span(&self) -> Span {
        self.tokens[self.next].1
    }

    fn take(&mut self, symbol: char) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    /// A node that runs from `start` to the last token taken.
    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.tokens[self.next - 1].1) }
    }

    fn unexpected(&self, needed: &str) -> Fault {
        let span = self.span();
        let found = quoted(&self.text[span.start..span.end]);
        let message = match self.peek() {
            Token::End => format!("the expression ends where {needed} is needed"),
            Token::Number(_) | Token::Name(_) | Token::Symbol('(') => {
                format!("found {found} where {needed} is needed; write a product with *")
            }
            _ => format!("found {found} where {needed} is needed"),
        };
        Fault::new(span, message)
    }

    fn sum(&mut self) -> Result<Expr, Fault> {
        self.chain([('+', Sign::Plus), ('-', Sign::Minus)], Self::product, ExprKind::Sum)
    }

    fn product(&mut self) -> Result<Expr, Fault> {
        self.chain([('*', Factor::Times), ('/', Factor::Over)], Self::signed, ExprKind::Product)
    }

    fn chain<Join: Copy>(
        &mut self,
        joins: [(char, Join); 2],
        operand: fn(&mut Self) -> Result<Expr, Fault>,
        kind: fn(Vec<(Join, Expr)>) -> ExprKind,
    ) -> Result<Expr, Fault> {
        let start = self.span();
        let mut operands = vec![(joins[0].1, operand(self)?)];
        while let Some(&(_, join)) = joins.iter().find(|(symbol, _)| self.take(*symbol)) {
            operands.push((join, operand(self)?));
        }
        Ok(if operands.len() == 1 { operands.remove(0).1 } else { self.node(start, kind(operands)) })
    }

    /// Every cycle of the grammar passes through here, so this is where depth is counted.
    fn signed(&mut self) -> Result<Expr, Fault> {
        let start = self.span();
        if self.depth > DEEPEST_NESTING {
            let message =
                format!("this is nested more than {DEEPEST_NESTING} deep; write it in flatter parts");
            return Err(Fault::new(start, message));
        }
        self.depth += 1;
        let tree = if self.take('-') {
            let inner = self.signed()?;
            self.node(start, ExprKind::Negate(Box::new(inner)))
        } else if self.take('+') {
            self.signed()?
        } else {
            self.power()?
        };
        self.depth -= 1;
        Ok(tree)
    }

    fn power(&mut self) -> Result<Expr, Fault> {
        let start = self.span();
        let mut base = self.atom()?;
        let mut indices = Vec::new();
        // a[j][k] is a[j, k].
        while self.peek() == Token::Symbol('[') {
            indices.extend(self.items(']')?);
        }
        if !indices.is_empty() {
            base = self.node(start, ExprKind::Index(Box::new(base), indices));
        }
        if !self.take('^') {
            return Ok(base);
        }
        let exponent = self.signed()?;
        Ok(self.node(start, ExprKind::Power(Box::new(base), Box::new(exponent))))
    }

    fn atom(&mut self) -> Result<Expr, Fault> {
        let (token, start) = self.tokens[self.next];
        if matches!(token, Token::Number(_) | Token::Name(_) | Token::Text(_)) {
            self.next += 1;
        }
        let kind = match token {
            Token::Number(digits) => ExprKind::Number(digits.into()),
            Token::Text(letters) => ExprKind::Text(letters.into()),
            Token::Name(name) if self.peek() == Token::Symbol('(') => {
                ExprKind::Call(name.into(), self.items(')')?)
            }
            Token::Name(name) => ExprKind::Name(name.into()),
            Token::Symbol('[') => ExprKind::List(self.items(']')?),
            Token::Symbol('(') => {
                self.next += 1;
                let inner = self.sum()?;
                self.close(')', start)?;
                return Ok(inner);
            }
            Token::Symbol(_) | Token::End => return Err(self.unexpected("a number, a name or a bracket")),
        };
        Ok(self.node(start, kind))
    }

    /// One or more expressions between the opening bracket, which is next, and `closing`.
    fn items(&mut self, closing: char) -> Result<Vec<Expr>, Fault> {
        let opening = self.span();
        self.next += 1;
        let mut items = vec![self.sum()?];
        while self.take(',') && self.peek() != Token::Symbol(closing) {
            items.push(self.sum()?);
        }
        self.close(closing, opening)?;
        Ok(items)
    }

    fn close(&mut self, closing: char, opening: Span) -> Result<(), Fault> {
        match self.peek() {
            _ if self.take(closing) => Ok(()),
            Token::End => Err(Fault::new(opening, format!("this bracket is not closed; add {closing}"))),
            _ => Err(self.unexpected(&format!("an operator or {closing}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bracketed(tree: &Expr) -> String {
        let parts: Vec<String> = tree.children().into_iter().map(bracketed).collect();
        let head = match &tree.kind {
            ExprKind::Number(text) | ExprKind::Name(text) | ExprKind::Text(text) => return text.clone(),
            ExprKind::Negate(_) => "neg".into(),
            ExprKind::Sum(terms) => {
                terms.iter().map(|(sign, _)| if *sign == Sign::Plus { '+' } else { '-' }).collect()
            }
            ExprKind::Product(factors) => {
                factors.iter().map(|(join, _)| if *join == Factor::Times { '*' } else { '/' }).collect()
            }
            ExprKind::Power(..) => "^".into(),
            ExprKind::Call(name, _) => name.clone(),
            ExprKind::List(_) => "list".into(),
            ExprKind::Index(..) => "at".into(),
        };
        format!("({head} {})", parts.join(" "))
    }

    #[test]
    fn operators_bind_as_in_mathematics() {
        for (text, tree) in [
            ("a - b + c*d/e", "(+-+ a b (**/ c d e))"),
            ("-x^2", "(neg (^ x 2))"),
            ("2**-x^y", "(^ 2 (neg (^ x y)))"),
            ("(1.50e-3 + .5)^2", "(^ (++ 1.50e-3 .5) 2)"),
            ("a[0][1]^2", "(^ (at a 0 1) 2)"),
            ("f([[1, θ], [3, 4],], 'XZ')", "(f (list (list 1 θ) (list 3 4)) XZ)"),
        ] {
            assert_eq!(bracketed(&parse(text).unwrap()), tree);
        }
    }

    #[test]
    fn faults_point_at_their_place() {
        for (text, start, words) in [
            ("2x", 1, "write a product"),
            ("a + ", 3, "ends where"),
            ("f(a, (b)", 1, "not closed"),
            ("a)", 1, "closes nothing"),
            ("a % b", 2, "no meaning"),
            ("pauli('X)", 6, "quote"),
            ("", 0, "ends where"),
        ] {
            let fault = parse(text).unwrap_err();
            assert!(fault.span.start == start && fault.message.contains(words), "{text}: {fault:?}");
        }
    }

    #[test]
    fn depth_is_bounded_and_length_is_not() {
        for opening in ["(", "[", "-", "f(", "x^", "a["] {
            assert!(parse(&opening.repeat(100_000)).unwrap_err().message.contains("nested"));
        }
        assert!(parse(&format!("{}x{}", "(".repeat(64), ")".repeat(64))).is_ok());
        assert_eq!(parse(&["x"; 100_000].join("+")).unwrap().children().len(), 100_000);
    }
}
