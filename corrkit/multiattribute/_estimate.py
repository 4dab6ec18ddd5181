"""What the matrices over nodes with several attributes share: subsets, tests and storage."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation
from corrkit._core.estimate import Estimate, kernel_for
from corrkit._core.inference import Inference
from corrkit._core.pairwise import Pairwise
from corrkit._core.provenance import Provenance
from corrkit._core.recipe import Flattened, HasAttributes
from corrkit._engine.significance import PairTest
from corrkit._engine.source import Reindexed
from corrkit._inference.sampling import Sampling
from corrkit._kinds.pearson import Pearson
from corrkit._runtime.arrays import Floats, Ints
from corrkit.multiattribute._tables import as_rows, check_one_row_each


@dataclass(frozen=True, eq=False, kw_only=True)
class AttributeEstimate(Estimate, HasAttributes):
    """A matrix over nodes that have several attributes.

    A subset keeps the measurements of every node. The tests learn from the whole table what the
    rows are like, so a pair's p-value would otherwise change with the subset.

    A subclass is made by its class method `of`, from the `measurements` and its own settings.
    """

    #: The names of the tables.
    attributes: tuple[Any, ...]
    #: Attributes × nodes × samples, for all the nodes of the tables.
    measurements: Floats
    #: The positions among those of the nodes that this matrix keeps.
    members: Ints
    #: The test of any two of all the nodes.
    whole_test: PairTest

    @classmethod
    @abstractmethod
    def of(cls, *arguments: Any, **settings: Any) -> Self:
        """Prepare the kernel and the test, for all the nodes."""

    @abstractmethod
    def on_measurements(self, measurements: Floats, sampling: Sampling) -> Self:
        """Repeat this estimate, with its settings, on other measurements."""

    def flattened(self, corr: Pairwise, by_group: bool) -> Flattened:
        n_attributes, n_nodes, _ = self.measurements.shape
        if not by_group:
            check_one_row_each(as_rows(self.measurements), self.sampling)
        kept_rows = (n_nodes * np.arange(n_attributes)[:, None] + self.members).ravel()
        rows = as_rows(self.measurements)[kept_rows]
        sampling = replace(self.sampling.take(kept_rows), subjects_known=True)
        source = kernel_for(Pearson, rows, self.min_overlap, sampling)
        pearson = Estimate(source, Provenance.of(Pearson.name), sampling, Pearson, rows)
        names = [pd.Index(self.attributes, tupleize_cols=False), corr.variables.to_flat_index()]

        def restore(repeated: Correlation) -> Pairwise:
            drawn = repeated.estimate
            assert drawn.data is not None
            measurements = drawn.data.reshape(n_attributes, len(self.members), -1)
            return corr.replace(estimate=self.on_measurements(measurements, drawn.sampling))

        flat = Correlation(pearson, pd.MultiIndex.from_product(names))
        return Flattened(flat, n_attributes, restore)

    def take(self, members: Ints) -> Self:
        return replace(self, source=Reindexed(self.source, members), members=self.members[members])

    def inference(self, split: int | None) -> Inference:
        """Check the rows as for Pearson's correlation, with each attribute as a variable."""
        rows = as_rows(self.measurements)
        check_one_row_each(rows, self.sampling)
        # Otherwise the usual check would advise `subjects=`, which these matrices do not take.
        sampling = replace(self.sampling, subjects_known=True)
        return Estimate(self.source, self.provenance, sampling, Pearson, rows).inference(None)

    def test(self, split: int | None) -> PairTest:
        self.inference(split)
        return _TestOfMembers(self.whole_test, self.members)

    def stored_parts(self) -> dict[str, Any]:
        """Keep the measurements and the settings. The kernel and the test follow from those."""
        return {
            "attributes": self.attributes,
            "measurements": self.measurements,
            # Its table is the measurements again.
            "sampling": replace(self.sampling, table=None),
            "provenance": self.provenance,
            "members": self.members,
        }

    @classmethod
    def from_stored_parts(cls, **parts: Any) -> Self:
        """Prepare the kernel and the test again, and take the same subset."""
        members = parts.pop("members")
        sampling: Sampling = parts["sampling"]
        if not sampling.textbook:
            parts["sampling"] = replace(sampling, table=as_rows(parts["measurements"]))

        whole = cls.of(**parts)
        return whole if np.array_equal(members, whole.members) else whole.take(members)


class _TestOfMembers(PairTest):
    """A test of all the nodes, for pairs that are numbered within a subset of them."""

    def __init__(self, whole_test: PairTest, members: Ints) -> None:
        self._whole_test = whole_test
        self._members = members
        self.cost = whole_test.cost

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        first = self._members[first]
        second = self._members[second]
        # With the lower number first, a p-value does not depend on the order of the subset.
        lower = np.minimum(first, second)
        higher = np.maximum(first, second)
        return self._whole_test.p(lower, higher, values, level)

    @property
    def rough(self) -> PairTest:
        rough = self._whole_test.rough
        return self if rough is self._whole_test else _TestOfMembers(rough, self._members)

    def least_p(self, sizes: Floats) -> Floats:
        return self._whole_test.least_p(sizes)
