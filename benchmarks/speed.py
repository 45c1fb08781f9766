"""Runs qwaic beside NumPyro on the same counts, and prints effective draws per CPU second."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from timing import COMMAND, command

CHAINS, DRAWS = 4, 1000
# A process that ends in a twentieth of a second is timed several times.
LEAST_TIMED_SECONDS = 1.0


@dataclass(frozen=True)
class Cost:
    """What one run of the command took."""

    cpu_seconds: float
    wall_seconds: float


def fit(counts: Path, seed: int, threads: int, cores: set[int], *more: str) -> Cost:
    """Times a whole fit: reading, warm-up, sampling, criteria and output."""
    options = f"--model ginibre --target ghz --chains {CHAINS} --draws {DRAWS} --threads {threads} --seed {seed} --json"
    words = [str(COMMAND), "fit", str(counts), *options.split(), *more]
    own_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    costs: list[Cost] = []
    while not costs or (not more and sum(cost.wall_seconds for cost in costs) < LEAST_TIMED_SECONDS):
        before = time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        costs.append(Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - before))
        if status != 0:
            raise SystemExit(f"{' '.join(words)} failed")
    os.sched_setaffinity(0, own_cores)
    return Cost(median(cost.cpu_seconds for cost in costs), median(cost.wall_seconds for cost in costs))


def simulate(qubits: int, seed: int, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as folder:
        state = [f"ghz:{qubits}", "--noise", options.noise]
        if options.mixed:
            factor = np.random.default_rng(seed).normal(size=(2**qubits, 2**qubits, 2)) @ [1, 1j]
            state = [str(Path(folder, "state.npy"))]
            np.save(state[0], factor @ factor.conj().T)
        return command("simulate", *state, "--shots", options.shots, "--seed", seed).decode()


def compare(qubits: int, seed: int, options: argparse.Namespace, cores: set[int]) -> list[float]:
    """Our rate, the peer's, their ratio, our seconds, the gain from two threads, and the gap in sd."""
    # JAX sizes its thread pool on import, which must come after the process is pinned.
    import numpyro_peer as peer

    table = simulate(qubits, seed, options)
    grid, one_core = peer.count_grid(table), os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as folder:
        counts, saved = Path(folder, "counts.csv"), Path(folder, "draws.npy")
        counts.write_text(table)
        alone, paired = fit(counts, seed, 1, one_core), fit(counts, seed, 2, cores)
        # The same seed repeats the timed draws.
        fit(counts, seed, 2, cores, "--save-draws", str(saved))
        ours = np.load(saved)
    theirs, their_seconds = peer.sample(grid, CHAINS, DRAWS, seed)

    our_rate, their_rate = peer.worst_ess(grid, ours) / alone.cpu_seconds, peer.worst_ess(grid, theirs) / their_seconds
    fidelities = peer.ghz_fidelity(ours), peer.ghz_fidelity(theirs)
    gap = abs(fidelities[0].mean() - fidelities[1].mean()) / fidelities[1].std()
    return [
        our_rate,
        their_rate,
        our_rate / their_rate,
        alone.cpu_seconds,
        alone.wall_seconds / paired.wall_seconds,
        gap,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qubits", type=int, nargs="+", default=[2, 3, 4, 5, 6])
    parser.add_argument("--shots", type=int, default=1000, help="shots in each basis")
    parser.add_argument("--noise", default="white=0.1", help="noise on the GHZ state")
    parser.add_argument("--mixed", action="store_true", help="a random mixed state in place of GHZ")
    parser.add_argument("--repeats", type=int, default=3, help="data sets for each size; medians are printed")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the first data set")
    options = parser.parse_args()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})

    print("| Qubits | qwaic | NumPyro | Ratio | qwaic, s | Two threads | Fidelity gap, sd |")
    print("|---|---|---|---|---|---|---|")
    for qubits in options.qubits:
        runs = [compare(qubits, options.seed + repeat, options, cores) for repeat in range(options.repeats)]
        row = "| {} | {:,.0f} | {:,.0f} | {:.1f} | {:.3f} | {:.2f} | {:.2f} |"
        print(row.format(qubits, *np.median(runs, axis=0)), flush=True)


if __name__ == "__main__":
    main()
