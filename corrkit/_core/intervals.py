"""Confidence intervals of correlations."""

import numpy as np

from corrkit._core.inference import Inference, fisher_z
from corrkit._engine.source import TileSource
from corrkit._inference.derived import Derived
from corrkit._runtime.arrays import Floats, Ints


class HalfWidths(Derived):
    """Half the width of each pair's confidence interval, on the scale of Fisher's z."""

    def __init__(
        self, estimates: TileSource, inference: Inference, alpha: float, jackknife: bool
    ) -> None:
        per_fit = 30 * estimates.cost * inference.kind.estimates_latent
        super().__init__(estimates, 100 + jackknife * (per_fit + 50 * inference.n_samples))
        self._inference, self._alpha, self._jackknife = inference, alpha, jackknife

    def _derive(self, first: Ints, second: Ints, values: Floats) -> Floats:
        from scipy.special import ndtri, stdtrit

        variances = self._inference.textbook_variance(first, second, values)
        widths: Floats = -ndtri(self._alpha / 2) * np.sqrt(variances)
        if self._jackknife:
            # A perfect sample says nothing about its own spread.
            widths[np.isnan(fisher_z(values))] = np.nan
            at = np.flatnonzero(widths == widths)
            jackknife = self._inference.jackknife(first[at], second[at], values[at])
            measured = -stdtrit(jackknife.df, self._alpha / 2) * np.sqrt(jackknife.variances)
            widths[at] = np.maximum(widths[at], measured)
        return np.where(widths == widths, widths, np.inf)
