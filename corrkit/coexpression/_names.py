"""The names that WGCNA gives to modules, which are those of R's colours."""

from functools import cache
from importlib.resources import files

import pandas as pd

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
