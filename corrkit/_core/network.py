"""A network: all the nodes, and a sparse table of edges."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrkit._core.display import Result
from corrkit._core.export import write_network
from corrkit._engine.significance import Correction
from corrkit._runtime.arrays import Ints
from corrkit._runtime.messages import counted, listed, quoted

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from scipy.sparse import csr_array

#: What makes an edge short: a large size, a large signed weight, nothing, or no rule at all.
Metric: TypeAlias = Literal["absolute", "signed", "steps"] | None


@dataclass(frozen=True)
class Corrected:
    """How the column `q` of a network was made from `p`, so that it can be made for fewer pairs."""

    correction: Correction
    #: The largest `q` that was kept; None if the edges were chosen by their strength.
    alpha: float | None = None


class Network(Result):
    """An undirected, weighted network. The builders in `corrkit.networks` make them.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate({"a": [1, 2, 3, 4, 5], "b": [2, 1, 4, 3, 5], "c": [5, 4, 3, 2, 1]})
    >>> net = ck.networks.mst(corr)
    >>> net
    <Network: 3 nodes, 2 edges; mst(by='absolute') of pearson>
    >>> net.edges
      source target  weight
    0      a      c    -1.0
    1      a      b     0.8
    >>> net.neighbours("a").to_dict()
    {'c': -1.0, 'b': 0.8}
    """

    def __init__(
        self,
        nodes: pd.Index,
        ends: tuple[Ints, Ints],
        columns: Mapping[str, NDArray[Any]],
        origin: str,
        metric: Metric = "absolute",
        sides: Ints | None = None,
        corrected: Corrected | None = None,
    ) -> None:
        #: 0 for a node that could pair with any other, −1 with none; 1 pairs only with 2.
        self._sides = np.zeros(len(nodes), np.int64) if sides is None else sides
        self._nodes = nodes
        self._ends = ends
        self._columns = dict(columns)
        self._origin = origin
        self._metric = metric
        self._corrected = corrected

    @property
    def nodes(self) -> pd.Index:
        """Every variable, in column order, whether or not it has an edge."""
        return self._nodes.copy()

    @property
    def edges(self) -> pd.DataFrame:
        """One row for each edge, strongest first, with `source`, `target` and the signed `weight`.

        `source` comes before `target` in column order. Editing this table leaves the network as
        it is.
        """
        return self._table.copy(deep=False)

    @cached_property
    def _table(self) -> pd.DataFrame:
        labels = self._nodes.to_flat_index()
        ends = {"source": labels.take(self._ends[0]), "target": labels.take(self._ends[1])}
        return pd.DataFrame(ends | self._columns, copy=False)

    def neighbours(self, node: Hashable) -> pd.Series:
        """Give the weight of each edge of a node, strongest first, by the node at its other end."""
        if node not in self._nodes:
            raise KeyError(f"There is no node {quoted(node)}; the nodes are {listed(self._nodes)}.")
        (first, second), at = self._ends, self._nodes.get_loc(node)
        own = (first == at) | (second == at)
        others = self._nodes.take(np.where(first == at, second, first)[own])
        return pd.Series(self._columns["weight"][own], others, name="weight")

    def to_scipy(self) -> "csr_array":
        """Give the symmetric sparse matrix of signed weights, in the order of `nodes`."""
        return self._matrix(self._columns["weight"])

    def _matrix(self, values: NDArray[Any]) -> "csr_array":
        """Put a value for each edge in a symmetric matrix, zeros included."""
        from scipy.sparse import csr_array

        rows, columns = np.concatenate(self._ends), np.concatenate(self._ends[::-1])
        size = len(self._nodes)
        return csr_array((np.tile(values, 2), (rows, columns)), (size, size))

    @property
    def _sizes(self) -> NDArray[Any]:
        return np.asarray(np.abs(self._columns["weight"]))

    def _by_node(self, values: NDArray[Any], name: str) -> pd.Series:
        return pd.Series(values, self.nodes, name=name)

    def to_networkx(self) -> "nx.Graph":
        """Give a NetworkX graph with every node, and the edge columns as edge attributes.

        `weight` is a signed correlation. Do not let NetworkX's path functions read it as a length.
        """
        import networkx as nx

        labels = self._nodes.tolist()
        graph = nx.Graph()
        graph.add_nodes_from(labels)
        columns = (*self._ends, *self._columns.values())
        graph.add_edges_from(
            (labels[source], labels[target], dict(zip(self._columns, values, strict=True)))
            for source, target, *values in zip(*(part.tolist() for part in columns), strict=True)
        )
        return graph

    def write(self, path: str | PathLike[str]) -> None:
        """Save the network in the format that the suffix names.

        ``.csv``
            The edge table, for spreadsheets. A label that one would run as a formula, such as
            ``=SUM(A1)``, gains a leading apostrophe.
        ``.parquet``
            The edge table, with labels exactly as they are. The fastest for large networks.
        ``.graphml``
            All nodes, isolated ones too, and the edges, for Cytoscape and Gephi. Text labels
            stay exactly as they are; others are written as text.

        An existing file is replaced only once the new one is complete.
        """
        write_network(self, path)

    def plot(self, **options: Any) -> "Axes":
        """Draw the network; the options are those of `corrkit.plot.network`."""
        from corrkit import plot

        return plot.network(self, **options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_table"}

    def _summary(self) -> str:
        size = f"{counted(len(self._nodes), 'node')}, {counted(len(self._ends[0]), 'edge')}"
        return f"{size}; {self._origin}"

    def _preview(self) -> pd.DataFrame:
        return self._head(5).edges

    def _head(self, count: int) -> "Network":
        """Keep the strongest edges."""
        return self._where(slice(count))

    def _where(self, kept: slice | NDArray[Any]) -> "Network":
        ends = self._ends[0][kept], self._ends[1][kept]
        columns = {name: values[kept] for name, values in self._columns.items()}
        origin = f"part of {self._origin}"
        return Network(
            self._nodes, ends, columns, origin, self._metric, self._sides, self._corrected
        )


def check_network(net: object, name: str = "net") -> Network:
    """Refuse anything but a network."""
    if not isinstance(net, Network):
        raise TypeError(
            f"{name} must be a Network, as from ck.networks.mst(corr); got a {type(net).__name__}."
        )
    return net
