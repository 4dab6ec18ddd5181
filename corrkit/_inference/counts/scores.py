"""Choose the model that suits a table of counts, and give its scores."""

import math
from typing import NamedTuple

import numpy as np

from corrkit._engine.sparse import SparseRows
from corrkit._inference.count_noise import CountNoise, Scale
from corrkit._inference.counts.depth import Depth, keep_modules_out_of_depth
from corrkit._inference.counts.log_normal import LogNormalModel
from corrkit._inference.counts.moments import GroupMeans, LogLinearMeans
from corrkit._runtime.arrays import Floats, Ints, Ints32
from corrkit._runtime.compiled import compiled
from corrkit._runtime.config import require_memory

# The log scale is chosen if the typical count belongs to a variable at least this reliable.
_LEAST_RELIABILITY_FOR_LOGS = 0.9

# No correlation is divided by a reliability under 8 / √n + c / (the variable's nonzero counts).
# That keeps the largest chance correlations among millions of pairs clear of the strongest real
# ones. Scores on the linear scale have the heavier tails, and need the larger c.
_FLOOR_PER_STANDARD_ERROR = 8
_FLOOR_PER_NONZERO = {"linear": 12, "log": 4}
# One sample that holds the shares h₁ and h₂ of two sums of squares adds √(h₁h₂) to r. With this
# floor, no gain raises that above a third.
_FLOOR_PER_LEVERAGE = 3
_BYTES_PER_VALUE_OF_LOGS = 100


class CountScores(NamedTuple):
    """A score for each value, one variable a row, and what is needed to correlate them."""

    scores: Floats | SparseRows
    noise: CountNoise
    #: The covariates as they were regressed out of the scores, one a column.
    removed: Floats


def suitable_scale(counts: SparseRows, depth: Depth) -> Scale:
    """Choose logs if counting noise is a small part of the typical variable's variance."""
    typical = _weighted_median(depth.reliabilities, counts.n_stored.astype(float))
    return "log" if typical >= _LEAST_RELIABILITY_FOR_LOGS else "linear"


def score_counts(counts: SparseRows, depth: Depth, covariates: Floats, scale: Scale) -> CountScores:
    """Score a table in which every sample has a count. `covariates` has centred unit columns."""
    n_samples = counts.n_samples
    design = np.column_stack([np.ones(n_samples), covariates * math.sqrt(n_samples)])
    if scale == "log":
        return _log_scores(counts, depth, design, covariates)

    n_groups = len(np.unique(design.round(9), axis=0)) if covariates.size else 1
    model = (GroupMeans if n_groups == design.shape[1] else LogLinearMeans)(counts, design, depth)
    if covariates.size:
        model.reweigh()
    keep_modules_out_of_depth(model, n_samples)
    scores = model.scores_of()
    reliabilities = model.reliabilities(scores)
    # A score's variance is proportional to (1 − reliability) + reliability × s.
    swings = np.maximum(reliabilities, 0) * model.sizes.std()
    leverages = _largest_leverages(counts.starts, counts.samples, counts.values, model.sizes)
    gains = _gains(counts, np.maximum(reliabilities, _FLOOR_PER_LEVERAGE * leverages), scale)
    noise = CountNoise("linear", model.sizes, model.shares, reliabilities, gains, swings)
    # Without covariates, the one direction that is lost stands in for the mean.
    return CountScores(scores, noise, model.removed if covariates.size else covariates)


def _log_scores(
    counts: SparseRows, depth: Depth, design: Floats, covariates: Floats
) -> CountScores:
    n_variables, n_samples = counts.shape
    require_memory(
        _BYTES_PER_VALUE_OF_LOGS * n_variables * n_samples,
        f"Fitting the logs of {n_samples:,} samples × {n_variables:,} variables",
        "Pass scale='linear', which keeps the table sparse, or fewer variables",
    )
    is_seen = counts.n_stored > 0
    model = LogNormalModel(counts.to_scipy()[is_seen].toarray(), design, depth.sizes)
    keep_modules_out_of_depth(model, n_samples)

    scores = np.zeros(counts.shape)
    shares = np.zeros(n_variables)
    reliabilities = np.zeros(n_variables)
    swings = np.zeros(n_variables)
    # The fit leaves the means clear of the covariates only up to its tolerance.
    scores[is_seen] = model.means - (model.means @ covariates) @ covariates.T
    shares[is_seen] = model.shares
    precisions = model.precisions
    reliabilities[is_seen] = precisions.mean(axis=1)
    # A score's variance is proportional to its precision.
    swings[is_seen] = precisions.std(axis=1) / precisions.mean(axis=1)
    sizes = np.exp(model.log_sizes - model.log_sizes.mean())
    gains = _gains(counts, reliabilities, "log")
    noise = CountNoise("log", sizes, shares, reliabilities, gains, swings)
    return CountScores(scores, noise, covariates)


def _gains(counts: SparseRows, reliabilities: Floats, scale: Scale) -> Floats:
    """Give 1 / √reliability, without dividing by what may be chance."""
    for_samples = _FLOOR_PER_STANDARD_ERROR / math.sqrt(counts.n_samples)
    floors = for_samples + _FLOOR_PER_NONZERO[scale] / np.maximum(counts.n_stored, 1)
    gains: Floats = 1 / np.sqrt(np.minimum(np.maximum(reliabilities, floors), 1))
    return gains


@compiled
def _largest_leverages(starts: Ints, samples: Ints32, counts: Floats, sizes: Floats) -> Floats:
    """Give the largest share that one nonzero count has in each variable's Σ (x − μs)² / s."""
    leverages = np.zeros(len(starts) - 1)
    total_size = sizes.sum()
    for variable in range(len(leverages)):
        mean = counts[starts[variable] : starts[variable + 1]].sum() / total_size
        # If every count were zero, the squares would add up to this.
        sum_of_squares = mean * mean * total_size
        largest = 0.0
        for place in range(starts[variable], starts[variable + 1]):
            size = sizes[samples[place]]
            square = (counts[place] - mean * size) ** 2 / size
            sum_of_squares += square - mean * mean * size
            largest = max(largest, square)
        if sum_of_squares > 0:
            leverages[variable] = largest / sum_of_squares
    return leverages


def _weighted_median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(cumulative, cumulative[-1] / 2)])
