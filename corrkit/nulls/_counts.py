"""Scrambling the scores of counts.

Even if the abundances are unrelated, their scores are not quite independent. A draw must keep two
things, or such data would stand out from their own null.

1. The spread and the skew of all scores change together, with the depth of a sample and with
   covariates such as the type of cell. That makes chance correlations larger.
2. The depth was fitted to the scores, so their weighted sum hardly varies. This is the closure.
   The correlations are corrected for its mean, but it also makes them vary less.
   A sample whose depth was overestimated has less noise, too, than that depth suggests.
"""

import math

import numpy as np

from corrkit._inference.memory import TINY
from corrkit._inference.sampling import Sampling
from corrkit._inference.scrambling import Sampler, Scrambler, unit_scores
from corrkit._runtime.arrays import Floats, Ints
from corrkit._runtime.compiled import compiled

# A stratum has at least so many samples, or this multiple of √n. A draw keeps about one part in
# that many of any real correlation, so smaller strata would cost power.
_SMALLEST_STRATUM = 6
_STRATUM_PER_ROOT = 0.25
# Z-scores that differ by less than the root of this differ by rounding alone.
_NO_VARIANCE = 1e-20
# No sample's depth is taken to have been underestimated by more than this factor.
_LEAST_DEPTH_RATIO = 0.5


class CountScrambling:
    """Makes scores independent, given the depth and the covariates of each sample."""

    def __init__(self, sampling: Sampling) -> None:
        noise = sampling.counts
        assert noise is not None
        self._noise = noise
        self._has_covariates = sampling.adjustment is not None
        self._shares = noise.shares[:, None]
        covariates = np.empty((0, len(noise.depth)))
        if sampling.adjustment is not None:
            covariates = sampling.adjustment.design.T

        self._spreads = np.ones((1, 1))
        if noise.scale == "linear":
            # A score's variance is proportional to (1 − reliability) + reliability × depth.
            reliabilities = np.clip(noise.reliabilities, 0, 1)[:, None]
            self._spreads = np.sqrt(1 + reliabilities * (noise.depth - 1))
            # This design holds √depth, and then √depth times each covariate.
            covariates = covariates[1:] / covariates[:1]
        self._features = np.vstack([np.log(noise.depth), covariates])

    def shuffled(
        self, rows: Floats, *, factors: Floats | None = None, sizes: Floats | None = None
    ) -> Sampler:
        """Shuffle each row among samples that are alike in depth, covariates and any factor.

        `factors` has k estimates of one factor, of which row j uses number j mod k. If the rows are
        only a part of the scores, `sizes` has their standard deviations, as shares of the whole
        scores'.
        """
        n_samples = rows.shape[1]
        features_by_fold = [self._features]
        if factors is not None:
            features_by_fold = [np.vstack([self._features, factor]) for factor in factors]
        n_folds = len(features_by_fold)
        smallest = max(_SMALLEST_STRATUM, int(_STRATUM_PER_ROOT * math.sqrt(n_samples)))

        levelled = rows / self._spreads
        means = np.empty(rows.shape)
        orders = np.empty((n_folds, n_samples), np.int64)
        stratum_starts = np.empty((n_folds, n_samples), np.int64)
        for fold, features in enumerate(features_by_fold):
            strata = _strata(np.nan_to_num(unit_scores(features, ranked=False)), smallest)
            lengths = np.array([len(members) for members in strata])
            starts = np.cumsum(lengths) - lengths
            orders[fold] = np.concatenate(strata)
            stratum_starts[fold] = np.repeat(starts, lengths)
            sums = np.add.reduceat(levelled[fold::n_folds, orders[fold]], starts, axis=1)
            means[fold::n_folds, orders[fold]] = np.repeat(sums / lengths, lengths, axis=1)
        deviations = levelled - means
        means *= self._spreads
        # A part of the scores, such as a factor leaves, is no longer in the units of counts.
        depth_errors = self._depth_errors(rows) if sizes is None else None

        def draw(rng: np.random.Generator) -> Floats:
            drawn = deviations.copy()
            _shuffle_within_strata(drawn, orders, stratum_starts, rng.random(drawn.shape))
            return self._closed(means + drawn * self._spreads, sizes, rng, depth_errors)

        return draw

    def scrambled(self, rows: Floats, scramble: Scrambler, sizes: Floats | None = None) -> Sampler:
        """Scramble in any other way, with the depth's effect on the spread taken out meanwhile."""
        draw = scramble(rows / self._spreads)
        return lambda rng: self._closed(draw(rng) * self._spreads, sizes, rng)

    def closed(self, draw: Sampler) -> Sampler:
        """Give draws the closure, and nothing else."""
        return lambda rng: self._closed(draw(rng), None, rng)

    def _depth_errors(self, scores: Floats) -> Floats | None:
        """Give the relative standard error of each sample's depth, where the scores tell it."""
        noise = self._noise
        if noise.scale != "linear" or self._has_covariates:
            # What follows needs one mean count for each variable.
            return None
        # A variable's mean count μ is the noise part of its variance σ², and its weight in the
        # depth is π / μ. So each variable tells the depth's standard error, which is √π σ / μ.
        noise_parts = scores.std(axis=1) * (1 - np.maximum(noise.reliabilities, 0))
        is_telling = noise_parts > 0
        if not is_telling.any():
            return None
        at_unit_depth = np.median(np.sqrt(noise.shares[is_telling]) / noise_parts[is_telling])
        return np.asarray(at_unit_depth / np.sqrt(noise.depth))

    def _closed(
        self,
        drawn: Floats,
        sizes: Floats | None,
        rng: np.random.Generator,
        depth_errors: Floats | None = None,
    ) -> Floats:
        """Take out of independent rows what a fit of the depth would, and keep their variances."""
        deviations = drawn.std(axis=1, keepdims=True)
        scores = (drawn - drawn.mean(axis=1, keepdims=True)) / (deviations + TINY)
        if sizes is not None:
            scores *= sizes[:, None]

        # The error of the depth is Σ √π z over the whole table, of which this may be a subset.
        weights = np.sqrt(self._shares)
        share_of_others = max(1 - self._shares.sum(), 0)
        from_others = math.sqrt(share_of_others) * rng.standard_normal(drawn.shape[1])
        error = weights.T @ scores + from_others
        scores -= weights * error
        if depth_errors is not None:
            # Counting noise shrinks with the root of the overestimate, and the rest with all of it.
            overestimates = np.maximum(1 + depth_errors * error, _LEAST_DEPTH_RATIO)
            reliabilities = np.clip(self._noise.reliabilities, 0, 1)[:, None]
            scores /= overestimates ** ((1 + reliabilities) / 2)
        closed: Floats = scores * deviations / (scores.std(axis=1, keepdims=True) + TINY)
        return closed


