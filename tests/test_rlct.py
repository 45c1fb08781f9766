"""`qwaic rlct`, and the thresholds of `qwaic theory`."""

import json
import random
import statistics
from fractions import Fraction

import pytest
from conftest import refuse_constant
from thresholds import disguised, excess, read_cases


def rlct(qwaic, *arguments):
    return json.loads(qwaic.run("rlct", *arguments, "--json").stdout, parse_constant=refuse_constant)


def pair(result):
    assert result["exact"] and result["lower"] == result["upper"] == result["lambda"]
    return result["lambda"], result["multiplicity"]


def charts(steps):
    for step in steps:
        yield from step["charts"]
        yield from charts(step["steps"])


@pytest.fixture
def cases(shared):
    return read_cases(shared / "reference" / "rlct-cases.json")


def test_the_reference_cases_are_exact(cases):
    for case in cases:
        assert pair(case.run()) == (str(case.threshold), case.multiplicity), case.name


@pytest.mark.parametrize("expand", [False, True])
def test_disguised_cases_are_never_wrong_and_mostly_exact(cases, expand):
    rng = random.Random(0)
    results = [(case, disguised(case, rng, expand).run("--no-estimate")) for case in cases * 2]
    assert [case.name for case, result in results if case.is_contradicted_by(result)] == []
    assert statistics.mean(result["exact"] for _, result in results) >= 0.85


def test_estimates_of_reference_cases_are_close(cases):
    # benchmarks/thresholds.py runs them all.
    errors = [excess(case.run("--multiplicity", case.multiplicity)) / case.threshold for case in cases[::7]]
    assert max(errors) < 0.05 and statistics.median(errors) < 0.02


def test_the_cusp_and_its_charts(qwaic):
    result = rlct(qwaic, "(a^2-b^3)^8", "--derivation")
    assert pair(result) == ("5/48", 1) and result["estimate"] is None
    axes = {(k, h) for chart in charts(result["derivation"]) for k, h in zip(chart["k"], chart["h"], strict=True)}
    assert {("16", "1"), ("24", "2"), ("48", "4")} <= axes
    assert qwaic.run("rlct", "(a^2-b^3)^8").stdout == "lambda = 5/48, multiplicity 1 (exact)\n"


def test_the_charts_of_an_ideal_give_its_threshold(qwaic):
    result = rlct(qwaic, "--ideal", "a*b+c*d", "a*b^3+c*d^3", "--derivation")
    assert pair(result) == ("2/3", 1)
    axes = [axis for chart in charts(result["derivation"]) for axis in zip(chart["k"], chart["h"], strict=True)]
    assert min((Fraction(h) + 1) / (2 * int(k)) for k, h in axes) == Fraction(2, 3)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-x^2-y^4"], ("3/4", 1)),
        (["-x*y", "--ideal", "-z", "--at", "y=-0.1"], ("1", 1)),
        (["(x-0.1)^2-(y+1/3)^5", "--at", "x=1/10,y=-1/3"], ("7/10", 1)),
        (["1+cos(t)", "--at", "t=pi"], ("1/2", 1)),
        (["x+y^2", "--above", "x"], ("3/2", 1)),
        (["x+y^2", "--below", "x"], ("1", 1)),
        (["x^2*y^4", "--weight", "x=-1/2"], ("1/4", 2)),
        (["1+x"], ("inf", None)),
        (["x-x"], ("0", 1)),
    ],
)
def test_points_edges_and_weights(qwaic, arguments, expected):
    assert pair(rlct(qwaic, *arguments)) == expected


def test_open_bounds_bring_an_estimate_that_repeats(qwaic, monkeypatch):
    result = rlct(qwaic, "abs(x)-y^2")
    assert (result["exact"], result["lambda"], result["multiplicity"]) == (False, None, None)
    assert result["estimate"]["method"] == "volume"
    assert abs(result["estimate"]["mean"] - 1) < 3 * result["estimate"]["sd"] < 0.2
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    assert rlct(qwaic, "abs(x)-y^2") == result
    assert "an estimate" in qwaic.run("rlct", "abs(x)-y^2").stdout


def test_reduced_rank_is_quoted_beside_what_is_proved(qwaic):
    small = rlct(qwaic, "--reduced-rank", "3,2,2,1")
    assert pair(small) == (small["quoted"]["lambda"], small["quoted"]["multiplicity"]) == ("5/2", 1)
    large = rlct(qwaic, "--reduced-rank", "100,20,100,0")
    assert (large["exact"], large["lambda"], large["quoted"]["lambda"]) == (False, None, "950")


def test_explosive_input_gets_true_bounds(qwaic):
    cone = "+".join(f"x{k}^2" for k in range(49)) + "-x49^2"
    result = rlct(qwaic, f"({cone})^60+x0^7-x0^7", "--no-estimate")
    assert Fraction(result["lower"]) <= Fraction(1, 60) <= Fraction(result["upper"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x", "y"], "add --ideal"),
        (["x+*y"], "expression:1:3"),
        (["erf(x)"], "no function"),
        (["x", "--at", "z=1"], "is in no expression"),
        (["x", "--at", "x=1,x=2"], "twice"),
        (["x", "--at", "x=log(0)"], "not a real number"),
        (["1/x"], "no real value"),
        (["x/(y-y)"], "divides by zero"),
        (["x^(10^12)"], "limit"),
        (["x", "--weight", "x=-1"], "above -1"),
        (["x", "--effort", "0"], "effort"),
        (["--reduced-rank", "2,1,2,2"], "cannot hold rank"),
        (["+".join(f"x{k}" for k in range(300))], "256 variables"),
    ],
)
def test_refusals(qwaic, arguments, words):
    assert words in qwaic.refusal("rlct", *arguments)


