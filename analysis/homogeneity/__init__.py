"""How alike models are. Data flows: `responses` -> `sweep` -> a module per table -> `results` -> `build`."""
