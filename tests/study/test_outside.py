"""Frozen sets, programs and batched models."""

import functools
import json
import math
import os
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hardphase as hp
from hardphase.problems import BUILT_IN
from hardphase.study.exchange import Exchange

pytestmark = pytest.mark.usefixtures("no_files", "here")
sweep = functools.partial(hp.sweep, workers=0, progress=False)
freeze = functools.partial(hp.freeze, out="set", key="key", progress=False)
posix = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")
GRID = {"n": 40, "k": [6, 25], "trials": 3}


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer_by_degree(folder):
    folder.mkdir()
    manifest = pd.read_csv("set/manifest.csv")
    for row in manifest.itertuples():
        graph = hp.read_graph(f"set/{row.file}")
        top = graph.names[np.argsort(graph.degrees, kind="stable")[-row.k :]]
        (folder / f"{row.id}.csv").write_text("\n".join(top))
    return manifest


def by_degree(graph, k):
    return np.argsort(graph.degrees, kind="stable")[-k:]


def test_outside_answers_are_scored_on_the_instances_that_a_sweep_meets(tmp_path):
    freeze("clique", **GRID)
    answer_by_degree(tmp_path / "answers")
    hp.score("set", "answers", key="key", name="theirs", out="study")
    study = sweep("clique", **GRID, algorithms=[by_degree, "degree"], out="study")
    overlaps = study.trials().pivot(index=["k", "trial"], columns="algorithm", values="overlap")
    assert overlaps.theirs.equals(overlaps.by_degree)
    assert overlaps.theirs.nunique() > 1
    assert study.compare("theirs").paired.all()


def test_a_set_reveals_neither_seed_nor_a_withheld_parameter(tmp_path):
    freeze("counting", n=30, k=20, q=0.2, s=0.2, groups=[2, 3], trials=12, labelled=True)
    seed = json.loads((tmp_path / "key").read_text())["seed"]
    assert int(seed) > 2**100
    assert not any(
        seed.encode() in f.read_bytes() for f in tmp_path.glob("set/**/*") if f.is_file()
    )
    manifest = pd.read_csv("set/manifest.csv")
    truths = [pd.read_csv(f"set/{name}").iloc[0, -1] for name in manifest.truth]
    assert "groups" not in manifest
    assert manifest.id.is_monotonic_increasing
    assert sorted(truths) == [2] * 12 + [3] * 12 != truths
    assert hp.score("set", "set/truth", key="key").table("exact")["mean"].tolist() == [1, 1]


def test_a_labelled_set_is_not_the_blind_one_of_its_seed(tmp_path):
    freeze("clique", **GRID, seed=1)
    freeze("clique", **GRID, seed=1, labelled=True, out="training", key="other")
    blind, labelled = (
        {f.read_bytes() for f in tmp_path.glob(f"{s}/instances/*")} for s in ("set", "training")
    )
    assert len(blind | labelled) == 12


def test_answers_that_cannot_have_the_main_metric_are_judged_by_the_next(tmp_path):
    freeze("crem", depth=6, beta=[0.5, 1], trials=2)
    (tmp_path / "answers").mkdir()
    energies = []
    for row in pd.read_csv("set/manifest.csv").query("beta == 1").itertuples():
        tree = hp.crem.as_tree(hp.io.load("parameters", f"set/{row.file}").data)
        (tmp_path / "answers" / f"{row.id}.csv").write_text("1\n" * 6)
        energies.append(tree.height(np.ones(6, int)) / 6)
    study = hp.score("set", "answers", key="key")
    assert study.diagram().metric == "energy"
    assert study.table(where={"beta": 1})["mean"].tolist() == [pytest.approx(np.mean(energies))]


