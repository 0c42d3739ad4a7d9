"""Correlation, covariance and Gram matrices, whose entries are not independent even in pure noise.

For p independent variables and N degrees of freedom, the correlations have the variance 1 / N, as
a Wigner matrix might. But their top eigenvalue, (1 + sqrt(p / N))^2, exceeds its by p / N.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.core.results import Change
from hardphase.core.validation import Bounds
from hardphase.data.operator import DenseOperator
from hardphase.errors import InputError
from hardphase.methods.ensembles.goe import standard_normals
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.matrices.moments import off_diagonal_moments

Samples = Annotated[int, Bounds(at_least=3)]

#: A matrix of lower rank than this is a signal without noise, and not a matrix of a few samples.
FEWEST_SAMPLES = 4
#: Rounding, or cells missing pair by pair, may take a correlation or an eigenvalue this far out.
SLACK = 0.05
#: Or an eigenvalue this share of the way from 0 to where independent entries would put it.
INDEFINITE = 0.4
#: The log-likelihood ratio by which independent entries must fit a definite matrix better.
EVIDENCE = 7.0


@dataclass(frozen=True, eq=False)
class Correlations:
    """The correlations of the variables that vary.

    Attributes:
        entries: As float32, with a zero diagonal.
        deviations: Each variable's standard deviation; 0 for one that is left out of `entries`.
        least_dof: A lower bound on the degrees of freedom, from the rank.
        known_dof: The number of samples less 1, if that was given.
    """

    entries: np.ndarray
    deviations: np.ndarray
    least_dof: int = 1
    known_dof: int | None = None

    @property
    def dof(self) -> float:
        """Where it is not known, 1 over the mean squared correlation. A signal lowers that."""
        return self.dof_given(math.hypot(*off_diagonal_moments(self.entries)))

    def dof_given(self, deviation: float) -> float:
        """The degrees of freedom, if noise gives the correlations this deviation."""
        return self.known_dof or max(max(deviation, 1e-7) ** -2, self.least_dof)

    def independent(self, rng: np.random.Generator) -> "Correlations":
        """Those of as many independent Gaussian variables, by Bartlett's decomposition."""
        size, dof = len(self.entries), round(self.dof)
        rank = min(size, dof)
        factor = np.tril(standard_normals((size, rank), rng))
        factor[np.diag_indices(rank)] = np.sqrt(rng.chisquare(dof - np.arange(rank)))
        factor /= np.linalg.norm(factor, axis=1, keepdims=True)
        entries = factor @ factor.T
        np.fill_diagonal(entries, 0)
        return Correlations(entries, np.ones(size), rank, self.known_dof)

    def change(self, dof: float | None = None) -> Change:
        """The note to the user, with any better estimate of the degrees of freedom."""
        samples = f"{round(dof or self.dof) + 1:,} samples"
        if self.known_dof is None:
            samples = (
                f"about {samples}, as the entries' spread suggests (the option samples gives it)"
            )
        return Change(
            "gram",
            f"Took this as a correlation, covariance or Gram matrix of {samples}, and scaled each "
            "variable to unit variance. The option gram=false takes the entries as independent.",
        )


