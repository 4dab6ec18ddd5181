"""What can be said of each variable alone: its ranks, levels, ties and holes.

Arrays hold one variable a row, and NaN marks a missing value.
"""
