"""Measurements other than plain Pauli counts, and cases that have broken other tools."""

import csv
import json

import dense
import numpy as np
import pytest
from pytest import approx

HEADER = "basis,outcome,count\n"
ASYMMETRIC = "|00>+0.5i|01>+0.3|10>+(0.2-0.6i)|11>"


def state_of(result):
    return dense.matrix(result["estimate"]["state"])


def close_to(summary, truth):
    return abs(summary["mean"] - truth) < 4 * summary["sd"]


def test_outcome_zero_of_y_gives_a_negative_imaginary_coherence(qwaic):
    result = qwaic.fit(qwaic.write(HEADER + "X,0,50\nX,1,50\nY,0,100\nY,1,0\nZ,0,50\nZ,1,50\n"))
    assert state_of(result)[0, 1] == approx(-0.5j, abs=0.03)


def test_four_projectors_give_nearly_h(qwaic):
    result = qwaic.fit(qwaic.write("projector,counts\nH,100\nV,0\nD,50\nR,50\n"), "--target", "|H>")
    assert result["data"]["complete"] and result["estimate"]["fidelity"]["mean"] > 0.96
    assert result["models"][0]["goodness_of_fit"]["dispersion"] is None


def test_a_model_that_forbids_an_outcome_is_ruled_out(qwaic):
    counts = qwaic.write(HEADER + "Z,0,999\nZ,1,1\n")
    free, fixed = qwaic.fit(counts, "--model", "fixed:state=|0>", "--model", "ginibre")["models"]
    assert (free["name"], free["weight"], free["ruled_out"]) == ("ginibre", 1, False)
    assert (fixed["weight"], fixed["ruled_out"], fixed["training_loss"]) == (0, True, None)
    assert "ruled out" in qwaic.run("fit", counts, "--model", "fixed:state=|0>", "--model", "ginibre").stdout
    assert "ruled out" in qwaic.refusal("fit", counts, "--model", "fixed", "--target", "|0>")


def test_a_right_fixed_model_has_no_penalty(qwaic):
    counts = qwaic.simulate("mixed:2", 500)
    model = qwaic.fit(counts, "--model", "fixed:state=mixed")["models"][0]
    assert [model["criteria"][name]["value"] for name in ("waic", "qloo", "qwaic")] == approx([np.log(4)] * 3)


def test_a_named_basis_is_fitted_and_what_it_misses_is_marked(qwaic):
    cos, sin = np.cos(np.pi / 8), np.sin(np.pi / 8)
    bases = qwaic.write(json.dumps({"bases": {"T": {"kets": [[cos, sin], [sin, -cos]]}}}), "bases.json")
    arguments = [
        qwaic.write(HEADER + "Z,0,8000\nZ,1,2000\nT,0,8536\nT,1,1464\n"),
        "--measurements",
        bases,
        "--observable",
        "X,Y",
    ]
    result = qwaic.fit(*arguments, "--target", "|+>")
    assert not result["data"]["complete"]
    assert close_to(result["estimate"]["observables"][0], 0.4)
    assert result["undetermined"] == {"figures": ["Y", "purity", "entropy", "spectrum"], "entries": [[0, 1]]}
    summary = qwaic.run("fit", *arguments).stdout
    assert "incomplete" in summary and "<Y> *" in summary and "<X> *" not in summary


def test_one_qubit_of_a_whole_device(qwaic):
    def key(bit, rest):
        return f"{rest:020b}"[:7] + str(bit) + f"{rest:020b}"[7:]

    zeros = {"X": 500, "Y": 900, "Z": 500}
    counts = {axis * 21: {key(0, 12345): n, key(1, 99): 1000 - n} for axis, n in zeros.items()}
    path = qwaic.write(json.dumps(counts), "device.json")
    result = qwaic.fit(path, "--qubits", 7)
    assert result["data"]["qubits"] == [7] and state_of(result)[1, 0] == approx(0.4j, abs=0.02)
    assert "21 qubits" in qwaic.refusal("fit", path)


@pytest.mark.parametrize(
    "readout",
    [
        {"confusion": [[0.96, 0.04], [0.04, 0.96]]},
        {
            "calibration": {
                "00": {"00": 9216, "01": 384, "10": 384, "11": 16},
                "11": {"11": 9216, "01": 384, "10": 384, "00": 16},
            }
        },
    ],
)
def test_readout_errors_are_undone(qwaic, readout):
    counts = qwaic.simulate("bell", 5000, "--noise", "white=0.08", "--readout-error", 0.04)
    assert qwaic.fit(counts, "--target", "bell")["estimate"]["fidelity"]["mean"] < 0.85
    result = qwaic.fit(counts, "--target", "bell", "--readout", qwaic.write(json.dumps(readout), "readout.json"))
    assert close_to(result["estimate"]["fidelity"], 0.94) and result["estimate"]["fidelity"]["sd"] < 0.01
    assert result["models"][0]["criteria"]["qloo"]["penalty"] > 0


