//! Families whose thresholds follow from a calculation by hand or from the literature.

use qwaic_rlct::{Bounds, Pair, Problem, Rational, ReducedRank, Side, Target};

use crate::{assert_all_exact, assert_exact, bounds, pair, problem};

fn inverse(number: u32) -> Rational {
    Rational::ONE / Rational::from(number)
}

#[test]
fn sums_of_powers_add_their_exponents_unless_they_change_sign() {
    for (a, b, c) in
        [(2, 2, 4), (4, 6, 10), (2, 4, 4), (3, 4, 5), (2, 3, 7), (2, 3, 5), (2, 3, 6), (3, 3, 3), (1, 5, 5)]
    {
        let total = inverse(a) + inverse(b) + inverse(c);
        let indefinite = Pair::Finite(total.clone().min(Rational::ONE), if total.is_one() { 2 } else { 1 });
        let is_even = [a, b, c].iter().all(|power| power % 2 == 0);
        assert_exact(&format!("x^{a} - y^{b} + z^{c}"), indefinite.clone());
        assert_exact(
            &format!("x^{a} + y^{b} + z^{c}"),
            if is_even { Pair::Finite(total, 1) } else { indefinite },
        );
    }
}

#[test]
fn monomials_follow_their_linear_programme() {
    assert_all_exact(&[
        ("x^4*y^4*z*w^4", "1/4", 3),
        ("<x^2*y, y^3>", "1/3", 1),
        ("<x^3, x*y, y^3>", "1/2", 2),
        ("<a*b, c*d, e*f>", "3/2", 4),
        ("<a*x, a*y, a*z, b*x, b*y, b*z>", "1", 1),
    ]);
}

#[test]
fn plane_curves_depend_on_their_real_branches() {
    assert_all_exact(&[
        ("(y - x^2 - x^3)^2 + x^10", "3/5", 1),
        ("(y^2 - 3*x^4)^3", "1/4", 1),
        ("(y^2 - 5*x^2)^3 + x^9", "1/3", 2),
        ("(y^2 + 5*x^2)^3 + x^9", "1/3", 1),
        ("y^3*(1+x)^3 - 3*y^2*(1+x)^2*x + 3*y*(1+x)*x^2 - x^3", "1/3", 1),
        ("(y - x^2)^2*(y + x^2)", "1/2", 2),
        ("(x - y)^2 + 1e-30*y^2", "1", 1),
        ("<(y - x^2)*(1 + x), y^2 - x^4 + x^7>", "4/7", 1),
    ]);
}

#[test]
fn planes_count_by_the_subspaces_where_they_meet() {
    assert_all_exact(&[
        ("x*y*(x - y)*(x + y)*(x - 2*y)", "2/5", 1),
        ("(x-y)*(x-z)*(x-w)*(y-z)*(y-w)*(z-w)", "1/2", 1),
        ("x^2*y*(x + y)*z^2", "1/2", 3),
        ("x^3 + y^3 + z^3 - 3*x*y*z", "1", 2),
    ]);
}

#[test]
fn degenerate_ideals_are_resolved() {
    assert_all_exact(&[
        ("<x + y^2 + x^2, x + z^3 + x^2>", "11/12", 1),
        ("x^2 + x*y + y^2 + y*z + z^2", "3/2", 1),
        ("x^2 + 3*x*y + y^2 + y*z + z^2", "1", 1),
        ("(x*w - y*z)^2", "1/2", 1),
    ]);
    // At each height z the slab around the hyperbola has area eps log(1/z^2), and |z| < eps^(1/5).
    assert_exact("<x*y - z^2, z^5>", pair("3/5", 2));
    // Where the first generator vanishes, x is a unit times y z w.
    assert_exact("<x + x^3 + y*z*w, x^2>", pair("3/4", 3));
}

#[test]
fn reduced_rank_regression_agrees_with_the_published_form() {
    for sizes in 0..108 {
        let (inputs, hidden, outputs, rank) =
            (1 + sizes % 4, 1 + sizes / 4 % 3, 1 + sizes / 12 % 3, sizes / 36);
        let model = ReducedRank { inputs, hidden, outputs, rank };
        match model.quoted_pair() {
            Ok(_) if rank == 0 && inputs * hidden * outputs > 18 => {}
            Ok(truth) => {
                let (problem, target) = model.problem().unwrap().unwrap();
                let exact = Bounds { lower: truth.clone(), upper: truth };
                assert_eq!(problem.solve(&target, 1).unwrap().bounds, exact, "{model:?}");
            }
            Err(_) => assert!(rank > inputs.min(hidden).min(outputs)),
        }
    }
}

