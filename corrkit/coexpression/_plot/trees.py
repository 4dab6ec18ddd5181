"""The tree of the genes, with their modules."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from corrkit._drawing.canvas import axes_or_new, check_result
from corrkit._drawing.text import as_text
from corrkit._drawing.trees import Strip, draw_tree
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.options import check_count
from corrkit.coexpression._eigengenes import module_numbers
from corrkit.coexpression._modules import Modules
from corrkit.coexpression._plot.colours import module_colours

# The row that shows all modules together is this many times as high as the others.
_JOINT_ROWS = 2
# Levels of grey, from 0 for black.
_NO_MODULE = 0.8
_BLANK = 1.0
_PALEST = 0.9
_DARKENING = 0.65


def dendrogram(result: Modules, *, block: int = 0, ax: Axes | None = None) -> Axes:
    """Draw the tree of the genes, and under it their modules: together, and then a row for each.

    Branches that hang low are tight clusters. Each module has a colour of its own, which is R's if
    it is named for one. The rows tell the modules apart without colour.

    Parameters
    ----------
    result : Modules
        From `corrkit.coexpression.modules`.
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
    corrkit.coexpression.modules : Find the modules.
    matrix : Draw the correlations themselves, in the order of the modules.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate(ck.simulate.blocks(60, 100, 2, within=0.7, rng=0).data)
    >>> ck.plot.dendrogram(ck.coexpression.modules(corr, power=6)).get_ylabel()
    '1 − topological overlap'
    """
    from scipy.cluster.hierarchy import leaves_list

    check_result(result, Modules, "coexpression.modules")
    trees = result.trees
    block = check_count("block", block)
    if not trees:
        raise ValueError(
            "These modules have no tree to draw, as they were given as labels, or "
            "fewer than two genes vary."
        )
    if block >= len(trees):
        raise ValueError(f"block must be under the number of trees, {len(trees)}; got {block}.")
    genes, tree = trees[block]
    leaf_order = leaves_list(tree)
    labels = result.groups[genes[leaf_order]] + 1
    modules = module_numbers(labels)

    strip_inches = min(0.3 + 0.12 * len(modules), 6)
    ax = axes_or_new(ax, (10, 3.8 + strip_inches))
    colours = module_colours(result.names.index.to_numpy(), result.names)
    row_middles = np.append(_JOINT_ROWS / 2, _JOINT_ROWS + 0.5 + np.arange(len(modules)))
    row_names = ["Module", *map(as_text, result.names[modules])]
    strip = Strip(_module_strip(labels, modules, colours), row_middles, row_names, strip_inches)
    draw_tree(ax, tree, strip, ceiling=1)
    ax.set_xlabel(f"{len(genes):,} genes; grey ones are in no module")
    ax.set_ylabel("1 − topological overlap")
    return ax


def _module_strip(labels: Ints, modules: Ints, colours: list[str]) -> Floats:
    """Give an RGB image with a column for each gene: all modules together, then each alone."""
    palette = np.array([(_NO_MODULE,) * 3, *map(to_rgb, colours)])
    together = palette[labels]
    # Some of R's colours, such as white, would not show in a row of their own.
    is_pale = together.mean(axis=1, keepdims=True) > _PALEST
    inks = np.where(is_pale, _DARKENING * together, together)
    own_rows = [np.where(labels[:, None] == module, inks, _BLANK) for module in modules]
    return np.array([together] * _JOINT_ROWS + own_rows)
