"""Giving each variable its type: numbers, true and false, dates or text."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrkit._reading.cells import Cells
from corrkit._reading.dates import parse_dates
from corrkit._reading.numbers import Readings, parse_numbers
from corrkit._runtime.messages import quoted

_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Notation:
    """How a file writes its values. A workbook has no delimiter."""

    missing: Collection[str]
    decimal: str | None
    delimiter: str | None
    dayfirst: bool | None


def typed_table(
    cells: Cells, variables: pd.Index, is_text: NDArray[np.bool_], notation: Notation
) -> pd.DataFrame:
    """Return the values, under the given variables; those marked `is_text` stay as written."""
    spellings, codes = cells.spellings, cells.codes
    readings = Readings.of(spellings)
    is_missing = spellings.isin(notation.missing).to_numpy(bool)[codes]
    is_number = (readings.point | readings.comma)[codes] & ~is_missing
    is_word = ~(is_number | is_missing)
    has_fraction = (is_number & ~readings.integer[codes]).any(axis=0)
    is_padded = spellings.str.fullmatch("0[0-9]+").to_numpy(bool)[codes].any(axis=0)
    is_id = is_padded & ~has_fraction

    n_numbers, n_words = is_number.sum(axis=0), is_word.sum(axis=0)
    is_numeric = (n_numbers >= n_words) & ~is_id & ~is_text
    # A column that is mostly "<LOD" is still a column of measurements.
    for variable in np.flatnonzero(has_fraction & ~is_numeric & ~is_text):
        is_numeric[variable] = len(set(codes[is_word[:, variable], variable])) == 1
    _refuse_stray_words(cells, is_word & is_numeric, variables)

    values, is_integer = parse_numbers(
        cells, readings, is_number & is_numeric, notation.decimal, notation.delimiter
    )
    # A code such as -999 is saved as -999.0 in a column of fractions.
    for code in pd.to_numeric(pd.Series([*notation.missing]), errors="coerce").dropna():
        is_integer &= values != code
        values[values == code] = np.nan
    holds_integers = is_numeric & is_integer[codes].all(axis=0)
    blocks = [
        pd.DataFrame(values.take(codes[:, which]).astype(dtype), columns=np.flatnonzero(which))
        for which, dtype in ((holds_integers, "int64"), (is_numeric & ~holds_integers, "float64"))
    ]
    others = {}
    for at in np.flatnonzero(~is_numeric).tolist():
        column = spellings.take(codes[:, at]).reset_index(drop=True)
        if is_text[at]:
            others[at] = column.mask(column == "")
        else:
            others[at] = _not_numbers(column.mask(is_missing[:, at]), cells, at, notation)
    table = pd.concat([*blocks, pd.DataFrame(others)], axis=1).sort_index(axis=1)
    return table.set_axis(variables, axis=1)


def _refuse_stray_words(cells: Cells, is_stray: NDArray[np.bool_], variables: pd.Index) -> None:
    if not is_stray.any():
        return
    sample, variable = divmod(int(is_stray.argmax()), is_stray.shape[1])
    word = cells.spellings.iloc[cells.codes[sample, variable]]
    name = quoted(variables[variable])
    n_more = int(is_stray.sum()) - 1
    if is_stray[sample].sum() < max(2, is_stray.shape[1] / 2):
        remedy = f"missing=[{word!r}] if it means no value, or text=[{name}] to keep it as text"
    elif cells.is_transposed:
        remedy = "that column in index= as well, if it describes the variables"
    else:
        line = cells.lines[sample]
        remedy = (
            f"skip_lines=[{line}] if the line is not data, header={line} if it names the "
            f"columns, or missing=[{word!r}] if it means no value"
        )
    raise ValueError(
        f"{name} needs numbers; found {cells.first(is_stray)}"
        f"{f', and {n_more:,} more in the table' if n_more else ''}. Pass {remedy}."
    )


def _not_numbers(column: pd.Series, cells: Cells, variable: int, notation: Notation) -> pd.Series:
    lowered = column.str.lower()
    if lowered.dropna().isin(_TRUTH).all():
        return lowered.map(_TRUTH).astype("boolean" if column.hasnans else "bool")
    where = partial(cells.where, variable=variable)
    dates = parse_dates(column.fillna("").tolist(), where, notation.dayfirst)
    return column if dates is None else pd.Series(dates)
