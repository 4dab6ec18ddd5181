"""Draws that share one common factor with the data, and nothing else.

The factor is fitted by maximum likelihood. In units of each variable's own noise, what it leaves
is orthogonal to both the factor and its loadings. A draw must be too: otherwise it would carry the
loadings' sampling error twice, and data of one factor would stand out from its own null.
"""

import numpy as np

from corrkit._runtime.arrays import Floats, Ints
from corrkit._spectral.modes import leading_component
from corrkit.nulls._memory import Memory, RingMemory, is_filtered
from corrkit.nulls._scrambling import (
    Sampler,
    phases,
    rotated,
    shuffled,
    tilted,
    unit_scores,
)
from corrkit.nulls._subjects import Likeness, by_subject
from corrkit.nulls._volatility import needs_random_signs, sign_flipped

_LEAST_UNIQUENESS = 0.005


class OneFactor:
    """The factor of complete z-scores, and what it leaves.

    Draws scramble what it leaves, and keep its memory if `serial`, and any `subjects`.
    """

    def __init__(
        self,
        scores: Floats,
        serial: bool,
        rng: np.random.Generator,
        textbook: bool,
        subjects: Ints | None = None,
    ) -> None:
        self._subjects = subjects
        self._in_order = serial
        # Subjects move whole, which keeps the memory within them.
        serial = serial and subjects is None
        self._serial = serial
        #: Whether the series stay smooth after an AR(2) fit. Putting such a fit back would make all
        #: the series of a draw ring together at the start, like a second factor.
        self.is_filtered = serial and not textbook and is_filtered(scores)
        self._has_own_memory = serial and not self.is_filtered
        self._memory: Memory | RingMemory | Likeness | None = None
        if serial or subjects is not None:
            # A factor fitted to the scores themselves would take in part of their slow noise, or
            # of the chance differences between subjects.
            first = leading_component(scores)
            rest = scores - np.outer(scores @ first, first)
            if subjects is not None:
                self._memory = Likeness(rest, subjects)
            else:
                self._memory = RingMemory(rest) if self.is_filtered else Memory(rest, pooled=True)
            scores = unit_scores(self._memory.remove(scores), ranked=False)
        noise, self._factor = _fit(scores)
        #: Each variable's loading, in units of its own noise.
        self.weights = scores @ self._factor / noise[:, 0]
        rest = scores / noise - np.outer(self.weights, self._factor)
        self._lengths = np.linalg.norm(rest, axis=1)
        rest /= np.maximum(self._lengths, 1e-300)[:, None]
        if self._has_own_memory:
            # Volatility scales innovations: scaling the series would blur its spectrum.
            self._own_memory = Memory(rest)
            rest = self._own_memory.remove(rest)
        may_flip = not textbook and not self.is_filtered and subjects is None
        #: Whether draws give random signs to what the factor leaves, and keep its sizes in place.
        self.flips_signs = may_flip and needs_random_signs(rest, serial=False)
        if self.flips_signs:
            self._volatility = np.ones(rest.shape[1])
        else:
            self._volatility = _shared_volatility(rest, self._scrambler(rest, 0.0)(rng))
        self.is_volatile = bool(np.ptp(self._volatility))
        self._rest = rest / self._volatility
        self._rest -= self._rest.mean(axis=1, keepdims=True)

    def _scrambler(self, rest: Floats, tilt: float) -> Sampler:
        if self._subjects is not None:
            return by_subject(rest, subjects=self._subjects, in_order=self._in_order)
        if self.is_filtered:
            # Unlike random phases, a shift keeps each series' own bursts.
            return tilted(rotated(rest), tilt)
        if self.flips_signs:
            return tilted(sign_flipped(rest), tilt)
        return phases(rest, tilt) if self._serial else shuffled(rest)

    def misfit(self) -> float:
        """Measure how far the size of what the factor leaves follows the factor; it should not."""
        sizes = np.abs(self._rest - np.median(self._rest, axis=1, keepdims=True))
        trends = unit_scores(sizes, ranked=True) @ unit_scores(self._factor[None], ranked=True)[0]
        return float(np.square(trends).mean())

    def sampler(self, tilt: float = 0.0, swing: float = 0.0, boost: float = 0.0) -> Sampler:
        """Scramble what the factor leaves. The settings add memory, volatility and loading."""
        volatility = self._volatility ** (1 + swing)
        scramble, direction = self._scrambler(self._rest, tilt), self.weights.copy()
        common = np.outer((1 + boost) * self.weights, self._factor)
        direction /= np.linalg.norm(direction)

        def draw(rng: np.random.Generator) -> Floats:
            drawn = scramble(rng) * volatility
            if self._has_own_memory:
                drawn = self._own_memory.restore(drawn)
            drawn -= drawn.mean(axis=1, keepdims=True)
            drawn -= np.outer(drawn @ self._factor, self._factor)
            for _ in range(3):
                drawn -= np.outer(direction, direction @ drawn)
                lengths = np.sqrt(np.einsum("ij,ij->i", drawn, drawn) + 1e-300)
                drawn *= (self._lengths / lengths)[:, None]
            drawn += common
            return drawn if self._memory is None else self._memory.restore(drawn)

        return draw


