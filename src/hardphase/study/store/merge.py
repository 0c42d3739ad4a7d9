"""Joining studies, such as the shards of a job array."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hardphase.errors import InputError
from hardphase.report.progress import counting
from hardphase.study.settings import require_same
from hardphase.study.store.database import FAILED, TRIAL_COLUMNS, Store
from hardphase.study.store.folder import locked_store
from hardphase.study.store.records import Records
from hardphase.study.study import Study

log = logging.getLogger(__name__)


def merge(folders: Iterable[str | Path], out: str | Path) -> Study:
    """Add the trials of `folders` to the study in `out`.

    A trial that is there already stays, unless it failed and has been run again since.
    """
    sources, target = [Path(folder) for folder in folders], Path(out)
    if not sources:
        raise InputError("Name at least one study to merge.")
    settings: dict[str, Any] = {}
    for folder in sources:
        with Store.open(folder) as source:
            _require_agreement(source.settings(), settings, folder)
            settings = source.settings() | settings
    with locked_store(target) as store:
        _require_agreement(store.settings(), settings, target)
        store.put_settings(settings | store.settings())
        for folder in counting(sources, "studies"):
            if not folder.samefile(target):
                with Store.open(folder) as source:
                    _copy(source, store, folder)
        store.commit()
        study = Study(Records(store), target)
        study.report()
    _say_what_is_lacking(study.records)
    return study


def _require_agreement(stored: dict[str, Any], wanted: dict[str, Any], where: Path) -> None:
    require_same(stored, wanted, where)
    if stored and wanted and stored["alpha"] != wanted["alpha"]:
        raise InputError(
            f"{where} holds a study with alpha {stored['alpha']}, not {wanted['alpha']}. "
            "Run its command again with the other --alpha; its trials are reused."
        )


def _say_what_is_lacking(records: Records) -> None:
    current = {series.id for series in records.current_series}
    samples = [sample for (_, series), sample in records.samples.items() if series in current]
    gaps = sum(int(sample.trials[-1]) + 1 - len(sample.trials) for sample in samples)
    if missing := records.missing_shards:
        listing = ", ".join(missing[:20]) + (", ..." if len(missing) > 20 else "")
        log.warning("The merge is incomplete. Missing shards: %s.", listing)
    elif gaps:
        log.warning("At least %d rows are missing: a shard is absent, or did not finish.", gaps)
    for series in records.series:
        if not series.current:
            log.warning("%s is kept apart from the rows of later code.", series.label)


def _copy(source: Store, store: Store, folder: Path) -> None:
    for name, declaration in source.read("name, declaration", "metrics ORDER BY id"):
        store.add_metric(name, declaration)
    for (record,) in source.read("record", "runs ORDER BY id"):
        store.add("runs", {"record": record})
    for question, answer in source.read("question, answer", "searches ORDER BY id"):
        store.add("searches", {"question": question}, answer=answer)
    for line, record in source.read("line, record", "phases"):
        store.add("phases", {"line": line}, record=record)
    cells = {}
    for id, key, parameters, theory in source.read("id, key, parameters, theory", "cells"):
        known = {"parameters": parameters} | ({"theory": theory} if theory else {})
        cells[id] = store.add("cells", {"key": key}, **known)
    for cell, given in source.read("cell, given", "points ORDER BY id"):
        store.add("points", {"cell": cells[cell], "given": given})
    series, newer = {}, set()
    names = "name", "algorithm", "options", "code"
    for id, last_run, *identity in source.read(
        f"id, last_run, {', '.join(names)}", "series ORDER BY id"
    ):
        earlier = store.read(
            "last_run", f"series WHERE ({', '.join(names)}) = (?, ?, ?, ?)", *identity
        )
        latest = max([last_run, *(time for (time,) in earlier)])
        series[id] = store.add("series", dict(zip(names, identity, strict=True)), last_run=latest)
        newer |= {series[id]} if last_run == latest else set()
    _copy_evidence(source, store, folder, cells, series)
    theirs = ", ".join([*TRIAL_COLUMNS, *source.columns.values()])
    ours = [*TRIAL_COLUMNS, *(store.columns[name] for name in source.columns)]
    rows = source.connection.execute(f"SELECT {theirs} FROM trials")
    updates = ", ".join(f"{column} = excluded.{column}" for column in ours[3:])
    store.connection.executemany(
        f"INSERT INTO trials ({', '.join(ours)}) VALUES ({', '.join('?' * len(ours))}) "
        f"ON CONFLICT (cell, series, trial) DO UPDATE SET {updates} "
        f"WHERE trials.{FAILED} AND (? OR NOT excluded.{FAILED})",
        ((cells[cell], series[one], *rest, series[one] in newer) for cell, one, *rest in rows),
    )


def _copy_evidence(
    source: Store, store: Store, folder: Path, cells: dict[int, int], series: dict[int, int]
) -> None:
    for id, path, digest in source.read("series, path, digest", "inputs"):
        known = store.read("digest", "inputs WHERE series = ? AND path = ?", series[id], path)
        if known and known[0][0] != digest:
            raise InputError(
                f"An algorithm in {folder} read another version of {path} than in the studies "
                "before it. Run all shards on the same file."
            )
        store.connection.execute("REPLACE INTO inputs VALUES (?, ?, ?)", (series[id], path, digest))
    cleaned = [(series[id], applied) for id, applied in source.read("series, applied", "clean_up")]
    store.connection.executemany("REPLACE INTO clean_up VALUES (?, ?)", cleaned)
    sketches = source.read("cell, series, trial, value", "sketches")
    store.connection.executemany(
        "INSERT OR IGNORE INTO sketches VALUES (?, ?, ?, ?)",
        [(cells[cell], series[one], *rest) for cell, one, *rest in sketches],
    )
