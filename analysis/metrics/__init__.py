"""Similarity metrics: `text` -> `models` -> `corpus` -> `definitions` -> `scorer` -> `scoring`."""
