"""Modules of genes, with their eigengenes and the trees that they were cut from."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from corrkit import networks
from corrkit._core.correlation import Correlation
from corrkit._core.network import Network
from corrkit._core.partition import Partition
from corrkit._core.provenance import Provenance, Step
from corrkit._core.rows import rows_behind
from corrkit._runtime.arrays import Floats, Ints, read_only
from corrkit._runtime.messages import counted
from corrkit._runtime.options import check_count
from corrkit._runtime.storable import storable
from corrkit.coexpression._adjacency import Adjacency, soft_threshold
from corrkit.coexpression._evidence import Evidence
from corrkit.coexpression._power import PowerScan

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PREVIEW = 10


@storable
class GeneTree(NamedTuple):
    """The clustering of one block of genes."""

    #: The position of each leaf among all the genes.
    genes: Ints
    #: SciPy's linkage matrix, whose heights are 1 − topological overlap.
    linkage: Floats


class Modules(Partition):
    """Modules of co-expressed genes, as the `Partition` that `modules` finds.

    Its `quality` is the mean size of each gene's membership in its own module. It keeps the
    measurements, so a saved and loaded one can still be tested.

    See Also
    --------
    modules : Find the modules.
    traits : Relate them to what is known of the samples.
    preservation : Test whether they are there in other samples.
    corrkit.enrichment.test : Name them by known gene sets.
    """

    _noun = "module"

    def __init__(
        self,
        variables: pd.Index,
        groups: Ints,
        quality: float,
        provenance: Provenance,
        *,
        corr: Correlation,
        power: float,
        adjacency: Adjacency,
        min_size: int,
        scan: PowerScan | None,
        trees: Sequence[GeneTree],
        eigengenes: Floats,
        membership: Floats,
        n_greyed: int | None,
    ) -> None:
        super().__init__(variables, groups, quality, provenance)
        self._corr = corr
        self._power = power
        self._adjacency: Adjacency = adjacency
        self._min_size = min_size
        self._scan = scan
        self._trees = tuple(trees)
        #: Samples × modules, and genes × modules, with the modules in the order of their labels.
        self._eigengenes = eigengenes
        self._membership = membership
        #: How many modules were no better than chance; None if all were kept untested.
        self._n_greyed = n_greyed

    @property
    def table(self) -> pd.DataFrame:
        """The evidence for each module.

        Beside its `size` are the `hub` by which it was tested, and `r`, the median size of the
        members' correlations with that gene. `p` bounds the chance that any gene would have such
        partners if all were unrelated. It is a family-wise error, and needs no further correction.
        """
        return self._table.copy()

    @property
    def eigengenes(self) -> pd.DataFrame:
        """Each module's first principal component, by sample, of length 1 and along its mean."""
        samples = rows_behind(self._corr).sampling.labels
        assert samples is not None
        return pd.DataFrame(self._eigengenes, samples.copy(), self._module_index(), copy=True)

    @property
    def membership(self) -> pd.DataFrame:
        """Each gene's correlation with each module's eigengene, which WGCNA calls kME."""
        return pd.DataFrame(self._membership, self.variables, self._module_index(), copy=True)

    @property
    def power(self) -> float:
        """The power to which the links were raised."""
        return self._power

    @property
    def adjacency(self) -> Adjacency:
        """How correlations became links: "unsigned", "signed" or "hybrid"."""
        return self._adjacency

    @property
    def scan(self) -> PowerScan | None:
        """The scan that chose the power; None if the power was given."""
        return self._scan

    def hubs(self, n_genes: int = 10) -> pd.DataFrame:
        """List each module's genes of highest membership; by its size, if links are unsigned.

        Parameters
        ----------
        n_genes : int, default 10
            The most genes to list for each module.

        Returns
        -------
        DataFrame
            By gene: its `module`, and its `membership` in that module. Modules come in turn, each
            with its strongest hub first.

        See Also
        --------
        membership : Every gene's membership in every module.
        """
        n_genes = check_count("n_genes", n_genes)
        members = np.flatnonzero(self._groups >= 0)
        own_groups = self._groups[members]
        membership = self._membership[members, own_groups]
        table = pd.DataFrame(
            {"module": own_groups + 1, "membership": membership}, self._variables[members]
        )

        strength = np.abs(membership) if self._adjacency == "unsigned" else membership
        by_module_then_strength = np.lexsort((-strength, own_groups))
        return table.iloc[by_module_then_strength].groupby("module").head(n_genes)

    def network(self, module: int, n_edges: int = 1000) -> Network:
        """Give the strongest pairs within one module. For Cytoscape, write it as GraphML.

        Parameters
        ----------
        module : int
            The module's label, from 1 to `n_communities`.
        n_edges : int, default 1000
            The number of pairs to keep. They are ranked by the size of their correlation if links
            are unsigned, and otherwise by its signed value.

        Returns
        -------
        Network
            The module's genes. Beside each edge's correlation, `weight`, is its `adjacency`.

        See Also
        --------
        corrkit.networks.top : The strongest pairs of any matrix.
        """
        if not 1 <= check_count("module", module) <= self.n_communities:
            raise ValueError(f"module must be from 1 to {self.n_communities}; got {module}.")
        within = self._corr.subset(self._variables[self._groups == module - 1])
        if self._adjacency == "unsigned":
            net = networks.top(within, n_edges, by="absolute")
        else:
            net = networks.top(within, n_edges, by="signed")
        links = soft_threshold(net.weights, self._adjacency, self._power)
        step = Step(
            f"module {module} of ",
            function="coexpression.Modules.network",
            arguments={"module": module, "n_edges": n_edges},
        )
        return net.replace(
            edge_values=net.edge_values | {"adjacency": links},
            provenance=self._provenance.then(step),
        )

    def plot(self, *, block: int = 0, ax: "Axes | None" = None) -> "Axes":
        """Draw the tree of the genes, and under it their modules: together, then a row for each.

        Parameters
        ----------
        block : int, default 0
            Which tree to draw if the genes were clustered in blocks, from 0 for the largest.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The Axes that hold the drawing.

        See Also
        --------
        corrkit.plot.dendrogram : The same figure as a function.
        """
        from corrkit.coexpression._plot.trees import dendrogram

        return dendrogram(self, block=block, ax=ax)

    # The next two members are for code that builds on modules.

    @property
    def corr(self) -> Correlation:
        """The correlations in which the modules were found, with their measurements."""
        return self._corr

    @property
    def trees(self) -> tuple[GeneTree, ...]:
        """For each block, largest first: the positions of its `genes`, and SciPy's `linkage`."""
        return tuple(GeneTree(read_only(genes), read_only(tree)) for genes, tree in self._trees)

    @cached_property
    def _table(self) -> pd.DataFrame:
        # Made on first use, as modules that were kept untested may have rows that no test takes.
        n_searched = int(self._corr.defined().sum())
        evidence = Evidence(rows_behind(self._corr), n_searched, self._min_size)
        table = evidence.table(self._groups + 1)
        table["hub"] = self._variables[table["hub"]].to_flat_index()
        table.insert(0, "size", np.bincount(self._groups[self._groups >= 0]))
        return table

    def _module_index(self) -> pd.Index:
        return pd.RangeIndex(1, self.n_communities + 1, name="module")

    def _summary(self) -> str:
        summary = super()._summary()
        if self._n_greyed is None:
            return f"{summary}; not tested against chance"
        if self._n_greyed:
            greyed = counted(self._n_greyed, "module")
            return f"{summary}; {greyed} left grey, as no better than chance"
        if self.n_communities:
            return f"{summary}; each beyond chance"
        return summary

    def _preview(self) -> pd.DataFrame:
        if self._n_greyed is None:
            return super()._preview()
        return self._table.head(_PREVIEW)


def check_modules(found: object) -> None:
    """Refuse anything but a result that has modules."""
    if not isinstance(found, Modules):
        raise TypeError(
            f"This needs the result of ck.coexpression.modules; got a {type(found).__name__}."
        )
    if not found.n_communities:
        raise ValueError("No modules were found, so there is nothing to test.")
