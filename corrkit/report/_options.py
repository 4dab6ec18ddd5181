"""The options of ``make report``, which arrive as text."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from corrkit._reading import read_table
from corrkit._reading.labels import NoLabelsError
from corrkit._runtime.options import check_choice

_VARIABLE = re.compile(
    r"(gene|probe|probeset|transcript|protein|metabolite|feature|variable|otu|asv|taxon|symbol)"
    r"[ _.]?(id|name|symbol)?",
    re.IGNORECASE,
)


class Options(NamedTuple):
    """Keywords for `corrkit.read_table`, and for `plan`."""

    reading: dict[str, Any]
    planning: dict[str, Any]

    def read(self, path: str | PathLike[str]) -> pd.DataFrame:
        """Read a table. A first column that is no set of labels is left for `plan` to judge."""
        try:
            table = read_table(path, **self.reading)
        except NoLabelsError:
            return read_table(path, index=None, **self.reading)
        if "variables_in" not in self.reading and _VARIABLE.fullmatch(str(table.index.name)):
            raise ValueError(
                f"The rows are labelled {table.index.name!r}, which sounds like variables. Say "
                "whether they are, with variables_in=rows or variables_in=columns."
            )
        return table


def options(environment: Mapping[str, str]) -> Options:
    """Turn the variables of ``make report`` into keywords, which have the same names in lower case.

    Examples
    --------
    >>> import corrkit as ck
    >>> ck.report.options({"INDEX": "subject,t", "TIME_SERIES": "yes", "DROP": "none"})
    Options(reading={'index': ['subject', 't']}, planning={'time_series': True, 'drop': []})
    """

    def keywords(*names: str) -> dict[str, Any]:
        return {k.lower(): _value(k, environment[k]) for k in names if environment.get(k)}

    notation = "DECIMAL", "DELIMITER", "ENCODING", "DAYFIRST", "MISSING", "TEXT"
    return Options(
        keywords("INDEX", "VARIABLES_IN", "SHEET", "HEADER", "SKIP_LINES", *notation),
        keywords("TRANSFORM", "METHOD", "TIME_SERIES", "DROP"),
    )


def _value(name: str, text: str) -> Any:
    if name in ("TIME_SERIES", "DAYFIRST"):
        check_choice(name, text.lower(), ("yes", "no", "true", "false"))
        return text.lower() in ("yes", "true")
    if text.lower() == "none" and name in ("INDEX", "HEADER", "DROP"):
        return [] if name == "DROP" else None
    # A number is a position or a line, where read_table takes one.
    numbered = name in ("INDEX", "SHEET", "HEADER", "SKIP_LINES")
    listing = name in ("INDEX", "DROP", "MISSING", "TEXT", "SKIP_LINES")
    parts = [part.strip() for part in text.split(",")] if listing else [text]
    values = [int(part) if numbered and part.isdecimal() else part for part in parts]
    return values if listing else values[0]
