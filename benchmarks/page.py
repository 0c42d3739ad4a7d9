"""Fill the tables and draw the figure of docs/benchmarks.md: python -m benchmarks.page"""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from benchmarks import results

DOCS = Path(__file__).parents[1] / "docs"
#: The cases of the page's main table.
SHOWN = (
    "headline/|default/(xorsat|independent-set-20)$|networks/(labelled|many)|tables/million$"
    "|composed/(glm-lazy|regression-correlated)"
)
PANELS = {"Samplers": "sample/", "Defaults": "default/", "Other work": "(?!sample/|default/)"}


def markdown(header: str, rows: Iterable[Iterable[str]]) -> str:
    names = header.split(", ")
    return "".join(f"| {' | '.join(row)} |\n" for row in [names, ["---"] * len(names), *rows])


def main_table(table: pd.DataFrame) -> str:
    rows = (
        [row["work"], row["peer"], results.speed(row), results.quality(row), row["condition"]]
        for row in table[table.case.str.match(SHOWN)].to_dict("records")
    )
    return markdown("work, peer, faster by, quality (ours : peer's), condition", rows)


def losses(table: pd.DataFrame) -> str:
    """Missed targets, and the calls of 10 ms or more on which the peer is a tenth faster."""
    lost = table[~table.met | (table.ratio < 0.9) & (table.seconds >= 0.01)]
    rows = (
        [f"`{row['case']}`", row["peer"], results.speed(row), results.quality(row)]
        for row in lost.to_dict("records")
    )
    count = f"Of {len(table)} cases, {table.met.sum()} meet their targets.\n\n"
    return count + markdown("case, peer, faster by, quality (ours : peer's)", rows)


def figure(table: pd.DataFrame) -> Figure:
    """The ratios of the cases that have a peer, except where both sides get the same time."""
    raced = table[table.ratio.notna() & ~table.case.str.match("default/independent-set")]
    drawing = Figure(figsize=(11, 6), layout="constrained")
    for ax, (title, pattern) in zip(
        drawing.subplots(1, 3, sharex=True), PANELS.items(), strict=True
    ):
        rows = raced[raced.case.str.match(pattern)].sort_values("ratio")
        places, brief = np.arange(len(rows)), rows.seconds < 0.01
        ax.hlines(places, 1, rows.ratio, color="0.8", zorder=1)
        ax.scatter(rows.ratio, places, edgecolors="C0", c=np.where(brief, "white", "C0"))
        ax.axvline(1, color="black", linewidth=0.8)
        ax.set_yticks(places, rows.case.str.replace("^(sample|default|headline)/", "", regex=True))
        ax.set(title=title, xscale="log")
        ax.xaxis.set_major_formatter("{x:g}x")
        ax.spines[["top", "right"]].set_visible(False)
    drawing.supxlabel(
        "The peer's time over ours. A hollow point is a call of under 10 ms.", size=11
    )
    return drawing


def write(docs: Path = DOCS, folder: Path = results.FOLDER) -> None:
    """Replace what stands between `<!-- NAME -->` and `<!-- end -->` in the page."""
    table = results.read("usual", folder)
    (machine,) = results.read("machine", folder).to_dict("records")
    blocks = {
        "machine": "Measured with hardphase {hardphase} and Python {python}, under {system}, on "
        "{cores} cores of an {processor} processor, with BLAS's {blas} kernels.\n".format(
            **machine
        ),
        "rows": main_table(table),
        "losses": losses(table),
    }
    page = docs / "benchmarks.md"
    text = re.sub(
        r"(?s)<!-- (\w+) -->\n.*?<!-- end -->",
        lambda old: f"<!-- {old[1]} -->\n\n{blocks[old[1]]}\n<!-- end -->",
        page.read_text(encoding="utf-8"),
    )
    page.write_text(text, encoding="utf-8")
    picture = docs / "figures" / "benchmarks.png"
    figure(table).savefig(picture, dpi=100)
    # A palette makes the file about a third of the size.
    Image.open(picture).convert("RGB").quantize(64).save(picture, optimize=True)


if __name__ == "__main__":
    write()
