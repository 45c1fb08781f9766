//! The closed form of Aoyagi and Watanabe (Neural Networks 18, 2005) for reduced-rank regression.

use qwaic_core::{Result, invalid};

use crate::algebra::Rational;
use crate::bounds::Pair;
use crate::problem::{Problem, Side, Target};

/// The sizes of a model y = B A x + noise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReducedRank {
    /// M, the length of x.
    pub inputs: u32,
    /// H, the rows of A.
    pub hidden: u32,
    /// N, the length of y.
    pub outputs: u32,
    /// r, the rank of the true B A.
    pub rank: u32,
}

impl ReducedRank {
    /// The threshold of |B A - truth|^2, least over all parameters. It is quoted, not proved here.
    pub fn quoted_pair(self) -> Result<Pair> {
        let [m, h, n, r] = [self.inputs, self.hidden, self.outputs, self.rank].map(i128::from);
        if m.min(h).min(n) < r.max(1) {
            return Err(invalid!(
                "the sizes {m}, {h}, {n} cannot hold rank {r}; make each at least 1 and at least the rank"
            ));
        }
        let odd = (m + h + n + r) % 2;
        let (eighths, multiplicity) = if m + h < n + r {
            (4 * (h * m - h * r + n * r), 1)
        } else if n + h < m + r {
            (4 * (h * n - h * r + m * r), 1)
        } else if m + n < h + r {
            (4 * m * n, 1)
        } else {
            (2 * (h + r) * (m + n) - (m - n).pow(2) - (h + r).pow(2) + odd, 1 + odd as usize)
        };
        Ok(Pair::Finite(Rational::from(eighths) / Rational::from(8), multiplicity))
    }

    /// The entries of B A - truth where both matrices have the rank of the truth, which is the worst point.
    /// Absent if there are too many variables.
    pub fn problem(self) -> Result<Option<(Problem, Target)>> {
        let [inputs, hidden, outputs, rank] =
            [self.inputs, self.hidden, self.outputs, self.rank].map(|size| size as usize);
        if hidden.saturating_mul(inputs + outputs) > Problem::MOST_VARIABLES {
            return Ok(None);
        }
        let mut problem = Problem::default();
        let truth = |row: usize, column: usize| i8::from(row == column && row < rank);
        let mut matrix = |letter: char, rows: usize, columns: usize| {
            let entry = |index: usize| {
                let (row, column) = (index / columns, index % columns);
                let at = problem.graph.number(truth(row, column));
                problem.add_variable(
                    &format!("{letter}{}_{}", row + 1, column + 1),
                    at,
                    Side::Both,
                    &Rational::ZERO,
                )
            };
            (0..rows * columns).map(entry).collect::<Result<Vec<_>>>()
        };
        let (a, b) = (matrix('a', hidden, inputs)?, matrix('b', outputs, hidden)?);
        let entry = |index: usize| {
            let (row, column, graph) = (index / inputs, index % inputs, &mut problem.graph);
            let mut terms = vec![graph.number(-truth(row, column))];
            terms.extend((0..hidden).map(|k| graph.product([b[row * hidden + k], a[k * inputs + column]])));
            graph.sum(terms)
        };
        let target = Target::Squares((0..outputs * inputs).map(entry).collect());
        Ok(Some((problem, target)))
    }
}
