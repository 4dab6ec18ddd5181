"""Fit a null model to a correlation, and draw others from it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np

from corrkit import estimate
from corrkit._columns.levels import Levels
from corrkit._core.correlation import Correlation
from corrkit._core.dense import to_unit_diagonal, whole_matrix
from corrkit._core.repeat import Recipe
from corrkit._correlate import correlate
from corrkit._runtime.arrays import Floats
from corrkit._runtime.config import require_memory, settings
from corrkit._runtime.messages import silenced
from corrkit._runtime.options import check_choice
from corrkit._spectral.modes import valid_modes
from corrkit.estimate._configuration import matrix_with_sums
from corrkit.nulls._factor import OneFactor, latent_scores
from corrkit.nulls._scrambling import (
    Sampler,
    bridged,
    closure_of,
    dressed_as,
    looks_normal,
    phases,
    rotated,
    shuffled,
    unit_scores,
)
from corrkit.nulls._tuning import common_variance, matched, persistence, unevenness

Null: TypeAlias = Literal[
    "independent", "shuffle", "phase", "rotate", "wishart", "hqs", "configuration", "factor"
]
_FEW_LEVELS = 20


def fit_null(
    recipe: Recipe, null: str, rng: np.random.Generator
) -> Callable[[np.random.Generator], Correlation]:
    """Give a function that draws from a null model, and repeats the estimate on the draw."""
    check_choice("null", null, get_args(Null))
    if null == "hqs":
        matrices = _hqs(whole_matrix(recipe.start, 3 * settings().n_jobs))
        return lambda generator: recipe.on_matrix(matrices(generator))
    sample = recipe.sample
    shape = len(recipe.start._rows), sample.inference(None).n_samples
    n_bytes = (80 + 60 * settings().n_jobs) * math.prod(shape)
    require_memory(n_bytes, "Drawing from the null model", "Use fewer variables or threads")
    serial = bool(sample.time_series)
    if null == "independent":
        null = "wishart" if sample.data is None else "phase" if serial else "shuffle"
    if null == "shuffle" and serial:
        raise ValueError(
            "null='shuffle' destroys autocorrelation, so unrelated time series would beat it. Use "
            "null='phase', or time_series=False if the rows are independent."
        )
    if null in ("shuffle", "rotate"):
        mix, close = (
            (shuffled if null == "shuffle" else rotated)(recipe.rows),
            closure_of(recipe.rows),
        )
        return lambda generator: recipe.on_rows(close(mix(generator)))
    if sample.data is None and null != "phase":
        rows = _without_rows(recipe.start, null, shape, rng)
    else:
        rows = _through_scores(recipe, null, serial, rng)
    return lambda generator: recipe.on_rows(rows(generator))


def _through_scores(recipe: Recipe, null: str, serial: bool, rng: np.random.Generator) -> Sampler:
    """Draw continuous scores, and give them the holes of the data and, if need be, its values."""
    rows, kind = recipe.rows, recipe.sample.counts().kind
    discrete = bool(Levels(rows).n_levels.max() <= min(_FEW_LEVELS, rows.shape[1] / 2))
    # Skewed or heavy-tailed values correlate differently by chance, so draws must have them too.
    odd = discrete or not looks_normal(rows, serial, volatile=null == "factor")
    ranked = not kind.linear or (odd and null in ("phase", "factor"))
    scores, dress = unit_scores(rows, ranked and odd), dressed_as(rows, ranked)
    close = closure_of(rows) if null in ("phase", "factor") else lambda drawn: drawn
    lags = partial(persistence, ranked=not kind.linear)

    def dressed(draw: Sampler) -> Sampler:
        return lambda generator: close(dress(draw(generator)))

    if null == "factor":
        if not np.nan_to_num(scores).any():
            raise ValueError("A factor needs variables that vary; these are all constant.")
        model = OneFactor(latent_scores(rows, scores, odd, rng), serial, rng)
        tilt = swing = 0.0
        if serial and (odd or np.isnan(rows).any()):
            tilt = matched(lambda x: dressed(model.sampler(x)), lags, rows, rng)
        if model.is_volatile:
            uneven = partial(unevenness, ranked=not kind.linear)
            swing = matched(lambda x: dressed(model.sampler(tilt, x)), uneven, rows, rng)
        common = partial(common_variance, weights=model.weights, ranked=not kind.linear)
        boost = matched(lambda x: dressed(model.sampler(tilt, swing, x)), common, rows, rng)
        return dressed(model.sampler(tilt, swing, boost))
    draw = _white(rows.shape)
    if serial or null == "phase":
        series = bridged(scores)
        draw = phases(series, matched(lambda x: dressed(phases(series, x)), lags, rows, rng))
    if null == "configuration":
        start = recipe.start
        if ranked and discrete and not kind.estimates_latent:
            with silenced():
                start = correlate(
                    rows.T, method="polychoric", min_overlap=recipe.sample.min_overlap
                )
        elif kind.ranked:
            start = estimate.latent(start)
        draw = _mixed(draw, start)
    return dressed(draw)


def _without_rows(
    corr: Correlation, null: str, shape: tuple[int, int], rng: np.random.Generator
) -> Sampler:
    if null != "factor":
        return _white(shape) if null == "wishart" else _mixed(_white(shape), corr)
    # Any normal rows that have exactly this matrix will do.
    modes, n = valid_modes(corr), shape[1]
    if len(modes.values) >= n:
        raise ValueError(
            f"A matrix of rank {len(modes.values):,} cannot come from {n:,} samples; check "
            "n_samples."
        )
    axes = rng.standard_normal((n, len(modes.values)))
    axes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    return OneFactor((modes.vectors * np.sqrt(n * modes.values)) @ axes.T, False, rng).sampler()


def _white(shape: tuple[int, ...]) -> Sampler:
    return lambda rng: rng.standard_normal(shape)


def _mixed(independent: Sampler, corr: Correlation) -> Sampler:
    values, vectors = np.linalg.eigh(matrix_with_sums(whole_matrix(corr, 14)))
    # The symmetric root takes most of each variable from its own series, and so of its spectrum.
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    return lambda rng: root @ independent(rng)


def _hqs(matrix: Floats) -> Sampler:
    entries = matrix[np.triu_indices(len(matrix), 1)]
    if len(entries) < 3 or entries.var() < 1e-20:
        raise ValueError("null='hqs' needs at least three variables, whose correlations differ.")
    mean, variance = max(entries.mean(), 0.0), entries.var()
    length = max(2, int((1 - mean**2) / variance))
    require_memory(8 * length * len(matrix), "A matrix of such even entries", "Use another null")
    spread = math.sqrt(math.hypot(mean / length, math.sqrt(variance / length)) - mean / length)

    def draw(rng: np.random.Generator) -> Floats:
        rows = rng.normal(math.sqrt(mean / length), spread, (len(matrix), length))
        return to_unit_diagonal(rows @ rows.T)

    return draw
