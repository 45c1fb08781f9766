//! Traces against products of local operators, one site at a time. No product is ever built.

mod components;
mod merged;
mod site;
mod tree;

use pulp::{Arch, Simd, WithSimd};

use self::components::{Components, site_basis};
use self::site::SiteMap;
use self::tree::{Tree, Visitor};
use super::{CellMap, Scratch};
use crate::simd::{self, Aligned, LEAST_WEIGHT};
use crate::state::Hermitian;

/// The map H -> Tr(O_x H), where O_x is a product of one operator from each site's list.
#[derive(Debug, Clone)]
pub(crate) struct Contraction {
    arch: Arch,
    components: Components,
    tree: Tree,
    /// Each place among the leaves that holds a cell, in order, with that cell.
    slots: Vec<(u32, u32)>,
}

impl Contraction {
    /// Each of `cells` picks an operator at every site, as a mixed-radix number whose leading digit
    /// is site 0, the leftmost tensor factor. No product may be listed twice.
    pub(crate) fn new(sites: &[Vec<Hermitian>], cells: &[usize]) -> Self {
        let dims: Vec<usize> = sites.iter().map(|operators| operators[0].dim()).collect();
        let expand = |operators: &Vec<Hermitian>| {
            let basis = site_basis(operators[0].dim());
            let coefficients = operators.iter().flat_map(|o| basis.iter().map(|b| o.dot(b) / b.dot(b)));
            SiteMap::new(basis.len(), coefficients.collect())
        };
        let (tree, slots) = Tree::new(&sites.iter().map(expand).collect::<Vec<_>>(), cells);
        let mut slots: Vec<(u32, u32)> = slots.into_iter().zip(0..).collect();
        slots.sort_unstable_by_key(|slot| slot.0);
        Self { arch: simd::arch(), components: Components::new(&dims), tree, slots }
    }

    /// One number for each cell, in the order that [`Self::score`] reads.
    pub(crate) fn arrange(&self, values: &[f64]) -> Aligned {
        let mut arranged = simd::zeros(self.tree.visited_len());
        self.slots.iter().for_each(|&(slot, cell)| arranged[slot as usize] = values[cell as usize]);
        arranged
    }

    /// About how many nanoseconds a gradient takes.
    pub(crate) fn cost(&self) -> f64 {
        0.7 * self.tree.visited_len() as f64 + 4.0 * self.components.len() as f64
    }

    /// Returns the sum of n_x ln Tr(O_x H), and sets `gradient` to the sum of n_x O_x / Tr(O_x H).
    pub(crate) fn score(
        &self,
        counts: &Aligned,
        operator: &Hermitian,
        gradient: Option<&mut Hermitian>,
        scratch: &mut Scratch,
    ) -> f64 {
        if gradient.is_some() {
            self.pass(Some(operator), Score::<true> { counts, total: 0.0 }, gradient, scratch).total
        } else {
            self.pass(Some(operator), Score::<false> { counts, total: 0.0 }, None, scratch).total
        }
    }

    /// Only the gradient of [`Self::score`].
    pub(crate) fn slope(
        &self,
        counts: &Aligned,
        operator: &Hermitian,
        gradient: &mut Hermitian,
        scratch: &mut Scratch,
    ) {
        self.pass(Some(operator), Slope(counts), Some(gradient), scratch);
    }

    fn pass<V: Visitor>(
        &self,
        input: Option<&Hermitian>,
        visitor: V,
        output: Option<&mut Hermitian>,
        scratch: &mut Scratch,
    ) -> V {
        let len = self.components.len() + self.components.len().max(self.tree.scratch_len());
        scratch
            .lend(len, |scratch, _| self.arch.dispatch(Pass { map: self, input, visitor, output, scratch }))
    }
}

impl CellMap for Contraction {
    fn apply(&self, operator: &Hermitian, values: &mut [f64], scratch: &mut Scratch) {
        self.pass(Some(operator), Gather(&self.slots, values), None, scratch);
    }

    fn adjoint(&self, values: &[f64], operator: &mut Hermitian, scratch: &mut Scratch) {
        self.pass(None, Scatter(&self.slots, values), Some(operator), scratch);
    }
}

/// From an operator to the leaves, and from the leaves back to an operator.
struct Pass<'a, V> {
    map: &'a Contraction,
    input: Option<&'a Hermitian>,
    visitor: V,
    output: Option<&'a mut Hermitian>,
    scratch: &'a mut [f64],
}

impl<V: Visitor> WithSimd for Pass<'_, V> {
    type Output = V;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> V {
        let (components, scratch) = self.scratch.split_at_mut(self.map.components.len());
        if let Some(operator) = self.input {
            self.map.components.apply(simd, operator, components, scratch);
        }
        self.map.tree.walk(simd, components, &mut self.visitor, scratch);
        if let Some(operator) = self.output {
            self.map.components.adjoint(simd, components, operator, scratch);
        }
        self.visitor
    }
}

/// Takes the slots that lie in the next leaf, as places in it with their cells.
#[inline(always)]
fn take<'a>(
    slots: &mut &'a [(u32, u32)],
    offset: usize,
    len: usize,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let count = slots[..len.min(slots.len())].partition_point(|slot| (slot.0 as usize) < offset + len);
    let own;
    (own, *slots) = slots.split_at(count);
    own.iter().map(move |&(slot, cell)| (slot as usize - offset, cell as usize))
}

/// Copies the leaves out to the cells.
struct Gather<'a>(&'a [(u32, u32)], &'a mut [f64]);

