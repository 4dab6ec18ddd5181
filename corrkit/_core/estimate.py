"""Everything that is known about a matrix, apart from the labels of its variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from corrkit._core.independence import check_rows
from corrkit._core.inference import Inference
from corrkit._engine.significance import PairTest
from corrkit._engine.source import StoredMatrix, TileSource
from corrkit._inference.sampling import Sampling
from corrkit._kinds.kind import Kind
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.config import require_memory


@dataclass(frozen=True)
class Estimate:
    """A matrix, and how it came about."""

    source: TileSource
    method: str
    sampling: Sampling = field(default_factory=Sampling)
    #: Set for a plain correlation of samples alone. A wrapped matrix is taken to be Pearson's.
    kind: type[Kind] | None = None
    #: A private copy of the measurements, one variable a row.
    data: Floats | None = None
    min_overlap: int = 4
    #: The sample correlation from which an estimator made this one, and what it chose.
    basis: "Estimate | None" = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: Whether it was made from rank correlations that are not on the scale of normal variables.
    from_ranks: bool = False
    #: Whether it goes back to a matrix that was given, whose variables have no units.
    unitless: bool = False

    @property
    def n_samples(self) -> int | None:
        """The number of rows, if it is known."""
        return self.sampling.n_samples

    @property
    def time_series(self) -> bool | None:
        """Whether the rows are consecutive times; None if nothing was said."""
        return self.sampling.time_series

    @property
    def is_wrapped(self) -> bool:
        """Whether this is a sample correlation that was computed elsewhere."""
        return self.is_sample and self.data is None

    @property
    def on_rank_scale(self) -> bool:
        """Whether the values are rank correlations, or were made from those as they are."""
        return self.from_ranks or (self.kind is not None and self.kind.ranked)

    @property
    def is_sample(self) -> bool:
        """Whether this is a plain correlation of samples, computed here or elsewhere."""
        return self.kind is not None

    def take(self, members: Ints) -> Self:
        """Keep some of the variables."""
        if self.kind and self.data is not None:
            n_bytes = self.kind.bytes_per_value * len(members) * self.data.shape[1]
            require_memory(n_bytes, f"Copying {len(members):,} variables", "Take fewer")
        source = self.source.take(members)
        source.undefined_by_variable = self.source.undefined_by_variable
        data = None if self.data is None else self.data[members]
        # A table of parameters describes the whole fit, and would be wrong for a part.
        kept = {k: v for k, v in self.parameters.items() if not isinstance(v, pd.DataFrame)}
        basis = self.basis and self.basis.take(members)
        sampling = self.sampling.take(members)
        return replace(
            self, source=source, sampling=sampling, data=data, basis=basis, parameters=kept
        )

    def edge_columns(self) -> dict[str, TileSource]:
        """Name the matrices that a network shows beside each weight."""
        return {}

    def counts(self, split: int | None = None) -> Inference:
        """Describe the samples, without asking whether they are independent."""
        if self.kind is None:
            raise ValueError(
                f"A {self.method} matrix has no test and no sample sizes of its own, as it is not "
                "a plain sample correlation. Use the result of ck.correlate(data)."
            )
        if self.n_samples is None:
            raise ValueError(
                "This needs the number of samples behind the matrix, and got the matrix alone. "
                "Use ck.Correlation.from_matrix(matrix, n_samples), or ck.correlate(data)."
            )
        return Inference(self.kind, self.data, self.sampling, split)

    def inference(self, split: int | None) -> Inference:
        """Describe how the estimates vary, unless the rows are not what they are taken for."""
        inference = self.counts(split)
        if self.data is not None and not self.sampling.textbook:
            check_rows(self.data, self.sampling, inference.ranked, split)
        return inference

    def test(self, split: int | None) -> PairTest:
        """Give the test of each pair."""
        return self.inference(split).test


def wrapped(matrix: Floats, sampling: Sampling) -> Estimate:
    """Take a matrix as the Pearson correlations of rows that are not at hand."""
    return Estimate(StoredMatrix(matrix), "precomputed", sampling, Pearson, unitless=True)
