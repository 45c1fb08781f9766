//! The operators, and the shapes that they take. A refusal is a message, which the caller locates.

use qwaic_core::experiment::MAX_DIM;

use super::value::{Complex, Shape, Value};
use crate::fault::shown;
use crate::program::{Function, Graph, Real};

const MOST_ENTRIES: usize = MAX_DIM * MAX_DIM;
/// The largest fixed exponent of a matrix, or of anything that varies.
const LARGEST_EXPONENT: f64 = 1024.0;

pub(super) type Outcome<T = Value> = Result<T, String>;

/// Refuses a shape before anything of it is built.
pub(super) fn check_size(shape: Shape) -> Outcome<Shape> {
    if shape.size() > MOST_ENTRIES {
        return Err(format!(
            "this would be {shape}, and the limit is {MOST_ENTRIES} entries ({MAX_DIM} by {MAX_DIM}); make it smaller"
        ));
    }
    Ok(shape)
}

/// The one shape of those values that are not numbers.
pub(super) fn common_shape<'a>(values: impl IntoIterator<Item = &'a Value>) -> Outcome<Shape> {
    values.into_iter().filter(|value| !value.is_number()).try_fold(Shape::NUMBER, |shape, value| {
        if shape == Shape::NUMBER || shape == value.shape {
            return Ok(value.shape);
        }
        Err(format!("{shape} and {} do not match entry by entry; give them one shape", value.shape))
    })
}

pub(super) fn entrywise(x: &Value, y: &Value, mut join: impl FnMut(Complex, Complex) -> Complex) -> Outcome {
    let shape = common_shape([x, y])?;
    Ok(Value {
        shape,
        entries: (0..shape.size()).map(|index| join(x.spread(index), y.spread(index))).collect(),
    })
}

pub(crate) fn check_real(value: &Value) -> Outcome<()> {
    if value.entries.iter().any(|entry| entry.im != Real::ZERO) {
        return Err(
            "a real value is needed here, and this may be complex; take re(), im() or abs() of it".into()
        );
    }
    Ok(())
}

/// The value of a whole number that is known before the parameters are.
pub(super) fn whole_number(value: &Value) -> Outcome<usize> {
    match value.entries[..] {
        [Complex { re: Real::Known(number @ 0.0..), im: Real::ZERO }] if number.fract() == 0.0 => {
            Ok(number as usize)
        }
        _ => Err("a fixed whole number is needed here, such as 0, 1 or 2".into()),
    }
}

pub(super) fn add(x: &Value, y: &Value, graph: &mut Graph) -> Outcome {
    if x.shape != y.shape && (x.shape.is_matrix() || y.shape.is_matrix()) {
        return Err(format!(
            "{} and {} cannot be added; give them one shape (I is 2 by 2, and eye(n) is n by n)",
            x.shape, y.shape
        ));
    }
    entrywise(x, y, |x, y| x.plus(y, graph))
}

pub(super) fn multiply(x: &Value, y: &Value, graph: &mut Graph) -> Outcome {
    if x.is_number() || y.is_number() {
        return entrywise(x, y, |x, y| x.times(y, graph));
    }
    if x.shape.columns != y.shape.rows {
        return Err(format!(
            "{} cannot multiply {}; match columns to rows, or use dot(), kron() or times()",
            x.shape, y.shape
        ));
    }
    check_size(Shape { rows: x.shape.rows, columns: y.shape.columns })?;
    Ok(x.product(y, graph))
}

pub(super) fn divide(x: &Value, y: &Value, graph: &mut Graph) -> Outcome {
    if y.shape.is_matrix() {
        return Err(format!("the divisor is {}; divide by a number, or by a vector entry by entry", y.shape));
    }
    if y.entries.contains(&Complex::ZERO) {
        return Err("this divides by zero; change the divisor".into());
    }
    entrywise(x, y, |x, y| x.over(y, graph))
}

pub(super) fn power(base: &Value, exponent: &Value, graph: &mut Graph) -> Outcome {
    let fixed = |entry: Complex| entry.re.known().filter(|_| entry.im == Real::ZERO);
    let is_fixed = !base.shape.is_matrix() && base.entries.iter().all(|&entry| fixed(entry).is_some());
    let huge = exponent.entries.iter().filter_map(|&entry| fixed(entry)).find(|p| p.abs() > LARGEST_EXPONENT);
    if let Some(huge) = huge.filter(|_| !is_fixed) {
        return Err(format!(
            "the exponent is {}, and the limit is {LARGEST_EXPONENT} either way; use a smaller one",
            shown(huge)
        ));
    }
    if exponent.shape.is_matrix() {
        return Err(format!("the exponent is {}; use exp() for the exponential of a matrix", exponent.shape));
    }
    if base.shape.is_matrix() {
        return match whole_number(exponent) {
            Ok(exponent) if base.shape.rows == base.shape.columns => Ok(base.power(exponent as u32, graph)),
            _ => {
                Err("only a square matrix has powers, and only 0, 1, 2 and so on; change the exponent".into())
            }
        };
    }
    let whole = |entry: Complex| fixed(entry).filter(|p| p.fract() == 0.0 && !is_fixed);
    if exponent.entries.iter().any(|&entry| whole(entry).is_none()) {
        check_real(base)?;
    }
    entrywise(base, exponent, |base, exponent| match whole(exponent) {
        Some(exponent) => {
            let power = Value::from(base).power(exponent.abs() as u32, graph).entries[0];
            if exponent < 0.0 { Complex::ONE.over(power, graph) } else { power }
        }
        None if exponent.im == Real::ZERO => {
            Complex::real(graph.binary(Function::Power, base.re, exponent.re))
        }
        None => Complex::real(graph.unary(Function::Ln, base.re)).times(exponent, graph).exp(graph),
    })
}

/// A vector from numbers, or a matrix from its rows.
pub(super) fn stack(items: &[Value]) -> Outcome {
    let first = items[0].shape;
    if let Some(odd) = items.iter().find(|item| item.shape.is_matrix() || item.shape.size() != first.size()) {
        return Err(format!(
            "a list holds numbers, or rows of one length, and this has {} after {first}; mend its brackets",
            odd.shape
        ));
    }
    let shape = check_size(Shape { rows: items.len(), columns: first.size() })?;
    Ok(Value { shape, entries: items.iter().flat_map(|item| item.entries.iter().copied()).collect() })
}

/// An entry, or a row of a matrix as a vector.
pub(super) fn index(value: &Value, indices: &[usize]) -> Outcome {
    let Shape { rows, columns } = value.shape;
    match *indices {
        [index] if !value.shape.is_matrix() && index < value.shape.size() => Ok(value.entries[index].into()),
        [row] if row < rows => Ok(Value::vector(value.entries[row * columns..][..columns].to_vec())),
        [row, column] if row < rows && column < columns => Ok(value.at(row, column).into()),
        _ => Err(format!("{} has no such entry; indices count from 0", value.shape)),
    }
}
