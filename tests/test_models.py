"""The families, and their comparison."""

import json
import subprocess

import dense
import numpy as np
import pytest
from pytest import approx


def models(*names):
    return [word for name in names for word in ("--model", name)]


def test_every_listed_model_can_be_fitted(qwaic):
    names = [listing["name"] for listing in json.loads(qwaic.run("models", "--json").stdout)]
    assert all(name in qwaic.run("models").stdout for name in ["auto", *names])
    counts = qwaic.simulate("plus:1", 200, "--noise", "white=0.2")
    result = qwaic.fit(counts, "--target", "plus", *models(*names), "--criterion", "waic")
    assert len(result["models"]) == len(names)
    assert sum(model["weight"] for model in result["models"]) == approx(1)
    for model in result["models"]:
        assert model["ruled_out"] == (model["name"] == "fixed")
        assert model["ruled_out"] or model["fidelity"]["mean"] == approx(0.9, abs=0.08)


@pytest.mark.parametrize(("real", "other"), [("dephasing", "damping"), ("damping", "dephasing")])
def test_noisy_target_tells_dephasing_from_damping(qwaic, real, other):
    counts = qwaic.simulate("ghz:3", 1000, "--noise", f"{real}=0.08,white=0.01")
    rivals = [f"noisy-target:noise={noise}+white" for noise in (other, real)]
    result = qwaic.fit(counts, "--target", "ghz", *models(*rivals, "noisy-target"))
    assert result["models"][0]["name"] == rivals[1]
    assert (result["models"][2]["name"], result["models"][2]["tied"]) == (rivals[0], False)
    rates = {found["name"]: found for found in result["models"][1]["parameters"]}
    assert rates[real]["mean"] == approx(0.08, abs=4 * rates[real]["sd"])
    assert rates[other]["interval"][1] < 0.025


def test_rates_for_each_qubit_add_up_to_a_phase_error(qwaic):
    counts = qwaic.simulate("|00>+0.9553|11>+0.2955i|11>", 4000, "--noise", "white=0.02")
    result = qwaic.fit(counts, *models("noisy-target:rates=each,state=bell"))
    found = {parameter["name"]: parameter["mean"] for parameter in result["models"][0]["parameters"]}
    assert found["rz[0]"] + found["rz[1]"] == approx(0.3, abs=0.05)


def test_ties_put_the_simpler_model_first(qwaic):
    counts = qwaic.simulate("w:3", 1000, "--noise", "white=0.06")
    result = qwaic.fit(counts, *models("low-rank:rank=3", "product", "low-rank:rank=2", "low-rank:rank=1"))
    first, last = result["models"][0], result["models"][-1]
    assert (first["name"], last["name"], last["tied"]) == ("low-rank:rank=1", "product", False)
    assert first["effective_parameters"] == approx(first["free_parameters"], rel=0.25)
    tied = [model["effective_parameters"] for model in result["models"] if model["tied"]]
    assert tied == sorted(tied)
    assert first["criteria"]["qloo"]["difference"] == 0


def test_the_criterion_can_be_chosen(qwaic):
    counts = qwaic.simulate("bell", 500, "--noise", "white=0.1")
    assert qwaic.fit(counts, *models("ginibre", "low-rank"), "--criterion", "BIC")["criterion"] == "bic"
    result = qwaic.fit(counts, *models("ginibre", "ginibre:rank=3"), "--criterion", "qwaic")
    assert result["criterion"] == "qloo"
    assert "QWAIC is undefined for some" in result["warnings"][0]
    incomplete = qwaic.write("basis,outcome,count\nZ,0,5\n")
    assert "complete" in qwaic.refusal("fit", incomplete, "--criterion", "qloo")


def test_a_thin_model_of_shadows_has_the_criteria_of_its_dense_draws(qwaic):
    counts = qwaic.simulate("|0+R1->+i|1+L0+>", 150, "--measurement", "random-pauli", "--noise", "white=0.3")
    options = ["--model", "low-rank", "--design", "random", "--draws", 60, "--save-draws", "draws.npy"]
    done = subprocess.run(
        [qwaic.path, "fit", counts, "--json", *map(str, options)], cwd=qwaic.folder, capture_output=True
    )
    model, states = json.loads(done.stdout)["models"][0], np.load(qwaic.folder / "draws.npy").reshape(-1, 32, 32)
    expected = dense.criteria(*dense.cells(counts, fixed=False), states)
    for name in ["training_loss", "quantum_training_loss"]:
        assert model[name] == pytest.approx(expected[name], rel=1e-8)
    for name in ["waic", "qwaic"]:
        assert model["criteria"][name]["penalty"] == pytest.approx(expected[name], rel=1e-8)
    assert dense.matrix(model["state_sd"]).real == pytest.approx(states.real.std(axis=0), rel=1e-6)
    assert model["spectrum"][-1]["mean"] == pytest.approx(np.linalg.eigvalsh(states)[:, 0].mean())


def test_nine_qubits_of_low_rank_are_fitted_and_reported(qwaic):
    ket = "|0+R1-L0+R>"
    counts = qwaic.simulate(ket, 12000, "--measurement", "random-pauli")
    options = ["--model", "low-rank", "--target", ket, "--chains", 2, "--draws", 8, "--report", "fit.html"]
    # So few draws may count as not converged.
    done = subprocess.run([qwaic.path, "fit", counts, *map(str, options)], cwd=qwaic.folder, capture_output=True)
    summary = done.stdout.decode()
    assert done.returncode in (0, 3) and "evenly spaced settings" in summary
    # A pure state has 2 D - 2 real directions, and each shot tells about one unit of each.
    assert 1 - 4 * 512 / 12000 < float(summary.split("\nFidelity")[1].split()[0]) < 1
    assert "9 qubits, 12,000 shots" in (qwaic.folder / "fit.html").read_text()
