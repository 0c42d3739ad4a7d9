"""Series: an algorithm or statistic with fixed options and fixed code."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import hardphase
from hardphase.core.calling import INJECTED, hints_of, is_ours, keywords_of, name_of, select
from hardphase.core.model import Model
from hardphase.core.problem import Problem
from hardphase.core.usercode import is_reference, load_object
from hardphase.core.validation import Count, coerce, plain_data
from hardphase.errors import InputError, respelled, unknown
from hardphase.problems.verbs import pick
from hardphase.study.identity.fingerprint import fingerprint
from hardphase.study.identity.sources import file_digest
from hardphase.study.program import PREFIX, Program

MOST_SERIES = 1000
#: Among a stored series' options, its `alpha`. No keyword can have this name.
LEVEL = "test level"
#: The algorithm of a series of answers that were made elsewhere.
OUTSIDE = "outside answers"


@dataclass(frozen=True)
class Algorithm:
    """An algorithm for a study, with more than its name or function can say.

    A study keeps rows of different code apart. Our code is our version. Yours is the function, the
    values, modules, packages and files that it uses, and its answers on up to three stored trials,
    which are run again if its randomness comes from `rng`. Comments do not count, except in
    installed packages over 300 kB. Other changes, such as an environment variable that affects only
    other trials, go unnoticed. A program's code is its executable and every file that its command
    names.

    The trials of a batch are charged equal shares of its time, and are run one by one if the call
    fails. There `rng` is the first of `rngs`, and makes rows depend on how trials were grouped.

    Attributes:
        function: A function, the name of one of ours, `file.py:function` or `run:COMMAND`.
        name: What tables and figures call it.
        options: Keywords for the function. A list makes one series for each of its values.
        setup: Run once in each worker, and not timed. The function is given what it returns as
            `state` and, if that is a dict, each item under its own name.
        files: Files that it depends on, such as trained weights. They count as its code, and are
            sent to a cluster's workers; `setup` and the function may name `files` for the paths.
        batch: The function takes a list of up to this many instances' data, all of one cell, and
            returns as many answers. It may name `rngs`, for a generator each.
    """

    function: str | Callable[..., Any]
    _: KW_ONLY
    name: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    setup: str | Callable[..., Any] | None = None
    files: Sequence[str | Path] = ()
    batch: int | None = None

    @property
    def base_name(self) -> str:
        function = _loaded(self.function)
        return function if isinstance(function, str) else name_of(function)


AlgorithmLike: TypeAlias = str | Callable[..., Any] | Algorithm


@dataclass(frozen=True)
class Series:
    """One curve of a study. `name`, `options` and `code` together identify its rows.

    With `alpha`, its rows are a test's verdicts at that level, and not statistics.
    """

    name: str
    algorithm: str
    options: dict[str, Any]
    code: str
    function: Callable[..., Any]
    ours: bool
    setup: Callable[..., Any] | None = None
    files: tuple[str, ...] = ()
    batch: int | None = None
    alpha: float | None = None

    @property
    def planted_start(self) -> bool:
        return starts_from_truth(self.options)

    @property
    def runs_users_code(self) -> bool:
        """Whether anything but our version decides its rows."""
        return self.code != hardphase.__version__

    @property
    def identity(self) -> dict[str, str]:
        level = {LEVEL: self.alpha} if self.alpha else {}
        options = json.dumps(plain_data(self.options | level), sort_keys=True)
        return {
            "name": self.name,
            "algorithm": self.algorithm,
            "options": options,
            "code": self.code,
        }


def starts_from_truth(options: Mapping[str, Any]) -> bool:
    """With the option `start=planted`, a series shows what a fixed point is worth, not a search."""
    return isinstance(options.get("start"), str) and options["start"] == "planted"


def functions_of(problem: Problem, task: str) -> dict[str, Callable[..., Any]]:
    """The problem's own algorithms or, for `detect`, its statistics."""
    if task == "detect":
        return {name: detector.statistic for name, detector in problem.tests.items()}
    return dict(problem.algorithms)


def resolve_series(
    problem: Problem,
    task: str,
    algorithms: Any,
    options: Mapping[str, Any],
    model: Model,
    shared_code: Sequence[Any] = (),
) -> list[Series]:
    """The series of a study. Each of `options` goes to every algorithm that names it.

    `shared_code` is whatever else decides a row, such as the user's model and metrics.
    """
    known = functions_of(problem, task)
    if algorithms is None:
        defaults = () if task == "detect" else problem.sweep_algorithms
        algorithms = list(defaults) or [pick("algorithm", None, known, problem)]
    if isinstance(algorithms, str):
        algorithms = split_algorithms(algorithms, known)
    entries = algorithms if isinstance(algorithms, list | tuple) else [algorithms]

    def expanded(entry: Any) -> list[Series]:
        if isinstance(entry, Series):
            return [entry]
        return _expand(problem, known, as_algorithm(entry), options, model, shared_code)

    parts = [expanded(entry) for entry in entries]
    uses = Counter(one.name for part in parts for one in part)
    series: list[Series] = []
    for entry, part in zip(entries, parts, strict=True):
        clashes = any(uses[one.name] > 1 for one in part)
        series += expanded(named_by_file(entry)) if clashes else part
    if not series:
        raise InputError("Give at least one algorithm.")
    named = {key for one in series for key in keywords_of(one.function)} - INJECTED.keys()
    for name in options:
        if respelled(name, named) not in named:
            raise unknown("option", name, sorted(named - model.parameters().keys()))
    if task == "detect" and any(one.planted_start for one in series):
        raise InputError("A null instance has no truth to start from: drop start=planted.")
    names = [one.name for one in series]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two algorithms are called {name!r}; use hp.Algorithm(..., name=).")
    return series


