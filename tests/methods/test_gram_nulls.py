import numpy as np
import pytest

import hardphase as hp
from hardphase.methods.matrices.gram import as_correlations


def test_the_scan_for_a_block_keeps_its_level_and_power_on_covariances(rng):
    def p_value(loading, draws):
        table = rng.standard_normal((60, 40))
        table[:8] += loading * rng.standard_normal(40)
        matrix = np.cov(table * rng.lognormal(size=(60, 1)))
        return hp.detect("submatrix", matrix, draws=draws, rng=rng).p_value

    assert np.mean([p_value(0, 9) <= 0.1 for _ in range(40)]) < 0.25
    assert p_value(1.5, 39) == 0.025


@pytest.mark.parametrize("problem", ["spiked", "submatrix"])
@pytest.mark.parametrize("samples", [12, 40, 1000])
def test_correlations_with_a_zeroed_diagonal_are_tested_as_correlations(problem, samples, rng):
    whole = np.corrcoef(rng.standard_normal((70, samples)))
    hollow = whole * (1 - np.eye(70))
    first, second = (hp.detect(problem, each, draws=19, rng=0) for each in (whole, hollow))
    assert [change.kind for change in second.changes] == ["gram"]
    assert second.p_value == first.p_value


@pytest.mark.parametrize("scale", [1e-9, 0.01, 0.05])
def test_small_independent_entries_with_a_zero_diagonal_are_no_correlations(scale, rng):
    signs = rng.choice([-1, 1], 70)
    for spike in (0, 0.3, 2):
        upper = np.triu(rng.standard_normal((70, 70)) + spike * np.outer(signs, signs), 1)
        assert as_correlations(scale * (upper + upper.T)) is None
