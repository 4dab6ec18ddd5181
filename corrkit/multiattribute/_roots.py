"""The canonical correlations, or *roots*, of each pair of nodes, as a tile source.

Whitening gives each node an orthonormal basis of its attributes. The roots of two nodes are then
the singular values of the *cross product* of their bases, a matrix of attributes × attributes.
"""

import numpy as np

from corrkit._engine import source
from corrkit._engine.product import Cosines
from corrkit._engine.source import Selection, TileSource, positions
from corrkit._runtime.arrays import Bools, Floats, Floats32, Ints
from corrkit.multiattribute._whitening import Whitened, largest_of_many, largest_of_two, whiten

# What finding a singular value in float32 may add to the error of each entry.
_FLOAT32_ERROR = 2.0**-20
# A screened tile holds a cross product for each pair, so it is smaller than usual.
_SCREEN_SIDE = 256


def fewest_samples(n_attributes: int) -> int:
    """Give the fewest samples with which the first root of unrelated nodes is not close to 1."""
    return 2 * n_attributes + 2


def cross_products(first: Whitened, second: Whitened) -> Floats:
    """Multiply the two bases of each pair, into pairs × attributes × attributes."""
    # The sums are written out, since a matrix product could round by the size of the batch.
    return np.asarray((first.basis[:, :, None] * second.basis[:, None]).sum(axis=3))


def largest_roots(cross: np.ndarray) -> np.ndarray:
    """Give the largest singular value of each cross product, with the pairs along the last axis."""
    roots = np.empty(cross.shape[2], cross.dtype)
    kernel = largest_of_two if len(cross) == 2 else largest_of_many
    kernel(np.ascontiguousarray(cross), roots)
    return roots


