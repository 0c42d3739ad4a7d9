"""Gaussian clusters in a point cloud, below the spectral threshold too."""

from typing import Any

from hardphase.core.detection import Computed, Detector
from hardphase.core.problem import Examples, Metric, Planting, Problem
from hardphase.data.table import as_cells, as_table
from hardphase.methods.tables.resampling import ResampledInLaw
from hardphase.problems.mixture import planting
from hardphase.problems.mixture.algorithms.amp import amp
from hardphase.problems.mixture.algorithms.auto import auto
from hardphase.problems.mixture.algorithms.components import components
from hardphase.problems.mixture.algorithms.double_chain import double_chain
from hardphase.problems.mixture.algorithms.em import em
from hardphase.problems.mixture.algorithms.exact import exact
from hardphase.problems.mixture.algorithms.hierarchical import hierarchical
from hardphase.problems.mixture.algorithms.lloyd import lloyd
from hardphase.problems.mixture.algorithms.order4 import order4
from hardphase.problems.mixture.algorithms.sdp import certify, sdp
from hardphase.problems.mixture.algorithms.spectral import spectral
from hardphase.problems.mixture.detection.clumping import clumping, gaussian_p_value
from hardphase.problems.mixture.detection.top_share import spherical_noise, top_share, top_share_law
from hardphase.problems.mixture.detection.valley import changes, flat_p_value, valley
from hardphase.problems.mixture.model import GaussianClusters, compare
from hardphase.problems.mixture.polynomials import (
    labelled_polynomial,
    same_group_scores,
    template_polynomial,
)
from hardphase.problems.mixture.reporting import REPORTER, picture
from hardphase.problems.mixture.templates import Template, log_correlation_bound
from hardphase.problems.mixture.theory import state_evolution

__all__ = [
    "PROBLEM",
    "GaussianClusters",
    "MixtureClustering",
    "Template",
    "amp",
    "auto",
    "clumping",
    "components",
    "double_chain",
    "em",
    "exact",
    "hierarchical",
    "labelled_polynomial",
    "lloyd",
    "log_correlation_bound",
    "order4",
    "same_group_scores",
    "sdp",
    "spectral",
    "state_evolution",
    "template_polynomial",
    "top_share",
    "valley",
]


_ALGORITHMS = (
    auto, components, lloyd, hierarchical, spectral, sdp, em, amp, order4, double_chain, exact
)  # fmt: skip
_UNIMODAL = Computed(
    "One peak along every line, however flat, skewed or heavy-tailed", flat_p_value
)
_GAUSSIAN = Computed("One Gaussian with the data's covariance", gaussian_p_value)
_SPHERICAL = ResampledInLaw(
    "One Gaussian with equal, independent columns",
    spherical_noise,
    statistic=top_share,
    law=top_share_law,
)

PROBLEM = Problem(
    name="mixture",
    model=GaussianClusters,
    signal="separation",
    metrics={
        "accuracy": Metric("share labelled correctly"),
        "adjusted_rand": Metric("adjusted Rand index", low=-0.5),
        "oracle_accuracy": Metric("accuracy of the oracle that knows the means"),
        "oracle_gap": Metric("accuracy lost against the oracle", higher_is_better=False, low=-1),
    },
    data="table",
    prepare=as_cells,
    plain=as_table,
    algorithms={function.__name__.replace("_", "-"): function for function in _ALGORITHMS},
    sweep_algorithms=("lloyd", "em", "amp"),
    tests={
        "valley": Detector(valley, {"unimodal": _UNIMODAL}, [("clumping", "gaussian")], changes),
        "clumping": Detector(clumping, {"gaussian": _GAUSSIAN}, changes=changes),
        "spectral": Detector(top_share, {"spherical": _SPHERICAL}),
    },
    examples=Examples(
        tiny={"n": 14, "dim": 3, "groups": 2, "separation": 6},
        strong={"n": 300, "dim": 10, "groups": 3, "separation": 30},
    ),
    compare=compare,
    picture=picture,
    reporter=REPORTER,
    certify=certify,
    planting=Planting("separation", planting.separation_bracket, planting.plant_clusters),
)


def __getattr__(name: str) -> Any:
    # scikit-learn is slow to import, and most commands never need this class.
    if name == "MixtureClustering":
        from hardphase.problems.mixture.estimator import MixtureClustering

        return MixtureClustering
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
