import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hardphase as hp
from hardphase.cli import COMMANDS, main
from hardphase.core.calling import keywords_of
from hardphase.problems import BUILT_IN

TENSOR_PCA = Path(__file__).parents[2] / "examples/tensor_pca.py"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder: its JSON or, if it is to fail, its message."""
    monkeypatch.chdir(tmp_path)

    def command(line, fails=False):
        code = main([*shlex.split(line), "--json"])
        out, err = capsys.readouterr()
        assert code == (2 if fails else 0), err
        return err if fails else json.loads(out)

    return command


def flags(parameters):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in parameters.items())


def test_help_imports_nothing_heavy():
    script = "import sys; from hardphase.cli import main; main(['--help']); main(['list']); "
    script += "sys.exit(bool({'numba', 'scipy', 'matplotlib', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.DEVNULL).returncode == 0


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert "usage: hardphase" in capsys.readouterr().out


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_problem_goes_through_files_and_a_sweep(name, run, monkeypatch):
    monkeypatch.setattr(hp.Study, "report", lambda *_: None)
    problem = hp.get_problem(name)
    model, tiny = problem.model.build(dict(problem.examples.tiny)), flags(problem.examples.tiny)
    endings = {"graph": "mtx", "weighted-graph": "mtx", "numbers": "txt", "parameters": "json"}
    file = f"data.{problem.extension or endings.get(problem.data, 'npy')}"
    assert run(f"list {name}")["parameters"]
    assert run(f"sample {name} {tiny} --seed 1 --out {file}")["seed"] == 1
    assert {"thresholds", "phase", "quantities"} <= run(f"theory {name} {tiny}").keys()

    def known(*functions):
        named = {name for function in functions for name in keywords_of(function)}
        public = model.canonical().keys() & model.public().keys() & named
        return flags({k: v for k, v in model.canonical().items() if k in public and v is not None})

    if problem.algorithms:
        given = known(next(iter(problem.algorithms.values())))
        solved = run(f"solve {name} {file} {given} --time-limit 0.2 --out answer.csv")
        assert {
            "algorithm",
            "status",
            "seed",
            "seconds",
            "input",
            "answer",
            "metrics",
        } <= solved.keys()
        assert Path("answer.csv").stat().st_size
    if problem.tests:
        test = next(iter(problem.tests.values()))
        given = known(test.statistic, next(iter(test.nulls.values())).function)
        assert 0 <= run(f"detect {name} {file} {given} --draws 3")["p_value"] <= 1
    for task in problem.tasks:
        level = "--alpha 0.4" * (task == "detect")
        rows = run(f"sweep {name} {tiny} --task {task} --trials 2 {level} --workers 0")["rows"]
        assert {(row["trials"], row["failed"]) for row in rows} == {(2, 0)}


def test_a_planted_clique_is_found_in_the_files_own_names(run):
    run("sample clique --n 200 --k 40 --seed 1 --out g.clq --truth truth.csv")
    solved = run("solve clique g.clq --algorithm amp --k 40 --truth truth.csv --plot a.png")
    planted = hp.PlantedClique(n=200, k=40).sample(1).truth
    assert sorted(solved["answer"]) == sorted(str(vertex + 1) for vertex in planted)
    assert solved["metrics"]["exact"] == 1
    assert solved["input"]["n"] == 200
    assert Path("a.png").exists()


def test_a_study_is_reported_exported_and_replayed(run):
    Path("mine.py").write_text("def mine(graph, k):\n    return graph.degrees.argsort()[-k:]\n")
    line = "sweep clique --n 100 --kappa 1,5 --algorithm amp,mine.py:mine --option steps=5,9"
    rows = run(f"{line} --trials 3 --workers 1 --out s")["rows"]
    assert [row["algorithm"] for row in rows[:3]] == ["amp(steps=5)", "amp(steps=9)", "mine"]
    assert rows[0]["parameters"] == {"n": 100, "k": 10, "kappa": 1, "p": 0.5}
    assert f"hardphase {line}" in Path("s/report.html").read_text(encoding="utf-8")
    assert run("report s")["rows"] == rows
    assert run("export s --out trials.csv")["rows"] == 18
    assert "stores no code" in run("replay s --algorithm mine", fails=True)
    replayed = run("replay s --algorithm mine.py:mine --trial 1 --where kappa=5")
    assert replayed["replayed"]["overlap"] == replayed["stored"]["overlap"]


def test_a_users_problem_gets_a_search_and_its_low_degree_scaling(run):
    assert len(TENSOR_PCA.read_text().splitlines()) < 60
    problem = shlex.quote(f"{TENSOR_PCA}:PROBLEM")
    found = run(
        f"threshold {problem} --n 8,16,32 --between 0.02,0.6 --tolerance 0.008 --workers 0 --seed 1"
    )
    assert found["scaling"][0]["threshold_exponent"]["mean"] == pytest.approx(-0.75, abs=0.15)
    grid = "--n 100,200,400 --amplitude 0.002:0.04:0.002 --poly-degree 12"
    assert run(f"theory {problem} {grid}")["onset"]["exponent"] == pytest.approx(-0.75, abs=0.08)


def test_a_users_scores_and_statistic_run_on_a_file(run):
    source = "import hardphase as hp\nsoft = lambda graph: hp.Scores(graph.degrees)\n"
    Path("mine.py").write_text(source + "top = lambda graph: graph.degrees.max()")
    run("sample clique --n 200 --k 50 --seed 1 --out g.clq --truth truth.csv")
    solved = run("solve clique g.clq --algorithm mine.py:soft --k 50 --truth truth.csv")
    assert solved["metrics"]["exact"] == 1
    assert "needs k" in run("solve clique g.clq --algorithm mine.py:soft", fails=True)
    assert run("detect clique g.clq --test mine.py:top --null gnp --draws 19")["p_value"] == 0.05


def test_a_prior_comes_from_a_file_or_is_swept(run):
    Path("prior.csv").write_text("value,weight\n-1,1\n1,1\n")
    own = run("theory spiked --n 100 --snr 2 --prior prior.csv")["quantities"]
    assert own["overlap"] == pytest.approx(
        run("theory spiked --n 100 --snr 2")["quantities"]["overlap"]
    )
    rows = run("theory spiked --n 900 --snr 0.9 --prior sparse-rademacher --prior.rho 0.05,0.5")[
        "rows"
    ]
    assert [row["phase"] for row in rows] == ["hard", "impossible"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("slove", "Did you mean 'solve'"),
        ("solve", "Name a problem"),
        ("solve cliqe x", "Did you mean 'clique'"),
        ("solve clique missing.clq", "missing.clq"),
        ("solve clique g.clq --out g.clq", "would be overwritten"),
        ("solve clique g.clq --algorithm amp --option step=3 --k 2", "Did you mean 'steps'"),
        ("sample clique --n 10 --k 11 --out x.clq", "k"),
        ("sample clique --n 10 --k 2 --kappa 1 --out x.clq", "exactly one of k and kappa"),
        ("sample clique --n ten --k 2 --out x.clq", "n must be a whole number"),
        ("sample clique --n 1e8 --k 2 --out x.clq", "memory"),
        ("sample clique --n 10 --k 2 --p 1.5 --out x.clq", "p must be"),
        ("sample clique --n 10 --kapa 1 --out x.clq", "Did you mean '--kappa'"),
        ("sweep clique --n 100 --kappa 0:1:1e-9 --out s", "limit"),
        ("sweep clique --n 100 --k 5 --algorithm none.py:f --out s", "no file none.py"),
        ("threshold clique --n 100 --out s", "--between"),
        ("report .", "not a study"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(run, line, message):
    Path("g.clq").write_text("p edge 3 2\ne 1 2\ne 2 3\n")
    assert message in run(line, fails=True).splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["g.clq"]


UNWILLING = """
import concurrent.futures, hashlib, time
from hardphase.io import atomic_write

