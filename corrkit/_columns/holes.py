"""Where values are missing: how many samples a pair shares, and which pairs are undefined."""

import math

import numpy as np

from corrkit._engine.source import TileSource
from corrkit._runtime.arrays import Bools, Floats, Ints, Words
from corrkit._runtime.compiled import compiled, count_bits
from corrkit._runtime.threads import run_in_chunks


def packed(truths: Bools) -> Words:
    """Pack each row into 64-bit words."""
    octets = np.packbits(truths, axis=1)
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))).view(np.uint64)


class Overlap(TileSource):
    """The number of samples in which both variables are present."""

    def __init__(self, data: Floats) -> None:
        self._words = packed(~np.isnan(data))
        #: Whether all variables have the same samples, so that all pairs have `most`.
        self.uniform = bool((self._words == self._words[0]).all())
        self.most = float(np.bitwise_count(self._words).sum(axis=1).max())
        self.cost = 3 + self._words.shape[1] / 2

    def values(self, first: Ints, second: Ints) -> Floats:
        out = np.empty(len(first))
        _count_shared(self._words, first, second, out)
        return out


def without_empty_samples(data: Floats) -> Floats:
    """Drop the samples that no variable has, which would put a hole in every variable."""
    suspects = np.flatnonzero(np.isnan(data[0]))
    empty = suspects[np.isnan(data[:, suspects]).all(axis=0)]
    return (
        np.ascontiguousarray(np.delete(data, empty, axis=1))
        if 0 < len(empty) < data.shape[1]
        else data
    )


class Survey:
    """What is missing or constant in a table."""

    def __init__(self, data: Floats, min_overlap: int, split: int | None) -> None:
        counts, flat = np.empty(len(data), np.int64), np.empty(len(data), bool)
        run_in_chunks(
            lambda part: _survey(data[part], counts[part], flat[part]),
            len(data),
            width=data.shape[1],
            label="Preparing",
        )
        #: Too few values for any correlation.
        self.scarce = counts < min_overlap
        self.constant = flat & ~self.scarce
        self.usable = ~(flat | self.scarce)
        self.holey = self.usable & (counts < data.shape[1])
        #: For each usable variable, another with which it has no correlation, or -1.
        self.unmatched = np.full(len(data), -1)
        if self.holey.any():
            usable = np.flatnonzero(self.usable)
            sides = [usable] if split is None else [usable[usable < split], usable[usable >= split]]
            for own, others in zip(sides, sides[::-1], strict=True):
                holiest = others[np.argsort(counts[others], kind="stable")]
                self._search(data, counts, own, holiest, min_overlap)

    def _search(
        self, data: Floats, counts: Ints, own: Ints, holiest: Ints, min_overlap: int
    ) -> None:
        def search(part: slice) -> None:
            members = own[part]
            ordered = np.sort(data[members], axis=1)
            _find_unmatched(data, counts, members, ordered, holiest, min_overlap, self.unmatched)

        run_in_chunks(search, len(own), width=data.shape[1], label="Checking overlaps")


@compiled
def _count_shared(words: Words, first: Ints, second: Ints, out: Floats) -> None:
    for at in range(len(out)):
        total = 0
        for k in range(words.shape[1]):
            total += count_bits(words[first[at], k] & words[second[at], k])
        out[at] = total


@compiled
def _survey(data: Floats, counts: Ints, flat: Bools) -> None:
    for row in range(len(data)):
        low, high, count = math.inf, -math.inf, 0
        for value in data[row]:
            count += value == value
            low = value if value < low else low
            high = value if value > high else high
        counts[row], flat[row] = count, low >= high


@compiled
def _find_unmatched(
    data: Floats,
    counts: Ints,
    members: Ints,
    ordered: Floats,
    holiest: Ints,
    min_overlap: int,
    unmatched: Ints,
) -> None:
    n = data.shape[1]
    for at in range(len(members)):
        own = members[at]
        run = commonest = 1
        for k in range(1, counts[own]):
            run = run + 1 if ordered[at, k] == ordered[at, k - 1] else 1
            commonest = run if run > commonest else commonest
        for other in holiest:
            fewest = counts[own] + counts[other] - n
            if fewest >= min_overlap and fewest > commonest:
                break
            low, high, shared = math.inf, -math.inf, 0
            for k in range(n):
                value = data[own, k] + 0.0 * data[other, k]
                shared += value == value
                low = value if value < low else low
                high = value if value > high else high
                if shared >= min_overlap and low < high:
                    break
            else:
                unmatched[own] = other
                break
