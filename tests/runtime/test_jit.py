import os
import subprocess
import sys

import numpy as np
import pytest

from hardphase._runtime.jit import kernel

IMPORT = "from hardphase._runtime.jit import kernel\n"
FILES = {
    "constants": "FACTOR = 2\n",
    "callee": IMPORT + "@kernel\ndef value():\n    return 1\n",
    "caller": IMPORT
    + """from kernels.callee import value
from kernels.constants import FACTOR
@kernel
def scaled(x):
    return FACTOR * value() * x
""",
}
SCRIPT = "from kernels.caller import scaled; print(scaled({}), len(scaled.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "kernels").mkdir()
    for name, text in FILES.items():
        (tmp_path / f"kernels/{name}.py").write_text(text)
    return tmp_path / "kernels"


def start(package, argument="1", before="", **environment):
    return subprocess.Popen(
        [sys.executable, "-B", "-c", before + SCRIPT.format(argument)],
        cwd=package.parent,
        env=os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run(*arguments, **keywords):
    """The kernel's value, and whether it came from the cache."""
    return start(*arguments, **keywords).communicate()[0].strip()


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_the_cache_serves_a_kernel_until_a_callee_or_a_constant_changes(package):
    assert run(package) == "2 0"
    assert run(package) == "2 1"
    edit(package / "callee.py", "return 1", "return 5")
    assert run(package) == "10 0"
    edit(package / "constants.py", "2", "3")
    assert run(package) == "15 0"


def test_two_cold_processes_keep_their_signatures_apart(package):
    for process in [start(package, "1"), start(package, "1.5")]:
        process.communicate()
    assert (run(package, "1"), run(package, "1.5")) == ("2 1", "3.0 1")


def test_a_damaged_file_costs_one_compilation(package):
    run(package)
    (file,) = (package.parent / "cache").rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:-200] + bytes(200))
    assert (run(package), run(package)) == ("2 0", "2 1")


def test_a_file_edited_after_its_import_leaves_nothing_in_the_cache(package):
    before = (
        "import kernels.caller, pathlib, time; time.sleep(0.05); "
        "file = pathlib.Path('kernels/callee.py'); "
        "file.write_text(file.read_text().replace('return 1', 'return 5')); "
    )
    assert (run(package, before=before), run(package)) == ("2 0", "10 0")


def test_kernels_run_where_no_folder_can_be_written(package):
    # A file in a folder's place stops even the superuser.
    blocked = package / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(blocked))
    assert run(package, **homes, NUMBA_CACHE_DIR="") == "2 0"


def test_kernels_run_on_a_numba_with_other_internals(package):
    run(package)
    before = "from numba.core.compiler import CompileResult as C; del C._rebuild, C._reduce; "
    assert run(package, before=before) == "2 0"


@kernel
def is_nan(x):
    return x != x


@kernel(fastmath=True)
def without_nans(x):
    return is_nan(x)


@kernel
def with_nans(x):
    return is_nan(x)


def test_a_callee_does_not_keep_the_arithmetic_of_its_first_caller(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not without_nans(1.0)
    assert with_nans(np.nan) and is_nan(np.nan)


@kernel
def checked(x):
    if x < 0:
        raise ValueError("negative", x)
    return x


@kernel
def doubled(x):
    return 2 * checked(x)


def test_a_callee_can_raise():
    assert doubled(2) == 4
    with pytest.raises(ValueError, match="negative"):
        doubled(-1)
