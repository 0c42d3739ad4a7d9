from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy

import hardphase as hp
from hardphase.io import load, read_names, read_prior

VALUES = [[1.5, 20], [-2.25, 31], [1e-3, 4000]]
TABLE = "x,y\n1.5,20\n-2.25,31\n1e-3,4000\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE[4:],
        TABLE.replace(",", "\t").replace("\t31", "\t\t31"),
        TABLE.replace(",", ";").replace(".", ","),
        "Results of May\n\n" + TABLE,
        "A title of 5 words\n\n" + TABLE.replace(",", " "),
        '"Sepal length"   "Sepal width"\n' + TABLE[4:].replace(",", "   "),
        "Two words\n\n" + TABLE.replace(",", " "),
        "     x     y\n0  1.5  20\n1  -2.25  31\n2  0.001  4000\n",
        ",x,y\n0,1.5,20\n1,-2.25,31\n2,0.001,4000\n",
        "Id,x,city,y\n7,1.5,Rome,20\n3,-2.25,,31\n9,0.001,Oslo,4000\n",
        "country,2019,2020\nA,1.5,20\nB,-2.25,31\nC,0.001,4000\nTotal,-0.749,4051\n",
        "% note\n@relation r\n@attribute 'x 1' real\n@ATTRIBUTE c {1,2}\n@attribute y numeric\n"
        "@data\n1.5,1,20\n% note\n-2.25,'2',31\n0.001,1,4000\n",
    ],
)
def test_every_spelling_of_a_table_has_the_same_numbers(text, file):
    assert hp.read_table(file(text)).to_numpy().tolist() == VALUES


def test_the_positions_that_pandas_writes_are_a_header_only_above_fractions(file):
    assert hp.read_table(file("0,1\n1.5,2.5\n3,4\n")).shape == (2, 2)
    assert hp.read_table(file("0,1\n1,2\n3,4\n")).shape == (3, 2)


def test_labels_covariates_and_row_names_are_set_aside(file):
    path = file("name,a,b,batch,Class,c\nu,1,2,x,1,3\nv,4,5,y,2,6\n")
    loaded = load("table", path, label_column="class", covariates="batch,c")
    assert loaded.data.to_dict() == {"a": {"u": 1, "v": 4}, "b": {"u": 2, "v": 5}}
    assert loaded.labels.tolist() == ["1", "2"]
    assert loaded.covariates.to_dict("list") == {"batch": ["x", "y"], "c": [3, 6]}
    for columns in ("b,A", "3,2", ["b", -5]):
        assert list(hp.read_table(path, columns=columns)) == ["b", "a"]
    assert list(hp.read_table(path, columns="2-3")) == ["a", "b"]
    assert hp.read_table(path, label_column="last").attrs["labels"] == ["3", "6"]


def test_samples_in_columns(file):
    path = file("gene,s1,s2,s3\nx,1.5,-2.25,0.001\ny,20,31,4000\nkind,a,b,a\n")
    loaded = load("table", path, transpose=True, label_column="kind")
    assert loaded.data.to_numpy().tolist() == VALUES
    assert (list(loaded.data.index), list(loaded.data)) == (["s1", "s2", "s3"], ["x", "y"])
    assert loaded.labels.tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!", "about 3", "(3)", "1e999"])
@pytest.mark.parametrize("header", ["x,y\n", ""])
@pytest.mark.parametrize("row", [0, 2])
def test_a_spoilt_cell_is_named(cell, header, row, file):
    lines = ["1.5,2", "2.5,3", "3.5,1", "0.5,7"]
    lines[row] = f"{cell},9"
    with pytest.raises(hp.InputError, match=f"line {row + 1 + bool(header)}: .* in column"):
        hp.read_table(file(header + "\n".join(lines)))


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "?", "#N/A"])
@pytest.mark.parametrize("header", ["x,y\n", ""])
@pytest.mark.parametrize("place", [(0, 0), (0, 1), (2, 0), (3, 1)])
def test_a_missing_cell_is_nan(cell, header, place, file):
    expected = np.array([[1.5, 2], [2.5, 3], [3.5, 1], [0.5, 7]])
    words = expected.astype(str)
    words[place], expected[place] = cell, np.nan
    table = hp.read_table(file(header + "\n".join(map(",".join, words))))
    assert np.array_equal(table, expected, equal_nan=True)
    assert "1 cell is missing." in table.attrs["notes"]


