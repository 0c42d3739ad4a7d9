"""An instance: the parameters and the key from which any part of the tree follows."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import scipy

from hardphase.core.results import Result, Status
from hardphase.core.validation import Bounds, coerce
from hardphase.errors import InputError
from hardphase.methods.ensembles.gaussian_tree import MOST_LEVELS, GaussianTree
from hardphase.problems.crem.covariance import as_covariance

Depth = Annotated[int, Bounds(at_least=1, at_most=10**7)]
Beta = Annotated[float, Bounds(at_least=0, at_most=10**6)]
#: A number of levels that are written out in full.
Levels = Annotated[int, Bounds(at_least=1, at_most=MOST_LEVELS)]
FirstLevels = Annotated[int, Bounds(at_least=0, at_most=MOST_LEVELS)]

#: The greatest depth at which laws on the leaves are listed.
EXACT_DEPTH = 22
_FIELDS = ("depth", "beta", "covariance", "key")


class EnergyTree(GaussianTree):
    """The CREM's tree. A node of level n has the variance `variances[n]` = depth A(n / depth)."""

    def __init__(self, depth: int, beta: float, covariance: Any, key: int) -> None:
        depth = coerce("depth", depth, Depth)
        self.beta, self.covariance = coerce("beta", beta, Beta), as_covariance(covariance)
        self.variances = depth * self.covariance(np.arange(depth + 1) / depth)
        rises = self.variances.copy()
        rises[1:] -= self.variances[:-1]
        super().__init__(np.sqrt(np.maximum(rises, 0, out=rises), out=rises), key)

    def to_dict(self) -> dict[str, Any]:
        """All that is needed to build this tree again."""
        values = self.depth, self.beta, str(self.covariance), self.key
        return dict(zip(_FIELDS, values, strict=True))

    def __repr__(self) -> str:
        return f"EnergyTree({', '.join(f'{k}={v!r}' for k, v in self.to_dict().items())})"

    def at(self, beta: float | None) -> "EnergyTree":
        """The same tree, at another beta if one is given."""
        same = beta is None or beta == self.beta
        return self if same else as_tree(self.to_dict() | {"beta": beta})

    def annealed(self) -> np.ndarray:
        """log E Z_n = n log 2 + beta^2 a(n) / 2, for each level n."""
        return np.arange(self.depth + 1) * math.log(2) + self.beta**2 * self.variances / 2

    def require_listable(self) -> None:
        """Refuse at once a tree that is too deep for exact laws."""
        if self.depth > EXACT_DEPTH:
            raise InputError(
                f"Exact laws need a depth of at most {EXACT_DEPTH}, not {self.depth}. Choose a "
                "smaller depth; the algorithms and the view `paths` work at any."
            )

    def log_gibbs(self) -> np.ndarray:
        """The log of each leaf's Gibbs probability exp(beta X) / Z, in binary order."""
        self.require_listable()
        return scipy.special.log_softmax(self.beta * self.level(self.depth))

    def result(self, leaf: np.ndarray, law: Any, status: Status = "ok", **metrics: float) -> Result:
        """A leaf with its energy. `law()` lists each leaf's log chance, where that is known."""
        metrics = {"energy": self.height(leaf) / self.depth} | metrics
        return Result(leaf.astype(np.int8), status, metrics, details={"law": law} if law else {})

    def cut_short(self, node: np.ndarray, rng: np.random.Generator | None = None) -> Result:
        """A leaf under the node where time ran out: uniform, or without `rng` the first."""
        left = self.depth - len(node)
        rest = np.zeros(left, np.int64) if rng is None else rng.integers(2, size=left)
        return self.result(np.concatenate([node, rest]), None, "time-limit")


def as_tree(data: object) -> EnergyTree:
    """A tree, from itself or from its `to_dict()`."""
    if isinstance(data, EnergyTree):
        return data
    fields: dict[str, Any]
    fields = {"covariance": "brw"} | dict(data) if isinstance(data, Mapping) else {}
    if missing := [name for name in _FIELDS if name not in fields]:
        raise InputError(
            f"A CREM instance lacks {', '.join(missing)}. Draw one with `hardphase sample crem` "
            "or CREM(...).sample().data."
        )
    return EnergyTree(*(fields[name] for name in _FIELDS))
