"""What release 0.2.0 stored still opens. Studies replay from seeds, so draws are pinned too.

`studies-0.2.0.zip` has a store of each problem, with the sweep that made it and what it gave.
`game-0.2.0` has a community game's key.
`samplers.jsonl` has digests of each sampler's output. Add those of a new sampler with
`python tests/released/test_pins.py PROBLEM '{"n": 30}'`, and never change an old one.
"""

import hashlib
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import hardphase as hp
from hardphase.problems import BUILT_IN
from hardphase.study.grid import expand

FILE = Path(__file__).with_name("samplers.jsonl")
PINS = [json.loads(line) for line in FILE.read_text().splitlines()]
ARCHIVE = FILE.with_name("studies-0.2.0.zip")
STUDIED = [folder.name for folder in zipfile.Path(ARCHIVE).iterdir()]


def numbers(value):
    """Whatever a sampler returns, as a list of arrays."""
    if value is None:
        return []
    if isinstance(value, dict):
        return [array for key in sorted(value) for array in numbers(value[key])]
    if isinstance(value, tuple):
        return [array for part in value for array in numbers(part)]
    if hasattr(value, "to_scipy"):
        matrix = value.to_scipy().tocsr().sorted_indices()
        return [matrix.indptr, matrix.indices, matrix.data]
    if hasattr(value, "literals"):
        return [value.starts, value.literals]
    if hasattr(value, "level"):
        return [value.level(min(value.depth, 8))]
    if hasattr(value, "__matmul__") and not isinstance(value, np.ndarray):
        return [value @ np.cos(np.arange(value.shape[-1]) * k).astype(value.dtype) for k in (1, 2)]
    return [np.asarray(value)]


def digest(array):
    """A hash of whole numbers; for others two projections, since processors round differently."""
    flat = array.ravel()
    if flat.dtype.kind != "f" or (flat == np.round(flat)).all():
        text = f"{array.shape} {[int(x) for x in flat]}"
        return hashlib.sha256(text.encode()).hexdigest()[:16]
    steps = np.arange(flat.size)
    return [round(float(np.cos(k * steps) @ flat / np.sqrt(flat.size)), 7) for k in (1, 2.5)]


def like(digests):
    return [d if isinstance(d, str) else pytest.approx(d, abs=2e-5) for d in digests]


def drawn(problem, parameters, how):
    model = hp.get_problem(problem).model.build(parameters)
    sample = model.sample_null if "null" in how else model.sample
    instance = sample(rng=11, lazy="lazy" in how)
    parts = instance.data, instance.truth, instance.latent
    return [digest(array) for part in parts for array in numbers(part)]


@pytest.mark.parametrize("pin", PINS, ids=[f"{p['problem']}-{i}" for i, p in enumerate(PINS)])
def test_a_sampler_draws_what_it_drew_on_release(pin):
    assert drawn(pin["problem"], pin["parameters"], pin["how"]) == like(pin["digests"])


def test_every_sampler_is_pinned():
    assert {pin["problem"] for pin in PINS} == set(BUILT_IN)


@pytest.fixture
def released(problem, tmp_path):
    """The study's folder, the keywords of its sweep, its trials, and one instance's digests."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extract(f"{problem}/study.sqlite", tmp_path)
        made = json.loads(archive.read(f"{problem}/made.json"))
    return tmp_path / problem, made["sweep"], made["trials"], made["instance"]


def rows_of(study):
    return json.loads(study.trials().to_json(orient="records", double_precision=15))


def cells_of(study):
    return [(point.cell, point.key) for point in study.records.points]


@pytest.mark.parametrize("problem", STUDIED)
def test_a_study_opens_whole_and_replays(released):
    folder, _, trials, digests = released
    study = hp.load_study(folder)
    for found, stored in zip(rows_of(study), trials, strict=True):
        assert {name: found[name] for name in stored} == stored
    replay = study.replay(trial=1)
    assert [digest(array) for array in numbers(replay.instance.data)] == like(digests)
    _, metrics = replay.run()
    assert metrics.keys() >= replay.stored.keys() - {"status", "seconds", "error"}


@pytest.mark.parametrize("problem", STUDIED)
def test_a_study_resumes_into_the_same_cells_and_keeps_its_rows_as_earlier_code(problem, released):
    folder, sweep, trials, _ = released
    cells = cells_of(hp.load_study(folder))
    study = hp.sweep(problem, **sweep, out=folder, workers=0, progress=False)
    assert cells_of(study) == cells
    assert study.failures() == []
    earlier = [row for row in rows_of(study) if "earlier code" in row["algorithm"]]
    assert [row["seconds"] for row in earlier] == [row["seconds"] for row in trials]
    assert len(study) == 2 * len(trials)


def test_a_listed_number_names_the_cell_that_it_did_on_release():
    (cell,) = expand("shift", hp.GaussianShift, {"mu": [1 / 3]})
    assert cell.key == '{"mu": 0.33333333333333}'


def test_a_game_opens_whole_and_is_marked_as_on_release():
    folder = FILE.with_name("game-0.2.0")
    game = hp.teach.load_game(folder)
    assert game.names == ["Ana (1)", "Bo", "Zoë", "Di", "Ana (2)", "Flo", "Gus", "Hal", "Ida"]
    assert game.labels.tolist() == [1, 1, 2, 0, 0, 1, 2, 0, 2]
    assert (game.adjacency.sum(), game.neighbours(0)) == (26, ["Bo", "Di", "Ana (2)"])
    assert (game.inside, game.across, game.assurance, game.seed) == (0.9, 0.13, "proved", 5)
    mark = hp.teach.check_guess(folder, dict(zip(game.names, game.labels, strict=True)) | {"Bo": 2})
    assert (mark.correct, mark.misplaced, mark.links_inside, mark.best) == (8, ["Bo"], 7, 8)


def add_pins(problem, parameters):
    for how in ("planted", "null", "lazy", "lazy null"):
        try:
            digests = drawn(problem, parameters, how)
        except hp.InputError:
            continue
        pin = {"problem": problem, "parameters": parameters, "how": how, "digests": digests}
        with FILE.open("a") as file:
            print(json.dumps(pin), file=file)


if __name__ == "__main__":
    add_pins(sys.argv[1], json.loads(sys.argv[2]))
