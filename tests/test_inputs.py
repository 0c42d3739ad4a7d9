"""Every problem's defaults take what users hold, and meet degenerate data without a crash."""

import functools
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy

import hardphase as hp
from hardphase.core.calling import keywords_of
from hardphase.core.validation import plain_data
from hardphase.data.extent import extent_of
from hardphase.io import load, load_truth, save, save_truth
from hardphase.problems import BUILT_IN
from hardphase.study.exchange import Exchange

GRAPHS = ("graph", "weighted-graph", "cut")
SQUARE = (*GRAPHS, "couplings", "matrix")
LISTS = ("vector", "numbers")


def strided(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def as_networkx(matrix):
    return pytest.importorskip("networkx").from_numpy_array(matrix)


def as_igraph(matrix):
    return pytest.importorskip("igraph").Graph.Weighted_Adjacency(matrix.tolist(), "undirected")


ARRAYS = {
    "float32": lambda array: array.astype(np.float32),
    "big-endian": lambda array: array.astype(">f8"),
    "int64": lambda array: array.astype(np.int64),
    "int8": lambda array: array.astype(np.int8),
    "fortran": np.asfortranarray,
    "strided": strided,
    "read-only": read_only,
    "list": np.ndarray.tolist,
}
BINARY = {"bool": lambda array: array > 0, "uint8": lambda array: array.astype(np.uint8)}
SPARSE = {"csr_array": scipy.sparse.csr_array, "coo_matrix": scipy.sparse.coo_matrix}
NETWORKS = {"networkx": as_networkx, "igraph": as_igraph}


def containers(kind):
    if kind in LISTS:
        return ARRAYS | {"Series": pd.Series}
    if kind == "tensor":
        return ARRAYS
    networks = NETWORKS if kind in (*GRAPHS, "couplings") else {}
    return ARRAYS | SPARSE | {"DataFrame": pd.DataFrame} | networks


@functools.cache
def example(name):
    problem = hp.get_problem(name)
    model = problem.model.build(dict(problem.examples.tiny))
    return problem, model, model.sample(rng=0)


def dense(data):
    data = getattr(data, "design", data)
    if scipy.sparse.issparse(data):
        return data.toarray()
    return np.array(data, float)


def whole_numbers(name):
    """The tiny instance, in numbers that every type holds exactly."""
    array = dense(example(name)[2].data)
    if example(name)[0].data == "couplings":
        np.fill_diagonal(array, 0)  # As in the graphs that it is compared with.
    return array if (array == array.round()).all() else (array * 100 / abs(array).max()).round()


def told(name, *functions):
    """What the functions name of the model's public parameters and the example's options."""
    problem, model, _ = example(name)
    known = model.public() | dict(problem.examples.options)
    named = {key for function in functions for key in keywords_of(function)} - {"draws"}
    return {key: value for key, value in known.items() if key in named and value is not None}


def solved(name, data, informed=True):
    default = next(iter(example(name)[0].algorithms.values()))
    known = told(name, default) if informed else {}
    if example(name)[0].data == "regression":
        data = data, example(name)[2].data.responses
    result = hp.solve(name, data, rng=1, time_limit=None, **known)
    return {"status": result.status, "answer": result.by_position, "metrics": result.metrics}


def detected(name, data, informed=True):
    detector = next(iter(example(name)[0].tests.values()))
    known = told(name, detector.statistic, next(iter(detector.nulls.values())).function)
    detection = hp.detect(name, data, rng=1, draws=9, **known if informed else {})
    assert 0 <= detection.p_value <= 1
    return {"statistic": detection.statistic, "p_value": detection.p_value}


def outcome(verb, name, data):
    try:
        return plain_data(verb(name, data))
    except hp.InputError as error:
        return {"refused": str(error)}


def close(one, other):
    """Equal, but for the rounding of single precision."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(close(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(close, one, other))
    return one == (pytest.approx(other, rel=1e-3, abs=1e-4) if isinstance(other, float) else other)


@pytest.fixture(params=[solved, detected])
def verb(request, name):
    problem = hp.get_problem(name)
    if problem.data in ("parameters", "formula"):
        pytest.skip("its data is no array")
    if not (problem.algorithms if request.param is solved else problem.tests):
        pytest.skip("it has no such task")
    return request.param


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_container_gives_the_same_answer(name, verb):
    array, forms = whole_numbers(name), containers(example(name)[0].data)
    expected = plain_data(verb(name, array))
    found = {form: outcome(verb, name, hold(array)) for form, hold in forms.items()}
    for form in found.keys() & SPARSE.keys() | found.keys() & NETWORKS.keys():
        if "p_value" in found[form]:  # A null may spend its random numbers on stored entries only.
            found[form]["p_value"] = expected["p_value"]
    assert {form: got for form, got in found.items() if not close(got, expected)} == {}


@pytest.mark.parametrize("name", BUILT_IN)
def test_booleans_count_as_zeros_and_ones(name, verb):
    array = (whole_numbers(name) > 0).astype(float)
    expected = outcome(verb, name, array)
    found = {form: outcome(verb, name, hold(array)) for form, hold in BINARY.items()}
    assert {form: got for form, got in found.items() if not close(got, expected)} == {}


def degenerate(array):
    corner = {size: array[(slice(size),) * array.ndim] for size in (0, 1, 2, 3)}
    lone = np.zeros_like(array)
    lone.flat[0] = 1
    return {f"size {size}": part for size, part in corner.items()} | {
        "zeros": np.zeros_like(array),
        "ones": np.ones_like(array),
        "one entry": lone,
        "one row": array[:1],
        "huge": array * 1e200,
        "tiny": array * 1e-200,
    }


@pytest.mark.parametrize("name", BUILT_IN)
def test_degenerate_data_gives_a_result_or_our_own_error(name, verb):
    faults = {}
    for label, data in degenerate(whole_numbers(name)).items():
        for informed in (True, False):
            try:
                with warnings.catch_warnings(action="error", category=RuntimeWarning):
                    found = plain_data(verb(name, data, informed))
            except hp.InputError:
                continue
            except Exception as error:
                faults[label] = repr(error)
                continue
            if "nan" in json.dumps(found).lower():
                faults[label] = found
    assert faults == {}


@pytest.mark.parametrize("name", BUILT_IN)
def test_what_is_no_data_is_refused(name, verb):
    array = whole_numbers(name)
    spoilt = {"none": None, "path": "data.csv", "complex": array + 1j, "ragged": [[1, 2], [3]]}
    # In a table, NaN is a missing cell.
    for value in (np.inf,) if example(name)[0].data == "table" else (np.nan, np.inf):
        spoilt[value] = array.copy()
        spoilt[value].flat[array.size // 3 + (array.ndim == 2)] = value
    if example(name)[0].data in SQUARE:
        spoilt["oblong"] = array[1:]
    assert [key for key, data in spoilt.items() if "refused" not in outcome(verb, name, data)] == []


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_path_is_refused_with_a_reader_that_reads_it(name, tmp_path):
    problem, _, instance = example(name)
    Exchange(problem, "").write(instance, tmp_path / "data")
    (path,) = tmp_path.iterdir()
    verb = hp.solve if problem.algorithms else hp.detect
    with pytest.raises(hp.InputError, match="Read the file first") as refusal:
        verb(name, path)
    reader = str(refusal.value).partition(" with ")[2].removesuffix(".")
    data = eval(reader, {"hp": hp, "path": path, "COLUMN": None})
    assert extent_of(problem.prepare(data)) == extent_of(problem.prepare(instance.data))


TEXT = ["txt", "csv", "tsv", "dat", "csv.gz"]
GRAPH_FILES = [*TEXT, "edges", "clq", "gset", "mtx", "net", "gml", "graphml", "gexf", "npy"]
EXTENSIONS = {
    "graph": [*GRAPH_FILES, "adjlist"],
    "weighted-graph": GRAPH_FILES,
    "cut": GRAPH_FILES,
    "formula": ["cnf"],
    "vector": [*TEXT, "npy"],
    "numbers": [*TEXT, "npy"],
    "tensor": ["npy"],
    "parameters": ["json"],
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_sample_and_its_truth_read_back_the_same(name, tmp_path):
    problem, _, instance = example(name)
    for extension in EXTENSIONS.get(problem.data, [*TEXT, "npy", "mtx"]):
        path = tmp_path / f"sample.{extension}"
        names = save(problem.data, instance.data, path)
        read = load(problem.data, path).data
        if problem.data == "parameters":
            assert read == plain_data(instance.data.to_dict())
            continue
        if problem.data == "formula":
            assert np.array_equal(read.literals, instance.data.literals)
            continue
        assert np.array_equal(dense(read).ravel(), dense(instance.data).ravel()), extension
        if instance.truth is not None and problem.compare:
            save_truth(instance.truth, problem.answer, tmp_path / "truth.csv", names)
            names = getattr(read, "names", None)
            size = len(dense(read) if names is None else names)
            truth = load_truth(tmp_path / "truth.csv", problem.answer, names, size)
            assert np.array_equal(truth, np.atleast_1d(instance.truth)), extension
