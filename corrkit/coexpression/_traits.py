"""Modules against what is known of the samples."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from corrkit._core.result import Result, html_table, without_formulas
from corrkit._core.rows import rows_behind
from corrkit._inference.correction import false_discovery_rates
from corrkit._kinds.methods import Method
from corrkit._runtime.messages import counted, listed
from corrkit._runtime.options import Test, check_choice
from corrkit.coexpression._modules import Modules
from corrkit.coexpression._trait_inputs import (
    BySample,
    CohortInputs,
    covariate_names,
    inputs_by_cohort,
    stacked,
)
from corrkit.coexpression._trait_tests import TraitTests

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The level at which displays count discoveries.
DISPLAY_ALPHA = 0.05


class ModuleTraits(Result):
    """Each module's correlation with each trait. Make one with `traits`.

    See Also
    --------
    traits : Correlate the modules with the traits.
    corrkit.plot.module_traits : Draw the correlations as a heat map.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        omnibus: pd.DataFrame | None = None,
        covariates: tuple[str, ...] = (),
    ) -> None:
        #: A cohort and a module at a time, with the traits in the order of the data.
        self._table = table
        #: In the same order; None if no trait has several levels.
        self._omnibus = omnibus
        #: The names of the covariates that the call gave.
        self._covariates = covariates

    @property
    def table(self) -> pd.DataFrame:
        """A row for each `module` and `trait`, lowest `p` first.

        `r` is the correlation of the eigengene with the trait, on the `n` samples that have both.
        With covariates it is the partial correlation. A level, such as "subtype: Basal", is
        compared with all the others together. `p` is two-sided, and `q` is Benjamini and
        Hochberg's false discovery rate, over all rows.

        For consensus modules the first column is the `cohort`, and `q` is over that cohort's rows.
        Modules that have names also get a column `module_name`.
        """
        return _lowest_p_first(self._table)

    @property
    def omnibus(self) -> pd.DataFrame:
        """One test for each `module` and each `trait` of three or more levels, lowest `p` first.

        `p` tests whether the eigengene's mean is the same in all the `levels` that were compared,
        on `n` samples. `r` has no sign: its square is the share of the eigengene's variance that
        the levels explain, after the covariates (partial eta squared).

        `q` is the false discovery rate over one test for each module and trait: these rows, and
        those of `table` for the other traits. So a trait counts once, however many levels it has.
        Claim that a module differs by this `q`, and read from `table` which levels stand out.
        """
        return _lowest_p_first(self._rows(omnibus=True))

    def to_frame(
        self, column: Literal["r", "n", "p", "q"] = "r", *, omnibus: bool = False
    ) -> pd.DataFrame:
        """Arrange one column of `table` with a row for each module, and a column for each trait.

        Parameters
        ----------
        column : {"r", "n", "p", "q"}, default "r"
            Which values to give.
        omnibus : bool, default False
            Whether to take them from `omnibus` instead.

        Returns
        -------
        DataFrame
            Modules × traits, with the traits in the order of the data. For consensus modules the
            columns have two levels, the cohort and the trait.
        """
        check_choice("column", column, ("r", "n", "p", "q"))
        rows = self._rows(omnibus)
        modules = pd.Index(self._table["module"].unique(), name="module")
        if "cohort" not in rows or rows.empty:
            return _by_module(rows, column, modules)
        cohorts = rows.groupby("cohort", sort=False)
        frames = {cohort: _by_module(own, column, modules) for cohort, own in cohorts}
        return pd.concat(frames, axis=1, names=["cohort", "trait"])

    def plot(self, *, alpha: float = 0.05, ax: "Axes | None" = None) -> "Axes":
        """Draw each module's correlation with each trait, and its `q`, as a heat map.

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

    def _rows(self, omnibus: bool) -> pd.DataFrame:
        """Give `table` or `omnibus`, in the order of the data."""
        if not omnibus:
            return self._table
        if self._omnibus is not None:
            return self._omnibus
        no_rows = self._table.iloc[:0].copy()
        no_rows.insert(list(no_rows.columns).index("r"), "levels", 0)
        return no_rows

    def _summary(self) -> str:
        modules = counted(self._table["module"].nunique(), "module")
        names = counted(self._table["trait"].nunique(), "trait")
        summary = f"{modules} × {names}{setting(self._table, self._covariates)}"
        summary += f"; {(self._table['q'] <= DISPLAY_ALPHA).sum():,} with q ≤ {DISPLAY_ALPHA}"
        if self._omnibus is None:
            return summary
        tested = listed(self._omnibus["trait"].unique(), 3)
        n_significant = (self._omnibus["q"] <= DISPLAY_ALPHA).sum()
        return (
            f"{summary}; omnibus test of any difference between the levels of {tested}: "
            f"{n_significant:,} of {self._omnibus['p'].count():,} with q ≤ {DISPLAY_ALPHA}; q is a "
            "false discovery rate"
        )

    def _preview(self) -> pd.DataFrame:
        return self.table.head()

    def _repr_html_(self) -> str:
        if self._omnibus is None:
            return super()._repr_html_()
        omnibus = "<p>Omnibus tests:</p>" + html_table(self.omnibus.head())
        return super()._repr_html_() + without_formulas(omnibus)


def setting(table: pd.DataFrame, covariates: tuple[str, ...]) -> str:
    """Say in how many cohorts the tests of `table` were made, and what they held constant."""
    words = ""
    if "cohort" in table:
        words += f", in each of {counted(table['cohort'].nunique(), 'cohort')}"
    if covariates:
        words += f", given {listed(covariates, 3)}"
    return words


def _lowest_p_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("p", kind="stable").reset_index(drop=True)


def _by_module(rows: pd.DataFrame, column: str, modules: pd.Index) -> pd.DataFrame:
    """Arrange one cohort's rows, which come a module at a time."""
    n_traits = len(rows) // len(modules)
    names = pd.Index(rows["trait"].to_numpy()[:n_traits], name="trait", tupleize_cols=False)
    values = rows[column].to_numpy().reshape(len(modules), n_traits)
    return pd.DataFrame(values, modules, names, copy=True)


