"""The one result of every graphical model."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd

from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation, to_unit_diagonal
from corrkit._core.display import Result
from corrkit._core.network import Network
from corrkit._core.repeat import Step, remember
from corrkit._engine.ranking import strongest_first
from corrkit._engine.source import StoredMatrix
from corrkit._runtime.arrays import Floats
from corrkit._runtime.messages import counted, warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Fitter = TypeVar("Fitter", bound=Callable[..., "Model"])


@dataclass(frozen=True)
class Fit:
    """A solution. `weights` is symmetric, with zeros on its diagonal and where there is no edge."""

    weights: Floats
    converged: bool
    precision: Floats | None = None
    #: Whether the weights are correlations of some sort, and whether they are the partial ones.
    bounded: bool = True
    is_partial: bool = True
    #: Further matrices, to show beside each edge.
    columns: dict[str, Floats] = field(default_factory=dict)

    @property
    def n_edges(self) -> int:
        return int(np.count_nonzero(self.weights)) // 2


def partial_weights(precision: Floats) -> Floats:
    """Give the partial correlations, with zeros on the diagonal."""
    weights = 0.0 - to_unit_diagonal(precision)
    np.fill_diagonal(weights, 0.0)
    return weights


class Model(Result):
    """A fitted graphical model. The functions of `corrkit.graphical` make them."""

    def __init__(
        self,
        corr: Correlation,
        name: str,
        fit: Fit,
        penalty: float | pd.Series | pd.DataFrame | None,
        path: pd.DataFrame | None = None,
        n_dropped: int = 0,
    ) -> None:
        self._corr = corr
        self._name = name
        self._fit = fit
        self._penalty = penalty
        self._path = path
        #: How many of the rule's edges lay between variables that no significant test joins.
        self._n_dropped = n_dropped
        #: The call that made this, so that null models can repeat it.
        self._call: Step | None = None
        self._thresholds: pd.Series | None = None
        if not fit.converged:
            remedy = "Use more draws" if penalty is None else "Raise the penalty"
            warn(f"The {name} did not converge, so its edges are unreliable. {remedy}.")

    @property
    def network(self) -> Network:
        """The edges, weighted by partial correlation unless the model says otherwise."""
        fit, size = self._fit, len(self._corr._rows)
        keys = np.flatnonzero(np.triu(fit.weights, 1))
        keys = keys[strongest_first(np.abs(fit.weights.flat[keys]), keys)]
        columns = {k: own.flat[keys] for k, own in ({"weight": fit.weights} | fit.columns).items()}
        origin, ends = f"{self._name} of {self._corr.method}", np.divmod(keys, size)
        return Network(
            self._corr.variables, ends, columns, origin, "absolute" if fit.bounded else None
        )

    @property
    def precision(self) -> pd.DataFrame:
        """The inverse of the model's covariance matrix, for standardised variables."""
        if self._fit.precision is None:
            raise AttributeError(f"The {self._name} gives no precision matrix; use .network.")
        return self._corr._labelled(self._fit.precision.copy())

    @property
    def partial(self) -> Correlation:
        """The model's partial correlations. A penalty shrinks them, so they have no p-values."""
        fit = self._fit
        weights = fit.weights if fit.is_partial else partial_weights(self.precision.to_numpy())
        return self._derived("partial", "modelled partial", weights + np.eye(len(weights)))

    @property
    def correlation(self) -> Correlation:
        """The correlations that the model implies."""
        matrix = to_unit_diagonal(np.linalg.inv(self.precision.to_numpy()))
        return self._derived("correlation", "modelled", matrix)

    @property
    def thresholds(self) -> pd.Series:
        """For an Ising model, each item's log odds when all the others are 0."""
        if self._thresholds is None:
            raise AttributeError(f"The {self._name} has no thresholds; an Ising model does.")
        return self._thresholds.copy()

    @property
    def penalty(self) -> float | pd.Series | pd.DataFrame | None:
        """The penalty that was given or chosen."""
        return (
            self._penalty.copy()
            if isinstance(self._penalty, pd.Series | pd.DataFrame)
            else self._penalty
        )

    @property
    def path(self) -> pd.DataFrame:
        """Each penalty that was tried, with its `n_edges` and the score of the rule that chose."""
        if self._path is not None:
            return self._path.copy()
        own = self._penalty if isinstance(self._penalty, float) else np.nan
        return pd.DataFrame({"penalty": [own], "n_edges": [self._fit.n_edges]})

    @property
    def converged(self) -> bool:
        """Whether the solution meets the model's tolerance."""
        return self._fit.converged

    def plot(self, **options: Any) -> "Axes":
        """Draw the network; the options are those of `corrkit.plot.network`."""
        return self.network.plot(**options)

    def _derived(self, part: str, adjective: str, matrix: Floats) -> Correlation:
        result = self._corr._derive(adjective, StoredMatrix(matrix))
        return (
            result
            if self._call is None
            else remember(result, self._corr, replace(self._call, part=part))
        )

    def _summary(self) -> str:
        size = f"{counted(len(self._corr._rows), 'variable')}, {counted(self._fit.n_edges, 'edge')}"
        penalty = f", penalty {self._penalty:.3g}" if isinstance(self._penalty, float) else ""
        summary = f"{self._name}, {size}{penalty}"
        if self._n_dropped:
            summary += f", {counted(self._n_dropped, 'edge')} dropped as not significant"
        return summary if self.converged else f"{summary}, not converged"

    def _preview(self) -> pd.DataFrame:
        return self.network._preview()


def recorded(function: Fitter) -> Fitter:
    """Have a model remember the call, so that its matrices can be drawn again under a null."""

    @wraps(function)
    def fit(corr: CorrelationLike, *arguments: Any, **options: Any) -> Model:
        model = function(as_correlation(corr), *arguments, **options)
        model._call = Step(fit, *deepcopy((arguments, options)))
        return model

    return cast(Fitter, fit)