class Roots(TileSource):
    """The first canonical correlation. A pair with a hole is whitened anew on its shared rows."""

    def __init__(self, measurements: Floats) -> None:
        self.n_attributes, self.n_nodes, n_samples = measurements.shape
        self.fewest = fewest_samples(self.n_attributes)
        self._by_node = measurements.transpose(1, 0, 2)

        missing = np.isnan(self._by_node)
        # An attribute that a node wholly lacks lowers its rank, and costs it no samples.
        holes = missing & ~missing.all(axis=2, keepdims=True)
        is_empty_sample = missing.all(axis=(0, 1))
        #: For each node, the samples in which it is complete, and their number.
        self.present: Bools = np.asarray(~holes.any(axis=1) & ~is_empty_sample)
        self.counts = self.present.sum(axis=1)
        #: Whether each node lacks a sample that some other has.
        self.has_holes = self.counts < self.present.any(axis=0).sum()

        #: Each node, whitened on all its own samples.
        self.nodes = whiten(self._by_node, self.present)
        self.usable = (self.nodes.ranks > 0) & (self.counts >= self.fewest)
        # Each basis vector is a variable to this kernel, an attribute at a time.
        self._cosines = Cosines(self.nodes.basis.transpose(1, 0, 2).reshape(-1, n_samples).copy())
        self._starts = range(0, self.n_attributes * self.n_nodes, self.n_nodes)

        self.undefined_by_variable = not self.has_holes.any()
        # No singular value moves further than the Frobenius norm of the error.
        self.margin = self.n_attributes * (self._cosines.margin + _FLOAT32_ERROR)
        self.cost = self._cost(n_samples)

    def whitened(self, first: Ints, second: Ints) -> tuple[Whitened, Whitened, Bools]:
        """Give both ends of each pair, and the samples that they share."""
        shared = self.present[first] & self.present[second]
        if not self.has_holes.any():
            return self.nodes.take(first), self.nodes.take(second), shared
        return whiten(self._by_node[first], shared), whiten(self._by_node[second], shared), shared

    def crossed(self, first: Ints, second: Ints) -> tuple[Floats, Ints, Ints]:
        """Give each pair's cross product, its two ranks, and its number of shared samples.

        The pairs are along the last axis of each array.
        """
        cross = np.empty((self.n_attributes, self.n_attributes, len(first)))
        for row, row_start in enumerate(self._starts):
            for column, column_start in enumerate(self._starts):
                cross[row, column] = self._cosines.values(first + row_start, second + column_start)
        ranks = self.nodes.ranks[np.array([first, second])]
        n_shared = self.counts[first]

        with_holes = np.flatnonzero(self.has_holes[first] | self.has_holes[second])
        if len(with_holes):
            first_ends, second_ends, shared = self.whitened(first[with_holes], second[with_holes])
            cross[..., with_holes] = cross_products(first_ends, second_ends).transpose(1, 2, 0)
            ranks[0, with_holes] = first_ends.ranks
            ranks[1, with_holes] = second_ends.ranks
            n_shared[with_holes] = shared.sum(axis=1)
        # A node of lower rank has empty basis vectors, whose cosines are NaN.
        return np.nan_to_num(cross, copy=False), ranks, n_shared

    def values(self, first: Ints, second: Ints) -> Floats:
        cross, ranks, n_shared = self.crossed(np.minimum(first, second), np.maximum(first, second))
        roots = largest_roots(cross)
        roots[first == second] = 1.0
        is_defined = (ranks.min(axis=0) > 0) & (n_shared >= self.fewest)
        return np.where(is_defined, roots, np.nan)

    def block(self, rows: Selection, columns: Selection) -> Floats:
        if self.has_holes.any() or self.n_attributes != 2:
            return super().block(rows, columns)
        rows = positions(rows)
        columns = positions(columns)

        # One tile of cosines holds all four entries of every pair's cross product.
        row_vectors = np.concatenate([rows + start for start in self._starts])
        column_vectors = np.concatenate([columns + start for start in self._starts])
        cosines = self._cosines.block(row_vectors, column_vectors)
        cross = cosines.reshape(2, len(rows), 2, len(columns)).transpose(0, 2, 1, 3)

        tile = np.empty((len(rows), len(columns)))
        largest_of_two(np.ascontiguousarray(cross).reshape(2, 2, -1), tile.reshape(-1))
        tile[rows[:, None] == columns] = 1.0
        self._blank_unusable(tile, rows, columns)
        return tile

    def screen(self, rows: Selection, columns: Selection, out: Floats32) -> None:
        n_attributes = self.n_attributes
        cross = np.empty((n_attributes, n_attributes, *out.shape), np.float32)
        for row, row_vectors in enumerate(self._basis_vectors(rows)):
            for column, column_vectors in enumerate(self._basis_vectors(columns)):
                self._cosines.screen(row_vectors, column_vectors, cross[row, column])

        roots = largest_roots(cross.reshape(n_attributes, n_attributes, -1))
        out[...] = roots.reshape(out.shape)
        self._blank_unusable(out, rows, columns)

        # A node with holes has another basis for each partner, so its pairs are computed exactly.
        rows_with_holes = self.has_holes[rows]
        if rows_with_holes.any():
            out[rows_with_holes] = self.block(positions(rows)[rows_with_holes], columns)
        columns_with_holes = self.has_holes[columns]
        if columns_with_holes.any():
            out[:, columns_with_holes] = self.block(rows, positions(columns)[columns_with_holes])

    @property
    def screen_side(self) -> int:
        if self.n_attributes > 2 or self.has_holes.any():
            return self.block_side
        return min(source.LARGEST_TILE, _SCREEN_SIDE)

    def _cost(self, n_samples: int) -> float:
        """Give rough nanoseconds a pair."""
        cost_per_entry = self._cosines.cost
        if self.n_attributes > 2:
            # There is no closed form for the singular value, so the matrix is rotated.
            cost_per_entry += 30 * self.n_attributes
        cost_of_whitening = 2e4 + 200 * n_samples
        share_with_holes = self.has_holes.mean()
        return float(self.n_attributes**2 * cost_per_entry + share_with_holes * cost_of_whitening)

    def _basis_vectors(self, nodes: Selection) -> list[Selection]:
        """Select the nodes' first basis vectors among the cosines' variables, then the others."""
        if isinstance(nodes, slice):
            return [slice(nodes.start + start, nodes.stop + start) for start in self._starts]
        return [nodes + start for start in self._starts]

    def _blank_unusable(self, tile: np.ndarray, rows: Selection, columns: Selection) -> None:
        tile[~self.usable[rows]] = np.nan
        tile[:, ~self.usable[columns]] = np.nan
