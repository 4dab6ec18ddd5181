"""The polychoric correlation, which is the tetrachoric one for binary items."""

import math

import numpy as np

from corrkit._columns.levels import Levels, cross_table
from corrkit._engine.significance import PairTest
from corrkit._inference.guarded import rank_test
from corrkit._inference.permutation import PermutationTest
from corrkit._inference.sample import Sample
from corrkit._kinds.kind import Kind, table_variance
from corrkit._kinds.latent_normal import fit_table, information
from corrkit._kinds.spearman import Spearman, SpearmanTest
from corrkit._runtime.arrays import Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled


class Polychoric(Kind):
    """Each pair is fitted from its own table of counts, thresholds included."""

    name = "polychoric"
    title = "the polychoric correlation"
    is_product = False
    estimates_latent = True
    most_levels = 20
    for_more_levels = "For finer scales use method='spearman'"

    def __init__(self, data: Floats, min_overlap: int) -> None:
        super().__init__(data, min_overlap)
        self._levels = Levels(data)
        self.cost = 3000 + 2 * data.shape[1] + 500 * float(self._levels.n_levels.mean()) ** 2

    def values(self, first: Ints, second: Ints) -> Floats:
        out = np.empty(len(first))
        _correlate(self._levels.codes, self._levels.n_levels, self._min_overlap, first, second, out)
        return out

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        return rank_test(PolychoricTest(sample.filled), sample)

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        of_r = np.empty(len(first))
        _variances(self._levels.codes, self._levels.n_levels, first, second, values, of_r)
        return table_variance(of_r, values, shared, effective)

    def left_out(self, first: Ints, second: Ints) -> Floats:
        out = np.full((len(first), self._data.shape[1]), np.nan)
        _leave_out(self._levels.codes, self._levels.n_levels, first, second, out)
        return out


class PolychoricTest(PermutationTest):
    """Latent normal variables are uncorrelated only if independent, which the ranks can test."""

    def __init__(self, data: Floats) -> None:
        self._spearman = Spearman(data, 2)
        self._test = SpearmanTest(data)
        self.cost = self._test.cost + self._spearman.cost

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        return self._test.log_p(first, second, self._spearman.values(first, second), level)


@compiled
def _variances(
    codes: Ints32, n_levels: Ints, first: Ints, second: Ints, values: Floats, out: Floats
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        table, _ = cross_table(codes[i], codes[j], n_levels[i], n_levels[j])
        out[at] = 1 / information(table, values[at]) if abs(values[at]) < 1 else np.nan


@compiled
def _correlate(
    codes: Ints32, n_levels: Ints, min_overlap: int, first: Ints, second: Ints, out: Floats
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        # The fit rounds differently on the transposed table, so the values pick the orientation.
        for k in range(codes.shape[1]):
            if codes[i, k] != codes[j, k]:
                i, j = (i, j) if codes[i, k] < codes[j, k] else (j, i)
                break
        table, n = cross_table(codes[i], codes[j], n_levels[i], n_levels[j])
        out[at] = fit_table(table) if n >= min_overlap else math.nan


@compiled
def _leave_out(codes: Ints32, n_levels: Ints, first: Ints, second: Ints, out: Floats) -> None:
    for at in range(len(out)):
        x, y = codes[first[at]], codes[second[at]]
        table, _ = cross_table(x, y, n_levels[first[at]], n_levels[second[at]])
        fits = np.empty(table.shape)
        for i in range(table.shape[0]):
            for j in range(table.shape[1]):
                if table[i, j]:
                    table[i, j] -= 1
                    fit = fit_table(table)
                    fits[i, j] = fit if fit == fit else 0.0
                    table[i, j] += 1
        for k in range(len(x)):
            if x[k] and y[k]:
                out[at, k] = fits[x[k], y[k]]
