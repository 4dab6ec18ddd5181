"""The t test of a correlation."""

import numpy as np

from corrkit._engine.significance import PairTest
from corrkit._engine.source import Constant, TileSource
from corrkit._runtime.arrays import Floats, Ints


def student_p(sizes: Floats, n_samples: Floats | float) -> Floats:
    """Give the chance of so large a correlation between independent normal variables."""
    from scipy.special import betainc

    half = (np.asarray(n_samples) - 2) / 2
    return np.where(half > 0, np.minimum(2 * betainc(half, half, (1 - sizes) / 2), 1.0), 1.0)


def student_score(sizes: Floats, n_samples: Floats | float) -> Floats:
    """Give the normal score that has the same p-value, up to about 38."""
    from scipy.special import ndtri

    scores: Floats = -ndtri(np.maximum(student_p(sizes, n_samples) / 2, 5e-324))
    return scores


class StudentTest(PairTest):
    """Exact if either variable is normal. `counts` gives each pair's n, which is at most `most`."""

    def __init__(self, most: float, counts: TileSource) -> None:
        self.by_size = isinstance(counts, Constant)
        self._most = counts.value if isinstance(counts, Constant) else most
        self._counts = counts
        self.cost = 300 + counts.cost

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        n_samples = self._most if self.by_size else self._counts.values(first, second)
        return student_p(np.abs(values), n_samples)

    def least_p(self, sizes: Floats) -> Floats:
        return student_p(sizes, self._most)
