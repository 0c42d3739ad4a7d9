"""A study's further charts: differences between algorithms, time, ROC curves and scaling."""

import itertools
import math

import numpy as np

from hardphase.core.charts import Chart, Curve, Layer, Rule, literal
from hardphase.study.statistics.scaling import Scaling
from hardphase.study.statistics.summary import comparison_rows, samples_at
from hardphase.study.statistics.time_to_solution import TimeToSolution
from hardphase.study.store.records import Point, Records
from hardphase.study.views.phase_chart import MOST_PANELS, PhaseDiagram
from hardphase.study.views.points import describe, group_by, is_numeric
from hardphase.theory.separability import roc_curve

#: Charts of single cells show this many: those where the algorithms are furthest from all or none.
CELLS_SHOWN = 3
SIZES_SHOWN = 8


def difference_charts(diagram: PhaseDiagram) -> list[Chart]:
    """Each series minus the first, with the interval of the difference."""
    records = diagram.records
    baseline, *rivals = [series.label for series in records.current_series]
    charts = []
    for title, points in itertools.islice(
        group_by(diagram.points, diagram.others).items(), MOST_PANELS
    ):
        points = sorted(points, key=lambda point: point.parameters[diagram.x])
        rows = comparison_rows(records, points, diagram.metric, baseline)
        layers: list[Layer] = [Rule(0, axis="y"), Curve([], [], group=baseline)]
        for rival in rivals:
            own = [row for row in rows if row["algorithm"] == rival]
            mean, low, high = ([row[key] for row in own] for key in ("mean", "low", "high"))
            places = [row["parameters"][diagram.x] for row in own]
            layers.append(Curve(places, mean, literal(rival), "line-points", low, high, rival))
        y_label = literal(f"{diagram.metric}, minus that of {baseline}")
        charts.append(Chart(literal(title), diagram.symbol(diagram.x), y_label, layers))
    return charts if rivals else []


def _telling_points(diagram: PhaseDiagram) -> list[Point]:
    records, metric = diagram.records, diagram.records.metrics[diagram.metric]

    def interest(point: Point) -> float:
        samples = samples_at(records, point, records.current_series)
        means = np.array(
            [s.interval(diagram.metric, metric, records.alpha).mean for _, s in samples]
        )
        means = means[np.isfinite(means)]
        if not len(means):
            return -1.0
        return float(np.ptp(means) + (means.mean() * (1 - means.mean()) if metric.rate else 0))

    points = list({point.cell: point for point in diagram.points}.values())
    chosen = sorted(points, key=interest)[-CELLS_SHOWN:]
    return [point for point in points if point in chosen]


def time_charts(diagram: PhaseDiagram) -> list[Chart]:
    """Quality against time, in the cells where the algorithms differ most."""
    records, metric = diagram.records, diagram.records.metrics[diagram.metric]
    charts = []
    for point in _telling_points(diagram):
        layers = []
        for series, sample in samples_at(records, point, records.current_series):
            mean, low, high = sample.interval(diagram.metric, metric, records.alpha)
            seconds = np.maximum(sample.median_seconds, 1e-7)
            label = literal(series.label)
            if np.isnan(seconds):
                continue
            layers.append(Curve([seconds], [mean], label, "points", [low], [high], series.label))
        title = literal(describe(point.given))
        charts.append(Chart(title, "median seconds a trial", diagram.y_label, layers, log_x=True))
    return [chart for chart in charts if chart.layers]


def roc_charts(diagram: PhaseDiagram) -> list[Chart]:
    """Power against false alarms, in the cells where the tests differ most."""
    charts = []
    for point in _telling_points(diagram):
        layers: list[Layer] = []
        for series, sample in samples_at(diagram.records, point, diagram.records.current_series):
            if sample.has_statistics:
                values = (
                    sample.values[name][~sample.failed] for name in ("null_statistic", "statistic")
                )
                layers.append(Curve(*roc_curve(*values), literal(series.label), group=series.label))
        if layers:
            layers.append(Curve([0, 1], [0, 1], "guessing", "dashed"))
            charts.append(Chart(literal(describe(point.given)), "false alarms", "power", layers))
    return charts


def cost_charts(records: Records, found: TimeToSolution) -> list[Chart]:
    """The cost to solution against the size, with a panel for each setting of the rest."""
    points = [point for point in records.select() if is_numeric([point], found.size)]
    charts = []
    for title, group in group_by(points, records.others(points, found.size)).items():
        cells, layers = [point.parameters for point in group], list[Curve]()
        for series in records.current_series:
            own = [
                r for r in found.rows if r["algorithm"] == series.label and r["parameters"] in cells
            ]
            own.sort(key=lambda row: row["parameters"][found.size])
            if own := [row for row in own if np.isfinite(row["high"])]:
                mean, low, high = ([row[key] for row in own] for key in ("mean", "low", "high"))
                sizes, label = [row["parameters"][found.size] for row in own], literal(series.label)
                layers.append(Curve(sizes, mean, label, "line-points", low, high, series.label))
        labels = literal(title), literal(found.size), literal(f"{found.cost} to solution")
        if any(np.size(curve.x) > 1 for curve in layers):
            charts.append(Chart(*labels, layers, log_x=True, log_y=True))
    return charts[:MOST_PANELS]


def scaling_charts(fit: Scaling, symbol: str) -> list[Chart]:
    """The threshold against size, and the collapse of all sizes' curves onto one."""
    sizes = [at.size for at in fit.sizes]
    mean, low, high = np.array([at.threshold for at in fit.sizes]).T
    title = literal(", ".join(filter(None, [fit.algorithm, describe(fit.parameters)])))
    drift = [Curve(sizes, mean, "", "points", low, high)]
    collapse = []
    # A legend has room for only a few sizes.
    for at in fit.sizes[:: math.ceil(len(fit.sizes) / SIZES_SHOWN)]:
        # Cells with a handful of trials, which a search leaves behind, would only add noise.
        shown = at.trials >= min(10, at.trials.max())
        scaled = (at.places[shown] - at.threshold.mean) / at.width.mean
        label = literal(describe({fit.size_name: at.size}))
        collapse.append(Curve(scaled, at.rates[shown], label, "points"))
    across = literal(f"({fit.vary} - threshold) / width")
    return [
        Chart(title, literal(fit.size_name), f"threshold in {symbol}", drift, log_x=True),
        Chart("collapse", across, "success", collapse, x_limits=(-4, 4), y_limits=(-0.03, 1.03)),
    ]
