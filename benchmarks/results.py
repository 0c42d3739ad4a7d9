"""The CSV files: one for each scale, with a row a case, and one that describes the machine."""

import os
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import llvmlite.binding
import pandas as pd
from threadpoolctl import threadpool_info

import hardphase as hp

FOLDER = Path(__file__).parent / "results"
TEXTS = "size", "peer", "condition", "measure", "detail"


def read(name: str, folder: Path = FOLDER) -> pd.DataFrame:
    table = pd.read_csv(folder / f"{name}.csv", dtype=dict.fromkeys(TEXTS, str))
    return table.fillna(dict.fromkeys(TEXTS, ""))


def record(row: Mapping[str, Any], scale: str, order: Sequence[str], folder: Path = FOLDER) -> None:
    """Replace a case's row. Rows stand in the table's order, and those of former cases go."""
    path = folder / f"{scale}.csv"
    earlier = read(scale, folder).to_dict("records") if path.exists() else []
    rows = {each["case"]: each for each in [*earlier, row]}
    folder.mkdir(exist_ok=True)
    table = pd.DataFrame([rows[name] for name in order if name in rows])
    table.to_csv(path, index=False, float_format="%.5g")
    # Some peers bring an older BLAS of their own.
    pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
    machine = {
        "processor": f"{platform.machine()} ({llvmlite.binding.get_host_cpu_name()})",
        "blas": next((pool.get("architecture") for pool in pools), None) or "own",
        "cores": os.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        "hardphase": hp.__version__,
    }
    pd.DataFrame([machine]).to_csv(folder / "machine.csv", index=False)


def pair(ours: float, peer: float, digits: int) -> str:
    """Our figure and the peer's, as far as there are any."""
    figures = (float(f"{value:.{digits}g}") for value in (ours, peer) if pd.notna(value))
    return " : ".join(f"{figure:,.10g}" for figure in figures)


def speed(row: Mapping[str, Any]) -> str:
    """The peer's time over ours, or our own time where there is no peer."""
    if pd.isna(row["ratio"]):
        return f"{row['seconds']:.2g} s"
    return f"{float(format(row['ratio'], '.2g')):,g}x"


def quality(row: Mapping[str, Any]) -> str:
    figures = pair(row["quality"], row["peer_quality"], 4)
    return figures and f"{row['measure']} {figures}"


def line(row: Mapping[str, Any]) -> str:
    seconds = f"{pair(row['seconds'], row['peer_seconds'], 3)} s"
    parts = speed(row) * bool(row["peer"]), seconds, quality(row)
    verdict = "met" if row["met"] else f"MISSED {row['target']}"
    return "; ".join([*filter(None, parts), verdict])
