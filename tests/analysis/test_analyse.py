import base64
import csv
import dataclasses
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import hardphase as hp
from hardphase.analysis.wording import p_text
from hardphase.cli import main
from hardphase.methods.describing.layout import force_layout
from hardphase.methods.describing.matrices import sorted_matrix
from hardphase.problems.mixture.detection import valley

ANALYSED = ["sbm", "clique", "mixture", "wishart", "spiked", "submatrix", "ngca"]
QUICK = {"seed": 0, "seeds": 1, "power_time": 0}
ODD = ["<script>alert(1)</script>", "$x^$ and $y_$", "=1+1", "a&b --> \x01", "名前"]


class Page(HTMLParser):
    """A report's tags, text, tables by their heading, and pictures."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.tables, self.pictures, self.headings = [], "", {}, [], []
        self._open = None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._open = tag
        if tag in ("h2", "h3"):
            self.headings.append("")
        elif tag == "tr":
            self._row = []
            self.tables.setdefault(self.headings[-1] if self.headings else "", []).append(self._row)
        elif tag in ("td", "th"):
            self._row.append("")
        elif tag == "img":
            svg = base64.b64decode(
                dict(attributes)["src"].removeprefix("data:image/svg+xml;base64,")
            )
            self.pictures.append(" ".join(ElementTree.fromstring(svg).itertext()))

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, text):
        self.text += text
        if self._open in ("h2", "h3"):
            self.headings[-1] += text
        elif self._open in ("td", "th"):
            self._row[-1] += text


def page_of(found):
    return Page(found._repr_html_())


def strong(name):
    problem = hp.get_problem(name)
    return problem.model(**problem.examples.strong)


def blobs(rng, rows=150):
    """Groups of 2/3 and 1/3 of the rows, which differ in height alone."""
    kind = np.where(np.arange(rows) % 3 == 2, "tall", "short")
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["width", "height", "depth"])
    return frame.assign(height=frame.height + 12 * (kind == "tall"), kind=kind)


@pytest.mark.parametrize("name", ANALYSED)
def test_a_signal_is_reported_as_the_verbs_find_it(name, tmp_path):
    data = strong(name).sample(rng=0).data
    found = hp.analyse(name, data, out=tmp_path / "new", **QUICK)
    assert found.found
    assert found.verdict == hp.get_problem(name).reporter.found
    assert found.p_value == hp.detect(name, data, rng=0).p_value
    assert np.array_equal(found.result.by_position, hp.solve(name, data, rng=0).by_position)
    assert 0.9 < found.stability <= 1
    html = (tmp_path / "new" / "report.html").read_text()
    page = Page(html)
    assert [h[0] for h in page.headings if h[0].isdigit()] == list("123456")
    assert page.pictures
    assert "not evidence" not in (page.text + " ".join(page.pictures)).lower()
    assert not re.search(r"(src|href)=\"(?!data:)|<script|<link", html)
    assert len(pd.read_csv(tmp_path / "new" / "answer.csv")) > 1


@pytest.mark.parametrize("name", ANALYSED)
def test_in_noise_whatever_is_shown_is_marked(name, tmp_path):
    found = hp.analyse(name, strong(name).sample_null(rng=1).data, out=tmp_path, **QUICK)
    assert not found.found
    assert found.verdict.startswith("There is no evidence")
    page = Page((tmp_path / "report.html").read_text())
    assert page.pictures
    assert all("(not evidence)" in picture for picture in page.pictures)
    assert ("Not evidence." in page.text) == bool(found.description.listings)


def test_one_group_is_the_answer_and_the_description_stays_beside_it(tmp_path):
    found = hp.analyse("sbm", nx.gnp_random_graph(120, 0.06, seed=0), out=tmp_path, **QUICK)
    answer = pd.read_csv(tmp_path / "answer.csv")
    assert (found.groups, found.sizes, set(answer.value)) == (1, [120], {0})
    assert len(page_of(found).tables["The groups"]) - 1 == answer.description.nunique() > 1


def test_what_could_have_been_found_is_near_the_spectral_threshold():
    table = np.random.default_rng(1).normal(size=(80, 8))
    found = hp.analyse("wishart", table, seed=0, seeds=1, power_time=600)
    assert (8 / 80) ** 0.5 < found.power.weakest.estimate < 6 * (8 / 80) ** 0.5
    assert f"adds {found.power.weakest.estimate:.2g} times" in page_of(found).text
    with pytest.raises(hp.InputError, match=r"needs \d+ s or more"):
        hp.power("wishart", table, time_limit=1e-9)


def test_groups_are_told_apart_by_name_and_crossed_with_text(rng):
    frame = blobs(rng)
    frame.loc[[4, 9], "depth"] = np.nan
    found = hp.analyse("mixture", frame, **QUICK)
    page, means = page_of(found), frame.groupby("kind").height.mean()
    assert found.sizes == [100, 50]
    assert page.tables["Against kind"][1:] == [["0", "100", ""], ["1", "", "50"]]
    assert page.tables["The groups"][2][3].startswith(f"high height: {means.tall:.3g} against")
    assert "Filled in 2 cells" in page.text
    assert "chosen to separate these groups" in page.text


def test_the_plane_shows_groups_that_raw_units_would_hide(rng):
    frame = blobs(rng)
    frame[["width", "depth"]] *= 1e6
    result = hp.Result((frame.kind == "tall").to_numpy(int))
    dots = hp.mixture.PROBLEM.picture(frame, result)[0].layers[0]
    first, second = (dots.x[dots.groups == group] for group in (0, 1))
    assert first.max() < second.min() or second.max() < first.min()


@pytest.mark.parametrize("columns", [["height"], ["width", "height"]])
def test_one_or_two_columns_are_drawn_as_they_are(rng, columns):
    frame = blobs(rng)[columns]
    (chart,) = hp.analyse("mixture", frame, **QUICK).charts
    assert chart.x_label == columns[0]
    assert sorted(chart.layers[0].x) == sorted(frame[columns[0]])


def test_stability_is_the_agreement_of_the_next_seeds():
    def guess(graph, rng):
        return np.where(rng.random(graph.n) < 0.3, 2, np.arange(graph.n) // 20)

    graph = nx.ring_of_cliques(2, 20)
    found = hp.analyse("sbm", graph, algorithm=guess, seed=5, seeds=2)
    first, *others = (hp.solve("sbm", graph, algorithm=guess, rng=s).by_position for s in (5, 6, 7))
    assert found.stability == pytest.approx(
        np.mean([adjusted_rand_score(first, o) for o in others])
    )
    assert "changes with the seed" in page_of(found).text


def test_signs_weights_loops_and_attributes_reach_the_report(rng):
    graph = nx.complete_graph(30)
    for u, v, data in graph.edges(data=True):
        data["weight"] = rng.uniform(1, 2) * (1 if u % 2 == v % 2 else -1)
    graph.add_edge(3, 3, weight=1)
    nx.set_node_attributes(graph, {v: "ab"[v % 2] for v in graph}, "camp")
    nx.set_node_attributes(graph, {v: [v, 0.5] for v in graph}, "place")
    page = page_of(hp.analyse("sbm", graph, **QUICK))
    assert [row[3:5] for row in page.tables["The groups"][1:]] == [["100%", "0%"]] * 2
    assert sorted(row[1:] for row in page.tables["Against camp"][1:]) == [["", "15"], ["15", ""]]
    assert all(
        text in page.text for text in ("Left out 1 self-loop", "ranks of the weights", "Red")
    )


def test_two_sides_are_counted_in_each_group(rng):
    matrix = rng.random((40, 60)) < np.where(
        np.arange(40)[:, None] % 2 == np.arange(60) % 2, 0.6, 0.02
    )
    page = page_of(hp.analyse("sbm", matrix.astype(int), **QUICK))
    assert [row[1] for row in page.tables["The groups"][1:]] == ["50 (20 + 30)"] * 2


def test_a_large_network_is_drawn_as_its_groups():
    graph = hp.as_graph(nx.ring_of_cliques(200, 8))
    charts = hp.sbm.PROBLEM.picture(graph, hp.Result(np.arange(1600) // 160))
    assert (len(charts[0].layers[0].x), len(charts[0].layers[0].links)) == (10, 10)
    assert np.shape(charts[1].layers[0].values) == (150, 150)


def test_labels_are_matched_by_name():
    graph = nx.relabel_nodes(nx.ring_of_cliques(2, 12), lambda v: f"v{v}")
    labels = {f"v{v}": "low" if v < 12 else "high" for v in reversed(range(1, 24))}
    page = page_of(hp.analyse("sbm", graph, labels=labels, groups=2, **QUICK))
    assert "Given, and not estimated: groups = 2." in page.text
    table = page.tables
    assert table["Against the labels"][0] == ["group", "high", "low", "(missing)"]
    assert sorted(row[1:] for row in table["Against the labels"][1:]) == [
        ["", "11", "1"],
        ["12", "", ""],
    ]


@pytest.mark.parametrize("name", ANALYSED)
def test_names_stay_text(name, rng, tmp_path):
    kind = hp.get_problem(name).data
    if kind == "graph":
        data = nx.relabel_nodes(
            nx.disjoint_union(nx.complete_graph(5), nx.cycle_graph(6)), dict(enumerate(ODD))
        )
    elif kind == "matrix":
        noise, names = rng.normal(size=(30, 30)), [*ODD, *(f"r{i}" for i in range(25))]
        noise[:5, :5] += 8
        data = pd.DataFrame(noise + noise.T, names, names)
    else:
        data = pd.DataFrame(
            rng.normal(size=(90, 5)) + 9 * rng.integers(2, size=(90, 1)), columns=ODD
        )
        data.index = [*ODD, *(f"r{i}" for i in range(85))]
    labels = pd.DataFrame({ODD[0]: np.resize(ODD[:2], len(data))})
    hp.analyse(name, data, out=tmp_path, labels=labels, **QUICK)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert f"Against {ODD[0]}" in page.tables
    assert ODD[1] in page.text
    if name in ("clique", "wishart"):
        assert ODD[1] in " ".join(page.pictures)
    with (tmp_path / "answer.csv").open(encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert "'=1+1" in cells
    assert "=1+1" not in cells


def test_a_block_is_drawn_first_and_cells_are_means_without_the_diagonal():
    matrix = np.zeros((300, 300))
    matrix[100:200, 100:200] = 3
    np.fill_diagonal(matrix, 99)
    values = sorted_matrix(matrix, np.roll(np.arange(300), -100), "", "", "").layers[0].values
    assert np.array_equal(values, np.pad(np.full((50, 50), 3.0), (0, 100)))


def test_the_layout_keeps_communities_apart(rng):
    weights = nx.to_numpy_array(nx.planted_partition_graph(3, 30, 0.4, 0.02, seed=0))
    places = force_layout(weights, rng)
    centres = places.reshape(3, 30, 2).mean(axis=1)
    nearest = np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1)
    assert np.mean(nearest == np.arange(90) // 30) > 0.95


@pytest.mark.parametrize("name", ["spiked", "wishart"])
def test_only_the_spike_lies_clear_of_the_noises_edge(name):
    dots, edge = hp.analyse(name, strong(name).sample(rng=0).data, **QUICK).charts[0].layers
    assert dots.y[0] > 2 * edge.value
    assert dots.y[1] == pytest.approx(edge.value, rel=0.15)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sk", {}, "has no report"),
        ("sbm", {"grups": 2}, "groups"),
        ("sbm", {"seeds": 0}, "seeds"),
        ("sbm", {"seed": 1, "rng": 1}, "not both"),
        ("sbm", {"labels": [1, 2]}, "2 labels"),
        ("sbm", {"labels": {"nobody": 1}}, "each of the names"),
        ("sbm", {"out": __file__}, "cannot be made a folder"),
    ],
)
def test_mistakes_are_refused(name, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.analyse(name, nx.path_graph(5), **options)


def test_a_narrower_null_does_not_speak_of_communities():
    found = hp.detect("sbm", nx.ring_of_cliques(12, 4), test="cycles", draws=39, rng=0)
    assert found.verdict == "At level 0.05, this null is rejected."


def test_results_show_themselves_in_a_notebook(rng):
    frame = blobs(rng).rename(columns={"depth": ODD[0]})
    frame.iloc[3, 2] = np.nan
    result, detection = hp.solve("mixture", frame, rng=0), hp.detect("mixture", frame, rng=0)
    assert "2 groups, of 100 and 50 rows." in page_of(result).text
    assert ODD[0] in page_of(result).text
    assert "script" not in page_of(result).tags
    assert "separate clusters" in page_of(detection).text
    assert "[1, 2]" in page_of(dataclasses.replace(result, answer=[1, 2], summary="")).text


def test_p_values_read_plainly():
    texts = [p_text(p) for p in (1.0, 0.0123, 2e-5, 0.0)]
    assert texts == ["p = 1", "p = 0.012", "p = 0.00002", "p < 0.000001"]


def test_the_commands_agree(rng, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blobs(rng).to_csv("t.csv", index=False)

    def run(line):
        assert main(line.split()) == 0
        return capsys.readouterr().out

    found = json.loads(run("analyse mixture t.csv --out r --json --seeds 1"))
    assert (found["groups"], found["sizes"], found["stability"]) == (2, [100, 50], 1)
    page, seed = Page((tmp_path / "r/report.html").read_text()), f"--seed {found['seed']}"
    assert f"hardphase analyse mixture t.csv --out r --json --seeds 1 {seed}" in page.text
    assert "Against kind" in page.tables
    assert found["verdict"] in run(f"detect mixture t.csv {seed}")
    printed = run(f"solve mixture t.csv {seed} --out a.csv --plot p.svg")
    assert found["summary"] in printed
    assert "high height" in printed
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "r/answer.csv").read_text()
    assert "best separates" in (tmp_path / "p.svg").read_text()
    assert main(["analyse", "mixture", "r/answer.csv", "--out", "r"]) == 2
    assert "would be overwritten" in capsys.readouterr().err


@pytest.mark.slow
def test_a_million_rows_make_a_small_report(rng):
    table = rng.normal(size=(10**6, 3)) + 8 * rng.integers(2, size=(10**6, 1))
    found = hp.analyse("mixture", table, **QUICK)
    assert found.groups == 2
    assert len(found._repr_html_()) < 10**6


#: Run after the page has loaded, it leaves what the browser made of it in the title.
PROBE = """<script>addEventListener("load", () => { document.title = JSON.stringify({
  widths: [...document.images].map(image => image.naturalWidth),
  spill: document.documentElement.scrollWidth - innerWidth,
  scripts: document.scripts.length,
  fetched: performance.getEntriesByType("resource").length}) })</script>"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_a_browser_shows_and_prints_the_report(tmp_path):
    graph = nx.relabel_nodes(nx.ring_of_cliques(4, 8), dict(enumerate([*ODD, "long" * 80])))
    hp.analyse("sbm", graph, out=tmp_path, **QUICK)
    report, probed = tmp_path / "report.html", tmp_path / "probed.html"
    probed.write_text(report.read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    flags += "--disable-background-networking --disable-component-update --window-size=600,800"
    # Chromium will not start as root with its sandbox on.
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]

    def browse(*words):
        done = subprocess.run([*command, *words], capture_output=True, check=True, timeout=120)
        return done.stdout.decode()

    seen = json.loads(re.search("<title>(.*?)</title>", browse("--dump-dom", probed.as_uri()))[1])
    assert len(seen["widths"]) == 2
    assert min(seen["widths"]) > 300
    assert (seen["scripts"], seen["fetched"]) == (1, 0)
    assert seen["spill"] <= 0
    browse(f"--print-to-pdf={tmp_path / 'report.pdf'}", report.as_uri())
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 5


