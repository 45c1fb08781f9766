"""Runs qwaic beside Qiskit Experiments' fitters and PennyLane's shadows, on the same counts."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
from qiskit_experiments.library.tomography.basis import PauliMeasurementBasis
from qiskit_experiments.library.tomography.fitters import cvxpy_gaussian_lstsq, linear_inversion
from timing import command, timed

import qwaic

#: At six qubits the convex fitter needs over 8 GB.
LARGEST_CONVEX = 5


def qiskit_arrays(counts: qwaic.Simulation, qubits: int) -> dict[str, Any]:
    """Qiskit numbers the bases Z, X, Y, and its qubit 0 is our last."""
    outcomes = np.zeros((1, len(counts), 2**qubits), dtype=int)
    for row, basis in enumerate(counts):
        for outcome, count in counts[basis].items():
            outcomes[0, row, int(outcome, 2)] = count
    return {
        "outcome_data": outcomes,
        "shot_data": outcomes[0].sum(axis=1),
        "measurement_data": np.array([["ZXY".index(letter) for letter in reversed(basis)] for basis in counts]),
        "preparation_data": np.zeros((len(counts), 0), dtype=int),
        "measurement_basis": PauliMeasurementBasis(),
    }


def against_qiskit(path: Path, qubits: int, seed: int) -> str:
    counts = qwaic.simulate(f"ghz:{qubits}", 1000, noise="white=0.1", seed=seed, out=path)
    arrays = qiskit_arrays(counts, qubits)
    theirs, ours = linear_inversion(**arrays)[0], qwaic.points(path)
    if not np.allclose(theirs, ours.linear_inversion.state):
        raise SystemExit("the two linear inversions differ, so the counts were not the same")
    inversion = timed(lambda: linear_inversion(**arrays))
    posterior = timed(lambda: command("fit", path, "--model", "ginibre", "--target", "ghz", "--json"))
    likeliest = timed(lambda: qwaic.points(path))
    cells = [f"{inversion:.3g}", f"{posterior:.3g}", f"{inversion / posterior:.2g}"]
    if qubits > LARGEST_CONVEX:
        return " | ".join([*cells, "", f"{likeliest:.3g}", ""])
    convex = timed(lambda: cvxpy_gaussian_lstsq(**arrays, trace=1))
    return " | ".join([*cells, f"{convex:.3g}", f"{likeliest:.3g}", f"{convex / likeliest:.0f}"])


def against_pennylane(qubits: int, shots: int, seed: int) -> str:
    bits, recipes = (np.random.default_rng(seed + k).integers(2 + k, size=(shots, qubits)) for k in (0, 1))
    shadow = qml.ClassicalShadow(bits, recipes)

    def theirs() -> Any:
        return shadow.global_snapshots().mean(axis=0)

    if not np.allclose(theirs(), qwaic.points(shadow, design="random").linear_inversion.state):
        raise SystemExit("the two mean snapshots differ, so the shots were not the same")
    peer, ours = timed(theirs), timed(lambda: qwaic.points(shadow, design="random"))
    return f"{shots:,} | {peer:.3g} | {ours:.3g} | {peer / ours:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qubits", type=int, nargs="+", default=[2, 3, 4, 5, 6])
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    options = parser.parse_args()
    print("| Qubits | Qiskit's inversion, s | Our posterior, s | Ratio | Its convex fit, s | `points`, s | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for qubits in options.qubits:
            print(f"| {qubits} | {against_qiskit(Path(folder, 'counts.csv'), qubits, options.seed)} |", flush=True)
    print("\n| Qubits | Shots | PennyLane's mean snapshot, s | `points`, s | Ratio |\n|---|---|---|---|---|")
    for qubits, shots in [(2, 10_000), (5, 50_000)]:
        print(f"| {qubits} | {against_pennylane(qubits, shots, options.seed)} |", flush=True)


if __name__ == "__main__":
    main()
