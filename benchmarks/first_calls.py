"""Rewrite the lists of kernels that are compiled ahead: python -m benchmarks.first_calls [NAME ...]

Each problem's default solves examples from files, in a new process with an empty cache.
"""

import json
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from numba.core.event import install_recorder

import hardphase as hp
from hardphase import cli
from hardphase._runtime import ahead
from hardphase._runtime.compiler import KernelDispatcher
from hardphase.problems import BUILT_IN, module_of
from hardphase.study.exchange import Exchange

#: A shorter wait leaves too little for a helper, once that has started.
LEAST_SECONDS = 1.5


def examples(name: str, folder: Path) -> list[Path]:
    """The strong example, and one with a fainter signal, which can take other methods."""
    problem = hp.get_problem(name)
    models = [problem.model.build(dict(problem.examples.strong))]
    if problem.goal == "recover":
        signal = getattr(models[0], problem.signal)
        models.append(models[0].replace(**{problem.signal: type(signal)(signal / 3)}))
    return [
        Exchange(problem).write(model.sample(rng=0), folder / f"{name}-{number}")
        for number, model in enumerate(models)
    ]


def first_calls(name: str, paths: list[Path]) -> list[str]:
    """The kernels that Python calls in these solves, in order; none if they compile quickly."""
    os.environ.update(NUMBA_CACHE_DIR=str(paths[0].with_name(name)), HARDPHASE_THREADS="1")
    with install_recorder("numba:compile") as recorder:
        for path in paths:
            cli.main(["solve", name, str(path), "--seed", "0", "--json"])
    ours = [(t, e) for t, e in recorder.buffer if type(e.data["dispatcher"]) is KernelDispatcher]
    if sum(-t if e.is_start else t for t, e in ours) < LEAST_SECONDS:
        return []
    return [
        ahead.call_text(e.data["dispatcher"].py_func, e.data["args"]) for _, e in ours if e.is_start
    ]


def write(names: list[str]) -> None:
    lists = json.loads(ahead.FILE.read_bytes())
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(max_tasks_per_child=1) as pool,
    ):
        for name in names:
            found = pool.submit(first_calls, name, examples(name, Path(folder)))
            lists[module_of(name)] = found.result()
    kept = {module: calls for module, calls in lists.items() if calls}
    ahead.FILE.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    write(sys.argv[1:] or [name for name in BUILT_IN if hp.get_problem(name).algorithms])
