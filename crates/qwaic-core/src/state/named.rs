//! States by name.

use faer::c64;

use super::TargetState;
use super::ket::parse_ket;
use crate::experiment::{check_register, check_register_qubits, digits};
use crate::{Result, invalid, quoted};

/// Reads a name such as `ghz` or `ghz:3`, or a ket such as `|00> + i|11>`.
///
/// `dims` are the sites of the data, if there are any. They size a name, and the state must fit them.
pub fn parse_state(text: &str, dims: Option<&[usize]>) -> Result<TargetState> {
    let state = if text.contains('|') {
        TargetState::from_ket(&parse_ket(text, dims.unwrap_or_default())?)?
    } else {
        named(text, dims)?
    };
    dims.map_or(Ok(()), |dims| state.check_dims(dims))?;
    Ok(state)
}

fn named(text: &str, dims: Option<&[usize]>) -> Result<TargetState> {
    let lower = text.trim().to_lowercase();
    let (name, size) =
        lower.split_once(':').map_or((lower.as_str(), None), |(name, size)| (name.trim(), Some(size)));
    let sites = || match (size, dims) {
        (Some(size), _) => {
            let unreadable =
                |_| invalid!("{} is not a number of qubits; write it as in {name}:3", quoted(size));
            let count = size.trim().parse().map_err(unreadable)?;
            dims.filter(|dims| dims.len() == count)
                .map_or_else(|| Ok(vec![2; check_register_qubits(count)?]), |dims| Ok(dims.to_vec()))
        }
        (None, Some(dims)) => Ok(dims.to_vec()),
        (None, None) => Err(invalid!("{name} needs a number of qubits; write it as in {name}:3")),
    };
    let superposition = |includes: &dyn Fn(&[usize]) -> bool| {
        let dims = sites()?;
        let amplitude = |index: usize| f64::from(includes(&digits(index as u64, &dims))).into();
        TargetState::from_ket(&(0..check_register(&dims)?).map(amplitude).collect::<Vec<_>>())
    };
    let pair = |ket: &str| match size {
        Some(size) if size.trim() != "2" => {
            Err(invalid!("{name} is a state of 2 qubits; use ghz for other sizes"))
        }
        _ => TargetState::from_ket(&parse_ket(ket, &[])?),
    };
    match name {
        "ghz" => superposition(&|digits| digits.iter().all(|&digit| digit == digits[0])),
        "w" => superposition(&|digits| digits.iter().sum::<usize>() == 1),
        "zero" => superposition(&|digits| digits.iter().all(|&digit| digit == 0)),
        "plus" => superposition(&|_| true),
        "mixed" => {
            let dim = check_register(&sites()?)?;
            let identity: Vec<c64> = (0..dim * dim).map(|k| f64::from(k % (dim + 1) == 0).into()).collect();
            TargetState::from_matrix(dim, &identity)
        }
        "bell" | "phi+" => pair("|00>+|11>"),
        "phi-" => pair("|00>-|11>"),
        "psi+" => pair("|01>+|10>"),
        "psi-" => pair("|01>-|10>"),
        _ => Err(invalid!(
            "there is no state {}; use ghz, w, bell, phi+, phi-, psi+, psi-, zero, plus or mixed, a ket such as \
             \"|00>+i|11>\", or a .npy file",
            quoted(text)
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn names_equal_their_kets() {
        let density = |text: &str| parse_state(text, Some(&[2; 3])).unwrap().density().clone();
        for (name, ket) in
            [("GHZ", "|000>+|111>"), ("w:3", "|001>+|010>+|100>"), ("zero", "|000>"), ("plus", "|+++>")]
        {
            assert_close(density(name).packed(), density(ket).packed(), 1e-15);
        }
    }

    #[test]
    fn qudits_have_names_and_kets_too() {
        let density = |text: &str| parse_state(text, Some(&[3, 4])).unwrap().density().clone();
        assert_close(density("ghz").packed(), density("|00>+|11>+|2,2>").packed(), 1e-15);
        assert_eq!(density("|13>").entry(7, 7), c64::ONE);
        assert!(parse_state("|30>", Some(&[3, 4])).is_err());
    }

    #[test]
    fn a_size_that_is_missing_wrong_or_huge_is_refused() {
        assert!(parse_state("ghz", None).unwrap_err().to_string().contains("ghz:3"));
        assert!(parse_state("bell", Some(&[2; 3])).unwrap_err().to_string().contains("dimension 8"));
        assert!(parse_state("ghz:40", None).unwrap_err().to_string().contains("limit"));
    }
}
