"""Keep the t test from calling a chance match of a few discrete values overwhelming."""

import numpy as np

from corrkit._columns.levels import Levels, tally
from corrkit._columns.ties import tied_share
from corrkit._engine.significance import PairTest
from corrkit._inference.permutation import log_factorials
from corrkit._inference.saddlepoint import log_chance_of_extreme
from corrkit._runtime.arrays import Bools, Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled

# A scale of up to about ten equally common levels.
_LEAST_TIED_SHARE = 0.009


def floored_if_discrete(test: PairTest, data: Floats) -> PairTest:
    """Wrap the test if any two variables are discrete."""
    shares = tied_share(data)
    discrete = (shares > _LEAST_TIED_SHARE) & (shares < 1)
    return _Floored(test, data, discrete) if discrete.sum() > 1 else test


class _Floored(PairTest):
    """Two discrete variables get at least the chance that random pairing orders them perfectly."""

    def __init__(self, test: PairTest, data: Floats, discrete: Bools) -> None:
        self._test, self._discrete, self._levels = test, discrete, Levels(data)
        self._log_factorials = log_factorials(data.shape[1])
        self.cost = test.cost + 2 * data.shape[1]

    def p(self, first: Ints, second: Ints, values: Floats, level: float = 1.0) -> Floats:
        p, levels = self._test.p(first, second, values, level), self._levels
        at = np.flatnonzero(self._discrete[first] & self._discrete[second] & (p <= level))
        ranked = levels.codes, levels.n_levels, levels.space(2), self._log_factorials
        p[at] = np.maximum(p[at], _least_chances(*ranked, first[at], second[at], values[at]))
        return p

    def least_p(self, sizes: Floats) -> Floats:
        return self._test.least_p(sizes)


@compiled
def _least_chances(
    codes: Ints32, n_levels: Ints, space: Ints, logs: Floats, first: Ints, second: Ints, r: Floats
) -> Floats:
    out = np.empty(len(first))
    for at in range(len(out)):
        i, j = first[at], second[at]
        counts_x, counts_y = space[0, : n_levels[i] + 1], space[1, : n_levels[j] + 1]
        tally(codes[i], codes[j], counts_x, counts_y)
        out[at] = np.exp(min(log_chance_of_extreme(counts_x, counts_y, r[at] > 0, logs), 0.0))
    return out
