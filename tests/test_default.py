"""The default estimate, against the dense form of its definition and against the truth."""

import csv
import json
from collections import Counter

import dense
import numpy as np
import pytest
from pytest import approx


def table(path):
    """The counts, effects and setting of every cell of every measured basis."""
    with open(path) as file:
        rows = Counter()
        for row in csv.DictReader(file):
            rows[row["basis"], row["outcome"]] += float(row["count"])
    bases = sorted({basis for basis, _ in rows})
    qubits = len(bases[0])
    cells = [(basis, f"{k:0{qubits}b}") for basis in bases for k in range(2**qubits)]
    effects = [dense.effect(*cell) for cell in cells]
    return np.array([rows.get(cell, 0) for cell in cells]).reshape(len(bases), -1), np.array(effects)


def efficient(path, state, operator):
    """Weighted least squares with the state's variances, and its error under the state and under the counts."""
    counts, effects = table(path)
    totals = counts.sum(axis=1, keepdims=True)
    p = dense.expectations(effects, state).reshape(counts.shape)
    design = effects.reshape(len(effects), -1).conj()
    weights = (totals / p).ravel()
    solved = np.linalg.solve(design.conj().T @ (weights[:, None] * design), operator.ravel())
    scores = ((design @ solved).real / p.ravel()).reshape(counts.shape)

    def variance(shares, correction):
        centred = scores - (shares * scores).sum(axis=1, keepdims=True)
        return (totals * correction * shares * centred**2).sum()

    return (counts * scores).sum(), max(variance(p, 1), variance(counts / totals, totals / (totals - 1))) ** 0.5


def noisy_random_ket(qwaic, qubits, shots):
    ket = np.random.default_rng(qubits).normal(size=(2**qubits, 2)) @ [1, 1j]
    ket /= np.linalg.norm(ket)
    np.save(qwaic.folder / "ket.npy", ket)
    return np.outer(ket, ket.conj()), qwaic.simulate("ket.npy", shots, "--noise", "white=0.05,damping=0.03")


# Five qubits take the iterative solver, and fewer the dense one.
@pytest.mark.parametrize("qubits", [1, 3, 5])
def test_debiased_figures_follow_their_definition(qwaic, qubits):
    target, counts = noisy_random_ket(qwaic, qubits, 200)
    counts.write_text(counts.read_text() + f"{'X' * qubits},{'0' * qubits},3\n")
    pauli = "YZXIX"[:qubits]
    estimate = qwaic.fit(counts, "--target", "ket.npy", "--observable", pauli, "--draws", 250)["estimate"]
    state = dense.matrix(estimate["state"])
    for found, operator in [
        (estimate["fidelity"], target),
        (estimate["observables"][0], dense.product([dense.PAULI[letter] for letter in pauli])),
    ]:
        value, sd = efficient(counts, state, operator)
        assert found["method"] == "debiased"
        assert found["mean"] == approx(min(value, 1), abs=2e-3 * sd)
        assert found["sd"] == approx(sd, rel=2e-3)
        assert found["mcse"] < 0.1 * sd
    if qubits == 3:
        unit = np.zeros((8, 8), complex)
        unit[2, 5], unit[5, 2] = 0.5j, -0.5j
        value, sd = efficient(counts, state, unit)
        assert dense.matrix(estimate["debiased"]["state"])[2, 5].imag == approx(value, rel=1e-6)
        assert estimate["debiased"]["state_sd"]["im"][5][2] == approx(sd, rel=1e-6)


def test_the_state_mixes_the_two_priors_and_the_points_are_the_textbook_ones(qwaic):
    target, counts = noisy_random_ket(qwaic, 2, 20000)
    result = qwaic.fit(counts, "--target", "ket.npy")
    assert {model["name"] for model in result["models"]} == {"ginibre", "heavy-tailed"}
    mixed = sum(model["weight"] * dense.matrix(model["state"]) for model in result["models"])
    assert dense.matrix(result["estimate"]["state"]) == approx(mixed, abs=1e-12)

    n, effects, snapshots = dense.cells(counts)
    inverted = result["point_estimates"]["linear_inversion"]
    assert dense.matrix(inverted["state"]) == approx(np.einsum("x,xij->ij", n / n.sum(), snapshots), abs=1e-12)
    assert inverted["fidelity"]["value"] == approx(n @ dense.expectations(snapshots, target) / n.sum())

    assert json.loads(qwaic.run("points", counts, "--target", "ket.npy", "--json").stdout) == result["point_estimates"]

    # Inside the set of states, the likeliest one makes this operator the identity.
    likeliest = dense.matrix(result["point_estimates"]["maximum_likelihood"]["state"])
    p = dense.expectations(effects, likeliest)
    assert np.einsum("x,xij->ij", n / n.sum() / p, effects) == approx(np.eye(4), abs=1e-4)

    criteria, loss = result["models"][0]["criteria"], -n @ np.log(p) / n.sum()
    assert criteria["aic"]["value"] == approx(loss + 15 / n.sum(), abs=1e-10)
    assert criteria["bic"]["value"] == approx(loss + 7.5 * np.log(n.sum()) / n.sum(), abs=1e-10)
    paulis = np.array([dense.product([dense.PAULI[a], dense.PAULI[b]]) for a in "IXYZ" for b in "IXYZ"][1:])
    slopes = dense.expectations(effects, paulis)
    logs = [dense.function_of(likeliest + sign * 1e-7 * paulis, np.log) for sign in (1, -1)]
    quantum = dense.expectations(paulis, (logs[0] - logs[1]) / 2e-7)
    trace = np.trace(quantum @ np.linalg.inv(slopes / p @ slopes.T / 9))
    assert criteria["qaic"]["penalty"] == approx((15 + trace) / (2 * n.sum()), rel=1e-4)


