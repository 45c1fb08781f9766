//! A graph laid out as a list of steps. Sums of products become single steps, since going from one step
//! to the next costs more than the arithmetic does.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::exponential::Exponential;
use super::{Function, Graph, Node, Op};

/// A sum this long takes no more terms, which keeps the layout linear in time.
const MOST_TERMS: usize = 64;

/// A coefficient times two slots. Missing factors are [`Tape::one`], and come last.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    pub(super) coefficient: f64,
    pub(super) factors: [u32; 2],
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Work {
    /// The terms from the first index up to the second.
    Sum([u32; 2]),
    Apply(Function, [u32; 2]),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub(super) work: Work,
    pub(super) result: u32,
}

/// A matrix exponential, and the steps between it and the one before.
#[derive(Debug, Clone)]
pub(super) struct Stage {
    pub(super) steps: Range<usize>,
    pub(super) operands: Vec<usize>,
    pub(super) first_result: usize,
}

impl Stage {
    pub(super) fn dim(&self) -> usize {
        (self.operands.len() / 2).isqrt()
    }
}

/// Every number has a slot, after those of its operands. The inputs have the first ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tape {
    pub(super) steps: Vec<Step>,
    pub(super) terms: Vec<Term>,
    pub(super) stages: Vec<Stage>,
    /// The constants in their slots, and zero in the others.
    pub(super) initial: Vec<f64>,
    pub(super) inputs: usize,
    pub(super) outputs: Vec<usize>,
}

impl Tape {
    /// The steps from `inputs`, which may be any nodes, to `outputs`, which must depend on no other input.
    pub(crate) fn new(graph: &Graph, inputs: &[Node], outputs: &[Node]) -> Arc<Self> {
        let mut slots = vec![None; graph.len()];
        inputs.iter().zip(0..).for_each(|(&node, slot)| slots[node] = Some(slot));
        let needed = graph.needed(outputs, |node| slots[node].is_some());
        let nodes: Vec<Node> =
            (0..graph.len()).filter(|&node| needed[node] && slots[node].is_none()).collect();
        let mut readers = vec![0u32; graph.len()];
        let operands = nodes.iter().flat_map(|&node| match graph.op(node) {
            Op::Apply(Function::Negate, operands) => &operands[..1],
            op => op.operands(),
        });
        operands.chain(outputs).for_each(|&node| readers[node] += 1);

        let initial = inputs.iter().map(|_| 0.0).chain([1.0]).collect();
        let tape = Self { initial, inputs: inputs.len(), ..Self::default() };
        let mut layout = Layout { graph, tape, slots, open: HashMap::new() };
        for node in nodes {
            layout.place(node);
            if readers[node] > 1 {
                layout.slot(node);
            }
        }
        layout.tape.outputs = outputs.iter().map(|&node| layout.slot(node) as usize).collect();
        Arc::new(layout.tape)
    }

    /// Roughly the cost of a run, in operations.
    pub(crate) fn work(&self) -> usize {
        let exponentials = self.stages.iter().map(|stage| Exponential::work(stage.dim()));
        self.initial.len() + self.terms.len() + self.outputs.len() + exponentials.sum::<usize>()
    }

    /// The slot that always holds 1.
    pub(super) fn one(&self) -> u32 {
        self.inputs as u32
    }

    #[inline(always)]
    pub(super) fn terms(&self, [first, end]: [u32; 2]) -> &[Term] {
        &self.terms[first as usize..end as usize]
    }

    pub(super) fn last_steps(&self) -> Range<usize> {
        self.stages.last().map_or(0, |stage| stage.steps.end)..self.steps.len()
    }

    fn push(&mut self, work: Work) -> u32 {
        let result = self.initial.len() as u32;
        self.steps.push(Step { work, result });
        self.initial.push(0.0);
        result
    }

