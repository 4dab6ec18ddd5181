"""The strongest or the weakest of the attributes' own correlations."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from corrkit._core.pairwise import Pairwise
from corrkit._core.tables import TableLike
from corrkit._correlate import correlate
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Selection, TileSource, positions
from corrkit._inference.sampling import Sampling
from corrkit._inference.student import student_p
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.options import check_choice
from corrkit.multiattribute._tables import Attributes, stacked


class CombinedCorrelation(Pairwise):
    """Of each pair's correlations, the largest or the smallest in size. See `combined`."""


def both_exceed(level: Floats, r: Floats) -> Floats:
    """Give the chance that two standard normals with correlation `r` both exceed a level."""
    from scipy.special import ndtr

    # Craig's (1991) integral has no cancellation, so it holds far into the tail.
    points, weights = np.polynomial.legendre.leggauss(64)
    end = np.pi / 4 + np.arcsin(np.clip(r, -1, 1)) / 2
    sines = np.sin(end[..., None] * (points + 1) / 2)
    above = (np.exp(-np.square(level[..., None] / (sines + 1e-100)) / 2) * weights).sum(axis=-1)
    above *= end / (2 * np.pi)
    return np.asarray(np.where(level < 0, 1 - 2 * ndtr(level) + above, above))


class _Combined(TileSource, PairTest):
    def __init__(
        self, values: Floats, nodes: pd.Index, names: list[Any], how: str, time_series: bool | None
    ) -> None:
        labels = pd.MultiIndex.from_product([names, nodes.to_flat_index()])
        table = pd.DataFrame(values.reshape(-1, values.shape[2]).T, columns=labels)
        self._all = correlate(table, time_series=time_series)._estimate
        self._starts, self._largest = range(0, len(labels), len(nodes)), how == "max"
        self.cost = len(names) * (self._all.source.cost + 10)

    def _chosen(self, own: Floats) -> Floats:
        best = (np.argmax if self._largest else np.argmin)(np.abs(own), axis=0)
        return np.asarray(np.take_along_axis(own, best[None], axis=0)[0])

    def values(self, first: Ints, second: Ints) -> Floats:
        source = self._all.source
        return self._chosen(np.array([source.values(first + k, second + k) for k in self._starts]))

    def block(self, rows: Selection, columns: Selection) -> Floats:
        down, across, source = positions(rows), positions(columns), self._all.source
        return self._chosen(np.array([source.block(down + k, across + k) for k in self._starts]))

    @cached_property
    def _effective(self) -> TileSource:
        return self._all.counts().effective

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        from scipy.special import ndtri

        ends = [(first + k, second + k) for k in self._starts]
        own = [
            student_p(np.abs(self._all.source.values(*x)), self._effective.values(*x)) for x in ends
        ]
        one: Floats = (np.min if self._largest else np.max)(own, axis=0)
        size = len(own)
        if size != 2:
            with np.errstate(divide="ignore"):
                return -np.expm1(size * np.log1p(-one)) if self._largest else one
        r, other = self._all.source.values, self._starts[1]
        tie = r(first, first + other) * r(second, second + other)
        tie = np.nan_to_num(
            tie + r(first, second + other) * r(second, first + other), nan=1.0 - self._largest
        )
        z = np.minimum(-ndtri(one / 2), 40)
        both = 2 * (both_exceed(z, tie) + both_exceed(z, -tie))
        return np.asarray(np.clip(2 * one - both, one, 1) if self._largest else np.fmin(both, one))


def combined(
    tables: Mapping[Any, TableLike],
    how: Literal["max", "min"] = "max",
    *,
    time_series: bool | None = None,
) -> CombinedCorrelation:
    """Correlate each attribute on its own, and keep each pair's largest or smallest r in size.

    Unlike `canonical`, this keeps the sign, and misses links from one attribute to another. It is
    lazy, and NaN where any attribute's Pearson correlation is.

    The p-value tests that all the correlations are zero, and allows for the choice among them: by
    the bivariate normal law for two attributes, and by a conservative bound for more. So a small
    one under ``"min"`` does not show that every attribute is linked.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = {"a": [1, 2, 3, 4, 5], "b": [2, 1, 4, 3, 5]}
    >>> proteins = {"a": [1, 2, 3, 4, 5], "b": [5, 4, 3, 1, 2]}
    >>> ck.multiattribute.combined({"gene": genes, "protein": proteins}, "max")["a", "b"]
    -0.9
    """
    check_choice("how", how, ("max", "min"))
    values, nodes = stacked(tables)
    source = _Combined(values, nodes, list(tables), how, time_series)
    estimate = Attributes(
        source,
        f"{how}imum",
        Sampling(values.shape[2], time_series),
        names=tuple(tables),
        values=values,
        members=np.arange(len(nodes)),
        whole_test=source,
    )
    return CombinedCorrelation(estimate, nodes)
