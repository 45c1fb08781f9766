"""Times every feature through the command and through Python, on a small and a large fresh input.

Each stands beside a yardstick: pandas, NumPy or json reading the same file, NumPy drawing the same counts, the
arithmetic of a fit's gradients at the speed of a large matrix product, or else the start of the command.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import ROOT, command, timed

import qwaic

Job = Callable[[], object]
MODELS = ROOT / "examples" / "models"
#: Each family, and the qubits of its large case.
FAMILIES = {
    **{"auto": 5, "ginibre": 6, "heavy-tailed": 5, "bures": 4, "low-rank": 6, "product": 5, "mixture": 4},
    **{"noisy-target": 5, "boltzmann": 4, "neural": 3, "circuit": 4},
}


@dataclass(frozen=True)
class Case:
    feature: str
    size: str
    words: list[object]
    python: Job
    #: The yardstick's seconds, given what Python returned.
    yardstick: Callable[[Any], float]


def peer(job: Job) -> Callable[[Any], float]:
    return lambda _: timed(job)


@cache
def flops() -> float:
    """What all the cores reach in a large product."""
    matrix = np.ones((1000, 1000))
    return 2e9 / timed(lambda: matrix @ matrix) * (os.cpu_count() or 1)


def arithmetic(fit: qwaic.Fit) -> float:
    """A gradient takes at least seven operations a cell, and four for each entry of the state and qubit."""
    dim, qubits = len(fit.state), len(fit.data.dims)
    cells = min(fit.data.shots, max(fit.data.settings * dim, dim * dim))
    return float(
        sum(model.diagnostics.gradients for model in fit.models) * (7 * cells + 4 * dim * dim * qubits) / flops()
    )


def write_shots(folder: Path, qubits: int, shots: int, rng: np.random.Generator) -> dict[str, tuple[Path, Job]]:
    """The same random shots in each format, with another library's way to read it."""
    bits, recipes = rng.integers(2, size=(shots, qubits)), rng.integers(3, size=(shots, qubits))
    letters = np.array(list("XYZ"))[recipes]
    rows = pd.DataFrame({"basis": map("".join, letters), "outcome": map("".join, bits.astype(str))})
    long = rows.value_counts().reset_index()
    nested = {basis: dict(zip(group.outcome, group["count"], strict=True)) for basis, group in long.groupby("basis")}
    paths = {name: folder / name for name in ["shots.csv", "long.csv", "wide.csv", "counts.json", "huang.txt"]}
    rows.to_csv(paths["shots.csv"], index=False)
    long.to_csv(paths["long.csv"], index=False)
    long.pivot(index="basis", columns="outcome", values="count").fillna(0).astype(int).to_csv(paths["wide.csv"])
    paths["counts.json"].write_text(json.dumps(nested))
    signed = np.char.add(letters, np.where(bits, " -1", " 1"))
    paths["huang.txt"].write_text(f"{qubits}\n" + "\n".join(map(" ".join, signed)))
    np.savetxt(folder / "qucumber.txt", bits, fmt="%d")
    np.savetxt(folder / "qucumber_bases.txt", letters, fmt="%s")
    np.save(folder / "pennylane.npy", np.stack([bits, recipes]).astype(np.int8))
    readers: dict[str, Job] = {name: partial(pd.read_csv, path) for name, path in paths.items()}
    readers["counts.json"] = lambda: json.loads(paths["counts.json"].read_text())
    readers["qucumber.txt"] = lambda: [pd.read_csv(path, sep=" ") for path in folder.glob("qucumber*")]
    readers["pennylane.npy"] = lambda: np.unique(
        np.hstack(np.load(folder / "pennylane.npy")) @ 3 ** np.arange(2 * qubits)
    )
    return {name: (folder / name, reader) for name, reader in readers.items()}


def write_others(folder: Path, qubits: int, seed: int) -> dict[str, tuple[Path, Job]]:
    paths = {name: folder / name for name in ["projectors.csv", "stabilizers.csv", "expectations.csv"]}
    qwaic.simulate(f"w:{qubits}", 10**6, measurement="projectors", seed=seed, out=paths["projectors.csv"])
    qwaic.simulate(f"w:{qubits}", 4**qubits * 5, measurement="clifford", seed=seed, out=paths["stabilizers.csv"])
    strings = ["".join("IXYZ"[digit] for digit in digits) for digits in np.ndindex((4,) * qubits)][1:]
    pd.DataFrame({"observable": strings, "expectation": 0.02, "shots": 100}).to_csv(
        paths["expectations.csv"], index=False
    )
    return {name: (path, partial(pd.read_csv, path)) for name, path in paths.items()}


def readers(folder: Path, seed: int) -> Iterator[Case]:
    for qubits, shots, fewer in [(3, 1000, 2), (8, 300_000, 5)]:
        for size, files in [
            (f"{shots:,} shots of {qubits}", write_shots(folder, qubits, shots, np.random.default_rng(seed))),
            (f"{fewer} qubits", write_others(folder, fewer, seed)),
        ]:
            for name, (path, other) in files.items():
                yield Case(f"Read {name}", size, ["inspect", path], partial(qwaic.inspect, path), peer(other))


