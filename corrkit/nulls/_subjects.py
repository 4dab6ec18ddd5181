"""Make variables independent, while each keeps its differences between subjects."""

import numpy as np

from corrkit._inference.subjects import sums_by_subject
from corrkit._runtime.arrays import Floats, Ints
from corrkit.nulls._scrambling import Sampler

# A subject can be said to move if at least this many have as many values as it has.
_FEWEST_ALIKE = 3
_LEAST_SHARE_MOVED = 2 / 3
# Two variables get the same subject back one time in this many, with its correlation.
_ENOUGH_SUBJECTS = 10


def can_exchange(rows: Floats, subjects: Ints) -> bool:
    """Tell whether most values belong to subjects that can change places with others."""
    sizes = np.bincount(subjects[~np.isnan(rows).all(axis=0)])
    n_alike = np.bincount(sizes)[sizes]
    return bool(sizes[n_alike >= _FEWEST_ALIKE].sum() >= _LEAST_SHARE_MOVED * sizes.sum())


def by_subject(rows: Floats, *, subjects: Ints, in_order: bool) -> Sampler:
    """Exchange each variable's subjects, and leave its holes in place.

    Only subjects with equally many values can change places. If too few have, each subject's
    deviations from the variable's mean get one random sign instead.

    A subject's rows are shuffled too, unless they must stay `in_order` or the exchange is enough.
    Their order may matter even if it was not declared: neighbouring visits are the most alike.
    """
    present = ~np.isnan(rows)
    counts = sums_by_subject(1.0 * present, subjects)
    exchanges = can_exchange(rows, subjects)
    in_order = in_order or (exchanges and subjects.max() + 1 >= _ENOUGH_SUBJECTS)
    # Values move within a class: that of a number of values or of a subject, or that of the holes.
    classes = np.where(present, counts[:, subjects] if exchanges else subjects, -1)
    places = np.lexsort((np.broadcast_to(subjects, rows.shape), classes))

    def draw(rng: np.random.Generator) -> Floats:
        of_subjects = rng.random(counts.shape)[:, subjects]
        of_rows = np.zeros(rows.shape) if in_order else rng.random(rows.shape)
        order = np.lexsort((of_rows, of_subjects, classes))
        drawn = np.empty_like(rows)
        np.put_along_axis(drawn, places, np.take_along_axis(rows, order, axis=1), axis=1)
        return drawn if exchanges else _with_random_signs(drawn, subjects, counts, rng)

    return draw


def _with_random_signs(
    rows: Floats, subjects: Ints, counts: Floats, rng: np.random.Generator
) -> Floats:
    """Flip each subject's deviations, and keep the sum of squares between the subjects."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    means = sums_by_subject(rows, subjects) / np.maximum(counts, 1)
    centre = (shares * means).sum(axis=1, keepdims=True)
    signs = rng.choice([-1.0, 1.0], counts.shape)
    # A subject with many rows has pulled the centre towards itself.
    offsets = signs * (means - centre) / np.sqrt(np.maximum(1 - shares, 1e-12))
    offsets -= (shares * offsets).sum(axis=1, keepdims=True)
    before = (shares * np.square(means - centre)).sum(axis=1, keepdims=True)
    after = (shares * np.square(offsets)).sum(axis=1, keepdims=True)
    offsets *= np.sqrt(before / np.where(after > 0, after, 1))
    within = rows - means[:, subjects]
    flipped: Floats = centre + offsets[:, subjects] + signs[:, subjects] * within
    return flipped


class Likeness:
    """Takes out how alike the rows of a subject typically are, as `Memory` does for a series.

    This is the transformation of generalised least squares for a random effect of the subject.
    """

    def __init__(self, rows: Floats, subjects: Ints) -> None:
        self._subjects = subjects
        self._sizes = np.maximum(np.bincount(subjects), 1)
        means = self._means(rows)
        n_subjects = len(self._sizes)
        within = np.square(rows - means).sum() / max(len(subjects) - n_subjects, 1)
        between = np.square(means).sum() / (n_subjects - 1)
        # The ratio of the two variances, by the analysis of variance.
        ratio = np.clip(between / (within + 1e-300) - 1, 0, 1e4) / self._sizes.mean()
        self._kept = (1 + ratio * self._sizes[subjects]) ** -0.5

    def remove(self, rows: Floats) -> Floats:
        """Shrink the means of the subjects, until they vary as those of independent rows do."""
        shrunk: Floats = rows + (self._kept - 1) * self._means(rows)
        return shrunk

    def restore(self, rows: Floats) -> Floats:
        """Undo `remove`."""
        restored: Floats = rows + (1 / self._kept - 1) * self._means(rows)
        return restored

    def _means(self, rows: Floats) -> Floats:
        return (sums_by_subject(rows, self._subjects) / self._sizes)[:, self._subjects]
