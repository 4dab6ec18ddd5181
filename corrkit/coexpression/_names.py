"""The names that WGCNA gives to modules, which are those of R's colours, and look-up by name."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import pandas as pd

from corrkit._runtime.messages import listed
from corrkit._runtime.options import check_count

#: The name of the genes that are in no module.
GREY = "grey"


@cache
def named_colours() -> pd.Series:
    """Give the hex code of each name, in the order of the modules, as ``standardColors`` does."""
    with files(__package__).joinpath("colour_names.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col="name")["colour"]


def colour_names(n_modules: int) -> list[str]:
    """Name the modules from 1 on. Once the names run out, they repeat with .1, .2 and so on."""
    standard = named_colours().index
    names = []
    for position in range(n_modules):
        n_repeats, place = divmod(position, len(standard))
        names.append(f"{standard[place]}.{n_repeats}" if n_repeats else standard[place])
    return names


def colours_of(names: Sequence[str]) -> list[str]:
    """Give each module R's colour for its name or number, or else one that no other module has."""
    # R's names go on without end, and a stray large number must not make a list of that length.
    standard = colour_names(len(named_colours()) + len(names))
    by_name = {str(number): colour for number, colour in enumerate(standard, 1)}
    by_name |= {colour: colour for colour in standard}

    colours = [by_name.get(name) for name in names]
    unused = (colour for colour in standard if colour not in colours)
    return [colour or next(unused) for colour in colours]


def module_number(module: int | str, names: Sequence[str]) -> int:
    """Find a module by its number from 1, its name or its colour."""
    if isinstance(module, str):
        for known in (names, colours_of(names)):
            if module in known:
                return known.index(module) + 1
        raise ValueError(f"module must be one of {listed(names)}; got {module!r}.")

    number = check_count("module", module)
    if str(number) in names and names.index(str(number)) + 1 != number:
        raise ValueError(
            f"The module that was labelled {number} now has the number "
            f"{names.index(str(number)) + 1}, as the labels had gaps. Name modules by their labels "
            f"as text, such as '{number}'."
        )
    if not 1 <= number <= len(names):
        raise ValueError(f"module must be from 1 to {len(names)}; got {module}.")
    return number
