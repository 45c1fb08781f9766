//! From TOML to the parts of a model file.

use std::collections::HashMap;

use qwaic_core::experiment::check_dims;
use qwaic_core::quoted;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::strings::expression;
use super::{Body, Column, Definition, Variable};
use crate::lower::{Scope, declared_shape, is_reserved, suggestion};
use crate::{Expr, ExprKind, Fault, Law, Shape, Span, Support, parse};

const KEYS: [&str; 7] = ["state", "dims", "density", "data", "parameters", "define", "covariates"];
/// The most entries of one table or list.
const MOST_NAMES: usize = 512;
/// The most numbers in all parameters together.
const MOST_VALUES: usize = 4096;

type Item<'a> = &'a Spanned<DeValue<'a>>;
type Read<T> = Result<T, Fault>;

fn fault<T>(item: Item, message: impl Into<String>) -> Read<T> {
    Err(Fault::new(item.span().into(), message))
}

pub(super) fn read(text: &str) -> Read<(Vec<Variable>, Vec<Definition>, Body)> {
    let root = DeTable::parse(text).map_err(|error| {
        let message = format!("{}; a model file is TOML, with each expression in quotes", error.message());
        Fault::new(error.span().unwrap_or_default().into(), message)
    })?;
    let root = root.get_ref();
    if let Some((key, span, _)) = in_order(root).into_iter().find(|entry| !KEYS.contains(&entry.0)) {
        let advice = suggestion(key, KEYS.into_iter()).unwrap_or(format!("the keys are {}", KEYS.join(", ")));
        return Err(Fault::new(span, format!("a model file has no key {}; {advice}", quoted(key))));
    }
    let mut names = Names::default();
    let mut definitions = Vec::new();
    for (name, span, item) in table(root, "define")? {
        names.claim(name, span, "a definition")?;
        definitions.push(Definition { name: name.into(), value: expression(item, text)? });
    }
    let mut sizes = Scope::new(&definitions);
    let (mut parameters, mut values) = (Vec::new(), 0usize);
    for (name, span, item) in table(root, "parameters")? {
        names.claim(name, span, "a parameter")?;
        sizes.withhold(name, "is a parameter, and a size must be fixed; use a number");
        let parameter = variable(name, expression(item, text)?, &mut sizes)?;
        if parameter.law.support() == Support::Counts {
            return fault(
                item,
                format!(
                    "{} is a law of counts, and a prior must be continuous; try gamma or beta",
                    parameter.law.name()
                ),
            );
        }
        values = values.saturating_add(parameter.shape.size());
        if values > MOST_VALUES {
            return fault(
                item,
                format!("this brings the parameters above the limit of {MOST_VALUES} numbers; use fewer"),
            );
        }
        parameters.push(parameter);
    }
    let body = body(root, text, &mut names, &mut sizes)?;
    Ok((parameters, definitions, body))
}

fn body<'a>(root: &'a DeTable<'a>, text: &str, names: &mut Names<'a>, sizes: &mut Scope) -> Read<Body> {
    let refuse = |keys: &[&str], reason: &str| match keys.iter().find_map(|&key| root.get_key_value(key)) {
        Some((key, _)) => Err(Fault::new(key.span().into(), format!("{reason}; remove {}", key.get_ref()))),
        None => Ok(()),
    };
    if let Some(state) = root.get("state") {
        refuse(
            &["density", "data", "covariates"],
            "this is for a classical model, and the file has a state",
        )?;
        return Ok(Body::State {
            state: expression(state, text)?,
            dims: root.get("dims").map(dims).transpose()?,
        });
    }
    let Some(density) = root.get("density") else {
        let message =
            "the file has neither a state nor a density; put state = \"...\" above the first [table]";
        return Err(Fault::new(Span::default(), message));
    };
    refuse(&["dims"], "this is for a quantum model, and the file has a density")?;
    let Some(data) = root.get("data") else {
        return fault(density, "a density needs the names of its columns; add data = [\"x\"]");
    };
    let mut columns = Vec::new();
    for item in list(data, "[\"x\", \"y\"]")? {
        let Some(name) = item.get_ref().as_str() else {
            return fault(item, "the name of a column is needed; put it in quotes");
        };
        names.claim(name, item.span().into(), "a column")?;
        columns.push(Column { name: name.into(), span: item.span().into() });
    }
    let mut covariates = Vec::new();
    for (name, span, item) in table(root, "covariates")? {
        let covariate = variable(name, expression(item, text)?, sizes)?;
        if covariate.shape != Shape::NUMBER || columns.iter().all(|column| column.name != name) {
            let message =
                format!("a covariate is one column; list {} under data, and give it no size", quoted(name));
            return Err(Fault::new(span, message));
        }
        covariates.push(covariate);
    }
    Ok(Body::Density { density: expression(density, text)?, columns, covariates })
}