impl Visitor for Gather<'_> {
    const FORWARD: bool = true;
    const BACKWARD: bool = false;

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, offset: usize, leaf: &mut [f64]) {
        let values = &mut *self.1;
        take(&mut self.0, offset, leaf.len()).for_each(|(place, cell)| values[cell] = leaf[place]);
    }
}

/// Copies the cells into the leaves.
struct Scatter<'a>(&'a [(u32, u32)], &'a [f64]);

impl Visitor for Scatter<'_> {
    const FORWARD: bool = false;
    const BACKWARD: bool = true;

    #[inline(always)]
    fn visit<S: Simd>(&mut self, _: S, offset: usize, leaf: &mut [f64]) {
        let values = self.1;
        leaf.fill(0.0);
        take(&mut self.0, offset, leaf.len()).for_each(|(place, cell)| leaf[place] = values[cell]);
    }
}

/// Turns each weight w into the slope n / w, given the counts n.
struct Slope<'a>(&'a [f64]);

impl Visitor for Slope<'_> {
    const FORWARD: bool = true;
    const BACKWARD: bool = true;

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, offset: usize, leaf: &mut [f64]) {
        for (weight, &count) in
            S::as_mut_simd_f64s(leaf).0.iter_mut().zip(S::as_simd_f64s(&self.0[offset..]).0)
        {
            *weight = simd.div_f64s(count, simd.max_f64s(*weight, simd.splat_f64s(LEAST_WEIGHT)));
        }
    }
}

/// Sums n ln w over the leaves, and turns each weight w into the slope n / w.
struct Score<'a, const SLOPE: bool> {
    counts: &'a [f64],
    total: f64,
}

impl<const SLOPE: bool> Visitor for Score<'_, SLOPE> {
    const FORWARD: bool = true;
    const BACKWARD: bool = SLOPE;

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, offset: usize, leaf: &mut [f64]) {
        self.total += simd::score_vectors::<S, SLOPE>(simd, &self.counts[offset..][..leaf.len()], leaf);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::RngExt;

    use super::*;
    use crate::random::{Purpose, stream};
    use crate::state::Axis;
    use crate::testing::{assert_close, cases, random_state};

    /// A site's operators: the six Pauli projectors for size 0, or random positive ones.
    fn site(dim: usize, size: usize, seed: u64) -> Vec<Hermitian> {
        match size {
            0 => Axis::projectors(),
            _ => (0..size as u64).map(|k| random_state(dim, dim, seed.wrapping_add(k))).collect(),
        }
    }

    fn dense(sites: &[Vec<Hermitian>], mut cell: usize) -> Hermitian {
        let mut factors = Vec::new();
        for operators in sites.iter().rev() {
            factors.insert(0, operators[cell % operators.len()].clone());
            cell /= operators.len();
        }
        Hermitian::kron(&factors)
    }

    fn check_against_dense(shapes: &[(usize, usize)], occupied: f64, seed: u64) {
        let mut rng = stream(seed, Purpose::Simulation, 0);
        let sites: Vec<_> = shapes.iter().map(|&(dim, size)| site(dim, size, rng.random())).collect();
        let all: usize = sites.iter().map(Vec::len).product();
        let always = rng.random_range(0..all);
        let cells: Vec<usize> =
            (0..all).rev().filter(|&x| x == always || rng.random_bool(occupied)).collect();
        let counts: Vec<f64> = cells.iter().map(|_| rng.random_range(0..4).into()).collect();
        let dim = sites.iter().map(|operators| operators[0].dim()).product();
        let state = random_state(dim, dim, seed);

        let (mut weights, mut score) = (Vec::new(), 0.0);
        let (mut sum, mut slope) = (Hermitian::zeros(dim), Hermitian::zeros(dim));
        for (&cell, &count) in cells.iter().zip(&counts) {
            let operator = dense(&sites, cell);
            let weight = operator.dot(&state);
            weights.push(weight);
            score += count * weight.ln();
            sum.add_scaled(count, &operator);
            slope.add_scaled(count / weight, &operator);
        }

        for arch in simd::instruction_sets() {
            let map = Contraction { arch, ..Contraction::new(&sites, &cells) };
            let (scratch, mut operator) = (&mut Scratch::default(), Hermitian::zeros(dim));
            let mut values = vec![0.0; cells.len()];
            map.apply(&state, &mut values, scratch);
            assert_close(&values, &weights, 1e-13);
            map.adjoint(&counts, &mut operator, scratch);
            assert_close(operator.packed(), sum.packed(), 1e-12);
            let counts = map.arrange(&counts);
            let with_gradient = map.score(&counts, &state, Some(&mut operator), scratch);
            assert_close(&[with_gradient, map.score(&counts, &state, None, scratch)], &[score; 2], 1e-12);
            assert_close(operator.packed(), slope.packed(), 1e-11);
            operator.scale(0.0);
            map.slope(&counts, &state, &mut operator, scratch);
            assert_close(operator.packed(), slope.packed(), 1e-11);
        }
    }

    #[test]
    fn pauli_bases_match_dense_effects_on_every_instruction_set() {
        for qubits in 1..=5 {
            check_against_dense(&vec![(2, 0); qubits], 1.0, qubits as u64);
        }
        check_against_dense(&[(2, 0); 6], 0.002, 6);
    }

    proptest! {
        #![proptest_config(cases(60))]

        #[test]
        fn any_local_operators_match_dense_products(
            shapes in prop::collection::vec(prop_oneof![Just((2, 0)), (Just(2), 1..8usize), (Just(3), 1..5usize)], 1..5),
            occupied in prop_oneof![Just(1.0), 0.0..0.2],
            seed: u64,
        ) {
            check_against_dense(&shapes, occupied, seed);
        }
    }
}
