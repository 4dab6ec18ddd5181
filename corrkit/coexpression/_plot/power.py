"""The figure of the choice of a power."""

from matplotlib.axes import Axes

from corrkit._drawing.canvas import axes_or_new, check_result, legend_beside
from corrkit._drawing.style import SAFE_COLOURS
from corrkit._drawing.text import INK
from corrkit.coexpression._power import PowerScan


def power_scan(result: PowerScan, *, ax: Axes | None = None) -> Axes:
    """Draw the scale-free fit by power, with the mean connectivity written at each point.

    A dashed line marks the target fit, and an upright one the power that was chosen.

    Parameters
    ----------
    result : PowerScan
        From `corrkit.coexpression.scan_powers`, or the `scan` of some modules.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that hold the drawing.

    See Also
    --------
    corrkit.coexpression.scan_powers : Make the scan.

    Examples
    --------
    >>> import corrkit as ck
    >>> corr = ck.correlate(ck.simulate.blocks(60, 100, within=(0.1, 0.9), rng=0).data)
    >>> ck.plot.power_scan(ck.coexpression.scan_powers(corr)).get_xlabel()
    'Power'
    """
    check_result(result, PowerScan, "coexpression.scan_powers")
    table = result.table
    ax = axes_or_new(ax, (8.5, 3.8))

    ax.plot(table["fit"], "o-", color=SAFE_COLOURS[0], label="Fit, and mean connectivity")
    for power, fit, connectivity in table[["fit", "mean_k"]].dropna().itertuples():
        text = f"{connectivity:.0f}" if connectivity >= 10 else f"{connectivity:.2g}"
        ax.annotate(
            text, (power, fit), xytext=(0, -13), textcoords="offset points", ha="center", fontsize=7
        )

    ax.axhline(result.target, color=INK, linestyle="--", linewidth=0.8, label="Target")
    reason = "Chosen" if result.reached else "Customary"
    power_label = f"{reason} power, {result.power}"
    ax.axvline(result.power, color=SAFE_COLOURS[3], linewidth=0.8, label=power_label)

    ax.set(xlabel="Power", ylabel="Scale-free fit (signed R²)", xticks=table.index)
    ax.margins(y=0.1)
    legend_beside(ax)
    return ax
