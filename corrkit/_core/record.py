"""The note on a table of what was regressed out of it.

The note sits in the table's `attrs`, which pandas passes on to the tables made from it. It is one
piece of text, since pandas copies `attrs` at every step, compares them when it joins tables, and
saves them as JSON in a Parquet file.
"""

import base64
import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrkit._inference.adjustment import Adjustment

_NOTE = "corrkit: regressed out"


def note_adjustment(table: pd.DataFrame, adjustment: Adjustment | None) -> pd.DataFrame:
    """Record on a table everything that has been regressed out of it."""
    if adjustment is not None:
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            rows=_row_keys(table.index),
            design=adjustment.design,
            curvature=adjustment.curvature,
        )
        table.attrs[_NOTE] = base64.b64encode(buffer.getvalue()).decode("ascii")
    return table


def noted_adjustment(table: pd.DataFrame) -> Adjustment | None:
    """Read the record, for the rows that the table has now."""
    if _NOTE not in table.attrs:
        return None
    with np.load(io.BytesIO(base64.b64decode(table.attrs[_NOTE]))) as stored:
        keys = pd.Index(stored["rows"])
        adjustment = Adjustment(stored["design"], stored["curvature"])
    places = keys.get_indexer(pd.Index(_row_keys(table.index)))
    if (places >= 0).all():
        return adjustment.seen_from(places)
    # The rows were renamed. If they are no longer as many, they may not be samples at all.
    return adjustment if len(table) == len(keys) else None


def shared_adjustment(tables: Sequence[pd.DataFrame]) -> Adjustment | None:
    """Give what any two of the tables have both lost, which is what their pairs have lost."""
    noted = [own for own in map(noted_adjustment, tables) if own is not None]
    if len(noted) < min(len(tables), 2):
        return None
    shared = noted[0]
    for other in noted[1:]:
        shared = shared.shared_with(other)
    return shared


def any_adjustment(tables: Sequence[pd.DataFrame]) -> Adjustment | None:
    """Give all that any of the tables has lost, for pairs within them as well as between."""
    joined = None
    for own in filter(None, map(noted_adjustment, tables)):
        joined = own.joined(joined)
    return joined


def _row_keys(labels: pd.Index) -> np.ndarray:
    """Give each row a number that follows from its label, and from which repeat of it this is."""
    hashes = pd.Series(pd.util.hash_pandas_object(labels).to_numpy())
    return hashes.to_numpy() + hashes.groupby(hashes).cumcount().to_numpy(np.uint64)
