"""Drawing one chart's layers into a pair of axes."""

import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap

from hardphase.core.charts import Chart, Curve, Dots, HeatMap, Rule, Span, Tag
from hardphase.report.dots import draw_dots, draw_tags

PHASE_COLOURS = {"impossible": "#808080", "hard": "#e69f00", "easy": "#009e73"}
UNDETERMINED_COLOUR = "#56b4e9"
OTHER_REGION_COLOURS = ("#56b4e9", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#7b52ab")
REGION_OPACITY = 0.12
#: A region of a map holds its name if it reaches this share of the axes from its border.
LEAST_DEPTH = 0.06
#: In characters: a region's name on a map, and a line of a legend.
LONGEST_NAME, LEGEND_WIDTH = 48, 44
MARKERS = "os^Dv<>Ph"
RULE_DASHES = (":", (0, (4, 1.5, 1, 1.5)), (0, (1, 4)), (0, (7, 3)))
HEAT_MAP_LINES = ("-", "--", ":", "-.", (0, (8, 2)), (0, (1, 3)), (0, (5, 1, 1, 1, 1, 1)))


class Palette:
    """Gives each group one colour and one marker, in every panel of a figure."""

    def __init__(self, styles: Mapping[str, Mapping[str, Any]]) -> None:
        self.styles = styles
        self._groups: dict[str, int] = {}
        self._dashes: dict[str, Any] = {}
        self._regions: dict[str, str] = {}
        self._colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", ["C0"])

    def number(self, group: str) -> int:
        return self._groups.setdefault(group, len(self._groups))

    def colour(self, group: str) -> Any:
        default = self._colours[self.number(group) % len(self._colours)]
        style = self.styles.get(group, {})
        return style.get("color", style.get("c", default))

    def dashes(self, label: str, choices: tuple[Any, ...]) -> Any:
        return self._dashes.setdefault(label, choices[len(self._dashes) % len(choices)])

    def region(self, label: str) -> str:
        """A phase keeps its colour whatever scope follows its name."""
        phases = PHASE_COLOURS | {"undetermined": UNDETERMINED_COLOUR}
        spare = OTHER_REGION_COLOURS[len(self._regions) % len(OTHER_REGION_COLOURS)]
        return phases.get(label.partition(" ")[0]) or self._regions.setdefault(label, spare)


def draw_chart(axes: Axes, chart: Chart, palette: Palette) -> None:
    if chart.log_x:
        axes.set_xscale("log")
    if chart.log_y:
        axes.set_yscale("log")
    heat_maps = [layer for layer in chart.layers if isinstance(layer, HeatMap)]
    curves = [layer for layer in chart.layers if isinstance(layer, Curve)]
    for heat_map in heat_maps:
        (_region_map if _has_regions(heat_map) else _heat_map)(axes, heat_map, chart, palette)
    if heat_maps:
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    for curve in curves:
        if any(map(_has_regions, heat_maps)):
            _curve_over_regions(axes, curve, palette)
        elif heat_maps:
            _curve_over_map(axes, curve, palette)
        else:
            _curve(axes, curve, palette)
    for dots in (layer for layer in chart.layers if isinstance(layer, Dots)):
        draw_dots(axes, dots)
    if chart.x_limits:
        axes.set_xlim(_padded(chart.x_limits, chart.log_x))
    if chart.y_limits:
        axes.set_ylim(chart.y_limits)
    for rule in (layer for layer in chart.layers if isinstance(layer, Rule)):
        _rule(axes, rule, palette)
    for axis, name in ((axes.xaxis, "x"), (axes.yaxis, "y")):
        if axis.get_scale() == "log":
            _log_ticks(axis, [getattr(layer, name) for layer in heat_maps or curves])
    spans = [layer for layer in chart.layers if isinstance(layer, Span)]
    _spans(axes, spans, chart, palette)
    headroom = 1.5 * mpl.rcParams["font.size"] if any(span.label for span in spans) else 0
    axes.set_title(chart.title, pad=mpl.rcParams["axes.titlepad"] + headroom, wrap=True)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    for name, ticks in chart.ticks.items():
        (axes.xaxis if name == "x" else axes.yaxis).set_ticks(list(ticks), list(ticks.values()))
    if chart.bare:
        axes.set_axis_off()
        axes.set_aspect("equal", adjustable="datalim")
    draw_tags(axes, [layer for layer in chart.layers if isinstance(layer, Tag)])


def _log_ticks(axis: Axis, places: list[Any]) -> None:
    """Plain numbers over a short range: at the data's own places if those are few and apart."""
    low, high = sorted(axis.get_view_interval())
    if high > 1000 * low:
        return
    found = np.unique(np.concatenate([[], *places]))
    found = found[(found >= low) & (found <= high)]
    apart = 1 < len(found) <= 7 and np.diff(np.log(found)).min() > np.log(high / low) / 9
    if high < 4 * low and not apart:
        axis.set_view_interval(low / 2, high * 2)
    axis.set_major_locator(
        ticker.FixedLocator(found.tolist()) if apart else ticker.LogLocator(subs=(1, 2, 5))
    )
    axis.set_major_formatter(
        ticker.FuncFormatter(lambda v, _: f"{v:,.0f}" if v >= 100 else f"{v:.3g}")
    )
    axis.set_minor_locator(ticker.NullLocator())


def _padded(limits: tuple[float, float], logarithmic: bool) -> tuple[float, float]:
    """A little room, so that the end markers are whole."""
    low, high = np.log(limits) if logarithmic else limits
    ends = np.array([low, high]) + 0.015 * (high - low) * np.array([-1, 1])
    return tuple(np.exp(ends) if logarithmic else ends)


def _in_legend(label: str) -> dict[str, Any]:
    return {"label": label, "gid": "legend"} if label else {}


def _curve(axes: Axes, curve: Curve, palette: Palette) -> None:
    x, y = np.asarray(curve.x, float), np.asarray(curve.y, float)
    group = curve.group or curve.label
    # A dashed curve of no group is a reference, and takes no colour away from the data.
    neutral = curve.style == "dashed" and curve.group is None and bool(axes.lines)
    colour = mpl.rcParams["text.color"] if neutral else palette.colour(group)
    size, width = mpl.rcParams["lines.markersize"], mpl.rcParams["lines.linewidth"]
    if curve.style == "bars":
        step = np.diff(np.unique(x)).min() if len(np.unique(x)) > 1 else 1
        bars = axes.bar(x, y, width=0.9 * step, color=colour, alpha=0.7)
        for bar in bars[:1]:
            bar.set(**_in_legend(curve.label))
    else:
        marker = {} if neutral else {"marker": MARKERS[palette.number(group) % len(MARKERS)]}
        look = {
            "line": {},
            "dashed": {"linestyle": "--", "linewidth": 0.75 * width},
            "points": marker | {"linestyle": "none", "markersize": 0.85 * size},
            "line-points": marker | {"markersize": (0.7 if len(x) < 40 else 0.3) * size},
            "interval": {
                "marker": "|",
                "markersize": 2 * size,
                "linewidth": 2 * width,
                "markeredgewidth": width,
                "zorder": 3,
            },
            "cloud": {"linestyle": "none", "marker": ".", "markersize": 0.5 * size, "alpha": 0.6},
        }[curve.style]
        (line,) = axes.plot(x, y, color=colour, **look, **_in_legend(curve.label))
        line.set_rasterized(len(x) > 5000)
        if curve.style not in ("dashed", "interval"):
            line.set(**palette.styles.get(group, {}))
    if curve.low is None or curve.high is None:
        return
    low, high = np.asarray(curve.low, float), np.asarray(curve.high, float)
    if curve.style in ("points", "bars") or len(x) == 1:
        axes.vlines(x, low, high, color=colour, linewidth=0.75 * width)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0)


