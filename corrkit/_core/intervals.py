"""Confidence intervals of correlations."""

import numpy as np

from corrkit._columns.shapes import kurtoses, unit_rows
from corrkit._columns.ties import tied_share
from corrkit._core.inference import Inference, fisher_z
from corrkit._engine.source import TileSource
from corrkit._inference.derived import Derived
from corrkit._runtime.arrays import Bools, Floats, Ints

# Beyond this, kurtosis comes from single values, which the jackknife sees.
_MOST_EXCESS_KURTOSIS = 5.0


class HalfWidths(Derived):
    """Half the width of each pair's confidence interval, on the scale of Fisher's z.

    A pair with a `doubtful` variable gets the widest of the textbook interval, the jackknife's, and
    one that allows for the outliers that its samples may have missed.
    """

    def __init__(
        self, estimates: TileSource, inference: Inference, alpha: float, doubtful: Bools
    ) -> None:
        per_fit = 30 * estimates.cost * inference.kind.estimates_latent
        per_jackknife = per_fit + 50 * inference.n_samples
        super().__init__(estimates, 100 + per_jackknife * bool(doubtful.any()))
        self._inference = inference
        self._alpha = alpha
        self._doubtful = doubtful
        self._unseen = None
        if doubtful.any() and inference.kind.linear:
            self._unseen = _UnseenOutliers(inference.scores)

    def _derive(self, first: Ints, second: Ints, values: Floats) -> Floats:
        from scipy.special import ndtri, stdtrit

        variances = self._inference.textbook_variance(first, second, values)
        doubtful = self._doubtful[first] | self._doubtful[second]
        if self._unseen is not None:
            widened = self._unseen.widened(variances, first, second, values)
            variances = np.where(doubtful, widened, variances)
        widths: Floats = -ndtri(self._alpha / 2) * np.sqrt(variances)
        # A perfect sample says nothing about its own spread.
        widths[doubtful & np.isnan(fisher_z(values))] = np.nan
        if len(at := np.flatnonzero(doubtful & (widths == widths))):
            jackknife = self._inference.jackknife(first[at], second[at], values[at])
            df = np.minimum(jackknife.df, _satterthwaite_df(jackknife.terms))
            measured = -stdtrit(df, self._alpha / 2) * np.sqrt(jackknife.variances)
            widths[at] = np.maximum(widths[at], measured)
        return np.where(widths == widths, widths, np.inf)


class _UnseenOutliers:
    """A sample that missed the few outliers of a pair shows no sign of them in its jackknife."""

    def __init__(self, rows: Floats) -> None:
        # The other variables show how heavy the tails of such data are.
        known = kurtoses(rows)
        known = known[known > 0]
        typical = np.quantile(known, 0.75) if len(known) else 3.0
        self._excess_kurtosis = np.clip(typical - 3, 0, _MOST_EXCESS_KURTOSIS)
        units = unit_rows(rows)
        self._extremes = np.array([np.fmin.reduce(units, axis=1), np.fmax.reduce(units, axis=1)])
        self._sparse = tied_share(rows) > 0.2

    def widened(self, variances: Floats, first: Ints, second: Ints, values: Floats) -> Floats:
        """Add to the textbook variances of Fisher's z."""
        # For elliptical data the variance grows by a third of the excess kurtosis (Muirhead 1982),
        # and for independent variables not at all. This goes from one to the other by r = 2/3.
        wider: Floats = variances * (1 + self._excess_kurtosis * np.abs(values) / 2)
        # Two sparse variables also get room for one more sample in which both are at an extreme.
        x = self._extremes[:, None, first]
        y = self._extremes[None, :, second]
        moved = (values + x * y) / np.sqrt((1 + x * x) * (1 + y * y))
        shifts = np.fmax.reduce(np.abs(fisher_z(moved) - fisher_z(values)), axis=(0, 1))
        wider += np.where(self._sparse[first] & self._sparse[second], shifts**2, 0.0)
        return wider


def _satterthwaite_df(terms: Floats) -> Floats:
    """Give the degrees of freedom of each row's sum of squares: few, if a few terms make it up."""
    squares = np.square(terms)
    total = squares.sum(axis=1)
    spread = np.square(squares).sum(axis=1) - total**2 / terms.shape[1]
    df: Floats = np.maximum(2 * total**2 / np.maximum(spread, 1e-300), 2)
    return df
