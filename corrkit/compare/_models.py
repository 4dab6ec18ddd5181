"""Linear models of each value across people: their t statistics, and how chance makes them vary.

Values have a row for each person. Residuals are permuted as by Freedman and Lane (1983).
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from corrkit._inference.monte_carlo import Alternative, directed, share_reaching
from corrkit._runtime.arrays import Bools, Floats, Seed
from corrkit._runtime.compiled import compiled
from corrkit._runtime.draws import draws
from corrkit._runtime.options import check_count

#: Gives every value's t under a batch of random draws, a row a draw.
Scheme: TypeAlias = Callable[[np.random.Generator], Floats]
_BATCH = 32


class Student:
    """One variance for everyone. `in_first` marks the first of two groups; None means one group."""

    def __init__(self, in_first: Bools | None, covariates: Floats) -> None:
        n = len(covariates)
        self._one_group = in_first is None
        effect = np.ones(n) if in_first is None else in_first - in_first.mean()
        unit_covariates = covariates / (np.linalg.norm(covariates, axis=0) + 1e-300)
        left, singular, _ = np.linalg.svd(unit_covariates, full_matrices=False)
        self._nuisance = left[:, singular > 1e-9]
        self.df = n - self._nuisance.shape[1] - (1 if self._one_group else 2)
        contrast = effect - self._nuisance @ (self._nuisance.T @ effect)
        if self.df < 1 or np.linalg.norm(contrast) < 1e-6 * np.linalg.norm(effect):
            raise ValueError("There are too few people, or a covariate is the group itself.")
        #: Orthonormal rows that span the model without its intercept, the tested effect first.
        self.basis = np.vstack([contrast / np.linalg.norm(contrast), self._nuisance.T])

    def without_nuisance(self, values: Floats) -> Floats:
        """Take out all but the tested effect, and scale to length 1; 0 where nothing is left."""
        rest = values if self._one_group else values - values.mean(axis=0)
        return _unit_columns(rest - self._nuisance @ (self._nuisance.T @ rest), values)

    def test(self, values: Floats, alternative: Alternative) -> tuple[Floats, Floats]:
        """Give each value's t and its own p-value; NaN for a value that does not vary."""
        rest = self.without_nuisance(values)
        t = np.where(rest.any(axis=0), self._statistics(self.basis[None], rest)[0], np.nan)
        return t, _tail(t, self.df, alternative)

    def schemes(self, values: Floats) -> list[Scheme]:
        """List the ways of drawing t by chance. A finding must hold against each."""
        rest, n = self.without_nuisance(values), len(values)

        def flipped(rng: np.random.Generator) -> Floats:
            return self._statistics(self.basis * rng.choice([-1.0, 1.0], (_BATCH, 1, n)), rest)

        def permuted(rng: np.random.Generator) -> Floats:
            bases = np.array([self.basis[:, rng.permutation(n)] for _ in range(_BATCH)])
            return self._statistics(bases, rest)

        return [flipped if self._one_group else permuted]

    def _statistics(self, bases: Floats, rest: Floats) -> Floats:
        out = np.empty((len(bases), rest.shape[1]))
        _student_t(_projected(bases, rest), self.df, out)
        return out


class OneSample:
    """Student's test of one group, or of the differences within pairs, with room for skew.

    Changes of sign are exact only for symmetric values. Skew makes one tail of t heavier, and among
    many values the most skewed give false findings.
    """

    def __init__(self, student: Student) -> None:
        self._student = student

    def test(self, values: Floats, alternative: Alternative) -> tuple[Floats, Floats]:
        """Give each value's t and its own p-value; NaN for a value that does not vary."""
        t, p = self._student.test(values, alternative)
        # A sample with a false finding is one that hides its skew, so p is averaged over the skews
        # of all values. These are the points and weights of a three-point normal quadrature.
        bend = math.sqrt(3 * np.mean(self._bends(values) ** 2))
        tails = [_tail(_bent(t, own), self._student.df, alternative) for own in (-bend, bend)]
        return t, np.maximum(p, (4 * p + tails[0] + tails[1]) / 6)

    def schemes(self, values: Floats) -> list[Scheme]:
        """List the ways of drawing t by chance."""
        (flipped,) = self._student.schemes(values)
        bends = self._bends(values)
        # Values that are skewed to the right skew t to the left.
        return [lambda rng: _bent(flipped(rng), -bends)]

    def _bends(self, values: Floats) -> Floats:
        """Give each value's skewness / 3√n, shrunk by as much as chance explains of them all."""
        n = len(values)
        rest = self._student.without_nuisance(values)
        effect = self._student.basis[0]
        residuals = _unit_columns(rest - np.outer(effect, effect @ rest), rest)
        varies = residuals.any(axis=0)
        if n < 4 or not varies.any():
            return np.zeros(values.shape[1])
        skews = math.sqrt(n) * (residuals**3).sum(axis=0)
        # The variance of the skewness of a normal sample, and the factor by which a sample shows
        # less than its population has when that is nearly normal.
        by_chance = 6 * (n - 2) / ((n + 1) * (n + 3))
        shown = (n - 2) * math.sqrt(n * (n - 1)) / ((n + 1) * (n + 3))
        real_share = 1 - by_chance / max(np.mean(skews[varies] ** 2), by_chance)
        bends: Floats = math.sqrt(real_share) * skews / shown / (3 * math.sqrt(n))
        return bends


