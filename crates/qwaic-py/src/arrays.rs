//! Numbers to and from NumPy, as the bytes of C-ordered float64 and complex128 arrays.

use qwaic::{Hermitian, c64};

pub const COMPLEX_BYTES: usize = 16;

pub fn reals(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().map(|&number| f64::from_ne_bytes(number)).collect()
}

pub fn complexes(bytes: &[u8]) -> Vec<c64> {
    reals(bytes).as_chunks().0.iter().map(|&[re, im]| c64::new(re, im)).collect()
}

pub fn bytes(reals: impl IntoIterator<Item = f64>) -> Vec<u8> {
    reals.into_iter().flat_map(f64::to_ne_bytes).collect()
}

pub fn state_bytes(state: &Hermitian) -> Vec<u8> {
    let dim = state.dim();
    bytes(
        (0..dim * dim)
            .map(|index| state.entry(index / dim, index % dim))
            .flat_map(|entry| [entry.re, entry.im]),
    )
}
