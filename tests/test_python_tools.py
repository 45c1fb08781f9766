"""Qiskit, PennyLane and ArviZ themselves. Each is imported by its own test, as they load slowly."""

import numpy as np
import pytest

import qwaic


def test_qiskit_tomography_with_noise_and_readout_errors():
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import DensityMatrix, Statevector
    from qiskit_aer import AerSimulator
    from qiskit_aer.noise import NoiseModel, ReadoutError, depolarizing_error
    from qiskit_experiments.library import MitigatedStateTomography, StateTomography

    circuit = QuantumCircuit(2)
    circuit.ry(1.0, 0)
    circuit.cx(0, 1)
    circuit.rx(0.9, 1)
    circuit.s(0)
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(0.1, 2), "cx")
    noise.add_readout_error(ReadoutError([[0.98, 0.02], [0.04, 0.96]]), [0])
    noise.add_readout_error(ReadoutError([[0.94, 0.06], [0.1, 0.9]]), [1])
    backend, target = AerSimulator(noise_model=noise, seed_simulator=1), Statevector(circuit)
    truth = 0.9 * DensityMatrix(target).data + 0.1 * np.eye(4) / 4

    plain = StateTomography(circuit).run(backend, shots=4000)
    fit = qwaic.fit(plain, target=target)
    its_state, its_fidelity = (
        plain.analysis_results(name, dataframe=True).iloc[0].value for name in ("state", "state_fidelity")
    )
    assert fit.state == pytest.approx(its_state.data, abs=0.01)
    assert fit.fidelity.mean == pytest.approx(its_fidelity, abs=fit.fidelity.sd)
    assert fit.fidelity.interval[1] < 0.85
    direct = StateTomography(circuit).run(backend, shots=4000, analysis=None, backend_run=True).block_for_results()
    for run in (plain, direct):
        assert qwaic.fit(run.jobs()[0].result()) == qwaic.fit(run.data()) == qwaic.fit(run)
    assert type(plain.jobs()[0].result()) is not type(direct.jobs()[0].result())

    mitigated = MitigatedStateTomography(circuit).run(backend, shots=4000, analysis=None)
    for form in (DensityMatrix(target), circuit):
        fit = qwaic.fit(mitigated, target=form)
        assert fit.fidelity.mean == pytest.approx(0.925, abs=4 * fit.fidelity.sd) and fit.fidelity.sd < 0.01
    assert np.all(abs(fit.state - truth) < 4 * abs(fit.state_sd))


def test_a_pennylane_shadow():
    import pennylane as qml

    def prepare():
        qml.RY(1.0, 0)
        qml.CNOT([0, 1])
        qml.RX(0.9, 1)
        qml.S(0)

    def noisy(measure):
        prepare()
        qml.DepolarizingChannel(0.1, 0)
        qml.BitFlip(0.05, 1)
        return measure()

    device = qml.device("default.mixed", wires=2, seed=1)
    target = qml.QNode(lambda: (prepare(), qml.state())[1], qml.device("default.qubit", wires=2))()
    truth = qml.QNode(noisy, device)(qml.state)
    shadow = qml.set_shots(qml.QNode(noisy, device), 3000)(lambda: qml.classical_shadow([0, 1], seed=2))

    fit = qwaic.fit(shadow, target=target)
    assert (fit.data.shots, fit.data.design) == (3000, "random")
    assert fit.fidelity.mean == pytest.approx((target.conj() @ truth @ target).real, abs=4 * fit.fidelity.sd)
    assert np.all(abs(fit.state - truth) < 4 * abs(fit.state_sd))
    its_own = qml.ClassicalShadow(*shadow)
    inversion = fit.point_estimates.linear_inversion.state
    assert inversion == pytest.approx(its_own.global_snapshots().mean(axis=0), abs=1e-9)
    assert qwaic.fit(its_own, target=target) == qwaic.fit(tuple(shadow), target=target) == fit


CALIBRATION = {"00": {"00": 470, "01": 20, "10": 10}, "11": {"11": 450, "01": 30, "10": 20}}


@pytest.mark.parametrize("calibration", [{}, {"calibration": CALIBRATION}], ids=["plain", "calibrated"])
def test_the_loo_of_arviz_is_ours(calibration):
    import arviz

    counts = qwaic.simulate("|00>+2i|01>-|11>", 30, noise="white=0.3", seed=1)
    data = {"counts": counts, **calibration}
    fit = qwaic.fit(data, models="ginibre", target="bell", draws=250)
    exported = fit.to_arviz()
    found, ours = arviz.loo(exported), fit.models[0].criteria.loo
    elpd, parameters = (found.elpd, found.p) if hasattr(found, "elpd") else (found.elpd_loo, found.p_loo)
    assert -elpd / 270 == pytest.approx(ours.value, abs=3 * ours.mcse)
    assert parameters / 270 == pytest.approx(ours.penalty, abs=3 * ours.penalty_mcse)

    posterior = exported.posterior
    assert float(posterior["fidelity"].mean()) == pytest.approx(fit.fidelity.mean)
    assert float(posterior["coherence_im"].sel(entry="00,01").mean()) == pytest.approx(fit.state[0, 1].imag)
    assert np.isfinite(arviz.summary(exported, round_to="none").to_numpy(float)).all()
    chosen = (exported.constant_data["setting"] == "XY") & (exported.observed_data["outcome"] == "10")
    assert chosen.sum() == counts["XY"]["10"]


@pytest.mark.parametrize(("count", "reason"), [(40.5, "not whole"), (4e6, "over 2 GiB")])
def test_a_log_likelihood_that_cannot_be_given_is_left_out(count, reason):
    fit = qwaic.fit({basis: {"0": count, "1": 2 * count} for basis in "XYZ"}, models="ginibre", draws=100)
    with pytest.warns(qwaic.ResultWarning, match=reason):
        exported = fit.to_arviz(thin=2)
    assert "log_likelihood" not in exported and exported.posterior.sizes["draw"] == 50
