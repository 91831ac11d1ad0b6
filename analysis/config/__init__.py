"""The settings of a study, as written in `study.toml`."""
