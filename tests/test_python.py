"""The package gives what the command does."""

import json
import pickle
import subprocess
import sys
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import qwaic

GHZ, MODELS = ROOT / "examples" / "ghz3.csv", ROOT / "examples" / "models"
COUNTS = {"X": {"0": 70, "1": 30}, "Y": {"0": 20, "1": 80}, "Z": {"0": 60, "1": 40}}


@pytest.fixture(scope="module")
def fit():
    return qwaic.fit(COUNTS, target="|0>-i|1>", models="ginibre", observables=["Y"])


def printed(command, *arguments):
    """What the command prints, as JSON and as text."""
    return json.loads(command.run(*arguments, "--json").stdout), command.run(*arguments).stdout


def shown(result):
    return result.to_dict(), f"{result}\n"


def test_the_default_fit_and_its_files(command):
    fit = qwaic.fit(GHZ, target="ghz", threads=1, out="ours", save_draws="ours.npy", report="ours.html")
    files = ["--out", "its", "--save-draws", "its.npy"]
    assert fit.to_dict() == command.fit(GHZ, "--target", "ghz", *files)
    for name in ["result.json", "summary.txt", "state.npy", "report.html"]:
        assert Path("ours", name).read_bytes() == Path("its", name).read_bytes()
    assert f"{fit}\n" == Path("its/summary.txt").read_text()
    assert fit.report().html == Path("ours.html").read_text() == Path("its/report.html").read_text()
    assert fit.state == pytest.approx(np.load("its/state.npy"), abs=np.finfo(float).eps)
    assert np.array_equal(fit.draws, np.load("its.npy")) and np.array_equal(fit.draws, np.load("ours.npy"))


@pytest.mark.filterwarnings("ignore::qwaic.ResultWarning")
def test_each_keyword_is_its_flag(command):
    flags = "--qubits 0,2 --postselect 1=0 --keep-letters --design fixed --format long --ignore-calibration"
    flags += " --model ginibre --model noisy-target --target bell --truth plus --observable XX,ZI --cut 2"
    flags += " --threshold 0.4 --optimize-phases --point-estimates --criterion waic --beta 0.5"
    flags += " --chains 3 --draws 200 --seed 7"
    reading = {"qubits": [0, 2], "postselect": {1: 0}, "keep_letters": True, "design": "fixed", "format": "long"}
    states = {"models": ["ginibre", "noisy-target"], "target": "bell", "truth": "plus", "observables": ["XX", "ZI"]}
    figures = {"cut": [2], "threshold": 0.4, "optimize_phases": True, "point_estimates": True, "criterion": "waic"}
    sampling = {"beta": 0.5, "chains": 3, "draws": 200, "seed": 7}
    fit = qwaic.fit(GHZ, ignore_calibration=True, **reading, **states, **figures, **sampling)
    assert fit.to_dict() == command.fit(GHZ, *flags.split())


def test_classical_models_take_a_file_an_array_or_columns(command):
    rows, model = np.append(np.random.default_rng(1).normal(size=30), 1.024), MODELS / "normal-mixture.toml"
    table = command.write("x\n" + "\n".join(map(str, rows)))
    expected = command.fit(table, "--model", model, "--free-energy")
    assert qwaic.fit(table, models=model, free_energy=True).to_dict() == expected
    first, second = (qwaic.fit(data, models=model) for data in (rows, {"x": rows}))
    assert first == second and first.models[0].to_dict()["parameters"] == expected["models"][0]["parameters"]
    with pytest.raises(ValueError, match="a classical model has no state"):
        first.summarize(np.trace)


