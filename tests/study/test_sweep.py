import functools

import numpy as np
import pytest

import hardphase as hp
from hardphase.study.grid import parse_values

pytestmark = pytest.mark.usefixtures("no_files")
sweep = functools.partial(hp.sweep, workers=0, progress=False, seed=1)


def test_ranges_include_both_ends_and_have_no_rounding_error():
    assert parse_values("x", "0.1:0.4:0.1,2") == [0.1, 0.2, 0.3, 0.4, 2]
    assert parse_values("x", "3:1:-1") == [3, 2, 1]
    assert parse_values("prior", "two-point:0.1,gaussian") == ["two-point:0.1", "gaussian"]


@pytest.mark.parametrize("text", ["0:1e9:1", "1:2:0", "2:1:1", "1:2", "1,000", "0,05"])
def test_impossible_ranges_are_refused(text):
    with pytest.raises(hp.InputError, match="x = "):
        parse_values("x", text)


def test_rows_depend_on_neither_workers_nor_order_nor_other_cells(toy, rows_of, tmp_path):
    whole = {"x": [0.8, 1.0], "algorithms": ["honest", "noisy"], "trials": 30}
    expected = rows_of(sweep(toy, **whole))
    assert rows_of(sweep(toy, **whole, workers=1)) == expected
    assert rows_of(sweep(toy, **whole, workers=2)) == expected
    sweep(toy, x=1.0, algorithms="noisy", trials=7, out=tmp_path / "s")
    whole["x"] = np.arange(0.5, 1.05, 0.1)[[3, 5]]
    assert rows_of(sweep(toy, **whole, out=tmp_path / "s", seed=None)) == expected


def test_trials_are_distinct_and_shared_by_algorithms(toy):
    copy = hp.Algorithm("honest", name="again")
    table = sweep(toy, x=[0, 1], algorithms=["honest", copy], trials=8).trials()
    values = table.pivot(index=["x", "trial"], columns="algorithm", values="value")
    assert values.honest.nunique() == 16
    assert values.honest.equals(values.again)


def test_k_and_kappa_name_the_same_instances():
    def degree_sum(instance, result):
        return instance.data.edge_count

    shared = {"n": 100, "algorithms": "degree", "trials": 3, "metrics": [degree_sum]}
    by_k, by_kappa = sweep("clique", k=20, **shared), sweep(hp.PlantedClique, kappa=2.01, **shared)
    assert by_k.trials().degree_sum.tolist() == by_kappa.trials().degree_sum.tolist()


def test_a_second_run_does_only_what_is_missing(toy, tmp_path):
    first = sweep(toy, x=1, trials=10, out=tmp_path / "s").trials()
    second = sweep(toy, x=1, trials=15, out=tmp_path / "s").trials()
    assert len(second) == 15
    assert second.seconds[:10].equals(first.seconds)


def test_another_seed_or_task_is_refused_in_the_same_folder(toy, tmp_path):
    sweep(toy, x=1, trials=2, out=tmp_path / "s")
    with pytest.raises(hp.InputError, match="seed 1, not 2"):
        sweep(toy, x=1, trials=2, out=tmp_path / "s", seed=2)
    with pytest.raises(hp.InputError, match="task recover, not detect"):
        sweep(toy, x=1, trials=20, out=tmp_path / "s", task="detect")


