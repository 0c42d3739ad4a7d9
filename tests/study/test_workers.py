"""Ordinary Python works in a worker, and what it does there harms nothing else."""

import os
import subprocess
import sys

import psutil
import pytest

import hardphase as hp
from hardphase.study.execution import worker

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="these use fork and POSIX signals"),
    pytest.mark.usefixtures("no_files"),
]

ORDINARY = """
import functools, math, multiprocessing, threading

FACTORS = [2, 0.5]
LOCK = threading.Lock()

@functools.cache
def halved(times):
    return halved(times - 1) / 2 if times else 1

def half(x):
    return x / 2

class Settings:
    @functools.cached_property
    def gain(self):
        return 0.5

def cached(data):
    return halved(1) * Settings().gain * 2

def pooled(data, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.map(half, [1])[0]

def by_name(data):
    return globals()["half"](1) * eval("math.prod(FACTORS)")

def locked(data):
    with LOCK:
        return 0.5
"""


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_caches_pools_and_locks_work_in_a_users_file(toy, tmp_path):
    (file := tmp_path / "ordinary_python.py").write_text(ORDINARY)
    names = [f"{file}:{name}" for name in ("cached", "pooled", "by_name", "locked")]
    options = {"method": ["fork", "spawn"]}
    settings = {"algorithms": names, "options": options, "out": tmp_path / "s"}
    study = hp.sweep(toy, x=1, trials=1, workers=1, **settings)
    assert study.failures() == []
    assert study.trials().value.tolist() == [0.5] * 5
    file.write_text(ORDINARY + "GRID = [1, 2]")
    settings["options"] = {"method": "fork"}
    assert hp.sweep(toy, x=1, trials=1, workers=0, **settings).reused == 4


def test_caches_and_pools_work_in_a_script(toy_file, tmp_path, start):
    (script := tmp_path / "script.py").write_text(
        ORDINARY + "if __name__ == '__main__':\n    import hardphase as hp\n"
        f"    study = hp.sweep('{toy_file}:PROBLEM', x=1, algorithms=[cached, pooled], trials=1,\n"
        "        options={'method': ['fork', 'spawn']}, workers=1)\n"
        "    assert study.trials().value.tolist() == [0.5] * 3, study.failures()\n"
    )
    process = start(script)
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_timeout_ends_children_and_covers_metrics(toy, tmp_path, wait_for):
    def parent(data):
        import multiprocessing
        import subprocess
        import time

        forked = multiprocessing.get_context("fork").Process(target=time.sleep, args=(600,))
        forked.start()
        apart = subprocess.Popen(["sleep", "600"], start_new_session=True)
        (tmp_path / "pids").write_text(f"{forked.pid} {apart.pid}")
        forked.join()

    def slow_to_score(data):
        return 0

    def hanging(instance, result):
        while result.answer == 0:
            pass
        return 1

    algorithms = [parent, slow_to_score, "honest"]
    settings = {"trials": 1, "workers": 1, "trial_timeout": 0.5, "metrics": [hanging]}
    study = hp.sweep(toy, x=1, algorithms=algorithms, **settings)
    assert study.trials().status.tolist() == ["timeout", "timeout", "ok"]
    assert wait_for(lambda: all(gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()))


def test_a_worker_that_has_run_out_of_memory_is_renewed(toy):
    hoard = []

    def leaky(data):
        hoard.append(data)
        if len(hoard) > 3:
            raise MemoryError
        return 0.5

    study = hp.sweep(toy, x=1, algorithms=leaky, trials=5, workers=1)
    assert study.trials().status.tolist() == ["ok"] * 5


def test_a_leak_is_noticed_before_the_memory_is_gone(monkeypatch):
    sizes = iter([100, 500, 600, 600])
    monkeypatch.setattr(worker, "SECONDS_BETWEEN_LOOKS", 0)
    monkeypatch.setattr(
        psutil.Process, "memory_info", lambda _: type("Info", (), {"rss": next(sizes)})
    )
    has_leaked = worker._leak_gauge(share=1000)
    assert [has_leaked(kind) for kind in "aaab"] == [False, False, True, False]


def test_what_a_metric_or_an_algorithm_does_to_its_input_reaches_nothing_else():
    def vandal(instance, result):
        instance.truth[:] = 0
        result.by_position[:] = 0
        return 0

    def witness(instance, result):
        return len(set(instance.truth)) + len(set(result.by_position))

    def popping(graph, stack):
        stack["items"].pop()
        return hp.Scores(graph.degrees)

    algorithms = [hp.Algorithm(popping, options={"stack": {"items": [1]}}), "degree"]
    settings = {"metrics": [vandal, witness], "trials": 2, "workers": 0, "seed": 1}
    trials = hp.sweep("clique", n=60, k=30, algorithms=algorithms, **settings).trials()
    assert trials.exact.tolist() == [1] * 4
    assert trials.witness.tolist() == [60] * 4


def test_a_worker_behind_a_launcher_ends_with_its_coordinator(toy_file, tmp_path, start, wait_for):
    (launcher := tmp_path / "launcher").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    (script := tmp_path / "script.py").write_text(
        f"import os, sys, time, hardphase as hp\nsys.executable = '{launcher}'\n"
        f"def stuck(data):\n    os.mkdir(f'{tmp_path}/pid-{{os.getpid()}}')\n    time.sleep(600)\n"
        f"hp.sweep('{toy_file}:PROBLEM', x=1, algorithms=stuck, workers=1)\n"
    )
    coordinator = start(script)
    (mark,) = wait_for(lambda: list(tmp_path.glob("pid-*")))
    coordinator.kill()
    assert wait_for(lambda: gone(int(mark.name[4:])))


def test_a_worker_starts_without_the_heavy_libraries():
    code = (
        "import sys, hardphase.study.execution.trial, hardphase.problems.clique;"
        "assert not {'pandas', 'matplotlib', 'scipy.sparse'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
