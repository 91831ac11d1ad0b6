"""The report. Data flows: `study` (inputs) -> `results` (numbers) -> `build` (the folder).

`style`, `html`, `display`, `latex` and `folder` know nothing of ratings, and serve any report.
"""
