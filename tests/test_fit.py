"""Every reported figure, recomputed from the saved draws by NumPy or ArviZ."""

import arviz
import dense
import numpy as np
import pytest
from pytest import approx


def fit_with_draws(qwaic, *arguments):
    result = qwaic.fit(*arguments, "--save-draws", "draws.npy")
    return result, np.load(qwaic.folder / "draws.npy")


def simulate_random_state(qwaic, dim, shots, *arguments):
    truth = dense.random_state(dim, 2, seed=dim) * 0.9 + 0.1 * np.eye(dim) / dim
    # Column order, which a reader could mistake for the conjugate.
    np.save(qwaic.folder / "truth.npy", np.asfortranarray(truth))
    return truth, qwaic.simulate("truth.npy", shots, *arguments)


@pytest.mark.parametrize(("dim", "design"), [(2, "fixed"), (4, "fixed"), (4, "random")])
def test_criteria_follow_their_definitions(qwaic, dim, design):
    measurement = "pauli" if design == "fixed" else "random-pauli"
    truth, counts = simulate_random_state(qwaic, dim, 900, "--measurement", measurement)
    if design == "fixed":
        counts.write_text(counts.read_text() + "".join(f"{'Y' * (dim // 2)},{k:0{dim // 2}b},99\n" for k in range(dim)))
    # So few draws that the criteria use every one.
    result, draws = fit_with_draws(qwaic, counts, "--model", "ginibre", "--draws", 250, "--truth", "truth.npy")
    assert result["data"]["design"] == design
    model, states = result["models"][0], draws.reshape(-1, dim, dim)

    expected = dense.criteria(*dense.cells(counts, design == "fixed"), states)
    for name, loss in [
        ("waic", "training_loss"),
        ("qwaic", "quantum_training_loss"),
        ("qloo", "quantum_training_loss"),
    ]:
        assert model[loss] == approx(expected[loss], rel=1e-10)
        assert model["criteria"][name]["penalty"] == approx(expected[name], rel=1e-6)
        assert model["criteria"][name]["value"] == approx(expected[loss] + expected[name], rel=1e-6)
    loss = -np.trace(truth @ dense.function_of(states.mean(axis=0), np.log)).real
    assert model["quantum_generalization_loss"] == approx(loss, rel=1e-10)


def test_figures_follow_their_definitions(qwaic):
    truth, counts = simulate_random_state(qwaic, 4, 500)
    options = [
        "--model",
        "ginibre",
        "--draws",
        250,
        "--target",
        "truth.npy",
        "--observable",
        "XY,IZ",
        "--threshold",
        0.98,
    ]
    result, draws = fit_with_draws(qwaic, counts, *options)
    estimate, states = result["estimate"], draws.reshape(-1, 4, 4)
    assert (draws.shape, draws.dtype) == ((4, 250, 4, 4), np.complex128)

    root, spectrum = dense.function_of(truth, np.sqrt), np.linalg.eigvalsh(states)[:, ::-1]
    fidelity = np.sqrt(np.linalg.eigvalsh(root @ states @ root)).sum(axis=1) ** 2
    flip = np.kron(dense.PAULI["Y"], dense.PAULI["Y"])
    roots = np.sort(np.sqrt(np.linalg.eigvals(states @ flip @ states.conj() @ flip).real))
    transposed = states.reshape(-1, 2, 2, 2, 2).swapaxes(1, 3).reshape(-1, 4, 4)
    for summary, values in [
        (estimate["fidelity"], fidelity),
        (estimate["purity"], (spectrum**2).sum(axis=1)),
        (estimate["entropy"], -(spectrum * np.log(spectrum)).sum(axis=1)),
        (estimate["concurrence"], (roots[:, 3] - roots[:, :3].sum(axis=1)).clip(0)),
        (estimate["negativity"], (np.abs(np.linalg.eigvalsh(transposed)).sum(axis=1) - 1) / 2),
        (estimate["observables"][0], np.einsum("ij,sji->s", np.kron(dense.PAULI["X"], dense.PAULI["Y"]), states).real),
        *zip(estimate["spectrum"], spectrum.T, strict=True),
    ]:
        assert [summary["mean"], summary["sd"]] == approx([values.mean(), values.std(ddof=1)], rel=1e-7)
        for end, (below, above) in zip(summary["interval"], np.sort(values)[[[24, 25], [974, 975]]], strict=True):
            assert below - 1e-8 <= end <= above + 1e-8
        assert summary["mcse"] == approx(arviz.mcse(values.reshape(4, -1)), rel=1e-6)
    assert estimate["fidelity_exceeds"]["probability"] == approx((fidelity > 0.98).mean())

    assert dense.matrix(estimate["state"]) == approx(states.mean(axis=0), abs=1e-13)
    assert dense.matrix(estimate["state_sd"]) == approx(
        states.real.std(axis=0) + 1j * states.imag.std(axis=0), abs=1e-12
    )
    for end, level in zip(estimate["state_interval"], [0.025, 0.975], strict=True):
        expected = np.quantile(states.real, level, axis=0) + 1j * np.quantile(states.imag, level, axis=0)
        assert dense.matrix(end) == approx(expected, abs=2e-3)
    assert fidelity.mean() > 0.95


