"""Functions that speak of noise or chance, and yet report no finding that could be false."""

_ESTIMATOR = "It gives a better estimate, which has no test."
_BY_SPECTRUM = "It keeps as many modes as `spectrum.analyze` finds, which is checked."
_DESCRIBES = "It describes, and tests nothing."

NO_CLAIM = {
    "config": "It holds settings.",
    "dynamics.communities": _DESCRIBES,
    "dynamics.windows": _DESCRIBES,
    "estimate.adaptive_threshold": _ESTIMATOR,
    "estimate.clip": _BY_SPECTRUM,
    "estimate.configuration": _ESTIMATOR,
    "estimate.factors": _BY_SPECTRUM,
    "estimate.rie": _ESTIMATOR,
    "estimate.threshold": _ESTIMATOR,
    "measures.assortativity": _DESCRIBES,
    "measures.mixing": _DESCRIBES,
    "multiattribute.power": "It simulates a published model, and takes no data.",
    "networks.disparity": "It is a filter, and no test that a correlation differs from zero.",
    "portfolio.minimum_variance": "It gives weights.",
    "report.plan": "Its edges are among those of `networks.significant`, which is checked.",
    "simulate.ar1": "It makes data.",
    "spectrum.marchenko_pastur": "It is a formula.",
    "topology.persistence": _DESCRIBES,
    "widgets.explore": "It shows the results of other functions.",
}
