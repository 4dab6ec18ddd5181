"""A score test that two groups have the same correlation, which outliers cannot fool.

A few outliers that fall in one group by chance give it a correlation near 1, and the jackknife
sees no doubt in that, since any one of them can be left out. This test asks instead how likely so
uneven a split of the samples is. Each sample gets its influence on the correlation of the pooled
groups, and the groups' mean influences are compared.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from corrkit._inference.sample import Sample
from corrkit._runtime.arrays import Floats, Ints


class PooledScores:
    """`matches` gives the rows of the two groups that are the same samples, if they are paired."""

    def __init__(self, a: Sample, b: Sample, matches: tuple[Ints, Ints] | None) -> None:
        self._samples = a, b
        self._matches = matches

    @cached_property
    def _rows(self) -> Floats:
        """The groups side by side, each centred and scaled by its bulk, which outliers leave be."""
        centred = [sample.scores - _medians(sample.scores) for sample in self._samples]
        scales = np.array([_medians(np.abs(rows)) for rows in centred])
        # A variable that is mostly one value has no such scale, and keeps its own in both groups.
        largest = np.fmax.reduce(np.abs(np.hstack(centred)), axis=1, keepdims=True, initial=1e-300)
        scales = np.where(scales.min(axis=0) > 1e-9 * largest, scales, largest)
        return np.hstack([centred[0] / scales[0], centred[1] / scales[1]])

    def p(self, first: Ints, second: Ints) -> Floats:
        """Give the two-sided p-value of each pair."""
        from scipy.special import ndtr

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
        variances *= (1 / effective[0] + 1 / effective[1]) / (1 / counts[0] + 1 / counts[1])
        p: Floats = 2 * ndtr(-np.abs(difference) / np.sqrt(np.maximum(variances, 1e-24)))
        return p


def _medians(rows: Floats) -> Floats:
    """Give a column of medians, with NaN for an empty row."""
    return pd.DataFrame(rows).median(axis=1).to_numpy(float)[:, None]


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
