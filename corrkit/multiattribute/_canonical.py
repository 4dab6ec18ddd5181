"""The lazy matrix of canonical correlations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from corrkit._checks.tables import TableLike
from corrkit._core.difference import Contrast, Difference
from corrkit._core.pairwise import Pairwise
from corrkit._core.provenance import Provenance
from corrkit._correlate.differences import OwnDifference
from corrkit._engine.significance import PairTest
from corrkit._inference.sample import Sample
from corrkit._inference.sampling import Sampling
from corrkit._runtime.arrays import Bools, Floats, Ints, Seed
from corrkit._runtime.messages import counted, listed, warn
from corrkit._runtime.options import check_choice, check_count
from corrkit._runtime.storable import parts_of, storable
from corrkit.multiattribute._difference import CanonicalContrast, CanonicalDifference
from corrkit.multiattribute._estimate import AttributeEstimate
from corrkit.multiattribute._guarded import GuardedBartlett
from corrkit.multiattribute._roots import Roots, fewest_samples
from corrkit.multiattribute._tables import as_rows, stacked
from corrkit.multiattribute._wilks import BartlettTest, PermutationTest

# From three attributes up, Bartlett's approximation needs this many samples for each.
_SAMPLES_PER_ATTRIBUTE = 4


@storable
@dataclass(frozen=True, eq=False, kw_only=True)
class CanonicalEstimate(AttributeEstimate, OwnDifference):
    """The first canonical correlations, and their test."""

    #: The kernel of all the nodes, which also whitens the two ends of any pair.
    roots: Roots
    #: An order of the samples in each row, if the test is by permutation.
    permutations: Ints | None

    @classmethod
    def of(
        cls,
        attributes: tuple[Any, ...],
        measurements: Floats,
        sampling: Sampling,
        provenance: Provenance,
        permutations: Ints | None,
    ) -> Self:
        roots = Roots(measurements)
        test: PairTest
        if permutations is not None:
            permutations = permutations.astype(np.int64, copy=False)
            test = PermutationTest(roots, permutations)
        else:
            sample = Sample(as_rows(measurements), sampling)
            bartlett = BartlettTest(roots, sample)
            test = bartlett if sampling.textbook else GuardedBartlett(bartlett, roots, sample)
        return cls(
            roots,
            provenance,
            sampling,
            attributes=attributes,
            measurements=measurements,
            members=np.arange(roots.n_nodes),
            whole_test=test,
            roots=roots,
            permutations=permutations,
        )

    def on_measurements(self, measurements: Floats, sampling: Sampling) -> Self:
        permutations = self.permutations
        n_samples = measurements.shape[2]
        if permutations is not None and permutations.shape[1] != n_samples:
            # A fixed seed keeps each draw the same, whichever thread runs it.
            permutations = _permutations(len(permutations), n_samples, rng=0)
        return self.of(self.attributes, measurements, sampling, self.provenance, permutations)

    def test(self, split: int | None) -> PairTest:
        if self.permutations is None:
            self._check_samples_for_bartlett()
        elif self.sampling.adjustment is not None:
            raise ValueError(
                "Covariates were regressed out of these tables, and permutations would "
                "overlook the degrees of freedom that they took. Use test='auto'."
            )
        return super().test(split)

    def as_difference(self, contrast: Contrast, labels: pd.Index) -> Difference:
        other = contrast.b
        assert isinstance(other, CanonicalEstimate)
        if set(self.attributes) != set(other.attributes):
            raise ValueError(
                f"corr_a and corr_b need the same attributes; got {listed(self.attributes)} "
                f"against {listed(other.attributes)}. Give canonical the same tables for both."
            )
        lacking = self.measured(self.attributes) != other.measured(self.attributes)
        is_in_both = self.roots.usable[self.members] & other.roots.usable[other.members]
        unlike = labels[lacking.any(axis=0) & is_in_both]
        if len(unlike):
            raise ValueError(
                f"A node needs the same attributes in both groups, or losing one would look like a "
                f"change; one group lacks an attribute of {listed(unlike)}. Make that attribute "
                "NaN in both groups, or leave those nodes out."
            )
        if contrast.matches is not None:
            raise ValueError(
                "Canonical correlations can be compared only between independent groups; got "
                "paired=True. Compare one attribute at a time, from ck.correlate(table)."
            )
        return CanonicalDifference(CanonicalContrast(**parts_of(contrast)), labels)

    def stored_parts(self) -> dict[str, Any]:
        """Keep the permutations themselves, as a seed may give others in a later NumPy."""
        permutations = None
        if self.permutations is not None:
            smallest_type = np.min_scalar_type(self.permutations.shape[1])
            permutations = self.permutations.astype(smallest_type)
        return super().stored_parts() | {"permutations": permutations}

    def measured(self, attributes: tuple[Any, ...]) -> Bools:
        """Mark the nodes that have any value, in a row for each of these attributes."""
        order = [self.attributes.index(name) for name in attributes]
        has_values = np.asarray(~np.isnan(self.measurements).all(axis=2))
        return has_values[order][:, self.members]

    def _check_samples_for_bartlett(self) -> None:
        n_attributes = self.roots.n_attributes
        n_needed = _SAMPLES_PER_ATTRIBUTE * n_attributes
        n_samples = self.roots.counts.max()
        if n_attributes > 2 and n_samples < n_needed:
            raise ValueError(
                f"Bartlett's test of {n_attributes} attributes needs {n_needed} samples, or it "
                f"finds false edges; got {n_samples}. Use test='permutation'."
            )


class CanonicalCorrelation(Pairwise):
    """The first canonical correlation of each pair of nodes, from 0 to 1, computed on demand.

    See Also
    --------
    canonical : Make this matrix.
    corrkit.networks.significant : Keep the pairs that pass its test.
    classify : Say which attribute carries each edge.
    """

    _estimate: CanonicalEstimate

    @property
    def attributes(self) -> list[Any]:
        """The names of the tables, in the order in which they were given."""
        return list(self._estimate.attributes)

    @property
    def estimate(self) -> CanonicalEstimate:
        """For code that builds on this: all but the labels, with the `roots` of each pair."""
        return self._estimate

    def _summary(self) -> str:
        nodes = counted(self.shape[0], "node")
        attributes = counted(len(self.attributes), "attribute")
        summary = f"{self.method}, {self._describe_samples()}{nodes} × {attributes}"
        return f"{summary}, time series" if self.time_series else summary


def check_canonical(corr: object) -> None:
    """Refuse any other matrix."""
    if not isinstance(corr, CanonicalCorrelation):
        raise TypeError(
            f"corr must come from ck.multiattribute.canonical; got a {type(corr).__name__}."
        )


def canonical(
    tables: Mapping[Any, TableLike],
    *,
    test: Literal["auto", "bartlett", "textbook", "permutation"] = "auto",
    n_draws: int = 9999,
    time_series: bool | None = None,
    subjects: Literal[False] | None = None,
    rng: Seed = None,
) -> CanonicalCorrelation:
    """For each pair of nodes, find the largest correlation between mixtures of their attributes.

    The result is lazy, and goes to any builder of `corrkit.networks`. It has no sign, and noise
    alone makes it large when samples are few, so build with `corrkit.networks.significant`.

    Parameters
    ----------
    tables : dict of DataFrame
        A table of samples × nodes for each attribute, by name. K attributes need at least 2K + 2
        samples. An attribute that is constant, empty or collinear within a node lowers that node's
        rank, and the degrees of freedom. A pair with holes uses its complete shared rows, and takes
        far longer.
    test : {"auto", "bartlett", "textbook", "permutation"}, default "auto"
        What `p_values` and `significant` use. All test every canonical correlation at once.

        - ``"auto"`` holds its error rate for skewed, sparse and heavy-tailed attributes, for shared
          volatility, and after `corrkit.prepare.regress_out`. It is Bartlett's test, with the
          evidence of each canonical correlation cut to what the shapes of its two mixtures support.
        - ``"bartlett"``, or ``"textbook"``, is Bartlett's test alone, for reproducing published
          numbers. It finds false edges unless the data are normal and the rows independent.
        - ``"permutation"`` shuffles the samples. It is slow, and for few samples: from three
          attributes up the other two need 4K, and give p = 1 for a pair with fewer.
    n_draws : int, default 9999
        The number of permutations, if the test is by permutation. No p-value is under
        1 / (`n_draws` + 1), so a lone edge can pass `significant` only with about 20 draws for each
        pair tested.
    time_series : bool, optional
        Whether the rows are consecutive times, as in `corrkit.correlate`. If so, the test allows
        for their autocorrelation. The permutation test needs independent rows.
    subjects : False, optional
        Each row must be a different subject, and a test is refused if the row labels repeat one.
        Pass False if the labels only name groups.
    rng : int or numpy.random.Generator, optional
        The seed of the permutations. They are drawn once, and kept with the result.

    Returns
    -------
    CanonicalCorrelation
        The lazy matrix of first canonical correlations, over the nodes that all tables share.

    See Also
    --------
    combined : Keep the strongest or weakest of the attributes' own correlations, with its sign.
    classify : Say which attribute carries each edge.
    corrkit.difference : Find the pairs that change between two groups.
    corrkit.stability.bootstrap : See which edges hold in resamples.
    homogeneous : Fit one set of weights for both ends of each pair.

    References
    ----------
    - Katenka, N. and Kolaczyk, E. D. (2012). Inference and characterization of multi-attribute
      networks with application to computational biology. Annals of Applied Statistics.
    - Bartlett, M. S. (1941). The statistical significance of canonical correlations. Biometrika
      32: 29–37.

    Examples
    --------
    >>> import corrkit as ck
    >>> first = {"a": [1, 2, 3, 4, 5, 6, 7], "b": [3, 1, 4, 1, 5, 9, 2]}
    >>> second = {"a": [2, 7, 1, 8, 2, 8, 1], "b": [7, 6, 5, 4, 3, 2, 1]}
    >>> round(ck.multiattribute.canonical({"gene": first, "protein": second})["a", "b"], 9)
    1.0
    """
    check_choice("test", test, ("auto", "bartlett", "textbook", "permutation"))
    textbook = test in ("bartlett", "textbook")
    measurements, nodes, sampling = stacked(tables, time_series, subjects, textbook)

    n_attributes = len(measurements)
    n_filled = int(np.count_nonzero(~np.isnan(measurements).all(axis=(0, 1))))
    if n_filled < fewest_samples(n_attributes):
        raise ValueError(
            f"{n_attributes} attributes need at least {fewest_samples(n_attributes)} samples, or "
            f"any two nodes would correlate almost perfectly; got {n_filled}. Use fewer attributes."
        )

    options: dict[str, Any] = {"test": test, "time_series": time_series, "subjects": subjects}
    permutations = None
    if test == "permutation":
        if time_series:
            raise ValueError("Permutations destroy autocorrelation; use test='auto'.")
        n_draws = check_count("n_draws", n_draws, 1)
        permutations = _permutations(n_draws, measurements.shape[2], rng)
        options["n_draws"] = n_draws
        # A generator has moved on by now, and says nothing about the call.
        options["rng"] = rng if isinstance(rng, int | np.integer) else None

    provenance = Provenance.of("canonical", "multiattribute.canonical", **options)
    estimate = CanonicalEstimate.of(tuple(tables), measurements, sampling, provenance, permutations)
    _warn_of_undefined_pairs(estimate.roots, nodes, n_filled)
    return CanonicalCorrelation(estimate, nodes)


def _permutations(n_draws: int, n_samples: int, rng: Seed) -> Ints:
    """Draw an order of the samples for each row."""
    in_order = np.tile(np.arange(n_samples), (n_draws, 1))
    return np.random.default_rng(rng).permuted(in_order, axis=1, out=in_order)


def _warn_of_undefined_pairs(roots: Roots, nodes: pd.Index, n_samples: int) -> None:
    if not roots.usable.all():
        warn(f"These nodes are constant or nearly empty, so NaN: {listed(nodes[~roots.usable])}.")

    # At worst, a node's holes and those of the emptiest node fall in different samples.
    most_holes = n_samples - roots.counts[roots.usable].min(initial=n_samples)
    is_scarce = roots.usable & (roots.counts - most_holes < roots.fewest)
    if is_scarce.any():
        warn(f"Pairs that share under {roots.fewest} rows are NaN; see {listed(nodes[is_scarce])}.")