    /// The slot of a sum.
    fn close(&mut self, terms: Vec<Term>) -> u32 {
        match terms[..] {
            [Term { coefficient: 1.0, factors: [slot, other] }] if other == self.one() => slot,
            [Term { coefficient, factors: [slot, _] }] if slot == self.one() => {
                self.initial.push(coefficient);
                self.initial.len() as u32 - 1
            }
            _ => {
                let first = self.terms.len() as u32;
                self.terms.extend(terms);
                self.push(Work::Sum([first, self.terms.len() as u32]))
            }
        }
    }
}

struct Layout<'a> {
    graph: &'a Graph,
    tape: Tape,
    slots: Vec<Option<u32>>,
    /// Sums that have no slot yet, as their only reader may take in their terms.
    open: HashMap<Node, Vec<Term>>,
}

impl Layout<'_> {
    fn place(&mut self, node: Node) {
        let terms = match *self.graph.op(node) {
            Op::Input => unreachable!("an output depends on an input that the tape was not given"),
            Op::Constant(_) => return,
            Op::Apply(Function::Negate, [x, _]) => negated(self.terms(x)),
            Op::Apply(Function::Multiply, operands) => vec![self.product(operands)],
            Op::Apply(function @ (Function::Add | Function::Subtract), operands) => {
                let [x, y] = operands.map(|operand| self.terms(operand));
                self.sum(x, if function == Function::Add { y } else { negated(y) })
            }
            Op::Apply(function, operands) => {
                let work = Work::Apply(function, operands.map(|operand| self.slot(operand)));
                self.slots[node] = Some(self.tape.push(work));
                return;
            }
            Op::Part(whole, index) => {
                self.slots[node] = Some(self.slot(whole) + index as u32);
                return;
            }
            Op::Exponential(ref operands) => {
                let operands: Vec<usize> = operands.iter().map(|&node| self.slot(node) as usize).collect();
                let (steps, first_result) = (self.tape.last_steps(), self.tape.initial.len());
                self.tape.initial.resize(first_result + operands.len(), 0.0);
                self.tape.stages.push(Stage { steps, operands, first_result });
                self.slots[node] = Some(first_result as u32);
                return;
            }
        };
        self.open.insert(node, terms);
    }

    fn slot(&mut self, node: Node) -> u32 {
        let slot = self.slots[node].unwrap_or_else(|| {
            let terms = self.terms(node);
            self.tape.close(terms)
        });
        self.slots[node] = Some(slot);
        slot
    }

    fn terms(&mut self, node: Node) -> Vec<Term> {
        match (self.graph.op(node), self.slots[node]) {
            (&Op::Constant(bits), _) => {
                vec![Term { coefficient: f64::from_bits(bits), factors: [self.tape.one(); 2] }]
            }
            (_, Some(slot)) => vec![self.plain(slot)],
            _ => self.open.remove(&node).expect("a node without a slot is read once"),
        }
    }

    fn plain(&self, slot: u32) -> Term {
        Term { coefficient: 1.0, factors: [slot, self.tape.one()] }
    }

    fn closed(&mut self, terms: Vec<Term>) -> Term {
        let slot = self.tape.close(terms);
        self.plain(slot)
    }

    /// Only products, which are rounded anyway, change their order. A difference that was exact stays so.
    fn sum(&mut self, x: Vec<Term>, y: Vec<Term>) -> Vec<Term> {
        let [x, y] = [x, y].map(|sum| if sum.len() < MOST_TERMS { sum } else { vec![self.closed(sum)] });
        let one = self.tape.one();
        let may_follow = |sum: &[Term]| sum.len() == 1 || sum.iter().all(|term| term.factors[1] != one);
        match (may_follow(&x), may_follow(&y)) {
            (_, true) => [x, y].concat(),
            (true, false) => [y, x].concat(),
            (false, false) => [x, vec![self.closed(y)]].concat(),
        }
    }

    fn product(&mut self, operands: [Node; 2]) -> Term {
        let [x, y] = operands.map(|operand| match self.terms(operand) {
            sum if sum.len() == 1 => sum[0],
            sum => self.closed(sum),
        });
        let one = self.tape.one();
        let degree = |term: &Term| term.factors.iter().filter(|&&slot| slot != one).count();
        let (in_range, too_many) = ((x.coefficient * y.coefficient).is_normal(), degree(&x) + degree(&y) > 2);
        let [x, y] = [x, y].map(|term| {
            if !in_range || too_many && degree(&term) == 2 { self.closed(vec![term]) } else { term }
        });
        let mut factors = x.factors.into_iter().chain(y.factors).filter(|&slot| slot != one);
        Term {
            coefficient: x.coefficient * y.coefficient,
            factors: [(); 2].map(|()| factors.next().unwrap_or(one)),
        }
    }
}

