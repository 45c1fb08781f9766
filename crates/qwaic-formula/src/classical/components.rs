//! A density multiplied out into a mixture of products of named densities.

use std::collections::HashMap;

use crate::lower::{Scope, Variate};
use crate::program::{Function, Graph, Node, Op, Real};

/// The most components, and the most variates in all of them.
const MOST_VARIATES: usize = 4096;

#[derive(Debug, Clone)]
pub(super) struct Component {
    pub(super) weight: Real,
    pub(super) variates: Vec<Variate>,
}

/// The components of `density`, if it has that form in the columns `responses`.
pub(super) fn components(scope: &mut Scope, density: Node, responses: &[Node]) -> Option<Vec<Component>> {
    let (graph, named) = (&mut scope.graph, &scope.densities);
    let mut responds = vec![false; graph.len()];
    responses.iter().for_each(|&node| responds[node] = true);
    for node in 0..graph.len() {
        responds[node] |= graph.op(node).operands().iter().any(|&operand| responds[operand]);
    }
    let needed = graph.needed(&[density], |node| !responds[node] || named.contains_key(&node));
    let mut expanded: HashMap<Node, Vec<Component>> = HashMap::new();
    for node in (0..=density).filter(|&node| needed[node]) {
        let components = match (named.get(&node), graph.op(node)) {
            _ if !responds[node] => vec![Component { weight: graph.real(node), variates: Vec::new() }],
            (Some(variates), _) => vec![Component { weight: Real::ONE, variates: variates.clone() }],
            (None, &Op::Apply(function, [x, y])) => join(function, &expanded[&x], &expanded[&y], graph)?,
            _ => return None,
        };
        let size: usize = components.iter().map(|component| component.variates.len().max(1)).sum();
        // These are kept, so they count for more than an operation.
        if size > MOST_VARIATES || !graph.afford(16 * size) {
            return None;
        }
        expanded.insert(node, components);
    }
    expanded.remove(&density)
}

fn join(function: Function, x: &[Component], y: &[Component], graph: &mut Graph) -> Option<Vec<Component>> {
    let negated = |component: &Component| Component { weight: -component.weight, ..component.clone() };
    Some(match function {
        Function::Add => [x, y].concat(),
        Function::Subtract => x.iter().cloned().chain(y.iter().map(negated)).collect(),
        Function::Negate => x.iter().map(negated).collect(),
        Function::Multiply if x.len() * y.len() <= MOST_VARIATES => {
            let product = |(x, y): (&Component, &Component)| Component {
                weight: graph.multiply(x.weight, y.weight),
                variates: [&x.variates[..], &y.variates].concat(),
            };
            x.iter().flat_map(|x| y.iter().map(move |y| (x, y))).map(product).collect()
        }
        _ => return None,
    })
}
