"""The report. Data flows: `inputs` -> `results` (numbers) -> `findings`, `tables`, `figures` -> `build`."""
