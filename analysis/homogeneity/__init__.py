"""How alike models are. Data flows: `inputs` -> `measures` -> `results` -> `report`; `build` runs them."""
