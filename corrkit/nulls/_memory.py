"""Take the autocorrelation out of series, and put it back."""

import numpy as np

from corrkit._runtime.arrays import Floats
from corrkit._runtime.compiled import compiled

_SLIGHT_AUTOCORRELATION = 0.2
_MOST_LAGS = 7


class Memory:
    """An AR(2) fit to each centred row or, if `pooled`, one fit to them all."""

    def __init__(self, rows: Floats, pooled: bool = False) -> None:
        n = rows.shape[1]
        sums = np.array([(rows[:, k:] * rows[:, : n - k]).sum(axis=1) for k in range(3)])
        if pooled:
            sums[:] = sums.sum(axis=1, keepdims=True)
        self._first, second = np.clip(sums[1:] / (sums[0] + 1e-300), -0.999, 0.999)
        self._partial = np.clip((second - self._first**2) / (1 - self._first**2), -0.999, 0.999)

    def remove(self, rows: Floats) -> Floats:
        """Give the innovations."""
        return _filter(rows, self._first, self._partial, True)

    def restore(self, rows: Floats) -> Floats:
        """Undo `remove`."""
        return _filter(rows, self._first, self._partial, False)


class RingMemory:
    """One AR(1) filter for all rows, which joins their ends to their starts and so never starts up.

    It takes out only part of the memory, as the whole would magnify the weakest frequencies.
    """

    def __init__(self, rows: Floats) -> None:
        lag_one = np.vdot(rows[:, 1:], rows[:, :-1]) / (np.vdot(rows, rows) + 1e-300)
        self._n = rows.shape[1]
        self._gains = np.abs(
            1 - lag_one * abs(lag_one) * np.exp(-2j * np.pi * np.fft.rfftfreq(self._n))
        )

    def remove(self, rows: Floats) -> Floats:
        """Flatten the spectrum."""
        return np.fft.irfft(np.fft.rfft(rows) * self._gains, self._n)

    def restore(self, rows: Floats) -> Floats:
        """Undo `remove`."""
        return np.fft.irfft(np.fft.rfft(rows) / self._gains, self._n)


def is_filtered(rows: Floats) -> bool:
    """Tell whether centred series stay autocorrelated after an AR(2) fit, as filtered ones do."""
    return longest_lag(Memory(rows).remove(rows)) > 0


def longest_lag(innovations: Floats) -> int:
    """Give the last lag with notable autocorrelation, or 0."""
    lags = np.arange(1, min(_MOST_LAGS, innovations.shape[1] // 8) + 1)
    sums = np.array([np.vdot(innovations[:, lag:], innovations[:, :-lag]) for lag in lags])
    notable = np.abs(sums) > _SLIGHT_AUTOCORRELATION * np.vdot(innovations, innovations)
    return int(lags[notable].max(initial=0))


@compiled
def _filter(rows: Floats, first: Floats, partial: Floats, whiten: bool) -> Floats:
    """Go from series to their standardised innovations, or back, by Levinson's recursion."""
    out = np.empty_like(rows)
    for row in range(len(rows)):
        r1, r2, last, before = first[row], partial[row], 0.0, 0.0
        a, b, spread = 0.0, 0.0, 1.0
        for t in range(rows.shape[1]):
            expected, given = a * last + b * before, rows[row, t]
            out[row, t] = (given - expected) / spread if whiten else expected + spread * given
            before, last = last, given if whiten else out[row, t]
            if t == 0:
                a, spread = r1, np.sqrt(1 - r1 * r1)
            elif t == 1:
                a, b, spread = r1 * (1 - r2), r2, spread * np.sqrt(1 - r2 * r2)
    return out
