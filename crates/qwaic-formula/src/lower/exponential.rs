//! The matrix exponential, in closed form wherever the zeros of the matrix allow.

use super::value::{Complex, Shape, Value};
use crate::program::{Function, Graph, Real};

/// The most rows in a block that has no closed form.
const LARGEST_BLOCK: usize = 64;

/// The exponential of a square matrix, one diagonal block at a time.
pub(super) fn exponential(matrix: &Value, graph: &mut Graph) -> Result<Value, String> {
    let mut result = Value::from_fn(matrix.shape, |_, _| Complex::ZERO);
    for members in blocks(matrix) {
        let dim = members.len();
        let block =
            Value::from_fn(Shape::square(dim), |row, column| matrix.at(members[row], members[column]));
        let entries = match closed_form(&block, graph) {
            Some(entries) => entries,
            None => by_series(&block, graph)?,
        };
        for (index, entry) in entries.into_iter().enumerate() {
            result.entries[members[index / dim] * matrix.shape.rows + members[index % dim]] = entry;
        }
    }
    Ok(result)
}

/// The sets of indices that entries other than zero join.
fn blocks(matrix: &Value) -> Vec<Vec<usize>> {
    let (mut left, mut blocks): (Vec<usize>, _) = ((0..matrix.shape.rows).rev().collect(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut members, mut visited) = (vec![first], 0);
        while let Some(&member) = members.get(visited) {
            let joined = |other: &mut usize| {
                matrix.at(member, *other) != Complex::ZERO || matrix.at(*other, member) != Complex::ZERO
            };
            members.extend(left.extract_if(.., joined));
            visited += 1;
        }
        members.sort_unstable();
        blocks.push(members);
    }
    blocks
}

/// With A = m I + B and B^2 = s I for a real s, exp A = e^m (cosh(sqrt s) I + B sinh(sqrt s) / sqrt s).
/// That covers every rotation by a Pauli string, and every Hamiltonian of one qubit.
fn closed_form(block: &Value, graph: &mut Graph) -> Option<Vec<Complex>> {
    let (a, b, c, d) = match block.entries[..] {
        [only] => return Some(vec![only.exp(graph)]),
        [a, b, c, d] => (a, b, c, d),
        _ => return None,
    };
    let [mean, gap] =
        [d, d.negated()].map(|d| a.plus(d, graph).times(Complex::real(Real::Known(0.5)), graph));
    let square = gap.times(gap, graph).plus(b.times(c, graph), graph);
    if square.im != Real::ZERO {
        return None;
    }
    let size = mean.exp(graph);
    let [even, odd] = [Function::CoshRoot, Function::SinhcRoot]
        .map(|function| Complex::real(graph.unary(function, square.re)).times(size, graph));
    let [gap, b, c] = [gap, b, c].map(|entry| entry.times(odd, graph));
    Some(vec![even.plus(gap, graph), b, c, even.plus(gap.negated(), graph)])
}

fn by_series(block: &Value, graph: &mut Graph) -> Result<Vec<Complex>, String> {
    let dim = block.shape.rows;
    if dim > LARGEST_BLOCK {
        return Err(format!(
            "this exponential couples {dim} rows, and the limit is {LARGEST_BLOCK}; write it as a product of smaller ones"
        ));
    }
    let parts: Vec<Real> = block.entries.iter().flat_map(|entry| [entry.re, entry.im]).collect();
    if graph.nodes(parts.iter().copied()).into_iter().any(|node| graph.uses(node).data) {
        return Err(
            "this matrix exponential depends on the data, which only a Hermitian or anti-Hermitian 2 by 2 \
                    one may; write it out through its eigenvalues"
                .into(),
        );
    }
    let is_real = block.entries.iter().all(|entry| entry.im == Real::ZERO);
    let entry = |parts: &[Real]| Complex { re: parts[0], im: if is_real { Real::ZERO } else { parts[1] } };
    Ok(graph.exponential(dim, &parts).chunks(2).map(entry).collect())
}
