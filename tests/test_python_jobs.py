"""Long jobs: progress, Ctrl-C, other threads, and studies through executors."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import qwaic

PLAN = {"truth": "|0>+2i|1>", "noise": "white=0.2", "models": "ginibre", "sizes": [100, 200], "repeats": 4}
# It would run for many minutes.
ENDLESS = {**PLAN, "repeats": 500_000}


def test_ctrl_c_stops_a_fit_and_its_threads():
    counts = qwaic.simulate("ghz:5", 1000, noise="white=0.1", seed=1)
    seen = []

    def interrupt(stage, done, steps):
        seen.append((stage, done, steps, time.monotonic()))
        if len(seen) == 1:
            # From another thread, which could not run if the fit held the GIL.
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        qwaic.fit(counts, models="ginibre", draws=10_000, threads=1, progress=interrupt)
    assert time.monotonic() - seen[0][3] < 2
    assert all(stage.startswith("ginibre") and 0 <= done <= steps for stage, done, steps, _ in seen)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1


def test_the_bar_appears_and_is_cleared(capsys):
    timer = threading.Timer(1.2, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        qwaic.study(ENDLESS, threads=1, progress=True)
    _, *bars, blank, _ = capsys.readouterr().err.split("\r")
    assert bars[0].startswith("study [") and bars[0].endswith("0%") and blank == " " * len(bars[-1])


def test_a_long_fit_says_so_first(command, capsys):
    counts, options = command.simulate("ghz:6", 100), {"models": "ginibre", "draws": 20_000, "threads": 1}
    flags = ["--model=ginibre", "--draws=20000", "--threads=1"]
    with subprocess.Popen([command.path, "fit", counts, *flags], stderr=subprocess.PIPE, text=True) as running:
        forecast = running.stderr.readline().removeprefix("note: ")
        running.kill()
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        qwaic.fit(counts, progress=True, **options)
    assert forecast.startswith("This fit should take") and capsys.readouterr().err.startswith(forecast)


def test_ctrl_c_stops_the_packages_command(command):
    plan = command.write("\n".join(f"{key} = {json.dumps(value)}" for key, value in ENDLESS.items()), "plan.toml")
    with subprocess.Popen([sys.executable, "-m", "qwaic", "study", plan, "--out", "out", "--threads", "1"]) as running:
        try:
            while running.poll() is None and not Path("out/repeats.jsonl").exists():
                time.sleep(0.02)
            running.send_signal(signal.SIGINT)
            assert running.wait(5) == -signal.SIGINT
        finally:
            running.kill()


def test_a_study_is_the_commands(command):
    path = ROOT / "examples" / "studies" / "regular.toml"
    study = qwaic.study(path, "ours", repeats=2, seed=3)
    printed = command.run("study", path, "--repeats", 2, "--seed", 3, "--out", "its", "--json").stdout
    assert study.to_dict() == json.loads(printed) and study == qwaic.load("its")
    assert f"{study}\n" == Path("its/summary.txt").read_text()
    assert study.report().html == Path("ours/report.html").read_text() == Path("its/report.html").read_text()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_executors_give_the_local_result_and_resume_a_folder(tmp_path):
    plan = {**PLAN, "truth": np.array([1, 2j])}
    local, totals = qwaic.study(plan), set()
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as processes:
        assert qwaic.study(plan, executor=processes) == local
    qwaic.study(plan, tmp_path, repeats=3)
    with ThreadPoolExecutor(2) as threads:
        resumed = qwaic.study(plan, tmp_path, executor=threads, progress=lambda stage, done, steps: totals.add(steps))
        with pytest.raises(ValueError, match="threads is 0"):
            qwaic.study(plan, executor=threads, threads=0)
    assert resumed == local == qwaic.load(tmp_path) and totals == {1}


def test_a_dask_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster):
    assert qwaic.study(PLAN, executor=cluster.get_executor()) == qwaic.study(PLAN)

    workers, lost = cluster.run(os.getpid), []
    address, process = next(iter(workers.items()))

    def kill(stage, done, steps):
        if not lost and (tasks := cluster.processing()[address]):
            lost.extend(tasks)
            os.kill(process, signal.SIGKILL)

    plan = {**PLAN, "repeats": 24, "draws": 3000}
    assert qwaic.study(plan, executor=cluster, progress=kill) == qwaic.study(plan)
    assert len(set(workers.values())) == 2 and lost
    assert address not in cluster.nthreads()
