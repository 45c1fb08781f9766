//! Gauge-free coordinates for a positive matrix of bounded rank.
//!
//! W = V L L* V*, where V is a fixed unitary and L is D by r and lower trapezoidal with a positive
//! diagonal. The parameters are the logarithms of that diagonal and then, column by column, the real
//! and the imaginary parts below it. V diagonalises a pilot state, which makes the parameters
//! nearly independent under the posterior.

mod planar;
mod rotation;

use faer::{Mat, MatRef, Side, c64};
use pulp::{Arch, Simd, WithSimd};

use self::planar::{ADJOINT, PACKED, PLAIN, Planar, Skip, multiply};
use self::rotation::Rotation;
use crate::state::{Eigen, Hermitian, Thin};
use crate::{Error, Result};

/// Eigenvalues within this factor of the least need no eigenvectors of their own.
const FLAT_SPECTRUM: f64 = 5.0;
/// The least eigenvalue of the pilot, which keeps its Cholesky factor regular.
const FLOOR: f64 = 1e-14;

/// How many of a state's eigenvalues stand out from the flat bulk below them. At least one does.
pub(super) fn leading_eigenvalues(eigen: &Eigen) -> usize {
    let bulk = FLAT_SPECTRUM * eigen.values[eigen.values.len() - 1].max(FLOOR);
    eigen.values.iter().take_while(|&&value| value > bulk).count().max(1)
}

#[derive(Debug, Clone)]
pub(super) struct Factor {
    arch: Arch,
    start: Vec<f64>,
    frame: Frame,
    /// L*, whose rows are contiguous in the parameters.
    triangle: Planar,
    /// W on the way forward, and the slope on the way back.
    square: Planar,
    /// The gradient in L*.
    slope: Planar,
}

/// The unitary V.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "there is only one for each chain")]
enum Frame {
    /// V is applied to the factor. `rotated` is (V L)*, and `product` is that times the slope.
    Rotated { there: Rotation, back: Rotation, rotated: Planar, product: Planar },
    /// Only the leading eigenvectors. Products then stay triangular and cost a quarter as much.
    Reflections { forward: Conjugation, backward: Conjugation },
}

impl Factor {
    /// Coordinates for the pilot state with this eigendecomposition.
    pub(super) fn new(eigen: &Eigen, rank: usize) -> Result<Self> {
        let dim = eigen.values.len();
        let (leading, triangle) = (leading_eigenvalues(eigen), Planar::zeros(rank, dim));
        let rotated = |there, back| Frame::Rotated {
            there,
            back,
            rotated: triangle.clone(),
            product: triangle.clone(),
        };
        let finish = |start, frame| {
            let (arch, square) = (crate::simd::arch(), Planar::zeros(0, dim));
            Ok(Self { arch, start, frame, slope: triangle.clone(), triangle: triangle.clone(), square })
        };
        if Thin::suits(dim, rank) {
            let (y, z) = reflections(eigen.vectors.subcols(0, rank));
            let mut start: Vec<f64> =
                eigen.values[..rank].iter().map(|value| 0.5 * value.max(FLOOR).ln()).collect();
            start.resize(rank * (2 * dim - rank), 0.0);
            return finish(start, rotated(Rotation::reflecting(&y, &z), Rotation::reflecting(&z, &y)));
        }
        let (vectors, frame) = if rank == dim && 8 * leading <= dim && dim >= 16 {
            let (y, z) = reflections(eigen.vectors.subcols(0, leading));
            let (forward, backward) = (Conjugation::new(&z, &y), Conjugation::new(&y, &z));
            (Mat::<c64>::identity(dim, dim) - &z * y.adjoint(), Frame::Reflections { forward, backward })
        } else {
            let [there, back] = [eigen.vectors.adjoint().to_owned(), eigen.vectors.clone()]
                .map(|matrix| Rotation::Dense(Planar::from_complex(matrix.as_ref())));
            (eigen.vectors.clone(), rotated(there, back))
        };

        let floored = eigen.map(|value| value.max(FLOOR)).to_complex();
        let cholesky = (vectors.adjoint() * floored * &vectors)
            .llt(Side::Lower)
            .map_err(|_| Error::Numerical("the pilot state has no Cholesky factor".into()))?;
        let lower = cholesky.L();
        let mut start: Vec<f64> = (0..rank).map(|j| lower[(j, j)].re.ln()).collect();
        for j in 0..rank {
            start.extend((j + 1..dim).map(|i| lower[(i, j)].re));
            start.extend((j + 1..dim).map(|i| -lower[(i, j)].im));
        }
        finish(start, frame)
    }

    /// The parameters of the pilot, cut to the rank.
    pub(super) fn start(&self) -> &[f64] {
        &self.start
    }

