"""Single genes against a trait, beside their membership in their modules."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from corrkit._core.result import Result
from corrkit._core.rows import rows_behind, table_behind
from corrkit._inference.correction import false_discovery_rates
from corrkit._kinds.methods import Method
from corrkit._runtime.messages import counted, listed, quoted
from corrkit._runtime.options import Test
from corrkit.coexpression._modules import Modules
from corrkit.coexpression._trait_inputs import (
    BySample,
    CohortInputs,
    covariate_names,
    inputs_by_cohort,
    stacked,
)
from corrkit.coexpression._trait_tests import TraitTests
from corrkit.coexpression._traits import DISPLAY_ALPHA, setting

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from corrkit._drawing.names import Labels


class GeneSignificance(Result):
    """Each gene's link with one trait, beside its membership. Make one with `gene_significance`.

    See Also
    --------
    gene_significance : Test the genes against a trait.
    corrkit.plot.gene_significance : Draw significance against membership.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        trait: str,
        is_omnibus: bool,
        covariates: tuple[str, ...],
        is_unsigned: bool,
    ) -> None:
        #: A cohort at a time, with the genes in the order of the data.
        self._table = table
        self._trait = trait
        self._is_omnibus = is_omnibus
        #: The names of the covariates that the call gave.
        self._covariates = covariates
        #: Whether a gene of negative membership can be a hub.
        self._is_unsigned = is_unsigned

    @property
    def table(self) -> pd.DataFrame:
        """A row for each gene, lowest `p` first.

        `membership` is the gene's correlation with the eigengene of its own `module`, as in
        `Modules.membership`. It is NaN for the genes of no module, whose label is 0. `r` is the
        gene significance: the correlation with the trait, on `n` samples. For a trait of several
        `levels`, `r` and `p` are those of the omnibus test, and `r` has no sign. `q` is Benjamini
        and Hochberg's false discovery rate, over all genes.

        For consensus modules the first column is the `cohort`, and `q` is over that cohort's rows.
        """
        return self._table.sort_values("p", kind="stable")

    @property
    def trait(self) -> str:
        """What the genes were tested against. For two levels, the one that counts as 1 is named."""
        return self._trait

    def plot(
        self,
        *,
        module: int | str = 1,
        cohort: Hashable | None = None,
        labels: "Labels" = 8,
        symbols: pd.Series | Mapping[Any, str] | None = None,
        alpha: float = 0.05,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw significance against membership for the genes of one module, and name its hubs.

        Parameters
        ----------
        module : int or str, default 1
            The module's number, or its name.
        cohort : hashable, optional
            For consensus modules, which cohort to draw. By default, the first.
        labels : int, bool or list, default 8
            How many hubs to name, or which genes.
        symbols : Series or dict, optional
            The name to show for each gene, such as a probe's symbol. By default, its label.
        alpha : float, default 0.05
            A gene's mark is filled if its `q` is at most this, which is between 0 and 1.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that hold the drawing.

        See Also
        --------
        corrkit.plot.gene_significance : The same figure as a function.
        """
        from corrkit.coexpression._plot.significance import gene_significance

        return gene_significance(
            self, module=module, cohort=cohort, labels=labels, symbols=symbols, alpha=alpha, ax=ax
        )

    # The next two members are for code that builds on this result.

    @property
    def cohorts(self) -> list[Hashable]:
        """The names of the cohorts, in their order; none for ordinary modules."""
        return list(self._table["cohort"].unique()) if "cohort" in self._table else []

    @property
    def is_unsigned(self) -> bool:
        """Whether the modules' links are unsigned, so that hubs go by the size of membership."""
        return self._is_unsigned

    def _summary(self) -> str:
        genes = counted(len(self._table) // max(len(self.cohorts), 1), "gene")
        question = "compared between the levels of" if self._is_omnibus else "correlated with"
        n_significant = (self._table["q"] <= DISPLAY_ALPHA).sum()
        return (
            f"{genes} {question} {quoted(self._trait)}{setting(self._table, self._covariates)}; "
            f"{n_significant:,} with q ≤ {DISPLAY_ALPHA}, a false discovery rate"
        )

    def _preview(self) -> pd.DataFrame:
        return self.table.head()


def gene_significance(
    found: Modules,
    trait: BySample,
    *,
    covariates: BySample | None = None,
    method: Method | None = None,
    test: Test = "auto",
) -> GeneSignificance:
    """Correlate each gene with one trait, and list that beside its module and its membership.

    This correlation is WGCNA's gene significance, GS. The tests are those that `traits` gives the
    eigengenes, with the same allowance for subjects, time and what was regressed out of the genes.

    Parameters
    ----------
    found : Modules
        The modules. Consensus modules are tested in each cohort.
    trait : Series, DataFrame of one column, or dict
        A value for each sample, matched by label. Text or categories of three or more levels get
        the omnibus test. To compare one level with the rest, pass ``subtype == "Basal"``. For
        consensus modules, give one Series of all samples, or a dict with one for each cohort.
    covariates : DataFrame, Series or dict, optional
        What else to hold constant, as in `traits`. It changes `r`, and not the membership.
    method : str, optional
        The kind of correlation, as in `traits`.
    test : {"auto", "textbook"}, default "auto"
        The default holds its error rate for skewed traits and genes. ``"textbook"`` gives
        Student's test, as WGCNA does, or the F test.

    Returns
    -------
    GeneSignificance
        Its `table` has a row for each gene, with `module`, `membership`, `r`, `n`, `p` and `q`.

    See Also
    --------
    traits : Test the modules as wholes.
    corrkit.plot.gene_significance : Draw significance against membership.

    Notes
    -----
    WGCNA's tutorial prints a p-value for the correlation of significance with membership. That
    counts a module's genes as independent, though they were grouped because they are not, and it
    is often tiny for a trait that is pure noise. The evidence for a module is its row in `traits`.

    References
    ----------
    - Langfelder, P. and Horvath, S. (2008). WGCNA: an R package for weighted correlation network
      analysis. BMC Bioinformatics 9: 559.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(80, 100, 2, within=0.7, rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes), power=6)
    >>> result = ck.coexpression.gene_significance(found, (genes.v0 > 0).rename("ill"))
    >>> result.table.index[0], result.table.columns.tolist()
    ('v0', ['module', 'membership', 'r', 'n', 'p', 'q'])
    """
    inputs = inputs_by_cohort(found, trait, covariates, "trait")
    tables = {cohort: _test_genes(own, method, test) for cohort, own in inputs.items()}
    names = list(dict.fromkeys(name for table in tables.values() for name in table["trait"]))
    if len(names) > 1:
        raise ValueError(
            f"The cohorts need the same trait, with the same name and levels; got {listed(names)}. "
            "Rename them, or test found.cohorts[name] alone."
        )
    table = stacked(tables, found).drop(columns="trait")
    return GeneSignificance(
        table,
        str(names[0]),
        is_omnibus="levels" in table,
        covariates=covariate_names(inputs),
        is_unsigned=found.adjacency == "unsigned",
    )


def _test_genes(own: CohortInputs, method: Method | None, test: Test) -> pd.DataFrame:
    """Give one cohort's table, with the name of what was tested in a column `trait`."""
    if own.data.shape[1] != 1:
        raise ValueError(
            f"trait must be one column; got {own.data.shape[1]:,}: {listed(own.data.columns)}. "
            "Pass one of them, as in samples['weight']."
        )
    corr = own.found.corr
    sampling = rows_behind(corr).sampling
    tests = TraitTests.of(table_behind(corr), sampling, own.data, own.covariates, method, test)
    if tests.several_levels and sampling.time_series:
        raise ValueError(
            "A trait of several levels needs independent samples or subjects; got a time series. "
            "Test one level against the rest, as in gene_significance(found, trait == level)."
        )
    if tests.several_levels:
        tests.check_rows()
        table = tests.omnibus()
    else:
        table = tests.correlations()
    table["q"] = false_discovery_rates(table["p"].to_numpy())

    return pd.concat([own.found.genes.drop(columns="color"), table], axis=1)
