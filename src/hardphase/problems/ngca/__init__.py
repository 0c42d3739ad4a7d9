"""Non-Gaussian component analysis: one hidden direction among Gaussian ones."""

from typing import Any

from hardphase.core.detection import Computed, Detector
from hardphase.core.problem import Examples, Metric, Problem
from hardphase.data.table import as_cells, as_table
from hardphase.methods.tables.resampling import ResampledInLaw
from hardphase.problems.ngca import detection, moment_tests
from hardphase.problems.ngca.advantage import GapExample, assess_polynomial
from hardphase.problems.ngca.algorithms.auto import auto
from hardphase.problems.ngca.algorithms.covariance import covariance
from hardphase.problems.ngca.algorithms.douglas_rachford import douglas_rachford
from hardphase.problems.ngca.algorithms.exhaustive import exhaustive
from hardphase.problems.ngca.algorithms.hermite import hermite
from hardphase.problems.ngca.algorithms.pursuit import pursuit
from hardphase.problems.ngca.detection import held_out
from hardphase.problems.ngca.laws.builders import (
    as_law,
    bounded_moments,
    list_decodable,
    matched,
    pancakes,
    robust_mean,
    separated_mixture,
    spike,
)
from hardphase.problems.ngca.laws.contamination import corrupted, huber, total_variation
from hardphase.problems.ngca.laws.law import Law, gaussian_mixture
from hardphase.problems.ngca.laws.programs import moment_program
from hardphase.problems.ngca.model import HiddenDirection, compare
from hardphase.problems.ngca.moment_tests import hermite_energy, norm_power
from hardphase.problems.ngca.oracle import StatisticalOracle
from hardphase.problems.ngca.reporting import REPORTER, picture
from hardphase.problems.ngca.theory import low_degree_norm

__all__ = [
    "PROBLEM",
    "GapExample",
    "HiddenDirection",
    "Law",
    "NonGaussianComponent",
    "StatisticalOracle",
    "as_law",
    "assess_polynomial",
    "auto",
    "bounded_moments",
    "corrupted",
    "covariance",
    "douglas_rachford",
    "exhaustive",
    "gaussian_mixture",
    "held_out",
    "hermite",
    "hermite_energy",
    "huber",
    "list_decodable",
    "low_degree_norm",
    "matched",
    "moment_program",
    "norm_power",
    "pancakes",
    "pursuit",
    "robust_mean",
    "separated_mixture",
    "spike",
    "total_variation",
]


_GAUSSIAN = "One Gaussian with the data's covariance"


def _against_gaussian(statistic: Any, law: Any, changes: Any) -> Detector:
    null = ResampledInLaw(_GAUSSIAN, moment_tests.gaussian_table, statistic=statistic, law=law)
    return Detector(statistic, {"gaussian": null}, changes=changes)


PROBLEM = Problem(
    name="ngca",
    model=HiddenDirection,
    signal="n",
    metrics={
        "overlap": Metric("squared cosine"),
        "recovered": Metric("squared cosine of 0.8 reached", rate=True),
    },
    data="table",
    answer="values",
    prepare=as_cells,
    plain=as_table,
    algorithms={
        "auto": auto,
        "covariance": covariance,
        "hermite": hermite,
        "pursuit": pursuit,
        "douglas-rachford": douglas_rachford,
        "exhaustive": exhaustive,
    },
    sweep_algorithms=("hermite", "pursuit"),
    tests={
        "held-out": Detector(
            held_out,
            {
                "elliptical": Computed(
                    "Any law with no special direction, heavy tails allowed",
                    detection.elliptical_p_value,
                ),
                "gaussian": Computed(_GAUSSIAN, detection.gaussian_p_value),
            },
            changes=detection.held_out_changes,
        ),
        "hermite": _against_gaussian(
            hermite_energy, moment_tests.hermite_energy_law, moment_tests.hermite_changes
        ),
        "norm-power": _against_gaussian(
            norm_power, moment_tests.norm_power_law, moment_tests.norm_power_changes
        ),
    },
    examples=Examples(
        tiny={"n": 60, "dim": 3, "hidden": "pancakes:2"},
        strong={"n": 1000, "dim": 6, "hidden": "pancakes:2"},
    ),
    compare=compare,
    picture=picture,
    reporter=REPORTER,
)


def __getattr__(name: str) -> Any:
    # Importing scikit-learn would double the start-up time of every command.
    if name == "NonGaussianComponent":
        from hardphase.problems.ngca.estimator import NonGaussianComponent

        return NonGaussianComponent
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
