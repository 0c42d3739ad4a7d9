"""Install the package as its users would, outside the checkout, and use it there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UNWANTED = {"dask", "distributed", "networkx", "igraph", "cvxpy", "notebook", "jupyter-server"}
COMPOSED = "glm --n 1000 --prior rademacher --channel sign"
USES = (
    "sweep clique --n 1000 --kappa 0.4:1.6:0.3 --trials 10 --seed 1 --out study",
    f"theory {COMPOSED} --ratio 1.35",
    f"sweep {COMPOSED} --ratio 2 --trials 2 --seed 1 --workers 0 --out composed",
    "sample sbm --n 300 --groups 4 --mean-degree 10 --snr 6 --seed 1 --out network.csv",
    "analyse sbm network.csv --seed 1 --out results",
    "teach lesson 1 --out lesson",
)


def output(*command, cwd=ROOT):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def uv(*arguments):
    return output(sys.executable, "-m", "uv", *arguments)


def built(kind, folder):
    uv("build", "--quiet", f"--{kind}", "--out-dir", folder)
    (file,) = folder.glob("hardphase-*")
    return file


def committed(folder):
    """The URL of a new repository that holds the checkout as it stands."""
    output("git", "init", "--quiet", "--bare", folder)
    author = "-c", "user.name=hardphase", "-c", "user.email=", "-c", "commit.gpgsign=false"
    git = "git", *author, f"--git-dir={folder}", f"--work-tree={ROOT}"
    output(*git, "add", "--all")
    output(*git, "commit", "--quiet", "--message", "The checkout")
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "sdist", "git", "oldest"])
def test_the_package_installs_and_runs(route, tmp_path, request):
    """`oldest` is the wheel, with the lowest versions that pyproject.toml allows."""
    environment, folder = tmp_path / "venv", tmp_path / "source"
    uv("venv", "--quiet", "--python", request.config.getoption("--python"), environment)
    install = "pip", "install", "--quiet", "--python", environment
    if route == "oldest":
        uv(*install, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml")
    kind = "sdist" if route == "sdist" else "wheel"
    uv(*install, committed(folder) if route == "git" else built(kind, folder))
    listed = json.loads(uv("pip", "list", "--python", environment, "--format", "json"))
    assert not UNWANTED & {package["name"] for package in listed}

    program = environment / ("Scripts" if os.name == "nt" else "bin") / "hardphase"
    swept, theory, composed, _, analysed, _ = (
        json.loads(output(program, *line.split(), "--json", cwd=tmp_path)) for line in USES
    )
    assert max(row["mean"] for row in swept["rows"]) == 1
    assert (tmp_path / "study/report.html").exists()
    assert theory["thresholds"]["computational"]["value"] == pytest.approx(1.493, abs=1e-3)
    assert composed["rows"][0]["mean"] > 0.99
    assert (analysed["found"], analysed["groups"]) == (True, 4)
    assert (tmp_path / "results/report.html").exists()
    assert any((tmp_path / "lesson").rglob("*.ipynb"))