def test_misses_are_named_and_gain_nothing(tmp_path):
    freeze("clique", n=40, k=30, trials=4, labelled=True)
    first, second, *_ = sorted(tmp_path.glob("set/truth/*"))
    shutil.copytree("set/truth", "answers")
    (tmp_path / "answers" / first.name).unlink()
    (tmp_path / "answers" / second.name).write_text("1\nnobody\n")
    study = hp.score("set", "answers", key="key")
    assert sorted(study.trials().status) == ["malformed", "missing", "ok", "ok"]
    errors = " ".join(failure["error"] for failure in study.failures())
    assert all(word in errors for word in (first.stem, second.stem, "nobody"))
    assert study.table()["mean"].tolist() == [0.5, 0.5]


def test_freezing_resumes_and_never_overwrites(tmp_path):
    freeze("clique", **GRID)
    victim = next(tmp_path.glob("set/instances/*"))
    contents = victim.read_bytes()
    victim.unlink()
    assert (freeze("clique", **GRID).written, victim.read_bytes()) == (1, contents)
    for change, message in [
        ({"n": 41}, "key of another set"),
        ({"key": "other"}, "holds another set"),
        ({"key": "set/key"}, "outside"),
        ({"out": ".", "key": "../elsewhere"}, "nor an empty folder"),
    ]:
        with pytest.raises(hp.InputError, match=message):
            freeze("clique", **GRID | change)
    freeze("clique", **GRID, out="second", key="other")
    with pytest.raises(hp.InputError, match="not the key"):
        hp.score("set", ".", key="other")
    victim.write_bytes(contents + b"e 1 2\n")
    with pytest.raises(hp.InputError, match="checksum"):
        hp.score("set", ".", key="key")
    (tmp_path / "key").write_text(
        (tmp_path / "key").read_text().replace('"format": 1', '"format": 2')
    )
    with pytest.raises(hp.InputError, match="format 2"):
        hp.score("set", ".", key="key")


def test_a_key_of_format_1_keeps_its_ids(tmp_path):
    key = {"format": 1, "kind": "hardphase key", "problem": "clique", "seed": str(2**100)}
    key |= {"trials": 1, "points": [{"n": 20, "k": 5}], "extension": "clq", "labelled": False}
    (tmp_path / "key").write_text(json.dumps(key | {"sketches": [302.405145]}))
    freeze("clique", n=20, k=5, trials=1)
    assert (
        json.loads((tmp_path / "set/set.json").read_text())["set"]
        == "55cb6771141b3295c35b0ceccdbd19ee"
    )
    (tmp_path / "if8145f6cb5f04ae2.csv").write_text("3 7 13 14 16")
    assert hp.score("set", ".", key="key").table("exact")["mean"].tolist() == [1]


@pytest.mark.parametrize("name", [name for name in BUILT_IN if hp.get_problem(name).metrics])
def test_every_problems_instances_and_answers_pass_through_files(name, tmp_path):
    problem = hp.get_problem(name)
    model, exchange = problem.model.build(dict(problem.examples.tiny)), Exchange(problem)
    instance = model.sample(1)
    assert hp.io.load(problem.data, exchange.write(instance, tmp_path / "instance")).summary
    answer = instance.truth
    if answer is None:
        answer = np.ones(model.public().get("n") or model.depth, int)
        answer = np.arange(1) if problem.answer in ("subset", "rows") else answer
    hp.io.save_truth(
        np.atleast_1d(answer), problem.answer, "answer.csv", exchange.names_of(instance)
    )
    read = exchange.read_answer(instance, tmp_path / "answer.csv")
    assert model.score(instance, read) == pytest.approx(model.score(instance, answer), abs=1e-5)


@pytest.mark.parametrize("extension", ["csv", "npy"])
@pytest.mark.parametrize(("spike", "sparse"), [(9, False), (9, True), (0, False)])
def test_the_components_that_solve_writes_are_an_answer(extension, spike, sparse, tmp_path):
    model = hp.SpikedWishart(n=200, dim=12, spike=spike, prior="sparse-rademacher:0.4")
    instance, exchange = model.sample(1), Exchange(hp.get_problem("wishart"), extension)
    table = hp.io.load("table", exchange.write(instance, tmp_path / "instance")).data
    result = hp.solve("wishart", table, sparse=sparse, rng=0)
    hp.io.save_answer(result, "other", "answer.csv")
    read = model.score(instance, exchange.read_answer(instance, tmp_path / "answer.csv"))
    assert read == pytest.approx(model.score(instance, result))
    assert (read["overlap"] > 0.9) == bool(spike)


