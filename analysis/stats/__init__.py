"""The statistics, on arrays and tidy tables. `docs/statistics.md` gives the reason for each default.

Nothing is imported here, so the web process can use `alpha` and `planning` without the rest.
"""
