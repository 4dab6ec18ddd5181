"""How the estimates of one table vary from sample to sample."""

from functools import cached_property

import numpy as np

from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference.sample import Sample
from corrkit._inference.sampling import Sampling
from corrkit._inference.student import StudentTest
from corrkit._kinds.kind import Kind, normal_variance
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Floats, Ints

# Closer to ±1 than this, a correlation is perfect up to rounding.
_PERFECT = 1 - 1e-14


class Inference(Sample):
    """The tests and variances of one kind of correlation on a sample."""

    def __init__(self, kind: type[Kind], data: Floats | None, sampling: Sampling) -> None:
        super().__init__(data, sampling, ranked=not kind.linear)
        self.kind = kind

    def given(self, n_covariates: int, fewest_shared: float) -> "Inference":
        """Describe the partial correlations that follow from this table."""
        partial = Inference(Pearson, None, Sampling(self.n_samples))
        partial.overlap = self.overlap
        partial.effective = _Reduced(self.effective, fewest_shared, n_covariates)
        return partial

    @cached_property
    def test(self) -> PairTest:
        """The test that a pair is independent."""
        if self.data is None:
            return StudentTest(self.n_samples, self.effective)
        return self.kind.test(self)

    def textbook_variance(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Give the variance of Fisher's z under the kind's model; NaN with too few samples."""
        effective = self.effective.values(first, second)
        if self.data is None:
            return normal_variance(effective)
        shared = self.overlap.values(first, second)
        return self._pairwise.variance(first, second, values, shared, effective)

    def deviations(self, first: Ints, second: Ints, values: Floats) -> Floats:
        """Give jackknife terms, a row a pair, whose squares sum to the variance of Fisher's z."""
        left_out = self._pairwise.left_out(first, second)
        if self.kind.continuous:
            left_out = np.arctanh(np.clip(left_out, -_PERFECT, _PERFECT))
        else:
            # Discrete data can be perfect but for one sample, and z would then be infinite.
            left_out /= ((1 - values) * (1 + values))[:, None]
        shared = left_out == left_out
        n = np.count_nonzero(shared, axis=1)
        left_out[~shared] = 0.0
        left_out -= (left_out.sum(axis=1) / n)[:, None]
        left_out *= shared * np.sqrt((n - 1) / self.effective.values(first, second))[:, None]
        return left_out

    @cached_property
    def _pairwise(self) -> Kind:
        assert self.data is not None
        return self.kind(self.data, 2)


class _Reduced(TileSource):
    def __init__(self, counts: TileSource, most: float, lost: int) -> None:
        self._counts, self._most, self._lost = counts, most, lost
        self.cost = counts.cost

    def values(self, first: Ints, second: Ints) -> Floats:
        return np.clip(
            self._counts.values(first, second) - self._lost, 0, max(self._most - self._lost, 0)
        )


def fisher_z(values: Floats) -> Floats:
    """Give Fisher's transform; NaN for a perfect correlation."""
    return np.arctanh(np.where(np.abs(values) < _PERFECT, values, np.nan))
