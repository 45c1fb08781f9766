//! Reduced-rank regression: the published closed form, beside what can be proved here.

use qwaic_core::Result;
use qwaic_rlct::{Bounds, Pair, ReducedRank};

use super::result::{QuotedRlct, Rlct, threshold_text};
use super::{RlctOptions, analyse};

/// The threshold of y = B A x, where A is `hidden` by `inputs`, B is `outputs` by `hidden`, and the true
/// B A has the given rank.
pub fn reduced_rank_rlct([inputs, hidden, outputs, rank]: [u32; 4], options: &RlctOptions) -> Result<Rlct> {
    let model = ReducedRank { inputs, hidden, outputs, rank };
    let pair = model.quoted_pair()?;
    let mut result = match model.problem()? {
        Some((problem, target)) => analyse(&problem, &target, &options.estimating_on_request())?.0,
        None => {
            let notes = vec!["the model is too large for a proof or an estimate here".into()];
            Rlct { notes, ..Rlct::new(&Bounds::WIDEST) }
        }
    };
    if let Pair::Finite(_, multiplicity) = pair {
        let source = "Aoyagi and Watanabe, Neural Networks 18, 924 (2005)".into();
        result.quoted = Some(QuotedRlct { lambda: threshold_text(&pair), multiplicity, source });
    }
    Ok(result)
}
