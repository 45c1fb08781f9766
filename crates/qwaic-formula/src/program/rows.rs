//! Runs a tape on a block of rows at a time, so that each step is a short vector loop.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use pulp::{Arch, Simd, WithSimd};

use super::elementary::{self, fused};
use super::function::chained;
use super::tape::{Term, Work};
use super::{Function, Tape};

/// Rows in a block.
pub(crate) const BLOCK: usize = 32;

/// One number for each row of a block, aligned so that no vector straddles two cache lines.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Block([f64; BLOCK]);

impl Block {
    pub(crate) const ZERO: Self = Self([0.0; BLOCK]);

    #[inline(always)]
    pub(super) fn of(entry: impl Fn(usize) -> f64) -> Self {
        let mut block = Self::ZERO;
        for row in 0..BLOCK {
            block[row] = entry(row);
        }
        block
    }
}

impl Deref for Block {
    type Target = [f64; BLOCK];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A tape with one output and no matrix exponential. Its first inputs are shared by all rows, and the
/// rest are columns.
#[derive(Debug, Clone)]
pub(crate) struct RowMachine {
    tape: Arc<Tape>,
    shared: usize,
    /// Whether each slot needs an adjoint, which columns and constants do not.
    varies: Vec<bool>,
    values: Vec<Block>,
    slopes: Vec<[Block; 2]>,
    adjoints: Vec<Block>,
}

impl RowMachine {
    pub(crate) fn new(tape: Arc<Tape>, shared: usize) -> Self {
        let mut varies: Vec<bool> = (0..tape.initial.len()).map(|slot| slot < shared).collect();
        tape.steps.iter().for_each(|step| varies[step.result as usize] = true);
        Self {
            values: tape.initial.iter().map(|&value| Block::of(|_| value)).collect(),
            slopes: vec![[Block::ZERO; 2]; tape.steps.len()],
            adjoints: vec![Block::ZERO; tape.initial.len()],
            varies,
            shared,
            tape,
        }
    }

    /// Sets the shared inputs, and clears their gradient.
    pub(crate) fn begin(&mut self, shared: impl Iterator<Item = f64>) {
        self.values.iter_mut().zip(shared).for_each(|(block, value)| block.fill(value));
        self.adjoints[..self.shared].fill(Block::ZERO);
    }

    /// The output for one block of each column.
    pub(crate) fn run(&mut self, columns: &[Block]) -> &Block {
        Arch::new().dispatch(Forward(self, columns));
        &self.values[self.tape.outputs[0]]
    }

    /// The weighted sum of the outputs, whose gradient is added. Each `width` columns are followed by
    /// their weights.
    pub(crate) fn total(&mut self, blocks: &[Block], width: usize) -> f64 {
        Arch::new().dispatch(Total(self, blocks, width))
    }

    /// The gradient in the shared inputs, summed since [`Self::begin`].
    pub(crate) fn gradient(&self) -> impl Iterator<Item = f64> {
        self.adjoints[..self.shared].iter().map(|block| block.iter().sum())
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, columns: &[Block]) {
        let Self { tape, shared, values, slopes, .. } = self;
        for (slot, column) in values[*shared..].iter_mut().zip(columns) {
            *slot = *column;
        }
        for (step, slopes) in tape.steps.iter().zip(slopes) {
            let (earlier, rest) = values.split_at_mut(step.result as usize);
            match step.work {
                Work::Sum(terms) => rest[0] = sum::<S>(tape.terms(terms), earlier),
                Work::Apply(function, [x, y]) => {
                    apply::<S>(function, [&earlier[x as usize], &earlier[y as usize]], &mut rest[0], slopes);
                }
            }
        }
    }

    #[inline(always)]
    fn backward(&mut self, weights: &Block) {
        let Self { tape, varies, values, slopes, adjoints, .. } = self;
        add_chained(&mut adjoints[tape.outputs[0]], weights, 1.0, &values[tape.one() as usize]);
        for (step, slopes) in tape.steps.iter().zip(&*slopes).rev() {
            // Taking the adjoint leaves the slot clear for the next block.
            let weights = std::mem::replace(&mut adjoints[step.result as usize], Block::ZERO);
            match step.work {
                Work::Sum(terms) => {
                    for &Term { coefficient, factors: [x, y] } in tape.terms(terms) {
                        let (x, y) = (x as usize, y as usize);
                        if varies[x] {
                            let coefficient = if x == y { 2.0 * coefficient } else { coefficient };
                            add_chained(&mut adjoints[x], &weights, coefficient, &values[y]);
                        }
                        if varies[y] && x != y {
                            add_chained(&mut adjoints[y], &weights, coefficient, &values[x]);
                        }
                    }
                }
                Work::Apply(Function::Shift | Function::Gate, _) => {}
                Work::Apply(function, operands) => {
                    for (&slot, slopes) in operands.iter().zip(slopes).take(function.arity()) {
                        if varies[slot as usize] {
                            add_chained(&mut adjoints[slot as usize], &weights, 1.0, slopes);
                        }
                    }
                }
            }
        }
    }
}

// Closures this large would not be inlined into the vector code.
struct Forward<'a>(&'a mut RowMachine, &'a [Block]);
struct Total<'a>(&'a mut RowMachine, &'a [Block], usize);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        self.0.forward::<S>(self.1);
    }
}

impl WithSimd for Total<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> f64 {
        let (Self(machine, blocks, width), mut totals) = (self, Block::ZERO);
        for block in blocks.chunks_exact(width + 1) {
            machine.forward::<S>(&block[..width]);
            add_chained(&mut totals, &block[width], 1.0, &machine.values[machine.tape.outputs[0]]);
            machine.backward(&block[width]);
        }
        totals.iter().sum()
    }
}

#[inline(always)]
fn sum<S: Simd>(terms: &[Term], values: &[Block]) -> Block {
    let mut sums = Block::ZERO;
    for term in terms {
        let (x, y) = (&values[term.factors[0] as usize], &values[term.factors[1] as usize]);
        sums = Block::of(|row| fused::<S>(term.coefficient * x[row], y[row], sums[row]));
    }
    sums
}

#[inline(always)]
fn apply<S: Simd>(function: Function, operands: [&Block; 2], out: &mut Block, slopes: &mut [Block; 2]) {
    // Naming the function in each arm lets the compiler specialise the loop.
    match function {
        Function::Divide => each_row(Function::Divide, operands, out, slopes),
        Function::Sqrt => each_row(Function::Sqrt, operands, out, slopes),
        Function::Abs => each_row(Function::Abs, operands, out, slopes),
        Function::Gate => each_row(Function::Gate, operands, out, slopes),
        Function::Shift => each_row(Function::Shift, operands, out, slopes),
        _ if elementary::apply::<S>(function, operands, out, slopes) => {}
        _ => each_row(function, operands, out, slopes),
    }
}

#[inline(always)]
fn each_row(function: Function, [x, y]: [&Block; 2], out: &mut Block, slopes: &mut [Block; 2]) {
    for row in 0..BLOCK {
        (out[row], [slopes[0][row], slopes[1][row]]) = function.apply(x[row], y[row]);
    }
}

#[inline(always)]
fn add_chained(sums: &mut Block, weights: &Block, coefficient: f64, slopes: &Block) {
    *sums = Block::of(|row| sums[row] + chained(weights[row], coefficient * slopes[row]));
}
