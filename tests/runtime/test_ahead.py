import inspect
import os
import subprocess
import sys

import pytest

from hardphase._runtime import ahead

KERNELS = """
from typing import NamedTuple
import numpy as np
from hardphase._runtime.jit import kernel

class Pair(NamedTuple):
    values: np.ndarray
    factor: float

@kernel
def first(x):
    return x + 1

@kernel
def last(pair):
    return pair.factor * pair.values[0]

PAIR = Pair(np.frombuffer(b"\\3", np.uint8), 2.0)
"""
SCRIPT = """
import os, sys, numba, listed
from hardphase._runtime import ahead
calls = [ahead.call_text(k, [numba.typeof(x)]) for k, x in ((listed.first, 1), (listed.last, listed.PAIR))]
ahead._lists = lambda: {{"listed": [calls[0], "gone:missing [int64]", calls[1]]}}
{before}
listed.first(1)
{between}
print(listed.last(listed.PAIR), len(listed.last.stats.cache_hits))
"""  # noqa: E501
HELPER_DONE = "ahead._jobs('listed', os.getpid())['gone:missing [int64]'].result(timeout=120)"


def run(folder, before="", between=""):
    """The last kernel's value, and whether another process compiled it."""
    (folder / "listed.py").write_text(KERNELS)
    paths = os.pathsep.join([str(folder), *sys.path])
    settings = {"NUMBA_CACHE_DIR": str(folder), "HARDPHASE_THREADS": "2", "PYTHONPATH": paths}
    command = sys.executable, "-c", SCRIPT.format(before=before, between=between)
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_a_helper_compiles_from_the_end_of_the_list_and_passes_over_a_wrong_entry(tmp_path):
    assert run(tmp_path, between=HELPER_DONE) == "6.0 1\n"


def test_a_helper_that_cannot_start_is_not_waited_for(tmp_path):
    assert run(tmp_path, before="sys.executable = 'absent'") == "6.0 0\n"


def test_no_helper_starts_where_its_work_could_not_be_kept(tmp_path):
    (tmp_path / "hardphase").touch()
    assert run(tmp_path, between="print(ahead._jobs.cache_info().currsize)") == "0\n6.0 0\n"


@pytest.mark.parametrize("problem", ahead._lists())
def test_the_lists_fit_the_kernels(problem):
    """To mend them: python run.py python -m benchmarks.first_calls"""
    for call in ahead._lists()[problem]:
        kernel, signature = ahead.parse_call(call)
        assert len(signature) == len(inspect.signature(kernel.py_func).parameters), call
        assert ahead.call_text(kernel, signature) == call
