//! A Kronecker product of site maps, applied depth first.
//!
//! Going depth first keeps the work in cache, never stores the whole output, and skips the
//! branches that hold no wanted row.

use pulp::{Simd, WithSimd};

use super::merged::Merged;
use super::site::SiteMap;

/// What happens to each leaf, a run of output rows, between the way down and the way back up.
pub(super) trait Visitor {
    /// Whether a leaf arrives holding its rows of the product.
    const FORWARD: bool;
    /// Whether what is left in the leaves is mapped back by the transpose.
    const BACKWARD: bool;
    /// `offset` counts the numbers in all the leaves visited before.
    fn visit<S: Simd>(&mut self, simd: S, offset: usize, leaf: &mut [f64]);
}

#[derive(Debug, Clone)]
pub(super) struct Tree {
    leading: Vec<SiteMap>,
    merged: Merged,
    /// For each leading site but the last, which of its branches lead to a wanted row.
    live: Vec<Vec<bool>>,
    visited_len: usize,
}

impl Tree {
    /// The product of `sites`, the first being the slowest index, and where the visitor will find
    /// each of the `wanted` rows.
    pub(super) fn new(sites: &[SiteMap], wanted: &[usize]) -> (Self, Vec<u32>) {
        let (leading, merged) = Merged::split(sites);
        let (merged_rows, block) = merged.output_run();
        let branching = &leading[..leading.len().saturating_sub(1)];
        let leaf_rows = merged_rows * leading.last().map_or(1, |site| site.rows);
        let mut reached = vec![false; branching.iter().map(|site| site.rows).product()];
        wanted.iter().for_each(|row| reached[row / leaf_rows] = true);
        let order: Vec<usize> = reached
            .iter()
            .scan(0, |seen, &live| Some(std::mem::replace(seen, *seen + usize::from(live))))
            .collect();
        let leaves = reached.iter().filter(|&&live| live).count().max(1);
        let mut live = Vec::new();
        for site in branching.iter().rev() {
            let parents = reached.chunks(site.rows).map(|children| children.contains(&true)).collect();
            live.insert(0, std::mem::replace(&mut reached, parents));
        }

        let leaf_len = leaf_rows / merged_rows * block;
        let slot = |row: usize| {
            order[row / leaf_rows] * leaf_len + row % leaf_rows / merged_rows * block + row % merged_rows
        };
        let slots = wanted.iter().map(|&row| slot(row) as u32).collect();
        (Self { leading, merged, live, visited_len: leaves * leaf_len }, slots)
    }

    /// The numbers in all the leaves that are visited.
    pub(super) fn visited_len(&self) -> usize {
        self.visited_len
    }

    /// The numbers of scratch space that [`Self::walk`] needs.
    pub(super) fn scratch_len(&self) -> usize {
        let mut node = self.merged.output_run().1 * self.merged.runs;
        let mut total = node;
        for site in &self.leading {
            node /= site.columns;
            total += node * site.rows;
        }
        total
    }

    /// Applies the product to `input`, visits the leaves, and maps them back into `input`.
    #[inline(always)]
    pub(super) fn walk<S: Simd, V: Visitor>(
        &self,
        simd: S,
        input: &mut [f64],
        visitor: &mut V,
        scratch: &mut [f64],
    ) {
        let (node, scratch) = scratch.split_at_mut(self.merged.output_run().1 * self.merged.runs);
        if V::FORWARD {
            self.merged.expand(simd, input, node);
        }
        simd.vectorize(Branch { tree: self, depth: 0, index: 0, offset: &mut 0, node, visitor, scratch });
        if V::BACKWARD {
            self.merged.contract(simd, node, input);
        }
    }
}

/// One step of the walk: the `index`-th node at `depth`.
struct Branch<'a, V> {
    tree: &'a Tree,
    depth: usize,
    index: usize,
    offset: &'a mut usize,
    node: &'a mut [f64],
    visitor: &'a mut V,
    scratch: &'a mut [f64],
}

impl<V: Visitor> WithSimd for Branch<'_, V> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { tree, depth, index, offset, node, visitor, scratch } = self;
        let Some(site) = tree.leading.get(depth) else {
            return visitor.visit(simd, 0, node);
        };
        let child_len = node.len() / site.columns;
        let (children, scratch) = scratch.split_at_mut(child_len * site.rows);
        if V::FORWARD {
            site.expand(
                simd,
                child_len / S::F64_LANES,
                S::as_simd_f64s(node).0,
                S::as_mut_simd_f64s(children).0,
            );
        }
        if let Some(live) = tree.live.get(depth) {
            for (row, node) in children.chunks_exact_mut(child_len).enumerate() {
                let index = index * site.rows + row;
                if live[index] {
                    simd.vectorize(Branch { tree, depth: depth + 1, index, offset, node, visitor, scratch });
                } else if V::BACKWARD {
                    node.fill(0.0);
                }
            }
        } else {
            visitor.visit(simd, *offset, children);
            *offset += children.len();
        }
        if V::BACKWARD {
            site.contract(
                simd,
                child_len / S::F64_LANES,
                S::as_simd_f64s(children).0,
                S::as_mut_simd_f64s(node).0,
            );
        }
    }
}
