"""The pairs by which R's ``blockwiseConsensusModules`` scales its cohorts.

It draws them from a fixed seed. Other pairs give a scale that differs by a few parts in a thousand,
which is enough to move some branches of the tree, so only the same draw gives the same modules.
"""

from collections.abc import Iterator

import numpy as np

from corrkit._runtime.arrays import Ints

_SEED = 54321
_N_DRAWN = 19_999
# R fills the state of its Mersenne Twister from a congruential generator, after a run-in.
_MULTIPLIER = 69069
_RUN_IN = 51
_STATE_LENGTH = 624
# From more items than this, R redraws repeats in place of shuffling.
_MOST_SHUFFLED = 10**7


def pairs_that_r_draws(n_pairs: int) -> Ints:
    """Give ``set.seed(54321); sample(n_pairs, 19999)`` from 0; all pairs, if they are no more."""
    if n_pairs <= _N_DRAWN:
        return np.arange(n_pairs)
    chunks = _sixteen_bits()
    if n_pairs > _MOST_SHUFFLED:
        distinct: dict[int, None] = {}
        while len(distinct) < _N_DRAWN:
            distinct[_number_below(n_pairs, chunks)] = None
        return np.array(list(distinct))

    # Each item that is drawn gives its place to the last of those that are left.
    moved: dict[int, int] = {}
    drawn = []
    for last in range(n_pairs - 1, n_pairs - 1 - _N_DRAWN, -1):
        place = _number_below(last + 1, chunks)
        drawn.append(moved.get(place, place))
        moved[place] = moved.get(last, last)
    return np.array(drawn)


def _sixteen_bits() -> Iterator[int]:
    """Give the leading 16 bits of each random number in turn."""
    words = [_SEED]
    for _ in range(_RUN_IN + _STATE_LENGTH):
        words.append((_MULTIPLIER * words[-1] + 1) % 2**32)
    twister = np.random.MT19937()
    key = np.array(words[-_STATE_LENGTH:], np.uint32)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _STATE_LENGTH}}
    while True:
        yield from (twister.random_raw(_STATE_LENGTH) >> 16).tolist()


def _number_below(limit: int, chunks: Iterator[int]) -> int:
    """Draw as many bits as the limit needs, again and again until they come out below it."""
    n_bits = (limit - 1).bit_length()
    while True:
        number = 0
        for _ in range(n_bits // 16 + 1):
            number = (number << 16) + next(chunks)
        number %= 2**n_bits
        if number < limit:
            return number
