"""Repeated measures: how many independent samples a pair is worth if subjects have several rows."""

import numpy as np

from corrkit._columns.shapes import unit_rows
from corrkit._engine.source import TileSource
from corrkit._inference.adjustment import Adjustment
from corrkit._runtime.arrays import Floats, Ints


def sums_by_subject(rows: Floats, subjects: Ints) -> Floats:
    """Add up each row's values within each subject. Holes count as zero."""
    order = np.argsort(subjects, kind="stable")
    starts = np.flatnonzero(np.diff(subjects[order], prepend=-1))
    return np.add.reduceat(np.nan_to_num(rows[:, order], copy=False), starts, axis=1)


def scrambled_by_subject(scores: Floats, subjects: Ints, rng: np.random.Generator) -> Floats:
    """Make centred rows unrelated, while the values of each subject stay as alike as they were.

    Each row's values are shuffled within each subject, and get a random sign for each subject.
    """
    shuffled = np.argsort(subjects + rng.random(scores.shape), axis=1)
    out = np.empty(scores.shape)
    out[:, np.argsort(subjects, kind="stable")] = np.take_along_axis(scores, shuffled, axis=1)
    out *= rng.choice([-1.0, 1.0], (len(scores), subjects.max() + 1))[:, subjects]
    return unit_rows(out)


class Strata:
    """Splits each variable into the means of its subjects, and what is left within them."""

    def __init__(self, rows: Floats, subjects: Ints, adjustment: Adjustment | None) -> None:
        self.subjects = subjects
        units = unit_rows(rows)
        #: The number of values that each variable has of each subject.
        self.counts = sums_by_subject(1.0 * (units == units), subjects)
        with np.errstate(invalid="ignore"):
            self.means = sums_by_subject(units, subjects) / self.counts
        self.within = units - self.means[:, subjects]
        #: The share of each variable's sum of squares that lies between the subjects.
        self.between_shares = np.minimum(np.nansum(self.counts * self.means**2, axis=1), 1.0)
        #: How many degrees of freedom the covariates took from each stratum.
        self.lost_between = 0.0
        self.lost_within = 0.0
        if adjustment is not None:
            basis = adjustment.tested_basis.T
            sums = sums_by_subject(basis, subjects)
            self.lost_between = float((sums**2 / np.bincount(subjects)).sum())
            self.lost_within = len(basis) - self.lost_between
        n_subjects = np.count_nonzero(self.counts, axis=1)
        n_values = self.counts.sum(axis=1)
        self.between_df = np.maximum(n_subjects - 1 - self.lost_between, 1.0)
        self.within_df = np.maximum(n_values - n_subjects - self.lost_within, 1.0)
        # Subjects with more rows weigh more, which adds to the variance as far as their rows are
        # alike (Moulton 1986). The likeness is the intraclass correlation.
        with np.errstate(divide="ignore", invalid="ignore"):
            unevenness = np.square(self.counts).sum(axis=1) / n_values**2 - 1 / n_subjects
            total_df = self.between_df + self.within_df
            likeness = 1 - (1 - self.between_shares) * total_df / self.within_df
        self._excess = np.maximum(likeness, 0) * np.sqrt(np.maximum(unevenness, 0))

    def variances(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Give what each stratum adds to the variance of r between unrelated variables."""
        x = self.between_shares[first]
        y = self.between_shares[second]
        between = x * y / np.minimum(self.between_df[first], self.between_df[second])
        between += self._excess[first] * self._excess[second]
        within = (1 - x) * (1 - y) / np.minimum(self.within_df[first], self.within_df[second])
        return between, within


class RepeatedSamples(TileSource):
    """The number of independent samples that give r the same variance.

    `counts` gives what each pair would be worth with one row a subject, and is never exceeded.
    """

    def __init__(self, strata: Strata, counts: TileSource) -> None:
        self._strata = strata
        self._counts = counts
        self.cost = counts.cost + 30

    def values(self, first: Ints, second: Ints) -> Floats:
        strata = self._strata
        between, within = strata.variances(first, second)
        total_df = strata.between_df + strata.within_df
        excess = between + within - 1 / np.minimum(total_df[first], total_df[second])
        counts = self._counts.values(first, second)
        # The variance of r is 1 / (n − 1) for n independent samples.
        variances = 1 / np.maximum(counts - 1, 1e-9) + np.fmax(excess, 0)
        effective: Floats = np.minimum(1 + 1 / variances, counts)
        return effective