#[test]
fn analytic_functions_follow_their_series() {
    assert_all_exact(&[
        ("sin(x) - x", "1/3", 1),
        ("tan(x) - sin(x) - x^3/2", "1/5", 1),
        ("atan(x) - x + x^3/3", "1/5", 1),
        ("log(1 + x) - x + x^2/2", "1/3", 1),
        ("sqrt(1 + x) - 1 - x/2 + x^2/8", "1/3", 1),
        ("exp(x) - 1 - x - x^2/2 - x^3/6", "1/4", 1),
        ("1 - cos(x*y^2)", "1/4", 1),
        ("cos(x) - cos(y)", "1", 2),
        ("2 - cos(x) - cosh(y)^-1", "1", 1),
        ("sin(x + y) - sin(x) - sin(y)", "2/3", 1),
        ("sin(x + pi/3)^2 - 3/4", "1", 1),
        ("sin(x + 1) - sin(1) - cos(1)*x", "1/2", 1),
        ("sqrt(2)*x^2 - pi*y^5", "7/10", 1),
        ("<cos(1)*x*y + sin(1)*z^2, sin(1)*x*y - cos(1)*z^2>", "3/4", 2),
        ("<a*tanh(b) + c*tanh(d), a*tanh(2*b) + c*tanh(2*d)>", "2/3", 1),
    ]);
    assert_exact("sin(x)^2 + cos(x)^2 - 1", Pair::LEAST);
    assert_exact("cos(x + 1)", Pair::Infinite);
}

#[test]
fn a_constant_that_may_be_zero_in_disguise_is_never_trusted() {
    // Each coefficient of x is zero, by an identity that the expansion does not know.
    for hidden in ["sin(2) - 2*sin(1)*cos(1)", "log(6) - log(2) - log(3)", "4*cos(pi/5) - 1 - sqrt(5)"] {
        let found = bounds(&format!("({hidden})*x + x^3"));
        assert!(found.lower <= pair("1/3", 1) && pair("1/3", 1) <= found.upper, "{hidden}: {found:?}");
    }
}

#[test]
fn a_truncated_series_never_hides_a_late_change_of_sign() {
    let late = "cos(w) - 1 + w^2/2 - w^4/24 + w^6/720 - w^8/40320 + w^10/3628800 - w^12/479001600";
    let found = bounds(&format!("x^2 + y^2 + z^2 + {late}"));
    assert!(found.lower <= pair("1", 1) && pair("1", 1) <= found.upper, "{found:?}");
}

#[test]
fn boundaries_and_weights_change_the_measure() {
    assert_all_exact(&[("p + x^2", "3/2", 1), ("p - x^2", "1", 1), ("p1 + p2", "2", 1), ("<p*x>", "1/2", 2)]);
    let mut weighted = Problem::default();
    let origin = weighted.graph.number(0);
    let [x, y] = [("x", "2"), ("y", "-1/2")]
        .map(|(name, h)| weighted.add_variable(name, origin, Side::Both, &h.parse().unwrap()).unwrap());
    let roots = vec![x, weighted.graph.power(y, 2)];
    assert_eq!(weighted.solve(&Target::Squares(roots), 1).unwrap().bounds.lower, pair("13/8", 1));
}

#[test]
fn the_charts_of_a_plane_curve_give_its_threshold() {
    let (problem, target) = problem("(x^3 - y^5)^2");
    let derivation = problem.solve(&target, 1).unwrap().derivation();
    let charts = &derivation[0].steps[0].charts;
    let ratios = charts.iter().flat_map(|chart| &chart.axes).filter(|axis| axis.1 > 0);
    let least = ratios.map(|(_, k, h)| (h + Rational::ONE) / Rational::from(*k)).min();
    assert_eq!(least.as_ref(), pair("4/15", 1).threshold());
}

#[test]
fn huge_inputs_get_true_bounds() {
    let sum = (0..30).map(|k| format!("x{k}")).collect::<Vec<_>>().join("+");
    assert_exact(&format!("({sum})^500 + y^2"), pair("251/500", 1));
    let found = bounds("(x + y)^100000 + x^3*y - x^3*y");
    assert!(
        found.lower <= pair("1/100000", 1)
            && pair("1/100000", 1) <= found.upper
            && found.upper < Pair::Infinite
    );
}
