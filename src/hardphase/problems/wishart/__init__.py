"""The spiked Wishart problem: the real principal components of a table."""

from hardphase.core.problem import Examples, Metric, Problem
from hardphase.data.table import as_cells, as_table
from hardphase.problems.wishart.amp import amp
from hardphase.problems.wishart.components import components
from hardphase.problems.wishart.detection import TESTS, extreme_eigenvalue
from hardphase.problems.wishart.model import SpikedWishart, compare
from hardphase.problems.wishart.pca import pca
from hardphase.problems.wishart.planting import PLANTING
from hardphase.problems.wishart.reporting import REPORTER, picture

__all__ = ["PROBLEM", "SpikedWishart", "amp", "components", "extreme_eigenvalue", "pca"]


PROBLEM = Problem(
    name="wishart",
    model=SpikedWishart,
    signal="spike",
    metrics={"overlap": Metric("squared cosine")},
    data="table",
    answer="other",
    prepare=as_cells,
    plain=as_table,
    algorithms={"components": components, "pca": pca, "amp": amp},
    sweep_algorithms=("pca",),
    tests=TESTS,
    examples=Examples(
        tiny={"n": 30, "dim": 8, "spike": 3}, strong={"n": 300, "dim": 40, "spike": 8}
    ),
    compare=compare,
    picture=picture,
    reporter=REPORTER,
    planting=PLANTING,
)
