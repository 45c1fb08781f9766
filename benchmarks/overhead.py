"""Times the default fit through the command and through Python."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import COMMAND

import qwaic

SCRIPT = "import sys, qwaic; qwaic.fit(sys.argv[1], target='ghz').fidelity"
RUNS = 5


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def medians(path: Path) -> list[float]:
    """The runs alternate, so that a busy spell slows all three alike."""
    jobs: list[Callable[[], object]] = [
        lambda: subprocess.run([COMMAND, "fit", path, "--target", "ghz", "--json"], capture_output=True, check=True),
        lambda: qwaic.fit(path, target="ghz").fidelity,
        lambda: subprocess.run([sys.executable, "-c", SCRIPT, path], check=True),
    ]
    runs = [[seconds(job) for job in jobs] for _ in range(RUNS)]
    return [statistics.median(times) for times in zip(*runs, strict=True)]


if __name__ == "__main__":
    print("| Qubits | The command | `qwaic.fit` | The same, with Python's start |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for qubits in (1, 3, 5):
            counts = Path(folder, "counts.csv")
            qwaic.simulate(f"ghz:{qubits}", 1000, noise="white=0.1", seed=1, out=counts)
            print(f"| {qubits} |", *(f"{median:.3f} s |" for median in medians(counts)))