def test_single_shots_equal_their_tally(qwaic):
    tally = qwaic.simulate(ASYMMETRIC, 40)
    rows = list(csv.reader(tally.read_text().splitlines()))[1:]
    shots = [f"{basis},{outcome}\n" for basis, outcome, count in rows for _ in range(int(count))]
    np.random.default_rng(0).shuffle(shots)
    results = [qwaic.fit(path) for path in (tally, qwaic.write("basis,outcome\n" + "".join(shots), "shots.csv"))]
    assert results[0]["estimate"] == results[1]["estimate"] and results[0]["models"] == results[1]["models"]


def test_the_same_model_twice_is_a_tie(qwaic):
    arguments = [qwaic.simulate("bell", 100), "--model", "ginibre", "--model", "ginibre"]
    models = qwaic.fit(*arguments)["models"]
    assert [model["weight"] for model in models] == approx([0.5, 0.5])
    assert models[1]["criteria"]["qloo"]["difference"] == 0
    assert "tie" in qwaic.run("fit", *arguments).stdout


@pytest.mark.parametrize(("target", "fidelity"), [("|0>", 0.5), ("mixed", 1.0)])
def test_fidelities_of_the_maximally_mixed_state(qwaic, target, fidelity):
    found = qwaic.fit(qwaic.simulate("mixed:1", 10), "--model", "fixed:state=mixed", "--target", target)["estimate"][
        "fidelity"
    ]
    assert found["mean"] == approx(fidelity) and found["interval"][1] <= 1


@pytest.mark.parametrize("measurement", ["sic", "clifford", "projectors", "minimal-projectors"])
def test_each_simulated_measurement_gives_its_state_back(qwaic, measurement):
    counts = qwaic.simulate(ASYMMETRIC, 30000, "--measurement", measurement, "--noise", "white=0.2")
    result = qwaic.fit(counts, "--target", ASYMMETRIC)
    assert result["data"]["complete"] and result["warnings"] == []
    assert result["data"]["design"] == ("random" if measurement == "clifford" else "fixed")
    assert close_to(result["estimate"]["fidelity"], 0.85) and result["estimate"]["fidelity"]["sd"] < 0.02
    assert (
        0
        < result["models"][0]["criteria"]["qloo"]["penalty"]
        < result["models"][0]["criteria"]["qwaic"]["penalty"] * 1.1
    )


def test_a_qutrit_beside_a_qubit(qwaic):
    ket = "|00>+i|21>"
    result = qwaic.fit(
        qwaic.simulate(ket, 50000, "--dims", "3,2", "--measurement", "sic", "--noise", "white=0.3"), "--target", ket
    )
    assert result["data"]["dims"] == [3, 2] and close_to(result["estimate"]["fidelity"], 0.75)
    assert state_of(result)[5, 0] == approx(0.35j, abs=0.03)
    assert close_to(result["estimate"]["negativity"], 0.3)


def test_measurement_files_are_simulated(qwaic):
    rng = np.random.default_rng(0)

    def basis(dim):
        return [[[z.real, z.imag] for z in ket] for ket in np.linalg.qr(rng.normal(size=(dim, dim, 2)) @ [1, 1j])[0]]

    local = {"bases": {f"B{k}": {"kets": basis(3)} for k in range(6)}}
    general = {
        "dims": [3],
        "settings": [{"outcomes": [{"ket": ket, "background": 50} for _ in range(6) for ket in basis(3)]}],
    }
    for plan in (local, general):
        options = ["--dims", 3, "--noise", "white=0.3", "--measurements", qwaic.write(json.dumps(plan), "plan.json")]
        result = qwaic.fit(qwaic.simulate("|0>+i|2>", 20000, *options), "--target", "|0>+i|2>")
        assert result["data"]["complete"] and close_to(result["estimate"]["fidelity"], 0.8)


def test_expectation_values_give_the_state(qwaic):
    state = 0.8 * dense.random_state(4, 1, seed=3) + 0.05 * np.eye(4)
    strings = [a + b for a in "IXYZ" for b in "IXYZ"][1:]
    rows = [f"{s},{np.trace(state @ dense.product([dense.PAULI[p] for p in s])).real:.5f},100000\n" for s in strings]
    result = qwaic.fit(qwaic.write("observable,expectation,shots\n" + "".join(rows)))
    assert result["data"]["complete"] and state_of(result) == approx(state, abs=1e-3)


