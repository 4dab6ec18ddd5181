"""Modules that are there in each of several cohorts (Langfelder and Horvath 2007)."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.provenance import Provenance, Step
from corrkit._core.rows import rows_behind
from corrkit._core.sequences import by_label
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.messages import counted, listed, warn
from corrkit._runtime.storable import parts_of
from corrkit.coexpression._adjacency import Adjacency
from corrkit.coexpression._cohorts import FEWEST_GENES, is_among, weakest
from corrkit.coexpression._modules import Modules, described_modules, mean_membership
from corrkit.coexpression._names import colour_names
from corrkit.coexpression._search import Search, scanned_power
from corrkit.coexpression._settings import FOR_CONSENSUS, Alpha, Preset, chosen_settings


class ConsensusModules(Modules):
    """Modules that several cohorts share, with each cohort's own in `cohorts`.

    `eigengenes` has the samples of every cohort, under the cohort's name. A gene's `membership` is
    the weakest that it has in any cohort, and 0 if the signs disagree. In `table`, each module has
    the evidence of the cohort in which that is weakest. `corr` is that of the first cohort, which
    is also the reference in `preservation`.

    See Also
    --------
    consensus : Find such modules.
    traits : Relate them to traits, in each cohort.
    """

    def __init__(
        self, cohorts: Mapping[Hashable, Modules], exponents: list[float], provenance: Provenance
    ) -> None:
        self._cohorts = dict(cohorts)
        #: The power to which each cohort's overlaps were raised, to match the first one's.
        self._exponents = exponents
        first = next(iter(cohorts.values()))
        membership = weakest(np.array([own.membership for own in cohorts.values()]))
        changes: dict[str, Any] = {
            "quality": mean_membership(membership, first.groups),
            "provenance": provenance,
            "membership": membership,
        }
        super().__init__(**(parts_of(first) | changes))

    @property
    def cohorts(self) -> dict[Hashable, Modules]:
        """The same modules in each cohort, with its own eigengenes, memberships and hubs."""
        return dict(self._cohorts)

    @property
    def eigengenes(self) -> pd.DataFrame:
        """Each module's first principal component in each cohort, by `cohort` and sample."""
        tables = {name: own.eigengenes for name, own in self._cohorts.items()}
        flat_tables = [table.set_axis(table.index.to_flat_index()) for table in tables.values()]
        return pd.concat(flat_tables, keys=list(tables), names=["cohort", "sample"])

    def overlaps(self, genes: Ints) -> Floats:
        """Give the consensus overlap of each pair of some genes, among all the genes.

        Parameters
        ----------
        genes : numpy.ndarray
            Their positions among `variables`.

        Returns
        -------
        numpy.ndarray
            The square matrix of their overlaps.
        """
        least = np.ones((len(genes), len(genes)))
        for own, exponent in zip(self._cohorts.values(), self._exponents, strict=True):
            np.minimum(least, own.overlaps(genes) ** exponent, out=least)
        return least

    @cached_property
    def _table(self) -> pd.DataFrame:
        tables = [
            own.table.assign(
                cohort=pd.Index([name], tupleize_cols=False).repeat(self.n_communities)
            )
            for name, own in self._cohorts.items()
        ]
        weakest_first = pd.concat(tables).sort_values(["p", "r"], ascending=[False, True])
        return weakest_first[~weakest_first.index.duplicated()].sort_index()


