"""Screen tiles with any array API namespace, such as CuPy's on a GPU."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from corrkit._engine.pairs import Pairs
from corrkit._engine.product import product_margin
from corrkit._engine.ranking import Ranking
from corrkit._engine.source import TileSource
from corrkit._runtime.arrays import Floats32, Ints, Ints32
from corrkit._runtime.config import settings
from corrkit._runtime.threads import in_turn

Tile: TypeAlias = tuple[slice, slice]

SIDE = 8192
#: The survivors that come back together: enough to keep all the host's threads busy.
BATCH = 2**20
#: An estimate of the share of pairs at which recomputing them costs the host a whole sweep.
MOST_RETURNED = 1 / 32
# A GPU may cut each factor to the 10 bits of TF32, and round sums towards zero.
_CUT_FACTORS = 2.0**-9 * 1.001
# Sampling more partners costs products, and sampling fewer lets more pairs come back.
_ONE_PARTNER_IN = 4


class DeviceScreen:
    """Finds the pairs that may reach their bounds. Only those leave the device."""

    def __init__(self, xp: Any, factors: list[tuple[int, Floats32]]) -> None:
        self.xp = xp
        vectors = np.hstack([own for _, own in factors]) if factors[1:] else factors[0][1]
        self._vectors, self._defined = xp.asarray(vectors), ~np.isnan(vectors.sum(axis=1))
        signs = np.concatenate([np.full(v.shape[1], sign, np.float32) for sign, v in factors])
        self._signs = xp.asarray(signs)
        self.margin = len(factors) * (_CUT_FACTORS + 2 * product_margin(len(signs)))

    def candidates(
        self,
        tiles: deque[Tile],
        ranking: Ranking,
        bounds: Floats32,
        groups: Ints32,
        label: str | None,
    ) -> Iterator[Ints]:
        """Give batches of pairs, as two rows of ends, reading `bounds` afresh for each tile.

        Tiles are taken from `tiles` as they are done. If too many pairs pass, the rest are left.
        """
        allowed = MOST_RETURNED * sum((a.stop - a.start) * (b.stop - b.start) for a, b in tiles)
        batch, held = min(BATCH, settings().memory // 256 + 1), []
        for rows, columns in in_turn(list(tiles), label):
            places = self._passing(rows, columns, ranking, bounds, groups)
            if (allowed := allowed - places.shape[0]) < 0:
                break
            tiles.popleft()
            for start in range(0, places.shape[0], batch):
                # The host does the arithmetic, as some devices have no 64-bit integers.
                part = self._to_host(places[start : min(start + batch, places.shape[0])])
                ends = np.stack(np.divmod(part.astype(np.int64), columns.stop - columns.start))
                held.append(ends + np.array([[rows.start], [columns.start]]))
                if sum(own.shape[1] for own in held) >= batch:
                    yield np.hstack(held)
                    held = []
        if held:
            yield np.hstack(held)

    def _passing(
        self, rows: slice, columns: slice, ranking: Ranking, bounds: Floats32, groups: Ints32
    ) -> Any:
        xp = self.xp
        scores = self._scores(self._vectors[rows, :], self._vectors[columns, :], ranking)
        if len(groups):
            down, across = (xp.asarray(bounds[groups[part]]) for part in (rows, columns))
            passed = (scores >= down[:, None]) | (scores >= across[None, :])
            passed &= self._apart(groups[rows], groups[columns])
        else:
            passed = scores >= float(bounds[0])
        del scores
        if rows.start == columns.start:
            passed = xp.triu(passed, k=1)
        return xp.nonzero(xp.reshape(passed, (-1,)))[0]

    def samples(
        self, pairs: Pairs, ranking: Ranking, groups: Ints32, count: int
    ) -> Iterator[tuple[slice, Floats32]]:
        """Give variables, each with `count` high scores that it has with different partners.

        Each score is the best in a random lot of partners. It is −∞ if they are all in the
        variable's own group, and NaN if the variable is undefined.
        """
        xp, side = self.xp, _side()
        usable = {
            part: part.start + np.flatnonzero(self._defined[part.start : part.stop])
            for part in {pairs.rows, pairs.columns}
        }
        blocks = [
            (slice(left, min(left + side, own.stop)), usable[others])
            for own, others in {(pairs.rows, pairs.columns), (pairs.columns, pairs.rows)}
            for left in own[::side]
        ]
        rng = np.random.default_rng(0)
        for own, defined in in_turn(blocks, "Sampling pairs"):
            lot = min(len(defined), max(side, len(defined) // _ONE_PARTNER_IN)) // count
            if not lot or count > side:
                continue
            partners = rng.choice(defined, (lot, count), replace=False)
            best = xp.full((count, own.stop - own.start), -math.inf, dtype=xp.float32)
            for start in range(0, lot, side // count):
                some = partners[start : start + side // count].ravel()
                vectors = xp.take(self._vectors, xp.asarray(some), axis=0)
                scores = self._scores(vectors, self._vectors[own, :], ranking)
                scores = xp.where(self._apart(groups[some], groups[own]), scores, -math.inf)
                best = xp.maximum(best, xp.max(xp.reshape(scores, (-1, *best.shape)), axis=0))
            yield own, self._to_host(best).T

    def _scores(self, down: Any, across: Any, ranking: Ranking) -> Any:
        tile = self.xp.matmul(down * (-self._signs if ranking.negated else self._signs), across.T)
        return self.xp.abs(tile) if ranking.absolute else tile

    def _apart(self, down: Ints32, across: Ints32) -> Any:
        return self.xp.asarray(down)[:, None] != self.xp.asarray(across)[None, :]

    def _to_host(self, array: Any) -> Any:
        # CuPy's own call, since DLPack cannot copy from a GPU in all its versions.
        return getattr(self.xp, "asnumpy", np.from_dlpack)(array)


def device_tiles(pairs: Pairs) -> deque[Tile]:
    """Cover the pairs with tiles of rows and columns, large enough to keep a GPU busy."""
    return deque((strip.rows, own) for strip in pairs.strips(_side(), 1) for own in strip.columns())


def _side() -> int:
    return min(SIDE, math.isqrt(settings().memory // 24) + 1)


_uploaded: WeakKeyDictionary[TileSource, DeviceScreen] = WeakKeyDictionary()


def device_screen(xp: Any, source: TileSource) -> DeviceScreen | None:
    """Put a source on a device for as long as it lives, if it is a sum of products."""
    known = _uploaded.get(source)
    if (known is None or known.xp is not xp) and (factors := source.factors()):
        known = _uploaded[source] = DeviceScreen(xp, factors)
    return known