@compiled
def _shuffle_within_strata(
    rows: Floats, orders: Ints, stratum_starts: Ints, uniforms: Floats
) -> None:
    """Do a Fisher–Yates shuffle of each stratum of each row, in place.

    A row of `orders` lists the samples stratum by stratum, and `stratum_starts` gives the place at
    which the stratum of each begins. The rows use these in turn.
    """
    for row in range(len(rows)):
        fold = row % len(orders)
        for place in range(rows.shape[1]):
            start = stratum_starts[fold, place]
            other_place = start + int(uniforms[row, place] * (place - start + 1))
            sample = orders[fold, place]
            other = orders[fold, other_place]
            rows[row, sample], rows[row, other] = rows[row, other], rows[row, sample]


def _strata(features: Floats, smallest: int) -> list[Ints]:
    """Divide the samples again and again, as a regression tree would, into groups of like ones.

    `features` has a z-score a row. Each cut is the one that explains most of a feature's variance,
    so the levels of a category come apart early.
    """
    strata = []
    undivided = [np.arange(features.shape[1])]
    while undivided:
        members = undivided.pop()
        n_members = len(members)
        if n_members < 2 * smallest:
            strata.append(members)
            continue

        values = features[:, members]
        orders = np.argsort(values, axis=1, kind="stable")
        centred = np.take_along_axis(values, orders, axis=1) - values.mean(axis=1, keepdims=True)
        # If the first k centred values add up to S, that cut explains n S² / (k (n − k)).
        cuts = np.arange(smallest, n_members - smallest + 1)
        explained = centred.cumsum(axis=1)[:, cuts - 1] ** 2 / (cuts * (n_members - cuts))
        if explained.max() < _NO_VARIANCE:
            strata.append(members)
            continue
        feature, best = np.unravel_index(explained.argmax(), explained.shape)
        undivided += np.split(members[orders[feature]], [cuts[best]])
    return strata