def stuck(graph):
    with atomic_write("half.csv") as temporary:
        temporary.write_text("1,")
        print("started", flush=True)
        hashlib.pbkdf2_hmac("sha256", b"a", b"b", 10**9)

def in_a_thread(graph):
    concurrent.futures.ThreadPoolExecutor().submit(stuck, graph).result()

def disguised(graph):
    try:
        print("started", flush=True)
        time.sleep(100)
    except KeyboardInterrupt as error:
        raise ImportError from error

class Slow:
    def __del__(self):
        disguised(None)

def in_a_destructor(graph):
    Slow()
    time.sleep(100)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent as a POSIX signal")
@pytest.mark.parametrize("algorithm", ["stuck", "in_a_thread", "disguised", "in_a_destructor"])
def test_ctrl_c_ends_a_solve_cleanly(algorithm, tmp_path):
    (tmp_path / "g.clq").write_text("p edge 3 2\ne 1 2\ne 2 3\n")
    (tmp_path / "mine.py").write_text(UNWILLING)
    command = [sys.executable, "-m", "hardphase", "solve", "clique", "g.clq", "--algorithm"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([*command, f"mine.py:{algorithm}"], **pipes) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(timeout=30) == 130
        finally:
            process.kill()
        assert process.stderr.read().split("\n")[1:] == ["", "hardphase: interrupted.", ""]
    assert not list(tmp_path.glob("*half*"))
