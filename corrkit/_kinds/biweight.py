"""The biweight midcorrelation (Langfelder and Horvath 2012), with WGCNA's defaults."""

import math
from functools import partial

import numpy as np

from corrkit._columns.transforms import by_rows, centre, safe_scale
from corrkit._engine.product import Cosines, cosine
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Constant, TileSource
from corrkit._inference.guarded import linear_test
from corrkit._inference.sample import Sample
from corrkit._kinds.kind import Kind, cosines_left_out, fisher_variance, only
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.compiled import compiled


class Biweight(Kind):
    """Each pair gets medians and weights from its shared samples, in O(n)."""

    name = "bicor"
    title = "the biweight midcorrelation"
    continuous = True

    def __init__(self, data: Floats, min_overlap: int) -> None:
        super().__init__(data, min_overlap)
        self._order = np.argsort(data, axis=1)
        self.cost = 50 + 8 * data.shape[1]

    @staticmethod
    def without_holes(data: Floats, members: Bools) -> TileSource:
        return Cosines(only(members, Biweight.scores(data)))

    @staticmethod
    def scores(data: Floats) -> Floats:
        """Give the weighted deviations.

        They are centred on the median, so two skewed variables have a biweight correlation even if
        they are independent. The test centres them on their mean.
        """
        return by_rows(lambda rows, out: _weigh_rows(rows, np.argsort(rows, axis=1), out), data)

    def values(self, first: Ints, second: Ints, centred: bool = False) -> Floats:
        out = np.empty(len(first))
        space = np.empty((4, self._data.shape[1]))
        _correlate(self._data, self._order, self._min_overlap, centred, space, first, second, out)
        return out

    @staticmethod
    def remark(data: Floats, usable: Bools) -> tuple[str, Bools]:
        warning = (
            "Mostly one value, so the biweight has no scale for them and Pearson's centring and "
            "scaling is used instead"
        )
        return warning, lacks_spread(data) & usable

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        if isinstance(sample.overlap, Constant) or sample.sampling.adjustment is not None:
            return linear_test(sample)
        # With holes, each pair has weights of its own.
        return linear_test(sample, partial(cls(sample.filled, 2).values, centred=True))

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        return fisher_variance(effective)

    def left_out(self, first: Ints, second: Ints) -> Floats:
        """Hold the medians fixed: the jackknife of a median is not consistent."""
        x, y = np.empty((2, len(first), self._data.shape[1]))
        _weigh_pairs(self._data, self._order, first, second, x)
        _weigh_pairs(self._data, self._order, second, first, y)
        return cosines_left_out(x, y)


def lacks_spread(data: Floats) -> Bools:
    """Tell which rows are one value more than half the time, so have no median deviation."""
    out = np.empty(len(data), bool)
    for start in range(0, len(data), 1024):
        ordered = np.sort(data[start : start + 1024], axis=1)
        n = np.count_nonzero(ordered == ordered, axis=1, keepdims=True)
        middle = np.take_along_axis(ordered, n // 2, axis=1)
        out[start : start + 1024] = 2 * np.count_nonzero(ordered == middle, axis=1) > n[:, 0]
    return out


@compiled
def _weigh(x: Floats, order: Ints, partner: Floats, space: Floats, out: Floats) -> int:
    """Write the weighted deviations of the shared samples, NaN for the rest, and count them."""
    n = 0
    for k in order:
        space[0, n] = x[k]
        n += (x[k] == x[k]) & (partner[k] == partner[k])
    ordered, weighed = space[0, :n], space[1, :n]
    if n:
        scale = safe_scale(ordered)
        median = (ordered[(n - 1) // 2] * scale + ordered[n // 2] * scale) / 2
        # The smaller half of the deviations lies in a window about the median.
        low, high, inner, outer = (n - 1) // 2, (n - 1) // 2 + 1, 0.0, 0.0
        for _ in range(n // 2 + 1):
            below = median - ordered[low] * scale if low >= 0 else math.inf
            above = ordered[high] * scale - median if high < n else math.inf
            inner, outer = outer, (below if below < above else above)
            low -= below < above
            high += below >= above
        reach = 9 * (outer if n % 2 else (inner + outer) / 2)
        if reach > 0:
            for at in range(n):
                u = (ordered[at] * scale - median) / reach
                weighed[at] = u * (1 - u * u) ** 2 if abs(u) < 1 else 0.0
        else:
            centre(ordered, weighed)
    at = 0
    for k in order:
        shared = (x[k] == x[k]) & (partner[k] == partner[k])
        out[k] = space[1, at] if shared else math.nan
        at += shared
    return n


@compiled
def _weigh_rows(data: Floats, order: Ints, out: Floats) -> None:
    space = np.empty((2, data.shape[1]))
    for row in range(len(data)):
        _weigh(data[row], order[row], data[row], space, out[row])


@compiled
def _weigh_pairs(data: Floats, order: Ints, own: Ints, partners: Ints, out: Floats) -> None:
    space = np.empty((2, data.shape[1]))
    for at in range(len(own)):
        _weigh(data[own[at]], order[own[at]], data[partners[at]], space, out[at])


@compiled
def _correlate(
    data: Floats,
    order: Ints,
    min_overlap: int,
    centred: bool,
    space: Floats,
    first: Ints,
    second: Ints,
    out: Floats,
) -> None:
    x, y = space[2], space[3]
    for at in range(len(out)):
        i, j = first[at], second[at]
        n = _weigh(data[i], order[i], data[j], space, x)
        _weigh(data[j], order[j], data[i], space, y)
        if centred:
            x -= np.nanmean(x)
            y -= np.nanmean(y)
        xy = xx = yy = 0.0
        for k in range(len(x)):
            if x[k] == x[k]:
                xy += x[k] * y[k]
                xx += x[k] * x[k]
                yy += y[k] * y[k]
        out[at] = cosine(xy, xx, yy) if n >= min_overlap else math.nan
