//! Hermitian matrices whose entries are expressions.

use qwaic_core::state::Hermitian;
use qwaic_rlct::{Graph, Id, Rational};

/// The real and the imaginary part of each entry, row by row.
#[derive(Debug, Clone)]
pub struct Matrix {
    entries: Vec<[Id; 2]>,
    pub dim: usize,
}

impl Matrix {
    pub fn new(entries: Vec<[Id; 2]>) -> Self {
        Self { dim: entries.len().isqrt(), entries }
    }

    fn from_fn(dim: usize, mut entry: impl FnMut(usize, usize) -> [Id; 2]) -> Self {
        Self::new((0..dim * dim).map(|index| entry(index / dim, index % dim)).collect())
    }

    /// A matrix whose entries are short binary fractions but for rounding, as Pauli and Clifford effects are.
    pub fn of_binary_fractions(matrix: &Hermitian, graph: &mut Graph) -> Option<Self> {
        const UNIT: u32 = 1 << 12;
        let mut exact = |part: f64| {
            let count = (part * f64::from(UNIT)).round();
            ((count / f64::from(UNIT) - part).abs() < 1e-14)
                .then(|| graph.number(Rational::from(count as i64) / Rational::from(UNIT)))
        };
        let dim = matrix.dim();
        let entries = (0..dim * dim).map(|index| matrix.entry(index / dim, index % dim));
        entries.map(|entry| Some([exact(entry.re)?, exact(entry.im)?])).collect::<Option<_>>().map(Self::new)
    }

    pub fn identity(dim: usize, graph: &mut Graph) -> Self {
        Self::from_fn(dim, |row, column| [graph.number(u8::from(row == column)), graph.number(0)])
    }

    fn at(&self, row: usize, column: usize) -> [Id; 2] {
        self.entries[row * self.dim + column]
    }

    pub fn parts(&self) -> impl Iterator<Item = Id> {
        self.entries.iter().flatten().copied()
    }

    /// The real numbers that determine it, given its trace.
    pub fn free_parts(&self) -> Vec<Id> {
        let of_row =
            |row: usize| (0..row).flat_map(move |column| self.at(row, column)).chain([self.at(row, row)[0]]);
        (1..self.dim).flat_map(of_row).collect()
    }

    pub fn map(&self, mut map: impl FnMut(Id) -> Id) -> Self {
        Self::new(self.entries.iter().map(|entry| entry.map(&mut map)).collect())
    }

    pub fn trace(&self, graph: &mut Graph) -> Id {
        graph.sum((0..self.dim).map(|k| self.at(k, k)[0]))
    }

    /// The trace of the product.
    pub fn dot(&self, other: &Self, graph: &mut Graph) -> Id {
        let terms: Vec<Id> = self.parts().zip(other.parts()).map(|(a, b)| graph.product([a, b])).collect();
        graph.sum(terms)
    }

    pub fn times(&self, other: &Self, graph: &mut Graph) -> Self {
        Self::from_fn(self.dim, |row, column| {
            let (mut re, mut im) = (Vec::new(), Vec::new());
            let minus = graph.number(-1);
            for ([a, b], [c, d]) in (0..self.dim).map(|k| (self.at(row, k), other.at(k, column))) {
                re.extend([graph.product([a, c]), graph.product([minus, b, d])]);
                im.extend([graph.product([a, d]), graph.product([b, c])]);
            }
            [graph.sum(re), graph.sum(im)]
        })
    }

    /// `scale` times the identity, less this.
    pub fn taken_from(&self, scale: Id, graph: &mut Graph) -> Self {
        Self::from_fn(self.dim, |row, column| {
            let [re, im] = self.at(row, column);
            [
                if row == column { graph.difference(scale, re) } else { graph.scaled(re, -1) },
                graph.scaled(im, -1),
            ]
        })
    }
}
