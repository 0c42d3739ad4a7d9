"""Numbering the distinct names among many cells."""

import secrets

import numpy as np

from hardphase.io.text import kernels
from hardphase.io.text.cells import Cells, spelled


def factorize(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """A code for each cell, and the distinct texts in the order of their codes.

    Plain integers come in rising order, and any other names in order of appearance.
    """
    if cells.all_integers and cells.starts.size:
        ids = cells.scanned[1]
        if ids.min() < 0 or ids.max() > 4 * ids.size:
            distinct, codes = np.unique(ids, return_inverse=True)
            return codes.reshape(ids.shape), spelled(distinct)
        present = np.zeros(ids.max() + 1, bool)
        present[ids] = True
        return (np.cumsum(present, dtype=np.int32) - 1)[ids], spelled(np.flatnonzero(present))
    codes, names = _encoded(*cells.arrays())
    words = str(names.data, "utf-8").replace('""', '"').split("\0")[:-1]
    return codes.reshape(cells.shape), np.array(words, object)


def _encoded(
    text: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's code, and the distinct texts with a NUL after each."""
    # The salt never shows in the result; it keeps a file from being made of collisions.
    salt = np.uint64(secrets.randbits(64) | 1)
    codes, keys = np.empty(len(starts), np.int32), np.empty(kernels.BATCH, np.uint64)
    table, names = np.zeros((2**15, 2), np.uint64), np.zeros(len(text) + len(starts) + 1, np.uint8)
    done = seen = size = 0
    while True:
        done, seen, size = kernels.encode(
            text, starts, ends, salt, table, keys, names, codes, done, seen, size
        )
        if done == len(starts):
            return codes, names[:size]
        full, table = table, np.zeros((2 * len(table), 2), np.uint64)
        kernels.rehash(full, table)