def test_a_folder_with_a_strangers_report_is_left_alone(toy, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(hp.InputError, match="would be overwritten"):
        sweep(toy, x=1, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_users_function_gets_what_it_names_and_a_copy_of_the_data():
    def mine(graph, k, rng):
        assert isinstance(rng, np.random.Generator)
        return np.asarray(graph).sum(axis=1).argsort()[-k:]

    def soft(graph):
        return hp.Scores(graph.degrees)

    def peeking(graph, truth):
        return truth

    table = sweep("clique", n=400, k=40, algorithms=[mine, soft], trials=10).table("exact")
    raw, cleaned = table["mean"]
    assert (table.failed == 0).all()
    assert raw < 0.5 < cleaned
    with pytest.raises(hp.InputError, match="needs truth"):
        sweep("clique", n=400, k=40, algorithms=[peeking])


def test_writing_to_the_data_harms_no_other_series(toy):
    def vandal(data):
        data[:] = 0
        return 0.5

    alone = sweep(toy, x=1, trials=5).trials()
    together = sweep(toy, x=1, trials=5, algorithms=[vandal, "honest"]).trials()
    assert together.query("algorithm == 'honest'").value.tolist() == alone.value.tolist()


def test_options_setup_and_files(toy, tmp_path):
    weights, log = tmp_path / "weights.txt", tmp_path / "log.txt"
    weights.write_text("0.25")

    def load(files):
        with log.open("a") as file:
            file.write("x")
        return float(files[0].read_text())

    def learned(data, state, scale):
        return state * scale

    algorithm = hp.Algorithm(learned, options={"scale": [1, 2]}, setup=load, files=[weights])
    run = functools.partial(sweep, toy, x=[0, 1], algorithms=algorithm, trials=4, workers=1)
    table = run(out=tmp_path / "s").table("value", where={"x": 0})
    assert table.set_index("algorithm")["mean"].to_dict() == {
        "learned(scale=1)": 0.25,
        "learned(scale=2)": 0.5,
    }
    assert log.read_text() == "xx"
    weights.write_text("0.125")
    table = run(out=tmp_path / "s").table("value", where={"x": 0})
    assert table["mean"].tolist() == [0.25, 0.5, 0.125, 0.25]
    assert table.algorithm.str.contains("earlier code").tolist() == [True, True, False, False]


def test_changed_code_is_a_new_series_but_a_comment_is_not(toy, tmp_path):
    source = tmp_path / "mine.py"

    def labels(text):
        source.write_text(text)
        study = sweep(toy, x=1, trials=2, algorithms=f"{source}:mine", out=tmp_path / "s")
        return study.table("value")[["mean", "trials"]].values.tolist()

    code = "def helper():\n    return {}\n\ndef mine(data):\n    return helper()\n"
    assert labels(code.format(0.5)) == [[0.5, 2]]
    assert labels("# A remark.\nUNUSED = 1\n" + code.format(0.5)) == [[0.5, 2]]
    assert labels(code.format(0.75)) == [[0.5, 2], [0.75, 2]]


def test_an_option_that_no_algorithm_takes_is_an_error(toy):
    with pytest.raises(hp.InputError, match="Did you mean 'spread'"):
        sweep(toy, x=1, algorithms="noisy", options={"sprad": 1})


def test_a_tolerance_stops_clear_cells_sooner(toy):
    table = sweep(toy, x=[0, 1], trials=1000, tolerance=0.08).table("won")
    assert table.trials[0] < 30 < 140 < table.trials[1] < 250
    assert ((table.high - table.low) / 2 <= 0.08).all()


def test_shards_merge_into_the_rows_of_one_run(toy, rows_of, tmp_path):
    whole = {"x": [0.9, 1.1], "algorithms": ["honest", "noisy"], "trials": 10}
    folders = [tmp_path / str(index) for index in (1, 2, 3)]
    sizes = [len(sweep(toy, **whole, shard=f"{f.name}/3", out=f)) for f in folders]
    assert sum(sizes) == 40
    assert min(sizes) >= 12
    hp.merge(folders, tmp_path / "all")
    merged = hp.merge([*folders, tmp_path / "all"], tmp_path / "all")
    assert rows_of(merged) == rows_of(sweep(toy, **whole))
    sweep(toy, **whole, seed=2, out=tmp_path / "other")
    with pytest.raises(hp.InputError, match="seed"):
        hp.merge([tmp_path / "other"], tmp_path / "all")
    with pytest.raises(hp.InputError, match="share a seed"):
        sweep(toy, **whole, shard="1/2", seed=None)


def test_power_is_calibrated_on_null_trials(toy):
    study = sweep(toy, x=[0, 1.645], task="detect", trials=2000)
    power, area = study.table("power"), study.table("auc")
    assert ((power.low < [0.05, 0.5]) & (power.high > [0.05, 0.5])).all()
    assert ((area.low < [0.5, 0.8776]) & (area.high > [0.5, 0.8776])).all()


def test_pairing_narrows_the_interval_of_a_difference(toy):
    study = sweep(toy, x=1, algorithms=["honest", "noisy"], trials=400)
    (difference,) = study.compare("honest").itertuples()
    own = study.table("won")
    assert difference.paired
    assert difference.mean == pytest.approx(own["mean"][1] - own["mean"][0])
    assert difference.high - difference.low < own.high[0] - own.low[0]


def test_a_failed_trial_is_replayed(toy):
    study = sweep(toy, x=[0, 1], algorithms="faulty,noisy", options={"fault": "raise"}, trials=12)
    failed = study.replay(problem=toy)
    assert failed.stored["status"] == "error"
    assert failed.instance.data[0] <= 0.25
    with pytest.raises(RuntimeError, match="boom"):
        failed.run()
    again = study.replay("noisy", trial=5, where={"x": 1}, problem=toy)
    assert again.run()[1]["value"] == again.stored["value"]


def test_training_instances_are_apart_from_a_studys():
    model = hp.PlantedClique(n=60, k=12)
    trained = next(hp.instances(model, seed=1))
    tested = sweep(model, algorithms="degree", trials=1).replay().instance
    assert set(trained.truth) != set(tested.truth)
    assert np.flatnonzero(trained.labels).tolist() == sorted(trained.truth)
    assert trained.edges.shape == (trained.data.edge_count, 2)


def test_a_dry_run_counts_what_is_missing_and_stores_nothing(toy, tmp_path):
    sweep(toy, x=0, trials=10, out=tmp_path / "s")
    before = (tmp_path / "s/study.sqlite").read_bytes()
    estimate = hp.dry_run(toy, x=[0, 1], trials=30, out=tmp_path / "s")
    assert (estimate.cells, estimate.trials) == (2, 50)
    assert estimate.memory > 1e8
    assert (tmp_path / "s/study.sqlite").read_bytes() == before


def test_workers_fit_the_memory(monkeypatch):
    from hardphase.study.execution import executors

    monkeypatch.setattr(executors, "core_count", lambda: 64)
    monkeypatch.setattr(executors, "memory_limit", lambda: 16e9)
    assert executors.default_workers(2e9) == 3
    assert executors.default_workers(12e9) == 1


def test_a_model_as_the_source_keeps_the_parameter_that_it_was_given():
    study = sweep(hp.PlantedClique(n=100, kappa=1.5), n=[100, 400], algorithms="degree", trials=1)
    assert study.table("exact").k.tolist() == [15, 30]


def test_failed_trials_can_be_retried_once_their_cause_is_mended(toy, tmp_path):
    needed = tmp_path / "value.txt"

    def reader(data):
        return float(needed.read_text())

    run = functools.partial(sweep, toy, x=1, algorithms=reader, trials=3, out=tmp_path / "s")
    assert run().failures()[0]["count"] == 3
    needed.write_text("0.5")
    assert run().failures()[0]["count"] == 3
    assert not run(retry_failed=True).failures()


def test_a_partials_keywords_stand():
    def first(graph, k):
        return range(k)

    def size(instance, result):
        return len(result.answer)

    settings = {"algorithms": functools.partial(first, k=5), "metrics": [size], "trials": 1}
    assert sweep("clique", n=50, k=20, **settings).table("size")["mean"][0] == 5


def test_an_edited_model_gets_new_rows_and_new_theory(toy_file, tmp_path):
    def run():
        return sweep(f"{toy_file}:PROBLEM", x=0.7, trials=1, out=tmp_path / "s").records

    assert run().points[0].theory["phase"] == "hard"
    toy_file.write_text(toy_file.read_text().replace('"x", 0.5', '"x", 0.9'))
    records = run()
    assert records.points[0].theory["phase"] == "impossible"
    assert [series.current for series in records.series] == [False, True]


def test_fractions_are_numbers_in_lists_and_ranges(toy):
    assert parse_values("x", "-1/3:1/3:1/3,1/2") == [-1 / 3, 0, 1 / 3, 0.5]
    keys = [sweep(toy, x=x, trials=1).records.points[0].key for x in ("-1/3", -1 / 3)]
    assert len(set(keys)) == 1


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"alpha": 0.1}, "level of a test"),
        ({"retry_failed": True}, "stored study"),
        ({"algorithm": "honest", "algorithms": "noisy"}, "not both"),
        ({"algorithms": "noisy", "options": {"rng": 1}}, "Unknown option"),
        ({"representation": "lazy"}, "no lazy"),
        ({"budget": 5}, "Unknown parameter"),
    ],
)
def test_a_keyword_without_effect_is_refused(toy, keywords, message):
    with pytest.raises(hp.InputError, match=message):
        sweep(toy, x=1, **keywords)


def test_functions_of_one_name_are_told_apart_by_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file, sign in ("high", "-"), ("low", "+"):
        body = f"def degree(graph, k):\n    return ({sign}graph.degrees).argsort()[:k]\n"
        (tmp_path / f"{file}.py").write_text(body)
    algorithms = "degree,high.py:degree,low.py:degree"
    study = hp.sweep("clique", n=80, k=60, trials=2, seed=0, algorithms=algorithms, workers=0)
    for algorithm, label, exact in [
        ("degree", "degree", True),
        ("high.py:degree", "high.degree", True),
        ("low.py:degree", "low.degree", False),
    ]:
        replay = study.replay(algorithm=algorithm)
        assert (replay.algorithm, replay.run()[1]["exact"]) == (label, exact)
    with pytest.raises(hp.InputError, match="stores no code"):
        study.replay(algorithm="low.degree").run()
