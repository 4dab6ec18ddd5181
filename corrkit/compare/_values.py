"""Tests of any number or curve across people."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from corrkit import measures
from corrkit._core.correlation import Correlation
from corrkit._core.network import Network
from corrkit._engine.ranking import By
from corrkit._inference.monte_carlo import Alternative, check_alternative, directed
from corrkit._runtime.arrays import Seed
from corrkit._runtime.messages import listed
from corrkit._runtime.options import Test, check_function
from corrkit._runtime.threads import in_turn
from corrkit.compare._design import Covariates, Design, Group
from corrkit.compare._edges import GroupTest
from corrkit.compare._models import family_wise_p
from corrkit.compare._people import Subjects

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ValueTest(GroupTest):
    """A test of one or more numbers for each person. Make one with `values` or `curves`."""

    def __init__(
        self, table: pd.DataFrame, each: pd.DataFrame, groups: pd.DataFrame, name: object
    ) -> None:
        self._table, self._each, self._groups, self._name = table, each, groups, name

    @property
    def table(self) -> pd.DataFrame:
        """Each value's group means, `t`, its own `p`, and the family-wise `q`.

        These are NaN for a value that is the same in everyone.
        """
        return self._table.copy()

    @property
    def p_value(self) -> float:
        """The permutation test of the whole curve, by its most extreme t."""
        return float(self._table["q"].min())

    def plot(self, **options: Any) -> "Axes":
        """Draw the groups' curves; the options are those of `corrkit.plot.groups`."""
        from corrkit import plot

        return plot.groups(self, **options)

    def _summary(self) -> str:
        return f"{self._overall()}; p = {self.p_value:.2g} over {len(self._table):,} values"

    def _preview(self) -> pd.DataFrame:
        return self._table.head(15)


def values(
    group_a: Group,
    group_b: Group,
    statistic: Callable[[Correlation], float | pd.Series],
    *,
    paired: bool = False,
    covariates: Covariates = None,
    subjects: Subjects = None,
    test: Test = "auto",
    n_draws: int = 999,
    alternative: Alternative = "two-sided",
    rng: Seed = None,
) -> ValueTest:
    """Compare groups in any number computed from a correlation, or in a Series of them at once.

    The Series may be a curve, or a value for each region. Other arguments are those of `edges`.

    Examples
    --------
    >>> import corrkit as ck
    >>> runs = (ck.simulate.blocks(99, 4, 1, within=k % 2 / 2, rng=k).data for k in range(30))
    >>> people = ck.cohort(runs)
    >>> ck.compare.values(people[::2], people[1::2], ck.measures.strength, rng=0).p_value
    0.001
    """
    check_function("statistic", statistic, "a correlation")
    check_alternative(alternative)
    design = Design(group_a, group_b, paired, covariates, subjects, test)
    found = [pd.Series(statistic(corr), dtype=float) for corr in in_turn(design.corrs, "People")]
    by_matrix = pd.DataFrame(found)
    if len(undefined := design.labels[~np.isfinite(by_matrix.to_numpy()).all(axis=1)]):
        raise ValueError(f"Every value must be finite; some are not for {listed(undefined, 5)}.")
    by_person = design.by_person(by_matrix.to_numpy())
    t, p = design.t_test(by_person, alternative)
    null = design.null(by_person, lambda own: directed(own, alternative).max(), n_draws, rng)

    groups = np.where(np.arange(len(by_person)) < design.n_a, "a", "b")
    each = pd.DataFrame(by_person, groups, by_matrix.columns)
    table = each.groupby(level=0).mean().T.add_prefix("mean_")
    table = table.assign(t=t, p=p, q=family_wise_p(directed(t, alternative), null))
    return ValueTest(
        table.set_axis(table.index.set_names(found[0].index.names)),
        each,
        design.describe(),
        found[0].name,
    )


def curves(
    group_a: Group,
    group_b: Group,
    measure: Callable[[Network], float],
    *,
    densities: Iterable[float] | None = None,
    by: By = "absolute",
    **options: Any,
) -> ValueTest:
    """Compare groups in a network measure over a range of densities, as one test.

    This is `values`, which takes the `options`, of `corrkit.measures.curve`. At equal density, a
    group with weaker correlations has more edges that are noise, so look at `groups` too.

    Examples
    --------
    >>> import corrkit as ck
    >>> runs = (ck.simulate.blocks(99, 20, within=k % 2 / 2, rng=k).data for k in range(30))
    >>> people = ck.cohort(runs)
    >>> ck.compare.curves(people[::2], people[1::2], ck.measures.components, rng=0).p_value
    0.001
    """
    levels = None if densities is None else list(densities)
    return values(
        group_a,
        group_b,
        lambda c: measures.curve(c, measure, densities=levels, by=by).values,
        **options,
    )
