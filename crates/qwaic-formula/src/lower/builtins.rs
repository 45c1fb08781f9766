//! The constants and the functions of the language.

use std::f64::consts::PI;

use qwaic_core::experiment::check_qubits;
use qwaic_core::state::{Axis, PauliString, qubit_ket};
use qwaic_core::{c64, quoted};

use super::exponential::exponential;
use super::operators::{Outcome, check_real, check_size, entrywise, whole_number};
use super::value::{Complex, Shape, Value};
use crate::program::{Function, Graph, Real};

const OF_ONE_REAL: [(&str, Function); 24] = [
    ("sqrt", Function::Sqrt),
    ("log", Function::Ln),
    ("ln", Function::Ln),
    ("log1p", Function::Ln1p),
    ("expm1", Function::Expm1),
    ("sin", Function::Sin),
    ("cos", Function::Cos),
    ("tan", Function::Tan),
    ("asin", Function::Asin),
    ("acos", Function::Acos),
    ("atan", Function::Atan),
    ("arcsin", Function::Asin),
    ("arccos", Function::Acos),
    ("arctan", Function::Atan),
    ("sinh", Function::Sinh),
    ("cosh", Function::Cosh),
    ("tanh", Function::Tanh),
    ("asinh", Function::Asinh),
    ("acosh", Function::Acosh),
    ("atanh", Function::Atanh),
    ("erf", Function::Erf),
    ("lgamma", Function::LnGamma),
    ("logistic", Function::Logistic),
    ("softplus", Function::Softplus),
];
const OF_TWO_REALS: [(&str, Function); 3] =
    [("atan2", Function::Atan2), ("min", Function::Min), ("max", Function::Max)];

/// The other functions, as a message shows their use. Those of the first list are reserved words.
const RESERVED: [&str; 8] = [
    "exp(x)",
    "abs(x)",
    "pauli(\"XZI\")",
    "ket(a, b, ...)",
    "proj(vector)",
    "diag(a, b, ...)",
    "kron(a, b, ...)",
    "dagger(matrix)",
];
const UNRESERVED: [&str; 11] = [
    "re(x)",
    "im(x)",
    "conj(x)",
    "transpose(matrix)",
    "trace(square matrix)",
    "eye(n)",
    "unit(vector)",
    "sum(vector)",
    "prod(vector)",
    "dot(vector, vector)",
    "times(a, b)",
];

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

fn lookup(table: &[(&str, Function)], name: &str) -> Option<Function> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// The name of a function of one real number.
pub(crate) fn name_of(function: Function) -> Option<&'static str> {
    let mut names = OF_ONE_REAL.into_iter().chain([("exp", Function::Exp), ("abs", Function::Abs)]);
    names.find(|entry| entry.1 == function).map(|entry| entry.0)
}

/// The names of all functions but the densities.
pub(super) fn functions() -> impl Iterator<Item = &'static str> {
    let reals = OF_ONE_REAL.iter().chain(&OF_TWO_REALS).map(|entry| entry.0);
    reals.chain(RESERVED.into_iter().chain(UNRESERVED).map(name_in))
}

/// Whether a file may not give this name to anything. Calls and variables cannot be confused, so
/// words that make good variables, such as `beta` and `re`, are left free.
pub(crate) fn is_reserved(name: &str) -> bool {
    constant(name).is_some()
        || ["normal", "binomial", "poisson"].contains(&name)
        || functions().any(|function| function == name) && !UNRESERVED.map(name_in).contains(&name)
}

pub(super) fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "pi" => Real::Known(PI).into(),
        "i" => Complex::known(c64::I).into(),
        "I" => Value::identity(2),
        "X" => Axis::X.matrix().into(),
        "Y" => Axis::Y.matrix().into(),
        "Z" => Axis::Z.matrix().into(),
        _ => return None,
    })
}

/// `pauli("XZ")` or `ket("0+")`.
pub(super) fn call_with_letters(name: &str, letters: &str, graph: &mut Graph) -> Outcome {
    let qubits = letters.chars().count();
    check_qubits(qubits)
        .map_err(|_| format!("there are {qubits} letters; give one a qubit, for 1 to 8 qubits"))?;
    if name == "pauli" {
        return Ok(letters.parse::<PauliString>().map_err(|error| error.to_string())?.matrix().into());
    }
    letters.chars().try_fold(Value::from(Real::ONE), |product, letter| {
        let ket = qubit_ket(letter).ok_or_else(|| {
            format!("{} names no ket; use the letters 0 1 + - H V D A R L", quoted(letters))
        })?;
        Ok(product.kron(&Value::vector(ket.map(Complex::known).to_vec()), graph))
    })
}

