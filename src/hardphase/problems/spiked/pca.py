"""Principal component analysis of a spiked matrix."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.methods.linalg.products import COARSE
from hardphase.methods.matrices.gram import Samples
from hardphase.problems.spiked.preparation import fit_spectrum
from hardphase.problems.spiked.scores import as_outputs, scored
from hardphase.problems.spiked.spectrum import Eigensolver, Matrix


@algorithm(as_outputs)
def pca(
    matrix: Matrix,
    *,
    rank: Count = 1,
    channel: ChannelLike | None = None,
    noise_level: Positive | None = None,
    samples: Samples | None = None,
    gram: bool | None = None,
    tolerance: Positive = 1e-4,
    exact_products: bool = False,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The top eigenvectors, optimally shrunk.

    An eigenvalue of sqrt(snr) + 1 / sqrt(snr) noise levels has a unit eigenvector v whose squared
    cosine with x is c = 1 - 1 / snr (@benaychgeorges2011). The answer is sqrt(c n) v, the multiple
    with the least error in both x and x x^T. Lanczos takes a few dozen products of O(n^2), more
    near snr = 1. Unless `exact_products`, they may round the entries by `tolerance` / 2 of the
    noise's deviation. `gram` says whether the matrix holds inner products, of so many `samples`.
    Given a `channel`, the matrix is replaced by its scores.

    On a lazy matrix, Lanczos gets about 120 products.

    >>> signs = np.resize([1.0, -1.0], 200)
    >>> noise = np.random.default_rng(0).standard_normal((200, 200))
    >>> found = pca(noise + noise.T + np.outer(signs, signs), rng=0)
    >>> bool(abs(np.sign(found.answer) @ signs) == 200), found.metrics["outliers"]
    (True, 1)
    """
    precision = 0 if exact_products else min(tolerance / 2, COARSE)
    solver = Eigensolver(np.random.default_rng(rng), tolerance, precision, Deadline(time_limit))
    matrix, noise_level = scored(matrix, channel, noise_level)
    spectrum = fit_spectrum(
        matrix, rank, solver, noise_level=noise_level, samples=samples, gram=gram
    )
    return spectrum.result(spectrum.shrunk(), spectrum.status)
