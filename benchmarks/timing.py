"""The wall time of a job, and the built command as one."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "target" / "release" / "qwaic"
#: A job is repeated until it has taken this long in all.
LEAST_SECONDS = 0.3
NOT_CONVERGED = 3


def timed(job: Callable[[], object]) -> float:
    """The median seconds of as many runs as it takes."""
    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*words: object) -> bytes:
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True)
    if done.returncode not in (0, NOT_CONVERGED):
        raise SystemExit(done.stderr.decode())
    return done.stdout
