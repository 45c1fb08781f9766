"""The HTML report, its plots, and results that were stored."""

import html
import json
import re
import shlex
from xml.etree import ElementTree

import browser
import numpy as np
import pytest
from conftest import ROOT
from playwright.sync_api import sync_playwright

MARKUP = "<script>alert(1)</script>"
# Written by the first release, which kept no traces, residuals or options.
FIRST_FORMAT = ROOT / "tests" / "stored" / "format-1.json"
EXAMPLES = ROOT / "examples"
HEADER = "basis,outcome,count\n"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def chromium():
    if browser.CHROMIUM is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser.CHROMIUM, args=browser.OFFLINE)


@pytest.fixture
def page(chromium):
    with chromium.new_page() as page:
        yield page


def check(page, path):
    """The text of a page that has no faults."""
    assert browser.faults(page, path) == []
    assert path.stat().st_size < 3e6
    assert page.locator("script").count() == 0
    text = page.locator("main").text_content()
    assert not re.search(r"\b(NaN|inf)\b", text)
    return text


def report(qwaic, page, *arguments, status=0):
    qwaic.run("fit", *arguments, "--report", "report.html", status=status)
    return check(page, qwaic.folder / "report.html")


def test_the_verdict_comes_first_and_is_the_terminals(qwaic, page):
    models = ["--model", "auto", "--model", "noisy-target", "--model", "product"]
    printed = qwaic.run("fit", EXAMPLES / "ghz3.csv", "--target", "ghz", *models, "--out", "out").stdout
    check(page, qwaic.folder / "out" / "report.html")
    verdict = page.locator("section").first.text_content()
    fidelity, interval = re.search(r"Fidelity +(\S+ ± \S+) +(\[.*\])", printed).groups()
    assert fidelity in verdict and f"{interval}, debiased" in verdict and "noisy-target" in verdict
    with page.expect_download() as download:
        page.locator("a[download='spectrum.svg']").click()
    qwaic.run("report", "out", "--plots", "plots")
    assert download.value.path().read_bytes() == (qwaic.folder / "plots" / "spectrum.svg").read_bytes()


def test_the_bloch_vector_has_the_right_signs(qwaic, page):
    report(qwaic, page, qwaic.write(HEADER + "X,0,7000\nX,1,3000\nY,0,2000\nY,1,8000\nZ,0,6000\nZ,1,4000\n"))
    rows = page.locator(".q-table", has_text="Bloch vector, posterior").locator("td:nth-child(2)").all_text_contents()
    assert [float(row.split()[0]) for row in rows] == pytest.approx([0.4, -0.6, 0.2], abs=0.005)


def test_six_qubits_are_small_and_warn_of_unconverged_chains(qwaic, page):
    counts = qwaic.simulate("ghz:6", 20, "--noise", "white=0.5")
    text = report(qwaic, page, counts, "--model", "ginibre", "--chains", 2, "--draws", 8, status=3)
    assert "DID NOT CONVERGE" in text and "No target was given" in text and "are ringed" in text


def test_qutrits(qwaic, page):
    counts = qwaic.simulate("|00>+|11>+|22>", 500, "--dims", "3,3", "--measurement", "sic", "--noise", "white=0.2")
    assert "|00><22|" in report(qwaic, page, counts, "--model", "ginibre")


def test_an_incomplete_design_and_a_ruled_out_model(qwaic, page):
    counts = qwaic.write(HEADER + "ZZ,00,480\nZZ,11,500\nZZ,01,20\nXX,00,470\nXX,11,500\nXX,10,30\n")
    text = report(qwaic, page, counts, "--target", "bell", "--model", "ginibre", "--model", "fixed")
    assert "rests on the prior" in text and "Ruled out by an outcome that occurred: fixed" in text


