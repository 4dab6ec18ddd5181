"""Are modules there in a second cohort? (Langfelder, Luo, Oldham and Horvath 2011)."""

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.rows import rows_behind
from corrkit._inference.correction import false_discovery_rates
from corrkit._inference.monte_carlo import share_reaching
from corrkit._runtime.arrays import Floats, Ints, Seed
from corrkit._runtime.config import require_memory, settings
from corrkit._runtime.draws import draws
from corrkit._runtime.messages import listed, warn
from corrkit._runtime.options import check_count
from corrkit.coexpression._cohorts import FEWEST_GENES, shared_genes, warn_of_shared_samples
from corrkit.coexpression._modules import Modules, check_modules
from corrkit.coexpression._preservation_statistics import (
    CONNECTIVITY_STATISTICS,
    DENSITY_STATISTICS,
    Cohort,
    compared,
)

_N_STATISTICS = len(DENSITY_STATISTICS) + len(CONNECTIVITY_STATISTICS)
# With fewer draws, their standard deviation is too rough for a Z score.
_FEWEST_DRAWS = 10
# For each entry of a module's matrix: what its profile keeps, and what a thread needs to make one.
_BYTES_KEPT = 12
_BYTES_IN_WORK = 45
# This keeps a statistic that does not vary from giving 0 / 0.
_LEAST_SPREAD = 1e-12
# Counted genes are compared with others of the same class of reliability.
_MOST_CLASSES = 5
_SMALLEST_CLASS = 10


def preservation(
    found: Modules,
    corr: CorrelationLike,
    *,
    n_draws: int = 199,
    max_size: int = 1000,
    rng: Seed = None,
) -> pd.DataFrame:
    """Test whether each module's genes hang together in other samples, more than random genes do.

    Four statistics say how dense the module is in the second cohort, and three how alike its
    wiring is in the two. Each becomes a Z score by comparison with random sets of the second
    cohort's genes. The Z scores are those of WGCNA's ``modulePreservation``, so its cutoffs apply.
    With ``method="counts"`` the counting noise is left in, and the random genes are about as well
    measured as the module's.

    Parameters
    ----------
    found : Modules
        The modules of the first cohort.
    corr : Correlation
        The correlations of a second cohort, with their rows. It must share no samples with the
        first. Genes are matched by label. As in WGCNA, a hole counts as the gene's mean in its
        correlations with other genes, and is filled from similar genes for an eigengene.
    n_draws : int, default 199
        The number of random sets of genes for each module, 10 or more. No p-value is under
        1 / (`n_draws` + 1).
    max_size : int, default 1000
        A larger module is represented by this many of its genes, drawn at random, which lowers its
        Z scores. It is 3 or more, and the time grows with its square. The default is that of
        WGCNA's ``maxModuleSize``.
    rng : int or numpy.random.Generator, optional
        The seed of the draws. By default, each call draws anew.

    Returns
    -------
    DataFrame
        A row for each module, with these columns.

        - `module_name`, if the modules came with names.
        - `size`: its number of genes that both cohorts have.
        - `z_density`, for being tight, and `z_connectivity`, for having the same hubs.
        - `z_summary`: their mean. By convention, the evidence is weak to moderate from 2, and
          strong from 10. It grows with the module's size.
        - `p` and `q`: the permutation p-value of that mean, and its Benjamini–Hochberg false
          discovery rate.
        - `median_rank`: the median of the module's ranks by the seven statistics, with 1 for the
          best preserved. It depends little on size, so use it to compare modules with each other.
          It is no evidence that any of them is preserved.

    See Also
    --------
    modules : Find the modules.
    differential : Test whether a module's correlations differ between two groups.
    corrkit.plot.preservation : Draw the table.

    Notes
    -----
    As in WGCNA, links are of the modules' kind, but their power is always 6, or 12 if they are
    signed. WGCNA also ranks the grey genes and a random "gold" module, so its median ranks can be
    up to 2 higher.

    The random sets here come from all the shared genes. If a module or the grey genes exceed
    ``maxModuleSize``, WGCNA 1.72 draws them from the table's first columns alone. The two then
    agree only if the columns are in no special order, such as by variance or by module.

    References
    ----------
    - Langfelder, P., Luo, R., Oldham, M. C. and Horvath, S. (2011). Is my network module preserved
      and reproducible? PLoS Computational Biology 7: e1001057.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(160, 150, 3, within=(0.4, 0.9), rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes[:80]), power=6)
    >>> ck.coexpression.preservation(found, ck.correlate(genes[80:]), rng=0).p.tolist()
    [0.005, 0.005, 0.005]
    """
    check_modules(found)
    corr = as_correlation(corr)
    max_size = check_count("max_size", max_size, FEWEST_GENES)
    n_draws = check_count("n_draws", n_draws, _FEWEST_DRAWS)
    generator = np.random.default_rng(rng)

    genes = shared_genes(found.corr, corr)
    for own in found.each_cohort[1:]:
        warn_of_shared_samples(own.corr, corr)
    labels = found.groups[found.variables.get_indexer(genes)] + 1
    modules = pd.RangeIndex(1, found.n_communities + 1, name="module")
    tested = _genes_to_test(labels, modules, max_size, generator)
    _require_room([len(members) for members in tested.values()])

    first_cohort = Cohort(found.corr, genes, found.adjacency)
    second_cohort = Cohort(corr, genes, found.adjacency)
    references = [first_cohort.profile(members) for members in tested.values()]

    def statistics(gene_order: Ints) -> list[Floats]:
        """Compare each module with the second cohort's genes that are in its places."""
        return [
            compared(reference, second_cohort.profile(gene_order[members]))
            for members, reference in zip(tested.values(), references, strict=True)
        ]

    classes = _like_genes(corr, genes)

    def of_random_genes(draw_generator: np.random.Generator) -> list[Floats]:
        gene_order = np.empty(len(genes), np.int64)
        for members in classes:
            gene_order[members] = draw_generator.permutation(members)
        return statistics(gene_order)

    null = draws(of_random_genes, n_draws, generator, "Permuting")
    observed = statistics(np.arange(len(genes)))
    shape = (n_draws + 1, len(tested), _N_STATISTICS)
    table = _summarised(np.reshape([observed, *null], shape), list(tested)).reindex(modules)
    table.insert(0, "size", np.bincount(labels, minlength=len(modules) + 1)[1:])
    return found.with_names(table, modules)


