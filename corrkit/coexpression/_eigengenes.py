"""Summarise modules by their eigengenes (Langfelder and Horvath 2008).

Throughout, `labels` gives each gene's module, with 0 for none.
"""

from typing import Any

import numpy as np

from corrkit._columns.shapes import unit_rows
from corrkit._columns.transforms import ranks_with_holes
from corrkit._core.estimate import Estimate
from corrkit._correlate import correlate
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.messages import silenced
from corrkit._spectral.modes import leading_component
from corrkit.coexpression._filling import filled_from_neighbours


class Expression:
    """The measurements behind a correlation, one gene a row."""

    def __init__(self, sample: Estimate) -> None:
        assert sample.data is not None
        self._rows = sample.data
        self._min_overlap = sample.min_overlap
        self._kind = sample.counts().kind
        if self._kind.most_levels is not None:
            raise ValueError(
                f"Eigengenes need continuous measurements; got a {sample.method} matrix."
            )
        self.n_samples = sample.counts().n_samples
        # Most modules pass through several steps unchanged, and filling their holes is slow.
        self._known_eigengenes: dict[bytes, Floats] = {}

    def eigengene(self, members: Ints) -> Floats:
        """Give the first principal component of some genes, of length 1 and along their mean.

        It is NaN for a sample that has none of these genes.
        """
        key = members.tobytes()
        if key not in self._known_eigengenes:
            self._known_eigengenes[key] = self._first_component(members)
        return self._known_eigengenes[key]

    def _first_component(self, members: Ints) -> Floats:
        rows = self._rows[members]
        is_measured = ~np.isnan(rows).all(axis=0)
        rows = rows[:, is_measured]
        if self._kind.ranked:
            # As shares, so that genes with different numbers of holes are on one scale.
            n_present = np.count_nonzero(~np.isnan(rows), axis=1, keepdims=True)
            rows = ranks_with_holes(rows) / n_present

        # Dividing by the largest value keeps sums of squares from overflowing or vanishing.
        rows = rows / np.nanmax(np.abs(rows))
        if np.isnan(rows).any():
            rows = filled_from_neighbours(rows)
            rows = np.where(np.isnan(rows), np.nanmean(rows, axis=1, keepdims=True), rows)
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.abs(rows).max(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)

        component = leading_component(rows)
        is_along_mean = component @ rows.sum(axis=0) >= 0
        eigengene = np.full(is_measured.shape, np.nan)
        eigengene[is_measured] = component if is_along_mean else -component
        return eigengene

    def eigengenes(self, labels: Ints) -> Floats:
        """Give an eigengene a row, for the modules in rising order."""
        modules = module_numbers(labels)
        eigengenes = np.empty((len(modules), self._rows.shape[1]))
        for row, module in enumerate(modules):
            eigengenes[row] = self.eigengene(np.flatnonzero(labels == module))
        return eigengenes

    def membership(self, genes: Ints | slice, labels: Ints) -> Floats:
        """Correlate some genes with each module's eigengene (kME), in a row for each gene."""
        return self._correlations(self._rows[genes], self.eigengenes(labels))

    def between_modules(self, labels: Ints) -> Floats:
        """Correlate the eigengenes with each other."""
        eigengenes = self.eigengenes(labels)
        return self._correlations(eigengenes, eigengenes)

    def _correlations(self, rows: Floats, other_rows: Floats) -> Floats:
        """Correlate two sets of rows, by the same kind of correlation as the genes."""
        if not len(other_rows):
            return np.empty((len(rows), 0))
        options: dict[str, Any] = {"method": self._kind.name, "min_overlap": self._min_overlap}
        # The user was warned of constant and empty genes when these were first correlated.
        with silenced():
            return correlate(rows.T, other_rows.T, **options).to_numpy()


class _CountExpression(Expression):
    """The scores of counts. Memberships are those of the abundances, as the correlations are.

    An eigengene is a weighted sum of scores. The same sum without its counting noise is one of
    abundances, so its correlations follow from those between the genes. The scores' own would
    make every rare gene look like a weak member.
    """

    def __init__(self, sample: Estimate) -> None:
        super().__init__(sample)
        assert sample.sampling.counts is not None
        self._gains = sample.sampling.counts.gains
        self._source = sample.source

    def membership(self, genes: Ints | slice, labels: Ints) -> Floats:
        """Correlate some genes with each module's eigengene (kME), in a row for each gene."""
        weights = self._weights(labels)
        return np.clip(self._covariances(np.arange(len(labels))[genes], weights), -1, 1)

    def between_modules(self, labels: Ints) -> Floats:
        """Correlate the eigengenes with each other."""
        weights = self._weights(labels)
        members = np.flatnonzero(labels)
        return np.clip(weights[members].T @ self._covariances(members, weights), -1, 1)

    def _weights(self, labels: Ints) -> Floats:
        """Write each eigengene as a sum of standardised abundances, of variance 1, in a column."""
        modules = module_numbers(labels)
        weights = np.zeros((len(labels), len(modules)))
        for column, module in enumerate(modules):
            members = np.flatnonzero(labels == module)
            loadings = unit_rows(self._rows[members]) @ self.eigengene(members)
            # A standardised score is its abundance over its gain, plus noise.
            own = loadings / self._gains[members]
            weights[members, column] = own
            variance = own @ self._covariances(members, weights[:, [column]])[:, 0]
            # Genes that share nothing would give this much.
            weights[:, column] /= np.sqrt(max(variance, own @ own))
        return weights

    def _covariances(self, genes: Ints, weights: Floats) -> Floats:
        """Give R × weights for some rows of the correlation matrix R, a tile at a time."""
        members = np.flatnonzero(weights.any(axis=1))
        side = self._source.block_side
        covariances = np.zeros((len(genes), weights.shape[1]))
        for top in range(0, len(genes), side):
            rows = slice(top, top + side)
            for left in range(0, len(members), side):
                columns = members[left : left + side]
                covariances[rows] += self._source.block(genes[rows], columns) @ weights[columns]
        return covariances


def expression_of(sample: Estimate) -> Expression:
    """Take the measurements behind a correlation, in the way that suits them."""
    return Expression(sample) if sample.sampling.counts is None else _CountExpression(sample)


def module_numbers(labels: Ints) -> Ints:
    """List the modules that have any gene, in rising order."""
    return np.unique(labels[labels > 0])