def as_correlations(
    matrix: np.ndarray, samples: int | None = None, gram: bool | None = None
) -> Correlations | None:
    """The correlations in a symmetric matrix of inner products; None for any other matrix.

    Unless `gram` or `samples` says so, a matrix is one if it is about positive semidefinite and
    its entries do not speak against it. A diagonal of zeros stands for ones where they do say so,
    or where the spectrum is that of correlations.
    """
    if gram is False and samples is not None:
        raise InputError("Only a Gram matrix has samples. Leave out samples or gram=false.")
    stated, variances = bool(gram or samples), matrix.diagonal().astype(float)
    # Subtracting the identity leaves rounding errors, far below the other entries.
    largest = np.abs(variances).max(initial=0)
    hollow = not largest or (largest < 1e-6 and largest < 1e-3 * matrix.max())
    if hollow:
        variances = np.ones(len(matrix))
    entries = None if gram is False else _scaled(matrix, variances)
    if entries is None:
        if stated:
            raise InputError(
                "This is no correlation, covariance or Gram matrix of two variables or more: it "
                "has a negative variance, or a correlation beyond 1. Leave out samples and gram."
            )
        return None
    if samples is not None:
        return Correlations(entries, np.sqrt(variances), known_dof=samples - 1)
    size, (mean, deviation) = len(entries), off_diagonal_moments(entries)
    if not stated:
        lowest = 1 + lanczos(DenseOperator(entries), rng=0, end="bottom", max_steps=30).value
        reach = max(2 * deviation * math.sqrt(size) - 1, 0)
        if not (mean or deviation) or lowest < -SLACK - INDEFINITE * reach:
            return None
        if _has_independent_entries(matrix, entries, mean):
            return None
        if hollow and not (lowest > -SLACK and _is_marchenko_pastur(entries)):
            return None
    # N samples give a rank of N at most, which matters where a signal makes N seem less than p.
    rank = _rank(entries) if size * (mean**2 + deviation**2) > 1 else size
    if rank < min(FEWEST_SAMPLES, size) and not stated:
        return None
    return Correlations(entries, np.sqrt(variances), rank)


def _scaled(matrix: np.ndarray, variances: np.ndarray) -> np.ndarray | None:
    """The correlations off the diagonal, if these variances make them such."""
    varying = variances > 0
    if variances.min() < 0 or varying.sum() < 2 or matrix[~varying].any():
        return None
    require_memory(24 * matrix.size, "Scaling this matrix to correlations")
    scales = variances[varying] ** -0.5
    with np.errstate(over="ignore"):
        entries = matrix[np.ix_(varying, varying)] * scales * scales[:, None]
    np.fill_diagonal(entries, 0)
    return entries.astype(np.float32) if np.abs(entries).max() <= 1 + SLACK else None


def _has_independent_entries(matrix: np.ndarray, entries: np.ndarray, mean: float) -> bool:
    """Whether a definite matrix is plainly noise of one level under a large diagonal.

    In inner products, a row's spread grows with its diagonal entry. And a common correlation r
    puts the share r (2 + 3 r) / (2 (1 + r)^2) of the entries' variance into their rows' means,
    where a constant added to independent entries puts none.
    """
    size, (offset, deviation) = len(entries), off_diagonal_moments(matrix)
    if size < len(matrix) or not deviation:
        return False
    raw = (matrix - offset) / deviation
    np.fill_diagonal(raw, 0)
    scaled = entries - np.float32(mean)
    np.fill_diagonal(scaled, 0)
    raw_spread, scaled_spread = (
        np.var(np.log(np.vecdot(rows, rows) + 1e-30)) + 1 / size for rows in (raw, scaled)
    )
    expected = 1 + size * max(mean, 0) * (2 + 3 * mean) / (2 * (1 + max(mean, 0)) ** 2)
    shown = np.var(raw.sum(axis=1)) / size
    ratios = math.log(scaled_spread / raw_spread), math.log(expected) - shown * (1 - 1 / expected)
    return bool(size / 2 * max(ratios) > EVIDENCE)


def _is_marchenko_pastur(entries: np.ndarray) -> bool:
    """Whether the bulk's skewness is about its deviation, as in that law, and clearly not 0.

    That of independent entries is 0, with a standard error of sqrt(6) / n. Two eigenvalues at each
    end are left out, since they may be spikes.
    """
    bulk = np.linalg.eigvalsh(entries.astype(float))[2:-2]
    if len(bulk) < 3 or not (deviation := bulk.std()):
        return False
    skewness = np.mean(((bulk - bulk.mean()) / deviation) ** 3)
    return bool(2.5 * math.sqrt(6) / len(entries) < skewness < 2 * deviation)


def _rank(entries: np.ndarray) -> int:
    """The eigenvalues beyond rounding, whose size the negative ones show."""
    values = 1 + np.linalg.eigvalsh(entries)
    return max(int(np.sum(values > max(-1.5 * values[0], 1e-6 * values[-1]))), 1)
