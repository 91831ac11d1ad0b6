"""The pages that set a study up, from its files to its link."""
