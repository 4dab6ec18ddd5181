"""The seven statistics of a module's preservation (Langfelder, Luo, Oldham and Horvath 2011).

Where the paper leaves a choice, they follow the output of WGCNA's `modulePreservation`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from corrkit._columns.holes import without_empty_samples
from corrkit._columns.shapes import unit_rows
from corrkit._columns.transforms import centred_ranks
from corrkit._core.correlation import Correlation
from corrkit._core.rows import rows_behind
from corrkit._runtime.arrays import Floats, Ints
from corrkit._spectral.modes import leading_component
from corrkit.coexpression._adjacency import USUAL_POWERS, Adjacency, soft_threshold
from corrkit.coexpression._cohorts import unit_vectors
from corrkit.coexpression._filling import filled_from_neighbours

#: The paper's names, in the order in which `compared` gives the statistics.
DENSITY_STATISTICS = ("meanCor", "meanAdj", "propVarExpl", "meanKME")
CONNECTIVITY_STATISTICS = ("cor.kIM", "cor.kME", "cor.cor")

# This keeps a constant vector from giving 0 / 0.
_TINY = 1e-300
# Under this, what a unit vector has on some of the samples is only rounding.
_LEAST_SQUARED_LENGTH = 1e-12


@dataclass(frozen=True)
class Profile:
    """What a set of genes looks like in one cohort."""

    #: The correlation of each pair.
    correlations: Floats
    mean_adjacency: float
    #: Each gene's correlation with the eigengene (kME). Their common sign is arbitrary.
    membership: Floats
    #: The intramodular connectivities (kIM), the memberships and the correlations, each as a unit
    #: vector whose product with that of another cohort is their correlation.
    patterns: tuple[Floats, Floats, Floats]

    @cached_property
    def correlation_signs(self) -> Floats:
        """The signs of the correlations, with which every draw is compared."""
        return np.sign(self.correlations)


class Cohort:
    """Some genes of one cohort.

    In a correlation between genes, a hole counts as its gene's centre, as with WGCNA's default of
    ``quickCor = 1``. For an eigengene it is filled from the other genes of the set.
    """

    def __init__(self, corr: Correlation, genes: pd.Index, adjacency: Adjacency) -> None:
        sample = rows_behind(corr)
        positions = corr.variables.get_indexer(genes)
        self._kind = sample.counts().kind
        self._adjacency: Adjacency = adjacency

        rows = sample.take(positions).data
        assert rows is not None
        rows = without_empty_samples(rows)

        # The products of `_vectors` are the correlations, and eigengenes are made of `_values`.
        if self._kind.linear:
            self._vectors = unit_vectors(corr, genes)
            self._values = self._vectors
        else:
            self._vectors = self._unit_scores(rows)
            self._values = unit_rows(rows)

        self._rows_with_holes = None
        if sample.sampling.counts is not None:
            # The closure of counts would be alike in any two cohorts.
            noise = sample.sampling.counts.take(positions)
            self._vectors = noise.without_closure(self._vectors)
            self._values = self._vectors
        elif np.isnan(rows).any():
            self._rows_with_holes = rows

    def profile(self, members: Ints) -> Profile:
        """Describe the genes at these positions."""
        vectors = self._vectors[members]
        matrix = vectors @ vectors.T
        correlations = matrix[~np.tri(len(members), dtype=bool)]

        # WGCNA ignores the power that found the modules, so that its cutoffs serve all studies.
        links = soft_threshold(matrix, self._adjacency, USUAL_POWERS[self._adjacency])
        np.fill_diagonal(links, 0)
        connectivity = links.sum(axis=1)

        membership = self._membership(members)
        return Profile(
            correlations=correlations,
            mean_adjacency=connectivity.mean() / (len(members) - 1),
            membership=membership,
            patterns=(
                self._pattern(connectivity),
                self._pattern(membership),
                self._pattern(correlations),
            ),
        )

    def _membership(self, members: Ints) -> Floats:
        """Correlate each of these genes with their eigengene, on the samples that the gene has."""
        if self._rows_with_holes is None:
            return self._vectors[members] @ self._eigengene(self._values[members])

        rows = self._rows_with_holes[members]
        eigengene = self._eigengene(np.nan_to_num(unit_rows(filled_from_neighbours(rows))))
        # A gene's vector is centred, and 0 in its holes. So only the eigengene's length changes on
        # the gene's own samples.
        present = (~np.isnan(rows)).astype(float)
        squared_lengths = present @ eigengene**2
        if self._kind.linear:
            squared_lengths -= (present @ eigengene) ** 2 / present.sum(axis=1)
        lengths = np.sqrt(np.maximum(squared_lengths, _LEAST_SQUARED_LENGTH))
        membership: Floats = self._vectors[members] @ eigengene / lengths
        return membership

    def _eigengene(self, values: Floats) -> Floats:
        """Give the unit scores of the first principal component of some standardised genes."""
        component = leading_component(values)
        return component if self._kind.linear else self._pattern(component)

    def _pattern(self, values: Floats) -> Floats:
        """Give the unit scores of one vector."""
        pattern: Floats = self._unit_scores(values[None])[0]
        return pattern

    def _unit_scores(self, rows: Floats) -> Floats:
        """Turn rows into unit vectors, whose products are the cohort's kind of correlation."""
        if self._kind.linear:
            scores = rows - rows.mean(axis=1, keepdims=True)
        elif self._kind.uses_order_alone():
            scores = centred_ranks(rows)
        else:
            scores = np.nan_to_num(self._kind.scores(rows), copy=False)
        lengths = np.sqrt(np.einsum("ij,ij->i", scores, scores) + _TINY)
        scores /= lengths[:, None]
        return np.asarray(scores)


def compared(reference: Profile, test: Profile) -> Floats:
    """Give the statistics of density in the test cohort, then those of how alike the wiring is."""
    # A correlation or a membership counts against the module if it has changed its sign.
    mean_correlation = test.correlations @ reference.correlation_signs / len(test.correlations)
    mean_membership = np.mean(test.membership * np.sign(reference.membership))
    variance_explained = np.mean(test.membership**2)

    same_hubs, same_membership, same_correlations = (
        first @ second for first, second in zip(reference.patterns, test.patterns, strict=True)
    )
    # An eigengene could as well point the other way, so both statistics of membership lose their
    # sign. That narrows the null of cor.kME to 0.6 of its width, and the cutoffs of Z assume it.
    density = [mean_correlation, test.mean_adjacency, variance_explained, abs(mean_membership)]
    connectivity = [same_hubs, abs(same_membership), same_correlations]
    return np.array(density + connectivity)
