"""Pearson's correlation."""

import math

import numpy as np

from corrkit._columns.transforms import by_rows, centre, centred, safe_scale
from corrkit._engine.product import Cosines, cosine, dot_block, dot_pairs
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Selection, TileSource, every_pair
from corrkit._inference.guarded import linear_test
from corrkit._inference.sample import Sample
from corrkit._kinds.kind import Kind, cosines_left_out, fisher_variance, only
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.compiled import compiled

# A variance that is a smaller share than this of the sum it was cut from has lost too many bits.
_LEAST_KEPT = 2.0**-8


class Pearson(Kind):
    """With zeros in the holes, one product gives Σxy. The other sums lose the partner's holes."""

    name = "pearson"
    title = "Pearson's correlation"
    linear = True
    continuous = True
    has_partials = True

    def __init__(self, data: Floats, min_overlap: int) -> None:
        super().__init__(data, min_overlap)
        self._shifted = by_rows(_shift, data)
        everyone = np.arange(len(data))
        self._sums, self._squares = self._shifted.sum(axis=1), np.empty(len(data))
        dot_pairs(self._shifted, everyone, everyone, self._squares)
        owners, places = np.nonzero(np.isnan(data))
        self._holes = places.copy()
        self._starts = np.searchsorted(owners, np.arange(len(data) + 1))
        self.cost = 15 + data.shape[1] / 8 + 2 * len(places) / len(data)

    @staticmethod
    def scores(data: Floats) -> Floats:
        return data

    @staticmethod
    def without_holes(data: Floats, members: Bools) -> TileSource:
        return Cosines(only(members, centred(data)))

    def values(self, first: Ints, second: Ints) -> Floats:
        out = np.empty(len(first))
        dot_pairs(self._shifted, first, second, out)
        self._finish(first, second, out)
        return out

    def block(self, rows: Selection, columns: Selection) -> Floats:
        out = dot_block(self._shifted[rows], self._shifted[columns])
        self._finish(*every_pair(rows, columns), out.reshape(-1))
        return out

    def left_out(self, first: Ints, second: Ints) -> Floats:
        x, y = np.full((2, len(first), self._data.shape[1]), np.nan)
        _centre_shared(self._data, first, second, x, y)
        return cosines_left_out(x, y)

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        return linear_test(sample)

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        return fisher_variance(effective)

    def _finish(self, first: Ints, second: Ints, dots: Floats) -> None:
        sums = (self._shifted, self._sums, self._squares, self._starts, self._holes)
        space = np.empty((4, self._data.shape[1]))
        _finish(self._data, *sums, self._min_overlap, space, first, second, dots)


@compiled
def _shift(data: Floats, out: Floats) -> None:
    """Subtract the value nearest the mean, which unlike the mean keeps whole numbers whole."""
    for row in range(len(data)):
        x, scale = data[row], safe_scale(data[row])
        total, count = 0.0, 0
        for value in x:
            if value == value:
                total += value * scale
                count += 1
        mean, nearest = total / count, math.inf
        for value in x:
            if abs(value * scale - mean) < abs(nearest - mean):
                nearest = value * scale
        for k in range(len(x)):
            out[row, k] = x[k] * scale - nearest if x[k] == x[k] else 0.0


@compiled
def _centre_pair(data: Floats, i: int, j: int, space: Floats) -> int:
    """Centre the shared values afresh, into the last two rows of `space`, and count them."""
    n = 0
    for k in range(data.shape[1]):
        space[0, n], space[1, n] = data[i, k], data[j, k]
        n += (data[i, k] == data[i, k]) & (data[j, k] == data[j, k])
    if n:
        centre(space[0, :n], space[2, :n])
        centre(space[1, :n], space[3, :n])
    return n


@compiled
def _centre_shared(data: Floats, first: Ints, second: Ints, x: Floats, y: Floats) -> None:
    space = np.empty((4, data.shape[1]))
    for at in range(len(first)):
        i, j, place = first[at], second[at], 0
        _centre_pair(data, i, j, space)
        for k in range(data.shape[1]):
            if data[i, k] == data[i, k] and data[j, k] == data[j, k]:
                x[at, k], y[at, k] = space[2, place], space[3, place]
                place += 1


@compiled
def _finish(
    data: Floats,
    shifted: Floats,
    sums: Floats,
    squares: Floats,
    starts: Ints,
    holes: Ints,
    min_overlap: int,
    space: Floats,
    first: Ints,
    second: Ints,
    dots: Floats,
) -> None:
    for at in range(len(dots)):
        i, j = first[at], second[at]
        n = data.shape[1] - (starts[i + 1] - starts[i])
        sum_x, sum_y, square_x, square_y = sums[i], sums[j], squares[i], squares[j]
        for hole in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
            k = np.uint64(holes[hole])
            n -= data[i, k] == data[i, k]
            sum_x -= shifted[i, k]
            square_x -= shifted[i, k] * shifted[i, k]
        for hole in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            k = np.uint64(holes[hole])
            sum_y -= shifted[j, k]
            square_y -= shifted[j, k] * shifted[j, k]
        xy = n * dots[at] - sum_x * sum_y
        xx, yy = n * square_x - sum_x * sum_x, n * square_y - sum_y * sum_y
        if n < min_overlap:
            xy = math.nan
        elif xx <= _LEAST_KEPT * n * squares[i] or yy <= _LEAST_KEPT * n * squares[j]:
            xy = xx = yy = 0.0
            for place in range(_centre_pair(data, i, j, space)):
                xy += space[2, place] * space[3, place]
                xx += space[2, place] * space[2, place]
                yy += space[3, place] * space[3, place]
        dots[at] = cosine(xy, xx, yy)
