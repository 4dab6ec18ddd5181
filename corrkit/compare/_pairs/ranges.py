"""The range of each entry over several matrices."""

from collections.abc import Sequence

import numpy as np

from corrkit._engine.source import Selection, TileSource
from corrkit._runtime.arrays import Floats, Floats32, Ints
from corrkit._runtime.compiled import compiled


class Ranges(TileSource):
    """The largest of several matrices less the smallest; undefined where any of them is."""

    def __init__(self, sources: Sequence[TileSource]) -> None:
        self._sources = sources
        # The range is the largest difference between two of the matrices. Each difference is off
        # by at most its two margins, so their maximum is off by at most the two widest. The last
        # term covers the rounding of the float32 subtraction.
        margins = sorted(source.margin for source in sources)
        self.margin = margins[-1] + margins[-2] + 2.0**-22
        self.cost = sum(source.cost for source in sources)
        self.undefined_by_variable = all(source.undefined_by_variable for source in sources)

    def values(self, first: Ints, second: Ints) -> Floats:
        ranges: Floats = np.ptp([source.values(first, second) for source in self._sources], axis=0)
        return ranges

    def block(self, rows: Selection, columns: Selection) -> Floats:
        ranges: Floats = np.ptp([source.block(rows, columns) for source in self._sources], axis=0)
        return ranges

    def screen(self, rows: Selection, columns: Selection, out: Floats32) -> None:
        tiles = np.empty((len(self._sources), *out.shape), np.float32)
        for source, tile in zip(self._sources, tiles, strict=True):
            source.screen(rows, columns, tile)
        _write_ranges(tiles, out)

    @property
    def screen_side(self) -> int:
        return min(source.screen_side for source in self._sources)


@compiled
def _write_ranges(tiles: Floats32, out: Floats32) -> None:
    """Write the range of each entry over the tiles, a row at a time so that it stays in cache."""
    n_tiles, height, width = tiles.shape
    highest = np.empty(width, np.float32)
    lowest = np.empty(width, np.float32)
    for row in range(height):
        for column in range(width):
            highest[column] = tiles[0, row, column]
            lowest[column] = tiles[0, row, column]
        for tile in range(1, n_tiles):
            for column in range(width):
                value = tiles[tile, row, column]
                # A NaN enters `highest` here, and no comparison can replace it afterwards.
                is_higher = (value > highest[column]) | (value != value)
                highest[column] = value if is_higher else highest[column]
                lowest[column] = value if value < lowest[column] else lowest[column]
        for column in range(width):
            out[row, column] = highest[column] - lowest[column]
