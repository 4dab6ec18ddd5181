"""Networks whose nodes have several attributes, such as a gene and its protein.

The methods are those of Katenka and Kolaczyk (2012). `tables` maps each attribute's name to a table
of samples × nodes; samples and nodes are matched by label. For one attribute alone, use
`corrkit.correlate`.
"""

from corrkit.multiattribute._canonical import CanonicalCorrelation, canonical
from corrkit.multiattribute._classes import Classes, classify
from corrkit.multiattribute._combined import CombinedCorrelation, combined
from corrkit.multiattribute._difference import CanonicalDifference
from corrkit.multiattribute._homogeneous import homogeneous
from corrkit.multiattribute._theory import equicorrelated, power, two_attributes

__all__ = [
    "CanonicalCorrelation",
    "CanonicalDifference",
    "Classes",
    "CombinedCorrelation",
    "canonical",
    "classify",
    "combined",
    "equicorrelated",
    "homogeneous",
    "power",
    "two_attributes",
]