    /// The rank, if it is so low that [`Form::Thin`] is on offer.
    pub(super) fn thin_rank(&self) -> Option<usize> {
        Some(self.triangle.rows).filter(|&rank| Thin::suits(self.triangle.columns, rank))
    }

    /// Sets `state` to W.
    pub(super) fn state(&mut self, parameters: &[f64], state: Form) {
        if matches!(state, Form::Dense(_)) && self.square.rows == 0 {
            self.square = Planar::zeros(self.square.columns, self.square.columns);
        }
        self.arch.dispatch(Forward(self, parameters, state));
    }

    /// Sets `gradient` to that of Tr(slope W) at the last parameters. A thin slope is the gradient in V L.
    pub(super) fn pull_back(&mut self, slope: Form, gradient: &mut [f64]) {
        self.arch.dispatch(Backward(self, slope, gradient));
    }
}

/// Where W, or the gradient in it, is held.
pub(super) enum Form<'a> {
    Dense(&'a mut Hermitian),
    Thin(&'a mut Thin),
}

struct Forward<'a>(&'a mut Factor, &'a [f64], Form<'a>);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Factor { frame, triangle, square, .. }, parameters, mut state) = self;
        let (diagonal, mut rest) = parameters.split_at(triangle.rows);
        for (j, logarithm) in diagonal.iter().enumerate() {
            let (re, im) = triangle.row_mut(j);
            re[j] = logarithm.exp();
            for part in [&mut re[j + 1..], &mut im[j + 1..]] {
                let values;
                (values, rest) = rest.split_at(part.len());
                part.copy_from_slice(values);
            }
        }
        match frame {
            Frame::Rotated { there, rotated, .. } => {
                there.apply(simd, rotated, triangle, Skip { left: true, ..Skip::NONE });
                if let Form::Thin(thin) = &mut state {
                    thin.floor = 0.0;
                    return rotated.write_adjoint(&mut thin.columns);
                }
                multiply::<S, PACKED, false>(simd, square, rotated, rotated, Skip::NONE);
            }
            Frame::Reflections { forward, .. } => {
                multiply::<S, PACKED, false>(
                    simd,
                    square,
                    triangle,
                    triangle,
                    Skip { left: true, right: true, result: false },
                );
                forward.apply_to_packed(simd, triangle, square);
            }
        }
        let Form::Dense(state) = state else { return };
        for (row, packed) in state.packed_mut().chunks_exact_mut(square.columns).enumerate() {
            packed.copy_from_slice(square.row(row).0);
        }
    }
}

struct Backward<'a>(&'a mut Factor, Form<'a>, &'a mut [f64]);

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Factor { frame, triangle, square, slope, .. }, outer, gradient) = self;
        // The gradient in L* is 2 L* V* G V, for the slope G.
        if let Form::Dense(outer) = &outer {
            square.read_doubled(outer);
        }
        match frame {
            Frame::Rotated { back, rotated, product, .. } => {
                match outer {
                    Form::Dense(_) => multiply::<S, PLAIN, false>(simd, product, rotated, square, Skip::NONE),
                    Form::Thin(outer) => product.read_adjoint(&outer.columns),
                }
                back.apply(simd, slope, product, Skip { result: true, ..Skip::NONE });
            }
            Frame::Reflections { backward, .. } => {
                backward.apply(simd, square);
                multiply::<S, PLAIN, false>(
                    simd,
                    slope,
                    triangle,
                    square,
                    Skip { left: true, right: false, result: true },
                );
            }
        }
        let (diagonal, mut rest) = gradient.split_at_mut(triangle.rows);
        for (j, entry) in diagonal.iter_mut().enumerate() {
            let (re, im) = slope.row(j);
            *entry = re[j] * triangle.row(j).0[j];
            for part in [&re[j + 1..], &im[j + 1..]] {
                let values;
                (values, rest) = rest.split_at_mut(part.len());
                values.copy_from_slice(part);
            }
        }
    }
}

/// Y and Z such that the unitary I - Z Y* begins with `vectors`, up to phases (Householder).
pub(super) fn reflections(vectors: MatRef<'_, c64>) -> (Mat<c64>, Mat<c64>) {
    let qr = vectors.qr();
    let (dim, count) = vectors.shape();
    let y = qr.Q_basis().to_owned();
    // Y is unit lower trapezoidal, so its top square can be divided out of Z Y* = I - Q.
    let mut z = (Mat::<c64>::identity(dim, count) - qr.compute_thin_Q()).adjoint().to_owned();
    y.subrows(0, count).solve_unit_lower_triangular_in_place(&mut z);
    (y, z.adjoint().to_owned())
}

