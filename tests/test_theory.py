"""`qwaic theory` against closed forms and NumPy, and what it says of bad model files."""

import json

import numpy as np
import pytest
from conftest import ROOT, refuse_constant

MODELS = ROOT / "examples" / "models"
PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
ANGLE = '\n[parameters]\nt = "uniform(0, 1)"\n'


def theory(qwaic, model, *arguments):
    return json.loads(qwaic.run("theory", model, *arguments, "--json").stdout, parse_constant=refuse_constant)


def bloch(vector):
    return (np.eye(2) + np.tensordot(vector, PAULIS, 1)) / 2


def logm(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.log(values) @ vectors.conj().T


def test_the_regular_model(qwaic):
    found = theory(qwaic, MODELS / "noisy-angle.toml", "--at", "t=pi/4")
    length = np.cos(np.pi / 32) ** 2
    j, j_q = 4 * length**2 / 3, 4 * length * np.arctanh(length)
    assert (j, j_q, j_q / j / 2) == pytest.approx((1.3078, 10.565, 4.039), rel=1e-4)
    assert (found["J"][0][0], found["I"][0][0], found["JQ"][0][0]) == pytest.approx((j, j, j_q))
    assert found["regular"] and found["learning_coefficient"] == pytest.approx(j_q / j / 2)
    assert found["paper_learning_coefficient"] == pytest.approx(-2.80, abs=0.005)


def test_the_coin_and_its_losses(qwaic):
    found = theory(qwaic, MODELS / "coin.toml", "--at", "t=pi/4", "--point", "t=0.3", "--point", "t=0")
    for key in ["lambda_q", "nu_q", "nu_prime_q", "learning_coefficient", "paper_learning_coefficient"]:
        assert found[key] == pytest.approx(1.5)
    near, edge = found["points"]
    assert (3 * near["K"], near["KQ"]) == pytest.approx([-np.log(np.sin(0.6))] * 2)
    assert edge["K"] is None and edge["KQ"] is None
    assert "1.5000" in qwaic.run("theory", MODELS / "coin.toml", "--at", "t=pi/4").stdout


@pytest.mark.parametrize(
    ("name", "at", "regular", "coefficient"),
    [
        ("redundant-coin", "t1=0.2,t2=t1", False, None),
        ("cusp", "a=0,b=0", False, None),
        ("normal-mixture", "a=0.5,b=0", False, None),
        ("normal-mixture", "a=0.5,b=2", True, 1),
        ("sine-network", "a=[1,0.5],b=[0.5,1.5]", False, 2),
    ],
)
def test_what_is_singular(qwaic, name, at, regular, coefficient):
    found = theory(qwaic, MODELS / f"{name}.toml", "--at", at)
    assert (found["regular"], found["learning_coefficient"]) == (regular, coefficient)


def test_a_thermal_state_has_the_hessian_of_its_free_energy(qwaic):
    x, z, one = PAULIS[0], PAULIS[2], np.eye(2)
    terms, at = np.array([np.kron(z, z), np.kron(x, one), np.kron(one, x)]), np.array([0.5, 0.3, -0.8])

    def free(point):
        return np.log(np.exp(-np.linalg.eigvalsh(np.tensordot(point, terms, 1))).sum())

    def mixed(a, b):
        return (free(at + a + b) - free(at + a - b) - free(at - a + b) + free(at - a - b)) / 4e-6

    found = theory(qwaic, MODELS / "thermal-pair.toml", "--at", "coupling=0.5,h=[0.3,-0.8]")
    steps = 1e-3 * np.eye(3)
    assert found["regular"]
    np.testing.assert_allclose(found["JQ"], [[mixed(a, b) for a in steps] for b in steps], atol=1e-5)


def test_the_papers_files(qwaic, shared):
    def of(name, at):
        return theory(qwaic, shared / "reference" / "paper" / f"{name}.toml", "--at", at)

    assert of("quantum-regular", "t=pi/4")["learning_coefficient"] == pytest.approx(4.039, abs=5e-4)
    assert of("classical-regular", "t=pi/4")["learning_coefficient"] == pytest.approx(1.5)
    for name, at in [("classical-singular", "t1=0,t2=0"), ("quantum-cusp", "a=0,b=0"), ("normal-mixture", "a=0,b=0")]:
        assert not of(name, at)["regular"]


def test_a_truth_outside_the_model_has_two_optima(qwaic):
    truth = np.array([0.7, 0.2, 0.3])
    np.save(qwaic.folder / "truth.npy", bloch(truth))
    found = theory(qwaic, MODELS / "noisy-angle.toml", "--truth", "truth.npy")

    def divergence(t):
        model = np.cos(np.pi / 32) ** 2 * np.array([np.sin(2 * t), 0 * t, np.cos(2 * t)]).T
        return sum(((1 + s * truth) / 6 * np.log((1 + s * truth) / (1 + s * model))).sum(-1) for s in (1, -1))

    grid = np.linspace(0, np.pi / 2, 200_001)
    best = grid[divergence(grid).argmin()]
    assert found["optimum"]["values"] == pytest.approx([best], abs=1e-5)
    assert found["quantum_optimum"]["values"] == pytest.approx([np.arctan2(0.7, 0.3) / 2])
    assert found["J"][0][0] == pytest.approx(divergence(best + np.array([-1e-4, 0, 1e-4])) @ [1e8, -2e8, 1e8], rel=1e-3)
    assert not found["realizable"] and found["learning_coefficient"] is None


def test_the_coefficient_outside_the_model_matches_the_normal_limit(qwaic):
    model = qwaic.write('state = "I + 0.8 * (cos(t) * X + sin(t) * Z)"\nparameters.t = "uniform(-1, 1)"', "m.toml")
    truth = bloch([0.6, 0, 0])
    np.save(qwaic.folder / "truth.npy", truth)
    found = theory(qwaic, model, "--truth", "truth.npy")
    # In the limit the estimate has the variance I / J^2 n, and the posterior around it 1 / J n.
    shots, j, i = 1e6, found["J"][0][0], found["I"][0][0]
    estimate, shrinkage = np.sqrt(i / j**2 / shots), np.exp(-0.5 / j / shots)
    mean = bloch(0.8 * shrinkage * np.array([np.cos(estimate), 0, np.sin(estimate)]))
    excess = np.trace(truth @ (logm(bloch([0.8, 0, 0])) - logm(mean))).real
    assert i == pytest.approx(0.64 / 3)
    assert found["learning_coefficient"] == pytest.approx(shots * excess, rel=1e-3)


@pytest.mark.parametrize(("measurement", "j"), [("pauli", 1 / 9), ("clifford", 1 / 5), ("sic", 1 / 9)])
def test_measurements(qwaic, measurement, j):
    model = qwaic.write("state = \"eye(4) + t * pauli('XY')\"\nparameters.t = 'uniform(-1, 1)'", "m.toml")
    assert theory(qwaic, model, "--at", "t=0", "--measurement", measurement)["J"][0][0] == pytest.approx(j)


SQUARINGS = "".join(f'm{k + 1} = "m{k} * m{k} + m{k}"\n' for k in range(400))


@pytest.mark.parametrize(
    ("state", "rest", "place", "words"),
    [
        ("(" * 9999 + "I" + ")" * 9999, "", "1:75", "nested more than 64"),
        ("I * t^1e9", "", "1:14", "limit is 1024"),
        ("I * 9^9^9", "", "1:14", "infinite"),
        ("I * a", '[define]\na = "b"\nb = "2*a"', "6:8", "a -> b -> a"),
        ("I * u", "", "1:14", "no name"),
        ("I * sine(t)", "", "1:14", "did you mean sin?"),
        ("I + kron(X, X)", "", "1:14", "2 by 2 matrix and a 4 by 4"),
        ("kron(eye(200), eye(200))", "", "1:10", "65536 entries"),
        ("I", 'a = "normal(0, 1)[1e9]"', "4:5", "4096"),
        ("I", 'pi = "normal(0, 1)"', "4:1", "shadow"),
        ("I", 'a = "normal(b, 1)"\nb = "normal(0, 1)"', "4:13", "not known yet"),
        ("I", 'a = "normal(0, t - 1)"', "4:6", "at t = "),
        ("m400", '[define]\nm0 = "t*X + Z + Y"\n' + SQUARINGS, "1:10", "not finite"),
        ("I + i*t*X", "", "1:10", "not Hermitian at t = "),
        ("I + 1.01*t*X", "", "1:10", "not positive at t = 0.99"),
        ("I * sqrt(t - 0.5)", "", "1:10", "not finite at t = "),
        ("(A * A)^9", 'A = "normal(0, 1)[60, 60]"', "1:10", "too large"),
    ],
    ids=lambda text: text[:16],
)
def test_bad_files_get_a_located_error(qwaic, state, rest, place, words):
    qwaic.write(f'state = "{state}"{ANGLE}{rest}', "m.toml")
    message = qwaic.refusal("theory", "m.toml", "--at", "t=0.5")
    assert message.startswith(f"error: m.toml:{place}: ") and words in message and message.rstrip().endswith("^")


@pytest.mark.parametrize(("at", "words"), [("t=2", "outside its prior"), ("s=1", "--at:1:1"), ("t=[1,2]", "a number")])
def test_bad_points(qwaic, at, words):
    assert words in qwaic.refusal("theory", MODELS / "coin.toml", "--at", at)
