"""The compiled loops of `code`.

Vertices are numbered by arrival. Vertex v names `names[starts[v]:starts[v + 1]]`, which came
before it, in ascending order. `stubs[u, t]` counts the times that u will be named with kind t.
All of them have been named in the end, so several networks can arrive one after another.
"""

import numpy as np
from numpy import uint32

from hardphase._runtime.jit import REORDER, kernel


def closure_chances(
    starts: np.ndarray,
    names: np.ndarray,
    kinds: np.ndarray,
    stubs: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    reach: int,
) -> np.ndarray:
    """Each name's chance as a friend of one named before it; -1 where no friend is on offer.

    The step from a named x to its friend u weighs appeal[u] / degree[x], where `appeal` is the
    share of u's stubs that are free. `offers[x]` sums it over x's friends. To spare a hub's
    friends an update at each of its edges, an appeal is renewed only when it has halved.
    """
    (n, count), probabilities = stubs.shape, np.full(len(names), -1, np.float32)
    scratch = *np.zeros((2, n, count)), *np.zeros((2, count)), np.full(n, -1)
    lists = starts, names, kinds, stubs.copy(), indptr, indices
    _closure_chances(*lists, 1 / np.diff(indptr), reach, probabilities, *scratch)
    return probabilities


@kernel(_nrt=False)
def _closure_chances(
    starts: np.ndarray,
    names: np.ndarray,
    kinds: np.ndarray,
    free: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    step: np.ndarray,
    reach: int,
    probabilities: np.ndarray,
    appeal: np.ndarray,
    offers: np.ndarray,
    total: np.ndarray,
    taken: np.ndarray,
    named_by: np.ndarray,
) -> None:
    count = len(total)
    for v in range(len(free)):
        for e in range(starts[v], min(starts[v + 1], starts[v] + reach)):
            u, nearness = names[e], 0.0
            for place in range(starts[u], starts[u + 1]):
                x = uint32(names[place])
                if named_by[x] == v:
                    nearness += step[x]
                    for t in range(count):
                        taken[t] += appeal[x, t]
            if total[kinds[e]] > 1e-12:
                probabilities[e] = nearness * appeal[u, kinds[e]] / total[kinds[e]]
            named_by[u] = v
            for t in range(count):
                total[t] += step[u] * (offers[u, t] - taken[t]) - nearness * appeal[u, t]
                taken[t] = 0
        for e in range(starts[v], starts[v + 1]):
            u, t = names[e], kinds[e]
            free[u, t] -= 1
            if 2 * free[u, t] * step[u] <= appeal[u, t]:
                value = free[u, t] * step[u]
                _renew(np.int64(u), np.int64(t), value, indptr, indices, appeal, offers)
        for t in range(count):
            total[t] = 0
            if free[v, t]:
                _renew(v, t, free[v, t] * step[v], indptr, indices, appeal, offers)


@kernel(_nrt=False)
def _renew(
    u: int,
    kind: int,
    value: float,
    indptr: np.ndarray,
    indices: np.ndarray,
    appeal: np.ndarray,
    offers: np.ndarray,
) -> None:
    change, appeal[u, kind] = value - appeal[u, kind], value
    for place in range(indptr[u], indptr[u + 1]):
        offers[uint32(indices[place]), kind] += change


def free_stubs(
    starts: np.ndarray,
    names: np.ndarray,
    kinds: np.ndarray,
    stubs: np.ndarray,
    labels: np.ndarray,
    full: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """For each name, the free stubs of its kind that it has, and those that it was chosen among.

    The latter are by group if `full`, and else outside and inside the namer's group.
    """
    groups, count = labels.max() + 1, stubs.shape[1]
    own = np.empty(len(names), np.float32)
    offers = np.empty((len(names), groups if full else 2), np.float32)
    pools = np.zeros((groups, count), np.int64), np.zeros(count, np.int64)
    _free_stubs(starts, names, kinds, stubs.copy(), labels, full, own, offers, *pools)
    return own, offers


@kernel(_nrt=False)
def _free_stubs(
    starts: np.ndarray,
    names: np.ndarray,
    kinds: np.ndarray,
    free: np.ndarray,
    labels: np.ndarray,
    full: bool,
    own: np.ndarray,
    offers: np.ndarray,
    pools: np.ndarray,
    whole: np.ndarray,
) -> None:
    groups, count = pools.shape
    for v in range(len(free)):
        for e in range(starts[v], starts[v + 1]):
            u, kind = uint32(names[e]), kinds[e]
            own[e] = free[u, kind]
            if full:
                for group in range(groups):
                    offers[e, group] = pools[group, kind]
            else:
                offers[e, 0] = whole[kind] - pools[labels[v], kind]
                offers[e, 1] = pools[labels[v], kind]
            # Nobody is named twice, so u leaves the pools until v has finished.
            for t in range(count):
                pools[labels[u], t] -= free[u, t]
                whole[t] -= free[u, t]
            free[u, kind] -= 1
        for e in range(starts[v], starts[v + 1] + 1):
            u = uint32(names[e] if e < starts[v + 1] else v)
            for t in range(count):
                pools[labels[u], t] += free[u, t]
                whole[t] += free[u, t]


def fit_mixture(
    closure: np.ndarray,
    own: np.ndarray,
    offers: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    toll: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the preferences by EM, and the share of closure by Newton's method.

    Each array has a row for each order of arrival, and those are fitted apart. The preferences
    form a table, of which name e uses the row `rows[e]` and took `columns[e]`. Closure pays a
    `toll` a name, so that groups get what they explain as well as it does. Returns each name's
    chance as a free stub, and a column of the shares.
    """
    direct, tables = np.empty_like(own), np.ones((len(own), 3, rows.max() + 1, offers.shape[2]))
    orders = zip(closure, own, offers, rows, columns, direct, tables, strict=True)
    return direct, np.array([[_fit_mixture(*order, toll, steps)] for order in orders], np.float32)


@kernel(fastmath=REORDER, _nrt=False)
def _fit_mixture(
    closure: np.ndarray,
    own: np.ndarray,
    offers: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    direct: np.ndarray,
    tables: np.ndarray,
    toll: float,
    steps: int,
) -> float:
    preference, seen, due = tables[0], tables[1], tables[2]
    width, share = offers.shape[1], 0.5
    for step in range(steps):
        for cell in range(len(preference)):
            for c in range(width):
                preference[cell, c] *= seen[cell, c] / due[cell, c]
                # Half an imagined name in each cell keeps the preferences positive.
                seen[cell, c] = due[cell, c] = 0.5
        slope, curvature = 0.0, 1e-9
        # A sample of the names brings the first steps near enough.
        for e in range(0, len(own), 1 + len(own) // 2**13 if step < steps - 2 else 1):
            row, column, total = uint32(rows[e]), uint32(columns[e]), 0.0
            for c in range(width):
                total += preference[row, c] * offers[e, c]
            direct[e], responsibility = own[e] * preference[row, column] / total, 1.0
            # The first steps fit the groups to all names, or closure would keep its head start.
            if step > 1 and closure[e] >= 0:
                inverse = 1 / ((1 - share) * direct[e] + share * closure[e])
                responsibility = (1 - share) * direct[e] * inverse
                excess = (closure[e] - direct[e]) * inverse
                slope, curvature = slope + excess - toll, curvature + excess * excess
            seen[row, column] += responsibility
            for c in range(width):
                due[row, c] += responsibility / total * preference[row, c] * offers[e, c]
        if step > 1:
            share = min(max(share + slope / curvature, share / 4), (share + 3) / 4)
    return share
