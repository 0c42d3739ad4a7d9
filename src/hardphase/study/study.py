"""A study as its user sees it: tables, figures, fits, and the files of its folder."""

import dataclasses
import functools
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardphase.core.problem import ProblemLike
from hardphase.core.validation import Probability, coerce
from hardphase.data.notes import counted
from hardphase.errors import InputError, choose, unknown
from hardphase.io import atomic_write, write_csv
from hardphase.report.page import Section, notebook_html
from hardphase.report.progress import progress
from hardphase.study.identity.series import OUTSIDE, AlgorithmLike
from hardphase.study.statistics import summary
from hardphase.study.statistics.goal import Goal
from hardphase.study.statistics.scaling import Scaling, fit_scaling
from hardphase.study.statistics.time_to_solution import TimeToSolution, time_to_solution
from hardphase.study.store.database import Store
from hardphase.study.store.records import Point, Records
from hardphase.study.views import paper
from hardphase.study.views.phase_chart import Kind, PhaseDiagram
from hardphase.study.views.points import choose_x
from hardphase.study.views.tables import result_table, search_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from hardphase.study.replay import Replay
    from hardphase.study.session import Session

log = logging.getLogger(__name__)

Where = dict[str, Any] | None


class Study:
    """The trials of a sweep or a search. `where={"n": 1000}` restricts any method to some cells.

    `reused` is how many of the rows that its last command asked for were stored already.
    """

    def __init__(self, records: Records, folder: Path | None = None) -> None:
        self.records, self.folder = records, folder
        self.problem: str = records.settings["problem"]
        self.task: str = records.settings["task"]
        self.seed: int = records.settings["seed"]
        self.reused = 0

    @classmethod
    def conclude(cls, session: "Session") -> "Study":
        """End a run: report its failures, and write the folder's files."""
        out = session.settings.out
        study = cls(session.finish(), None if out is None else Path(out))
        study.reused = session.reused
        if study.reused:
            log.info("Reused %s.", counted(study.reused, "stored row"))
        running = {one.label for one in study.records.series if one.id in session.series_ids}
        failures = [row for row in study.failures() if row["algorithm"] in running]
        for failure in failures[:5]:
            trials = counted(failure["count"], "trial")
            log.warning("%s of %s failed: %s", trials, failure["algorithm"], failure["error"])
        if len(failures) > 5:
            log.warning("The report lists the other failures.")
        if out is not None and failures and session.plan.series[0].algorithm != OUTSIDE:
            log.warning("`hardphase replay` shows one; --retry-failed runs them again.")
        if study.folder is not None and study.records.samples:
            study.report()
        return study

    def __len__(self) -> int:
        return sum(len(sample.trials) for sample in self.records.samples.values())

    def __repr__(self) -> str:
        seed = "" if self.records.settings.get("blind") else f", seed {self.seed}"
        return f"<Study of {self.problem} ({self.task}): {counted(len(self), 'row')}{seed}>"

    def _repr_html_(self) -> str:
        figure = self.plot() if self.records.samples else None
        return notebook_html([
            Section("", repr(self)[1:-1], figure, result_table(self.records, self.all_rows)),
            Section("", table=search_table(self.records.searches)),
        ])  # fmt: skip

    def rows(self, metric: str | None = None, where: Where = None) -> list[dict[str, Any]]:
        """The rows of `table`, as plain data."""
        metrics = [*self.records.metrics] if metric is None else [self.records.metric_name(metric)]
        return summary.summary_rows(self.records, self.records.select(where), metrics)

    @functools.cached_property
    def all_rows(self) -> list[dict[str, Any]]:
        """`rows()`, kept, since a command both prints them and puts them in its report."""
        return self.rows()

    def table(self, metric: str | None = None, where: Where = None) -> "DataFrame":
        """One row per metric, cell and algorithm: the mean and its 95% interval."""
        return summary.flatten(self.rows(metric, where))

    def trials(self) -> "DataFrame":
        """One row per trial and algorithm."""
        return summary.trial_table(self.records)

    def failures(self) -> list[dict[str, Any]]:
        """Each distinct failure, with its count and a trial to `replay`."""
        return summary.failure_rows(self.records)

    def compare(
        self, baseline: str | None = None, metric: str | None = None, where: Where = None
    ) -> "DataFrame":
        """Each algorithm minus the baseline (or every pair), paired on the same instances.

        `mean` is the mean difference, between `low` and `high`.
        """
        if baseline is not None:
            labels = {series.label: series.label for series in self.records.current_series}
            baseline = choose("algorithm", baseline, labels)
        points, metric = self.records.select(where), self.records.metric_name(metric)
        return summary.flatten(summary.comparison_rows(self.records, points, metric, baseline))

    def scaling(
        self,
        size: str = "n",
        *,
        x: str | None = None,
        metric: str | None = None,
        level: float | None = None,
        where: Where = None,
    ) -> list[Scaling]:
        """For each algorithm, power laws in `size` for its threshold in `x`, width and time.

        `metric` and `level` mean what they do for `threshold`; unset, they are the last search's.
        """
        if self.records.searches and metric is None and level is None:
            last = self.records.searches[-1]
            x, metric, level = x or last["vary"], last["metric"], last["level"]
        points, goal = self._points(where), Goal.choose(self.records.metrics, metric, level)
        return fit_scaling(self.records, points, size, choose_x(self.records, points, x), goal)

    def time_to_solution(
        self,
        cost: str = "seconds",
        *,
        metric: str | None = None,
        level: float | None = None,
        confidence: float = 0.99,
        size: str = "n",
        where: Where = None,
    ) -> TimeToSolution:
        """What repeated runs cost until one succeeds, and how that grows with `size`.

        `cost` is `seconds`, `steps` or a metric. A run succeeds if a rate is 1, or if another
        `metric` reaches `level`.
        """
        goal = Goal.choose(self.records.metrics, metric, level)
        if goal.metric.rate and level is not None:
            raise InputError(f"{goal.name} is 0 or 1 in each trial, so it needs no level.")
        confidence = coerce("confidence", confidence, Probability)
        return time_to_solution(self.records, self._points(where), goal, cost, confidence, size)

    @functools.cached_property
    def default_scaling(self) -> list[Scaling]:
        """What the report shows: `scaling()` if n varies and success has a default meaning."""
        if "n" not in self.diagram().others:
            return []
        try:
            return self.scaling()
        except InputError:
            return []

    def _points(self, where: Where) -> list[Point]:
        if not (points := self.records.select(where)):
            raise InputError("The study has no trials yet.")
        return points

    def diagram(
        self,
        x: str | None = None,
        metric: str | None = None,
        where: Where = None,
        labels: Mapping[str, str] | None = None,
    ) -> PhaseDiagram:
        """What `plot` draws, before it is drawn."""
        points = self._points(where)
        x = choose_x(self.records, points, x)
        return PhaseDiagram(self.records, points, x, self.records.metric_name(metric), labels or {})

    def plot(
        self,
        ax: "Axes | Iterable[Axes] | None" = None,
        x: str | None = None,
        metric: str | None = None,
        where: Where = None,
        labels: Mapping[str, str] | None = None,
        styles: Mapping[str, Mapping[str, Any]] | None = None,
        kind: Kind | None = None,
        title: str | None = None,
        legend: bool = True,
        theory: bool = True,
    ) -> "Figure":
        """The phase diagram, in matplotlib's current style.

        Args:
            ax: Axes to draw into, a pair for each panel. A single pair takes all curves.
            x: The parameter of the horizontal axis.
            metric: By default the main one.
            where: The cells to show.
            labels: New names for algorithms, such as `{"amp": "AMP"}`.
            styles: Keywords of `Axes.plot` by algorithm, such as `{"amp": {"color": "black"}}`.
            kind: `curves` or `heat`; by default a heat map if a second parameter has four values.
            title: In place of the parameters; `""` for none.
            legend: False leaves it out, to place your own.
            theory: False leaves out the regions, thresholds and predictions.
        """
        from hardphase.report.draw import draw

        known = [series.label for series in self.records.current_series]
        for name in {*(labels or ()), *(styles or ())} - set(known):
            raise unknown("algorithm", name, known)
        diagram = dataclasses.replace(self.diagram(x, metric, where, labels), with_theory=theory)
        single = ax is not None and not isinstance(ax, Iterable)
        kind = kind or ("curves" if single and len(known) > 1 else diagram.default_kind())
        charts = diagram.charts(kind, one_panel=single)
        if title is not None:
            charts = [dataclasses.replace(chart, title=title) for chart in charts]
        return draw(charts, ax, styles, legend=legend)

    def export(self, path: str | Path) -> None:
        """Write `trials()` as CSV, or `latex()` if the name ends in `.tex`."""
        suffix = Path(str(path).removesuffix(".gz")).suffix.lower()
        if Path(path).suffix.lower() == ".tex":
            self.latex(path)
        elif suffix in ("", ".csv", ".txt"):
            write_csv(self.trials(), Path(path))
        else:
            raise InputError(f"{path}: trials are written as .csv, and their summary as .tex.")

    def latex(
        self, path: str | Path | None = None, metric: str | None = None, where: Where = None
    ) -> str:
        """A booktabs table of one metric, with intervals. It is also written to `path`."""
        table = paper.latex_table(
            self.records, self._points(where), self.records.metric_name(metric)
        )
        return _written(table, path)

    def bibtex(self, path: str | Path | None = None) -> str:
        """The sources of the thresholds and of our algorithms. They are also written to `path`."""
        return _written(paper.bibtex(self.records), path)

    def report(self, folder: str | Path | None = None) -> Path:
        """Write `summary.csv`, `phase.png`, `phase.pdf` and `report.html`; return the last."""
        from hardphase.study.views.outputs import write_outputs

        if (folder := folder or self.folder) is None:
            raise InputError("This study has no folder of its own; name one for its report.")
        progress.info("writing the report")
        return write_outputs(self.diagram(), self.all_rows, self.default_scaling, Path(folder))

    def replay(
        self,
        algorithm: AlgorithmLike | None = None,
        trial: int | None = None,
        where: Where = None,
        problem: ProblemLike | None = None,
    ) -> "Replay":
        """Rebuild a stored trial; `.run()` then runs it here, so that errors reach a debugger.

        With no `trial`, it is the first failed one, or else the first. A study stores no code, so
        pass your own `algorithm` or `problem` again.
        """
        from hardphase.study.replay import rebuild

        return rebuild(self.records, algorithm, trial, where, problem)


def _written(text: str, path: str | Path | None) -> str:
    if path is not None:
        with atomic_write(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    return text


def load_study(folder: str | Path) -> Study:
    """Open the study in a folder."""
    with Store.open(Path(folder)) as store:
        return Study(Records(store), Path(folder))
