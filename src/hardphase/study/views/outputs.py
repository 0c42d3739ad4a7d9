"""The files of a study's folder: the summary, the figure and the report."""

from pathlib import Path
from typing import Any

from hardphase.io import write_csv
from hardphase.report.draw import draw, save_figure
from hardphase.report.page import Page, Section, write_page
from hardphase.report.tables import Table, as_text
from hardphase.study.statistics import summary
from hardphase.study.statistics.scaling import Scaling
from hardphase.study.store.records import Records
from hardphase.study.views import side_charts
from hardphase.study.views.phase_chart import PhaseDiagram
from hardphase.study.views.points import describe
from hardphase.study.views.tables import (
    result_table,
    scaling_table,
    search_table,
    threshold_table,
    verdict_table,
)


def write_outputs(
    diagram: PhaseDiagram, rows: list[dict[str, Any]], fits: list[Scaling], folder: Path
) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(summary.flatten(rows), folder / "summary.csv")
    figure = draw(diagram.charts(diagram.default_kind()))
    for name in ("phase.png", "phase.pdf"):
        save_figure(figure, folder / name)
        figure.set_layout_engine(None)  # Laying it out is half of the work, and is done.
    records, theory = diagram.records, diagram.points[-1].theory.get("thresholds", {})
    sections = [
        Section("Phase diagram", _caption(diagram), figure),
        *_second_view(diagram),
        Section("Thresholds found", "With 95% intervals.", table=search_table(records.searches)),
        Section("Failed trials", "A failure is a miss in rates.", table=_failures(records)),
        *_comparisons(diagram),
        *_scaling(fits, diagram),
        Section(
            "Theory", f"At {describe(diagram.points[-1].given)}.", table=threshold_table(theory)
        ),
        Section("Phases", table=verdict_table(records, diagram.points), folded=True),
        Section(
            "Results", "Means with 95% intervals.", table=result_table(records, rows), folded=True
        ),
        Section("Runs", table=_runs(records.runs), folded=True),
    ]
    commands = list(dict.fromkeys(run["command"] for run in records.runs if run["command"]))
    facts = {name: records.settings[name] for name in ("task", "seed", "representation")}
    if records.settings.get("blind"):
        facts["seed"] = "withheld, since it would give away a frozen set's answers"
    if missing := records.missing_shards:
        facts["missing shards"] = as_text(missing)
    write_page(
        Page(f"Study of {records.settings['problem']}", facts, commands, sections),
        folder / "report.html",
    )
    return folder / "report.html"


def _caption(diagram: PhaseDiagram) -> str:
    rate = diagram.records.metrics[diagram.metric].rate
    text = f"Bands are 95% intervals ({'Wilson' if rate else 'Student'}). "
    if diagram.default_kind() == "heat":
        text = "Colour is the mean of each cell. "
    if diagram.records.settings["task"] == "detect":
        text = f"Power at level {diagram.records.alpha:g}, calibrated on null trials. "
    return text + "Regions and lines are the theory's; the table below gives each one's status."


def _second_view(diagram: PhaseDiagram) -> list[Section]:
    if not diagram.allows_heat_map:
        return []
    if diagram.default_kind() == "heat":
        return [Section("Curves", figure=draw(diagram.charts("curves")))]
    return [Section("Heat map", figure=draw(diagram.charts("heat")))]


def _comparisons(diagram: PhaseDiagram) -> list[Section]:
    several = len(diagram.records.current_series) > 1
    paired = (
        diagram.records.settings["task"] != "detect"
        and diagram.records.settings["representation"] != "lazy"
    )
    how = "paired on the same instances" if paired else "unpaired"
    candidates = [
        (
            "Differences",
            f"Against the first algorithm, {how}.",
            side_charts.difference_charts(diagram),
        ),
        ("Quality against time", "", side_charts.time_charts(diagram) if several else []),
        (
            "ROC curves",
            "",
            side_charts.roc_charts(diagram) if diagram.records.settings["task"] == "detect" else [],
        ),
    ]
    return [Section(title, text, draw(charts)) for title, text, charts in candidates if charts]


def _scaling(fits: list[Scaling], diagram: PhaseDiagram) -> list[Section]:
    if not fits:
        return []
    charts = [
        c for fit in fits[:4] for c in side_charts.scaling_charts(fit, diagram.symbol(fit.vary))
    ]
    text = "Each quantity is fitted as a power of n. The limit extrapolates to zero width."
    return [Section("Scaling", text, draw(charts, columns=2), scaling_table(fits))]


def _failures(records: Records) -> Table:
    rows = [
        [row["algorithm"], row["count"], row["error"], row["trial"], describe(row["parameters"])]
        for row in summary.failure_rows(records)[:50]
    ]  # fmt: skip
    return Table(["algorithm", "count", "error", "first trial", "in the cell"], rows)


def _runs(runs: list[dict[str, Any]]) -> Table:
    rows = [
        [run["started"][:19], role, describe(machine["versions"]), describe(machine["hardware"])]
        for run in runs
        for role, machine in [("", run), *(("worker", one) for one in run.get("workers", ()))]
    ]
    return Table(["started (UTC)", "machine", "versions", "hardware"], rows)