def test_numbers_with_units_are_not_left_out_as_text(file):
    with pytest.raises(hp.InputError, match="'12 kg' in column 'mass'"):
        hp.read_table(file("x,mass\n1,12 kg\n2,13 kg\n"))


def test_text_is_read_to_the_nearest_float(file, rng):
    matrix = rng.standard_normal((30, 40)) * 10.0 ** rng.integers(-300, 300, (30, 40))
    text = "\n".join(" ".join(map(repr, row)) for row in matrix.tolist())
    assert np.array_equal(hp.read_matrix(file(text)), matrix)


def test_short_decimals_are_read_to_the_nearest_float(file, rng):
    sizes = rng.standard_normal(3000) * 10.0 ** rng.integers(-4, 15, 3000)
    words = [
        f"{size:.{places}f}"
        for size, places in zip(sizes, rng.integers(18, size=3000), strict=True)
    ]
    words += ["-0.0", "-0", "+3", "007", "5.", "-.5", ".123456789012345", "999999999999999."]
    read = load("vector", file("\n".join(words))).data
    assert read.tobytes() == np.array([*map(float, words)]).tobytes()


def test_a_matrix_with_names_is_a_dataframe_in_the_order_of_its_rows(file):
    frame = hp.read_matrix(file(",b,a\na,2,1\nb,3,2\n"))
    assert frame.equals(pd.DataFrame([[1.0, 2.0], [2.0, 3.0]], ["a", "b"], ["a", "b"]))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("mirror", [0, 1, -1])
def test_matrix_market_as_scipy_writes_it(sparse, mirror, tmp_path, rng):
    matrix = rng.standard_normal((5, 5))
    matrix = matrix + mirror * matrix.T if mirror else matrix[:3]
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.coo_array(matrix) if sparse else matrix)
    read = hp.read_matrix(tmp_path / "m.mtx")
    assert np.array_equal(read.toarray() if sparse else read, matrix)


@pytest.mark.parametrize("dtype", [">f8", "<f4", "i2", "?"])
def test_npy_in_any_layout(dtype, tmp_path):
    matrix = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
    np.save(tmp_path / "m.npy", matrix)
    read = hp.read_matrix(tmp_path / "m.npy")
    assert np.array_equal(read, matrix)
    assert read.flags.c_contiguous and read.flags.writeable and read.dtype.isnative


@pytest.mark.parametrize(
    ("text", "options", "numbers"),
    [
        ("3\n5\n6\n7\n", {}, [5, 6, 7]),
        ("3\n5\n6\n7\n", {"count": False}, [3, 5, 6, 7]),
        ("4 5 6 7 8", {}, [4, 5, 6, 7, 8]),
        ("4 5 6 7 8", {"count": True}, [5, 6, 7, 8]),
        ("size\n2\n5\n6\n", {}, [2, 5, 6]),
        ("My list\n\n1\n5\n6\n", {}, [1, 5, 6]),
        ("1, 2, 3,\n4, 5", {}, [1, 2, 3, 4, 5]),
        ("[1, 2, 30]", {}, [1, 2, 30]),
        (",size\n0,7\n1,8\n", {}, [7, 8]),
        ("bag,7\nbox,8\n", {}, [7, 8]),
        ("a,b\n1,7\n2,8\n", {"columns": "b"}, [7, 8]),
        (f"{2**60 + 1}\n{2**200}\n007", {}, [2**60 + 1, 2**200, 7]),
        ("0.1\n1e-30\n", {}, [Decimal("0.1"), Decimal("1e-30")]),
        ("0,1\n2,25\n", {"decimal": ","}, [Decimal("0.1"), Decimal("2.25")]),
        ("1,234\n12\n", {"decimal": "."}, [1234, 12]),
    ],
)
def test_number_lists_are_exact(text, options, numbers, file):
    read = hp.read_numbers(file(text), **options)
    assert (read, [*map(type, read)]) == (numbers, [*map(type, numbers)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n2,25\n", "--decimal"),
        ("9\n1 2 3 4 5\n", "cut short"),
        ("1\nx\n3\n", "line 2"),
        ("a,b\n1,7\n2,8\n", "--columns"),
        ("1e999999999\n2\n", "digits"),
    ],
)
def test_a_doubtful_number_list_is_refused(text, message, file):
    with pytest.raises(hp.InputError, match=message):
        hp.read_numbers(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "-1 0.25\n0 0.5\n2.5 0.25\n",
        "Probability;Value\n0,25;-1\n0,5;0\n0,25;2,5\n",
        "values,-1,0,2.5\nweights,0.25,0.5,0.25\n",
        ",x,p\n0,-1,1/4\n1,0,1/2\n2,2.5,1/4\n",
    ],
)
def test_priors(text, file):
    assert np.array(read_prior(file(text))).tolist() == [[-1, 0, 2.5], [0.25, 0.5, 0.25]]