def consensus(
    corrs: Mapping[Hashable, CorrelationLike] | Sequence[CorrelationLike],
    *,
    power: float | None = None,
    preset: Preset = None,
    adjacency: Adjacency = "unsigned",
    min_size: int | None = None,
    merge_height: float | None = None,
    block_size: int | None = None,
    keep_signs: bool = False,
    deep_split: int = 2,
    cut_height: float = 0.995,
    follow_tree: bool | None = None,
    alpha: Alpha = "auto",
) -> ConsensusModules:
    """Find the modules that are there in every cohort, such as two sexes, tissues or studies.

    Each cohort has its own topological overlaps, so differences in level between cohorts make no
    modules. The overlaps are raised to the power that gives them the first cohort's 95th
    percentile, and each pair keeps its lowest. The rest is as in `modules`, with every membership
    and every test taken where it is weakest. A block's matrix takes 12 bytes an entry.

    Parameters
    ----------
    corrs : dict or list of Correlation, or Cohort
        Two or more cohorts under their names, of one kind and with their rows. A list is numbered
        from 0. Genes are matched by label, and a warning names those that some cohort lacks.
    power : float, optional
        What links are raised to, from 1 to 50. By default, the highest that `scan_powers` chooses
        for any cohort.
    preset : {"wgcna"}, optional
        Give what R's ``blockwiseConsensusModules`` gives with its plain defaults, in one block:
        power 6, `min_size` 20, `merge_height` 0.15, `follow_tree`, no test and names of colours.
        Options that you pass still hold.
    adjacency : {"unsigned", "signed", "hybrid"}, default "unsigned"
        How a correlation becomes a link, as in `modules`.
    min_size : int, optional
        The fewest genes in a module; 30 without a preset.
    merge_height : float, optional
        Modules merge if their eigengenes correlate above 1 minus this in every cohort; 0.25 without
        a preset.
    block_size : int, optional
        The most genes to cluster at once. By default all are one block.
    keep_signs : bool, default False
        For unsigned links, whether neighbours whose signs disagree count against the overlap.
    deep_split : int, default 2
        How readily a branch of the tree is split, from 0 to 4.
    cut_height : float, default 0.995
        The highest point in the tree at which branches can form a module, from 0 to 1.
    follow_tree : bool, optional
        Whether a leftover gene may only join a module on its own branch; False without a preset.
    alpha : float, None or "auto", default "auto"
        The largest chance that any module is kept if the genes of some cohort are unrelated. None
        keeps every module untested. ``"auto"`` is 0.05, or None with the preset.

    Returns
    -------
    ConsensusModules
        `Modules` whose `cohorts` give each cohort's eigengenes and memberships. An eigengene has
        the sign that agrees with the first cohort's, so that effects can be compared.

    See Also
    --------
    modules : Find the modules of one cohort.
    traits : Give each cohort's table of traits.
    preservation : Test one cohort's modules in another.

    References
    ----------
    - Langfelder, P. and Horvath, S. (2007). Eigengene networks for studying the relationships
      between co-expression modules. BMC Systems Biology 1: 54.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(160, 150, 3, within=(0.4, 0.9), rng=0).data
    >>> corrs = {"female": ck.correlate(genes[:80]), "male": ck.correlate(genes[80:])}
    >>> found = ck.coexpression.consensus(corrs, power=6)
    >>> found.n_communities, found.cohorts["male"].eigengenes.shape
    (3, (80, 3))
    """
    cohorts = _on_shared_genes(_named(corrs))
    first = next(iter(cohorts.values()))
    options = {
        "power": power,
        "adjacency": adjacency,
        "min_size": min_size,
        "merge_height": merge_height,
        "block_size": block_size,
        "keep_signs": keep_signs,
        "deep_split": deep_split,
        "cut_height": cut_height,
        "follow_tree": follow_tree,
    }
    settings = chosen_settings(FOR_CONSENSUS, preset, len(first.variables), alpha, **options)
    search = Search(list(cohorts.values()), settings)

    power = settings.power
    scan = None
    if power is None:
        scans = [scanned_power(corr, settings) for corr in cohorts.values()]
        scan = max(scans, key=lambda own: own.power)
        power = scan.power
    found = search.at_power(power)

    n_cohorts = counted(len(cohorts), "cohort")
    step = Step(
        f"{adjacency} consensus modules at power {power:g} of {n_cohorts} of ",
        function="coexpression.consensus",
        arguments={"preset": preset, "alpha": alpha, **options},
    )
    by_cohort: dict[Hashable, Modules] = {}
    for name, corr in cohorts.items():
        by_cohort[name] = described_modules(
            corr,
            found.groups,
            corr.provenance.then(step),
            signs_like=next(iter(by_cohort.values()), None),
            power=power,
            adjacency=adjacency,
            keep_signs=settings.keep_signs,
            min_size=settings.min_size,
            scan=scan,
            trees=found.trees,
            n_greyed=found.n_greyed,
            names=colour_names(found.groups.max() + 1) if settings.like_r else None,
        )
    return ConsensusModules(by_cohort, found.exponents, first.provenance.then(step))


def _named(
    corrs: Mapping[Hashable, CorrelationLike] | Sequence[CorrelationLike],
) -> dict[Hashable, Correlation]:
    """Check that these are several correlations of one kind, and give each a name."""
    corrs = by_label(corrs)
    if isinstance(corrs, list | tuple):
        corrs = dict(enumerate(corrs))
    if not isinstance(corrs, Mapping):
        raise TypeError(
            "corrs must map the names of cohorts to their correlations, as in {'female': "
            f"ck.correlate(female), 'male': ck.correlate(male)}}; got a {type(corrs).__name__}."
        )
    if len(corrs) < 2:
        raise ValueError(
            f"A consensus needs at least 2 cohorts; got {len(corrs)}. For one, use "
            "ck.coexpression.modules."
        )
    named = {name: as_correlation(corr) for name, corr in corrs.items()}
    methods = [rows_behind(corr).method for corr in named.values()]
    if len(set(methods)) > 1:
        raise ValueError(
            f"The cohorts must be of one kind; got {listed(methods)}. Give ck.correlate the same "
            "method for each."
        )
    return named


def _on_shared_genes(cohorts: dict[Hashable, Correlation]) -> dict[Hashable, Correlation]:
    """Keep the genes that every cohort has, in the order of the first."""
    first, *others = (corr.variables for corr in cohorts.values())
    shared = first
    for genes in others:
        shared = shared[is_among(shared, genes)]
    if len(shared) < FEWEST_GENES:
        examples = [f"{name} has {listed(corr.variables, 3)}" for name, corr in cohorts.items()]
        raise ValueError(
            f"This needs {FEWEST_GENES} genes that match by label, and the cohorts share "
            f"{len(shared)}: {'; '.join(examples)}."
        )

    every_gene = first.append(others).unique()
    if len(every_gene) > len(shared):
        warn(f"Left out, as absent from some cohort: {listed(every_gene.drop(shared), 5)}.")
    return {
        name: corr if corr.variables.equals(shared) else corr.subset(shared)
        for name, corr in cohorts.items()
    }
