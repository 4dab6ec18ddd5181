"""The chance that random pairing gives so large a correlation, for variables of any shape.

Student's test is exact for normal variables. Two variables that each have one outlier have a
correlation near 1 whenever the outliers meet, which happens once in n pairings: far more often
than Student's test allows. Here each variable is summarised in a few bins, and the saddlepoint of
`corrkit._inference.saddlepoint` gives the tail of the permutation test.
"""

import math

import numpy as np

from corrkit._columns.shapes import N_BINS, bin_codes, unit_rows
from corrkit._inference.saddlepoint import binned_score, log_factorials
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.compiled import compiled


class Skew:
    """Gives the normal score of the permutation test, for the pairs with a `marked` variable."""

    cost = 2000.0

    def __init__(self, rows: Floats, marked: Bools) -> None:
        self._marked = marked
        self._units = unit_rows(rows)
        self._codes = bin_codes(self._units)
        self._holey = np.count_nonzero(self._codes < 0, axis=1) > 0
        self._log_factorials = log_factorials(rows.shape[1])
        self._margins = np.zeros((len(rows), 2, N_BINS))
        self._n_bins = _own_margins(self._units, self._codes, self._margins)

    def scores(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Give each pair's score; infinity where both variables are normal."""
        out = np.full(len(first), np.inf)
        shapes = self._units, self._codes, self._margins, self._n_bins
        flags = self._marked, self._holey
        _score_pairs(*shapes, *flags, self._log_factorials, first, second, values, out)
        return out


@compiled
def _margin(units: Floats, codes: Ints, partner: Ints, out: Floats) -> int:
    """Write the count and standardised mean of each bin, on the samples that `partner` has too.

    Empty bins are left out, and the result is the number of the others.
    """
    out[:] = 0.0
    for k in range(len(codes)):
        if codes[k] >= 0 and partner[k] >= 0:
            out[0, codes[k]] += 1
            out[1, codes[k]] += units[k]
    n = out[0].sum()
    mean = out[1].sum() / n
    n_bins = 0
    square = 0.0
    for at in range(out.shape[1]):
        if out[0, at]:
            out[1, n_bins] = out[1, at] / out[0, at] - mean
            out[0, n_bins] = out[0, at]
            square += out[0, n_bins] * out[1, n_bins] ** 2
            n_bins += 1
    for at in range(n_bins):
        out[1, at] /= math.sqrt(square / n)
    return n_bins


@compiled
def _own_margins(units: Floats, codes: Ints, margins: Floats) -> Ints:
    n_bins = np.empty(len(units), np.int64)
    for row in range(len(units)):
        n_bins[row] = _margin(units[row], codes[row], codes[row], margins[row])
    return n_bins


@compiled
def _comes_first(x: Floats, y: Floats) -> bool:
    """Order two margins by their content, with the one of more bins first."""
    if x.shape[1] != y.shape[1]:
        return bool(x.shape[1] > y.shape[1])
    for at in range(x.shape[1]):
        if x[0, at] != y[0, at]:
            return bool(x[0, at] > y[0, at])
    return bool(x[1, 0] <= y[1, 0])


@compiled
def _score_pairs(
    units: Floats,
    codes: Ints,
    margins: Floats,
    n_bins: Ints,
    marked: Bools,
    holey: Bools,
    logs: Floats,
    first: Ints,
    second: Ints,
    values: Floats,
    out: Floats,
) -> None:
    shared = np.empty((2, 2, margins.shape[2]))
    for at in range(len(out)):
        i = first[at]
        j = second[at]
        if not (marked[i] or marked[j]):
            continue
        if holey[i] or holey[j]:
            x = shared[0, :, : _margin(units[i], codes[i], codes[j], shared[0])]
            y = shared[1, :, : _margin(units[j], codes[j], codes[i], shared[1])]
        else:
            x = margins[i, :, : n_bins[i]]
            y = margins[j, :, : n_bins[j]]
        # The fit rounds differently when turned round, and must not depend on the column order.
        if not _comes_first(x, y):
            x, y = y, x
        out[at] = binned_score(x, y, values[at], logs)