def test_simulate_inspect_and_models(command):
    options = ["--noise", "white=0.1,rx=0.2", "--readout-error", 0.03, "--measurement", "random-pauli"]
    path = command.simulate("w:2", 1000, *options, "--save-state", "its.npy")
    noise = {"white": 0.1, "rx": 0.2}
    counts = qwaic.simulate(
        "w:2", 1e3, noise=noise, readout_error=0.03, measurement="random-pauli", seed=1, out="a.csv"
    )
    assert counts.text == path.read_text() == Path("a.csv").read_text()
    assert np.array_equal(counts.state, np.load("its.npy"))
    assert [f"{basis},{outcome},{n}" for basis in counts for outcome, n in counts[basis].items()] == (
        counts.text.split()[1:]
    )
    fresh = qwaic.simulate("bell", 100)
    assert fresh.text == qwaic.simulate("bell", 100, seed=fresh.seed).text != qwaic.simulate("bell", 100).text

    found = qwaic.inspect(path, qubits=[1])
    assert f"{found}\n" == command.run("inspect", path, "--qubits", 1).stdout
    assert (found.dims, found.shots, found.settings) == ([2], 1000, 3)
    assert [model.to_dict() for model in qwaic.models()] == printed(command, "models")[0]


def test_point_estimates(command):
    found = qwaic.points(GHZ, target="ghz", qubits=[0, 2])
    document, text = printed(command, "points", GHZ, "--target", "ghz", "--qubits", "0,2")
    assert (found.to_dict(), f"{GHZ}\n{found}\n") == (document, text)


def test_theory_and_thresholds(command):
    model = MODELS / "noisy-angle.toml"
    theory = qwaic.theory(model, at={"t": "pi/4"}, points=[{"t": 0.7}], measurement="sic")
    assert shown(theory) == printed(command, "theory", model, "--at=t=pi/4", "--point=t=0.7", "--measurement=sic")

    cusp = qwaic.rlct("(a^2-b^3)^8", derivation=True)
    assert shown(cusp) == printed(command, "rlct", "(a^2-b^3)^8", "--derivation")
    assert Fraction(cusp.lambda_) == Fraction(5, 48)
    ideal = qwaic.rlct(["(x-1)*y", "y^3"], ideal=True, at={"x": 1}, weight="y=1/2", above="y")
    assert shown(ideal) == printed(
        command, "rlct", "(x-1)*y", "y^3", "--ideal", "--at=x=1", "--weight=y=1/2", "--above=y"
    )
    assert shown(qwaic.rlct(reduced_rank=[3, 2, 3, 1])) == printed(command, "rlct", "--reduced-rank", "3,2,3,1")


def test_the_package_runs_the_command(command):
    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "qwaic", *arguments], capture_output=True, text=True)

    assert run("inspect", GHZ).stdout == command.run("inspect", GHZ).stdout
    for arguments in [["fit", "absent.csv"], ["fit", "--unknown"]]:
        done = run(*arguments)
        assert (done.returncode, done.stderr) == (2, command.refusal(*arguments))


def test_functions_of_the_state(fit):
    y = np.array([[0, -1j], [1j, 0]])
    for function, own in [
        (lambda state: np.trace(state @ state), fit.purity),
        (lambda state: np.trace(state @ y), fit.observables[0]),
    ]:
        found = fit.summarize(function)
        assert [found.mean, found.sd, found.mcse, *found.interval] == pytest.approx(
            [own.mean, own.sd, own.mcse, *own.interval], rel=1e-9
        )
    assert fit.summarize(lambda state: state[0, 0].real > 0.5).mean == np.mean(fit.draws[..., 0, 0].real > 0.5)
    for function, error, message in [
        (lambda state: state, TypeError, "one real number"),
        (lambda state: None, TypeError, "one real number"),
        (lambda state: state[0, 1], ValueError, "complex"),
        (lambda state: np.nan, ValueError, "finite"),
        (lambda state: 1e300 * state[0, 0].real, ValueError, "too large"),
        (lambda state: state.fill(0), ValueError, "read-only"),
    ]:
        with pytest.raises(error, match=message):
            fit.summarize(function)


def test_states_too_large_to_hold_are_still_summarized(monkeypatch):
    whole, fit = (qwaic.fit(COUNTS, models=["ginibre", "bures"]) for _ in range(2))
    expected = whole.draws[..., 0, 1].imag.ravel().tolist()
    monkeypatch.setattr("qwaic._draws.MOST_BYTES", 1000)
    monkeypatch.setattr("qwaic._draws.BATCH_BYTES", 300 * 64)
    with pytest.raises(MemoryError, match="use summarize"):
        _ = fit.draws
    seen = []
    assert fit.summarize(lambda state: seen.append(state[0, 1].imag) or seen[-1]).mean == pytest.approx(np.mean(seen))
    assert seen == expected
    assert pickle.loads(pickle.dumps(fit)) == fit


