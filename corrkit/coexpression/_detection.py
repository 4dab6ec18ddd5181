"""The modules of one cohort, in the steps of WGCNA (Langfelder and Horvath 2008)."""

from corrkit._core.correlation import CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.provenance import recorded
from corrkit.coexpression._adjacency import Adjacency
from corrkit.coexpression._modules import Modules, described_modules
from corrkit.coexpression._names import colour_names
from corrkit.coexpression._search import Search, scanned_power
from corrkit.coexpression._settings import FOR_ONE_COHORT, Alpha, Preset, chosen_settings


@recorded
def modules(
    corr: CorrelationLike,
    *,
    preset: Preset = None,
    power: float | None = None,
    adjacency: Adjacency = "unsigned",
    min_size: int | None = None,
    merge_height: float | None = None,
    block_size: int | None = None,
    keep_signs: bool | None = None,
    deep_split: int = 2,
    cut_height: float = 0.995,
    follow_tree: bool | None = None,
    reassign: float | None = None,
    alpha: Alpha = "auto",
) -> Modules:
    """Cluster genes by topological overlap, cut the tree, and merge modules that are alike.

    Without a preset, this follows R's ``blockwiseModules`` with the settings of WGCNA's tutorial.
    It takes 8 bytes for each entry of a block's matrix, and time cubic in the block's size.

    Clustering finds modules in noise too, above all if samples are few or skewed. A module is
    therefore kept only if more of its members correlate with its hub than a search of as many
    unrelated genes would give. Its genes otherwise get label 0, WGCNA's grey. The result's `table`
    has the evidence. That speaks for the module's core, and not for every member; `preservation`
    tells whether the module is there in other samples.

    Parameters
    ----------
    corr : Correlation
        The correlations, with their rows. A constant gene gets label 0, and an undefined pair
        counts as no link. Holes are filled, from the ten nearest genes, for eigengenes alone.
        With ``method="counts"``, links and memberships are those of the abundances, and an
        eigengene sums the genes' depth-free scores.
    preset : {"wgcna"}, optional
        Give what R's ``blockwiseModules`` gives with its plain defaults, which most papers use:
        power 6, the values named below, no test, and names of colours. As in R, a gene that lacks
        most samples is in no module. Options that you pass still hold. R divides more than 5,000
        genes into blocks, which this does not: compare with a `maxBlockSize` that holds them all.
    power : float, optional
        What links are raised to, from 1 to 50. A higher power weakens the weak links more. By
        default `scan_powers` chooses it. In a table of a few hundred variables that can leave most
        of them grey; then try a lower power and a lower `min_size`.
    adjacency : {"unsigned", "signed", "hybrid"}, default "unsigned"
        How a correlation r becomes a link: as ∣r∣, as (1 + r)/2, or as r where that is positive.
        Only unsigned links put genes that move in opposite ways in one module.
    min_size : int, optional
        The fewest genes in a module, 2 or more. It is 30, or 20 with the preset.
    merge_height : float, optional
        Modules merge if their eigengenes correlate above 1 minus this, which is from 0 to 1.
        Higher values give fewer and larger modules. It is 0.25, or 0.15 with the preset.
    block_size : int, optional
        The most genes to cluster at once, at least `min_size`. More are first divided into blocks
        of related genes, which changes the result somewhat. By default all are one block.
    keep_signs : bool, optional
        For unsigned links, whether neighbours whose signs disagree count against the overlap. True
        is ``TOMType = "signed"``, as with the preset. Otherwise it is False.
    deep_split : int, default 2
        How readily a branch of the tree is split, from 0 to 4. Higher values give more and smaller
        modules.
    cut_height : float, default 0.995
        The highest point in the tree at which branches can form a module, from 0 to 1. Lower
        values leave more genes grey.
    follow_tree : bool, optional
        Whether a gene that the cut leaves over may only join a module on its own branch. This is
        R's ``pamRespectsDendro``. It is False, or True with the preset.
    reassign : float, optional
        A gene moves to another module if the p-value of its membership there is under this share
        of its own module's. This is R's ``reassignThreshold``. It is 0, or 1e-6 with the preset.
    alpha : float, None or "auto", default "auto"
        The largest chance, from 0 to 1, that unrelated genes give any module. None keeps every
        module untested, as R does. ``"auto"`` is 0.05, or None with the preset.

    Returns
    -------
    Modules
        Each gene's module in `labels`, with the `eigengenes`, each gene's `membership`, and the
        evidence for each module in `table`.

    See Also
    --------
    scan_powers : Choose the power.
    consensus : Find the modules that several cohorts share.
    from_labels : Take modules that were found elsewhere.
    traits : Relate the modules to what is known of the samples.
    preservation : Test whether the modules are there in other samples.
    corrkit.communities.detect : Find communities by modularity, with no power to choose.

    References
    ----------
    - Langfelder, P. and Horvath, S. (2008). WGCNA: an R package for weighted correlation network
      analysis. BMC Bioinformatics 9: 559.
    - Langfelder, P., Zhang, B. and Horvath, S. (2008). Defining clusters from a hierarchical
      cluster tree: the Dynamic Tree Cut package for R. Bioinformatics 24: 719–720.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate(ck.simulate.blocks(80, 150, 3, within=(0.4, 0.9), rng=0).data)
    >>> ck.coexpression.modules(corr, power=6).labels.value_counts().tolist()
    [50, 50, 50]
    """
    corr = as_correlation(corr)
    settings = chosen_settings(
        FOR_ONE_COHORT,
        preset,
        len(corr.variables),
        alpha,
        power=power,
        adjacency=adjacency,
        min_size=min_size,
        merge_height=merge_height,
        block_size=block_size,
        keep_signs=keep_signs,
        deep_split=deep_split,
        cut_height=cut_height,
        follow_tree=follow_tree,
        reassign=reassign,
    )
    search = Search([corr], settings)

    power = settings.power
    scan = None
    if power is None:
        scan = scanned_power(corr, settings)
        power = scan.power
    found = search.at_power(power)
    return described_modules(
        corr,
        found.groups,
        corr.provenance.then(f"{adjacency} modules at power {power:g} of"),
        power=power,
        adjacency=adjacency,
        keep_signs=settings.keep_signs,
        min_size=settings.min_size,
        scan=scan,
        trees=found.trees,
        n_greyed=found.n_greyed,
        names=colour_names(found.groups.max() + 1) if settings.like_r else None,
    )