def _require_room(sizes: list[int]) -> None:
    """Refuse modules whose pairs would not fit the memory budget."""
    n_entries = np.square(sizes)
    in_work = _BYTES_IN_WORK * n_entries.max(initial=0) * settings().n_jobs
    n_bytes = _BYTES_KEPT * n_entries.sum() + in_work
    require_memory(int(n_bytes), "Comparing the modules' pairs", "Pass a lower max_size")


def _like_genes(corr: Correlation, genes: pd.Index) -> list[Ints]:
    """Divide the genes into classes, within which one may stand in for another.

    Among counts, modules tend to hold the well-measured genes, whose scores have larger chance
    correlations than those of rare ones.
    """
    noise = rows_behind(corr).sampling.counts
    if noise is None:
        return [np.arange(len(genes))]
    reliabilities = noise.reliabilities[corr.variables.get_indexer(genes)]
    n_classes = int(np.clip(len(genes) // _SMALLEST_CLASS, 1, _MOST_CLASSES))
    return np.array_split(np.argsort(reliabilities, kind="stable"), n_classes)


def _genes_to_test(
    labels: Ints, modules: pd.Index, max_size: int, generator: np.random.Generator
) -> dict[int, Ints]:
    """Pick at most `max_size` genes of each module that can be tested, and warn of the others."""
    tested = {}
    untested = []
    for module in modules:
        members = np.flatnonzero(labels == module)
        # A module that holds every gene has no other genes to be compared with.
        if FEWEST_GENES <= len(members) < len(labels):
            tested[module] = generator.permutation(members)[:max_size]
        else:
            untested.append(module)
    if untested:
        warn(
            f"These modules have under {FEWEST_GENES} shared genes, or all of them, so NaN: "
            f"{listed(untested)}."
        )
    return tested


def _summarised(statistics: Floats, modules: list[int]) -> pd.DataFrame:
    """Give the table, from draws × modules × statistics with the data as the first draw."""
    z_density, z_connectivity = _composite_scores(statistics, statistics[1:])[:, 0]
    # For the p-value, the data count towards the scale too, which keeps them exchangeable.
    pooled_summaries = _composite_scores(statistics, statistics).mean(axis=0)
    p = np.array([share_reaching(scores[0], scores[1:]) for scores in pooled_summaries.T])
    columns = {
        "z_density": z_density,
        "z_connectivity": z_connectivity,
        "z_summary": (z_density + z_connectivity) / 2,
        "p": p,
        "q": false_discovery_rates(p),
        "median_rank": _median_ranks(statistics[0]),
    }
    return pd.DataFrame(columns, modules)


def _composite_scores(statistics: Floats, null: Floats) -> Floats:
    """Give the median Z score of the density statistics, and that of the connectivity ones."""
    z = (statistics - null.mean(axis=0)) / (null.std(axis=0, ddof=1) + _LEAST_SPREAD)
    z_density = np.median(z[..., : len(DENSITY_STATISTICS)], axis=-1)
    z_connectivity = np.median(z[..., len(DENSITY_STATISTICS) :], axis=-1)
    return np.array([z_density, z_connectivity])


def _median_ranks(observed: Floats) -> Floats:
    """Rank the modules by each statistic, highest first, and give each module's median rank.

    This is one median of all seven ranks, as WGCNA reports it.
    """
    ranks = pd.DataFrame(observed).rank(ascending=False)
    return ranks.median(axis=1).to_numpy()
