"""Variables as numbered levels, from which any pair's shared samples are ranked without a sort."""

import numpy as np

from corrkit._runtime.arrays import Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled
from corrkit._runtime.threads import run_in_chunks


class Levels:
    """Each value's place among its variable's distinct values, from 1; 0 where it is missing."""

    def __init__(self, data: Floats) -> None:
        self.codes: Ints32 = np.empty(data.shape, np.int32)
        #: The samples of each variable from its lowest value up, with the missing ones last.
        self.order = np.empty(data.shape, np.int32)
        self.n_levels = np.empty(len(data), np.int64)

        def encode(part: slice) -> None:
            self.order[part] = np.argsort(data[part], axis=1)
            _encode(data[part], self.order[part], self.codes[part], self.n_levels[part])

        run_in_chunks(encode, len(data), width=data.shape[1], label="Ranking")

    def space(self, n_rows: int) -> Ints:
        """Make working rows that can be indexed by level."""
        return np.empty((n_rows, self.codes.shape[1] + 1), np.int64)


@compiled
def _encode(data: Floats, order: Ints32, codes: Ints32, n_levels: Ints) -> None:
    for row in range(len(data)):
        level, previous = 0, np.nan
        for k in order[row]:
            value = data[row, k]
            level += value == value and value != previous
            codes[row, k] = level if value == value else 0
            previous = value
        n_levels[row] = level


@compiled
def tally(x: Ints32, y: Ints32, counts_x: Ints, counts_y: Ints) -> int:
    """Count the shared samples at each level of each variable, and in all."""
    for level in range(len(counts_x)):
        counts_x[level] = 0
    for level in range(len(counts_y)):
        counts_y[level] = 0
    n = 0
    for k in range(len(x)):
        shared = (x[k] > 0) & (y[k] > 0)
        counts_x[np.uint32(x[k])] += shared
        counts_y[np.uint32(y[k])] += shared
        n += shared
    return n


@compiled
def cross_table(x: Ints32, y: Ints32, top_x: int, top_y: int) -> tuple[Floats, int]:
    """Count the shared samples at each two levels, and in all. Level 0 stays empty."""
    table, n = np.zeros((top_x + 1, top_y + 1)), 0
    for k in range(len(x)):
        shared = (x[k] > 0) & (y[k] > 0)
        table[np.uint32(x[k]), np.uint32(y[k])] += shared
        n += shared
    return table, n


@compiled
def rank_levels(counts: Ints, n: int, ranks: Ints) -> float:
    """Write twice each level's centred mid-rank, and return their sum of squares."""
    below, square = 0, 0.0
    ranks[0] = 0
    for level in range(1, len(counts)):
        rank = 2 * below + counts[level] - n
        ranks[level] = rank
        square += float(rank * rank) * counts[level]
        below += counts[level]
    return square


@compiled
def untied_pairs(counts: Ints, n: int) -> int:
    """Count the pairs of samples that differ in level."""
    total = n * n
    for level in range(len(counts)):
        total -= counts[level] * counts[level]
    return total // 2


@compiled
def concordance(order: Ints32, x: Ints32, y: Ints32, tree: Ints, seen: Ints, each: Ints) -> int:
    """Sum sign(y − other y) over the pairs in which the other x comes earlier in `order`.

    Each shared sample's own part goes in `each`. A Fenwick tree over the levels of `y` makes this
    O(n log n).
    """
    for level in range(len(tree)):
        tree[level] = seen[level] = 0
    total = n_seen = start = 0
    for at in range(len(order)):
        k = order[at]
        if x[k] == 0 or y[k] == 0:
            continue
        # Samples enter the tree only once x has moved past them.
        while x[order[start]] != x[k]:
            node = np.int64(y[order[start]]) if x[order[start]] else 0
            start += 1
            if node:
                n_seen += 1
                seen[node] += 1
                while node < len(tree):
                    tree[np.uint64(node)] += 1
                    node += node & -node
        lower, node = 0, np.int64(y[k] - 1)
        while node:
            lower += tree[np.uint64(node)]
            node &= node - 1
        each[k] = 2 * lower + seen[y[k]] - n_seen
        total += each[k]
    return total


@compiled
def concordance_of_each(order: Ints32, x: Ints32, y: Ints32, n_levels: int, each: Ints) -> int:
    """Write each shared sample's concordant less discordant partners, and return Kendall's S."""
    tree, seen = np.empty(n_levels + 1, np.int64), np.empty(n_levels + 1, np.int64)
    later = np.zeros(len(x), np.int64)
    concordance(order[::-1].copy(), x, y, tree, seen, later)
    total = concordance(order, x, y, tree, seen, each)
    for k in range(len(x)):
        each[k] -= later[k]
    return total
