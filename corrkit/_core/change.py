"""Words for how a pair's correlation differs between two groups.

As in DGCA (McKenzie and others 2016), a correlation is positive, negative or absent in each group
by its own uncorrected test, and the word follows from the two.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from corrkit._core.estimate import EdgeLabeller, Estimate, Labels
from corrkit._engine.significance import PairTest
from corrkit._engine.sparse import SparseRows
from corrkit._inference.student import StudentTest
from corrkit._runtime.arrays import Bools, Floats, Ints
from corrkit._runtime.threads import run_in_chunks

_LEVEL = 0.05
_WORDS = np.array(["gained", "lost", "reversed", "stronger", "weaker", "unclear"], object)


def change_labeller(a: Estimate, b: Estimate, split: int | None) -> EdgeLabeller:
    """Give the function that makes the column `change` from the columns `r_a` and `r_b`."""
    try:
        presence_a = _Presence(a, split)
        presence_b = _Presence(b, split)
    except ValueError:
        # A group has no test, or refuses it. Its strongest changes can be listed all the same.
        return lambda first, second, columns: {"change": np.full(len(first), "untested", object)}

    def label(first: Ints, second: Ints, columns: Mapping[str, Floats]) -> dict[str, Labels]:
        r_a = columns["r_a"]
        r_b = columns["r_b"]
        in_a = presence_a.holds(first, second, r_a)
        in_b = presence_b.holds(first, second, r_b)
        return {"change": _words(r_a, r_b, in_a, in_b)}

    return label


def _words(r_a: Floats, r_b: Floats, in_a: Bools, in_b: Bools) -> Labels:
    """Describe group a against group b, given in which of them each correlation is present."""
    in_both = in_a & in_b
    # A small group can fail its test with the larger correlation, which then was not lost there.
    larger_in_a = np.abs(r_a) > np.abs(r_b)
    larger_in_b = np.abs(r_b) > np.abs(r_a)
    # These are in the order of the words, and the first that holds decides.
    conditions = [
        in_a & ~in_b & larger_in_a,
        in_b & ~in_a & larger_in_b,
        in_both & (r_a * r_b < 0),
        in_both & larger_in_a,
        in_both & larger_in_b,
    ]
    words: Labels = _WORDS[np.select(conditions, range(len(conditions)), default=len(conditions))]
    return words


class _Presence:
    """Tells which of one group's correlations pass the textbook test, for its effective samples.

    The guards of the default test are left out, as they would cost far more than finding the edges.
    """

    def __init__(self, estimate: Estimate, split: int | None) -> None:
        if isinstance(estimate.measurements, SparseRows):
            # The number of rows is all that Student's test needs, so these need not be made dense.
            estimate = replace(estimate, measurements=None)
        # This refuses rows that are not what they are taken for.
        inference = estimate.inference(split)

        self._noise = estimate.sampling.counts
        self._test: PairTest
        if estimate.kind is not None and estimate.kind.is_product:
            self._test = StudentTest(inference.n_samples, inference.effective)
        else:
            textbook = replace(estimate.sampling, textbook=True)
            self._test = replace(estimate, sampling=textbook).test(split)

    def holds(self, first: Ints, second: Ints, values: Floats) -> Bools:
        """Test some pairs, whose correlations in this group are `values`."""
        if self._noise is not None:
            # The evidence lies in the correlation of the counts, before their noise was undone.
            values = values / (self._noise.gains[first] * self._noise.gains[second])
            # The depth makes the variances of both rise together, which spreads that correlation.
            values /= np.sqrt(1 + self._noise.swings[first] * self._noise.swings[second])
        if self._test.by_size:
            return np.abs(values) > self._test.weakest(_LEVEL)

        passes = np.empty(len(values), bool)

        def judge(part: slice) -> None:
            passes[part] = self._test.p(first[part], second[part], values[part], _LEVEL) <= _LEVEL

        run_in_chunks(judge, len(values), width=int(self._test.cost), label="Labelling edges")
        return passes
