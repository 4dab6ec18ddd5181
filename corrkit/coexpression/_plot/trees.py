"""The tree of the genes, with their modules."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from corrkit._drawing.canvas import axes_or_new, check_result
from corrkit._drawing.style import SAFE_COLOURS
from corrkit._drawing.text import INK
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.options import check_count
from corrkit.coexpression._eigengenes import module_numbers
from corrkit.coexpression._modules import Modules

# These lengths in a dendrogram are shares of the range of its heights.
_LEAF_LENGTH = 0.03
_TREE_MARGIN = 0.02
# A tree whose branches all join at one height still needs some room.
_LEAST_HEIGHT_RANGE = 0.01
# About how high the tree is on a new figure.
_TREE_INCHES = 3.3
# A larger tree is drawn as pixels, which keeps a PDF small.
_MOST_VECTOR_LEAVES = 2000
# The row that shows all modules together is this many times as high as the others.
_JOINT_ROWS = 2
# Levels of grey, from 0 for black.
_NO_MODULE = 0.8
_BLANK = 1.0


def dendrogram(result: Modules, *, block: int = 0, ax: Axes | None = None) -> Axes:
    """Draw the tree of the genes, and under it their modules: together, and then a row for each.

    Branches that hang low are tight clusters. Colours repeat after seven modules, and the rows tell
    those apart.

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
        raise ValueError("These modules have no tree to draw, as fewer than two genes vary.")
    if block >= len(trees):
        raise ValueError(f"block must be under the number of trees, {len(trees)}; got {block}.")
    genes, tree = trees[block]
    leaf_order = leaves_list(tree)
    labels = result.groups[genes[leaf_order]] + 1
    modules = module_numbers(labels)

    strip_inches = min(0.3 + 0.11 * len(modules), 4)
    ax = axes_or_new(ax, (10, 3.8 + strip_inches))
    height_range = max(np.ptp(tree[:, 2]), _LEAST_HEIGHT_RANGE)
    lowest, highest = _draw_tree(ax, tree, leaf_order, _LEAF_LENGTH * height_range)

    # The strip of modules hangs under the tree, on the same axis of heights.
    n_rows = _JOINT_ROWS + len(modules)
    row_height = height_range * strip_inches / _TREE_INCHES / n_rows
    strip_top = lowest - _TREE_MARGIN * height_range
    strip_bottom = strip_top - row_height * n_rows
    x_limits = (-0.5, len(genes) - 0.5)
    ax.imshow(
        _module_strip(labels, modules),
        extent=(*x_limits, strip_bottom, strip_top),
        aspect="auto",
        interpolation="nearest",
    )

    # Major ticks give the heights of the tree, and minor ones name the rows of the strip.
    round_heights = MaxNLocator(5).tick_values(strip_top, highest)
    ax.set_yticks([height for height in round_heights if strip_top < height <= 1])
    row_middles = np.append(_JOINT_ROWS / 2, _JOINT_ROWS + 0.5 + np.arange(len(modules)))
    row_names = ["Module", *map(str, modules)]
    ax.set_yticks(strip_top - row_height * row_middles, row_names, minor=True, fontsize=7)
    ax.set(xlim=x_limits, ylim=(strip_bottom, highest + _TREE_MARGIN * height_range), xticks=[])
    ax.set_xlabel(f"{len(genes):,} genes; grey ones are in no module")
    ax.set_ylabel("1 − topological overlap")
    return ax


def _draw_tree(ax: Axes, tree: Floats, leaf_order: Ints, leaf_length: float) -> tuple[float, float]:
    """Draw a SciPy linkage, with its leaves at x = 0, 1, ..., and give its lowest and highest y."""
    n_leaves = len(leaf_order)
    children = tree[:, :2].astype(int)
    heights = tree[:, 2]

    # Each node has a point: the leaves first, and then the merges, as SciPy numbers them.
    x = np.append(np.argsort(leaf_order), np.zeros(len(tree)))
    y = np.append(np.zeros(n_leaves), heights)
    for node, pair in enumerate(children, n_leaves):
        x[node] = x[pair].mean()
        # Leaves hang just under their merge. Lines down to 0 would hide the branches.
        y[pair[pair < n_leaves]] = y[node] - leaf_length

    # A merge is a bracket: up from one child, across, and down to the other.
    left, right = children.T
    corner_x = np.column_stack([x[left], x[left], x[right], x[right]])
    corner_y = np.column_stack([y[left], heights, heights, y[right]])
    brackets = np.stack([corner_x, corner_y], axis=2)
    rasterized = n_leaves > _MOST_VECTOR_LEAVES
    lines = LineCollection(list(brackets), colors=INK, linewidths=0.3, rasterized=rasterized)
    ax.add_collection(lines)
    return y.min(), y.max()


def _module_strip(labels: Ints, modules: Ints) -> Floats:
    """Give an RGB image with a column for each gene: all modules together, then each alone."""
    palette = np.array([to_rgb(colour) for colour in SAFE_COLOURS])
    colours = palette[(labels - 1) % len(palette)]
    colours[labels == 0] = _NO_MODULE
    own_rows = [np.where(labels[:, None] == module, colours, _BLANK) for module in modules]
    return np.array([colours] * _JOINT_ROWS + own_rows)
