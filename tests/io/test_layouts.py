"""No row or column of a table is lost or invented, and long tables read as short ones do."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import hardphase as hp
from hardphase.cli import main
from hardphase.data.table import as_cells, as_table
from hardphase.io import load, read_prior, tables

ROWS = "name,a,b\nx,1.5,10\ny,2,25\nz,4,30\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ROWS.replace("y,", "% rural,"), ["x", "% rural", "z"]),
        (ROWS.replace("y,", "# checked\ny,"), [*"xyz"]),
        (ROWS + "Sum,7.5,65\nMean,2.5,21.67\nSD,1.3,10.4\n", [*"xyz"]),
        (ROWS.replace("\nx", "\n,-,-\nx") + "Source: our survey,,\n", [*"xyz"]),
        (",Sizes,\n" + ROWS, [*"xyz"]),
        (ROWS.replace("a,b", "Na,K"), [*"xyz"]),
    ],
)
def test_only_samples_are_rows(text, names, file):
    table = hp.read_table(file(text))
    assert (list(table.index), table.sum().tolist()) == (names, [7.5, 65])


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        (ROWS.replace("y,", "# of pets,"), "line 3.*--comments", {"comments": "none"}, 3),
        (ROWS + "Alle,7.5,65\n", "line 5.*--totals", {"totals": True}, 3),
        (ROWS + "Total,9,9\n", "line 5.*--no-totals", {"totals": False}, 4),
        (ROWS.replace("z,", "Subtotal,3.5,35\nz,"), "line 4", {"totals": False}, 4),
        (ROWS + "Mean,2.5,21.67\nMost,4,30\n", "line 5.*--totals", {"totals": True}, 3),
        ("a,b\n1,10\n2,20\n4,31\n5,2\n12,63\n", "line 6", {"totals": True}, 4),
        (ROWS.replace("a,b", "410.5,520.5"), "line 1.*--header", {"header": True}, 3),
        (ROWS + "w,5\n", "line 5.*2 cells", None, 0),
        ("17,4,9\n" + "0.5,3.5,20.5\n30.5,8.5,1.5\n" * 9, "line 1.*--header", {"header": True}, 18),
    ],
)
def test_a_row_that_reads_in_two_ways_names_its_line(text, message, options, rows, file):
    with pytest.raises(hp.InputError, match=message):
        hp.read_table(file(text))
    assert options is None or len(hp.read_table(file(text), **options)) == rows


def test_ids_above_measurements_are_a_header_but_a_fill_value_is_data(file, rng):
    frame = pd.DataFrame(
        rng.normal(size=(20, 3)), [f"s{row}" for row in range(20)], [812, 77, 3050]
    )
    table = hp.read_table(file(frame.to_csv(index_label="sample")))
    assert (list(table), len(table)) == (["812", "77", "3050"], 20)
    frame.iloc[0] = -9999
    assert len(hp.read_table(file(frame.to_csv(header=False)))) == 20


@pytest.mark.parametrize("corner", ["", "NA"])
def test_a_missing_corner_does_not_make_a_header(corner, file):
    matrix = hp.read_matrix(file(corner + ",0.5,2\n0.5,0,3\n2,3,0\n"))
    assert matrix.shape == (3, 3) and np.isnan(matrix[0, 0])


def test_repeated_entries_of_matrix_market_add_up(file):
    path = file("%%MatrixMarket matrix coordinate real general\n2 2 2\n2 1 1.5\n2 1 2\n")
    assert hp.read_matrix(path)[1, 0] == 3.5


def test_arff_strings_may_hold_quotes_and_commas(file):
    head = "@relation r\n@attribute 'a \\'b' real\n@attribute s string\n@data\n"
    table = hp.read_table(file(head + "1,'it\\'s, 5%' % note\n?,\"x\"\n"), categories="s")
    assert table["s"].tolist() == ["it's, 5%", "x"]
    assert np.array_equal(table["a 'b"], [1, np.nan], equal_nan=True)


def test_a_formula_without_a_stored_value_is_named(tmp_path):
    book = openpyxl.Workbook()
    for value in (4, "=A1*2", 9):
        book.active.append([value])
    book.save(tmp_path / "sums.xlsx")
    with pytest.raises(hp.InputError, match="A2 has no stored value"):
        hp.read_numbers(tmp_path / "sums.xlsx")


def test_a_small_prior_is_read_only_where_one_way_makes_sense(file):
    assert np.array(read_prior(file("0,2\n0.75,0.25\n"))).tolist() == [[0, 2], [0.75, 0.25]]
    assert np.array(read_prior(file("0,0.75\n2,0.25\n"))).tolist() == [[0, 2], [0.75, 0.25]]
    for text in ("1 3\n2 5\n", "0.5,0.5\n-1,1\n", "people,level\n90,0\n7,1\n3,3\n"):
        with pytest.raises(hp.InputError, match="'value"):
            read_prior(file(text))


def test_text_is_kept_as_categories_on_request_or_where_there_is_nothing_else(file):
    path = file("size,colour,code\n1.5,red,1\n2.5,NA,2\n3,red,2\n4,blue,1\n")
    assert list(hp.read_table(path)) == ["size", "code"]
    for options in ({"categories": "all"}, {"columns": "size,colour"}):
        assert hp.read_table(path, **options)["colour"].cat.codes.tolist() == [1, -1, 1, 0]
    assert hp.read_table(path, categories="code")["code"].dtype == "category"
    votes = hp.read_table(file("tax,road\nyes,no\nno,no\nyes,?\n"))
    assert [votes[name].cat.codes.tolist() for name in ("tax", "road")] == [[1, 0, 1], [0, 0, -1]]


def test_every_container_gives_one_table(tmp_path, rng):
    values = rng.normal(size=(12, 3))
    values[2, 1] = np.nan
    frame = pd.DataFrame(values, columns=[*"abc"]).reset_index(names="sample_id")
    with pd.option_context("future.infer_string", False):  # Older AnnData cannot write these.
        annotated = pytest.importorskip("anndata").AnnData(values, {"kind": ["u", "v"] * 6})
        annotated.write_h5ad(tmp_path / "t.h5ad")
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    np.savez(tmp_path / "t.npz", values)
    held = [frame, annotated, pytest.importorskip("polars").from_pandas(frame)]
    for data in [*held, *map(hp.read_table, tmp_path.iterdir())]:
        assert np.array_equal(as_cells(data), values, equal_nan=True)
    assert load("table", tmp_path / "t.h5ad", label_column="kind").labels.tolist() == ["u", "v"] * 6


def test_a_tensor_is_taken_by_its_methods():
    class Tensor:
        device = "cpu"
        detach = to_dense = lambda self: self
        numpy = staticmethod(lambda: np.eye(2))

    assert as_table(Tensor()).tolist() == [[1, 0], [0, 1]]


LONG = pd.DataFrame({"id": [f"{row:04}" for row in range(500)], "a": np.sin(np.arange(500))})
LONG = LONG.assign(b=np.arange(500) % 7, kind="x").mask(
    lambda t: (t == 3) & (t.index > 450)[:, None]
)


@pytest.mark.parametrize(
    ("text", "by_arrow"),
    [
        (LONG.to_csv(index=False), True),
        ("Survey\n\n" + LONG.to_csv(sep=";", decimal=",", lineterminator="\r\n"), True),
        (LONG[["a", "b"]].to_csv(sep=" ", header=False, index=False, na_rep="NA"), True),
        (LONG.to_csv(index=False).replace("\n0444", "\n\n\n0444").rstrip(), True),
        (LONG.to_csv(index=False).replace("\n0444", "\r0444"), True),
        (LONG.to_csv(index=False) + ",,,\n", False),
        (LONG.to_csv(index=False) + "% late,1,2,x\n", False),
        (LONG.to_csv(index=False) + f"Total,{LONG.a.sum()},{LONG.b.sum()},\n", False),
    ],
    ids=[
        "plain",
        "european",
        "spaces",
        "blank lines",
        "mixed ends",
        "blank row",
        "marked row",
        "total",
    ],
)
def test_a_long_table_reads_as_it_does_cell_by_cell(text, by_arrow, file, monkeypatch):
    path = file(text)
    assert (tables._read_tidy(tables.Source(path, {})) is not None) == by_arrow
    loaded = load("table", path)
    monkeypatch.setattr(tables, "_read_tidy", lambda source: None)
    pd.testing.assert_frame_equal(loaded.data, load("table", path).data, check_exact=True)
    assert np.array_equal(loaded.data.iloc[:500], LONG[["a", "b"]], equal_nan=True)


def test_a_spoilt_cell_far_down_is_named(file):
    with pytest.raises(hp.InputError, match="line 502: 'inf' in column 'a'"):
        hp.read_table(file(LONG.to_csv(index=False) + "0777,inf,1,x\n"))


def test_a_response_is_taken_out_of_the_design(file):
    path = file("u,y,v\n1,2.5,3\n4,5.5,7\n")
    design, responses = load("regression", path, response="y").data
    assert (list(design), responses.tolist()) == (["u", "v"], [2.5, 5.5])
    with pytest.raises(hp.InputError, match="--response"):
        load("regression", path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("well,0.1,1,10\nA,5.5,3.2,1.1\nB,6.1,2.9,0.4\nC,4.2,3.3,2.5\n", "line 1.*--header"),
        (ROWS.replace("y,2,25", "#2,2,NA"), "line 3.*--comments"),
        (ROWS.replace("4,30", "7,31") + "Moyenne,3.5,22\n", "line 5.*--totals"),
        (ROWS + "Total (n=3),7.5,65\nLargest,4,30\n", "line 5.*--totals"),
        (ROWS + "count,3,3\nmean,2.5,21.7\nstd,1.3,10.4\nmin,1.5,10\n", "line 6.*--totals"),
        ("Sepal length  Sepal width\n1.5  2\n2.5  3\n", "line 1.*quotes"),
    ],
)
def test_no_row_is_guessed_to_be_a_sample_or_not(text, message, file):
    with pytest.raises(hp.InputError, match=message):
        hp.read_table(file(text))


def test_a_row_of_totals_is_no_sample_wherever_its_label_stands(file):
    path = file("a,b,name\n1,10,x\n2,25,y\n6,31,z\n3,22,Mean\n")
    assert len(hp.read_table(path)) == 3
    for frame in (pd.read_csv(path), pd.read_csv(path, index_col="name")):
        with pytest.raises(hp.InputError, match="'Mean' sums up"):
            as_cells(frame)


@pytest.mark.parametrize("rows", [5, 3000])
def test_last_rows_of_extremes_are_no_samples_but_min_and_max_may_be_people(rows, file, rng):
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), [f"r{i}" for i in range(rows)], [*"abc"])
    summed = pd.concat([frame, frame.agg(["min", "max"])]).rename_axis("name")
    assert len(hp.read_table(file(summed.to_csv()))) == rows
    assert len(hp.read_table(file(summed.to_csv()), totals=False)) == rows + 2
    with pytest.raises(hp.InputError, match="min and max"):
        as_cells(summed)
    people = frame.set_axis([*frame.index[2:], "Min", "Max"]).rename_axis("name")
    assert len(hp.read_table(file(people.to_csv()))) == len(as_cells(people)) == rows


def test_nominal_attributes_are_used_but_never_the_class(file):
    levels = {"itch": "{0,1,2}", "rash": "{0,1,2}", "side": "{l,r}", "age": "real", "y": "{1,2}"}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in levels.items())
    table = hp.read_table(file(f"@relation r\n{head}@data\n0,1,l,35,1\n1,1,r,?,2\n2,0,l,9,1\n"))
    assert list(table) == ["itch", "rash", "side", "age"]
    assert (table["itch"].tolist(), table["side"].dtype) == ([0, 1, 2], "category")


@pytest.mark.parametrize(
    "names", [("NE", "ND", "SD", "TX"), ("average", "good", "poor", "average")]
)
def test_a_word_for_a_summary_may_be_a_name_or_a_grade(names, file):
    text = "a,b,kind\n1,10,{}\n2,25,{}\n6,31,{}\n4,29,{}\n".format(*names)
    assert len(hp.read_table(file(text))) == 4


def test_an_arff_file_of_one_relation_says_so(file):
    text = "@relation r\n@attribute b relational\n@attribute x real\n@end b\n@data\n'1\\n2'\n"
    with pytest.raises(hp.InputError, match="Relational ARFF"):
        hp.read_table(file(text))


def test_scores_are_written_in_the_names_of_their_rows(file, tmp_path, rng):
    values = np.outer(rng.normal(size=40), np.full(6, 3)) + rng.normal(size=(40, 6))
    frame = pd.DataFrame(values, [f"r{row}" for row in range(40)], [*"abcdef"])
    out = tmp_path / "answer.csv"
    assert main(["solve", "wishart", str(file(frame.to_csv())), "--out", str(out)]) == 0
    scores = pd.read_csv(out).query("item == 1 and quantity == 'scores'")
    assert list(scores["name"]) == list(frame.index)


def test_words_above_numbers_are_a_header_though_some_names_are_numbers(file):
    table = hp.read_table(file("area,2019,people\n1.5,20,300\n2.5,31,100\n0.5,28,250\n"))
    assert (list(table.columns), len(table)) == (["area", "2019", "people"], 3)