/// The map S -> U S U* for a Hermitian S and U = I - A B*, with A and B of few columns.
///
/// It equals S + A H + H* A*, where H = B* S (B A* / 2 - I).
#[derive(Debug, Clone)]
struct Conjugation {
    minus_b: Planar,
    half_a_adjoint: Planar,
    projected: Planar,
    h: Planar,
    corner: Planar,
    /// The rows of A* and then H, and of H and then A*: S gains `first* second`.
    first: Planar,
    second: Planar,
}

impl Conjugation {
    fn new(a: &Mat<c64>, b: &Mat<c64>) -> Self {
        let (dim, count) = a.shape();
        let stacked = |offset: usize| {
            let mut rows = Mat::zeros(2 * count, dim);
            rows.subrows_mut(offset, count).copy_from(a.adjoint());
            Planar::from_complex(rows.as_ref())
        };
        Self {
            minus_b: Planar::from_complex((-b).as_ref()),
            half_a_adjoint: Planar::from_complex((a.adjoint() * 0.5).as_ref()),
            projected: Planar::zeros(dim, count),
            h: Planar::zeros(count, dim),
            corner: Planar::zeros(count, count),
            first: stacked(0),
            second: stacked(count),
        }
    }

    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, square: &mut Planar) {
        multiply::<S, ADJOINT, false>(simd, &mut self.h, &self.minus_b, square, Skip::NONE);
        self.finish::<S, ADJOINT>(simd, square);
    }

    /// The same for S = X* X in its packed form, given the upper triangular X.
    #[inline(always)]
    fn apply_to_packed<S: Simd>(&mut self, simd: S, triangle: &Planar, square: &mut Planar) {
        multiply::<S, PLAIN, false>(
            simd,
            &mut self.projected,
            triangle,
            &self.minus_b,
            Skip { left: true, ..Skip::NONE },
        );
        multiply::<S, ADJOINT, false>(
            simd,
            &mut self.h,
            &self.projected,
            triangle,
            Skip { right: true, ..Skip::NONE },
        );
        self.finish::<S, PACKED>(simd, square);
    }

    /// Goes on from `h` = -B* S.
    #[inline(always)]
    fn finish<S: Simd, const KIND: u8>(&mut self, simd: S, square: &mut Planar) {
        multiply::<S, PLAIN, false>(simd, &mut self.corner, &self.h, &self.minus_b, Skip::NONE);
        multiply::<S, PLAIN, true>(simd, &mut self.h, &self.corner, &self.half_a_adjoint, Skip::NONE);
        for row in 0..self.h.rows {
            let (re, im) = self.h.row(row);
            for copy in [self.first.row_mut(self.h.rows + row), self.second.row_mut(row)] {
                copy.0.copy_from_slice(re);
                copy.1.copy_from_slice(im);
            }
        }
        multiply::<S, KIND, true>(simd, square, &self.first, &self.second, Skip::NONE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::instruction_sets;
    use crate::testing::{assert_close, random_hermitian, random_state};

    /// A state with `leading` large eigenvalues over a flat bulk.
    fn pilot(dim: usize, leading: usize) -> Hermitian {
        let mut pilot = random_state(dim, leading, 7);
        pilot.add_identity(0.01 / dim as f64);
        pilot
    }

    #[test]
    fn the_start_of_a_full_rank_factor_is_the_pilot() {
        for (dim, leading, reflections) in
            [(2, 1, false), (6, 6, false), (16, 2, true), (27, 3, true), (32, 9, false)]
        {
            let mut factor = Factor::new(&pilot(dim, leading).eigen().unwrap(), dim).unwrap();
            assert_eq!(matches!(factor.frame, Frame::Reflections { .. }), reflections);
            let (start, mut state) = (factor.start().to_vec(), Hermitian::zeros(dim));
            factor.state(&start, Form::Dense(&mut state));
            assert_close(state.packed(), pilot(dim, leading).packed(), 1e-14);
        }
    }

    #[test]
    fn every_instruction_set_matches_the_scalar_one() {
        for (dim, leading, rank) in
            [(2, 1, 1), (3, 3, 3), (8, 2, 5), (16, 1, 16), (27, 3, 27), (32, 9, 32), (32, 3, 3), (64, 5, 64)]
        {
            let outputs = instruction_sets().into_iter().map(|arch| {
                let mut factor =
                    Factor { arch, ..Factor::new(&pilot(dim, leading).eigen().unwrap(), rank).unwrap() };
                let parameters = random_hermitian(dim, 1).packed()[..factor.start().len()].to_vec();
                let (mut state, mut gradient) = (Hermitian::zeros(dim), parameters.clone());
                factor.state(&parameters, Form::Dense(&mut state));
                factor.pull_back(Form::Dense(&mut random_hermitian(dim, 2)), &mut gradient);
                [state.packed(), &gradient].concat()
            });
            let outputs: Vec<Vec<f64>> = outputs.collect();
            outputs.iter().for_each(|output| assert_close(output, &outputs[0], 1e-13));
        }
    }
}