def test_many_settings_are_pooled(qwaic, page):
    counts = qwaic.simulate("ghz:4", 1500, "--measurement", "clifford", "--noise", "white=0.3")
    result = qwaic.fit(counts, "--model", "low-rank", "--report", "report.html")
    residuals = result["models"][0]["goodness_of_fit"]["residuals"]
    assert len(residuals["scores"]) == -(-result["data"]["settings"] // residuals["pooled"]) <= 729
    assert f"each run of {residuals['pooled']} settings" in check(page, qwaic.folder / "report.html")


def test_markup_in_a_name_stays_text(qwaic, page):
    # The slash in the closing tag makes a folder of the first part.
    (qwaic.folder / MARKUP).parent.mkdir()
    qwaic.simulate("bell", 100, "--noise", "white=0.2").rename(qwaic.folder / MARKUP)
    result = qwaic.fit(MARKUP, "--model", "ginibre", "--model", "low-rank")
    model = result["models"][0]
    model["name"] = model["traces"][0]["name"] = model["goodness_of_fit"]["residuals"]["settings"][0] = MARKUP
    qwaic.run("report", qwaic.write(json.dumps(result), "result.json"), "--out", "page.html", "--plots", "plots")
    check(page, qwaic.folder / "page.html")
    assert page.locator("h1").text_content() == page.locator(".q-value").last.text_content() == MARKUP
    labels = ElementTree.parse(qwaic.folder / "plots" / "trace-1-1.svg").iter(SVG + "text")
    assert MARKUP in [label.text for label in labels]


def test_markup_in_the_name_of_a_model_file_stays_text(qwaic, page):
    (qwaic.folder / MARKUP).parent.mkdir()
    model = qwaic.write((EXAMPLES / "models" / "coin.toml").read_text(), f"{MARKUP}.toml").relative_to(qwaic.folder)
    report(qwaic, page, qwaic.simulate("plus:1", 100, "--noise", "white=0.9"), "--model", model, "--model", "ginibre")
    assert f"{MARKUP}.toml" in shlex.split(page.locator("pre").inner_text())


def test_several_data_sets_share_a_page(qwaic, page):
    names = [qwaic.simulate(state, 100).rename(qwaic.folder / f"{state}.csv").name for state in ("bell", "plus:1")]
    text = report(qwaic, page, *names, "--model", "ginibre", "--out", "out")
    assert "1. bell.csv" in text and "2. plus:1.csv" in text
    assert "2-bloch.svg" in qwaic.run("report", "out", "--plots", "plots").stdout


def test_a_study_has_the_papers_figures_and_its_own_plan(qwaic, page):
    printed = qwaic.run("study", EXAMPLES / "studies" / "regular.toml", "--repeats", 3, "--out", "out").stdout
    text = check(page, qwaic.folder / "out" / "report.html")
    assert re.search(r"chi\^Q +(\S+ ± \S+)", printed)[1] in text
    qwaic.run("report", "out", "--out", "again.html", "--plots", "plots")
    assert (qwaic.folder / "again.html").read_text() == (qwaic.folder / "out" / "report.html").read_text()
    names = {path.stem for path in (qwaic.folder / "plots").iterdir()}
    assert names >= {"quantum-losses", "quantum-bias", "qwaic-penalty", "penalties", "free-energy", "coefficients"}
    plan = qwaic.write(page.locator("pre").text_content(), "plan.toml")
    assert qwaic.run("study", plan, "--out", "repeated").stdout == printed


def test_classical_models_with_beta_and_free_energies(qwaic, page):
    rows = qwaic.write("x\n" + "\n".join(map(str, np.random.default_rng(1).normal(size=50))))
    shifted = qwaic.write('data = ["x"]\ndensity = "normal(x, m, 1)"\n[parameters]\nm = "normal(0, 1)"', "<b>.toml")
    models = ["--model", EXAMPLES / "models" / "normal-mixture.toml", "--model", shifted.name]
    text = report(qwaic, page, rows, *models, "--beta", 0.5, "--free-energy", "--out", "out")
    assert all(words in text for words in ["50 rows of x", "beta = 0.5", "ln Bayes factor", "Parameters of <b>"])
    qwaic.run("report", "out", "--out", "again.html")
    assert (qwaic.folder / "again.html").read_text() == (qwaic.folder / "report.html").read_text()


def test_the_first_format_still_opens(qwaic, page):
    qwaic.run("report", FIRST_FORMAT, "--out", "old.html")
    text = check(page, qwaic.folder / "old.html")
    assert f"{json.loads(FIRST_FORMAT.read_text())['estimate']['fidelity']['mean']:.3f} ±" in text
    assert "holds no traces" in text and "does not record its options" in text


def test_a_stored_result_gives_the_same_page_and_its_command_the_same_result(qwaic):
    counts = qwaic.simulate("ghz:3", 100, "--noise", "white=0.2").rename(qwaic.folder / "my counts.csv").name
    options = "--qubits 0,2 --postselect 1=0 --keep-letters --design fixed --model ginibre --model low-rank:rank=2"
    options += " --target=-|00>+i|11> --observable XX,ZI --threshold 0.4 --criterion waic --chains 3 --seed 7"
    result = qwaic.fit(counts, *options.split(), "--threads", 1, "--out", "out")
    qwaic.run("report", "out/result.json")
    text = (qwaic.folder / "out" / "result.html").read_text()
    assert text == (qwaic.folder / "out" / "report.html").read_text()
    command = shlex.split(html.unescape(re.sub("<.*?>", "", re.search("<pre>(.*)</pre>", text)[1])))
    assert command[:2] == ["qwaic", "fit"] and "--threads" not in command
    assert qwaic.fit(*command[2:]) == result


def test_traces_are_the_draws(qwaic):
    result = qwaic.fit(qwaic.simulate("bell", 100), "--model", "ginibre", "--save-draws", "draws.npy")
    trace = next(trace for trace in result["models"][0]["traces"] if trace["name"] == "purity")
    purity = np.sum(abs(np.load(qwaic.folder / "draws.npy")) ** 2, axis=(2, 3))
    assert np.array(trace["chains"]) == pytest.approx(purity[:, :: trace["stride"]], abs=purity.std() / 100)


def test_the_residuals_single_out_a_bad_setting(qwaic):
    counts = qwaic.simulate("ghz:3", 1000, "--noise", "white=0.3")
    counts.write_text(re.sub(r"XYZ,000,\d+", "XYZ,000,300", counts.read_text()))
    residuals = qwaic.fit(counts, "--model", "ginibre")["models"][0]["goodness_of_fit"]["residuals"]
    scores = dict(zip(residuals["settings"], residuals["scores"], strict=True))
    assert scores.pop("XYZ") > 5 and max(scores.values()) < 4


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda text: text[:500], "not a whole result (EOF"),
        (lambda text: text.replace('"format":1', '"format":2'), "upgrade qwaic"),
        (lambda text: text.replace('"dims":[2,2]', '"dims":[2]'), "a matrix is not 2 by 2"),
        (lambda text: text.replace('"purity"', '"other"'), "missing field `purity`"),
        (lambda text: "[]", "no format number"),
    ],
)
def test_a_damaged_result_is_refused(qwaic, damage, expected):
    message = qwaic.refusal("report", qwaic.write(damage(FIRST_FORMAT.read_text()), "bad.json"))
    assert expected in message and "bad.json" in message
    assert not (qwaic.folder / "bad.html").exists()


def test_a_report_overwrites_no_input_and_no_other_output(qwaic):
    counts, stored = qwaic.simulate("bell", 10), qwaic.write(FIRST_FORMAT.read_text(), "result.json")
    assert "is an input" in qwaic.refusal("fit", counts, "--report", counts.name)
    assert "is an input" in qwaic.refusal("report", ".", "--out", stored)
    assert "another option writes" in qwaic.refusal("fit", counts, "--out", "out", "--report", "./out/result.json")