def test_a_prior_whose_weights_seem_to_come_first_needs_a_header(file):
    rows = "0.9,0\n0.07,1\n0.03,3\n"
    with pytest.raises(hp.InputError, match="Swap them"):
        read_prior(file(rows))
    assert read_prior(file("weight,value\n" + rows))[0].tolist() == [0, 1, 3]
    assert read_prior(file("value,weight\n" + rows))[0].tolist() == [0.9, 0.07, 0.03]
    assert read_prior(file("0 9\n1 1\n2 1\n"))[0].tolist() == [0, 1, 2]
    assert "add up to 0.9," in " ".join(load("prior", file("0 0.7\n1 0.1\n2 0.1\n")).notes)


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee\nZoë van Dam\nAnn Lee\n李 明\n",
        "Class 4b\n\nName\nAnn Lee\nZoë van Dam\nAnn Lee\n李 明\n",
        "#,Surname,First name\n1,Lee,Ann\n2,van Dam,Zoë\n3,Lee,Ann\n4,明,李\n",
        "Email;Student\na@x;Ann Lee\nz@x;Zoë van Dam\nb@x;Ann Lee\nl@x;李 明\n",
        "Фамилия,Имя\nLee,Ann\nvan Dam,Zoë\nLee,Ann\n明,李\n",
        "Student,ID\n  Points Possible,\nAnn Lee,1\nZoë van Dam,2\nAnn Lee,3\n李 明,4\n",
        "Ann,Lee,a@x\nZoë,van Dam,z@x\nAnn,Lee,b@x\n李,明,l@x\n",
    ],
)
def test_class_lists(text, file):
    assert read_names(file(text)) == ["Ann Lee", "Zoë van Dam", "Ann Lee", "李 明"]


def test_a_comma_inside_a_name_stays(file):
    assert read_names(file("Lee, Ann\nNA\nDam, Zoë\n")) == ["Lee, Ann", "NA", "Dam, Zoë"]


@pytest.mark.parametrize("values", [[1.5, np.nan, 2.5, 7], [np.nan, 1.5, 2.5, 7]])
@pytest.mark.parametrize("kind", ["vector", "numbers"])
def test_a_missing_value_in_a_lone_column_is_refused(kind, values, file):
    path = file(pd.Series(values, name="x").to_csv(index=False))
    with pytest.raises(hp.InputError, match=f"(?i)line {2 + np.isnan(values).argmax()}.*missing"):
        load(kind, path)
    assert np.array_equal(hp.read_table(path)["x"], values, equal_nan=True)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_empty_row_among_numbers_is_skipped_with_a_note(ending, file):
    gapped = load("vector", file("x\n1.5\n\n2.5\n7\n".replace("\n", ending)))
    padded = load("vector", file("x\n\n1.5\n2.5\n7\n\n".replace("\n", ending)))
    assert gapped.data.tolist() == padded.data.tolist() == [1.5, 2.5, 7]
    assert ["empty rows" in " ".join(read.notes) for read in (gapped, padded)] == [True, False]


@pytest.mark.parametrize("rows", [5, 500])
def test_dates_with_points_are_text(rows, file):
    lines = "".join(f"{row % 7},5;{row % 28 + 1:02}.03.2024\n" for row in range(rows))
    table = hp.read_table(file("x;day\n" + lines))
    assert table.to_dict("list") == {"x": [row % 7 + 0.5 for row in range(rows)]}