def traits(
    found: Modules,
    data: BySample,
    *,
    covariates: BySample | None = None,
    method: Method | None = None,
    test: Test = "auto",
) -> ModuleTraits:
    """Correlate each eigengene with each trait, corrected for all pairs by Benjamini–Hochberg.

    The samples are what `corrkit.correlate` was told for the genes: a time series or repeated
    measures are tested as such, and what was regressed out of the genes is held constant for the
    traits too. A trait of three or more levels also gets one omnibus test for each module, of
    whether the eigengene differs between the levels at all.

    Parameters
    ----------
    found : Modules
        The modules. Consensus modules are tested in each cohort, on its own eigengenes.
    data : DataFrame, Series or dict
        A row for each sample, matched by label. Text and categories become an indicator for each
        level, or one for two levels. A missing trait leaves out that sample for that trait alone.
        For consensus modules, give one table of all samples, or a dict with one for each cohort.
    covariates : DataFrame, Series or dict, optional
        What else to hold constant, such as age or batch, in the same form as `data`. Text is read
        as categories. A sample that lacks a covariate is left out, with a warning.
    method : str, optional
        The kind of correlation, as in `corrkit.correlate`. The default is Pearson's, or Spearman's
        if the genes were adjusted on ranks, since only the covariates' ranks are then known. With
        a rank method, the omnibus test compares ranks.
    test : {"auto", "textbook"}, default "auto"
        The default holds its error rate for skewed traits and eigengenes, and allows for the
        levels of a trait to differ in variance. ``"textbook"`` gives Student's test, as WGCNA does,
        and the F test of a linear model, on the means of any `subjects` that keep their level. It
        holds constant only the `covariates` of this call.

    Returns
    -------
    ModuleTraits
        Its `table` has a row for each `module` and `trait`, with `r`, `n`, `p` and `q`. Its
        `omnibus` has the same for the traits of several levels.

    See Also
    --------
    modules : Find the modules.
    gene_significance : The same tests for single genes, beside their membership.
    corrkit.plot.module_traits : Draw the correlations as a heat map.

    Notes
    -----
    The omnibus p-value is the larger of the F test's and that of an ANOVA-type test, which uses
    each level's own variance and allows for skew. Levels of fewer than three samples are left out,
    with a warning. If each subject has one level, the subjects' means are compared. If subjects
    pass through several levels, the ANOVA-type test is used alone, with subjects as its independent
    units. A time series has no omnibus test: its rows are NaN, with a warning.

    A row of `table` for a trait of two values, or for one level against the rest, must pass both
    the test of its correlation and this test of its two sides. Its `p` is NaN if a side has under
    three samples.

    References
    ----------
    - Langfelder, P. and Horvath, S. (2008). WGCNA: an R package for weighted correlation network
      analysis. BMC Bioinformatics 9: 559.
    - Brunner, E., Dette, H. and Munk, A. (1997). Box-type approximations in nonparametric factorial
      designs. Journal of the American Statistical Association 92: 1494–1502.

    Examples
    --------
    >>> import corrkit as ck
    >>> import pandas as pd
    >>> genes = ck.simulate.blocks(80, 100, 2, within=0.7, rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes), power=6)
    >>> ck.coexpression.traits(found, (genes.v0 > 0).rename("ill"))
    <ModuleTraits: 2 modules × 1 trait; 1 with q ≤ 0.05>
    >>> stage = pd.qcut(genes.v0, 3, ["early", "middle", "late"]).rename("stage")
    >>> links = ck.coexpression.traits(found, stage, covariates=genes.v99.rename("age"))
    >>> (links.omnibus["q"] <= 0.05).tolist()
    [True, False]
    """
    inputs = inputs_by_cohort(found, data, covariates, "data")
    tables = {}
    omnibus_tables = {}
    for cohort, own in inputs.items():
        tables[cohort], omnibus_tables[cohort] = _test_cohort(own, method, test)
    table = stacked(tables, found).reset_index(drop=True)
    omnibus = stacked(omnibus_tables, found).reset_index(drop=True)
    return ModuleTraits(table, omnibus if len(omnibus) else None, covariate_names(inputs))


def _test_cohort(
    own: CohortInputs, method: Method | None, test: Test
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the rows of `table` and of `omnibus` for one cohort."""
    sampling = rows_behind(own.found.corr).sampling
    tests = TraitTests.of(own.found.eigengenes, sampling, own.data, own.covariates, method, test)
    table = tests.correlations().reset_index()
    table["q"] = false_discovery_rates(table["p"].to_numpy())

    # Corrected among themselves alone, the omnibus tests would be a second chance of a false
    # finding, beside that of the other traits.
    omnibus = tests.omnibus().reset_index()
    level_names = [name for marks in tests.several_levels.values() for name in marks.columns]
    other_p = table.loc[~table["trait"].isin(level_names), "p"]
    one_for_each_trait = np.concatenate([omnibus["p"], other_p])
    omnibus["q"] = false_discovery_rates(one_for_each_trait)[: len(omnibus)]
    return (
        own.found.with_names(table, table["module"], place=1),
        own.found.with_names(omnibus, omnibus["module"], place=1),
    )
