//! The estimate shares no reasoning with the search, so each checks the other.

use qwaic_core::random::{Purpose, stream};
use qwaic_rlct::{Pair, to_float};

use crate::invariance::random_generator;
use crate::problem;

#[test]
fn estimates_are_within_five_percent_of_closed_forms() {
    for (text, truth, multiplicity) in [
        ("x^2*y^2*z^2", 0.5, 3),
        ("(x^2 - y^5)^3", 7.0 / 30.0, 1),
        ("<x - y*z - x^2, y^3>", 2.0 / 3.0, 1),
        ("p + x^4", 1.25, 1),
        ("sin(x + 1) - sin(1) - cos(1)*x", 0.5, 1),
        ("sqrt(x^2 + y^2)", 2.0, 1),
    ] {
        let (problem, target) = problem(text);
        let estimate = problem.estimate(&target, multiplicity..=multiplicity, 0).unwrap();
        let error = (estimate.mean - truth).abs();
        assert!(error < 0.05 * truth && error < 4.0 * estimate.sd, "{text}: {estimate:?}");
    }
}

#[test]
fn bounds_on_random_polynomials_agree_with_the_estimate() {
    for index in 0..8 {
        let rng = &mut stream(2, Purpose::Simulation, index);
        let generators: Vec<String> =
            (0..1 + index % 2).map(|_| random_generator(rng, &['x', 'y', 'z'])).collect();
        let (problem, target) = problem(&format!("<{}>", generators.join(",")));
        let bounds = problem.solve(&target, 1).unwrap().bounds;
        let (Pair::Finite(lower, most), Pair::Finite(upper, least)) = (&bounds.lower, &bounds.upper) else {
            panic!("{bounds:?}")
        };
        let estimate =
            problem.estimate(&target, if lower == upper { *least..=*most } else { 1..=3 }, 0).unwrap();
        let excess = (to_float(lower) - estimate.mean).max(estimate.mean - to_float(upper));
        assert!(
            excess < 4.0 * estimate.sd && estimate.sd < 0.1 * estimate.mean,
            "{generators:?}: {bounds:?}, {estimate:?}"
        );
    }
}
