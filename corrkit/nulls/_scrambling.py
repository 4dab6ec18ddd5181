"""Ways to make variables independent. Each takes one variable a row, and returns a sampler."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from corrkit._columns.transforms import centred_ranks
from corrkit._runtime.arrays import Floats
from corrkit.nulls._memory import Memory

Sampler: TypeAlias = Callable[[np.random.Generator], Floats]
Scrambler: TypeAlias = Callable[[Floats], Sampler]


def shuffled(rows: Floats) -> Sampler:
    """Shuffle each variable's values, and leave its holes in place."""
    present = ~np.isnan(rows)
    holey = np.flatnonzero(~present.all(axis=1))

    def draw(rng: np.random.Generator) -> Floats:
        mixed = rng.permuted(rows, axis=1)
        out, part = rows[holey], mixed[holey]
        out[present[holey]] = part[~np.isnan(part)]
        mixed[holey] = out
        return mixed

    return draw


def rotated(rows: Floats) -> Sampler:
    """Shift each variable's values round a ring, and leave its holes in place."""
    present = ~np.isnan(rows)
    counts = present.sum(axis=1)
    values = rows[present]
    # For each value: its variable, where that starts among the values, and its place from there.
    owners = np.repeat(np.arange(len(rows)), counts)
    starts = (np.cumsum(counts) - counts)[owners]
    places = np.arange(len(values)) - starts

    def draw(rng: np.random.Generator) -> Floats:
        shifts = rng.integers(np.maximum(counts, 1))
        out = rows.copy()
        out[present] = values[starts + (places - shifts[owners]) % counts[owners]]
        return out

    return draw


def phases(rows: Floats, tilt: float = 0.0, shared: bool = False) -> Sampler:
    """Give each frequency of each complete, centred series a random phase.

    Random phases join the end of a series to its start, as no real series does. So an AR(2) fit is
    taken out first, and put back afterwards. `tilt` adds the filter of an AR(1) process. If the
    phases are `shared` by all series, their correlations stay too.
    """
    from scipy import fft

    n = rows.shape[1]
    memory = Memory(rows)
    plain = fft.rfft(memory.remove(rows))
    amplitudes = plain / np.abs(1 - tilt * np.exp(-2j * np.pi * fft.rfftfreq(n)))

    def draw(rng: np.random.Generator) -> Floats:
        angles = rng.random(plain[: 1 if shared else None].shape, np.float32) * np.float32(
            2 * np.pi
        )
        turns = np.cos(angles) + 1j * np.sin(angles)
        for real in (0, -1)[: 2 - n % 2]:
            turns[:, real] = np.sign(turns[:, real].real)
        return memory.restore(fft.irfft(amplitudes * turns, n, overwrite_x=True))

    return draw


def through_innovations(scramble: Scrambler, rows: Floats, tilt: float) -> Sampler:
    """Scramble what an AR(2) fit leaves of each series, and put the fit back.

    The series are complete and centred, and `tilt` is as in `phases`.
    """
    memory = Memory(rows)
    draw = tilted(scramble(memory.remove(rows)), tilt)
    return lambda rng: memory.restore(draw(rng))


def tilted(draw: Sampler, tilt: float) -> Sampler:
    """Send each draw through the filter of an AR(1) process with that coefficient."""
    from scipy.signal import lfilter

    return (lambda rng: lfilter([1.0], [1.0, -tilt], draw(rng))) if tilt else draw


def unit_scores(rows: Floats, ranked: bool) -> Floats:
    """Give z-scores, or normal scores, with NaN in the holes and zeros for a constant variable."""
    from scipy.special import ndtri

    present = ~np.isnan(rows)
    counts = np.maximum(present.sum(axis=1, keepdims=True), 1)
    if ranked:
        scores = ndtri(0.5 + centred_ranks(rows) / (2 * counts + 0.5))
    else:
        scores = np.nan_to_num(rows - np.fmin.reduce(rows, axis=1, keepdims=True))
        scores /= np.maximum(scores.max(axis=1, keepdims=True), 1e-300)
    scores = (scores - scores.sum(axis=1, keepdims=True) / counts) * present
    spreads = np.sqrt(np.square(scores).sum(axis=1, keepdims=True) / counts)
    return np.where(present, scores / np.where(spreads > 0, spreads, 1), np.nan)


