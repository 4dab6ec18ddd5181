"""What the rows of a table are."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from corrkit._runtime.arrays import Ints


@dataclass(frozen=True)
class Sampling:
    """The one description of the rows, which every test, null model and resampling asks."""

    n_samples: int | None = None
    #: Whether the rows are consecutive times; None if nothing was said.
    time_series: bool | None = None
    labels: pd.Index | None = None

    def of_draw(self, n_samples: int, picked: Ints | None) -> Self:
        """Describe drawn rows. If they are some of the real ones, `picked` says which."""
        labels = self.labels if picked is None or self.labels is None else self.labels[picked]
        return replace(self, n_samples=n_samples, time_series=bool(self.time_series), labels=labels)