def of_file(qwaic, path, at, *arguments):
    done = qwaic.run("theory", path, "--at", at, *arguments, "--json")
    return json.loads(done.stdout, parse_constant=refuse_constant)["rlct"]


def of_model(qwaic, state, priors, at, *arguments):
    laws = "\n".join(f'{name} = "{law}"' for name, law in priors.items())
    return of_file(qwaic, qwaic.write(f"state = '{state}'\n[parameters]\n{laws}", "model.toml"), at, *arguments)


def small(names):
    return dict.fromkeys(names, "uniform(-0.4, 0.4)")


@pytest.mark.parametrize(
    ("name", "at", "expected"),
    [
        ("classical-regular", "t=pi/4", "1/2"),
        ("classical-singular", "t1=0.3,t2=0.3", "1/2"),
        ("quantum-regular", "t=pi/4", "1/2"),
        ("quantum-cusp", "a=0,b=0", "5/48"),
        ("quantum-cusp", "a=1/8,b=1/4", "1/8"),
    ],
)
def test_the_papers_models(qwaic, shared, name, at, expected):
    result = of_file(qwaic, shared / "reference" / "paper" / f"{name}.toml", at)
    assert pair(result) == (expected, 1)
    assert result["local"] and result["k_equals_k_q"]


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_a_sum_of_squares_inside_a_sine(qwaic, count):
    state = "sin(dot(v, v))^2 * proj(ket(cos(0.7), sin(0.7))) + cos(dot(v, v))^2 * I/2"
    result = of_model(qwaic, state, {"v": f"uniform(-0.4, 0.4)[{count}]"}, "v=0")
    assert pair(result) == (str(Fraction(count, 8)), 1)


@pytest.mark.parametrize(
    ("state", "priors", "at", "expected", "same_orders"),
    [
        ("I + a*b*X + c^2*Y", small("abc"), "a=0,b=0,c=0", ("3/4", 2), True),
        ("I + (a*b - 0.03)*X", small("ab"), "a=0.1,b=0.3", ("1/2", 1), True),
        ("exp(a*X + b*c*Z)", small("abc"), "a=0,b=0,c=0", ("1", 2), True),
        ("exp(-i*t*Y) * (I + r*Z) * exp(i*t*Y)", small("rt"), "r=0.2,t=0.1", ("1", 1), True),
        ("exp(-i*t*Y) * (I + r*Z) * exp(i*t*Y)", small("rt"), "r=0,t=0.1", ("1/2", 1), True),
        ('I + p*proj(ket("+"))', {"p": "beta(3, 1)"}, "p=0", ("3/2", 1), True),
        ("I + (b - a)*Z + a^2*X", {"a": "uniform(-0.1, 0.1)", "b": "uniform(a, 0.5)"}, "a=0,b=0", ("3/4", 1), True),
        # An outcome of probability zero counts once, and not squared.
        ("diag(1 - p, p)", {"p": "uniform(0, 1)"}, "p=0", ("1", 1), True),
        ("(1 - t^2)*proj(ket(3, 4)) + t^2*proj(ket(4, -3))", small("t"), "t=0", ("1/4", 1), False),
    ],
)
def test_models(qwaic, state, priors, at, expected, same_orders):
    result = of_model(qwaic, state, priors, at)
    assert (pair(result), result["k_equals_k_q"]) == (expected, same_orders)


def test_a_deep_circuit_is_regular_without_being_expanded(qwaic):
    letters = ["XI", "IY", "ZZ", "YI", "IX", "XY", "ZI", "YZ", "IZ", "XX"]
    gates = "*".join(f'exp(-i*t[{k}]*pauli("{pair}"))' for k, pair in enumerate(letters))
    state = f"{gates} * diag(1, 2, 4, 8) * dagger({gates})"
    result = of_model(qwaic, state, {"t": "normal(0, 1)[10]"}, "t=[.3,.5,.7,.2,.9,1.1,.4,.6,.8,1]")
    assert pair(result) == ("5", 1)


def test_the_measurement_matters_for_a_pure_truth(qwaic):
    result = of_model(qwaic, "diag(1 - t^2, t^2)", small("t"), "t=0", "--measurement", "sic")
    assert (pair(result), result["k_equals_k_q"]) == (("1/4", 1), False)


def test_models_without_an_ideal_get_an_estimate(qwaic):
    outside = of_model(qwaic, "I + 0.5*X + a*b*Z", small("ab"), "a=0,b=0", "--truth", "|0>+|1>", "--multiplicity", 2)
    opaque = of_model(qwaic, "I + erf(a)*X + b^2*Z", small("ab"), "a=0,b=0")
    mixture = 'data = ["x"]\ndensity = "normal(x, a*b, 1)"\n[parameters]\na = "uniform(0, 1)"\nb = "normal(0, 1)"'
    classical = of_file(qwaic, qwaic.write(mixture, "model.toml"), "a=0,b=0", "--multiplicity", 2)
    for result, truth in [(outside, 0.5), (opaque, 0.75), (classical, 0.5)]:
        assert result["lambda"] is None
        assert abs(result["estimate"]["mean"] - truth) < 3 * result["estimate"]["sd"] < 0.3 * truth