fn dims(item: Item) -> Read<(Vec<usize>, Span)> {
    let dim = |site: Item| {
        site.get_ref().as_integer().and_then(|n| usize::from_str_radix(n.as_str(), n.radix()).ok())
    };
    let Some(dims) = list(item, "[2, 3]")?.iter().map(dim).collect::<Option<Vec<usize>>>() else {
        return fault(item, "a dimension is a whole number; write dims = [2, 3]");
    };
    match check_dims(&dims) {
        Ok(_) => Ok((dims, item.span().into())),
        Err(_) => fault(item, "each dimension is at least 2, and their product at most 256; change them"),
    }
}

fn list<'a>(item: Item<'a>, example: &str) -> Read<&'a [Spanned<DeValue<'a>>]> {
    match item.get_ref().as_array() {
        Some(items) if (1..=MOST_NAMES).contains(&items.len()) => Ok(items),
        _ => fault(item, format!("a list of 1 to {MOST_NAMES} entries is needed; write one like {example}")),
    }
}

fn in_order<'a>(table: &'a DeTable<'a>) -> Vec<(&'a str, Span, Item<'a>)> {
    let mut entries: Vec<(&str, Span, Item)> =
        table.iter().map(|(key, item)| (key.get_ref().as_ref(), key.span().into(), item)).collect();
    entries.sort_by_key(|entry| entry.1.start);
    entries
}

fn table<'a>(root: &'a DeTable<'a>, key: &str) -> Read<Vec<(&'a str, Span, Item<'a>)>> {
    let Some(item) = root.get(key) else { return Ok(Vec::new()) };
    let Some(entries) = item.get_ref().as_table().map(in_order) else {
        return fault(item, format!("{key} is a table; write [{key}], and its entries on the lines below"));
    };
    if let Some(entry) = entries.get(MOST_NAMES) {
        return Err(Fault::new(
            entry.1,
            format!("[{key}] may have {MOST_NAMES} entries; gather some into vectors"),
        ));
    }
    // In TOML everything below a header belongs to its table.
    let is_body = |name: &str| {
        root.get("state").or(root.get("density")).is_none() && ["state", "density"].contains(&name)
    };
    match entries.iter().find(|entry| is_body(entry.0)) {
        Some((name, span, _)) => {
            Err(Fault::new(*span, format!("{name} is inside [{key}] here; move it above the first [table]")))
        }
        None => Ok(entries),
    }
}

/// `law(arguments)`, with sizes in square brackets for a vector or a matrix.
fn variable(name: &str, tree: Expr, scope: &mut Scope) -> Read<Variable> {
    let span = tree.span;
    let (call, sizes) = match tree.kind {
        ExprKind::Index(call, sizes) => (call.kind, sizes),
        other => (other, Vec::new()),
    };
    let ExprKind::Call(law, arguments) = call else {
        return Err(Fault::new(
            span,
            "a law is needed, such as uniform(0, 1); a fixed value belongs under [define]",
        ));
    };
    let Some(law) = Law::named(&law) else {
        let all: Vec<&str> = Law::all().map(Law::name).collect();
        let advice =
            suggestion(&law, all.iter().copied()).unwrap_or(format!("the laws are {}", all.join(", ")));
        return Err(Fault::new(span, format!("there is no law {}; {advice}", quoted(&law))));
    };
    if arguments.len() != law.arguments().len() {
        let usage = format!("{}({})", law.name(), law.arguments().join(", "));
        return Err(Fault::new(
            span,
            format!("the number of arguments is {}; write {usage}", arguments.len()),
        ));
    }
    Ok(Variable { name: name.into(), law, arguments, shape: declared_shape(&sizes, scope)?, span })
}

/// What each name of the file has been given to.
#[derive(Default)]
struct Names<'a>(HashMap<&'a str, &'static str>);

impl<'a> Names<'a> {
    fn claim(&mut self, name: &'a str, span: Span, role: &'static str) -> Read<()> {
        let is_name = parse(name).is_ok_and(|tree| tree.kind == ExprKind::Name(name.into()));
        let message = match self.0.insert(name, role) {
            _ if !is_name => format!(
                "{} cannot be a name; use letters, digits and _, and begin with a letter",
                quoted(name)
            ),
            _ if is_reserved(name) => {
                format!("{name} belongs to the language, and {role} may not shadow it; choose another name")
            }
            Some(earlier) => format!("{name} is already {earlier}; choose another name"),
            None => return Ok(()),
        };
        Err(Fault::new(span, message))
    }
}
