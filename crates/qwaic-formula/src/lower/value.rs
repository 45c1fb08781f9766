//! Complex numbers, vectors and matrices whose entries are nodes of a graph.

use std::fmt;

use qwaic_core::state::Hermitian;

use crate::program::{Function, Graph, Real};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Complex {
    pub(crate) re: Real,
    pub(crate) im: Real,
}

impl Complex {
    pub(crate) const ZERO: Self = Self::real(Real::ZERO);
    pub(crate) const ONE: Self = Self::real(Real::ONE);

    pub(crate) const fn real(re: Real) -> Self {
        Self { re, im: Real::ZERO }
    }

    pub(super) fn known(value: qwaic_core::c64) -> Self {
        Self { re: Real::Known(value.re), im: Real::Known(value.im) }
    }

    pub(super) fn conjugate(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    pub(super) fn negated(self) -> Self {
        Self { re: -self.re, im: -self.im }
    }

    pub(super) fn plus(self, other: Self, graph: &mut Graph) -> Self {
        Self { re: graph.add(self.re, other.re), im: graph.add(self.im, other.im) }
    }

    pub(super) fn times(self, other: Self, graph: &mut Graph) -> Self {
        let [rr, ii, ri, ir] =
            [(self.re, other.re), (self.im, other.im), (self.re, other.im), (self.im, other.re)]
                .map(|(x, y)| graph.multiply(x, y));
        Self { re: graph.subtract(rr, ii), im: graph.add(ri, ir) }
    }

    pub(super) fn squared_size(self, graph: &mut Graph) -> Real {
        self.times(self.conjugate(), graph).re
    }

    pub(super) fn over(self, other: Self, graph: &mut Graph) -> Self {
        let (above, below) = match other.im {
            Real::ZERO => (self, other.re),
            _ => (self.times(other.conjugate(), graph), other.squared_size(graph)),
        };
        Self { re: graph.divide(above.re, below), im: graph.divide(above.im, below) }
    }

    pub(super) fn exp(self, graph: &mut Graph) -> Self {
        let phase = Self { re: graph.unary(Function::Cos, self.im), im: graph.unary(Function::Sin, self.im) };
        Self::real(graph.unary(Function::Exp, self.re)).times(phase, graph)
    }
}

/// The size of a value. A number is 1 by 1, and a vector is a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

impl Shape {
    /// That of a number.
    pub const NUMBER: Self = Self::vector(1);

    pub(crate) const fn vector(rows: usize) -> Self {
        Self { rows, columns: 1 }
    }

    pub(crate) fn square(dim: usize) -> Self {
        Self { rows: dim, columns: dim }
    }

    /// The number of entries.
    pub fn size(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }

    pub(crate) fn is_matrix(self) -> bool {
        self.rows > 1 && self.columns > 1
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.rows, self.columns) {
            (1, 1) => write!(out, "a number"),
            (rows, 1) => write!(out, "a vector of {rows}"),
            (1, columns) => write!(out, "a row of {columns}"),
            (rows, columns) => write!(out, "a {rows} by {columns} matrix"),
        }
    }
}

/// Entries row by row.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Value {
    pub(crate) shape: Shape,
    pub(crate) entries: Vec<Complex>,
}

impl From<Complex> for Value {
    fn from(entry: Complex) -> Self {
        Self::vector(vec![entry])
    }
}

impl From<Real> for Value {
    fn from(entry: Real) -> Self {
        Complex::real(entry).into()
    }
}

impl From<Hermitian> for Value {
    fn from(matrix: Hermitian) -> Self {
        Self::from_fn(Shape::square(matrix.dim()), |row, column| Complex::known(matrix.entry(row, column)))
    }
}

impl Value {
    pub(crate) fn of_reals(shape: Shape, entries: impl IntoIterator<Item = Real>) -> Self {
        Self { shape, entries: entries.into_iter().map(Complex::real).collect() }
    }

    pub(super) fn vector(entries: Vec<Complex>) -> Self {
        Self { shape: Shape::vector(entries.len()), entries }
    }

    pub(super) fn from_fn(shape: Shape, mut entry: impl FnMut(usize, usize) -> Complex) -> Self {
        let entries = (0..shape.size()).map(|index| entry(index / shape.columns, index % shape.columns));
        Self { shape, entries: entries.collect() }
    }

    pub(super) fn diagonal(entries: &[Complex]) -> Self {
        let entry = |row, column| if row == column { entries[row] } else { Complex::ZERO };
        Self::from_fn(Shape::square(entries.len()), entry)
    }

    pub(super) fn identity(dim: usize) -> Self {
        Self::diagonal(&vec![Complex::ONE; dim])
    }

    pub(super) fn is_number(&self) -> bool {
        self.shape == Shape::NUMBER
    }

    pub(crate) fn at(&self, row: usize, column: usize) -> Complex {
        self.entries[row * self.shape.columns + column]
    }

    /// An entry, a number standing for every entry of any shape.
    pub(crate) fn spread(&self, index: usize) -> Complex {
        self.entries[if self.is_number() { 0 } else { index }]
    }

    pub(super) fn map(&self, function: impl FnMut(Complex) -> Complex) -> Self {
        Self { shape: self.shape, entries: self.entries.iter().copied().map(function).collect() }
    }

    pub(super) fn transposed(&self) -> Self {
        let shape = Shape { rows: self.shape.columns, columns: self.shape.rows };
        Self::from_fn(shape, |row, column| self.at(column, row))
    }

    pub(super) fn adjoint(&self) -> Self {
        self.transposed().map(Complex::conjugate)
    }

    pub(super) fn total(&self, graph: &mut Graph) -> Complex {
        self.entries.iter().fold(Complex::ZERO, |sum, &entry| sum.plus(entry, graph))
    }

    /// The matrix product. The shapes must fit.
    pub(super) fn product(&self, other: &Self, graph: &mut Graph) -> Self {
        let columns = other.shape.columns;
        let mut product = Self::from_fn(Shape { rows: self.shape.rows, columns }, |_, _| Complex::ZERO);
        for (sums, factors) in
            product.entries.chunks_mut(columns).zip(self.entries.chunks(self.shape.columns))
        {
            for (&factor, row) in factors.iter().zip(other.entries.chunks(columns)) {
                if factor != Complex::ZERO && graph.afford(columns) {
                    for (sum, &entry) in sums.iter_mut().zip(row).filter(|pair| *pair.1 != Complex::ZERO) {
                        *sum = sum.plus(factor.times(entry, graph), graph);
                    }
                }
            }
        }
        product
    }

    /// A power of a number or a square matrix, by repeated squaring.
    pub(super) fn power(&self, exponent: u32, graph: &mut Graph) -> Self {
        match exponent {
            0 => Self::identity(self.shape.rows),
            1 => self.clone(),
            _ => {
                let root = self.power(exponent / 2, graph);
                let even = root.product(&root, graph);
                if exponent.is_multiple_of(2) { even } else { even.product(self, graph) }
            }
        }
    }

    /// The tensor product, this factor being the slower index.
    pub(super) fn kron(&self, other: &Self, graph: &mut Graph) -> Self {
        let Shape { rows, columns } = other.shape;
        let shape = Shape { rows: self.shape.rows * rows, columns: self.shape.columns * columns };
        Self::from_fn(shape, |row, column| {
            self.at(row / rows, column / columns).times(other.at(row % rows, column % columns), graph)
        })
    }
}
