"""Instances and answers as files, for programs and people outside Python."""

import dataclasses
import tempfile
from collections.abc import Sized
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hardphase import io
from hardphase.core.calling import names_of
from hardphase.core.problem import Problem
from hardphase.core.results import Instance
from hardphase.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_EXTENSIONS = {
    "graph": "edges",
    "weighted-graph": "gset",
    "cut": "gset",
    "couplings": "mtx",
    "formula": "cnf",
    "regression": "csv",
    "table": "csv",
    "vector": "txt",
    "numbers": "txt",
    "parameters": "json",
}


def _records(path: Path) -> "pd.DataFrame | None":
    """The long table that `solve` writes for a list of records, or None for any other file."""
    import pandas as pd  # Every worker imports this module, and few need pandas.

    header = ["item", "quantity", "name", "value"]
    with path.open(errors="replace") as file:
        top = file.readline().strip()
        if top == "value" and not file.readline():
            return pd.DataFrame(columns=header)
    return pd.read_csv(path, dtype=str, na_filter=False) if top == ",".join(header) else None


@dataclass
class Exchange:
    """Writes a problem's instances in one format, and reads answers in that format's names."""

    problem: Problem
    extension: str = ""
    _names: dict[int, Any] = dataclasses.field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        usual = self.problem.extension or _EXTENSIONS.get(self.problem.data, "npy")
        self.extension = self.extension.lstrip(".") or usual

    def write(self, instance: Instance, stem: Path) -> Path:
        path = stem.with_name(f"{stem.name}.{self.extension}")
        self._names[self._size(instance)] = io.save(self.problem.data, instance.data, path)
        return path

    def write_truth(self, instance: Instance, path: Path) -> None:
        truth = np.atleast_1d(instance.truth)
        io.save_truth(truth, self.problem.answer, path, self.names_of(instance))

    def read_answer(self, instance: Instance, path: Path) -> Any:
        """The answer by position, from any file that `solve --truth` reads or `--out` writes."""
        if self.problem.answer == "other" and (records := _records(path)) is not None:
            return self._first_vector(instance, records)
        names, size = self.names_of(instance), self._size(instance)
        answer = io.load_truth(path, self.problem.answer, names, size)
        one_number = instance.truth is not None and np.ndim(instance.truth) == 0
        return answer.item() if one_number and answer.size == 1 else answer

    def _first_vector(self, instance: Instance, records: "pd.DataFrame") -> np.ndarray:
        """The first quantity that has a value by column name; a column left out counts as 0."""
        import pandas as pd

        with tempfile.TemporaryDirectory() as folder:
            written = io.load(self.problem.data, self.write(instance, Path(folder, "instance")))
        columns = pd.DataFrame(written.data).columns.astype(str)
        named = records[records["name"] != ""].groupby(["item", "quantity"], sort=False)
        first = next((rows for _, rows in named), records[:0]).set_index("name")["value"]
        for name in first.index.difference(columns):
            raise InputError(f"The table has no column called {name!r}.")
        return first.astype(float).reindex(columns, fill_value=0).to_numpy()

    def _size(self, instance: Instance) -> int:
        """How many things an answer chooses from, or gives a value for."""
        if instance.truth is not None and self.problem.answer not in ("subset", "rows"):
            return len(np.atleast_1d(instance.truth))
        return len(instance.data) if isinstance(instance.data, Sized) else 0

    def names_of(self, instance: Instance) -> Any:
        """Only the writer knows whether a format counts from 0 or 1, so it is asked once a size."""
        if self._size(instance) not in self._names or names_of(instance.data) is not None:
            with tempfile.TemporaryDirectory() as folder:
                self.write(instance, Path(folder, "instance"))
        return self._names[self._size(instance)]
