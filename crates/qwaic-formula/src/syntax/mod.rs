//! The syntax tree of an expression, and its parser.
//!
//! Sums and products are flat lists, so a tree is never much deeper than its brackets, and code
//! that walks one may recurse.

mod parser;
mod tokens;

pub use parser::{DEEPEST_NESTING, parse};

use crate::Span;

/// An expression, with its place in the text.
#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Where it is.
    pub span: Span,
}

/// The forms of an expression. Round brackets leave no node.
#[derive(Debug, Clone, PartialEq)]
pub enum ExprKind {
    /// An unsigned decimal exactly as written, such as `2`, `0.25`, `.5`, `3.` or `1E-3`.
    Number(String),
    /// A variable or a constant.
    Name(String),
    /// The letters between quotes, as in `pauli("XZ")`.
    Text(String),
    /// `-a`. It binds less tightly than a power.
    Negate(Box<Expr>),
    /// `a + b - c`: two or more terms, the first with [`Sign::Plus`].
    Sum(Vec<(Sign, Expr)>),
    /// `a * b / c`, from left to right: two or more factors, the first with [`Factor::Times`].
    Product(Vec<(Factor, Expr)>),
    /// `base ^ exponent` or `base ** exponent`. It groups from the right.
    Power(Box<Expr>, Box<Expr>),
    /// `name(arguments)`.
    Call(String, Vec<Expr>),
    /// `[a, b]`, a vector; a list of lists is a matrix, row by row.
    List(Vec<Expr>),
    /// `a[j]` or `a[j, k]`.
    Index(Box<Expr>, Vec<Expr>),
}

/// How a term joins a sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// `+`
    Plus,
    /// `-`
    Minus,
}

/// How a factor joins a product.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Factor {
    /// `*`
    Times,
    /// `/`
    Over,
}

impl Expr {
    /// The expressions directly inside this one, from left to right.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Number(_) | ExprKind::Name(_) | ExprKind::Text(_) => Vec::new(),
            ExprKind::Negate(inner) => vec![inner],
            ExprKind::Sum(terms) => terms.iter().map(|(_, term)| term).collect(),
            ExprKind::Product(factors) => factors.iter().map(|(_, factor)| factor).collect(),
            ExprKind::Power(base, exponent) => vec![base, exponent],
            ExprKind::Call(_, items) | ExprKind::List(items) => items.iter().collect(),
            ExprKind::Index(base, indices) => std::iter::once(&**base).chain(indices).collect(),
        }
    }

    /// Moves every span, as when the text is part of a longer one.
    pub(crate) fn relocate(&mut self, moved: &impl Fn(Span) -> Span) {
        self.span = moved(self.span);
        let children: Vec<&mut Self> = match &mut self.kind {
            ExprKind::Number(_) | ExprKind::Name(_) | ExprKind::Text(_) => Vec::new(),
            ExprKind::Negate(inner) => vec![inner],
            ExprKind::Sum(terms) => terms.iter_mut().map(|(_, term)| term).collect(),
            ExprKind::Product(factors) => factors.iter_mut().map(|(_, factor)| factor).collect(),
            ExprKind::Power(base, exponent) => vec![base, exponent],
            ExprKind::Call(_, items) | ExprKind::List(items) => items.iter_mut().collect(),
            ExprKind::Index(base, indices) => std::iter::once(&mut **base).chain(indices).collect(),
        };
        children.into_iter().for_each(|child| child.relocate(moved));
    }

    /// Every use of a variable or a constant, from left to right.
    pub fn names(&self) -> Vec<(&str, Span)> {
        match &self.kind {
            ExprKind::Name(name) => vec![(name, self.span)],
            _ => self.children().into_iter().flat_map(Self::names).collect(),
        }
    }
}
