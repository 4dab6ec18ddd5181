"""Count the nodes that could pair with each other; see `Network.sides`."""

import numpy as np

from corrkit._runtime.arrays import Ints


def sizes_by_side(codes: Ints, n_groups: int, sides: Ints) -> Ints:
    """Count each group's nodes on each side. A node on side −1 has no defined pair."""
    is_counted = (codes >= 0) & (sides >= 0)
    sizes = np.zeros((n_groups, sides.max(initial=0) + 1), np.int64)
    np.add.at(sizes, (codes[is_counted], sides[is_counted]), 1)
    return sizes
