//! A unitary that multiplies a factor from the right.

use faer::{Mat, c64};
use pulp::Simd;

use super::planar::{PLAIN, Planar, Skip, multiply};

#[derive(Debug, Clone)]
pub(super) enum Rotation {
    Dense(Planar),
    /// I + `left` `right`, both of them thin, and room for a factor times `left`.
    Reflecting {
        left: Planar,
        right: Planar,
        projected: Planar,
    },
}

impl Rotation {
    /// I - A B*.
    pub(super) fn reflecting(a: &Mat<c64>, b: &Mat<c64>) -> Self {
        Self::Reflecting {
            left: Planar::from_complex((-a).as_ref()),
            right: Planar::from_complex(b.adjoint().to_owned().as_ref()),
            projected: Planar::zeros(a.ncols(), a.ncols()),
        }
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd>(&mut self, simd: S, out: &mut Planar, factor: &Planar, skip: Skip) {
        match self {
            Self::Dense(unitary) => multiply::<S, PLAIN, false>(simd, out, factor, unitary, skip),
            Self::Reflecting { left, right, projected } => {
                multiply::<S, PLAIN, false>(simd, projected, factor, left, Skip::NONE);
                out.copy_from(factor);
                multiply::<S, PLAIN, true>(simd, out, projected, right, Skip::NONE);
            }
        }
    }
}
