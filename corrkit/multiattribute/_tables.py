"""Several tables of the same nodes, as one array."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from corrkit._core.estimate import Estimate
from corrkit._core.inference import Inference
from corrkit._core.tables import TableLike, as_aligned_tables
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Reindexed
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.config import require_memory
from corrkit._runtime.messages import counted, listed, warn
from corrkit._runtime.options import check_flag


def stacked(tables: Mapping[Any, TableLike]) -> tuple[Floats, pd.Index]:
    """Give the values, as attributes × nodes × samples, and the nodes that all tables have."""
    if not isinstance(tables, Mapping) or not tables:
        raise TypeError(
            "tables must map names to tables, as in {'gene': genes, 'protein': proteins}."
        )
    frames = as_aligned_tables({f"table {name!r}": table for name, table in tables.items()})
    nodes = frames[0].columns
    if not all(frame.columns.equals(nodes) for frame in frames):
        for frame in frames:
            nodes = nodes[nodes.isin(frame.columns)]
        if nodes.empty:
            found = "; ".join(listed(frame.columns, 3) for frame in frames)
            raise ValueError(
                f"Nodes are matched by column label, and the tables share none: {found}."
            )
        if extra := list(
            dict.fromkeys(x for f in frames for x in f.columns[~f.columns.isin(nodes)])
        ):
            warn(f"Kept the {counted(len(nodes), 'shared node')}. Left out {listed(extra)}.")
        frames = [frame[nodes] for frame in frames]
    require_memory(64 * len(frames) * frames[0].size, "Preparing these tables", "Pass fewer nodes")
    return np.array([frame.to_numpy().T for frame in frames]), nodes


@dataclass(frozen=True, kw_only=True)
class Attributes(Estimate):
    """A matrix over nodes that have several attributes."""

    names: tuple[Any, ...]
    #: All the values, and the places among them of the nodes that are kept.
    values: Floats
    members: Ints
    whole_test: PairTest

    def __post_init__(self) -> None:
        if self.time_series is not None:
            check_flag("time_series", self.time_series)

    def take(self, members: Ints) -> Self:
        return replace(self, source=Reindexed(self.source, members), members=self.members[members])

    def inference(self, split: int | None) -> Inference:
        rows = self.values.reshape(-1, self.values.shape[2])
        return Estimate(self.source, Pearson.name, self.sampling, Pearson, rows).inference(None)

    def test(self, split: int | None) -> PairTest:
        self.inference(split)
        return _OfMembers(self.whole_test, self.members)


class _OfMembers(PairTest):
    def __init__(self, test: PairTest, members: Ints) -> None:
        self._test, self._members, self.cost = test, members, test.cost

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        first, second = self._members[first], self._members[second]
        return self._test.p(np.minimum(first, second), np.maximum(first, second), values, level)

    def least_p(self, sizes: Floats) -> Floats:
        return self._test.least_p(sizes)
