"""Soft thresholding: how a correlation becomes a link (Zhang and Horvath 2005)."""

from typing import Literal, TypeAlias

import numpy as np

from corrkit._runtime.arrays import Floats
from corrkit._runtime.options import check_choice, check_number

Adjacency: TypeAlias = Literal["unsigned", "signed", "hybrid"]

#: The power that WGCNA takes for each kind of link when none is given.
USUAL_POWERS: dict[Adjacency, int] = {"unsigned": 6, "signed": 12, "hybrid": 6}
_LARGEST_POWER = 50


def check_adjacency(adjacency: object) -> None:
    """Refuse an unknown kind of link."""
    check_choice("adjacency", adjacency, ("unsigned", "signed", "hybrid"))


def check_power(power: object) -> None:
    """Refuse a power that would strengthen weak links, or leave none at all."""
    check_number("power", power, 1, _LARGEST_POWER)


def similarity(r: Floats, adjacency: Adjacency) -> Floats:
    """Map correlations to between 0 and 1, with 0 for an undefined pair."""
    if adjacency == "unsigned":
        mapped = np.abs(r)
    elif adjacency == "signed":
        mapped = (1 + r) / 2
    else:
        mapped = r
    # Unlike np.maximum, this also turns NaN into 0.
    return np.fmax(mapped, 0.0)


def soft_threshold(r: Floats, adjacency: Adjacency, power: float) -> Floats:
    """Give the adjacency of each pair: its similarity, raised to the power."""
    return _raised(similarity(r, adjacency), power)


def _raised(base: Floats, power: float) -> Floats:
    """Raise to a power of 1 or more; to a whole one by squaring, which is many times as fast."""
    if power == 1:
        return base
    if power % 1:
        return np.power(base, power)
    even_part = _raised(base * base, power // 2)
    return even_part * base if power % 2 else even_part
