"""Repeat an estimate, with every step that followed it, on other rows."""

import inspect
from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from corrkit._columns.holes import Survey, without_empty_samples
from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation
from corrkit._core.estimate import Estimate, wrapped
from corrkit._engine.source import StoredMatrix
from corrkit._inference.sampling import Sampling
from corrkit._runtime.arrays import Floats, Ints

Estimator = TypeVar("Estimator", bound=Callable[..., Correlation])


@dataclass(frozen=True)
class Step:
    """A call of an estimator, without its first argument."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    #: The attribute that holds the matrix, if the call gives a model.
    part: str | None = None

    def __call__(self, corr: Correlation) -> Correlation:
        # A fixed seed keeps each draw the same, whichever thread runs it.
        seed = {"rng": 0} if "rng" in inspect.signature(self.function).parameters else {}
        result = self.function(corr, *self.arguments, **self.options | seed)
        return cast(Correlation, getattr(result, self.part) if self.part else result)


def remember(result: Correlation, corr: Correlation, step: Step) -> Correlation:
    """Note that `step` made `result` from `corr`."""
    start, steps = corr._history or (corr, ())
    result._history = start, (*steps, step)
    return result


def repeatable(function: Estimator) -> Estimator:
    """Have an estimator's results remember the call, for null models and resampling to repeat."""

    @wraps(function)
    def recorded(corr: CorrelationLike, *arguments: Any, **options: Any) -> Correlation:
        corr = as_correlation(corr)
        options = {k: list(v) if isinstance(v, Iterator) else v for k, v in options.items()}
        result = function(corr, *arguments, **options)
        return remember(result, corr, Step(recorded, *deepcopy((arguments, options))))

    return cast(Estimator, recorded)


class Recipe:
    """How a matrix was made: a sample correlation, `start`, and then any estimators."""

    def __init__(self, corr: CorrelationLike) -> None:
        self.corr = as_correlation(corr)
        self.start, self._steps = self.corr._history or (self.corr, ())
        self.sample = self.start._estimate
        if not self.sample.is_sample:
            raise ValueError(
                f"This repeats an estimate on other samples, and a {self.start.method} matrix has "
                "none. Use the result of ck.correlate(data)."
            )

    @property
    def rows(self) -> Floats:
        """The measurements, one variable a row."""
        if self.sample.data is None:
            raise ValueError(
                "This needs the rows behind the matrix, and got the matrix alone. Use "
                "ck.correlate(data)."
            )
        return self.sample.data

    def on_rows(self, rows: Floats, picked: Ints | None = None) -> Correlation:
        """Estimate from other rows. If they are some of the real ones, `picked` says which.

        Whatever was regressed out of the real rows is regressed out of these too.
        """
        old, rows = self.sample, np.ascontiguousarray(rows)
        kind = old.kind
        assert kind is not None
        sampling = old.sampling.of_draw(rows.shape[1], picked)
        rows = sampling.adjusted(rows)
        filled = without_empty_samples(rows)
        survey = Survey(filled, old.min_overlap, None)
        source = kind.lazy_matrix(filled, survey, old.min_overlap)
        return self._finish(Estimate(source, kind.name, sampling, kind, rows, old.min_overlap))

    def on_some(self, picked: Ints) -> Correlation:
        """Estimate from some of the real samples."""
        return self.on_rows(self.rows.take(picked, axis=1), picked)

    def on_matrix(self, matrix: Floats) -> Correlation:
        """Take a matrix in place of the sample one."""
        return self._finish(wrapped(matrix, Sampling(self.sample.n_samples)))

    def _finish(self, estimate: Estimate) -> Correlation:
        corr = Correlation(estimate, self.start._rows)
        for step in self._steps:
            corr = step(corr)
        return corr


def stored(corr: Correlation) -> Correlation:
    """Compute a small matrix once, for a caller who is about to sweep it many times."""
    if len(corr._rows) > 2000:
        return corr
    twin = copy(corr)
    twin._estimate = replace(corr._estimate, source=StoredMatrix(corr.to_numpy()))
    return twin