def test_a_direction_is_given_by_column_whatever_the_units(rng, tmp_path):
    frame = blobs(rng)
    frame[["height", "depth"]] *= [1e3, 1e-3]
    found = hp.analyse("ngca", frame, out=tmp_path, **QUICK)
    name, weight, _, correlation = page_of(found).tables["The direction"][1]
    assert (name, abs(float(weight))) == ("height", 1)
    expected = np.corrcoef(frame.height, found.details["projection"])[0, 1]
    assert float(correlation) == pytest.approx(expected, abs=0.005)
    assert pd.read_csv(tmp_path / "answer.csv").name.tolist() == ["width", "height", "depth"]


def test_covariates_are_named_and_kept_out_of_the_answer(rng):
    frame = blobs(rng)
    found = hp.analyse("mixture", frame, covariates=frame[["kind"]], **QUICK)
    assert found.groups == 1
    assert "Regressed out the covariates 'kind'." in found.changes


def test_a_rejection_without_an_answer_says_so():
    found = hp.analyse("sbm", nx.ring_of_cliques(3, 12), algorithm=lambda g: [0] * g.n, **QUICK)
    assert found.p_value < 0.05
    assert not found.found
    assert "the search could not say where" in page_of(found).text


def test_a_category_that_was_used_is_described_and_not_crossed(rng):
    tables = page_of(hp.analyse("mixture", blobs(rng).astype({"kind": "category"}), **QUICK)).tables
    assert "Against kind" not in tables
    assert "kind=tall: 100% against 0%" in tables["The groups"][2][3]