def test_criteria_of_draws_from_elsewhere(fit):
    """Exact draws: the Ginibre prior of a qubit is uniform in the Bloch ball, so each axis is a beta law."""
    counts = np.array([list(basis.values()) for basis in COUNTS.values()])
    bloch = 2 * np.random.default_rng(1).beta(*(counts + 1).T, size=(4000, 3)) - 1
    bloch = bloch[np.linalg.norm(bloch, axis=1) < 1]
    paulis = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    found = qwaic.criteria(COUNTS, (np.eye(2) + np.tensordot(bloch, paulis, 1)) / 2)

    p = (1 + bloch[..., None] * [1, -1]) / 2
    waic = np.sum(counts * (np.log(p).var(axis=0, ddof=1) - np.log(p.mean(axis=0)))) / counts.sum()
    assert found.waic.value == pytest.approx(waic, rel=1e-9)
    for name in ["qloo", "qwaic", "waic", "loo"]:
        own = fit.models[0].criteria[name]
        assert found[name].value == pytest.approx(own.value, abs=4 * np.hypot(own.mcse, found[name].mcse))
        assert name.upper() in str(found)
    assert qwaic.criteria(COUNTS, fit.draws, truth="|0>").quantum_generalization_loss.value > 0


def test_pickles_outlive_their_files(command):
    path = command.write(
        json.dumps({"counts": COUNTS, "calibration": {"0": {"0": 98, "1": 2}, "1": {"0": 4, "1": 96}}})
    )
    fit = qwaic.fit(path, models="ginibre")
    results = [fit, fit.purity, fit.plot("bloch"), qwaic.rlct("x^2"), qwaic.simulate("bell", 10)]
    stored = pickle.dumps(results)
    path.unlink()
    again = pickle.loads(stored)
    assert again == results and list(map(repr, again)) == list(map(repr, results))
    assert np.array_equal(again[0].draws, fit.draws) and not again[0].draws.flags.writeable
    assert again[0].to_arviz().log_likelihood.equals(fit.to_arviz().log_likelihood)
    assert pickle.loads(pickle.dumps(fit.report())).html == fit.report().html


def test_saved_results_are_reported_without_sampling(command, fit):
    fit.save("fit.json")
    again = qwaic.load("fit.json")
    assert again == fit and again.converged
    with pytest.raises(ValueError, match="a saved result holds none"):
        again.to_arviz()
    command.run("report", "fit.json", "--out", "its.html", "--plots", "its")
    report = qwaic.report("fit.json", "ours.html", plots="ours")
    assert Path("ours.html").read_text() == Path("its.html").read_text()
    assert {path.name: path.read_text() for path in Path("ours").iterdir()} == {
        f"{name}.svg": Path("its", f"{name}.svg").read_text() for name in report.plots
    }
    assert "2-bloch" in qwaic.report([fit, again]).plots
    with pytest.raises(ValueError, match="is an input"):
        qwaic.report("fit.json", "fit.json")


def test_a_notebook_shows_the_verdict_and_plots(fit):
    assert repr(fit.fidelity) in fit._repr_html_() and "<svg" in fit._repr_html_()
    assert fit.plot("bloch")._repr_svg_().startswith("<svg")
    assert f"    waic=Record(value={fit.models[0].criteria.waic.value:.7g}, " in repr(fit.models[0].criteria)
    assert "    state=<matrix>,\n" in repr(fit.estimate) and repr(fit).startswith("1 qubit, 300 shots")
    assert repr(fit.observables[0]).startswith("Y: -0.5")
    assert {"state", "fidelity", "models", "to_arviz"} <= set(dir(fit)) and "lambda_" in dir(fit.models[0])
    with pytest.raises(AttributeError, match="has no fidelty; it has fidelity"):
        _ = fit.fidelty


def test_a_fit_that_does_not_converge_warns_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = qwaic.fit(GHZ, models="ginibre", draws=8)
    assert not fit.converged and [str(warning.message) for warning in caught] == fit.warnings != []
    assert {(warning.category, warning.filename) for warning in caught} == {(qwaic.ResultWarning, __file__)}
