"""A table with its sampling: how much evidence each pair of variables has."""

from functools import cached_property

from corrkit._columns.holes import Overlap, without_empty_samples
from corrkit._engine.source import Constant, TileSource
from corrkit._inference.sampling import Sampling
from corrkit._inference.serial import EffectiveSamples
from corrkit._runtime.arrays import Floats


class Sample:
    """The sample sizes of pairs. Each part is made on first use.

    `data` has one variable a row. Without it, all that is known is the number of samples.
    """

    def __init__(self, data: Floats | None, sampling: Sampling, ranked: bool = False) -> None:
        assert sampling.n_samples is not None
        self.data = data
        self.sampling = sampling
        self.n_samples = sampling.n_samples
        self._ranked = ranked

    @cached_property
    def filled(self) -> Floats:
        """The data without the samples that no variable has."""
        assert self.data is not None
        return without_empty_samples(self.data)

    @cached_property
    def overlap(self) -> TileSource:
        """Each pair's number of shared samples."""
        if self.data is None:
            return Constant(self.n_samples)
        overlap = Overlap(self.data)
        return Constant(overlap.most) if overlap.uniform else overlap

    @cached_property
    def effective(self) -> TileSource:
        """The number of independent samples that each pair is worth."""
        if self.data is None or not self.sampling.time_series:
            return self.overlap
        return EffectiveSamples(self.data, self._ranked, self.overlap)
