"""The figures of modules against traits."""

import numpy as np
from matplotlib.axes import Axes

from corrkit._drawing.canvas import axes_or_new, check_result
from corrkit._drawing.text import INK, LITERAL, as_text
from corrkit._runtime.options import check_alpha
from corrkit.coexpression._traits import ModuleTraits

# A cell with a stronger correlation is too dark for dark text.
_DARK_CELL = 0.6
_UNDEFINED_CELL = "#C8C8C8"


def module_traits(result: ModuleTraits, *, alpha: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw each module's correlation with each trait, with a star where `q` is at most `alpha`.

    Red cells are positive and blue ones negative. An undefined correlation is grey.

    Parameters
    ----------
    result : ModuleTraits
        From `corrkit.coexpression.traits`.
    alpha : float, default 0.05
        The false discovery rate at which correlations get a star, between 0 and 1.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that hold the drawing.

    See Also
    --------
    corrkit.coexpression.traits : Correlate the modules with the traits.

    Examples
    --------
    >>> import corrkit as ck
    >>> genes = ck.simulate.blocks(60, 100, 2, within=0.7, rng=0).data
    >>> found = ck.coexpression.modules(ck.correlate(genes), power=6)
    >>> ck.plot.module_traits(ck.coexpression.traits(found, genes[["v0"]])).get_ylabel()
    'Module'
    """
    check_result(result, ModuleTraits, "coexpression.traits")
    alpha = check_alpha(alpha)
    correlations = result.to_frame("r")
    r = correlations.to_numpy()
    is_significant = result.to_frame("q").to_numpy() <= alpha
    module_names = [str(module) for module in correlations.index]
    trait_names = [as_text(trait) for trait in correlations.columns]

    # The traits' names slant under the cells, so long ones take up height.
    width = 2.8 + 0.6 * len(trait_names)
    height = 2 + 0.3 * len(module_names) + 0.06 * max(map(len, trait_names))
    ax = axes_or_new(ax, (width, height))

    image = ax.imshow(r, "RdBu_r", vmin=-1, vmax=1, aspect="auto")
    for row, column in np.argwhere(~np.isnan(r)):
        star = "*" if is_significant[row, column] else ""
        text = f"{r[row, column]:.2f}{star}"
        ink = "white" if abs(r[row, column]) > _DARK_CELL else INK
        ax.text(column, row, text, ha="center", va="center", fontsize=8, color=ink)

    ax.set_xticks(range(len(trait_names)), trait_names, rotation=45, ha="right", **LITERAL)
    ax.set_yticks(range(len(module_names)), module_names)
    ax.set(ylabel="Module", facecolor=_UNDEFINED_CELL)
    ax.figure.colorbar(image, ax=ax, label=f"Correlation (*: q ≤ {alpha:g})")
    return ax