def fits(folder: Path, seed: int) -> Iterator[Case]:
    path, rng = folder / "counts.csv", np.random.default_rng(seed)
    noise = f"rz={rng.uniform(0, 0.1)},dephasing={rng.uniform(0, 0.02)},white={rng.uniform(0.05, 0.15)}"

    def case(feature: str, qubits: int, shots: int, model: str, how: dict[str, Any], **options: Any) -> Case:
        qwaic.simulate(f"w:{qubits}", shots, noise=noise, seed=seed, out=path, **how)
        flags = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
        words = [
            "fit",
            path,
            "--target",
            "w",
            "--model",
            model,
            "--json",
            *(flag for flag in flags if flag is not True),
        ]
        python = partial(qwaic.fit, path, target="w", models=model, **options)
        return Case(feature, f"{qubits} qubits", words, python, arithmetic)

    for family, large in FAMILIES.items():
        yield from (case(f"`{family}`", qubits, 1000, family, {}) for qubits in (2, large))
    for name, shots, large in [
        ("random-pauli", 5000, 5),
        ("clifford", 1000, 4),
        ("sic", 10**5, 4),
        ("projectors", 10**5, 4),
    ]:
        yield from (case(f"`ginibre`, {name}", q, shots, "ginibre", {"measurement": name}) for q in (2, large))
    yield case("`low-rank`, random-pauli", 8, 10_000, "low-rank", {"measurement": "random-pauli"})
    for qubits in (2, 4):
        readout = folder / "readout.json"
        readout.write_text(json.dumps({"confusion": {"counts": [[980, 20], [20, 980]]}}))
        yield case("`ginibre`, calibration", qubits, 1000, "ginibre", {"readout_error": 0.02}, readout=readout)
    for qubits in (2, 3):
        yield case("AIC, BIC and QAIC", qubits, 10**5, "ginibre", {}, point_estimates=True)
        yield case("Free energy", qubits, 100, "ginibre", {}, free_energy=True)


def others(folder: Path, seed: int) -> Iterator[Case]:
    rng, path, out = np.random.default_rng(seed), folder / "counts.csv", folder / "out"
    start = peer(partial(command, "--version"))
    for qubits in (3, 8):
        state = f"w:{qubits}"
        draw = partial(rng.multinomial, 200, np.full(2**qubits, 0.5**qubits), 3**qubits)
        words = ["simulate", state, "--shots", 200, "--noise", "white=0.1", "--out", path]
        python = partial(qwaic.simulate, state, 200, noise="white=0.1", out=path)
        yield Case("`simulate`", f"{qubits} qubits", words, python, peer(draw))
    for qubits in (2, 6):
        qwaic.fit(qwaic.simulate(f"w:{qubits}", 1000, noise="white=0.1", seed=seed), models="ginibre", out=out)
        parse = peer(lambda: json.loads((out / "result.json").read_text()))
        yield Case(
            "`report`", f"{qubits} qubits", ["report", out], partial(qwaic.report, out, out / "report.html"), parse
        )
    for name, at in [("noisy-angle", "t=pi/4"), ("cusp", "a=0,b=0")]:
        model = MODELS / f"{name}.toml"
        yield Case("`theory`", name, ["theory", model, "--at", at], partial(qwaic.theory, model, at=at), start)
    curve = f"(a^2-{rng.integers(2, 9)}*b^3)^8"
    yield Case("`rlct`", "a cusp", ["rlct", curve], partial(qwaic.rlct, curve), start)
    regression = partial(qwaic.rlct, reduced_rank=[3, 3, 3, 1])
    yield Case("`rlct`", "18 variables", ["rlct", "--reduced-rank", "3,3,3,1"], regression, start)
    for repeats in (4, 100):
        plan = folder / "plan.toml"
        shutil.copy(MODELS / "noisy-angle.toml", folder)
        plan.write_text(f'truth = "noisy-angle.toml"\nat = "t=pi/4"\nsizes = [2000, 8000]\nrepeats = {repeats}\n')
        yield Case(
            "`study`",
            f"{repeats} repeats",
            ["study", plan, "--out", folder / "study"],
            partial(qwaic.study, plan),
            start,
        )


def measure(case: Case, folder: Path) -> str:
    def through_command() -> None:
        # A study would otherwise resume, and find nothing left to do.
        shutil.rmtree(folder / "study", ignore_errors=True)
        command(*case.words)

    returned: list[Any] = []
    shell, python = timed(through_command), timed(lambda: returned.append(case.python()))
    yardstick = case.yardstick(returned[0])
    remark = "" if getattr(returned[0], "converged", True) else " (not converged)"
    times = f"{shell:.2g} | {python:.2g} | {yardstick:.2g}"
    return f"| {case.feature}{remark} | {case.size} | {times} | {python / yardstick:.1f} |"


def main() -> None:
    parts = {part.__name__: part for part in (readers, fits, others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=int(np.random.default_rng().integers(10**6)))
    options = parser.parse_args()
    warnings.simplefilter("ignore", qwaic.ResultWarning)
    print(f"Seed {options.seed}\n")
    print("| Feature | Size | Command, s | Python, s | Yardstick, s | Ratio |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            for case in parts[part](Path(folder), options.seed):
                print(measure(case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