def _curve_over_map(axes: Axes, curve: Curve, palette: Palette) -> None:
    """Dark on a light halo, which shows on any colour; the map keeps its own limits."""
    width = mpl.rcParams["lines.linewidth"]
    x, y = np.asarray(curve.x, float), np.asarray(curve.y, float)
    (left, right), (bottom, top) = sorted(axes.get_xlim()), sorted(axes.get_ylim())
    if not ((x >= left) & (x <= right) & (y >= bottom) & (y <= top)).any():
        return
    fixed: dict[str, Any] = {"scalex": False, "scaley": False, "color": "black"} | _in_legend(
        curve.label
    )
    if curve.style in ("points", "cloud"):
        axes.plot(x, y, "X", markeredgecolor="white", **fixed)
    else:
        axes.plot(
            x, y, color="white", linewidth=2.3 * width, scalex=False, scaley=False, zorder=1.9
        )
        axes.plot(x, y, linestyle=palette.dashes(curve.label, HEAT_MAP_LINES), **fixed)


def _curve_over_regions(axes: Axes, curve: Curve, palette: Palette) -> None:
    """Lines are black, and dashed ones coloured and thinner. No halo hides a narrow region."""
    if curve.style not in ("line", "dashed"):
        return _curve_over_map(axes, curve, palette)
    width, main = mpl.rcParams["lines.linewidth"], curve.style == "line"
    look = {
        "color": "black" if main else palette.colour(curve.label),
        "linestyle": palette.dashes(curve.label, HEAT_MAP_LINES),
        "linewidth": width if main else 0.8 * width,
    }
    axes.plot(curve.x, curve.y, scalex=False, scaley=False, **look, **_in_legend(curve.label))
    return None