def test_many_groups_get_a_second_plane(rng):
    labels = np.arange(200) % 5
    table = rng.normal(size=(200, 5)) + 10 * np.eye(5)[labels]
    planes = [chart.layers[0] for chart in hp.mixture.PROBLEM.picture(table, hp.Result(labels))]
    points = np.column_stack([axis for dots in planes for axis in (dots.x, dots.y)])
    centres = pd.DataFrame(points).groupby(planes[0].groups).mean().to_numpy()
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    assert (len(planes), nearest.tolist()) == (2, planes[0].groups.tolist())


def test_a_power_analysis_stops_at_its_time_limit(monkeypatch):
    trials = []

    def rejects(*_, **__):
        trials.append(None)
        return len(trials) % 3 > 0

    monkeypatch.setattr("hardphase.study.power.rejects", rejects)
    monkeypatch.setattr("hardphase._runtime.limits.work_clock.now", lambda: len(trials))
    found = hp.power(
        "wishart", np.random.default_rng(1).normal(size=(40, 5)), time_limit=21, seed=0
    )
    assert (len(trials), found.weakest.trials) == (21, 20)


def test_labels_are_matched_to_names_that_are_tuples():
    graph = nx.relabel_nodes(nx.ring_of_cliques(2, 12), lambda v: divmod(v, 12))
    labels = {v: "ab"[v[0]] for v in reversed(list(graph))}
    table = page_of(hp.analyse("sbm", graph, labels=labels, **QUICK)).tables["Against the labels"]
    assert sorted(row[1:] for row in table[1:]) == [["", "12"], ["12", ""]]


