"""Writing a frozen set."""

import dataclasses
import hashlib
import logging
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hardphase import io
from hardphase.core.problem import Problem, ProblemLike
from hardphase.core.validation import Count, coerce, plain_data
from hardphase.errors import InputError
from hardphase.problems import get_problem
from hardphase.report.progress import counting, showing_progress
from hardphase.study.exchange import Exchange
from hardphase.study.frozen.key import (
    CHECKSUMS,
    DESCRIPTION,
    MANIFEST,
    FrozenEntry,
    Key,
    read_json,
    write_json,
)
from hardphase.study.grid import expand
from hardphase.study.identity.seeds import Seed, digest

log = logging.getLogger(__name__)

MOST_INSTANCES = 1_000_000
SEED_BITS = 128


@dataclass(frozen=True)
class FrozenSet:
    """Where a set and its key are. `written` of its `instances` were not there before."""

    folder: Path
    key: Path
    instances: int
    written: int


def freeze(
    problem: ProblemLike,
    *,
    out: str | Path,
    key: str | Path,
    trials: int = 100,
    seed: int | None = None,
    labelled: bool = False,
    format: str | None = None,
    progress: bool = True,
    **parameters: Any,
) -> FrozenSet:
    """Write instances for others to answer, and a key with which `score` checks the answers.

    The same call again writes only the files that are missing.

    Args:
        problem: As for `sweep`.
        out: The set's folder, which can be published.
        key: The key's file, outside that folder. Whoever has it has the answers.
        trials: The number of instances in each cell.
        seed: Unset, one that is too long to guess.
        labelled: Also write each truth, for training. These instances are never those of an
            unlabelled set, even with the same seed.
        format: The files' extension; by default the problem's usual one.
        progress: False hides it.
        parameters: The model's, each a value, a list or `"start:stop:step"`.
    """
    source, problem = problem, get_problem(problem)
    if not problem.metrics:
        raise InputError(f"{problem.name} has no answers to score, so it has no frozen sets.")
    folder, key_file, exchange = Path(out), Path(key), Exchange(problem, format or "")
    if key_file.resolve().is_relative_to(folder.resolve()):
        raise InputError("The key gives away the answers: keep it outside the set's folder.")
    cells = {cell.key: cell for cell in expand(source, problem.model, parameters)}
    trials, labelled = coerce("trials", trials, Count), coerce("labelled", labelled, bool)
    if (count := trials * len(cells)) > MOST_INSTANCES:
        raise InputError(f"That is {count:,} instances, and the limit is {MOST_INSTANCES:,}.")
    stored = Key.read(key_file) if key_file.exists() else None
    points = [cell.given for cell in cells.values()]
    root = _root_seed(coerce("seed", seed, Seed | None), labelled, stored)
    secret = Key(problem.name, root, trials, points, exchange.extension, labelled)
    if stored is not None and stored != secret:
        raise InputError(f"{key_file} is the key of another set. Choose a new name for this one's.")
    _require_own_folder(folder, secret)
    facts = {"set": secret.set_id, "problem": problem.name, "answer": problem.answer}
    with showing_progress(progress):
        if stored is None:
            _with_sketches(secret, problem, exchange).write(key_file)
        write_json({"kind": "hardphase set", "instances": count} | facts, folder / DESCRIPTION)
        written = _write_files(folder, secret, problem, exchange)
    return FrozenSet(folder, key_file, count, written)


def _root_seed(seed: int | None, labelled: bool, stored: Key | None) -> int:
    if seed is None:
        return stored.seed if stored else secrets.randbits(SEED_BITS)
    if not labelled and seed.bit_length() < SEED_BITS // 2:
        log.warning("So short a seed can be guessed. For a blind set, leave the seed out.")
    return digest("labelled", seed) if labelled else seed


def _require_own_folder(folder: Path, key: Key) -> None:
    if (folder / DESCRIPTION).exists():
        if read_json(folder / DESCRIPTION, "hardphase set").get("set") != key.set_id:
            raise InputError(f"{folder} holds another set. Give its key, or use another folder.")
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is neither a frozen set nor an empty folder. Use a new one.")


def _with_sketches(key: Key, problem: Problem, exchange: Exchange) -> Key:
    """Also refuses what cannot be written, before a key would pin it."""
    cells = key.cells(problem)
    first = key.instance(cells[0], 0)
    exchange.names_of(first)
    if key.labelled and first.truth is None:
        raise InputError("Nothing is planted in these instances, so they have no labels.")
    return dataclasses.replace(key, sketches=[key.sketch(cell) for cell in cells])


def _write_files(folder: Path, key: Key, problem: Problem, exchange: Exchange) -> int:
    import pandas as pd

    cells = key.cells(problem)
    public = {cell.key: plain_data(cell.model.public()) for cell in cells}
    # Cells that differ only in a withheld parameter are shuffled together, in the manifest and in
    # the files' times.
    ranks = {text: rank for rank, text in enumerate(dict.fromkeys(map(str, public.values())))}
    rank_of = {name: ranks[str(values)] for name, values in public.items()}
    entries = [entry for cell in cells for entry in key.entries(cell)]
    entries.sort(key=lambda entry: (rank_of[entry.cell.key], entry.id))
    rows, sums, written = list[dict[str, Any]](), [], 0
    for entry in counting(entries, "instances"):
        files = {"file": f"instances/{entry.id}.{key.extension}"}
        files |= {"truth": f"truth/{entry.id}.csv"} if key.labelled else {}
        if not all((folder / name).exists() for name in files.values()):
            _write_one(folder, key, entry, exchange)
            written += 1
        sums += [f"{checksum(folder / name)}  {name}\n" for name in files.values()]
        rows.append({"id": entry.id} | files | public[entry.cell.key])
    io.write_csv(pd.DataFrame(rows, dtype=object), folder / MANIFEST)
    sums.append(f"{checksum(folder / MANIFEST)}  {MANIFEST}\n")
    with io.atomic_write(folder / CHECKSUMS) as temporary:
        temporary.write_bytes("".join(sums).encode())
    return written


def _write_one(folder: Path, key: Key, entry: FrozenEntry, exchange: Exchange) -> None:
    instance = key.instance(entry.cell, entry.trial)
    exchange.write(instance, folder / "instances" / entry.id)
    if key.labelled:
        exchange.write_truth(instance, folder / "truth" / f"{entry.id}.csv")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
