"""The one way to resample rows: singly, in stretches of a time series, or by group."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from corrkit._core.repeat import Recipe
from corrkit._inference.serial import lag_vectors
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.config import require_memory, settings
from corrkit._runtime.messages import listed
from corrkit._runtime.options import check_count

RowGroups: TypeAlias = pd.Series | pd.Index | Mapping[Any, Any] | None


class Resampler:
    """Picks the rows of each resample."""

    def __init__(
        self, recipe: Recipe, groups: RowGroups = None, block_length: int | None = None
    ) -> None:
        rows = recipe.rows
        n_bytes = 60 * settings().n_jobs * rows.size
        require_memory(n_bytes, "Resampling this table", "Use fewer variables or threads")
        self._serial = bool(recipe.sample.time_series) and groups is None
        if block_length is not None and not self._serial:
            raise ValueError("block_length is for time_series=True, and not beside groups.")
        self._filled = np.flatnonzero(~np.isnan(rows).all(axis=0))
        self._members: list[Ints] | None = None
        self.block_length, self.n_units = 1, len(self._filled)
        if groups is not None:
            codes = _group_codes(groups, recipe.sample.sampling.labels)[self._filled]
            self._members = [self._filled[codes == code] for code in np.unique(codes)]
            if (n_groups := len(self._members)) < 3:
                raise ValueError(f"Resampling by group needs at least 3 groups; got {n_groups}.")
            self.n_units = n_groups
        elif self._serial:
            self._filled, self.n_units = np.arange(rows.shape[1]), rows.shape[1]
            chosen = _block_length(rows) if block_length is None else block_length
            self.block_length = check_count("block_length", chosen, 1)
            if self.block_length > self.n_units / 2:
                raise ValueError(f"block_length must be at most half the rows; got {chosen}.")
        else:
            recipe.sample.inference(None)

    def bootstrap(self, rng: np.random.Generator) -> Ints:
        """Draw as many rows or groups as there are, with replacement; blocks wrap round."""
        starts = rng.integers(self.n_units, size=math.ceil(self.n_units / self.block_length))
        units = (starts[:, None] + np.arange(self.block_length)).ravel()[: self.n_units]
        return self._on(units % self.n_units)

    def subsample(self, share: float, rng: np.random.Generator) -> Ints:
        """Keep a share of the rows or groups; of a time series, one stretch, which wraps round."""
        count = max(round(share * self.n_units), 1)
        if self._serial:
            return self._on(np.sort((rng.integers(self.n_units) + np.arange(count)) % self.n_units))
        return self._on(np.sort(rng.choice(self.n_units, count, replace=False)))

    def folds(self, n_folds: int, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
        """Give the rows to fit on and to hold out, for each part; a time series has stretches."""
        order = np.arange(self.n_units) if self._serial else rng.permutation(self.n_units)
        parts = np.array_split(order, n_folds)
        return [(self._on(np.setdiff1d(order, held)), self._on(np.sort(held))) for held in parts]

    def _on(self, units: Ints) -> Ints:
        members = self._members
        return self._filled[units] if members is None else np.hstack([members[u] for u in units])


def _group_codes(groups: RowGroups, samples: pd.Index | None) -> Ints:
    assert samples is not None
    if isinstance(groups, pd.Index) and len(groups) == len(samples):
        groups = pd.Series(groups, samples)
    if not isinstance(groups, pd.Series | Mapping):
        raise TypeError(
            "groups must be a Series by row label, or a level of the table's index; got a "
            f"{type(groups).__name__}. Label a list with pd.Series(values, index=data.index)."
        )
    labels = groups if isinstance(groups, pd.Series) else pd.Series(dict(groups))
    if not labels.index.equals(samples):
        if not labels.index.is_unique:
            raise ValueError("The labels of groups repeat, so they must be the table's own index.")
        labels = labels.reindex(samples)
    if len(absent := samples[labels.isna().to_numpy()]):
        raise ValueError(f"Every row needs a group; these have none: {listed(absent, 5)}.")
    return pd.factorize(labels)[0]


def _block_length(rows: Floats) -> int:
    """Choose a length that keeps most of the autocorrelation of a typical pair's products."""
    n = rows.shape[1]
    mean = lag_vectors(rows[:: max(1, len(rows) // 200)], False).mean(axis=0)
    products = mean[: np.argmax(np.append(np.abs(mean), 0) < 0.05)] ** 2
    reach = 2 * products @ np.arange(1, len(products) + 1) / (1 + 2 * products.sum())
    # The length of least squared error (Politis and White 2004) leaves intervals too narrow.
    return int(np.clip(max(1.5 * np.cbrt(1.5 * reach**2 * n), np.cbrt(n)), 1, max(n // 4, 1)))