def bridged(scores: Floats) -> Floats:
    """Draw straight lines across the holes of each series, and centre it."""
    times, out = np.arange(scores.shape[1]), np.nan_to_num(scores)
    for row in np.flatnonzero(np.isnan(scores).any(axis=1) & out.any(axis=1)):
        known = ~np.isnan(scores[row])
        out[row] = np.interp(times, times[known], scores[row, known])
    centred: Floats = out - out.mean(axis=1, keepdims=True)
    return centred


def has_normal_moments(rows: Floats, serial: bool, volatile: bool) -> bool:
    """Tell whether skew and tails are within chance; if `volatile`, given each sample's spread.

    Normal scores would then only add noise of their own.
    """
    scores = unit_scores(rows, False)
    if serial:
        series = bridged(scores)
        scores = Memory(series).remove(series) + 0 * scores
    spreads = np.sqrt(np.square(np.nan_to_num(scores)).mean(axis=0) + 1e-300)
    for scaled in (scores, scores / spreads)[: 1 + volatile]:
        z, n = np.nan_to_num(unit_scores(scaled, False)), np.maximum((scaled == scaled).sum(1), 1)
        skew, tails = (z * z * z).sum(axis=1) / n, np.square(z * z).sum(axis=1) / n - 3
        # Jarque and Bera's statistic, which averages under 2 for normal data.
        if np.mean(n * (skew**2 / 6 + np.maximum(tails, 0) ** 2 / 24)) < 2.5 + 8 / len(rows) ** 0.5:
            return True
    return False


def dressed_as(rows: Floats, by_rank: bool) -> Callable[[Floats], Floats]:
    """Give a function that puts the holes of `rows` in drawn rows, and `by_rank` their values."""
    ordered = np.sort(rows, axis=1)
    missing = np.isnan(rows)
    flat = ~(np.fmin.reduce(rows, axis=1) < np.fmax.reduce(rows, axis=1))

    def dress(drawn: Floats) -> Floats:
        drawn[missing] = np.nan
        if by_rank:
            np.put_along_axis(drawn, np.argsort(drawn, axis=1), ordered, axis=1)
        drawn[flat] = rows[flat]
        return drawn

    return dress


def in_units_of(rows: Floats) -> Callable[[Floats], Floats]:
    """Give a function that gives drawn rows the means, spreads and holes of `rows`."""
    counts = np.maximum((~np.isnan(rows)).sum(axis=1, keepdims=True), 1)
    means = np.nansum(rows, axis=1, keepdims=True) / counts
    # This is the standard deviation, without squaring values that may be huge or tiny.
    spreads = np.nansum((rows - means) * unit_scores(rows, False), axis=1, keepdims=True) / counts
    dress = dressed_as(rows, by_rank=False)
    return lambda drawn: dress(means + spreads * unit_scores(drawn, False))


def are_shares(rows: Floats) -> bool:
    """Tell whether the values are parts of a whole: never negative, and of one total."""
    return _is_closed(rows) and bool(rows.min() >= 0)


def _is_closed(rows: Floats) -> bool:
    spans = np.ptp(rows, axis=1)
    return bool((spans > 0).sum() >= 3 and np.ptp(rows.sum(axis=0)) < 1e-6 * spans.mean())


def closure_of(rows: Floats) -> Callable[[Floats], Floats]:
    """If every sample adds up to one total, give a function that makes drawn samples do so too.

    Shares, centred log-ratios and signals without their global mean do, and that alone makes them
    correlate.
    """
    if not _is_closed(rows):
        return lambda drawn: drawn
    varying = np.ptp(rows, axis=1) > 0
    total = rows[varying, 0].sum()
    shares = are_shares(rows)

    def close(drawn: Floats) -> Floats:
        sums = drawn[varying].sum(axis=0)
        if shares:
            drawn[varying] *= total / np.where(sums > 0, sums, np.nan)
        else:
            drawn[varying] += (total - sums) / varying.sum()
        return drawn

    return close
