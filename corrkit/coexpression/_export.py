"""The networks within modules, and their files for Cytoscape."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from corrkit import networks
from corrkit._checks.tables import check_unique
from corrkit._core.correlation import Correlation
from corrkit._core.network import Network
from corrkit._core.partition import Groups, as_labels
from corrkit._core.provenance import Step
from corrkit._runtime.messages import listed
from corrkit._runtime.options import check_choice
from corrkit.coexpression._adjacency import soft_threshold
from corrkit.coexpression._cohorts import weakest
from corrkit.coexpression._modules import Modules, check_modules
from corrkit.coexpression._plot.colours import module_colours

# A module's matrix is held in about this many copies while it is wrapped.
_N_COPIES = 3


def module_network(found: Modules, module: int | str, n_edges: int, by: str) -> Network:
    """Do `Modules.network`."""
    check_choice("by", by, ("correlation", "overlap"))
    number = found.number_of(module)
    genes = np.flatnonzero(found.groups == number - 1)
    corrs = [own.corr.subset(found.variables[genes]) for own in found.each_cohort]

    ranked = corrs[0]
    if by == "overlap":
        ranked.require_room(_N_COPIES)
        ranked = Correlation.from_matrix(ranked.labelled(found.overlaps(genes)))
    elif len(corrs) > 1:
        ranked.require_room(_N_COPIES + len(corrs))
        matrix = weakest(np.array([corr.to_numpy() for corr in corrs]))
        ranked = Correlation.from_matrix(ranked.labelled(matrix))
    is_unsigned = found.adjacency == "unsigned"
    net = networks.top(ranked, n_edges, by="absolute" if is_unsigned else "signed")

    pairs = corrs[0].pairs()
    r = weakest(np.array([corr.pairs().values(pairs.keys(*net.ends)) for corr in corrs]))
    columns = {"correlation": r} if by == "overlap" else {}
    columns["adjacency"] = soft_threshold(r, found.adjacency, found.power)
    step = Step(
        f"overlaps in module {number} of " if by == "overlap" else f"module {number} of ",
        function="coexpression.Modules.network",
        arguments={"module": number, "n_edges": n_edges, "by": by},
    )
    return net.replace(
        edge_values=net.edge_values | columns,
        provenance=found.provenance.then(step),
        # The length of an edge, √(2(1 − r)), is defined for correlations alone.
        metric=None if by == "overlap" else net.metric,
    )


def write_modules(
    found: Modules,
    path: str | PathLike[str],
    modules: int | str | Iterable[int | str] | None,
    n_edges: int,
    symbols: pd.Series | Mapping[Any, Any] | None,
    layers: Groups | None,
) -> None:
    """Do `Modules.write`."""
    check_modules(found)
    if modules is None:
        modules = range(1, found.n_communities + 1)
    elif isinstance(modules, str) or not isinstance(modules, Iterable):
        modules = [modules]
    numbers = sorted({found.number_of(module) for module in modules})
    if not numbers:
        raise ValueError("modules must name at least one module, or be left out for all; got none.")

    # Cytoscape can pass a hex code straight to a node's fill. Gephi reserves the name "color".
    nodes = found.genes.drop(columns="color")
    colours = module_colours(found.names.index.to_numpy(), found.names)
    nodes["module_color"] = nodes["module"].map(dict(enumerate(colours, 1)))
    if symbols is not None:
        known = _by_gene(symbols, found.variables, "symbols").astype(object)
        nodes.insert(0, "symbol", known.where(known.notna(), list(found.variables)).map(str))
    if layers is not None:
        nodes["layer"] = _by_gene(layers, found.variables, "layers")

    edges = pd.concat([found.network(number, n_edges, by="overlap").edges for number in numbers])
    step = Step(
        "strongest overlaps in ",
        function="coexpression.Modules.write",
        arguments={"modules": numbers, "n_edges": n_edges},
    )
    net = Network.from_edges(edges, metric=None).with_provenance(found.provenance.then(step))
    net.write(path, nodes=nodes)


def _by_gene(values: Groups, genes: pd.Index, name: str) -> pd.Series:
    """Put values in the order of the genes, with a missing one for a gene that has none."""
    values = as_labels(values)
    check_unique(values.index, f"The genes of {name}")
    if not genes.isin(values.index).any():
        raise ValueError(
            f"{name} must be labelled by the genes, {listed(genes, 3)}; it has "
            f"{listed(values.index, 3)}."
        )
    return values.reindex(genes)
