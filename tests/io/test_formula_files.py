import json

import pytest

import hardphase as hp
from hardphase.cli import main
from hardphase.errors import InputError


def read(tmp_path, text):
    (path := tmp_path / "formula.cnf").write_bytes(text.encode())
    return hp.read_formula(path)


@pytest.mark.parametrize(
    "text",
    [
        "c from SATLIB\nc\np cnf 4  2 \n 1 -2 0\n3 0\n%\n0\n\n",
        "p cnf 4 2\r\n1\r\nc inside\r\n\t-2 0 3 0",
        "\np\tcnf 4 2\r1 -2 0\r3",
    ],
)
def test_the_ways_of_writing_one_formula(tmp_path, text):
    formula = read(tmp_path, text)
    assert (formula.n, formula.clauses, formula.parity) == (4, [[1, -2], [3]], False)


def test_empty_clauses_and_parity_lines(tmp_path):
    assert read(tmp_path, "p cnf 2 2\n0\n1 0\n").clauses == [[], [1]]
    assert read(tmp_path, "p cnf 2 0\n").clauses == []
    formula = read(tmp_path, "p cnf 3 2\nx1 -2 0\nx -3 0\n")
    assert (formula.clauses, formula.parity) == ([[1, -2], [-3]], True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c only\n1 2 0\n", "line 2: Expected the DIMACS header"),
        ("p edge 3 1\ne 1 2\n", "line 1: Expected the DIMACS header"),
        ("p cnf 2 1\n1 3 0\n", "line 2: Expected a literal between -2 and 2.*'3'"),
        ("p cnf 2 2\n1 0\n1.5 0\n", "line 3.*'1.5'"),
        ("p cnf 2 1\n1 - 2 0\n", "'-'"),
        ("p cnf 2 1\n" + "9" * 99 + " 0\n", "'9999"),
        ("p cnf 2 3\n1 0\n2 0\n", "states 3 clauses, and the file holds 2"),
        ("p cnf 2 2\nx1 2 0\n1 0\n", "mixes"),
        ("p cnf 99999999999 1\n1 0\n", "at most"),
    ],
)
def test_malformed_files_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(("problem", "ratio"), [("sat", "8"), ("xorsat", "3")])
def test_a_planted_formula_goes_through_the_command_line(tmp_path, capsys, problem, ratio):
    formula, truth = str(tmp_path / "f.cnf.gz"), str(tmp_path / "truth.csv")
    flags = "--n", "120", "--ratio", ratio, "--planted", "true", "--seed", "1", "--truth", truth
    assert main(["sample", problem, *flags, "--out", formula]) == 0
    model = hp.get_problem(problem).model(n=120, ratio=ratio, planted=True)
    assert hp.read_formula(formula).to_dict() == model.sample(1).data.to_dict()
    capsys.readouterr()
    assert main(["solve", problem, formula, "--truth", truth, "--seed", "1", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [abs(literal) for literal in found["answer"]] == [*range(1, 121)]
    assert found["metrics"]["violated"] == 0
    assert found["metrics"]["overlap"] > 0.8


@pytest.mark.parametrize(("name", "left"), [("uf20-01", 0), ("uf250-01", 0), ("uuf100-01", 1)])
def test_satlib_files_get_their_best_assignment(shared, name, left):
    formula = hp.read_formula(shared / f"data/constraint/{name}.cnf")
    assert hp.solve("sat", formula, rng=0).metrics["violated"] == left


@pytest.mark.parametrize(
    "output", ["c 12 3\r\ns SATISFIABLE\r\nv 1 -2\r\nv -3 4 0\r\nc 0.1 s\r\n", "SAT\n1 -2 -3 4 0\n"]
)
def test_a_sat_solvers_output_is_an_answer(output, file):
    assert hp.io.load_truth(file(output), "other", None, 4).tolist() == [1, -2, -3, 4]
    with pytest.raises(hp.InputError, match="UNKNOWN', with no assignment"):
        hp.io.load_truth(file("c hello\ns UNKNOWN\n"), "other", None, 4)
