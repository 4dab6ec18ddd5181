"""A score test that two groups have the same correlation, which outliers cannot fool.

A few outliers that fall in one group by chance give it a correlation near 1, and the jackknife
sees no doubt in that, since any one of them can be left out. This test asks instead how likely so
uneven a split of the samples is. Each sample gets its influence on the correlation of the pooled
groups' normal scores, and the groups' mean influences are compared.
"""

from functools import cached_property

import numpy as np

from corrkit._columns.transforms import normal_scores
from corrkit._inference.sample import Sample
from corrkit._inference.student import student_p
from corrkit._runtime.arrays import Floats, Ints


class PooledScores:
    """`matches` gives the rows of the two groups that are the same samples, if they are paired."""

    def __init__(self, a: Sample, b: Sample, matches: tuple[Ints, Ints] | None) -> None:
        self._samples = a, b
        self._matches = matches

    @cached_property
    def _rows(self) -> Floats:
        """Each group's normal scores, side by side."""
        return np.hstack([normal_scores(sample.scores) for sample in self._samples])

    def p(self, first: Ints, second: Ints) -> Floats:
        """Give the two-sided p-value of each pair."""
        influences, shared = _influences(self._rows[first], self._rows[second])
        n_a = self._samples[0].n_samples
        counts = [shared[:, :n_a].sum(axis=1), shared[:, n_a:].sum(axis=1)]
        in_a = influences[:, :n_a] / counts[0][:, None]
        in_b = influences[:, n_a:] / counts[1][:, None]
        difference = in_a.sum(axis=1) - in_b.sum(axis=1)

        # This variance is the larger if the smaller group has the outliers, and the one of
        # random splits if it lacks them.
        as_seen = np.square(in_a).sum(axis=1) + np.square(in_b).sum(axis=1)
        if self._matches is None:
            spread = np.square(influences).sum(axis=1) / (counts[0] + counts[1] - 1)
            variances = np.maximum(as_seen, spread * (1 / counts[0] + 1 / counts[1]))
        else:
            rows_a, rows_b = self._matches
            variances = as_seen - 2 * (in_a[:, rows_a] * in_b[:, rows_b]).sum(axis=1)
        effective = [sample.effective.values(first, second) for sample in self._samples]
        inflation = (1 / effective[0] + 1 / effective[1]) / (1 / counts[0] + 1 / counts[1])
        # This is the correlation of the influences with the group, which Student's law tests.
        n = counts[0] + counts[1]
        sizes = np.abs(difference) / np.sqrt(np.maximum(variances, 1e-24) * (n - 1))
        return student_p(np.minimum(sizes, 1.0), n / inflation)


def _influences(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Give each sample's influence on r, xy − r(x² + y²)/2, and 1 where the pair shares it."""
    shared = 1.0 * ((x == x) & (y == y))
    standard = []
    for rows in (x, y):
        rows = np.nan_to_num(rows) * shared
        rows -= shared * (rows.sum(axis=1) / shared.sum(axis=1))[:, None]
        standard.append(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300))
    x, y = standard
    r = (x * y).sum(axis=1, keepdims=True)
    return x * y - r * (x * x + y * y) / 2, shared
