"""A colour for each module, which is the same in every figure."""

from collections.abc import Iterable
from colorsys import hls_to_rgb

from matplotlib.colors import to_hex

from corrkit._drawing.style import SAFE_COLOURS
from corrkit._runtime.arrays import Ints
from corrkit.coexpression._names import named_colours

# The largest modules get the colours that are safe under colour blindness. These follow, dark and
# light in turn, since lightness is what every reader can tell apart.
_PALETTE = (
    *SAFE_COLOURS,
    *("#332288", "#99BB55", "#882255", "#A0E8E0", "#663300", "#FFB3A7", "#004D40"),
    *("#B9A5FF", "#000000", "#E6007E", "#807000", "#8A2BE2", "#5F7482"),
)
# Steps of the golden angle never come back to the same hue.
_GOLDEN_TURN = 0.381966
_LIGHTNESSES = (0.3, 0.75, 0.5)
_SATURATION = 0.6


def module_colours(modules: Ints, names: Iterable[object] | None = None) -> list[str]:
    """Give a distinct colour to each module number. Modules named for colours get those."""
    if names is not None:
        own = named_colours().reindex(list(names))
        if own.notna().all():
            return list(own)
    return [_colour_at(int(module) - 1) for module in modules]


def _colour_at(position: int) -> str:
    if position < len(_PALETTE):
        return _PALETTE[position]
    lightness = _LIGHTNESSES[position % len(_LIGHTNESSES)]
    return to_hex(hls_to_rgb(position * _GOLDEN_TURN % 1, lightness, _SATURATION))