def _rule(axes: Axes, rule: Rule, palette: Palette) -> None:
    vertical = rule.axis == "x"
    fixed = not (axes.get_autoscalex_on() if vertical else axes.get_autoscaley_on())
    low, high = sorted(axes.get_xlim() if vertical else axes.get_ylim())
    if not np.isfinite(rule.value) or (fixed and not low <= rule.value <= high):
        return
    neutral = mpl.rcParams["text.color"]
    look = {"linestyle": ":", "linewidth": 0.9 * mpl.rcParams["lines.linewidth"]}
    line = axes.axvline if vertical else axes.axhline
    if rule.group is not None:
        look["linestyle"] = palette.dashes(rule.label, RULE_DASHES)
        line(rule.value, color=palette.colour(rule.group), **look)
        axes.plot([], [], color=neutral, **look, **_in_legend(rule.label))
        return
    line(rule.value, color=neutral, alpha=0.6, **look)
    axes.annotate(
        rule.label,
        (rule.value, 0.97) if vertical else (0.98, rule.value),
        xycoords=axes.get_xaxis_transform() if vertical else axes.get_yaxis_transform(),
        xytext=(-2, 0) if vertical else (0, 2),
        textcoords="offset points",
        rotation=90 if vertical else 0,
        ha="right",
        va="top" if vertical else "bottom",
        fontsize="small",
    )


def _spans(axes: Axes, spans: list[Span], chart: Chart, palette: Palette) -> None:
    """Shade each range, and name it above the axes. A note without room goes to the legend."""
    left, right = axes.get_xlim()
    letter = 0.42 * mpl.rcParams["font.size"] * axes.figure.dpi / 72 / axes.bbox.width
    first, last = chart.x_limits or (left, right)
    scale, names, ranges = axes.xaxis.get_transform(), [], []
    for span in sorted(spans, key=lambda span: span.low):
        low, high = (
            left if span.low <= first else span.low,
            right if span.high >= last else span.high,
        )
        if low >= high:
            continue
        colour = palette.region(span.label)
        band = axes.axvspan(low, high, color=colour, alpha=REGION_OPACITY, linewidth=0, zorder=0)
        ends = np.interp(scale.transform([low, high]), scale.transform([left, right]), [0, 1])
        in_full = f"{span.label} ({span.note})" if span.note else span.label
        fits = np.ptp(ends) > letter * len(in_full)
        if not fits and (span.note or span.label == "undetermined"):
            band.set(**_in_legend(textwrap.fill(in_full, LEGEND_WIDTH)))
        if fits or span.label != "undetermined" or np.ptp(ends) > letter * len(span.label):
            names.append(in_full if fits else span.label)
            ranges.append(ends)
    widths = [letter * (len(name) + 1.5) for name in names]
    for name, centre in zip(names, _side_by_side(ranges, widths), strict=True):
        axes.annotate(
            name,
            (centre, 1),
            xycoords="axes fraction",
            xytext=(0, 3),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize="small",
            fontstyle="italic",
        )
    if spans:
        axes.set_xlim(left, right)