def test_scatter_widens_the_default_and_no_single_model(qwaic):
    clean = qwaic.simulate("ghz:2", 4000, "--noise", "white=0.2").read_text().splitlines()
    # The same frequencies with sixteen times the counts scatter sixteen times too much.
    inflated = [f"{row.rsplit(',', 1)[0]},{16 * int(row.rsplit(',', 1)[1])}" for row in clean[1:]]
    honest = qwaic.fit("counts.csv", "--target", "ghz")
    qwaic.write("\n".join([clean[0], *inflated]))
    result = qwaic.fit("counts.csv", "--target", "ghz")
    scatter, fidelity = result["scatter"], result["estimate"]["fidelity"]
    assert scatter["deviance"] == approx(16 * honest["scatter"]["deviance"], rel=0.01)
    assert scatter["expected_deviance"] == approx(12, rel=0.25)
    shot_noise = honest["estimate"]["fidelity"]["sd"] / (4 * honest["scatter"]["dispersion"] ** 0.5)
    assert np.ptp(fidelity["interval"]) == approx(2 * 1.96 * shot_noise * scatter["widening"], rel=0.02)
    assert f"{scatter['widening']:.2f} times as wide" in result["warnings"][0]
    single = qwaic.fit("counts.csv", "--target", "ghz", "--model", "ginibre")
    assert single["estimate"]["fidelity"]["sd"] == approx(shot_noise, rel=0.1)


def test_one_qubit_cannot_show_scatter_but_can_misfit(qwaic):
    rows = "".join(f"{basis},0,990\n{basis},1,10\n" for basis in "XYZ")
    result = qwaic.fit(qwaic.write("basis,outcome,count\n" + rows))
    assert result["scatter"] is None
    assert any("cannot be measured" in note for note in result["notes"])
    assert any("does not fit" in warning for warning in result["warnings"])


def test_an_incomplete_design_debiases_only_what_it_measured(qwaic):
    counts = qwaic.write("basis,outcome,count\nZZ,00,480\nZZ,11,470\nZZ,01,50\nXX,00,450\nXX,11,450\nXX,10,100\n")
    result = qwaic.fit(counts, "--target", "bell", "--observable", "XX,YY")
    estimate = result["estimate"]
    for model in result["models"]:
        left_out = any(note.startswith(f"{model['name']} is left out") for note in result["notes"])
        assert left_out == (not model["diagnostics"]["converged"]) == (model["weight"] == 0)
    assert [found["method"] for found in estimate["observables"]] == ["debiased", "posterior"]
    assert estimate["observables"][0]["mean"] == approx(0.8, abs=0.005)
    assert (estimate["fidelity"]["method"], estimate["purity"]["method"]) == ("posterior", "posterior")


def test_the_ion_fidelities_agree_with_linear_inversion(qwaic, shared):
    gaps = []
    for path in sorted((shared / "data" / "ions").glob("[abc][0-9].csv")):
        result = qwaic.fit(path, "--target", "ghz")
        gaps.append(
            result["estimate"]["fidelity"]["mean"] - result["point_estimates"]["linear_inversion"]["fidelity"]["value"]
        )
    print(f"mean gap {np.mean(gaps):.4f}, mean distance {np.mean(np.abs(gaps)):.4f}")
    assert len(gaps) == 10
    assert np.mean(np.abs(gaps)) < 0.008


@pytest.mark.parametrize(("qubits", "shots"), [(2, 5000), (3, 500)])
def test_one_basis_with_empty_outcomes_gives_its_populations(qwaic, qubits, shots):
    rows = "".join(f"{'Z' * qubits},{bit * qubits},{shots}\n" for bit in "01")
    result = qwaic.fit(qwaic.write("basis,outcome,count\n" + rows), "--target", "ghz")
    # Ginibre's populations are Dirichlet, with D counts each before the data.
    least, found = (shots + 2**qubits) / (2 * shots + 4**qubits), result["estimate"]["state"]["re"][0][0]
    assert least - 0.002 < found < 0.502
    assert "fidelity" in result["undetermined"]["figures"]


def test_a_few_shadows_give_a_wide_interval_and_not_the_prior(qwaic):
    covered = 0
    for seed in range(12):
        noisy = ["--measurement", "random-pauli", "--noise", "white=0.1", "--seed", seed]
        counts = qwaic.write(qwaic.run("simulate", "ghz:3", "--shots", 50, *noisy).stdout)
        low, high = qwaic.fit(counts, "--target", "ghz", "--design", "random")["estimate"]["fidelity"]["interval"]
        covered += low < 0.9125 < high
    assert covered >= 10