def test_a_summary_owns_up_to_roles_and_isolated_vertices():
    graph = nx.Graph(nx.complete_multipartite_graph(8, 8, 8).edges)
    graph.add_nodes_from("ab")
    summary = hp.solve("sbm", graph, rng=0).summary
    assert "counts 2 without ties" in summary
    assert "fewer ties inside than chance" in summary
    assert hp.solve("sbm", nx.barbell_graph(8, 0), rng=0).summary.endswith("8 and 8 vertices.")


def test_a_report_says_what_was_not_used_of_the_ties(rng):
    def notes(network, **options):
        return " ".join(hp.analyse("sbm", network, **QUICK, **options).changes)

    dense = np.triu(rng.random((50, 50)), 1)
    assert "the weakest 50% of its ties" in notes(dense + dense.T)
    assert notes(dense + dense.T, weights=False) == "Ignored, as asked: weights."
    assert "Directions were not used" in notes(nx.DiGraph(list(nx.barbell_graph(8, 0).edges)))
    assert "only which pairs" in notes(nx.karate_club_graph(), algorithm="spectral", groups=2)


def test_columns_that_were_of_no_use_are_named_once(rng):
    frame = blobs(rng).assign(unit=1.0, remark="none")
    found = hp.analyse("wishart", frame, **QUICK)
    assert [note[:17] for note in found.changes[:2]] == ["Left out 1 column"] * 2
    assert "Columns that do not vary: 'unit'." in found.features


def test_the_valley_test_runs_once_for_a_report(rng, monkeypatch):
    calls, measure = [], valley.held_out_depth
    monkeypatch.setattr(valley, "held_out_depth", lambda *a: calls.append(a) or measure(*a))
    found = hp.analyse("mixture", blobs(rng), **QUICK)
    assert (len(calls), found.groups, found.result.metrics["p_value"]) == (1, 2, found.p_value)


def test_solve_prints_the_description_beside_one_group(tmp_path, capsys):
    nx.write_edgelist(nx.barbell_graph(4, 0), tmp_path / "g.edges", data=False)
    assert main(["solve", "sbm", str(tmp_path / "g.edges"), "--seed", "0"]) == 0
    printed = capsys.readouterr().out
    assert "One group of all 8" in printed
    assert "Not evidence, but the best description: 2 groups, of 4 and 4" in printed


def test_a_frame_takes_the_options_of_as_network():
    pairs = [(u, v, 1 + 9 * (u // 8 == v // 8), 3) for u in range(16) for v in range(u)]
    frame = pd.DataFrame(pairs, columns=["from", "to", "calls", "floor"])
    assert hp.analyse("sbm", frame, weight="calls", seeds=1, seed=0).sizes == [8, 8]
