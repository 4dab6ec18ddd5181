"""The figures of a co-expression analysis."""
