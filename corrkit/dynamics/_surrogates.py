"""What a statistic would be if a series were stationary.

Random phases that all series share keep their spectra and correlations (Prichard and Theiler 1994),
but make them normal. Correlations fluctuate more than that where many variables are extreme at
once, as in a crash. Reordering whole rows keeps such times, but keeps the spectra only roughly. So
heavy-tailed data are reordered, and the error of that is measured on the phase surrogates.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from corrkit._runtime.arrays import Floats
from corrkit._runtime.config import require_memory, settings
from corrkit._runtime.draws import draws
from corrkit.nulls._memory import Memory, longest_lag
from corrkit.nulls._scrambling import bridged, phases, unit_scores

#: A number computed from the rows of each run, one variable a row.
Statistic = Callable[[Sequence[Floats]], float]


class Surrogates:
    """The normal scores of one run, and stationary series like them, with the same holes."""

    def __init__(self, table: pd.DataFrame) -> None:
        scores = unit_scores(np.ascontiguousarray(table.to_numpy().T), ranked=True)
        self.scores = scores[np.nan_to_num(scores).any(axis=1)]
        if (n_varying := len(self.scores)) < 2:
            raise ValueError(f"This needs at least two variables that vary; got {n_varying}.")
        require_memory(80 * settings().n_jobs * n_varying**2, "This test", "Take fewer variables")
        self._missing = np.isnan(self.scores)
        series = bridged(self.scores)
        self._phases = phases(series, shared=True)
        # One filter for all series leaves the correlations between them as they are.
        self._memory = Memory(series, pooled=True)
        self.has_memory = longest_lag(series) > 0
        self._block_length = 1 + longest_lag(self._memory.remove(series))

    def with_random_phases(self, rng: np.random.Generator) -> Floats:
        """Draw normal series with the spectra and correlations of the scores."""
        return np.where(self._missing, np.nan, self._phases(rng))

    def reordered(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """Take the autocorrelation out, shuffle short blocks of times, and put it back."""
        n_times = rows.shape[1]
        starts = rng.permutation(np.arange(0, n_times, self._block_length))
        times = (starts[:, None] + np.arange(self._block_length)).ravel()
        times = (times[times < n_times] + rng.integers(n_times)) % n_times
        innovations = self._memory.remove(bridged(rows))
        series = self._memory.restore(innovations.take(times, axis=1))
        return np.where(self._missing, np.nan, series)


def stationary_values(
    runs: Sequence[Surrogates],
    statistic: Statistic,
    n_draws: int,
    rng: np.random.Generator,
    assume_normal: bool,
) -> Floats:
    """Give the statistic of each of `n_draws` stationary versions of the runs."""

    def of_normal(own: np.random.Generator) -> tuple[float, float]:
        drawn = [run.with_random_phases(own) for run in runs]
        return statistic(drawn), _joint_kurtosis(drawn)

    def of_reordered(own: np.random.Generator) -> float:
        return statistic([run.reordered(run.scores, own) for run in runs])

    def of_reordered_normal(own: np.random.Generator) -> float:
        return statistic([run.reordered(run.with_random_phases(own), own) for run in runs])

    values, kurtoses = np.transpose(list(draws(of_normal, n_draws, rng, "Surrogates")))
    observed_kurtosis = _joint_kurtosis([run.scores for run in runs])
    if assume_normal or observed_kurtosis <= np.median(kurtoses):
        return np.asarray(values)
    reordered = np.array(list(draws(of_reordered, n_draws, rng, "Surrogates")))
    if any(run.has_memory for run in runs):
        # Reordering changes normal series too, only because it changes their spectra.
        distorted = np.mean(list(draws(of_reordered_normal, n_draws, rng, "Surrogates")))
        reordered *= values.mean() / distorted if distorted else 1.0
    # Heavy tails add to the fluctuation, so no quantile may fall under that of normal series.
    widened: Floats = np.maximum(np.sort(reordered), np.sort(values))
    return widened


def _joint_kurtosis(runs: Sequence[Floats]) -> float:
    """Measure how far the variables are extreme together: the mean x²y² of their z-scores."""
    total = 0.0
    for rows in runs:
        squares = np.square(np.where(np.isnan(rows), 0.0, rows))
        squares /= squares.mean(axis=1, keepdims=True)
        # The square of the sum holds every pair, and each variable with itself.
        of_pairs = squares.sum(axis=0) ** 2 - np.square(squares).sum(axis=0)
        total += of_pairs.mean() / (len(rows) * (len(rows) - 1))
    return total / len(runs)
