"""Modules against what is known of the samples."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from corrkit._checks.residuals import residuals_of
from corrkit._checks.split_ties import has_split_ties
from corrkit._checks.tables import indicators
from corrkit._core.result import Result
from corrkit._core.rows import rows_behind
from corrkit._correlate import correlate
from corrkit._inference.adjustment import Adjustment
from corrkit._inference.correction import false_discovery_rates
from corrkit._inference.sampling import Sampling
from corrkit._kinds.methods import KINDS, Method
from corrkit._runtime.arrays import Bools
from corrkit._runtime.messages import counted, listed, silenced, warn
from corrkit._runtime.options import Test, check_choice
from corrkit.coexpression._modules import Modules, check_modules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The level at which the display counts discoveries.
_DISPLAY_ALPHA = 0.05


class ModuleTraits(Result):
    """Each module's correlation with each trait. Make one with `traits`.

    See Also
    --------
    traits : Correlate the modules with the traits.
    corrkit.plot.module_traits : Draw the correlations as a heat map.
    """

    def __init__(self, table: pd.DataFrame) -> None:
        #: A module at a time, with its traits in the order of the data.
        self._table = table

    @property
    def table(self) -> pd.DataFrame:
        """A row for each `module` and `trait`, lowest `p` first.

        `r` is the correlation of the eigengene with the trait, on the `n` samples that have both.
        `p` is two-sided, and `q` is Benjamini and Hochberg's false discovery rate, over all rows.
        """
        return self._table.sort_values("p", kind="stable").reset_index(drop=True)

    def to_frame(self, column: Literal["r", "n", "p", "q"] = "r") -> pd.DataFrame:
        """Arrange one column of `table` with a row for each module, and a column for each trait.

        Parameters
        ----------
        column : {"r", "n", "p", "q"}, default "r"
            Which values to give.

        Returns
        -------
        DataFrame
            Modules × traits, with the traits in the order of the data.
        """
        check_choice("column", column, ("r", "n", "p", "q"))
        modules = pd.Index(self._table["module"].unique(), name="module")
        names = pd.Index(self._table["trait"].unique(), name="trait", tupleize_cols=False)
        values = self._table[column].to_numpy().reshape(len(modules), len(names))
        return pd.DataFrame(values, modules, names, copy=True)

    def plot(self, *, alpha: float = 0.05, ax: "Axes | None" = None) -> "Axes":
        """Draw each module's correlation with each trait, as a heat map.

        Parameters
        ----------
        alpha : float, default 0.05
            A correlation gets a star if its `q` is at most this, which is between 0 and 1.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that hold the drawing.

        See Also
        --------
        corrkit.plot.module_traits : The same figure as a function.
        """
        from corrkit.coexpression._plot.traits import module_traits

        return module_traits(self, alpha=alpha, ax=ax)

    def _summary(self) -> str:
        modules = counted(self._table["module"].nunique(), "module")
        names = counted(self._table["trait"].nunique(), "trait")
        n_significant = (self._table["q"] <= _DISPLAY_ALPHA).sum()
        return f"{modules} × {names}; {n_significant:,} with q ≤ {_DISPLAY_ALPHA}"

    def _preview(self) -> pd.DataFrame:
        return self.table.head()


def traits(
    found: Modules,
    data: pd.DataFrame | pd.Series,
    *,
    method: Method | None = None,
    test: Test = "auto",
) -> ModuleTraits:
    """Correlate each eigengene with each trait, corrected for all pairs by Benjamini–Hochberg.

    The samples are what `corrkit.correlate` was told for the genes: a time series or repeated
    measures are tested as such, and what was regressed out of the genes is held constant for the
    traits too.

    Parameters
    ----------
    found : Modules
        The modules, from `modules`.
    data : DataFrame or Series
        A row for each sample, matched by label. Text and categories become an indicator for each
        level, or one for two levels. A missing trait leaves out that sample for that trait alone.
    method : str, optional
        The kind of correlation, as in `corrkit.correlate`. The default is Pearson's, or Spearman's
        if the genes were adjusted on ranks, since only the covariates' ranks are then known.
    test : {"auto", "textbook"}, default "auto"
        The default holds its error rate for skewed traits and eigengenes. ``"textbook"`` gives
        Student's test, as WGCNA does, and leaves the traits unadjusted.

    Returns
    -------
    ModuleTraits
        Its `table` has a row for each `module` and `trait`, with `r`, `n`, `p` and `q`.

    See Also
    --------
    modules : Find the modules.
    corrkit.plot.module_traits : Draw the correlations as a heat map.
    corrkit.correlate : Correlate single genes with the traits, as a second table.

    References
    ----------
    - Langfelder, P. and Horvath, S. (2008). WGCNA: an R package for weighted correlation network
      analysis. BMC Bioinformatics 9: 559.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(80, 100, 2, within=0.7, rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes), power=6)
    >>> ck.coexpression.traits(found, (genes.v0 > 0).rename("ill"))
    <ModuleTraits: 2 modules × 1 trait; 1 with q ≤ 0.05>
    """
    check_modules(found)
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise TypeError(f"data must be a table of traits by sample; got a {type(data).__name__}.")
    eigengenes = found.eigengenes
    numbers = indicators(pd.DataFrame(data))

    sampling = rows_behind(found.corr).sampling
    adjustment = None if test == "textbook" else sampling.adjustment
    method = _method_for(method, adjustment)
    covariates = None
    is_explained = np.zeros(numbers.shape[1], bool)
    if adjustment is not None:
        covariates = _covariates(adjustment, sampling, eigengenes)
        is_explained = _check_traits(numbers, covariates, method)

    n_modules = found.n_communities
    n_traits = numbers.shape[1]
    shape = (n_modules, n_traits)
    r = np.full(shape, np.nan)
    p = np.full(shape, np.nan)
    n_shared = np.zeros(shape, np.int64)
    # A table without any trait goes on to `correlate`, which says what is wrong with it.
    if n_traits == 0 or not is_explained.all():
        cross = correlate(
            eigengenes,
            numbers.loc[:, ~is_explained],
            method=method,
            time_series=sampling.time_series,
            covariates=covariates,
            subjects=_subjects(sampling),
            test=test,
        )
        r[:, ~is_explained] = cross.to_numpy()
        p[:, ~is_explained] = cross.p_values().to_numpy()
        n_shared[:, ~is_explained] = cross.overlap().to_numpy()

    columns = {
        "module": np.repeat(eigengenes.columns, n_traits),
        "trait": list(numbers.columns) * n_modules,
        "r": r.ravel(),
        "n": n_shared.ravel(),
        "p": p.ravel(),
        "q": false_discovery_rates(p.ravel()),
    }
    return ModuleTraits(pd.DataFrame(columns))


def _method_for(method: Method | None, adjustment: Adjustment | None) -> Method:
    """Choose a kind of correlation that can hold the genes' covariates constant."""
    needs_ranks = adjustment is not None and adjustment.on_ranks
    if method is None:
        return "spearman" if needs_ranks else "pearson"

    check_choice("method", method, [name for name, own in KINDS.items() if not own.models_counts])
    # A trait that follows a skewed covariate is far from a straight line in that covariate's rank.
    if needs_ranks and not KINDS[method].ranked:
        warn(
            f"The genes were adjusted for the ranks of their covariates, and method={method!r} "
            "would leave the covariates' effects in the traits. Spearman's is used instead."
        )
        return "spearman"
    return method