def test_letters_that_run_against_the_bits_are_refused_with_the_remedy(qwaic):
    right = qwaic.simulate(ASYMMETRIC, 300)
    rows = list(csv.reader(right.read_text().splitlines()))[1:]
    wrong = qwaic.write(
        HEADER + "".join(f"{basis[::-1]},{outcome},{count}\n" for basis, outcome, count in rows), "wrong.csv"
    )
    assert "--reverse-letters" in qwaic.refusal("fit", wrong)
    assert qwaic.fit(wrong, "--reverse-letters")["estimate"] == qwaic.fit(right)["estimate"]
    kept = qwaic.fit(wrong, "--keep-letters", "--model", "ginibre")
    assert kept["models"][0]["goodness_of_fit"]["p_value"] < 1e-6 and "does not fit" in kept["warnings"][0]


def test_the_deviance_and_the_worst_setting(qwaic):
    counts = qwaic.simulate(ASYMMETRIC, 2000, "--noise", "white=0.3")
    counts.write_text(counts.read_text() + "YX,10,800\n")
    result = qwaic.fit(counts, "--model", "ginibre")
    fit = result["models"][0]["goodness_of_fit"]
    assert fit["worst_settings"][0]["setting"] == "YX" and fit["p_value"] < 1e-3 and fit["dispersion"] > 3

    n, effects, _ = dense.cells(counts)
    n[4 * 3 + 2] += n[-1]
    n, p = n[:-1].reshape(9, 4), dense.expectations(effects[:-1], state_of(result)).reshape(9, 4)
    assert fit["deviance"] == approx(2 * (n * np.log(n / (p * n.sum(axis=1, keepdims=True)))).sum(), rel=1e-9)


def test_several_files_share_one_table(qwaic):
    paths = [qwaic.simulate(f"ghz:{size}", 100).rename(qwaic.folder / f"size{size}.csv") for size in (1, 2)]
    lines = qwaic.run("fit", *paths, "--target", "ghz", "--out", "out").stdout.splitlines()
    assert lines[0].split()[:4] == ["File", "Format", "Shots", "Fidelity"] and "size2.csv" in lines[2]
    results = qwaic.fit(*paths, "--target", "ghz")
    assert results == [qwaic.fit(path, "--target", "ghz") for path in paths]
    assert json.loads((qwaic.folder / "out" / "size2" / "result.json").read_text()) == results[1]


def test_a_register_too_large_to_fit_can_be_inspected(qwaic):
    path = qwaic.write(HEADER + f"{'X' * 10},{'01' * 5},7\n")
    assert "(long): 10 qubits, 7 shots in 1 setting" in qwaic.run("inspect", path).stdout
    assert "low-rank:rank=1" in qwaic.refusal("fit", path)
    path = qwaic.write(HEADER + f"{'X' * 12},{'01' * 6},7\n")
    assert "(long): 12 qubits" in qwaic.run("inspect", path).stdout
    assert "--qubits" in qwaic.refusal("fit", path, "--model", "low-rank")


def test_reversed_letters_are_caught_in_a_subsystem(qwaic):
    right = qwaic.simulate("|1R+>", 300)
    rows = [row.split(",", 1) for row in right.read_text().splitlines()[1:]]
    wrong = qwaic.write(HEADER + "".join(f"{basis[::-1]},{rest}\n" for basis, rest in rows), "wrong.csv")
    for qubits, ket in [("0", "|1>"), ("0,1", "|1R>")]:
        assert "--reverse-letters" in qwaic.refusal("fit", wrong, "--qubits", qubits)
        assert qwaic.fit(right, "--qubits", qubits, "--target", ket)["estimate"]["fidelity"]["mean"] > 0.99


def test_a_qubit_measured_in_several_bases_is_post_selected_in_z(qwaic):
    result = qwaic.fit(qwaic.simulate("ghz:3", 1000), "--postselect", "2=1", "--target", "|11>")
    assert result["estimate"]["fidelity"]["mean"] > 0.99 and result["data"]["design"] == "fixed"
    assert any("only its shots in Z" in note for note in result["notes"])


def test_exposures_are_used_or_asked_about(qwaic):
    rows = "\nH,1000,1\nV,2000,2\nD,1000,1\nR,1000,1\n"
    assert state_of(qwaic.fit(qwaic.write("projector,counts,Integration_Time" + rows))) == approx(
        np.eye(2) / 2, abs=0.01
    )
    assert "may hold an exposure" in qwaic.refusal("fit", qwaic.write("projector,counts,t" + rows))
    assert "far above" in qwaic.refusal("fit", qwaic.write("projector,background,counts" + rows))
    assert "--shots" in qwaic.refusal("fit", qwaic.write("basis,outcome,probability\nZ,0,60\nZ,1,40\n"))


def test_a_posterior_too_thin_to_explore_ends_with_its_cause(qwaic):
    result = qwaic.fit(qwaic.write(HEADER + "Z,0,6e11\nZ,1,4e11\n"), status=3)
    assert "too thin" in result["warnings"][0] and result["models"][0]["diagnostics"]["gradients"] < 5e7
