"""The Axes to draw on, and the room that they have."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from corrkit._drawing.text import LITERAL

_POINTS_PER_INCH = 72
# Without a layout engine, labels may use this share of a slot's size in the gutter around it.
_GUTTER_SHARE = 0.08
_PAGE_MARGIN_PIXELS = 3
# However long their labels, Axes keep this share of their slot's width and height.
_LEAST_SHARE = 0.2
# The room for a panel's ticks and title on its left, and under it, in points.
_LEFT_MARGIN = 48
_BOTTOM_MARGIN = 36
# However small the Axes are, those margins take no more than this share of a side.
_LARGEST_MARGIN = 0.25


def axes_or_new(ax: Axes | None, inches: tuple[float, float]) -> Axes:
    """Return the user's Axes, or those of a new figure."""
    if ax is None:
        # Importing pyplot is slow, and needless for a user who brings their own Figure.
        from matplotlib import pyplot

        _, new_axes = pyplot.subplots(figsize=inches, layout="constrained")
        return new_axes
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes; got a {type(ax).__name__}.")
    return ax


def size_in_points(box: Bbox, ax: Axes) -> complex:
    """Measure a box of pixels on the figure of `ax` in points, as width + height × 1j."""
    return complex(box.width, box.height) * _POINTS_PER_INCH / ax.figure.dpi


def settle(ax: Axes) -> None:
    """Run the figure's layout engine, if it has one, so that `ax` has its final size."""
    # `ax.figure` may be a subfigure, which has no engine of its own.
    figure = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)


def two_panels(ax: Axes) -> tuple[Axes, Axes]:
    """Hide the frame of `ax`, and put two panels side by side in its place, labels and all."""
    ax.set_axis_off()
    settle(ax)
    room = size_in_points(ax.bbox, ax)
    left = min(_LEFT_MARGIN / room.real, _LARGEST_MARGIN)
    bottom = min(_BOTTOM_MARGIN / room.imag, _LARGEST_MARGIN)
    first = ax.inset_axes((left, bottom, 0.5 - left, 1 - bottom))
    second = ax.inset_axes((0.5 + left, bottom, 0.5 - left, 1 - bottom))
    return first, second


def fit_margins(ax: Axes, slot: Bbox) -> None:
    """Shrink Axes within `slot`, their share of the figure, until all around them is in view."""
    aspect = ax.get_aspect()
    # The slack around Axes of a fixed shape would hide how wide their margins are.
    ax.set_aspect("auto")
    if ax.figure.figure.get_layout_engine():
        settle(ax)
    else:
        _shrink_by_hand(ax, slot)
    ax.set_aspect(aspect)
    ax.apply_aspect()


def _shrink_by_hand(ax: Axes, slot: Bbox) -> None:
    """Do a layout engine's work for these Axes alone, and leave the user's others in place."""
    to_pixels = ax.figure.transSubfigure
    slot = slot.transformed(to_pixels)
    with_gutters = slot.padded(_GUTTER_SHARE * slot.width, _GUTTER_SHARE * slot.height)
    page = ax.figure.bbox.padded(-_PAGE_MARGIN_PIXELS)
    allowed = Bbox.intersection(with_gutters, page) or slot

    # Read first, since measuring the labels can move the Axes.
    without_labels = ax.bbox.get_points()
    with_labels = (ax.get_tightbbox() or slot).get_points()
    margins = without_labels - with_labels
    lower_left, upper_right = allowed.get_points() + margins
    lower_left = np.maximum(slot.p0, lower_left)
    upper_right = np.minimum(slot.p1, upper_right)
    upper_right = np.maximum(upper_right, lower_left + _LEAST_SHARE * np.array(slot.size))

    ax.set_position(Bbox([lower_left, upper_right]).transformed(to_pixels.inverted()))
    # set_position opts out of layout engines, which the user may yet call.
    ax.set_in_layout(True)


def check_result(result: object, kinds: type | tuple[type, ...], maker: str) -> None:
    """Refuse anything but the result of `maker`."""
    if not isinstance(result, kinds):
        raise TypeError(f"This draws the result of ck.{maker}; got a {type(result).__name__}.")


def legend_beside(ax: Axes, title: str | None = None) -> None:
    """Put the legend to the right, where it covers nothing, with its labels as literal text."""
    legend = ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1.04, 1), title=title)
    for text in legend.get_texts():
        text.update(LITERAL)
