"""Similarity metrics. Data flows: `scoring` -> `scorer` -> `corpus` -> the function of each metric."""
