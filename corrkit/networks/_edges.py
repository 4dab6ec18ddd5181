"""From chosen pairs to a network."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrkit._core.estimate import EdgeLabeller
from corrkit._core.network import Corrected, Metric, Network
from corrkit._core.pairwise import Pairwise
from corrkit._engine.ranking import By
from corrkit._engine.significance import CORRECTIONS, Correction, adjusted
from corrkit._inference.derived import PValues
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.options import check_choice


def tester(corr: Pairwise, correction: Correction | None) -> Callable[[Ints], dict[str, Floats]]:
    """Give a function from the keys of pairs to their columns `p` and `q`, if those are wanted.

    The test is set up here, before any sweep, so that a matrix that has none is refused at once.
    """
    if correction is None:
        return lambda keys: {}
    check_choice("correction", correction, CORRECTIONS)
    pairs = corr.pairs()
    test = corr.pair_test()

    def test_columns(keys: Ints) -> dict[str, Floats]:
        p = corr.pairs(PValues(pairs.source, test)).values(keys)
        return {"p": p, "q": adjusted(pairs, test, p, correction)}

    return test_columns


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
