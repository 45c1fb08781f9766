"""Studies: their coefficients against the theory, and their folders against being killed."""

import json
import shutil
import subprocess
import time

import pytest
from conftest import ROOT
from pytest import approx

STUDIES = ROOT / "examples" / "studies"
MEANS = 'data = ["x", "y"]\ndensity = "normal([x, y], m, 1)"\n[parameters]\nm = "normal(0, 3)[2]"\n'


def study(qwaic, path, *options, out="out"):
    return json.loads(qwaic.run("study", path, "--out", out, "--json", *options).stdout)


def near(found, value, slack=0.0):
    return found["mean"] == approx(value, abs=4 * found["se"] + slack)


def test_the_papers_singular_model(qwaic):
    curve = study(qwaic, STUDIES / "singular.toml")["curves"][0]
    for name, value in {"lambda": 0.5, "lambda_slope": 0.5, "nu": 0.5, "nu_q": 1.5, "chi_q": 1.5, "r_cq": 3}.items():
        assert near(curve["fitted"][name], value, 0.01 * value), name
    for point in curve["points"]:
        assert near(point["qwaic_penalty"], 3 / point["n"])
        assert near(point["qwaic_bias"], 0)
        assert near(point["quantum_error"], 1.5 / point["n"])
        assert point["quantum_training_bias"]["mean"] > 4 * point["quantum_training_bias"]["se"]


def test_a_regular_classical_model_obeys_watanabes_formulas(qwaic):
    qwaic.write(MEANS, "means.toml")
    text = 'truth = "means.toml"\nat = "m=[1, -1]"\nsizes = [30, 120]\nrepeats = 60\nbeta = [0.5, 2]\ndraws = 100\n'
    for curve in study(qwaic, qwaic.write(text, "study.toml"))["curves"]:
        beta, point = curve["beta"], curve["points"][1]
        for name in ["lambda", "lambda_slope", "nu"]:
            assert near(curve["fitted"][name], 1, 0.03), (beta, name)
        for name, value in {
            "bayes_error": 1,
            "bayes_training_error": -1,
            "map_error": 1,
            "ml_training_error": -1,
        }.items():
            assert near(point[name], value / 120), (beta, name)
        assert near(point["gibbs_error"], (1 + 1 / beta) / 120)
        assert near(point["waic_bias"], 0)


def test_built_in_families_and_a_truth_outside_one(qwaic):
    text = 'truth = "bell"\nnoise = "white=0.3"\nmodels = ["low-rank", "product"]\nmeasurement = "pauli"\n'
    result = study(qwaic, qwaic.write(text + "sizes = 2000\nrepeats = 20\n", "study.toml"))
    right, wrong = result["curves"]
    assert right["points"][0]["n"] == 18000
    assert near(right["fitted"]["lambda"], 3.5, 0.1)
    assert wrong["fitted"]["lambda"] is None
    assert any(note.startswith("product: it does not hold the truth") for note in result["notes"])


def test_a_killed_study_ends_with_the_same_result(qwaic):
    path, log = STUDIES / "regular.toml", qwaic.folder / "out" / "repeats.jsonl"
    whole = study(qwaic, path, "--repeats", 40, out="whole")
    arguments = [qwaic.path, "study", path, "--out", "out", "--repeats", "40", "--threads", "1"]
    with subprocess.Popen(arguments, cwd=qwaic.folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") >= 3):
            time.sleep(0.005)
        process.kill()
    saved = log.read_text()
    assert 3 <= saved.count("\n") < 40
    log.write_text(saved + '{"index":39,"fi')
    assert study(qwaic, path, "--repeats", 40) == whole
    assert log.read_text().startswith(saved[: saved.rindex("\n")])
    assert log.read_text().count("\n") == 40
    assert json.loads((qwaic.folder / "out" / "result.json").read_text()) == whole
    assert "other settings" in qwaic.refusal("study", path, "--out", "out", "--seed", 5)


@pytest.mark.parametrize("kind", ["quantum", "classical"])
def test_a_study_of_the_first_release_opens_and_resumes(qwaic, kind):
    shutil.copytree(ROOT / "tests" / "stored" / "study-1" / kind, qwaic.folder, dirs_exist_ok=True)
    log, stored = qwaic.folder / "out" / "repeats.jsonl", json.loads((qwaic.folder / "out" / "result.json").read_text())
    saved = log.read_text()
    qwaic.run("report", "out", "--out", "page.html")
    assert "2 data sets of each size" in (qwaic.folder / "page.html").read_text()
    assert study(qwaic, "study.toml")["curves"][0]["fitted"]["nu"] == approx(stored["curves"][0]["fitted"]["nu"])
    assert log.read_text() == saved

    point = study(qwaic, "study.toml", "--repeats", 3)["curves"][0]["points"][0]
    losses = [json.loads(line)["fits"][0]["waic"] for line in log.read_text().splitlines()]
    assert log.read_text().startswith(saved) and len(losses) == 3
    assert point["waic"]["mean"] == approx(sum(losses) / 3)


def test_the_posterior_mode_is_that_of_the_files_own_parameters(qwaic):
    # Under a flat prior it is the likeliest value, whatever coordinates the sampler uses.
    qwaic.write('state = "diag(p, 1 - p)"\nparameters.p = "uniform(0, 1)"', "quantum.toml")
    qwaic.write('data = ["k"]\ndensity = "binomial(k, 3, p)"\nparameters.p = "uniform(0, 1)"', "classical.toml")
    for kind in ["quantum", "classical"]:
        plan = qwaic.write(f'truth = "{kind}.toml"\nat = "p=0.3"\nsizes = 90\nrepeats = 3', "study.toml")
        point = study(qwaic, plan, out=kind)["curves"][0]["points"][0]
        assert point["map_training_error"] == approx(point["ml_training_error"], abs=1e-7)


def test_an_infinite_error_is_explained(qwaic):
    qwaic.write('data = ["x"]\ndensity = "uniform(x, 0, t)"\nparameters.t = "uniform(0.5, 2)"', "edge.toml")
    result = study(qwaic, qwaic.write('truth = "edge.toml"\nat = "t=1"\nsizes = 10\nrepeats = 2', "study.toml"))
    assert result["curves"][0]["points"][0].get("ml_error") is None
    assert any("ml_error had no finite" in note or "error is infinite" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"size": "[9]"}, "unknown field `size`"),
        ({"sizes": "[9, 5]"}, "sizes must rise"),
        ({"sizes": "[2.5]"}, "whole numbers"),
        ({"repeats": "1000000000"}, "repeats is"),
        ({"models": '"auto"'}, "no single posterior"),
        ({"models": '"absent.toml"'}, "cannot be read"),
        ({"measurement": '"tetra"'}, "no measurement"),
        ({"at": '"t=1"'}, "at is for"),
        ({"beta": "-1"}, "beta is out of range"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(qwaic, change, expected):
    keys = {"truth": '"bell"', "models": '"ginibre"', "sizes": "[9]", "repeats": "2"} | change
    path = qwaic.write("".join(f"{key} = {value}\n" for key, value in keys.items()), "study.toml")
    assert expected in qwaic.refusal("study", path, "--out", "out")
    assert not (qwaic.folder / "out").exists()


def test_a_folder_of_other_results_is_left_alone(qwaic):
    qwaic.run("fit", qwaic.simulate("bell", 50), "--model", "ginibre", "--out", "out")
    assert "other results" in qwaic.refusal("study", STUDIES / "regular.toml", "--out", "out")
