"""Every ```python block and ```sh line of the manual runs, page by page, in a folder of its own.

A block with `title="name"` is a file for the page to use.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import types
from pathlib import Path

import distributed
import networkx
import pytest

import hardphase as hp
from hardphase.cli import main
from hardphase.problems import BUILT_IN

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SLOW_PAGES = {"README", "your-data", "clusters", "layout"}
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


class OneMachine(distributed.LocalCluster):
    """Stands in for dask-jobqueue's cluster, since a test has no SLURM."""

    def __init__(self, cores, memory, walltime, scheduler_options):
        super().__init__(n_workers=1, threads_per_worker=2, host="127.0.0.1", **scheduler_options)

    def scale(self, n=1, jobs=None):
        super().scale(n)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """What the manual takes its reader to have."""
    monkeypatch.chdir(tmp_path)
    for name in ("examples/tensor_pca.py", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    networkx.write_edgelist(networkx.karate_club_graph(), "friends.csv", delimiter=",", data=False)
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "1")
    monkeypatch.setitem(
        sys.modules, "dask_jobqueue", types.SimpleNamespace(SLURMCluster=OneMachine)
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize(
    "page",
    [pytest.param(p, id=p.stem, marks=[pytest.mark.slow] * (p.stem in SLOW_PAGES)) for p in PAGES],
)
def test_the_examples_of_a_page_run(page):
    namespace = {"__name__": "__main__"}
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert title or language in ("python", "sh", "text"), "No test would run this block."
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                run_line(line)
    if "cluster" in namespace:
        namespace["cluster"].close()


def run_line(line):
    # We are in the environment that run.py sets up, and `run.py test` is what started us.
    words = shlex.split(os.path.expandvars(line).removeprefix("python run.py "), comments=True)
    if words[:1] == ["hardphase"]:
        assert main(words[1:]) == 0, line
    elif words[:1] == ["python"]:
        subprocess.run([sys.executable, *words[1:]], check=True)
    elif words and words != ["test"]:
        subprocess.run(line, shell=True, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_the_sweep_of_a_problems_figure_runs_without_a_failed_trial(name, tmp_path):
    page = (ROOT / f"docs/problems/{name}.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"\.png\)\n\n`hardphase (sweep .*)`", page)
    assert main([*command.split(), "--out", str(tmp_path)]) == 0
    assert hp.load_study(tmp_path).failures() == []
    assert (tmp_path / "phase.png").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)(?:#[\w-]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_site_is_built_with_the_reference_and_the_bibliography(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs"]
    subprocess.run([*command, tmp_path], check=True)
    reference = (tmp_path / "reference.html").read_text(encoding="utf-8")
    assert "hardphase.problems.clique.amp" in reference
    assert "hardphase.theory.bounds.subgaussian_tail" in reference
    assert "bibliography.html#" in reference
    assert (tmp_path / "searchindex.js").exists()