class Welch:
    """A variance for each of two groups.

    Without covariates t is that of Welch (1947). With them, it is the least-squares effect over a
    standard error in which each group has the variance of its own residuals.
    """

    def __init__(self, student: Student, in_first: Bools) -> None:
        self._student = student
        self._in_first = in_first
        n = len(in_first)
        model = np.vstack([student.basis, np.full(n, n**-0.5)])
        # In this basis the rows are orthogonal within each group too, and `_shares` is how much of
        # each row lies in the first. A group's residual sum of squares then needs no cross terms.
        self._shares, rotation = np.linalg.eigh(model[:, in_first] @ model[:, in_first].T)
        self._basis = rotation.T @ model
        self._contrast = rotation[0].copy()
        self._unexplained = 1 - np.square(model).sum(axis=0)
        groups = np.array([in_first, ~in_first])
        #: Each group's residual degrees of freedom.
        self.dfs = groups @ self._unexplained
        # The effect's variance is the sum of these weights times the groups' variances.
        self._weights = groups @ np.square(student.basis[0])

    def test(self, values: Floats, alternative: Alternative) -> tuple[Floats, Floats]:
        """Give each value's t and its own p-value; NaN for a value that does not vary."""
        rest = self._student.without_nuisance(values)
        squares = np.square(self._residuals(rest))
        sums = np.array([squares[self._in_first].sum(axis=0), squares[~self._in_first].sum(axis=0)])
        parts = (self._weights / self.dfs)[:, None] * np.maximum(sums, 1e-15)
        t = self._student.basis[0] @ rest / np.sqrt(parts.sum(axis=0))
        t[~rest.any(axis=0)] = np.nan
        # A small group whose variance is low by chance has both a large t and too many degrees of
        # freedom, which inflates the far tail. So they never exceed those at equal variances, nor
        # those at the variances that the groups have on average over all values.
        ceilings = self._satterthwaite(np.column_stack([self._weights, parts.mean(axis=1)]))
        df = np.minimum(self._satterthwaite(parts), ceilings.min())
        # On skewed values Welch's test errs when the small group lacks the outliers, and Student's
        # when it has them.
        return t, np.maximum(_tail(t, df, alternative), self._student.test(values, alternative)[1])

    def schemes(self, values: Floats) -> list[Scheme]:
        """List the ways of drawing t by chance. A finding must hold against each.

        Permuting people is exact for groups that are alike, however skewed, but mixes unequal
        variances. Flipping the signs of residuals keeps each person's variance, but loses skew.
        """
        n = len(values)
        rest = self._student.without_nuisance(values)
        rest_squares = np.square(rest)
        # Fitting shrinks a residual by the root of 1 − its leverage (MacKinnon and White 1985).
        shrinkage = np.sqrt(np.maximum(self._unexplained, 1e-9))[:, None]
        residuals = _unit_columns(self._residuals(rest) / shrinkage, rest)
        residuals_in_first = np.square(residuals[self._in_first]).sum(axis=0)

        def permuted(rng: np.random.Generator) -> Floats:
            orders = np.array([rng.permutation(n) for _ in range(_BATCH)])
            bases = self._basis[:, orders].transpose(1, 0, 2)
            in_first = self._in_first[orders]
            return self._statistics(bases, in_first, rest, in_first.astype(float) @ rest_squares)

        def flipped(rng: np.random.Generator) -> Floats:
            bases = self._basis * rng.choice([-1.0, 1.0], (_BATCH, 1, n))
            squares = np.tile(residuals_in_first, (_BATCH, 1))
            return self._statistics(bases, self._in_first[None], residuals, squares)

        return [permuted, flipped]

    def _residuals(self, values: Floats) -> Floats:
        residuals: Floats = values - self._basis.T @ (self._basis @ values)
        return residuals

    def _satterthwaite(self, parts: Floats) -> Floats:
        """Give the degrees of freedom of a sum of two variances (Satterthwaite 1946)."""
        df: Floats = parts.sum(axis=0) ** 2 / (parts**2 / self.dfs[:, None]).sum(axis=0)
        return df

    def _statistics(
        self, bases: Floats, in_first: Bools, rest: Floats, squares_in_first: Floats
    ) -> Floats:
        out = np.empty((len(bases), rest.shape[1]))
        _welch_t(
            _projected(bases, rest),
            _projected(bases * in_first[:, None], rest),
            squares_in_first,
            self._shares,
            self._contrast,
            self._weights / self.dfs,
            out,
        )
        return out


