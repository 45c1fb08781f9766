//! Maps of products of local operators.

use crate::Result;
use crate::measurement::contraction::Contraction;
use crate::measurement::dense;
use crate::measurement::likelihood::Effects;
use crate::state::Hermitian;

/// A site's contraction matrix has the fourth power of its dimension as entries.
pub(super) const LARGEST_SITE: usize = 16;
/// The contraction's tables grow with the number of possible products.
const MOST_PRODUCTS: f64 = (1 << 26) as f64;

/// One operator from each site's list for each cell. `choices` has their indices, cell after cell, and
/// lists no product twice.
pub(super) fn product_effects(sites: &[Vec<Hermitian>], choices: &[u32]) -> Result<Effects> {
    let cells = choices.chunks_exact(sites.len());
    let possible: f64 = sites.iter().map(|operators| operators.len() as f64).product();
    if possible <= MOST_PRODUCTS && sites.iter().all(|operators| operators[0].dim() <= LARGEST_SITE) {
        let index = |cell: &[u32]| {
            cell.iter().zip(sites).fold(0, |index, (&k, operators)| index * operators.len() + k as usize)
        };
        return Ok(Effects::Products(Contraction::new(sites, &cells.map(index).collect::<Vec<_>>()).into()));
    }
    let whole = |cell: &[u32]| {
        Hermitian::kron(
            &cell.iter().zip(sites).map(|(&k, operators)| operators[k as usize].clone()).collect::<Vec<_>>(),
        )
    };
    dense::from_matrices(sites.iter().map(|operators| operators[0].dim()).product(), cells.map(whole))
        .map(Effects::Other)
}
