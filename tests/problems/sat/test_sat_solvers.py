import itertools

import numpy as np
import pytest

import hardphase as hp
from hardphase.data.formula import as_formula
from hardphase.errors import InputError
from hardphase.methods.factor_graphs.local_search import Effort
from hardphase.problems.sat.clauses import FREE, Clauses, Partial
from hardphase.problems.sat.focused_metropolis import metropolis_rule
from hardphase.problems.sat.probsat import probsat_rule
from hardphase.problems.sat.walker import FormulaWalker

ALGORITHMS = list(hp.sat.PROBLEM.algorithms)


def untidy(rng, n, count):
    """Clauses of mixed widths, with repeated and opposite literals."""
    return [
        (rng.integers(1, n + 1, size) * rng.choice([-1, 1], size)).tolist()
        for size in rng.choice([1, 2, 3, 3, 3, 4, 6], count)
    ]


def violated(clauses, literals):
    return sum(not set(clause) & set(literals) for clause in clauses)


def fewest_violated(clauses, n):
    assignments = itertools.product(*([v, -v] for v in range(1, n + 1)))
    return min(violated(clauses, each) for each in assignments)


@pytest.mark.parametrize("name", ["auto", "probsat", "focused-metropolis"])
def test_small_untidy_formulas_get_their_best_assignment(name, rng):
    for count in range(4, 40, 3):
        clauses = [*untidy(rng, 7, count), [7, -7]]
        found = hp.solve("sat", clauses, algorithm=name, budget=20_000, rng=rng)
        left, least = violated(clauses, found.answer.tolist()), fewest_violated(clauses, 7)
        assert found.metrics["violated"] == left <= least + (least > 0)
        assert found.status == ("not-converged" if least else "ok")
        assert "unsatisfiable" not in found.metrics


def test_the_complete_solver_proves_what_enumeration_finds(rng):
    pytest.importorskip("pysat")
    for count in range(4, 40, 3):
        clauses = [*untidy(rng, 7, count), [7, -7]]
        found, satisfiable = hp.sat.cdcl(clauses, rng=0), not fewest_violated(clauses, 7)
        assert (found.metrics["solved"], found.metrics["unsatisfiable"]) == (
            satisfiable,
            not satisfiable,
        )
    hard = hp.sat.cdcl(hp.RandomSAT(n=400, ratio=4.6).sample(0).data, budget=100)
    assert (hard.status, hard.metrics["unsatisfiable"]) == ("not-converged", False)


@pytest.mark.parametrize("rule", [probsat_rule, metropolis_rule])
def test_the_walker_keeps_its_scores_and_its_best_assignment(rule, rng):
    formula = as_formula(untidy(rng, 30, 200))
    clauses = Clauses.of(formula)
    walker = FormulaWalker(clauses, rule(clauses), rng).run(Effort(5000, None, 0))
    values, lists = walker._state.values, formula.clauses

    def failing(values):
        true = set(np.where(values, 1, -1) * np.arange(1, 31))
        return {number for number, clause in enumerate(lists) if not true & set(clause)}

    now = failing(values)
    for variable, score in enumerate(walker._state.scores):
        after = failing(values ^ (np.arange(30) == variable))
        assert score == (len(after) - len(now) if rule is metropolis_rule else len(after - now))
    assert walker.fewest == formula.violated(walker.best) <= len(now)


def test_units_propagate_along_a_long_chain():
    chain = [[-v, v + 1] for v in range(20_000, 0, -1)]
    partial = Partial(Clauses.of(as_formula([*chain, [1], [20_002, 20_003]])))
    assert partial.values.tolist() == [1] * 20_001 + [FREE] * 2
    assert Partial(Clauses.of(as_formula([*chain, [1], [-20_001]]))).contradicted


def test_surveys_solve_what_as_short_a_search_cannot():
    formula = hp.RandomSAT(n=10_000, ratio=4.15).sample(1).data
    assert hp.sat.survey_decimation(formula, budget=500_000, rng=0).metrics["solved"]
    assert not hp.sat.probsat(formula, budget=500_000, rng=0).metrics["solved"]


def test_bp_has_the_exact_marginals_of_a_tree():
    clauses = [[1, -2, 3], [3, 4], [-4, 5, 6, -7], [-1]]
    solutions = [
        each for each in itertools.product(*([v, -v] for v in range(1, 8)))
        if not violated(clauses, each)
    ]  # fmt: skip
    found = hp.sat.bp(clauses, reinforcement=0, rng=0).details["probability"]
    assert found == pytest.approx((np.array(solutions) > 0).mean(axis=0), abs=1e-4)


@pytest.mark.parametrize(("width", "ratio"), [(3, 5), (4, 14)])
def test_the_default_finds_a_planted_solution_above_kesten_stigum(width, ratio):
    model = hp.RandomSAT(n=2000, ratio=ratio, width=width, planted=True)
    instance = model.sample(0)
    scores = model.score(instance, hp.sat.auto(instance.data, budget=3 * 10**6, rng=0))
    assert scores["solved"]
    assert scores["overlap"] > 0.5


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_time_limit_is_kept(name):
    if name == "cdcl":
        pytest.importorskip("pysat")
    formula = hp.RandomSAT(n=500, ratio=5).sample(0).data
    found = hp.solve("sat", formula, algorithm=name, time_limit=1e-3)
    assert found.status == "time-limit"
    assert found.metrics["violated"] == violated(formula.clauses, found.answer.tolist()) > 0


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "cdcl"])
@pytest.mark.parametrize(("clauses", "left"), [([], 0), ([[]], 1), ([[2], [], [1, -1]], 1)])
def test_empty_formulas_and_clauses(name, clauses, left):
    assert hp.solve("sat", clauses, algorithm=name).metrics["violated"] == left


@pytest.mark.parametrize("data", [[[1, 0]], [[1.5]], [1, 2], [[2**40]], [[[1]]]])
def test_what_is_no_formula_is_refused(data):
    with pytest.raises(InputError, match=r"literal|whole numbers"):
        hp.solve("sat", data)


def test_text_is_no_formula():
    with pytest.raises(InputError, match="read_formula"):
        hp.solve("sat", "1 2 0")
    with pytest.raises(InputError, match=r"literal|whole numbers"):
        hp.sat.auto("1 2 0")
