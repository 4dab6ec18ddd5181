"""Partial correlations."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corrkit._core.correlation import Correlation, CorrelationLike
from corrkit._core.dense import as_correlation, inverse, to_unit_diagonal
from corrkit._core.estimate import Estimate
from corrkit._core.inference import Inference
from corrkit._core.repeat import repeatable
from corrkit._engine.source import StoredMatrix
from corrkit._runtime.arrays import Ints
from corrkit._runtime.messages import listed
from corrkit._spectral.modes import valid_modes


@dataclass(frozen=True, kw_only=True)
class _Partial(Estimate):
    """Tested as the plain matrix is, with a sample fewer for each covariate."""

    plain: Estimate
    n_covariates: int
    #: Any two variables of the fit share at least this many rows.
    fewest_shared: float

    def take(self, members: Ints) -> Self:
        return replace(super().take(members), plain=self.plain.take(members))

    def counts(self) -> Inference:
        return self.plain.counts().given(self.n_covariates, self.fewest_shared)

    def inference(self, split: int | None) -> Inference:
        self.plain.inference(split)
        return self.counts()


@repeatable
def partial(corr: CorrelationLike, *, given: Iterable[Hashable] | None = None) -> Correlation:
    """Correlate each pair after removing the linear effect of other variables.

    It needs the whole matrix and costs O(p³). From a Pearson, Spearman or wrapped matrix the result
    has t tests and intervals, with one degree of freedom fewer for each covariate; with holes, n
    is the smallest overlap. From a shrunk matrix it has none.

    Parameters
    ----------
    corr
        The correlations.
    given
        The covariates, which are then left out of the result. By default, all the other variables
        for each pair, which needs more samples than variables or a matrix from `shrink`.

    Examples
    --------
    >>> import corrkit as ck
    >>> chain = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
    >>> abs(round(ck.estimate.partial(chain)[0, 2], 12))
    0.0
    """
    corr = as_correlation(corr)
    labels, plain = corr.variables, corr._estimate
    fewest = float(corr.overlap().to_numpy().min()) if plain.data is not None else np.inf
    if given is None:
        matrix, n_covariates = -to_unit_diagonal(inverse(corr)), max(len(labels) - 2, 0)
        np.fill_diagonal(matrix, 1.0)
    else:
        covariates = corr.subset(given)
        known, n_covariates = labels.isin(covariates.variables), len(covariates.variables)
        if known.all():
            raise ValueError("given must leave some variables to correlate; got all of them.")
        valid_modes(corr)
        whole = corr.to_numpy()
        links = whole[np.ix_(~known, known)]
        rest = whole[np.ix_(~known, ~known)] - links @ inverse(corr.subset(labels[known])) @ links.T
        labels, plain = labels[~known], plain.take(np.flatnonzero(~known))
        if len(explained := labels[rest.diagonal() < 1e-12]):
            raise ValueError(
                f"These duplicate the covariates or follow from them, so nothing of them is left "
                f"to correlate: {listed(explained)}. Leave them out."
            )
        matrix = to_unit_diagonal(rest)
    basics = StoredMatrix(matrix), f"partial {corr.method}", plain.sampling
    origin: dict[str, Any] = {"from_ranks": plain.on_rank_scale, "unitless": plain.unitless}
    if plain.kind is None or not plain.kind.has_partials:
        return Correlation(Estimate(*basics, **origin), labels)
    estimate = _Partial(
        *basics, plain=plain, n_covariates=n_covariates, fewest_shared=fewest, **origin
    )
    return Correlation(estimate, labels)