fn negated(terms: Vec<Term>) -> Vec<Term> {
    terms.into_iter().map(|term| Term { coefficient: -term.coefficient, ..term }).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::{Machine, Real, Uses};
    use super::*;
    use qwaic_core::random::{Purpose, stream};

    /// Each number is followed in plain arithmetic, with its slope in the first input.
    #[test]
    fn random_graphs_keep_their_values_and_slopes() {
        for seed in 0..300 {
            let (rng, mut graph) = (&mut stream(seed, Purpose::Simulation, 0), Graph::default());
            let (inputs, at) = ([(); 3].map(|()| graph.input(Uses::PARAMETERS)), [0.7, -0.4, 1.1]);
            let mut pool: Vec<_> =
                (0..3).map(|k| (Real::Plus(inputs[k]), at[k], f64::from(k == 0))).collect();
            pool.extend([0.5, -1.0, 1.25].map(|number| (Real::Known(number), number, 0.0)));
            for _ in 0..rng.random_range(1..150) {
                let last = if rng.random() { pool.len() - 1 } else { rng.random_range(0..pool.len()) };
                let ((x, a, da), (y, b, db)) = (pool[last], pool[rng.random_range(0..pool.len())]);
                pool.push(match rng.random_range(0..7) {
                    _ if a.abs() + b.abs() > 4.0 => (graph.unary(Function::Cos, x), a.cos(), -a.sin() * da),
                    0 | 1 => (graph.add(x, y), a + b, da + db),
                    2 | 3 => (graph.subtract(y, x), b - a, db - da),
                    _ => (graph.multiply(x, y), a * b, a * db + da * b),
                });
            }
            let kept: Vec<_> = pool.into_iter().rev().step_by(17).collect();
            let outputs = graph.nodes(kept.iter().map(|entry| entry.0));
            let mut machine = Machine::new(Tape::new(&graph, &inputs, &outputs));
            machine.run(&[&at]);
            let close = |found: f64, exact: f64| (found - exact).abs() < 1e-9 * (1.0 + exact.abs());
            assert!(machine.outputs().zip(&kept).all(|(value, entry)| close(value, entry.1)), "{seed}");
            assert!(machine.tangent(0).zip(&kept).all(|(slope, entry)| close(slope, entry.2)), "{seed}");
            assert!(close(machine.pull_back([1.0])[0], kept[0].2), "{seed}");
        }
    }

    #[test]
    fn a_difference_that_was_exact_stays_so() {
        let mut graph = Graph::default();
        let inputs = [(); 4].map(|()| graph.input(Uses::PARAMETERS));
        let [a, b, c, d] = inputs.map(Real::Plus);
        let (small, gap) = (graph.add(a, b), graph.subtract(c, d));
        let total = graph.add(small, gap);
        let outputs = graph.nodes([total]);
        let mut machine = Machine::new(Tape::new(&graph, &inputs, &outputs));
        machine.run(&[&[1e-30, 1e-30, 5.0, 5.0]]);
        assert_eq!(machine.output(0), 2e-30);
    }
}
