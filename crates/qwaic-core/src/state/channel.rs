//! A noisy rotation of one qubit, as a map of its Pauli components.

/// A matrix on the components along I, X, Y and Z.
pub(crate) type Transfer = [[f64; 4]; 4];

type Vector = [f64; 3];

/// The numbers of [`Self::NAMES`], applied in that order.
///
/// The qubit turns by the vector of angles (rx, ry, rz), in radians. It then decays from 1 to 0, loses
/// a share of its coherence between 0 and 1, and is replaced by I / 2, each with its own rate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Channel(pub(crate) [f64; 6]);

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

impl Channel {
    pub(crate) const NAMES: [&str; 6] = ["rx", "ry", "rz", "damping", "dephasing", "depolarizing"];

    /// sin a / a, (1 - cos a) / a^2 and (a - sin a) / a^3 for the whole angle a.
    fn rodrigues(&self) -> Vector {
        let square: f64 = self.0[..3].iter().map(|part| part * part).sum();
        if square < 1e-6 {
            return [1.0 - square / 6.0, 0.5 - square / 24.0, 1.0 / 6.0 - square / 120.0];
        }
        let (angle, (sin, cos)) = (square.sqrt(), (square.sqrt() / 2.0).sin_cos());
        let sinc = 2.0 * sin * cos / angle;
        [sinc, 2.0 * sin * sin / square, (1.0 - sinc) / square]
    }

    /// v + a K v + b K K v, where K is the cross product with the vector of angles.
    fn series(&self, vector: Vector, a: f64, b: f64) -> Vector {
        let angles = [self.0[0], self.0[1], self.0[2]];
        let once = cross(angles, vector);
        let twice = cross(angles, once);
        [0, 1, 2].map(|j| vector[j] + a * once[j] + b * twice[j])
    }

    /// Where the rotation takes each axis.
    fn axes(&self) -> [Vector; 3] {
        let [a, b, _] = self.rodrigues();
        [0, 1, 2].map(|axis| self.series([0, 1, 2].map(|j| f64::from(j == axis)), a, b))
    }

    /// The factor by which the noise shrinks each axis.
    fn shrinkage(&self) -> Vector {
        let [.., damping, dephasing, depolarizing] = self.0;
        let across = (1.0 - damping).sqrt() * (1.0 - dephasing) * (1.0 - depolarizing);
        [across, across, (1.0 - damping) * (1.0 - depolarizing)]
    }

    pub(crate) fn transfer(&self) -> Transfer {
        let (axes, shrinkage, mut matrix) = (self.axes(), self.shrinkage(), Transfer::default());
        for (j, row) in matrix[1..].iter_mut().enumerate() {
            row[1..].copy_from_slice(&axes.map(|axis| shrinkage[j] * axis[j]));
        }
        (matrix[0][0], matrix[3][0]) = (1.0, self.0[3] * (1.0 - self.0[5]));
        matrix
    }

    /// The gradient in the six numbers, from that in [`Self::transfer`].
    pub(crate) fn pull_back(&self, slope: &Transfer) -> [f64; 6] {
        let ([.., damping, dephasing, depolarizing], shrinkage) = (self.0, self.shrinkage());
        let (mut torque, mut along) = ([0.0; 3], [0.0; 3]);
        for (k, axis) in self.axes().into_iter().enumerate() {
            let turn = cross(axis, [0, 1, 2].map(|j| shrinkage[j] * slope[j + 1][k + 1]));
            for j in 0..3 {
                torque[j] += turn[j];
                along[j] += slope[j + 1][k + 1] * axis[j];
            }
        }
        // The transposed Jacobian of the exponential map carries a torque to the angles.
        let [_, b, c] = self.rodrigues();
        let [x, y, z] = self.series(torque, -b, c);
        let (across, root, shift) = (along[0] + along[1], (1.0 - damping).sqrt(), slope[3][0]);
        [
            x,
            y,
            z,
            (1.0 - depolarizing) * (shift - along[2] - across * (1.0 - dephasing) / (2.0 * root)),
            -across * root * (1.0 - depolarizing),
            -across * root * (1.0 - dephasing) - along[2] * (1.0 - damping) - shift * damping,
        ]
    }
}
