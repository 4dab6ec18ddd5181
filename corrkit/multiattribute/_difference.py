"""The lazy difference of two matrices of canonical correlations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from corrkit._checks.scaled_counts import check_scaled_groups
from corrkit._core.difference import Contrast, Difference
from corrkit._core.inference import PERFECT
from corrkit._engine.ranking import ranking_for
from corrkit._engine.significance import PairTest
from corrkit._engine.strongest import pairs_in_band
from corrkit._inference.sample import Sample
from corrkit._runtime.messages import listed, warn
from corrkit._runtime.storable import storable
from corrkit.multiattribute._changes import ChangeTest, Group
from corrkit.multiattribute._tables import as_rows

if TYPE_CHECKING:
    from corrkit.multiattribute._canonical import CanonicalEstimate


@storable
@dataclass(frozen=True, eq=False, kw_only=True)
class CanonicalContrast(Contrast):
    """One group's first canonical correlations less another's."""

    a: "CanonicalEstimate"
    b: "CanonicalEstimate"

    def test(self, split: int | None) -> PairTest:
        a = _as_group(self.a, self.a.attributes)
        b = _as_group(self.b, self.a.attributes)
        check_scaled_groups(self.a.sampling, self.b.sampling, None)
        return ChangeTest(a, b, guarded=self.jackknife)


def _as_group(estimate: "CanonicalEstimate", attributes: tuple[Any, ...]) -> Group:
    # This refuses rows that are not what they are taken for.
    estimate.inference(None)
    sample = Sample(as_rows(estimate.measurements), estimate.sampling)
    order = np.array([estimate.attributes.index(name) for name in attributes])
    return Group(estimate.roots, sample, estimate.members, order)


class CanonicalDifference(Difference):
    """The lazy difference r_a − r_b of first canonical correlations, from −1 to 1.

    Make one by giving `corrkit.difference` two results of `canonical`. Its test allows for the
    upward bias of a canonical correlation, which is larger in the smaller group. The values
    themselves keep that bias, so choose pairs with `corrkit.networks.significant`.

    The hypothesis is that a pair has the same canonical correlations in both groups, and the
    evidence is the change in the first one. A change in which attributes carry the link, at the
    same strength, goes unseen. For nodes that are not normal, a pair must also pass a test with
    jackknife variances and one that permutes the groups. The column `change` judges each group
    by the test that was given to `canonical`.

    See Also
    --------
    canonical : The matrix of one group.
    corrkit.difference : Make this matrix.
    """

    def pair_test(self) -> PairTest:
        """Give the test of each pair, with a warning if some pairs can have none.

        Returns
        -------
        PairTest
            The test behind `p_values`.
        """
        test = self._estimate.test(None)
        for name, side in (("corr_a", self._estimate.a), ("corr_b", self._estimate.b)):
            pairs = self.pairs(side.source)
            keys, _ = pairs_in_band(pairs, ranking_for("absolute"), PERFECT, 1)
            if len(keys):
                warn(
                    f"Some differences cannot be tested, so their p is NaN. In {name}, the "
                    "canonical correlation is 1 for pairs such as "
                    f"({listed(self._variables[np.concatenate(pairs.ends(keys))])})."
                )
        self._warn_of_few_samples(test)
        return test

    def _warn_of_few_samples(self, test: PairTest) -> None:
        """Name nodes whose samples leave the test no freedom, judging each with the next one."""
        nodes = np.flatnonzero(self.defined())
        first = nodes[:-1]
        second = nodes[1:]
        sides = (self._estimate.a, self._estimate.b)
        largest = np.maximum(*(side.source.values(first, second) for side in sides))
        has_no_test = np.isnan(test.tested(self._estimate.source).values(first, second))
        affected = first[has_no_test & (largest < PERFECT)]
        if len(affected):
            warn(
                "Some differences cannot be tested, so their p is NaN. Pairs of "
                f"{listed(self._variables[affected])} have too few samples for their attributes "
                "and covariates."
            )
