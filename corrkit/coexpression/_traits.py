"""Modules against what is known of the samples."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from corrkit._core.display import Result
from corrkit._core.rows import rows_behind
from corrkit._core.tables import indicators
from corrkit._correlate import correlate
from corrkit._inference.correction import false_discovery_rates
from corrkit._inference.sampling import Sampling
from corrkit._kinds.methods import Method
from corrkit._runtime.options import Test
from corrkit.coexpression._modules import Modules, check_modules

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ModuleTraits(Result):
    """Each module's correlation with each trait. Make one with `traits`."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table

    @property
    def table(self) -> pd.DataFrame:
        """A row for each `module` and `trait`, with `r`, `n`, `p` and `q`; lowest `p` first."""
        return self._table.sort_values("p", kind="stable").reset_index(drop=True)

    def plot(self, **options: Any) -> "Axes":
        """Draw the heat map; the options are those of `corrkit.plot.module_traits`."""
        from corrkit import plot

        return plot.module_traits(self, **options)

    def _summary(self) -> str:
        table = self._table
        size = f"{table['module'].nunique():,} modules × {table['trait'].nunique():,} traits"
        return f"{size}; {(table['q'] <= 0.05).sum():,} with q ≤ 0.05"

    def _preview(self) -> pd.DataFrame:
        return self.table.head()


def traits(
    found: Modules,
    data: pd.DataFrame | pd.Series,
    *,
    method: Method = "pearson",
    test: Test = "auto",
) -> ModuleTraits:
    """Correlate each eigengene with each trait, corrected for all pairs by Benjamini–Hochberg.

    The samples are what `corrkit.correlate` was told for the genes: a time series or repeated
    measures are tested as such, and what was regressed out of the genes is held constant for the
    traits too.

    Parameters
    ----------
    found
        The modules.
    data
        A row for each sample, matched by label. Text and categories become an indicator for each
        level, or one for two levels. A missing trait leaves out that sample for that trait alone.
    method
        The kind of correlation, as in `corrkit.correlate`.
    test
        The default holds its error rate for skewed traits and eigengenes. ``"textbook"`` gives
        Student's test, as WGCNA does, and leaves the traits unadjusted.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(80, 100, 2, within=0.7, rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes), power=6)
    >>> ck.coexpression.traits(found, (genes.v0 > 0).rename("ill"))
    <ModuleTraits: 2 modules × 1 traits; 1 with q ≤ 0.05>
    """
    eigengenes = check_modules(found).eigengenes
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise TypeError(f"data must be a table of traits by sample; got a {type(data).__name__}.")
    numbers = indicators(pd.DataFrame(data))
    sampling = rows_behind(found._corr).sampling
    cross = correlate(
        eigengenes,
        numbers,
        method=method,
        time_series=sampling.time_series,
        covariates=None if test == "textbook" else _covariates(sampling, eigengenes),
        subjects=_subjects(sampling),
        test=test,
    )
    r, p = cross.to_frame(), cross.p_values().to_numpy().ravel()
    columns = {"module": np.repeat(r.index, r.shape[1]), "trait": [*r.columns] * len(r)}
    columns |= {"r": r.to_numpy().ravel(), "n": cross.overlap().to_numpy().ravel()}
    return ModuleTraits(pd.DataFrame(columns | {"p": p, "q": false_discovery_rates(p)}))


def _covariates(sampling: Sampling, eigengenes: pd.DataFrame) -> pd.DataFrame | None:
    if sampling.adjustment is None:
        return None
    # A sample that the genes' fit left out has no known covariates.
    was_fitted = eigengenes.notna().any(axis=1).to_numpy()
    basis = np.where(was_fitted[:, None], sampling.adjustment.basis, np.nan)
    return pd.DataFrame(basis, sampling.labels)


def _subjects(sampling: Sampling) -> pd.Series | Literal[False] | None:
    if sampling.subjects is not None:
        return pd.Series(sampling.subjects, sampling.labels)
    return False if sampling.subjects_known else None
