"""How discrete each variable is."""

import numpy as np

from corrkit._columns.transforms import centred_ranks
from corrkit._runtime.arrays import Floats


def tied_share(data: Floats) -> Floats:
    """Give the share of each row's rank variance that its ties take: 0 if none, 1 if constant."""
    n, ranks = np.count_nonzero(data == data, axis=1).astype(float), centred_ranks(data)
    shares: Floats = 1 - 3 * np.einsum("ij,ij->i", ranks, ranks) / np.maximum(n**3 - n, 1)
    return shares