def program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


TOP = (
    "awk '/^e/ {print $2; print $3}' | sort -n | uniq -c | sort -sn | tail -n $1 | awk '{print $2}'"
)


@posix
def test_a_program_is_an_algorithm_whose_file_is_its_code(tmp_path):
    program(tmp_path / "my solver", f'cat "$2" | {TOP} > "$3"')
    program(tmp_path / "filter", TOP)
    commands = "run:'./my solver' {k} {input} {output} a,b,degree,run:./filter {k}"
    run = functools.partial(sweep, "clique", **GRID, out="study", seed=1)
    run(algorithms=[by_degree])
    overlaps = run(algorithms=commands).trials().groupby("algorithm").overlap.apply(list)
    assert overlaps["run:my solver {k} a,b"] == overlaps["run:filter {k}"] == overlaps.by_degree
    assert run(algorithms=commands).reused == 18
    program(tmp_path / "filter", TOP + "\ntrue")
    assert run(algorithms=commands).reused == 12


@posix
def test_a_programs_faults_are_failed_trials(tmp_path):
    program(
        tmp_path / "faulty",
        "case $1 in 1) echo oops >&2; exit 3;; 2) ;; 3) echo x > $2;; 4) sleep 600;; esac",
    )
    settings = {"options": {"fault": [1, 2, 3, 4]}, "trials": 1, "workers": 1, "trial_timeout": 1}
    study = sweep("clique", n=20, k=5, algorithms="run:./faulty {fault} {output}", **settings)
    words = ["code 3. oops", "wrote no answer", "no vertex", "limit"]
    assert all(word in error for word, error in zip(words, study.trials().error, strict=True))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./absent {input}", "not a program"),
        (f"'{sys.executable}' {{truth}}", "needs truth"),
        (f"'{sys.executable}' < {{input}}", "no shell"),
        ("'open", "cannot be split"),
    ],
)
def test_a_command_that_cannot_work_is_refused(command, message):
    with pytest.raises(hp.InputError, match=message):
        sweep("clique", n=20, k=5, algorithms=f"run:{command}")


@pytest.mark.parametrize("task", ["recover", "detect"])
def test_a_batched_function_gets_full_lists_and_gives_the_same_rows(toy, task, rows_of):
    sizes = []

    def one(data, rng):
        return data[0] * rng.random()

    def many(instances, rngs):
        sizes.append(len(instances))
        return list(map(one, instances, rngs))

    run = functools.partial(sweep, toy, x=[0, 1], trials=20, seed=1, task=task)
    batched = run(algorithms=hp.Algorithm(many, name="one", batch=8))
    assert rows_of(batched) == rows_of(run(algorithms=one))
    assert sorted(sizes) == sorted([8, 8, 4] * (2 if task == "recover" else 4))


def test_a_failure_in_a_batch_costs_only_its_own_trial(toy):
    def fussy(instances):
        return [math.sqrt(data[0] - 0.3) for data in instances]

    study = sweep(toy, x=1, trials=12, seed=1, algorithms=[hp.Algorithm(fussy, batch=6), "honest"])
    fussy_rows, honest = (rows.reset_index() for _, rows in study.trials().groupby("algorithm"))
    assert (fussy_rows.status == "error").equals(honest.value < 0.3)
    assert 0 < (honest.value < 0.3).sum() < 12


def test_the_examples_network_learns_to_cut(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/graph_network.py"))
    untrained, trained = (
        hp.Algorithm(
            example["network"],
            name=str(steps),
            options={"weights": example["train"](steps)},
            batch=4,
        )
        for steps in (1, 150)
    )
    study = sweep("maxcut", n=200, mean_degree=8, algorithms=[untrained, trained], trials=4, seed=1)
    before, after = study.table("energy")["mean"]
    assert after > max(before + 0.3, 0.9)
