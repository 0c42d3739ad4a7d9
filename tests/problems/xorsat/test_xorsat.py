import numpy as np
import pytest

import hardphase as hp
from hardphase.errors import InputError
from hardphase.problems.xorsat.equations import equations_of, peel


def rank(rows):
    """Over GF(2), for rows given as integers."""
    basis = {}
    for row in rows:
        while row and row.bit_length() in basis:
            row ^= basis[row.bit_length()]
        if row:
            basis[row.bit_length()] = row
    return len(basis)


def consistent(clauses):
    rows = []
    for clause in clauses:
        row = 1
        for literal in clause:
            row ^= 1 << abs(literal) | (literal < 0)
        rows.append(row)
    return rank(rows) == rank(row >> 1 for row in rows)


def test_elimination_decides_untidy_systems(rng):
    verdicts = []
    for count in rng.integers(1, 30, 150):
        sizes = rng.choice([0, 1, 2, 3, 4, 7], count, p=[0.01, 0.09, 0.2, 0.3, 0.2, 0.2])
        clauses = [(rng.integers(1, 16, s) * rng.choice([-1, 1], s)).tolist() for s in sizes]
        found = hp.xorsat.elimination(clauses)
        true = set(found.answer.tolist())
        failing = sum(sum(each in true for each in clause) % 2 == 0 for clause in clauses)
        verdicts.append(consistent(clauses))
        assert found.metrics["violated"] == failing
        assert found.metrics["solved"] == verdicts[-1] != found.metrics["unsatisfiable"]
    assert 30 < sum(verdicts) < 120


def test_algebra_solves_what_peeling_cannot():
    model = hp.RandomXORSAT(n=5000, ratio=0.95, width=5)
    formula = model.sample(0).data
    found = hp.xorsat.elimination(formula)
    assert found.metrics["solved"]
    assert found.metrics["free"] > 1024
    assert hp.xorsat.peeling(formula).metrics["core"] > 4000
    assert hp.xorsat.elimination(formula, time_limit=1e-9).status == "time-limit"
    assert model.phase() == "easy"


def test_a_dense_part_of_low_rank_and_several_bands_is_solved():
    """Each equation stands twice, and there are far fewer of them than variables."""
    formula = hp.RandomXORSAT(n=5000, ratio=0.6, width=9).sample(0).data
    clauses = [list(clause) for clause in formula.clauses]
    found = hp.xorsat.elimination(2 * clauses)
    true = set(found.answer.tolist())
    assert found.metrics["free"] > 2048
    assert all(sum(each in true for each in clause) % 2 for clause in clauses)
    denial = [-clauses[0][0], *clauses[0][1:]]
    assert hp.xorsat.elimination([*clauses, *clauses, denial]).metrics["unsatisfiable"]


def test_an_overdetermined_planted_system_gives_its_assignment_back():
    model = hp.RandomXORSAT(n=300, ratio=5, planted=True)
    instance = model.sample(0)
    assert np.array_equal(hp.solve("xorsat", instance.data).answer, instance.truth)
    assert hp.solve("xorsat", model.sample_null(0).data).metrics["unsatisfiable"]


@pytest.mark.parametrize("ratio", [0.79, 0.85, 1.1])
def test_the_core_has_its_predicted_size(ratio):
    model = hp.RandomXORSAT(n=50_000, ratio=ratio)
    degrees = peel(equations_of(model.sample(0).data))[1]
    assert (degrees > 0).mean() == pytest.approx(model.quantities()["core_share"], abs=0.02)


@pytest.mark.parametrize(
    ("width", "clustering", "satisfiability"),
    [(2, 0.5, 0.5), (3, 0.8184691608, 0.9179352767), (4, 0.7722798398, 0.9767701649)],
)
def test_thresholds_match_the_reference(width, clustering, satisfiability):
    known = hp.RandomXORSAT(n=10, ratio=1, width=width).thresholds()
    found = [known[name].value for name in ("clustering", "condensation", "satisfiability")]
    assert found == pytest.approx([clustering, satisfiability, satisfiability], rel=1e-8)


def test_each_kind_of_formula_is_sent_to_its_own_problem():
    with pytest.raises(InputError, match="Solve it as xorsat"):
        hp.solve("sat", hp.RandomXORSAT(n=9, ratio=1).sample(0).data)
    with pytest.raises(InputError, match="Solve it as sat"):
        hp.solve("xorsat", hp.RandomSAT(n=9, ratio=1).sample(0).data)