def _covariates(
    adjustment: Adjustment, sampling: Sampling, eigengenes: pd.DataFrame
) -> pd.DataFrame:
    """Give what was regressed out of the genes, as a table by sample."""
    # A sample that the genes' fit left out has no known covariates.
    was_fitted = eigengenes.notna().any(axis=1).to_numpy()
    # Not the basis: it mixes the covariates, and the ranks of a mixture are not theirs.
    design = np.where(was_fitted[:, None], adjustment.design, np.nan)
    return pd.DataFrame(design, sampling.labels)


def _check_traits(numbers: pd.DataFrame, covariates: pd.DataFrame, method: Method) -> Bools:
    """Refuse a method that cannot take the adjusted traits, and mark those with nothing left."""
    kind = KINDS[method]
    with silenced():
        residuals, _ = residuals_of(numbers, covariates, kind.ranked)
    if not kind.of_residuals().linear and has_split_ties(residuals):
        raise ValueError(
            f"Some traits have many ties, which the genes' covariates would split, so "
            f"method={method!r} would find links that are not there. Use "
            "ck.coexpression.traits(found, data, method='spearman'), which ranks first."
        )

    varied = numbers.reindex(residuals.index).nunique().to_numpy() > 1
    has_no_residual = residuals.abs().max().to_numpy() == 0
    is_explained: Bools = varied & has_no_residual
    if is_explained.any():
        warn(
            "These traits were regressed out of the genes, so their correlations are NaN: "
            f"{listed(numbers.columns[is_explained])}."
        )
    return is_explained


def _subjects(sampling: Sampling) -> pd.Series | Literal[False] | None:
    """Say again whose the rows are, in the form that `correlate` takes."""
    if sampling.subjects is not None:
        return pd.Series(sampling.subjects, sampling.labels)
    return False if sampling.subjects_known else None
