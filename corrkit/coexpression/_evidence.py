"""Whether a module is better than the best that a search of unrelated genes would find.

Clustering picks the genes that correlate most, so noise gives modules too. A module counts as real
if more of its members correlate with one of its hubs than chance would give *any* gene of the
table. Each member is judged by the correlation's own test, which brings in all that is known about
skew, ties, missing values and the rows.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from corrkit._core.estimate import Estimate
from corrkit._core.rows import standardised
from corrkit._engine.significance import PairTest
from corrkit._runtime.arrays import Floats, Ints
from corrkit._spectral.modes import leading_component
from corrkit.coexpression._eigengenes import module_numbers

# The correction allows for every gene as the hub, so this number changes only the time and power.
_HUBS_TRIED = 5
# Only members with a p-value under this count as partners of the hub.
_WEAKEST_PARTNER = 0.05
# A pair's test is approximate, and even a small error adds up over thousands of genes. Chance is
# therefore allowed this many times the share of partners that the test says.
_ALLOWANCE = 2


class _HubTest(NamedTuple):
    """The evidence for a module, with one of its genes as the hub."""

    #: The gene's position among the variables.
    hub: int
    #: The median size of its correlations with the other members.
    r: float
    p: float


class Evidence:
    """Tests modules that were found among `n_genes` of the variables of a sample."""

    def __init__(self, sample: Estimate, n_genes: int, min_size: int) -> None:
        self._sample = sample
        self._n_genes = n_genes
        self._min_size = min_size

    def table(self, labels: Ints) -> pd.DataFrame:
        """Give each module's `hub` by position, its members' median `r` with that, and its `p`."""
        test, _ = self._cautious_test()
        return self._table(labels, test)

    def by_chance(self, labels: Ints, alpha: float) -> Ints:
        """List the modules that are no better than chance.

        If that depends on whether the rows are a time series, and nothing says so, refuse.
        """
        test, refusal = self._cautious_test()
        p = self._table(labels, test)["p"]
        doubtful = p.index[p > alpha].to_numpy()
        if refusal is not None:
            doubtful_labels = np.where(np.isin(labels, doubtful), labels, 0)
            if_independent = self._table(doubtful_labels, self._test_if(time_series=False))
            if (if_independent["p"] <= alpha).any():
                raise refusal
        return doubtful

    def _cautious_test(self) -> tuple[PairTest, ValueError | None]:
        """Give the test of each pair, and the reason if the rows had to be taken for times."""
        try:
            return self._sample.test(None), None
        except ValueError as error:
            refusal = error
        # Undeclared repeated measures are still refused here.
        self._test_if(time_series=False)
        # Samples are often sorted by group, and then look like a time series. To take them for
        # one is safe either way.
        return self._test_if(time_series=True), refusal

    def _test_if(self, time_series: bool) -> PairTest:
        """Give the test of each pair, as if the user had said this of the rows."""
        sampling = replace(self._sample.sampling, time_series=time_series)
        return replace(self._sample, sampling=sampling).test(None)

    def _table(self, labels: Ints, test: PairTest) -> pd.DataFrame:
        """Test each module by the best of its hubs."""
        modules = pd.Index(module_numbers(labels), name="module")
        rows = []
        for module in modules:
            members = np.flatnonzero(labels == module)
            tried = [self._test_hub(hub, members, test) for hub in self._hubs(members)]
            rows.append(min(tried, key=lambda hub_test: hub_test.p))
        table = pd.DataFrame(rows, modules, ["hub", "r", "p"])
        return table.astype({"hub": np.int64, "r": float, "p": float})

    def _hubs(self, members: Ints) -> Ints:
        """Give the members that are closest to the module's first principal component."""
        vectors = standardised(self._sample.take(members))
        closeness = np.abs(vectors @ leading_component(vectors))
        closest_first = np.argsort(-closeness, kind="stable")
        return members[closest_first[:_HUBS_TRIED]]

    def _test_hub(self, hub: int, members: Ints, test: PairTest) -> _HubTest:
        """Test the hub's correlation with each other member, and weigh those tests together."""
        others = members[members != hub]
        first = np.minimum(hub, others)
        second = np.maximum(hub, others)
        r = self._sample.source.values(first, second)

        defined = ~np.isnan(r)
        p = test.p(first[defined], second[defined], r[defined])
        typical_r = float(np.median(np.abs(np.nan_to_num(r))))
        # As large as WGCNA's core, so that a few probes of one gene do not make a module.
        least_core = max(min(self._min_size, len(members)) // 3, 1)
        return _HubTest(hub, typical_r, self._p_of_hub(p, least_core))

    def _p_of_hub(self, p_values: Floats, least_core: int) -> float:
        """Bound the chance that any gene has partners as good as these, if all are unrelated."""
        from scipy.special import bdtrc

        partners = np.sort(p_values[p_values < _WEAKEST_PARTNER])
        counts = np.arange(least_core, len(partners) + 1)
        levels = _ALLOWANCE * partners[counts - 1]
        # Given the hub, the tests of the other genes are independent, so the number that reach a
        # level is binomial.
        chances = bdtrc(counts - 1, self._n_genes - 1, levels)
        # Bonferroni's correction, for the choice of the hub and of the count.
        return float(min(chances.min(initial=1) * self._n_genes**2, 1))
