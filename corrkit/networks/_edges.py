"""From chosen pairs to a network."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrkit._core.estimate import EdgeLabeller
from corrkit._core.network import Corrected, Metric, Network
from corrkit._core.pairwise import Pairwise
from corrkit._engine.ranking import By
from corrkit._runtime.arrays import Floats, Ints


def network_of(
    corr: Pairwise,
    call: str,
    by: By,
    keys: Ints,
    weights: Floats | None = None,
    corrected: Corrected | None = None,
    **further_columns: NDArray[Any],
) -> Network:
    """Label the pairs, which must come strongest first. `call` describes the builder's call."""
    pairs = corr.pairs()
    if weights is None:
        weights = pairs.values(keys)
    own_columns = columns_of(corr, keys, corr.estimate.edge_labeller(corr.split))
    columns = {"weight": weights, **further_columns, **own_columns}

    provenance = corr.provenance.then(f"{call} of")
    metric = _metric(corr, by)
    return Network(
        corr.variables, pairs.ends(keys), columns, provenance, metric, _sides(corr), corrected
    )


def columns_of(corr: Pairwise, keys: Ints, labeller: EdgeLabeller) -> dict[str, NDArray[Any]]:
    """Give the numbers, and then the words, that the matrix shows beside these pairs' weights."""
    sources = corr.estimate.edge_columns()
    numbers = {name: corr.pairs(source).values(keys) for name, source in sources.items()}
    first, second = corr.pairs().ends(keys)
    words: dict[str, NDArray[Any]] = labeller(first, second, numbers)
    if not len(keys):
        # Neither pandas nor Arrow could tell that an empty array of objects is one of text.
        words = {name: column.astype(str) for name, column in words.items()}
    return numbers | words


def _metric(corr: Pairwise, by: By) -> Metric:
    """Say what makes an edge short. Values that can go beyond ±1 give no lengths."""
    if corr.limit != 1:
        return None
    return "signed" if by == "signed" else "absolute"


def _sides(corr: Pairwise) -> Ints:
    """Say which pairs could have been edges; see `Network.sides`."""
    is_defined = corr.defined()
    if corr.split is None:
        return np.where(is_defined, 0, -1)
    is_in_first_table = np.arange(len(is_defined)) < corr.split
    return np.where(is_defined, np.where(is_in_first_table, 1, 2), -1)
