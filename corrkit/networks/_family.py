"""The pairs that a builder chooses from, and over which it corrects its tests."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from corrkit._checks.tables import by_variable
from corrkit._core.network import Network
from corrkit._core.pairwise import Pairwise
from corrkit._core.partition import Groups, as_labels
from corrkit._engine.between import PairsBetween
from corrkit._engine.pairs import Pairs
from corrkit._engine.significance import CORRECTIONS, Correction, adjusted
from corrkit._inference.derived import PValues
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.messages import listed
from corrkit._runtime.options import check_choice


class Family:
    """All the pairs of a matrix or, given groups of its variables, only those `between` them."""

    def __init__(self, corr: Pairwise, between: Groups | None) -> None:
        self._corr = corr
        self.pairs: Pairs = corr.pairs() if between is None else _pairs_between(corr, between)

    def described(self, call: str) -> str:
        """Add the family to the description of a builder's call."""
        if not isinstance(self.pairs, PairsBetween):
            return call
        return f"{call} between {self.pairs.groups.max() + 1:,} groups"

    def noted_on(self, net: Network) -> Network:
        """Let a network know which pairs could have been its edges; see `Network.sides`."""
        if not isinstance(self.pairs, PairsBetween):
            return net
        has_pairs = (net.sides >= 0) & (self.pairs.groups >= 0)
        return net.replace(sides=np.where(has_pairs, self.pairs.groups + 1, -1))

    def tester(self, correction: Correction | None) -> Callable[[Ints], dict[str, Floats]]:
        """Give a function from the keys of pairs to their columns `p` and `q`, if those are wanted.

        The test is set up here, before any sweep, so that a matrix without one is refused at once.
        """
        if correction is None:
            return lambda keys: {}
        check_choice("correction", correction, CORRECTIONS)
        test = self._corr.pair_test()

        def test_columns(keys: Ints) -> dict[str, Floats]:
            p = self._corr.pairs(PValues(self.pairs.source, test)).values(keys)
            return {"p": p, "q": adjusted(self.pairs, test, p, correction)}

        return test_columns


def _pairs_between(corr: Pairwise, groups: Groups) -> PairsBetween:
    """Check the groups, and number them in the order of their first variables."""
    if corr.split is not None:
        raise ValueError(
            "between needs the matrix of one table; got one of two tables, whose pairs already lie "
            "between them. Leave it out, or join all the tables with ck.prepare.combine."
        )
    # A variable without a group gets the code −1.
    codes, names = pd.factorize(by_variable(as_labels(groups), corr.variables, "between"))
    if len(names) < 2:
        raise ValueError(
            f"between needs variables in at least two groups; got [{listed(names)}]. Leave it out "
            "to use all pairs."
        )
    pairs = corr.pairs()
    return PairsBetween(pairs.source, pairs.n_variables, groups=codes.astype(np.int64))
