//! Parameter values as a user types them: `t=pi/4,a=[1,2]`.

use std::collections::HashMap;

use qwaic_core::{Result, quoted};

use crate::lower::{Scope, Value};
use crate::program::{Graph, Real};
use crate::{Expr, Fault, ModelFile, Shape, Span, Variable, parse};

/// The names and the expressions of `name=expression,...`. Spans count the bytes of `text`.
pub fn assignments(text: &str) -> Result<Vec<(&str, Span, Expr)>, Fault> {
    let (mut depth, mut start, mut found) = (0i64, 0, Vec::new());
    let pieces = text.split(|letter| {
        depth += i64::from(matches!(letter, '(' | '[')) - i64::from(matches!(letter, ')' | ']'));
        letter == ',' && depth <= 0
    });
    for piece in pieces.filter(|_| !text.trim().is_empty()) {
        let Some((name, value)) = piece.split_once('=') else {
            return Err(Fault::new(
                (start..start + piece.len()).into(),
                "this has no = sign; write name=value",
            ));
        };
        let first = start + name.len() + 1;
        let moved = |span: Span| Span { start: first + span.start, end: first + span.end };
        let mut tree = parse(value).map_err(|fault| Fault { span: moved(fault.span), ..fault })?;
        tree.relocate(&moved);
        found.push((name.trim(), (first - 1 - name.trim_start().len()..first - 1).into(), tree));
        start += piece.len() + 1;
    }
    Ok(found)
}

impl ModelFile {
    /// The values that `name=expression,...` gives to all parameters. An expression may use the names
    /// before it, and a number fills a vector or a matrix. `origin` names the text in messages.
    pub fn point(&self, origin: &str, text: &str) -> Result<Vec<f64>> {
        let (_, values) =
            self.read_point(text, Graph::default()).map_err(|fault| fault.locate(origin, text))?;
        Ok(values.into_iter().filter_map(Real::known).collect())
    }

    /// Text that [`Self::point`] reads as these values, each as its shortest decimal.
    pub fn point_text(&self, values: &[f64]) -> String {
        let mut rest = values;
        let assignment = |parameter: &Variable| {
            let own = rest.split_off(..parameter.shape.size()).unwrap_or_default();
            match parameter.shape {
                Shape { columns: 1, .. } => format!("{}={own:?}", parameter.name),
                Shape { columns, .. } => {
                    format!("{}={:?}", parameter.name, own.chunks(columns).collect::<Vec<_>>())
                }
            }
        };
        self.parameters.iter().map(assignment).collect::<Vec<_>>().join(",")
    }

    /// The values as numbers of `graph`.
    pub(crate) fn read_point(&self, text: &str, graph: Graph) -> Result<(Graph, Vec<Real>), Fault> {
        let (mut scope, mut given) = (Scope::new(&[]), HashMap::new());
        scope.graph = graph;
        for parameter in &self.parameters {
            scope.withhold(&parameter.name, "has no value yet; give it earlier");
        }
        for (name, span, tree) in assignments(text)? {
            let Some(parameter) = self.parameters.iter().find(|parameter| parameter.name == name) else {
                let names: Vec<&str> =
                    self.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
                let message =
                    format!("the model has no parameter {}; it has {}", quoted(name), names.join(", "));
                return Err(Fault::new(span, message));
            };
            let (value, shape) = (scope.lower_real(&tree)?, parameter.shape);
            let fits = value.shape == shape || !shape.is_matrix() && value.shape.size() == shape.size();
            if !fits && value.shape != Shape::NUMBER {
                return Err(Fault::new(tree.span, format!("this is {}; give {shape}", value.shape)));
            }
            let entries: Vec<Real> = (0..shape.size()).map(|index| value.spread(index).re).collect();
            scope.bind(name, Value::of_reals(shape, entries.iter().copied()));
            if given.insert(name, entries).is_some() {
                return Err(Fault::new(span, format!("{name} already has a value; give it once")));
            }
        }
        let mut values = Vec::new();
        for name in self.parameters.iter().map(|parameter| parameter.name.as_str()) {
            let end = (text.len()..text.len()).into();
            let entries = given
                .get(name)
                .ok_or_else(|| Fault::new(end, format!("{name} has no value; add {name}=...")))?;
            values.extend(entries);
        }
        Ok((scope.graph, values))
    }
}