def _side_by_side(ranges: list[np.ndarray], widths: list[float]) -> list[float]:
    """Each name over the middle of its range, or as far outwards from the widest as it must go."""
    centres = [float(ends.mean()) for ends in ranges]
    widest = int(np.argmax([np.ptp(ends) for ends in ranges] or [0]))
    for i in range(widest + 1, len(centres)):
        centres[i] = max(centres[i], centres[i - 1] + (widths[i - 1] + widths[i]) / 2)
    for i in reversed(range(widest)):
        centres[i] = min(centres[i], centres[i + 1] - (widths[i + 1] + widths[i]) / 2)
    return centres


def _edges(centres: Any, logarithmic: bool) -> np.ndarray:
    places = np.log(centres) if logarithmic else np.asarray(centres, float)
    steps = np.diff(places) if len(places) > 1 else np.ones(1)
    edges = np.concatenate(
        [[places[0] - steps[0] / 2], places + np.append(steps, steps[-1])[: len(places)] / 2]
    )
    return np.exp(edges) if logarithmic else edges


def _has_regions(heat_map: HeatMap) -> bool:
    return np.asarray(heat_map.values).dtype.kind in "UO"


def _heat_map(axes: Axes, heat_map: HeatMap, chart: Chart, palette: Palette) -> None:
    edges = _edges(heat_map.x, chart.log_x), _edges(heat_map.y, chart.log_y)
    low, high = heat_map.limits or (None, None)
    mesh = axes.pcolormesh(
        *edges, heat_map.values, vmin=low, vmax=high, cmap=heat_map.colours, rasterized=True
    )
    axes.figure.colorbar(mesh, ax=axes, label=heat_map.label)


def _region_map(axes: Axes, heat_map: HeatMap, chart: Chart, palette: Palette) -> None:
    values = np.asarray(heat_map.values)
    edges = _edges(heat_map.x, chart.log_x), _edges(heat_map.y, chart.log_y)
    names, codes = np.unique(values.astype(str), return_inverse=True)
    colours = [mpl.colors.to_rgba(palette.region(name), 0.3 if name else 0) for name in names]
    codes = codes.reshape(values.shape)
    axes.pcolormesh(
        *edges,
        codes,
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(names) - 0.5,
        rasterized=True,
    )
    for code, name in enumerate(names):
        row, column, depth = _deepest(codes == code)
        at = np.asarray(heat_map.x)[column], np.asarray(heat_map.y)[row]
        short = name if len(name) <= LONGEST_NAME else name.partition(" ")[0]
        if depth <= LEAST_DEPTH or short != name:
            entry = _in_legend(textwrap.fill(name, LEGEND_WIDTH))
            axes.fill([], [], color=colours[code], linewidth=0, **entry)
        if depth > LEAST_DEPTH:
            text = textwrap.fill(short, 16)
            # On its region's colour, which parts any line that runs beneath it.
            shade = 1 - colours[code][3] * (1 - np.array(colours[code][:3]))
            look: dict[str, Any] = {"bbox": {"color": shade, "pad": 1}, "fontstyle": "italic"}
            axes.annotate(text, at, ha="center", va="center", fontsize="small", **look)


def _deepest(region: np.ndarray) -> tuple[int, int, float]:
    """The cell of a region that is furthest from its border, and that distance."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(region, 1), sampling=[1 / side for side in region.shape])
    row, column = np.unravel_index(depth[1:-1, 1:-1].argmax(), region.shape)
    return int(row), int(column), float(depth.max())