def null_summaries(
    schemes: list[Scheme], summary: Callable[[Floats], float], n_draws: int, rng: Seed
) -> Floats:
    """Summarise all values' t in each draw. The result has a column for each scheme."""
    count = check_count("n_draws", n_draws, 1)

    def batch(generator: np.random.Generator) -> Floats:
        return np.transpose([[summary(t) for t in scheme(generator)] for scheme in schemes])

    return np.concatenate(list(draws(batch, math.ceil(count / _BATCH), rng, "Permuting")))[:count]


def family_wise_p(observed: Floats, null: Floats) -> Floats:
    """Give the share of `null_summaries` that reach each value, under the strictest scheme."""
    return np.asarray(np.max([share_reaching(observed, drawn) for drawn in null.T], axis=0))


def _tail(t: Floats, df: Floats | int, alternative: Alternative) -> Floats:
    from scipy.special import stdtr

    tail: Floats = stdtr(df, -directed(t, alternative))
    return 2 * tail if alternative == "two-sided" else tail


def _bent(t: Floats, bend: Floats | float) -> Floats:
    """Apply Hall's (1992) increasing transformation, which gives t a skew or takes it away."""
    shift = bend * t
    return t * (1 + shift + shift * shift / 3)


def _unit_columns(rest: Floats, whole: Floats) -> Floats:
    """Scale each column to length 1, or to 0 if it is only the rounding error of `whole`."""
    lengths = np.linalg.norm(rest, axis=0)
    varies = lengths > 1e-12 * np.linalg.norm(whole, axis=0)
    return rest / np.where(varies, lengths, np.inf)


def _projected(bases: Floats, rest: Floats) -> Floats:
    """Give the coefficients, as draws × rows of the basis × values, in one matrix product."""
    return (bases.reshape(-1, len(rest)) @ rest).reshape(*bases.shape[:2], -1)


@compiled
def _student_t(fitted: Floats, df: int, out: Floats) -> None:
    for draw in range(len(out)):
        left = out[draw]
        left[:] = 1.0
        for row in fitted[draw]:
            for k in range(len(left)):
                left[k] -= row[k] * row[k]
        for k in range(len(left)):
            left[k] = fitted[draw, 0, k] * np.sqrt(df / max(left[k], 1e-15))


@compiled
def _welch_t(
    fitted: Floats,
    fitted_in_first: Floats,
    squares_in_first: Floats,
    shares: Floats,
    contrast: Floats,
    weights: Floats,
    out: Floats,
) -> None:
    """Studentise columns of length 1, from their coefficients and the first group's part."""
    n_values = out.shape[1]
    for draw in range(len(out)):
        effect = np.zeros(n_values)
        # The residual sums of squares, of everyone and of the first group.
        left = np.ones(n_values)
        left_in_first = squares_in_first[draw].copy()
        for row in range(len(shares)):
            whole, part = fitted[draw, row], fitted_in_first[draw, row]
            for k in range(n_values):
                effect[k] += contrast[row] * whole[k]
                left[k] -= whole[k] * whole[k]
                left_in_first[k] -= whole[k] * (2 * part[k] - shares[row] * whole[k])
        for k in range(n_values):
            first = max(left_in_first[k], 1e-15)
            second = max(left[k] - left_in_first[k], 1e-15)
            out[draw, k] = effect[k] / np.sqrt(weights[0] * first + weights[1] * second)