def _shared_volatility(rest: Floats, scrambled: Floats) -> Floats:
    """Give each sample's scale, as far as the scales vary more than those of scrambled rows."""
    own, by_chance = (np.square(x).sum(axis=0) + 1e-300 for x in (rest, scrambled))
    own, by_chance = own / own.mean(), by_chance / by_chance.mean()
    real = 1 - by_chance.var() / max(own.var(), 1e-300)
    return np.sqrt(1 + np.sqrt(real) * (own - 1)) if real > 0.5 else np.ones(len(own))


def _fit(scores: Floats) -> tuple[Floats, Floats]:
    """Give each variable's own standard deviation, as a column, and the factor as a unit vector."""
    n, factor, own = scores.shape[1], leading_component(scores), np.ones(len(scores))
    for step in range(500):
        loadings = scores @ factor / np.sqrt(n)
        strength = max(loadings**2 @ (1 / own), 1.0)
        # The likelihood credits the factor with its eigenvalue less that of the noise.
        new = np.maximum(1 - loadings**2 * (1 - 1 / strength), _LEAST_UNIQUENESS)
        moved = (loadings / new) @ scores
        moved /= np.linalg.norm(moved)
        done = step and np.abs(new - own).max() < 1e-7 and np.linalg.norm(moved - factor) < 1e-7
        own, factor = new, moved
        if done:
            break
    return np.sqrt(own)[:, None], factor


def latent_scores(rows: Floats, scores: Floats, ties: bool, rng: np.random.Generator) -> Floats:
    """Draw the normal values behind ties and holes, by Gibbs sampling under one factor.

    Tied or zero-filled scores correlate less than what is behind them, so a null made from them
    would have a weaker factor than the data.
    """
    from scipy.special import ndtr, ndtri
    from scipy.stats import rankdata

    missing, n = np.isnan(rows), rows.shape[1]
    counts = np.maximum((~missing).sum(axis=1, keepdims=True), 1)
    first, last = (rankdata(rows, how, axis=1, nan_policy="omit") for how in ("min", "max"))
    low, high = np.nan_to_num((first - 1) / counts), np.nan_to_num(last / counts, nan=1.0)
    free = missing | ((last > first) & ties)
    latent = np.nan_to_num(scores)
    if not free.any():
        return latent
    (which, when), low, high = np.nonzero(free), ndtri(low[free]), ndtri(high[free])
    factor = leading_component(latent) * np.sqrt(n)
    for _ in range(60):
        sizes = np.sqrt(np.square(latent).mean(axis=1) + 1e-300)
        loadings = np.clip(latent @ factor / n / sizes / factor.std(), -0.995, 0.995)
        own = 1 - loadings**2
        precision = 1 + loadings**2 @ (1 / own)
        factor = (loadings / own) @ latent / precision + rng.standard_normal(n) / precision**0.5
        mean, spread = loadings[which] * factor[when], np.sqrt(own)[which]
        share = rng.uniform(ndtr((low - mean) / spread), ndtr((high - mean) / spread))
        latent[free] = np.clip(mean + spread * ndtri(np.clip(share, 1e-15, 1 - 1e-15)), low, high)
    latent -= latent.mean(axis=1, keepdims=True)
    unit: Floats = latent / np.sqrt(np.square(latent).mean(axis=1, keepdims=True) + 1e-300)
    return unit
