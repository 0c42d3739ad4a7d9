"""Probabilities from logits, in single precision."""

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.methods.elementary import exp32

f32 = np.float32

#: Smaller probabilities would end as subnormal numbers, which slow every later product.
LOWEST_LOGIT = f32(-30)


def softmax(logits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Turn float32 logits (groups, n) plus offsets into probabilities in place; their logsumexp."""
    peaks, totals = np.full(logits.shape[1], -np.inf, f32), np.zeros(logits.shape[1], f32)
    _softmax(logits, offsets.astype(f32), peaks, totals)
    logits *= 1 / totals
    return (peaks + np.log(totals)).astype(float)


@kernel(fastmath={"contract"})
def _softmax(
    logits: np.ndarray, offsets: np.ndarray, peaks: np.ndarray, totals: np.ndarray
) -> None:
    groups, count = logits.shape
    for k in range(groups):
        offset = offsets[k]
        for i in range(count):
            logit, peak = logits[k, i] + offset, peaks[i]
            peaks[i] = logit if logit > peak else peak
    for k in range(groups):
        offset = offsets[k]
        for i in range(count):
            logit = logits[k, i] + offset - peaks[i]
            logits[k, i] = weight = exp32(logit if logit > LOWEST_LOGIT else LOWEST_LOGIT)
            totals[i] += weight
