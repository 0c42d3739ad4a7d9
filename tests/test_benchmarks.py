"""The harness, on a clock that the tests move, and the cheapest of the real cases."""

import importlib
import shutil
from pathlib import Path

import pytest

from hardphase.problems import BUILT_IN

ROOT = Path(__file__).parents[1]


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


@pytest.fixture
def toy(module, monkeypatch):
    """The result of a case whose sides cost and score what they are told to."""
    harness, now = module("harness"), [0.0]
    monkeypatch.setattr(harness, "cpu_time", lambda: now[0])

    def costing(seconds, errors=None):
        def run(_, data, __):
            now[0] += seconds[data]
            return errors and errors[data]

        return run

    def result(name, target):
        peer = harness.Side("a peer", costing([5, 9], [0.3, 0.1]), idle=costing([1, 1]), share=0.5)
        case = harness.Case(
            name,
            "some work",
            lambda: [harness.Input(0, group="first"), harness.Input(1, group="second")],
            {},
            costing([1, 8], [0.1, 0.2]),
            peer,
            harness.Measure("error", lambda _, error: error, -1),
            target,
        )
        return harness.measure(case, "usual")

    return result


def test_a_result_has_the_ratio_and_the_leads_that_the_sides_imply(toy):
    row = toy("toy", "ratio >= 3.9 and lead > 0")
    # The peer takes 8 and 16 s, net of its set-up and scaled up, where we take 1 and 8.
    expected = {"ratio": 4, "quality": 0.15, "lead": 0.05, "worst": 0.2, "worst_lead": -0.1}
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["met"]
    assert not toy("toy", "ratio >= 3.9 and worst_lead > 0")["met"]


def test_the_page_shows_the_latest_row_of_each_case_and_its_misses(module, toy, tmp_path):
    names = ["headline/won", "headline/lost"]
    record = module("results").record
    record(toy("former", "ratio > 1"), "usual", ["former"], tmp_path)
    for name, least in [("won", 9), ("lost", 5), ("won", 1)]:
        record(toy(f"headline/{name}", f"ratio > {least}"), "usual", names, tmp_path)
    (tmp_path / "figures").mkdir()
    shutil.copy(ROOT / "docs/benchmarks.md", tmp_path)
    module("page").write(tmp_path, tmp_path)
    page = (tmp_path / "benchmarks.md").read_text(encoding="utf-8")
    assert page.count("| some work | a peer | 4x | error 0.15 : 0.2 |") == 2
    assert "Of 2 cases, 1 meet" in page
    assert "`headline/lost` | a peer | 4x | error 0.15 : 0.2 |" in page
    assert "headline/won" not in page
    assert (tmp_path / "figures/benchmarks.png").stat().st_size > 1000


def test_every_problem_has_a_case_for_its_sampler_and_for_its_default(module):
    names = [case.name for case in module("cases").CASES]
    assert len(set(names)) == len(names)
    for problem in BUILT_IN:
        assert f"sample/{problem}" in names
        assert any(name.startswith(f"default/{problem}") for name in names)


@pytest.mark.parametrize(
    "name", ["sample/spiked", "sample/wishart", "default/spiked", "default/glm", "files/table"]
)
def test_both_sides_of_a_cheap_case_do_the_same_work(module, name):
    (case,) = (case for case in module("cases").CASES if case.name == name)
    row = module("harness").measure(case, "small")
    assert row["quality"] == pytest.approx(row["peer_quality"], rel=0.03)


def test_the_command_skips_absent_data_and_refuses_a_pattern_without_cases(
    module, monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(module("inputs"), "SHARED", tmp_path)
    main = module("__main__").main
    assert main(["networks/labelled|sample/needle", "--scale", "small"]) == 0
    needle, networks = capsys.readouterr().out.splitlines()
    assert "sum of squares" in needle
    assert "skipped" in networks
    with pytest.raises(SystemExit):
        main(["nothing-of-the-kind"])
    assert "no case matches" in capsys.readouterr().err
