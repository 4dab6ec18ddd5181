"""Compare each pair of variables across several groups of samples."""
