"""Model files in fits, beta and the free energy, against closed forms and quadrature."""

import json
from math import lgamma

import dense
import numpy as np
import pytest
from pytest import approx

MEAN = 'data = ["x"]\ndensity = "normal(x, m, 1)"\n[parameters]\nm = "normal(0, 2)"\n'
QUBIT = "basis,outcome,count\nX,0,130\nX,1,70\nY,0,80\nY,1,120\nZ,0,170\nZ,1,30\n"


def exact(counts, states, log_prior, beta=1.0):
    """The posterior weights of a grid of states, the free energy, and each state's log likelihood."""
    n, effects, _ = dense.cells(counts)
    likelihood = np.log(dense.expectations(effects, states)) @ n
    joint = log_prior + beta * likelihood
    total = np.logaddexp.reduce(joint)
    return np.exp(joint - total), -total, likelihood


def bloch(vectors):
    return (np.eye(2) + np.einsum("...k,kij->...ij", vectors, [dense.PAULI[letter] for letter in "XYZ"])) / 2


@pytest.mark.parametrize("beta", [1, 0.3])
def test_the_free_energy_of_a_built_in_family(qwaic, beta):
    counts, axis = qwaic.write(QUBIT), np.linspace(-0.99, 0.99, 67)
    grid = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    grid = grid[(grid**2).sum(axis=1) < 1]
    _, energy, likelihood = exact(counts, bloch(grid), -np.log(len(grid)), beta)
    model = qwaic.fit(counts, "--model", "ginibre", "--free-energy", "--beta", beta, "--draws", 2000)["models"][0]
    assert model["free_energy"]["value"] == approx(energy, abs=4 * model["free_energy"]["mcse"])
    assert model["free_energy"]["mcse"] < 0.06
    warm = exact(counts, bloch(grid), 0, 1 / np.log(600))[0]
    assert model["wbic"]["value"] == approx(-warm @ likelihood, abs=4 * model["wbic"]["mcse"])


def test_tempering_weighs_modes_that_chains_cannot_cross(qwaic):
    # The counts fix sin(t)^2, and only a little of the sign of sin(t), so the two modes differ in mass.
    text = 'state = "(I + 0.9*cos(t)*Z + 0.9*sin(t)*X) / 2"\n[parameters]\nt = "uniform(-pi, pi)"\n'
    model, counts = qwaic.write(text, "turn.toml"), qwaic.write("basis,outcome,count\nZ,0,2500\nZ,1,2500\nX,0,1\n")
    t = np.linspace(-np.pi, np.pi, 20001)
    states = bloch(0.9 * np.stack([np.sin(t), 0 * t, np.cos(t)], axis=-1))
    weights, energy, _ = exact(counts, states, -np.log(len(t)))
    found = qwaic.fit(counts, "--model", model, "--free-energy", "--observable", "X", "--draws", 2000)["models"][0]
    assert found["free_energy"]["value"] == approx(energy, abs=4 * found["free_energy"]["mcse"])
    assert found["observables"][0]["mean"] == approx(weights @ (0.9 * np.sin(t)), abs=0.03)


@pytest.mark.parametrize("beta", [1, 0.25, 3])
def test_a_normal_mean_has_its_closed_forms(qwaic, beta):
    x = np.random.default_rng(1).normal(0.7, 1, 50)
    data, model = qwaic.write("x\n" + "\n".join(map(str, x)), "x.csv"), qwaic.write(MEAN, "mean.toml")
    result = qwaic.fit(data, "--model", model, "--beta", beta, "--free-energy", "--draws", 5000)
    assert "dims" not in result["data"]
    found = result["models"][0]

    def posterior(rows):
        variance = 1 / (0.25 + beta * len(rows))
        return beta * rows.sum() * variance, variance

    def surprise(value, mean, variance):
        return (value - mean) ** 2 / (2 * (1 + variance)) + np.log(2 * np.pi * (1 + variance)) / 2

    mean, variance = posterior(x)
    energy = beta * (x @ x + 50 * np.log(2 * np.pi)) / 2 - mean**2 / (2 * variance) + np.log(4 / variance) / 2
    left_out = np.mean([surprise(x[k], *posterior(np.delete(x, k))) for k in range(50)])
    waic = beta * np.mean(variance * (x - mean) ** 2 + variance**2 / 2)
    for estimate, value in [(found["free_energy"], energy), (found["criteria"]["loo"], left_out)]:
        assert estimate["value"] == approx(value, abs=4 * estimate["mcse"])
    assert found["criteria"]["waic"]["penalty"] == approx(waic, rel=0.05)
    assert found["nu"]["value"] == approx(25 * waic, rel=0.05)
    assert found["lambda"]["value"] == approx(0.5, abs=0.08)
    assert found["criteria"]["aic"]["value"] == approx(surprise(x, x.mean(), 0).mean() + 1 / 50, abs=1e-6)


