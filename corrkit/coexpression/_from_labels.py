"""Modules that were found elsewhere."""

from collections.abc import Hashable
from numbers import Integral

import numpy as np
import pandas as pd

from corrkit._checks.tables import check_unique
from corrkit._core.correlation import CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.partition import Groups, as_labels
from corrkit._core.provenance import recorded
from corrkit._runtime.messages import counted, listed, warn
from corrkit._runtime.options import check_flag
from corrkit.coexpression._adjacency import USUAL_POWERS, Adjacency, check_adjacency, check_power
from corrkit.coexpression._cohorts import is_among
from corrkit.coexpression._modules import Modules, described_modules
from corrkit.coexpression._names import GREY, named_colours
from corrkit.coexpression._settings import Settings

_NO_MODULE = ("0", "-1", GREY, "gray", "")
_FEWEST_GENES = 2


@recorded
def from_labels(
    corr: CorrelationLike,
    labels: Groups,
    *,
    power: float | None = None,
    adjacency: Adjacency = "unsigned",
    keep_signs: bool = False,
) -> Modules:
    """Take modules from R, from a paper or from another cohort, and describe them in these samples.

    The result has eigengenes and memberships like any modules, so it can be related to traits,
    exported, and tested for preservation. Its `table` only tests whether the genes correlate at
    all, which random sets of real genes do too; `preservation` compares with such sets.

    Parameters
    ----------
    corr : Correlation
        The correlations, with their rows. For `preservation`, these are the reference cohort's.
    labels : Series, dict or Partition
        The module of each gene, by the gene's label: numbers, colours or any names. A gene is in no
        module if it has 0, −1, ``"grey"`` or a missing value, is not listed, or is constant. A
        warning names the members that `corr` lacks, and the modules that keep under two genes.
    power : float, optional
        What links are raised to, from 1 to 50. It matters only to networks and overlaps. By default
        it is R's 6, or 12 for signed links.
    adjacency : {"unsigned", "signed", "hybrid"}, default "unsigned"
        The kind of link with which the modules were found, as in `modules`.
    keep_signs : bool, default False
        For unsigned links, whether neighbours whose signs disagree count against the overlap.

    Returns
    -------
    Modules
        They are numbered from 1, and `names` has the label behind each number. Numbers keep their
        order, and so do R's colours; other names go by falling size. So modules that were numbered
        from 1 without a gap keep their numbers.

    See Also
    --------
    modules : Find modules.
    traits : Relate the modules to what is known of the samples.
    preservation : Test whether the modules are there in other samples.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate(ck.simulate.blocks(50, 6, 2, within=0.7, rng=0).data)
    >>> colours = {"v0": "blue", "v1": "blue", "v2": "grey", "v4": "turquoise", "v5": "turquoise"}
    >>> found = ck.coexpression.from_labels(corr, colours)
    >>> found.labels.tolist(), found.names.tolist()
    ([2, 2, 0, 0, 1, 1], ['turquoise', 'blue'])
    """
    corr = as_correlation(corr)
    check_adjacency(adjacency)
    check_flag("keep_signs", keep_signs)
    if power is None:
        power = USUAL_POWERS[adjacency]
    check_power(power)

    if isinstance(labels, pd.DataFrame):
        raise TypeError(f"labels must be one column; got {listed(labels.columns)}. Pick one.")
    if isinstance(labels, Modules):
        labels = labels.labels.map(labels.names)
    members = _members(as_labels(labels), corr.variables)
    measured = members[members.index.isin(corr.variables[corr.defined()])]
    sizes = measured.value_counts(sort=False)
    sizes = sizes[sizes >= _FEWEST_GENES]
    if sizes.empty:
        raise ValueError(
            f"labels must put at least {_FEWEST_GENES} genes that vary in one module; the "
            f"{counted(members.nunique(), 'module')} here have fewer."
        )
    if lost := [name for name in members.unique() if name not in sizes.index]:
        warn(f"Left out, as modules of under {_FEWEST_GENES} measured genes: {listed(lost)}.")

    names = _in_order(sizes)
    groups = pd.Index(names).get_indexer(pd.Index(measured.reindex(corr.variables)))
    keeps_numbers = names == list(range(1, len(names) + 1))
    if not keeps_numbers and all(isinstance(name, Integral) for name in names):
        warn(
            f"The labels {listed(names)} have gaps, so the modules are numbered from 1 to "
            f"{len(names)}. The result's .names has the label behind each number."
        )
    return described_modules(
        corr,
        groups.astype(np.int64),
        corr.provenance.then("given modules of"),
        power=power,
        adjacency=adjacency,
        keep_signs=keep_signs,
        min_size=Settings.min_size,
        names=None if keeps_numbers else [str(name) for name in names],
    )


def _members(labels: pd.Series, genes: pd.Index) -> pd.Series:
    """Keep the genes that are in some module, and name those that were not measured."""
    check_unique(labels.index, "The genes of labels")
    if not is_among(labels.index, genes).any():
        raise ValueError(
            f"labels must be labelled by the genes, {listed(genes, 3)}; it has "
            f"{listed(labels.index, 3)}. If a column has the genes, use "
            "table.set_index(genes)[modules]."
        )
    labels = labels.dropna().astype(object)
    # Numbers come as floats from a column with a missing value, and as text from R's factors.
    numbers = pd.to_numeric(labels, errors="coerce")
    if (numbers % 1 == 0).all():
        labels = numbers.astype(np.int64)
    is_in_none = labels.astype(str).str.strip().str.lower().isin(_NO_MODULE)
    members = labels[~is_in_none].astype(object)

    absent = members.index[~members.index.isin(genes)]
    if len(absent):
        warn(f"corr lacks {len(absent):,} of the {len(members):,} members: {listed(absent, 5)}.")
    return members


def _in_order(sizes: pd.Series) -> list[Hashable]:
    """Order the names of modules, which come with their sizes."""
    names = sizes.index.infer_objects()
    if pd.api.types.is_numeric_dtype(names):
        return list(names.sort_values())
    colours = named_colours().index
    if names.isin(colours).all():
        return list(colours[colours.isin(names)])
    return list(sizes.sort_values(ascending=False, kind="stable").index)
