"""Summarise modules by their eigengenes, and tidy them by those."""

from typing import Any

import numpy as np

from corrkit._columns.transforms import ranks_with_holes
from corrkit._core.estimate import Estimate
from corrkit._correlate import correlate
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.messages import silenced
from corrkit._spectral.modes import leading_component

_CORE_MEMBERSHIP, _LEAST_MEMBERSHIP = 0.5, 0.3


class Expression:
    """The measurements behind a correlation."""

    def __init__(self, sample: Estimate) -> None:
        assert sample.data is not None
        self._rows, self._min_overlap = sample.data, sample.min_overlap
        self._kind = sample.counts().kind

    def eigengene(self, members: Ints) -> Floats:
        """Give the first principal component of some genes, of length 1 and along their mean."""
        rows = self._rows[members]
        seen = ~np.isnan(rows).all(axis=0)
        rows = rows[:, seen]
        if self._kind.ranked:
            rows = ranks_with_holes(rows) / (rows == rows).sum(axis=1, keepdims=True)
        rows = rows / np.nanmax(np.abs(rows))
        if np.isnan(rows).any():
            from sklearn.impute import KNNImputer

            rows = KNNImputer(n_neighbors=10).fit_transform(rows)
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.abs(rows).max(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        first, out = leading_component(rows), np.full(seen.shape, np.nan)
        out[seen] = first if first @ rows.sum(axis=0) >= 0 else -first
        return out

    def eigengenes(self, labels: Ints) -> Floats:
        """Give an eigengene a row, for the labels above 0 in rising order."""
        found = [self.eigengene(np.flatnonzero(labels == k)) for k in np.unique(labels[labels > 0])]
        return np.reshape(found, (len(found), self._rows.shape[1]))

    def membership(self, members: Ints | slice, eigengenes: Floats) -> Floats:
        """Correlate genes, in rows, with eigengenes."""
        return self._correlations(self._rows[members], eigengenes)

    def _correlations(self, rows: Floats, others: Floats) -> Floats:
        if not len(others):
            return np.empty((len(rows), 0))
        with silenced():
            options: dict[str, Any] = {"method": self._kind.name, "min_overlap": self._min_overlap}
            return correlate(rows.T, others.T, **options).to_numpy()

    def trimmed(self, labels: Ints, min_size: int, unsigned: bool) -> Ints:
        """Take out weak members, and disband modules that lack a core or become too small."""
        labels = labels.copy()
        for label in np.unique(labels[labels > 0]):
            members = np.flatnonzero(labels == label)
            own = self.membership(members, self.eigengene(members)[None])[:, 0]
            own = np.abs(own) if unsigned else own
            kept = own >= _LEAST_MEMBERSHIP
            sound = (own > _CORE_MEMBERSHIP).sum() >= min_size / 3 and kept.sum() >= min_size
            labels[members] = label * (kept & sound)
        return labels

    def merged(self, labels: Ints, height: float) -> Ints:
        """Join modules whose eigengenes cluster below `height`, until none do."""
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        while len(names := np.unique(labels[labels > 0])) > 1:
            eigengenes = self.eigengenes(labels)
            apart = 1 - np.nan_to_num(self._correlations(eigengenes, eigengenes))
            groups = fcluster(
                linkage(squareform(apart, checks=False), "average"), height, "distance"
            )
            if groups.max() == len(names):
                break
            labels = np.where(labels > 0, groups[np.searchsorted(names, labels)], 0)
        return labels
