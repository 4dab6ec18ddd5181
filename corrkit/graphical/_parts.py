"""Which variables a model may join at all.

Two sets of variables with no correlation between them have no direct link either. The rules that
choose a penalty cannot tell so: they take the data to be normal, and control no error rate even
then. The correlation's own test can.
"""

from dataclasses import dataclass

import numpy as np

from corrkit._core.correlation import Correlation
from corrkit._core.rows import sample_behind
from corrkit._engine.pairs import Pairs
from corrkit._engine.significance import significant_pairs
from corrkit._runtime.arrays import Bools


@dataclass(frozen=True)
class Parts:
    """The connected components of the network of significant correlations."""

    #: For each pair, whether a chain of significant correlations joins it; true on the diagonal.
    joined: Bools
    #: The least p-value among those correlations, or 1 if there are none.
    least_p: float

    @property
    def all_apart(self) -> bool:
        """Whether no correlation is significant."""
        return int(np.count_nonzero(self.joined)) == len(self.joined)


def related_parts(corr: Correlation, alpha: float) -> Parts:
    """Divide the variables, at a false discovery rate of `alpha`."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    sample = sample_behind(corr)
    size = len(corr._rows)
    keys, _, p, _ = significant_pairs(Pairs(sample.source, size), sample.test(None), alpha, "bh")
    links = csr_array((np.ones(len(keys)), np.divmod(keys, size)), (size, size))
    labels = connected_components(links, directed=False)[1]
    return Parts(labels[:, None] == labels, float(p.min(initial=1)))
