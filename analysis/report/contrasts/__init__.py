"""Comparisons of two metrics that the researcher named."""