def split_algorithms(text: str, known: Iterable[str]) -> list[str]:
    """Names between commas. A command keeps its own commas, up to the next algorithm."""
    entries: list[str] = []
    for piece in text.split(","):
        word = piece.strip()
        starts = word in known or word.startswith(PREFIX) or re.fullmatch(r"\S+\.py:\w+", word)
        if entries and entries[-1].startswith(PREFIX) and not starts:
            entries[-1] += f",{piece}"
        else:
            entries.append(piece.lstrip())
    return [entry.strip() for entry in entries]


def as_algorithm(entry: Any) -> Algorithm:
    loaded = _loaded(entry)
    return loaded if isinstance(loaded, Algorithm) else Algorithm(loaded)


def named_by_file(entry: Any) -> Any:
    """For `file.py:function`, the algorithm under the name `file.function`; else the entry."""
    if not isinstance(entry, str) or entry.startswith(PREFIX) or not is_reference(entry):
        return entry
    return replace(as_algorithm(entry), name=entry.replace(".py:", "."))


def _loaded(entry: Any) -> Any:
    if isinstance(entry, str) and entry.startswith(PREFIX):
        return Program.parse(entry)
    return load_object(entry) if isinstance(entry, str) and is_reference(entry) else entry


def _expand(
    problem: Problem,
    known: Mapping[str, Callable[..., Any]],
    algorithm: Algorithm,
    shared_options: Mapping[str, Any],
    model: Model,
    shared_code: Sequence[Any],
) -> list[Series]:
    function = _loaded(algorithm.function)
    if isinstance(function, str):
        function = known[pick("algorithm", function, known, problem)]
    if not callable(function):
        raise InputError(f"An algorithm is a name or a function, not {function!r}.")
    registered = next((name for name, other in known.items() if other is function), None)
    base = registered or name_of(function)
    if not registered and base in known:
        # Under the name of one of ours, it would be replayed and cited as that.
        base = algorithm.name or base
    ours = is_ours(function)
    setup = _loaded(algorithm.setup)
    files = [algorithm.files] if isinstance(algorithm.files, str | Path) else algorithm.files
    batch = coerce("batch", algorithm.batch, Count | None)
    contents = [_hash_file(Path(file)) for file in files]
    if isinstance(function, Program):
        files = [*files, *function.files]
        contents += map(file_digest, [function.executable, *map(Path, function.files)])
    if batch and (registered or isinstance(function, Program)):
        raise InputError(f"{base} takes one instance at a time: drop batch.")
    injected = dict.fromkeys(["rng", "files", "time_limit", *["rngs"] * bool(batch)])
    series = []
    for options in _combinations(base, function, algorithm.options, shared_options, ours):
        if setup is None:
            select(function, model.public() | options | injected, base)
        simple = all(isinstance(v, bool | int | float | str | None) for v in options.values())
        settings = ", ".join(f"{k.replace('_', '-')}={_short(v)}" for k, v in options.items())
        varied = any(map(_is_axis, {**shared_options, **algorithm.options}.values()))
        name = algorithm.name or base
        if settings and (algorithm.name is None or varied):
            name += f"({settings})"
        code = hardphase.__version__
        if not (ours and registered and simple) or setup or files or shared_code:
            code = fingerprint(code, function, setup, contents, options, *shared_code)
        paths = tuple(map(str, files))
        series.append(Series(name, base, options, code, function, ours, setup, paths, batch))
    return series


def _is_axis(value: Any) -> bool:
    """An array is one value, such as a vector of weights."""
    return isinstance(value, list | range)


def _short(value: Any) -> str:
    text = str(value)
    return text if len(text) <= 24 and " at 0x" not in text else fingerprint(value)[:6]


def _combinations(
    base: str,
    function: Callable[..., Any],
    own: Mapping[str, Any],
    shared: Mapping[str, Any],
    ours: bool,
) -> list[dict[str, Any]]:
    named = keywords_of(function).keys() - INJECTED.keys()
    own = {respelled(name, named): value for name, value in own.items()}
    for name in own.keys() - named:
        raise unknown(f"option of {base}:", name, sorted(named))
    shared = {respelled(name, named): value for name, value in shared.items()}
    chosen = {name: value for name, value in shared.items() if name in named} | own
    hints = hints_of(getattr(function, "func", function)) if ours else {}
    axes = [
        [coerce(name, item, hints.get(name)) for item in (value if _is_axis(value) else [value])]
        for name, value in chosen.items()
    ]
    points = list(itertools.islice(itertools.product(*axes), MOST_SERIES + 1))
    if len(points) > MOST_SERIES:
        raise InputError(f"The options of {base} make more than {MOST_SERIES} series.")
    return [dict(zip(chosen, point, strict=True)) for point in points]


def _hash_file(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}, which an algorithm lists among its files.")
    return file_digest(path)
