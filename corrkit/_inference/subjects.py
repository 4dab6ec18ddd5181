"""Repeated measures: how many independent samples a pair is worth if subjects have several rows."""

import math
from functools import cached_property

import numpy as np

from corrkit._columns.holes import Overlap
from corrkit._columns.shapes import unit_rows
from corrkit._engine.source import TileSource
from corrkit._inference.adjustment import Adjustment
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled

_MOST_COMPARED = 60


def sums_by_subject(rows: Floats, subjects: Ints) -> Floats:
    """Add up each row's values within each subject. Holes count as zero."""
    order = np.argsort(subjects, kind="stable")
    starts = np.flatnonzero(np.diff(subjects[order], prepend=-1))
    return np.add.reduceat(np.nan_to_num(rows[:, order], copy=False), starts, axis=1)


def scrambled_by_subject(
    scores: Floats, subjects: Ints, keep_order: bool, rng: np.random.Generator
) -> Floats:
    """Make centred rows unrelated, while the values of each subject stay as alike as they were.

    Each row gets a random sign for each subject and, unless `keep_order`, is shuffled within each.
    """
    out = scores.copy()
    if not keep_order:
        shuffled = np.argsort(subjects + rng.random(scores.shape), axis=1)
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
        # How many degrees of freedom the covariates took from each stratum.
        self._lost_between = 0.0
        self._lost_within = 0.0
        if adjustment is not None:
            basis = adjustment.tested_basis.T
            sums = sums_by_subject(basis, subjects)
            self._lost_between = float((sums**2 / np.bincount(subjects)).sum())
            self._lost_within = len(basis) - self._lost_between
        self._shared_subjects = Overlap(self.means)
        self._shared_rows = Overlap(units)
        # Subjects with more rows weigh more, which adds to the variance as far as their rows are
        # alike (Moulton 1986). The likeness is the intraclass correlation.
        everyone = np.arange(len(units))
        between_df, within_df = self.degrees_of_freedom(everyone, everyone)
        likeness = 1 - (1 - self.between_shares) * (between_df + within_df) / within_df
        weights = self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        n_subjects = np.maximum(np.count_nonzero(self.counts, axis=1), 1)
        unevenness = np.square(weights).sum(axis=1) - 1 / n_subjects
        self._excess = np.maximum(likeness, 0) * np.sqrt(np.maximum(unevenness, 0))

    def shared(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Count the subjects and the rows that each pair shares."""
        return self._shared_subjects.values(first, second), self._shared_rows.values(first, second)

    def degrees_of_freedom(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Give those of each pair between the subjects, and within them."""
        n_subjects, n_rows = self.shared(first, second)
        between = np.maximum(n_subjects - 1 - self._lost_between, 1.0)
        within = np.maximum(n_rows - n_subjects - self._lost_within, 1.0)
        return between, within

    def variances(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Give what each stratum adds to the variance of r between unrelated variables."""
        x = self.between_shares[first]
        y = self.between_shares[second]
        between_df, within_df = self.degrees_of_freedom(first, second)
        between = x * y / between_df + self._excess[first] * self._excess[second]
        return between, (1 - x) * (1 - y) / within_df

    def inflation(self, first: Ints, second: Ints) -> Floats:
        """Give the variance of r as a multiple of that for independent rows."""
        between_df, within_df = self.degrees_of_freedom(first, second)
        between, within = self.variances(first, second)
        return (between + within) * (between_df + within_df)

    def within_variances(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Give each pair's correlation within subjects, and its variance from subject to subject.

        This is the cluster-robust variance (Liang and Zeger 1986), which holds however the rows of
        a subject depend on each other.
        """
        r = np.empty(len(first))
        variances = np.empty(len(first))
        _by_subject(self.within, self.subjects, self.counts.shape[1], first, second, r, variances)
        return r, variances

    @cached_property
    def have_own_courses(self) -> bool:
        """Whether a subject's rows depend on each other beyond sharing a mean.

        They do if each person has a trend of their own, or if the rows are consecutive times. The
        correlations within subjects then vary more than their number of rows allows.
        """
        members = np.arange(0, len(self.within), math.ceil(len(self.within) / _MOST_COMPARED))
        first, second = (members[ends] for ends in np.triu_indices(len(members), 1))
        r, variances = self.within_variances(first, second)
        within_df = self.degrees_of_freedom(first, second)[1]
        defined = np.abs(r) < 0.99
        # With two rows a subject, there is no course to have.
        if not defined.any() or self.counts.max() < 3:
            return False
        ratio = np.mean((variances * within_df)[defined] / (1 - r[defined] ** 2) ** 2)
        standard_error = 2 / math.sqrt(self.counts.shape[1] * len(members))
        return bool(ratio > 1.05 + 2 * standard_error)


class RepeatedSamples(TileSource):
    """The number of independent samples that give r the same variance.

    `counts` gives what each pair would be worth with one row a subject, and is never exceeded.
    """

    def __init__(self, strata: Strata, counts: TileSource) -> None:
        self._strata = strata
        self._counts = counts
        self.cost = counts.cost + 60

    def values(self, first: Ints, second: Ints) -> Floats:
        between_df, within_df = self._strata.degrees_of_freedom(first, second)
        excess = (self._strata.inflation(first, second) - 1) / (between_df + within_df)
        counts = self._counts.values(first, second)
        # The variance of r is 1 / (n − 1) for n independent samples.
        variances = 1 / np.maximum(counts - 1, 1e-9) + np.fmax(excess, 0)
        effective: Floats = np.minimum(1 + 1 / variances, counts)
        return effective


@compiled
def _by_subject(
    within: Floats,
    subjects: Ints,
    n_subjects: int,
    first: Ints,
    second: Ints,
    r: Floats,
    variances: Floats,
) -> None:
    sums = np.empty((n_subjects, 3))
    for at in range(len(r)):
        x = within[first[at]]
        y = within[second[at]]
        sums[:] = 0.0
        for k in range(len(x)):
            if x[k] == x[k] and y[k] == y[k]:
                sums[subjects[k], 0] += x[k] * y[k]
                sums[subjects[k], 1] += x[k] * x[k]
                sums[subjects[k], 2] += y[k] * y[k]
        xx = sums[:, 1].sum()
        yy = sums[:, 2].sum()
        r[at] = sums[:, 0].sum() / math.sqrt(xx * yy)
        squares = 0.0
        count = 0
        for own_xy, own_xx, own_yy in sums:
            influence = own_xy / math.sqrt(xx * yy) - r[at] * (own_xx / xx + own_yy / yy) / 2
            squares += influence * influence
            count += own_xx + own_yy > 0
        variances[at] = squares * count / max(count - 1, 1)