/// One of [`functions`].
pub(super) fn call(name: &str, arguments: &[Value], graph: &mut Graph) -> Outcome {
    let is_square = |value: &Value| value.shape.rows == value.shape.columns;
    let is_vector = |value: &Value| value.shape.columns == 1;
    let joined = || arguments.iter().flat_map(|value| value.entries.iter().copied()).collect::<Vec<_>>();
    Ok(match (name, arguments) {
        ("exp", [x]) if !x.shape.is_matrix() => x.map(|entry| entry.exp(graph)),
        ("exp", [x]) if is_square(x) => exponential(x, graph)?,
        ("abs", [x]) if !x.shape.is_matrix() => x.map(|entry| Complex::real(size(entry, graph))),
        ("re", [x]) => x.map(|entry| Complex::real(entry.re)),
        ("im", [x]) => x.map(|entry| Complex::real(entry.im)),
        ("conj", [x]) => x.map(Complex::conjugate),
        ("transpose", [x]) => x.transposed(),
        ("dagger", [x]) => x.adjoint(),
        ("trace", [x]) if is_square(x) => {
            Value::vector((0..x.shape.rows).map(|k| x.at(k, k)).collect()).total(graph).into()
        }
        ("eye", [dim]) if *dim != Real::ZERO.into() => {
            Value::identity(check_size(Shape::square(whole_number(dim)?))?.rows)
        }
        ("ket", _) if arguments.iter().all(is_vector) => {
            let entries = joined();
            check_size(Shape::vector(entries.len()))?;
            Value::vector(entries)
        }
        ("diag", _) if arguments.iter().all(is_vector) => {
            let entries = joined();
            check_size(Shape::square(entries.len()))?;
            Value::diagonal(&entries)
        }
        ("proj", [x]) if is_vector(x) => {
            check_size(Shape::square(x.shape.rows))?;
            x.product(&x.adjoint(), graph)
        }
        ("unit", [x]) if is_vector(x) => {
            let square = x.adjoint().product(x, graph).entries[0].re;
            let length = Complex::real(graph.unary(Function::Sqrt, square));
            x.map(|entry| entry.over(length, graph))
        }
        ("kron", [first, rest @ ..]) => rest.iter().try_fold(first.clone(), |product, factor| {
            let (left, right) = (product.shape, factor.shape);
            let shape =
                check_size(Shape { rows: left.rows * right.rows, columns: left.columns * right.columns })?;
            Outcome::Ok(if graph.afford(shape.size()) { product.kron(factor, graph) } else { product })
        })?,
        ("sum", [x]) => x.total(graph).into(),
        ("prod", [x]) => {
            x.entries.iter().fold(Complex::ONE, |product, &entry| product.times(entry, graph)).into()
        }
        ("dot", [x, y]) if is_vector(x) && x.shape == y.shape => x.adjoint().product(y, graph),
        ("times", [x, y]) => entrywise(x, y, |x, y| x.times(y, graph))?,
        _ => return call_on_reals(name, arguments, graph),
    })
}

fn size(entry: Complex, graph: &mut Graph) -> Real {
    if entry.im == Real::ZERO {
        return graph.unary(Function::Abs, entry.re);
    }
    let square = entry.squared_size(graph);
    graph.unary(Function::Sqrt, square)
}

/// Matrices are refused, because the function of a matrix is not that of its entries.
fn call_on_reals(name: &str, arguments: &[Value], graph: &mut Graph) -> Outcome {
    let (of_one, of_two) = (lookup(&OF_ONE_REAL, name), lookup(&OF_TWO_REALS, name));
    let has_matrix = arguments.iter().any(|value| value.shape.is_matrix());
    if of_one.or(of_two).is_some() {
        arguments.iter().try_for_each(check_real)?;
    }
    match (of_one, of_two, arguments) {
        (Some(function), _, [x]) if !has_matrix => Ok(x.map(|x| Complex::real(graph.unary(function, x.re)))),
        (_, Some(function), [x, y]) if !has_matrix => {
            entrywise(x, y, |x, y| Complex::real(graph.binary(function, x.re, y.re)))
        }
        _ => {
            let of_reals =
                format!("{name}({}) of numbers or vectors", if of_two.is_some() { "x, y" } else { "x" });
            let usage = RESERVED.into_iter().chain(UNRESERVED).find(|usage| name_in(usage) == name);
            let given: Vec<String> = arguments.iter().take(4).map(|value| value.shape.to_string()).collect();
            Err(format!("{name} cannot take {}; write {}", given.join(" and "), usage.unwrap_or(&of_reals)))
        }
    }
}
