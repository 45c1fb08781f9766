//! A target in coordinates that make its posterior round at one point.

use faer::linalg::matmul::matmul;
use faer::{Accum, ColMut, ColRef, Mat, Par, Side};

use super::{LogDensity, Target};

/// The step of the differences that give the curvature, in units of the current coordinates.
const STEP: f64 = 1e-3;

/// The linear map from round coordinates u to a target's own: centre + root u.
#[derive(Debug, Clone)]
pub(super) struct Whitening {
    centre: Vec<f64>,
    root: Mat<f64>,
    log_determinant: f64,
}

impl Whitening {
    /// The same scale in every direction.
    pub(super) fn even(centre: Vec<f64>, scale: f64) -> Self {
        let len = centre.len();
        Self {
            centre,
            root: Mat::<f64>::identity(len, len) * scale,
            log_determinant: len as f64 * scale.ln(),
        }
    }

    /// Coordinates for the curvature of a target at `point`, which is in these coordinates. No direction
    /// gets a scale above 1 in the target's own units, as a flat direction of a singular model soon curves away.
    pub(super) fn refined(&self, target: &mut dyn Target, point: &[f64]) -> Option<Self> {
        let (len, mut moved, mut target) = (point.len(), point.to_vec(), self.over(target));
        let (mut curvature, mut gradient) = (Mat::<f64>::zeros(len, len), point.to_vec());
        for (k, sign) in (0..len).flat_map(|k| [(k, 1.0), (k, -1.0)]) {
            moved[k] = point[k] + sign * STEP;
            target.gradient(&moved, &mut gradient);
            moved[k] = point[k];
            crate::simd::add_scaled(curvature.col_as_slice_mut(k), -sign / (4.0 * STEP), &gradient);
        }
        curvature.is_all_finite().then_some(())?;
        let inverse = faer::linalg::solvers::DenseSolveCore::inverse(&self.root.partial_piv_lu());
        let own = inverse.transpose() * (&curvature + curvature.transpose()) * &inverse;
        let eigen = own.self_adjoint_eigen(Side::Lower).ok()?;
        let scales: Vec<f64> = (0..len).map(|k| eigen.S()[k].abs().max(1.0).sqrt().recip()).collect();
        Some(Self {
            centre: self.parameters(point),
            root: Mat::from_fn(len, len, |j, k| eigen.U()[(j, k)] * scales[k]),
            log_determinant: scales.iter().map(|scale| scale.ln()).sum(),
        })
    }

    fn place(&self, position: &[f64], own: &mut [f64]) {
        own.copy_from_slice(&self.centre);
        matmul(
            ColMut::from_slice_mut(own),
            Accum::Add,
            &self.root,
            ColRef::from_slice(position),
            1.0,
            Par::Seq,
        );
    }

    /// The target's own parameters at a position.
    pub(super) fn parameters(&self, position: &[f64]) -> Vec<f64> {
        let mut own = self.centre.clone();
        self.place(position, &mut own);
        own
    }

    /// The target in these coordinates.
    pub(super) fn over<'a>(&'a self, target: &'a mut dyn Target) -> impl Target + 'a {
        Whitened { target, whitening: self, own: self.centre.clone(), gradient: self.centre.clone() }
    }
}

struct Whitened<'a> {
    target: &'a mut dyn Target,
    whitening: &'a Whitening,
    /// The target's own parameters, and the gradient in them.
    own: Vec<f64>,
    gradient: Vec<f64>,
}

impl Whitened<'_> {
    fn pull_back(&self, gradient: &mut [f64]) {
        let (root, own) = (self.whitening.root.transpose(), ColRef::from_slice(&self.gradient));
        matmul(ColMut::from_slice_mut(gradient), Accum::Replace, root, own, 1.0, Par::Seq);
    }
}

impl Target for Whitened<'_> {
    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> LogDensity {
        self.whitening.place(position, &mut self.own);
        let density = self.target.evaluate(&self.own, &mut self.gradient);
        self.pull_back(gradient);
        LogDensity { prior: density.prior + self.whitening.log_determinant, ..density }
    }

    fn gradient(&mut self, position: &[f64], gradient: &mut [f64]) {
        self.whitening.place(position, &mut self.own);
        self.target.gradient(&self.own, &mut self.gradient);
        self.pull_back(gradient);
    }

    fn scales(&self, position: &[f64]) -> Vec<f64> {
        vec![1.0; position.len()]
    }
}
