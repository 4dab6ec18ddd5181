"""How much each pair's correlation varies over several groups."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from corrkit._core.correlation import CorrelationLike, Estimated, as_pairwise
from corrkit._core.difference import Comparison, comparison_test
from corrkit._core.estimate import EdgeLabeller, Estimate, Labels
from corrkit._core.pairwise import Pairwise
from corrkit._core.provenance import Step
from corrkit._core.sequences import Correlations, by_label
from corrkit._correlate.groups import (
    check_one_kind,
    on_shared_variables,
    warn_of_shared_rows,
    without_artefacts,
)
from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference.sampling import Sampling
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.messages import listed, quoted
from corrkit._runtime.options import check_choice
from corrkit._runtime.storable import parts_of, storable
from corrkit.compare._pairs.ranges import Ranges


@storable
@dataclass(frozen=True, eq=False, kw_only=True)
class GroupEstimates(Estimate):
    """The estimates of several groups over the same variables, whose range is the matrix."""

    groups: Mapping[str, Estimate]
    jackknife: bool

    @property
    def method(self) -> str:
        return next(iter(self.groups.values())).method

    def stored_parts(self) -> dict[str, Any]:
        parts = parts_of(self)
        del parts["source"]
        return parts

    @classmethod
    def from_stored_parts(cls, **parts: Any) -> Self:
        return cls(_ranges_of(parts["groups"]), **parts)

    def take(self, members: Ints) -> Self:
        groups = {name: group.take(members) for name, group in self.groups.items()}
        return replace(self, source=_ranges_of(groups), groups=groups)

    def edge_columns(self) -> dict[str, TileSource]:
        return {f"r_{name}": group.source for name, group in self.groups.items()}

    def edge_labeller(self, split: int | None) -> EdgeLabeller:
        names = np.array(list(self.groups), object)

        def label(first: Ints, second: Ints, columns: Mapping[str, Floats]) -> dict[str, Labels]:
            r = np.array([columns[column] for column in self.edge_columns()])
            return {"highest": names[r.argmax(axis=0)], "lowest": names[r.argmin(axis=0)]}

        return label

    def test(self, split: int | None) -> PairTest:
        return comparison_test(list(self.groups.values()), split, jackknife=self.jackknife)


class Heterogeneity(Comparison):
    """The lazy matrix of each pair's largest correlation less its smallest, over several groups.

    Make one with `heterogeneity`. Its values run from 0 to 2. A network built from it has that
    range as its `weight`, a column ``r_<name>`` for each group, and the names of the groups with
    the `highest` and the `lowest` signed correlation. Of tied groups, the first is named.
    `n_samples` counts the samples of all groups.

    See Also
    --------
    heterogeneity : Make one.
    corrkit.networks.significant : Keep the pairs that vary beyond chance.
    """

    _estimate: GroupEstimates

    @property
    def groups(self) -> list[str]:
        """The names of the groups as text, in the order in which they were given."""
        return list(self._estimate.groups)

    @property
    def quantity(self) -> str:
        """The name of the values, as on an axis."""
        if any(group.is_wrapped for group in self._estimate.groups.values()):
            return "Range of correlation"
        return f"Range of correlation ({self.method})"

    def r(self, group: Hashable) -> pd.DataFrame:
        """Compute one group's matrix on the shared variables, if it fits the memory budget.

        Parameters
        ----------
        group : label
            One of `groups`.

        Returns
        -------
        DataFrame
            The correlations in that group, labelled as in `to_frame`.
        """
        if str(group) not in self._estimate.groups:
            raise KeyError(f"The groups are {listed(self.groups)}; got {quoted(group)}.")
        return self.labelled(self.dense(self._estimate.groups[str(group)].source))

    def _compared(self) -> dict[str, Estimate]:
        return {f"group {quoted(name)}": group for name, group in self._estimate.groups.items()}

    def _describe_samples(self) -> str:
        n_groups = f"{len(self.groups)} groups"
        if self.n_samples is None:
            return f"{n_groups} × "
        return f"{self.n_samples:,} samples in {n_groups} × "


def heterogeneity(
    corrs: Mapping[Any, CorrelationLike] | Correlations,
    *,
    test: Literal["jackknife", "fisher", "textbook"] = "jackknife",
) -> Heterogeneity:
    """Find the pairs whose correlation is not the same in all of several groups, lazily.

    The value of a pair is its largest correlation less its smallest. Every builder in
    `corrkit.networks` works on the result, exactly and in bounded memory. Each pair has one test
    for all the groups, which with two groups is that of `corrkit.difference`.

    Parameters
    ----------
    corrs : dict of Correlation or of CrossCorrelation, or Cohort
        The correlations of two or more groups, by the name of the group. They must be of one kind,
        and no sample or subject may be in two groups. They are aligned by variable, and a warning
        lists the variables that some lack. Each keeps its covariates, subjects and time series.
    test : {"jackknife", "fisher", "textbook"}, default "jackknife"
        ``"textbook"``, or ``"fisher"``, is Cochran's Q on Fisher's z, which holds for normal data
        and needs only the matrices and their n. ``"jackknife"`` is the same for normal variables,
        with a small-sample correction if there are over two groups. For any others it is Welch's
        test with each variance measured from the rows, and it checks that the difference is not due
        to a few outliers. For ``method="counts"`` it tests every two groups, and corrects the
        smallest p-value for their number by Bonferroni's rule.

    Returns
    -------
    Heterogeneity
        The lazy matrix of ranges, which is undefined for a pair that is undefined in any group. Its
        p-value is NaN, with a warning, where a correlation is ±1 or rests on three samples or
        fewer.

    See Also
    --------
    corrkit.difference : Two groups, which may be paired, with the sign of each change.
    corrkit.networks.significant : Keep the pairs that vary beyond chance.

    Notes
    -----
    A small p-value says that the groups are not all alike. It does not say that the `highest` and
    the `lowest` are the ones that differ, as a small group often takes those places by chance.

    References
    ----------
    - Cochran (1954). The combination of estimates from different experiments. Biometrics 10:
      101–129.
    - Welch (1951). On the comparison of several mean values: an alternative approach. Biometrika
      38: 330–336.

    Examples
    --------
    >>> import corrkit as ck
    >>> corrs = {
    ...     "a": ck.correlate(ck.simulate.blocks(100, 2, 1, within=0.8, rng=0).data),
    ...     "b": ck.correlate(ck.simulate.blocks(100, 2, 2, rng=1).data),
    ...     "c": ck.correlate(ck.simulate.blocks(100, 2, 1, within=0.5, rng=2).data),
    ... }
    >>> ck.networks.significant(ck.compare.heterogeneity(corrs)).edges.round(2)
      source target  weight    p    q   r_a  r_b   r_c highest lowest
    0     v0     v1    0.76  0.0  0.0  0.85  0.1  0.63       a      b
    """
    check_choice("test", test, ("jackknife", "fisher", "textbook"))
    given = by_label(corrs)
    matrices = _by_name(given)
    as_called = {f"corrs[{quoted(name)}]": matrices[str(name)] for name in given}
    check_one_kind(as_called)
    warn_of_shared_rows(as_called)
    labels, estimates = on_shared_variables(as_called)
    if test == "textbook":
        estimates = [without_artefacts(estimate) for estimate in estimates]
    groups = dict(zip(matrices, estimates, strict=True))

    sizes = [estimate.n_samples or 0 for estimate in estimates]
    n_samples = sum(sizes) if all(sizes) else None
    time_series = next((True for estimate in estimates if estimate.time_series), None)

    origins = {name: matrix.provenance.without_rows() for name, matrix in matrices.items()}
    step = Step(
        suffix=" heterogeneity",
        function="compare.heterogeneity",
        arguments={"corrs": origins, "test": test},
        same_quantity=False,
    )
    estimate = GroupEstimates(
        _ranges_of(groups),
        next(iter(origins.values())).then(step),
        Sampling(n_samples, time_series),
        groups=groups,
        jackknife=test == "jackknife",
    )
    return Heterogeneity(estimate, *labels)


def _by_name(corrs: Mapping[Any, CorrelationLike]) -> dict[str, Pairwise]:
    """Check the groups, and give their matrices by names that can head a column."""
    if not isinstance(corrs, Mapping):
        raise TypeError(
            f"corrs must be a dictionary with a correlation for each group; got a "
            f"{type(corrs).__name__}. Use ck.cohort(data, by=groups)."
        )
    if len(corrs) < 2:
        raise ValueError(f"corrs must have at least two groups to compare; got {len(corrs)}.")
    if repeated := [name for name, count in Counter(map(str, corrs)).items() if count > 1]:
        raise ValueError(
            f"The names of the groups head columns, so they must differ as text; got "
            f"{listed(repeated)} more than once. Rename those groups."
        )

    matrices = {str(name): as_pairwise(corr) for name, corr in corrs.items()}
    types = [type(matrix) for matrix in matrices.values()]
    if len(set(types)) > 1 or not issubclass(types[0], Estimated):
        raise TypeError(
            "corrs must all be a Correlation, or all a CrossCorrelation; got "
            f"{', '.join(own.__name__ for own in types)}. Make each with ck.correlate."
        )
    return matrices


def _ranges_of(groups: Mapping[str, Estimate]) -> Ranges:
    return Ranges([group.source for group in groups.values()])