@pytest.mark.parametrize(("chains", "length"), [(4, 500), (3, 101)])
def test_diagnostics_match_arviz(qwaic, chains, length):
    _, counts = simulate_random_state(qwaic, 4, 100)
    result, draws = fit_with_draws(
        qwaic, counts, "--model", "ginibre", "--chains", chains, "--draws", length, "--target", "|00>"
    )
    n, effects, _ = dense.cells(counts)
    diagnostics = result["models"][0]["diagnostics"]
    for name, values in {
        "fidelity": draws[..., 0, 0].real,
        "purity": (abs(draws) ** 2).sum(axis=(2, 3)),
        "least_eigenvalue": np.linalg.eigvalsh(draws)[..., 0],
        "log_likelihood": np.log(dense.expectations(effects, draws)) @ n,
    }.items():
        expected = {
            "rhat": arviz.rhat(values),
            "bulk_ess": arviz.ess(values),
            "tail_ess": arviz.ess(values, method="tail"),
        }
        # The two draws beside the median tie when folded, unless their last bits differ from ours.
        # Only the fidelity, a single entry, is the same to the last bit.
        if name != "fidelity":
            expected["rhat"] = approx(expected["rhat"], abs=0.1 / values.size)
        assert diagnostics["quantities"][name] == {
            key: approx(value, rel=1e-9) if isinstance(value, float) else value for key, value in expected.items()
        }
    assert diagnostics["min_ess"] == min(quantity["bulk_ess"] for quantity in diagnostics["quantities"].values())
    assert diagnostics["max_rhat"] == max(quantity["rhat"] for quantity in diagnostics["quantities"].values())


def test_loo_matches_arviz_on_single_shots(qwaic):
    counts = qwaic.write("basis,outcome,count\nX,0,12\nX,1,8\nY,0,9\nY,1,11\nZ,0,39\nZ,1,1\n")
    result, draws = fit_with_draws(qwaic, counts, "--model", "ginibre", "--draws", 1000)
    n, effects, _ = dense.cells(counts)
    by_shot = np.repeat(np.log(dense.expectations(effects, draws)), n.astype(int), axis=-1)
    loo = arviz.loo(
        arviz.from_dict({"z": draws[..., 0, 0].real}, log_likelihood={"x": by_shot}), pointwise=True, reff=1.0
    )
    model = result["models"][0]
    assert model["max_pareto_k"] == approx(float(loo.pareto_k[-1]), rel=1e-6)
    assert model["criteria"]["loo"]["penalty"] * n.sum() == approx(loo.p_loo, rel=2e-3)
    assert model["criteria"]["loo"]["value"] * n.sum() == approx(-loo.elpd_loo, rel=1e-4)


def test_threads_do_not_change_the_result_and_seeds_do(qwaic):
    _, counts = simulate_random_state(qwaic, 8, 100)
    models = ["--model", "ginibre", "--model", "ginibre:rank=2", "--draws", 200]
    one, three, other = (qwaic.fit(counts, *models, "--threads", t, "--seed", s) for t, s in [(1, 5), (3, 5), (3, 6)])
    assert one == three
    assert one["estimate"] != other["estimate"]


def test_several_models_are_ranked_and_mixed(qwaic):
    _, counts = simulate_random_state(qwaic, 4, 200)
    result, draws = fit_with_draws(qwaic, counts, *[f"--model=ginibre:rank={rank}" for rank in (1, 3, 4)])
    models = result["models"]
    values = [model["criteria"]["qloo"]["value"] for model in models]
    tied = [model["effective_parameters"] for model in models if model["tied"]]
    assert tied == sorted(tied) and values[len(tied) :] == sorted(values[len(tied) :])
    assert [model["criteria"]["qloo"]["difference"] for model in models] == approx(np.subtract(values, values[0]))
    assert models[-1]["name"] == "ginibre:rank=1" and models[-1]["weight"] < 0.01
    assert models[-1]["criteria"]["qwaic"] is None
    assert any("rank=1: QWAIC is undefined" in note for note in result["notes"])
    mixture = sum(model["weight"] * dense.matrix(model["state"]) for model in models)
    assert dense.matrix(result["estimate"]["state"]) == approx(mixture, abs=1e-13)
    assert draws.mean(axis=(0, 1)) == approx(mixture, abs=0.004)


def test_an_incomplete_design_has_only_classical_criteria(qwaic):
    result = qwaic.fit(qwaic.write("basis,outcome,count\nZ,0,1000\nZ,1,0\nX,0,0\n"))
    assert result["data"] == {**result["data"], "dims": [2], "shots": 1000, "settings": 1, "complete": False}
    model = result["models"][0]
    assert model["quantum_training_loss"] is model["criteria"]["qwaic"] is model["criteria"]["qloo"] is None
    assert model["criteria"]["waic"]["value"] == approx(0.002, abs=0.0015)
    assert result["criterion"] == "waic" and result["warnings"] == []
    assert any("not tomographically complete" in note for note in result["notes"])


def test_a_random_design_is_complete_with_bases_missing(qwaic):
    result = qwaic.fit(qwaic.simulate("ghz:3", 30, "--measurement", "random-pauli"))
    assert result["data"]["settings"] < 27
    assert result["data"]["complete"] and result["models"][0]["criteria"]["qloo"]["penalty"] > 0


def test_local_phases_are_undone(qwaic):
    counts = qwaic.simulate("ghz:3", 2000, "--noise", "rz=1.0,white=0.1")
    estimate = qwaic.fit(counts, "--target", "ghz", "--optimize-phases", "--threshold", 0.5)["estimate"]
    assert estimate["fidelity"]["mean"] == approx(0.9 * np.cos(1.5) ** 2 + 0.0125, abs=0.01)
    assert estimate["phase_optimized_fidelity"]["mean"] == approx(0.9125, abs=0.015)
    assert (
        estimate["fidelity_exceeds"]["probability"],
        estimate["phase_optimized_fidelity_exceeds"]["probability"],
    ) == (0, 1)
