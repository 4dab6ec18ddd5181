"""Kendall's tau-b."""

import math

import numpy as np

from corrkit._columns.levels import Levels, concordance, concordance_of_each, tally, untied_pairs
from corrkit._engine.product import cosine
from corrkit._engine.significance import PairTest
from corrkit._engine.source import TileSource
from corrkit._inference import untied
from corrkit._inference.guarded import rank_test
from corrkit._inference.permutation import COUNT, SQUARES, UNTIED, RankTest
from corrkit._inference.sample import Sample
from corrkit._kinds.kind import Kind
from corrkit._kinds.spearman import Spearman
from corrkit._runtime.arrays import Bools, Floats, Ints, Ints32, Words
from corrkit._runtime.compiled import compiled, count_bits
from corrkit._runtime.threads import run_in_chunks

#: Bits take n / 8 bytes for each value, so longer variables go through the tree.
LONGEST_IN_BITS = 256


class Kendall(Kind):
    """Each pair takes O(n log n)."""

    name = "kendall"
    title = "Kendall's tau-b"
    ranked = True
    is_product = False
    as_noisy_as_pearson = False
    latent_angle = math.pi / 2
    bytes_per_value = 20 + LONGEST_IN_BITS // 8

    def __init__(self, data: Floats, min_overlap: int) -> None:
        super().__init__(data, min_overlap)
        self._levels = Levels(data)
        self.cost = 50 + 3 * data.shape[1] * math.log2(self._levels.n_levels.max() + 2)

    @staticmethod
    def without_holes(data: Floats, members: Bools) -> TileSource | None:
        if data.shape[1] > LONGEST_IN_BITS:
            return None
        n_words = -(-math.comb(data.shape[1], 2) // 64)
        # Words left over from the vectorised loop would take as long as all the others.
        n_words += -n_words % 32 if n_words > 16 else 0
        bits = np.empty((len(data), 2, n_words), np.uint64)
        run_in_chunks(
            lambda part: _pack(data[part], bits[part]),
            len(data),
            width=4 * n_words,
            label="Preparing",
        )
        bits[~members] = 0
        return _Signs(bits)

    def values(self, first: Ints, second: Ints) -> Floats:
        out, levels = np.empty(len(first)), self._levels
        ranked = levels.codes, levels.order, levels.n_levels
        _correlate(*ranked, self._min_overlap, levels.space(3), first, second, out)
        return out

    @classmethod
    def test(cls, sample: Sample) -> PairTest:
        chosen = TextbookKendallTest if sample.sampling.textbook else KendallTest
        return rank_test(chosen(sample.filled), sample)

    def variance(
        self, first: Ints, second: Ints, values: Floats, shared: Floats, effective: Floats
    ) -> Floats:
        # The constants of Fieller, Hartley and Pearson (1957).
        variances: Floats = 0.437 / np.where(effective > 4, effective - 4, np.nan)
        return variances

    def left_out(self, first: Ints, second: Ints) -> Floats:
        levels = self._levels
        out = np.full((len(first), self._data.shape[1]), np.nan)
        _leave_out(levels.codes, levels.order, levels.n_levels, levels.space(3), first, second, out)
        return out


class KendallTest(RankTest):
    """With heavy ties, the normal approximation, but never under the pair's Spearman p-value."""

    _kendall = True

    def __init__(self, data: Floats) -> None:
        super().__init__(data)
        self._spearman = Spearman(data, 2)

    def _untied_log_p(self, sizes: Floats, n: int) -> Floats:
        return untied.kendall_log_p(sizes, n)

    def _spread_kept(self, variable: Floats) -> Floats:
        kept: Floats = 2 * variable[UNTIED] / (variable[COUNT] * (variable[COUNT] - 1))
        return kept

    def _heavy_log_p(
        self, first: Ints, second: Ints, sizes: Floats, x: Floats, y: Floats, level: float
    ) -> Floats:
        out = _normal_log_p(sizes, x, y)
        near = np.flatnonzero(np.exp(out) <= level)
        rho = np.abs(self._spearman.values(first[near], second[near]))
        out[near] = np.maximum(out[near], self._saddlepoint(first[near], second[near], rho))
        return out


class TextbookKendallTest(KendallTest):
    """SciPy's rule: exact without ties for up to 33 samples or one discordant pair, else normal."""

    def __init__(self, data: Floats) -> None:
        super().__init__(data)
        self.by_size = False

    def log_p(self, first: Ints, second: Ints, values: Floats, level: float) -> Floats:
        sizes = np.abs(values)
        x, y = self._describe(first, second)
        out = _normal_log_p(sizes, x, y)
        n_pairs = x[COUNT] * (x[COUNT] - 1) / 2
        has_no_ties = (x[UNTIED] == n_pairs) & (y[UNTIED] == n_pairs)
        n_discordant = n_pairs * (1 - sizes) / 2
        exact = has_no_ties & ((x[COUNT] <= 33) | (n_discordant < 1.5))
        for n in np.unique(x[COUNT][exact]):
            members = exact & (x[COUNT] == n)
            out[members] = self._untied_log_p(sizes[members], int(n))
        return out

    def least_p(self, sizes: Floats) -> Floats:
        return np.zeros(len(sizes))


def _normal_log_p(sizes: Floats, x: Floats, y: Floats) -> Floats:
    """Test tau by the normal law, with Kendall's (1970) variance for the ties of `x` and `y`."""
    n = x[COUNT]
    pairs = x[UNTIED] * y[UNTIED]
    triples = (x[SQUARES] - 2 * x[UNTIED]) * (y[SQUARES] - 2 * y[UNTIED])
    variance = (triples / np.maximum(n - 2, 1) + 2 * pairs) / (n * (n - 1))
    return untied.two_sided_log_p(sizes * np.sqrt(pairs / variance))


class _Signs(TileSource):
    """Tau-b is the cosine between the signs of all differences, and a sign fits in two bits."""

    def __init__(self, bits: Words) -> None:
        #: For each variable, which pairs of samples differ, and then which rise.
        self._bits = bits
        self._untied = np.bitwise_count(bits[:, 0]).sum(axis=1, dtype=np.float64)
        self.cost = 10 + bits.shape[2] / 2

    def take(self, members: Ints) -> TileSource:
        return _Signs(self._bits[members])

    def values(self, first: Ints, second: Ints) -> Floats:
        out = np.empty(len(first))
        _compare(self._bits, self._untied, first, second, out)
        return out


@compiled
def _pack(data: Floats, bits: Words) -> None:
    n = data.shape[1]
    flags = np.zeros((2, 64 * bits.shape[2]), np.uint8)
    eights = flags.view(np.uint64)
    for row in range(len(data)):
        start = 0
        for k in range(1, n):
            x, differ, rise = data[row], flags[0, start:], flags[1, start:]
            for earlier in range(k):
                differ[earlier], rise[earlier] = x[earlier] != x[k], x[earlier] < x[k]
            start += k
        # Any order of bits will do, so each eight flags slide into a word together.
        for plane in range(2):
            for word in range(bits.shape[2]):
                merged = np.uint64(0)
                for shift in range(8):
                    merged |= eights[plane, 8 * word + shift] << np.uint64(shift)
                bits[row, plane, word] = merged


@compiled
def _compare(bits: Words, untied: Floats, first: Ints, second: Ints, out: Floats) -> None:
    for at in range(len(out)):
        i, j, n_untied, n_opposed = first[at], second[at], 0, 0
        for word in range(bits.shape[2]):
            both = bits[i, 0, word] & bits[j, 0, word]
            n_untied += count_bits(both)
            n_opposed += count_bits(both & (bits[i, 1, word] ^ bits[j, 1, word]))
        out[at] = cosine(float(n_untied - 2 * n_opposed), untied[i], untied[j])


@compiled
def _correlate(
    codes: Ints32,
    order: Ints32,
    n_levels: Ints,
    min_overlap: int,
    space: Ints,
    first: Ints,
    second: Ints,
    out: Floats,
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        counts_x, counts_y = space[0, : n_levels[i] + 1], space[1, : n_levels[j] + 1]
        n = tally(codes[i], codes[j], counts_x, counts_y)
        xx, yy = untied_pairs(counts_x, n), untied_pairs(counts_y, n)
        tree = space[0, : n_levels[j] + 1]
        total = concordance(order[i], codes[i], codes[j], tree, counts_y, space[2])
        out[at] = cosine(float(total), float(xx), float(yy)) if n >= min_overlap else math.nan


@compiled
def _leave_out(
    codes: Ints32,
    order: Ints32,
    n_levels: Ints,
    space: Ints,
    first: Ints,
    second: Ints,
    out: Floats,
) -> None:
    for at in range(len(out)):
        i, j = first[at], second[at]
        x, y = codes[i], codes[j]
        counts_x, counts_y = space[0, : n_levels[i] + 1], space[1, : n_levels[j] + 1]
        n = tally(x, y, counts_x, counts_y)
        xx, yy = untied_pairs(counts_x, n), untied_pairs(counts_y, n)
        total = concordance_of_each(order[i], x, y, n_levels[j], space[2])
        for k in range(len(x)):
            if x[k] and y[k]:
                squares = float(xx - n + counts_x[x[k]]) * float(yy - n + counts_y[y[k]])
                out[at, k] = (total - space[2, k]) / math.sqrt(squares) if squares > 0 else 0.0