def test_quantum_penalties_allow_for_beta(qwaic):
    counts = qwaic.write(QUBIT)
    result = qwaic.fit(counts, "--model", "ginibre", "--beta", 0.5, "--draws", 500, "--save-draws", "draws.npy")
    expected = dense.criteria(*dense.cells(counts), np.load(qwaic.folder / "draws.npy").reshape(-1, 2, 2))
    for name in ["waic", "qwaic", "qloo"]:
        assert result["models"][0]["criteria"][name]["penalty"] == approx(0.5 * expected[name], rel=1e-6)


def test_bayes_factors_compare_a_file_with_a_fixed_state(qwaic):
    model = qwaic.write('state = "diag(p, 1 - p)"\n[parameters]\np = "uniform(0, 1)"\n', "coin.toml")
    counts = qwaic.write("basis,outcome,count\nZ,0,70\nZ,1,30\n")
    found = qwaic.fit(counts, "--model", "fixed:state=mixed", "--model", model, "--free-energy")["models"]
    coin, fixed = (model["free_energy"] for model in sorted(found, key=lambda model: model["name"]))
    factor = lgamma(71) + lgamma(31) - lgamma(102) + 100 * np.log(2)
    assert found[0]["free_energy"]["log_bayes_factor"] == 0
    assert coin["log_bayes_factor"] - fixed["log_bayes_factor"] == approx(factor, abs=4 * coin["mcse"])


@pytest.mark.parametrize(
    "text",
    [
        "X\r\n-1,5\r\n\r\n0,25\r\n2\r\n",
        "Values of x\n\nrun;x\n1;-1,5\n2;0,25\n3;2\n",
        "﻿x,\n-1.5,\n0.25,\n2,\n",
        "x\ty\n-1.5\t9\n.25\t9\n2e0\t9\n",
    ],
)
def test_a_table_as_people_save_it(qwaic, text):
    model = qwaic.write(MEAN, "mean.toml")
    clean = qwaic.fit(qwaic.write("x\n-1.5\n0.25\n2\n"), "--model", model, "--draws", 100)
    assert qwaic.fit(qwaic.write(text), "--model", model, "--draws", 100) == clean


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("y\n1\n", [], "no header has the column(s) x"),
        ("x\n1\nlots\n", [], "line 3"),
        ("x\n1\nnan\n", [], "not finite"),
        ("x,y\n1,5,2\n", [], "3 fields under 2 names"),
        ("x\n", [], "one row at least"),
        ("x\n1\n", ["--target", "ghz"], "no state"),
        ("x\n1\n", ["--shots", 9], "options for counts"),
        ("x\n1\n", ["--beta", 0], "beta is out of range"),
    ],
)
def test_a_bad_classical_fit_is_refused(qwaic, text, options, expected):
    assert expected in qwaic.refusal("fit", qwaic.write(text), "--model", qwaic.write(MEAN, "mean.toml"), *options)


@pytest.mark.parametrize(
    "name", ["classical-regular", "classical-singular", "quantum-regular", "quantum-cusp", "normal-mixture"]
)
def test_the_papers_models_match_their_exact_values(qwaic, shared, name):
    folder = shared / "reference" / "paper"
    expected = json.loads((folder / "exact.json").read_text())[name]
    options = ["--model", folder / f"{name}.toml", "--draws", 10000, "--free-energy"]
    found = qwaic.fit(folder / f"{name}.csv", *options)["models"][0]
    expected["waic_penalty"] = expected["waic"] - expected["training_loss"]
    for criterion in ["waic", "qwaic", "qloo"] if "qwaic" in expected else ["waic"]:
        tolerance = 0.1 if "cusp" in name else 0.05
        assert found["criteria"][criterion]["penalty"] == approx(expected[f"{criterion}_penalty"], rel=tolerance)
    for key in {"free_energy", "wbic"} & expected.keys():
        assert found[key]["value"] == approx(expected[key], abs=0.15)
