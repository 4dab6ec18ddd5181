"""Matrices that follow from a matrix of estimates, pair by pair."""

from abc import abstractmethod

import numpy as np

from corrkit._engine.significance import PairTest
from corrkit._engine.source import Selection, TileSource, every_pair
from corrkit._runtime.arrays import Floats, Ints


class Derived(TileSource):
    """NaN on the diagonal and wherever the estimate is."""

    def __init__(self, estimates: TileSource, cost: float) -> None:
        self._estimates = estimates
        self.cost = estimates.cost + cost

    @abstractmethod
    def _derive(self, first: Ints, second: Ints, values: Floats) -> Floats: ...

    def values(self, first: Ints, second: Ints) -> Floats:
        return self._where_defined(first, second, self._estimates.values(first, second))

    def block(self, rows: Selection, columns: Selection) -> Floats:
        block = self._estimates.block(rows, columns)
        return self._where_defined(*every_pair(rows, columns), block.ravel()).reshape(block.shape)

    def _where_defined(self, first: Ints, second: Ints, values: Floats) -> Floats:
        out, kept = np.full(len(values), np.nan), (values == values) & (first != second)
        out[kept] = self._derive(first[kept], second[kept], values[kept])
        return out


class PValues(Derived):
    """Each pair's p-value."""

    def __init__(self, estimates: TileSource, test: PairTest) -> None:
        super().__init__(estimates, test.cost)
        self._test = test

    def _derive(self, first: Ints, second: Ints, values: Floats) -> Floats:
        return self._test.p(first, second, values)
